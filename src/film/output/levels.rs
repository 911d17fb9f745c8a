//! Pixels to 8-bit levels.

use glam::Vec3;

use super::srgb;
use crate::{Aovs, Encoding, Image, ToneMap};

impl Image {
    /// Each row as a PNG holds it: red, green and blue and, if the image has it, straight alpha.
    pub fn rows_of_levels(&self) -> impl Iterator<Item = Vec<u8>> {
        let (width, alpha) = (self.width().max(1) as usize, self.floats(Aovs::ALPHA));
        self.pixels().chunks(width).enumerate().map(move |(y, row)| {
            let mut bytes = Vec::with_capacity(width);
            let Some(alpha) = alpha.map(|alpha| &alpha[y * width..][..width]) else {
                encode(row, self, &mut bytes);
                return bytes.into_flattened();
            };
            let straight =
                row.iter().zip(alpha).map(|(&color, &alpha)| if alpha > 0.0 { color / alpha } else { color });
            encode(&Vec::from_iter(straight), self, &mut bytes);
            let with_alpha = bytes.iter().zip(alpha).map(|(&[r, g, b], alpha)| [r, g, b, (alpha * 255.0 + 0.5) as u8]);
            Vec::from_iter(with_alpha).into_flattened()
        })
    }
}

/// Appends the levels of some of an image's pixels, clamped to the range 0 to 1.
pub fn encode(pixels: &[Vec3], image: &Image, levels: &mut Vec<[u8; 3]>) {
    let pixels = match image.tone_map {
        ToneMap::None => pixels,
        curve => &pixels.iter().map(|&pixel| curve.apply(pixel)).collect::<Vec<_>>(),
    };
    // The classroom programs that do without sRGB also round down.
    let floor = |pixel: Vec3| (pixel * 255.0).to_array().map(|value| value as u8);
    match image.encoding {
        Encoding::Srgb => levels.extend(srgb::encode(pixels)),
        Encoding::Linear => levels.extend(pixels.iter().copied().map(floor)),
        Encoding::Gamma(power) => levels.extend(pixels.iter().map(|pixel| floor(pixel.powf(power.recip())))),
    }
}
