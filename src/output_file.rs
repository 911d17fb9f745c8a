//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, Result};

/// Fills a temporary file in the folder of `path`, then renames it to `path`.
///
/// After an error, such as a full disk, nothing is left behind and an older file of that name is as it was.
/// A symbolic link to an existing file is followed. A device or a pipe is written to directly.
pub fn write(path: &Path, fill: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> Result<()> {
    write_marked(path, fill, |_| Ok(()))
}

/// The same, and `mark` is given the finished temporary file just before it is renamed.
pub(crate) fn write_marked(
    path: &Path,
    fill: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    mark: impl FnOnce(&Path) -> io::Result<()>,
) -> Result<()> {
    let written = Destination::of(path).and_then(|destination| match destination {
        Destination::Stream => fill_buffered(&File::options().write(true).open(path)?, fill),
        Destination::File(target) => {
            let mut temporary = Temporary::beside(&target)?;
            fill_buffered(temporary.handle.as_file(), fill)?;
            mark(&temporary.path)?;
            // Some file systems only report a full disk now.
            temporary.handle.as_file().sync_all()?;
            fs::rename(&temporary.path, target).map(|()| temporary.is_kept = true)
        }
    });
    written.map_err(|source| Error::Io { path: path.to_owned(), source })
}

/// Deletes a file if it exists, and what a process that was killed while writing it left behind.
pub(crate) fn remove(path: &Path) -> Result<()> {
    let mut removed = [path.to_owned(), Temporary::name_for(path)].into_iter().map(fs::remove_file);
    let failure = removed.find_map(|removed| removed.err().filter(|error| error.kind() != ErrorKind::NotFound));
    failure.map_or(Ok(()), |source| Err(Error::Io { path: path.to_owned(), source }))
}

/// Finds out whether [`write()`] could create this file, and leaves an existing one alone.
pub fn check(path: &Path) -> Result<()> {
    let checked = Destination::of(path).and_then(|destination| match destination {
        Destination::Stream => Ok(()),
        Destination::File(target) => Temporary::beside(&target).map(drop),
    });
    checked.map_err(|source| Error::Io { path: path.to_owned(), source })
}

enum Destination {
    File(PathBuf),
    /// A device or a pipe, which a rename would destroy.
    Stream,
}

impl Destination {
    fn of(path: &Path) -> io::Result<Self> {
        let names_folder = path.to_string_lossy().ends_with(std::path::is_separator);
        match fs::metadata(path) {
            Ok(found) if found.is_file() => fs::canonicalize(path).map(Self::File),
            Ok(found) if !found.is_dir() => Ok(Self::Stream),
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            Err(_) if !names_folder => std::path::absolute(path).map(Self::File),
            _ => Err(io::Error::new(ErrorKind::IsADirectory, "this names a folder: give the name of a file")),
        }
    }
}

/// Its name follows from its target's, so that the next writer clears away what a killed one left. A lock tells a
/// live writer's file from a dead one's.
struct Temporary {
    path: PathBuf,
    handle: Handle,
    is_kept: bool,
}

impl Temporary {
    fn name_for(target: &Path) -> PathBuf {
        let hash = xxh3_64(target.file_name().unwrap_or_default().as_encoded_bytes());
        target.with_file_name(format!(".kadray-{hash:016x}.tmp"))
    }

    fn beside(target: &Path) -> io::Result<Self> {
        Self::claim(Self::name_for(target)).map_err(|error| match error.kind() {
            ErrorKind::NotFound => io::Error::new(error.kind(), "its folder does not exist: create it first"),
            kind => io::Error::new(kind, format!("its folder cannot be written to: {error}")),
        })
    }

    fn claim(path: PathBuf) -> io::Result<Self> {
        loop {
            let (file, is_new) = match File::create_new(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists && !path.is_symlink() => {
                    match File::options().write(true).open(&path) {
                        Err(error) if error.kind() == ErrorKind::NotFound => continue,
                        opened => (opened?, false),
                    }
                }
                created => (created?, true),
            };
            // Some cluster file systems have no locks. Writers of one file must then not overlap.
            let _ = file.lock();
            let handle = Handle::from_file(file)?;
            match Handle::from_path(&path) {
                Ok(named) if named == handle && is_new => return Ok(Self { path, handle, is_kept: false }),
                Ok(named) if named == handle => fs::remove_file(&path)?,
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        if !self.is_kept {
            let _ = fs::remove_file(&self.path);
        }
    }
}

fn fill_buffered(file: &File, fill: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> io::Result<()> {
    let mut buffered = BufWriter::with_capacity(1 << 18, file);
    fill(&mut buffered)?;
    buffered.flush()
}
