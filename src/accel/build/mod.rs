//! The builders. Any number of them run at once and append to the same blocks, children before their parents.

mod binary_kd;
mod bvh;
mod cell;
mod collapse;
mod crown;
mod grid;
mod kd;
mod outline;
mod presplit;
mod split;
mod table;
mod triangles;

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3A, Vec4};
use serde::{Deserialize, Serialize};

pub use self::kd::KdStats;
pub use self::outline::Outline;
pub use self::triangles::{PlacedMesh, triangle_tree};
use super::{Block, Child, Structure};
use crate::error::ensure;
use crate::math::{Aabb, MAX_COORDINATE};
use crate::{Buffer, Result};

/// Builds a structure over entities, instances or other trees.
pub fn entity_tree(arena: &Arena, mut items: Vec<Item>, structure: Structure) -> Result<(Tree, KdStats)> {
    items.retain(Item::is_present);
    match structure {
        Structure::Kd => kd::kd_tree(arena, &items),
        _ => Ok((tree_over(arena, &mut items, structure)?, KdStats::default())),
    }
}

fn tree_over(arena: &Arena, items: &mut [Item], structure: Structure) -> Result<Tree> {
    match structure {
        Structure::Kd if items.len() > 1 => binary_kd::binary_kd_tree(arena, items),
        Structure::Grid(resolution) if items.len() > 1 => grid::grid(arena, items, resolution),
        Structure::None if items.len() > 1 => table::list(arena, items),
        _ => bvh::build(arena, items, &bvh::Children),
    }
}

/// A finished tree.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Tree {
    pub root: Child,
    pub bounds: Aabb,
    /// The most stack entries that walking it can take, not counting trees that its items lead to.
    pub stack: usize,
    pub blocks: usize,
    /// The blocks among them that hold triangles.
    pub leaves: usize,
}

impl Tree {
    pub const EMPTY: Self = Self::of_one(Child::NOTHING, Aabb::EMPTY);

    const fn of_one(root: Child, bounds: Aabb) -> Self {
        Self { root, bounds, stack: 1, blocks: 0, leaves: 0 }
    }

    /// This tree together with those that are its items.
    pub fn over(self, items: &[Self]) -> Self {
        Self {
            stack: self.stack + items.iter().map(|item| item.stack - 1).max().unwrap_or(0),
            blocks: self.blocks + items.iter().map(|item| item.blocks).sum::<usize>(),
            leaves: self.leaves + items.iter().map(|item| item.leaves).sum::<usize>(),
            ..self
        }
    }

    /// The tree whose root is a node over these.
    fn above(root: Child, children: &[Self]) -> Self {
        Self {
            root,
            bounds: children.iter().fold(Aabb::EMPTY, |all, child| all.union(child.bounds)),
            stack: children.iter().map(|child| child.stack + children.len() - 1).max().unwrap_or(1),
            blocks: 1 + children.iter().map(|child| child.blocks).sum::<usize>(),
            leaves: children.iter().map(|child| child.leaves).sum(),
        }
    }
}

/// A box and two words that say what is in it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Item {
    min: Vec3,
    owner: u32,
    max: Vec3,
    index: u32,
}

impl Item {
    /// An item that is a child already.
    #[inline]
    pub fn new(child: Child, bounds: Aabb) -> Self {
        Self { min: bounds.min.into(), owner: child.0, max: bounds.max.into(), index: 0 }
    }

    fn around(items: &[Self]) -> Aabb {
        items.iter().fold(Aabb::EMPTY, |all, item| all.union(item.bounds()))
    }

    /// Whether its box holds anything. That of a damaged record may be no number, or beyond all limits.
    fn is_present(&self) -> bool {
        let (Aabb { min, max }, limit) = (self.bounds(), Vec3A::splat(2.0 * MAX_COORDINATE));
        (min.cmpge(-limit) & min.cmple(max) & max.cmple(limit)).all()
    }

    #[inline(always)]
    fn bounds(&self) -> Aabb {
        // The integers are masked out, since multiplying them as denormal floats would be very slow.
        let keep = glam::BVec4A::new(true, true, true, false);
        let [min, max] = bytemuck::cast::<_, [Vec4; 2]>(*self)
            .map(|corner| Vec3A::from_vec4(Vec4::select(keep, corner, Vec4::ZERO)));
        Aabb { min, max }
    }
}

/// The scene's blocks while trees are being added.
pub struct Arena<'a> {
    blocks: Mutex<&'a mut Buffer<Block>>,
    scratch: Option<&'a Path>,
}

impl<'a> Arena<'a> {
    /// Continues after the first `keep` blocks.
    pub fn new(blocks: &'a mut Buffer<Block>, keep: usize, scratch: Option<&'a Path>) -> Result<Self> {
        blocks.truncate(keep);
        if blocks.is_empty() {
            blocks.extend(&[Block::zeroed()], scratch)?;
        }
        Ok(Self { blocks: Mutex::new(blocks), scratch })
    }

    /// The number of blocks so far.
    pub fn len(&self) -> usize {
        self.blocks().len()
    }

    fn blocks(&self) -> MutexGuard<'_, &'a mut Buffer<Block>> {
        self.blocks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Appends blocks and gives the index of the first. `inner` has, for each block, a bit for each child that
    /// counts from the first of these blocks.
    fn append(&self, blocks: &[Block], inner: &[u8]) -> Result<u32> {
        let mut all = self.blocks();
        let first = all.len();
        ensure!(first + blocks.len() <= Child::LIMIT, "the scene's trees pass the limit of 64 GB");
        for (block, &bits) in all.extend(blocks, self.scratch)?.iter_mut().zip(inner) {
            for lane in crate::math::set_bits(bits.into()) {
                block.children_mut()[lane] = block.children_mut()[lane].offset_by(first as u32);
            }
        }
        Ok(first as u32)
    }
}
