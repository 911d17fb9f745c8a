//! Images in memory, as compact as they were in their files.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use half::f16;
use serde::{Deserialize, Serialize};

use super::pyramid::{self, ByteCodes};
use crate::error::ensure;
use crate::math::lanes::*;
use crate::{Buffer, Result};

const MAX_SIDE: usize = 1 << 16;
const MAX_TEXELS: usize = 1 << 28;
/// Leaves room for filters to add texels up.
const MAX_VALUE: f32 = 1e30;
const ALPHA: usize = 3;

/// Names an image of a [`Scene`](crate::Scene).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BitmapId(pub(crate) u32);

/// How the whole numbers of an image file stand for amounts of light. Alpha is always linear.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Encoding {
    /// In proportion.
    Linear,
    /// By the sRGB curve.
    #[default]
    Srgb,
    /// By a positive power.
    Gamma(f32),
}

impl Encoding {
    /// The amount of light for a value from 0 to 1.
    pub fn decode(self, value: f32) -> f32 {
        match self {
            Self::Linear => value,
            Self::Srgb if value <= 0.04045 => value / 12.92,
            Self::Srgb => ((f64::from(value) + 0.055) / 1.055).powf(2.4) as f32,
            Self::Gamma(power) => value.powf(power),
        }
    }

    pub(super) fn byte_values(self) -> [f32; 256] {
        std::array::from_fn(|byte| self.decode(byte as f32 / 255.0))
    }
}

/// The channels of all texels, side by side.
pub enum Samples<B = Vec<u8>, H = Vec<f16>, F = Vec<f32>> {
    Bytes(B, Encoding),
    Halves(H),
    Floats(F),
}

type Pyramid = Samples<Buffer<u8>, Buffer<f16>, Buffer<f32>>;

/// One image of a pyramid.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Level {
    pub width: f32,
    pub height: f32,
    /// The least factor by which it is smaller than the first: two to the power of minus its number.
    pub shrink: f32,
    /// The number of texels before it.
    pub start: u32,
}

/// An image and its MIP pyramid.
pub struct Bitmap {
    pub(super) levels: Vec<Level>,
    /// 1, 3 or 4.
    pub(crate) channels: usize,
    /// The levels, one after the other.
    pub(crate) pyramid: Pyramid,
    /// What each byte stands for, as a colour and as alpha.
    decoded: Box<[[f32; 256]; 2]>,
}

impl Bitmap {
    /// An image of linear colours, row by row from the top.
    pub fn from_colors(width: u32, height: u32, colors: Vec<Vec3>) -> Result<Self> {
        Self::new([width as usize, height as usize], 3, Samples::Floats(bytemuck::cast_vec(colors)))
    }

    /// An 8-bit image, row by row from the top. One to four channels are grey, grey and alpha, RGB and RGBA.
    pub fn from_bytes(width: u32, height: u32, channels: usize, bytes: Vec<u8>, encoding: Encoding) -> Result<Self> {
        Self::new([width as usize, height as usize], channels, Samples::Bytes(bytes, encoding))
    }

    /// An image of one texel.
    pub(crate) fn plain(color: Vec3) -> Self {
        let (pyramid, decoded) = (Samples::Floats(color.to_array().to_vec().into()), Box::new([[0.0; 256]; 2]));
        Self { levels: pyramid::levels([1, 1]), channels: 3, pyramid, decoded }
    }

    pub(crate) fn new(size: [usize; 2], channels: usize, mut samples: Samples) -> Result<Self> {
        Self::check_size(size)?;
        let levels = pyramid::levels(size);
        let channels = match &mut samples {
            Samples::Bytes(bytes, encoding) => {
                if let Encoding::Gamma(power) = *encoding {
                    ensure!(power > 0.0 && power.is_finite(), "the gamma of an image must be above 0");
                }
                let channels = keep_needed_channels(bytes, size, channels, u8::MAX)?;
                let codes = [ByteCodes::new(*encoding), ByteCodes::new(Encoding::Linear)];
                let of = |channel| &codes[usize::from(channel == ALPHA)];
                let decode = |byte: u8, channel| of(channel).values[usize::from(byte)];
                pyramid::extend(bytes, &levels, channels, decode, |value, channel| of(channel).nearest(value));
                channels
            }
            Samples::Halves(halves) => {
                let tame = |half: f16| if half.is_nan() { f16::ZERO } else { f16::MAX.copysign(half) };
                halves.iter_mut().filter(|half| !half.is_finite()).for_each(|half| *half = tame(*half));
                let channels = keep_needed_channels(halves, size, channels, f16::ONE)?;
                pyramid::extend(halves, &levels, channels, |half, _| widen(half), |value, _| f16::from_f32(value));
                channels
            }
            Samples::Floats(floats) => {
                let tame = |float: f32| if float.is_nan() { 0.0 } else { float.clamp(-MAX_VALUE, MAX_VALUE) };
                floats.iter_mut().for_each(|float| *float = tame(*float));
                let channels = keep_needed_channels(floats, size, channels, 1.0)?;
                pyramid::extend(floats, &levels, channels, |float, _| float, |value, _| value);
                channels
            }
        };
        let pyramid = match samples {
            Samples::Bytes(bytes, encoding) => Samples::Bytes(bytes.into(), encoding),
            Samples::Halves(halves) => Samples::Halves(halves.into()),
            Samples::Floats(floats) => Samples::Floats(floats.into()),
        };
        Self::from_pyramid(size, channels, pyramid)
    }

    /// Takes the samples of all levels without reading them.
    pub(crate) fn from_pyramid(size: [usize; 2], channels: usize, pyramid: Pyramid) -> Result<Self> {
        Self::check_size(size)?;
        let (levels, mut decoded) = (pyramid::levels(size), Box::new([[0.0; 256]; 2]));
        let length = match &pyramid {
            Samples::Bytes(bytes, encoding) => {
                *decoded = [*encoding, Encoding::Linear].map(Encoding::byte_values);
                bytes.len()
            }
            Samples::Halves(halves) => halves.len(),
            Samples::Floats(floats) => floats.len(),
        };
        let texels = levels[levels.len() - 1].start as usize + 1;
        ensure!([1, 3, 4].contains(&channels) && length == texels * channels, "the pyramid has the wrong length");
        Ok(Self { levels, channels, pyramid, decoded })
    }

    /// Readers call this before they allocate.
    pub(crate) fn check_size([width, height]: [usize; 2]) -> Result<()> {
        ensure!(width > 0 && height > 0, "the image has no pixels");
        ensure!(
            width.max(height) <= MAX_SIDE && width * height <= MAX_TEXELS,
            "an image of {width} by {height} pixels passes the limit of {MAX_SIDE} a side or {MAX_TEXELS} in all"
        );
        Ok(())
    }

    /// The number of columns.
    pub fn width(&self) -> u32 {
        self.levels[0].width as u32
    }

    /// The number of rows.
    pub fn height(&self) -> u32 {
        self.levels[0].height as u32
    }

    /// Whether any texel is less than opaque.
    pub fn has_alpha(&self) -> bool {
        self.channels > ALPHA
    }

    /// The memory that the texels of all levels take.
    pub fn bytes(&self) -> usize {
        match &self.pyramid {
            Samples::Bytes(bytes, _) => bytes.len(),
            Samples::Halves(halves) => size_of_val(&halves[..]),
            Samples::Floats(floats) => size_of_val(&floats[..]),
        }
    }

    /// A linear colour. Row 0 is the top, and places beyond the edges give the nearest texel.
    #[inline]
    pub fn texel(&self, x: u32, y: u32) -> Vec3 {
        self.color((y.min(self.height() - 1) * self.width() + x.min(self.width() - 1)) as usize)
    }

    /// The mean of all texels.
    pub fn mean(&self) -> Vec3 {
        self.color(self.levels[self.levels.len() - 1].start as usize)
    }

    #[inline]
    fn color(&self, texel: usize) -> Vec3 {
        let channel = |channel: usize| {
            let index = texel * self.channels + channel.min(self.channels - 1);
            match &self.pyramid {
                Samples::Bytes(bytes, _) => self.decoded[0][usize::from(bytes[index])],
                Samples::Halves(halves) => widen(halves[index]),
                Samples::Floats(floats) => floats[index],
            }
        };
        Vec3::new(channel(0), channel(1), channel(2))
    }

    /// Sets of eight texels by their numbers in the whole pyramid: their colours, or their alpha as a grey.
    #[simd]
    pub(super) fn fetch<S: Simd, const N: usize>(&self, s: S, texels: &[U<S>; N], alpha: bool) -> [V3<S>; N] {
        let (mut starts, last) = ([[0; LANES]; N], U::splat(s, self.levels[self.levels.len() - 1].start));
        for (starts, texels) in starts.iter_mut().zip(texels) {
            *starts = *(texels.min(last) * self.channels as u32 + if alpha { ALPHA as u32 } else { 0 });
        }
        let (is_grey, decoded) = (alpha || self.channels == 1, &self.decoded[usize::from(alpha)]);
        let mut channels = [[[0.0; LANES]; 3]; N];
        match &self.pyramid {
            Samples::Bytes(bytes, _) => read(bytes, &starts, is_grey, |byte| decoded[usize::from(byte)], &mut channels),
            Samples::Halves(halves) => read(halves, &starts, is_grey, widen, &mut channels),
            Samples::Floats(floats) => read(floats, &starts, is_grey, |float| float, &mut channels),
        }
        let mut colors = [V3::zero(s); N];
        for (color, [red, green, blue]) in colors.iter_mut().zip(&channels) {
            let (green, blue) = if is_grey { (red, red) } else { (green, blue) };
            *color = V3::new(F::load_array_ref(s, red), F::load_array_ref(s, green), F::load_array_ref(s, blue));
        }
        colors
    }
}

/// Decodes one sample or three from each start.
#[inline(always)]
fn read<T: Copy>(
    samples: &[T],
    starts: &[[u32; LANES]],
    is_grey: bool,
    decode: impl Fn(T) -> f32,
    channels: &mut [[[f32; LANES]; 3]],
) {
    for (starts, [red, green, blue]) in starts.iter().zip(channels) {
        if is_grey {
            (0..LANES).for_each(|lane| red[lane] = decode(samples[starts[lane] as usize]));
            continue;
        }
        for (lane, start) in starts.iter().map(|&start| start as usize).enumerate() {
            let texel = &samples[start..start + 3];
            (red[lane], green[lane], blue[lane]) = (decode(texel[0]), decode(texel[1]), decode(texel[2]));
        }
    }
}

/// A finite half as a float, without the library's test of the processor on every call.
#[inline(always)]
fn widen(half: f16) -> f32 {
    const EXPONENT_BIAS: f32 = (1_u128 << 112) as f32;
    let bits = u32::from(half.to_bits());
    f32::from_bits((bits & 0x8000) << 16 | (bits & 0x7fff) << 13) * EXPONENT_BIAS
}

/// Drops an alpha that is opaque and a colour that is grey, and returns the number of channels: 1, 3 or 4.
fn keep_needed_channels<T: Copy + PartialEq>(
    samples: &mut Vec<T>,
    [width, height]: [usize; 2],
    channels: usize,
    opaque: T,
) -> Result<usize> {
    ensure!(
        (1..=4).contains(&channels) && samples.len() == width * height * channels,
        "{} values do not make an image of {width} by {height} pixels with {channels} channels",
        samples.len()
    );
    let texels = || samples.chunks_exact(channels);
    let translucent = channels.is_multiple_of(2) && texels().any(|texel| texel[channels - 1] != opaque);
    let colored = channels >= 3 && texels().any(|texel| texel[0] != texel[1] || texel[0] != texel[2]);
    let needed = match (translucent, colored) {
        (true, _) => 4,
        (false, true) => 3,
        (false, false) => 1,
    };
    if needed > channels {
        *samples = texels().flat_map(|texel| [texel[0], texel[0], texel[0], texel[1]]).collect();
    } else if needed < channels {
        for texel in 0..width * height {
            for channel in 0..needed {
                samples[texel * needed + channel] = samples[texel * channels + channel];
            }
        }
        samples.truncate(width * height * needed);
    }
    Ok(needed)
}
