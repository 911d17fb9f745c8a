//! The supervisor's hold on its worker process.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::messages::{self, News, Order};
use crate::cli::args::BatchOptions;
use crate::{Error, Result};

/// Dropping it kills the process.
pub struct Worker {
    process: Child,
    news: Receiver<News>,
    last_words: Option<JoinHandle<String>>,
}

impl Worker {
    pub fn start(options: &BatchOptions, relaunch: &[OsString]) -> Result<Self> {
        let (program, leading) =
            relaunch.split_first().ok_or_else(|| Error::Invalid("no command starts kadray".into()))?;
        let mut command = Command::new(program);
        command.args(leading).args(["batch", "-", "--worker"]).args(options.resume.then_some("--resume"));
        command.args(options.threads.threads.map(|count| format!("--threads={count}")));
        command.args(options.max_memory.map(|bytes| format!("--max-memory={bytes}")));
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut process = spawned.map_err(|source| Error::Io { path: program.into(), source })?;
        let (output, errors) = process.stdout.take().zip(process.stderr.take()).expect("both are piped");
        // Bounded, so that a slow disk holds the worker back.
        let (sender, news) = mpsc::sync_channel(16);
        thread::spawn(move || {
            let mut output = BufReader::new(output);
            while rmp_serde::from_read(&mut output).is_ok_and(|news| sender.send(news).is_ok()) {}
        });
        let last_words = thread::spawn(move || {
            let mut lines = BufReader::new(errors).split(b'\n').map_while(io::Result::ok);
            let first = Vec::from_iter(lines.by_ref().take(3)).join(&b' ');
            lines.for_each(drop);
            String::from_utf8_lossy(&first).trim().trim_start_matches("error: ").to_owned()
        });
        Ok(Self { process, news, last_words: Some(last_words) })
    }

    /// If the worker has died, [`Self::listen`] finds out.
    pub fn order(&mut self, order: &Order) {
        let _ = self.process.stdin.as_mut().map(|pipe| messages::send(pipe, order));
    }

    pub fn listen(&self, patience: Duration) -> std::result::Result<News, RecvTimeoutError> {
        self.news.recv_timeout(patience)
    }

    /// Gives it a moment to save a checkpoint.
    pub fn stop(mut self, grace: Duration) {
        self.order(&Order::Stop);
        let deadline = Instant::now() + grace;
        while deadline.checked_duration_since(Instant::now()).is_some_and(|left| self.listen(left).is_ok()) {}
    }

    /// How a worker that has gone silent ended, and what it said.
    pub fn autopsy(mut self) -> (Option<ExitStatus>, String) {
        drop(self.process.stdin.take());
        let status = self.process.wait().ok();
        (status, self.last_words.take().and_then(|reader| reader.join().ok()).unwrap_or_default())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
