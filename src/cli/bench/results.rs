//! What a benchmark found, and what has got worse since another.

use serde::{Deserialize, Serialize};

use crate::Difference;

#[derive(Serialize, Deserialize)]
pub struct Results {
    pub version: String,
    pub machine: Machine,
    pub cells: Vec<Cell>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Machine {
    pub cpu: String,
    pub cpus: usize,
    pub simd: String,
    pub system: String,
}

#[derive(Serialize, Deserialize)]
pub struct Cell {
    pub scene: String,
    /// Those that it was rendered with. With the scene they name it in a comparison.
    pub flags: Vec<String>,
    /// `ok`, `timeout`, or the error.
    pub status: String,
    #[serde(flatten)]
    pub figures: Option<Figures>,
}

#[derive(Serialize, Deserialize)]
pub struct Figures {
    pub integrator: String,
    pub accelerator: String,
    pub threads: u64,
    pub spp: u64,
    pub runs: usize,
    pub load: Spread,
    pub build: Spread,
    pub render: Spread,
    pub samples_per_second: f64,
    pub rays_per_second: RayRates,
    pub nodes_per_ray: f64,
    pub primitives_per_ray: f64,
    pub peak_bytes: Option<u64>,
    pub error: Option<Difference>,
}

/// Each over all the time of rendering, so they add up.
#[derive(Serialize, Deserialize)]
pub struct RayRates {
    pub camera: f64,
    pub bounce: f64,
    pub shadow: f64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Spread {
    pub median: f64,
    pub min: f64,
    pub max: f64,
}

impl Spread {
    /// There must be some.
    pub fn of(values: impl Iterator<Item = f64>) -> Self {
        let mut values = Vec::from_iter(values);
        values.sort_unstable_by(f64::total_cmp);
        let last = values.len() - 1;
        Self { median: values[last / 2].midpoint(values[last.div_ceil(2)]), min: values[0], max: values[last] }
    }
}

impl Machine {
    pub fn this(simd: crate::SimdLevel) -> Self {
        let described = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model = described.lines().find_map(|line| Some(line.strip_prefix("model name")?.split_once(':')?.1.trim()));
        let (cpu, system) = (model.unwrap_or(std::env::consts::ARCH).into(), std::env::consts::OS.into());
        Self { cpu, cpus: crate::job::allotted_threads(), simd: simd.name().into(), system }
    }
}

impl Cell {
    pub fn name(&self) -> String {
        [&self.scene[..]].into_iter().chain(self.flags.iter().map(String::as_str)).collect::<Vec<_>>().join(" ")
    }

    /// A time has got worse only if the runs do not overlap, and by more than a process's start varies.
    pub fn regressions(&self, earlier: &Self, tolerance: f64) -> Vec<String> {
        const LEAST_SECONDS: f64 = 0.005;
        let Some(old) = &earlier.figures else { return Vec::new() };
        let Some(new) = &self.figures else { return vec![format!("{}: {}", self.name(), self.status)] };
        let time = |new: Spread, old: Spread| {
            (new.min > old.max && new.median - old.median > LEAST_SECONDS).then(|| new.median / old.median)
        };
        let is_timed = self.flags.iter().any(|flag| flag.starts_with("--time-limit"));
        let factors = [
            ("loading time", time(new.load, old.load)),
            ("building time", time(new.build, old.build)),
            (
                "rendering time",
                if is_timed {
                    Some(old.samples_per_second / new.samples_per_second)
                } else {
                    time(new.render, old.render)
                },
            ),
            ("peak memory", new.peak_bytes.zip(old.peak_bytes).map(|(new, old)| new as f64 / old as f64)),
            ("relative MSE", new.error.zip(old.error).map(|(new, old)| new.relative_mse / old.relative_mse)),
        ];
        let worse = factors
            .into_iter()
            .filter_map(|(what, factor)| Some((what, factor.filter(|&factor| factor > 1.0 + tolerance)?)));
        worse.map(|(what, factor)| format!("{}: {factor:.2} times the {what}", self.name())).collect()
    }
}
