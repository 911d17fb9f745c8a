//! The flags of a job. The doc comments are the text of `--help`.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueHint, value_parser};

pub use super::overrides::Overrides;
use super::values::{self, MAX_IMAGES};
use crate::film::Shard;
use crate::{Accelerator, Aovs, Axis, Lighting};

/// A scene, and what to make of it: the flags of `kadray render`.
#[derive(Args, Clone)]
pub struct Job {
    /// The scene file
    #[arg(value_hint = ValueHint::FilePath)]
    pub scene: PathBuf,
    /// The image: .exr, .png, .jpg or .pfm [default: the name that the scene gives, or SCENE.png]
    #[arg(short, long, value_name = "IMAGE", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,
    /// Write timings, ray counts and memory use as JSON
    #[arg(long, value_name = "FILE.json", value_hint = ValueHint::FilePath)]
    pub(crate) stats: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) overrides: Overrides,
    #[command(flatten)]
    pub(crate) common: CommonOptions,
    #[command(flatten)]
    pub(crate) series: SeriesOptions,
    #[command(flatten)]
    pub(crate) layers: LayerOptions,
    #[command(flatten)]
    pub(crate) farm: FarmOptions,
}

#[derive(Args, Clone)]
pub struct Threads {
    /// Threads to work on [default: one for each CPU that the process may use]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
}

#[derive(Args, Clone)]
pub struct CommonOptions {
    #[command(flatten)]
    pub threads: Threads,
    /// The structures over entities and over triangles: kd, bvh, grid, grid:N, grid:XxYxZ or none; one name sets both
    /// [default: kd/bvh, or what a pack was built with]
    #[arg(long, value_name = "TOP[/MESH]")]
    pub accel: Option<Accelerator>,
    /// Replace what kadray lacks with the nearest thing that it has, and list what was replaced
    #[arg(long)]
    pub approximate: bool,
    /// Print no progress, warnings or summary
    #[arg(short, long)]
    pub quiet: bool,
    #[command(flatten)]
    pub camera: CameraOptions,
    #[command(flatten)]
    pub stage: StageOptions,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Camera and light")]
pub struct CameraOptions {
    /// Where the camera stands [default: the file's, or where it sees everything]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::numbers::<3>, allow_hyphen_values = true)]
    pub position: Option<[f64; 3]>,
    /// What the camera looks at
    #[arg(long, value_name = "X,Y,Z", value_parser = values::numbers::<3>, allow_hyphen_values = true)]
    pub target: Option<[f64; 3]>,
    /// The field of view across the shorter side; with --views it may be MIN,MAX [default: the file's, or 35]
    #[arg(long, value_name = "DEGREES", value_parser = values::positive_span)]
    pub fov: Option<[f64; 2]>,
    /// Use an orthographic camera that takes in this width
    #[arg(long, value_name = "WIDTH", value_parser = values::positive, conflicts_with = "fov")]
    pub ortho: Option<f32>,
}

/// The flags that change the scene itself.
#[derive(Args, Clone, PartialEq)]
#[command(next_help_heading = "Camera and light")]
pub struct StageOptions {
    /// The model's up axis, which is turned to z [default: y, or z for STL, and no turn]
    #[arg(long, value_name = "x|y|z")]
    pub up: Option<Axis>,
    /// Fit the model into the cube from -0.5 to 0.5, and report the scale and offset
    #[arg(long)]
    pub normalize: bool,
    /// The file's lights, the studio in their place, or neither [default: the studio for a model without lights]
    #[arg(long, value_name = "scene|studio|none")]
    pub lights: Option<Lighting>,
    /// A latitude-longitude image that lights the scene in place of its sky or the studio
    #[arg(long, value_name = "IMAGE", value_hint = ValueHint::FilePath)]
    pub environment: Option<PathBuf>,
    /// A sun, in degrees clockwise from north (behind the model) and above the horizon
    #[arg(long, value_name = "AZIMUTH,ELEVATION", value_parser = values::numbers::<2>, allow_hyphen_values = true)]
    pub sun: Option<[f64; 2]>,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Several images (IMAGE then holds {frame} or {frame:04})")]
pub struct SeriesOptions {
    /// An image for each camera of a NeRF or nerfstudio file
    #[arg(long, group = "series", value_name = "transforms.json", value_hint = ValueHint::FilePath)]
    pub cameras: Option<PathBuf>,
    #[arg(skip)]
    pub inline_cameras: Option<serde_json::Value>,
    /// So many images, from the camera on round the scene
    #[arg(long, group = "series", value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(MAX_IMAGES)))]
    pub orbit: Option<u32>,
    /// So many images from all round, spread evenly over a sphere and chosen by --seed
    #[arg(long, group = "series", value_name = "N", conflicts_with = "position")]
    #[arg(value_parser = value_parser!(u32).range(1..=i64::from(MAX_IMAGES)))]
    pub views: Option<u32>,
    /// How far those views are from the target [default: as near as shows everything]
    #[arg(long, value_name = "MIN,MAX", value_parser = values::positive_span, requires = "views")]
    #[arg(conflicts_with_all = ["orbit", "cameras", "frames"])]
    pub radius: Option<[f64; 2]>,
    /// How many degrees they are above the horizon [default: -90,90]
    #[arg(long, value_name = "MIN,MAX", value_parser = values::span, allow_hyphen_values = true, requires = "views")]
    #[arg(conflicts_with_all = ["orbit", "cameras", "frames"])]
    pub elevation: Option<[f64; 2]>,
    /// Frames of a model's animation, counted from 0
    #[arg(long, group = "series", value_name = "A-B", value_parser = values::frames)]
    pub frames: Option<RangeInclusive<u32>>,
    /// The name of the file that describes the cameras, in the folder of the images [default: transforms.json]
    #[arg(long, value_name = "NAME", value_parser = values::file_name)]
    pub camera_file: Option<String>,
    /// Frames a second
    #[arg(long, value_name = "N", default_value_t = 24.0, value_parser = values::positive, requires = "frames")]
    #[arg(conflicts_with_all = ["orbit", "cameras", "views"])]
    pub fps: f32,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Beside the colour")]
pub struct LayerOptions {
    /// Channels of an EXR, or files beside another image: depth, distance, normal, position, albedo, uv, id, material,
    /// cost
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = values::aov)]
    pub aov: Vec<Aovs>,
    /// The axes of normals [default: world]
    #[arg(long, value_name = "world|camera", value_parser = ["world", "camera"], hide_possible_values = true)]
    pub normal_space: Option<String>,
    /// Leave the background out, and write alpha
    #[arg(long)]
    pub transparent: bool,
    /// Smooth the noise with Open Image Denoise, which must be installed
    #[arg(long)]
    pub denoise: bool,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Long renders and farms")]
pub struct FarmOptions {
    /// Do share I of N, counted from 0: some of several images, or part of one, as an .exr for kadray merge
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Skip finished images and go on from checkpoints, where scene and settings are the same
    #[arg(long)]
    pub resume: bool,
    /// How often an unfinished image is saved as IMAGE.checkpoint [default: 10, or less often if saving is slow]
    #[arg(long, value_name = "SECONDS", value_parser = values::duration)]
    pub checkpoint: Option<Duration>,
}
