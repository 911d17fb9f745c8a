//! A stream's step through an analytic shape.

use super::{Batch, GONE, Stream};
use crate::accel::Role;
use crate::accel::trace::surfaces::{shape_hits, wins_tie};

impl<const ANY: bool> Batch<'_, '_, ANY> {
    #[inline(never)]
    pub(super) fn cross_shape(&mut self, stream: &mut Stream, index: usize, entity: u32) {
        let (traced, ray) = (self.geometry.entity(entity), &self.rays[index]);
        let (Role::Analytic(shape, to_local, _), false) = (traced.role, traced.has_cutouts) else {
            return stream.hand_over(index);
        };
        stream.work.paired_leaves += 1;
        let limit = &mut stream.probes[index].limit;
        if *limit == GONE || !traced.visibility.intersects(ray.kind()) {
            return;
        }
        for hit in shape_hits(shape, to_local, entity, ray.origin.as_dvec3(), ray.direction.as_dvec3()) {
            if ANY && hit.t <= *limit {
                (self.occluded[index], *limit) = (true, GONE);
            } else if hit.t < *limit || hit.t == *limit && wins_tie(self.hits, index, (entity, hit.primitive, &[])) {
                (self.hits.hits[index], *limit) = (hit, hit.t);
            }
        }
    }
}
