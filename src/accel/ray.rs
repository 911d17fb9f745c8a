//! Rays and what they hit.

use bitflags::bitflags;
use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

bitflags! {
    /// As a component: which kinds of ray see a shape, an instance or an array. In a ray: its kind.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Visibility: u8 {
        /// Rays from the camera.
        const CAMERA = 1;
        /// Rays towards lights.
        const SHADOW = 2;
        /// Reflected and refracted rays.
        const BOUNCE = 4;
    }
}

impl Default for Visibility {
    fn default() -> Self {
        Self::all()
    }
}

/// A ray: the points `origin + t * direction` for `t` above zero and up to `t_max`.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Ray {
    /// Where it starts, measured from the scene's origin.
    pub origin: Vec3,
    /// Where it ends.
    pub t_max: f32,
    /// Its direction, of any length.
    pub direction: Vec3,
    /// The time in the upper 24 bits, the kind in the lower 8.
    pub(crate) tag: u32,
}

impl Ray {
    pub(crate) const TIME_BITS: u32 = !0xff;

    /// An endless ray at the opening of the shutter.
    pub fn new(origin: Vec3, direction: Vec3, kind: Visibility) -> Self {
        Self { origin, t_max: f32::INFINITY, direction, tag: kind.bits().into() }
    }

    /// The same ray at a time from 0, when the shutter opens, to 1, when it closes.
    pub fn at_time(self, time: f32) -> Self {
        Self { tag: (time * 4_294_967_296.0) as u32 & Self::TIME_BITS | self.tag & !Self::TIME_BITS, ..self }
    }

    /// The time, as a share of the shutter's interval.
    #[inline(always)]
    pub fn time(&self) -> f32 {
        (self.tag >> 8) as f32 / 16_777_216.0
    }

    /// The kind. The ray sees what shares a flag with it.
    #[inline(always)]
    pub fn kind(&self) -> Visibility {
        Visibility::from_bits_retain(self.tag as u8)
    }
}

/// The triangle that a ray leaves, as its leaf and its lane. The ray cannot hit it, and need not work that out.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Source(u32);

impl Source {
    /// For all else, and for triangles in instances, whose other copies can be hit.
    pub const NONE: Self = Self(0);

    #[inline(always)]
    pub fn new(leaf: u32, lane: usize) -> Self {
        Self(leaf << 3 | lane as u32)
    }

    #[inline(always)]
    pub fn lane(self) -> usize {
        self.0 as usize & 7
    }

    /// The leaf, and a bit for each of its other lanes.
    #[inline(always)]
    pub fn split(self) -> (u32, u8) {
        (self.0 >> 3, !(1 << (self.0 & 7)))
    }
}

/// The entity of the flat emitter that a shadow ray ends at. That cannot be in the way, and needs no test.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Target(pub u32);

impl Target {
    pub const NONE: Self = Self(u32::MAX);
}

/// Rays, and what they need not be tested against. Each list has an entry for every ray, or for none.
#[derive(Clone, Copy)]
pub(crate) struct Rays<'a> {
    pub rays: &'a [Ray],
    pub sources: &'a [Source],
    pub targets: &'a [Target],
}

impl<'a> From<&'a [Ray]> for Rays<'a> {
    fn from(rays: &'a [Ray]) -> Self {
        Self { rays, sources: &[], targets: &[] }
    }
}

/// Where a ray met a shape, in the space of the tree that holds the shape.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Hit {
    /// Exact but for its final rounding.
    pub(crate) position: Vec3,
    /// The ray's parameter.
    pub t: f32,
    /// Of any length. For a triangle, the cross product of its edges.
    pub(crate) normal: Vec3,
    /// The [`id`](hecs::Entity::id) of the shape's entity.
    pub entity: u32,
    /// The weights of a triangle's second and third corner.
    pub barycentrics: Vec2,
    /// The triangle's index in its mesh.
    pub primitive: u32,
    /// The ray's [time](Ray::time), or 0 in a scene where no shape moves.
    pub time: f32,
    pub(crate) path_start: u32,
    pub(crate) path_length: u32,
    pub(crate) source: Source,
    pub(crate) unused: u32,
}

impl Hit {
    pub(crate) const MISS: Self = Self {
        position: Vec3::ZERO,
        t: f32::INFINITY,
        normal: Vec3::ZERO,
        entity: u32::MAX,
        barycentrics: Vec2::ZERO,
        primitive: 0,
        time: 0.0,
        path_start: 0,
        path_length: 0,
        source: Source::NONE,
        unused: 0,
    };

    /// One outside any instance, from its first twelve words.
    #[inline(always)]
    pub(crate) fn from_quads([a, b, c]: [&[f32; 4]; 3], source: Source) -> Self {
        let rest = [0, 0, source.0, 0].map(f32::from_bits);
        bytemuck::cast([*a, *b, *c, rest].map(glam::Vec4::from_array))
    }

    #[inline(always)]
    pub(crate) fn is_miss(&self) -> bool {
        self.entity == u32::MAX
    }
}

/// The closest hits of a batch of rays.
#[derive(Clone, Debug, Default)]
pub struct Hits {
    pub(crate) hits: Vec<Hit>,
    pub(crate) paths: Vec<u32>,
}

impl Hits {
    /// What the ray with this index hit.
    #[inline(always)]
    pub fn get(&self, ray: usize) -> Option<&Hit> {
        self.hits.get(ray).filter(|hit| !hit.is_miss())
    }

    /// The numbers of the instances that the ray entered to reach the hit, outermost first.
    #[inline(always)]
    pub fn path(&self, hit: &Hit) -> &[u32] {
        &self.paths[hit.path_start as usize..][..hit.path_length as usize]
    }
}
