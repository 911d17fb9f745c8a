//! A stream's steps through nodes.

use fearless_simd::u16x8;

use super::{Batch, CAPACITY, RUN, Stream, Task};
use crate::accel::block::Slabs;
use crate::accel::box_node::BoxNode;
use crate::accel::kd_node::KdNode;
use crate::accel::trace::{children, prefetch_block};
use crate::accel::{Child, Kind};
use crate::math::intrinsics::{align_stack, keep_numbers, permute, set_lanes};
use crate::math::lanes::*;

/// All that a 16-bit place can reach, which spares the bounds checks.
const WINDOW: usize = (1 << 16) + LANES;

/// The lists of a node's children while they are made.
struct Lists<'a> {
    outputs: &'a mut [u16; WINDOW],
    ends: [u16; LANES],
}

impl Lists<'_> {
    #[inline(always)]
    fn add<S: Simd>(&mut self, child: usize, rays: u16x8<S>, mask: u8) {
        keep_numbers(rays, mask).store_slice(&mut self.outputs[usize::from(self.ends[child])..][..LANES]);
        self.ends[child] += mask.count_ones() as u16;
    }
}

impl<const ANY: bool> Batch<'_, '_, ANY> {
    /// Makes a list for each child of a node from the node's own.
    #[inline(never)]
    #[simd]
    pub(super) fn test_list<S: Simd>(&mut self, s: S, stream: &mut Stream, task: Task) {
        align_stack();
        let Some(block) = self.geometry.blocks.get(task.node.index() as usize) else { return };
        let boxes =
            if task.node.is(Kind::Kd) { block.view::<KdNode>().boxes(s) } else { block.view::<BoxNode>().boxes(s) };
        let present = children(s, block).to_bits().simd_ne(Child::NOTHING.0).to_bitmask() as u8;
        let (width, stride) = (LANES - present.leading_zeros() as usize, task.count + LANES);
        stream.lists.resize(stream.lists.len().max(task.free + WINDOW), 0);
        stream.work.listed_nodes += task.count;
        let (earlier, outputs) = stream.lists.split_at_mut(task.free);
        let Some(outputs) = outputs.first_chunk_mut() else { return };
        let mut lists = Lists { outputs, ends: std::array::from_fn(|child| (child * stride) as u16) };
        // Each group is packed while the next is tested, since packing it at once would wait for its test.
        let (mut tested, mut masks) = (u16x8::splat(s, 0), [0; LANES]);
        for group in earlier[task.start..][..task.count.next_multiple_of(LANES)].as_chunks::<LANES>().0 {
            let rows = Rows::numbered(s, &stream.probes[..], group);
            let ((origin, limit), (inverse, _)) = (rows.quad(0), rows.quad(16));
            let rays = boxes.seen_from(origin, inverse, limit);
            for (child, mask) in masks.iter_mut().enumerate() {
                if child >= width && child.is_multiple_of(2) {
                    break;
                }
                lists.add(child, tested, *mask);
                *mask = rays.meet(&boxes, child);
            }
            tested = u16x8::load_array_ref(s, group);
        }
        for (child, mask) in masks.into_iter().enumerate() {
            lists.add(child, tested, mask & u8::MAX >> (task.count.wrapping_neg() % LANES));
        }
        let (ends, free) = (lists.ends, task.free + width * stride);
        for (lane, &node) in block.view::<[Child; 32]>()[..width].iter().enumerate() {
            let count = usize::from(ends[lane]) - lane * stride;
            self.pass_on(s, stream, Task { node, start: task.free + lane * stride, count, free });
        }
    }

    /// Eight rays or more stay a list, and fewer become pairs.
    #[inline(always)]
    fn pass_on<S: Simd>(&mut self, s: S, stream: &mut Stream, task: Task) {
        let Task { node: child, start, count, .. } = task;
        if (count < LANES) & (child.is(Kind::Boxes) | child.is(Kind::Leaf)) {
            let pairs = std::hint::select_unpredictable(child.is(Kind::Leaf), &mut stream.leaves, &mut stream.nodes);
            pairs.put(pairs.count, u16x8::from_slice(s, &stream.lists[start..][..LANES]), U::splat(s, child.0));
            pairs.count += count;
        } else if child.is(Kind::Leaf) {
            self.test_crowded_leaf(s, stream, child.index(), start..start + count);
        } else if child.is(Kind::Boxes) || child.is(Kind::Kd) && count > 0 {
            prefetch_block(self.geometry.blocks, child);
            stream.tasks.push(task);
        } else if child.is(Kind::Shape) {
            let lists = std::mem::take(&mut stream.lists);
            self.cross_shape(stream, &lists[start..start + count], child.index());
            stream.lists = lists;
        } else {
            stream.hand_over_list(start..start + count);
        }
    }

    /// Tests single rays against the eight boxes of their nodes.
    #[inline(never)]
    #[simd]
    pub(super) fn test_pairs<S: Simd>(&mut self, s: S, stream: &mut Stream) {
        let (blocks, count) = (self.geometry.blocks, stream.nodes.count.min(RUN));
        let (mut nodes, mut leaves) = (stream.nodes.count - count, stream.leaves.count);
        let (mut rays, mut taken) = ([0; RUN], [Child::NOTHING; RUN + LANES]);
        rays[..count].copy_from_slice(&stream.nodes.rays[nodes..][..count]);
        taken[..count].copy_from_slice(bytemuck::cast_slice(&stream.nodes.things[nodes..][..count]));
        stream.work.paired_nodes += count;
        for at in 0..count {
            prefetch_block(blocks, taken[at + LANES]);
            let Some(block) = blocks.get(taken[at].index() as usize) else { continue };
            let probe = &stream.probes[usize::from(rays[at]) % CAPACITY];
            let [origin, inverse] = bytemuck::cast_ref::<_, [[f32; 4]; 2]>(probe);
            let slabs = Slabs { origin, inverses: [inverse; 2], limit: probe.limit };
            let (spans, children, ray) =
                (block.view::<BoxNode>().spans(s, slabs, None), children(s, block), u16x8::splat(s, rays[at]));
            let (met, kinds) = (spans.met(), children.to_bits() & 7);
            let to_nodes = met & kinds.simd_eq(Kind::Boxes as u32).to_bitmask() as u8;
            let to_leaves = met & kinds.simd_eq(Kind::Leaf as u32).to_bitmask() as u8;
            stream.nodes.put(nodes, ray, permute(children, set_lanes(s, to_nodes)).to_bits());
            stream.leaves.put(leaves, ray, permute(children, set_lanes(s, to_leaves)).to_bits());
            (nodes, leaves) = (nodes + to_nodes.count_ones() as usize, leaves + to_leaves.count_ones() as usize);
            for lane in crate::math::set_bits((met & !(to_nodes | to_leaves)).into()) {
                match block.view::<[Child; 32]>()[lane] {
                    shape if shape.is(Kind::Shape) => self.cross_shape(stream, &[rays[at]], shape.index()),
                    _ => stream.hand_over(rays[at].into()),
                }
            }
        }
        (stream.nodes.count, stream.leaves.count) = (nodes, leaves);
    }
}
