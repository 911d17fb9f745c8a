//! The kd-tree over entity bounds, with seven planes to a node.
//!
//! An item that straddles a plane is referenced on both sides, so small cells multiply memory. Cells therefore hold
//! dozens of items where there are hundreds and thousands where there are millions, under a small hierarchy of boxes.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bvh::{self, Children};
use super::cell::{Cell, Divider};
use super::{Arena, Item, Tree};
use crate::Result;
use crate::accel::kd_node::KdNode;
use crate::accel::{Child, Kind};
use crate::math::Aabb;

/// In nodes, which are three planes deep.
const MAX_DEPTH: u32 = 12;
/// An item with more than this share of the whole area, such as terrain, would be in most cells. It stays outside.
const LARGE_SHARE: f32 = 0.25;

/// The shape of a kd-tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct KdStats {
    /// Nodes, each of up to seven planes.
    pub nodes: u64,
    /// Cells that hold items.
    pub leaves: u64,
    /// The most planes above a cell.
    pub depth: u64,
    /// Items in cells, each counted once for every cell that it touches.
    pub references: u64,
}

impl KdStats {
    /// Those of two trees side by side.
    pub(crate) fn beside(self, other: Self) -> Self {
        Self {
            nodes: self.nodes + other.nodes,
            leaves: self.leaves + other.leaves,
            depth: self.depth.max(other.depth),
            references: self.references + other.references,
        }
    }
}

struct Builder<'a, 'b> {
    arena: &'a Arena<'b>,
    divider: Divider<'a>,
}

pub fn kd_tree(arena: &Arena, items: &[Item]) -> Result<(Tree, KdStats)> {
    let leaf_size = ((items.len() as f32).cbrt().powi(2) as usize).clamp(16, 4096);
    let builder = Builder { arena, divider: Divider { items, leaf_size, shrinks: true } };
    let whole = Item::around(items);
    let is_large = |member: &u32| {
        items.len() > leaf_size && items[*member as usize].bounds().half_area() > LARGE_SHARE * whole.half_area()
    };
    let (large, members): (Vec<u32>, Vec<u32>) = (0..items.len() as u32).partition(is_large);

    // Rounding may carry a ray that grazes the outermost item just past it.
    let bounds = members.iter().fold(Aabb::EMPTY, |all, &member| all.union(builder.divider.bounds(member)));
    let margin = (bounds.size() + bounds.min.abs().max(bounds.max.abs())).max_element() * 1e-6;
    let bounds = Aabb { min: bounds.min - margin, max: bounds.max + margin };
    let budget = if items.len() < 10_000 { 2.0 } else { 1.3 };
    let (inner, stats) = builder.subtree(Cell { members, bounds, budget, planes_above: 0 }, 0)?;

    let mut top: Vec<Item> = large.into_iter().map(|member| items[member as usize]).collect();
    top.extend((inner.root != Child::NOTHING).then(|| Item::new(inner.root, inner.bounds)));
    let outer = bvh::build(arena, &mut top, &Children)?;
    Ok((outer.over(&[inner]), stats))
}

impl Builder<'_, '_> {
    fn subtree(&self, cell: Cell, depth: u32) -> Result<(Tree, KdStats)> {
        let bounds = cell.bounds;
        let (mut planes, mut cells) = ([None; 7], vec![(0, cell)]);
        for _ in 0..if depth < MAX_DEPTH { 3 } else { 0 } {
            let divided: Vec<_> =
                cells.into_par_iter().map(|(place, cell)| (place, self.divider.divide(cell))).collect();
            cells = Vec::new();
            for (place, division) in divided {
                match division {
                    Ok((plane, halves)) => {
                        planes[place] = Some(plane);
                        cells.extend((2 * place + 1..).zip(halves));
                    }
                    Err(whole) => cells.push((2 * place + 1, whole)),
                }
            }
        }
        if planes[0].is_none() {
            return self.leaf(cells.swap_remove(0).1);
        }
        let build = |(place, cell): (usize, Cell)| {
            let was_refused = planes[(place - 1) / 2].is_none();
            Ok((place, if was_refused { self.leaf(cell)? } else { self.subtree(cell, depth + 1)? }))
        };
        let (mut children, mut trees, mut stats) =
            ([Child::NOTHING; 8], Vec::new(), KdStats { nodes: 1, ..KdStats::default() });
        for (place, (tree, below)) in cells.into_par_iter().with_max_len(1).map(build).collect::<Result<Vec<_>>>()? {
            children[place - 7] = tree.root;
            trees.push(tree);
            stats = stats.beside(below);
        }
        let node = self.arena.append(&[KdNode::encode(bounds, &planes, children)], &[])?;
        Ok((Tree::above(Child::new(Kind::Kd, node), &trees), stats))
    }

    fn leaf(&self, cell: Cell) -> Result<(Tree, KdStats)> {
        let clipped = |&member: &u32| {
            let item = self.divider.items[member as usize];
            Item::new(Child(item.owner), item.bounds().intersection(cell.bounds))
        };
        let mut items: Vec<Item> = cell.members.iter().map(clipped).collect();
        let references = items.len() as u64;
        let stats = KdStats { nodes: 0, leaves: references.min(1), depth: cell.planes_above, references };
        Ok((bvh::build(self.arena, &mut items, &Children)?, stats))
    }
}
