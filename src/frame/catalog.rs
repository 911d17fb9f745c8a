//! Ids for objects and materials, which are the same in every view of a scene.
//!
//! Each copy of a prototype owns a run of ids: its own, then those of the copies in it. So an id is a sum along the
//! path of instances, and nothing is stored for the elements of an array.

use std::collections::BTreeMap;

use hecs::{Entity, Or};
use rustc_hash::FxHashMap;

use crate::accel::Geometry;
use crate::error::ensure;
use crate::film::Label;
use crate::{Instance, InstanceArray, Material, Name, Parent, Result, Scene, Shape, Transform};

/// By entity id.
pub struct Catalog {
    runs: Vec<Run>,
    names: FxHashMap<u32, String>,
}

#[derive(Clone, Copy, Default)]
struct Run {
    /// The first id, counted from that of the copy which it is in. Or the id of a material.
    first: u32,
    /// The ids for each element of an array.
    stride: u32,
    /// The entity of the first shape of a shape's object.
    leader: u32,
    is_instance: bool,
}

struct Counter<'a> {
    scene: &'a Scene,
    members: BTreeMap<Option<Entity>, Vec<Entity>>,
    sizes: FxHashMap<Option<Entity>, u64>,
    runs: Vec<Run>,
}

impl Catalog {
    /// The id of shapes without a material.
    const DEFAULT_MATERIAL: u32 = 1;

    /// The scene's prototypes must not go in a circle.
    pub fn new(scene: &Scene) -> Result<Self> {
        let runs = vec![Run::default(); scene.id_limit()];
        let mut counter = Counter { scene, members: BTreeMap::new(), sizes: FxHashMap::default(), runs };
        for entity in scene.entities_with::<Or<&Shape, Or<&Instance, &InstanceArray>>>() {
            counter.members.entry(scene.get(entity).map(|Parent(parent)| parent)).or_default().push(entity);
        }
        let (needed, mut runs) = (counter.size(None), counter.runs);
        ensure!(
            needed <= 1 << 32,
            "with all nested copies the scene needs {needed} ids, and 32 bits hold {}",
            u32::MAX
        );
        for (id, entity) in (Self::DEFAULT_MATERIAL + 1..).zip(scene.entities_with::<&Material>()) {
            runs[entity.id() as usize].first = id;
        }
        let mut named = scene.world.query::<(Entity, &Name)>();
        Ok(Self { runs, names: named.iter().map(|(entity, name)| (entity.id(), name.0.clone())).collect() })
    }

    /// The copies on a path, each with its id. Rays also enter moved shapes and whole arrays, which are left out.
    fn copies<'a>(&'a self, geometry: &'a Geometry, path: &'a [u32]) -> impl Iterator<Item = (u32, u32)> {
        let offset = |&number: &u32| {
            let run = self.runs.get(geometry.owner(number) as usize)?;
            let index = geometry.index_in_array(number).or(run.is_instance.then_some(0))?;
            Some((number, run.first.wrapping_add(index.wrapping_mul(run.stride))))
        };
        path.iter().filter_map(offset).scan(0u32, |id, (number, offset)| {
            *id = id.wrapping_add(offset);
            Some((number, *id))
        })
    }

    /// That of the innermost copy which a shape is seen in, or else its own.
    pub fn object_id(&self, geometry: &Geometry, shape: u32, path: &[u32]) -> u32 {
        self.copies(geometry, path).last().map_or_else(|| self.runs[shape as usize].first, |(_, id)| id)
    }

    pub fn object_label(&self, geometry: &Geometry, shape: u32, path: &[u32]) -> Label {
        let mut copies = Vec::from_iter(self.copies(geometry, path));
        let Some((number, _)) = copies.pop() else { return self.label(self.runs[shape as usize].leader) };
        let target = geometry.placement(number, 0.0).map(|placement| placement.prototype());
        let (own, row) = (self.label(geometry.owner(number)), geometry.row(number));
        let prototype = target.and_then(|target| self.names.get(&target)).cloned();
        let name = if row.is_some() { prototype.clone().or(own.name) } else { own.name.or(prototype.clone()) };
        Label { name, entity: own.entity, prototype, row, inside: copies.into_iter().map(|(_, id)| id).collect() }
    }

    pub fn material_id(&self, entity: u32) -> u32 {
        self.runs.get(entity as usize).map_or(Self::DEFAULT_MATERIAL, |run| run.first)
    }

    pub fn label(&self, entity: u32) -> Label {
        let name = self.names.get(&entity).cloned();
        Label { name, entity: Some(entity).filter(|&entity| entity != u32::MAX), ..Label::default() }
    }
}

impl Counter<'_> {
    /// How many ids a copy of a prototype takes, or else the whole scene with its 0 for nothing.
    fn size(&mut self, group: Option<Entity>) -> u64 {
        if let Some(&size) = self.sizes.get(&group) {
            return size;
        }
        let (scene, mut next, mut previous) = (self.scene, 1u64, None);
        for entity in self.members.remove(&group).unwrap_or_default() {
            let (mut run, mut taken) = (Run { first: next as u32, ..Run::default() }, 0);
            if let Some(Instance(prototype)) = scene.get(entity) {
                (run.is_instance, taken) = (true, self.size(Some(prototype)));
            } else if let Ok(array) = scene.world.get::<&InstanceArray>(entity) {
                let stride = array.uses.iter().map(|&(prototype, _)| self.size(Some(prototype))).max().unwrap_or(0);
                (run.stride, taken) = (stride as u32, stride.saturating_mul(array.len() as u64));
            } else if group.is_none() {
                let sibling = previous.replace(entity).filter(|&previous| is_one_object(scene, previous, entity));
                run = sibling.map_or(Run { leader: entity.id(), ..run }, |sibling| self.runs[sibling.id() as usize]);
                taken = 1;
            }
            (self.runs[entity.id() as usize], next) = (run, next.saturating_add(taken));
        }
        *self.sizes.entry(group).or_insert(next)
    }
}

/// Readers split an object that has several materials into neighbouring shapes of one name and place.
fn is_one_object(scene: &Scene, first: Entity, second: Entity) -> bool {
    let name = |entity| scene.world.get::<&Name>(entity).ok();
    name(first).zip(name(second)).is_some_and(|(first, second)| *first == *second)
        && scene.get::<Transform>(first) == scene.get(second)
}
