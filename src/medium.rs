//! Homogeneous media, such as fog and the inside of tinted glass.

use std::f32::consts::PI;

use glam::Vec3;
use hecs::Entity;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::ensure;
use crate::math::lanes::*;
use crate::math::warp::{self, Square};

/// The component that makes an entity a medium. Coefficients are per unit of length in the world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Medium {
    /// The rate at which light is lost.
    pub absorption: Vec3,
    /// The rate at which light changes direction.
    pub scattering: Vec3,
    /// The mean cosine of that change, between -1 and 1 (Henyey and Greenstein's g).
    pub anisotropy: f32,
    /// The radiance that a deep body of it glows with, if it only absorbs.
    pub emission: Vec3,
}

/// The component that names the media behind and in front of a shape, with `None` for a vacuum. A shape with the
/// same on both sides is no boundary. On a camera, `outside` is the medium that it stands in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Media {
    /// Behind the surface.
    pub inside: Option<Entity>,
    /// In front of it.
    pub outside: Option<Entity>,
}

/// What happens to a ray on one stretch through a medium.
pub(crate) struct Flight {
    /// How far it gets before it scatters, if it does.
    pub scatters_at: Option<f32>,
    pub weight: Vec3,
    /// The light that the stretch adds.
    pub glow: Vec3,
}

impl Medium {
    pub(crate) fn validate(&self) -> Result<()> {
        let valid = |color: Vec3| color.is_finite() && color.min_element() >= 0.0;
        ensure!(
            [self.absorption, self.scattering, self.emission].into_iter().all(valid),
            "its coefficients must be finite and not negative"
        );
        ensure!(self.anisotropy.abs() < 1.0, "its anisotropy must be between -1 and 1");
        Ok(())
    }

    /// The share of light that goes this far unchanged.
    pub(crate) fn transmittance(&self, distance: f32) -> Vec3 {
        decay(self.absorption + self.scattering, distance)
    }

    /// Samples by scattering alone, so tinted glass adds no noise, in a channel chosen by the path's throughput.
    pub(crate) fn fly(&self, length: f32, throughput: Vec3, [channel, depth]: [f32; 2]) -> Flight {
        let extinction = self.absorption + self.scattering;
        let mut glow = self.emission * self.absorption / extinction.max(Vec3::splat(f32::MIN_POSITIVE));
        if glow != Vec3::ZERO {
            glow *= 1.0 - self.transmittance(length);
        }
        let chances = throughput / throughput.element_sum();
        let channel = usize::from(channel >= chances.x) + usize::from(channel >= chances.x + chances.y);
        let distance = -(1.0 - depth).ln() / self.scattering[channel];
        let (scatters_at, rates) =
            if distance < length { (Some(distance), self.scattering) } else { (None, Vec3::ONE) };
        let distance = scatters_at.unwrap_or(length);
        let density = chances.dot(rates * decay(self.scattering, distance));
        Flight {
            scatters_at,
            weight: if density > 0.0 { rates * self.transmittance(distance) / density } else { Vec3::ZERO },
            glow,
        }
    }
}

fn decay(rates: Vec3, distance: f32) -> Vec3 {
    (-rates * distance.min(f32::MAX)).exp()
}

/// The phase function, which is also its own density. `cos` is that of the angle by which the light turns.
#[inline(always)]
pub(crate) fn phase<S: Simd>(anisotropy: F<S>, cos: F<S>) -> F<S> {
    let base = square(anisotropy) + 1.0 - anisotropy * cos * 2.0;
    (1.0 - square(anisotropy)) / (base * safe_sqrt(base) * (4.0 * PI))
}

/// A new direction for a ray, with the density of [`phase`].
#[inline(always)]
pub(crate) fn sample_phase<S: Simd>(anisotropy: F<S>, direction: V3<S>, [u, v]: Square<S>) -> V3<S> {
    // One minus the cosine, in a form that needs no special case where the anisotropy is zero.
    let (g, spread) = (anisotropy, anisotropy + 1.0 - anisotropy * u * 2.0);
    let drop = square(1.0 - g) * u * (g + 1.0 - g * u) * 2.0 / square(spread);
    Basis::around(direction).to_world(warp::cap([splat(u.simd, 1.0), v], drop))
}
