//! Turning a binary tree into the cheapest 8-wide one, by the dynamic programme of Ylitie, Karras and Laine (2017).

use std::collections::BinaryHeap;

use super::split::Range;
use super::{Arena, Tree};
use crate::Result;
use crate::accel::box_node::BoxNode;
use crate::accel::leaf::Leaf;
use crate::accel::{Block, Child, Kind};
use crate::math::Aabb;

/// What a branch ends in.
pub enum Terminal {
    Child(Child),
    Leaf(Leaf),
}

#[derive(Clone, Copy)]
enum Content {
    Child(Child),
    Leaf(usize),
    Pair([u32; 2]),
}

struct Node {
    bounds: Aabb,
    content: Content,
    /// The least cost of this subtree if it may take 1, 2, ... 8 lanes of the wide node above it.
    costs: [f32; 8],
}

/// Nodes in the order in which they were finished, so the root is last.
pub struct BinaryTree {
    nodes: Vec<Node>,
    leaves: Vec<Leaf>,
    /// What a wide node costs beside its area. Without it, small nodes would be left half empty.
    memory_cost: f32,
}

/// The blocks of the wide tree, as [`Arena::append`] takes them.
#[derive(Default)]
struct Output {
    blocks: Vec<Block>,
    inner: Vec<u8>,
}

impl Output {
    fn push(&mut self, kind: Kind, block: Block, inner: u8) -> Child {
        self.blocks.push(block);
        self.inner.push(inner);
        Child::new(kind, self.blocks.len() as u32 - 1)
    }
}

impl BinaryTree {
    pub fn new(range: &Range, leaf_size: u32) -> Self {
        let leaves = range.items.len() as f32 / leaf_size as f32;
        let memory_cost = 4.0 * range.bounds.half_area() / leaves + f32::MIN_POSITIVE;
        Self { nodes: Vec::with_capacity(3 * leaves as usize), leaves: Vec::new(), memory_cost }
    }

    pub fn add_terminal(&mut self, bounds: Aabb, terminal: Terminal) -> u32 {
        let content = match terminal {
            Terminal::Child(child) => Content::Child(child),
            Terminal::Leaf(leaf) => {
                self.leaves.push(leaf);
                Content::Leaf(self.leaves.len() - 1)
            }
        };
        self.add(Node { bounds, content, costs: [0.0; 8] })
    }

    pub fn add_pair(&mut self, bounds: Aabb, children: [u32; 2]) -> u32 {
        let [left, right] = children.map(|child| &self.nodes[child as usize].costs);
        let mut costs = [f32::INFINITY; 8];
        for (taken, left) in left.iter().enumerate() {
            for (cost, right) in costs[taken + 1..].iter_mut().zip(right) {
                *cost = if left + right < *cost { left + right } else { *cost };
            }
        }
        let own_node = costs[7] + bounds.half_area() + self.memory_cost;
        let costs = costs.map(|cost| if cost < own_node { cost } else { own_node });
        self.add(Node { bounds, content: Content::Pair(children), costs })
    }

    fn add(&mut self, node: Node) -> u32 {
        self.nodes.push(node);
        self.nodes.len() as u32 - 1
    }

    /// Leaves out the largest nodes, unless they have at most so much area, and gives the subtrees below them.
    pub fn collapse(self, arena: &Arena, most_area: f32) -> Result<Vec<Tree>> {
        let (mut output, mut trees) = (Output::default(), Vec::new());
        let mut open = BinaryHeap::from([(0, self.nodes.len() as u32 - 1)]);
        let most_trees = 16 + self.nodes.len() / 16;
        while let Some((_, node)) = open.pop() {
            match self.nodes[node as usize] {
                Node { content: Content::Pair(pair), bounds, .. }
                    if bounds.half_area() > most_area && trees.len() + open.len() < most_trees =>
                {
                    let area = |node: u32| self.nodes[node as usize].bounds.half_area().to_bits();
                    self.share(pair, 8, &mut |child| open.push((area(child), child)));
                }
                _ => trees.push(self.emit(node, &mut output)),
            }
        }
        let first = arena.append(&output.blocks, &output.inner)?;
        trees.iter_mut().filter(|tree| tree.blocks > 0).for_each(|tree| tree.root = tree.root.offset_by(first));
        Ok(trees)
    }

    fn emit(&self, node: u32, output: &mut Output) -> Tree {
        let Node { bounds, content, .. } = self.nodes[node as usize];
        match content {
            Content::Child(child) => Tree::of_one(child, bounds),
            Content::Leaf(leaf) => Tree {
                blocks: 1,
                leaves: 1,
                ..Tree::of_one(output.push(Kind::Leaf, bytemuck::cast(self.leaves[leaf]), 0), bounds)
            },
            Content::Pair(pair) => {
                let (mut trees, mut count) = ([Tree::EMPTY; 8], 0);
                self.share(pair, 8, &mut |child| {
                    trees[count] = self.emit(child, output);
                    count += 1;
                });
                // Shadow rays take the last child first, and the largest is the likeliest to stop them.
                trees[..count].sort_unstable_by_key(|tree| tree.bounds.half_area().to_bits());
                let inner = (0..count).map(|lane| u8::from(trees[lane].blocks > 0) << lane).sum();
                let block = BoxNode::encode(&trees.map(|tree| (tree.root, tree.bounds))[..count]);
                Tree::above(output.push(Kind::Boxes, block, inner), &trees[..count])
            }
        }
    }

    /// Divides lanes between two subtrees at the least cost, and names the nodes that get one.
    fn share(&self, pair: [u32; 2], lanes: usize, take: &mut impl FnMut(u32)) {
        let [left, right] = pair.map(|child| &self.nodes[child as usize].costs);
        let cheapest =
            (1..lanes).min_by_key(|&taken| (left[taken - 1] + right[lanes - taken - 1]).to_bits()).unwrap_or(1);
        for (child, lanes) in pair.into_iter().zip([cheapest, lanes - cheapest]) {
            match &self.nodes[child as usize] {
                Node { content: Content::Pair(pair), costs, .. } if costs[lanes - 1] < costs[0] => {
                    self.share(*pair, lanes, take)
                }
                _ => take(child),
            }
        }
    }
}
