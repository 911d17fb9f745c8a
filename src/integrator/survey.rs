//! The stage that describes what camera rays see first, for the layers beside the colour.

use bytemuck::Zeroable;
use glam::{Vec2, Vec3};

use super::{Batch, Lens};
use crate::frame::SURE_OF_HOLES;
use crate::material::{Bsdf, Model, share};
use crate::math::lanes::*;
use crate::math::set_bits;
use crate::math::simd::dispatch;

/// Samples of a scattering function whose mean is its albedo.
const ALBEDO_STEPS: u32 = 16;

/// All zero where a ray hit nothing.
#[derive(Clone, Copy, Zeroable)]
pub struct Sighting {
    pub is_hit: bool,
    pub depth: f32,
    pub distance: f32,
    pub position: Vec3,
    pub uv: Vec2,
    /// The row, before any mix is settled.
    pub material: u32,
    pub normal: Vec3,
    pub albedo: Vec3,
}

impl Batch<'_> {
    /// Follows [`start`](Self::start). The rays see through media, and every cut-out that is less than half solid.
    pub(crate) fn survey(&mut self, lens: &Lens, wants_shading: bool, sightings: &mut Vec<Sighting>) {
        self.queue.rays.iter_mut().for_each(|ray| ray.tag |= u32::from(SURE_OF_HOLES.bits()));
        self.sees_through_media = true;
        self.trace();
        sightings.clear();
        sightings.extend((0..self.paths.len()).map(|path| self.sighting(lens, path).unwrap_or(Sighting::zeroed())));
        if !wants_shading {
            return;
        }
        self.apply_textures();
        for &model in Model::ALL {
            dispatch!(self.frame.simd(), s => self.find_albedos(s, model, sightings));
        }
        for (path, sighting) in sightings.iter_mut().enumerate().filter(|(_, sighting)| sighting.is_hit) {
            let (surface, ray) = (&self.surfaces[path], &self.queue.rays[path]);
            sighting.normal = surface.shading_normal * -1f32.copysign(surface.normal.dot(ray.direction));
            sighting.albedo *= self.paths[path].throughput;
        }
    }

    fn sighting(&self, lens: &Lens, path: usize) -> Option<Sighting> {
        let (hit, ray) = (self.hits.get(path)?, &self.queue.rays[path]);
        let surface = self.frame.object(hit.entity).and(self.surfaces.get(path))?;
        // Behind an interface, a hit is measured from there.
        let distance = if self.frame.has_volumes { surface.position.distance(ray.origin) } else { hit.t };
        Some(Sighting {
            is_hit: true,
            depth: distance * lens.view.depth_per_distance(ray.direction),
            distance,
            position: (surface.position.as_dvec3() + self.frame.origin()).as_vec3(),
            uv: self.frame.uv(hit),
            material: surface.material,
            ..Sighting::zeroed()
        })
    }

    #[simd]
    fn find_albedos<S: Simd>(&self, s: S, model: Model, sightings: &mut [Sighting]) {
        for (group, mask) in groups(s, &self.by_model[model as usize]) {
            let rows = Rows::new(s, &self.parameters, &group.map(|index| self.surfaces[index as usize].material));
            let mut albedo = rows.quad(0).0;
            if !model.starts_with_its_color() {
                albedo = head_on_albedo(s, &Bsdf::load(model, &rows, M::splat(s, true)));
            }
            let albedo = share(albedo.only(albedo.sum().is_finite()));
            set_bits(mask.to_bitmask()).for_each(|lane| sightings[group[lane] as usize].albedo = albedo.lane(lane));
        }
    }
}

/// What is reflected and let through, by fixed samples so that it has no noise.
#[inline(always)]
fn head_on_albedo<S: Simd>(s: S, bsdf: &Bsdf<S>) -> V3<S> {
    let mut sum = V3::zero(s);
    for step in 0..ALBEDO_STEPS {
        let stratum = |turn: u32| splat(s, ((step * turn % ALBEDO_STEPS) as f32 + 0.5) / ALBEDO_STEPS as f32);
        let scatter = bsdf.sample(V3::splat(s, Vec3::Z), [stratum(1), stratum(7)], stratum(3));
        sum = sum + scatter.weight * square(scatter.eta);
    }
    sum * splat(s, 1.0 / ALBEDO_STEPS as f32)
}
