//! The children of a node, set out for testing eight rays against one of them at a time.

use glam::Vec3;

use super::block::{FAR_SLACK, MARGIN};
use crate::math::Aabb;
use crate::math::lanes::*;

pub struct Boxes {
    origin: Vec3,
    /// By axis and child, from the origin.
    middles: [[f32; 8]; 3],
    halves: [[f32; 8]; 3],
}

/// Eight rays as they relate to the origin of some boxes.
pub struct Sighted<S: Simd> {
    /// How far along each ray the origin's planes are.
    start: V3<S>,
    inverse: V3<S>,
    slowness: V3<S>,
    limit: F<S>,
}

impl Boxes {
    /// From the low and high ends along each axis, which must leave room for rounding in proportion to the node's size.
    #[inline(always)]
    pub fn new<S: Simd>(origin: Vec3, low: V3<S>, high: V3<S>) -> Self {
        let (middle, half) = ((low + high) * 0.5, (high - low) * 0.5);
        Self { origin, middles: [*middle.x, *middle.y, *middle.z], halves: [*half.x, *half.y, *half.z] }
    }

    /// The same box for all children.
    #[inline(always)]
    pub fn of_one<S: Simd>(s: S, bounds: &Aabb) -> Self {
        let margin = Vec3::splat(bounds.size().max_element() * MARGIN);
        Self::new(bounds.min.into(), V3::splat(s, -margin), V3::splat(s, Vec3::from(bounds.size()) + margin))
    }

    #[inline(always)]
    pub fn seen_from<S: Simd>(&self, origin: V3<S>, inverse: V3<S>, limit: F<S>) -> Sighted<S> {
        Sighted {
            start: (V3::splat(limit.simd, self.origin) - origin) * inverse,
            inverse,
            slowness: inverse.abs(),
            limit,
        }
    }
}

impl<S: Simd> Sighted<S> {
    /// A bit for each ray that meets a child's box.
    #[inline(always)]
    pub fn meet(&self, Boxes { middles, halves, .. }: &Boxes, child: usize) -> u8 {
        let Self { start, inverse, slowness, limit } = *self;
        let x = span(inverse.x.mul_add(middles[0][child], start.x), slowness.x, halves[0][child]);
        let y = span(inverse.y.mul_add(middles[1][child], start.y), slowness.y, halves[1][child]);
        let z = span(inverse.z.mul_add(middles[2][child], start.z), slowness.z, halves[2][child]);
        let (minus_near, far) = (x.0.min(y.0).min(z.0.min(0.0)), x.1.min(y.1).min(z.1.min(limit.bitcast::<I<S>>())));
        far.bitcast::<F<S>>().mul_add(FAR_SLACK, minus_near).bitcast::<I<S>>().simd_ge(0).to_bitmask() as u8
    }
}

/// The negative of the near end, and the far end as an integer, which more of a processor's units can compare.
#[inline(always)]
fn span<S: Simd>(middle: F<S>, slowness: F<S>, half: f32) -> (F<S>, I<S>) {
    (slowness.mul_sub(half, middle), slowness.mul_add(half, middle).bitcast())
}
