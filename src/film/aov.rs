//! What an image can hold beside its colour.

use bitflags::bitflags;
use serde::{Deserialize, Serialize};

bitflags! {
    /// A set of layers. But for alpha and cost they describe what lies at the very centre of each pixel, so they share
    /// one outline, and are zero where nothing was hit.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Aovs: u16 {
        /// The share of the pixel that is covered. The background is left out of the colour, which is premultiplied.
        const ALPHA = 1;
        /// The distance from the camera's plane, along its axis.
        const DEPTH = 1 << 1;
        /// The distance from the camera, along the ray.
        const DISTANCE = 1 << 2;
        /// The shading normal, on the side that the camera sees.
        const NORMAL = 1 << 3;
        /// The point, in world coordinates.
        const POSITION = 1 << 4;
        /// The colour of the material.
        const ALBEDO = 1 << 5;
        /// The texture coordinates.
        const UV = 1 << 6;
        /// A number for each object and for each copy of a prototype.
        const ID = 1 << 7;
        /// A number for each material.
        const MATERIAL = 1 << 8;
        /// The steps that a camera ray takes through the trees.
        const COST = 1 << 9;
        /// Filtered albedo and normal, which the denoiser uses up.
        #[doc(hidden)]
        const GUIDES = 1 << 10;
    }
}

/// The name of each layer, in the order of the bits, and those of its channels in an EXR file.
const LAYERS: [(&str, &[&str]); 11] = [
    ("alpha", &["A"]),
    ("depth", &["depth"]),
    ("distance", &["distance"]),
    ("normal", &["normal.X", "normal.Y", "normal.Z"]),
    ("position", &["position.X", "position.Y", "position.Z"]),
    ("albedo", &["albedo.R", "albedo.G", "albedo.B"]),
    ("uv", &["uv.U", "uv.V"]),
    ("id", &["id"]),
    ("material", &["material"]),
    ("cost", &["cost"]),
    ("guides", &["guide.R", "guide.G", "guide.B", "guide.X", "guide.Y", "guide.Z"]),
];

impl Aovs {
    /// The layers that hold integers.
    pub const IDS: Self = Self::ID.union(Self::MATERIAL);
    /// Those that a ray through the pixel's centre fills.
    pub(crate) const CENTRAL: Self = Self::all().difference(Self::ALPHA.union(Self::COST).union(Self::GUIDES));

    fn layer(self) -> (&'static str, &'static [&'static str]) {
        LAYERS.get(self.bits().trailing_zeros() as usize).copied().unwrap_or_default()
    }

    /// The name of a single layer, as the command line has it.
    pub fn name(self) -> &'static str {
        self.layer().0
    }

    /// How many numbers a single layer has for each pixel.
    pub fn components(self) -> usize {
        self.channels().len()
    }

    pub(crate) fn channels(self) -> &'static [&'static str] {
        self.layer().1
    }
}
