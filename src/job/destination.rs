//! Chooses where the results of a render go, and keeps them off its inputs.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::{Error, ImageFormat, Result};

/// The image's name when the user gave none. Scenes come from strangers, so it is always in the working directory.
pub fn default_image(scene: &Path, named_by_scene: Option<&Path>, inputs: &[PathBuf]) -> PathBuf {
    let named = named_by_scene.and_then(|path| path.to_str()?.rsplit(['/', '\\', ':']).next()).map(PathBuf::from);
    // A link would lead the write out of the working directory.
    let usable = |name: &PathBuf| {
        ImageFormat::from_path(name).is_ok() && !name.is_symlink() && Inputs::new(scene, inputs).spare(name).is_ok()
    };
    named.filter(usable).unwrap_or_else(|| named_after(scene, "png"))
}

/// A file in the working directory with the scene's name and another extension.
pub fn named_after(scene: &Path, extension: &str) -> PathBuf {
    let compressed = scene.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    let name = if compressed { scene.file_stem() } else { scene.file_name() };
    Path::new(name.unwrap_or_default()).with_extension(extension)
}

/// Refuses to write `output` if it is the file `other`, which is described as `role`.
pub fn keep_apart(output: &Path, other: &Path, role: &str) -> Result<()> {
    if same_file(output, other) {
        return Err(Error::File { path: output.into(), message: format!("this is also {role}: choose another name") });
    }
    Ok(())
}

/// The files that a job reads, by their paths without links.
pub struct Inputs {
    scene: Option<PathBuf>,
    others: HashSet<PathBuf>,
}

impl Inputs {
    pub fn new<'a>(scene: &Path, others: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        Self { scene: resolve(scene), others: others.into_iter().flat_map(fs::canonicalize).collect() }
    }

    /// Refuses to write one of them.
    pub fn spare(&self, output: &Path) -> Result<()> {
        let message = match fs::canonicalize(output).ok() {
            Some(found) if Some(&found) == self.scene.as_ref() => "this is also the scene: choose another name",
            Some(found) if self.others.contains(&found) => {
                "the scene reads this file, or its cameras describe it: choose another name"
            }
            _ => return Ok(()),
        };
        Err(Error::File { path: output.into(), message: message.into() })
    }
}

pub fn make_folder_for(file: &Path) -> Result<()> {
    let folder = file.parent().unwrap_or(Path::new(""));
    fs::create_dir_all(folder).map_err(|source| Error::Io { path: folder.into(), source })
}

fn same_file(first: &Path, second: &Path) -> bool {
    resolve(first).is_some_and(|first| Some(first) == resolve(second))
}

/// The path without links, even if the file does not exist yet.
fn resolve(path: &Path) -> Option<PathBuf> {
    fs::canonicalize(path).ok().or_else(|| {
        let path = std::path::absolute(path).ok()?;
        Some(fs::canonicalize(path.parent()?).ok()?.join(path.file_name()?))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_part_of_the_scenes_choice_counts() {
        for named in ["a.exr", "../../a.exr", "/etc/a.exr", r"C:\renders\a.exr", "C:a.exr"] {
            assert_eq!(default_image(Path::new("in/s.pbrt"), Some(Path::new(named)), &[]), Path::new("a.exr"));
        }
    }

    #[test]
    fn an_unusable_choice_gives_way_to_the_scenes_stem() {
        for named in [None, Some(""), Some(".."), Some("a.exr/"), Some(".bashrc"), Some("a.tga")] {
            assert_eq!(default_image(Path::new("in/s.v2.pbrt.GZ"), named.map(Path::new), &[]), Path::new("s.v2.png"));
        }
    }
}
