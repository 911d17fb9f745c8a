//! Keeps the jobs of a list from replacing each other's files. It goes by the list alone, so that all shards agree.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Listed, camera_file, destination, names};
use crate::Error;

/// Fails a job whose images are an earlier job's or whose statistics are the list, and gives a series in the folder of
/// an earlier one a camera file of its own.
pub fn keep_outputs_apart(listed: &mut [Listed], list: &Path) {
    let (mut images, mut camera_folders) = (HashMap::new(), HashMap::new());
    for Listed { line, job } in listed {
        let Ok(keys) = job else { continue };
        let Some(scene) = keys["scene"].as_str() else { continue };
        let output =
            keys["output"].as_str().map_or_else(|| destination::named_after(scene.as_ref(), "png"), PathBuf::from);
        let whole = std::path::absolute(&output).unwrap_or_default();
        // Stretches of an animation and shards share a pattern, but no image.
        let first = *images.entry((whole.clone(), format!("{} {}", keys["frames"], keys["shard"]))).or_insert(*line);
        let stats =
            keys["stats"].as_str().map(|stats| destination::keep_apart(stats.as_ref(), list, "the list of jobs"));
        if first != *line {
            *job =
                Err(Error::Invalid(format!("it would replace the images of line {first}: give it another \"output\"")));
        } else if let Some(Err(error)) = stats {
            *job = Err(error);
        } else if ["cameras", "orbit", "views", "frames"].iter().any(|key| !keys[key].is_null()) {
            let (folder, is_named) =
                (names::common_folder(&whole), !keys["camera_file"].is_null() || !keys["camera-file"].is_null());
            let series = format!("{} {}", whole.strip_prefix(folder).unwrap_or(&whole).display(), keys["frames"]);
            if !is_named && *camera_folders.entry(folder.to_owned()).or_insert(series.clone()) != series {
                keys["camera_file"] =
                    camera_file::set_apart(names::CAMERA_FILE.as_ref(), &series).to_string_lossy().into();
            }
        }
    }
}
