//! Long work on other threads, while the calling thread releases the GIL and watches for Ctrl-C.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::time::Duration;

use pyo3::prelude::*;

use super::errors::failure;
use super::pool;
use crate::Result;

const POLL: Duration = Duration::from_millis(50);
/// How long interrupted work gets to tidy up. What cannot stop, such as a tree's build, then ends unattended.
const GRACE: Duration = Duration::from_secs(1);

/// Runs work on the module's pool. Its argument is raised when a signal handler raises an exception.
pub fn run<T: Send + 'static>(py: Python, work: impl FnOnce(&AtomicBool) -> Result<T> + Send + 'static) -> PyResult<T> {
    run_on(py, |task| pool::current(py).map(|pool| pool.spawn(task)), || py.check_signals(), work)
}

/// The same wherever `start` puts it, until `watch` fails.
pub fn run_on<T: Send + 'static>(
    py: Python,
    start: impl FnOnce(Box<dyn FnOnce() + Send>) -> PyResult<()>,
    watch: impl Fn() -> PyResult<()>,
    work: impl FnOnce(&AtomicBool) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let cancel = Arc::new(AtomicBool::new(false));
    let (sender, mut receiver) = sync_channel(1);
    let seen_by_work = cancel.clone();
    // Sending fails only if the caller has stopped waiting.
    start(Box::new(move || drop(sender.send(catch_unwind(AssertUnwindSafe(|| work(&seen_by_work)))))))?;
    let mut wait = |time| {
        let receiver = &mut receiver;
        py.detach(move || receiver.recv_timeout(time))
    };
    loop {
        match wait(POLL) {
            Ok(Ok(result)) => return Ok(result?),
            Ok(Err(_)) | Err(RecvTimeoutError::Disconnected) => {
                return Err(failure(py, "internal error: kadray panicked, as standard error shows"));
            }
            Err(RecvTimeoutError::Timeout) => watch().inspect_err(|_| {
                cancel.store(true, Relaxed);
                drop(wait(GRACE));
            })?,
        }
    }
}
