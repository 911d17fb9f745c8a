//! Making, finding, changing and removing entities.

use hecs::{Entity, EntityBuilder};
use pyo3::prelude::*;

use super::components::{Component, Kind, role};
use super::errors::invalid;
use super::scene::NativeScene;
use super::values::{bits, entity, parse, plain};
use crate::{Name, Result, Scene};

/// An entity's bits and its role.
type Found = (u64, &'static str);

fn found(scene: &Scene, entity: Entity) -> Option<Found> {
    Some((bits(entity), role(scene, entity)?))
}

fn existing(scene: &Scene, bits: u64) -> Result<Entity> {
    Some(entity(bits)?).filter(|&entity| scene.world.contains(entity)).ok_or_else(|| invalid("the entity was removed"))
}

#[pymethods]
impl NativeScene {
    fn spawn(&self, py: Python, components: &Bound<PyAny>) -> PyResult<u64> {
        let components: Vec<Component> = parse(components)?;
        self.edit(py, |file| {
            let mut builder = EntityBuilder::new();
            for component in components {
                component.validate(&file.scene)?;
                component.add_to(&mut builder);
            }
            Ok(bits(file.scene.spawn(builder.build())))
        })
    }

    fn despawn(&self, py: Python, entity: u64) -> PyResult<()> {
        self.edit(py, |file| {
            let entity = existing(&file.scene, entity)?;
            file.settings.camera.take_if(|camera| *camera == entity);
            file.scene.despawn(entity)
        })
    }

    fn get<'py>(&self, py: Python<'py>, entity: u64, kind: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let kind: Kind = parse(kind)?;
        plain(py, &self.edit(py, |file| Ok(kind.get(&file.scene, existing(&file.scene, entity)?)))?)
    }

    fn set(&self, py: Python, entity: u64, component: &Bound<PyAny>) -> PyResult<()> {
        let component: Component = parse(component)?;
        self.edit(py, |file| {
            let entity = existing(&file.scene, entity)?;
            component.validate(&file.scene)?;
            component.set(&mut file.scene, entity)
        })
    }

    fn unset(&self, py: Python, entity: u64, kind: &Bound<PyAny>) -> PyResult<()> {
        let kind: Kind = parse(kind)?;
        self.edit(py, |file| existing(&file.scene, entity).map(|entity| kind.remove(&mut file.scene, entity)))
    }

    /// All entities, or those with a name, in the order of their ids.
    fn entities(&self, py: Python, name: Option<&str>) -> PyResult<Vec<Found>> {
        self.edit(py, |file| {
            let scene = &file.scene;
            let is_wanted = |entity: &Entity| {
                name.is_none_or(|name| scene.world.get::<&Name>(*entity).is_ok_and(|own| own.0 == name))
            };
            let wanted = scene.entities_with::<()>().into_iter().filter(is_wanted);
            Ok(wanted.filter_map(|entity| found(scene, entity)).collect())
        })
    }

    fn with_id(&self, py: Python, id: u32) -> PyResult<Option<Found>> {
        self.edit(py, |file| {
            let world = &file.scene.world;
            // Unless an id was used before, its generation is 1.
            let first = Entity::from_bits(1 << 32 | u64::from(id)).filter(|&entity| world.contains(entity));
            let entity = first.or_else(|| world.iter().map(|entity| entity.entity()).find(|entity| entity.id() == id));
            Ok(entity.and_then(|entity| found(&file.scene, entity)))
        })
    }

    fn camera(&self, py: Python) -> PyResult<Option<u64>> {
        self.edit(py, |file| Ok(file.scene.camera_of(&file.settings).map(bits)))
    }

    fn use_camera(&self, py: Python, camera: u64) -> PyResult<()> {
        self.edit(py, |file| existing(&file.scene, camera).map(|camera| file.settings.camera = Some(camera)))
    }
}
