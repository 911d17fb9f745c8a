//! Whitted's ray tracer: every light at every hit, and both of the perfectly sharp rays.

use std::mem::replace;

use glam::Vec3;

use super::Batch;
use super::differentials::Differential;
use super::path::{Draw, Path, PathLanes, RayQueue};
use super::radiosity::Viewer;
use super::shade::Vertex;
use super::volumes::Surroundings;
use crate::Ray;
use crate::accel::Source;
use crate::light::LightSample;
use crate::material::{Bsdf, Model, Response, Scatter};
use crate::math::lanes::*;
use crate::math::simd::dispatch;
use crate::radiosity::Progress;

/// Shadow rays are traced once this many wait, so that they fit a stream under any number of lights.
const MAX_WAITING: usize = 4000;
/// Only rays that are fainter than this play roulette.
const FAINT: f32 = 1.0 / 512.0;
/// From this depth on, one of a hit's two rays is chosen. Bright glass would otherwise double the rays for ever.
const BRANCHING_DEPTH: u32 = 10;

/// The second ray of a hit, which waits until its sample's first has ended.
pub struct Branch {
    path: Path,
    ray: Ray,
    source: Source,
    differential: Option<(Differential, f32)>,
    surroundings: Option<Surroundings>,
}

impl Batch<'_> {
    pub(super) fn run_whitted(&mut self, mut viewer: Option<Viewer>) {
        // A sample leaves at most one branch at each depth, so the stack is bounded.
        let (mut stack, mut busy) = (Vec::new(), Vec::new());
        while !self.is_empty() {
            self.trace();
            self.add_emission();
            viewer.iter_mut().for_each(|viewer| viewer.look_up(self));
            self.apply_textures();
            self.add_ambient();
            for &model in Model::ALL {
                let indices = std::mem::take(&mut self.by_model[model as usize]);
                dispatch!(self.frame.simd(), s => self.branch(s, model, &indices, viewer.as_ref()));
                self.by_model[model as usize] = indices;
            }
            self.keep_promises();
            self.take_turns(&mut stack, &mut busy);
            self.advance();
        }
    }

    /// Leaves each sample one next ray: the first of its new ones, or else the last that it put on the stack.
    fn take_turns(&mut self, stack: &mut Vec<Branch>, busy: &mut Vec<bool>) {
        busy.clear();
        busy.resize(self.radiance.len(), false);
        let (RayQueue { rays, sources, .. }, paths, mut kept) = (&mut self.next_queue, &mut self.next_paths, 0);
        for at in 0..paths.len() {
            let (path, ray, source) = (paths[at], rays[at], sources[at]);
            let slot = path.slot as usize;
            if replace(&mut busy[slot], true) {
                let (differential, surroundings) = (
                    self.differentials.get(slot).copied().zip(self.widths.get(slot).copied()),
                    self.surroundings.get(slot).copied(),
                );
                stack.push(Branch { path, ray, source, differential, surroundings });
            } else {
                (paths[kept], rays[kept], sources[kept]) = (path, ray, source);
                kept += 1;
            }
        }
        paths.truncate(kept);
        rays.truncate(kept);
        sources.truncate(kept);
        stack.reverse();
        for branch in stack.extract_if(.., |branch| !replace(&mut busy[branch.path.slot as usize], true)) {
            let slot = branch.path.slot as usize;
            branch.differential.into_iter().for_each(|saved| (self.differentials[slot], self.widths[slot]) = saved);
            branch.surroundings.into_iter().for_each(|surroundings| self.surroundings[slot] = surroundings);
            paths.push(branch.path);
            rays.push(branch.ray);
            sources.push(branch.source);
        }
        stack.reverse();
    }

    #[simd]
    fn branch<S: Simd>(&mut self, s: S, model: Model, indices: &[u32], viewer: Option<&Viewer>) {
        for (group, mask) in groups(s, indices) {
            let (vertex, path) = self.vertex(s, model, &group);
            match viewer {
                Some(viewer) => {
                    viewer.reflect(s, self, &group, &vertex, &path, mask);
                    self.add_what_is_not_stored(s, &viewer.solution.progress, &vertex, &path, mask);
                }
                None if vertex.bsdf.spreads().any_true() => self.ask_all_lights(s, &vertex, &path, mask),
                None => {}
            }
            let mut rays = vertex.bsdf.sharp(vertex.wo);
            let is_deep = path.depth.simd_ge(BRANCHING_DEPTH);
            if is_deep.any_true() {
                let share = ratio(rays[0].weight.sum(), rays[0].weight.sum() + rays[1].weight.sum());
                let takes_first = path.sampler.line(path.dimension(Draw::Lobe)).simd_lt(share);
                rays[0] = rays[0].chosen(pick(is_deep, pick(takes_first, share, 0.0), 1.0));
                rays[1] = rays[1].chosen(pick(is_deep, pick(takes_first, splat(s, 0.0), 1.0 - share), 1.0));
            }
            for scatter in rays {
                let mask = mask & (path.throughput * scatter.weight).max_element().simd_gt(self.settings.cutoff);
                if mask.any_true() {
                    self.bounce_above(FAINT, &vertex.exit, &path, &vertex.in_world(scatter), mask);
                }
            }
        }
    }

    #[inline(always)]
    fn ask_all_lights<S: Simd>(&mut self, s: S, vertex: &Vertex<S>, path: &PathLanes<S>, mask: M<S>) {
        let (frame, receiver, mut dimension) = (self.frame, vertex.receiver(), path.dimension(Draw::Light));
        if frame.lights.has_unasked {
            let (square, jitter) =
                (path.sampler.square(dimension), path.sampler.independent(path.dimension(Draw::Jitter)));
            let sample = frame.lights.sample_emitter(s, frame.artwork(), &receiver, square, jitter);
            self.ask(vertex, path, sample, Vec3::ONE, mask);
            dimension += 1 << Draw::REPEAT_SHIFT;
        }
        for light in &frame.lights.asked {
            let mut square = [splat(s, 0.5); 2];
            if light.has_extent {
                square = path.sampler.square(dimension);
                dimension += 1 << Draw::REPEAT_SHIFT;
            }
            let sample = frame.sample_one_light(s, light.index, &receiver, square);
            self.ask(vertex, path, sample, light.highlight_tint, mask);
        }
        if frame.lights.sky != Vec3::ZERO {
            self.promise_sky(s, &vertex.exit, path, &vertex.sample(path), mask);
        }
    }

    /// What a radiosity solution is too coarse for: lights without a size, and lobes that are narrower than a cell.
    #[simd]
    fn add_what_is_not_stored<S: Simd>(
        &mut self,
        s: S,
        solved: &Progress,
        vertex: &Vertex<S>,
        path: &PathLanes<S>,
        mask: M<S>,
    ) {
        let frame = self.frame;
        for light in frame.lights.asked.iter().filter(|light| solved.traces_sharp_lights && !light.has_extent) {
            let sample = frame.sample_one_light(s, light.index, &vertex.receiver(), [splat(s, 0.5); 2]);
            self.ask(vertex, path, sample, Vec3::ONE, mask);
        }
        if !matches!(vertex.bsdf, Bsdf::Diffuse(_)) {
            let (scatter, sharp) = (vertex.sample(path), splat(s, f32::INFINITY));
            let is_narrow =
                scatter.density.simd_gt(solved.settings.hemisphere.narrow_density()) & scatter.density.simd_lt(sharp);
            let is_shallow = path.depth.simd_lt(BRANCHING_DEPTH);
            self.bounce_above(
                FAINT,
                &vertex.exit,
                path,
                &Scatter { density: sharp, ..scatter },
                mask & is_narrow & is_shallow,
            );
        }
    }

    /// No bounce ray looks for lights here, so each sample counts in full.
    #[inline(always)]
    fn ask<S: Simd>(&mut self, vertex: &Vertex<S>, path: &PathLanes<S>, light: LightSample<S>, tint: Vec3, mask: M<S>) {
        let s = mask.token();
        let response = Response { value: vertex.value(light.direction, tint), density: splat(s, 0.0) };
        self.promise(&vertex.exit, path, &LightSample { density: splat(s, f32::INFINITY), ..light }, response, mask);
        if self.promises.len() >= MAX_WAITING {
            self.keep_promises();
        }
    }
}
