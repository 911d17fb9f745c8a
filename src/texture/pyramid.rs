//! MIP pyramids of images of any size. Each texel is the mean of the area that it covers, in linear light.

use rayon::prelude::*;

use super::bitmap::{Encoding, Level};

/// The sizes halve, rounding down, until one texel is left.
pub fn levels([mut width, mut height]: [usize; 2]) -> Vec<Level> {
    let (mut levels, mut start, mut shrink) = (Vec::new(), 0, 1.0);
    loop {
        levels.push(Level { width: width as f32, height: height as f32, shrink, start: start as u32 });
        if width * height == 1 {
            return levels;
        }
        (start, shrink) = (start + width * height, shrink * 0.5);
        (width, height) = ((width / 2).max(1), (height / 2).max(1));
    }
}

/// Appends the other levels to the first. There are 1, 3 or 4 channels, which `decode` and `encode` also take.
pub fn extend<T: Copy + Default + Send + Sync>(
    samples: &mut Vec<T>,
    levels: &[Level],
    channels: usize,
    decode: impl Fn(T, usize) -> f32 + Sync,
    encode: impl Fn(f32, usize) -> T + Sync,
) {
    match channels {
        1 => extend_texels::<T, 1>(samples, levels, decode, encode),
        3 => extend_texels::<T, 3>(samples, levels, decode, encode),
        _ => extend_texels::<T, 4>(samples, levels, decode, encode),
    }
}

fn extend_texels<T: Copy + Default + Send + Sync, const N: usize>(
    samples: &mut Vec<T>,
    levels: &[Level],
    decode: impl Fn(T, usize) -> f32 + Sync,
    encode: impl Fn(f32, usize) -> T + Sync,
) {
    let total = (levels[levels.len() - 1].start as usize + 1) * N;
    samples.reserve_exact(total - samples.len());
    samples.resize(total, T::default());
    samples.shrink_to_fit();
    // Each level comes from the one before as it was before rounding, so that errors do not add up.
    let (texels, mut exact) = (samples.as_chunks_mut::<N>().0, Vec::new());
    for (&from, &to) in levels.iter().zip(&levels[1..]) {
        exact = match from.start {
            0 => halve(texels, from, to, &decode),
            _ => halve(&exact, from, to, &|value, _| value),
        };
        let stored = texels[to.start as usize..].par_iter_mut().zip(&exact).with_min_len(1 << 14);
        stored.for_each(|(stored, exact)| (0..N).for_each(|channel| stored[channel] = encode(exact[channel], channel)));
    }
}

fn halve<T: Copy + Sync, const N: usize>(
    texels: &[[T; N]],
    from: Level,
    to: Level,
    decode: &(impl Fn(T, usize) -> f32 + Sync),
) -> Vec<[f32; N]> {
    let (width, height) = (from.width as usize, from.height as usize);
    let columns: Vec<_> = (0..to.width as usize).map(|x| shares(x, width)).collect();
    let mut halved = bytemuck::zeroed_vec::<[f32; N]>(columns.len() * to.height as usize);
    halved.par_chunks_mut(columns.len()).enumerate().for_each(|(y, halved)| {
        // Two more texels, which have no weight, give every column three.
        let mut merged = vec![[0.0; N]; width + 2];
        for (row, share) in texels.chunks(width).skip(2 * y).zip(shares(y, height)).filter(|row| row.1 > 0.0) {
            for (sum, texel) in merged.iter_mut().zip(row) {
                (0..N).for_each(|channel| sum[channel] += decode(texel[channel], channel) * share);
            }
        }
        for ((texel, [a, b, c]), shares) in halved.iter_mut().zip(merged.array_windows().step_by(2)).zip(&columns) {
            (0..N).for_each(|at| texel[at] = a[at] * shares[0] + b[at] * shares[1] + c[at] * shares[2]);
        }
    });
    halved
}

/// The weights of texels `2 * index` and the two after it, in a row of `length`, for one texel of the next level.
fn shares(index: usize, length: usize) -> [f32; 3] {
    match length {
        1 => [1.0, 0.0, 0.0],
        _ if length.is_multiple_of(2) => [0.5, 0.5, 0.0],
        _ => [length / 2 - index, length / 2, index + 1].map(|share| share as f32 / length as f32),
    }
}

/// The way between bytes and linear values.
pub struct ByteCodes {
    pub values: [f32; 256],
    /// For each byte, the value from which the next one is nearer.
    limits: [f32; 256],
    /// Where to start looking, by the square root of the value.
    guesses: [u8; Self::GUESSES + 1],
}

impl ByteCodes {
    const GUESSES: usize = 2048;

    pub fn new(encoding: Encoding) -> Self {
        let values = encoding.byte_values();
        let limits: [f32; 256] =
            std::array::from_fn(|byte| values.get(byte + 1).map_or(f32::INFINITY, |next| next.midpoint(values[byte])));
        let guesses = std::array::from_fn(|root| {
            limits.partition_point(|&limit| limit < (root as f32 / Self::GUESSES as f32).powi(2)) as u8
        });
        Self { values, limits, guesses }
    }

    #[inline]
    pub fn nearest(&self, value: f32) -> u8 {
        let mut byte = self.guesses[((value.sqrt() * Self::GUESSES as f32) as usize).min(Self::GUESSES)];
        // One step is nearly always enough, and as a branch it would be hard to foresee.
        byte += u8::from(value > self.limits[usize::from(byte)]);
        while value > self.limits[usize::from(byte)] {
            byte += 1;
        }
        byte
    }
}
