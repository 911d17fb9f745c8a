//! The components that Python reads and writes, in the form that serde gives them.

use hecs::{Entity, EntityBuilder};
use serde::{Deserialize, Serialize};

use crate::{
    Camera, Emitter, Instance, Light, Material, MaterialRef, Name, Opacity, Parent, Prototype, Relief, Result, Scene,
    Shape, Texture, Transform, Visibility,
};

macro_rules! components {
    ($($name:ident),+; fixed: $($fixed:ident),+) => {
        #[derive(Serialize, Deserialize)]
        pub enum Component {
            $($name($name),)+
            $($fixed($fixed),)+
        }

        /// A kind of component.
        #[derive(Clone, Copy, Deserialize)]
        pub enum Kind {
            $($name,)+
        }

        impl Component {
            pub fn add_to(self, builder: &mut EntityBuilder) {
                match self {
                    $(Self::$name(component) => builder.add(component),)+
                    $(Self::$fixed(component) => builder.add(component),)+
                };
            }

            pub fn set(self, scene: &mut Scene, entity: Entity) -> Result<()> {
                match self {
                    $(Self::$name(component) => scene.set(entity, component),)+
                    $(Self::$fixed(_))|+ => Err(super::errors::invalid("this component cannot be added later")),
                }
            }
        }

        impl Kind {
            pub fn get(self, scene: &Scene, entity: Entity) -> Option<Component> {
                match self {
                    $(Self::$name => Some(Component::$name($name::clone(&*scene.world.get::<&$name>(entity).ok()?))),)+
                }
            }

            pub fn remove(self, scene: &mut Scene, entity: Entity) {
                match self {
                    $(Self::$name => _ = scene.remove::<$name>(entity),)+
                }
            }
        }
    };
}

components!(
    Camera, Emitter, Instance, Light, Material, MaterialRef, Name, Opacity, Parent, Relief, Shape, Texture, Transform,
    Visibility;
    fixed: Prototype
);

impl Component {
    /// Finds now what would otherwise fail every later render.
    pub fn validate(&self, scene: &Scene) -> Result<()> {
        match self {
            Self::Shape(shape) => shape.validate(&scene.height_fields),
            Self::Material(material) => material.compile().map(drop),
            Self::Emitter(emitter) => emitter.validate(),
            _ => Ok(()),
        }
    }
}

/// What an entity is to a user. `None` for those that systems made, and those that are gone.
pub fn role(scene: &Scene, entity: Entity) -> Option<&'static str> {
    let entity = scene.world.entity(entity).ok()?;
    let roles = [
        (entity.has::<Shape>(), "shape"),
        (entity.has::<Instance>(), "instance"),
        (entity.has::<crate::InstanceArray>(), "array"),
        (entity.has::<Prototype>(), "prototype"),
        (entity.has::<Camera>(), "camera"),
        (entity.has::<Light>(), "light"),
        (entity.has::<Material>(), "material"),
        (entity.has::<Texture>(), "texture"),
    ];
    roles.into_iter().find_map(|(has, role)| has.then_some(role))
}
