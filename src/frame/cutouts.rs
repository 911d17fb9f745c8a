//! The alpha test, and the culling of backs.

use glam::{Vec3, Vec3A};
use hecs::{Entity, World};

use super::surface::wound_normal;
use super::{Frame, Object, SURE_OF_HOLES};
use crate::accel::{Cutouts, Hit, Ray, Visibility};
use crate::error::ensure;
use crate::math::lanes::*;
use crate::math::simd::dispatch;
use crate::sampler::hash64;
use crate::scene::describe;
use crate::texture::{TexturePoint, Textures};
use crate::{Input, Opacity, Result, ShadowOpacity, ShadowTint};

/// Faces that are closer than this share of their shape's size are the two sides of one sheet.
pub const COINCIDENT: f32 = 1e-4;

/// Finds the holes in a frame's shapes. Textures are read without a footprint, so that all rays agree.
pub struct Holes<'f>(pub &'f Frame<'f>);

pub fn check(world: &World, textures: &Textures) -> Result<()> {
    for (entity, opacity, shadow) in &mut world.query::<(Entity, Option<&Opacity>, Option<&ShadowOpacity>)>() {
        for input in opacity.map(|opacity| opacity.amount).into_iter().chain(shadow.map(|shadow| shadow.0)) {
            let valid = input.texture().is_none_or(|texture| textures.contains(texture))
                && input.constant().is_none_or(Vec3::is_finite);
            ensure!(valid, "the opacity of {} is neither a number nor a texture", describe(world, entity));
        }
    }
    for (entity, ShadowTint(tint)) in &mut world.query::<(Entity, &ShadowTint)>() {
        let valid = tint.is_finite() && tint.min_element() >= 0.0;
        ensure!(valid, "the shadow tint of {} must be finite and not negative", describe(world, entity));
    }
    Ok(())
}

impl Cutouts for Holes<'_> {
    fn retain_solid(&mut self, rays: &[Ray], paths: &[u32], candidates: &mut Vec<(u32, Hit)>) {
        let frame = self.0;
        candidates.retain(|(ray, hit)| !frame.culls(&rays[*ray as usize], hit, paths));
        let has_holes = |object: &Object| object.opacity.is_some() || object.shadow_opacity.is_some();
        if !candidates.iter().any(|(_, hit)| frame.object(hit.entity).is_some_and(has_holes)) {
            return;
        }
        let textures = |(_, hit): &(u32, Hit)| {
            let inputs = frame.object(hit.entity).map(|object| {
                (object.opacity.map(|opacity| opacity.amount), object.shadow_opacity.map(|shadow| shadow.0))
            });
            inputs.map(|(opacity, shadow)| {
                [opacity, shadow].map(|input| input.map(|input| input.texture().ok_or(hit.entity)))
            })
        };
        candidates.sort_unstable_by_key(textures);
        for group in candidates.chunk_by_mut(|a, b| textures(a) == textures(b)).flat_map(|run| run.chunks_mut(LANES)) {
            dispatch!(frame.simd(), s => frame.punch(s, rays, paths, group));
        }
        candidates.retain(|(_, hit)| !hit.is_miss());
    }
}

impl Frame<'_> {
    /// Whether a ray passes through a hit because it is on a back. A shadow ray does only if it starts on that sheet.
    #[inline]
    fn culls(&self, ray: &Ray, hit: &Hit, paths: &[u32]) -> bool {
        let Some(object @ &Object { culling: Some(margin), .. }) = self.object(hit.entity) else { return false };
        let inwards = |direction, &instance| Some(self.geometry.placement(instance, hit.time)?.to_local() * direction);
        let direction = path_of(hit, paths).iter().try_fold(Vec3A::from(ray.direction), inwards);
        let approach = direction.map_or(0.0, |direction| direction.dot(wound_normal(object, hit)));
        approach > 0.0 && (ray.kind().intersects(Visibility::CAMERA | Visibility::BOUNCE) || approach * hit.t < margin)
    }

    /// Turns those of up to eight hits that are holes into misses. They all have the same opacity inputs.
    #[simd]
    fn punch<S: Simd>(&self, s: S, rays: &[Ray], paths: &[u32], group: &mut [(u32, Hit)]) {
        let path = |hit: &Hit| path_of(hit, paths);
        let mut point = TexturePoint::at(V3::zero(s), V3::zero(s), [splat(s, 0.0); 2]);
        for (lane, (ray, hit)) in group.iter().enumerate() {
            let ray = &rays[*ray as usize];
            let normal = self.object(hit.entity).and_then(|object| self.world_normal(object, hit, path(hit)));
            point
                .position
                .set_lane(lane, if hit.path_length == 0 { hit.position } else { ray.origin + ray.direction * hit.t });
            point.normal.set_lane(lane, normal.unwrap_or_default().into());
            point.set_vertex_values(lane, self.vertex_values(hit));
            (point.uv[0][lane], point.uv[1][lane]) = self.uv(hit).into();
        }
        let Some(Object { opacity, shadow_opacity, .. }) = self.object(group[0].1.entity) else { return };
        let amounts = self.number(s, opacity.map(|opacity| opacity.amount), &point);
        let shadows = self.number(s, shadow_opacity.map(|shadow| shadow.0), &point);
        for (lane, (ray, hit)) in group.iter_mut().enumerate() {
            let (ray, opacity) = (&rays[*ray as usize], self.object(hit.entity).and_then(|object| object.opacity));
            let solid = opacity.map_or(1.0, |opacity| opacity.chance(amounts[lane]));
            let lets_shadows_through = shadows[lane] <= 0.0 && ray.kind() == Visibility::SHADOW;
            let is_sure = ray.kind().contains(SURE_OF_HOLES);
            let passes =
                if is_sure { solid < 0.5 } else { solid <= 0.0 || solid < 1.0 && chance(ray, hit, path(hit)) >= solid };
            if lets_shadows_through || passes {
                *hit = Hit::MISS;
            }
        }
    }

    #[inline(always)]
    fn number<S: Simd>(&self, s: S, input: Option<Input>, point: &TexturePoint<S>) -> F<S> {
        match input {
            None => splat(s, 1.0),
            Some(Input::Constant(amount)) => splat(s, amount.x),
            Some(Input::Texture(texture)) => self.textures.eval(s, texture, point).x,
        }
    }
}

#[inline(always)]
fn path_of<'p>(hit: &Hit, paths: &'p [u32]) -> &'p [u32] {
    &paths[hit.path_start as usize..][..hit.path_length as usize]
}

/// A uniform number that depends only on the ray and the primitive, so one that is met twice answers the same.
fn chance(ray: &Ray, hit: &Hit, path: &[u32]) -> f32 {
    let line = [ray.origin, ray.direction];
    let words = bytemuck::cast_slice::<_, u32>(&line).iter().chain([&hit.entity, &hit.primitive]).chain(path);
    (words.fold(0, |hash, &word| hash64(hash ^ u64::from(word))) >> 40) as f32 / 16_777_216.0
}
