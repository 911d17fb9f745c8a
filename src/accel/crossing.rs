//! The second half of the ray-triangle test, for eight pairs of a ray and a triangle at a time.
//!
//! It works in `f64`, so a hit is as exact as its coordinates can be, however large the triangle or distant the
//! ray's origin. All vectors have their axes renamed by the ray's [`Shear`](super::leaf::Shear).

use fearless_simd::f64x8;

use super::leaf::{edges, project};
use crate::math::intrinsics::rows_to_lanes;
use crate::math::lanes::*;

type D<S> = f64x8<S>;

/// For each lane: a triangle as [`Leaf::triangle`](super::leaf::Leaf::triangle) gives it, then a sheared ray that it may hold.
pub type Pairs = [[[f32; 4]; LANES]; 5];

pub struct Crossings<S: Simd> {
    /// Whether it is ahead, and inside the triangle by exact arithmetic on the projected corners.
    pub is_hit: M<S>,
    pub t: F<S>,
    /// As [`Shear::restore`](super::leaf::Shear::restore) takes them.
    pub position: [F<S>; 6],
    pub normal: [F<S>; 6],
    /// The weights of the second and third corner.
    pub barycentrics: [F<S>; 2],
}

/// Eight sheared rays.
#[derive(Clone, Copy)]
pub struct Sheared<S: Simd> {
    pub origin: V3<S>,
    pub direction: V3<S>,
    pub slopes: [F<S>; 2],
}

#[inline(always)]
pub fn cross_pairs<S: Simd>(s: S, pairs: &Pairs) -> Crossings<S> {
    let ([ax, bx, cx, _], [ay, by, cy, _]) = (rows_to_lanes(s, pairs[0]), rows_to_lanes(s, pairs[1]));
    let [az, bz, cz, _] = rows_to_lanes(s, pairs[2]);
    let ([ox, oy, oz, x_slope], [dx, dy, dz, y_slope]) = (rows_to_lanes(s, pairs[3]), rows_to_lanes(s, pairs[4]));
    let rays = Sheared { origin: V3::new(ox, oy, oz), direction: V3::new(dx, dy, dz), slopes: [x_slope, y_slope] };
    cross([V3::new(ax, ay, az), V3::new(bx, by, bz), V3::new(cx, cy, cz)], rays, M::splat(s, true))
}

/// `held` has the lanes in which the triangle [may hold](super::leaf::may_hold) the ray.
#[inline(always)]
pub fn cross<S: Simd>(
    [a, b, c]: [V3<S>; 3],
    Sheared { origin, direction, slopes }: Sheared<S>,
    held: M<S>,
) -> Crossings<S> {
    let (s, [az, bz, cz, oz, dz]) = (held.token(), [a.z, b.z, c.z, origin.z, direction.z]);
    let (pa, pb, pc) = (project(a - origin, slopes), project(b - origin, slopes), project(c - origin, slopes));
    let ([u, v, w], mut inside) = (edges(pa, pb, pc), held);
    // Only an edge that rounds to zero can have let a ray by that misses.
    if (held & u.abs().min(v.abs()).min(w.abs()).simd_eq(0.0)).any_true() {
        std::hint::cold_path();
        let (u, v, w) = (edge(pb, pc), edge(pc, pa), edge(pa, pb));
        inside &= M::from_bitmask(s, (u.min(v).min(w).simd_ge(0.0) ^ u.max(v).max(w).simd_le(0.0)).to_bitmask());
    }
    let per_sum = (u + v + w).recip();
    let barycentrics = [v * per_sum, w * per_sum];

    let (a, b, c, origin, direction) = (widen(a), widen(b), widen(c), widen(origin), widen(direction));
    let (first, second) = (minus(b, a), minus(c, a));
    let normal = [
        first[1] * second[2] - first[2] * second[1],
        first[2] * second[0] - first[0] * second[2],
        first[0] * second[1] - first[1] * second[0],
    ];
    let mut t = dot(normal, minus(a, origin)) / dot(normal, direction);

    // Edge-on, the plane may be crossed anywhere or nowhere. The hit must stay on the triangle.
    let (per_length, mut rounded) = (dz.recip(), narrow(t));
    let ends = [(az.min(bz).min(cz) - oz) * per_length, (az.max(bz).max(cz) - oz) * per_length];
    let (nearest, farthest) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
    let slack = (nearest.abs() + farthest.abs()) * (4.0 * f32::EPSILON);
    let plausible = rounded.simd_ge(nearest - slack) & rounded.simd_le(farthest + slack);
    if (held & !plausible).any_true() {
        std::hint::cold_path();
        rounded = pick(plausible, rounded, pick(rounded.simd_gt(farthest), farthest, nearest));
        t = fearless_simd::mask64x8::from_bitmask(s, plausible.to_bitmask()).select(t, wide(rounded));
    }
    Crossings {
        is_hit: inside & rounded.simd_gt(0.0),
        t: rounded,
        position: twice([
            direction[0].mul_add(t, origin[0]),
            direction[1].mul_add(t, origin[1]),
            direction[2].mul_add(t, origin[2]),
        ]),
        normal: twice(normal),
        barycentrics,
    }
}

impl<S: Simd> Crossings<S> {
    /// The first twelve words of each [`Hit`](super::Hit). `first_axis` is the one that was renamed to x.
    #[inline(always)]
    pub fn quads(&self, first_axis: U<S>, (entities, primitives): (U<S>, U<S>)) -> [[[f32; 4]; LANES]; 3] {
        let [along_b, along_c] = self.barycentrics;
        [
            restored(&self.position, first_axis).to_rows(self.t),
            restored(&self.normal, first_axis).to_rows(F::from_bits(entities)),
            V3::new(along_b, along_c, F::from_bits(primitives)).to_rows(splat(self.t.simd, 0.0)),
        ]
    }
}

/// Vectors with renamed axes, under the usual names.
#[inline(always)]
fn restored<S: Simd>(&[x, y, z, ..]: &[F<S>; 6], first_axis: U<S>) -> V3<S> {
    V3::pick(
        first_axis.simd_eq(1),
        V3::new(z, x, y),
        V3::pick(first_axis.simd_eq(2), V3::new(y, z, x), V3::new(x, y, z)),
    )
}

/// Products of two `f32` are exact in `f64`, so this has the true sign.
#[inline(always)]
fn edge<S: Simd>(from: [F<S>; 2], to: [F<S>; 2]) -> D<S> {
    wide(from[0]).mul_sub(wide(to[1]), wide(from[1]) * wide(to[0]))
}

#[inline(always)]
fn twice<S: Simd>([x, y, z]: [D<S>; 3]) -> [F<S>; 6] {
    let (x, y, z) = (narrow(x), narrow(y), narrow(z));
    [x, y, z, x, y, z]
}

#[inline(always)]
fn minus<S: Simd>(a: [D<S>; 3], b: [D<S>; 3]) -> [D<S>; 3] {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

#[inline(always)]
fn dot<S: Simd>(a: [D<S>; 3], b: [D<S>; 3]) -> D<S> {
    a[0].mul_add(b[0], a[1].mul_add(b[1], a[2] * b[2]))
}

#[inline(always)]
fn wide<S: Simd>(x: F<S>) -> D<S> {
    let (low, high) = x.widen();
    low.combine(high)
}

#[inline(always)]
fn widen<S: Simd>(vector: V3<S>) -> [D<S>; 3] {
    [wide(vector.x), wide(vector.y), wide(vector.z)]
}

#[inline(always)]
fn narrow<S: Simd>(x: D<S>) -> F<S> {
    let (low, high) = x.split();
    low.narrow(high)
}
