//! How far one picture is from another.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::error::ensure;
use crate::{Image, Result};

/// Keeps dark pixels from ruling the relative error.
const DARK: f64 = 0.01;

/// Errors over all pixels and the three channels, in linear values.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// The mean squared error.
    pub mse: f64,
    /// The same with each error divided by the reference's square plus 0.01.
    pub relative_mse: f64,
    /// In decibels, for a peak of 1. `None` if the pictures are equal.
    pub psnr: Option<f64>,
    /// The largest error in any channel.
    pub max_error: f64,
    /// The picture's mean over the reference's. `None` if that is black.
    pub brightness: Option<f64>,
}

impl Image {
    /// Also gives a heat map of each pixel's largest error, and the error that has its lightest colour.
    pub fn compare(&self, reference: &Self) -> Result<(Difference, Self, f32)> {
        let [own, other] = [self, reference].map(|image| format!("{}x{}", image.width(), image.height()));
        ensure!(own == other, "a picture of {own} cannot be compared with one of {other}");
        let pairs = self.pixels().iter().zip(reference.pixels());
        let (mut squares, mut relative) = (0.0, 0.0);
        for (value, truth) in pairs.clone().map(|(value, truth)| (value.as_dvec3(), truth.as_dvec3())) {
            let squared = (value - truth) * (value - truth);
            (squares, relative) =
                (squares + squared.element_sum(), relative + (squared / (truth * truth + DARK)).element_sum());
        }
        ensure!(squares.is_finite(), "a picture holds values that are not finite");
        let errors = Vec::from_iter(pairs.map(|(value, truth): (&Vec3, _)| (value - truth).abs().max_element()));
        let (count, means) =
            (3.0 * errors.len().max(1) as f64, [self, reference].map(|image| f64::from(image.mean().element_sum())));
        let difference = Difference {
            mse: squares / count,
            relative_mse: relative / count,
            psnr: (squares > 0.0).then(|| -10.0 * (squares / count).log10()),
            max_error: errors.iter().copied().fold(0.0, f32::max).into(),
            brightness: (means[1] != 0.0).then(|| means[0] / means[1]),
        };
        let (map, top) = self.heat_map_of(&errors);
        Ok((difference, map, top))
    }
}
