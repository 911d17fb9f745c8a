//! Composed scenes: a TOML file that names models and says where their copies stand.

mod finishes;
mod schema;
mod table;

use std::path::{Path, PathBuf};

use glam::{DAffine3, DQuat, DVec3, Vec3};
use hecs::Entity;
use rustc_hash::FxHashMap;
use toml::Spanned;

use self::schema::{Composition, Ground, ModelFile, Picture, Place, Scale, Sky, Table};
use super::source::{Source, headline, quoted};
use super::{LoadOptions, SceneFile, model, read_bitmap};
use crate::stage::{Backdrop, add_environment, extent, top_level};
use crate::{Axis, Encoding, Error, Instance, Light, Material, MaterialRef, Name, Result, Shape, Transform};

/// A prototype, and what each copy of it applies first.
type Placeable = (Entity, DAffine3);

struct Composer<'a> {
    source: &'a Source,
    folder: &'a Path,
    up: Axis,
    file: SceneFile,
    models: FxHashMap<&'a str, Placeable>,
    materials: FxHashMap<&'a str, Entity>,
}

pub fn read(path: &Path, options: &LoadOptions) -> Result<SceneFile> {
    let source = Source::open(path)?;
    let at_place = |error: toml::de::Error| source.error(error.span().map_or(0, |span| span.start), error.message());
    let composition: Composition = toml::from_slice(source.bytes()).map_err(at_place)?;
    let mut file = model::empty_file(options);
    (file.stage.up, file.inputs) = (Some(composition.up), vec![path.into()]);
    let (folder, models, materials) =
        (path.parent().unwrap_or(Path::new("")), FxHashMap::default(), FxHashMap::default());
    let mut composer = Composer { source: &source, folder, up: composition.up, file, models, materials };
    composer.set_picture(&composition.image)?;
    for (name, model) in &composition.models {
        composer.add_model(name, model, options)?;
    }
    composer.add_finishes(&composition)?;
    composition.place.iter().try_for_each(|place| composer.place(place))?;
    composition.table.iter().try_for_each(|table| composer.add_table(table))?;
    if composition.place.is_empty() && composition.table.is_empty() {
        return Err(source.file_error("nothing is placed: add a [[place]] or a [[table]]"));
    }
    composition.ground.iter().for_each(|ground| composer.add_ground(ground));
    composer.add_lights(&composition)?;
    composer.file.stage.wishes = composition.camera;
    Ok(composer.file)
}

impl<'a> Composer<'a> {
    fn error<T>(&self, at: &Spanned<T>, message: impl std::fmt::Display) -> Error {
        self.source.error(at.span().start, message)
    }

    fn path(&mut self, name: &Spanned<String>) -> PathBuf {
        self.file.inputs.push_mut(self.folder.join(name.get_ref().replace('\\', "/"))).clone()
    }

    /// An error that has a place of its own keeps it.
    fn blame(&self, name: &Spanned<String>, error: Error) -> Error {
        if matches!(error, Error::Io { .. } | Error::File { .. }) { self.error(name, headline(&error)) } else { error }
    }

    fn set_picture(&mut self, picture: &Picture) -> Result<()> {
        let settings = &mut self.file.settings;
        (settings.width, settings.height) = picture.size.unwrap_or((1280, 720));
        settings.spp = picture.spp.unwrap_or(settings.spp);
        settings.max_depth = picture.max_depth.unwrap_or(settings.max_depth);
        settings.exposure = picture.exposure.unwrap_or(0.0).exp2();
        settings.tone_map = picture.tone_map.unwrap_or(settings.tone_map);
        settings.validate().map_err(|error| self.source.file_error(error))
    }

    fn add_model(&mut self, name: &'a str, model: &ModelFile, options: &LoadOptions) -> Result<()> {
        let path = self.path(&model.file);
        let loaded = self.file.scene.load_model(path, options).map_err(|error| self.blame(&model.file, error))?;
        let upright = DAffine3::from_mat3(self.up.frame() * model.up.unwrap_or(loaded.up).frame().transpose());
        let transform = DAffine3::from_scale(Scale::or_one(model.scale)) * upright;
        let placeable = self.file.adopt(loaded).into_prototype(&mut self.file.scene, transform)?;
        self.file.scene.set(placeable.0, Name(name.into()))?;
        self.models.insert(name, placeable);
        Ok(())
    }

    fn model(&self, name: &Spanned<String>) -> Result<Placeable> {
        let found = self.models.get(name.get_ref().as_str()).copied();
        found.ok_or_else(|| self.error(name, unknown("model", name.get_ref(), self.models.keys().copied())))
    }

    fn override_material(&mut self, entity: Entity, name: Option<&Spanned<String>>) -> Result<()> {
        let Some(name) = name else { return Ok(()) };
        let Some(&material) = self.materials.get(name.get_ref().as_str()) else {
            return Err(self.error(name, unknown("material", name.get_ref(), self.materials.keys().copied())));
        };
        self.file.scene.set(entity, MaterialRef(material))
    }

    fn place(&mut self, spanned: &Spanned<Place>) -> Result<()> {
        let place = spanned.get_ref();
        let (prototype, first) = self.model(&place.model)?;
        let transform = placement(self.up, place.position, place.yaw, place.rotation, Scale::or_one(place.scale));
        let transform = Transform(transform.map_err(|problem| self.error(spanned, problem))? * first);
        let instance = self.file.scene.spawn((Instance(prototype), transform, Name(place.model.get_ref().clone())));
        self.override_material(instance, place.material.as_ref())
    }

    fn add_table(&mut self, table: &Table) -> Result<()> {
        let path = self.path(&table.file);
        let choices = table::Choices {
            named: &self.models,
            numbered: table.models.iter().map(|name| self.model(name)).collect::<Result<_>>()?,
            default: match (&table.model, self.models.len()) {
                (None, 1) => self.models.values().next().copied(),
                (name, _) => name.as_ref().map(|name| self.model(name)).transpose()?,
            },
        };
        let array = table::read(&path, table.columns.as_deref(), self.up, &choices, &mut self.file);
        let array = (array.map_err(|error| self.blame(&table.file, error))?, Name(table.file.get_ref().clone()));
        let array = self.file.scene.spawn(array);
        self.override_material(array, table.material.as_ref())
    }

    /// A plane that reaches far beyond everything that stands on it.
    fn add_ground(&mut self, ground: &Ground) {
        let (scene, upright) = (&mut self.file.scene, DAffine3::from_mat3(self.up.frame()));
        let [low, high] = extent::bounds(scene, &top_level(scene), upright.inverse()).unwrap_or_default();
        let (middle, side) =
            (low.midpoint(high).with_z(ground.height), (Backdrop::WIDTH * (high - low).max_element()) as f32);
        let paint = scene.spawn((Material::diffuse(ground.color.unwrap_or(Vec3::splat(0.3))),));
        let transform = Transform(upright * DAffine3::from_translation(middle));
        scene.spawn((Shape::rectangle(side, side), MaterialRef(paint), transform, Name("ground".into()), Backdrop));
    }

    fn add_lights(&mut self, composition: &Composition) -> Result<()> {
        if let Some(sun) = composition.sun {
            self.file.scene.spawn((sun.light(self.up),));
        }
        match &composition.sky {
            Some(Sky { image: Some(name), color }) => {
                let image = read_bitmap(self.path(name), Encoding::Srgb).map_err(|error| self.blame(name, error))?;
                add_environment(&mut self.file.scene, image, color.unwrap_or(Vec3::ONE), self.up);
            }
            None if composition.sun.is_none() => {}
            sky => {
                let radiance = sky.as_ref().and_then(|sky| sky.color).unwrap_or(Vec3::new(0.35, 0.5, 0.75));
                self.file.scene.spawn((Light::Sky { radiance },));
            }
        }
        Ok(())
    }
}

fn placement(
    up: Axis,
    position: DVec3,
    yaw: Option<f64>,
    quaternion: Option<[f64; 4]>,
    scale: DVec3,
) -> std::result::Result<DAffine3, &'static str> {
    let turn = match (yaw, quaternion) {
        (Some(_), Some(_)) => return Err("a copy has a yaw or a quaternion, not both"),
        (_, Some(quaternion)) => {
            DQuat::from_vec4(glam::DVec4::from(quaternion).try_normalize().ok_or("the quaternion is zero")?)
        }
        (yaw, _) => DQuat::from_axis_angle(up.vector(), yaw.unwrap_or(0.0).to_radians()),
    };
    let transform = DAffine3::from_scale_rotation_translation(scale, turn, position);
    if transform.is_finite() { Ok(transform) } else { Err("a copy's numbers must be finite") }
}

fn unknown<'a>(kind: &str, name: impl AsRef<[u8]>, known: impl Iterator<Item = &'a str>) -> String {
    let mut known: Vec<_> = known.map(quoted).collect();
    known.sort_unstable();
    known.dedup();
    known.truncate(30);
    format!(
        "there is no {kind} {}; there are: {}",
        quoted(name),
        if known.is_empty() { "none".into() } else { known.join(", ") }
    )
}
