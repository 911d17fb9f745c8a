//! Names of files with numbers in them.

use std::path::{Path, PathBuf};

pub const CAMERA_FILE: &str = "transforms.json";

/// Puts a number in place of `{key}`, or of `{key:04}` with that many digits. `None` if the name has neither.
pub fn numbered(pattern: &Path, key: &str, number: u32) -> Option<PathBuf> {
    let (before, rest) = pattern.to_str()?.split_once(&format!("{{{key}"))?;
    let (format, after) = rest.split_once('}')?;
    let width = if format.is_empty() {
        0
    } else {
        usize::from(format.strip_prefix(':')?.trim_end_matches('d').parse::<u8>().ok()?)
    };
    let name = PathBuf::from(format!("{before}{number:0width$}{after}"));
    Some(numbered(&name, key, number).unwrap_or(name))
}

/// The same, but a name without the key stays as it is.
pub fn filled(pattern: &Path, key: &str, number: u32) -> PathBuf {
    numbered(pattern, key, number).unwrap_or_else(|| pattern.into())
}

pub fn has(pattern: &Path, key: &str) -> bool {
    numbered(pattern, key, 0).is_some()
}

/// Something like `{name}` that would stay in the file's name.
pub fn unknown_placeholder(pattern: &Path) -> Option<String> {
    let name = ["frame", "pass", "shard"].iter().fold(pattern.to_owned(), |name, key| filled(&name, key, 0));
    let is_word = |key: &&str| {
        !key.is_empty() && key.split(':').next().is_some_and(|word| word.bytes().all(|byte| byte.is_ascii_lowercase()))
    };
    let key = name.to_str()?.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)).find(is_word)?;
    Some(format!("{{{key}}}"))
}

/// The folder that holds all of a pattern's frames.
pub fn common_folder(pattern: &Path) -> &Path {
    pattern.ancestors().skip(1).find(|folder| !has(folder, "frame") && !has(folder, "shard")).unwrap_or(Path::new(""))
}

/// A dot file in the same folder.
pub fn hidden_beside(path: &Path, suffix: &str) -> PathBuf {
    path.with_file_name(format!(".{}.{suffix}", path.file_name().unwrap_or_default().to_string_lossy()))
}
