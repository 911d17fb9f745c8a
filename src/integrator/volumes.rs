//! The stages for media and for interfaces, the surfaces that only bound them. Other scenes skip them.

use glam::{Vec3, Vec3A};

use super::Batch;
use super::path::{Draw, PathLanes, RayLanes};
use super::shade::Exit;
use crate::accel::{Hit, Hits, Ray};
use crate::frame::{Frame, Holes, INTERFACES, Route};
use crate::light::Receiver;
use crate::material::{Response, Scatter};
use crate::math::lanes::*;
use crate::medium::{phase, sample_phase};
use crate::sampler::hash64;
use crate::{Medium, Surface};

/// A ray that crosses more interfaces than this on one stretch ends there.
const MAX_CROSSINGS: u32 = 1000;

/// The media around a sample's last vertex, as rows of the frame's table.
#[derive(Clone, Copy)]
pub struct Surroundings {
    normal: Vec3,
    /// In front and behind.
    sides: [u32; 2],
}

impl Surroundings {
    pub fn all(medium: u32) -> Self {
        Self { normal: Vec3::ZERO, sides: [medium; 2] }
    }

    fn towards(&self, direction: Vec3) -> u32 {
        self.sides[usize::from(self.normal.dot(direction) < 0.0)]
    }

    /// At a surface that was reached through a medium.
    fn at(frame: &Frame, surface: &Surface, medium: u32) -> Self {
        Self {
            normal: surface.normal,
            sides: frame.object(surface.entity).and_then(|object| object.media).unwrap_or([medium; 2]),
        }
    }
}

/// A ray that goes on behind an interface, for the path or the shadow ray with this index.
#[derive(Default)]
pub struct Onward {
    owners: Vec<(u32, u32)>,
    rays: Vec<Ray>,
    hits: Hits,
}

impl Onward {
    /// `medium` is the one behind the interface.
    fn push(&mut self, owner: u32, medium: u32, ray: Ray) {
        self.owners.push((owner, medium));
        self.rays.push(ray);
    }
}

/// The same ray from behind a surface on.
fn behind(ray: &Ray, hit: &Hit, surface: &Surface) -> Ray {
    Ray { origin: surface.ray(ray.direction, ray.kind()).origin, t_max: ray.t_max - hit.t, ..*ray }
}

impl Batch<'_> {
    /// Takes each path from its first hit on through interfaces and media, to the surface or the point in a medium
    /// where it scatters. Its ray keeps its origin, which weighing the light that it finds depends on.
    pub(super) fn cross_volumes(&mut self) {
        let [mut current, mut next] = std::mem::take(&mut self.onward);
        self.surfaces.resize(self.surfaces.len().max(self.paths.len()), bytemuck::Zeroable::zeroed());
        self.scatters.clear();
        self.scatters.resize(self.paths.len(), false);
        for index in 0..self.paths.len() {
            let ray = self.queue.rays[index];
            let medium = self.surroundings[self.paths[index].slot as usize].towards(ray.direction);
            self.end_stretch(index, &ray, medium, 0, &mut next);
        }
        for crossing in 1..=MAX_CROSSINGS {
            if !self.trace_onward(&mut current, &mut next) {
                break;
            }
            self.counts.bounce += current.rays.len() as u64;
            for (at, (&(index, medium), ray)) in current.owners.iter().zip(&current.rays).enumerate() {
                let hit = current.hits.hits[at];
                self.hits.hits[index as usize] = Hit { path_start: self.hits.paths.len() as u32, ..hit };
                self.hits.paths.extend_from_slice(current.hits.path(&hit));
                self.end_stretch(index as usize, ray, medium, crossing, &mut next);
            }
        }
        next.owners.clear();
        next.rays.clear();
        self.onward = [current, next];
    }

    /// Makes the waiting rays the current ones and traces them. `false` if there are none.
    fn trace_onward(&mut self, current: &mut Onward, next: &mut Onward) -> bool {
        std::mem::swap(current, next);
        next.owners.clear();
        next.rays.clear();
        self.tracer.closest(&self.frame.geometry, &mut Holes(self.frame), current.rays[..].into(), &mut current.hits);
        !current.rays.is_empty()
    }

    fn end_stretch(&mut self, index: usize, ray: &Ray, medium: u32, crossing: u32, next: &mut Onward) {
        let (frame, path) = (self.frame, &mut self.paths[index]);
        let (hit, slot) = (self.hits.hits[index], path.slot as usize);
        if medium != 0 && !self.sees_through_media {
            let key = hash64(bytemuck::cast(path.sample)) ^ (u64::from(path.depth) << 32 | u64::from(crossing));
            let uniforms = [hash64(key), hash64(!key)].map(|bits| (bits >> 40) as f32 / 16_777_216.0);
            let flight = frame.media[medium as usize].fly(hit.t, path.throughput, uniforms);
            self.radiance[slot] += Vec3A::from(path.throughput * flight.glow);
            path.throughput *= flight.weight;
            if let Some(distance) = flight.scatters_at {
                self.surfaces[index].position = ray.origin + ray.direction * distance;
                (self.hits.hits[index], self.scatters[index], self.surroundings[slot]) =
                    (Hit::MISS, true, Surroundings::all(medium));
                return;
            }
        }
        let Some((surface, object)) = frame.resolve(&self.hits, index) else { return };
        self.surroundings[slot] = Surroundings::at(frame, &surface, medium);
        if object.material.route == Route::Interface {
            next.push(index as u32, self.surroundings[slot].towards(ray.direction), behind(ray, &hit, &surface));
        }
    }

    /// Dims the promises of the clear shadow rays by the media and the shadow tints on their way.
    pub(super) fn dim_promises(&mut self) {
        let (frame, [mut current, mut next]) = (self.frame, std::mem::take(&mut self.onward));
        for (index, ray) in self.shadow_queue.rays.iter().enumerate().filter(|(index, _)| !self.blocked[*index]) {
            let medium = self.surroundings[self.promises[index].slot as usize].towards(ray.direction);
            next.push(
                index as u32,
                medium,
                Ray { tag: ray.tag & Ray::TIME_BITS | u32::from(INTERFACES.bits()), ..*ray },
            );
        }
        for _ in 0..MAX_CROSSINGS {
            if !self.trace_onward(&mut current, &mut next) {
                break;
            }
            for (at, (&(index, medium), ray)) in current.owners.iter().zip(&current.rays).enumerate() {
                let hit = &current.hits.hits[at];
                self.promises[index as usize].radiance *=
                    frame.media[medium as usize].transmittance(hit.t.min(ray.t_max) * ray.direction.length());
                if let Some(surface) = frame.surface(&current.hits, at) {
                    self.promises[index as usize].radiance *=
                        frame.shadow_tints.get(surface.entity as usize).unwrap_or(&Vec3::ONE);
                    next.push(
                        index,
                        Surroundings::at(frame, &surface, medium).towards(ray.direction),
                        behind(ray, hit, &surface),
                    );
                }
            }
        }
        next.owners.clear();
        next.rays.clear();
        self.onward = [current, next];
    }

    /// Scatters the paths that stopped in a medium.
    #[simd]
    pub(super) fn shade_media<S: Simd>(&mut self, s: S, indices: &[u32]) {
        for (group, mask) in groups(s, indices) {
            let path = PathLanes { normal: V3::zero(s), ..PathLanes::load(&Rows::new(s, &self.paths, &group)) };
            let ray = RayLanes::load(&Rows::new(s, &self.queue.rays, &group));
            let medium = |lane: usize| -> &Medium {
                &self.frame.media[self.surroundings[path.slot[lane] as usize].sides[0] as usize]
            };
            let anisotropy = F::from_fn(s, |lane| medium(lane).anisotropy);
            let exit = Exit::in_the_open(Rows::new(s, &self.surfaces, &group).quad(0).0, ray.time);
            if let Some(light) = self.sample_light(&path, &Receiver { position: exit.position, normal: path.normal }) {
                let density = phase(anisotropy, ray.direction.dot(light.direction));
                self.promise(&exit, &path, &light, Response { value: V3::grey(density), density }, mask);
            }
            let wi = sample_phase(anisotropy, ray.direction, path.sampler.square(path.dimension(Draw::Direction)))
                .normalize();
            let scatter = Scatter {
                wi,
                weight: V3::splat(s, Vec3::ONE),
                density: phase(anisotropy, ray.direction.dot(wi)),
                eta: splat(s, 1.0),
            };
            self.bounce(&exit, &path, &scatter, mask);
        }
    }
}
