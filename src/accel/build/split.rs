//! Dividing items in two by the binned surface area heuristic.

use glam::{Vec3A, Vec4};

use super::Item;
use crate::math::Aabb;

/// Below this depth ranges are simply halved, which bounds the depth of the tree.
const MAX_HEURISTIC_DEPTH: u32 = 64;
/// A split is chosen from about this many items, at least.
const SAMPLE: usize = 512;

/// Items that will become one subtree.
pub struct Range<'a> {
    pub items: &'a mut [Item],
    pub bounds: Aabb,
    /// Around twice the centres of the items.
    centers: Aabb,
    depth: u32,
}

impl<'a> Range<'a> {
    pub fn new(items: &'a mut [Item]) -> Self {
        Self::at_depth(items, 0)
    }

    fn at_depth(items: &'a mut [Item], depth: u32) -> Self {
        let (mut bounds, mut centers) = (Aabb::EMPTY, Aabb::EMPTY);
        for aabb in items.iter().map(Item::bounds) {
            (bounds, centers) = (bounds.union(aabb), centers.including(aabb.min + aabb.max));
        }
        Self { items, bounds, centers, depth }
    }

    pub fn reborrow(&mut self) -> Range<'_> {
        Range { items: self.items, ..*self }
    }

    /// Splits two or more items. A leaf costs the same whether it has one item or `leaf_size`.
    pub fn split(self, leaf_size: u32) -> [Self; 2] {
        let middle = match self.items.len() {
            ..=2 => None,
            _ if self.depth >= MAX_HEURISTIC_DEPTH => None,
            3..=12 => partition::<4>(self.items, self.centers, leaf_size),
            13..=96 => partition::<8>(self.items, self.centers, leaf_size),
            97..=1024 => partition::<16>(self.items, self.centers, leaf_size),
            _ => partition::<32>(self.items, self.centers, leaf_size),
        };
        let middle = middle.unwrap_or(self.items.len() / 2);
        let (left, right) = self.items.split_at_mut(middle);
        [Self::at_depth(left, self.depth + 1), Self::at_depth(right, self.depth + 1)]
    }
}

/// Equal slices of the centres' box along each axis.
#[derive(Clone, Copy)]
struct Grid<const N: usize> {
    start: Vec3A,
    scale: Vec3A,
}

impl<const N: usize> Grid<N> {
    fn new(centers: Aabb) -> Self {
        Self { start: centers.min, scale: (N as f32 - 0.01) / centers.size().max(Vec3A::splat(1e-30)) }
    }

    #[inline(always)]
    fn bins(&self, aabb: Aabb) -> [usize; 3] {
        // Adding this leaves the nearest integer in the low bits.
        const NO_FRACTION: f32 = 12_582_912.0;
        let place = (aabb.min + aabb.max - self.start) * self.scale - 0.499 + NO_FRACTION;
        let [x, y, z] = place.to_array();
        [x.to_bits() as usize % N, y.to_bits() as usize % N, z.to_bits() as usize % N]
    }
}

struct Bins<const N: usize> {
    bounds: [[Aabb; 3]; N],
    counts: [[u32; 3]; N],
}

impl<const N: usize> Bins<N> {
    #[inline]
    fn of(items: &[Item], stride: usize, grid: Grid<N>) -> Self {
        let mut bins = Self { bounds: [[Aabb::EMPTY; 3]; N], counts: [[0; 3]; N] };
        for aabb in items.iter().step_by(stride).map(Item::bounds) {
            for (axis, bin) in grid.bins(aabb).into_iter().enumerate() {
                bins.bounds[bin][axis] = bins.bounds[bin][axis].union(aabb);
                bins.counts[bin][axis] += stride as u32;
            }
        }
        bins
    }

    /// For each bin and axis, the cost of it and all that come before it. Infinite while there is nothing.
    #[inline(always)]
    fn sweep(&self, order: impl Iterator<Item = usize>, leaf_size: u32) -> [Vec4; N] {
        let (mut bounds, mut counts, mut costs) = ([Aabb::EMPTY; 3], [0; 3], [Vec4::INFINITY; N]);
        let per_leaf = 1.0 / leaf_size as f32;
        for bin in order {
            for axis in 0..3 {
                bounds[axis] = bounds[axis].union(self.bounds[bin][axis]);
                counts[axis] += self.counts[bin][axis] as i32;
            }
            let [a, b, c] = bounds.map(Aabb::size);
            let sides = glam::Mat3A::from_cols(a, b, c).transpose();
            let areas = sides.x_axis * (sides.y_axis + sides.z_axis) + sides.y_axis * sides.z_axis;
            let counts = Vec3A::from(counts.map(|count| count as f32));
            // Rounds the number of leaves up, as the same trick in `Grid::bins` does to the nearest.
            let leaves = (counts * per_leaf + 0.45 + 12_582_912.0) - 12_582_912.0;
            costs[bin] =
                Vec3A::select(counts.cmpgt(Vec3A::ZERO), areas * leaves, Vec3A::INFINITY).extend(f32::INFINITY);
        }
        costs
    }
}

/// Moves the items of the cheapest split's first side to the front and counts them. `None` if no split divides them.
fn partition<const N: usize>(items: &mut [Item], centers: Aabb, leaf_size: u32) -> Option<usize> {
    let grid = Grid::<N>::new(centers);
    // An odd stride takes both halves of quadrilaterals.
    let stride = (items.len() / SAMPLE).min(31) | 1;
    let mut bins = Bins::of(items, stride, grid);
    // A sample that huddles in a few bins may have missed the outliers that stretch the grid.
    let huddles = |axis: usize| bins.counts.iter().filter(|counts| counts[axis] > 0).count() <= N / 4;
    if stride > 1 && (0..3).any(|axis| centers.size()[axis] > 0.0 && huddles(axis)) {
        bins = Bins::of(items, 1, grid);
    }
    let (before, after) = (bins.sweep(0..N - 1, leaf_size), bins.sweep((1..N).rev(), leaf_size));
    let (mut costs, mut last_bins) = (Vec4::INFINITY, Vec4::ZERO);
    for bin in 0..N - 1 {
        let cost = before[bin] + after[bin + 1];
        (last_bins, costs) = (Vec4::select(cost.cmplt(costs), Vec4::splat(bin as f32), last_bins), costs.min(cost));
    }
    let axis = costs.truncate().min_position();
    if costs[axis] == f32::INFINITY {
        return None;
    }
    // Always swapping spares a branch that would be wrong half of the time.
    let (last_bin, mut middle) = (last_bins[axis] as usize, 0);
    for next in 0..items.len() {
        let first_side = grid.bins(items[next].bounds())[axis] <= last_bin;
        items.swap(middle, next);
        middle += usize::from(first_side);
    }
    Some(middle)
}
