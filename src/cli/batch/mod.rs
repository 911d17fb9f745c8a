//! `kadray batch`. The jobs run in one worker process, which this one watches.

mod archive;
mod child;
mod journal;
mod messages;
mod records;
mod supervisor;
mod worker;

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use self::archive::Member;
use self::journal::History;
use self::messages::{Outcome, Status};
use self::records::Records;
use self::supervisor::Supervisor;
pub use self::worker::run as work;
use super::args::BatchOptions;
use super::interrupt;
use crate::film::Shard;
use crate::job::{self, Listed};
use crate::{Error, Result};

/// A job that was under way, and saved nothing, in so many killed runs in a row is taken to have killed them.
const DEATHS: u32 = 3;

struct Task {
    line: usize,
    keys: Value,
    /// Names it in the journal.
    key: u64,
    plan: Plan,
    /// What it has put into the archive.
    members: Vec<Member>,
    has_progressed: bool,
}

enum Plan {
    /// It may be in the worker with another.
    Shared,
    Alone,
    /// It needs no worker.
    Settled(Box<Outcome>),
}

pub fn run(options: &BatchOptions, relaunch: &[OsString]) -> Result<()> {
    let listed = job::read_list(&options.jobs)?;
    if options.max_memory.is_some() && !cfg!(target_os = "linux") {
        return Err(Error::Invalid("--max-memory works on Linux only".into()));
    }
    interrupt::defer();
    let (mut records, histories) = Records::open(options)?;
    let tasks = plan(listed, options.shard.unwrap_or(Shard::WHOLE), &histories, &records);
    let is_skipped = |task: &&Task| matches!(&task.plan, Plan::Settled(outcome) if outcome.status == Status::Skipped);
    records.total = (tasks.len() - tasks.iter().filter(is_skipped).count()) as u64;
    Supervisor::new(options, relaunch, &mut records, tasks).run()?;
    records.close(options.quiet)
}

/// The shard's jobs in the order of the list, but for those that may have killed a run, which go last and alone.
fn plan(listed: Vec<Listed>, shard: Shard, histories: &HashMap<u64, History>, records: &Records) -> Vec<Task> {
    let (mut tasks, mut unnamed) = (Vec::new(), HashMap::new());
    for (index, Listed { line, job }) in listed.into_iter().enumerate() {
        let (keys, mut error) = job.map_or_else(|error| (Value::Null, Some(error.to_string())), |keys| (keys, None));
        if keys["output"].is_null()
            && let Some(stem) = keys["scene"].as_str().and_then(|scene| Path::new(scene).file_stem())
        {
            let first = *unnamed.entry(stem.to_owned()).or_insert(line);
            error =
                (first != line).then(|| format!("its image would replace that of line {first}: give it an \"output\""));
        }
        let key = xxh3_64(format!("{} {keys}", env!("CARGO_PKG_VERSION")).as_bytes());
        if !shard.owns(index) {
            continue;
        }
        let (deaths, finished) =
            histories.get(&key).map_or((0, None), |history| (history.deaths, history.finished.as_ref()));
        let finished = finished.filter(|finished| records.still_holds(finished));
        let settled = |status, error| Plan::Settled(Box::new(Outcome::plain(status, error)));
        let plan = match deaths {
            _ if error.is_some() => settled(Status::Failed, error),
            _ if finished.is_some() => settled(Status::Skipped, None),
            0 => Plan::Shared,
            1..DEATHS => Plan::Alone,
            _ => settled(
                Status::Crashed,
                Some(format!("{deaths} runs were killed during it; the next --resume tries again")),
            ),
        };
        let members = finished.map(|finished| finished.members.clone()).unwrap_or_default();
        tasks.push((deaths % DEATHS, Task { line, keys, key, plan, members, has_progressed: false }));
    }
    tasks.sort_by_key(|(deaths, _)| *deaths);
    tasks.into_iter().map(|(_, task)| task).collect()
}
