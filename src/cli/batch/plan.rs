//! Which jobs a run does, and in what order.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::archive::Member;
use super::journal::History;
use super::messages::{Outcome, Status};
use super::records::Records;
use crate::SimdLevel;
use crate::film::Shard;
use crate::job::Listed;

/// A job that was under way, and saved nothing, in so many killed runs in a row is taken to have killed them.
const DEATHS: u32 = 3;

pub struct Task {
    pub line: usize,
    pub keys: Value,
    /// Names it in the journal.
    pub key: u64,
    pub plan: Plan,
    pub history: History,
    /// Its files in the archive: of the image that is coming in, and of whole images by their numbers.
    pub loose: Vec<Member>,
    pub images: BTreeMap<u32, Vec<Member>>,
    pub has_progressed: bool,
}

pub enum Plan {
    /// It may be in the worker with another.
    Shared,
    Alone,
    /// It needs no worker.
    Settled(Box<Outcome>),
}

/// The shard's jobs in the order of the list, but for those that may have killed a run, which go last and alone.
pub fn tasks(
    listed: Vec<Listed>,
    shard: Shard,
    simd: SimdLevel,
    mut histories: HashMap<u64, History>,
    records: &Records,
) -> Vec<Task> {
    let task = |(_, Listed { line, job })| {
        let (keys, error) = job.map_or_else(|error| (Value::Null, Some(error.to_string())), |keys| (keys, None));
        let key = xxh3_64(format!("{} {} {keys}", env!("CARGO_PKG_VERSION"), simd.name()).as_bytes());
        let history = histories.remove(&key).unwrap_or_default();
        let settled = |status, error| Plan::Settled(Box::new(Outcome::plain(status, error)));
        let plan = match history.deaths {
            _ if error.is_some() => settled(Status::Failed, error),
            _ if records.still_holds(&history) => settled(Status::Skipped, None),
            0 => Plan::Shared,
            1..DEATHS => Plan::Alone,
            deaths => settled(
                Status::Crashed,
                Some(format!("{deaths} runs were killed during it; the next --resume tries again")),
            ),
        };
        Task { line, keys, key, plan, history, loose: Vec::new(), images: BTreeMap::new(), has_progressed: false }
    };
    let mut tasks = Vec::from_iter(listed.into_iter().enumerate().filter(|(index, _)| shard.owns(*index)).map(task));
    tasks.sort_by_key(|task| task.history.deaths % DEATHS);
    tasks
}
