//! The stage that turns hits into surfaces, and lists the paths by what is to be done with them.

use bytemuck::Zeroable;

use super::Batch;
use super::path::Path;
use crate::Surface;
use crate::frame::Route;
use crate::math::lanes::*;

impl Batch<'_> {
    #[simd]
    pub(super) fn group<S: Simd>(&mut self, s: S) {
        let count = self.queue.rays.len();
        self.surfaces.resize(self.surfaces.len().max(count.next_multiple_of(LANES)), Surface::zeroed());
        for first in (0..count).step_by(LANES) {
            let mut rest = u64::from(u8::MAX >> (LANES - (count - first).min(LANES)));
            // A path that has stopped in a medium has its place in its surface already.
            if !self.frame.has_volumes {
                rest &= !self.group_facets(s, first).to_bitmask();
            }
            for lane in crate::math::set_bits(rest) {
                self.group_one(first + lane);
            }
        }
    }

    /// Gives the lanes that it has dealt with.
    #[inline(always)]
    fn group_facets<S: Simd>(&mut self, s: S, first: usize) -> M<S> {
        let surfaces = &mut self.surfaces.as_chunks_mut().0[first / LANES];
        let facets = self.frame.resolve_facets(s, &self.hits.hits, first, surfaces);
        let indices = U::load_array(s, [0, 1, 2, 3, 4, 5, 6, 7]) + first as u32;
        push_words(&mut self.escaped, facets.missed, indices);
        if !facets.resolved.any_true() {
            return facets.missed;
        }
        if facets.emits.any_true() {
            push_words(&mut self.on_emitters, facets.emits, indices);
        }
        let depth = Rows::run(s, &self.paths, first).quad(std::mem::offset_of!(Path, sample)).1.to_bits();
        let mut going = facets.resolved & depth.simd_lt(self.settings.max_depth);
        while going.any_true() {
            let route = facets.routes[going.to_bitmask().trailing_zeros() as usize % LANES];
            let alike = going & facets.routes.simd_eq(route);
            if let Some(list) = self.list_of(route) {
                push_words(list, alike, indices);
            }
            going &= !alike;
        }
        facets.resolved | facets.missed
    }

    #[inline(always)]
    fn list_of(&mut self, route: u32) -> Option<&mut Vec<u32>> {
        if route == Route::TEXTURED { Some(&mut self.textured) } else { self.by_model.get_mut(route as usize) }
    }

    #[inline(always)]
    fn group_one(&mut self, index: usize) {
        let goes_on = self.paths[index].depth < self.settings.max_depth;
        let Some((surface, object)) = self.frame.resolve(&self.hits, index) else {
            return match self.scatters.get(index) {
                Some(true) => self.in_media.extend(goes_on.then_some(index as u32)),
                _ => self.escaped.push(index as u32),
            };
        };
        self.surfaces[index] = surface;
        if object.emitter.is_some() {
            self.on_emitters.push(index as u32);
        }
        let route = self.frame.materials.summaries[surface.material as usize].route;
        if let Some(list) = self.list_of(route.code()).filter(|_| goes_on) {
            list.push(index as u32);
        }
    }
}
