//! Cutting the boxes of long, slanted triangles into several tight ones before the build
//! (after Karras and Aila 2013, "Fast parallel construction of high-quality bounding volume hierarchies").

use glam::{Vec3, Vec3A};

use super::Item;
use crate::math::Aabb;

/// The most items that are added, as a share of those there are.
const BUDGET: f32 = 0.6;
/// A triangle is cut only if its box wastes so many times what it needs.
const SLENDER: f32 = 3.0;

pub fn presplit(items: &mut Vec<Item>, corners: impl Fn(&Item) -> [Vec3; 3]) {
    let (count, whole) = (items.len(), Item::around(items));
    // A piece is not cut once its box wastes less than the mean area of a box.
    let tolerated = items.iter().map(|item| f64::from(item.bounds().half_area())).sum::<f64>() as f32 / count as f32;
    let cuts = |(index, item): (usize, &Item)| {
        if item.bounds().half_area() <= tolerated {
            return None;
        }
        let [a, b, c] = corners(item);
        // However finely a triangle is cut, its boxes keep the area of its three projections, twice over.
        let least = (b - a).cross(c - a).abs().element_sum();
        let waste = item.bounds().half_area() - least;
        (waste > tolerated && waste > SLENDER * least).then(|| (index, (waste / tolerated).sqrt()))
    };
    let wanted: Vec<_> = items.iter().enumerate().filter_map(cuts).collect();
    let scale = (BUDGET * count as f32 / wanted.iter().map(|cut| cut.1).sum::<f32>()).min(1.0);
    items.reserve_exact(wanted.iter().map(|cut| (cut.1 * scale) as usize).sum::<usize>() + 1);
    for (index, cuts) in wanted {
        let item = items[index];
        let (first, triangle) = (items.len(), corners(&item).map(Vec3A::from));
        cut(&triangle, item.bounds(), (cuts * scale) as u32, &whole, &mut |piece| {
            items.push(Item { min: piece.min.into(), max: piece.max.into(), ..item });
        });
        if items.len() > first {
            items.swap_remove(index);
        }
    }
}

fn cut(triangle: &[Vec3A; 3], bounds: Aabb, cuts: u32, whole: &Aabb, take: &mut impl FnMut(Aabb)) {
    let axis = bounds.size().max_position();
    // Planes of a common grid are the ones that the builder can later separate along.
    let step = (bounds.size()[axis] / whole.size()[axis]).log2().floor().exp2() * whole.size()[axis] * 0.5;
    let plane = whole.min[axis] + ((bounds.center()[axis] - whole.min[axis]) / step).round() * step;
    if cuts == 0 || !(bounds.min[axis] < plane && plane < bounds.max[axis]) {
        return take(bounds);
    }
    let margin = Aabb::around(*triangle);
    let margin = margin.min.abs().max(margin.max.abs()) * (8.0 * f32::EPSILON)
        + margin.size().max_element() * (8.0 * f32::EPSILON);
    let mut sides = [Aabb::EMPTY; 2];
    for (from, to) in [(triangle[0], triangle[1]), (triangle[1], triangle[2]), (triangle[2], triangle[0])] {
        let side = usize::from(from[axis] > plane);
        sides[side] = sides[side].including(from);
        if (from[axis] > plane) != (to[axis] > plane) {
            let crossing = from.lerp(to, (plane - from[axis]) / (to[axis] - from[axis]));
            sides = sides.map(|side| side.including(crossing));
        }
    }
    let [below, above] = sides.map(|side| Aabb { min: side.min - margin, max: side.max + margin }.intersection(bounds));
    let (low, high) = (below.size().max_element(), above.size().max_element());
    let first = ((cuts - 1) as f32 * low / (low + high)).round() as u32;
    for (side, cuts) in [(below, first), (above, (cuts - 1).saturating_sub(first))] {
        if !side.is_empty() {
            cut(triangle, side, cuts, whole, take);
        }
    }
}
