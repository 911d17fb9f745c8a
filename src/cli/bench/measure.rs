//! Runs one cell. Each run is a process, so that its memory is its own and it can be stopped at any moment.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::options::BenchOptions;
use super::results::{Cell, Figures, RayRates, Spread};
use crate::cli::interrupt;
use crate::{Error, Image, Result, read_image};

pub struct Bench<'a> {
    pub options: &'a BenchOptions,
    pub relaunch: &'a [OsString],
    pub folder: &'a Path,
    pub reference: Option<Image>,
}

impl Bench<'_> {
    pub fn cell(&self, name: &str, scene: &Path, flags: &[String]) -> Result<Cell> {
        let (deadline, mut runs, mut status) = (Instant::now() + self.options.timeout, Vec::new(), String::from("ok"));
        for _ in 0..u32::from(self.options.warm_up) + u32::from(self.options.repeats) {
            match self.run(scene, flags, deadline)? {
                Ok(stats) => runs.push(stats),
                Err(problem) => {
                    status = problem;
                    break;
                }
            }
        }
        // A cell that runs out of time keeps a warm-up if that is all it has.
        runs.drain(..usize::from(self.options.warm_up).min(runs.len().saturating_sub(1)));
        let is_measured = !runs.is_empty() && ["ok", "timeout"].contains(&&status[..]);
        let figures = is_measured.then(|| self.figures(&runs)).transpose()?;
        Ok(Cell { scene: name.into(), flags: flags.into(), status, figures })
    }

    /// The statistics of one render, or why there are none.
    fn run(&self, scene: &Path, flags: &[String], deadline: Instant) -> Result<std::result::Result<Value, String>> {
        let [image, stats, messages] = ["image.exr", "stats.json", "messages"].map(|name| self.folder.join(name));
        let failed = |source| Error::Io { path: self.folder.into(), source };
        let mut command = Command::new(&self.relaunch[0]);
        command.args(&self.relaunch[1..]).args(["render", "--quiet", "--checkpoint=1e9"]).args(flags);
        command.arg("-o").arg(image).arg("--stats").arg(&stats).arg("--").arg(scene);
        let mut child =
            command.stdin(Stdio::null()).stderr(File::create(&messages).map_err(failed)?).spawn().map_err(failed)?;
        let ended = loop {
            match child.try_wait().map_err(failed)? {
                None if Instant::now() < deadline && !interrupt::is_requested() => {
                    std::thread::sleep(Duration::from_millis(5))
                }
                None => break child.kill().and_then(|()| child.wait()).map(|_| None).map_err(failed)?,
                ended => break ended,
            }
        };
        match ended {
            _ if interrupt::is_requested() => Err(Error::Cancelled),
            None => Ok(Err("timeout".into())),
            Some(status) if status.success() => {
                Ok(serde_json::from_slice(&fs::read(stats).map_err(failed)?).map_err(|error| error.to_string()))
            }
            Some(status) => {
                let said = fs::read_to_string(messages).unwrap_or_default();
                Ok(Err(said.lines().find(|line| line.starts_with("error")).map_or(status.to_string(), String::from)))
            }
        }
    }

    fn figures(&self, runs: &[Value]) -> Result<Figures> {
        let number = |run: &Value, key: &str| run.pointer(key).and_then(Value::as_f64).unwrap_or_default();
        let spread = |key: &str| Spread::of(runs.iter().map(|run| number(run, key)));
        let rate =
            |key: &str| Spread::of(runs.iter().map(|run| number(run, key) / number(run, "/seconds/render"))).median;
        let last = &runs[runs.len() - 1];
        let rays =
            ["/rays/camera", "/rays/bounce", "/rays/shadow"].map(|key| number(last, key)).iter().sum::<f64>().max(1.0);
        let error = |reference: &Image| Ok(read_image(self.folder.join("image.exr"))?.compare(reference)?.0);
        Ok(Figures {
            integrator: last["settings"]["integrator"].as_str().unwrap_or_default().into(),
            accelerator: last["settings"]["accelerator"].as_str().unwrap_or_default().into(),
            threads: number(last, "/threads") as u64,
            spp: number(last, "/settings/spp") as u64,
            runs: runs.len(),
            load: spread("/seconds/load"),
            build: spread("/seconds/build"),
            render: spread("/seconds/render"),
            samples_per_second: rate("/samples"),
            rays_per_second: RayRates {
                camera: rate("/rays/camera"),
                bounce: rate("/rays/bounce"),
                shadow: rate("/rays/shadow"),
            },
            nodes_per_ray: number(last, "/steps/nodes") / rays,
            primitives_per_ray: number(last, "/steps/primitives") / rays,
            peak_bytes: last["peak_bytes"].as_u64().map(|_| spread("/peak_bytes").median as u64),
            error: self.reference.as_ref().map(error).transpose()?,
        })
    }
}
