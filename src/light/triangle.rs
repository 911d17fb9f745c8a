//! Emitting triangles. The record's points are the corners, its size the area, and its detail the [`Target`] of
//! shadow rays.

use glam::Vec3;

use super::local::{LightPoint, LocalKind, LocalLanes, LocalLight, density_from_area};
use super::tree::Reach;
use crate::accel::Target;
use crate::math::lanes::*;
use crate::math::warp::{self, SphericalTriangle, Square};
use crate::math::{Aabb, luminance};

/// Solid angles outside this range lose precision, and are sampled by area.
const SOLID_ANGLES: [f32; 2] = [0.01, 6.2];

/// `None` if it has no area. `front` is any vector on the front side.
pub fn describe(corners: [Vec3; 3], front: Vec3, radiance: Vec3, two_sided: bool) -> Option<(LocalLight, Reach)> {
    let [a, b, c] = corners.map(|corner| corner.as_dvec3());
    let cross = (b - a).cross(c - a);
    let normal = cross.try_normalize()?.as_vec3();
    let (normal, area) = (if normal.dot(front) < 0.0 { -normal } else { normal }, 0.5 * cross.length() as f32);
    let bounds = Aabb::around(corners);
    let light = LocalLight {
        normal,
        first: corners[0],
        second: corners[1],
        third: corners[2],
        size: area,
        detail: Target::NONE.0,
        side: if two_sided { 0.0 } else { 1.0 },
        error: 4.0 * f32::EPSILON * normal.abs().dot(bounds.min.abs().max(bounds.max.abs()).into()),
        ..LocalLight::new(LocalKind::Triangle, radiance)
    };
    Some((light, Reach::flat(bounds, normal, two_sided, luminance(radiance) * area)))
}

/// Whether it does so to within rounding.
pub fn lies_in_plane_of(light: &LocalLight, other: &LocalLight) -> bool {
    let offsets = [light.first, light.second, light.third].map(|corner| corner - other.first);
    offsets.into_iter().all(|offset| offset.dot(other.normal).abs() <= other.error + 1e-6 * offset.length())
}

/// The triangle as seen from a point, and the lanes in which it is sampled by solid angle. `None` if there are none.
#[inline(always)]
fn view<S: Simd>(light: &LocalLanes<S>, from: V3<S>) -> Option<(SphericalTriangle<S>, M<S>)> {
    let [a, b, c] = light.points;
    let corners @ [a, b, c] = [a - from, b - from, c - from];
    // Angles cost twice as much, and pay only where the centre is nearer than the longest side is long.
    let longest = (b - a).length_squared().max((c - b).length_squared()).max((a - c).length_squared());
    let is_near = (longest * 9.0).simd_gt((a + b + c).length_squared());
    if !is_near.any_true() {
        return None;
    }
    let seen = SphericalTriangle::new(corners, light.normal.dot(a).abs(), light.size * 2.0);
    let by_angle = is_near & seen.solid_angle.simd_gt(SOLID_ANGLES[0]) & seen.solid_angle.simd_lt(SOLID_ANGLES[1]);
    let by_angle = by_angle & !seen.has_opposite_corners();
    if by_angle.any_true() { Some((seen, by_angle)) } else { None }
}

#[inline(always)]
pub fn sample<S: Simd>(from: V3<S>, light: &LocalLanes<S>, square: Square<S>) -> LightPoint<S> {
    let ([a, b, c], normal) = (light.points, light.normal);
    let (along_b, along_c) = warp::triangle(square);
    let position = a + (b - a) * along_b + (c - a) * along_c;
    let by_area = LightPoint { position, normal, density: density_from_area(position - from, normal, light.size) };
    let Some((seen, by_angle)) = view(light, from) else { return by_area };
    let direction = seen.sample(square);
    let position = from + direction * (normal.dot(a - from) / normal.dot(direction));
    let position = position - normal * normal.dot(position - a);
    LightPoint::pick(by_angle, LightPoint { position, normal, density: seen.solid_angle.recip() }, by_area)
}

#[simd]
pub fn density<S: Simd>(from: V3<S>, light: &LocalLanes<S>, position: V3<S>) -> F<S> {
    let by_area = density_from_area(position - from, light.normal, light.size);
    let Some((seen, by_angle)) = view(light, from) else { return by_area };
    pick(by_angle, seen.solid_angle.recip(), by_area)
}
