//! Packets: 64 rays from one point walk the nodes together, in order, as one frustum.
//!
//! A packet that meets an instance or a table, or turns out wide beside the triangles, leaves its rays to go on singly.

use super::frustum::{Frustum, GROUPS, WIDTH};
use super::{Batch, Stream};
use crate::accel::block::{FAR_SLACK, Order};
use crate::accel::crossing::cross;
use crate::accel::leaf::{Leaf, Shear, may_hold, project};
use crate::accel::trace::stack::Stack;
use crate::accel::trace::surfaces::wins_tie;
use crate::accel::trace::{children, spans};
use crate::accel::{Hit, Kind, Role, Source};
use crate::math::intrinsics::{align_stack, permute};
use crate::math::lanes::*;
use crate::math::set_bits;

/// With more steps than this, single rays are quicker.
const STEP_BUDGET: u32 = 400;
/// After this many packets in a row have given up, the rest of the batch is not tried.
const PATIENCE: u32 = 3;

impl<const ANY: bool> Batch<'_, '_, ANY> {
    /// Traces the runs of rays that form packets, leaves the others at the start of the lists, and counts those.
    #[inline(never)]
    #[simd]
    pub(super) fn trace_packets<S: Simd>(&mut self, s: S, stream: &mut Stream, stack: &mut Stack) -> usize {
        align_stack();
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
        left
    }

    /// Whether the packet came to its end.
    #[inline(always)]
    fn walk<S: Simd>(&mut self, s: S, stream: &mut Stream, frustum: &mut Frustum<S>, stack: &mut Stack) -> bool {
        stack.clear();
        let mut next = stack.push(self.geometry.root);
        for _ in 0..STEP_BUDGET {
            let Some(block) = self.geometry.blocks.get(next.block_or_zero()) else { return false };
            if next.is(Kind::Boxes) || next.is(Kind::Kd) {
                let slabs = frustum.slabs();
                let order = Order::lanes(s, block, slabs.octant());
                let spans = spans(s, block, next.is(Kind::Kd), slabs, Some(order));
                next = stack.replace_top(permute(children(s, block), order), Some(spans.near), spans.met());
                self.steps.nodes += 1;
                continue;
            }
            if next.is(Kind::Shape) {
                let rays = match self.geometry.entity(next.index()).role {
                    Role::Analytic(.., bounds) => frustum.rays_in_box(s, stream, bounds),
                    _ => u64::MAX,
                };
                let mut list = [0; WIDTH];
                list.iter_mut().zip(set_bits(rays)).for_each(|(listed, ray)| *listed = (frustum.first + ray) as u16);
                self.cross_shape(stream, &list[..rays.count_ones() as usize], next.index());
                frustum.fetch_limits(stream, rays);
            } else if next.is(Kind::Leaf) {
                self.meet_leaf(s, stream, frustum, (next.index(), block.view()), stack.distance());
            } else if let Some(refilled) = next.is(Kind::Done).then(|| stack.refill()).flatten() {
                next = refilled;
                continue;
            } else {
                return next.is(Kind::Done);
            }
            frustum.settle();
            next = stack.pop_to_within(frustum.limit);
        }
        false
    }

    /// The leaf is at least `distance` away.
    #[inline(always)]
    fn meet_leaf<S: Simd>(
        &mut self,
        s: S,
        stream: &mut Stream,
        frustum: &mut Frustum<S>,
        (index, leaf): (u32, &Leaf),
        distance: f32,
    ) {
        self.steps.primitives += 1;
        let relative = leaf.relative(s, &frustum.shear);
        for lane in set_bits(frustum.triangles_near(s, leaf, relative)) {
            let [a, b, c] = leaf.corners(lane);
            let (a, b, c) = (relative.broadcast(a), relative.broadcast(b), relative.broadcast(c));
            let (mut held, mut groups) = ([M::splat(s, false); GROUPS], 0);
            for (group, held) in held.iter_mut().enumerate() {
                let (slopes, reaches) =
                    (frustum.rays(s, group).slopes, (frustum.limits[group] * FAR_SLACK).simd_ge(distance));
                *held = reaches & may_hold(project(a, slopes), project(b, slopes), project(c, slopes));
                groups |= u64::from(held.any_true()) << group;
            }
            if groups != 0 {
                self.meet_triangle(s, stream, frustum, (Source::new(index, lane), leaf), (groups, &held));
            }
        }
    }

    /// Finishes the test of one triangle for some groups of rays, which share all that depends on it alone.
    #[inline(always)]
    fn meet_triangle<S: Simd>(
        &mut self,
        s: S,
        stream: &mut Stream,
        frustum: &mut Frustum<S>,
        (source, leaf): (Source, &Leaf),
        (groups, held): (u64, &[M<S>; GROUPS]),
    ) {
        let (vertices, [a, b, c]) = (leaf.vertices(s, &frustum.shear), leaf.corners(source.lane()));
        let corners = [vertices.broadcast(a), vertices.broadcast(b), vertices.broadcast(c)];
        let (entity, primitive) = (leaf.entity(), leaf.primitive(source.lane()));
        let first_axis = Shear::first_axes(U::splat(s, frustum.shear.rows()));
        for group in set_bits(groups).map(|group| group % GROUPS) {
            let (found, first) = (cross(corners, frustum.rays(s, group), held[group]), frustum.first + group * LANES);
            let limits = &mut frustum.limits[group];
            let (mut wins, ties) = (found.is_hit & found.t.simd_le(*limits), found.t.simd_eq(*limits));
            if !stream.sees_all || (wins & ties).any_true() {
                let kept =
                    self.keep_winners(stream, first, [wins.to_bitmask(), ties.to_bitmask()], (entity, primitive));
                (wins, *limits) = (M::from_bitmask(s, kept), Rows::run(s, &stream.probes[..], first).quad(0).1);
            }
            *limits = pick(wins, found.t, *limits);
            let [a, b, c] = found.quads(first_axis, (U::splat(s, entity), U::splat(s, primitive)));
            let (hits, probes) = (&mut self.hits.hits[first..][..LANES], &mut stream.probes[first..][..LANES]);
            for lane in set_bits(wins.to_bitmask()).map(|lane| lane % LANES) {
                (hits[lane], probes[lane].limit) =
                    (Hit::from_quads([&a[lane], &b[lane], &c[lane]], source), a[lane][3]);
            }
        }
    }

    /// Of eight rays, those that meet a triangle within their limit, less those that do not see it or lose a tie.
    #[inline(never)]
    fn keep_winners(&self, stream: &mut Stream, first: usize, [met, ties]: [u64; 2], owner: (u32, u32)) -> u64 {
        let wins = |&lane: &usize| {
            self.sees(stream, first + lane, owner.0)
                && (ties >> lane & 1 == 0 || wins_tie(self.hits, first + lane, (owner.0, owner.1, &[])))
        };
        set_bits(met).filter(wins).map(|lane| 1 << lane).sum()
    }
}
