//! The lights that have no place: distant lights and environment maps. They share samples by their irradiance.

use glam::Vec3;

use super::LightSample;
use super::environment::Environment;
use crate::Bitmap;
use crate::math::lanes::*;
use crate::math::luminance;
use crate::math::warp::Square;

pub enum FarLight {
    Distant { towards: Vec3, irradiance: Vec3 },
    Environment(Environment),
}

impl FarLight {
    pub fn strength(&self) -> f32 {
        match self {
            Self::Distant { irradiance, .. } => luminance(*irradiance),
            Self::Environment(environment) => environment.strength(),
        }
    }

    /// A sample of this light, which was chosen with the probability.
    #[inline(always)]
    pub fn sample<S: Simd>(&self, s: S, bitmaps: &[Bitmap], probability: f32, square: Square<S>) -> LightSample<S> {
        let (direction, weight, density) = match self {
            Self::Distant { towards, irradiance } => {
                (V3::splat(s, *towards), V3::splat(s, irradiance / probability), splat(s, f32::INFINITY))
            }
            Self::Environment(environment) => {
                let glimpse = environment.sample(s, bitmaps, square);
                let density = glimpse.density * probability;
                (glimpse.direction, glimpse.radiance * ratio(splat(s, 1.0), density), density)
            }
        };
        LightSample::distant(direction, weight, density)
    }
}

/// Each far light, with the part of the unit interval that chooses it.
#[derive(Default)]
pub struct FarLights(Vec<(FarLight, [f32; 2])>);

impl FarLights {
    /// Together they are chosen by the numbers below `share`.
    pub fn new(lights: Vec<FarLight>, share: f32) -> Self {
        // A light's own shadows may be all that reaches some part of the scene, so none is left with almost nothing.
        const EVEN_PART: f64 = 0.125;
        let strength = |light: &FarLight| f64::from(light.strength().min(f32::MAX));
        let (total, count, mut sum) = (lights.iter().map(strength).sum::<f64>(), lights.len() as f64, 0.0);
        let with_span = |light| {
            let start = sum;
            sum += (1.0 - EVEN_PART) * strength(&light) / total + EVEN_PART / count;
            (light, [start as f32 * share, sum as f32 * share])
        };
        Self(lights.into_iter().map(with_span).collect())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn get(&self, index: usize) -> Option<&FarLight> {
        self.0.get(index).map(|(light, _)| light)
    }

    /// The probability that any of them is chosen.
    #[inline(always)]
    pub fn share(&self) -> f32 {
        self.0.last().map_or(0.0, |(_, [_, end])| *end)
    }

    /// The environment maps, each with the probability that it is chosen.
    #[inline(always)]
    pub fn environments(&self) -> impl Iterator<Item = (&Environment, f32)> {
        self.0.iter().filter_map(|(light, [start, end])| match light {
            FarLight::Environment(environment) => Some((environment, end - start)),
            FarLight::Distant { .. } => None,
        })
    }

    /// Replaces the samples of the lanes in which `u` chooses a far light.
    #[inline(always)]
    pub fn sample<S: Simd>(&self, s: S, bitmaps: &[Bitmap], [u, v]: Square<S>, samples: &mut LightSample<S>) {
        for (light, [start, end]) in &self.0 {
            let chosen = u.simd_ge(*start) & u.simd_lt(*end);
            if chosen.any_true() {
                let sample = light.sample(s, bitmaps, end - start, [(u - *start) / (end - start), v]);
                samples.direction = V3::pick(chosen, sample.direction, samples.direction);
                samples.weight = V3::pick(chosen, sample.weight, samples.weight);
                samples.density = chosen.select(sample.density, samples.density);
                samples.is_distant |= chosen;
                samples.flat_emitter = chosen.select(sample.flat_emitter, samples.flat_emitter);
            }
        }
    }
}
