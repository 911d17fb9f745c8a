//! From a job's flags to its scene, its settings and its viewpoints.

use std::path::Path;

use glam::DVec3;

use super::options::{CommonOptions, Job};
use super::{Event, Hooks, units};
use crate::error::ensure;
use crate::formats::{cameras_from_json, load_unframed};
use crate::{
    Aovs, Error, Framing, LoadOptions, Method, Result, Scene, SceneFile, Settings, Solution, Spread, Staging, Sun,
    Viewpoint, Watch, read_cameras,
};

impl CommonOptions {
    fn framing(&self) -> Framing {
        let (position, target) = (self.camera.position.map(DVec3::from), self.camera.target.map(DVec3::from));
        Framing { position, target, fov: self.camera.fov.map(|[least, _]| least as f32), ortho: self.camera.ortho }
    }

    fn has_one_fov(&self) -> Result<()> {
        ensure!(self.camera.fov.is_none_or(|[least, most]| least == most), "a range for --fov needs --views");
        Ok(())
    }

    fn staging(&self) -> Staging {
        Staging {
            up: self.stage.up,
            normalize: self.stage.normalize,
            lighting: self.stage.lights,
            environment: self.stage.environment.clone(),
            sun: self.stage.sun.map(|[azimuth, elevation]| Sun::new(azimuth, elevation)),
            ..Staging::default()
        }
    }

    pub fn load(&self, path: &Path, scratch: Option<&Path>) -> Result<SceneFile> {
        let options =
            LoadOptions { approximate: self.approximate, scratch: scratch.map(Into::into), staging: self.staging() };
        let mut file = load_unframed(path, &options)?;
        self.accel.into_iter().for_each(|accelerator| file.scene.set_accelerator(accelerator));
        Ok(file)
    }

    /// Gives the scene the camera that the flags ask for.
    pub fn frame(&self, file: &mut SceneFile) -> Result<()> {
        self.has_one_fov()?;
        file.stage.frame(&mut file.scene, &mut file.settings, &Staging { framing: self.framing(), ..self.staging() })
    }
}

impl Job {
    /// Reads the scene and lights it. Its camera stays as the file has it.
    pub fn load(&self) -> Result<SceneFile> {
        self.common.load(&self.scene, None)
    }

    /// The file's settings as the flags change them.
    pub fn settings(&self, file: &SceneFile) -> Result<Settings> {
        let mut settings = file.settings.clone();
        settings.aovs |= self.aovs();
        settings.denoise |= self.layers.denoise;
        settings.has_camera_normals =
            self.layers.normal_space.as_ref().map_or(settings.has_camera_normals, |space| space == "camera");
        self.overrides.apply(&mut settings).map(|()| settings)
    }

    pub(crate) fn aovs(&self) -> Aovs {
        self.layers.aov.iter().copied().chain(self.layers.transparent.then_some(Aovs::ALPHA)).collect()
    }

    /// Whether it makes numbered images, even if only one.
    pub fn is_series(&self) -> bool {
        let series = &self.series;
        series.cameras.is_some()
            || series.inline_cameras.is_some()
            || series.orbit.or(series.views).is_some()
            || series.frames.is_some()
    }

    /// The number of its first image.
    pub(crate) fn first_number(&self) -> u32 {
        self.series.frames.as_ref().map_or(0, |frames| *frames.start())
    }

    /// When the image with a number is, if the job shows an animation.
    pub fn seconds_of(&self, number: u32) -> Option<f64> {
        self.series.frames.as_ref().map(|_| f64::from(number) / f64::from(self.series.fps))
    }

    /// One for each image. The scene keeps its camera, but an animation is left in any of the job's poses.
    pub fn viewpoints(&self, file: &mut SceneFile, settings: &Settings) -> Result<Vec<Viewpoint>> {
        let (SceneFile { scene, stage, .. }, series, framing) = (file, &self.series, self.common.framing());
        let size = (settings.width, settings.height);
        if let Some(count) = series.views {
            let (elevation, fov) = (series.elevation.unwrap_or([-90.0, 90.0]), self.common.camera.fov);
            let spread = Spread { count, seed: settings.seed, elevation, radius: series.radius, fov };
            return stage.views(scene, settings, framing, &spread);
        }
        self.common.has_one_fov()?;
        let inline = series.inline_cameras.as_ref().map(|json| cameras_from_json(json, size));
        if let Some(given) = inline.or_else(|| Some(read_cameras(series.cameras.as_ref()?, size))) {
            ensure!(framing == Framing::default(), "--position, --target, --fov and --ortho cannot change --cameras");
            let resized = |view: Viewpoint| Viewpoint { size: self.overrides.size.unwrap_or(view.size), ..view };
            return Ok(given?.into_iter().map(resized).collect());
        }
        if let Some(count) = series.orbit {
            return stage.orbit(scene, settings, framing, count);
        }
        let Some(frames) = series.frames.clone() else {
            return Ok(vec![stage.viewpoint(scene, settings, framing, None)?]);
        };
        if stage.duration().is_none() {
            return Err(Error::File {
                path: self.scene.clone(),
                message: "it has no animation to take frames of".into(),
            });
        }
        let seconds = |frame| self.seconds_of(frame).unwrap_or_default();
        if framing.moves() || Viewpoint::of(scene, settings).is_none() {
            // All of the animation, so that frames which are rendered apart fit together.
            let still = stage.viewpoint(scene, settings, framing, stage.duration().map(|end| [0.0, end]))?;
            return Ok(frames.map(|_| still).collect());
        }
        let at_frame = |frame| {
            stage.pose(scene, seconds(frame))?;
            stage.viewpoint(scene, settings, framing, None)
        };
        frames.map(at_frame).collect()
    }
}

impl Hooks<'_> {
    pub(crate) fn tell_of_loading(&self, file: &SceneFile) {
        file.warnings.iter().for_each(|warning| self.remark(format_args!("warning: {warning}")));
        if let Some(fit) = file.stage.normalization {
            self.remark(format_args!("normalized: scale {}, then offset {}", fit.scale, fit.offset));
        }
        file.substitutions.iter().for_each(|line| self.tell(Event::Substitution(line)));
    }

    /// Does nothing for other integrators, or if the scene has its solution.
    pub(crate) fn solve_radiosity(&self, scene: &mut Scene, settings: &Settings, watch: Watch) -> Result<()> {
        let Method::Radiosity(radiosity) = &settings.integrator else { return Ok(()) };
        let before = scene.radiosity().map(Solution::progress);
        scene.solve_radiosity(radiosity, watch)?;
        if let Some(solution) = scene.radiosity().filter(|solution| Some(solution.progress()) != before) {
            let (patches, progress) = (units::count(solution.patches().len() as u64), solution.progress());
            let (size, passes, percent) = (progress.patch_size, progress.passes, 100.0 * progress.residual);
            self.remark(format_args!(
                "radiosity: {patches} patches of size {size:.3}, {passes} passes, residual {percent:.2}%"
            ));
        }
        Ok(())
    }
}
