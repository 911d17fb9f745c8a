//! The orthographic projection.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::ThinLens;
use super::screen::Screen;
use crate::Result;
use crate::error::ensure;
use crate::math::lanes::*;

/// A camera whose rays leave its xy plane side by side. It sees nothing behind that plane.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Orthographic {
    /// The length that the shorter side of the image takes in.
    pub size: f32,
    /// The part of the plane that the image covers, as `[left, right, bottom, top]`, where 1 is half of the size.
    /// `None` centres the image and keeps its pixels square.
    pub window: Option<[f32; 4]>,
    /// The lens around each ray's origin. `None` keeps everything sharp.
    pub lens: Option<ThinLens>,
}

impl Orthographic {
    /// Centred and sharp.
    pub fn new(size: f32) -> Self {
        Self { size, window: None, lens: None }
    }

    pub(crate) fn screen(&self, image_size: Vec2) -> Result<Screen> {
        ensure!(self.size > 0.0, "the size of an orthographic camera must be above 0, but is {}", self.size);
        Screen::new(self.window, self.size / 2.0, image_size)
    }

    #[inline(always)]
    pub(super) fn rays<S: Simd>(s: S, screen: &Screen, x: F<S>, y: F<S>) -> (V3<S>, V3<S>) {
        (screen.points(x, y, 0.0), V3::splat(s, Vec3::NEG_Z))
    }
}
