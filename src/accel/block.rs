//! The unit of tree storage, and references to what a node holds.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::math::intrinsics::permute;
use crate::math::lanes::*;

/// Two cache lines that hold a node or a leaf. The [`Child`] that refers to a block says which.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(128))]
pub struct Block([u32; 32]);

impl Block {
    #[inline(always)]
    pub fn view<T: Pod>(&self) -> &T {
        bytemuck::cast_ref(self)
    }

    /// The children of a node. Every kind of node begins with them.
    pub fn children_mut(&mut self) -> &mut [Child] {
        bytemuck::cast_slice_mut(&mut self.0[..8])
    }
}

/// What a stack entry is. Traversal has a queue and a step for each kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    /// A block of eight boxes.
    Boxes = 0,
    /// A block of triangles.
    Leaf = 1,
    /// A block of seven planes.
    Kd = 2,
    /// The header of a list, a binary kd-tree or a grid.
    Table = 3,
    /// An instance, by its number.
    Instance = 4,
    /// An analytic shape, by its entity.
    Shape = 5,
    /// The end of an instance.
    Exit = 6,
    /// The end of the ray.
    Done = 7,
}

/// A [`Kind`] in the low three bits and an index above them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Child(pub u32);

impl Child {
    /// Indices are below this.
    pub const LIMIT: usize = 1 << 29;
    /// Block 0 is always a leaf without triangles, so an unused child needs no test of its own.
    pub const NOTHING: Self = Self::new(Kind::Leaf, 0);

    pub const fn new(kind: Kind, index: u32) -> Self {
        Self(index << 3 | kind as u32)
    }

    #[inline(always)]
    pub fn kind_bits(self) -> u8 {
        self.0 as u8 & 7
    }

    #[inline(always)]
    pub fn is(self, kind: Kind) -> bool {
        self.kind_bits() == kind as u8
    }

    #[inline(always)]
    pub fn index(self) -> u32 {
        self.0 >> 3
    }

    /// The index if it is that of a block, else 0.
    #[inline(always)]
    pub fn block_or_zero(self) -> usize {
        std::hint::select_unpredictable(self.0 & 4 == 0, self.index(), 0) as usize
    }

    pub fn offset_by(self, blocks: u32) -> Self {
        Self(self.0 + (blocks << 3))
    }
}

/// For each octant of directions, a node's children from the farthest to the nearest, three bits each.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Order([u8; 24]);

impl Order {
    /// `farthest_first` gets the octant, whose bit k is set if rays run backwards along axis k.
    pub fn new(mut farthest_first: impl FnMut(usize) -> [u8; 8]) -> Self {
        let mut bytes = [0; 24];
        for octant in 0..4 {
            let children = farthest_first(octant).map(u32::from);
            let forwards = children.iter().rev().fold(0, |bits, child| bits << 3 | child);
            let backwards = children.iter().fold(0, |bits, child| bits << 3 | child);
            bytes[3 * octant..][..3].copy_from_slice(&forwards.to_le_bytes()[..3]);
            bytes[3 * (7 - octant)..][..3].copy_from_slice(&backwards.to_le_bytes()[..3]);
        }
        Self(bytes)
    }

    /// The order of a node of either kind, as lanes for a permute. It follows the children in the block.
    #[inline(always)]
    pub fn lanes<S: Simd>(s: S, block: &Block, octant: usize) -> U<S> {
        let bits: u32 = bytemuck::pod_read_unaligned(&bytemuck::bytes_of(block)[32 + 3 * octant..][..4]);
        U::splat(s, u32::from_le(bits)) >> U::load_array(s, [0, 3, 6, 9, 12, 15, 18, 21])
    }
}

/// What a slab test needs of a ray, or of a packet of rays that share an origin and an octant.
///
/// The fourth word of an inverse is one. That of the origin means nothing, but is no denormal, which would be slow.
#[derive(Clone, Copy)]
pub struct Slabs<'a> {
    pub origin: &'a [f32; 4],
    /// The reciprocals of the direction that are nearest to zero, and those that are farthest from it.
    pub inverses: [&'a [f32; 4]; 2],
    pub limit: f32,
}

impl Slabs<'_> {
    /// 1 if the direction is negative along an axis, else 0.
    #[inline(always)]
    pub fn backwards(&self, axis: usize) -> usize {
        (self.inverses[0][axis].to_bits() >> 31) as usize
    }

    #[inline(always)]
    pub fn octant(&self) -> usize {
        self.backwards(0) + 2 * self.backwards(1) + 4 * self.backwards(2)
    }
}

/// A vector in both halves of eight lanes, where a cheap shuffle can reach each component.
#[inline(always)]
pub fn spread<S: Simd>(s: S, vector: &[f32; 4]) -> F<S> {
    F::block_splat(fearless_simd::f32x4::load_array_ref(s, vector))
}

/// One component of a [`spread`] vector in all lanes.
#[inline(always)]
pub fn component<S: Simd>(vector: F<S>, axis: u32) -> F<S> {
    permute(vector, U::load_array(vector.simd, [0, 0, 0, 0, 4, 4, 4, 4]) + axis)
}

/// Boxes grow by this share of their node's size, which covers rounding in their making, their test and the triangles'.
pub const MARGIN: f32 = 1.0 / 262_144.0;

/// Covers the rounding of a slab test, so that a box is never missed (Ize 2013, "Robust BVH ray traversal").
pub const FAR_SLACK: f32 = 1.0 + 8.0 * f32::EPSILON;

/// The stretch of a ray within each of eight boxes. It is empty where `near` exceeds `far`.
pub struct Spans<S: Simd> {
    pub near: F<S>,
    pub far: F<S>,
}

impl<S: Simd> Spans<S> {
    #[inline(always)]
    pub fn met(&self) -> u8 {
        self.near.simd_le(self.far).to_bitmask() as u8
    }

    /// From the distances to the near and to the far planes of each axis.
    #[inline(always)]
    pub fn within([x, y, z]: [(F<S>, F<S>); 3], limit: f32) -> Self {
        Self { near: x.0.max(y.0).max(z.0.max(0.0)), far: x.1.min(y.1).min(z.1.min(limit)) * FAR_SLACK }
    }
}
