//! The scene: a hecs world, the buffers that its components refer to, and what has changed since the last build.

mod array;
mod components;
pub(crate) mod derived;
mod edits;
mod viewpoint;

use std::path::PathBuf;

use glam::{DAffine3, DVec3};
use hecs::{DynamicBundle, Entity, World};
use rustc_hash::FxHashMap;

pub use self::array::{ArrayBuilder, Element, InstanceArray};
pub use self::components::*;
use self::derived::{Built, Refined};
pub(crate) use self::edits::Dirty;
pub use self::edits::Editable;
pub use self::viewpoint::{Calibration, Intrinsics, Viewpoint};
use crate::accel::{Accelerator, Block};
use crate::integrity::Integrity;
use crate::light::Lights;
use crate::math::Aabb;
use crate::shape::{Freeform, FreeformId, HeightField, HeightFieldId, Mesh, MeshId, Shape, Stores};
use crate::texture::{Bitmap, BitmapId};
use crate::{Buffer, Error, Result};

/// Everything that can be rendered.
///
/// An entity is a shape, an instance, an array of instances, a prototype, a material, a light or a camera,
/// according to its components. Edits go through this type, which notes what the systems must redo.
#[derive(Default)]
pub struct Scene {
    pub(crate) world: World,
    pub(crate) meshes: Vec<Mesh>,
    pub(crate) freeforms: Vec<Freeform>,
    pub(crate) height_fields: Vec<HeightField>,
    pub(crate) bitmaps: Vec<Bitmap>,
    pub(crate) dirty: Dirty,
    /// What changed on each entity that existed at the last build.
    pub(crate) edited: FxHashMap<Entity, Dirty>,
    /// The point that rays and top-level bounds are measured from. It is chosen once, at the first build.
    pub(crate) origin: Option<DVec3>,
    pub(crate) trees: Trees,
    pub(crate) lights: Lights,
    pub(crate) radiosity: Option<crate::Solution>,
    pub(crate) accelerator: Accelerator,
    pub(crate) scratch: Option<PathBuf>,
    pub(crate) discards_sources: bool,
    /// The checksums of the pack that its buffers are mapped from.
    pub(crate) pack: Option<Integrity>,
}

/// All trees. That of the top level comes last, so rebuilding it leaves no gap.
#[derive(Default)]
pub(crate) struct Trees {
    pub blocks: Buffer<Block>,
    /// No tree over triangles lies beyond this.
    pub meshes_end: usize,
    pub top_start: usize,
    pub top: Option<Built>,
    pub builds: Builds,
}

/// How many trees of each kind a scene has built since it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Builds {
    /// Over triangles.
    pub meshes: u64,
    /// Over the contents of prototypes.
    pub prototypes: u64,
    /// Over the elements of long or transformed arrays.
    pub arrays: u64,
    /// Over the top level.
    pub top: u64,
}

impl Scene {
    /// An empty scene.
    pub fn new() -> Self {
        Self::default()
    }

    /// The accelerator of the top level, and of each prototype that has none as a component.
    pub fn accelerator(&self) -> Accelerator {
        self.accelerator
    }

    /// Chooses the [accelerator](Self::accelerator). Trees of another kind are built anew.
    pub fn set_accelerator(&mut self, accelerator: Accelerator) {
        self.accelerator = accelerator;
        self.dirty |= Dirty::GEOMETRY;
    }

    pub(crate) fn accelerator_of(&self, prototype: Option<Entity>) -> Accelerator {
        prototype.and_then(|prototype| self.get(prototype)).unwrap_or(self.accelerator)
    }

    /// From now on keeps trees, and arrays from [`ArrayBuilder::new`], in unnamed files in a folder. That lets a scene
    /// which is larger than memory be built and packed.
    pub fn set_scratch(&mut self, folder: impl Into<PathBuf>) {
        self.scratch = Some(folder.into());
    }

    /// From now on frees the positions and indices of meshes once their trees, which hold a copy, are built. That
    /// saves a third of their memory or more.
    ///
    /// Instances and other shapes can still be edited. An edit that needs such a mesh again, as moving it or making
    /// it glow does, then fails.
    pub fn discard_mesh_sources(&mut self) {
        self.discards_sources = true;
        self.dirty |= Dirty::GEOMETRY;
    }

    /// Reads all of the pack that the scene came from, if it did, and fails if any byte of it is damaged.
    pub fn verify(&self) -> Result<()> {
        self.pack.as_ref().map_or(Ok(()), Integrity::verify)
    }

    /// Stores a mesh for [`Shape::Mesh`] to refer to.
    pub fn add_mesh(&mut self, mesh: Mesh) -> MeshId {
        self.meshes.push(mesh);
        MeshId(self.meshes.len() as u32 - 1)
    }

    /// Puts another mesh in the place of a stored one, for every shape that shows it.
    pub fn replace_mesh(&mut self, id: MeshId, mesh: Mesh) -> Result<()> {
        let stored = self.meshes.get_mut(id.0 as usize);
        *stored.ok_or_else(|| Error::Invalid("the mesh to replace is from another scene".into()))? = mesh;
        let shapes = self.world.query_mut::<(Entity, &Shape)>().into_iter();
        let users = Vec::from_iter(shapes.filter(|(_, shape)| shape.mesh() == Some(id)).map(|(entity, _)| entity));
        users.into_iter().for_each(|entity| self.mark(entity, Dirty::CONTENT));
        Ok(())
    }

    /// Stores control points for [`Shape::Freeform`] to refer to.
    pub fn add_freeform(&mut self, freeform: Freeform) -> FreeformId {
        self.freeforms.push(freeform);
        FreeformId(self.freeforms.len() as u32 - 1)
    }

    /// Stores heights for [`Shape::HeightField`] to refer to.
    pub fn add_height_field(&mut self, field: HeightField) -> HeightFieldId {
        self.height_fields.push(field);
        HeightFieldId(self.height_fields.len() as u32 - 1)
    }

    pub(crate) fn stores(&self) -> Stores<'_> {
        Stores { meshes: &self.meshes, freeforms: &self.freeforms, height_fields: &self.height_fields }
    }

    /// A mesh that was added before.
    pub fn mesh(&self, id: MeshId) -> Option<&Mesh> {
        self.meshes.get(id.0 as usize)
    }

    /// Stores an image for textures and lights to refer to.
    pub fn add_bitmap(&mut self, bitmap: Bitmap) -> BitmapId {
        self.bitmaps.push(bitmap);
        BitmapId(self.bitmaps.len() as u32 - 1)
    }

    /// An image that was added before.
    pub fn bitmap(&self, id: BitmapId) -> Option<&Bitmap> {
        self.bitmaps.get(id.0 as usize)
    }

    /// Makes an entity from a tuple of components. Those that it lacks take their defaults.
    pub fn spawn(&mut self, components: impl DynamicBundle) -> Entity {
        let entity = self.world.spawn(components);
        self.mark(entity, Dirty::all());
        entity
    }

    /// Adds a component to an entity, or replaces it.
    pub fn set<C: Editable>(&mut self, entity: Entity, component: C) -> Result<()> {
        self.mark(entity, C::CHANGES);
        self.world.insert_one(entity, component).map_err(|_| missing(entity))?;
        self.mark(entity, C::CHANGES);
        Ok(())
    }

    /// Takes a component from an entity, if it has it.
    pub fn remove<C: Editable>(&mut self, entity: Entity) -> Option<C> {
        self.mark(entity, C::CHANGES);
        self.world.remove_one(entity).ok()
    }

    /// Deletes an entity.
    pub fn despawn(&mut self, entity: Entity) -> Result<()> {
        self.mark(entity, Dirty::all());
        self.world.despawn(entity).map_err(|_| missing(entity))
    }

    /// The entities and their components, for queries. A change made through it is not noticed.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The triangles of a shape entity, if it has any.
    pub(crate) fn mesh_of(&self, entity: Entity) -> Option<&Mesh> {
        self.mesh(self.mesh_id(entity)?)
    }

    /// The box around a shape in its own space. Of those that wait to be refined, only a rectangle has one.
    pub(crate) fn rough_bounds(&self, entity: Entity) -> Option<Aabb> {
        match (self.mesh_of(entity), self.get(entity)?) {
            (Some(mesh), _) => Some(mesh.bounds()),
            (_, Shape::Rectangle(flat)) => Some(Aabb::around([-0.5, 0.5].map(|side| (flat.size * side).extend(0.0)))),
            (_, shape) => shape.direct_bounds(&self.height_fields),
        }
    }

    pub(crate) fn mesh_id(&self, entity: Entity) -> Option<MeshId> {
        let mut query = self.world.query_one::<(&Shape, Option<&Refined>)>(entity);
        let (shape, refined) = query.get().ok()?;
        shape.mesh().or(refined.map(|refined| refined.0))
    }

    /// The camera that settings name, or else the first.
    pub(crate) fn camera_of(&self, settings: &crate::Settings) -> Option<Entity> {
        settings.camera.or_else(|| self.entities_with::<&crate::Camera>().first().copied())
    }

    /// Every entity's id is below this.
    pub(crate) fn id_limit(&self) -> usize {
        self.world.iter().map(|entity| entity.entity().id() as usize + 1).max().unwrap_or(0)
    }

    /// A copy of a small component.
    pub(crate) fn get<C: hecs::Component + Copy>(&self, entity: Entity) -> Option<C> {
        self.world.get::<&C>(entity).ok().map(|component| *component)
    }

    pub(crate) fn has<C: hecs::Component>(&self, entity: Entity) -> bool {
        self.world.satisfies::<&C>(entity)
    }

    /// The point of an array's space that its records are measured from. Zero for all else.
    pub(crate) fn anchor(&self, entity: Entity) -> DVec3 {
        self.world.get::<&InstanceArray>(entity).map_or(DVec3::ZERO, |array| array.anchor)
    }

    /// From an entity's own space to that of the tree which holds it.
    pub(crate) fn to_tree(&self, entity: Entity) -> DAffine3 {
        let Transform(mut transform) = self.get(entity).unwrap_or_default();
        transform.translation += transform.matrix3 * self.anchor(entity);
        if !self.has::<Parent>(entity) {
            transform.translation -= self.origin.unwrap_or_default();
        }
        transform
    }

    /// Names an entity in a message.
    pub(crate) fn describe(&self, entity: Entity) -> String {
        describe(&self.world, entity)
    }

    /// Writes or removes a derived component.
    pub(crate) fn put<C: hecs::Component>(&mut self, entity: Entity, component: Option<C>) {
        // Either fails only where there is nothing to do.
        match component {
            Some(component) => drop(self.world.insert_one(entity, component)),
            None => drop(self.world.remove_one::<C>(entity)),
        }
    }

    /// The entities that match a query, in the order of their ids, since rows move.
    pub(crate) fn entities_with<Q: hecs::Query>(&self) -> Vec<Entity> {
        let mut entities: Vec<_> = self.world.query::<Entity>().with::<Q>().iter().collect();
        entities.sort_unstable_by_key(|entity| entity.id());
        entities
    }
}

/// Names an entity in a message.
pub(crate) fn describe(world: &World, entity: Entity) -> String {
    world.get::<&Name>(entity).map_or_else(|_| format!("entity {}", entity.id()), |name| format!("{:?}", name.0))
}

fn missing(entity: Entity) -> Error {
    Error::Invalid(format!("entity {} is not in the scene", entity.id()))
}
