//! `kadray._native`, the extension under the Python package in the folder `kadray` beside this file.
//!
//! That package is the public face: it checks arguments, converts arrays and holds the documentation. `_native.pyi`
//! lists what it finds here.

mod assets;
mod background;
mod components;
mod copies;
mod entities;
mod errors;
mod files;
mod held;
mod images;
mod jobs;
mod lease;
mod pool;
mod rays;
mod runner;
mod scene;
mod values;
mod views;

#[pyo3::pymodule(gil_used = true)]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        assets::anchor_for,
        copies::Copies,
        images::NativeImage,
        jobs::{check_image, command, is_series, merge, read_list, receive},
        pool::{set_threads, threads},
        runner::{are_current, is_finished, run_job, start_job_threads},
        scene::NativeScene,
        views::Views,
    };

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
