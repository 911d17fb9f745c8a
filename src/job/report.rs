//! What a job made and what it cost.

use std::path::PathBuf;
use std::time::Instant;

use serde::Serialize;
use serde_json::{Value, json};

use super::{FileVersion, units};
use crate::{Calibration, Normalization, RayCounts, SceneInfo, Settings};

/// Wall-clock seconds by stage.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Seconds {
    /// Reading the scene and placing the cameras.
    pub load: f64,
    /// Trees, lights and radiosity.
    pub build: f64,
    /// From there to the last sample. All images but the last are written meanwhile.
    pub render: f64,
    /// Denoising and writing after that.
    pub write: f64,
    /// Their sum.
    pub total: f64,
}

/// Books time to stages.
pub(crate) struct Clock {
    pub seconds: Seconds,
    last: Instant,
}

impl Clock {
    pub fn start(seconds: Seconds) -> Self {
        Self { seconds, last: Instant::now() }
    }

    /// Books the time since the last stage ended.
    pub fn end(&mut self, stage: fn(&mut Seconds) -> &mut f64) {
        self.end_at(Instant::now(), stage);
    }

    pub fn end_at(&mut self, end: Instant, stage: fn(&mut Seconds) -> &mut f64) {
        let seconds = end.saturating_duration_since(self.last).as_secs_f64();
        *stage(&mut self.seconds) += seconds;
        (self.seconds.total, self.last) = (self.seconds.total + seconds, self.last.max(end));
    }
}

/// The outcome of a job. As JSON it is what `--stats` writes.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// The image's name, or the pattern of their names.
    #[serde(serialize_with = "lossy")]
    pub output: PathBuf,
    /// The images that were rendered.
    pub images: u32,
    /// Those that had been finished before.
    pub skipped: u32,
    /// Whether an earlier job had loaded the scene.
    pub reused: bool,
    /// The time that it took.
    pub seconds: Seconds,
    /// The rays traced.
    pub rays: RayCounts,
    /// The work of tracing them.
    pub steps: crate::Steps,
    /// The paths started.
    pub samples: u64,
    /// What was ignored without changing the picture.
    pub warnings: Vec<String>,
    /// What was replaced by something else.
    pub substitutions: Vec<String>,
    /// How the model was fitted.
    pub normalization: Option<Normalization>,
    /// The camera of a single image.
    pub camera: Option<Calibration>,
    pub(crate) peak_bytes: Option<u64>,
    pub(crate) bytes: Value,
    pub(crate) counts: Value,
    pub(crate) settings: Value,
    pub(crate) simd: &'static str,
    pub(crate) threads: usize,
    /// All that was read and written.
    #[serde(skip)]
    pub(crate) files: Vec<FileVersion>,
    /// Width, height and samples per pixel of the first image.
    #[serde(skip)]
    pub(crate) shape: [u32; 3],
}

fn lossy<S: serde::Serializer>(path: &std::path::Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}

impl Report {
    pub(crate) fn describe(&mut self, settings: &Settings, info: &SceneInfo) {
        (self.bytes, self.counts, self.shape) =
            (bytes(info), counts(info), settings.cropped().1.extend(settings.spp).into());
        self.settings = json!({
            "integrator": settings.integrator.name(),
            "accelerator": info.accelerator.to_string(),
            "sampler": "sobol",
            "spp": settings.spp,
            "max_depth": settings.max_depth,
            "seed": settings.seed,
            "size": [settings.width, settings.height],
        });
    }

    /// One line for people.
    pub fn summary(&self) -> String {
        let (Self { seconds, rays, shape: [width, height, spp], images, .. }, output) = (self, self.output.display());
        let skipped = if self.skipped > 0 { format!("; {} finished before", self.skipped) } else { String::new() };
        if *images == 0 {
            return format!("{output}: nothing to render{skipped}");
        }
        format!(
            "{output}: {}{width}x{height}, {spp} spp in {} (sampling {}, {:.1} million rays/s){skipped}",
            if *images > 1 { format!("{images} images of ") } else { String::new() },
            units::seconds(seconds.total),
            units::seconds(seconds.render),
            (rays.camera + rays.bounce + rays.shadow) as f64 / seconds.render / 1e6
        )
    }
}

pub(crate) fn counts(info: &SceneInfo) -> Value {
    json!({
        "entities": info.entities,
        "instances": info.instances,
        "triangles": info.triangles,
        "instanced_triangles": info.instanced_triangles,
        "lights": info.lights,
    })
}

pub(crate) fn byte_counts(info: &SceneInfo) -> [(&'static str, u64); 7] {
    [
        ("meshes", info.mesh_bytes),
        ("instances", info.instance_bytes),
        ("trees", info.tree_bytes),
        ("textures", info.texture_bytes),
        ("lights", info.light_bytes),
        ("radiosity", info.radiosity_bytes),
        ("entities", info.entity_bytes),
    ]
}

pub(crate) fn bytes(info: &SceneInfo) -> Value {
    byte_counts(info).into_iter().collect()
}
