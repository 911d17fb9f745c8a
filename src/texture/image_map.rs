//! Filtered look-ups in images.

use std::f32::consts::LOG2_E;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::mapping::Coordinates;
use super::noise::whole;
use super::program::blend;
use super::{Bitmap, BitmapId, Mapping};
use crate::math::functions::{exp, ln};
use crate::math::lanes::*;

/// Bounds the texels that one look-up reads.
const MAX_ANISOTROPY: f32 = 64.0;

/// An image as a texture. It fills the unit square, with its bottom row at a second coordinate of 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImageMap {
    /// The image.
    pub bitmap: BitmapId,
    /// Where it lies.
    pub mapping: Mapping,
    /// How it is averaged over the footprint.
    pub filter: ImageFilter,
    /// What lies beyond its edges.
    pub wrap: Wrap,
    /// What lies above and below it, if that differs.
    #[serde(default)]
    pub vertical_wrap: Option<Wrap>,
    /// What is taken from it.
    pub channel: Channel,
    /// A factor.
    pub scale: f32,
    /// Whether to take the scaled value from one, stopping at zero.
    pub invert: bool,
}

/// How an image is averaged over a footprint.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ImageFilter {
    /// Four texels of the full image, whatever the footprint.
    Unfiltered,
    /// One texel of the level whose texels are nearest to the footprint's length.
    Point,
    /// Four texels of that level.
    Bilinear,
    /// Four texels each of the two nearest levels.
    Trilinear,
    /// An elliptical weighted average, which stays sharp across a long footprint.
    Ewa {
        /// How much longer than wide the ellipse may be, from 1 to 64. Thinner ones are widened.
        max_anisotropy: f32,
    },
}

/// What lies beyond the edges of an image.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Wrap {
    /// Copies of it.
    Repeat,
    /// The nearest texel.
    Clamp,
    /// Zero.
    Black,
    /// Copies turned by half a turn, which is how an octahedral map of the sphere continues.
    Octahedral,
    /// Copies of which every other is a mirror image.
    Mirror,
}

/// What a texture takes from an image.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Channel {
    /// Red, green and blue, none below zero.
    Color,
    /// Alpha if the image has any that is less than opaque, else the mean of red, green and blue.
    AlphaOrMean,
    /// The luminance.
    Luminance,
    /// Red alone.
    Red,
    /// Green alone.
    Green,
    /// Blue alone.
    Blue,
    /// Alpha, which is one in an image without it.
    Alpha,
}

impl ImageMap {
    /// The colours of an image, repeated over the surface's own coordinates and filtered bilinearly.
    pub fn new(bitmap: BitmapId) -> Self {
        let (filter, wrap, channel) = (ImageFilter::Bilinear, Wrap::Repeat, Channel::Color);
        Self { bitmap, mapping: Mapping::UV, filter, wrap, vertical_wrap: None, channel, scale: 1.0, invert: false }
    }

    #[simd]
    pub(super) fn eval<S: Simd>(&self, s: S, bitmap: &Bitmap, point: &Coordinates<S>) -> V3<S> {
        let wraps = [self.wrap, self.vertical_wrap.unwrap_or(self.wrap)];
        let lookup = Lookup {
            bitmap,
            wraps,
            alpha: matches!(self.channel, Channel::AlphaOrMean | Channel::Alpha) && bitmap.has_alpha(),
            x: wraps[0].bring_near(point.at.x),
            y: wraps[1].bring_near(1.0 - point.at.y),
        };
        let steps = [lookup.in_texels(point.steps[0]), lookup.in_texels(point.steps[1])];
        let [[ax, ay], [bx, by]] = steps;
        let squared_length = (square(ax) + square(ay)).max(square(bx) + square(by));
        let value = match self.filter {
            ImageFilter::Unfiltered => lookup.bilinear(s, splat(s, 0.0)),
            ImageFilter::Point => lookup.nearest(s, lookup.level_for(squared_length) + 0.5),
            ImageFilter::Bilinear => lookup.bilinear(s, lookup.level_for(squared_length) + 0.5),
            ImageFilter::Trilinear => {
                let level = lookup.level_for(squared_length);
                let between = level - level.floor();
                if between.simd_gt(0.0).any_true() {
                    lookup.trilinear(s, level, between)
                } else {
                    lookup.bilinear(s, level)
                }
            }
            ImageFilter::Ewa { max_anisotropy } => {
                // An ellipse within one texel would only show the texels as blobs.
                let (wide, mut value) = (squared_length.simd_gt(1.0), V3::zero(s));
                if !wide.all_true() {
                    value = lookup.bilinear(s, splat(s, 0.0));
                }
                if wide.any_true() {
                    value = V3::pick(wide, lookup.elliptical(s, steps, max_anisotropy), value);
                }
                value
            }
        };
        let value = match self.channel {
            Channel::Color => value,
            Channel::AlphaOrMean => V3::grey(value.x + ((value.y - value.x) + (value.z - value.x)) * (1.0 / 3.0)),
            Channel::Luminance => V3::grey(value.dot(V3::splat(s, Vec3::new(0.2126, 0.7152, 0.0722)))),
            Channel::Alpha if !bitmap.has_alpha() => V3::splat(s, Vec3::ONE),
            Channel::Red | Channel::Alpha => V3::grey(value.x),
            Channel::Green => V3::grey(value.y),
            Channel::Blue => V3::grey(value.z),
        } * self.scale;
        let V3 { x, y, z } = if self.invert { V3::splat(s, Vec3::ONE) - value } else { value };
        if self.invert || self.channel == Channel::Color { V3::new(x.max(0.0), y.max(0.0), z.max(0.0)) } else { value }
    }
}

impl Wrap {
    /// An equivalent coordinate that is small enough to count texels from.
    #[inline(always)]
    fn bring_near<S: Simd>(self, x: F<S>) -> F<S> {
        match self {
            Self::Repeat => x - x.floor(),
            Self::Octahedral | Self::Mirror => x - (x * 0.5).floor() * 2.0,
            Self::Clamp | Self::Black => x.max(-8.0).min(8.0),
        }
    }

    /// The column or row that stands for `at`, which lies in that copy of the image. `copies` adds up both axes.
    #[inline(always)]
    fn fold<S: Simd>(self, at: F<S>, size: F<S>, copy: F<S>, copies: F<S>) -> F<S> {
        let inside = at - copy * size;
        let turns = match self {
            Self::Repeat | Self::Black => return inside,
            Self::Clamp => return at.max(0.0).min(size - 1.0),
            Self::Octahedral => copies,
            Self::Mirror => copy,
        };
        pick((whole(turns) & 1).simd_eq(1), size - 1.0 - inside, inside)
    }
}

/// Eight places in an image, from 0 to 1 rightwards and downwards.
struct Lookup<'a, S: Simd> {
    bitmap: &'a Bitmap,
    wraps: [Wrap; 2],
    alpha: bool,
    x: F<S>,
    y: F<S>,
}

/// A level of the pyramid for each lane.
struct Levels<S: Simd> {
    width: F<S>,
    height: F<S>,
    per_width: F<S>,
    per_height: F<S>,
    shrink: F<S>,
    start: U<S>,
}

/// A column and a row of a level.
type Place<'l, S> = (&'l Levels<S>, F<S>, F<S>);

/// In this form, equal texels give exactly their value.
#[inline(always)]
fn interpolate<S: Simd>([a, b, c, d]: [V3<S>; 4], [across, down]: [F<S>; 2]) -> V3<S> {
    let (upper, lower) = (a + (b - a) * across, c + (d - c) * across);
    upper + (lower - upper) * down
}

impl<S: Simd> Lookup<'_, S> {
    /// One side of the footprint, in texels of the first level.
    #[inline(always)]
    fn in_texels(&self, step: V3<S>) -> [F<S>; 2] {
        let first = &self.bitmap.levels[0];
        let (x, y) = (step.x.max(-MAX_ANISOTROPY).min(MAX_ANISOTROPY), step.y.max(-MAX_ANISOTROPY).min(MAX_ANISOTROPY));
        [x * first.width, y * -first.height]
    }

    /// The level, with a fraction, whose texels have a length, given as its square.
    #[inline(always)]
    fn level_for(&self, squared_length: F<S>) -> F<S> {
        (ln(squared_length.max(1.0)) * (0.5 * LOG2_E)).min((self.bitmap.levels.len() - 1) as f32)
    }

    /// Rounds the numbers down.
    #[inline(always)]
    fn levels(&self, s: S, level: F<S>) -> Levels<S> {
        let numbers = whole(level).min(U::splat(s, self.bitmap.levels.len() as u32 - 1));
        let (V3 { x: width, y: height, z: shrink }, start) =
            Rows::new(s, &self.bitmap.levels, numbers.as_array()).quad(0);
        Levels { width, height, per_width: width.recip(), per_height: height.recip(), shrink, start: start.to_bits() }
    }

    /// The texels at whole coordinates, which may lie beyond the edges.
    #[inline(always)]
    fn texels<const N: usize>(&self, s: S, places: [Place<S>; N]) -> [V3<S>; N] {
        let (mut numbers, mut shown) = ([U::splat(s, 0); N], [M::splat(s, true); N]);
        for (at, (levels, x, y)) in places.into_iter().enumerate() {
            let Levels { width, height, per_width, per_height, start, .. } = *levels;
            let (across, down) = (((x + 0.5) * per_width).floor(), ((y + 0.5) * per_height).floor());
            let column = self.wraps[0].fold(x, width, across, across + down);
            let row = self.wraps[1].fold(y, height, down, across + down);
            numbers[at] = start + whole(row) * whole(width) + whole(column);
            for (wrap, copy) in self.wraps.into_iter().zip([across, down]) {
                if wrap == Wrap::Black {
                    shown[at] &= copy.simd_eq(0.0);
                }
            }
        }
        let mut values = self.bitmap.fetch(s, &numbers, self.alpha);
        for (value, shown) in values.iter_mut().zip(shown) {
            *value = value.only(shown);
        }
        values
    }

    #[inline(always)]
    fn nearest(&self, s: S, level: F<S>) -> V3<S> {
        let levels = self.levels(s, level);
        self.texels(s, [(&levels, (self.x * levels.width).floor(), (self.y * levels.height).floor())])[0]
    }

    /// The four texels around each place, and how far across and down between them it is.
    #[inline(always)]
    fn around<'l>(&self, levels: &'l Levels<S>) -> ([Place<'l, S>; 4], [F<S>; 2]) {
        let (x, y) = (self.x * levels.width - 0.5, self.y * levels.height - 0.5);
        let (left, top) = (x.floor(), y.floor());
        let (right, bottom) = (left + 1.0, top + 1.0);
        (
            [(levels, left, top), (levels, right, top), (levels, left, bottom), (levels, right, bottom)],
            [x - left, y - top],
        )
    }

    #[simd]
    fn bilinear(&self, s: S, level: F<S>) -> V3<S> {
        let levels = self.levels(s, level);
        let (places, shares) = self.around(&levels);
        interpolate(self.texels(s, places), shares)
    }

    /// Both levels are read at once, so that their cache misses overlap.
    #[simd]
    fn trilinear(&self, s: S, level: F<S>, between: F<S>) -> V3<S> {
        let levels = [self.levels(s, level), self.levels(s, level + 1.0)];
        let (([a, b, c, d], fine), ([e, f, g, h], coarse)) = (self.around(&levels[0]), self.around(&levels[1]));
        let [a, b, c, d, e, f, g, h] = self.texels(s, [a, b, c, d, e, f, g, h]);
        blend(interpolate([a, b, c, d], fine), interpolate([e, f, g, h], coarse), between)
    }

    /// Heckbert's filter: a Gaussian over the ellipse that the two steps span, read row by row from one level.
    #[simd]
    fn elliptical(&self, s: S, steps: [[F<S>; 2]; 2], max_anisotropy: f32) -> V3<S> {
        /// The squared radius at which the Gaussian is cut, in pixels. It gives about the variance of a pixel's box.
        const REACH: f32 = 0.64;
        /// What is added to the squared radii, in texels, so that the ellipse cannot fall between them.
        const MARGIN: f32 = 0.75;
        /// More than the longest ellipse holds.
        const MAX_TEXELS: u32 = 8192;
        const FALL_OFF: f32 = 2.0;
        const AT_THE_RIM: f32 = 0.135_335_28;

        // The ellipse as a symmetric matrix, whose eigenvalues are its squared radii.
        let [[ax, ay], [bx, by]] = steps;
        let (xx, xy, yy) = (square(ax) + square(bx), ax * ay + bx * by, square(ay) + square(by));
        let (middle, apart) = ((xx + yy) * 0.5, (square((xx - yy) * 0.5) + square(xy)).sqrt());
        let anisotropy = if max_anisotropy > 1.0 { max_anisotropy.min(MAX_ANISOTROPY) } else { 1.0 };
        let minor = (middle - apart).max((middle + apart) * anisotropy.powi(-2));
        let widening = minor - (middle - apart);

        // Two to four texels span the shorter radius, or the last level has been reached and the ellipse shrinks.
        let levels = self.levels(s, self.level_for(minor * 0.25));
        let first = &self.bitmap.levels[0];
        let factor = (16.0 / (minor * square(levels.shrink))).min(1.0) * REACH;
        let scale_x = (levels.width / first.width).min(levels.shrink);
        let scale_y = (levels.height / first.height).min(levels.shrink);
        let xx = (xx + widening) * square(scale_x) * factor + MARGIN;
        let yy = (yy + widening) * square(scale_y) * factor + MARGIN;
        let xy = xy * scale_x * scale_y * factor;

        // Each row is an interval whose centre slides along with the row.
        let (centre_x, centre_y) = (self.x * levels.width - 0.5, self.y * levels.height - 0.5);
        let (slide, squared_span) = (xy / yy, (xx - square(xy) / yy).max(MARGIN));
        let (per_yy, per_span) = (yy.recip(), squared_span.recip());
        let (bottom, mut y) = (centre_y + yy.sqrt(), (centre_y - yy.sqrt()).ceil() - 1.0);
        let (mut sum, mut total, mut x) = (V3::zero(s), splat(s, 0.0), splat(s, f32::INFINITY));
        let mut right = total;
        // Each lane goes through its own rows, three texels at a time, so none waits for a wider or a taller ellipse.
        for _ in 0..MAX_TEXELS / 3 {
            let is_through = !x.simd_le(right);
            y = pick(is_through, y + 1.0, y);
            if !y.simd_le(bottom).any_true() {
                break;
            }
            let (used, middle) = (square(y - centre_y) * per_yy, centre_x + (y - centre_y) * slide);
            let half = safe_sqrt((1.0 - used) * squared_span);
            (x, right) = (pick(is_through, (middle - half).ceil(), x), middle + half);
            for texel in self.texels(s, [(&levels, x, y), (&levels, x + 1.0, y), (&levels, x + 2.0, y)]) {
                let squared_radius = square(x - middle).mul_add(per_span, used);
                let weight = pick(squared_radius.simd_lt(1.0), exp(squared_radius * -FALL_OFF) - AT_THE_RIM, 0.0);
                (sum, total, x) = (sum + texel * weight, total + weight, x + 1.0);
            }
        }
        V3::new(sum.x / total, sum.y / total, sum.z / total)
    }
}
