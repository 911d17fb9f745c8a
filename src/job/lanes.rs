//! Threads that each see one image through. They are waited for in order.

use std::collections::VecDeque;
use std::thread::{self, Scope, ScopedJoinHandle};

use super::picture::Made;
use crate::Result;

pub struct Lanes<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    width: usize,
    under_way: VecDeque<ScopedJoinHandle<'scope, Result<Made>>>,
}

/// Is given each finished image.
pub type Take<'a> = dyn FnMut(Made) -> Result<()> + 'a;

impl<'scope, 'env> Lanes<'scope, 'env> {
    pub fn new(scope: &'scope Scope<'scope, 'env>, width: usize) -> Self {
        Self { scope, width, under_way: VecDeque::new() }
    }

    /// Waits for a free lane.
    pub fn start(&mut self, work: impl FnOnce() -> Result<Made> + Send + 'scope, take: &mut Take) -> Result<()> {
        self.wait_until(self.width - 1, take)?;
        let spawned = thread::Builder::new().spawn_scoped(self.scope, work);
        self.under_way.push_back(spawned.map_err(|_| crate::memory::shortage(2 << 20, "a thread"))?);
        Ok(())
    }

    pub fn finish(mut self, take: &mut Take) -> Result<()> {
        self.wait_until(0, take)
    }

    fn wait_until(&mut self, left: usize, take: &mut Take) -> Result<()> {
        while self.under_way.len() > left
            && let Some(oldest) = self.under_way.pop_front()
        {
            take(oldest.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)?;
        }
        Ok(())
    }
}
