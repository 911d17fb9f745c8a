//! The `transforms.json` beside a series of images.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::outputs::Outputs;
use super::{Job, destination, names};
use crate::{Calibration, Intrinsics, Normalization, Result, Settings, Viewpoint};

const CONVENTIONS: &str = "transform_matrix is camera_to_world_opengl: x right, y up, looking along -z. \
    In OpenCV's axes y is down and the view is along z. Matrices go by rows. The centre of the top left pixel is (0.5, 0.5).";

#[derive(Serialize)]
pub struct CameraFile {
    #[serde(flatten)]
    owner: Owner,
    conventions: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    normalization: Option<Normalization>,
    /// Where all frames share them.
    #[serde(flatten)]
    intrinsics: Option<Intrinsics>,
    pub frames: Vec<CameraRecord>,
}

/// Tells this series' file from another's in the same folder.
#[derive(PartialEq, Serialize, Deserialize)]
struct Owner {
    /// The pattern of their names, without its extension.
    images: String,
    /// The stretch of an animation, since others may be rendered under the same pattern.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    frame_range: Option<[u32; 2]>,
}

#[derive(Serialize)]
pub struct CameraRecord {
    file_path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<f64>,
    transform_matrix: [[f64; 4]; 4],
    #[serde(flatten)]
    calibration: Calibration,
}

impl CameraFile {
    /// Each view comes with its number and its time.
    pub fn new<'v>(
        job: &Job,
        outputs: &Outputs,
        settings: &Settings,
        normalization: Option<Normalization>,
        views: impl Iterator<Item = (u32, Option<f64>, &'v Viewpoint)>,
    ) -> Result<Self> {
        let folder = names::common_folder(&outputs.pattern);
        let relative = |path: &Path| {
            Vec::from_iter(path.strip_prefix(folder).unwrap_or(path).iter().map(|part| part.to_string_lossy()))
                .join("/")
        };
        let record = |(number, time, view): (u32, _, &Viewpoint)| {
            let (calibration, file_path) = (view.calibration(settings)?, relative(&outputs.image(number)));
            Ok(CameraRecord { file_path, time, transform_matrix: calibration.camera_to_world_opengl, calibration })
        };
        let frames = views.map(record).collect::<Result<Vec<_>>>()?;
        let first = frames.first().map(|frame| frame.calibration.intrinsics);
        let intrinsics = first.filter(|&first| frames.iter().all(|frame| frame.calibration.intrinsics == first));
        let frame_range = job.series.frames.as_ref().map(|frames| [*frames.start(), *frames.end()]);
        let owner = Owner { images: relative(&outputs.pattern.with_extension("")), frame_range };
        Ok(Self { owner, conventions: CONVENTIONS, normalization, intrinsics, frames })
    }
}

/// Where a file with these contents goes: under its usual name, unless it holds cameras and that name is an input's or
/// describes other images.
pub fn place(usual: &Path, contents: &[u8], inputs: &destination::Inputs) -> PathBuf {
    let Ok(own) = serde_json::from_slice::<Owner>(contents) else { return usual.into() };
    let is_own = |text: Vec<u8>| serde_json::from_slice(&text).is_ok_and(|owner: Owner| owner == own);
    if !usual.exists() || usual.is_file() && inputs.spare(usual).is_ok() && std::fs::read(usual).is_ok_and(is_own) {
        return usual.into();
    }
    set_apart(usual, &format!("{} {:?}", own.images, own.frame_range))
}

/// Another name, which follows from what tells the series from others.
pub fn set_apart(usual: &Path, difference: &str) -> PathBuf {
    usual.with_extension(format!("{:08x}.json", xxh3_64(difference.as_bytes()) as u32))
}

pub fn write_json(value: &impl Serialize, mut file: impl Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut file, value)?;
    writeln!(file)
}
