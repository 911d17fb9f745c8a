//! `kadray batch`. The jobs run in one worker process, which this one watches.

mod archive;
mod child;
mod journal;
mod messages;
mod plan;
mod records;
mod supervisor;
mod worker;

use std::ffi::OsString;
use std::path::PathBuf;

use self::messages::Status;
use self::plan::{Plan, Task};
use self::records::Records;
use self::supervisor::Supervisor;
pub use self::worker::run as work;
use super::args::BatchOptions;
use super::interrupt;
use crate::film::Shard;
use crate::job::{self, destination};
use crate::{Error, Result};

pub fn run(options: &BatchOptions, relaunch: &[OsString]) -> Result<()> {
    let (mut listed, simd) = (job::read_list(&options.jobs)?, job::requested_simd()?);
    if options.max_memory.is_some() && !cfg!(target_os = "linux") {
        return Err(Error::Invalid("--max-memory works on Linux only".into()));
    }
    job::keep_outputs_apart(&mut listed, &options.jobs);
    // Only a name that is taken can be an input's, and most lists are spared looking for theirs.
    let may_clash = options.log.iter().chain(&options.tar).any(|path| path.exists());
    let jobs = listed.iter().filter(|_| may_clash).filter_map(|listed| listed.job.as_ref().ok());
    let named =
        jobs.flat_map(|keys| ["scene", "cameras", "environment"].map(|key| keys[key].as_str().map(PathBuf::from)));
    let inputs = destination::Inputs::new(&options.jobs, &Vec::from_iter(named.flatten()));
    interrupt::defer();
    let (mut records, histories) = Records::open(options, &inputs)?;
    let tasks = plan::tasks(listed, options.shard.unwrap_or(Shard::WHOLE), simd, histories, &records);
    let is_skipped = |task: &&Task| matches!(&task.plan, Plan::Settled(outcome) if outcome.status == Status::Skipped);
    records.total = (tasks.len() - tasks.iter().filter(is_skipped).count()) as u64;
    Supervisor::new(options, relaunch, &mut records, tasks).run()?;
    records.close(options.quiet)
}
