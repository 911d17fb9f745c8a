//! What to render, as opposed to what is in the scene.

use glam::{Mat3, UVec2};
use hecs::Entity;
use serde::{Deserialize, Serialize};

use crate::error::ensure;
use crate::{Aovs, Crop, Encoding, Filter, Result, SampleLimit};

/// The settings of one image.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// Columns of pixels.
    pub width: u32,
    /// Rows of pixels.
    pub height: u32,
    /// What [`Scene::render`](crate::Scene::render) computes.
    pub integrator: crate::Method,
    /// The part of those pixels that is rendered. The image holds only that.
    pub crop: Crop,
    /// Samples per pixel.
    pub spp: u32,
    /// The most scattering events on a path: 0 shows only emitters, 1 is direct lighting.
    pub max_depth: u32,
    /// The Whitted integrator follows no ray whose weight in the pixel is this or less in every channel.
    #[serde(default)]
    pub cutoff: f32,
    /// Chooses the noise. The same seed gives the same bits on any number of threads.
    pub seed: u64,
    /// The pixel filter.
    pub filter: Filter,
    /// Multiplies every pixel.
    pub exposure: f32,
    /// Mixes the channels of every pixel, as a white balance does.
    pub color_matrix: Mat3,
    /// Applies before the exposure. `None` keeps the picture unbiased.
    pub sample_limit: Option<SampleLimit>,
    /// The camera entity. `None` takes the scene's first.
    pub camera: Option<Entity>,
    /// How the image's values become 8-bit levels. sRGB rounds to the nearest; the others round down.
    #[serde(default)]
    pub encoding: Encoding,
    /// What 8-bit images do with bright colours before that.
    #[serde(default)]
    pub tone_map: crate::ToneMap,
    /// The layers beside the colour.
    #[serde(default)]
    pub aovs: Aovs,
    /// Whether normals are in the camera's axes (x right, y up, z towards the viewer) and not the world's.
    #[serde(default)]
    pub has_camera_normals: bool,
    /// Whether Open Image Denoise, which must be installed, smooths the colour.
    #[serde(default)]
    pub denoise: bool,
    /// Samples are added to all pixels for about so long, whatever [`spp`](Self::spp) says.
    #[serde(default)]
    pub time_limit: Option<std::time::Duration>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            width: 1280,
            height: 720,
            integrator: crate::Method::Path,
            crop: Crop::WHOLE,
            spp: 16,
            max_depth: 5,
            cutoff: 0.0,
            seed: 0,
            filter: Filter::default(),
            exposure: 1.0,
            color_matrix: Mat3::IDENTITY,
            sample_limit: None,
            camera: None,
            encoding: Encoding::Srgb,
            tone_map: crate::ToneMap::None,
            aovs: Aovs::empty(),
            has_camera_normals: false,
            denoise: false,
            time_limit: None,
        }
    }
}

impl Settings {
    /// The longest side of an image.
    pub const MAX_SIDE: u32 = 65_535;
    /// The most pixels in an image.
    pub const MAX_PIXELS: u64 = 1 << 28;

    /// As a classroom ray tracer renders: Whitted's method, one ray through the centre of each pixel, and no gamma.
    /// `recursion` counts the mirror or refracted rays in a row whose hits are shaded.
    pub fn classroom(width: u32, height: u32, recursion: u32) -> Self {
        Self {
            width,
            height,
            integrator: crate::Method::Whitted,
            spp: 1,
            max_depth: recursion.saturating_add(1),
            filter: Filter::CENTER,
            encoding: Encoding::Linear,
            ..Self::default()
        }
    }

    /// The first pixel of the crop window, and the size of the image that it gives.
    pub fn cropped(&self) -> (UVec2, UVec2) {
        self.crop.pixels(UVec2::new(self.width, self.height))
    }

    /// Those of the film.
    pub(crate) fn layers(&self) -> Aovs {
        let mut layers = self.aovs & Aovs::all();
        layers.set(Aovs::GUIDES, self.denoise);
        layers
    }

    /// Refuses settings that cannot be rendered.
    pub fn validate(&self) -> Result<()> {
        let Self { width, height, .. } = *self;
        ensure!(width > 0 && height > 0, "an image of {width}x{height} has no pixels");
        ensure!(
            width.max(height) <= Self::MAX_SIDE && u64::from(width) * u64::from(height) <= Self::MAX_PIXELS,
            "an image of {width}x{height} is too large: the limits are {} a side and {} pixels",
            Self::MAX_SIDE,
            Self::MAX_PIXELS
        );
        ensure!(self.cropped().1.min_element() > 0, "the crop window holds no pixel of an image of {width}x{height}");
        ensure!(
            self.sample_limit.is_none_or(|limit| limit.value() >= 0.0),
            "the limit on samples must not be negative"
        );
        ensure!(self.spp > 0, "an image needs at least one sample per pixel");
        ensure!(self.exposure.is_finite() && self.exposure >= 0.0, "the exposure must be finite and not negative");
        ensure!(self.cutoff >= 0.0, "the cutoff must not be negative");
        if let Encoding::Gamma(power) = self.encoding {
            ensure!(power.is_finite() && power > 0.0, "the gamma must be finite and above zero");
        }
        ensure!(self.color_matrix.is_finite(), "the colour matrix must be finite");
        Ok(())
    }
}
