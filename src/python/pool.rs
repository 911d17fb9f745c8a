//! The threads of the Python module.
//!
//! They are not rayon's global pool, which can be neither resized nor started again in the child of a fork.

use std::num::NonZero;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::errors::failure;

/// Scenes are read on these threads, so they get the stack of a main thread.
pub const STACK_BYTES: usize = 8 << 20;

struct Threads {
    wanted: Option<NonZero<u16>>,
    /// With the process that started it.
    running: Option<(u32, Arc<ThreadPool>)>,
}

/// Python forks only while it holds the GIL, which is why this is locked only with the GIL held.
fn lock(_: Python) -> MutexGuard<'static, Threads> {
    static THREADS: Mutex<Threads> = Mutex::new(Threads { wanted: None, running: None });
    let mut threads = THREADS.lock().unwrap_or_else(PoisonError::into_inner);
    // A parent's pool has no threads here, and dropping it would take locks that they may have held.
    std::mem::forget(threads.running.take_if(|(process, _)| *process != std::process::id()));
    threads
}

/// The pool of this process, which starts at its first use.
pub fn current(py: Python) -> PyResult<Arc<ThreadPool>> {
    let started = {
        let mut threads = lock(py);
        if let Some((_, pool)) = &threads.running {
            return Ok(pool.clone());
        }
        let count = threads.wanted.map_or_else(crate::job::allotted_threads, |count| count.get().into());
        let pool = ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES).build();
        pool.map(|pool| threads.running.insert((std::process::id(), Arc::new(pool))).1.clone())
    };
    started.map_err(|error| failure(py, &format!("cannot start the threads: {error}; ask for fewer with set_threads")))
}

/// Work that has begun keeps the threads that it has.
#[pyfunction]
pub fn set_threads(py: Python, count: Option<NonZero<u16>>) {
    *lock(py) = Threads { wanted: count, running: None };
}

#[pyfunction]
pub fn threads(py: Python) -> PyResult<usize> {
    Ok(current(py)?.current_num_threads())
}
