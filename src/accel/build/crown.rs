//! The crown of a hierarchy: its few largest nodes, where rays take most of their steps.
//!
//! Splitting from the top misplaces large triangles among small ones. So the crown is built anew over the subtrees
//! below it, and each of its nodes is then moved to where it costs least (Bittner, Hapala and Havran 2013, "Fast
//! insertion-based optimization of bounding volume hierarchies").

use super::collapse::{BinaryTree, Terminal};
use super::split::Range;
use super::{Arena, Item, Tree};
use crate::Result;
use crate::math::Aabb;

const NONE: usize = usize::MAX;
/// The crown has the nodes with more area than so many usual items.
const ITEM_AREAS: f32 = 256.0;
/// How often the larger half of them are moved.
const PASSES: u32 = 3;
/// Ends the search for a place among many boxes that are all alike.
const MOST_VISITS: usize = 256;

/// What a node's area must pass for it to be left to the crown.
pub fn least_area(items: &[Item]) -> f32 {
    let mut areas: Vec<_> =
        items.iter().step_by(items.len().div_ceil(1024)).map(|item| item.bounds().half_area()).collect();
    // A few huge items, such as the ground, must not set the scale.
    let usual = areas.len() * 99 / 100;
    areas.select_nth_unstable_by(usual, f32::total_cmp);
    areas[..=usual].iter().sum::<f32>() / (usual + 1) as f32 * ITEM_AREAS
}

#[derive(Clone, Copy)]
struct Node {
    bounds: Aabb,
    area: f32,
    parent: usize,
    /// `NONE` for a subtree.
    children: [usize; 2],
}

/// The first nodes stand for the subtrees, in their order.
struct Crown {
    nodes: Vec<Node>,
    root: usize,
    /// Nodes that a search has yet to visit, each with what the area of those above it would grow by.
    pending: Vec<(usize, f32)>,
}

pub fn build(arena: &Arena, subtrees: &[Tree]) -> Result<Tree> {
    if let [only] = subtrees {
        return Ok(*only);
    }
    let leaf =
        |tree: &Tree| Node { bounds: tree.bounds, area: tree.bounds.half_area(), parent: NONE, children: [NONE; 2] };
    let mut crown = Crown { nodes: subtrees.iter().map(leaf).collect(), root: NONE, pending: Vec::new() };
    let mut items: Vec<_> =
        (0..).zip(subtrees).map(|(index, tree)| Item { index, ..Item::new(tree.root, tree.bounds) }).collect();
    let range = Range::new(&mut items);
    let mut binary = BinaryTree::new(&range, 1);
    crown.root = crown.grow(range);
    let mut order = Vec::from_iter(0..crown.nodes.len());
    for _ in 0..PASSES {
        order.sort_unstable_by_key(|&node| !crown.nodes[node].area.to_bits());
        order[..order.len() / 2].iter().for_each(|&node| crown.reinsert(node));
    }
    crown.copy(crown.root, subtrees, &mut binary);
    Ok(binary.collapse(arena, f32::INFINITY)?[0].over(subtrees))
}

impl Crown {
    fn grow(&mut self, range: Range) -> usize {
        if let [item] = range.items {
            return item.index as usize;
        }
        let bounds = range.bounds;
        let children = range.split(1).map(|half| self.grow(half));
        children.into_iter().for_each(|child| self.nodes[child].parent = self.nodes.len());
        self.nodes.push(Node { bounds, area: bounds.half_area(), parent: NONE, children });
        self.nodes.len() - 1
    }

    /// Takes a node out together with its parent, and puts them back beside the best sibling.
    fn reinsert(&mut self, node: usize) {
        let Node { parent, bounds, area, .. } = self.nodes[node];
        let Some(&Node { children: [first, second], .. }) = self.nodes.get(parent) else { return };
        let old_sibling = first ^ second ^ node;
        self.replace(parent, old_sibling);
        let sibling = self.best_sibling(bounds, area, old_sibling);
        self.nodes[parent].children = [sibling, node];
        (self.nodes[parent].bounds, self.nodes[parent].area) = self.around([sibling, node]);
        self.replace(sibling, parent);
        self.nodes[sibling].parent = parent;
    }

    fn around(&self, [first, second]: [usize; 2]) -> (Aabb, f32) {
        let bounds = self.nodes[first].bounds.union(self.nodes[second].bounds);
        (bounds, bounds.half_area())
    }

    fn ancestors(&self, node: usize) -> impl Iterator<Item = &Node> {
        std::iter::successors(self.nodes.get(self.nodes[node].parent), |above| self.nodes.get(above.parent))
    }

    /// Puts one node in the place of another, and fits the boxes above it.
    fn replace(&mut self, old: usize, new: usize) {
        let mut above = self.nodes[old].parent;
        self.nodes[new].parent = above;
        match self.nodes.get_mut(above) {
            Some(Node { children, .. }) => children[usize::from(children[1] == old)] = new,
            None => self.root = new,
        }
        while let Some(&Node { children, parent, bounds, .. }) = self.nodes.get(above) {
            (self.nodes[above].bounds, self.nodes[above].area) = self.around(children);
            above = if self.nodes[above].bounds == bounds { NONE } else { parent };
        }
    }

    /// The node beside which a box adds the least area to the crown. It must beat the present one.
    fn best_sibling(&mut self, bounds: Aabb, area: f32, present: usize) -> usize {
        let joined = |node: &Node| node.bounds.union(bounds).half_area();
        let growth: f32 = self.ancestors(present).map(|above| joined(above) - above.area).sum();
        let (mut best, mut least) = (present, 0.999 * (growth + joined(&self.nodes[present])));
        self.pending.clear();
        self.pending.push((self.root, 0.0));
        for _ in 0..MOST_VISITS {
            let Some((candidate, growth)) = self.pending.pop() else { break };
            let node = &self.nodes[candidate];
            let cost = growth + joined(node);
            if cost < least {
                (best, least) = (candidate, cost);
            }
            let growth = cost - node.area;
            if node.children[0] != NONE && growth + area < least {
                self.pending.extend(node.children.map(|child| (child, growth)));
            }
        }
        best
    }

    fn copy(&self, node: usize, subtrees: &[Tree], binary: &mut BinaryTree) -> u32 {
        let Node { bounds, children, .. } = self.nodes[node];
        match subtrees.get(node) {
            Some(tree) => binary.add_terminal(bounds, Terminal::Child(tree.root)),
            None => {
                let children = children.map(|child| self.copy(child, subtrees, binary));
                binary.add_pair(bounds, children)
            }
        }
    }
}
