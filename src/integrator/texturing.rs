//! The stage that evaluates textures, eight hits of one material at a time.
//!
//! It settles mixes, bends normals and leaves each hit with plain parameters, so shading knows nothing of textures.

use glam::Vec3;

use super::Batch;
use super::path::{Draw, PathLanes};
use super::relief::{apply_relief, keep_reflection_above};
use crate::frame::{Program, Step, TexturedSlot};
use crate::math::lanes::*;
use crate::math::set_bits;
use crate::math::simd::dispatch;
use crate::texture::TexturePoint;
use crate::{Input, Relief};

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
