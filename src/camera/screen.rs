//! The map from pixels to a plane in front of the camera.

use glam::Vec2;

use crate::Result;
use crate::error::ensure;
use crate::math::lanes::*;

#[derive(Clone, Copy)]
pub struct Screen {
    /// The image's top left corner, and the step from one pixel to the next.
    pub corner: Vec2,
    pub pixel: Vec2,
}

impl Screen {
    /// `unit` is the length on the plane of 1 in the window.
    pub fn new(window: Option<[f32; 4]>, unit: f32, image_size: Vec2) -> Result<Self> {
        let half = image_size / image_size.min_element();
        let [left, right, bottom, top] = window.unwrap_or([-half.x, half.x, -half.y, half.y]);
        let corner = Vec2::new(left, top) * unit;
        let pixel = Vec2::new(right - left, bottom - top) * unit / image_size;
        ensure!(corner.is_finite() && pixel.is_finite(), "the camera's window is not finite");
        Ok(Self { corner, pixel })
    }

    /// The points at a height `z` for positions in pixels.
    #[inline(always)]
    pub fn points<S: Simd>(&self, x: F<S>, y: F<S>, z: f32) -> V3<S> {
        V3::new(x * self.pixel.x + self.corner.x, y * self.pixel.y + self.corner.y, splat(x.simd, z))
    }
}
