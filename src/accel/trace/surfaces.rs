//! The steps that find hits: triangles, analytic and faceted shapes, and the alpha test.
//!
//! Each stage is a loop that gathers its survivors into a mask for the next, so their outcomes cost no branches.

use glam::{Vec2, Vec3A, Vec4};

use super::{Batch, SLOTS, Slot, schedule};
use crate::accel::crossing::{Pairs, cross_pairs};
use crate::accel::leaf::{Leaf, project};
use crate::accel::{Block, Hit, Hits, Kind, Role, Source};
use crate::math::lanes::*;
use crate::math::set_bits;
use crate::shape::Crossing;

/// Triangles that rays may pass through, each with the slot of its ray.
pub struct Candidates {
    slots: [u8; Self::CAPACITY],
    triangles: [Source; Self::CAPACITY],
    count: usize,
}

impl Candidates {
    const CAPACITY: usize = 2 * SLOTS;

    pub fn new() -> Self {
        Self { slots: [0; Self::CAPACITY], triangles: [Source::NONE; Self::CAPACITY], count: 0 }
    }

    #[inline(always)]
    fn push(&mut self, slot: usize, triangle: Source) {
        let at = self.count % Self::CAPACITY;
        (self.slots[at], self.triangles[at], self.count) = (slot as u8, triangle, at + 1);
    }
}

impl<const ANY: bool> Batch<'_, '_, ANY> {
    #[inline(always)]
    pub(super) fn step_surfaces<S: Simd>(&mut self, s: S) {
        let (leaves, shapes) = (self.queue(s, Kind::Leaf), self.queue(s, Kind::Shape));
        self.steps.primitives += self.tally(leaves | shapes);
        if shapes != 0 {
            self.step_shapes(s, shapes);
        }
        self.step_leaves(s, leaves);
        if !self.cutout_queue.is_empty() {
            self.step_cutouts(s, leaves | shapes);
        }
    }

    #[inline(never)]
    #[simd]
    fn step_leaves<S: Simd>(&mut self, s: S, queue: u64) {
        let blocks = self.geometry.blocks;
        let mut pending = 0;
        for index in set_bits(queue) {
            let slot = &mut self.slots[index];
            let leaf = slot.stack.peek().index();
            self.kinds[index] = schedule(blocks, slot.stack.pop());
            let Some(block) = blocks.get(leaf as usize) else { continue };
            let (triangles, shear) = (block.view::<Leaf>(), &slot.local.shear);
            let [x_slope, y_slope] = shear.slopes();
            slot.candidates =
                triangles.candidates(project(triangles.relative(s, shear), [splat(s, x_slope), splat(s, y_slope)]));
            slot.candidates &= std::hint::select_unpredictable(leaf == slot.source.0, slot.source.1, u8::MAX);
            slot.candidates &= std::hint::select_unpredictable(ANY && triangles.entity() == slot.target.0, 0, u8::MAX);
            slot.leaf = leaf;
            pending |= u64::from(slot.candidates != 0) << index;
        }
        while pending != 0 {
            // Two turns take nearly all candidates.
            for _ in 0..2 {
                for index in set_bits(std::mem::take(&mut pending)) {
                    let Slot { candidates, leaf, .. } = &mut self.slots[index];
                    self.candidates.push(index, Source::new(*leaf, candidates.trailing_zeros() as usize));
                    *candidates &= candidates.wrapping_sub(1);
                    pending |= u64::from(*candidates != 0) << index;
                }
            }
            self.cross_candidates(s);
        }
    }

    #[inline(always)]
    fn cross_candidates<S: Simd>(&mut self, s: S) {
        let count = std::mem::take(&mut self.candidates.count);
        for first in (0..count).step_by(LANES) {
            let group = first / LANES % (Candidates::CAPACITY / LANES);
            let (slots, triangles) =
                (self.candidates.slots.as_chunks().0[group], self.candidates.triangles.as_chunks().0[group]);
            self.cross(s, &slots, &triangles, (1 << (count - first).min(LANES)) - 1);
        }
    }

    /// Finishes the test of eight candidates, of which those in `present` are real.
    #[inline(always)]
    fn cross<S: Simd>(&mut self, s: S, slots: &[u8; LANES], triangles: &[Source; LANES], present: u64) {
        let blocks = self.geometry.blocks;
        let (mut pairs, mut limits): (Pairs, _) = ([[[0.0; 4]; LANES]; 5], [0.0; LANES]);
        for at in 0..LANES {
            // Spare lanes repeat a real one, which keeps them off the rare paths.
            let real = at.min(present.ilog2() as usize);
            let (index, triangle) = (slots[real], triangles[real]);
            let slot = &self.slots[usize::from(index) % SLOTS];
            let Some(leaf) = blocks.get(triangle.split().0 as usize).map(Block::view::<Leaf>) else { continue };
            [pairs[0][at], pairs[1][at], pairs[2][at]] = leaf.triangle(s, triangle.lane(), &slot.local.shear);
            ([pairs[3][at], pairs[4][at]], limits[at]) = (slot.local.shear.ray, slot.limit);
        }
        let found = cross_pairs(s, &pairs);
        for at in set_bits(present & (found.is_hit & found.t.simd_le(limits)).to_bitmask()) {
            let (at, index, source) = (at % LANES, usize::from(slots[at % LANES]), triangles[at % LANES]);
            let slot = &self.slots[index % SLOTS];
            let leaf = blocks[source.split().0 as usize].view::<Leaf>();
            let hit = Hit {
                position: slot.local.shear.restore(&found.position, at),
                t: found.t[at],
                normal: slot.local.shear.restore(&found.normal, at),
                entity: leaf.entity(),
                barycentrics: Vec2::new(found.barycentrics[0][at], found.barycentrics[1][at]),
                primitive: leaf.primitive(source.lane()),
                source,
                ..Hit::MISS
            };
            self.offer(s, index % SLOTS, hit);
        }
    }

    #[simd]
    fn step_shapes<S: Simd>(&mut self, s: S, queue: u64) {
        for index in set_bits(queue) {
            let slot = &mut self.slots[index];
            let entity = slot.stack.peek().index();
            self.kinds[index] = schedule(self.geometry.blocks, slot.stack.pop());
            let Role::Analytic(shape, to_local, _) = self.geometry.entity(entity).role else {
                self.step_facets(s, index, entity);
                continue;
            };
            let (line, mut crossings) = ([slot.local.origin(), slot.local.direction()], [[0.0; 4]]);
            shape.cross_lines(to_local, &[line], &mut crossings);
            for hit in shape_hits(&crossings[0], entity, line, slot.limit) {
                self.offer(s, index, hit);
            }
        }
    }

    #[inline(never)]
    fn step_facets<S: Simd>(&mut self, s: S, index: usize, entity: u32) {
        let Role::Faceted(shape, to_local) = self.geometry.entity(entity).role else { return };
        let slot = &self.slots[index];
        let (origin, direction) = (slot.local.origin().as_dvec3(), slot.local.direction().as_dvec3());
        let (local_origin, local_direction) =
            (to_local.transform_point3(origin), to_local.transform_vector3(direction));
        // A crossing just past the limit may round to it, and win the tie.
        shape.walk(local_origin, local_direction, slot.limit.next_up().into(), &mut |crossing| {
            let Crossing { t, triangle: primitive, barycentrics } = crossing;
            if t as f32 > 0.0 && (t as f32).is_finite() {
                let position = (origin + direction * t).as_vec3();
                self.offer_facet(s, index, Hit { position, t: t as f32, entity, primitive, barycentrics, ..Hit::MISS });
            }
            let slot = &self.slots[index];
            if ANY && self.occluded[slot.ray as usize] { -1.0 } else { slot.limit.next_up().into() }
        });
    }

    #[simd]
    fn offer_facet<S: Simd>(&mut self, s: S, index: usize, hit: Hit) {
        self.offer(s, index, hit);
    }

    #[simd]
    fn step_cutouts<S: Simd>(&mut self, s: S, stepped: u64) {
        self.cutouts.retain_solid(self.rays, &self.hits.paths, self.cutout_queue);
        while let Some((ray, hit)) = self.cutout_queue.pop() {
            let index = set_bits(stepped).find(|&index| self.slots[index].ray == ray);
            if let Some(index) = index.filter(|&index| hit.t <= self.slots[index].limit) {
                self.commit(s, index, hit);
            }
        }
    }

    /// Takes a hit if it is within the ray's limit and the ray sees it, at once or after the alpha test.
    #[inline(always)]
    fn offer<S: Simd>(&mut self, s: S, index: usize, mut hit: Hit) {
        let (slot, traced) = (&self.slots[index], self.geometry.entity(hit.entity));
        if hit.t > slot.limit || !traced.visibility.intersects(slot.kind) {
            return;
        }
        if !ANY || traced.has_cutouts {
            let start = if slot.outer.is_empty() { 0 } else { self.hits.paths.len() };
            (hit.path_start, hit.path_length) = (start as u32, slot.outer.len() as u32);
            for outer in &slot.outer {
                self.hits.paths.push(outer.entered);
            }
            if self.geometry.has_motion() {
                hit.time = self.rays[slot.ray as usize].time();
            }
        }
        if traced.has_cutouts {
            self.cutout_queue.push((slot.ray, hit));
        } else {
            self.commit(s, index, hit);
        }
    }

    #[inline(always)]
    fn commit<S: Simd>(&mut self, s: S, index: usize, hit: Hit) {
        let slot = &mut self.slots[index];
        if ANY {
            self.occluded[slot.ray as usize] = true;
            self.kinds[index] = slot.stack.clear().kind_bits();
            return;
        }
        let (hits, ray) = (&mut *self.hits, slot.ray as usize);
        if hit.t == slot.limit && !wins_tie(hits, ray, (hit.entity, hit.primitive, hits.path(&hit))) {
            if (hit.path_start + hit.path_length) as usize == hits.paths.len() {
                hits.paths.truncate(hit.path_start as usize);
            }
            return;
        }
        (hits.hits[ray], slot.limit) = (hit, hit.t);
        self.kinds[index] = schedule(self.geometry.blocks, slot.stack.keep_within(s, hit.t));
    }
}

/// Every crossing up to a limit, since the nearest may fall into a hole.
#[inline(always)]
pub fn shape_hits(
    crossings: &[f64; 4],
    entity: u32,
    [origin, direction]: [Vec3A; 2],
    limit: f32,
) -> impl Iterator<Item = Hit> {
    let rounded = Vec4::from(crossings.map(|t| t as f32));
    let is_within = rounded.cmpgt(Vec4::ZERO) & rounded.cmple(Vec4::splat(limit.min(f32::MAX)));
    set_bits(is_within.bitmask().into()).map(move |at| {
        let t = crossings[at % crossings.len()];
        let position = (origin.as_dvec3() + direction.as_dvec3() * t).as_vec3();
        Hit { position, t: t as f32, entity, primitive: at as u32, ..Hit::MISS }
    })
}

/// A fixed rule for equal distances makes the picture independent of the trees.
#[cold]
pub fn wins_tie(hits: &Hits, ray: usize, entity_primitive_path: (u32, u32, &[u32])) -> bool {
    let old = &hits.hits[ray];
    entity_primitive_path < (old.entity, old.primitive, hits.path(old))
}
