//! A value that threads take turns with.
//!
//! A plain mutex will not do: waiting for one ignores Ctrl-C, its guard cannot go to another thread, and in the child
//! of a fork it may stay locked for ever.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pyo3::prelude::*;

use super::errors::{failure, invalid};
use crate::Result;

const FREE: u32 = 0;

pub struct Leased<T> {
    /// The process whose turn it is.
    holder: AtomicU32,
    /// Only the holder locks it.
    value: Mutex<T>,
}

/// One turn, which ends when this is dropped.
pub struct Lease<T>(Arc<Leased<T>>);

impl<T> Leased<T> {
    pub fn new(value: T) -> Arc<Self> {
        Arc::new(Self { holder: AtomicU32::new(FREE), value: Mutex::new(value) })
    }

    /// Waits for a turn with the GIL released.
    pub fn take(self: &Arc<Self>, py: Python) -> PyResult<Lease<T>> {
        let process = std::process::id();
        while let Err(holder) = self.holder.compare_exchange(FREE, process, Acquire, Acquire) {
            if holder != process {
                return Err(failure(py, "another thread was using this scene when the process forked: load it again"));
            }
            py.detach(|| std::thread::sleep(Duration::from_micros(200)));
            py.check_signals()?;
        }
        Ok(Lease(self.clone()))
    }
}

impl<T> Lease<T> {
    pub fn with<R>(self, work: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let mut value = self.0.value.lock().map_err(|_| invalid("an internal error has damaged this scene"))?;
        work(&mut value)
    }
}

impl<T> Drop for Lease<T> {
    fn drop(&mut self) {
        self.0.holder.store(FREE, Release);
    }
}
