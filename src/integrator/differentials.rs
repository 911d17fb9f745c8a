//! Ray differentials (Igehy 1999): how a path's vertex moves when its place in the image moves by one sample's width.
//!
//! They are kept by sample, beside the paths, and only in scenes with filtered textures.

use glam::{Vec2, Vec3A};

use super::path::{Path, RayLanes};
use super::{Batch, Lens};
use crate::Surface;
use crate::frame::Chart;
use crate::math::lanes::*;
use crate::math::simd::dispatch;

/// The changes with the image's x and y at a path's last vertex, and what is needed to carry them on.
#[derive(Clone, Copy, Default)]
pub struct Differential {
    pub position: [Vec3A; 2],
    /// Of the ray that arrived there.
    direction: [Vec3A; 2],
    normal: [Vec3A; 2],
    arrived: Vec3A,
    /// Zero at the camera.
    shading_normal: Vec3A,
    /// The path's. A sharp bounce changes it by the square of the ratio of the indices of refraction.
    importance: f32,
}

impl Differential {
    /// Moves on to the next vertex, and gives the footprint there in (u, v).
    #[inline]
    pub fn advance(
        &mut self,
        path: &Path,
        origin: Vec3A,
        direction: Vec3A,
        surface: &Surface,
        chart: Option<&Chart>,
    ) -> [Vec2; 2] {
        self.turn(path, direction);
        let (normal, distance) = (Vec3A::from(surface.normal), (Vec3A::from(surface.position) - origin).dot(direction));
        let slope = direction / at_least(normal.dot(direction), 1e-6);
        for (position, turn) in self.position.iter_mut().zip(self.direction) {
            let moved = *position + turn * distance;
            *position = finite_or_zero(moved - slope * moved.dot(normal));
        }
        (self.arrived, self.shading_normal, self.importance) =
            (direction, surface.shading_normal.into(), path.importance);
        let footprint = chart.map_or([Vec2::ZERO; 2], |chart| self.position.map(|step| in_uv(chart, step)));
        let [by_u, by_v] = chart.map_or([Vec3A::ZERO; 2], |chart| chart.normal);
        self.normal = footprint.map(|step| by_u * step.x + by_v * step.y);
        footprint
    }

    /// The width of its last footprint, if the path has since bounced off something rough.
    #[inline]
    pub fn settled_width(&self, path: &Path) -> Option<f32> {
        (path.density < f32::INFINITY)
            .then(|| self.position[0].length().min(self.position[1].length()).max(f32::MIN_POSITIVE))
    }

    /// From the changes of the ray that arrived at the last vertex to those of the ray that left it.
    #[inline]
    fn turn(&mut self, path: &Path, leaving: Vec3A) {
        let normal = self.shading_normal;
        if normal == Vec3A::ZERO {
            return;
        }
        // Reflection and refraction both scale the part along the surface, and fill up with the normal to unit length.
        let scale = (self.importance / path.importance).sqrt();
        let (cos, filled) = (at_least(leaving.dot(normal), 1e-3), (leaving - self.arrived * scale).dot(normal));
        for (turn, bend) in self.direction.iter_mut().zip(self.normal) {
            let changed = *turn * scale + bend * filled;
            *turn = finite_or_zero(changed - normal * (changed.dot(leaving) / cos));
        }
    }
}

/// A rough bounce has no one neighbour, so from there on a footprint is round and keeps its width. That blurs less than
/// a mirror would. Gives it in (u, v) and as steps along the surface.
#[inline]
pub fn round_footprint(chart: &Chart, width: f32) -> ([Vec2; 2], [Vec3A; 2]) {
    let [u, v] = chart.position.map(|along| Some(width / along.length()).filter(|step| *step < 1e8).unwrap_or(0.0));
    ([Vec2::X * u, Vec2::Y * v], [chart.position[0] * u, chart.position[1] * v])
}

/// The step in (u, v) that comes nearest to a step along the surface; none where the chart is degenerate.
#[inline]
fn in_uv(chart: &Chart, step: Vec3A) -> Vec2 {
    let [by_u, by_v] = chart.position;
    let Some(normal) = crate::math::unit(by_u.cross(by_v)) else { return Vec2::ZERO };
    let solved = Vec2::new(step.cross(by_v).dot(normal), by_u.cross(step).dot(normal)) / by_u.cross(by_v).dot(normal);
    if solved.is_finite() { solved.clamp(Vec2::splat(-1e8), Vec2::splat(1e8)) } else { Vec2::ZERO }
}

fn at_least(value: f32, magnitude: f32) -> f32 {
    value.abs().max(magnitude).copysign(value)
}

fn finite_or_zero(vector: Vec3A) -> Vec3A {
    if vector.is_finite() { vector } else { Vec3A::ZERO }
}

impl Batch<'_> {
    /// Starts the differentials of paths that have just left the camera.
    pub(super) fn start_differentials(&mut self, lens: &Lens) {
        self.differentials.clear();
        self.settled_widths.clear();
        if self.frame.needs_differentials() {
            self.settled_widths.resize(self.paths.len(), 0.0);
            dispatch!(self.frame.simd(), s => self.offset_rays(s, lens));
        }
    }

    #[simd]
    fn offset_rays<S: Simd>(&mut self, s: S, lens: &Lens) {
        // More samples lie closer together. As in pbrt, the footprint stops shrinking at an eighth of a pixel.
        let spacing = (self.settings.spp as f32).sqrt().recip().max(0.125);
        let count = self.paths.len();
        for first in (0..count).step_by(LANES) {
            let group = std::array::from_fn(|lane| (first + lane).min(count - 1) as u32);
            let ray = RayLanes::load(&Rows::new(s, &self.queue.rays, &group));
            let (V3 { x, y, z: u }, v) = Rows::new(s, &self.camera_samples, &group).quad(0);
            let time = (ray.time >> 8).bitcast::<I<S>>().to_float::<F<S>>() * (1.0 / 16_777_216.0);
            let right = lens.view.rays(s, x + 1.0, y, [u, v], time);
            let below = lens.view.rays(s, x, y + 1.0, [u, v], time);
            let position = [(right.0 - ray.origin) * spacing, (below.0 - ray.origin) * spacing];
            let direction = [(right.1 - ray.direction) * spacing, (below.1 - ray.direction) * spacing];
            for lane in 0..LANES.min(count - first) {
                self.differentials.push(Differential {
                    position: [position[0].lane(lane).into(), position[1].lane(lane).into()],
                    direction: [direction[0].lane(lane).into(), direction[1].lane(lane).into()],
                    ..Differential::default()
                });
            }
        }
    }
}
