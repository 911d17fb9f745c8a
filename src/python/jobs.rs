//! The command, and what a Dask client does with jobs and their files.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use super::background;
use super::values::{job, parse, plain};
use crate::job::destination::{Inputs, make_folder_for};
use crate::job::{self, FileVersion, Listed};
use crate::{Image, output_file};

/// The whole command line. The process should end with it.
#[pyfunction]
pub fn command(py: Python, arguments: Vec<OsString>, relaunch: Vec<OsString>) -> u8 {
    py.detach(|| crate::cli::run(arguments, relaunch))
}

/// Each job's line, and its keys or else what is wrong with them.
#[pyfunction]
pub fn read_list(py: Python, path: PathBuf) -> PyResult<Bound<PyAny>> {
    let apart = |Listed { line, job }| match job {
        Ok(keys) => (line, Some(keys), None),
        Err(error) => (line, None, Some(error.to_string())),
    };
    plain(
        py,
        &background::run(py, move |_| {
            let mut listed = job::read_list(&path)?;
            job::keep_outputs_apart(&mut listed, &path);
            Ok(Vec::from_iter(listed.into_iter().map(apart)))
        })?,
    )
}

/// Refuses keys that make no job, and says whether it makes numbered images.
#[pyfunction]
pub fn is_series(keys: &Bound<PyAny>) -> PyResult<bool> {
    Ok(job(keys)?.is_series())
}

/// Makes an image's folder, and refuses one that could not be written.
#[pyfunction]
pub fn check_image(path: PathBuf) -> PyResult<()> {
    Ok(make_folder_for(&path).and_then(|()| Image::check_destination(path))?)
}

/// Writes the files that a worker has sent, as it would have written them, and gives their versions.
#[pyfunction]
pub fn receive<'py>(
    py: Python<'py>,
    files: Vec<(PathBuf, PyBackedBytes)>,
    scene: PathBuf,
    inputs: &Bound<PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let inputs: Vec<FileVersion> = parse(inputs)?;
    let inputs = Inputs::new(&scene, inputs.iter().map(|input| &input.path));
    let write = |(path, bytes): &(PathBuf, PyBackedBytes)| {
        let path = job::camera_file::place(path, bytes, &inputs);
        inputs.spare(&path)?;
        make_folder_for(&path)?;
        // Every shard of a series sends the same cameras, and they must not outdate each other's versions.
        if !path.is_file() || std::fs::read(&path).is_ok_and(|old| old != **bytes) {
            output_file::write(&path, |file| file.write_all(bytes))?;
        }
        Ok(FileVersion::of(&path))
    };
    plain(py, &py.detach(|| files.iter().map(write).collect::<crate::Result<Vec<_>>>())?)
}

#[pyfunction]
pub fn merge(py: Python, parts: Vec<PathBuf>, output: PathBuf) -> PyResult<()> {
    background::run(py, move |_| job::merge(&parts, &output))
}
