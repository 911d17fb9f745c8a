//! A stream's step through an analytic shape.

use glam::Vec3A;

use super::{Batch, GONE, Stream};
use crate::accel::Role;
use crate::accel::trace::surfaces::{shape_hits, wins_tie};

/// Rays go to a shape so many at a time, which lets their divisions and roots overlap.
const RUN: usize = 16;

impl<const ANY: bool> Batch<'_, '_, ANY> {
    #[inline(never)]
    pub(super) fn cross_shape(&mut self, stream: &mut Stream, rays: &[u16], entity: u32) {
        let traced = self.geometry.entity(entity);
        let (Role::Analytic(shape, to_local, _), false) = (traced.role, traced.has_cutouts) else {
            return rays.iter().for_each(|&ray| stream.hand_over(ray.into()));
        };
        stream.work.paired_leaves += rays.len();
        let Stream { probes, shape_run: ShapeRun { indices, lines, crossings }, .. } = stream;
        for run in rays.chunks(RUN) {
            let mut count = 0;
            for index in run.iter().map(|&index| usize::from(index)) {
                let ray = &self.rays[index];
                (indices[count], lines[count]) = (index, [ray.origin.into(), ray.direction.into()]);
                count += usize::from((probes[index].limit != GONE) & traced.visibility.intersects(ray.kind()));
            }
            shape.cross_lines(to_local, &lines[..count], crossings);
            for ((&index, &line), crossings) in indices[..count].iter().zip(&*lines).zip(&*crossings) {
                let limit = &mut probes[index].limit;
                for hit in shape_hits(crossings, entity, line, *limit) {
                    if ANY {
                        (self.occluded[index], *limit) = (true, GONE);
                    } else if hit.t < *limit
                        || hit.t == *limit && wins_tie(self.hits, index, (entity, hit.primitive, &[]))
                    {
                        (self.hits.hits[index], *limit) = (hit, hit.t);
                    }
                }
            }
        }
    }
}

#[derive(Default)]
pub struct ShapeRun {
    indices: [usize; RUN],
    lines: [[Vec3A; 2]; RUN],
    crossings: [[f64; 4]; RUN],
}
