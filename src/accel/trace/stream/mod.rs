//! Streams: all rays of a batch go down the tree together, without stacks and without order.
//!
//! Near the root hundreds of rays want the same node or leaf, and testing eight of them against one box or triangle
//! costs half of what one against eight does. Where a list thins out, its rays go on as pairs of a ray and a block.
//! Rays that meet what needs a stack (an instance, a table or a cut-out) are handed over to the queues.
//! Both ways find the same hits to the bit.

mod frustum;
mod hits;
mod leaves;
mod nodes;
mod pacing;
mod packet;
mod pairs;
mod shapes;

use bytemuck::{Pod, Zeroable};
use fearless_simd::u16x8;
use glam::Vec3;

pub use self::pacing::Pacing;
use self::pacing::Work;
use self::pairs::Pairs;
use super::Batch;
use super::stack::Stack;
use crate::accel::leaf::Shear;
use crate::accel::{Child, Kind, Source, Target, Visibility};
use crate::math::intrinsics::align_stack;
use crate::math::lanes::*;

/// The most rays in a stream.
pub const CAPACITY: usize = 4096;
/// Fewer are not worth one.
const LEAST: usize = 32;
/// Room for full lists on 64 levels.
const MOST_LISTED: usize = 64 * 8 * CAPACITY;
/// Pairs are worked off so many at a time.
const RUN: usize = 128;
/// The limit of a ray that has left the stream.
const GONE: f32 = -1.0;

/// What a box test needs of a ray.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(32))]
struct Probe {
    origin: Vec3,
    limit: f32,
    inverse: Vec3,
    one: f32,
}

/// What a triangle test needs of a ray.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Aim {
    shear: Shear,
    source: Source,
    /// Again, so that two quads hold all that a crowded leaf needs.
    y_slope: f32,
    target: Target,
}

/// The rays that meet a node: a part of [`Stream::lists`], all of which from `free` on is unused once it is taken up.
struct Task {
    node: Child,
    start: usize,
    count: usize,
    free: usize,
}

pub struct Stream {
    probes: Box<[Probe; CAPACITY]>,
    aims: Box<[Aim; CAPACITY]>,
    lists: Vec<u16>,
    tasks: Vec<Task>,
    nodes: Pairs,
    leaves: Pairs,
    triangles: Pairs,
    groups: Box<hits::Groups>,
    shape_run: shapes::ShapeRun,
    /// Whether every ray sees every triangle, which spares looking that up.
    sees_all: bool,
    unfinished: Vec<u32>,
    work: Work,
    /// For packets.
    stack: Option<Stack>,
}

impl Stream {
    pub fn new() -> Self {
        Self {
            probes: bytemuck::zeroed_box(),
            aims: bytemuck::zeroed_box(),
            lists: Vec::new(),
            tasks: Vec::new(),
            nodes: Pairs::new(),
            leaves: Pairs::new(),
            triangles: Pairs::new(),
            groups: bytemuck::zeroed_box(),
            shape_run: Default::default(),
            sees_all: false,
            unfinished: Vec::new(),
            work: Work::default(),
            stack: None,
        }
    }

    fn hand_over_list(&mut self, list: std::ops::Range<usize>) {
        list.for_each(|at| self.hand_over(self.lists[at].into()));
    }

    #[inline]
    fn hand_over(&mut self, ray: usize) {
        if std::mem::replace(&mut self.probes[ray % CAPACITY].limit, GONE) != GONE {
            self.unfinished.push(ray as u32);
        }
    }
}

impl<const ANY: bool> Batch<'_, '_, ANY> {
    /// Traces as many of the rays as packets and a stream can, and lists the others. Tells whether a stream ran.
    #[simd]
    pub(super) fn trace_together<S: Simd>(
        &mut self,
        s: S,
        stream: &mut Stream,
        pacing: &mut Pacing,
        waiting: &mut Vec<u32>,
    ) -> bool {
        align_stack();
        let (mut count, root) = (self.rays.len(), self.geometry.root);
        let is_possible = (LEAST..=CAPACITY).contains(&count) && self.costs.is_empty() && !self.geometry.has_motion();
        let wants_stream = pacing.wants_stream() && (root.is(Kind::Boxes) || root.is(Kind::Kd));
        let has_packets = !ANY
            && self
                .rays
                .as_chunks::<{ frustum::WIDTH }>()
                .0
                .iter()
                .any(|[first, .., last]| first.origin == last.origin);
        waiting.clear();
        if !is_possible || !wants_stream && !has_packets {
            waiting.extend(0..count as u32);
            return false;
        }
        self.load_stream(s, stream);
        if has_packets {
            let mut stack = stream.stack.take().unwrap_or_else(Stack::new);
            count = self.trace_packets(s, stream, &mut stack);
            (stream.stack, stream.work) = (Some(stack), Work::default());
        }
        let has_stream = wants_stream && count >= LEAST;
        if has_stream {
            stream.tasks.push(Task { node: root, start: 0, count, free: self.rays.len() + LANES });
            self.run_stream(s, stream, count);
            pacing.note_stream(count, stream.work, stream.unfinished.len());
            self.steps = self.steps + stream.work.steps();
        } else {
            stream.hand_over_list(0..count);
        }
        std::mem::swap(waiting, &mut stream.unfinished);
        has_stream
    }

    #[inline(always)]
    fn run_stream<S: Simd>(&mut self, s: S, stream: &mut Stream, count: usize) {
        loop {
            // The scene is too deep to do without order, or its pack is damaged.
            let is_full = stream.nodes.count > Pairs::ROOM - 8 * RUN
                || stream.tasks.last().is_some_and(|task| task.free > MOST_LISTED);
            if is_full || stream.work.is_excessive(count) {
                return stream.hand_over_list(0..count);
            }
            // What may end rays comes first.
            let is_last = stream.tasks.is_empty();
            if stream.triangles.count >= RUN / 2 {
                self.cross_triangles(s, stream);
            } else if stream.leaves.count >= RUN || is_last && stream.nodes.count == 0 && stream.leaves.count > 0 {
                self.test_leaves(s, stream);
            } else if stream.nodes.count >= RUN || is_last && stream.nodes.count > 0 {
                self.test_pairs(s, stream);
            } else if let Some(task) = stream.tasks.pop() {
                self.test_list(s, stream, task);
            } else {
                return self.cross_triangles(s, stream);
            }
        }
    }

    #[inline(always)]
    fn load_stream<S: Simd>(&self, s: S, stream: &mut Stream) {
        let (count, mut are_ordinary) = (self.rays.len(), M::splat(s, true));
        (stream.nodes.count, stream.leaves.count, stream.triangles.count, stream.work) = Default::default();
        stream.tasks.clear();
        stream.unfinished.clear();
        stream.lists.resize(stream.lists.len().max(count + LANES), 0);
        let records = stream.probes.as_chunks_mut::<LANES>().0.iter_mut().zip(stream.aims.as_chunks_mut::<LANES>().0);
        for (first, (probes, aims)) in (0..count).step_by(LANES).zip(records) {
            (u16x8::load_array(s, [0, 1, 2, 3, 4, 5, 6, 7]) + first as u16)
                .store_slice(&mut stream.lists[first..][..LANES]);
            let rows = Rows::run(s, self.rays, first);
            let ((origin, t_max), (direction, tag)) = (rows.quad(0), rows.quad(16));
            are_ordinary &= (tag.to_bits() & u32::from(Visibility::all().bits())).simd_ne(0);
            // As for a single ray, a component of zero becomes one too small to matter.
            let least = direction.abs().max_element() * 1e-15;
            let inverse = V3::new(invert(direction.x, least), invert(direction.y, least), invert(direction.z, least));
            let sum = origin + direction + inverse;
            let is_sound = sum.x.is_finite() & sum.y.is_finite() & sum.z.is_finite() & t_max.simd_gt(0.0);
            let (sources, targets) =
                (words(s, self.sources, first, Source::NONE), words(s, self.targets, first, Target::NONE));
            let shear = Shear::of_lanes(origin, direction);
            let [from, along] = [shear.origin.to_rows(shear.slopes[0]), shear.direction.to_rows(shear.slopes[1])];
            let rest = V3::new(F::from_bits(shear.rows), sources, shear.slopes[1]).to_rows(targets);
            let (origin, inverse) = (origin.to_rows(pick(is_sound, t_max, GONE)), inverse.to_rows(splat(s, 1.0)));
            for lane in 0..LANES {
                probes[lane] = bytemuck::cast([origin[lane], inverse[lane]]);
                aims[lane] = bytemuck::cast([from[lane], along[lane], rest[lane]]);
            }
        }
        stream.sees_all = self.geometry.is_all_visible && are_ordinary.all_true();
    }
}

/// Eight words of a list, as far as it goes.
#[inline(always)]
fn words<S: Simd, T: Pod>(s: S, list: &[T], first: usize, absent: T) -> F<S> {
    let given: &[f32] = bytemuck::cast_slice(list.get(first..).unwrap_or_default());
    match given.first_chunk() {
        Some(words) => F::load_array_ref(s, words),
        None if given.is_empty() => splat(s, bytemuck::cast(absent)),
        None => F::load_array(s, std::array::from_fn(|lane| given[lane.min(given.len() - 1)])),
    }
}

#[inline(always)]
fn invert<S: Simd>(component: F<S>, least: F<S>) -> F<S> {
    component.abs().max(least).recip().copysign(component)
}
