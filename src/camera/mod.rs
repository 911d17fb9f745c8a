//! Cameras. Each projection has a file, and makes rays in the camera's own space; `view` puts them in the scene.

mod orthographic;
mod perspective;
mod screen;
mod spherical;
mod thin_lens;
mod view;

pub use orthographic::Orthographic;
pub use perspective::Perspective;
pub(crate) use screen::Screen;
pub use spherical::Spherical;
pub use thin_lens::ThinLens;
pub(crate) use view::View;

use serde::{Deserialize, Serialize};

/// The component that makes an entity a camera. In its own space it looks down -z, with x to the image's right and
/// y up. Its transform may be a mirror, and a [`Motion`](crate::Motion) blurs the picture.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Camera {
    /// Rays spread from a point or a lens.
    Perspective(Perspective),
    /// Rays are parallel.
    Orthographic(Orthographic),
    /// Rays go in every direction.
    Spherical(Spherical),
}

impl Camera {
    /// A pinhole camera with a field of view in degrees.
    pub fn perspective(fov: f32) -> Self {
        Self::Perspective(Perspective::new(fov))
    }

    /// A camera with parallel rays that takes in this length across the shorter side of the image.
    pub fn orthographic(size: f32) -> Self {
        Self::Orthographic(Orthographic::new(size))
    }
}
