//! A camera in its place, for an image of a given size.

use glam::{DAffine3, Mat3, Vec2, Vec3};

use super::screen::Screen;
use super::{Camera, Orthographic, Perspective, Spherical, ThinLens};
use crate::error::ensure;
use crate::math::lanes::*;
use crate::math::warp::Square;
use crate::{Motion, Result};

#[derive(Clone, Copy)]
pub(crate) struct View {
    projection: Projection,
    lens: Option<ThinLens>,
    position: Vec3,
    to_world: Mat3,
    /// With the transform that it starts from.
    motion: Option<(Motion, DAffine3)>,
}

#[derive(Clone, Copy)]
enum Projection {
    Perspective(Screen),
    Orthographic(Screen),
    /// With the image's size.
    Spherical(Spherical, Vec2),
}

impl View {
    pub fn new(camera: &Camera, to_world: &DAffine3, motion: Option<&Motion>, size: Vec2) -> Result<Self> {
        let (projection, lens) = match camera {
            Camera::Perspective(camera) => (Projection::Perspective(camera.screen(size)?), camera.lens),
            Camera::Orthographic(camera) => (Projection::Orthographic(camera.screen(size)?), camera.lens),
            Camera::Spherical(layout) => (Projection::Spherical(*layout, size), None),
        };
        lens.iter().try_for_each(ThinLens::validate)?;
        let is_sound = |pose: &DAffine3| pose.is_finite() && pose.matrix3.determinant() != 0.0;
        ensure!(
            is_sound(to_world) && motion.is_none_or(|motion| is_sound(&motion.at(to_world, 1.0))),
            "the camera's transform is singular or not finite"
        );
        Ok(Self {
            projection,
            lens,
            position: to_world.translation.as_vec3(),
            to_world: to_world.matrix3.as_mat3(),
            motion: motion.map(|motion| (*motion, *to_world)),
        })
    }

    /// The same without depth of field.
    pub fn pinhole(&self) -> Self {
        Self { lens: None, ..*self }
    }

    /// The camera's x, y and z, of unit length.
    pub fn axes(&self) -> Mat3 {
        let Mat3 { x_axis, y_axis, z_axis } = self.to_world;
        Mat3::from_cols(x_axis.normalize(), y_axis.normalize(), z_axis.normalize())
    }

    /// How fast a ray leaves the camera's plane. A camera that sees all around has none, so its depth is the distance.
    pub fn depth_per_distance(&self, direction: Vec3) -> f32 {
        match self.projection {
            Projection::Spherical(..) => 1.0,
            _ => -direction.dot(self.to_world.z_axis.normalize()),
        }
    }

    /// Whether rays depend on the point of the lens.
    pub fn has_lens(&self) -> bool {
        self.lens.is_some()
    }

    /// Whether rays depend on the time.
    pub fn moves(&self) -> bool {
        self.motion.is_some()
    }

    /// The origins and unit directions of the rays through points of the image, in pixels from its top left.
    #[inline(always)]
    pub fn rays<S: Simd>(&self, s: S, x: F<S>, y: F<S>, lens: Square<S>, time: F<S>) -> (V3<S>, V3<S>) {
        let (mut origin, mut direction) = match &self.projection {
            Projection::Perspective(screen) => Perspective::rays(s, screen, x, y),
            Projection::Orthographic(screen) => Orthographic::rays(s, screen, x, y),
            Projection::Spherical(layout, size) => (V3::zero(s), layout.directions(s, x / size.x, y / size.y)),
        };
        if let Some(thin_lens) = &self.lens {
            (origin, direction) = thin_lens.bend(origin, direction, lens);
        }
        (origin, direction) = match &self.motion {
            Some((motion, start)) => carried(s, motion, start, origin, direction, time),
            None => (
                V3::splat(s, self.position) + origin.transformed(&self.to_world),
                direction.transformed(&self.to_world),
            ),
        };
        (origin, direction.normalize())
    }
}

/// Takes each ray to where the camera is at its time.
#[simd]
fn carried<S: Simd>(
    _: S,
    motion: &Motion,
    start: &DAffine3,
    mut origin: V3<S>,
    mut direction: V3<S>,
    time: F<S>,
) -> (V3<S>, V3<S>) {
    for lane in 0..LANES {
        let pose = motion.at(start, time[lane]);
        origin.set_lane(lane, pose.transform_point3(origin.lane(lane).as_dvec3()).as_vec3());
        direction.set_lane(lane, pose.transform_vector3(direction.lane(lane).as_dvec3()).as_vec3());
    }
    (origin, direction)
}
