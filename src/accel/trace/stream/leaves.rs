//! A stream's steps through leaves.

use std::mem::offset_of;
use std::ops::Range;

use fearless_simd::u16x8;

use super::{Aim, Batch, RUN, Stream};
use crate::accel::leaf::{Leaf, Shear, may_hold, project};
use crate::accel::trace::prefetch_block;
use crate::accel::{Block, Child, Source};
use crate::math::intrinsics::{keep_numbers, permute, set_lanes};
use crate::math::lanes::*;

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
                let (V3 { x: renaming, y: source, z: y_slope }, target) = rows.quad(offset_of!(Aim, source) - 4);
                let mut listed = u8::MAX >> (LANES - (count - first).min(LANES));
                if ANY {
                    listed &= target.to_bits().simd_ne(leaf.entity()).to_bitmask() as u8;
                    if listed == 0 {
                        continue;
                    }
                }
                let ((origin, x_slope), first_axis) = (rows.quad(0), Shear::first_axes(renaming.to_bits()));
                let axes = [first_axis, first_axis + 1, first_axis + 2];
                for (vertex, projected) in vertices.iter().zip(&mut projected).take(vertex_count) {
                    let vertex = F::load_array_ref(s, vertex);
                    let renamed = V3::new(permute(vertex, axes[0]), permute(vertex, axes[1]), permute(vertex, axes[2]));
                    *projected = project(renamed - origin, [x_slope, y_slope]);
                }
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
            let (Aim { shear, source, target, .. }, leaf) = (&stream.aims[ray], Child(leaf).index());
            let Some(triangles) = blocks.get(leaf as usize).map(Block::view::<Leaf>) else { continue };
            let [x_slope, y_slope] = shear.slopes();
            let mut lanes =
                triangles.candidates(project(triangles.relative(s, shear), [splat(s, x_slope), splat(s, y_slope)]));
            lanes &= std::hint::select_unpredictable(leaf == source.split().0, source.split().1, u8::MAX);
            lanes &= std::hint::select_unpredictable(ANY && triangles.entity() == target.0, 0, u8::MAX);
            let first: u32 = bytemuck::cast(Source::new(leaf, 0));
            stream.triangles.put(found, u16x8::splat(s, ray as u16), set_lanes(s, lanes) + first);
            found += lanes.count_ones() as usize;
        }
        stream.triangles.count = found;
    }
}
