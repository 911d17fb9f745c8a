//! The stage that works out what textures need of a hit beside its [`Surface`].

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use glam::{Vec3A, Vec4};

use super::Batch;
use super::relief::Shading;
use crate::Surface;
use crate::material::Model;
use crate::math::lanes::*;
use crate::texture::TexturePoint;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Detail {
    /// The derivatives of the position by `u` and by `v`, each followed by that coordinate.
    position: [Vec4; 2],
    /// Those of the normal, each followed by one of the second coordinates.
    bend: [Vec4; 2],
    /// What relief takes for the derivative by `v`, then the handedness.
    across: Vec4,
    vertex_color: Vec4,
}

/// The derivatives of eight surfaces by `u` and by `v`.
pub(super) struct Tangents<S: Simd> {
    pub position: [V3<S>; 2],
    pub bend: [V3<S>; 2],
    coordinates: [[F<S>; 2]; 2],
}

impl<S: Simd> Tangents<S> {
    #[inline(always)]
    pub fn load(rows: &Rows<S, Detail>) -> Self {
        let ((by_u, u), (by_v, v)) =
            (rows.quad(offset_of!(Detail, position)), rows.quad(offset_of!(Detail, position) + 16));
        let (first, second) = (rows.quad(offset_of!(Detail, bend)), rows.quad(offset_of!(Detail, bend) + 16));
        Self { position: [by_u, by_v], bend: [first.0, second.0], coordinates: [[u, v], [first.1, second.1]] }
    }

    /// The steps in (u, v) that come nearest to two along the surface; none where the chart is degenerate.
    #[inline(always)]
    pub fn in_uv(&self, steps: [V3<S>; 2]) -> [[F<S>; 2]; 2] {
        let [by_u, by_v] = self.position;
        let cross = by_u.cross(by_v);
        let normal = cross / cross.abs().max_element();
        let normal = normal / cross.dot(normal);
        let (per_u, per_v) = (by_v.cross(normal), normal.cross(by_u));
        let mut solved = [[cross.x; 2]; 2];
        for (solved, step) in solved.iter_mut().zip(steps) {
            let (u, v) = (step.dot(per_u), step.dot(per_v));
            let is_sound = (u + v).is_finite();
            *solved = [pick(is_sound, u.max(-1e8).min(1e8), 0.0), pick(is_sound, v.max(-1e8).min(1e8), 0.0)];
        }
        solved
    }
}

impl Batch<'_> {
    /// Fills in the details of textured hits, and carries the differentials to every hit that a path goes on from.
    #[simd]
    pub(super) fn measure_hits<S: Simd>(&mut self, s: S) {
        if self.textured.is_empty() && self.widths.is_empty() {
            return;
        }
        self.details.resize(self.details.len().max(self.paths.len()), Detail::zeroed());
        let mut unsettled = std::mem::take(&mut self.unsettled);
        for &model in Model::ALL {
            let indices = std::mem::take(&mut self.by_model[model as usize]);
            self.list_unsettled(&indices, &mut unsettled);
            if model != Model::Diffuse {
                self.fill_details(s, &unsettled, false);
            }
            self.advance_differentials(s, &unsettled, model != Model::Diffuse);
            self.by_model[model as usize] = indices;
        }
        let indices = std::mem::take(&mut self.textured);
        self.list_unsettled(&indices, &mut unsettled);
        self.fill_details(s, &indices, true);
        self.advance_differentials(s, &unsettled, true);
        (self.textured, self.unsettled) = (indices, unsettled);
    }

    #[inline(never)]
    #[simd]
    fn fill_details<S: Simd>(&mut self, _: S, indices: &[u32], are_textured: bool) {
        for index in indices.iter().map(|&index| index as usize) {
            let (frame, hit, surface) = (self.frame, &self.hits.hits[index], &mut self.surfaces[index]);
            let Some(object) = frame.object(hit.entity) else { continue };
            let (chart, values) = (frame.chart(object, hit, self.hits.path(hit)), frame.vertex_values(hit));
            if are_textured {
                surface.tangent = chart.tangent.into();
            }
            let bitangent = Vec3A::from(surface.shading_normal).cross(chart.tangent);
            // As in pbrt, a mesh with normals of its own has it square to the tangent, and as long.
            let across = if chart.is_smooth { bitangent } else { chart.position[1] };
            self.details[index] = Detail {
                position: [chart.position[0].extend(chart.uv.x), chart.position[1].extend(chart.uv.y)],
                bend: [chart.normal[0].extend(values.second_uv.x), chart.normal[1].extend(values.second_uv.y)],
                across: across.extend(1f32.copysign(bitangent.dot(chart.across))),
                vertex_color: values.color.extend(values.alpha),
            };
        }
    }

    #[inline(always)]
    pub(super) fn load_point<S: Simd>(&self, s: S, group: &[u32; LANES]) -> (TexturePoint<S>, Shading<S>) {
        let (surfaces, details) = (Rows::new(s, &self.surfaces, group), Rows::new(s, &self.details, group));
        let tangents @ Tangents { bend, coordinates: [uv, second_uv], .. } = Tangents::load(&details);
        let (dp, duv) = self.footprints(s, group, &tangents);
        let (vertex_color, vertex_alpha) = details.quad(offset_of!(Detail, vertex_color));
        let (by_v, handedness) = details.quad(offset_of!(Detail, across));
        let (position, normal) =
            (surfaces.quad(offset_of!(Surface, position)).0, surfaces.quad(offset_of!(Surface, normal)).0);
        let shading = Shading {
            normal: surfaces.quad(offset_of!(Surface, shading_normal)).0,
            tangent: surfaces.quad(offset_of!(Surface, tangent)).0,
            by_v,
            handedness,
            bend,
        };
        (TexturePoint { position, normal, uv, dp, duv, vertex_color, vertex_alpha, second_uv }, shading)
    }
}
