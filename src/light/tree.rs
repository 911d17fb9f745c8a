//! A binary tree that picks one of many lights by what it may give to a point, in logarithmic time
//! (after Conty Estevez and Kulla 2018, "Importance sampling of many lights with adaptive tree splitting").

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3A};

use super::Receiver;
use crate::math::Aabb;
use crate::math::lanes::*;

/// Where a light, or a group of lights, is and which way it shines.
#[derive(Clone, Copy, Default)]
pub struct Reach {
    pub bounds: Aabb,
    /// Around the unit normals.
    normals: Aabb,
    /// One minus the cosine of the widest angle from a normal at which light leaves. At most 1.
    spread: f32,
    two_sided: bool,
    /// The most luminance that it gives at a distance of 1.
    pub strength: f32,
}

impl Reach {
    pub fn all_round(bounds: Aabb, strength: f32) -> Self {
        Self { bounds, normals: Aabb::around([Vec3A::NEG_ONE, Vec3A::ONE]), spread: 1.0, two_sided: false, strength }
    }

    pub fn flat(bounds: Aabb, normal: Vec3, two_sided: bool, strength: f32) -> Self {
        Self { bounds, normals: Aabb::around([normal]), spread: 1.0, two_sided, strength }
    }

    /// For a light that shines no further than `half_angle` from a unit axis.
    pub fn cone(bounds: Aabb, axis: Vec3, half_angle: f32, strength: f32) -> Self {
        // A walk weighs by the cosine from the axis, which would starve the rim of a wider cone.
        const WIDEST: f32 = 1.4;
        // Nothing else finds such a light, so rounding in the walk must not cut off its rim.
        const MARGIN: f32 = 0.003;
        if half_angle < WIDEST {
            Self { spread: 1.0 - (half_angle + MARGIN).cos(), ..Self::flat(bounds, axis, false, strength) }
        } else {
            Self::all_round(bounds, strength)
        }
    }

    pub fn times(self, factor: f32) -> Self {
        Self { strength: self.strength * factor, ..self }
    }

    fn union(self, other: Self) -> Self {
        let (bounds, normals) = (self.bounds.union(other.bounds), self.normals.union(other.normals));
        let (spread, two_sided) = (self.spread.max(other.spread), self.two_sided | other.two_sided);
        Self { bounds, normals, spread, two_sided, strength: self.strength + other.strength }
    }

    fn cost(&self) -> f32 {
        self.strength * self.bounds.size().length_squared() * (1.0 + self.normals.size().length())
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Node {
    center: Vec3,
    radius_squared: f32,
    /// All normals lie within a cone about this axis.
    axis: Vec3,
    cone_cos: f32,
    strength: f32,
    /// The cosine of the widest angle from a normal at which light leaves. Its sign is negative, even for zero, if
    /// the far side of the cone shines too.
    limit: f32,
    /// The first of its two children, or 0 for a single light.
    children: u32,
    first_light: u32,
    /// Half of the box's size.
    half: Vec3,
    /// The chance of its first child, if that is the same from everywhere. Else 0.
    fixed_share: f32,
}

#[derive(Default)]
pub struct LightTree(Vec<Node>);

/// How a walk down the tree chooses.
pub enum Steer<S: Simd> {
    /// At random, by a uniform number. What is left of it afterwards is uniform again.
    By(F<S>),
    /// Towards given lights.
    To(U<S>),
}

pub struct Choice<S: Simd> {
    pub light: U<S>,
    pub probability: F<S>,
    pub leftover: F<S>,
}

impl LightTree {
    pub fn bytes(&self) -> usize {
        size_of_val(&self.0[..])
    }

    /// Sorts the lights, each with its reach, into the order of the leaves.
    pub fn build<T>(lights: &mut [(T, Reach)]) -> Self {
        let mut nodes = vec![Node::zeroed(); (2 * lights.len()).saturating_sub(1)];
        let mut next = 1;
        let mut tasks = Vec::from_iter((!lights.is_empty()).then_some((0, 0..lights.len(), 0)));
        while let Some((node, range, depth)) = tasks.pop() {
            let group = &mut lights[range.clone()];
            let reach = group.iter().fold(Reach::default(), |all, light| all.union(light.1));
            nodes[node] = Node::new(&reach, range.start as u32);
            if group.len() > 1 {
                let middle = range.start + (depth < 48).then(|| partition(group)).flatten().unwrap_or(group.len() / 2);
                nodes[node].children = next as u32;
                nodes[node].fixed_share = fixed_share(group, &reach).unwrap_or(0.0);
                tasks.extend([(next + 1, middle..range.end, depth + 1), (next, range.start..middle, depth + 1)]);
                next += 2;
            }
        }
        Self(nodes)
    }

    /// Walks from the root to a light. There must be at least one.
    #[inline(always)]
    pub fn walk<S: Simd>(&self, s: S, receiver: &Receiver<S>, steer: Steer<S>) -> Choice<S> {
        let (mut children, mut light, mut probability) =
            (U::splat(s, self.0[0].children), U::splat(s, 0), splat(s, 1.0));
        let mut leftover = if let Steer::By(uniform) = steer { uniform } else { splat(s, 0.0) };
        let mut fixed = splat(s, self.0[0].fixed_share);
        loop {
            let going = children.simd_ne(0) & fixed.simd_eq(0.0);
            if !going.any_true() {
                break;
            }
            let first = Weighed::new(&Rows::new(s, &self.0, &children), receiver);
            let second = Weighed::new(&Rows::new(s, &self.0, &(children + 1)), receiver);
            let total = first.importance + second.importance;
            let (share, rest) = (ratio(first.importance, total), ratio(second.importance, total));
            let take_first = match steer {
                Steer::By(_) => leftover.simd_lt(share),
                Steer::To(target) => target.simd_lt(second.first_light),
            };
            let step = pick(going, pick(take_first, share, rest), 1.0);
            leftover = ratio(pick(take_first | !going, leftover, leftover - share), step).min(BELOW_ONE);
            probability *= step;
            light = (going & !take_first).select(second.first_light, light);
            children = going.select(take_first.select(first.children, second.children), children);
            fixed = going.select(take_first.select(first.fixed_share, second.fixed_share), fixed);
        }
        let is_pair = fixed.simd_gt(0.0);
        let take_second = match steer {
            Steer::By(_) => is_pair & leftover.simd_ge(fixed),
            Steer::To(target) => is_pair & target.simd_gt(light),
        };
        let step = pick(take_second, 1.0 - fixed, pick(is_pair, fixed, 1.0));
        let leftover = (pick(take_second, leftover - fixed, leftover) / step).min(BELOW_ONE);
        Choice { light: take_second.select(light + 1, light), probability: probability * step, leftover }
    }
}

/// The two halves of a flat quadrilateral look alike from everywhere, so weighing them would be wasted.
fn fixed_share<T>(lights: &[(T, Reach)], both: &Reach) -> Option<f32> {
    let [(_, first), (_, second)] = lights else { return None };
    let fills = |half: &Reach| half.bounds.size().length() > 0.7 * both.bounds.size().length();
    let is_alike =
        fills(first) && fills(second) && both.normals.size().length() < 0.01 && first.spread == second.spread;
    Some(first.strength / both.strength).filter(|share| is_alike && (0.01..0.99).contains(share))
}

impl Node {
    fn new(reach: &Reach, first_light: u32) -> Self {
        let (middle, spread) = (reach.normals.center(), 0.5 * reach.normals.size().length());
        let cone_cos =
            if spread < middle.length() { (1.0 - spread * spread / middle.length_squared()).sqrt() } else { -1.0 };
        Self {
            center: reach.bounds.center().into(),
            radius_squared: 0.25 * reach.bounds.size().length_squared(),
            axis: middle.normalize_or(Vec3A::Z).into(),
            cone_cos,
            strength: reach.strength,
            limit: (1.0 - reach.spread).copysign(if reach.two_sided { -1.0 } else { 1.0 }),
            children: 0,
            first_light,
            half: (0.5 * reach.bounds.size()).into(),
            fixed_share: 0.0,
        }
    }
}

/// Eight nodes as a receiver sees them.
struct Weighed<S: Simd> {
    importance: F<S>,
    children: U<S>,
    first_light: U<S>,
    fixed_share: F<S>,
}

impl<S: Simd> Weighed<S> {
    #[inline(always)]
    fn new(rows: &Rows<S, Node>, receiver: &Receiver<S>) -> Self {
        let (center, radius_squared) = rows.quad(offset_of!(Node, center));
        let (axis, cone_cos) = rows.quad(offset_of!(Node, axis));
        let (V3 { x: strength, y: limit, z: children }, first_light) = rows.quad(offset_of!(Node, strength));
        let towards = center - receiver.position;
        let (half, fixed_share) = rows.quad(offset_of!(Node, half));
        let gap = towards.abs() - half;
        let gap = V3::new(gap.x.max(0.0), gap.y.max(0.0), gap.z.max(0.0));
        // The slack keeps the cosines from jumping at the box itself, between a point and the ray that leaves it.
        let slack = half.sum() * 3e-3;
        let per_gap = (gap.length_squared().max(f32::MIN_POSITIVE).sqrt() + slack).recip();
        // Each is the most that the box allows.
        let ahead = -axis.dot(towards);
        let ahead = ahead.max(F::from_bits(ahead.to_bits() ^ (limit.to_bits() & 0x8000_0000)));
        let leaving = cos_of_gap(((ahead + axis.abs().dot(half) + slack).max(0.0) * per_gap).min(1.0), cone_cos);
        let leaving = pick(leaving.simd_gt(limit.abs()), leaving, 0.0);
        let arriving = (receiver.normal.dot(towards) + receiver.normal.abs().dot(half) + slack) * per_gap;
        let arriving = pick(receiver.normal.length_squared().simd_gt(0.0), arriving.max(0.0).min(1.0), 1.0);
        let squared = towards.length_squared().max(radius_squared).max(f32::MIN_POSITIVE);
        let importance = (strength / squared).min(1e37) * leaving * arriving;
        Self { importance, children: children.to_bits(), first_light: first_light.to_bits(), fixed_share }
    }
}

/// The cosine of one angle less another, or 1 if the other is larger.
#[inline(always)]
fn cos_of_gap<S: Simd>(cos: F<S>, other: F<S>) -> F<S> {
    pick(cos.simd_ge(other), 1.0, cos * other + safe_sqrt((1.0 - cos * cos) * (1.0 - other * other)))
}

/// Moves the first side of the cheapest split to the front and counts it. `None` if the centres coincide.
fn partition<T>(lights: &mut [(T, Reach)]) -> Option<usize> {
    const BINS: usize = 8;
    let centers = Aabb::around(lights.iter().map(|light| light.1.bounds.center()));
    let scale = BINS as f32 / centers.size();
    let bin =
        |reach: &Reach, axis: usize| (((reach.bounds.center() - centers.min) * scale)[axis] as usize).min(BINS - 1);
    let mut best = None;
    for axis in (0..3).filter(|&axis| centers.size()[axis] > 0.3 * centers.size().max_element()) {
        let mut bins = [Reach::default(); BINS];
        for (_, reach) in lights.iter() {
            bins[bin(reach, axis)] = bins[bin(reach, axis)].union(*reach);
        }
        for cut in 1..BINS {
            let sides =
                [&bins[..cut], &bins[cut..]].map(|side| side.iter().copied().fold(Reach::default(), Reach::union));
            let cost = sides[0].cost() + sides[1].cost();
            if sides.iter().all(|side| !side.bounds.is_empty()) && best.is_none_or(|(least, _, _)| cost < least) {
                best = Some((cost, axis, cut));
            }
        }
    }
    let (_, axis, cut) = best?;
    lights.sort_by_key(|light| bin(&light.1, axis) >= cut);
    Some(lights.partition_point(|light| bin(&light.1, axis) < cut))
}
