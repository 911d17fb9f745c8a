//! The step through a table. It goes on to the next cell that holds something, and leaves the rest for later.
//!
//! Distances are in `f64`, so that a ray from far away still meets every cell on its way.

use glam::{DVec3, IVec3};

use super::slot::Slot;
use super::stack::MAX_STACK;
use crate::accel::block::FAR_SLACK;
use crate::accel::table::{BLOCK_WORDS, Header, Split};
use crate::accel::{Block, Child, Kind, Structure};
use crate::math::lanes::*;

/// Stands on the stack for each unfinished [`Walk`]. Block 0 is never a header.
const RESUME: Child = Child::new(Kind::Table, 0);

/// What is left of a ray's way through a table. Places count words from the first block.
pub enum Walk {
    Children { next: usize, end: usize },
    Kd { node: usize, near: f64, far: f64 },
    Grid(GridWalk),
}

/// The state of a 3D-DDA (Amanatides and Woo 1987).
pub struct GridWalk {
    header: usize,
    size: IVec3,
    cell: IVec3,
    step: IVec3,
    near: f64,
    /// Where the ray leaves the cell along each axis, and how far it is between such planes.
    exits: DVec3,
    spacing: DVec3,
}

struct Walker<'a, S> {
    s: S,
    words: &'a [u32],
    slot: &'a mut Slot,
    origin: DVec3,
    inverse: DVec3,
    limit: f64,
    visits: u32,
}

/// Takes the table on top of the stack a step further, and counts the nodes or cells that this visits.
#[inline(always)]
pub fn step<S: Simd>(s: S, blocks: &[Block], slot: &mut Slot) -> u32 {
    let (entry, direction) = (slot.stack.peek(), slot.local.direction().as_dvec3());
    slot.stack.pop();
    let (origin, limit) = (slot.local.origin().as_dvec3(), f64::from(slot.limit * FAR_SLACK));
    let inverse = direction.abs().max(DVec3::splat(1e-100)).recip().copysign(direction);
    let mut walker = Walker { s, words: bytemuck::cast_slice(blocks), slot, origin, inverse, limit, visits: 0 };
    let walk = if entry == RESUME { walker.slot.walks.pop() } else { walker.begin(blocks, entry.index() as usize) };
    // Each ends early where a damaged table points outside the blocks.
    match walk {
        Some(Walk::Children { next, end }) => walker.offer(next, end),
        Some(Walk::Kd { node, near, far }) => walker.descend(node, near, far),
        Some(Walk::Grid(grid)) => walker.march(grid),
        None => None,
    };
    walker.visits
}

impl<S: Simd> Walker<'_, S> {
    #[inline(always)]
    fn begin(&mut self, blocks: &[Block], index: usize) -> Option<Walk> {
        let (header, body) = (blocks.get(index)?.view::<Header>(), (index + 1) * BLOCK_WORDS);
        if header.layout == Header::LIST {
            return Some(Walk::Children { next: body, end: body + header.size.x as usize });
        }
        self.visits += 1;
        let [low, high] = [header.min, header.max].map(|corner| (corner.as_dvec3() - self.origin) * self.inverse);
        let near = low.min(high).max_element().max(0.0);
        let far = Some(low.max(high).min_element().min(self.limit)).filter(|&far| near <= far)?;
        if header.layout == Header::KD {
            return Some(Walk::Kd { node: body, near, far });
        }
        let size = header.size.clamp(glam::UVec3::ONE, glam::UVec3::splat(Structure::MAX_GRID_SIDE)).as_ivec3();
        let (start, cell_size) = (header.min.as_dvec3() - self.origin, header.cell_size());
        let cell = ((near / self.inverse - start) / cell_size).as_ivec3().clamp(IVec3::ZERO, size - 1);
        let step = IVec3::select(self.inverse.cmplt(DVec3::ZERO), IVec3::NEG_ONE, IVec3::ONE);
        let exits = (start + (cell + step.max(IVec3::ZERO)).as_dvec3() * cell_size) * self.inverse;
        let spacing = (cell_size * self.inverse).abs();
        Some(Walk::Grid(GridWalk { header: index * BLOCK_WORDS, size, cell, step, near, exits, spacing }))
    }

    #[inline(always)]
    fn postpone(&mut self, walk: Walk) -> Option<()> {
        (self.slot.walks.len() < MAX_STACK).then(|| {
            self.slot.walks.push(walk);
            self.slot.stack.push(RESUME);
        })
    }

    /// Puts a run of children on the stack, eight at a time, but for those that the ray has just been through.
    #[inline(always)]
    fn offer(&mut self, first: usize, end: usize) -> Option<()> {
        let children = self.words.get(first..end)?;
        if children.len() > LANES {
            self.postpone(Walk::Children { next: first + LANES, end })?;
        }
        for child in children.iter().take(LANES).map(|&word| Child(word)) {
            if !self.slot.local.has_met(self.s, child) {
                // An instance is noted when it is entered.
                if !child.is(Kind::Instance) {
                    self.slot.local.meet(self.s, child);
                }
                self.slot.stack.push(child);
            }
        }
        Some(())
    }

    #[inline(always)]
    fn descend(&mut self, mut node: usize, near: f64, mut far: f64) -> Option<()> {
        if near > self.limit {
            return None;
        }
        for _ in 0..=Split::MAX_DEPTH {
            self.visits += 1;
            let split: Split = bytemuck::cast(*self.words.get(node..)?.first_chunk::<{ Split::WORDS }>()?);
            let (below, above) = (node + Split::WORDS, node + split.span());
            let Some(axis) = split.axis() else { return self.offer(below, above) };
            let crossing = (f64::from(split.position) - self.origin[axis]) * self.inverse[axis];
            let (first, second) = if self.inverse[axis] < 0.0 { (above, below) } else { (below, above) };
            node = if crossing < near { second } else { first };
            if near <= crossing && crossing <= far {
                self.postpone(Walk::Kd { node: second, near: crossing, far })?;
                far = crossing;
            }
        }
        None
    }

    #[inline(always)]
    fn march(&mut self, mut grid: GridWalk) -> Option<()> {
        while grid.near <= self.limit {
            self.visits += 1;
            let ([x, y, z], size) = (grid.cell.to_array().map(|at| at as usize), grid.size.as_usizevec3());
            let place = grid.header + BLOCK_WORDS + (z * size.y + y) * size.x + x;
            let [first, end] = self.words.get(place..)?.first_chunk()?.map(|offset| grid.header + offset as usize);
            let axis = grid.exits.min_position();
            grid.near = grid.exits[axis];
            grid.exits[axis] += grid.spacing[axis];
            grid.cell[axis] += grid.step[axis];
            if !(0..grid.size[axis]).contains(&grid.cell[axis]) {
                return self.offer(first, end);
            }
            if first != end {
                self.postpone(Walk::Grid(grid))?;
                return self.offer(first, end);
            }
        }
        None
    }
}
