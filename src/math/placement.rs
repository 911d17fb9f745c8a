//! The record that places one copy of a prototype.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DMat3, Mat3, Vec3, Vec3A};
use hecs::Entity;

/// A transform that keeps less than this share of its volume flattens space.
const FLAT: f64 = 1e-9;

/// One copy of a prototype: 52 bytes.
///
/// Rays enter instances far more often than hits leave them, so the linear part is stored inverted. The position is
/// not, which keeps distant copies as precise as near ones.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Placement {
    pub(super) to_local: Mat3,
    pub(super) position: Vec3,
    pub(super) prototype: u32,
}

impl Placement {
    /// Places a prototype. `None` if the transform leaves it no area, or is not finite.
    #[inline]
    pub fn new(prototype: Entity, transform: DAffine3) -> Option<Self> {
        let to_local = Self::invertible(transform)?.matrix3.inverse().as_mat3();
        let position = transform.translation.as_vec3();
        (to_local.is_finite() && position.is_finite()).then_some(Self { to_local, position, prototype: prototype.id() })
    }

    /// The transform itself or, if it flattens space, one that leaves a thickness too small to see.
    /// `None` if it squeezes space onto a line or a point.
    #[inline]
    pub(crate) fn invertible(transform: DAffine3) -> Option<DAffine3> {
        let DMat3 { x_axis: x, y_axis: y, z_axis: z } = transform.matrix3;
        let most = x.length_squared() * y.length_squared() * z.length_squared();
        if transform.matrix3.determinant().powi(2) > FLAT * FLAT * most {
            Some(transform)
        } else {
            Self::thickened(transform)
        }
    }

    #[cold]
    fn thickened(mut transform: DAffine3) -> Option<DAffine3> {
        const THICKNESS: f64 = 1.0 / 4096.0;
        let linear = transform.matrix3;
        let columns = |m: DMat3| [m.x_axis, m.y_axis, m.z_axis];
        let longest =
            |m: DMat3| columns(m).into_iter().max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
        let cofactors = super::normal_matrix(&linear);
        let (normal, lost, size) = (longest(cofactors)?, longest(cofactors.transpose())?, longest(linear)?.length());
        let width = normal.length() / size;
        if width.is_nan() || width <= FLAT * size {
            return None;
        }
        let (normal, lost) = (normal.normalize() * (THICKNESS * width), lost.normalize());
        transform.matrix3 += DMat3::from_cols(normal * lost.x, normal * lost.y, normal * lost.z);
        Some(transform)
    }

    /// The [`Entity::id`] of the prototype.
    #[inline(always)]
    pub fn prototype(&self) -> u32 {
        self.prototype
    }

    /// From the prototype's space to the space that holds the copy.
    #[inline]
    pub fn to_parent(self) -> DAffine3 {
        DAffine3 { matrix3: self.to_local.as_dmat3().inverse(), translation: self.position.as_dvec3() }
    }

    /// The inverse of the linear part.
    #[inline(always)]
    pub(crate) fn to_local(self) -> glam::Mat3A {
        // Unlike a conversion, this never goes through memory.
        let column = |column: Vec3| Vec3A::new(column.x, column.y, column.z);
        glam::Mat3A::from_cols(column(self.to_local.x_axis), column(self.to_local.y_axis), column(self.to_local.z_axis))
    }

    /// A ray's origin and direction in the prototype's space. Distances along the ray stay the same.
    #[inline(always)]
    pub(crate) fn enter(&self, origin: Vec3A, direction: Vec3A) -> (Vec3A, Vec3A) {
        let to_local = self.to_local();
        (to_local * (origin - Vec3A::from(self.position)), to_local * direction)
    }
}
