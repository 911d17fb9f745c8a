//! The commands and their flags. The doc comments are the text of `--help`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueHint};
use clap_complete::Shell;

use crate::film::Shard;
use crate::job::options::{CommonOptions, Overrides, Threads};
use crate::job::{Job, values};

/// A data-oriented CPU renderer
#[derive(Parser)]
#[command(name = "kadray", bin_name = "kadray", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Render a scene to an image, or to several
    #[command(after_help = "A flag overrides the scene file. KADRAY_SIMD=LEVEL lowers the SIMD level.")]
    Render(Box<Job>),
    /// Render a list of jobs; one that fails does not stop the rest
    Batch(BatchOptions),
    /// Join the parts that render --shard made of one image
    Merge(MergeOptions),
    /// Write the built scene as one file that renders at once, in little memory
    Pack(PackOptions),
    /// Show a scene's counts, bounds, memory and kd-tree
    Info(InfoOptions),
    /// Time scenes with several integrators, accelerators and numbers of threads
    Bench(Box<super::bench::BenchOptions>),
    /// Measure how far an image is from another
    Diff(DiffOptions),
    /// Print a script that makes a shell complete kadray's commands
    Completions {
        /// The shell to write it for
        shell: Shell,
    },
}

#[derive(Args)]
#[command(after_help = "{shard} in the name of the log or the archive becomes I.")]
pub struct BatchOptions {
    /// A job a line, with the flags of render as keys: {"scene": "a.glb", "output": "a.png", "spp": 16}
    #[arg(value_name = "JOBS.jsonl", value_hint = ValueHint::FilePath)]
    pub jobs: PathBuf,
    /// Do every Nth job, from the Ith on, counted from 0
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Skip what an earlier run finished
    #[arg(long)]
    pub resume: bool,
    /// Stop a job that takes longer
    #[arg(long, value_name = "SECONDS", value_parser = values::duration)]
    pub job_timeout: Option<Duration>,
    /// Stop a job that needs more, such as 4G
    #[arg(long, value_name = "SIZE", value_parser = values::bytes)]
    pub max_memory: Option<u64>,
    /// Where a line for each job gives its status and timings [default: standard output]
    #[arg(long, value_name = "FILE.jsonl", value_hint = ValueHint::FilePath)]
    pub log: Option<PathBuf>,
    /// Put all outputs into one archive, as WebDataset reads it
    #[arg(long, value_name = "FILE.tar", value_hint = ValueHint::FilePath)]
    pub tar: Option<PathBuf>,
    #[command(flatten)]
    pub threads: Threads,
    /// Print no progress or summary
    #[arg(short, long)]
    pub quiet: bool,
    /// Be the process that runs the jobs for a supervisor
    #[arg(long, hide = true)]
    pub worker: bool,
}

#[derive(Args)]
pub struct DiffOptions {
    /// The image to judge
    #[arg(value_name = "A", value_hint = ValueHint::FilePath)]
    pub image: PathBuf,
    /// The reference
    #[arg(value_name = "B", value_hint = ValueHint::FilePath)]
    pub reference: PathBuf,
    /// Draw each pixel's error as a heat map
    #[arg(short, long, value_name = "IMAGE", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct MergeOptions {
    /// The parts, in any order
    #[arg(value_name = "PART", required = true, value_hint = ValueHint::FilePath)]
    pub parts: Vec<PathBuf>,
    /// The image: .exr, .png, .jpg or .pfm
    #[arg(short, long, value_name = "IMAGE", value_hint = ValueHint::FilePath)]
    pub output: PathBuf,
    #[command(flatten)]
    pub threads: Threads,
    /// Print no summary
    #[arg(short, long)]
    pub quiet: bool,
}

#[derive(Args)]
#[command(after_help = "Settings that are given as flags are stored in the pack.")]
pub struct PackOptions {
    /// The scene file
    #[arg(value_hint = ValueHint::FilePath)]
    pub scene: PathBuf,
    /// The pack; while it is made, its folder needs room for twice its size [default: SCENE.kpack]
    #[arg(short, long, value_name = "FILE.kpack", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub overrides: Overrides,
    #[command(flatten)]
    pub common: CommonOptions,
}

#[derive(Args)]
pub struct InfoOptions {
    /// The scene file
    #[arg(value_hint = ValueHint::FilePath)]
    pub scene: PathBuf,
    /// Print JSON in place of a table
    #[arg(long)]
    pub json: bool,
    /// Read all of a pack, and fail if any byte of it is damaged
    #[arg(long)]
    pub verify: bool,
    #[command(flatten)]
    pub common: CommonOptions,
}
