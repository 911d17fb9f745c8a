//! A rendered image. `kadray.Image` wraps it.

use std::path::PathBuf;
use std::sync::Arc;

use numpy::PyArray1;
use pyo3::prelude::*;

use super::background;
use super::errors::invalid;
use super::values::plain;
use crate::{Calibration, Image, ImageFormat};

#[pyclass(frozen, name = "Image", module = "kadray._native")]
pub struct NativeImage {
    image: Arc<Image>,
    calibration: Calibration,
}

impl NativeImage {
    pub fn new(image: Image, calibration: Calibration) -> Self {
        Self { image: image.into(), calibration }
    }
}

/// Arrays are flat copies.
#[pymethods]
impl NativeImage {
    fn size(&self) -> (u32, u32) {
        (self.image.width(), self.image.height())
    }

    fn color<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f32>> {
        PyArray1::from_slice(py, bytemuck::cast_slice(self.image.pixels()))
    }

    fn levels<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<u8>> {
        PyArray1::from_vec(py, py.detach(|| self.image.rows_of_levels().flatten().collect()))
    }

    fn aovs(&self) -> Vec<&'static str> {
        self.image.aovs().map(|aov| aov.name()).collect()
    }

    fn aov<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        let aov = self.image.aovs().find(|aov| aov.name() == name);
        let floats =
            aov.and_then(|aov| self.image.floats(aov)).map(|floats| PyArray1::from_slice(py, floats).into_any());
        let ids = || Some(PyArray1::from_slice(py, self.image.ids(aov?)?).into_any());
        Ok(floats.or_else(ids).ok_or_else(|| invalid("the image has no such AOV"))?)
    }

    fn id_table<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &py.detach(|| self.image.id_table()))
    }

    fn calibration<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &self.calibration)
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let image = self.image.clone();
        background::run(py, move |_| image.save(path))
    }

    fn png(&self, py: Python) -> PyResult<Vec<u8>> {
        let image = self.image.clone();
        background::run(py, move |_| image.encode(ImageFormat::Png))
    }
}
