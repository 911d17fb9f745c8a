//! Linking each cell of each face to what it sees, and gathering the light that comes straight from its sources.

use std::f32::consts::FRAC_1_PI;
use std::ops::Range;

use glam::Vec3;

use super::Preprocessor;
use super::blend::Blender;
use crate::integrator::Batch;
use crate::integrator::path::{Draw, PathLanes};
use crate::integrator::shade::Exit;
use crate::light::Receiver;
use crate::material::Response;
use crate::math::lanes::*;
use crate::math::simd::dispatch;
use crate::radiosity::{Gathered, Orientation};
use crate::sampler::{SampleId, Sampler, hash64};
use crate::{Surface, Visibility};

/// For each face.
const LIGHT_SAMPLES: usize = 64;
/// That of a face's rays along its normal, for each of its light samples. Cells send at least three times as many.
pub const RAY_DENSITY: f32 = 3.0 * FRAC_1_PI;

impl Preprocessor<'_> {
    pub(super) fn gather(&self, batch: &mut Batch, blender: &mut Blender, patches: Range<usize>) -> Gathered {
        let (progress, starts) = (&self.solution.progress, &self.layout.starts);
        let (faces, hemisphere) = (2 * patches.start as u32..2 * patches.end as u32, progress.settings.hemisphere);
        let (base, end) = (starts[faces.start as usize], starts[faces.end as usize]);
        let colors = vec![Vec3::ZERO; (end - base) as usize];
        let sharp = if progress.traces_sharp_lights { colors.clone() } else { Vec::new() };
        let mut gathered = Gathered { first_patch: patches.start, links: Vec::new(), soft: colors, sharp };
        // Takes light that is already weighted by its form factor.
        let add = |colors: &mut [Vec3], face: u32, cell: u32, light: Vec3| {
            let start = (starts[face as usize] - base) as usize;
            match self.layout.responses[face as usize / 2] {
                Some(_) => colors[start + cell as usize] += light / hemisphere.form_factor(cell % hemisphere.rings),
                None => colors[start] += light,
            }
        };

        let (per_cell, per_face) = (hemisphere.rays_per_cell(), hemisphere.rays_per_cell() * hemisphere.cells());
        batch.restart(faces.len() * per_face);
        faces.clone().for_each(|face| self.launch_cells(batch, face));
        batch.trace();
        batch.add_emission();
        if self.frame.shadows_differ {
            // That stage has left the sky to shadow rays, which cells do without.
            batch
                .escaped
                .iter()
                .for_each(|&path| batch.radiance[path as usize] += glam::Vec3A::from(self.frame.lights.sky));
        }
        gathered.links = self.links(batch, blender);
        for (face, radiance) in faces.clone().zip(batch.radiance.chunks(per_face)) {
            for (ray, &light) in radiance.iter().enumerate().filter(|(_, light)| light.element_sum() > 0.0) {
                let cell = (ray / per_cell) as u32;
                add(
                    &mut gathered.soft,
                    face,
                    cell,
                    Vec3::from(light) * (hemisphere.form_factor(cell % hemisphere.rings) / per_cell as f32),
                );
            }
        }

        if self.frame.lights.len() > 0 {
            batch.restart(faces.len() * LIGHT_SAMPLES);
            let mut samples = Vec::new();
            for face in faces.clone() {
                let normal = self.solution.patches[face as usize / 2].facing(face);
                dispatch!(self.frame.simd(), s => batch.sample_lights_at(s, &self.surfaces[face as usize / 2], normal, face, &mut samples));
            }
            batch.keep_promises();
            for (slot, (&light, (direction, is_sharp))) in batch.radiance.iter().zip(samples).enumerate() {
                let face = faces.start + (slot / LIGHT_SAMPLES) as u32;
                if light.element_sum() > 0.0 {
                    let colors =
                        if is_sharp && progress.traces_sharp_lights { &mut gathered.sharp } else { &mut gathered.soft };
                    // All of a small light in one cell would show as rings in what a mirror passes on.
                    let uniform = [0.754_877_7, 0.569_840_3].map(|step| (step * (slot % LIGHT_SAMPLES) as f32).fract());
                    add(colors, face, self.cell(face, direction, uniform), light.into());
                }
            }
        }
        gathered
    }

    /// A cell near a direction, or 0 if the face has only one colour.
    #[inline]
    fn cell(&self, face: u32, direction: Vec3, uniform: [f32; 2]) -> u32 {
        self.layout.responses[face as usize / 2].map_or(0, |_| {
            let local = Orientation::of(&self.solution.patches[face as usize / 2], face).to_local(direction);
            self.solution.progress.settings.hemisphere.cell_near(local, uniform)
        })
    }

    fn launch_cells(&self, batch: &mut Batch, face: u32) {
        let (patch, surface) = (&self.solution.patches[face as usize / 2], &self.surfaces[face as usize / 2]);
        let (hemisphere, axes, normal) =
            (self.solution.progress.settings.hemisphere, Orientation::of(patch, face), patch.facing(face));
        let (outwards, per_cell) = (surface.normal * surface.normal.dot(normal).signum(), hemisphere.rays_per_cell());
        let sample = SampleId::new(0, [face, 0], 0);
        for ray in 0..(hemisphere.cells() * per_cell) as u32 {
            let bits = hash64(u64::from(face) << 32 | u64::from(ray));
            let within = [bits >> 40, bits & 0xff_ffff].map(|bits| bits as f32 / 16_777_216.0);
            let direction = axes.to_world(hemisphere.direction(ray / per_cell as u32, within));
            // A shading normal can tilt a cell into the surface.
            let direction = direction - outwards * (2.0 * outwards.dot(direction).min(0.0));
            batch.launch(surface.ray(direction, Visibility::BOUNCE), sample.with_index(ray), Some(normal));
        }
    }

    fn links(&self, batch: &mut Batch, blender: &mut Blender) -> Vec<u32> {
        let mut seen = vec![None; batch.paths.len()];
        for (path, seen) in seen.iter_mut().enumerate() {
            match batch.face_at(&self.solution, path) {
                Some((face, point, normal)) if self.solution.faces[face as usize].is_cut != 0 => {
                    blender.add(&self.solution, path as u32, face, point, normal);
                }
                found => *seen = found.map(|found| found.0),
            }
        }
        blender.finish(batch, |terms| {
            let nearest = terms.iter().filter(|term| term.2 > 0.0).max_by(|a, b| a.2.total_cmp(&b.2));
            seen[terms[0].0 as usize] = nearest.map(|term| term.1);
        });
        let black = self.layout.starts[self.layout.starts.len() - 1];
        let link = |(face, ray): (Option<u32>, &crate::Ray)| {
            face.map_or(black, |face| self.layout.starts[face as usize] + self.cell(face, -ray.direction, [0.5; 2]))
        };
        seen.into_iter().zip(&batch.queue.rays).map(link).collect()
    }
}

impl Batch<'_> {
    /// Promises the next samples what a white surface would get, and lists their directions and whether their lights
    /// have no size.
    #[simd]
    fn sample_lights_at<S: Simd>(
        &mut self,
        s: S,
        surface: &Surface,
        normal: Vec3,
        face: u32,
        samples: &mut Vec<(Vec3, bool)>,
    ) {
        let (exit, first) = (Exit::on_side(s, surface, normal), SampleId::new(0, [face, 1], 0));
        let receiver = Receiver { position: exit.position, normal: V3::splat(s, normal) };
        for group in (0..LIGHT_SAMPLES as u32).step_by(LANES) {
            let ids: [_; LANES] = std::array::from_fn(|lane| first.with_index(group + lane as u32));
            let path = PathLanes {
                throughput: V3::splat(s, Vec3::splat((LIGHT_SAMPLES as f32).recip())),
                density: splat(s, 0.0),
                normal: receiver.normal,
                importance: splat(s, 1.0),
                sampler: Sampler::new(s, &ids),
                slot: U::load_array(s, [0, 1, 2, 3, 4, 5, 6, 7]) + samples.len() as u32,
                depth: U::splat(s, 0),
            };
            let (square, jitter) = (
                path.sampler.square(path.dimension(Draw::Light)),
                path.sampler.independent(path.dimension(Draw::Jitter)),
            );
            let light = self.frame.sample_lights(s, &receiver, square, jitter);
            let cos = receiver.normal.dot(light.direction).max(0.0);
            let response = Response { value: V3::grey(cos * FRAC_1_PI), density: cos * RAY_DENSITY };
            self.promise(&exit, &path, &light, response, M::splat(s, true));
            samples.extend((0..LANES).map(|lane| (light.direction.lane(lane), light.density[lane] == f32::INFINITY)));
        }
    }
}
