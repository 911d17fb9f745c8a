//! A stream's steps through leaves, and the hits that it finds.

use std::mem::offset_of;
use std::ops::Range;

use fearless_simd::u16x8;

use super::{Aim, Batch, GONE, RUN, Stream};
use crate::accel::crossing::{self, crossings};
use crate::accel::leaf::{Leaf, may_hold, project};
use crate::accel::trace::prefetch_block;
use crate::accel::trace::surfaces::wins_tie;
use crate::accel::{Block, Child, Hit, Source};
use crate::math::intrinsics::{keep_numbers, permute, set_lanes};
use crate::math::lanes::*;
use crate::math::set_bits;

impl<const ANY: bool> Batch<'_, '_, ANY> {
    /// Finds the triangles of a leaf that the rays of a list may pass through, for eight rays at a time.
    #[inline(never)]
    #[simd]
    pub(super) fn test_crowded_leaf<S: Simd>(&mut self, s: S, stream: &mut Stream, index: u32, list: Range<usize>) {
        let Some(leaf) = self.geometry.blocks.get(index as usize).map(Block::view::<Leaf>) else { return };
        let (vertices, vertex_count) = leaf.cyclic_vertices(s);
        let triangle_count = (leaf.used_lanes(s).count_ones() as usize).min(Leaf::MAX_TRIANGLES);
        let corners: [_; LANES] = std::array::from_fn(|lane| leaf.corners(lane));
        let mut projected = [[splat(s, 0.0); 2]; 8];
        stream.work.listed_leaves += list.len();
        for start in list.clone().step_by(RUN) {
            let (count, mut found) = (RUN.min(list.end - start), stream.triangles.count);
            let groups = stream.lists[start..][..count.next_multiple_of(LANES)].as_chunks::<LANES>().0;
            for (first, group) in (0..).step_by(LANES).zip(groups) {
                let rows = Rows::numbered(s, &stream.aims[..], group);
                let (origin, x_slope) = rows.quad(0);
                let (V3 { y: source, z: y_slope, .. }, first_axis) = rows.quad(offset_of!(Aim, source) - 4);
                let axes = [first_axis.to_bits(), first_axis.to_bits() + 1, first_axis.to_bits() + 2];
                for (vertex, projected) in vertices.iter().zip(&mut projected).take(vertex_count) {
                    let vertex = F::load_array_ref(s, vertex);
                    let renamed = V3::new(permute(vertex, axes[0]), permute(vertex, axes[1]), permute(vertex, axes[2]));
                    *projected = project(renamed - origin, [x_slope, y_slope]);
                }
                let listed = u8::MAX >> (LANES - (count - first).min(LANES));
                let mut triangle = U::splat(s, bytemuck::cast(Source::new(index, 0)));
                for &[a, b, c] in &corners[..triangle_count] {
                    let holds = may_hold(projected[a % 8], projected[b % 8], projected[c % 8])
                        & source.to_bits().simd_ne(triangle);
                    let holds = holds.to_bitmask() as u8 & listed;
                    stream.triangles.put(found, keep_numbers(u16x8::load_array_ref(s, group), holds), triangle);
                    (found, triangle) = (found + holds.count_ones() as usize, triangle + 1);
                }
            }
            stream.triangles.count = found;
            if found >= RUN {
                self.cross_triangles(s, stream);
            }
        }
    }

    /// The same for single rays, each against all triangles of its leaf.
    #[inline(never)]
    #[simd]
    pub(super) fn test_leaves<S: Simd>(&mut self, s: S, stream: &mut Stream) {
        let (blocks, mut found) = (self.geometry.blocks, stream.triangles.count);
        let count = stream.leaves.count.min(2 * RUN);
        stream.leaves.count -= count;
        stream.work.paired_leaves += count;
        for at in stream.leaves.count..stream.leaves.count + count {
            prefetch_block(blocks, Child(stream.leaves.get(at + LANES).1));
            let (ray, leaf) = stream.leaves.get(at);
            let (Aim { shear, source, .. }, leaf) = (&stream.aims[ray], Child(leaf).index());
            let Some(triangles) = blocks.get(leaf as usize).map(Block::view::<Leaf>) else { continue };
            let [x_slope, y_slope] = shear.slopes();
            let mut lanes =
                triangles.candidates(project(triangles.relative(s, shear), [splat(s, x_slope), splat(s, y_slope)]));
            lanes &= std::hint::select_unpredictable(leaf == source.split().0, source.split().1, u8::MAX);
            let first: u32 = bytemuck::cast(Source::new(leaf, 0));
            stream.triangles.put(found, u16x8::splat(s, ray as u16), set_lanes(s, lanes) + first);
            found += lanes.count_ones() as usize;
        }
        stream.triangles.count = found;
    }

    /// Finishes the tests of all triangles that wait.
    #[inline(never)]
    #[simd]
    pub(super) fn cross_triangles<S: Simd>(&mut self, s: S, stream: &mut Stream) {
        let (blocks, count) = (self.geometry.blocks, std::mem::take(&mut stream.triangles.count));
        let (mut pairs, mut limits): (crossing::Pairs, _) = ([[[0.0; 4]; LANES]; 5], [0.0; LANES]);
        // For each lane: its ray, its triangle's entity and index, and the axis that its shear calls x.
        let (mut rays, mut owners, mut first_axes) = ([0; LANES], [[0; LANES]; 2], [0; LANES]);
        stream.work.triangles += count;
        for first in (0..count).step_by(LANES) {
            let mut present = u8::MAX >> (LANES - (count - first).min(LANES));
            for lane in 0..LANES {
                let (ray, source) = stream.triangles.get(first + lane);
                let (aim, source): (_, Source) = (&stream.aims[ray], bytemuck::cast(source));
                let Some(leaf) = blocks.get(source.split().0 as usize).map(Block::view::<Leaf>) else {
                    present &= !(1 << lane);
                    continue;
                };
                [pairs[0][lane], pairs[1][lane], pairs[2][lane]] = leaf.triangle(s, source.lane(), &aim.shear);
                ([pairs[3][lane], pairs[4][lane]], limits[lane]) = (aim.shear.ray, stream.probes[ray].limit);
                (rays[lane], owners[0][lane]) = (ray, leaf.entity());
                if !ANY {
                    (owners[1][lane], first_axes[lane]) = (leaf.primitive(source.lane()), aim.first_axis);
                }
            }
            let found = crossings(s, &pairs);
            let mut hit =
                u64::from(present) & found.inside & (found.t.simd_gt(0.0) & found.t.simd_le(limits)).to_bitmask();
            if !stream.sees_all {
                hit = self.keep_seen(stream, hit, &rays, &owners[0]);
            }
            if ANY {
                for ray in set_bits(hit).map(|lane| rays[lane % LANES]) {
                    (self.occluded[ray], stream.probes[ray].limit) = (true, GONE);
                }
                continue;
            }
            let (first_axis, [entities, primitives]) = (U::load_array(s, first_axes), owners);
            let [entities, primitives] =
                [F::from_bits(U::load_array(s, entities)), F::from_bits(U::load_array(s, primitives))];
            let quads = [
                restored(&found.position, first_axis).to_rows(found.t),
                restored(&found.normal, first_axis).to_rows(entities),
                V3::new(found.barycentrics[0], found.barycentrics[1], primitives).to_rows(splat(s, 0.0)),
            ];
            for lane in set_bits(hit).map(|lane| lane % LANES) {
                let (ray, t) = (rays[lane], found.t[lane]);
                let limit = &mut stream.probes[ray].limit;
                if t < *limit || t == *limit && wins_tie(self.hits, ray, (owners[0][lane], owners[1][lane], &[])) {
                    let source = bytemuck::cast(stream.triangles.get(first + lane).1);
                    (self.hits.hits[ray], *limit) =
                        (Hit::from_quads([quads[0][lane], quads[1][lane], quads[2][lane]], source), t);
                }
            }
        }
    }

    /// Of some lanes that have hit, those whose rays see their entities. Cut-outs need the queues.
    #[inline(never)]
    fn keep_seen(&self, stream: &mut Stream, lanes: u64, rays: &[usize; LANES], entities: &[u32; LANES]) -> u64 {
        let mut kept = 0;
        for lane in set_bits(lanes) {
            let (traced, ray) = (self.geometry.entity(entities[lane]), rays[lane]);
            match traced.visibility.intersects(self.rays[ray].kind()) {
                true if traced.has_cutouts => stream.hand_over(ray),
                is_seen => kept |= u64::from(is_seen) << lane,
            }
        }
        kept
    }
}

/// Vectors with renamed axes, under the usual names.
#[inline(always)]
fn restored<S: Simd>(&[x, y, z, ..]: &[F<S>; 6], first_axis: U<S>) -> V3<S> {
    V3::pick(
        first_axis.simd_eq(1),
        V3::new(z, x, y),
        V3::pick(first_axis.simd_eq(2), V3::new(y, z, x), V3::new(x, y, z)),
    )
}
