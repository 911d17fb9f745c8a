//! Where what happens to jobs is written down: the log, the journal, the archive and the terminal.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::Task;
use super::archive::{Archive, Member};
use super::journal::{Entry, History, Journal};
use super::messages::{Outcome, Status};
use crate::cli::args::BatchOptions;
use crate::cli::console;
use crate::cli::progress::ProgressBar;
use crate::film::Shard;
use crate::job::{Archived, FileVersion, destination, names, units};
use crate::{Error, Result};

pub struct Records {
    list: PathBuf,
    log: Option<(PathBuf, File)>,
    journal: Option<Journal>,
    archive: Option<Archive>,
    /// The files of the finished jobs, by their lines.
    members: BTreeMap<usize, Vec<Member>>,
    bar: Option<ProgressBar>,
    pub total: u64,
    done: u64,
    skipped: u64,
    failed: u64,
    started: Instant,
}

impl Records {
    pub fn open(options: &BatchOptions, inputs: &destination::Inputs) -> Result<(Self, HashMap<u64, History>)> {
        let Shard { index, count } = options.shard.unwrap_or(Shard::WHOLE);
        let is_shared = |name: &Path| count > 1 && !names::has(name, "shard");
        if let Some(path) = options.tar.clone().filter(|path| is_shared(path)) {
            return Err(Error::File {
                path,
                message: "each shard needs its own archive: put {shard} in the name".into(),
            });
        }
        let [log, tar] = [&options.log, &options.tar].map(|name| Some(names::filled(name.as_ref()?, "shard", index)));
        for path in log.iter().chain(&tar) {
            destination::keep_apart(path, &options.jobs, "the list of jobs")?;
            inputs.spare(path)?;
            destination::make_folder_for(path)?;
        }
        log.as_ref()
            .zip(tar.as_ref())
            .map(|(log, tar)| destination::keep_apart(log, tar, "the archive"))
            .transpose()?;
        let (journal, histories) = open_journal(options, tar.as_deref())?;
        let goes_on = options.resume || options.log.as_deref().is_some_and(is_shared);
        let log = log.map(|path| open_log(path, goes_on)).transpose()?;
        let archive = tar.map(|path| Archive::open(path, options.resume)).transpose()?;
        let (bar, started) = (ProgressBar::on_terminal(options.quiet), Instant::now());
        let (list, members) = (options.jobs.clone(), BTreeMap::new());
        Ok((
            Self { list, log, journal, archive, members, bar, total: 0, done: 0, skipped: 0, failed: 0, started },
            histories,
        ))
    }

    /// Whether all that a job read and wrote is as it left it.
    pub fn still_holds(&self, history: &History) -> bool {
        history.files.as_ref().is_some_and(|files| files.iter().all(FileVersion::is_current))
            && self.has(&history.members)
    }

    fn has(&self, members: &[Member]) -> bool {
        members.iter().all(|member| self.archive.as_ref().is_some_and(|archive| archive.has(member)))
    }

    fn note(&mut self, task: &Task, entry: &Entry) -> Result<()> {
        self.journal.as_mut().map_or(Ok(()), |journal| journal.add(task.key, entry))
    }

    /// Gives what the worker must know of the archive, if there is one.
    pub fn begin(&mut self, task: &mut Task) -> Result<Option<Archived>> {
        (task.loose, task.images, task.has_progressed) = Default::default();
        task.history.images.retain(|_, members| self.has(members));
        self.note(task, &Entry::Started)?;
        let images = task.history.images.keys().cloned().collect();
        Ok(self.archive.as_ref().map(|archive| Archived { path: archive.path.clone(), images }))
    }

    pub fn note_progress(&mut self, task: &mut Task) -> Result<()> {
        if std::mem::replace(&mut task.has_progressed, true) { Ok(()) } else { self.note(task, &Entry::Progressed) }
    }

    pub fn withdraw(&mut self, task: &Task) -> Result<()> {
        self.note(task, &Entry::Withdrawn)
    }

    pub fn add_file(&mut self, task: &mut Task, name: &Path, bytes: &[u8]) -> Result<()> {
        task.loose.extend(self.archive.as_mut().map(|archive| archive.add(name, bytes)).transpose()?);
        Ok(())
    }

    pub fn add_image(&mut self, task: &mut Task, number: u32, fingerprint: String) -> Result<()> {
        let mut members = std::mem::take(&mut task.loose);
        if members.is_empty() {
            members = task.history.images.get(&(number, fingerprint)).cloned().unwrap_or_default();
        } else {
            self.note(task, &Entry::Delivered(number, fingerprint, members.clone()))?;
        }
        task.images.entry(number).or_default().extend(members);
        Ok(())
    }

    pub fn end(
        &mut self,
        task: Task,
        Outcome { status, error, details, files }: Outcome,
        took: Duration,
    ) -> Result<()> {
        let mut line = json!({
            "line": task.line,
            "status": status,
            "scene": task.keys["scene"],
            "output": task.keys["output"],
            "seconds": { "total": took.as_secs_f64() },
        });
        task.keys.get("id").into_iter().for_each(|id| line["id"] = id.clone());
        details.as_object().into_iter().flatten().for_each(|(key, value)| line[key] = value.clone());
        if let Some(error) = &error {
            line["error"] = Value::from(&error[..]);
            self.bar.iter().for_each(ProgressBar::erase);
            let place = format!("{}:{}:", self.list.display(), task.line);
            console::say(&if error.starts_with(&place) {
                format!("error: {error}")
            } else {
                format!("error: {place}1: {error}")
            });
        }
        match &mut self.log {
            Some((path, file)) => file
                .write_all(format!("{line}\n").as_bytes())
                .map_err(|source| Error::Io { path: path.clone(), source })?,
            None => console::print(&format!("{line}\n"))?,
        }
        // A job that is skipped, or fails this time, keeps what it had in the archive.
        let mut members = if self.has(&task.history.members) { task.history.members.clone() } else { Vec::new() };
        if error.is_some() {
            self.note(&task, &Entry::Failed)?;
        } else if !files.is_empty() {
            members = task.images.values().flatten().cloned().collect();
            self.note(&task, &Entry::Finished(files, members.clone()))?;
        }
        self.members.extend((!members.is_empty()).then_some((task.line, members)));
        (self.done, self.failed) = (self.done + 1, self.failed + u64::from(error.is_some()));
        self.skipped += u64::from(status == Status::Skipped);
        self.bar.iter().for_each(|bar| bar.update(self.done - self.skipped, self.total));
        Ok(())
    }

    /// Fails if any job did.
    pub fn close(self, quiet: bool) -> Result<()> {
        let Self { list, archive, journal, members, done, skipped, failed, .. } = self;
        drop(self.bar);
        match archive {
            Some(archive) => archive.finish(&Vec::from_iter(members.into_values().flatten()))?,
            None => journal.filter(|_| failed == 0).map_or(Ok(()), Journal::remove)?,
        }
        let (list, took) = (list.display(), units::seconds(self.started.elapsed().as_secs_f64()));
        if !quiet {
            console::say(&format!(
                "{list}: {} done, {skipped} finished before, {failed} failed, in {took}",
                done - skipped - failed
            ));
        }
        if failed == 0 { Ok(()) } else { Err(Error::Invalid(format!("{failed} of {done} jobs failed"))) }
    }
}

fn open_log(path: PathBuf, goes_on: bool) -> Result<(PathBuf, File)> {
    let opened = if goes_on { File::options().append(true).create(true).open(&path) } else { File::create(&path) };
    opened.map(|file| (path.clone(), file)).map_err(|source| Error::Io { path, source })
}

/// An archive's journal is beside it. Any other is in the working directory, which the names in jobs start from.
fn open_journal(options: &BatchOptions, tar: Option<&Path>) -> Result<(Option<Journal>, HashMap<u64, History>)> {
    let Shard { index, count } = options.shard.unwrap_or(Shard::WHOLE);
    let list = std::fs::canonicalize(&options.jobs).unwrap_or_default();
    let own = format!(".kadray-{:08x}-{index}-of-{count}.journal", xxh3_64(list.as_os_str().as_encoded_bytes()) as u32);
    match Journal::open(tar.map_or(own.into(), |tar| names::hidden_beside(tar, "journal")), options.resume) {
        Ok((journal, histories)) => Ok((Some(journal), histories)),
        Err(Error::Io { .. }) if tar.is_none() => Ok((None, HashMap::new())),
        Err(error) => Err(error),
    }
}
