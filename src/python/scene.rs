//! The scene's class. `kadray.Scene` wraps it; its methods are in the files beside this one, by subject.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use pyo3::prelude::*;

use super::background;
use super::held::Held;
use super::lease::Leased;
use crate::{Result, SceneFile};

#[pyclass(frozen, name = "Scene", module = "kadray._native")]
pub struct NativeScene(Arc<Leased<Held>>);

impl NativeScene {
    pub fn holding(file: SceneFile) -> Self {
        Self(Leased::new(Held::new(file)))
    }

    /// For what is quick and starts no parallel work.
    pub fn edit<R>(&self, py: Python, work: impl FnOnce(&mut SceneFile) -> Result<R>) -> PyResult<R> {
        Ok(self.0.take(py)?.with(|held| work(held.open()))?)
    }

    /// For all else, with the flag that Ctrl-C raises.
    pub fn work<R: Send + 'static>(
        &self,
        py: Python,
        work: impl FnOnce(&mut Held, &AtomicBool) -> Result<R> + Send + 'static,
    ) -> PyResult<R> {
        let lease = self.0.take(py)?;
        background::run(py, move |cancel| lease.with(|held| work(held, cancel)))
    }
}
