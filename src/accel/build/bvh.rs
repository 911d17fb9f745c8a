//! The builder of 8-wide bounding volume hierarchies, over triangles and over the items of a kd cell.

use rayon::prelude::*;

use super::collapse::{BinaryTree, Terminal};
use super::split::Range;
use super::{Arena, Item, Tree, crown};
use crate::Result;
use crate::accel::{Block, Child, Kind};
use crate::buffer::surrender;

/// Up to this many items are one task, which builds a binary tree and collapses it.
const TASK_SIZE: usize = 8192;

/// What the items at the bottom of a hierarchy become.
pub trait Leaves: Sync {
    /// How many items a full leaf typically has.
    fn typical_size(&self) -> u32;

    /// `None` if the range should be split further, which is never so for a single item.
    fn make(&self, range: &Range) -> Option<Terminal>;
}

/// Items that are children already, one to a box.
pub struct Children;

impl Leaves for Children {
    fn typical_size(&self) -> u32 {
        1
    }

    fn make(&self, range: &Range) -> Option<Terminal> {
        (range.items.len() == 1).then(|| Terminal::Child(Child(range.items[0].owner)))
    }
}

/// Uses the items up.
pub fn build(arena: &Arena, items: &mut [Item], leaves: &impl Leaves) -> Result<Tree> {
    if items.is_empty() {
        return Ok(Tree::EMPTY);
    }
    let has_crown = leaves.typical_size() > 1 || items.len() > TASK_SIZE;
    let crown_area = if has_crown { crown::least_area(items) } else { f32::INFINITY };
    crown::build(arena, &subtrees(arena, Range::new(items), leaves, crown_area)?)
}

/// Builds all that is below the crown.
fn subtrees(arena: &Arena, mut range: Range, leaves: &impl Leaves, crown_area: f32) -> Result<Vec<Tree>> {
    if range.items.len() <= TASK_SIZE {
        let mut binary = BinaryTree::new(&range, leaves.typical_size());
        grow(&mut binary, range, leaves);
        return binary.collapse(arena, crown_area);
    }
    let [left, right] = range.reborrow().split(leaves.typical_size());
    let build = |half| subtrees(arena, half, leaves, crown_area);
    let (left, right) = rayon::join(|| build(left), || build(right));
    // The trees take the place of their items in memory.
    surrender(range.items);
    Ok([left?, right?].concat())
}

/// Stores only the leaves that a hierarchy would have, and gives an item for each.
pub fn leaves_alone(arena: &Arena, range: Range, leaves: &impl Leaves) -> Result<Vec<Item>> {
    if range.items.len() > TASK_SIZE {
        let halves = range.split(leaves.typical_size()).into_par_iter().map(|half| leaves_alone(arena, half, leaves));
        return Ok(halves.collect::<Result<Vec<_>>>()?.concat());
    }
    let (mut pending, mut blocks, mut boxes) = (vec![range], Vec::<Block>::new(), Vec::new());
    while let Some(range) = pending.pop() {
        if let Some(Terminal::Leaf(leaf)) = leaves.make(&range) {
            blocks.push(bytemuck::cast(leaf));
            boxes.push(range.bounds);
        } else {
            pending.extend(range.split(leaves.typical_size()));
        }
    }
    let numbers = arena.append(&blocks, &[])?..;
    Ok(numbers.zip(boxes).map(|(number, bounds)| Item::new(Child::new(Kind::Leaf, number), bounds)).collect())
}

fn grow(binary: &mut BinaryTree, range: Range, leaves: &impl Leaves) -> u32 {
    let bounds = range.bounds;
    if let Some(terminal) = leaves.make(&range) {
        return binary.add_terminal(bounds, terminal);
    }
    let [left, right] = range.split(leaves.typical_size());
    let children = [grow(binary, left, leaves), grow(binary, right, leaves)];
    binary.add_pair(bounds, children)
}
