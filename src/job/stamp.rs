//! The mark by which `--resume` knows a finished file: a hash of its contents and of what it was rendered from.
//!
//! It is an extended attribute, so the file's bytes do not depend on it and it arrives with the rename. Where a file
//! system has none, it is a dot file.

use std::fs;
use std::io;
use std::path::Path;

use super::{fingerprint, names};
use crate::film::Sink;
use crate::{Result, output_file};

const ATTRIBUTE: &str = "user.kadray";
const SUFFIX: &str = "kadray";

fn stamp(contents: &Path, fingerprint: &str) -> io::Result<String> {
    Ok(format!("{fingerprint} {:032x}", fingerprint::of_contents(contents)?))
}

pub fn write(path: &Path, fingerprint: &str, fill: impl FnOnce(&mut dyn Sink) -> io::Result<()>) -> Result<()> {
    let mark = |temporary: &Path| {
        let stamp = stamp(temporary, fingerprint)?;
        xattr::set(temporary, ATTRIBUTE, stamp.as_bytes())
            .or_else(|_| fs::write(names::hidden_beside(path, SUFFIX), stamp))
    };
    output_file::write_marked(path, |file| fill(file), mark)
}

pub fn stored(path: &Path) -> Option<Vec<u8>> {
    xattr::get_deref(path, ATTRIBUTE).ok().flatten().or_else(|| fs::read(names::hidden_beside(path, SUFFIX)).ok())
}

pub fn is_finished(path: &Path, fingerprint: &str) -> bool {
    let stored = stored(path).filter(|stored| stored.starts_with(fingerprint.as_bytes()) && path.is_file());
    stored.is_some_and(|stored| stamp(path, fingerprint).is_ok_and(|stamp| stamp.as_bytes() == stored))
}
