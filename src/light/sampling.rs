//! Choosing a light and a point on it, and the density of having done so.
//!
//! A uniform sky is never sampled: a bounce ray finds it in the best proportions anyway, and costs nothing extra.

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::analytic::{self, PlacedShape};
use super::beam::Beam;
use super::environment::Environment;
use super::far::FarLights;
use super::local::{LightPoint, LocalKind, LocalLanes, LocalLight};
use super::skin::Skin;
use super::tree::{LightTree, Steer};
use super::{EmitterKey, point, sphere, triangle};
use crate::accel::Target;
use crate::math::intrinsics::align_stack;
use crate::math::lanes::*;
use crate::math::warp::Square;
use crate::texture::{Bitmap, Textures};

/// The images and textures that lights refer to.
#[derive(Clone, Copy)]
pub struct Artwork<'a> {
    pub textures: &'a Textures<'a>,
    pub bitmaps: &'a [Bitmap],
}

/// All lights of a scene, in world space.
#[derive(Default)]
pub struct Lights {
    pub sky: Vec3,
    pub ambient: Vec3,
    /// The place, the radiance and the attenuation of each ambient light that fades.
    pub fading_ambient: Vec<(Vec3, Vec3, super::Attenuation)>,
    pub background: Vec3,
    /// Those that the Whitted integrator asks one by one: all, or all but the emitters if there are many.
    pub asked: Vec<Asked>,
    pub has_unasked: bool,
    pub(super) far: FarLights,
    /// In the order of the tree's leaves.
    pub(super) local: Vec<LocalLight>,
    pub(super) tree: LightTree,
    pub(super) shapes: Vec<PlacedShape>,
    pub(super) beams: Vec<Beam>,
    /// For each local light; empty if none has one.
    pub(super) skins: Vec<Option<Box<Skin>>>,
    /// For each emitter, where its primitives begin in `by_primitive`.
    pub(super) emitters: FxHashMap<EmitterKey, u32>,
    pub(super) by_primitive: Vec<u32>,
}

pub struct Asked {
    /// For [`Lights::sample_one`].
    pub index: u32,
    pub highlight_tint: Vec3,
    /// Whether its samples differ.
    pub has_extent: bool,
}

/// The points that light is wanted for.
#[derive(Clone, Copy)]
pub struct Receiver<S: Simd> {
    pub position: V3<S>,
    /// Towards the side that takes light, or zero if both do.
    pub normal: V3<S>,
}

#[derive(Clone, Copy)]
pub struct LightSample<S: Simd> {
    /// Of unit length.
    pub direction: V3<S>,
    /// The radiance over the density.
    pub weight: V3<S>,
    /// Per solid angle, the choice of the light included. Infinite where no bounce ray could find the light.
    pub density: F<S>,
    /// Where a shadow ray ends: just short of the light, whatever the rounding.
    pub target: V3<S>,
    /// The lanes in which it has no end instead.
    pub is_distant: M<S>,
    /// The [`Target`] of that ray.
    pub flat_emitter: U<S>,
}

impl<S: Simd> LightSample<S> {
    #[inline(always)]
    pub fn distant(direction: V3<S>, weight: V3<S>, density: F<S>) -> Self {
        let s = density.simd;
        let (is_distant, flat_emitter) = (M::splat(s, true), U::splat(s, Target::NONE.0));
        Self { direction, weight, density, target: V3::zero(s), is_distant, flat_emitter }
    }
}

impl Lights {
    /// Stands for the light of an emitter that is not sampled.
    pub const UNLISTED: u32 = u32::MAX;

    /// How many lights are sampled.
    pub fn len(&self) -> usize {
        self.far.len() + self.local.len()
    }

    /// Whether an emitter is there for shadow rays alone.
    pub fn has_hidden_emitters(&self) -> bool {
        self.skins.iter().flatten().any(|skin| skin.finish.is_hidden)
    }

    /// The light that an emitter's primitive is.
    #[inline]
    pub fn find(&self, key: EmitterKey, primitive: u32) -> u32 {
        let place = self.emitters.get(&key).map(|&first| first as usize + primitive as usize);
        place.and_then(|place| self.by_primitive.get(place).copied()).unwrap_or(Self::UNLISTED)
    }

    /// About the memory that the lights with a place take, their tree included.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.local[..]) + size_of_val(&self.by_primitive[..]) + self.tree.bytes()
    }

    /// The environment maps, each with the probability that [`Self::sample`] chooses it.
    #[inline(always)]
    pub fn environments(&self) -> impl Iterator<Item = (&Environment, f32)> {
        self.far.environments()
    }

    /// One light for each lane. There must be some. `jitter` restores the bits of `square` that choosing uses up.
    #[simd]
    pub fn sample<S: Simd>(
        &self,
        s: S,
        artwork: Artwork,
        receiver: &Receiver<S>,
        [u, v]: Square<S>,
        jitter: F<S>,
    ) -> LightSample<S> {
        align_stack();
        let mut samples = if self.local.is_empty() {
            LightSample::distant(V3::zero(s), V3::zero(s), splat(s, 0.0))
        } else {
            let (light, probability, square) = self.choose_local(s, receiver, self.far.share(), [u, v], jitter);
            self.sample_local(artwork, receiver.position, light, probability, square)
        };
        self.far.sample(s, artwork.bitmaps, [u, v], &mut samples);
        samples
    }

    /// One of the emitters for each lane, or no light. There must be some.
    #[simd]
    pub fn sample_emitter<S: Simd>(
        &self,
        s: S,
        artwork: Artwork,
        receiver: &Receiver<S>,
        square: Square<S>,
        jitter: F<S>,
    ) -> LightSample<S> {
        let (light, probability, square) = self.choose_local(s, receiver, 0.0, square, jitter);
        let sample = self.sample_local(artwork, receiver.position, light, probability, square);
        let is_point = LocalLanes::load(&Rows::new(s, &self.local, &light)).is(LocalKind::Point);
        LightSample { weight: sample.weight.only(!is_point), ..sample }
    }

    /// The light that the numbers above `share` choose, its probability, and fresh numbers for a point on it.
    #[inline(always)]
    fn choose_local<S: Simd>(
        &self,
        s: S,
        receiver: &Receiver<S>,
        share: f32,
        [u, v]: Square<S>,
        jitter: F<S>,
    ) -> (U<S>, F<S>, Square<S>) {
        let choice = self.tree.walk(s, receiver, Steer::By(((u - share) / (1.0 - share)).max(0.0)));
        let probability = choice.probability * (1.0 - share);
        let u = choice.leftover + (jitter * (f32::EPSILON / 2.0)) / probability.max(f32::EPSILON / 2.0);
        (choice.light, probability, [pick(u.simd_lt(1.0), u, u - 1.0), v])
    }

    /// The same light, one of `0..self.len()`, for all lanes.
    #[simd]
    pub fn sample_one<S: Simd>(
        &self,
        s: S,
        artwork: Artwork,
        light: u32,
        receiver: &Receiver<S>,
        square: Square<S>,
    ) -> LightSample<S> {
        if let Some(far) = self.far.get(light as usize) {
            return far.sample(s, artwork.bitmaps, 1.0, square);
        }
        let index = U::splat(s, light - self.far.len() as u32);
        self.sample_local(artwork, receiver.position, index, splat(s, 1.0), square)
    }

    /// A point on each of the lights, which were chosen with these probabilities.
    #[inline(always)]
    fn sample_local<S: Simd>(
        &self,
        artwork: Artwork,
        from: V3<S>,
        index: U<S>,
        probability: F<S>,
        square: Square<S>,
    ) -> LightSample<S> {
        let s = from.token();
        let light = LocalLanes::load(&Rows::new(s, &self.local, &index));
        let mut found = point::sample(&light, from);
        if light.is(LocalKind::Triangle).any_true() {
            found = LightPoint::pick(light.is(LocalKind::Triangle), triangle::sample(from, &light, square), found);
        }
        if light.is(LocalKind::Sphere).any_true() {
            found = LightPoint::pick(light.is(LocalKind::Sphere), sphere::sample(from, &light, square), found);
        }
        if light.is(LocalKind::Analytic).any_true() {
            found = LightPoint::pick(
                light.is(LocalKind::Analytic),
                analytic::sample(from, &self.shapes, &light, square),
                found,
            );
        }

        let towards = found.position - from;
        let (direction, density) = (towards.normalize(), found.density * probability);
        let (mut radiance, mut is_hidden) = (light.radiance(found.normal, direction), light.is(LocalKind::Point));
        if !self.beams.is_empty() {
            radiance = radiance * point::filter(s, &self.beams, artwork.bitmaps, &light, -towards);
        }
        if !self.skins.is_empty() {
            let (tint, hidden) = self.tint(s, artwork.textures, index, &found);
            (radiance, is_hidden) = (radiance * tint, is_hidden | hidden);
        }
        let clearance = light.error + found.normal.abs().dot(towards.abs()) * (4.0 * f32::EPSILON);
        LightSample {
            direction,
            weight: radiance * ratio(splat(s, 1.0), density),
            density: pick(is_hidden, f32::INFINITY, density),
            target: found.position - found.normal * clearance.copysign(found.normal.dot(towards)),
            is_distant: M::splat(s, false),
            flat_emitter: light.is(LocalKind::Triangle).select(light.detail, U::splat(s, Target::NONE.0)),
        }
    }

    /// The density with which [`Self::sample`] gives a position on a light; zero for an unlisted one.
    #[simd]
    pub fn density<S: Simd>(&self, s: S, receiver: &Receiver<S>, index: U<S>, position: V3<S>) -> F<S> {
        let listed = index.simd_ne(Self::UNLISTED);
        if !listed.any_true() {
            return splat(s, 0.0);
        }
        let index = listed.select(index, U::splat(s, 0));
        let (light, from) = (LocalLanes::load(&Rows::new(s, &self.local, &index)), receiver.position);
        let mut density = sphere::density(from, &light);
        if light.is(LocalKind::Triangle).any_true() {
            density = pick(light.is(LocalKind::Triangle), triangle::density(from, &light, position), density);
        }
        if light.is(LocalKind::Analytic).any_true() {
            density =
                pick(light.is(LocalKind::Analytic), analytic::density(from, &self.shapes, &light, position), density);
        }
        let probability = self.tree.walk(s, receiver, Steer::To(index)).probability * (1.0 - self.far.share());
        pick(listed, density * probability, 0.0)
    }
}
