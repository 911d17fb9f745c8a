//! The stage that scatters paths at surfaces, eight hits of one material model at a time.

use std::mem::offset_of;

use super::Batch;
use super::path::{Draw, PathLanes, RayLanes, mis_weight};
use super::roulette::PATH_LEVEL;
use crate::Surface;
use crate::accel::Visibility;
use crate::light::{LightSample, Receiver};
use crate::material::{Bsdf, Model, Parameters, Response, Scatter};
use crate::math::lanes::*;
use crate::math::simd::dispatch;

/// Eight points that rays leave from.
pub(super) struct Exit<S: Simd> {
    pub position: V3<S>,
    error: F<S>,
    /// Of the geometry, on the side that the path came from.
    normal: V3<S>,
    transmits: M<S>,
    pub source: U<S>,
    time: U<S>,
}

impl<S: Simd> Exit<S> {
    #[inline(always)]
    pub fn from_surface(rows: &Rows<S, Surface>, ray: &RayLanes<S>, transmits: M<S>) -> Self {
        let ((position, error), (normal, _)) =
            (rows.quad(offset_of!(Surface, position)), rows.quad(offset_of!(Surface, normal)));
        let source = rows.quad(offset_of!(Surface, tangent)).1.to_bits();
        Self {
            position,
            error,
            normal: normal.flipped_by(-normal.dot(ray.direction)),
            transmits,
            source,
            time: ray.time,
        }
    }

    /// One point, on the side of it that a direction points to.
    #[inline(always)]
    pub fn on_side(s: S, surface: &Surface, side: glam::Vec3) -> Self {
        let normal = V3::splat(s, surface.normal * surface.normal.dot(side).signum());
        let open = Self::in_the_open(V3::splat(s, surface.position), U::splat(s, 0));
        Self { error: splat(s, surface.error), normal, transmits: M::splat(s, false), ..open }
    }

    /// Away from any surface.
    #[inline(always)]
    pub fn in_the_open(position: V3<S>, time: U<S>) -> Self {
        let s = time.simd;
        Self {
            position,
            error: splat(s, 0.0),
            normal: V3::zero(s),
            transmits: M::splat(s, true),
            source: U::splat(s, 0),
            time,
        }
    }

    /// The origin for a ray in this direction.
    #[inline(always)]
    pub fn leave(&self, direction: V3<S>) -> V3<S> {
        self.position + self.normal * self.error.copysign(self.normal.dot(direction))
    }

    /// Shading normals can send a direction through a surface that lets no light through.
    #[inline(always)]
    fn does_not_leak(&self, direction: V3<S>) -> M<S> {
        self.transmits | self.normal.dot(direction).simd_gt(0.0)
    }
}

/// Eight hits, with the shading frame turned to the side that the paths came from.
pub(super) struct Vertex<S: Simd> {
    pub exit: Exit<S>,
    basis: Basis<S>,
    pub wo: V3<S>,
    pub bsdf: Bsdf<S>,
    /// The lanes with a soft bump. There the part of a lobe that points into the surface comes out on the opposite side.
    soft: Option<M<S>>,
}

impl<S: Simd> Vertex<S> {
    #[inline(always)]
    pub fn receiver(&self) -> Receiver<S> {
        let normal = match self.soft {
            Some(soft) => V3::pick(soft, self.exit.normal, self.basis.z),
            None => self.basis.z,
        };
        Receiver { position: self.exit.position, normal: normal.only(!self.exit.transmits) }
    }

    #[inline(always)]
    pub fn eval(&self, direction: V3<S>) -> Response<S> {
        let mut wi = self.basis.to_local(direction);
        if let Some(soft) = self.soft {
            wi = V3::pick(soft & wi.z.simd_lt(0.0), -wi, wi);
        }
        self.bsdf.eval(self.wo, wi)
    }

    /// What a light adds where no bounce ray looks for it.
    #[inline(always)]
    pub fn value(&self, direction: V3<S>, highlight_tint: glam::Vec3) -> V3<S> {
        match &self.bsdf {
            Bsdf::Classic(lanes) => {
                lanes.value(self.wo, self.basis.to_local(direction), V3::splat(direction.token(), highlight_tint))
            }
            _ => self.eval(direction).value,
        }
    }

    /// With its direction in world space.
    #[inline(always)]
    pub fn sample(&self, path: &PathLanes<S>) -> Scatter<S> {
        let square = path.sampler.square(path.dimension(Draw::Direction));
        let has_one_lobe = matches!(self.bsdf, Bsdf::Diffuse(_));
        let choice = if has_one_lobe { square[0] } else { path.sampler.line(path.dimension(Draw::Lobe)) };
        let mut scatter = self.in_world(self.bsdf.sample(self.wo, square, choice));
        if let Some(soft) = self.soft {
            let turns = soft & scatter.density.simd_lt(f32::INFINITY) & !self.exit.does_not_leak(scatter.wi);
            scatter.wi = V3::pick(turns, -scatter.wi, scatter.wi);
        }
        scatter
    }

    #[inline(always)]
    pub fn in_world(&self, scatter: Scatter<S>) -> Scatter<S> {
        let wi = self.basis.to_world(scatter.wi);
        // A matte bounce does not inherit the rounding of the ray before it.
        Scatter { wi: if matches!(self.bsdf, Bsdf::Diffuse(_)) { wi } else { wi.normalize() }, ..scatter }
    }
}

impl Batch<'_> {
    /// Wherever [`trace`](Self::trace) left a path: adds the light from one sampled light if its shadow ray is clear,
    /// and gives the path a new ray by its material or medium. Paths that escaped, reached the depth limit or lost
    /// at roulette end.
    pub fn scatter(&mut self) {
        self.shade_all();
        self.keep_promises();
        self.advance();
    }

    /// Leaves the shadow rays and the next rays in their queues.
    pub(super) fn shade_all(&mut self) {
        self.apply_textures();
        self.add_ambient();
        for &model in Model::ALL {
            let indices = std::mem::take(&mut self.by_model[model as usize]);
            dispatch!(self.frame.simd(), s => self.shade(s, model, &indices));
            self.by_model[model as usize] = indices;
        }
        let indices = std::mem::take(&mut self.in_media);
        dispatch!(self.frame.simd(), s => self.shade_media(s, &indices));
        self.in_media = indices;
    }

    #[simd]
    fn shade<S: Simd>(&mut self, s: S, model: Model, indices: &[u32]) {
        // The commonest model gets a copy of its own, whose state stays in registers.
        match model {
            Model::Diffuse => self.shade_groups(s, Model::Diffuse, indices),
            _ => self.shade_groups(s, model, indices),
        }
    }

    #[inline(always)]
    fn shade_groups<S: Simd>(&mut self, s: S, model: Model, indices: &[u32]) {
        for (group, mask) in groups(s, indices) {
            let (vertex, mut path) = self.vertex(s, model, &group);
            if vertex.bsdf.spreads().any_true()
                && let Some(light) = self.sample_light(&path, &vertex.receiver())
            {
                self.promise(&vertex.exit, &path, &light, path.thin_out(vertex.eval(light.direction)), mask);
            }
            let scatter = vertex.sample(&path);
            if let Some(soft) = vertex.soft {
                // Only lights reach the far side of a slope, so a ray that leaves there is its path's last.
                let is_last = soft & vertex.basis.z.dot(scatter.wi).simd_lt(0.0);
                path.depth = is_last.select(U::splat(s, self.settings.max_depth.saturating_sub(1)), path.depth);
            }
            self.bounce(&vertex.exit, &path, &scatter, mask);
        }
    }

    #[inline(always)]
    pub(super) fn vertex<S: Simd>(&self, s: S, model: Model, group: &[u32; LANES]) -> (Vertex<S>, PathLanes<S>) {
        let (rows, ray) = (Rows::new(s, &self.surfaces, group), RayLanes::load(&Rows::new(s, &self.queue.rays, group)));
        let (shading_normal, material) = rows.quad(offset_of!(Surface, shading_normal));
        let (tangent, facing) = (rows.quad(offset_of!(Surface, tangent)).0, -shading_normal.dot(ray.direction));
        let up = shading_normal.flipped_by(facing);
        let basis =
            if tangent.abs().sum().simd_gt(0.0).any_true() { Basis::along(up, tangent) } else { Basis::around(up) };
        let wo = basis.to_local(-ray.direction);
        let parameters = Rows::new(s, &self.parameters, &material.to_bits());
        let bsdf = Bsdf::load(model, &parameters, facing.simd_ge(0.0));
        let exit = Exit::from_surface(&rows, &ray, bsdf.transmits());
        let mut soft = None;
        if self.frame.materials.has_soft_bumps && model.is_matte() {
            soft = Some(parameters.quad(16 * Parameters::SOFT_BUMP).1.simd_gt(0.0) & !exit.transmits);
        }
        let vertex = Vertex { exit, basis, wo: V3 { z: wo.z.max(1e-6), ..wo }, bsdf, soft };
        let path = PathLanes { normal: vertex.receiver().normal, ..PathLanes::load(&Rows::new(s, &self.paths, group)) };
        (vertex, path)
    }

    /// `None` in a scene without lights to sample.
    #[inline(always)]
    pub(super) fn sample_light<S: Simd>(&self, path: &PathLanes<S>, receiver: &Receiver<S>) -> Option<LightSample<S>> {
        if self.frame.lights.len() == 0 {
            return None;
        }
        let (square, jitter) =
            (path.sampler.square(path.dimension(Draw::Light)), path.sampler.independent(path.dimension(Draw::Jitter)));
        Some(self.frame.sample_lights(jitter.simd, receiver, square, jitter))
    }

    /// Queues a shadow ray for each light sample that would add something.
    #[inline(always)]
    pub(super) fn promise<S: Simd>(
        &mut self,
        exit: &Exit<S>,
        path: &PathLanes<S>,
        light: &LightSample<S>,
        response: Response<S>,
        mask: M<S>,
    ) {
        let mut radiance = path.throughput * response.value * light.weight;
        if !self.frame.shadows_differ {
            radiance = radiance * mis_weight(light.density, response.density);
        }
        let mask =
            mask & radiance.sum().simd_gt(0.0) & radiance.sum().is_finite() & exit.does_not_leak(light.direction);
        let origin = exit.leave(light.direction);
        let direction = V3::pick(light.is_distant, light.direction, light.target - origin);
        let ray = RayLanes {
            origin,
            direction,
            t_max: pick(light.is_distant, f32::INFINITY, 1.0 - 4.0 * f32::EPSILON),
            time: exit.time,
        };
        ray.push(&mut self.shadow_queue, Visibility::SHADOW, exit.source, mask);
        push_words(&mut self.shadow_queue.targets, mask, light.flat_emitter);
        push_lanes(&mut self.promises, mask, [radiance.to_rows(F::from_bits(path.slot))]);
    }

    /// Queues the next ray of each path that survives roulette.
    #[inline(always)]
    pub(super) fn bounce<S: Simd>(&mut self, exit: &Exit<S>, path: &PathLanes<S>, scatter: &Scatter<S>, mask: M<S>) {
        if self.frame.shadows_differ {
            self.promise_sky(mask.token(), exit, path, scatter, mask);
        }
        self.bounce_above(PATH_LEVEL, exit, path, scatter, mask);
    }

    /// Looks for the uniform sky with a shadow ray in a sampled direction, unless that is perfectly sharp.
    #[simd]
    pub(super) fn promise_sky<S: Simd>(
        &mut self,
        s: S,
        exit: &Exit<S>,
        path: &PathLanes<S>,
        scatter: &Scatter<S>,
        mask: M<S>,
    ) {
        let sky = LightSample::distant(scatter.wi, V3::splat(s, self.frame.lights.sky), splat(s, f32::INFINITY));
        let response = Response { value: scatter.weight, density: scatter.density };
        self.promise(exit, path, &sky, response, mask & scatter.density.simd_lt(f32::INFINITY));
    }

    #[inline(always)]
    pub(super) fn bounce_above<S: Simd>(
        &mut self,
        level: f32,
        exit: &Exit<S>,
        path: &PathLanes<S>,
        scatter: &Scatter<S>,
        mask: M<S>,
    ) {
        let (s, direction) = (mask.token(), scatter.wi);
        let (next, survives) = path.bounced(scatter, level, mask);
        let mask = survives & (next.throughput.sum() + direction.sum()).is_finite() & exit.does_not_leak(direction);
        let is_last = M::splat(s, self.stops_after_spreading) & scatter.density.simd_lt(f32::INFINITY);
        let depth = is_last.select(U::splat(s, self.settings.max_depth), next.depth);
        PathLanes { depth, ..next }.push(&mut self.next_paths, mask);
        let ray =
            RayLanes { origin: exit.leave(direction), direction, t_max: splat(s, f32::INFINITY), time: exit.time };
        ray.push(&mut self.next_queue, Visibility::BOUNCE, exit.source, mask);
    }
}
