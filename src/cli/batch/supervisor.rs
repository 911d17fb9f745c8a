//! Feeds jobs to a worker process, and starts another when one hangs or dies.
//!
//! Two jobs are in the worker at a time, so a death or a lack of memory may be either's doing. Each is then tried alone
//! in a fresh worker, and only what fails there is recorded.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use super::child::Worker;
use super::messages::{Assignment, News, Order, Outcome, Status};
use super::records::Records;
use super::{Plan, Task};
use crate::cli::args::BatchOptions;
use crate::cli::{EXIT_INTERRUPTED, interrupt};
use crate::{Error, Result};

/// The job that renders, and the one that loads.
const IN_FLIGHT: usize = 2;
/// A scene stays open if one of so many jobs will want it.
const LOOK_AHEAD: usize = 4;
/// How often the clock and Ctrl-C are looked at.
const PATIENCE: Duration = Duration::from_millis(20);

/// How long a job that is out of time may take to save a checkpoint.
const GRACE: Duration = Duration::from_secs(5);

pub struct Supervisor<'a> {
    options: &'a BatchOptions,
    relaunch: &'a [OsString],
    records: &'a mut Records,
    waiting: VecDeque<Task>,
    flying: VecDeque<Task>,
    worker: Option<Worker>,
    /// When the oldest job in flight became the oldest.
    turn: Instant,
    is_stopping: bool,
}

impl<'a> Supervisor<'a> {
    pub fn new(
        options: &'a BatchOptions,
        relaunch: &'a [OsString],
        records: &'a mut Records,
        tasks: Vec<Task>,
    ) -> Self {
        let (waiting, flying) = (tasks.into(), VecDeque::new());
        Self { options, relaunch, records, waiting, flying, worker: None, turn: Instant::now(), is_stopping: false }
    }

    pub fn run(mut self) -> Result<()> {
        loop {
            if !self.is_stopping && interrupt::is_requested() {
                self.is_stopping = true;
                self.worker.iter_mut().for_each(|worker| worker.order(&Order::Stop));
            }
            while !self.is_stopping && self.start_next()? {}
            let Some(worker) = self.worker.as_ref().filter(|_| !self.flying.is_empty()) else {
                return if self.is_stopping { Err(Error::Cancelled) } else { Ok(()) };
            };
            match worker.listen(PATIENCE) {
                Ok(News::Saved) => self.records.note_progress(&mut self.flying[0])?,
                Ok(News::File(name, bytes)) => self.records.add_file(&mut self.flying[0], &name, &bytes)?,
                Ok(News::Delivered(number, fingerprint)) => {
                    self.records.add_image(&mut self.flying[0], number, fingerprint)?
                }
                Ok(News::Ended(outcome)) if outcome.status == Status::OutOfMemory => self.suspect(outcome)?,
                Ok(News::Ended(outcome)) => {
                    self.end_oldest(outcome)?;
                    continue;
                }
                Err(RecvTimeoutError::Disconnected) => self.bury()?,
                Err(RecvTimeoutError::Timeout) => {}
            }
            if let Some(limit) =
                self.options.job_timeout.filter(|&limit| !self.flying.is_empty() && self.turn.elapsed() > limit)
            {
                self.worker.take().into_iter().for_each(|worker| worker.stop(GRACE));
                let message = format!("it was stopped after the {limit:?} of --job-timeout");
                self.end_oldest(Outcome::plain(Status::Timeout, Some(message)))?;
                self.recall(false)?;
            }
        }
    }

    /// `false` if the next task must wait.
    fn start_next(&mut self) -> Result<bool> {
        let has_room = |next: &Task| match (&next.plan, self.flying.front()) {
            (_, None) => true,
            (Plan::Shared, Some(oldest)) => self.flying.len() < IN_FLIGHT && matches!(oldest.plan, Plan::Shared),
            _ => false,
        };
        let Some(mut task) = self.waiting.pop_front_if(|next| has_room(next)) else { return Ok(false) };
        if self.flying.is_empty() {
            self.turn = Instant::now();
        }
        match std::mem::replace(&mut task.plan, Plan::Shared) {
            Plan::Settled(outcome) => return self.records.end(task, *outcome, Duration::ZERO).map(|()| true),
            Plan::Alone => (task.plan, self.worker) = (Plan::Alone, None),
            Plan::Shared => {}
        }
        let archive = self.records.begin(&mut task)?;
        let scene_recurs = self.waiting.iter().take(LOOK_AHEAD).any(|later| later.keys["scene"] == task.keys["scene"]);
        let worker = self.worker.take().map_or_else(|| Worker::start(self.options, self.relaunch), Ok)?;
        self.worker.insert(worker).order(&Order::Run(Assignment { keys: task.keys.clone(), archive, scene_recurs }));
        self.flying.push_back(task);
        Ok(true)
    }

    fn end_oldest(&mut self, outcome: Outcome) -> Result<()> {
        let took = std::mem::replace(&mut self.turn, Instant::now()).elapsed();
        self.flying.pop_front().map_or(Ok(()), |task| self.records.end(task, outcome, took))
    }

    /// Puts the jobs in flight back at the head of the queue.
    fn recall(&mut self, alone: bool) -> Result<()> {
        while let Some(task) = self.flying.pop_back() {
            self.records.withdraw(&task)?;
            let plan = if alone { Plan::Alone } else { Plan::Shared };
            self.waiting.push_front(Task { plan, ..task });
        }
        Ok(())
    }

    /// Blames the oldest job only if it had a fresh worker to itself.
    fn suspect(&mut self, mut outcome: Outcome) -> Result<()> {
        self.worker = None;
        if let Some(limit) = self.options.max_memory.filter(|_| outcome.status == Status::OutOfMemory) {
            outcome.error = Some(format!("it needs more than the {} of --max-memory", crate::job::units::bytes(limit)));
        }
        if matches!(self.flying[0].plan, Plan::Alone) { self.end_oldest(outcome) } else { self.recall(true) }
    }

    fn bury(&mut self) -> Result<()> {
        let (status, words) = self.worker.take().map(Worker::autopsy).unwrap_or_default();
        if interrupt::is_requested() || status.and_then(|status| status.code()) == Some(EXIT_INTERRUPTED.into()) {
            self.is_stopping = true;
            return self.recall(false);
        }
        let lacked_memory = words.contains("out of memory") || words.contains("memory allocation of");
        let status = status.map_or("unknown".into(), |status| status.to_string());
        self.suspect(match lacked_memory {
            true => Outcome::plain(Status::OutOfMemory, Some(words)),
            false => {
                Outcome::plain(Status::Crashed, Some(format!("it ended its process ({status}) {words}").trim().into()))
            }
        })
    }
}
