//! A camera that stands outside the scene, so that many views need no edits.

use glam::{DMat3, DMat4, DVec2, DVec3};
use serde::Serialize;

use crate::error::ensure;
use crate::{Camera, Result, Scene, Settings, Spherical, Transform};

/// A camera in its place, and the size of its image.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Viewpoint {
    /// The camera.
    pub camera: Camera,
    /// Its place.
    pub transform: Transform,
    /// Width and height in pixels.
    pub size: (u32, u32),
}

/// How points of the world fall on an image, under nerfstudio's names. Pixel (0, 0) reaches from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Intrinsics {
    /// `OPENCV` (a pinhole, without distortion), `ORTHOPHOTO`, `EQUIRECTANGULAR` or `EQUAL_AREA`.
    pub camera_model: &'static str,
    /// The image's width.
    pub w: u32,
    /// Its height.
    pub h: u32,
    /// The focal length across, in pixels. For parallel rays, the pixels in a unit of length.
    pub fl_x: f64,
    /// The same downwards.
    pub fl_y: f64,
    /// Where the camera's axis meets the image, from its left edge.
    pub cx: f64,
    /// The same from its top edge.
    pub cy: f64,
    /// The field of view across, in radians, of a pinhole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub camera_angle_x: Option<f64>,
    /// OpenCV's K, by rows.
    pub intrinsic_matrix: [[f64; 3]; 3],
}

/// All that a data set records of a camera. Matrices go by rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Calibration {
    /// Those of the image as it is written, after any crop.
    #[serde(flatten)]
    pub intrinsics: Intrinsics,
    /// With x to the right, y up, and the view along -z.
    pub camera_to_world_opengl: [[f64; 4]; 4],
    /// With x to the right, y down, and the view along z.
    pub camera_to_world_opencv: [[f64; 4]; 4],
    /// The inverse of that: OpenCV's extrinsic matrix.
    pub world_to_camera_opencv: [[f64; 4]; 4],
    /// Whether the pose holds a reflection, as that of a pbrt scene usually does.
    pub mirrored: bool,
}

impl Viewpoint {
    /// The camera that settings name, or else the scene's first.
    pub fn of(scene: &Scene, settings: &Settings) -> Option<Self> {
        let (entity, size) = (scene.camera_of(settings)?, (settings.width, settings.height));
        Some(Self { camera: scene.get(entity)?, transform: scene.get(entity).unwrap_or_default(), size })
    }

    /// Makes it the camera of the settings. That rebuilds nothing.
    pub fn apply(&self, scene: &mut Scene, settings: &mut Settings) -> Result<()> {
        let entity = scene.camera_of(settings).unwrap_or_else(|| scene.spawn((self.camera,)));
        (settings.camera, (settings.width, settings.height)) = (Some(entity), self.size);
        scene.set(entity, self.camera)?;
        scene.set(entity, self.transform)
    }

    pub(crate) fn sized(&self, settings: &Settings) -> Settings {
        Settings { width: self.size.0, height: self.size.1, ..settings.clone() }
    }

    /// Its matrices. Any scale in its transform goes into the focal lengths.
    pub fn calibration(&self, settings: &Settings) -> Result<Calibration> {
        let (Transform(mut pose), size) = (self.transform, glam::UVec2::from(self.size));
        ensure!(
            pose.is_finite() && pose.matrix3.determinant() != 0.0,
            "the camera's transform is singular or not finite"
        );
        let DMat3 { x_axis, y_axis, z_axis } = pose.matrix3;
        let scale = DVec3::new(x_axis.length(), y_axis.length(), z_axis.length());
        pose.matrix3 *= DMat3::from_diagonal(scale.recip());
        let on_screen = |screen: crate::camera::Screen, stretch: DVec2| {
            let pixel = screen.pixel.as_dvec2();
            (DVec2::new(1.0, -1.0) / (pixel * stretch), -screen.corner.as_dvec2() / pixel)
        };
        let whole = (size.as_dvec2() * DVec2::new(0.5, 1.0), size.as_dvec2() / 2.0);
        let (camera_model, (focal, center)) = match self.camera {
            Camera::Perspective(camera) => {
                ("OPENCV", on_screen(camera.screen(size.as_vec2())?, scale.truncate() / scale.z))
            }
            Camera::Orthographic(camera) => ("ORTHOPHOTO", on_screen(camera.screen(size.as_vec2())?, scale.truncate())),
            Camera::Spherical(Spherical::EqualArea) => ("EQUAL_AREA", whole),
            Camera::Spherical(Spherical::Equirectangular) => {
                pose.matrix3 *= Spherical::TO_NERFSTUDIO;
                ("EQUIRECTANGULAR", whole)
            }
        };
        // A window may run backwards.
        pose.matrix3 *= DMat3::from_diagonal(focal.signum().extend(1.0));
        // Cameras have no more precision than this, and views that share a lens then agree to the bit.
        let (focal, center) = (focal.as_vec2().as_dvec2(), center.as_vec2().as_dvec2());
        let (first_pixel, cropped) = settings.crop.pixels(size);
        let ([fl_x, fl_y], [cx, cy]) = (focal.abs().into(), (center - first_pixel.as_dvec2()).into());
        let intrinsics = Intrinsics {
            camera_model,
            w: cropped.x,
            h: cropped.y,
            fl_x,
            fl_y,
            cx,
            cy,
            camera_angle_x: (camera_model == "OPENCV").then(|| 2.0 * (f64::from(cropped.x) / 2.0 / fl_x).atan()),
            intrinsic_matrix: [[fl_x, 0.0, cx], [0.0, fl_y, cy], [0.0, 0.0, 1.0]],
        };
        let rows = |matrix| DMat4::from(matrix).transpose().to_cols_array_2d().map(|row| row.map(|value| value + 0.0));
        let opencv = pose * glam::DAffine3::from_scale(DVec3::new(1.0, -1.0, -1.0));
        Ok(Calibration {
            intrinsics,
            camera_to_world_opengl: rows(pose),
            camera_to_world_opencv: rows(opencv),
            world_to_camera_opencv: rows(opencv.inverse()),
            mirrored: pose.matrix3.determinant() < 0.0,
        })
    }
}
