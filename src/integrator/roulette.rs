//! Russian roulette: ends what would add little, and weights the survivors so that nothing is lost on average.

use std::f32::consts::PI;

use super::path::{Draw, PathLanes};
use crate::material::{Response, Scatter};
use crate::math::lanes::*;

/// A path whose throughput has fallen below this plays, and has this much again if it survives.
/// Time to equal noise was least near this level, in an interior and in a wood.
pub const PATH_LEVEL: f32 = 0.4;
/// The most by which a dark first surface makes up for that.
const DARKEST: f32 = 8.0;
/// A shadow ray plays if it would bring less than this share of what one from a white surface head-on does.
const SHADOW_LEVEL: f32 = 0.12;
/// From this depth on, even a path that loses nothing may end, so one that is trapped in glass does.
const LONG_PATH: u32 = 32;

impl<S: Simd> PathLanes<S> {
    /// The paths after a bounce, and those of the mask that survive it.
    #[inline(always)]
    pub fn bounced(&self, scatter: &Scatter<S>, level: f32, mask: M<S>) -> (Self, M<S>) {
        let (throughput, importance) = (self.throughput * scatter.weight, self.importance * scatter.eta * scatter.eta);
        // All of a dark pixel's light may come by its first bounce, so what counts is the share of that which is left.
        let is_first = self.depth.simd_eq(0) & scatter.density.simd_lt(f32::INFINITY);
        let darkness = (splat(mask.token(), level) / (throughput.max_element() * importance)).max(1.0).min(DARKEST);
        let importance = importance * pick(is_first, darkness, 1.0);
        let most = pick(self.depth.simd_lt(LONG_PATH), 1.0, 0.97);
        let survival = (throughput.max_element() * importance * level.recip()).min(most);
        let mut survives = survival.simd_ge(1.0);
        if (mask & !survives).any_true() {
            survives = self.sampler.line(self.dimension(Draw::Roulette)).simd_lt(survival);
        }
        let (throughput, depth) = (throughput / survival, self.depth + 1);
        (Self { throughput, density: scatter.density, importance, depth, ..*self }, mask & survives)
    }

    /// After a rough bounce, plays with the light samples that these paths would pass on little of.
    #[inline(always)]
    pub fn thin_out(&self, response: Response<S>) -> Response<S> {
        let is_indirect = self.density.simd_lt(f32::INFINITY);
        if !is_indirect.any_true() {
            return response;
        }
        let share = (self.throughput * response.value).max_element() * self.importance * PI;
        let survival = pick(is_indirect, (share * SHADOW_LEVEL.recip()).min(1.0), 1.0);
        let survives = self.sampler.independent(self.dimension(Draw::Shadow)).simd_lt(survival);
        Response { value: response.value * pick(survives, survival.recip(), 0.0), ..response }
    }
}
