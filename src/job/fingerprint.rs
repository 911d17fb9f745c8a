//! Telling whether a scene and its settings are the same as before.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::Job;
use crate::{Aovs, Error, Result, SceneFile, Settings, SimdLevel, Viewpoint};

/// What tells, without reading a file, that it has not changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileVersion {
    pub path: PathBuf,
    /// `None` if there is no such file.
    length_and_time: Option<(u64, Option<SystemTime>)>,
}

impl FileVersion {
    pub fn of(path: &Path) -> Self {
        Self {
            path: path.into(),
            length_and_time: fs::metadata(path).ok().map(|found| (found.len(), found.modified().ok())),
        }
    }

    pub fn is_current(&self) -> bool {
        *self == Self::of(&self.path)
    }
}

pub fn of_contents(path: &Path) -> io::Result<u128> {
    let mut hash = Xxh3::new();
    io::copy(&mut io::BufReader::with_capacity(1 << 16, File::open(path)?), &mut hash)?;
    Ok(hash.digest128())
}

/// Of the contents of all that a scene was read from, wherever that lies. A pack brings its own checksums.
pub fn of_scene(job: &Job, file: &SceneFile) -> Result<u128> {
    let pack = file.scene.pack.as_ref();
    let of_input = |path: &PathBuf| match pack.filter(|pack| pack.path == *path) {
        Some(pack) => Ok(of_value(&Vec::from_iter(pack.parts.iter().map(|part| part.checksum)))),
        None => of_contents(path).or_else(|source| match source.kind() {
            io::ErrorKind::NotFound => Ok(0),
            _ => Err(Error::Io { path: path.clone(), source }),
        }),
    };
    // The order of their names is kept, so that two textures cannot change places unnoticed, but not their folders.
    let mut inputs =
        file.inputs.iter().map(|path| Ok((path.file_name(), of_input(path)?))).collect::<Result<Vec<_>>>()?;
    inputs.sort_unstable();
    let (contents, stage) = (Vec::from_iter(inputs.into_iter().map(|input| input.1)), &job.common.stage);
    let staging =
        (stage.up, stage.normalize, stage.lights.map(|lights| lights as u8), stage.environment.is_some(), stage.sun);
    Ok(of_value(&(contents, staging, job.common.approximate)))
}

/// Of all that decides an image's pixels.
pub fn of_image(
    scene: u128,
    job: &Job,
    settings: &Settings,
    viewpoint: &Viewpoint,
    number: u32,
    simd: SimdLevel,
) -> String {
    let trees = job.common.accel.filter(|_| settings.aovs.contains(Aovs::COST));
    let renderer = (env!("CARGO_PKG_VERSION"), simd.name());
    format!("{:032x}", of_value(&(scene, settings, viewpoint, job.seconds_of(number), trees, renderer)))
}

fn of_value(value: &impl Serialize) -> u128 {
    xxh3_128(&rmp_serde::to_vec(value).expect("plain data can be written to memory"))
}
