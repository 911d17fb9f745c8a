//! A camera that shows everything.

use glam::{DMat3, DVec2, DVec3};
use serde::Deserialize;

use super::Axis;
use crate::error::ensure;
use crate::{Camera, Perspective, Result, Scene, Settings, Transform, Viewpoint};

/// From the front right, a little above.
pub(super) const AZIMUTH: f64 = 145.0;
const ELEVATION: f64 = 20.0;
const FOV: f32 = 35.0;
/// The share of the image's width or height that the subject fills.
pub(super) const FILL: f64 = 0.88;

/// Wishes for a camera. Each is optional.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Framing {
    /// Where it stands.
    pub position: Option<DVec3>,
    /// The point in the middle of the picture.
    pub target: Option<DVec3>,
    /// Degrees across the shorter side of the image.
    pub fov: Option<f32>,
    /// Makes it orthographic, with this length across the image's width.
    pub ortho: Option<f32>,
}

impl Framing {
    /// These wishes, with others filling their gaps.
    pub(crate) fn or(self, other: Self) -> Self {
        let lens = if self.fov.or(self.ortho).is_some() { self } else { other };
        Self { position: self.position.or(other.position), target: self.target.or(other.target), ..lens }
    }

    /// Whether they put the camera elsewhere.
    pub(crate) fn moves(&self) -> bool {
        self.position.or(self.target).is_some()
    }

    pub(super) fn camera(&self, own: Option<Camera>, settings: &Settings) -> Result<Camera> {
        Ok(match (self.fov, self.ortho, own) {
            (Some(_), Some(_), _) => {
                return Err(crate::Error::Invalid("a camera has a fov or is ortho, not both".into()));
            }
            (Some(fov), _, Some(Camera::Perspective(own))) => {
                Camera::Perspective(Perspective { fov, is_vertical: false, ..own })
            }
            (Some(fov), ..) => Camera::perspective(fov),
            (_, Some(width), _) => Camera::orthographic(width / aspect(settings).max(1.0) as f32),
            (.., own) => own.unwrap_or(Camera::perspective(FOV)),
        })
    }

    /// Changes the scene's own viewpoint, or makes one. `points` gives what must show, and is asked only if that matters.
    pub(super) fn viewpoint(
        &self,
        scene: &mut Scene,
        existing: Option<Viewpoint>,
        settings: &Settings,
        up: Axis,
        mut points: impl FnMut(&mut Scene, &mut dyn FnMut(DVec3)) -> Result<()>,
    ) -> Result<Viewpoint> {
        settings.validate()?;
        let (camera, own) = (self.camera(existing.map(|own| own.camera), settings)?, existing.map(|own| own.transform));
        let transform = match (self.position, self.target, own) {
            // A scale in the transform would change the width that is asked for.
            (None, None, Some(Transform(own))) if self.ortho.is_some() => {
                Transform(glam::DAffine3 { matrix3: own.matrix3 / own.matrix3.x_axis.length(), ..own })
            }
            (None, None, Some(own)) => own,
            (Some(position), Some(target), _) => look(position, target, up)?,
            (None, Some(target), Some(own)) => look(own.0.translation, target, up)?,
            (Some(position), None, _) => {
                let (mut low, mut high) = (DVec3::INFINITY, DVec3::NEG_INFINITY);
                points(scene, &mut |point| (low, high) = (low.min(point), high.max(point)))?;
                look(position, Some(low.midpoint(high)).filter(|middle| middle.is_finite()).unwrap_or_default(), up)?
            }
            (None, target, None) => {
                // A model with lamps of its own is most likely a room, and open at the front.
                let (azimuth, elevation) =
                    if super::lighting::has_lamps(scene) { (180.0, 0.0) } else { (AZIMUTH, ELEVATION) };
                let mut fit = Fit::new(&camera, up.direction(azimuth, elevation), up, aspect(settings));
                points(scene, &mut |point| fit.include(point))?;
                fit.transform(target)
            }
        };
        Ok(Viewpoint { camera, transform: handed_like(transform, existing), size: (settings.width, settings.height) })
    }
}

fn aspect(settings: &Settings) -> f64 {
    f64::from(settings.width) / f64::from(settings.height)
}

/// Half of the field of view in radians, if rays spread from a point.
pub(super) fn half_angle(camera: &Camera) -> Option<f64> {
    let Camera::Perspective(Perspective { fov, .. }) = camera else { return None };
    Some(f64::from(*fov).to_radians() / 2.0)
}

/// pbrt's cameras are mirrors, and the picture must not flip when one moves.
pub(super) fn handed_like(transform: Transform, own: Option<Viewpoint>) -> Transform {
    let is_mirror = |transform: Transform| transform.0.matrix3.determinant() < 0.0;
    if own.is_some_and(|own| is_mirror(own.transform)) == is_mirror(transform) {
        return transform;
    }
    Transform(transform.0 * glam::DAffine3::from_scale(DVec3::new(-1.0, 1.0, 1.0)))
}

pub(super) fn look(position: DVec3, target: DVec3, up: Axis) -> Result<Transform> {
    let forward = (target - position).try_normalize();
    ensure!(forward.is_some(), "the camera's position and its target must be two different points");
    let is_vertical = forward.is_some_and(|forward| forward.cross(up.vector()).length() < 1e-9);
    Ok(Transform::looking_at(position, target, if is_vertical { up.frame().y_axis } else { up.vector() }))
}

/// The nearest place from which a camera that looks in a given direction sees all points.
struct Fit {
    turn: DMat3,
    /// How fast the picture widens with distance, to the side and upwards. Zero if it is orthographic.
    slopes: DVec2,
    /// In the camera's axes: how far the points reach past its planes on the right and top, and left and bottom.
    reach: [DVec2; 2],
    depths: [f64; 2],
    /// How much farther back an orthographic camera stands, for its lowest rays to start above the ground.
    retreat: f64,
}

impl Fit {
    fn new(camera: &Camera, from: DVec3, up: Axis, aspect: f64) -> Self {
        let turn = Transform::looking_at(from, DVec3::ZERO, up.vector()).0.matrix3;
        let slope = half_angle(camera).map_or(0.0, |half| FILL * half.tan());
        let slopes = DVec2::new(aspect.max(1.0), aspect.recip().max(1.0)) * slope;
        let size = if let Camera::Orthographic(camera) = camera { f64::from(camera.size) } else { 0.0 };
        let retreat = size * aspect.recip().max(1.0) / ELEVATION.to_radians().tan();
        Self { turn, slopes, retreat, reach: [DVec2::NEG_INFINITY; 2], depths: [f64::INFINITY, f64::NEG_INFINITY] }
    }

    fn include(&mut self, point: DVec3) {
        let local = self.turn.transpose() * point;
        let (across, widening) = (local.truncate(), self.slopes * local.z);
        self.reach = [self.reach[0].max(widening + across), self.reach[1].max(widening - across)];
        self.depths = [self.depths[0].min(local.z), self.depths[1].max(local.z)];
    }

    fn transform(mut self, target: Option<DVec3>) -> Transform {
        if self.depths[0] > self.depths[1] {
            self.include(DVec3::ZERO);
        }
        let ([ahead, behind], [farthest, nearest]) = (self.reach, self.depths);
        let middle = target.map_or((ahead - behind) / 2.0, |target| (self.turn.transpose() * target).truncate());
        let needed = ((ahead - middle).max(behind + middle) / self.slopes).max_element();
        let clear = nearest + 0.1 * (nearest - farthest) + 1e-6 * nearest.abs() + f64::MIN_POSITIVE;
        let distance = if self.slopes.x > 0.0 { needed.max(clear) } else { clear + self.retreat };
        Transform(glam::DAffine3 { matrix3: self.turn, translation: self.turn * middle.extend(distance) })
    }
}
