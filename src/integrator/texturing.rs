//! The stage that evaluates textures, eight hits of one material at a time.
//!
//! It settles mixes, bends normals and leaves each hit with plain parameters, so shading knows nothing of textures.

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};

use super::Batch;
use super::differentials::round_footprint;
use super::path::{Draw, PathLanes};
use super::relief::{Shading, apply_relief, keep_reflection_above};
use crate::frame::{Program, Step, TexturedSlot};
use crate::material::Model;
use crate::math::lanes::*;
use crate::math::set_bits;
use crate::math::simd::dispatch;
use crate::texture::TexturePoint;
use crate::{Input, Relief, Surface};

/// What textures need of a hit beside its [`Surface`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Detail {
    /// The derivatives of the position by the image's x and y, each with that of `u`.
    by_x: Vec3,
    u_by_x: f32,
    by_y: Vec3,
    u_by_y: f32,
    vertex_color: Vec3,
    v_by_x: f32,
    /// That by `v`. The surface's tangent is that by `u`.
    by_v: Vec3,
    v_by_y: f32,
    normal_by_u: Vec3,
    u: f32,
    normal_by_v: Vec3,
    v: f32,
    second_uv: Vec2,
    vertex_alpha: f32,
    handedness: f32,
}

impl Batch<'_> {
    /// Moves the hits on textured materials into the groups of their models.
    pub(super) fn apply_textures(&mut self) {
        dispatch!(self.frame.simd(), s => self.measure_hits(s));
        self.parameters.truncate(self.frame.materials.parameters.len());
        let mut level = 0;
        while !self.textured.is_empty() {
            let mut waiting = std::mem::take(&mut self.textured);
            waiting.sort_unstable_by_key(|&index| self.surfaces[index as usize].material);
            let mut rest = &waiting[..];
            while let Some(&first) = rest.first() {
                let row = self.surfaces[first as usize].material;
                let run = rest
                    .split_off(..rest.partition_point(|&index| self.surfaces[index as usize].material == row))
                    .unwrap_or_default();
                dispatch!(self.frame.simd(), s => self.run_program(s, row, run, level));
            }
            level += 1;
        }
    }

    /// Fills in the details of textured hits, and carries the differentials to every hit that a path goes on from.
    #[simd]
    fn measure_hits<S: Simd>(&mut self, _: S) {
        let (frame, has_differentials) = (self.frame, !self.differentials.is_empty());
        if !self.textured.is_empty() {
            self.details.resize(self.details.len().max(self.paths.len()), Detail::zeroed());
        }
        let plain = Model::ALL
            .iter()
            .zip(&self.by_model)
            .filter(|_| has_differentials)
            .map(|(&model, indices)| (Some(model), indices));
        for (model, indices) in plain.chain([(None, &self.textured)]) {
            for index in indices.iter().map(|&index| index as usize) {
                let (hit, surface, path, ray) =
                    (&self.hits.hits[index], &mut self.surfaces[index], &self.paths[index], &self.queue.rays[index]);
                let mut width = 0.0;
                if let Some(settled) = self.settled_widths.get_mut(path.slot as usize) {
                    if *settled == 0.0 {
                        *settled = self.differentials[path.slot as usize].settled_width(path).unwrap_or(0.0);
                    }
                    width = *settled;
                }
                if width > 0.0 && model.is_some() {
                    continue;
                }
                let object = frame.object(hit.entity).filter(|_| model != Some(Model::Diffuse));
                let chart = object.map(|object| frame.chart(object, hit, self.hits.path(hit)));
                let (footprint, steps) = match self.differentials.get_mut(path.slot as usize) {
                    _ if width > 0.0 => chart.as_ref().map(|chart| round_footprint(chart, width)).unwrap_or_default(),
                    Some(changes) => (
                        changes.advance(path, ray.origin.into(), ray.direction.into(), surface, chart.as_ref()),
                        changes.position,
                    ),
                    None => ([Vec2::ZERO; 2], Default::default()),
                };
                let (None, Some(chart)) = (model, chart) else { continue };
                surface.tangent = chart.tangent.into();
                let (values, bitangent) = (frame.vertex_values(hit), surface.shading_normal.cross(surface.tangent));
                self.details[index] = Detail {
                    by_x: steps[0].into(),
                    u_by_x: footprint[0].x,
                    by_y: steps[1].into(),
                    u_by_y: footprint[1].x,
                    vertex_color: values.color,
                    v_by_x: footprint[0].y,
                    // As in pbrt, a mesh with normals of its own has it square to the tangent, and as long.
                    by_v: if chart.is_smooth { bitangent } else { chart.position[1].into() },
                    v_by_y: footprint[1].y,
                    normal_by_u: chart.normal[0].into(),
                    u: chart.uv.x,
                    normal_by_v: chart.normal[1].into(),
                    v: chart.uv.y,
                    second_uv: values.second_uv,
                    vertex_alpha: values.alpha,
                    handedness: 1f32.copysign(bitangent.dot(chart.across.into())),
                };
            }
        }
    }

    #[inline(always)]
    fn load_point<S: Simd>(&self, s: S, group: &[u32; LANES]) -> (TexturePoint<S>, Shading<S>) {
        let (surfaces, details) = (Rows::new(s, &self.surfaces, group), Rows::new(s, &self.details, group));
        let ((by_x, u_by_x), (by_y, u_by_y)) =
            (details.quad(offset_of!(Detail, by_x)), details.quad(offset_of!(Detail, by_y)));
        let ((vertex_color, v_by_x), (by_v, v_by_y)) =
            (details.quad(offset_of!(Detail, vertex_color)), details.quad(offset_of!(Detail, by_v)));
        let ((normal_by_u, u), (normal_by_v, v)) =
            (details.quad(offset_of!(Detail, normal_by_u)), details.quad(offset_of!(Detail, normal_by_v)));
        let (V3 { x: second_u, y: second_v, z: vertex_alpha }, handedness) =
            details.quad(offset_of!(Detail, second_uv));
        let point = TexturePoint {
            position: surfaces.quad(offset_of!(Surface, position)).0,
            normal: surfaces.quad(offset_of!(Surface, normal)).0,
            uv: [u, v],
            dp: [by_x, by_y],
            duv: [[u_by_x, v_by_x], [u_by_y, v_by_y]],
            vertex_color,
            vertex_alpha,
            second_uv: [second_u, second_v],
        };
        let shading = Shading {
            normal: surfaces.quad(offset_of!(Surface, shading_normal)).0,
            tangent: surfaces.quad(offset_of!(Surface, tangent)).0,
            by_v,
            handedness,
            bend: [normal_by_u, normal_by_v],
        };
        (point, shading)
    }

    /// `level` counts the mixes that these hits have been through.
    #[simd]
    fn run_program<S: Simd>(&mut self, s: S, row: u32, indices: &[u32], level: u32) {
        let frame = self.frame;
        let Program { step, relief } = &frame.materials.programs[row as usize];
        for (group, mask) in groups(s, indices) {
            let (point, shading) = self.load_point(s, &group);
            let group = &group[..mask.to_bitmask().count_ones() as usize];
            if let Some(relief) = relief {
                let (mut normal, tangent) = apply_relief(s, &frame.textures, relief, &point, &shading);
                if let Relief::OrientedNormalMap { .. } = relief {
                    let mut wo = point.normal;
                    for (lane, &index) in group.iter().enumerate() {
                        wo.set_lane(lane, -self.queue.rays[index as usize].direction);
                    }
                    normal = keep_reflection_above(normal, point.normal, wo.normalize());
                }
                for (lane, &index) in group.iter().enumerate() {
                    let surface = &mut self.surfaces[index as usize];
                    (surface.shading_normal, surface.tangent) = (normal.lane(lane), tangent.lane(lane));
                }
            }
            match step {
                Step::Lobes { model, traits, textured } => {
                    self.write_parameters(s, row, textured, &point, group, traits.needs_tangent);
                    self.by_model[*model as usize].extend_from_slice(group);
                }
                Step::Mix(parts, amount) => self.settle_mix(s, *parts, *amount, &point, group, level),
                Step::Interface => {}
            }
        }
    }

    #[inline(always)]
    fn write_parameters<S: Simd>(
        &mut self,
        s: S,
        row: u32,
        slots: &[TexturedSlot],
        point: &TexturePoint<S>,
        group: &[u32],
        keep_tangent: bool,
    ) {
        let first = self.parameters.len();
        for &index in group {
            let surface = &mut self.surfaces[index as usize];
            surface.material = self.parameters.len() as u32;
            surface.tangent = if keep_tangent { surface.tangent } else { Vec3::ZERO };
            self.parameters.push(self.parameters[row as usize]);
        }
        for slot in slots {
            let value = self.frame.textures.eval(s, slot.texture, point);
            for (lane, parameters) in self.parameters[first..].iter_mut().enumerate() {
                let quad = &mut parameters.0[slot.quad];
                *quad = if slot.is_number { quad.with_w(value.x[lane]) } else { value.lane(lane).extend(quad.w) };
            }
        }
    }

    /// Gives each hit one of the two materials at random. A coloured amount tints the path.
    #[inline(always)]
    fn settle_mix<S: Simd>(
        &mut self,
        s: S,
        parts: [u32; 2],
        amount: Input,
        point: &TexturePoint<S>,
        group: &[u32],
        level: u32,
    ) {
        let amount = match amount {
            Input::Constant(amount) => V3::splat(s, amount),
            Input::Texture(texture) => self.frame.textures.eval(s, texture, point),
        };
        let path =
            PathLanes::load(&Rows::new(s, &self.paths, &std::array::from_fn(|lane| group[lane.min(group.len() - 1)])));
        let uniform = path.sampler.line(path.dimension(Draw::Mix) + (level << Draw::REPEAT_SHIFT));
        for lane in set_bits((1 << group.len()) - 1) {
            let (index, amount) = (group[lane] as usize, amount.lane(lane).max(Vec3::ZERO).min(Vec3::ONE));
            let second = uniform[lane] < amount.element_sum() / 3.0;
            let share = if second { amount } else { 1.0 - amount };
            self.paths[index].throughput *= share * (3.0 / share.element_sum());
            self.surfaces[index].material = parts[usize::from(second)];
        }
        self.textured.extend_from_slice(group);
    }
}
