//! What a ray has still to visit, with the distance to each.

use crate::accel::block::FAR_SLACK;
use crate::accel::{Child, Kind};
use crate::math::intrinsics::{permute, set_lanes};
use crate::math::lanes::*;

/// The most entries that the trees of a scene may need on a stack. The acceleration system refuses more.
pub const MAX_STACK: usize = 1022;
/// The entries that are at hand. With room for the worst case, the stacks of a thread would overflow the TLB.
const ROOM: usize = 64;
const DONE: Child = Child::new(Kind::Done, 0);

/// The bottom entry ends the ray, unless a [`refill`](Self::refill) finds more.
#[repr(C)]
pub struct Stack {
    top: usize,
    entries: [u32; ROOM + LANES],
    distances: [f32; ROOM + LANES],
    /// Older entries, which had no room.
    spilt: Vec<(u32, f32)>,
}

impl Stack {
    pub fn new() -> Self {
        Self { spilt: Vec::new(), entries: [DONE.0; ROOM + LANES], distances: [0.0; ROOM + LANES], top: 0 }
    }

    /// Wrapping spares the bounds checks. Only a damaged tree can make it wrap.
    #[inline(always)]
    fn top(&self) -> usize {
        self.top % ROOM
    }

    #[inline(always)]
    fn move_to(&mut self, top: usize) -> Child {
        self.top = top;
        self.peek()
    }

    #[inline(always)]
    pub fn peek(&self) -> Child {
        Child(self.entries[self.top()])
    }

    /// How far along the ray the top entry begins, at least.
    #[inline(always)]
    pub fn distance(&self) -> f32 {
        self.distances[self.top()]
    }

    #[inline(always)]
    fn make_room(&mut self) {
        if self.top > ROOM - LANES {
            self.spill();
        }
    }

    #[cold]
    #[inline(never)]
    fn spill(&mut self) {
        self.spilt.truncate(MAX_STACK);
        self.spilt.extend((1..=ROOM / 2).map(|at| (self.entries[at], self.distances[at])));
        self.entries.copy_within(ROOM / 2 + 1.., 1);
        self.distances.copy_within(ROOM / 2 + 1.., 1);
        self.top = self.top().saturating_sub(ROOM / 2);
    }

    /// For a stack that has come to its bottom: takes back what had no room, if anything.
    #[inline(always)]
    pub fn refill(&mut self) -> Option<Child> {
        let first = self.spilt.len().checked_sub(ROOM / 2)?;
        for (at, entry) in (1..).zip(self.spilt.drain(first..)) {
            (self.entries[at], self.distances[at]) = entry;
        }
        Some(self.move_to(ROOM / 2))
    }

    /// Removes the top entry and gives the new top, as every change does.
    #[inline(always)]
    pub fn pop(&mut self) -> Child {
        self.move_to(self.top.wrapping_sub(1))
    }

    /// Removes the top entry, and then those that lie beyond a limit.
    #[inline(always)]
    pub fn pop_to_within(&mut self, limit: f32) -> Child {
        let is_within = |&top: &usize| self.distances[top] <= limit * FAR_SLACK;
        self.move_to((0..self.top()).rfind(is_within).unwrap_or(0))
    }

    #[inline(always)]
    pub fn clear(&mut self) -> Child {
        self.spilt.clear();
        self.entries[0] = DONE.0;
        self.move_to(0)
    }

    #[inline(always)]
    pub fn push(&mut self, entry: Child) -> Child {
        self.make_room();
        self.top = self.top.wrapping_add(1);
        (self.entries[self.top()], self.distances[self.top()]) = (entry.0, 0.0);
        entry
    }

    /// Replaces the top entry by the children whose bits are set, the last of them on top. A ray that never gets
    /// shorter needs no distances.
    #[inline(always)]
    pub fn replace_top<S: Simd>(&mut self, children: F<S>, distances: Option<F<S>>, bits: u8) -> Child {
        self.make_room();
        self.overwrite(children, distances, bits)
    }

    #[inline(always)]
    fn overwrite<S: Simd>(&mut self, children: F<S>, distances: Option<F<S>>, bits: u8) -> Child {
        let (top, lanes) = (self.top(), set_lanes(children.simd, bits));
        permute(children, lanes).to_bits().store_slice(&mut self.entries[top..top + LANES]);
        if let Some(distances) = distances {
            permute(distances, lanes).store_slice(&mut self.distances[top..top + LANES]);
        }
        self.move_to((top + bits.count_ones() as usize).wrapping_sub(1))
    }

    /// Drops the entries at hand that lie beyond a new hit.
    #[inline(always)]
    pub fn keep_within<S: Simd>(&mut self, s: S, limit: f32) -> Child {
        let (length, mut read) = (self.top() + 1, 0);
        self.top = 0;
        loop {
            let entries = F::from_bits(U::from_slice(s, &self.entries[read..read + LANES]));
            let distances = F::from_slice(s, &self.distances[read..read + LANES]);
            let filled = I::load_array(s, [0, 1, 2, 3, 4, 5, 6, 7]).simd_lt((length - read) as i32);
            let kept = (filled & distances.simd_le(limit * FAR_SLACK)).to_bitmask() as u8;
            let next = self.overwrite(entries, Some(distances), kept);
            read += LANES;
            if read >= length {
                return next;
            }
            self.top = self.top.wrapping_add(1);
        }
    }
}
