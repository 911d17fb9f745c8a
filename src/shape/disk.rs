//! Disks and rings.

use glam::{DVec2, DVec3};
use serde::{Deserialize, Serialize};

use super::{Analytic, Sweep};
use crate::Result;
use crate::error::ensure;
use crate::math::Aabb;

/// A disk round the z axis that faces +z. `v` runs from the rim inwards.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Disk {
    /// The radius of the rim.
    pub radius: f32,
    /// The radius of the hole.
    pub inner_radius: f32,
    /// Its z.
    pub height: f32,
    /// How far round it goes.
    pub sweep: Sweep,
}

impl Disk {
    fn radii(&self) -> [f64; 2] {
        [self.inner_radius.into(), self.radius.into()]
    }
}

impl Analytic for Disk {
    fn validate(&self) -> Result<()> {
        ensure!(self.radius.is_finite() && self.height.is_finite(), "its sizes must be finite");
        ensure!((0.0..=self.radius).contains(&self.inner_radius), "the inner radius must be from 0 to the radius");
        Ok(())
    }

    fn bounds(&self) -> Aabb {
        Aabb::around([[-self.radius, -self.radius, self.height], [self.radius, self.radius, self.height]])
    }

    #[inline(always)]
    fn crossings(&self, origin: DVec3, direction: DVec3) -> [f64; 4] {
        let ([inner, outer], t) = (self.radii(), (f64::from(self.height) - origin.z) / direction.z);
        let point = (origin + direction * t).truncate();
        let is_kept = (inner * inner..outer * outer).contains(&point.length_squared()) && self.sweep.holds(point);
        [if is_kept { t } else { f64::NAN }, f64::NAN, f64::NAN, f64::NAN]
    }

    fn uv(&self, position: DVec3) -> DVec2 {
        let ([inner, outer], point) = (self.radii(), position.truncate());
        DVec2::new(self.sweep.u(point), ((outer - point.length()) / (outer - inner)).clamp(0.0, 1.0))
    }

    fn normal(&self, _: DVec3) -> DVec3 {
        DVec3::Z
    }

    fn point(&self, uv: DVec2) -> [DVec3; 3] {
        let ([inner, outer], [spoke, turning]) = (self.radii(), self.sweep.spoke(uv.x));
        let radius = outer + (inner - outer) * uv.y;
        [
            (spoke * radius).extend(self.height.into()),
            (turning * radius).extend(0.0),
            (spoke * (inner - outer)).extend(0.0),
        ]
    }

    fn area(&self) -> f64 {
        let [inner, outer] = self.radii();
        self.sweep.radians() / 2.0 * (outer * outer - inner * inner)
    }
}
