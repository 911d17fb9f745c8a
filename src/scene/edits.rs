//! Which systems an edit makes run again. hecs itself tracks no changes.

use bitflags::bitflags;
use hecs::Entity;

use super::*;
use crate::accel::Visibility;
use crate::{Camera, Emitter, Light, Material};

bitflags! {
    /// What is out of date.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Dirty: u8 {
        /// An entity's shape, or the group that it belongs to.
        const CONTENT = 1;
        /// Where an entity is.
        const PLACE = 2;
        /// The bounds and the trees.
        const GEOMETRY = 4;
        /// The list of lights and their tree.
        const LIGHTS = 8;
    }
}

/// A component that [`Scene::set`] can change.
pub trait Editable: hecs::Component {
    #[doc(hidden)]
    const CHANGES: Dirty;
}

macro_rules! editable {
    ($changes:expr => $($component:ty),+) => {$(
        impl Editable for $component {
            const CHANGES: Dirty = $changes;
        }
    )+};
}
editable!(Dirty::CONTENT => Shape, Parent, Instance, InstanceArray, Accelerator);
editable!(Dirty::PLACE => Transform, crate::Motion);
editable!(Dirty::LIGHTS => Light, Emitter, crate::SelfLit, Sides, Opacity, Visibility, crate::Attenuation, crate::HighlightTint);
// The render system reads these afresh for every frame.
editable!(Dirty::empty() => Material, MaterialRef, Camera, Name);
editable!(Dirty::empty() => ShadowOpacity, ShadowTint, crate::Medium, crate::Media, crate::Relief);
editable!(Dirty::empty() => crate::Texture);

impl Scene {
    /// Keeps a mesh out of the clusters of the first build, as if it had been moved.
    pub(crate) fn expect_moves(&mut self, entity: Entity) {
        if self.origin.is_none() && self.mesh_id(entity).is_some() {
            self.put(entity, Some(derived::Movable));
        }
    }

    /// Notes a change, as far as it matters for this kind of entity.
    pub(super) fn mark(&mut self, entity: Entity, changes: Dirty) {
        if self.radiosity.is_some() && !self.has::<Camera>(entity) {
            self.radiosity = None;
        }
        if self.origin.is_none() {
            self.dirty = Dirty::all();
            return;
        }
        let own = changes & (Dirty::CONTENT | Dirty::PLACE);
        let is_drawn = self.has::<Shape>(entity) || self.has::<Instance>(entity) || self.has::<InstanceArray>(entity);
        if !own.is_empty() && (is_drawn || self.has::<Prototype>(entity)) {
            *self.edited.entry(entity).or_default() |= own;
            if let Some(Parent(prototype)) = self.get(entity) {
                *self.edited.entry(prototype).or_default() |= Dirty::CONTENT;
            }
            self.dirty |= Dirty::GEOMETRY | Dirty::LIGHTS;
            self.trees.top = None;
        }
        if !changes.is_empty() && (is_drawn || self.has::<Light>(entity)) {
            self.dirty |= Dirty::LIGHTS;
        }
    }
}
