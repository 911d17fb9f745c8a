//! Readers of scene and mesh files. They only spawn entities, so nothing downstream knows where a scene came from.

mod anchor;
mod cameras;
mod composed;
mod cs184;
mod cursor;
mod gltf;
mod height_field;
mod image;
pub(crate) mod model;
mod notes;
mod obj;
mod pack;
mod pbrt;
mod plain;
mod ply;
mod polygon;
mod ray;
mod source;
mod spectrum;
mod stl;
mod weld;

use std::path::{Path, PathBuf};

pub use self::cameras::read_cameras;
pub(crate) use self::cameras::{cameras_from_json, read_photographs};
pub use self::height_field::read_height_field;
pub use self::image::read_bitmap;
pub use self::model::{Animate, LoadedModel, Model};
pub(crate) use self::source::Source;
use crate::{Encoding, Error, Mesh, Result, Scene, Settings, Stage, Staging};

/// What a scene file describes.
pub struct SceneFile {
    /// The entities and their meshes.
    pub scene: Scene,
    /// How the file asks to be rendered.
    pub settings: Settings,
    /// The image that the file names, as written there. It is not checked, and may point anywhere.
    pub output: Option<PathBuf>,
    /// What was ignored without changing the picture.
    pub warnings: Vec<String>,
    /// What was replaced by something else, which only [`LoadOptions::approximate`] allows.
    pub substitutions: Vec<String>,
    /// The scene's own file and all that it draws on: included files, meshes, images and spectra.
    pub inputs: Vec<PathBuf>,
    /// Which way is up, how a model was fitted, and its animation.
    pub stage: Stage,
}

impl SceneFile {
    /// A scene that came from no file, for instance to [pack](Self::save_pack) it.
    pub fn new(scene: Scene, settings: Settings) -> Self {
        let (warnings, substitutions, inputs, stage) = Default::default();
        Self { scene, settings, output: None, warnings, substitutions, inputs, stage }
    }
}

/// How to read a scene.
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// Whether to replace what kadray lacks with the nearest thing that it has, instead of stopping.
    pub approximate: bool,
    /// A folder in which large buffers are kept as unnamed files, as [`Scene::set_scratch`] describes.
    pub scratch: Option<PathBuf>,
    /// The camera and the lights.
    pub staging: Staging,
}

/// Reads a scene or a model, choosing the format by the extension, in any letter case: `.pbrt`, `.pbrt.gz`, `.ray`,
/// `.test`, `.toml`, `.kpack`, `.gltf`, `.glb`, `.obj`, `.ply` or `.stl`. A model is framed and lit.
pub fn load(path: impl AsRef<Path>) -> Result<SceneFile> {
    load_with(path, &LoadOptions::default())
}

/// Like [`load`], with options.
pub fn load_with(path: impl AsRef<Path>, options: &LoadOptions) -> Result<SceneFile> {
    let mut file = load_unframed(path.as_ref(), options)?;
    file.stage.frame(&mut file.scene, &mut file.settings, &options.staging)?;
    Ok(file)
}

/// Leaves the camera and the image's size as the file has them.
pub(crate) fn load_unframed(path: &Path, options: &LoadOptions) -> Result<SceneFile> {
    let (kind, staging) = (extension(path), &options.staging);
    let is_model = model::EXTENSIONS.contains(&kind.as_str());
    let refuse = |message: &str| Err(Error::File { path: path.into(), message: message.into() });
    let environment = staging.environment.as_ref().map(|image| read_bitmap(image, Encoding::Srgb)).transpose()?;
    let mut file = match kind.as_str() {
        _ if is_model => model::read_alone(path, options),
        _ if staging.normalize => refuse("only a model can be normalized, and this is a scene"),
        "pbrt" => pbrt::read(path, options),
        "test" => cs184::read(path),
        "ray" => ray::read(path, options),
        "kpack" => pack::read(path),
        "toml" => composed::read(path, options),
        _ => refuse(
            "not a kind of scene that kadray reads: the name must end in .pbrt, .pbrt.gz, .ray, .test, .toml, .kpack, \
             .gltf, .glb, .obj, .ply or .stl",
        ),
    }?;
    file.scene.scratch.clone_from(&options.scratch);
    file.inputs.extend(staging.environment.clone());
    file.stage.is_model = is_model || kind == "toml";
    file.stage.light(&mut file.scene, &file.settings, staging, environment)?;
    Ok(file)
}

/// In lower case, and before any `.gz`.
fn extension(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.strip_suffix(".gz").unwrap_or(&name).rsplit_once('.').map_or("", |parts| parts.1).into()
}

/// Reads a picture in any format that a texture may have, as linear colours. 8-bit levels are taken for sRGB.
pub fn read_image(path: impl AsRef<Path>) -> Result<crate::Image> {
    let bitmap = read_bitmap(path, Encoding::Srgb)?;
    let (width, mut image) = (bitmap.width(), crate::Image::new(bitmap.width(), bitmap.height()));
    (0..).zip(image.pixels_mut()).for_each(|(at, pixel)| *pixel = bitmap.texel(at % width, at / width));
    Ok(image)
}

/// Reads a PLY mesh: text or binary, plain or gzipped. Polygons become triangles.
pub fn read_ply(path: impl AsRef<Path>) -> Result<Mesh> {
    Ok(ply::read(path.as_ref(), anchor::Recentre::Never)?.mesh)
}
