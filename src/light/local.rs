//! The record of a light that has a place, and what sampling one gives.

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use crate::math::lanes::*;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum LocalKind {
    Point,
    Triangle,
    Sphere,
    Analytic,
}

/// One light in world space. Each kind's file says what it keeps in `points` and `size`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct LocalLight {
    pub color: Vec3,
    pub kind: u32,
    pub normal: Vec3,
    /// Its row in the table of its kind, if that has one.
    pub detail: u32,
    pub first: Vec3,
    pub size: f32,
    pub second: Vec3,
    /// 1 if the side of the normal glows, -1 if the other does, 0 if both do.
    pub side: f32,
    pub third: Vec3,
    /// How far its surface may be from where rays find it.
    pub error: f32,
}

impl LocalLight {
    pub fn new(kind: LocalKind, color: Vec3) -> Self {
        Self { color, kind: kind as u32, ..Self::zeroed() }
    }
}

/// Eight local lights.
pub struct LocalLanes<S: Simd> {
    pub color: V3<S>,
    kind: U<S>,
    pub normal: V3<S>,
    pub detail: U<S>,
    pub points: [V3<S>; 3],
    pub size: F<S>,
    side: F<S>,
    pub error: F<S>,
}

impl<S: Simd> LocalLanes<S> {
    #[inline(always)]
    pub fn load(rows: &Rows<S, LocalLight>) -> Self {
        let (color, kind) = rows.quad(offset_of!(LocalLight, color));
        let (normal, detail) = rows.quad(offset_of!(LocalLight, normal));
        let (first, size) = rows.quad(offset_of!(LocalLight, first));
        let (second, side) = rows.quad(offset_of!(LocalLight, second));
        let (third, error) = rows.quad(offset_of!(LocalLight, third));
        Self {
            color,
            kind: kind.to_bits(),
            normal,
            detail: detail.to_bits(),
            points: [first, second, third],
            size,
            side,
            error,
        }
    }

    #[inline(always)]
    pub fn is(&self, kind: LocalKind) -> M<S> {
        self.kind.simd_eq(kind as u32)
    }

    /// The radiance that arrives against `direction` from a point with this normal.
    #[inline(always)]
    pub fn radiance(&self, normal: V3<S>, direction: V3<S>) -> V3<S> {
        self.color.only((normal.dot(direction) * self.side).simd_le(0.0))
    }
}

/// A point on a light, as seen from a receiver.
#[derive(Clone, Copy)]
pub struct LightPoint<S: Simd> {
    pub position: V3<S>,
    /// Zero for a light without a surface.
    pub normal: V3<S>,
    /// Per solid angle at the receiver. For a light without a surface, the squared distance.
    pub density: F<S>,
}

impl<S: Simd> LightPoint<S> {
    #[inline(always)]
    pub fn pick(mask: M<S>, yes: Self, no: Self) -> Self {
        let (position, normal) = (V3::pick(mask, yes.position, no.position), V3::pick(mask, yes.normal, no.normal));
        Self { position, normal, density: mask.select(yes.density, no.density) }
    }
}

/// Turns the density of a point that is uniform over `area` into one per solid angle.
#[inline(always)]
pub fn density_from_area<S: Simd>(towards: V3<S>, normal: V3<S>, area: F<S>) -> F<S> {
    let squared = towards.length_squared();
    ratio(squared / area * squared.sqrt(), normal.dot(towards).abs())
}
