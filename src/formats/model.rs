//! Model files: geometry and materials that bring no settings, and perhaps no light or camera.

use std::path::{Path, PathBuf};

use glam::{DAffine3, DVec3};
use hecs::Entity;

use super::notes::{Notes, Remarks};
use super::{LoadOptions, SceneFile};
use crate::math::anchor_for;
use crate::stage::{Axis, extent};
use crate::{Camera, Error, Light, Parent, Prototype, Result, Scene, Settings, ToneMap, Transform};

/// What a reader of models has spawned.
#[derive(Default)]
pub struct Model {
    /// The shapes, instances, arrays, lights and cameras at the top level, in the file's own coordinates.
    pub roots: Vec<Entity>,
    /// How they move, if they do.
    pub animation: Option<Box<dyn Animate>>,
}

/// The animation of a model.
pub trait Animate: Send + Sync {
    /// Puts the model's entities where they are at a time, with `root` applied after their own transforms.
    fn pose(&mut self, scene: &mut Scene, seconds: f64, root: DAffine3) -> Result<()>;

    /// The time of the last key, in seconds.
    fn duration(&self) -> f64;
}

/// A model that has been added to a scene.
pub struct LoadedModel {
    /// Its entities.
    pub model: Model,
    /// The axis that is up by the custom of its format.
    pub up: Axis,
    /// What was ignored without changing the picture.
    pub warnings: Vec<String>,
    /// What [`LoadOptions::approximate`] replaced.
    pub substitutions: Vec<String>,
    /// The files that were read.
    pub inputs: Vec<PathBuf>,
}

pub const EXTENSIONS: [&str; 5] = ["gltf", "glb", "obj", "ply", "stl"];

fn read(path: &Path, scene: &mut Scene, notes: &Notes) -> Result<Model> {
    match super::extension(path).as_str() {
        "obj" => super::obj::read(path, scene, notes),
        "ply" => super::ply::read_model(path, scene),
        "stl" => super::stl::read(path, scene),
        "gltf" | "glb" => super::gltf::read(path, scene, notes),
        _ => Err(Error::File {
            path: path.into(),
            message: "not a kind of model that kadray reads: the name must end in .gltf, .glb, .obj, .ply or .stl"
                .into(),
        }),
    }
}

/// No entities yet, and the settings for a model.
pub(crate) fn empty_file(options: &LoadOptions) -> SceneFile {
    let settings =
        Settings { width: 768, height: 768, spp: 64, max_depth: 8, tone_map: ToneMap::Neutral, ..Settings::default() };
    SceneFile::new(Scene { scratch: options.scratch.clone(), ..Scene::new() }, settings)
}

/// A model as a scene of its own, turned and fitted but not yet framed or lit.
pub(super) fn read_alone(path: &Path, options: &LoadOptions) -> Result<SceneFile> {
    let mut file = empty_file(options);
    let loaded = file.scene.load_model(path, options)?;
    file.stage.up = Some(loaded.up);
    let Model { roots, animation } = file.adopt(loaded);
    file.stage.animation = animation;
    file.stage.place_model(&mut file.scene, &roots, &options.staging)?;
    Ok(file)
}

impl SceneFile {
    /// Takes over what the reading of a model has to report.
    pub(super) fn adopt(&mut self, loaded: LoadedModel) -> Model {
        self.warnings.extend(loaded.warnings);
        self.substitutions.extend(loaded.substitutions);
        self.inputs.extend(loaded.inputs);
        loaded.model
    }
}

impl Scene {
    /// Adds the contents of a glTF, OBJ, PLY or STL file, as they are.
    pub fn load_model(&mut self, path: impl AsRef<Path>, options: &LoadOptions) -> Result<LoadedModel> {
        let (path, notes) = (path.as_ref(), Notes::new(options.approximate));
        notes.add_input(path);
        Ok(LoadedModel {
            model: read(path, self, &notes)?,
            up: if super::extension(path) == "stl" { Axis::Z } else { Axis::Y },
            warnings: notes.warnings.take_first(),
            substitutions: notes.substitutions.as_ref().map(Remarks::take_all).unwrap_or_default(),
            inputs: notes.take_inputs(),
        })
    }
}

impl Model {
    /// Makes the model a prototype, after a transform. Its lights and cameras are dropped.
    ///
    /// Also gives the transform that each copy must apply first. That is the identity, unless the model lies so far
    /// from its own zero that it had to be moved there to keep its precision.
    pub fn into_prototype(mut self, scene: &mut Scene, transform: DAffine3) -> Result<(Entity, DAffine3)> {
        let is_unseen = |root: &mut Entity| scene.has::<Light>(*root) || scene.has::<Camera>(*root);
        for unseen in self.roots.extract_if(.., is_unseen).collect::<Vec<_>>() {
            scene.despawn(unseen)?;
        }
        let [low, high] = extent::bounds(scene, &self.roots, transform).unwrap_or([DVec3::ZERO; 2]);
        let anchor = DAffine3::from_translation(anchor_for(low.midpoint(high), (high - low).max_element()));
        let prototype = scene.spawn((Prototype,));
        for root in self.roots {
            let Transform(own) = scene.get(root).unwrap_or_default();
            scene.set(root, Transform(anchor.inverse() * transform * own))?;
            scene.set(root, Parent(prototype))?;
        }
        Ok((prototype, anchor))
    }
}
