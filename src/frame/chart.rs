//! How a surface runs with its texture coordinates.

use std::ops::Mul;

use glam::{DMat3, Mat3A, Vec2, Vec3, Vec3A};

use super::{Form, Frame, Object};
use crate::accel::Hit;
use crate::math::normal_matrix;
use crate::shape::VertexValues;

/// The derivatives of a surface at a hit, in world space.
pub struct Chart {
    pub uv: Vec2,
    /// Of the position by `u` and by `v`. Zero where the coordinates are degenerate.
    pub position: [Vec3A; 2],
    /// Of the shading normal on the front, likewise, but for a part along the normal.
    pub normal: [Vec3A; 2],
    /// The direction of brushing, of any length.
    pub tangent: Vec3A,
    /// Points to the side of the tangent on which the bitangent lies.
    pub across: Vec3A,
    /// Whether the mesh has normals of its own.
    pub is_smooth: bool,
}

impl Frame<'_> {
    /// The texture coordinates of a hit.
    #[inline]
    pub fn uv(&self, hit: &Hit) -> Vec2 {
        match self.object(hit.entity).map(|object| object.form) {
            Some(Form::Mesh(mesh, ..)) => blend(corner_uvs(mesh, hit), hit),
            Some(Form::Analytic(shape, to_local)) => {
                shape.uv(to_local.transform_point3(hit.position.as_dvec3())).as_vec2()
            }
            Some(Form::Faceted(shape, _)) => blend(shape.triangle(hit.primitive).1, hit),
            None => Vec2::ZERO,
        }
    }

    #[inline]
    pub(crate) fn vertex_values(&self, hit: &Hit) -> VertexValues {
        let Some(Form::Mesh(mesh, ..)) = self.object(hit.entity).map(|object| object.form) else {
            return VertexValues::PLAIN;
        };
        let corners = mesh.vertex_values(hit.primitive);
        corners.map_or(VertexValues::PLAIN, |corners| VertexValues::between(corners, hit.barycentrics))
    }

    #[inline]
    pub(crate) fn chart(&self, object: &Object, hit: &Hit, path: &[u32]) -> Chart {
        // Positions and tangents come out in the space of the tree; normals still need the shape's own transform.
        let (mut chart, normal, mut to_normal) = match object.form {
            Form::Mesh(mesh, baked, _) => {
                let [a, b, c] = corner_uvs(mesh, hit);
                let derivatives = by_uv([a, b, c]);
                let (position, own) = (derivatives(self.geometry.corners(hit)), baked.map(|baked| &baked.0.matrix3));
                let normals = corners(mesh, mesh.normals(), hit);
                let (is_smooth, normals) = (normals.is_some(), normals.unwrap_or([Vec3A::Z; 3]));
                let (normal, [mut tangent, mut across]) = (blend(normals, hit), position);
                let given = corners(mesh, mesh.tangents(), hit).map(|tangents| blend(tangents, hit));
                if let Some(given) = given.filter(|&given| given != Vec3A::ZERO) {
                    let placed = |along: Vec3A| (*own.unwrap_or(&DMat3::IDENTITY) * along.as_dvec3()).as_vec3a();
                    tangent = placed(given);
                    if let Some(signs) = mesh.at_corners(&mesh.handedness, hit.primitive) {
                        across = placed(normal.cross(given) * blend(signs, hit));
                    }
                }
                let uv = blend([a, b, c], hit);
                (
                    Chart { uv, position, normal: derivatives(normals), tangent, across, is_smooth },
                    normal,
                    object.to_normal,
                )
            }
            Form::Analytic(shape, to_local) => {
                const STEP: f64 = 1e-5;
                let point = to_local.transform_point3(hit.position.as_dvec3());
                let (uv, normal) = (shape.uv(point), shape.normal(point).normalize_or_zero());
                let [_, along @ ..] = shape.point(uv);
                let bend = along
                    .map(|along| ((shape.normal(point + along * STEP).normalize_or_zero() - normal) / STEP).as_vec3a());
                let own = to_local.matrix3.inverse();
                let position = along.map(|along| (own * along).as_vec3a());
                let [tangent, across] = position;
                let chart = Chart { uv: uv.as_vec2(), position, normal: bend, tangent, across, is_smooth: false };
                (chart, normal.as_vec3a(), for_normals(&own) * object.side)
            }
            Form::Faceted(shape, to_local) => {
                let ((corners, uvs), own) = (shape.triangle(hit.primitive), to_local.matrix3.inverse());
                let position = by_uv(uvs)(corners.map(|corner| (own * (corner - corners[0])).as_vec3a()));
                let (uv, normal, [tangent, across]) = (blend(uvs, hit), [Vec3A::ZERO; 2], position);
                (Chart { uv, position, normal, tangent, across, is_smooth: false }, Vec3A::Z, Mat3A::IDENTITY)
            }
        };
        let placements = path.iter().filter_map(|&instance| self.geometry.placement(instance, hit.time));
        let around = placements.map(|placement| placement.to_parent().matrix3).reduce(DMat3::mul);
        if let Some(around) = around {
            let to_world = Mat3A::from(around.as_mat3());
            (chart.position, chart.tangent) = (chart.position.map(|along| to_world * along), to_world * chart.tangent);
            (chart.across, to_normal) = (to_world * chart.across, for_normals(&around) * to_normal);
        }
        let scale = (to_normal * normal).length_recip();
        for along in &mut chart.normal {
            *along = Some(to_normal * *along * scale).filter(|along| along.is_finite()).unwrap_or_default();
        }
        chart
    }
}

/// What takes normals along with a linear map, scaled to fit `f32`.
pub(super) fn for_normals(linear: &DMat3) -> Mat3A {
    let matrix = normal_matrix(linear);
    let largest = matrix.x_axis.abs().max(matrix.y_axis.abs()).max(matrix.z_axis.abs()).max_element();
    (matrix / largest).as_mat3().into()
}

/// From the values at the corners of a triangle with these coordinates, their derivatives by `u` and `v`.
#[inline(always)]
fn by_uv([a, b, c]: [Vec2; 3]) -> impl Fn([Vec3A; 3]) -> [Vec3A; 2] {
    let (first, second) = (b - a, c - a);
    let scale = Some(first.perp_dot(second).recip()).filter(|scale| scale.is_finite()).unwrap_or(0.0);
    move |[a, b, c]| {
        [((b - a) * second.y - (c - a) * first.y) * scale, ((c - a) * first.x - (b - a) * second.x) * scale]
    }
}

/// The values of a vertex attribute at the corners of the triangle that was hit.
#[inline(always)]
pub(super) fn corners(mesh: &crate::Mesh, values: &[Vec3], hit: &Hit) -> Option<[Vec3A; 3]> {
    mesh.at_corners(values, hit.primitive).map(|[a, b, c]| [a.into(), b.into(), c.into()])
}

#[inline(always)]
fn corner_uvs(mesh: &crate::Mesh, hit: &Hit) -> [Vec2; 3] {
    mesh.at_corners(mesh.uvs(), hit.primitive).unwrap_or([Vec2::ZERO, Vec2::X, Vec2::ONE])
}

#[inline(always)]
pub(super) fn blend<T>([a, b, c]: [T; 3], hit: &Hit) -> T
where
    T: Copy + std::ops::Add<Output = T> + std::ops::Sub<Output = T> + Mul<f32, Output = T>,
{
    a + (b - a) * hit.barycentrics.x + (c - a) * hit.barycentrics.y
}
