//! A stream's last step: from the triangles that rays may pass through to their hits.
//!
//! It gathers, computes and scatters in three loops. In one, each part would wait for the one before.

use bytemuck::{Pod, Zeroable};

use super::{Batch, GONE, Stream};
use crate::accel::crossing::{self, cross_pairs};
use crate::accel::leaf::{Leaf, Shear};
use crate::accel::trace::surfaces::wins_tie;
use crate::accel::{Block, Hit, Source};
use crate::math::intrinsics::align_stack;
use crate::math::lanes::*;
use crate::math::set_bits;

/// So many groups of eight go through each loop together.
const GROUPS: usize = 8;

/// Eight triangles, each with its ray.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(32))]
pub struct Group {
    pairs: crossing::Pairs,
    /// The last word of its leaf, its own word, and the rows of the ray's shear.
    words: [[u32; LANES]; 3],
    /// No number for a miss.
    t: [f32; LANES],
    /// The start of each hit.
    quads: [[[f32; 4]; LANES]; 3],
}

pub type Groups = [Group; GROUPS];

impl<const ANY: bool> Batch<'_, '_, ANY> {
    /// Finishes the tests of all triangles that wait.
    #[inline(never)]
    #[simd]
    pub(super) fn cross_triangles<S: Simd>(&mut self, s: S, stream: &mut Stream) {
        align_stack();
        let count = std::mem::take(&mut stream.triangles.count);
        let Some((ray, triangle)) = count.checked_sub(1).map(|last| stream.triangles.get(last)) else { return };
        // Spare lanes repeat a real one, which keeps them off the rare paths.
        stream.triangles.put(count, fearless_simd::u16x8::splat(s, ray as u16), U::splat(s, triangle));
        stream.work.triangles += count;
        for first in (0..count).step_by(GROUPS * LANES) {
            let count = (count - first).min(GROUPS * LANES);
            self.gather(s, stream, first, count);
            for group in &mut stream.groups[..count.div_ceil(LANES)] {
                group.cross::<S, ANY>(s);
            }
            if !stream.sees_all {
                self.drop_unseen(stream, first, count);
            }
            self.scatter(stream, first, count);
        }
    }

    #[inline(always)]
    fn gather<S: Simd>(&self, s: S, stream: &mut Stream, first: usize, count: usize) {
        let (blocks, Stream { aims, triangles, groups, .. }) = (self.geometry.blocks, &mut *stream);
        let (aims, Some(nothing)) = (&**aims, blocks.first()) else { return };
        for (first, Group { pairs, words, .. }) in (first..).step_by(LANES).zip(&mut groups[..count.div_ceil(LANES)]) {
            let (rays, sources) = triangles.eight(first);
            for lane in 0..LANES {
                let (shear, source): (_, Source) =
                    (&aims[usize::from(rays[lane]) % aims.len()].shear, bytemuck::cast(sources[lane]));
                let leaf: &Leaf = Block::view(blocks.get(source.split().0 as usize).unwrap_or(nothing));
                [pairs[0][lane], pairs[1][lane], pairs[2][lane]] = leaf.triangle(s, source.lane(), shear);
                [pairs[3][lane], pairs[4][lane]] = shear.ray;
                [words[0][lane], words[1][lane]] = leaf.words(source.lane());
                words[2][lane] = shear.rows();
            }
        }
    }

    /// Whether a ray that meets an entity stops there. One that meets a cut-out is left to the queues.
    #[inline]
    pub(super) fn sees(&self, stream: &mut Stream, ray: usize, entity: u32) -> bool {
        let traced = self.geometry.entity(entity);
        let is_seen = traced.visibility.intersects(self.rays[ray].kind());
        if is_seen && traced.has_cutouts {
            stream.hand_over(ray);
        }
        is_seen && !traced.has_cutouts
    }

    #[inline(never)]
    fn drop_unseen(&self, stream: &mut Stream, first: usize, count: usize) {
        for (at, group, lane) in (0..count).map(|at| (at, at / LANES, at % LANES)) {
            let (ray, Group { words, t, .. }) = (stream.triangles.get(first + at).0, &stream.groups[group]);
            if t[lane] <= stream.probes[ray].limit && !self.sees(stream, ray, Leaf::entity_in(words[0][lane])) {
                stream.groups[group].t[lane] = f32::NAN;
            }
        }
    }

    #[inline(always)]
    fn scatter(&mut self, stream: &mut Stream, first: usize, count: usize) {
        let Stream { probes, groups, triangles, .. } = stream;
        let (probes, groups, mut winners) = (&mut **probes, &**groups, 0);
        let hit = |at: usize| {
            let ((ray, source), [a, b, c]) = (triangles.get(first + at), &groups[at / LANES % GROUPS].quads);
            (ray, Hit::from_quads([&a[at % LANES], &b[at % LANES], &c[at % LANES]], bytemuck::cast(source)))
        };
        // Hits are stored last. A store whose address hung on a comparison would hold up the next one.
        let store = |hits: &mut [Hit], winners| set_bits(winners).map(hit).for_each(|(ray, hit)| hits[ray] = hit);
        for at in 0..count {
            let (ray, t) = (triangles.get(first + at).0, groups[at / LANES % GROUPS].t[at % LANES]);
            let limit = &mut probes[ray].limit;
            if ANY {
                self.occluded[ray] |= t <= *limit;
                *limit = std::hint::select_unpredictable(t <= *limit, GONE, *limit);
                continue;
            }
            if t == *limit {
                store(&mut self.hits.hits, std::mem::take(&mut winners));
                let Hit { entity, primitive, .. } = hit(at).1;
                winners |= u64::from(wins_tie(self.hits, ray, (entity, primitive, &[]))) << at;
            }
            winners |= u64::from(t < *limit) << at;
            *limit = if t < *limit { t } else { *limit };
        }
        store(&mut self.hits.hits, winners);
    }
}

impl Group {
    #[inline(always)]
    fn cross<S: Simd, const ANY: bool>(&mut self, s: S) {
        let found = cross_pairs(s, &self.pairs);
        self.t = *pick(found.is_hit, found.t, f32::NAN);
        if !ANY {
            let owners = Leaf::owners(U::load_array(s, self.words[0]), U::load_array(s, self.words[1]));
            self.quads = found.quads(Shear::first_axes(U::load_array(s, self.words[2])), owners);
        }
    }
}
