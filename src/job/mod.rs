//! Jobs: from a scene file and flags to finished files. The command line, batches and Dask all run these.
//!
//! ```no_run
//! use kadray::job::{Hooks, Job, Runner};
//!
//! let keys = serde_json::json!({ "scene": "chair.glb", "output": "chair/{frame:03}.png", "views": 24, "aov": "depth" });
//! let report = Runner::default().run(&Job::from_json(&keys)?, &Hooks::default())?;
//! println!("{} images in {} s", report.images, report.seconds.total);
//! # Ok::<(), kadray::Error>(())
//! ```

pub(crate) mod camera_file;
mod clashes;
pub(crate) mod destination;
mod fingerprint;
mod keys;
mod lanes;
mod merge;
pub(crate) mod names;
pub(crate) mod options;
mod outputs;
mod overrides;
mod picture;
pub(crate) mod report;
mod runner;
mod series;
mod staging;
mod stamp;
pub(crate) mod units;
pub(crate) mod values;

use std::path::Path;
use std::sync::atomic::AtomicBool;

pub(crate) use self::clashes::keep_outputs_apart;
pub(crate) use self::fingerprint::FileVersion;
pub use self::keys::{Listed, read_list};
pub use self::merge::merge;
pub use self::options::Job;
pub use self::report::{Report, Seconds};
pub use self::runner::Runner;
pub(crate) use self::runner::requested_simd;
use crate::{Control, Result};

/// Ways to follow a job, to stop it and to take its files.
#[derive(Clone, Copy, Default)]
pub struct Hooks<'a> {
    /// A cancelled job leaves checkpoints of the images that it has begun.
    pub control: Control<'a>,
    /// Gets each file's name and contents, image by image. Nothing is then written.
    pub deliver: Option<&'a Deliver<'a>>,
    /// Says that the delivered files go into an archive.
    pub archive: Option<&'a Archived>,
    /// Gets what a user would like to read.
    pub listen: Option<&'a (dyn Fn(Event) + Sync)>,
    /// Is cleared once ending the process would lose work.
    pub may_exit: Option<&'a AtomicBool>,
}

/// An archive in WebDataset's layout. Names have no dot before their extensions, and each image has a `.camera.json` in
/// place of one `transforms.json` for all.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Archived {
    /// Its file, beside which checkpoints go.
    pub path: std::path::PathBuf,
    /// The job's images that it has already, by [`Event::Delivered`]'s number and fingerprint.
    pub images: std::collections::HashSet<(u32, String)>,
}

/// Takes a file's name and its contents.
pub type Deliver<'a> = dyn Fn(&Path, Vec<u8>) -> Result<()> + Sync + 'a;

/// Something that happens in a job.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// A line that starts with its kind, such as `warning:`.
    Remark(&'a str),
    /// [`LoadOptions::approximate`](crate::LoadOptions::approximate) has changed the picture.
    Substitution(&'a str),
    /// An image or a checkpoint is on the disk.
    Saved,
    /// The image with this number and fingerprint has been delivered, now or by an earlier run.
    Delivered(u32, &'a str),
}

/// The CPUs that the process may use: by its affinity, its control group, and what Slurm or PBS has allotted to it.
pub fn allotted_threads() -> usize {
    let number = |name| std::env::var(name).ok()?.trim().parse().ok().filter(|&count: &usize| count > 0);
    let available = std::thread::available_parallelism().map_or(1, usize::from);
    number("RAYON_NUM_THREADS")
        .unwrap_or(number("SLURM_CPUS_PER_TASK").or(number("NCPUS")).unwrap_or(available).min(available))
}

impl Hooks<'_> {
    pub(crate) fn tell(&self, event: Event) {
        self.listen.into_iter().for_each(|listen| listen(event));
    }

    pub(crate) fn remark(&self, line: impl std::fmt::Display) {
        self.tell(Event::Remark(&line.to_string()));
    }
}
