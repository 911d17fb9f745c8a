//! Spheres, whole or cut.

use std::f64::consts::PI;

use glam::{DVec2, DVec3};
use serde::{Deserialize, Serialize};

use super::{Analytic, Sweep};
use crate::Result;
use crate::error::ensure;
use crate::math::Aabb;

/// A sphere around the origin. `v` runs evenly in angle from the lowest z to the highest.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sphere {
    /// The radius.
    pub radius: f32,
    /// The lowest and the highest z that are kept.
    pub heights: [f32; 2],
    /// How far round it goes.
    pub sweep: Sweep,
}

impl Sphere {
    /// A whole sphere.
    pub fn new(radius: f32) -> Self {
        Self { radius, heights: [-radius.abs(), radius.abs()], sweep: Sweep::WHOLE }
    }

    /// Whether no part of it is cut away.
    #[inline]
    pub fn is_whole(&self) -> bool {
        self.has_poles() && self.sweep == Sweep::WHOLE
    }

    #[inline]
    fn has_poles(&self) -> bool {
        (-self.heights[0]).min(self.heights[1]) >= self.radius.abs()
    }

    fn kept_heights(&self) -> [f32; 2] {
        self.heights.map(|z| z.max(-self.radius.abs()).min(self.radius.abs()))
    }

    /// The angle from the lower pole where `v` is 0, and the angle that `v` covers.
    fn latitudes(&self) -> (f64, f64) {
        if self.has_poles() {
            return (0.0, PI);
        }
        let [low, high] = self.kept_heights().map(|z| (f64::from(-z) / f64::from(self.radius.abs())).acos());
        (low, high - low)
    }

    /// `t`, or NaN if the point there is cut away.
    fn cut(&self, origin: DVec3, direction: DVec3, t: f64) -> f64 {
        let (point, [low, high], radius) = (origin + direction * t, self.heights, self.radius.abs());
        // At a pole, rounding may put a point beyond the radius.
        let is_cut = (low > -radius && point.z < low.into()) || (high < radius && point.z > high.into());
        if is_cut || !self.sweep.holds(point.truncate()) { f64::NAN } else { t }
    }
}

impl Analytic for Sphere {
    fn validate(&self) -> Result<()> {
        ensure!(self.radius.is_finite(), "the radius of a sphere must be finite");
        ensure!(self.heights[0] <= self.heights[1], "the lowest height of a sphere must come first");
        Ok(())
    }

    fn bounds(&self) -> Aabb {
        let [low, high] = self.kept_heights();
        Aabb::around([[-self.radius, -self.radius, low], [self.radius, self.radius, high]])
    }

    #[inline(always)]
    fn crossings(&self, origin: DVec3, direction: DVec3) -> [f64; 4] {
        // Measuring from the closest approach avoids the cancellation of the usual discriminant.
        let per_length = direction.length_squared().recip();
        let closest = -origin.dot(direction) * per_length;
        let inside = f64::from(self.radius).powi(2) - (origin + direction * closest).length_squared();
        let half_chord = (inside * per_length).sqrt();
        let (near, far) = (closest - half_chord, closest + half_chord);
        if self.is_whole() || inside < 0.0 {
            return [near, far, f64::NAN, f64::NAN];
        }
        [self.cut(origin, direction, near), self.cut(origin, direction, far), f64::NAN, f64::NAN]
    }

    fn uv(&self, position: DVec3) -> DVec2 {
        let (first, span) = self.latitudes();
        let latitude = position.truncate().length().atan2(-position.z);
        DVec2::new(self.sweep.u(position.truncate()), ((latitude - first) / span).clamp(0.0, 1.0))
    }

    fn normal(&self, position: DVec3) -> DVec3 {
        position
    }

    fn point(&self, uv: DVec2) -> [DVec3; 3] {
        let ((first, span), [spoke, turning]) = (self.latitudes(), self.sweep.spoke(uv.x));
        let up = DVec2::from_angle(first + uv.y * span) * f64::from(self.radius.abs());
        [(spoke * up.y).extend(-up.x), (turning * up.y).extend(0.0), (spoke * up.x).extend(up.y) * span]
    }

    fn area(&self) -> f64 {
        let [low, high] = self.kept_heights().map(f64::from);
        self.sweep.radians() * f64::from(self.radius.abs()) * (high - low)
    }
}
