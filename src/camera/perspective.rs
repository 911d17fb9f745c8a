//! The perspective projection.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::ThinLens;
use super::screen::Screen;
use crate::Result;
use crate::error::ensure;
use crate::math::lanes::*;

/// A camera whose rays spread from its origin.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Perspective {
    /// The full field of view across the shorter side of the image, in degrees.
    pub fov: f32,
    /// Whether it is across the image's height instead, even where that is the longer side.
    #[serde(default)]
    pub is_vertical: bool,
    /// The part of the image plane that the image covers, as `[left, right, bottom, top]`, where 1 is half of the
    /// field of view. `None` centres the image and keeps its pixels square.
    pub window: Option<[f32; 4]>,
    /// `None` is a pinhole, which keeps everything sharp.
    pub lens: Option<ThinLens>,
}

impl Perspective {
    /// A centred pinhole.
    pub fn new(fov: f32) -> Self {
        Self { fov, is_vertical: false, window: None, lens: None }
    }

    /// The same with the angle from the top of the image to the bottom.
    pub fn vertical(fov: f32) -> Self {
        Self { is_vertical: true, ..Self::new(fov) }
    }

    pub(crate) fn screen(&self, image_size: Vec2) -> Result<Screen> {
        let fov = self.fov;
        ensure!(fov > 0.0 && fov < 180.0, "the field of view must be between 0 and 180 degrees, but is {fov}");
        let narrowing = if self.is_vertical { image_size.min_element() / image_size.y } else { 1.0 };
        Screen::new(self.window, (fov.to_radians() / 2.0).tan() * narrowing, image_size)
    }

    #[inline(always)]
    pub(super) fn rays<S: Simd>(s: S, screen: &Screen, x: F<S>, y: F<S>) -> (V3<S>, V3<S>) {
        (V3::zero(s), screen.points(x, y, -1.0))
    }
}
