//! An image of which only some pixels are done: a render under way, a checkpoint, or one shard.

use std::str::FromStr;

use glam::UVec2;
use serde::{Deserialize, Serialize};

use super::denoise;
use crate::{Aovs, Error, Image, Result, Settings, memory};

/// A pixel is sampled to its end in one go, so a film is continued or merged by whole pixels.
pub struct Film {
    pub image: Image,
    pub done: Vec<bool>,
    /// Empty, unless pixels are sampled in several passes.
    pub sums: Vec<Sum>,
}

/// Of a pixel's samples, each weighted by the filter.
#[derive(Clone, Copy, Default)]
pub struct Sum {
    pub radiance: glam::DVec3,
    pub coverage: f64,
    pub weight: f64,
}

impl Film {
    pub fn blank(size: UVec2, layers: Aovs) -> Result<Self> {
        let count = size.as_usizevec2().element_product();
        let words: usize = layers.iter().map(Aovs::components).sum();
        memory::ensure_room(count * (4 * (3 + words) + 1), "its image")?;
        let mut image = Image::new(size.x, size.y);
        image.layers = layers.iter().map(|aov| (aov, vec![0; count * aov.components()])).collect();
        Ok(Self { image, done: vec![false; count], sums: Vec::new() })
    }

    pub fn new(settings: &Settings) -> Result<Self> {
        settings.validate()?;
        let mut film = Self::blank(settings.cropped().1, settings.layers())?;
        (film.image.encoding, film.image.tone_map) = (settings.encoding, settings.tone_map);
        Ok(film)
    }

    pub fn finished_pixels(&self) -> usize {
        self.done.iter().filter(|&&done| done).count()
    }

    pub fn has_shape_of(&self, other: &Self) -> bool {
        let size = |film: &Self| (film.image.width(), film.image.height());
        size(self) == size(other) && self.image.aovs().eq(other.image.aovs())
    }

    /// Takes the finished pixels of another film of the same shape.
    pub fn merge(&mut self, other: Self) {
        for at in (0..other.done.len()).filter(|&at| other.done[at]) {
            (self.done[at], self.image.pixels_mut()[at]) = (true, other.image.pixels()[at]);
            for ((aov, own), (_, theirs)) in self.image.layers.iter_mut().zip(&other.image.layers) {
                let words = at * aov.components()..(at + 1) * aov.components();
                own[words.clone()].copy_from_slice(&theirs[words]);
            }
        }
        self.image.legend.extend(other.image.legend);
    }

    /// The image, denoised if it has the guides for that.
    pub fn develop(self) -> Result<Image> {
        let mut image = self.image;
        let guides = image.layers.extract_if(.., |layer| layer.0 == Aovs::GUIDES).next();
        if let Some((_, guides)) = guides {
            denoise::apply(&mut image, bytemuck::cast_slice(&guides))?;
        }
        Ok(image)
    }
}

/// One of several equal shares of some work, which need no coordinator to agree on who does what.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    pub fn owns(self, item: usize) -> bool {
        item % self.count as usize == self.index as usize
    }

    /// Blocks are dealt out in turn, and each row of them starts one later, so that no shard gets whole columns.
    pub fn owns_pixel(self, [x, y]: [u32; 2], width: u32) -> bool {
        const BLOCK: u32 = 16;
        let columns = width.div_ceil(BLOCK);
        let stride = columns + u32::from(columns.is_multiple_of(self.count));
        self.count == 1 || self.owns((y / BLOCK * stride + x / BLOCK) as usize)
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let shard = numbers.map(|(index, count)| Self { index, count }).filter(|shard| shard.index < shard.count);
        shard.ok_or_else(|| Error::Invalid("expected I/N with I from 0 to N-1, such as 0/4".into()))
    }
}
