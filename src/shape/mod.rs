//! The shapes that rays can hit.
//!
//! A shape is a mesh, or is analytic, or is faceted, or is refined into a mesh before the trees are built.

mod cone;
mod cuboid;
mod curves;
mod cylinder;
mod disk;
mod displaced;
mod faceted;
mod freeform;
mod height_field;
mod hyperboloid;
mod mesh;
mod nurbs;
mod paraboloid;
mod patches;
mod quadric;
mod rectangle;
mod refine;
mod sphere;
mod subdivision;
mod sweep;
#[cfg(test)]
mod tests;
mod torus;

use glam::{DAffine3, DVec2, DVec3, Vec2, Vec3, Vec3A};
use serde::{Deserialize, Serialize};

pub use self::cone::Cone;
pub use self::cuboid::Cuboid;
pub use self::curves::{Curves, Spline};
pub use self::cylinder::Cylinder;
pub use self::disk::Disk;
pub use self::displaced::Displaced;
pub(crate) use self::faceted::{Crossing, Faceted};
pub use self::freeform::{Freeform, FreeformId};
pub use self::height_field::{HeightField, HeightFieldId};
pub use self::hyperboloid::Hyperboloid;
pub(crate) use self::mesh::VertexValues;
pub use self::mesh::{Mesh, MeshId};
pub use self::nurbs::{Knots, Nurbs};
pub use self::paraboloid::Paraboloid;
pub use self::patches::Patches;
pub use self::rectangle::Rectangle;
pub(crate) use self::refine::Stores;
pub use self::sphere::Sphere;
pub use self::subdivision::Subdivision;
pub use self::sweep::Sweep;
pub use self::torus::Torus;
use crate::Result;
use crate::error::ensure;
use crate::math::Aabb;

/// The component that gives an entity a surface.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    /// Triangles. To show one mesh many times in little memory, put it in a prototype and make instances of that.
    Mesh(MeshId),
    /// A sphere around the origin.
    Sphere(Sphere),
    /// A rectangle around the origin that faces +z.
    Rectangle(Rectangle),
    /// A disk or a ring that faces +z.
    Disk(Disk),
    /// An open tube round the z axis.
    Cylinder(Cylinder),
    /// A cone round the z axis.
    Cone(Cone),
    /// A bowl round the z axis.
    Paraboloid(Paraboloid),
    /// A line swept round the z axis.
    Hyperboloid(Hyperboloid),
    /// A ring round the z axis.
    Torus(Torus),
    /// A box along the axes.
    Box(Cuboid),
    /// Heights over a grid on the unit square.
    HeightField(HeightFieldId),
    /// Patches, curves or a spline surface.
    Freeform(FreeformId),
    /// A mesh smoothed by Loop subdivision.
    Subdivision(Subdivision),
    /// A mesh moved along its normals by a texture.
    Displaced(Displaced),
}

/// A surface that rays meet by formula, in its own space and in `f64`.
pub(crate) trait Analytic: Sync {
    /// Refuses sizes that make no sense.
    fn validate(&self) -> Result<()>;

    fn bounds(&self) -> Aabb;

    /// The parameters at which a line meets the surface, with NaN in place of those that do not exist.
    fn crossings(&self, origin: DVec3, direction: DVec3) -> [f64; 4];

    /// The same for lines outside the shape's own space, each an origin and a direction.
    fn cross_lines(&self, to_local: &DAffine3, lines: &[[Vec3A; 2]], found: &mut [[f64; 4]]) {
        for ([origin, direction], found) in lines.iter().zip(found) {
            *found = self.crossings(
                to_local.transform_point3(origin.as_dvec3()),
                to_local.transform_vector3(direction.as_dvec3()),
            );
        }
    }

    /// The coordinates of a point on the surface, from 0 to 1.
    fn uv(&self, position: DVec3) -> DVec2;

    /// A vector, of any length, towards the front of the surface at a point on it.
    fn normal(&self, position: DVec3) -> DVec3;

    /// The point with these coordinates, and its derivatives by `u` and `v`.
    fn point(&self, uv: DVec2) -> [DVec3; 3];

    /// The area. Unless a shape has a formula, this integrates over `v`, which is enough for a surface of revolution.
    fn area(&self) -> f64 {
        const STEPS: u32 = 256;
        let band = |step| {
            let [_, along_u, along_v] = self.point(DVec2::new(0.5, (f64::from(step) + 0.5) / f64::from(STEPS)));
            along_u.cross(along_v).length()
        };
        (0..STEPS).map(band).sum::<f64>() / f64::from(STEPS)
    }
}

impl Shape {
    /// A sphere around the origin.
    pub fn sphere(radius: f32) -> Self {
        Self::Sphere(Sphere::new(radius))
    }

    /// A rectangle around the origin that faces +z.
    pub fn rectangle(width: f32, height: f32) -> Self {
        Self::Rectangle(Rectangle { size: Vec2::new(width, height) })
    }

    /// A box around the origin, with these sides along x, y and z.
    pub fn cuboid(size: impl Into<Vec3>) -> Self {
        let half = size.into() / 2.0;
        Self::Box(Cuboid::between(-half, half))
    }

    /// A whole torus round the z axis.
    pub fn torus(ring_radius: f32, tube_radius: f32) -> Self {
        Self::Torus(Torus { ring_radius, tube_radius, sweep: Sweep::WHOLE })
    }

    pub(crate) fn mesh(&self) -> Option<MeshId> {
        if let Self::Mesh(id) = self { Some(*id) } else { None }
    }

    #[inline(always)]
    pub(crate) fn analytic(&self) -> Option<&dyn Analytic> {
        match self {
            Self::Sphere(sphere) => Some(sphere),
            Self::Disk(disk) => Some(disk),
            Self::Cylinder(cylinder) => Some(cylinder),
            Self::Cone(cone) => Some(cone),
            Self::Paraboloid(paraboloid) => Some(paraboloid),
            Self::Hyperboloid(hyperboloid) => Some(hyperboloid),
            Self::Torus(torus) => Some(torus),
            Self::Mesh(_) | Self::Box(_) | Self::HeightField(_) => None,
            Self::Rectangle(_) | Self::Freeform(_) | Self::Subdivision(_) | Self::Displaced(_) => None,
        }
    }

    pub(crate) fn faceted<'a>(&'a self, height_fields: &'a [HeightField]) -> Option<&'a dyn Faceted> {
        match self {
            Self::Box(cuboid) => Some(cuboid),
            Self::HeightField(id) => Some(height_fields.get(id.0 as usize)?),
            _ => None,
        }
    }

    /// Refuses sizes that make no sense, and heights that the scene does not hold.
    pub(crate) fn validate(&self, height_fields: &[HeightField]) -> Result<()> {
        match self {
            Self::Box(cuboid) => cuboid.validate(),
            Self::HeightField(_) => {
                ensure!(self.faceted(height_fields).is_some(), "its heights are from another scene");
                Ok(())
            }
            _ => self.analytic().map_or(Ok(()), Analytic::validate),
        }
    }

    /// The box around a shape that rays meet without a tree.
    pub(crate) fn direct_bounds(&self, height_fields: &[HeightField]) -> Option<Aabb> {
        self.analytic().map(Analytic::bounds).or_else(|| Some(self.faceted(height_fields)?.bounds()))
    }
}
