//! The node of the kd-tree: three levels of planes that cut a cell into eight.

use bytemuck::{Pod, Zeroable};

use super::block::{Block, Child, MARGIN, Order, Slabs, Spans, component, spread};
use super::boxes::Boxes;
use crate::math::Aabb;
use crate::math::intrinsics::{permute, widen, widen_bytes};
use crate::math::lanes::*;

/// The plane where one coordinate has a given value.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    pub axis: usize,
    pub position: f32,
}

/// Planes are in heap order: plane `p` leads to `2p + 1` below it and `2p + 2` above, and child `c` is place `7 + c`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct KdNode {
    children: [Child; 8],
    order: Order,
    /// 3 where there is no plane; all that is below it then belongs to the lower child.
    axes: [u8; 8],
    positions: [f32; 8],
    cell: [[f32; 4]; 2],
}

impl KdNode {
    pub fn encode(cell: Aabb, planes: &[Option<Plane>; 7], children: [Child; 8]) -> Block {
        let (mut axes, mut positions) = ([3; 8], [0.0; 8]);
        for (place, plane) in planes.iter().enumerate() {
            if let Some(plane) = plane {
                (axes[place], positions[place]) = (plane.axis as u8, plane.position);
            }
        }
        let order = Order::new(|octant| {
            std::array::from_fn(|rank| {
                let descend =
                    |place: usize, level: usize| 2 * place + 1 + (!(rank >> level ^ octant >> axes[place]) & 1);
                ([2, 1, 0].into_iter().fold(0, descend) - 7) as u8
            })
        });
        let cell = [cell.min, cell.max].map(|corner| corner.extend(0.0).to_array());
        bytemuck::cast(Self { children, order, axes, positions, cell })
    }

    /// Where each child's cell begins and ends along an axis.
    #[inline(always)]
    fn ends<S: Simd>(&self, s: S, axis: usize) -> (F<S>, F<S>) {
        const ANCESTORS: [[u32; 8]; 3] = [[0; 8], [1, 1, 1, 1, 2, 2, 2, 2], [3, 3, 4, 4, 5, 5, 6, 6]];
        const IS_ABOVE: [u64; 3] = [0xf0, 0xcc, 0xaa];
        let (axes, positions) = (widen(s, &self.axes), F::load_array_ref(s, &self.positions));
        let (mut low, mut high) = (splat(s, self.cell[0][axis]), splat(s, self.cell[1][axis]));
        for level in 0..3 {
            let (ancestor, above) = (U::load_array(s, ANCESTORS[level]), M::from_bitmask(s, IS_ABOVE[level]));
            let (cuts, position) = (permute(axes, ancestor).simd_eq(axis as f32), permute(positions, ancestor));
            (low, high) = (pick(cuts & above, position, low), pick(cuts & !above, position, high));
        }
        (low, high)
    }

    #[inline(always)]
    pub fn boxes<S: Simd>(&self, s: S) -> Boxes {
        let [origin, corner] = self.cell.map(|corner| glam::Vec3::from_slice(&corner));
        let (x, y, z) = (self.ends(s, 0), self.ends(s, 1), self.ends(s, 2));
        let (from, margin) = (V3::splat(s, origin), V3::grey(splat(s, (corner - origin).max_element() * MARGIN)));
        Boxes::new(origin, V3::new(x.0, y.0, z.0) - from - margin, V3::new(x.1, y.1, z.1) - from + margin)
    }

    /// For the children in the order of these lanes.
    #[inline(always)]
    pub fn spans<S: Simd>(&self, s: S, ray: Slabs, order: Option<U<S>>) -> Spans<S> {
        let (origin, [least, most]) = (spread(s, ray.origin), ray.inverses);
        let (least, most, backwards) = (spread(s, least), spread(s, most), spread(s, least).simd_lt(0.0));
        let (low, high) = (spread(s, &self.cell[0]) - origin, spread(s, &self.cell[1]) - origin);
        let (enters, leaves) = (pick(backwards, high, low) * least, pick(backwards, low, high) * most);
        let mut slabs = [(enters, leaves); 3];
        for (axis, slab) in (0..).zip(&mut slabs) {
            *slab = (component(enters, axis), component(leaves, axis));
        }

        let axes = widen_bytes(s, &self.axes);
        let gaps = pick(axes.simd_eq(3), f32::INFINITY, F::load_array_ref(s, &self.positions) - permute(origin, axes));
        let (least, most) = (permute(least, axes), permute(most, axes));
        let children = if let Some(order) = order { order & 7 } else { U::load_array(s, [0, 1, 2, 3, 4, 5, 6, 7]) };
        for (level, (near, far)) in (0..).zip(&mut slabs) {
            let plane = (children >> (3 - level)) + ((1 << level) - 1);
            // A ray enters a child through a plane if it runs towards the child's side.
            let enters = (permute(least, plane).to_bits() ^ children << (29 + level)).bitcast::<I<S>>().simd_lt(0);
            *near = pick(enters, near.max(permute(gaps * least, plane)), *near);
            *far = pick(enters, *far, far.min(permute(gaps * most, plane)));
        }
        let spans = Spans::within(slabs, ray.limit);
        let empty =
            permute(F::load_array(s, bytemuck::cast(self.children)), children).to_bits().simd_eq(Child::NOTHING.0);
        Spans { far: pick(empty, -1.0, spans.far), ..spans }
    }
}
