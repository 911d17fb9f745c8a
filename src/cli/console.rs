//! Results go to standard output and messages to standard error. Neither panics on a closed pipe.

use std::io::{self, ErrorKind, Write};

use crate::job::Event;
use crate::{Error, Result};

pub fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(source) if source.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Io { path: "standard output".into(), source })
        }
        _ => Ok(()),
    }
}

/// Messages quote scene files, so control characters are replaced before a terminal can obey them.
pub fn say(message: &str) {
    let harmless = message.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}");
    let _ = writeln!(io::stderr(), "{harmless}");
}

/// Substitutions change the picture, so they show even when quiet.
pub fn listener(quiet: bool) -> impl Fn(Event) + Sync {
    move |event| match event {
        Event::Remark(line) if !quiet => say(line),
        Event::Substitution(line) => say(&format!("approximated: {line}")),
        _ => {}
    }
}
