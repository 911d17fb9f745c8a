//! What `--resume` needs to know of earlier runs: which jobs ended, and which were under way when a run was killed.
//!
//! It only spares work. Without it, a job is loaded and its images are checked by their stamps.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::archive::Member;
use crate::job::FileVersion;
use crate::{Error, Result};

#[derive(Serialize, Deserialize)]
pub enum Entry {
    Started,
    /// It got further than before, so whatever ends this run is not held against it.
    Progressed,
    /// It was taken back unharmed.
    Withdrawn,
    Failed,
    /// One of its images is in the archive, by its number and fingerprint.
    Delivered(u32, String, Vec<Member>),
    /// With all that it read and wrote, and its files in the archive.
    Finished(Vec<FileVersion>, Vec<Member>),
}

#[derive(Clone, Default)]
pub struct History {
    /// How many runs in a row were killed while the job was under way and had saved nothing.
    pub deaths: u32,
    /// What it read and wrote, unless it has been started again since.
    pub files: Option<Vec<FileVersion>>,
    /// What it had in the archive when it last finished.
    pub members: Vec<Member>,
    pub images: HashMap<(u32, String), Vec<Member>>,
}

impl History {
    fn add(&mut self, entry: Entry) {
        match entry {
            Entry::Started => (self.deaths, self.files) = (self.deaths + 1, None),
            Entry::Withdrawn => self.deaths = self.deaths.saturating_sub(1),
            Entry::Progressed | Entry::Failed => self.deaths = 0,
            Entry::Delivered(number, fingerprint, members) => {
                self.deaths = 0;
                self.images.insert((number, fingerprint), members);
            }
            Entry::Finished(files, members) => (self.deaths, self.files, self.members) = (0, Some(files), members),
        }
    }
}

pub struct Journal {
    path: PathBuf,
    file: File,
}

impl Journal {
    /// Also gives what is known of each job, by its key.
    pub fn open(path: PathBuf, resume: bool) -> Result<(Self, HashMap<u64, History>)> {
        let failed = |source| Error::Io { path: path.clone(), source };
        let mut file = File::options().read(true).append(true).create(true).open(&path).map_err(failed)?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(Error::File {
                path,
                message: "another kadray is running this batch: wait for it, or stop it".into(),
            });
        }
        let mut histories: HashMap<u64, History> = HashMap::new();
        if resume {
            let lines = BufReader::new(&file).split(b'\n').map_while(io::Result::ok);
            for (job, entry) in lines.filter_map(|line| serde_json::from_slice(&line).ok()) {
                histories.entry(job).or_default().add(entry);
            }
        }
        // The last line may have been cut short.
        if resume { file.write_all(b"\n") } else { file.set_len(0) }.map_err(failed)?;
        Ok((Self { path, file }, histories))
    }

    pub fn add(&mut self, job: u64, entry: &Entry) -> Result<()> {
        // An entry with a path that is not Unicode is left out, and its job is looked at again.
        let Ok(line) = serde_json::to_string(&(job, entry)) else { return Ok(()) };
        self.file.write_all((line + "\n").as_bytes()).map_err(|source| Error::Io { path: self.path.clone(), source })
    }

    pub fn remove(self) -> Result<()> {
        crate::output_file::remove(&self.path)
    }
}
