//! Whole scenes: making, loading, describing and packing them.

use std::path::PathBuf;

use pyo3::prelude::*;
use serde_json::json;

use super::background;
use super::scene::NativeScene;
use super::values::{job, plain};
use crate::{Axis, Control, LoadOptions, Media, SceneFile, Viewpoint};

#[pymethods]
impl NativeScene {
    /// No entities, and the settings of a model.
    #[new]
    fn new(up: &str) -> PyResult<Self> {
        let mut file = crate::formats::model::empty_file(&LoadOptions::default());
        (file.stage.up, file.stage.is_model) = (Some(up.parse::<Axis>()?), true);
        Ok(Self::holding(file))
    }

    /// Also gives the reader's warnings and substitutions.
    #[staticmethod]
    fn load(py: Python, options: &Bound<PyAny>) -> PyResult<(Self, Vec<String>, Vec<String>)> {
        let job = job(options)?;
        let file = background::run(py, move |_| job.load().and_then(|file| job.settings(&file).map(|_| file)))?;
        let (warnings, substitutions) = (file.warnings.clone(), file.substitutions.clone());
        Ok((Self::holding(file), warnings, substitutions))
    }

    fn up(&self, py: Python) -> PyResult<[f64; 3]> {
        self.edit(py, |file| Ok(up(file).vector().into()))
    }

    fn pose(&self, py: Python, seconds: f64) -> PyResult<()> {
        self.work(py, move |held, _| {
            let SceneFile { stage, scene, .. } = held.open();
            stage.pose(scene, seconds)
        })
    }

    fn info<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let described = self.work(py, |held, _| {
            let info = held.with_frame(None, Control::default(), |frame| Ok(frame.info()))?;
            let (mut described, builds) = (crate::cli::info::as_json(&info, held.open()), info.builds);
            described["builds"] = json!({
                "meshes": builds.meshes, "prototypes": builds.prototypes, "arrays": builds.arrays, "top": builds.top,
            });
            Ok(described)
        })?;
        plain(py, &described)
    }

    /// The pack gets the settings and the view that the options ask for. The scene keeps its own.
    fn save_pack(&self, py: Python, path: PathBuf, options: &Bound<PyAny>) -> PyResult<()> {
        let job = job(options)?;
        self.work(py, move |held, cancel| {
            crate::output_file::check(&path)?;
            let mut settings = job.settings(held.open())?;
            let viewpoint = job.viewpoints(held.open(), &settings)?[0];
            held.with_frame(Some(&settings), Control { cancel: Some(cancel), ..Control::default() }, |_| Ok(()))?;
            let file = held.open();
            let is_own = Viewpoint::of(&file.scene, &settings) == Some(viewpoint);
            let lent = (!is_own).then(|| file.scene.spawn((viewpoint.camera, viewpoint.transform)));
            if let Some(lent) = lent {
                let medium = file.scene.camera_of(&settings).and_then(|own| file.scene.get::<Media>(own));
                file.scene.put(lent, medium);
                settings.camera = Some(lent);
            }
            let own = std::mem::replace(&mut file.settings, settings);
            let saved = file.save_pack(&path);
            file.settings = own;
            lent.map_or(Ok(()), |lent| file.scene.despawn(lent)).and(saved)
        })
    }
}

pub fn up(file: &SceneFile) -> Axis {
    file.stage.upright(&file.scene, &file.settings)
}
