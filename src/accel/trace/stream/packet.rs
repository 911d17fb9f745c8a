//! Packets: 64 rays from one point walk the nodes together, in order, as one frustum.
//!
//! A packet that meets an instance or a table, or turns out wide beside the triangles, leaves its rays to go on singly.

use std::mem::offset_of;

use fearless_simd::u16x8;
use glam::Vec3A;

use super::{Aim, Batch, Stream};
use crate::accel::block::{FAR_SLACK, Slabs};
use crate::accel::box_node::BoxNode;
use crate::accel::kd_node::KdNode;
use crate::accel::leaf::{Leaf, Shear, may_hold, project};
use crate::accel::trace::in_order;
use crate::accel::trace::slot::Stack;
use crate::accel::{Kind, Source};
use crate::math::intrinsics::keep_numbers;
use crate::math::lanes::*;
use crate::math::set_bits;

pub const WIDTH: usize = 64;
/// With more steps than this, single rays are quicker.
const STEP_BUDGET: u32 = 400;
/// After this many packets in a row have given up, the rest of the batch is not tried.
const PATIENCE: u32 = 3;

struct Frustum {
    first: usize,
    origin: [f32; 8],
    inverses: [[f32; 8]; 2],
    backwards: [bool; 3],
    octant: u8,
    shear: Shear,
    slopes: [[f32; WIDTH]; 2],
    slope_ranges: [[f32; 2]; 2],
    /// Each ray's limit as of the last time that hits were taken, and the farthest.
    limits: [f32; WIDTH],
    limit: f32,
}

impl<const ANY: bool> Batch<'_, '_, ANY> {
    /// Traces the runs of rays that form packets, leaves the others at the start of the lists, and counts those.
    #[inline(never)]
    #[simd]
    pub(super) fn trace_packets<S: Simd>(&mut self, s: S, stream: &mut Stream, stack: &mut Stack) -> usize {
        let (mut failures, mut left) = (0, 0);
        for first in (0..self.rays.len()).step_by(WIDTH) {
            let end = self.rays.len().min(first + WIDTH);
            if failures < PATIENCE
                && end - first == WIDTH
                && self.rays[first].origin == self.rays[end - 1].origin
                && let Some(mut frustum) = Frustum::new(s, stream, first)
            {
                if self.walk(s, stream, &mut frustum, stack) {
                    failures = 0;
                    continue;
                }
                failures += 1;
            }
            stream.lists.copy_within(first..end, left);
            left += end - first;
        }
        self.cross_triangles(s, stream);
        left
    }

    /// Whether the packet came to its end.
    #[inline(always)]
    fn walk<S: Simd>(&mut self, s: S, stream: &mut Stream, frustum: &mut Frustum, stack: &mut Stack) -> bool {
        let (mut pending, mut reached) = (0, 0);
        stack.clear();
        let mut next = stack.push(self.geometry.root);
        for _ in 0..STEP_BUDGET {
            let Some(block) = self.geometry.blocks.get(next.block_or_zero()) else { return false };
            if next.is(Kind::Boxes) || next.is(Kind::Kd) {
                let ([near, far], limit) = (&frustum.inverses, frustum.limit);
                let slabs =
                    Slabs { origin: &frustum.origin, inverses: [near, far], backwards: &frustum.backwards, limit };
                let spans = if next.is(Kind::Kd) {
                    block.view::<KdNode>().spans(s, slabs)
                } else {
                    block.view::<BoxNode>().spans(s, slabs)
                };
                let (children, near, met) = in_order(s, block, spans, frustum.octant);
                (next, self.steps.nodes) = (stack.replace_top(children, near, met), self.steps.nodes + 1);
                continue;
            }
            if next.is(Kind::Shape) {
                (frustum.first..frustum.first + WIDTH).for_each(|ray| self.cross_shape(stream, ray, next.index()));
                frustum.shorten(s, stream, u64::MAX);
            } else if next.is(Kind::Leaf) {
                let leaf = block.view::<Leaf>();
                let vertices = leaf.relative(s, &frustum.shear);
                self.steps.primitives += 1;
                for lane in set_bits(frustum.triangles_near(s, leaf, vertices)) {
                    let rays = frustum.rays_through(s, vertices, leaf.corners(lane), stack.distance());
                    frustum.add_candidates(s, stream, rays, Source::new(next.index(), lane));
                    (pending, reached) = (pending | rays, reached | rays);
                    // Until every ray has a hit nothing can be skipped, so candidates wait for a full group.
                    if stream.triangles.count >= WIDTH || reached == u64::MAX && pending != 0 {
                        self.cross_triangles(s, stream);
                        frustum.shorten(s, stream, std::mem::take(&mut pending));
                    }
                }
            } else {
                return next.is(Kind::Done);
            }
            next = stack.pop_to_within(frustum.limit);
        }
        false
    }
}

impl Frustum {
    /// `None` unless the rays from `first` on agree in origin, octant and main axis.
    #[inline(always)]
    fn new<S: Simd>(s: S, stream: &Stream, first: usize) -> Option<Self> {
        let (leader, aim) = (&stream.probes[first], &stream.aims[first]);
        let (signs, from) = (V3::splat(s, leader.inverse.signum()), V3::splat(s, leader.origin));
        let (mut least, mut most, mut alike) = (V3::grey(splat(s, f32::INFINITY)), V3::zero(s), M::splat(s, true));
        let (mut slopes, mut limits) = ([[0.0; WIDTH]; 2], [0.0; WIDTH]);
        for at in (0..WIDTH).step_by(LANES) {
            let (probes, aims) =
                (Rows::run(s, &stream.probes[..], first + at), Rows::run(s, &stream.aims[..], first + at));
            let ((origin, limit), (inverse, _)) = (probes.quad(0), probes.quad(16));
            let (x_slope, (V3 { z: y_slope, .. }, first_axis)) =
                (aims.quad(0).1, aims.quad(offset_of!(Aim, source) - 4));
            let slowness = inverse * signs;
            alike &= (origin - from).abs().sum().simd_eq(0.0)
                & limit.simd_gt(0.0)
                & first_axis.to_bits().simd_eq(aim.first_axis);
            least = V3::new(least.x.min(slowness.x), least.y.min(slowness.y), least.z.min(slowness.z));
            most = V3::new(most.x.max(slowness.x), most.y.max(slowness.y), most.z.max(slowness.z));
            x_slope.store_slice(&mut slopes[0][at..at + LANES]);
            y_slope.store_slice(&mut slopes[1][at..at + LANES]);
            limit.store_slice(&mut limits[at..at + LANES]);
        }
        let least = Vec3A::new(least.x.reduce_min(), least.y.reduce_min(), least.z.reduce_min());
        let most = Vec3A::new(most.x.reduce_max(), most.y.reduce_max(), most.z.reduce_max());
        (alike.all_true() && least.min_element() > 0.0).then_some(Self {
            first,
            origin: Slabs::spread(leader.origin.into()),
            inverses: [least, most].map(|inverse| Slabs::spread(inverse.copysign(leader.inverse.into()))),
            backwards: leader.inverse.to_array().map(f32::is_sign_negative),
            octant: leader.inverse.is_negative_bitmask() as u8,
            shear: aim.shear,
            slope_ranges: [range(s, &slopes[0]), range(s, &slopes[1])],
            slopes,
            limit: range(s, &limits)[1],
            limits,
        })
    }

    #[inline(always)]
    fn add_candidates<S: Simd>(&self, s: S, stream: &mut Stream, rays: u64, triangle: Source) {
        if rays == 0 {
            return;
        }
        let (mut numbers, mut count) =
            (u16x8::load_array(s, [0, 1, 2, 3, 4, 5, 6, 7]) + self.first as u16, stream.triangles.count);
        for bits in rays.to_le_bytes() {
            stream.triangles.put(count, keep_numbers(numbers, bits), U::splat(s, bytemuck::cast(triangle)));
            (numbers, count) = (numbers + LANES as u16, count + bits.count_ones() as usize);
        }
        stream.triangles.count = count;
    }

    /// Notes the new limits of some rays.
    #[inline(always)]
    fn shorten<S: Simd>(&mut self, s: S, stream: &Stream, rays: u64) {
        set_bits(rays).for_each(|index| self.limits[index] = stream.probes[self.first + index].limit);
        self.limit = range(s, &self.limits)[1];
    }

    /// A bit for each triangle of a leaf that the frustum may touch.
    #[inline(always)]
    fn triangles_near<S: Simd>(&self, s: S, leaf: &Leaf, vertices: V3<S>) -> u64 {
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

    /// A bit for each ray that may pass through a triangle which is at least so far away.
    #[inline(always)]
    fn rays_through<S: Simd>(&self, s: S, vertices: V3<S>, [a, b, c]: [usize; 3], distance: f32) -> u64 {
        let (a, b, c) = (vertices.broadcast(a), vertices.broadcast(b), vertices.broadcast(c));
        let mut rays = 0;
        for first in (0..WIDTH).step_by(LANES) {
            let slopes = [
                F::from_slice(s, &self.slopes[0][first..first + LANES]),
                F::from_slice(s, &self.slopes[1][first..first + LANES]),
            ];
            let reaches = (F::from_slice(s, &self.limits[first..first + LANES]) * FAR_SLACK).simd_ge(distance);
            rays |=
                (reaches & may_hold(project(a, slopes), project(b, slopes), project(c, slopes))).to_bitmask() << first;
        }
        rays
    }
}

#[inline(always)]
fn range<S: Simd>(s: S, values: &[f32; WIDTH]) -> [f32; 2] {
    let (mut low, mut high) = (splat(s, values[0]), splat(s, values[0]));
    for chunk in values.as_chunks().0 {
        (low, high) = (low.min(F::load_array(s, *chunk)), high.max(F::load_array(s, *chunk)));
    }
    [low.reduce_min(), high.reduce_max()]
}
