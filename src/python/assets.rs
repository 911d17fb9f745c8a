//! Meshes, heights, images and models, stored in a scene for entities to refer to.

use std::path::PathBuf;

use glam::{DAffine3, DVec3, Vec2, Vec3};
use hecs::Entity;
use numpy::PyUntypedArrayMethods;
use pyo3::prelude::*;

use super::errors::invalid;
use super::scene::NativeScene;
use super::values::{Array, bits, copy, parse};
use crate::error::ensure;
use crate::stage::extent;
use crate::texture::Samples;
use crate::{Axis, Bitmap, Encoding, HeightField, LoadOptions, Mesh, Result, read_bitmap};

/// Its bits, what each copy must be moved by first, and the reader's warnings and substitutions.
type LoadedPrototype = (u64, [f64; 3], Vec<String>, Vec<String>);

/// A file, or rows of texels with their channels.
#[derive(FromPyObject)]
enum Picture<'py> {
    Bytes(Array<'py, u8>),
    Floats(Array<'py, f32>),
    File(PathBuf),
}

impl Picture<'_> {
    /// The rest of the work needs no Python.
    fn detached(self, encoding: Encoding) -> Result<Box<dyn FnOnce() -> Result<Bitmap> + Send>> {
        let (shape, samples) = match self {
            Self::File(path) => return Ok(Box::new(move || read_bitmap(path, encoding))),
            Self::Bytes(bytes) => (bytes.shape().to_vec(), Samples::Bytes(copy(&bytes)?, encoding)),
            Self::Floats(floats) => (floats.shape().to_vec(), Samples::Floats(copy(&floats)?)),
        };
        let [height, width, channels] = shape[..] else { return Err(invalid("an image has three dimensions")) };
        Ok(Box::new(move || Bitmap::new([width, height], channels, samples)))
    }
}

#[pymethods]
impl NativeScene {
    fn add_mesh(
        &self,
        py: Python,
        positions: Array<f32>,
        triangles: Array<u32>,
        normals: Option<Array<f32>>,
        uvs: Option<Array<f32>>,
        colors: Option<Array<f32>>,
    ) -> PyResult<u32> {
        let mut mesh = Mesh::new(copy::<_, Vec3>(&positions)?, copy::<_, [u32; 3]>(&triangles)?)?;
        if let Some(normals) = normals {
            mesh = mesh.with_normals(copy::<_, Vec3>(&normals)?)?;
        }
        if let Some(uvs) = uvs {
            mesh = mesh.with_uvs(copy::<_, Vec2>(&uvs)?)?;
        }
        if let Some(colors) = colors {
            mesh = mesh.with_colors(copy::<_, Vec3>(&colors)?)?;
        }
        self.edit(py, |file| Ok(file.scene.add_mesh(mesh).0))
    }

    fn add_height_field(&self, py: Python, columns: usize, rows: usize, heights: Array<f32>) -> PyResult<u32> {
        let field = HeightField::new(columns, rows, copy::<_, f32>(&heights)?)?;
        self.edit(py, |file| Ok(file.scene.add_height_field(field).0))
    }

    fn add_bitmap(&self, py: Python, picture: Picture, encoding: &Bound<PyAny>) -> PyResult<u32> {
        let read = picture.detached(parse(encoding)?)?;
        self.work(py, |held, _| Ok(held.open().scene.add_bitmap(read()?).0))
    }

    fn add_environment(&self, py: Python, picture: Picture, radiance: [f32; 3]) -> PyResult<u64> {
        let read = picture.detached(Encoding::Srgb)?;
        self.work(py, move |held, _| {
            let file = held.open();
            let up = super::files::up(file);
            Ok(bits(crate::stage::add_environment(&mut file.scene, read()?, radiance.into(), up)))
        })
    }

    fn add_studio(&self, py: Python, brightness: f32) -> PyResult<u64> {
        self.work(py, move |held, _| {
            let file = held.open();
            let up = super::files::up(file);
            crate::stage::lighting::add_studio(&mut file.scene, brightness, up).map(bits)
        })
    }

    /// The light's direction, for an azimuth and an elevation.
    fn sun_direction(&self, py: Python, azimuth: f64, elevation: f64) -> PyResult<[f64; 3]> {
        self.edit(py, |file| Ok((-super::files::up(file).direction(azimuth, elevation)).into()))
    }

    fn load_prototype(
        &self,
        py: Python,
        path: PathBuf,
        up: Option<&str>,
        scale: [f64; 3],
        normalize: bool,
        approximate: bool,
    ) -> PyResult<LoadedPrototype> {
        let up: Option<Axis> = up.map(str::parse).transpose()?;
        self.work(py, move |held, _| {
            let file = held.open();
            let before = file.scene.entities_with::<()>();
            let load = || {
                let loaded = file.scene.load_model(path, &LoadOptions { approximate, ..LoadOptions::default() })?;
                let turn = super::files::up(file).frame() * up.unwrap_or(loaded.up).frame().transpose();
                let mut transform = DAffine3::from_mat3(turn);
                if normalize {
                    let [low, high] = extent::bounds(&file.scene, &loaded.model.roots, transform).unwrap_or_default();
                    let fit = DVec3::splat((high - low).max_element().recip());
                    ensure!(fit.is_finite(), "the model has no size, so it cannot be normalized");
                    transform = DAffine3::from_scale(fit) * DAffine3::from_translation(-low.midpoint(high)) * transform;
                }
                let transform = DAffine3::from_scale(scale.into()) * transform;
                let (prototype, first) = loaded.model.into_prototype(&mut file.scene, transform)?;
                file.substitutions.extend_from_slice(&loaded.substitutions);
                Ok((bits(prototype), first.translation.into(), loaded.warnings, loaded.substitutions))
            };
            let loaded = load();
            // A reader that fails halfway must leave nothing in the picture.
            if loaded.is_err() {
                let is_new = |entity: &Entity| before.binary_search_by_key(&entity.id(), |old| old.id()).is_err();
                let mut strays = file.scene.entities_with::<()>().into_iter().filter(is_new);
                strays.try_for_each(|stray| file.scene.despawn(stray))?;
            }
            loaded
        })
    }
}

/// The point to measure a thing from, so that 32-bit floats keep its precision.
#[pyfunction]
pub fn anchor_for(center: [f64; 3], size: f64) -> [f64; 3] {
    crate::math::anchor_for(center.into(), size).into()
}
