//! The 64 rays of a packet, and the tests that treat them as one.

use std::mem::offset_of;

use glam::Vec3A;

use super::{Aim, Stream};
use crate::accel::block::Slabs;
use crate::accel::boxes::Boxes;
use crate::accel::crossing::Sheared;
use crate::accel::leaf::{Leaf, Shear, project};
use crate::math::lanes::*;
use crate::math::{Aabb, set_bits};

pub const WIDTH: usize = 64;
pub const GROUPS: usize = WIDTH / LANES;

pub struct Frustum<S: Simd> {
    /// Its first ray in the batch.
    pub first: usize,
    origin: [f32; 4],
    inverses: [[f32; 4]; 2],
    pub shear: Shear,
    /// With the axes renamed.
    directions: [V3<S>; GROUPS],
    slopes: [[F<S>; GROUPS]; 2],
    slope_ranges: [[f32; 2]; 2],
    pub limits: [F<S>; GROUPS],
    /// The farthest of them, as of the last [`settle`](Self::settle).
    pub limit: f32,
}

impl<S: Simd> Frustum<S> {
    /// `None` unless the rays from `first` on agree in origin, octant and main axis.
    #[inline(always)]
    pub fn new(s: S, stream: &Stream, first: usize) -> Option<Self> {
        let (leader, aim) = (&stream.probes[first], &stream.aims[first]);
        let (signs, from) = (V3::splat(s, leader.inverse.signum()), V3::splat(s, leader.origin));
        let (mut least, mut most, mut alike) = (V3::grey(splat(s, f32::INFINITY)), V3::zero(s), M::splat(s, true));
        let zeros = [splat(s, 0.0); GROUPS];
        let (mut directions, mut slopes, mut limits) = ([V3::zero(s); GROUPS], [zeros; 2], zeros);
        for group in 0..GROUPS {
            let at = group * LANES;
            let (probes, aims) =
                (Rows::run(s, &stream.probes[..], first + at), Rows::run(s, &stream.aims[..], first + at));
            let ((origin, limit), (inverse, _)) = (probes.quad(0), probes.quad(16));
            let rows = aims.quad(offset_of!(Aim, source) - 4).0.x;
            (slopes[0][group], (directions[group], slopes[1][group]), limits[group]) =
                (aims.quad(0).1, aims.quad(16), limit);
            let slowness = inverse * signs;
            alike &= (origin - from).abs().sum().simd_eq(0.0)
                & limit.simd_gt(0.0)
                & rows.to_bits().simd_eq(aim.shear.rows());
            least = V3::new(least.x.min(slowness.x), least.y.min(slowness.y), least.z.min(slowness.z));
            most = V3::new(most.x.max(slowness.x), most.y.max(slowness.y), most.z.max(slowness.z));
        }
        let least = Vec3A::new(least.x.reduce_min(), least.y.reduce_min(), least.z.reduce_min());
        let most = Vec3A::new(most.x.reduce_max(), most.y.reduce_max(), most.z.reduce_max());
        (alike.all_true() && least.min_element() > 0.0).then_some(Self {
            first,
            origin: leader.origin.extend(1.0).into(),
            inverses: [least, most].map(|inverse| inverse.copysign(leader.inverse.into()).extend(1.0).into()),
            shear: aim.shear,
            slope_ranges: [range(&slopes[0]), range(&slopes[1])],
            directions,
            slopes,
            limit: range(&limits)[1],
            limits,
        })
    }

    #[inline(always)]
    pub fn slabs(&self) -> Slabs<'_> {
        Slabs { origin: &self.origin, inverses: [&self.inverses[0], &self.inverses[1]], limit: self.limit }
    }

    #[inline(always)]
    pub fn rays(&self, s: S, group: usize) -> Sheared<S> {
        let origin = V3::splat(s, glam::Vec3::from_slice(&self.shear.ray[0]));
        Sheared { origin, direction: self.directions[group], slopes: [self.slopes[0][group], self.slopes[1][group]] }
    }

    /// Takes over the limits that some rays have in the stream.
    #[inline(always)]
    pub fn fetch_limits(&mut self, stream: &Stream, rays: u64) {
        set_bits(rays).for_each(|ray| self.limits[ray / LANES][ray % LANES] = stream.probes[self.first + ray].limit);
    }

    #[inline(always)]
    pub fn settle(&mut self) {
        self.limit = range(&self.limits)[1];
    }

    #[inline(always)]
    pub fn rays_in_box(&self, s: S, stream: &Stream, bounds: &Aabb) -> u64 {
        let (boxes, mut rays) = (Boxes::of_one(s, bounds), 0);
        for at in (0..WIDTH).step_by(LANES) {
            let probes = Rows::run(s, &stream.probes[..], self.first + at);
            let ((origin, limit), (inverse, _)) = (probes.quad(0), probes.quad(16));
            rays |= u64::from(boxes.seen_from(origin, inverse, limit).meet(&boxes, 0)) << at;
        }
        rays
    }

    /// A bit for each triangle of a leaf that the frustum may touch.
    #[inline(always)]
    pub fn triangles_near(&self, s: S, leaf: &Leaf, vertices: V3<S>) -> u64 {
        let [[x_low, x_high], [y_low, y_high]] = self.slope_ranges;
        let ends = [
            project(vertices, [splat(s, x_low), splat(s, y_low)]),
            project(vertices, [splat(s, x_high), splat(s, y_high)]),
        ];
        let mut near_frustum = leaf.used_lanes(s);
        for (one, other) in ends[0].into_iter().zip(ends[1]) {
            let ([a, b, c], [d, e, f]) = (leaf.at_corners(one.min(other)), leaf.at_corners(one.max(other)));
            near_frustum &= (a.min(b).min(c).simd_le(0.0) & d.max(e).max(f).simd_ge(0.0)).to_bitmask();
        }
        near_frustum
    }
}

#[inline(always)]
fn range<S: Simd>(values: &[F<S>; GROUPS]) -> [f32; 2] {
    let (mut low, mut high) = (values[0], values[0]);
    for &group in values {
        (low, high) = (low.min(group), high.max(group));
    }
    [low.reduce_min(), high.reduce_max()]
}
