//! Owen-scrambled Sobol points, eight lanes at a time and without state.
//!
//! Each dimension is a pair from the first two Sobol axes, shuffled and scrambled with its own seed (Burley 2020,
//! "Practical hash-based Owen scrambling"). So there is no limit to dimensions or samples, and a number depends on
//! nothing but the seed, the pixel, the sample's index and the dimension.

use bytemuck::{Pod, Zeroable};

use crate::math::lanes::*;
use crate::math::warp::Square;

/// Names one sample of one pixel, and so all of its random numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct SampleId {
    pub(crate) pixel_seed: u32,
    pub(crate) reversed_index: u32,
}

impl SampleId {
    /// Sample number `index` of a pixel.
    #[inline]
    pub fn new(seed: u64, [x, y]: [u32; 2], index: u32) -> Self {
        let pixel_seed = hash64(hash64(seed) ^ (u64::from(y) << 32 | u64::from(x))) as u32;
        Self { pixel_seed, reversed_index: index.reverse_bits() }
    }

    /// Another sample of the same pixel.
    #[inline]
    pub fn with_index(self, index: u32) -> Self {
        Self { reversed_index: index.reverse_bits(), ..self }
    }
}

/// Mixes the bits of a word (the finaliser of SplitMix64).
#[inline(always)]
pub(crate) fn hash64(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

/// The random numbers of eight samples.
#[derive(Clone, Copy)]
pub(crate) struct Sampler<S: Simd> {
    pub pixel_seed: U<S>,
    pub reversed_index: U<S>,
}

impl<S: Simd> Sampler<S> {
    /// For up to eight samples. The last one fills the spare lanes.
    #[inline(always)]
    pub fn new(s: S, ids: &[SampleId]) -> Self {
        let (seeds, indices) = pairs_to_lanes(s, ids);
        Self { pixel_seed: seeds.to_bits(), reversed_index: indices.to_bits() }
    }

    /// A point that is stratified in both directions among the samples of its pixel.
    #[inline(always)]
    pub fn square(self, dimension: U<S>) -> Square<S> {
        let (index, seed) = self.shuffled(dimension);
        // The second Sobol axis multiplies by Pascal's triangle modulo 2, which factors into five steps.
        let mut second = index;
        for (shift, mask) in [(16, 0x0000_ffff), (8, 0x00ff_00ff), (4, 0x0f0f_0f0f), (2, 0x3333_3333), (1, 0x5555_5555)]
        {
            second ^= (second >> shift) & mask;
        }
        [fraction(scramble(index, seed).reverse_bits()), fraction(scramble(second, hash(seed)).reverse_bits())]
    }

    /// A number that is stratified among the samples of its pixel.
    #[inline(always)]
    pub fn line(self, dimension: U<S>) -> F<S> {
        let (index, seed) = self.shuffled(dimension);
        fraction(scramble(index, seed).reverse_bits())
    }

    /// A number that is independent of all others.
    #[inline(always)]
    pub fn independent(self, dimension: U<S>) -> F<S> {
        fraction(hash(hash(self.pixel_seed + dimension * 0x2545_f491) ^ self.reversed_index))
    }

    /// The sample's place in this dimension's order, and a seed for its scrambling.
    #[inline(always)]
    fn shuffled(self, dimension: U<S>) -> (U<S>, U<S>) {
        let seed = hash(self.pixel_seed + dimension * 0x9e37_79b9);
        (scramble(self.reversed_index, seed).reverse_bits(), hash(seed))
    }
}

/// A permutation in which each bit depends only on those below it: an Owen scramble of the reversed word.
#[inline(always)]
fn scramble<S: Simd>(mut word: U<S>, seed: U<S>) -> U<S> {
    word ^= word * 0x3d20_adea;
    word = (word + seed) * ((seed >> 16) | 1);
    word ^= word * 0x0552_6c56;
    word ^ (word * 0x53a2_2864)
}

#[inline(always)]
fn hash<S: Simd>(word: U<S>) -> U<S> {
    let word = (word ^ (word >> 16)) * 0x21f0_aaad;
    let word = (word ^ (word >> 15)) * 0x735a_2d97;
    word ^ (word >> 15)
}

#[inline(always)]
fn fraction<S: Simd>(word: U<S>) -> F<S> {
    (word >> 8).bitcast::<I<S>>().to_float::<F<S>>() * (1.0 / 16_777_216.0)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::math::SimdLevel;
    use crate::math::simd::dispatch;

    fn points(level: SimdLevel, first: u32, dimension: u32) -> Vec<[f32; 2]> {
        let point = |index| dispatch!(level, s => Sampler::new(s, &[SampleId::new(3, [5, 7], index)]).square(U::splat(s, dimension)).map(|x| x[0]));
        (first..first + 256).map(point).collect()
    }

    #[test]
    fn every_elementary_interval_holds_one_point() {
        for level in SimdLevel::available() {
            for (first, dimension) in [(0, 0), (256, 1), (1 << 20, 900)] {
                let points = points(level, first, dimension);
                for columns in (0..=8).map(|bits| (1 << bits) as f32) {
                    let cells: HashSet<_> =
                        points.iter().map(|[x, y]| ((x * columns) as u32, (y * 256.0 / columns) as u32)).collect();
                    assert_eq!(cells.len(), 256);
                }
            }
        }
    }

    #[test]
    fn dimensions_are_uncorrelated() {
        let level = SimdLevel::best();
        let covariance = |d| {
            points(level, 0, d)
                .iter()
                .zip(points(level, 0, d + 1))
                .map(|(a, b)| (a[0] - 0.5) * (b[0] - 0.5))
                .sum::<f32>()
        };
        let mean_correlation = (0..200).map(covariance).sum::<f32>() * 12.0 / (200.0 * 256.0);
        assert!(mean_correlation.abs() < 0.02, "{mean_correlation}");
    }
}
