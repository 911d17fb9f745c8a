//! A data-oriented CPU renderer.
//!
//! A [`Scene`] is a [hecs] world. Spawn entities, or [`load`] a file, and render:
//!
//! ```
//! use kadray::glam::Vec3;
//! use kadray::{Camera, Light, Material, MaterialRef, Scene, Settings, Shape, Transform};
//!
//! let mut scene = Scene::new();
//! let red = scene.spawn((Material::diffuse(Vec3::new(0.8, 0.1, 0.1)),));
//! scene.spawn((Shape::sphere(1.0), MaterialRef(red), Transform::at(0.0, 0.0, 1.0)));
//! scene.spawn((Shape::rectangle(20.0, 20.0),));
//! scene.spawn((Light::Sky { radiance: Vec3::ONE },));
//! let view = Transform::looking_at([0.0, -5.0, 2.0], [0.0, 0.0, 1.0], [0.0, 0.0, 1.0]);
//! scene.spawn((Camera::perspective(40.0), view));
//!
//! let image = scene.render(&Settings { width: 64, height: 48, ..Settings::default() })?;
//! let ball = image.pixel(32, 24);
//! assert!(ball.x > 4.0 * ball.y);
//! # Ok::<(), kadray::Error>(())
//! ```
//!
//! [`Scene::prepare`] gives a [`Frame`], which also [casts rays](Frame::cast) and runs your own [`Integrator`].

mod accel;
mod buffer;
mod camera;
#[cfg(test)]
mod chi_square;
#[doc(hidden)]
pub mod cli;
mod error;
mod film;
mod formats;
mod frame;
mod integrator;
mod integrity;
pub mod job;
mod light;
mod material;
pub mod math;
mod medium;
pub mod memory;
mod method;
pub mod output_file;
#[cfg(feature = "python")]
mod python;
mod radiosity;
mod sampler;
mod scene;
mod settings;
mod shape;
mod stage;
mod systems;
mod texture;

pub use accel::build::KdStats;
pub use accel::{Accelerator, Hit, Hits, Ray, Steps, Structure, Visibility};
pub use buffer::{Buffer, MappedFile};
pub use camera::{Camera, Orthographic, Perspective, Spherical, ThinLens};
pub use error::{Error, Result};
pub use film::{Aovs, Crop, Difference, Filter, FilterKind, Image, ImageFormat, SampleLimit, ToneMap};
pub use formats::{
    Animate, LoadOptions, LoadedModel, Model, SceneFile, load, load_with, read_bitmap, read_cameras, read_height_field,
    read_image, read_ply,
};
pub use frame::{Frame, InstanceHit, Intersection, SceneInfo, Surface};
pub use glam;
pub use hecs;
pub use integrator::{Batch, Integrator, PathTracer, RayCounts, TraversalCost};
pub use light::{Attenuation, Emitter, Falloff, HighlightTint, Light, SelfLit, SphereLayout, SphereMap};
pub use material::{
    Classic, Coat, CoatedConductor, CoatedDiffuse, Conductor, ConductorColor, Dielectric, Diffuse, Fresnel, Highlight,
    Material, Mirror, Mix, Plastic, Principled, Relief, RoughDiffuse, Roughness, ThinDielectric, Translucent, Unlit,
    Varnished,
};
pub use math::{Motion, SimdLevel};
pub use medium::{Media, Medium};
pub use method::Method;
pub use radiosity::{Hemisphere, Patch, Progress, Radiosity, Solution};
pub use scene::{
    ArrayBuilder, Bounds, Builds, Calibration, Editable, Element, Instance, InstanceArray, Intrinsics, MaterialRef,
    Name, Opacity, Parent, Prototype, Scene, ShadowOpacity, ShadowTint, Sides, Transform, Viewpoint,
};
pub use settings::Settings;
pub use shape::{
    Cone, Cuboid, Curves, Cylinder, Disk, Displaced, Freeform, FreeformId, HeightField, HeightFieldId, Hyperboloid,
    Knots, Mesh, MeshId, Nurbs, Paraboloid, Patches, Rectangle, Shape, Sphere, Spline, Subdivision, Sweep, Torus,
};
pub use stage::{Axis, Framing, Lighting, Normalization, Spread, Stage, Staging, Sun};
pub use systems::{Control, Rendered, Watch};
pub use texture::{
    Bitmap, BitmapId, Channel, Curve, Encoding, ImageFilter, ImageMap, Input, Mapping, Noise, Octaves, Texture, Wrap,
};
