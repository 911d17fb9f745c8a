//! A progress bar on standard error.

use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::job::units;

const CELLS: usize = 30;
/// Room for the bar, its text and the `^C` that a terminal echoes.
const LINE_WIDTH: usize = CELLS + 28;
const REDRAW_INTERVAL: Duration = Duration::from_millis(100);

/// Erases itself when dropped.
pub struct ProgressBar {
    pace: Mutex<Option<Pace>>,
}

/// Counted from the first news of a stage, which leaves out loading and whatever was done before a resume.
struct Pace {
    started: Instant,
    first: f64,
    total: u64,
    last_drawn: Instant,
}

impl ProgressBar {
    /// `None` when standard error is a log file or a pipe.
    pub fn on_terminal(quiet: bool) -> Option<Self> {
        (!quiet && io::stderr().is_terminal()).then(|| Self { pace: Mutex::new(None) })
    }

    /// Never makes one render thread wait for another.
    pub fn update(&self, done: u64, total: u64) {
        let Ok(mut pace) = self.pace.try_lock() else { return };
        let (fraction, now) = (done as f64 / total as f64, Instant::now());
        pace.take_if(|pace| pace.total != total);
        let pace = pace.get_or_insert(Pace { started: now, first: fraction, total, last_drawn: now });
        if now - pace.last_drawn >= REDRAW_INTERVAL && fraction > pace.first {
            pace.last_drawn = now;
            draw(&line(fraction, (now - pace.started).as_secs_f64() * fraction / (fraction - pace.first)));
        }
    }

    /// Makes room for a message.
    pub fn erase(&self) {
        draw("");
    }
}

impl Drop for ProgressBar {
    fn drop(&mut self) {
        self.erase();
    }
}

fn line(fraction: f64, seconds: f64) -> String {
    let bar = "#".repeat((fraction * CELLS as f64) as usize);
    let seconds_left = seconds * (1.0 - fraction) / fraction;
    format!("[{bar:-<CELLS$}] {:3}%  {} left", (fraction * 100.0) as u32, units::clock(seconds_left.ceil() as u64))
}

fn draw(line: &str) {
    let _ = io::stderr().write_all(format!("\r{line:LINE_WIDTH$}\r").as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_follows_the_pace_so_far() {
        assert_eq!(line(0.25, 30.0), "[#######-----------------------]  25%  1:30 left");
    }
}
