//! The node of the kd-tree: three levels of planes that cut a cell into eight.

use bytemuck::{Pod, Zeroable};

use super::block::{Block, Child, Order, Slabs, Spans};
use super::boxes::Boxes;
use crate::math::Aabb;
use crate::math::intrinsics::{permute, widen};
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
        let (from, margin) = (V3::splat(s, origin), V3::grey(splat(s, (corner - origin).max_element() / 262_144.0)));
        Boxes::new(origin, V3::new(x.0, y.0, z.0) - from - margin, V3::new(x.1, y.1, z.1) - from + margin)
    }

    #[inline(always)]
    pub fn spans<S: Simd>(&self, s: S, ray: Slabs) -> Spans<S> {
        let mut slabs = [(splat(s, 0.0), splat(s, 0.0)); 3];
        for (axis, slab) in slabs.iter_mut().enumerate() {
            let (low, high) = self.ends(s, axis);
            let backwards = M::splat(s, ray.backwards[axis]);
            let (near, far) =
                (pick(backwards, high, low) - ray.origin[axis], pick(backwards, low, high) - ray.origin[axis]);
            *slab = (near * ray.inverses[0][axis], far * ray.inverses[1][axis]);
        }
        let spans = Spans::within(slabs, ray.limit);
        let empty = U::load_array(s, bytemuck::cast(self.children)).simd_eq(Child::NOTHING.0);
        Spans { far: pick(empty, -1.0, spans.far), ..spans }
    }
}
