//! OpenEXR scan lines of 32-bit floats and integers.

use std::io::{self, Seek, Write};

use exr::block::writer::ChunksWriter;
use exr::block::{BlockIndex, UncompressedBlock};
use exr::meta::BlockDescription;
use exr::meta::attribute::{AttributeValue, ChannelDescription, LineOrder, SampleType, Text};
use exr::meta::header::Header;
use exr::prelude::Compression;
use rayon::prelude::*;

use crate::{Aovs, Image};

pub struct Channel<'a> {
    pub name: &'a str,
    /// Every `stride`th of them is this channel's.
    pub words: &'a [u32],
    pub stride: usize,
    pub is_integer: bool,
}

/// Samples compressed side by side before they are written, which bounds the extra memory.
const BATCH_SAMPLES: usize = 1 << 20;

/// The colour and every layer.
pub fn channels_of(image: &Image) -> Vec<Channel<'_>> {
    let layers = image.layers.iter().flat_map(|(aov, words)| interleaved(aov.channels(), words, *aov));
    interleaved(&["R", "G", "B"], bytemuck::cast_slice(image.pixels()), Aovs::empty()).chain(layers).collect()
}

/// One layer, under the names that every viewer and OpenCV know.
pub fn channels_alone(image: &Image, aov: Aovs) -> Vec<Channel<'_>> {
    let names: &[&str] = if aov.components() == 1 { &["Y"] } else { &["R", "G", "B"][..aov.components()] };
    interleaved(names, image.words(aov).unwrap_or_default(), aov).collect()
}

fn interleaved<'a>(names: &'a [&str], words: &'a [u32], aov: Aovs) -> impl Iterator<Item = Channel<'a>> {
    let (stride, is_integer) = (names.len(), aov.intersects(Aovs::IDS));
    names.iter().enumerate().map(move |(at, name)| Channel { name, words: &words[at..], stride, is_integer })
}

pub fn write(
    image: &Image,
    mut channels: Vec<Channel>,
    attribute: Option<(&str, Text)>,
    file: impl Write + Seek,
) -> io::Result<()> {
    // The format demands this order.
    channels.sort_by_key(|channel| channel.name);
    let mut header = header(image, &channels);
    header.own_attributes.other.extend(attribute.map(|(name, text)| (name.into(), AttributeValue::Text(text))));
    // Waiting for the pool, which may be busy with the next image, pays only where there is much to compress.
    let is_shared =
        header.compression != Compression::Uncompressed && image.pixels().len() * channels.len() > 4 * BATCH_SAMPLES;
    let written = exr::block::write(file, vec![header].into(), true, |meta, writer| {
        let blocks: Vec<_> = meta.enumerate_ordered_header_block_indices().collect();
        let pack = |&(number, index): &_| (number, block(&channels, index).compress_to_chunk(&meta.headers));
        let batch = if is_shared { BATCH_SAMPLES.div_ceil(blocks[0].1.pixel_size.area() * channels.len()) } else { 1 };
        for batch in blocks.chunks(batch) {
            let chunks: Vec<_> = if is_shared { batch.par_iter().map(pack).collect() } else { vec![pack(&batch[0])] };
            for (number, chunk) in chunks {
                writer.write_chunk(number, chunk?)?;
            }
        }
        Ok(())
    });
    written.map_err(|error| match error {
        exr::error::Error::Io(error) => error,
        other => io::Error::other(other),
    })
}

fn header(image: &Image, channels: &[Channel]) -> Header {
    let describe = |channel: &Channel| {
        ChannelDescription::named(channel.name, if channel.is_integer { SampleType::U32 } else { SampleType::F32 })
    };
    let size = (image.width() as usize, image.height() as usize);
    let mut header = Header::new("rgb".into(), size, channels.iter().map(describe).collect()).with_encoding(
        compression(channels),
        BlockDescription::ScanLines,
        LineOrder::Increasing,
    );
    // Some programs put a layer's name in front of its channels' names.
    header.own_attributes.layer_name = None;
    header
}

/// Sampling noise fills the low bits of each float, so only zeros and ids compress quickly. On a noisy 4K image,
/// run-length coding took four times as long as none and saved nothing.
fn compression(channels: &[Channel]) -> Compression {
    let probes = channels.iter().flat_map(|channel| {
        channel.words.iter().step_by(101 * channel.stride).map(|&word| word == 0 || channel.is_integer)
    });
    let plain = probes.clone().filter(|&is_plain| is_plain).count();
    if plain > probes.count() / 4 { Compression::RLE } else { Compression::Uncompressed }
}

fn block(channels: &[Channel], index: BlockIndex) -> UncompressedBlock {
    let width = index.pixel_size.width();
    let mut samples = Vec::with_capacity(index.pixel_size.area() * channels.len());
    for row in (index.pixel_position.y()..).take(index.pixel_size.height()) {
        for &Channel { words, stride, .. } in channels {
            samples.extend(
                words[row * width * stride..].iter().step_by(stride).take(width).map(|word| word.to_ne_bytes()),
            );
        }
    }
    UncompressedBlock { index, data: samples.into_flattened() }
}
