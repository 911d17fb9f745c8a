//! Stacks of rays, each with a child or a triangle that it is still to be tested against.

use fearless_simd::u16x8;

use super::CAPACITY;
use crate::math::lanes::*;

pub struct Pairs {
    pub rays: Box<[u16; Self::ROOM + LANES]>,
    pub things: Box<[u32; Self::ROOM + LANES]>,
    pub count: usize,
}

impl Pairs {
    pub const ROOM: usize = 4096;

    pub fn new() -> Self {
        Self { rays: bytemuck::zeroed_box(), things: bytemuck::zeroed_box(), count: 0 }
    }

    /// Writes eight pairs after so many. Wrapping spares the bounds checks; a stream gives up before it could happen.
    #[inline(always)]
    pub fn put<S: Simd>(&mut self, after: usize, rays: u16x8<S>, things: U<S>) {
        let at = after % Self::ROOM;
        rays.store_slice(&mut self.rays[at..at + LANES]);
        things.store_slice(&mut self.things[at..at + LANES]);
    }

    #[inline(always)]
    pub fn eight(&self, first: usize) -> (&[u16], &[u32]) {
        (&self.rays[first % Self::ROOM..][..LANES], &self.things[first % Self::ROOM..][..LANES])
    }

    #[inline(always)]
    pub fn get(&self, at: usize) -> (usize, u32) {
        (usize::from(self.rays[at % Self::ROOM]) % CAPACITY, self.things[at % Self::ROOM])
    }
}
