//! Joins the shards of one image.

use std::path::{Path, PathBuf};

use super::{destination, stamp};
use crate::error::ensure;
use crate::film::{Film, Piece};
use crate::{Error, Image, Result};

/// Makes from the parts that `shard` jobs wrote the files that one job would have written. Their order does not matter.
pub fn merge(parts: &[PathBuf], output: &Path) -> Result<()> {
    let (first, rest) = parts.split_first().ok_or_else(|| Error::Invalid("there are no parts to merge".into()))?;
    Image::check_destination(output)?;
    let (mut film, origin) = Film::read_part(first)?;
    let pieces = Piece::all(output, film.image.aovs().collect())?;
    for (path, _) in &pieces {
        parts.iter().try_for_each(|part| destination::keep_apart(path, part, "a part"))?;
    }
    let mut shards = vec![origin.shard];
    for path in rest {
        let (part, own) = Film::read_part(path)?;
        let refuse = |message: String| Err(Error::File { path: path.clone(), message });
        if own.simd != origin.simd {
            let (own, other, first) = (own.simd, &origin.simd, first.display());
            return refuse(format!(
                "it was rendered with {own} and {first} with {other}: give all shards one KADRAY_SIMD"
            ));
        } else if own.fingerprint != origin.fingerprint || !part.has_shape_of(&film) {
            return refuse(format!("its scene or its settings differ from those of {}", first.display()));
        }
        shards.push(own.shard);
        film.merge(part);
    }
    let absent = (0..origin.shard.count).filter(|&index| shards.iter().all(|shard| shard.index != index));
    let absent = Vec::from_iter(absent.take(20).map(|index| format!(" {index}/{}", origin.shard.count))).concat();
    let missing = film.done.len() - film.finished_pixels();
    ensure!(missing == 0, "{missing} pixels are in no part; these shards are missing:{absent}");
    let image = film.develop()?;
    pieces
        .into_iter()
        .try_for_each(|(path, piece)| stamp::write(&path, &origin.fingerprint, |file| image.write(piece, file)))
}
