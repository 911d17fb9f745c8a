//! Ray differentials (Igehy 1999): how a path's vertex moves when its place in the image moves by one sample's width.
//!
//! They are kept by sample, beside the paths, and only in scenes with filtered textures. A rough bounce has no one
//! neighbour, so there a differential comes to rest: from then on the footprint is round and keeps its width.

use std::mem::offset_of;

use super::detail::Tangents;
use super::path::{PathLanes, RayLanes};
use super::{Batch, Lens};
use crate::Surface;
use crate::math::lanes::*;
use crate::math::set_bits;
use crate::math::simd::dispatch;

/// The vectors of [`Changes`], in their order. The first is followed by the importance.
pub type Differential = [[f32; 4]; 8];

/// The changes with the image's x and y at the last vertices of eight paths, and what is needed to carry them on.
struct Changes<S: Simd> {
    position: [V3<S>; 2],
    /// Of the ray that arrived there.
    direction: [V3<S>; 2],
    normal: [V3<S>; 2],
    arrived: V3<S>,
    /// Zero at the camera.
    shading_normal: V3<S>,
    /// The path's. A sharp bounce changes it by the square of the ratio of the indices of refraction.
    importance: F<S>,
}

impl<S: Simd> Changes<S> {
    #[inline(always)]
    fn rows(&self) -> [[[f32; 4]; LANES]; 8] {
        let Self { position: [a, b], direction: [c, d], normal: [e, f], arrived, shading_normal, importance } = *self;
        let mut rows = [[[0.0; 4]; LANES]; 8];
        for (rows, vector) in rows.iter_mut().zip([a, b, c, d, e, f, arrived, shading_normal]) {
            *rows = vector.to_rows(importance);
        }
        rows
    }

    /// The changes of position and direction of the rays that leave the last vertices.
    #[inline(always)]
    fn of_rays(rows: &Rows<S, Differential>, path: &PathLanes<S>, leaving: V3<S>) -> [[V3<S>; 2]; 2] {
        let ((first, importance), normal) = (rows.quad(0), rows.quad(7 * 16).0);
        let (mut direction, has_bounced) =
            ([rows.quad(2 * 16).0, rows.quad(3 * 16).0], normal.abs().sum().simd_gt(0.0));
        if has_bounced.any_true() {
            // Reflection and refraction both scale the part along the surface, and fill up with the normal to unit length.
            let scale = (importance / path.importance).sqrt();
            let (cos, filled) =
                (at_least(leaving.dot(normal), 1e-3), (leaving - rows.quad(6 * 16).0 * scale).dot(normal));
            for (turn, bend) in direction.iter_mut().zip([rows.quad(4 * 16).0, rows.quad(5 * 16).0]) {
                let changed = *turn * scale + bend * filled;
                *turn = V3::pick(has_bounced, finite_or_zero(changed - normal * (changed.dot(leaving) / cos)), *turn);
            }
        }
        [[first, rows.quad(16).0], direction]
    }
}

#[inline(always)]
fn at_least<S: Simd>(value: F<S>, magnitude: f32) -> F<S> {
    value.abs().max(magnitude).copysign(value)
}

#[inline(always)]
fn finite_or_zero<S: Simd>(vector: V3<S>) -> V3<S> {
    vector.only(vector.sum().is_finite())
}

impl Batch<'_> {
    /// Starts the differentials of paths that have just left the camera.
    pub(super) fn start_differentials(&mut self, lens: &Lens) {
        self.differentials.clear();
        self.widths.clear();
        if self.frame.needs_differentials() {
            self.widths.resize(self.paths.len(), -f32::MIN_POSITIVE);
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
            let (zero, importance) = (V3::zero(s), splat(s, 1.0));
            let changes =
                Changes { position, direction, normal: [zero; 2], arrived: zero, shading_normal: zero, importance };
            push_lanes(
                &mut self.differentials,
                M::from_bitmask(s, (1 << LANES.min(count - first)) - 1),
                changes.rows(),
            );
        }
    }

    /// Lists those of some paths whose differentials have not come to rest.
    #[inline(always)]
    pub(super) fn list_unsettled(&mut self, indices: &[u32], unsettled: &mut Vec<u32>) {
        unsettled.clear();
        unsettled.resize(if self.widths.is_empty() { 0 } else { indices.len() }, 0);
        let mut count = 0;
        for &index in &indices[..unsettled.len()] {
            let path = &self.paths[index as usize];
            let width = &mut self.widths[path.slot as usize];
            *width = std::hint::select_unpredictable(path.density < f32::INFINITY, width.abs(), *width);
            unsettled[count] = index;
            count += usize::from(*width <= 0.0);
        }
        unsettled.truncate(count);
    }

    /// Carries the differentials of some paths to their hits. Only those that have details can bounce on sharply.
    #[simd]
    pub(super) fn advance_differentials<S: Simd>(&mut self, s: S, indices: &[u32], have_details: bool) {
        for (group, mask) in groups(s, indices) {
            let (path, surfaces) =
                (PathLanes::load(&Rows::new(s, &self.paths, &group)), Rows::new(s, &self.surfaces, &group));
            let RayLanes { origin, direction: arrived, .. } = RayLanes::load(&Rows::new(s, &self.queue.rays, &group));
            let [mut position, direction] =
                Changes::of_rays(&Rows::new(s, &self.differentials, &path.slot), &path, arrived);
            let normal = surfaces.quad(offset_of!(Surface, normal)).0;
            let distance = (surfaces.quad(offset_of!(Surface, position)).0 - origin).dot(arrived);
            let slope = arrived / at_least(normal.dot(arrived), 1e-6);
            for (position, turn) in position.iter_mut().zip(direction) {
                let moved = *position + turn * distance;
                *position = finite_or_zero(moved - slope * moved.dot(normal));
            }
            let width = position[0].length_squared().min(position[1].length_squared()).sqrt().max(f32::MIN_POSITIVE);
            set_bits(mask.to_bitmask()).for_each(|lane| self.widths[path.slot[lane] as usize] = -width[lane]);
            if !have_details {
                continue;
            }
            let tangents = Tangents::load(&Rows::new(s, &self.details, &group));
            let ([by_u, by_v], [x, y]) = (tangents.bend, tangents.in_uv(position));
            let (normal, importance) = ([by_u * x[0] + by_v * x[1], by_u * y[0] + by_v * y[1]], path.importance);
            let shading_normal = surfaces.quad(offset_of!(Surface, shading_normal)).0;
            let rows = Changes { position, direction, normal, arrived, shading_normal, importance }.rows();
            for lane in set_bits(mask.to_bitmask()) {
                self.differentials[path.slot[lane] as usize] = std::array::from_fn(|quad| rows[quad][lane % LANES]);
            }
        }
    }

    /// The footprints of eight hits, as steps along the surface and in (u, v).
    #[inline(always)]
    pub(super) fn footprints<S: Simd>(
        &self,
        s: S,
        group: &[u32; LANES],
        tangents: &Tangents<S>,
    ) -> ([V3<S>; 2], [[F<S>; 2]; 2]) {
        let zero = splat(s, 0.0);
        if self.widths.is_empty() {
            return ([V3::zero(s); 2], [[zero; 2]; 2]);
        }
        let slots = PathLanes::load(&Rows::new(s, &self.paths, group)).slot;
        let (width, [by_u, by_v]) = (F::from_fn(s, |lane| self.widths[slots[lane] as usize]), tangents.position);
        let [u, v] = [width / by_u.length_squared().sqrt(), width / by_v.length_squared().sqrt()];
        let (u, v) = (pick(u.simd_lt(1e8), u, 0.0), pick(v.simd_lt(1e8), v, 0.0));
        let (mut steps, mut in_uv, is_unsettled) = ([by_u * u, by_v * v], [[u, zero], [zero, v]], width.simd_le(0.0));
        if is_unsettled.any_true() {
            let rows = Rows::new(s, &self.differentials, &slots);
            let position = [rows.quad(0).0, rows.quad(16).0];
            for (axis, [u, v]) in tangents.in_uv(position).into_iter().enumerate() {
                steps[axis] = V3::pick(is_unsettled, position[axis], steps[axis]);
                in_uv[axis] = [pick(is_unsettled, u, in_uv[axis][0]), pick(is_unsettled, v, in_uv[axis][1])];
            }
        }
        (steps, in_uv)
    }
}
