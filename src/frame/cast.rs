//! Casting rays outside a render, as a depth sensor or a visibility query does.

use glam::{DVec3, Vec2, Vec3};
use hecs::Entity;
use rayon::prelude::*;

use super::{Frame, Holes};
use crate::accel::{Hit, Hits, Ray, Tracer, Visibility};

const BATCH: usize = 2048;

/// What a cast ray hit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Intersection {
    /// The ray's parameter, which is the distance if its direction has unit length.
    pub t: f32,
    /// The point, in world coordinates.
    pub position: DVec3,
    /// The unit normal of the geometry, on the front.
    pub normal: Vec3,
    /// The shape's entity.
    pub entity: Entity,
    /// The triangle's index in its mesh.
    pub primitive: u32,
    /// The weights of the triangle's second and third corner.
    pub barycentrics: Vec2,
    /// The outermost copy that the shape is in, if any.
    pub instance: Option<InstanceHit>,
}

/// One copy of a prototype.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InstanceHit {
    /// The [`Entity::id`] of the instance or of the array.
    pub entity: u32,
    /// The [row](crate::Element::row), in an array.
    pub row: Option<u32>,
}

impl Frame<'_> {
    /// An endless ray from a point in world coordinates, which sees what a camera sees.
    pub fn ray(&self, origin: impl Into<DVec3>, direction: impl Into<Vec3>) -> Ray {
        Ray::new((origin.into() - self.origin).as_vec3(), direction.into(), Visibility::CAMERA)
    }

    /// The closest hit of each ray, on all threads of the current rayon pool.
    pub fn cast(&self, rays: &[Ray]) -> Vec<Option<Intersection>> {
        self.cast_with(rays, |hits, ray| {
            let (hit, (surface, object)) = (hits.get(ray)?, self.resolve(hits, ray)?);
            Some(Intersection {
                t: hit.t,
                position: surface.position.as_dvec3() + self.origin,
                normal: surface.normal,
                entity: object.entity,
                primitive: hit.primitive,
                barycentrics: hit.barycentrics,
                instance: self.outermost(hit, hits.path(hit)),
            })
        })
    }

    /// The same, but keeps only what `read` makes of the hits of a batch and a ray's index in it. That is quicker
    /// where the distance or the entity is enough: `|hits, ray| hits.get(ray).map(|hit| hit.t)`.
    pub fn cast_with<T: Default + Send>(&self, rays: &[Ray], read: impl Fn(&Hits, usize) -> T + Sync) -> Vec<T> {
        let mut found: Vec<_> =
            (0..rays.len()).into_par_iter().with_min_len(16 * BATCH).map(|_| T::default()).collect();
        let scratch = || (Tracer::new(self.simd), Hits::default());
        rays.par_chunks(BATCH).zip(found.par_chunks_mut(BATCH)).for_each_init(
            scratch,
            |(tracer, hits), (rays, found)| {
                tracer.closest(&self.geometry, &mut Holes(self), rays.into(), hits);
                found.iter_mut().enumerate().for_each(|(ray, found)| *found = read(hits, ray));
            },
        );
        found
    }

    fn outermost(&self, hit: &Hit, path: &[u32]) -> Option<InstanceHit> {
        // Rays enter a moved shape, and a transformed array before its element.
        let &first = path.first().filter(|&&first| first != hit.entity)?;
        let entity = self.geometry.owner(first);
        let row = path
            .iter()
            .take(2)
            .filter(|&&number| self.geometry.owner(number) == entity)
            .find_map(|&number| self.geometry.row(number));
        Some(InstanceHit { entity, row })
    }

    /// Whether each ray hits anything, on all threads of the current rayon pool.
    pub fn occluded(&self, rays: &[Ray]) -> Vec<bool> {
        let mut occluded = vec![false; rays.len()];
        let scratch = || (Tracer::new(self.simd), Vec::new());
        rays.par_chunks(BATCH).zip(occluded.par_chunks_mut(BATCH)).for_each_init(
            scratch,
            |(tracer, found), (rays, occluded)| {
                tracer.any(&self.geometry, &mut Holes(self), rays.into(), found);
                occluded.copy_from_slice(found);
            },
        );
        occluded
    }
}
