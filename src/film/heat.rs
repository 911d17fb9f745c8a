//! False colour for pictures of amounts.

use glam::Vec3;

use crate::{Aovs, Encoding, Image};

/// Black through blue, purple and orange to pale yellow, as sRGB. It gets lighter all the way.
const RAMP: [[f32; 3]; 6] =
    [[0.0, 0.0, 0.0], [0.1, 0.1, 0.55], [0.55, 0.1, 0.6], [0.9, 0.3, 0.25], [1.0, 0.7, 0.1], [1.0, 1.0, 0.8]];

/// The amount that gets the lightest colour. One in 200 may be more.
pub fn top(amounts: &[f32]) -> f32 {
    let rank = amounts.len() * 199 / 200;
    if amounts.is_empty() { 0.0 } else { *amounts.to_vec().select_nth_unstable_by(rank, f32::total_cmp).1 }
}

impl Image {
    /// The [cost](Aovs::COST) as a heat map, and the amount that gets the lightest colour. One pixel in 200 may have more.
    pub fn heat_map(&self) -> (Self, f32) {
        self.heat_map_of(self.floats(Aovs::COST).unwrap_or_default())
    }

    /// The same for any amounts, one for each pixel.
    pub(super) fn heat_map_of(&self, amounts: &[f32]) -> (Self, f32) {
        let (mut map, top) = (Self::new(self.width(), self.height()), top(amounts));
        for (color, amount) in map.pixels_mut().iter_mut().zip(amounts) {
            let place = (amount / top.max(f32::MIN_POSITIVE)).clamp(0.0, 1.0) * (RAMP.len() - 1) as f32;
            let below = (place as usize).min(RAMP.len() - 2);
            let blend = Vec3::from(RAMP[below]).lerp(RAMP[below + 1].into(), place - below as f32);
            *color = blend.map(|value| Encoding::Srgb.decode(value));
        }
        (map, top)
    }
}
