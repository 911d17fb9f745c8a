//! Rendering to memory.

use std::sync::Arc;

use pyo3::prelude::*;
use rayon::prelude::*;

use super::errors::invalid;
use super::images::NativeImage;
use super::scene::NativeScene;
use super::values::job;
use crate::{Control, Frame, Settings, Viewpoint};

/// Views are rendered together until they have this many samples for each thread, so that small ones leave no
/// thread idle.
const SAMPLES_PER_THREAD: u64 = 1 << 19;

/// The images that some options ask for.
#[pyclass(frozen, module = "kadray._native")]
pub struct Views(Arc<(Settings, Vec<Viewpoint>)>);

#[pymethods]
impl Views {
    fn __len__(&self) -> usize {
        self.0.1.len()
    }
}

#[pymethods]
impl NativeScene {
    fn views(&self, py: Python, options: &Bound<PyAny>) -> PyResult<Views> {
        let job = job(options)?;
        self.work(py, move |held, _| {
            let settings = job.settings(held.open())?;
            let viewpoints = job.viewpoints(held.open(), &settings)?;
            Ok(Views(Arc::new((settings, viewpoints))))
        })
    }

    /// Renders one view, and perhaps some that follow it.
    fn render(&self, py: Python, views: &Views, first: usize) -> PyResult<Vec<NativeImage>> {
        let views = views.0.clone();
        self.work(py, move |held, cancel| {
            let (settings, viewpoints) = &*views;
            let rest =
                viewpoints.get(first..).filter(|rest| !rest.is_empty()).ok_or_else(|| invalid("no such view"))?;
            let pixels = u64::from(rest[0].size.0) * u64::from(rest[0].size.1);
            let samples = pixels.saturating_mul(settings.spp.into());
            let together = SAMPLES_PER_THREAD * rayon::current_num_threads() as u64 / samples.max(1);
            let control = Control { cancel: Some(cancel), ..Control::default() };
            let render = |frame: &Frame, viewpoint: &Viewpoint| {
                let image = frame.render_view(settings, viewpoint, &control)?.image;
                Ok(NativeImage::new(image, viewpoint.calibration(settings)?))
            };
            held.with_frame(Some(settings), control, |frame| {
                let run = rest.par_iter().take(together.clamp(1, 256) as usize);
                run.map(|viewpoint| render(frame, viewpoint)).collect()
            })
        })
    }
}
