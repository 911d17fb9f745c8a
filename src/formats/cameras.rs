//! The camera files of NeRF and nerfstudio.

use std::path::{Path, PathBuf};

use glam::{DAffine3, DMat4, DVec4};
use serde::Deserialize;

use super::source::Source;
use crate::{Camera, Error, Orthographic, Perspective, Result, Spherical, Transform, Viewpoint};

#[derive(Deserialize)]
struct Cameras {
    #[serde(flatten)]
    shared: Intrinsics,
    frames: Vec<Frame>,
}

#[derive(Deserialize)]
struct Frame {
    #[serde(flatten)]
    own: Intrinsics,
    transform_matrix: Vec<DVec4>,
    file_path: Option<String>,
}

#[derive(Deserialize)]
struct Intrinsics {
    camera_model: Option<String>,
    camera_angle_x: Option<f32>,
    fl_x: Option<f32>,
    fl_y: Option<f32>,
    cx: Option<f32>,
    cy: Option<f32>,
    w: Option<f32>,
    h: Option<f32>,
    k1: Option<f32>,
    k2: Option<f32>,
    p1: Option<f32>,
    p2: Option<f32>,
}

/// Reads a `transforms.json`. `size` is that of the images where the file gives none. Lens distortion is ignored.
pub fn read_cameras(path: impl AsRef<Path>, size: (u32, u32)) -> Result<Vec<Viewpoint>> {
    let (source, cameras) = parse(path.as_ref())?;
    cameras.viewpoints(size).map_err(|problem| source.file_error(problem))
}

fn parse(path: &Path) -> Result<(Source, Cameras)> {
    let source = Source::open(path)?;
    let start = source.text_start();
    let cameras =
        serde_json::from_slice(&source.bytes()[start..]).map_err(|error| source.json_error(start, 1, &error))?;
    Ok((source, cameras))
}

/// The images that such a file describes, and whether their lenses distort.
pub fn read_photographs(path: &Path) -> Result<(Vec<PathBuf>, bool)> {
    let Cameras { shared, frames } = parse(path)?.1;
    let mut lenses = frames.iter().map(|frame| &frame.own).chain([&shared]);
    let distorts = lenses.any(|of| [of.k1, of.k2, of.p1, of.p2].into_iter().flatten().any(|factor| factor != 0.0));
    let named = frames.iter().filter_map(|frame| Some(path.with_file_name("").join(frame.file_path.as_ref()?)));
    // NeRF's files leave the extension out.
    Ok((named.flat_map(|name| [name.with_added_extension("png"), name]).collect(), distorts))
}

/// The same from the contents of such a file, or from its list of frames.
pub fn cameras_from_json(json: &serde_json::Value, size: (u32, u32)) -> Result<Vec<Viewpoint>> {
    let json = if json.is_array() { &serde_json::json!({ "frames": json }) } else { json };
    let viewpoints =
        Cameras::deserialize(json).map_err(|error| error.to_string()).and_then(|cameras| cameras.viewpoints(size));
    viewpoints.map_err(|problem| Error::Invalid(format!("cameras: {problem}")))
}

impl Cameras {
    fn viewpoints(&self, size: (u32, u32)) -> std::result::Result<Vec<Viewpoint>, String> {
        if self.frames.is_empty() {
            return Err("it has no frames".into());
        }
        let read = |(index, frame)| {
            viewpoint(frame, &self.shared, size).map_err(|problem| format!("frame {index}: {problem}"))
        };
        self.frames.iter().enumerate().map(read).collect()
    }
}

fn viewpoint(frame: &Frame, shared: &Intrinsics, size: (u32, u32)) -> std::result::Result<Viewpoint, &'static str> {
    let given = |key: fn(&Intrinsics) -> Option<f32>| key(&frame.own).or(key(shared));
    let (width, height) = (given(|of| of.w).unwrap_or(size.0 as f32), given(|of| of.h).unwrap_or(size.1 as f32));
    let focal = |of: &Intrinsics| of.fl_x.or(of.camera_angle_x.map(|angle| width / 2.0 / (angle / 2.0).tan()));
    let across = focal(&frame.own).or(focal(shared)).ok_or("it needs a camera_angle_x or an fl_x")?;
    let up = given(|of| of.fl_y).unwrap_or(across);
    let (x, y) = (given(|of| of.cx).unwrap_or(width / 2.0), given(|of| of.cy).unwrap_or(height / 2.0));
    if ![width, height, across, up].iter().all(|length| length.is_finite() && *length > 0.0) {
        return Err("its size and its focal length must be above 0");
    }
    let ([first, second, third] | [first, second, third, DVec4::W]) = frame.transform_matrix[..] else {
        return Err("its transform_matrix needs four rows, the last of them 0 0 0 1");
    };
    let mut pose = DAffine3::from_mat4(DMat4::from_cols(first, second, third, DVec4::W).transpose());
    if pose.matrix3.determinant() == 0.0 {
        return Err("its transform_matrix is singular");
    }
    let window = Some([-x / across, (width - x) / across, (y - height) / up, y / up]);
    let camera = match frame.own.camera_model.as_deref().or(shared.camera_model.as_deref()) {
        Some("ORTHOPHOTO") => Camera::Orthographic(Orthographic { window, ..Orthographic::new(2.0) }),
        Some("EQUAL_AREA") => Camera::Spherical(Spherical::EqualArea),
        Some("EQUIRECTANGULAR") => {
            pose.matrix3 *= Spherical::TO_NERFSTUDIO;
            Camera::Spherical(Spherical::Equirectangular)
        }
        _ => Camera::Perspective(Perspective { window, ..Perspective::new(90.0) }),
    };
    Ok(Viewpoint { camera, transform: Transform(pose), size: (width.round() as u32, height.round() as u32) })
}
