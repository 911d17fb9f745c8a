//! Pixel filters. They are importance-sampled, so a sample counts for one pixel only.

use std::f32::consts::PI;

use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::ensure;
use crate::math::lanes::*;

/// How the light around a pixel's centre is weighted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Filter {
    /// The profile along each axis.
    pub kind: FilterKind,
    /// How far it reaches, in pixels. A radius of 0 puts every sample on the centre.
    pub radius: Vec2,
}

/// The profile of a [`Filter`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum FilterKind {
    /// Even weights.
    Box,
    /// Falls in a straight line to the radius.
    Triangle,
    /// A bell curve, lowered to reach zero at the radius.
    Gaussian {
        /// The standard deviation, in pixels.
        sigma: f32,
    },
    /// The cubic of Mitchell and Netravali.
    Mitchell {
        /// Blurs.
        b: f32,
        /// Sharpens.
        c: f32,
    },
    /// A sinc under a Lanczos window.
    Sinc {
        /// The width of the window, in cycles.
        tau: f32,
    },
}

impl Filter {
    /// Covers exactly the pixel.
    pub const BOX: Self = Self { kind: FilterKind::Box, radius: Vec2::splat(0.5) };
    /// Only the pixel's centre.
    pub const CENTER: Self = Self { kind: FilterKind::Box, radius: Vec2::ZERO };
}

impl Default for Filter {
    fn default() -> Self {
        Self { kind: FilterKind::Gaussian { sigma: 0.5 }, radius: Vec2::splat(1.5) }
    }
}

impl FilterKind {
    pub(crate) fn weight(self, x: f32, radius: f32) -> f32 {
        let sinc = |x: f32| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
        match self {
            Self::Box => 1.0,
            Self::Triangle => radius - x.abs(),
            Self::Gaussian { sigma } => (-0.5 * (x / sigma).powi(2)).exp() - (-0.5 * (radius / sigma).powi(2)).exp(),
            Self::Mitchell { b, c } => match 2.0 * x.abs() / radius {
                x if x < 1.0 => ((12.0 - 9.0 * b - 6.0 * c) * x + (12.0 * b + 6.0 * c - 18.0)) * x * x + 6.0 - 2.0 * b,
                x => (((-b - 6.0 * c) * x + 6.0 * b + 30.0 * c) * x - 12.0 * b - 48.0 * c) * x + 8.0 * b + 24.0 * c,
            },
            Self::Sinc { tau } => sinc(x) * sinc(x / tau),
        }
    }
}

/// A filter along one axis, as a table for sampling.
#[derive(Clone)]
pub(crate) struct FilterTable {
    /// For each of equal shares of the filter's absolute weight: where it starts, its width and its sign.
    shares: Vec<[f32; 4]>,
}

impl FilterTable {
    const SHARES: usize = 1024;

    pub fn even(radius: f32) -> Self {
        Self { shares: vec![[-radius, 2.0 * radius, 1.0, 0.0]] }
    }

    pub fn new(kind: FilterKind, radius: f32) -> Result<Self> {
        const STEPS: usize = 8 * FilterTable::SHARES;
        ensure!((0.0..=1024.0).contains(&radius), "the radius of the pixel filter must be from 0 to 1024 pixels");
        if kind == FilterKind::Box || radius == 0.0 {
            return Ok(Self::even(radius));
        }
        let place = |step: f64| ((2.0 * step / STEPS as f64 - 1.0) * f64::from(radius)) as f32;
        let weights: Vec<f64> = (0..STEPS).map(|step| kind.weight(place(step as f64 + 0.5), radius).into()).collect();
        let total: f64 = weights.iter().map(|weight| weight.abs()).sum();
        ensure!(
            total.is_finite() && weights.iter().sum::<f64>() > 0.0,
            "the pixel filter's weights do not add up to more than zero"
        );
        let (mut step, mut before) = (0, 0.0);
        let mut reach = |halves: usize| {
            let wanted = total * (halves as f64 / (2 * Self::SHARES) as f64).clamp(1e-6, 1.0 - 1e-6);
            while step + 1 < STEPS && before + weights[step].abs() < wanted {
                (before, step) = (before + weights[step].abs(), step + 1);
            }
            (place(step as f64 + (wanted - before) / weights[step].abs()), weights[step].signum() as f32)
        };
        let share = |share: usize| {
            let (start, middle, end) = (reach(2 * share), reach(2 * share + 1), reach(2 * share + 2));
            [start.0, end.0 - start.0, middle.1, 0.0]
        };
        Ok(Self { shares: (0..Self::SHARES).map(share).collect() })
    }

    /// The offset from the pixel's centre, and the sample's weight, which is 1 or -1.
    #[inline(always)]
    pub fn sample<S: Simd>(&self, s: S, uniform: F<S>) -> (F<S>, F<S>) {
        if let [[start, width, sign, _]] = self.shares[..] {
            return (uniform * width + start, splat(s, sign));
        }
        let scaled = uniform * self.shares.len() as f32;
        let share = scaled.to_int::<I<S>>();
        let V3 { x: start, y: width, z: sign } = Rows::new(s, &self.shares, &share.bitcast::<U<S>>()).quad(0).0;
        (start + width * (scaled - share.to_float::<F<S>>()), sign)
    }
}
