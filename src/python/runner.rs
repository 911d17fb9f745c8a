//! Jobs on a Dask worker.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use pyo3::prelude::*;

use super::background;
use super::errors::failure;
use super::pool::STACK_BYTES;
use super::values::{job, parse, plain};
use crate::job::{self, FileVersion, Hooks, Runner};
use crate::{Control, Error};

/// It keeps scenes open from one task to the next.
static RUNNER: LazyLock<Runner> = LazyLock::new(Runner::default);

/// Jobs need rayon's global pool. All of a process's share it, however many run at once.
#[pyfunction]
pub fn start_job_threads(py: Python, most: usize) -> PyResult<()> {
    static STARTED_BY: OnceLock<(u32, Result<(), String>)> = OnceLock::new();
    let start = || {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(job::allotted_threads().min(most.max(1)));
        (std::process::id(), pool.stack_size(STACK_BYTES).build_global().map_err(|error| error.to_string()))
    };
    match STARTED_BY.get_or_init(start) {
        (_, Err(error)) => Err(failure(py, &format!("cannot start the threads: {error}"))),
        (process, _) if *process == std::process::id() => Ok(()),
        _ => Err(failure(py, "this worker was forked from a process that had run jobs: start workers by spawn")),
    }
}

type Plain<'py> = Bound<'py, PyAny>;
type Files = Vec<(PathBuf, Vec<u8>)>;

/// Gives the report, the versions of the files that were read and written and, with `fetch`, the files in place of
/// writing them. `watch` is called now and then, and stops the job by raising an exception.
#[pyfunction]
pub fn run_job<'py>(keys: &Plain<'py>, fetch: bool, watch: &Plain) -> PyResult<(Plain<'py>, Plain<'py>, Files)> {
    let (py, job) = (keys.py(), job(keys)?);
    let (report, files) = background::run_on(
        py,
        on_own_thread,
        || watch.call0().map(drop),
        move |cancel| {
            let files = Mutex::new(Vec::new());
            let deliver = |path: &Path, bytes| {
                files.lock().unwrap_or_else(PoisonError::into_inner).push((path.to_owned(), bytes));
                Ok(())
            };
            let report = RUNNER.run(&job, &Hooks { deliver: fetch.then_some(&deliver), ..until(cancel) })?;
            Ok((report, files.into_inner().unwrap_or_else(PoisonError::into_inner)))
        },
    )?;
    Ok((plain(py, &report)?, plain(py, &report.files)?, files))
}

/// Whether resuming a job would find nothing to render.
#[pyfunction]
pub fn is_finished(py: Python, keys: &Plain) -> PyResult<bool> {
    let mut job = job(keys)?;
    (job.farm.resume, job.stats) = (true, None);
    let try_it = move |_: &AtomicBool| match RUNNER.run(&job, &until(&AtomicBool::new(true))) {
        Err(Error::Cancelled) => Ok(false),
        other => other.map(|report| report.images == 0),
    };
    background::run_on(py, on_own_thread, || Ok(()), try_it)
}

/// Whether the files that `run_job` listed are as they were.
#[pyfunction]
pub fn are_current(versions: &Plain) -> PyResult<bool> {
    Ok(parse::<Vec<FileVersion>>(versions)?.iter().all(FileVersion::is_current))
}

fn until(cancel: &AtomicBool) -> Hooks<'_> {
    Hooks { control: Control { cancel: Some(cancel), progress: None }, ..Hooks::default() }
}

/// A job waits for other threads, so it must not take one of the pool's.
fn on_own_thread(task: Box<dyn FnOnce() + Send>) -> PyResult<()> {
    Ok(std::thread::Builder::new().stack_size(STACK_BYTES).spawn(task).map(drop)?)
}
