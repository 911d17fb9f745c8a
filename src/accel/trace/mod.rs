//! Traversal. What [`stream`] leaves of a batch is interleaved: one thread keeps 64 rays in flight, each with a stack of its own.
//!
//! The kind of the entry on top of a ray's stack puts the ray into a queue, which is a 64-bit mask. A round runs one
//! tight loop over each queue. No branch depends on what a ray meets next, and the block that a step leaves on top is
//! prefetched while the other rays take their steps.

mod slot;
mod stack;
mod stream;
mod surfaces;
mod walk;

use fearless_simd::u8x64;

use self::slot::Slot;
pub use self::stack::MAX_STACK;
use self::stream::{Pacing, Stream};
use self::surfaces::Candidates;
use super::block::{Order, Slabs, Spans};
use super::box_node::BoxNode;
use super::kd_node::KdNode;
use super::{Block, Child, Cutouts, Geometry, Hit, Hits, Kind, Ray, Rays, Source, Target};
use crate::math::intrinsics::{permute, prefetch};
use crate::math::lanes::*;
use crate::math::simd::dispatch;
use crate::math::{SimdLevel, set_bits};

const SLOTS: usize = 64;
/// A batch that takes this many rounds may be going in circles, so the pack that its trees came from is checked.
const SUSPICIOUS_ROUNDS: u64 = 1 << 15;

/// The work of traversal. What a packet does for all its rays counts once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Steps {
    /// Tests of a ray against a node of up to eight children, or a cell.
    pub nodes: u64,
    /// Tests of a ray against a leaf of up to seven triangles, a shape or an instance.
    pub primitives: u64,
}

impl std::ops::Add for Steps {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { nodes: self.nodes + other.nodes, primitives: self.primitives + other.primitives }
    }
}

/// One thread's memory for tracing batches of rays.
pub struct Tracer {
    level: SimdLevel,
    slots: Box<[Slot; SLOTS]>,
    /// Hits that wait for their alpha test, each with its ray's index.
    cutout_queue: Vec<(u32, Hit)>,
    /// The indices of the rays that are left to the queues.
    waiting: Vec<u32>,
    shadow_hits: Hits,
    stream: Stream,
    /// For closest hits, and for any.
    pacing: [Pacing; 2],
    pub steps: Steps,
    /// If present, [`Self::closest`] leaves the steps of each ray here.
    pub costs: Option<Vec<u32>>,
}

/// One batch on its way. With `ANY`, a ray ends at the first hit that is found.
struct Batch<'a, 'w, const ANY: bool> {
    geometry: &'a Geometry<'w>,
    cutouts: &'a mut dyn Cutouts,
    rays: &'a [Ray],
    /// One for each ray, or none.
    sources: &'a [Source],
    targets: &'a [Target],
    hits: &'a mut Hits,
    occluded: &'a mut [bool],
    /// One for each ray, or none.
    costs: &'a mut [u32],
    slots: &'a mut [Slot; SLOTS],
    cutout_queue: &'a mut Vec<(u32, Hit)>,
    /// The kind on top of each slot's stack.
    kinds: [u8; SLOTS],
    candidates: Candidates,
    steps: Steps,
}

impl Tracer {
    pub fn new(level: SimdLevel) -> Self {
        Self {
            level,
            slots: Box::new(std::array::from_fn(|_| Slot::new())),
            cutout_queue: Vec::new(),
            waiting: Vec::new(),
            shadow_hits: Hits::default(),
            stream: Stream::new(),
            pacing: Default::default(),
            steps: Steps::default(),
            costs: None,
        }
    }

    /// Finds the closest hit of each ray. Runs of rays that leave one point close together are traced as packets.
    pub fn closest(
        &mut self,
        geometry: &Geometry,
        cutouts: &mut dyn Cutouts,
        Rays { rays, sources, targets }: Rays,
        hits: &mut Hits,
    ) {
        hits.paths.clear();
        hits.hits.clear();
        hits.hits.resize(rays.len(), Hit::MISS);
        let Self { level, slots, cutout_queue, waiting, costs, stream, pacing: [pacing, _], steps, .. } = self;
        costs.iter_mut().for_each(|costs| *costs = vec![0; rays.len()]);
        let mut batch = Batch::<false> {
            geometry,
            cutouts,
            rays,
            sources,
            targets,
            hits,
            occluded: &mut [],
            costs: costs.as_deref_mut().unwrap_or_default(),
            slots,
            cutout_queue,
            kinds: [0; SLOTS],
            candidates: Candidates::new(),
            steps: Steps::default(),
        };
        *steps = *steps + dispatch!(level, s => batch.trace(s, stream, pacing, waiting));
    }

    /// Finds whether each ray hits anything.
    pub fn any(
        &mut self,
        geometry: &Geometry,
        cutouts: &mut dyn Cutouts,
        Rays { rays, sources, targets }: Rays,
        occluded: &mut Vec<bool>,
    ) {
        occluded.clear();
        occluded.resize(rays.len(), false);
        let Self { level, slots, cutout_queue, waiting, shadow_hits: hits, stream, pacing: [_, pacing], steps, .. } =
            self;
        hits.paths.clear();
        let mut batch = Batch::<true> {
            geometry,
            cutouts,
            rays,
            sources,
            targets,
            hits,
            occluded,
            costs: &mut [],
            slots,
            cutout_queue,
            kinds: [0; SLOTS],
            candidates: Candidates::new(),
            steps: Steps::default(),
        };
        *steps = *steps + dispatch!(level, s => batch.trace(s, stream, pacing, waiting));
    }
}

impl<const ANY: bool> Batch<'_, '_, ANY> {
    #[inline(always)]
    fn trace<S: Simd>(&mut self, s: S, stream: &mut Stream, pacing: &mut Pacing, waiting: &mut Vec<u32>) -> Steps {
        let had_stream = self.trace_together(s, stream, pacing, waiting);
        let together = std::mem::take(&mut self.steps);
        self.run(s, waiting);
        if !had_stream && waiting.len() >= SLOTS {
            pacing.note_queues(waiting.len(), self.steps);
        }
        together + self.steps
    }

    #[simd]
    fn run<S: Simd>(&mut self, s: S, waiting: &[u32]) {
        self.kinds = [Kind::Done as u8; SLOTS];
        let (mut waiting, mut idle) = (waiting.iter(), u64::MAX);
        for round in 0u64.. {
            for index in set_bits(self.queue(s, Kind::Done) & !idle) {
                match self.slots[index].stack.refill() {
                    Some(next) => self.kinds[index] = next.kind_bits(),
                    None => idle |= 1 << index,
                }
            }
            if idle == u64::MAX && waiting.len() == 0 || round == SUSPICIOUS_ROUNDS && self.geometry.is_damaged() {
                return;
            }
            for (index, &ray) in set_bits(idle).zip(&mut waiting) {
                idle &= !(1 << index);
                self.start(s, index, ray);
            }
            self.step_nodes::<S, false>(s);
            if self.queue(s, Kind::Kd) != 0 {
                self.step_nodes::<S, true>(s);
            }
            if self.queue(s, Kind::Table) != 0 {
                self.step_tables(s);
            }
            self.step_nodes::<S, false>(s);
            let entering = self.queue(s, Kind::Instance);
            self.prefetch_instances(entering);
            self.step_nodes::<S, false>(s);
            self.step_surfaces(s);
            if entering != 0 {
                self.enter_instances(s, entering);
            }
            self.leave_instances(s);
        }
    }

    /// A bit for each slot whose next step is of this kind.
    #[inline(always)]
    fn queue<S: Simd>(&self, s: S, kind: Kind) -> u64 {
        u8x64::load_array_ref(s, &self.kinds).simd_eq(kind as u8).to_bitmask()
    }

    /// Counts a step for each ray of a queue, if costs are wanted, and gives their number.
    #[inline(always)]
    fn tally(&mut self, queue: u64) -> u64 {
        if !ANY && !self.costs.is_empty() {
            set_bits(queue).for_each(|index| self.costs[self.slots[index].ray as usize] += 1);
        }
        queue.count_ones().into()
    }

    #[inline(always)]
    fn start<S: Simd>(&mut self, s: S, index: usize, ray: u32) {
        self.slots[index].source = self.sources.get(ray as usize).copied().unwrap_or(Source::NONE).split();
        self.slots[index].target = self.targets.get(ray as usize).copied().unwrap_or(Target::NONE);
        self.kinds[index] = self.slots[index].start(s, ray, &self.rays[ray as usize], self.geometry.root).kind_bits();
    }

    /// The step of a box node or, with `KD`, of a kd node.
    #[inline(never)]
    #[simd]
    fn step_nodes<S: Simd, const KD: bool>(&mut self, s: S) {
        let queue = self.queue(s, if KD { Kind::Kd } else { Kind::Boxes });
        self.steps.nodes += self.tally(queue);
        let (blocks, slots, kinds) = (self.geometry.blocks, &mut *self.slots, &mut self.kinds);
        for index in set_bits(queue) {
            let Slot { stack, local, limit, .. } = &mut slots[index];
            let Some(block) = blocks.get(stack.peek().index() as usize) else {
                kinds[index] = stack.clear().kind_bits();
                continue;
            };
            // Any hit will do for a shadow ray, so it takes the children as they are stored, the largest first.
            let slabs = local.slabs(*limit);
            let order = if ANY { None } else { Some(Order::lanes(s, block, slabs.octant())) };
            let spans = spans(s, block, KD, slabs, order);
            let children =
                if let Some(order) = order { permute(children(s, block), order) } else { children(s, block) };
            let next = stack.replace_top(children, if ANY { None } else { Some(spans.near) }, spans.met());
            kinds[index] = schedule(blocks, next);
        }
    }

    #[inline(never)]
    #[simd]
    fn step_tables<S: Simd>(&mut self, s: S) {
        for index in set_bits(self.queue(s, Kind::Table)) {
            let (blocks, slot) = (self.geometry.blocks, &mut self.slots[index]);
            let visits = walk::step(s, blocks, slot);
            self.steps.nodes += u64::from(visits);
            self.costs.get_mut(slot.ray as usize).into_iter().for_each(|cost| *cost += visits);
            self.kinds[index] = schedule(blocks, slot.stack.peek());
        }
    }

    #[inline(always)]
    fn prefetch_instances(&self, queue: u64) {
        for index in set_bits(queue) {
            self.geometry.prefetch_instance(self.slots[index].stack.peek().index());
        }
    }

    #[inline(never)]
    #[simd]
    fn enter_instances<S: Simd>(&mut self, s: S, queue: u64) {
        self.steps.primitives += self.tally(queue);
        let geometry = self.geometry;
        for index in set_bits(queue) {
            let slot = &mut self.slots[index];
            let number = slot.stack.peek().index();
            let next = match geometry.instance(number) {
                Some((placement, entity))
                    if geometry.entity(entity).visibility.intersects(slot.kind) && slot.may_enter(s, number) =>
                {
                    slot.enter(s, number, &placement, geometry.entity(placement.prototype()).root)
                }
                Some(_) => slot.stack.pop(),
                None => self.enter_moving(s, index, number),
            };
            self.kinds[index] = schedule(geometry.blocks, next);
        }
        // In a loop of its own, its divisions overlap. It changes nothing for a ray that stayed outside.
        for index in set_bits(queue) {
            self.slots[index].local.aim(s);
        }
    }

    /// Kept out of the loop over instances, which still scenes run too.
    #[cold]
    #[inline(never)]
    fn enter_moving<S: Simd>(&mut self, s: S, index: usize, entity: u32) -> Child {
        let (geometry, slot) = (self.geometry, &mut self.slots[index]);
        let traced = geometry.entity(entity);
        if traced.visibility.intersects(slot.kind)
            && slot.may_enter(s, entity)
            && let Some(placement) = geometry.moving_placement(entity, self.rays[slot.ray as usize].time())
        {
            let root = match traced.role {
                super::Role::Analytic(..) | super::Role::Faceted(..) => Child::new(Kind::Shape, entity),
                _ => geometry.entity(placement.prototype()).root,
            };
            return s.vectorize(
                #[inline(always)]
                || slot.enter(s, entity, &placement, root),
            );
        }
        slot.stack.pop()
    }

    #[inline(always)]
    fn leave_instances<S: Simd>(&mut self, s: S) {
        for index in set_bits(self.queue(s, Kind::Exit)) {
            self.kinds[index] = schedule(self.geometry.blocks, self.slots[index].leave());
        }
    }
}

/// Prefetches the entry that has come to the top of a stack, and gives its kind.
#[inline(always)]
fn schedule(blocks: &[Block], next: Child) -> u8 {
    prefetch_block(blocks, next);
    next.kind_bits()
}

#[inline(always)]
fn prefetch_block(blocks: &[Block], child: Child) {
    let block = blocks.as_ptr().wrapping_add(child.block_or_zero());
    prefetch(block);
    prefetch(block.wrapping_byte_add(64));
}

/// The children of a node, as floats so that they share permutes with distances.
#[inline(always)]
fn children<S: Simd>(s: S, block: &Block) -> F<S> {
    F::load_array_ref(s, &block.view::<[[f32; 8]; 4]>()[0])
}

#[inline(always)]
fn spans<S: Simd>(s: S, block: &Block, is_kd: bool, slabs: Slabs, order: Option<U<S>>) -> Spans<S> {
    if is_kd { block.view::<KdNode>().spans(s, slabs, order) } else { block.view::<BoxNode>().spans(s, slabs, order) }
}
