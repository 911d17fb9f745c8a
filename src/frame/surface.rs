//! From a hit to the surface in world space.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DVec3, Vec3, Vec3A};

use super::chart::{blend, corners};
use super::{Form, Frame, MaterialRow, Object, Route};
use crate::accel::{Hit, Hits, Ray, Source, Visibility};
use crate::light::EmitterKey;
use crate::math::lanes::{V3, splat};
use crate::math::simd::dispatch;
use crate::math::unit;
use crate::texture::TexturePoint;

/// A point on a shape, measured from the scene's [`origin`](Frame::origin).
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Surface {
    /// The point.
    pub position: Vec3,
    /// How far along the normal rounding may have moved it. Rays leave from this far away.
    pub error: f32,
    /// The unit normal of the geometry, on the front.
    pub normal: Vec3,
    /// The [`id`](hecs::Entity::id) of the shape's entity.
    pub entity: u32,
    /// The unit normal for shading, on the front.
    pub shading_normal: Vec3,
    /// The row of its material's parameters.
    pub(crate) material: u32,
    /// The direction of brushing, of any length. Zero unless the material needs it.
    pub(crate) tangent: Vec3,
    pub(crate) source: Source,
}

impl Surface {
    /// An endless ray that leaves the surface, on either side, and cannot hit it again at the same point.
    pub fn ray(&self, direction: Vec3, kind: Visibility) -> Ray {
        Ray::new(self.position + self.normal * self.error.copysign(self.normal.dot(direction)), direction, kind)
    }
}

impl<'w> Frame<'w> {
    /// The surface that a ray of a batch hit, if any.
    pub fn surface(&self, hits: &Hits, ray: usize) -> Option<Surface> {
        self.resolve(hits, ray).map(|(surface, _)| surface)
    }

    /// The unit normal of the geometry on the front.
    #[inline]
    pub(super) fn world_normal(&self, object: &Object, hit: &Hit, path: &[u32]) -> Option<Vec3A> {
        let outwards = |normal, &instance| {
            unit(self.geometry.placement(instance, hit.time)?.to_local().transpose_mul_vec3a(normal))
        };
        path.iter().rev().try_fold(normals(object, hit).0, outwards)
    }

    /// A texture's value at a hit, without a footprint.
    pub(crate) fn texture_at(&self, hits: &Hits, ray: usize, surface: &Surface, texture: hecs::Entity) -> Vec3 {
        let hit = &hits.hits[ray];
        let (uv, values) = (self.uv(hit), self.vertex_values(hit));
        dispatch!(self.simd(), s => {
            let mut point = TexturePoint::at(V3::splat(s, surface.position), V3::splat(s, surface.normal), [splat(s, uv.x), splat(s, uv.y)]);
            point.set_vertex_values(0, values);
            self.textures.eval(s, texture, &point).lane(0)
        })
    }

    /// The radiance that a ray gets from an emitter that it hit, and the light which that part of it is.
    #[inline]
    pub(crate) fn glow(&self, hits: &Hits, ray: usize, surface: &Surface, direction: Vec3) -> Option<(Vec3, u32)> {
        let (hit, object) = (hits.get(ray)?, self.object(surface.entity)?);
        let emitter = object.emitter.filter(|emitter| emitter.two_sided || surface.normal.dot(direction) < 0.0)?;
        let primitive = if matches!(object.form, Form::Analytic(..)) { 0 } else { hit.primitive };
        let tint = emitter.texture.map(|texture| self.texture_at(hits, ray, surface, texture).max(Vec3::ZERO));
        let radiance = tint.map_or(emitter.radiance, |tint| emitter.radiance * tint);
        Some((radiance, self.lights.find(EmitterKey::new(hit.entity, hits.path(hit)), primitive)))
    }

    #[inline(always)]
    fn material_at(&self, object: &Object, path: &[u32]) -> MaterialRow {
        let overrides = &self.materials.overrides;
        if overrides.is_empty() || object.material.route == Route::Interface {
            return object.material;
        }
        let row = path.iter().find_map(|&instance| *overrides.get(self.geometry.owner(instance) as usize)?);
        row.map_or(object.material, |row| self.materials.summaries[row as usize])
    }

    #[inline(always)]
    pub(crate) fn resolve(&self, hits: &Hits, ray: usize) -> Option<(Surface, &Object<'w>)> {
        let hit = &hits.hits[ray];
        let object = self.object(hit.entity)?;
        let (mut normal, mut shading_normal) = normals(object, hit);
        let mut position = Vec3A::from(hit.position);
        let material = self.material_at(object, hits.path(hit));
        let tangent =
            if material.needs_tangent { self.chart(object, hit, hits.path(hit)).tangent } else { Vec3A::ZERO };
        // The point was rounded once and will be again when it is offset. Beside that, only f64 arithmetic has erred.
        let mut error =
            2.0 * f32::EPSILON * normal.abs().dot(position.abs()) + 1e-12 * (hit.t + position.abs().element_sum());
        error += object.slack;
        for &instance in hits.path(hit).iter().rev() {
            let placement = self.geometry.placement(instance, hit.time)?;
            let (to_parent, to_local) = (placement.to_parent(), placement.to_local());
            let reach = (to_parent.matrix3.abs() * position.abs().as_dvec3()).as_vec3a();
            let stretched = to_local.transpose_mul_vec3a(normal);
            // A ray that leaves from here is rounded in the parent's space, and again on its way back in.
            error = (error + 3.0 * f32::EPSILON * normal.abs().dot(to_local.abs() * reach)) / stretched.length();
            position = to_parent.transform_point3(position.as_dvec3()).as_vec3a();
            (normal, shading_normal) = (unit(stretched)?, unit(to_local.transpose_mul_vec3a(shading_normal))?);
            error += 2.0 * f32::EPSILON * normal.abs().dot(position.abs());
        }
        let surface = Surface {
            position: position.into(),
            error,
            normal: normal.into(),
            entity: hit.entity,
            shading_normal: shading_normal.into(),
            material: material.row,
            tangent: tangent.into(),
            source: if hit.path_length == 0 { hit.source } else { Source::NONE },
        };
        Some((surface, object))
    }
}

/// The geometric normal in the space of the tree, whichever way a mesh's own normals point.
#[inline(always)]
pub(super) fn wound_normal(object: &Object, hit: &Hit) -> Vec3A {
    match object.form {
        Form::Mesh(_, _, mirror) => facet_normal(object, hit, mirror),
        _ => normals(object, hit).0,
    }
}

#[inline(always)]
fn facet_normal(object: &Object, hit: &Hit, mirror: f32) -> Vec3A {
    unit(hit.normal.into()).unwrap_or(Vec3A::Z) * (mirror * object.side)
}

/// A mesh's own normal at a hit, of any length, in the space of the tree.
#[inline(always)]
pub(super) fn smooth_normal(object: &Object, hit: &Hit) -> Option<Vec3A> {
    let Form::Mesh(mesh, ..) = object.form else { return None };
    Some(object.to_normal * blend(corners(mesh, mesh.normals(), hit)?, hit))
}

/// The geometric and the shading normal, in the space of the tree.
#[inline(always)]
fn normals(object: &Object, hit: &Hit) -> (Vec3A, Vec3A) {
    match object.form {
        Form::Mesh(_, _, mirror) => {
            let normal = facet_normal(object, hit, mirror);
            let Some(smooth) = smooth_normal(object, hit).and_then(unit) else { return (normal, normal) };
            (normal * 1f32.copysign(normal.dot(smooth)), smooth)
        }
        Form::Analytic(shape, to_local) => {
            unsmoothed(object, to_local, shape.normal(to_local.transform_point3(hit.position.as_dvec3())))
        }
        Form::Faceted(shape, to_local) => unsmoothed(object, to_local, shape.normal(hit.primitive)),
    }
}

/// The same from a normal in the shape's own space.
#[inline(always)]
fn unsmoothed(object: &Object, to_local: &DAffine3, normal: DVec3) -> (Vec3A, Vec3A) {
    let normal = (to_local.matrix3.transpose() * normal).normalize_or(DVec3::Z).as_vec3a() * object.side;
    (normal, normal)
}
