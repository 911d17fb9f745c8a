//! Runs jobs, and keeps their scenes for those that follow.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::camera_file::write_json;
use super::destination::Inputs;
use super::options::StageOptions;
use super::outputs::Outputs;
use super::report::{Clock, byte_counts};
use super::series::{Series, Tally};
use super::{FileVersion, Hooks, Job, Report, Seconds, fingerprint, stamp};
use crate::{Accelerator, Error, Method, Result, SceneFile, SceneInfo, SimdLevel, memory, output_file};

/// Beside the scenes in use and the last one, so many more stay open.
const SPARE_SCENES: usize = 3;
/// And each of those only if it is smaller than this.
const SPARE_BYTES: u64 = 64 << 20;

/// Runs jobs, from any number of threads. It makes the folders that their outputs need.
#[derive(Default)]
pub struct Runner {
    /// The most recently used is last.
    scenes: Mutex<Vec<(Key, Arc<Slot>)>>,
    is_for_one_job: bool,
}

type Slot = Mutex<Option<Opened>>;

/// All that decides what loading gives. Cameras and settings do not.
#[derive(PartialEq)]
struct Key {
    scene: PathBuf,
    stage: StageOptions,
    accelerator: Option<Accelerator>,
    approximate: bool,
    is_animated: bool,
}

struct Opened {
    file: SceneFile,
    fingerprint: u128,
    versions: Vec<FileVersion>,
    /// What loading took, until a job reports it.
    unreported: Option<Seconds>,
    bytes: u64,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Runner {
    /// One that frees what a second job would need of a scene, and refuses a folder that does not exist.
    pub fn for_one_job() -> Self {
        Self { is_for_one_job: true, ..Self::default() }
    }

    /// Loads and builds a job's scene ahead of time, unless that is in use.
    pub fn prefetch(&self, job: &Job) -> Result<()> {
        let slot = self.slot(job);
        let Ok(mut held) = slot.try_lock() else { return Ok(()) };
        let Opened { file, unreported: Some(seconds), .. } = open(job, &mut held)? else { return Ok(()) };
        let mut clock = Clock::start(*seconds);
        if job.series.frames.is_none() {
            file.scene.build()?;
        }
        clock.end(|seconds| &mut seconds.build);
        *seconds = clock.seconds;
        Ok(())
    }

    /// Renders a job's images and writes its files, on rayon's global pool.
    pub fn run(&self, job: &Job, hooks: &Hooks) -> Result<Report> {
        let (simd, makes_folders) = (requested_simd()?, !self.is_for_one_job);
        // Loading can take minutes, so whatever is known before it is checked before it.
        let known_inputs = Inputs::new(&job.scene, &job.series.cameras);
        job.check_stats(&known_inputs, makes_folders)?;
        if let Some(outputs) = Outputs::new(job, None, hooks, makes_folders)?.filter(|_| self.is_for_one_job) {
            outputs.check(&outputs.image(job.first_number()), &known_inputs, true)?;
        }
        let slot = self.slot(job);
        let mut held = lock(&slot);
        let opened = open(job, &mut held)?;
        let unreported = opened.unreported.take();
        let (file, mut clock) = (&mut opened.file, Clock::start(unreported.unwrap_or_default()));
        hooks.tell_of_loading(file);
        let outputs = &Outputs::new(job, Some(file), hooks, makes_folders)?.expect("with a scene, the name is known");
        let photographs = photographs(job, hooks)?;
        let inputs = &Inputs::new(&job.scene, file.inputs.iter().chain(&job.series.cameras).chain(&photographs));
        job.check_stats(inputs, makes_folders)?;
        let mut report = Report {
            output: outputs.pattern.clone(),
            reused: unreported.is_none(),
            warnings: file.warnings.clone(),
            substitutions: file.substitutions.clone(),
            normalization: file.stage.normalization,
            simd: simd.name(),
            threads: rayon::current_num_threads(),
            files: opened.versions.iter().cloned().chain(job.series.cameras.as_deref().map(FileVersion::of)).collect(),
            ..Report::default()
        };
        let settings = &job.settings(file)?;
        let viewpoints = &job.viewpoints(file, settings)?;
        if self.is_for_one_job && job.series.frames.is_none() && !matches!(settings.integrator, Method::Radiosity(_)) {
            file.scene.discard_mesh_sources();
        }
        let series =
            Series { job, hooks, outputs, inputs, scene_fingerprint: opened.fingerprint, simd, settings, viewpoints };
        series.run(file, &mut Tally { report: &mut report, clock: &mut clock })?;
        opened.bytes = byte_counts(&SceneInfo::of(&file.scene)).iter().map(|part| part.1).sum();
        (report.seconds, report.peak_bytes) = (clock.seconds, memory::peak_resident_bytes());
        if let Some(path) = job.stats_path() {
            output_file::write(&path, |file| write_json(&report, file))?;
        }
        Ok(report)
    }

    /// Closes a job's scene, unless another job is using it.
    pub fn close(&self, job: &Job) {
        lock(&self.scenes).retain(|(key, slot)| key.scene != job.scene || Arc::strong_count(slot) > 1);
    }

    /// Finds or makes a job's place, and closes the scenes that have grown old.
    fn slot(&self, job: &Job) -> Arc<Slot> {
        let common = &job.common;
        let (stage, accelerator, approximate) = (common.stage.clone(), common.accel, common.approximate);
        let key =
            Key { scene: job.scene.clone(), stage, accelerator, approximate, is_animated: job.series.frames.is_some() };
        let mut scenes = lock(&self.scenes);
        let found = scenes.extract_if(.., |entry| entry.0 == key).next();
        let is_small = |slot: &Slot| lock(slot).as_ref().is_some_and(|opened| opened.bytes < SPARE_BYTES);
        let mut age = scenes.len();
        scenes.retain(|(_, slot)| {
            age -= 1;
            // One that was fetched ahead is about to be used.
            let is_wanted = || {
                Arc::strong_count(slot) > 1
                    || age < 2 && lock(slot).as_ref().is_some_and(|opened| opened.unreported.is_some())
            };
            is_wanted() || age < SPARE_SCENES && is_small(slot)
        });
        scenes.push_mut(found.unwrap_or((key, Arc::default()))).1.clone()
    }
}

/// Loads the scene, unless it is there and its files are as they were.
fn open<'a>(job: &Job, held: &'a mut Option<Opened>) -> Result<&'a mut Opened> {
    held.take_if(|opened| !opened.versions.iter().all(FileVersion::is_current));
    if let Some(opened) = held {
        return Ok(opened);
    }
    let mut clock = Clock::start(Seconds::default());
    let file = job.load()?;
    let versions = file.inputs.iter().map(|path| FileVersion::of(path)).collect();
    let fingerprint = fingerprint::of_scene(job, &file)?;
    clock.end(|seconds| &mut seconds.load);
    Ok(held.insert(Opened { file, fingerprint, versions, unreported: Some(clock.seconds), bytes: u64::MAX }))
}

/// The images of the job's camera file that kadray did not render, and so must not replace.
fn photographs(job: &Job, hooks: &Hooks) -> Result<Vec<PathBuf>> {
    let Some(cameras) = &job.series.cameras else { return Ok(Vec::new()) };
    let (mut named, distorts) = crate::formats::read_photographs(cameras)?;
    if distorts {
        hooks.remark(format_args!(
            "warning: {}: the images are rendered without its lens distortion",
            cameras.display()
        ));
    }
    named.retain(|path| path.is_file() && stamp::stored(path).is_none());
    Ok(named)
}

pub fn requested_simd() -> Result<SimdLevel> {
    let Some(name) = std::env::var_os("KADRAY_SIMD").filter(|name| !name.is_empty()) else {
        return Ok(SimdLevel::best());
    };
    let levels = SimdLevel::available();
    let names = levels.iter().map(|level| level.name()).collect::<Vec<_>>().join(", ");
    let level = levels.into_iter().find(|level| name.eq_ignore_ascii_case(level.name()));
    level.ok_or_else(|| Error::Invalid(format!("KADRAY_SIMD is {name:?}, but this CPU's levels are {names}")))
}
