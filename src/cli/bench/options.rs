//! The flags of `kadray bench`. The doc comments are the text of `--help`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum, ValueHint, value_parser};

use crate::job::values;
use crate::{Accelerator, Method};

#[derive(Args)]
#[command(after_help = "Every combination of the lists is a cell. Each run of a cell is a process of its own.")]
pub struct BenchOptions {
    /// The scene files [default: a built-in suite]
    #[arg(value_name = "SCENE", value_hint = ValueHint::FilePath)]
    pub scenes: Vec<PathBuf>,
    /// Integrators [default: each scene's]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = Method::ALL.map(Method::name))]
    pub integrator: Vec<String>,
    /// Accelerators, each as render takes it
    #[arg(long, value_name = "TOP[/MESH],...", value_delimiter = ',')]
    pub accel: Vec<Accelerator>,
    /// Numbers of threads
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = value_parser!(u16).range(1..=4096))]
    pub threads: Vec<u16>,
    /// Samples per pixel; with --reference, several show how the error falls
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = value_parser!(u32).range(1..))]
    pub spp: Vec<u32>,
    /// Sample for so long in place of a number of samples
    #[arg(long, value_name = "SECONDS,...", value_delimiter = ',', value_parser = values::positive, conflicts_with = "spp")]
    pub time_limit: Vec<f32>,
    /// Width and height in pixels
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    pub size: Option<(u32, u32)>,
    /// The most bounces on a path
    #[arg(long, value_name = "N")]
    pub max_depth: Option<u32>,
    /// Chooses the noise; take another than the reference's
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Replace what kadray lacks with the nearest thing that it has
    #[arg(long)]
    pub approximate: bool,
    /// Runs of each cell that do not count
    #[arg(long, alias = "warmup", value_name = "N", default_value_t = 1)]
    pub warm_up: u16,
    /// Runs of each cell that do
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u16).range(1..))]
    pub repeats: u16,
    /// The most time for a cell; the runs that have ended by then count
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = values::duration)]
    pub timeout: Duration,
    /// The true picture of the one scene, to measure errors against
    #[arg(long, value_name = "IMAGE", value_hint = ValueHint::FilePath)]
    pub reference: Option<PathBuf>,
    /// How to print the results [default: by the extension of --output, or else a table]
    #[arg(long, value_name = "FORMAT")]
    pub format: Option<Format>,
    /// The same as --format json
    #[arg(long, conflicts_with_all = ["format", "csv"])]
    pub json: bool,
    /// The same as --format csv
    #[arg(long, conflicts_with = "format")]
    pub csv: bool,
    /// Write the results there, and print the table
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,
    /// The JSON of an earlier run; the exit status is 1 if a cell has got slower, larger or noisier
    #[arg(long, value_name = "FILE.json", value_hint = ValueHint::FilePath)]
    pub compare: Option<PathBuf>,
    /// By how many percent it may
    #[arg(long, value_name = "PERCENT", default_value_t = 10.0, value_parser = values::positive)]
    pub tolerance: f32,
    /// Print no progress
    #[arg(short, long)]
    pub quiet: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
}

impl BenchOptions {
    pub fn format(&self) -> Format {
        let extension = self.output.as_ref().and_then(|path| path.extension()?.to_str());
        let named = self.format.or(self.json.then_some(Format::Json)).or(self.csv.then_some(Format::Csv));
        named.or(extension.and_then(|extension| Format::from_str(extension, true).ok())).unwrap_or(Format::Table)
    }
}
