//! The node of a bounding volume hierarchy: eight boxes on an 8-bit grid.

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use fearless_simd::f32x4;
use glam::Vec3A;

use super::block::{Block, Child, MARGIN, Order, Slabs, Spans, component, spread};
use super::boxes::Boxes;
use crate::math::Aabb;
use crate::math::intrinsics::{widen, widen_in_order};
use crate::math::lanes::*;

/// A plane lies at `origin + step * planes[axis][side][child]`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct BoxNode {
    children: [Child; 8],
    order: Order,
    step: [f32; 3],
    origin: [f32; 3],
    planes: [[[u8; 8]; 2]; 3],
}

impl BoxNode {
    /// A node over at most eight children.
    pub fn encode(children: &[(Child, Aabb)]) -> Block {
        let bounds = children.iter().fold(Aabb::EMPTY, |all, child| all.union(child.1));
        let margin = (bounds.size().max_element() * MARGIN).max(1e-30);
        let origin = Vec3A::from((bounds.min - 2.0 * margin).to_array().map(f32::next_down));
        let step = (bounds.max - origin + 2.0 * margin) / 254.99;
        let (mut refs, mut planes) = ([Child::NOTHING; 8], [[[255; 8], [0; 8]]; 3]);
        let mut centers = [Vec3A::ZERO; 8];
        for (lane, &(child, aabb)) in children.iter().enumerate() {
            let (low, high) = ((aabb.min - origin - margin) / step, (aabb.max - origin + margin) / step + 1.0);
            for axis in 0..3 {
                (planes[axis][0][lane], planes[axis][1][lane]) = (low[axis] as u8, high[axis] as u8);
            }
            (refs[lane], centers[lane]) = (child, (low + high) * step);
        }
        let order = Order::new(|octant| {
            let direction = Vec3A::from([1, 2, 4].map(|bit| if octant & bit == 0 { 1.0 } else { -1.0 }));
            let distances = centers.map(|center| center.dot(direction));
            let mut lanes = [0; 8];
            for (lane, &distance) in distances.iter().enumerate() {
                let ahead = |(other, &d): (usize, &f32)| usize::from((d > distance) | (d == distance) & (other < lane));
                lanes[distances.iter().enumerate().map(ahead).sum::<usize>()] = lane as u8;
            }
            lanes
        });
        bytemuck::cast(Self { children: refs, order, origin: origin.into(), step: step.into(), planes })
    }

    /// The children and their boxes.
    pub fn decode(&self) -> [(Child, Aabb); 8] {
        let corner = |side: usize, lane: usize| {
            Vec3A::from(self.origin)
                + Vec3A::from(self.step) * Vec3A::from(self.planes.map(|axis| axis[side][lane].into()))
        };
        std::array::from_fn(|lane| (self.children[lane], Aabb { min: corner(0, lane), max: corner(1, lane) }))
    }

    /// For the children in the order of these lanes.
    #[inline(always)]
    pub fn spans<S: Simd>(&self, s: S, ray: Slabs, order: Option<U<S>>) -> Spans<S> {
        // Each load takes a fourth word that means nothing. Those of the ray keep it from being a slow denormal.
        let words: &[f32; 32] = bytemuck::cast_ref(self);
        let step = F::block_splat(f32x4::from_slice(s, &words[offset_of!(Self, step) / 4..][..4]));
        let start =
            F::block_splat(f32x4::from_slice(s, &words[offset_of!(Self, origin) / 4..][..4])) - spread(s, ray.origin);
        let (near, far) = (spread(s, ray.inverses[0]), spread(s, ray.inverses[1]));
        let grids = [(start * near, step * near), (start * far, step * far)];
        let (x, y) = (self.slab(0, ray, grids, order), self.slab(1, ray, grids, order));
        Spans::within([x, y, self.slab(2, ray, grids, order)], ray.limit)
    }

    #[inline(always)]
    pub fn boxes<S: Simd>(&self, s: S) -> Boxes {
        let ([x, y, z], step) = (&self.planes, V3::splat(s, self.step.into()));
        let low = V3::new(widen(s, &x[0]), widen(s, &y[0]), widen(s, &z[0]));
        Boxes::new(self.origin.into(), low * step, V3::new(widen(s, &x[1]), widen(s, &y[1]), widen(s, &z[1])) * step)
    }

    /// `grids` have the node's origin and step as distances along the ray, for near and for far planes.
    #[inline(always)]
    fn slab<S: Simd>(&self, axis: usize, ray: Slabs, grids: [(F<S>, F<S>); 2], order: Option<U<S>>) -> (F<S>, F<S>) {
        let (planes, near_side) = (&self.planes[axis], ray.backwards(axis));
        (distances(&planes[near_side], axis, grids[0], order), distances(&planes[near_side ^ 1], axis, grids[1], order))
    }
}

#[inline(always)]
fn distances<S: Simd>(planes: &[u8; 8], axis: usize, (start, step): (F<S>, F<S>), order: Option<U<S>>) -> F<S> {
    let planes = if let Some(order) = order { widen_in_order(planes, order) } else { widen(start.simd, planes) };
    planes.mul_add(component(step, axis as u32), component(start, axis as u32))
}
