//! The file of an unfinished film, be it a checkpoint or a shard: an EXR with a `done` channel and a `kadray` attribute.

use std::io::{self, Cursor, Seek, Write};
use std::path::Path;

use exr::block::reader::ChunksReader;
use exr::meta::attribute::{AttributeValue, SampleType, Text};
use glam::UVec2;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::output::exr::{self as writer, Channel};
use super::{Film, Legend, Shard};
use crate::{Aovs, Encoding, Error, MappedFile, Result, Settings, ToneMap};

const ATTRIBUTE: &str = "kadray";
/// Raise it when an older kadray would misread a new part, and keep a small part of the old version in tests/parts.
const FORMAT_VERSION: u32 = 1;

/// Which render a film belongs to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// Of all that decides the pixels.
    pub fingerprint: String,
    pub simd: String,
    pub shard: Shard,
}

#[derive(Serialize, Deserialize)]
struct Version {
    format: u32,
}

#[derive(Serialize, Deserialize)]
struct Description {
    format: u32,
    origin: Origin,
    layers: Aovs,
    encoding: Encoding,
    tone_map: ToneMap,
    legend: Legend,
    checksum: u64,
}

type Reader<'a> = exr::block::reader::Reader<Cursor<&'a [u8]>>;

impl Film {
    pub fn write_part(&self, origin: &Origin, file: impl Write + Seek) -> io::Result<()> {
        let Self { image, done, .. } = self;
        let description = Description {
            format: FORMAT_VERSION,
            origin: origin.clone(),
            layers: image.aovs().collect(),
            encoding: image.encoding,
            tone_map: image.tone_map,
            legend: image.legend.clone(),
            checksum: self.checksum(),
        };
        let text = Text::from_slice_unchecked(&serde_json::to_vec(&description)?);
        let done = Vec::from_iter(done.iter().map(|&done| u32::from(done)));
        let mut channels = writer::channels_of(image);
        channels.push(Channel { name: "done", words: &done, stride: 1, is_integer: true });
        writer::write(image, channels, Some((ATTRIBUTE, text)), file)
    }

    pub fn read_part(path: &Path) -> Result<(Self, Origin)> {
        let file = MappedFile::open(path)?;
        let (reader, description) = describe(path, &file)?;
        let size = reader.headers()[0].layer_size;
        let [width, height] = [size.width(), size.height()].map(|side| u32::try_from(side).unwrap_or(u32::MAX));
        Settings { width, height, ..Settings::default() }.validate().map_err(|_| damaged(path))?;
        let mut film = Self::blank(UVec2::new(width, height), description.layers & Aovs::all())?;
        let image = &mut film.image;
        (image.encoding, image.tone_map, image.legend) =
            (description.encoding, description.tone_map, description.legend);
        let is_sound = film.fill(reader).is_ok() && film.checksum() == description.checksum;
        if is_sound { Ok((film, description.origin)) } else { Err(damaged(path)) }
    }

    /// Reads no pixels.
    pub fn origin_of_part(path: &Path) -> Result<Origin> {
        Ok(describe(path, &MappedFile::open(path)?)?.1.origin)
    }

    fn fill(&mut self, reader: Reader) -> exr::error::Result<()> {
        let (header, mut done) = (reader.headers()[0].clone(), vec![0; self.done.len()]);
        let list = &header.channels.list;
        if list.len() > 64 || list.iter().any(|channel| channel.sample_type == SampleType::F16) {
            return Err(exr::error::Error::Aborted);
        }
        let chunks = reader.filter_chunks(true, |_, _, block| block.layer == 0)?;
        chunks.decompress_sequential(true, |_, block| {
            for line in block.lines(&header.channels) {
                let (name, place) = (list[line.location.channel].name.to_string(), line.location.position);
                let target = if name == "done" { Some((&mut done[..], 1)) } else { self.image.channel_mut(&name) };
                let Some((words, stride)) = target else { continue };
                let row = words.iter_mut().step_by(stride).skip(place.y() * header.layer_size.width() + place.x());
                row.zip(line.value.as_chunks().0).for_each(|(word, &bytes)| *word = u32::from_ne_bytes(bytes));
            }
            Ok(())
        })?;
        self.done = done.into_iter().map(|done| done != 0).collect();
        Ok(())
    }

    fn checksum(&self) -> u64 {
        let mut hash = Xxh3::new();
        hash.update(bytemuck::cast_slice(self.image.pixels()));
        self.image.layers.iter().for_each(|(_, words)| hash.update(bytemuck::cast_slice(words)));
        hash.update(bytemuck::cast_slice(&self.done));
        hash.digest()
    }
}

fn describe<'a>(path: &Path, file: &'a [u8]) -> Result<(Reader<'a>, Description)> {
    let refuse = |message: String| Error::File { path: path.into(), message };
    let foreign = || refuse("this is not a part of an image: make parts with kadray render --shard I/N".into());
    let reader = exr::block::read(Cursor::new(file), false).map_err(|_| foreign())?;
    let attribute = reader.headers().first().and_then(|header| header.own_attributes.other.get(ATTRIBUTE.as_bytes()));
    let Some(AttributeValue::Text(text)) = attribute else { return Err(foreign()) };
    let Version { format } = serde_json::from_slice(text.as_slice()).map_err(|_| damaged(path))?;
    if format > FORMAT_VERSION {
        return Err(refuse(format!(
            "it has format {format}, newer than this kadray's {FORMAT_VERSION}: upgrade kadray"
        )));
    }
    let description = serde_json::from_slice(text.as_slice()).map_err(|_| damaged(path))?;
    Ok((reader, description))
}

fn damaged(path: &Path) -> Error {
    Error::File { path: path.into(), message: "the file is damaged: copy it again, or render it again".into() }
}
