//! All that traversal reads, borrowed from the scene for one frame.

use glam::{DAffine3, Vec3A};
use hecs::Entity;

use super::{Block, Child, Hit, Ray, Visibility, leaf};
use crate::integrity::Integrity;
use crate::math::intrinsics::prefetch;
use crate::math::{Aabb, Motion, Placement, Records};
use crate::shape::{Analytic, Faceted};

/// Entity ids are below this.
pub const MAX_ENTITIES: u32 = 1 << leaf::ENTITY_BITS;
/// An instance's number is its entity's id or, from this on, that of an element of an array.
pub const FIRST_ELEMENT: u32 = MAX_ENTITIES;
/// How deep instances may nest.
pub const MAX_INSTANCE_DEPTH: usize = 130;

pub struct Geometry<'w> {
    pub blocks: &'w [Block],
    pub root: Child,
    /// By entity id.
    pub entities: Vec<Traced<'w>>,
    /// In the order of their numbers.
    pub arrays: Vec<ArraySpan<'w>>,
    /// By entity id. Empty if nothing moves.
    pub moving: Vec<Option<&'w Moving>>,
    /// Whether every mesh is there for every kind of ray, and has no cut-outs.
    pub is_all_visible: bool,
    /// That of the pack which the scene came from.
    pub integrity: Option<&'w Integrity>,
}

/// The derived component of an entity that moves. Rays enter it like an instance, wherever it is at their time.
pub struct Moving {
    /// The prototype, or else the entity itself.
    pub target: Entity,
    pub start: DAffine3,
    pub motion: Motion,
}

/// What traversal knows of an entity.
#[derive(Clone, Copy)]
pub struct Traced<'w> {
    pub visibility: Visibility,
    /// Whether hits on it must pass [`Cutouts`].
    pub has_cutouts: bool,
    /// The tree that a placement of this entity leads to.
    pub root: Child,
    pub role: Role<'w>,
}

#[derive(Clone, Copy)]
pub enum Role<'w> {
    Other,
    /// An analytic shape, with the transform into its own space, and its box outside that.
    Analytic(&'w dyn Analytic, &'w DAffine3, &'w Aabb),
    /// A box or a height field, with that transform.
    Faceted(&'w dyn Faceted, &'w DAffine3),
    /// Something that rays enter.
    Placed(&'w Placement),
}

impl Traced<'_> {
    pub const ABSENT: Self =
        Self { visibility: Visibility::empty(), has_cutouts: false, root: Child::NOTHING, role: Role::Other };
}

/// An array of instances and the number of its first element.
pub struct ArraySpan<'w> {
    pub first: u32,
    pub entity: u32,
    pub records: Records<'w>,
}

impl<'w> Geometry<'w> {
    #[inline(always)]
    pub fn entity(&self, id: u32) -> &Traced<'w> {
        self.entities.get(id as usize).unwrap_or(&Traced::ABSENT)
    }

    /// Whether the scene came from a pack that is damaged. The first call reads all of it.
    #[cold]
    pub fn is_damaged(&self) -> bool {
        self.integrity.is_some_and(|integrity| integrity.verify().is_err())
    }

    /// The corners of the triangle that was hit, in the space of its tree.
    #[inline(always)]
    pub fn corners(&self, hit: &Hit) -> [Vec3A; 3] {
        let leaf = self.blocks.get(hit.source.split().0 as usize);
        leaf.map(|leaf| leaf.view::<leaf::Leaf>().positions(hit.source.lane())).unwrap_or_default()
    }

    /// Notes that an entity moves.
    pub fn add_moving(&mut self, id: u32, moving: &'w Moving) {
        self.moving.resize(self.entities.len(), None);
        self.moving[id as usize] = Some(moving);
    }

    #[inline(always)]
    pub fn has_motion(&self) -> bool {
        !self.moving.is_empty()
    }

    /// Where an instance in the path of a hit is at a time.
    #[inline(always)]
    pub fn placement(&self, instance: u32, time: f32) -> Option<Placement> {
        match self.instance(instance) {
            Some((placement, _)) => Some(placement),
            None => self.moving_placement(instance, time),
        }
    }

    #[inline(never)]
    pub(super) fn moving_placement(&self, entity: u32, time: f32) -> Option<Placement> {
        let moving = (*self.moving.get(entity as usize)?)?;
        Placement::new(moving.target, moving.motion.at(&moving.start, time))
    }

    /// The placement of an instance that stands still, and the entity that it belongs to.
    #[inline(always)]
    pub fn instance(&self, number: u32) -> Option<(Placement, u32)> {
        if number < FIRST_ELEMENT {
            let Role::Placed(placement) = self.entity(number).role else { return None };
            return Some((*placement, number));
        }
        let array = self.array_of(number)?;
        Some((array.records.get((number - array.first) as usize)?, array.entity))
    }

    /// The entity that an instance in the path of a hit belongs to.
    #[inline(always)]
    pub fn owner(&self, instance: u32) -> u32 {
        self.array_of(instance).map_or(instance, |array| array.entity)
    }

    /// The place among its array's records of an instance that is an element.
    pub fn index_in_array(&self, instance: u32) -> Option<u32> {
        self.array_of(instance).map(|array| instance - array.first)
    }

    /// The row of an instance that is an element of an array.
    pub fn row(&self, instance: u32) -> Option<u32> {
        self.array_of(instance).and_then(|array| array.records.row((instance - array.first) as usize))
    }

    #[inline(always)]
    pub fn prefetch_instance(&self, number: u32) {
        let bytes = match (self.array_of(number), &self.entity(number).role) {
            (Some(array), _) => array.records.bytes((number - array.first) as usize),
            (_, Role::Placed(placement)) => bytemuck::bytes_of(*placement),
            _ => return,
        };
        prefetch(bytes.as_ptr());
        prefetch(bytes.as_ptr_range().end.wrapping_sub(1));
    }

    #[inline(always)]
    fn array_of(&self, number: u32) -> Option<&ArraySpan<'w>> {
        self.arrays.get(self.arrays.partition_point(|array| array.first <= number).wrapping_sub(1))
    }
}

/// Decides which hits fall into holes. It must give the same answer whenever it is asked about the same hit.
pub trait Cutouts {
    /// Removes the candidates that are holes. Each has its ray's index; `paths` holds their instance paths.
    fn retain_solid(&mut self, rays: &[Ray], paths: &[u32], candidates: &mut Vec<(u32, Hit)>);
}
