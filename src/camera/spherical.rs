//! Projections of the whole sphere of directions.

use serde::{Deserialize, Serialize};

use crate::math::functions::sin_cos_turns;
use crate::math::lanes::*;

/// A camera that sees all around it, and how it lays the directions out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Spherical {
    /// Latitude and longitude. The top row is +y; columns start at +x and turn towards -z.
    Equirectangular,
    /// An unfolded octahedron in which every pixel covers the same solid angle (Clarberg 2008). The centre is +y and
    /// the corners are -y; +x is towards the right edge and -z towards the bottom.
    EqualArea,
}

impl Spherical {
    /// Between the axes of an equirectangular camera and nerfstudio's, which has -z in the image's middle. Both ways.
    pub(crate) const TO_NERFSTUDIO: glam::DMat3 =
        glam::DMat3::from_cols(glam::DVec3::Z, glam::DVec3::Y, glam::DVec3::X);

    /// The directions at shares of the image's width and height, which a pixel filter takes a little past 0 and 1.
    #[simd]
    pub(super) fn directions<S: Simd>(self, _: S, u: F<S>, v: F<S>) -> V3<S> {
        match self {
            Self::Equirectangular => {
                let ((ring, height), (sin, cos)) = (sin_cos_turns(v * 0.5), sin_cos_turns(u));
                V3::new(ring * cos, height, -ring * sin)
            }
            Self::EqualArea => {
                let (a, b) = fold_back(u * 2.0 - 1.0, v * 2.0 - 1.0);
                let (b, a) = fold_back(b, a);
                let above_equator = 1.0 - a.abs() - b.abs();
                let radius = 1.0 - above_equator.abs();
                let (sin, cos) = sin_cos_turns((ratio(b.abs() - a.abs(), radius) + 1.0) * 0.125);
                let ring = radius * safe_sqrt(2.0 - square(radius));
                let height = (1.0 - square(radius)).copysign(above_equator);
                V3::new((ring * cos).copysign(a), height, -(ring * sin).copysign(b))
            }
        }
    }
}

/// Brings points that have left the square across one axis back in. Each edge is glued to itself in reverse.
#[inline(always)]
fn fold_back<S: Simd>(across: F<S>, along: F<S>) -> (F<S>, F<S>) {
    let outside = across.abs().simd_gt(1.0);
    (pick(outside, (2.0 - across.abs()).copysign(across), across), pick(outside, -along, along))
}
