//! Finished pictures.

use glam::Vec3;

use super::Legend;
use crate::{Aovs, Encoding};

/// A picture in linear RGB with sRGB primaries.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    width: u32,
    height: u32,
    pixels: Vec<Vec3>,
    /// In the order of their bits, with the numbers of each pixel side by side.
    pub(crate) layers: Vec<(Aovs, Vec<u32>)>,
    pub(crate) legend: Legend,
    /// How a PNG or JPEG file stores it.
    pub encoding: Encoding,
    /// What PNG and JPEG files do with bright colours before that.
    pub tone_map: super::ToneMap,
}

impl Image {
    /// A black picture.
    pub fn new(width: u32, height: u32) -> Self {
        Self {
            width,
            height,
            pixels: vec![Vec3::ZERO; width as usize * height as usize],
            layers: Vec::new(),
            legend: Legend::default(),
            encoding: Encoding::Srgb,
            tone_map: super::ToneMap::None,
        }
    }

    /// The layers that it has beside the colour, one by one.
    pub fn aovs(&self) -> impl Iterator<Item = Aovs> {
        self.layers.iter().map(|layer| layer.0)
    }

    /// A layer other than one of ids: its [components](Aovs::components) for each pixel in turn.
    pub fn floats(&self, aov: Aovs) -> Option<&[f32]> {
        self.words(aov - Aovs::IDS).map(bytemuck::cast_slice)
    }

    /// A layer of ids.
    pub fn ids(&self, aov: Aovs) -> Option<&[u32]> {
        self.words(aov & Aovs::IDS)
    }

    pub(super) fn words(&self, aov: Aovs) -> Option<&[u32]> {
        self.layers.iter().find(|layer| layer.0 == aov).map(|layer| &layer.1[..])
    }

    /// By its name in an EXR file: the words from the channel's first on, and the step to its next.
    pub(super) fn channel_mut(&mut self, name: &str) -> Option<(&mut [u32], usize)> {
        let colors = (&["R", "G", "B"][..], bytemuck::cast_slice_mut(&mut self.pixels));
        let layers = self.layers.iter_mut().map(|(aov, words)| (aov.channels(), &mut words[..]));
        let mut all = layers.chain([colors]);
        all.find_map(|(names, words)| Some((&mut words[names.iter().position(|&own| own == name)?..], names.len())))
    }

    /// The number of columns.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// All pixels, row by row from the top left.
    pub fn pixels(&self) -> &[Vec3] {
        &self.pixels
    }

    /// All pixels, to change them.
    pub fn pixels_mut(&mut self) -> &mut [Vec3] {
        &mut self.pixels
    }

    /// One pixel. Panics if it is outside the picture.
    pub fn pixel(&self, x: u32, y: u32) -> Vec3 {
        self.pixels[y as usize * self.width as usize..][..self.width as usize][x as usize]
    }

    /// The average of all pixels.
    pub fn mean(&self) -> Vec3 {
        (self.pixels.iter().map(|pixel| pixel.as_dvec3()).sum::<glam::DVec3>() / self.pixels.len() as f64).as_vec3()
    }
}
