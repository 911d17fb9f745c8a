//! Writes images to files, in a format chosen by the extension.

pub(super) mod exr;
mod jpeg;
mod levels;
mod pfm;
mod png;
mod srgb;

use std::io::{self, Cursor, Seek, Write};
use std::path::{Path, PathBuf};

use crate::error::ensure;
use crate::{Aovs, Error, Image, Result, Settings, output_file};

/// A kind of file that [`Image::save`] writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageFormat {
    /// OpenEXR: linear 32-bit floats.
    Exr,
    /// 8-bit sRGB, lossless.
    Png,
    /// 8-bit sRGB, lossy.
    Jpeg,
    /// Portable float map: linear 32-bit floats.
    Pfm,
}

impl ImageFormat {
    /// The format that a path's extension names, in any letter case.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("exr") => Ok(Self::Exr),
            Some("png") => Ok(Self::Png),
            Some("jpg" | "jpeg") => Ok(Self::Jpeg),
            Some("pfm") => Ok(Self::Pfm),
            _ => Err(Error::File {
                path: path.to_owned(),
                message: "unknown image format: end the name in .exr, .png, .jpg or .pfm".into(),
            }),
        }
    }
}

/// What one of an image's files holds.
#[derive(Clone, Copy)]
pub(crate) enum Piece {
    Picture(ImageFormat),
    Layer(Aovs),
    HeatMap,
    IdTable,
}

impl Piece {
    /// The files of an image with these layers. The picture comes last, so that where it is, the rest are too.
    pub fn all(path: &Path, layers: Aovs) -> Result<Vec<(PathBuf, Self)>> {
        let format = ImageFormat::from_path(path)?;
        if layers.contains(Aovs::ALPHA) && matches!(format, ImageFormat::Jpeg | ImageFormat::Pfm) {
            let message = "this format has no alpha: end the name in .png or .exr".into();
            return Err(Error::File { path: path.into(), message });
        }
        let beside = if format == ImageFormat::Exr { Aovs::empty() } else { layers & Aovs::CENTRAL };
        let named = |aov: Aovs| (path.with_extension(format!("{}.exr", aov.name())), Self::Layer(aov));
        let mut pieces = Vec::from_iter(beside.iter().map(named));
        pieces.extend(layers.contains(Aovs::COST).then(|| (path.with_extension("cost.png"), Self::HeatMap)));
        pieces.extend(layers.intersects(Aovs::IDS).then(|| (path.with_extension("ids.json"), Self::IdTable)));
        pieces.push((path.into(), Self::Picture(format)));
        Ok(pieces)
    }
}

impl Image {
    /// Writes the picture in the [`ImageFormat`] that the path names. PNG and JPEG clamp it to the range 0 to 1.
    ///
    /// An EXR holds the layers as channels. Beside any other `a.png` they are `a.depth.exr` and so on. The table of
    /// ids is `a.ids.json`. Each file appears whole or not at all: after an error, an older one is as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let pieces = Piece::all(path.as_ref(), self.aovs().collect())?;
        self.check_size()?;
        pieces.into_iter().try_for_each(|(path, piece)| output_file::write(&path, |file| self.write(piece, file)))
    }

    /// The bytes of the picture's file.
    pub fn encode(&self, format: ImageFormat) -> Result<Vec<u8>> {
        self.check_size()?;
        let mut bytes = Cursor::new(Vec::new());
        let written = self.write(Piece::Picture(format), &mut bytes);
        ensure!(written.is_ok(), "the image cannot be encoded: {}", written.unwrap_err());
        Ok(bytes.into_inner())
    }

    /// Finds out, before the long work of rendering, whether [`Image::save`] would refuse this path. Changes no file.
    pub fn check_destination(path: impl AsRef<Path>) -> Result<()> {
        ImageFormat::from_path(&path)?;
        output_file::check(path.as_ref())
    }

    fn check_size(&self) -> Result<()> {
        Settings { width: self.width(), height: self.height(), ..Settings::default() }.validate()
    }

    pub(crate) fn write(&self, piece: Piece, file: &mut dyn Sink) -> io::Result<()> {
        match piece {
            Piece::Picture(ImageFormat::Exr) => exr::write(self, exr::channels_of(self), None, file),
            Piece::Picture(ImageFormat::Png) => png::write(self, file),
            Piece::Picture(ImageFormat::Jpeg) => jpeg::write(self, file),
            Piece::Picture(ImageFormat::Pfm) => pfm::write(self, file),
            Piece::Layer(aov) => exr::write(self, exr::channels_alone(self, aov), None, file),
            Piece::HeatMap => png::write(&self.heat_map().0, file),
            Piece::IdTable => serde_json::to_writer(file, &self.table()).map_err(io::Error::from),
        }
    }
}

/// A file, or bytes in memory.
pub(crate) trait Sink: Write + Seek {}

impl<T: Write + Seek> Sink for T {}
