//! How far a prototype reaches in every direction, which gives its turned copies tighter boxes than its own box does.

use glam::{DAffine3, Vec2, Vec3A, Vec3Swizzles};

use super::{Arena, Tree};
use crate::accel::box_node::BoxNode;
use crate::accel::{Block, Child, Kind};
use crate::math::Aabb;

/// The cells along a side of each face of a cube of directions.
const CELLS: usize = 4;
/// The most nodes that are opened for one direction.
const BUDGET: u32 = 64;

pub struct Outline {
    bounds: Aabb,
    /// At the corners of the cells of three faces: the reach from the centre, forwards and backwards.
    reaches: [[[Vec2; CELLS + 1]; CELLS + 1]; 3],
}

impl Outline {
    pub fn new(arena: &Arena, tree: &Tree) -> Self {
        let (blocks, mut reaches) = (arena.blocks(), [[[Vec2::ZERO; CELLS + 1]; CELLS + 1]; 3]);
        let place = |corner: usize| 2.0 * corner as f32 / CELLS as f32 - 1.0;
        for (face, rows) in reaches.iter_mut().enumerate() {
            for (at, reach) in rows.as_flattened_mut().iter_mut().enumerate() {
                let on_face = Vec3A::new(1.0, place(at / (CELLS + 1)), place(at % (CELLS + 1)));
                let direction = [on_face, on_face.zxy(), on_face.yzx()][face];
                *reach = Vec2::from([direction, -direction].map(|direction| {
                    let (center, reach) = (tree.bounds.center(), f32::MIN);
                    let mut search = Search { blocks: &blocks, center, direction, reach, budget: BUDGET };
                    search.visit(tree.root, search.of_box(tree.bounds));
                    search.reach
                }));
            }
        }
        Self { bounds: tree.bounds, reaches }
    }

    /// A box around a copy.
    #[inline]
    pub fn transformed(&self, transform: &DAffine3) -> Aabb {
        let (Aabb { min, max }, half) = (self.bounds.transformed(transform), self.bounds.size() * 0.5);
        let rows = glam::Mat3A::from(transform.matrix3.as_mat3()).transpose();
        // The share that is kept back covers rounding.
        let [x, y, z] =
            [rows.x_axis, rows.y_axis, rows.z_axis].map(|row| 0.999 * row.abs().dot(half) - self.reach(row));
        let (above, below) = (Vec3A::new(x.x, y.x, z.x), Vec3A::new(x.y, y.y, z.y));
        Aabb { min: min + below.max(Vec3A::ZERO), max: max - above.max(Vec3A::ZERO) }
    }

    /// Reach is convex in the direction, so blending between the corners of a cell never gives too little.
    #[inline(always)]
    fn reach(&self, direction: Vec3A) -> Vec2 {
        let face = direction.abs().max_position();
        let on_face = [direction, direction.yzx(), direction.zxy()][face];
        let place = (on_face.yz() / on_face.x + 1.0) * (0.5 * CELLS as f32);
        let [row, column] = place.to_array().map(|place| (place as usize).min(CELLS - 1));
        let along = |row: &[Vec2; CELLS + 1]| row[column].lerp(row[column + 1], place.y - column as f32);
        let reach = along(&self.reaches[face][row]).lerp(along(&self.reaches[face][row + 1]), place.x - row as f32);
        std::hint::select_unpredictable(on_face.x < 0.0, reach.perp() * Vec2::new(-1.0, 1.0), reach) * on_face.x.abs()
    }
}

struct Search<'a> {
    blocks: &'a [Block],
    center: Vec3A,
    direction: Vec3A,
    reach: f32,
    budget: u32,
}

impl Search<'_> {
    fn of_box(&self, Aabb { min, max }: Aabb) -> f32 {
        ((min - self.center) * self.direction).max((max - self.center) * self.direction).element_sum()
    }

    /// `most` is the reach of the child's box.
    fn visit(&mut self, child: Child, most: f32) {
        if most <= self.reach {
            return;
        }
        match self.blocks.get(child.index() as usize) {
            Some(block) if child.is(Kind::Boxes) && self.budget > 0 => {
                self.budget -= 1;
                let mut children = block.view::<BoxNode>().decode().map(|(child, bounds)| (child, self.of_box(bounds)));
                children.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
                for (child, reach) in children.into_iter().filter(|child| child.0 != Child::NOTHING) {
                    self.visit(child, reach.min(most));
                }
            }
            _ => self.reach = most,
        }
    }
}
