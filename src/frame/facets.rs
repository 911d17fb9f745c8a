//! From hits to surfaces eight at a time, for the commonest kind: triangles of meshes that are in no instance.

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};

use super::surface::smooth_normal;
use super::{Form, Frame, Object, Route, Surface};
use crate::accel::Hit;
use crate::math::lanes::*;
use crate::math::set_bits;

/// What that needs of an entity. All zero for one whose hits [`Frame::resolve`] must take.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Facing {
    /// Turns a triangle's normal to its front.
    sign: f32,
    slack: f32,
    material: u32,
    /// The route's [code](Route::code), and flags.
    traits: u32,
}

impl Facing {
    const EMITS: u32 = 1 << 8;
    const IS_SMOOTH: u32 = 1 << 9;

    pub fn of(object: Option<&Object>) -> Self {
        match object.filter(|object| !object.material.needs_tangent) {
            Some(&Object { form: Form::Mesh(mesh, _, mirror), material, emitter, side, slack, .. }) => {
                let flags =
                    emitter.map_or(0, |_| Self::EMITS) | if mesh.normals().is_empty() { 0 } else { Self::IS_SMOOTH };
                Self { sign: mirror * side, slack, material: material.row, traits: material.route.code() | flags }
            }
            _ => Self::zeroed(),
        }
    }
}

pub struct Facets<S: Simd> {
    /// The lanes whose surfaces were written.
    pub resolved: M<S>,
    pub missed: M<S>,
    pub emits: M<S>,
    /// Their [codes](Route::code).
    pub routes: U<S>,
}

impl Frame<'_> {
    /// Takes the eight hits from `first` on, or as many as there are, and may write anything to the other surfaces.
    #[inline(always)]
    pub(crate) fn resolve_facets<S: Simd>(
        &self,
        s: S,
        hits: &[Hit],
        first: usize,
        surfaces: &mut [Surface; LANES],
    ) -> Facets<S> {
        let rows = Rows::run(s, hits, first);
        let ((normal, entity), (V3 { z: path_length, .. }, source)) =
            (rows.quad(offset_of!(Hit, normal)), rows.quad(offset_of!(Hit, time)));
        let exists = I::load_array(s, [0, 1, 2, 3, 4, 5, 6, 7]).simd_lt((hits.len() - first) as i32);
        let missed = exists & entity.to_bits().simd_eq(Hit::MISS.entity);
        let is_outside = exists & !missed & path_length.to_bits().simd_eq(0);
        if !is_outside.any_true() {
            return Facets { resolved: is_outside, missed, emits: is_outside, routes: U::splat(s, 0) };
        }
        // The last row stands for a miss, and for any entity that a damaged pack makes up.
        let facing = Rows::new(s, &self.facings, &entity.to_bits().min(self.facings.len() as u32 - 1));
        let (V3 { x: sign, y: slack, z: material }, traits) = facing.quad(0);
        let (traits, squared) = (traits.to_bits(), normal.length_squared());
        let mut resolved = is_outside & sign.simd_ne(0.0) & has_length(squared);
        if resolved.any_true() {
            let mut normal = normal * (sign / squared.sqrt());
            let (mut shading_normal, is_smooth) = (normal, resolved & (traits & Facing::IS_SMOOTH).simd_ne(0));
            if is_smooth.any_true() {
                let mut smooth = [[0.0; 4]; LANES];
                for lane in set_bits(is_smooth.to_bitmask()) {
                    let hit = &hits[first + lane];
                    let Some(object) = self.object(hit.entity) else { continue };
                    smooth[lane % LANES] = smooth_normal(object, hit).unwrap_or_default().extend(0.0).into();
                }
                let smooth = Rows::run(s, &smooth, 0).quad(0).0;
                resolved &= !is_smooth | has_length(smooth.length_squared());
                shading_normal = V3::pick(is_smooth, smooth.normalize(), normal);
                normal = normal.flipped_by(normal.dot(shading_normal));
            }
            let (position, t) = rows.quad(offset_of!(Hit, position));
            // As in `resolve`.
            let error =
                normal.abs().dot(position.abs()) * (2.0 * f32::EPSILON) + (t + position.abs().sum()) * 1e-12 + slack;
            let quads = [
                position.to_rows(error),
                normal.to_rows(entity),
                shading_normal.to_rows(material),
                V3::zero(s).to_rows(source),
            ];
            for (lane, surface) in surfaces.iter_mut().enumerate() {
                *surface = bytemuck::cast([quads[0][lane], quads[1][lane], quads[2][lane], quads[3][lane]]);
            }
        }
        Facets {
            resolved,
            missed,
            emits: resolved & (traits & Facing::EMITS).simd_ne(0),
            routes: traits & Route::CODE_BITS,
        }
    }
}

#[inline(always)]
fn has_length<S: Simd>(squared: F<S>) -> M<S> {
    squared.simd_ge(1e-30) & squared.simd_lt(1e30)
}
