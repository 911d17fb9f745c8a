//! Emitting triangles. The record's points are the corners, and its size the area.

use glam::Vec3;

use super::local::{LightPoint, LocalKind, LocalLanes, LocalLight, density_from_area};
use super::tree::Reach;
use crate::math::lanes::*;
use crate::math::warp::{self, SphericalTriangle, Square};
use crate::math::{Aabb, luminance};

/// Solid angles outside this range are sampled by area. Small ones gain nothing, and both ends lose precision.
const SOLID_ANGLES: [f32; 2] = [0.04, 6.2];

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
        side: if two_sided { 0.0 } else { 1.0 },
        error: 4.0 * f32::EPSILON * normal.abs().dot(bounds.min.abs().max(bounds.max.abs()).into()),
        ..LocalLight::new(LocalKind::Triangle, radiance)
    };
    Some((light, Reach::flat(bounds, normal, two_sided, luminance(radiance) * area)))
}

/// The triangle as seen from a point, and the lanes in which it is sampled by solid angle.
#[inline(always)]
fn view<S: Simd>(light: &LocalLanes<S>, from: V3<S>) -> (SphericalTriangle<S>, M<S>) {
    let [a, b, c] = light.points;
    let seen =
        SphericalTriangle::new([a - from, b - from, c - from], light.normal.dot(a - from).abs(), light.size * 2.0);
    let by_angle = seen.solid_angle.simd_gt(SOLID_ANGLES[0]) & seen.solid_angle.simd_lt(SOLID_ANGLES[1]);
    let by_angle = by_angle & !seen.has_opposite_corners();
    (seen, by_angle)
}

#[simd]
pub fn sample<S: Simd>(from: V3<S>, light: &LocalLanes<S>, square: Square<S>) -> LightPoint<S> {
    let ([a, b, c], normal) = (light.points, light.normal);
    let (along_b, along_c) = warp::triangle(square);
    let position = a + (b - a) * along_b + (c - a) * along_c;
    let by_area = LightPoint { position, normal, density: density_from_area(position - from, normal, light.size) };
    let (seen, by_angle) = view(light, from);
    if !by_angle.any_true() {
        return by_area;
    }
    let direction = seen.sample(square);
    let position = from + direction * (normal.dot(a - from) / normal.dot(direction));
    let position = position - normal * normal.dot(position - a);
    LightPoint::pick(by_angle, LightPoint { position, normal, density: seen.solid_angle.recip() }, by_area)
}

#[simd]
pub fn density<S: Simd>(from: V3<S>, light: &LocalLanes<S>, position: V3<S>) -> F<S> {
    let (seen, by_angle) = view(light, from);
    pick(by_angle, seen.solid_angle.recip(), density_from_area(position - from, light.normal, light.size))
}
