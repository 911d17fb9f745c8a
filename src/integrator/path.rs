//! What a path carries from one vertex to the next, as a record and as lanes.

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use crate::accel::{Ray, Rays, Source, Target, Visibility};
use crate::math::lanes::*;
use crate::sampler::{SampleId, Sampler};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Path {
    pub throughput: Vec3,
    /// With which the ray's direction was sampled. Infinite if light sampling could not have found it.
    pub density: f32,
    /// That of the receiver which light was sampled for at the ray's origin.
    pub normal: Vec3,
    /// Undoes, for roulette, the dimming by a dark first surface, and by glass that the path has yet to leave.
    pub importance: f32,
    pub sample: SampleId,
    /// Its place among the batch's samples.
    pub slot: u32,
    /// Scattering events so far.
    pub depth: u32,
}

#[derive(Clone, Copy)]
pub struct PathLanes<S: Simd> {
    pub throughput: V3<S>,
    pub density: F<S>,
    pub normal: V3<S>,
    pub importance: F<S>,
    pub sampler: Sampler<S>,
    pub slot: U<S>,
    pub depth: U<S>,
}

/// What a vertex draws random numbers for. The camera counts as the vertex before the first.
#[derive(Clone, Copy)]
pub enum Draw {
    Light,
    Jitter,
    Direction,
    Lobe,
    Roulette,
    Mix,
    Shadow,
}

impl Draw {
    /// A vertex that draws for one purpose several times counts those in the bits from this one up.
    pub const REPEAT_SHIFT: u32 = 24;
}

/// Dimensions below this are the camera's.
pub const FIRST_DIMENSION: u32 = 4;
/// Dimensions from this on are left to other integrators.
pub const FREE_DIMENSIONS: u32 = 1 << 31;

impl<S: Simd> PathLanes<S> {
    #[inline(always)]
    pub fn load(rows: &Rows<S, Path>) -> Self {
        let (throughput, density) = rows.quad(offset_of!(Path, throughput));
        let (normal, importance) = rows.quad(offset_of!(Path, normal));
        let (V3 { x, y, z: slot }, depth) = rows.quad(offset_of!(Path, sample));
        let sampler = Sampler { pixel_seed: x.to_bits(), reversed_index: y.to_bits() };
        Self { throughput, density, normal, importance, sampler, slot: slot.to_bits(), depth: depth.to_bits() }
    }

    #[inline(always)]
    pub fn push(&self, paths: &mut Vec<Path>, mask: M<S>) {
        let numbers = V3::new(
            F::from_bits(self.sampler.pixel_seed),
            F::from_bits(self.sampler.reversed_index),
            F::from_bits(self.slot),
        );
        let quads = [
            self.throughput.to_rows(self.density),
            self.normal.to_rows(self.importance),
            numbers.to_rows(F::from_bits(self.depth)),
        ];
        push_lanes(paths, mask, quads);
    }

    #[inline(always)]
    pub fn dimension(&self, draw: Draw) -> U<S> {
        (self.depth << 3) + (FIRST_DIMENSION + draw as u32)
    }
}

/// Rays, each with the triangle that it leaves.
#[derive(Default)]
pub struct RayQueue {
    pub rays: Vec<Ray>,
    pub sources: Vec<Source>,
    /// Only for rays towards lights.
    pub targets: Vec<Target>,
}

impl RayQueue {
    pub fn clear(&mut self) {
        self.rays.clear();
        self.sources.clear();
        self.targets.clear();
    }

    pub fn all(&self) -> Rays<'_> {
        Rays { rays: &self.rays, sources: &self.sources, targets: &self.targets }
    }
}

#[derive(Clone, Copy)]
pub struct RayLanes<S: Simd> {
    pub origin: V3<S>,
    pub direction: V3<S>,
    pub t_max: F<S>,
    /// In the bits that it has in a ray's tag.
    pub time: U<S>,
}

impl<S: Simd> RayLanes<S> {
    #[inline(always)]
    pub fn load(rows: &Rows<S, Ray>) -> Self {
        let ((origin, t_max), (direction, tag)) =
            (rows.quad(offset_of!(Ray, origin)), rows.quad(offset_of!(Ray, direction)));
        Self { origin, direction, t_max, time: tag.to_bits() & Ray::TIME_BITS }
    }

    #[inline(always)]
    pub fn push(&self, queue: &mut RayQueue, kind: Visibility, source: U<S>, mask: M<S>) {
        let tag = F::from_bits(self.time | u32::from(kind.bits()));
        push_lanes(&mut queue.rays, mask, [self.origin.to_rows(self.t_max), self.direction.to_rows(tag)]);
        push_words(&mut queue.sources, mask, source);
    }
}

/// The weight of a sample from one of two techniques, by the power heuristic. Either density may be infinite.
#[inline(always)]
pub fn mis_weight<S: Simd>(own: F<S>, other: F<S>) -> F<S> {
    pick(own.simd_lt(f32::INFINITY), (square(ratio(other, own)) + 1.0).recip(), 1.0)
}
