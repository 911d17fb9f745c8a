//! All images of a job. Several are under way at once, so that small ones fill the cores and writing overlaps sampling.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;

use super::camera_file::{self, CameraFile, write_json};
use super::destination::Inputs;
use super::lanes::Lanes;
use super::outputs::Outputs;
use super::picture::{Made, Picture};
use super::report::Clock;
use super::{Event, FileVersion, Hooks, Job, Report, fingerprint, names};
use crate::film::{Origin, Shard, denoise};
use crate::systems::Shot;
use crate::{
    Aovs, Control, Error, Frame, Method, Result, SceneFile, SceneInfo, Settings, SimdLevel, Solution, Viewpoint, Watch,
};

/// The progress of one image is counted in so many steps.
const STEPS: u64 = 10_000;
/// An image with more pixels has the memory to itself.
const HUGE: u64 = 1 << 24;

pub struct Series<'a> {
    pub job: &'a Job,
    pub hooks: &'a Hooks<'a>,
    pub outputs: &'a Outputs<'a>,
    pub inputs: &'a Inputs,
    pub scene_fingerprint: u128,
    pub simd: SimdLevel,
    pub settings: &'a Settings,
    pub viewpoints: &'a [Viewpoint],
}

/// Where the finished images are counted.
pub struct Tally<'a> {
    pub report: &'a mut Report,
    pub clock: &'a mut Clock,
}

impl Series<'_> {
    pub fn run(&self, file: &mut SceneFile, tally: &mut Tally) -> Result<()> {
        let Self { job, outputs, settings, viewpoints, .. } = *self;
        outputs.expect(viewpoints.len())?;
        viewpoints.iter().try_for_each(|viewpoint| viewpoint.sized(settings).validate())?;
        if settings.denoise && outputs.part.is_none() {
            denoise::ensure_available()?;
        }
        let views = (job.first_number()..=u32::MAX)
            .zip(viewpoints)
            .map(|(number, view)| (number, job.seconds_of(number), view));
        let cameras = CameraFile::new(job, outputs, settings, file.stage.normalization, views)?;
        let to_do = self.plan(&cameras, tally.report)?;
        tally.clock.end(|seconds| &mut seconds.load);
        let mut info = SceneInfo { accelerator: file.scene.accelerator(), ..SceneInfo::default() };
        if names::has(&outputs.pattern, "pass") {
            self.show_passes(file, &cameras, tally)?;
            info = file.scene.prepare()?.info();
        } else if !to_do.is_empty() {
            let rendered = self.render(file, &cameras, &to_do, tally);
            if rendered.is_err() && job.is_series() && !outputs.are_delivered && tally.report.images > 0 {
                self.write_cameras(&cameras, tally.report)?;
            }
            info = rendered?;
        }
        let spp = if tally.report.images > 0 { tally.report.shape[2] } else { settings.spp };
        tally.report.describe(&Settings { spp, ..viewpoints[0].sized(settings) }, &info);
        if job.is_series() {
            self.write_cameras(&cameras, tally.report)?;
        } else {
            tally.report.camera = Some(viewpoints[0].calibration(settings)?);
        }
        tally.clock.end(|seconds| &mut seconds.write);
        Ok(())
    }

    fn picture<'p>(&'p self, cameras: &'p CameraFile, index: usize) -> Picture<'p> {
        let Self { job, hooks, outputs, simd, .. } = *self;
        let (viewpoint, number) = (&self.viewpoints[index], job.first_number() + index as u32);
        let settings = viewpoint.sized(self.settings);
        let fingerprint = fingerprint::of_image(self.scene_fingerprint, job, &settings, viewpoint, number, simd);
        let origin = Origin { fingerprint, simd: simd.name().into(), shard: outputs.part.unwrap_or(Shard::WHOLE) };
        Picture {
            job,
            hooks,
            outputs,
            number,
            path: outputs.image(number),
            settings,
            viewpoint,
            camera: &cameras.frames[index],
            origin,
        }
    }

    /// The indices of the images that are this shard's and are not finished, once all their names have been checked.
    fn plan(&self, cameras: &CameraFile, report: &mut Report) -> Result<Vec<usize>> {
        let shard = self.job.farm.shard.filter(|_| self.job.is_series()).unwrap_or(Shard::WHOLE);
        let (mut to_do, has_own_folders) = (
            Vec::new(),
            self.outputs.pattern.parent().is_some_and(|folder| folder != names::common_folder(&self.outputs.pattern)),
        );
        for index in (0..self.viewpoints.len()).filter(|&index| shard.owns(index)) {
            let picture = self.picture(cameras, index);
            if self.job.farm.resume && picture.is_finished()? {
                report.skipped += 1;
                self.note_files(&picture.path, report)?;
            } else {
                self.outputs.check(&picture.path, self.inputs, to_do.is_empty() || has_own_folders)?;
                picture.spare_other_shards()?;
                to_do.push(index);
            }
        }
        Ok(to_do)
    }

    fn note_files(&self, image: &std::path::Path, report: &mut Report) -> Result<()> {
        let pieces = self.outputs.pieces(image)?.into_iter().filter(|_| !self.outputs.are_delivered);
        report.files.extend(pieces.map(|(path, _)| FileVersion::of(&path)));
        Ok(())
    }

    fn prepare<'f>(&self, file: &'f mut SceneFile, tally: &mut Tally) -> Result<Frame<'f>> {
        self.hooks.solve_radiosity(
            &mut file.scene,
            self.settings,
            Watch { control: self.hooks.control, after_pass: None },
        )?;
        let mut frame = file.scene.prepare_for(self.settings)?;
        if self.settings.aovs.contains(Aovs::POSITION)
            && frame.origin() != glam::DVec3::ZERO
            && tally.report.images == 0
        {
            let step = frame.origin().abs().max_element() as f32;
            let step = step.next_up() - step;
            self.hooks.remark(format_args!(
                "warning: so far from zero, positions have steps of {step}; depth and the camera are finer"
            ));
        }
        frame.set_simd(self.simd);
        if tally.report.images == 0 && !tally.report.reused {
            crate::buffer::return_freed_memory();
        }
        tally.clock.end(|seconds| &mut seconds.build);
        self.hooks.may_exit.into_iter().for_each(|may_exit| may_exit.store(false, Relaxed));
        Ok(frame)
    }

    fn render(
        &self,
        file: &mut SceneFile,
        cameras: &CameraFile,
        to_do: &[usize],
        tally: &mut Tally,
    ) -> Result<SceneInfo> {
        let steps = AtomicU64::new(0);
        let has_company = to_do.len() > 1 && self.job.series.frames.is_none() && self.lane_count() > 1;
        let expose = |picture: &Picture, frame: &Frame| {
            let own_steps = AtomicU64::new(0);
            let progress = |done: u64, total: u64| {
                let now = (done as f64 / total as f64 * STEPS as f64) as u64;
                let gain = now.saturating_sub(own_steps.fetch_max(now, Relaxed));
                let all = steps.fetch_add(gain, Relaxed) + gain;
                self.hooks.control.progress.into_iter().for_each(|progress| progress(all, STEPS * to_do.len() as u64));
            };
            let progress = self.hooks.control.progress.map(|_| &progress as _);
            picture.expose(frame, &self.settings.integrator, has_company, &Control { progress, ..self.hooks.control })
        };
        let mut pictures = to_do.iter().map(|&index| (index, self.picture(cameras, index)));
        if self.job.series.frames.is_some() {
            let mut info = SceneInfo::default();
            return self.pipeline(tally, |lanes, tally| {
                for (index, picture) in pictures {
                    let seconds = self.job.seconds_of(self.job.first_number() + index as u32);
                    file.stage.pose(&mut file.scene, seconds.unwrap_or_default())?;
                    let frame = self.prepare(file, tally)?;
                    let exposed = expose(&picture, &frame)?;
                    tally.clock.end(|seconds| &mut seconds.render);
                    lanes.start(move || picture.finish(exposed), &mut |made| self.count(made, tally))?;
                    info = frame.info();
                }
                Ok(info)
            });
        }
        let (frame, expose) = (&self.prepare(file, tally)?, &expose);
        let make = move |picture: Picture| picture.finish(expose(&picture, frame)?);
        if let Some((_, only)) = (to_do.len() == 1).then(|| pictures.next()).flatten() {
            return self.count(make(only)?, tally).map(|()| frame.info());
        }
        self.pipeline(tally, |lanes, tally| {
            pictures
                .try_for_each(|(_, picture)| lanes.start(move || make(picture), &mut |made| self.count(made, tally)))
                .map(|()| frame.info())
        })
    }

    /// How many images are under way at a time.
    fn lane_count(&self) -> usize {
        let first = self.viewpoints[0].sized(self.settings);
        if first.cropped().1.as_u64vec2().element_product() > HUGE || first.time_limit.is_some() {
            return 1;
        }
        rayon::current_num_threads().div_ceil(Shot { has_company: true, ..Shot::new(&first) }.useful_threads()) + 1
    }

    fn pipeline<'env, T>(
        &'env self,
        tally: &mut Tally,
        fill: impl for<'scope> FnOnce(&mut Lanes<'scope, 'env>, &mut Tally) -> Result<T>,
    ) -> Result<T> {
        thread::scope(|scope| {
            let mut lanes = Lanes::new(scope, self.lane_count());
            let result = fill(&mut lanes, tally)?;
            lanes.finish(&mut |made| self.count(made, tally)).map(|()| result)
        })
    }

    fn count(&self, made: Made, Tally { report, clock }: &mut Tally) -> Result<()> {
        (report.images, report.rays) = (report.images + 1, report.rays + made.work.rays);
        (report.samples, report.steps) = (report.samples + made.work.samples, report.steps + made.work.steps);
        report.shape[2] = made.work.spp;
        clock.end_at(made.sampled_at, |seconds| &mut seconds.render);
        self.note_files(&made.path, report)?;
        let deliver =
            |(path, bytes): (std::path::PathBuf, _)| self.hooks.deliver.map_or(Ok(()), |deliver| deliver(&path, bytes));
        made.files.into_iter().try_for_each(deliver)?;
        self.hooks.tell(Event::Delivered(made.number, &made.fingerprint));
        Ok(())
    }

    fn show_passes(&self, file: &mut SceneFile, cameras: &CameraFile, tally: &mut Tally) -> Result<()> {
        let is_radiosity = matches!(self.settings.integrator, Method::Radiosity(_));
        if !is_radiosity || self.viewpoints.len() > 1 || self.settings.aovs.intersects(Aovs::IDS) {
            return Err(self.outputs.refusal("{pass} needs --integrator radiosity, one view, and no ids"));
        }
        let after_pass = &mut |frame: &Frame, solution: &Solution| {
            let mut picture = self.picture(cameras, 0);
            picture.path = names::filled(&picture.path, "pass", solution.progress().passes);
            picture.origin.fingerprint += &format!("-{}", solution.progress().passes);
            self.outputs.check(&picture.path, self.inputs, true)?;
            tally.clock.end(|seconds| &mut seconds.build);
            self.hooks.may_exit.into_iter().for_each(|may_exit| may_exit.store(false, Relaxed));
            let control = Control { progress: None, ..self.hooks.control };
            self.count(picture.finish(picture.expose(frame, solution, false, &control)?)?, tally)
        };
        self.hooks.solve_radiosity(
            &mut file.scene,
            self.settings,
            Watch { control: self.hooks.control, after_pass: Some(after_pass) },
        )
    }

    /// Every shard writes the whole of it.
    fn write_cameras(&self, cameras: &CameraFile, report: &mut Report) -> Result<()> {
        let mut bytes = Vec::new();
        let usual = self.outputs.camera_file();
        write_json(cameras, &mut bytes).map_err(|source| Error::Io { path: usual.clone(), source })?;
        if let Some(deliver) = self.hooks.deliver {
            return if self.hooks.archive.is_some() { Ok(()) } else { deliver(&usual, bytes) };
        }
        let path = camera_file::place(&usual, &bytes, self.inputs);
        if path != usual {
            self.hooks.remark(format_args!("cameras: {}, since {} is another file", path.display(), usual.display()));
        }
        self.inputs.spare(&path)?;
        if !path.is_file() || std::fs::read(&path).is_ok_and(|old| old != bytes) {
            crate::output_file::write(&path, |file| std::io::Write::write_all(file, &bytes))?;
        }
        report.files.push(FileVersion::of(&path));
        Ok(())
    }
}
