//! One structure over the triangles of several meshes.
//!
//! Testing a leaf of seven triangles costs what testing one does, so every structure has such leaves as its items.

use glam::{DAffine3, Vec3};
use rayon::prelude::*;

use super::bvh::{self, Leaves};
use super::collapse::Terminal;
use super::presplit::presplit;
use super::split::Range;
use super::{Arena, Item, Tree, tree_over};
use crate::Result;
use crate::accel::Structure;
use crate::accel::leaf::Leaf;
use crate::math::Aabb;
use crate::shape::Mesh;

/// Triangles that would fit a leaf are still split if their boxes fill less than this share of the leaf's.
const MIN_FILL: f32 = 0.5;

/// A mesh and the transform that is baked into its leaves.
pub struct PlacedMesh<'a> {
    pub entity: u32,
    pub mesh: &'a Mesh,
    transform: Option<DAffine3>,
}

impl<'a> PlacedMesh<'a> {
    pub fn new(entity: u32, mesh: &'a Mesh, transform: DAffine3) -> Self {
        Self { entity, mesh, transform: (transform != DAffine3::IDENTITY).then_some(transform) }
    }

    #[inline(always)]
    fn place(&self, position: Vec3) -> Vec3 {
        self.transform.as_ref().map_or(position, |transform| transform.transform_point3(position.as_dvec3()).as_vec3())
    }

    #[inline(always)]
    pub fn triangle(&self, index: usize) -> [Vec3; 3] {
        let (positions, [a, b, c]) = (self.mesh.positions(), self.mesh.triangles()[index]);
        [self.place(positions[a as usize]), self.place(positions[b as usize]), self.place(positions[c as usize])]
    }

    pub fn bounds(&self) -> Aabb {
        match self.transform {
            None => self.mesh.bounds(),
            Some(_) => Aabb::around(self.mesh.positions().iter().map(|&position| self.place(position))),
        }
    }
}

struct Triangles<'a> {
    meshes: &'a [PlacedMesh<'a>],
    typical_size: u32,
}

impl Leaves for Triangles<'_> {
    fn typical_size(&self) -> u32 {
        self.typical_size
    }

    fn make(&self, range: &Range) -> Option<Terminal> {
        let items = &*range.items;
        let filled = || items.iter().map(|item| item.bounds().half_area()).sum::<f32>();
        if items.len() > Leaf::MAX_TRIANGLES || items.len() > 1 && filled() < MIN_FILL * range.bounds.half_area() {
            return None;
        }
        let triangle = |item: &Item| {
            let placed = &self.meshes[item.owner as usize];
            (placed.entity, item.index, placed.triangle(item.index as usize))
        };
        Leaf::pack(items.iter().map(triangle)).map(Terminal::Leaf)
    }
}

pub fn triangle_tree(arena: &Arena, meshes: &[PlacedMesh], structure: Structure) -> Result<Tree> {
    let triangles: usize = meshes.iter().map(|placed| placed.mesh.triangles().len()).sum();
    let mut items = Vec::with_capacity(triangles);
    for (owner, placed) in (0..).zip(meshes) {
        items.par_extend((0..placed.mesh.triangles().len()).into_par_iter().with_min_len(1 << 14).map(|index| {
            let [a, b, c] = placed.triangle(index);
            let bounds = if a == b || b == c || c == a { Aabb::EMPTY } else { Aabb::around([a, b, c]) };
            Item { min: bounds.min.into(), owner, max: bounds.max.into(), index: index as u32 }
        }));
    }
    items.retain(|item| item.min.x <= item.max.x);
    presplit(&mut items, |item| meshes[item.owner as usize].triangle(item.index as usize));
    // Eight vertices make about six triangles of a surface, but only four of loose quads.
    let vertices: usize = meshes.iter().map(|placed| placed.mesh.positions().len()).sum();
    let loose_quads = (1.5..2.5).contains(&(vertices as f32 / triangles as f32));
    let leaves = Triangles { meshes, typical_size: if loose_quads { 4 } else { 6 } };
    if structure == Structure::Bvh || items.is_empty() {
        return bvh::build(arena, &mut items, &leaves);
    }
    items = bvh::leaves_alone(arena, Range::new(&mut items), &leaves)?;
    let tree = tree_over(arena, &mut items, structure)?;
    Ok(Tree { blocks: tree.blocks + items.len(), leaves: items.len(), ..tree })
}
