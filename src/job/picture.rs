//! One image of a job: from its checkpoint, if it has one, to its files.

use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::camera_file::{CameraRecord, write_json};
use super::outputs::Outputs;
use super::{Event, Hooks, Job, stamp};
use crate::film::{Film, Origin, Shard, Sink, heat};
use crate::systems::{Exposure, Shot};
use crate::{Control, Error, Frame, Integrator, Result, Settings, Viewpoint, output_file};

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(10);
/// By default, sampling takes at least so many times as long as writing checkpoints.
const CHECKPOINT_RATIO: u32 = 100;

pub struct Picture<'a> {
    pub job: &'a Job,
    pub hooks: &'a Hooks<'a>,
    pub outputs: &'a Outputs<'a>,
    pub number: u32,
    pub path: PathBuf,
    pub settings: Settings,
    pub viewpoint: &'a Viewpoint,
    pub camera: &'a CameraRecord,
    pub origin: Origin,
}

/// A finished film and what it took.
pub struct Exposed {
    film: Film,
    work: Exposure,
    sampled_at: Instant,
}

pub struct Made {
    pub number: u32,
    pub fingerprint: String,
    pub path: PathBuf,
    pub work: Exposure,
    pub sampled_at: Instant,
    /// Empty if they went to the disk.
    pub files: Vec<(PathBuf, Vec<u8>)>,
}

impl Picture<'_> {
    /// `None` if nothing is to be written.
    fn checkpoint_path(&self) -> Option<PathBuf> {
        match self.hooks.archive {
            Some(archive) => {
                Some(archive.path.with_added_extension(format!("{}.checkpoint", self.stamp().replace('/', "-"))))
            }
            None => (!self.outputs.are_delivered).then(|| self.path.with_added_extension("checkpoint")),
        }
    }

    fn forget_checkpoint(&self) -> Result<()> {
        self.checkpoint_path().map_or(Ok(()), |path| output_file::remove(&path))
    }

    fn stamp(&self) -> String {
        let Origin { fingerprint, shard: Shard { index, count }, .. } = &self.origin;
        self.outputs.part.map_or(fingerprint.clone(), |_| format!("{fingerprint}-{index}/{count}"))
    }

    /// Whether all its files are there, as this job would write them.
    pub fn is_finished(&self) -> Result<bool> {
        let (pieces, stamp) = (self.outputs.pieces(&self.path)?, self.stamp());
        let is_finished = match self.hooks.archive {
            Some(archive) => archive.images.contains(&(self.number, stamp.clone())),
            None => !self.outputs.are_delivered && pieces.iter().all(|(path, _)| stamp::is_finished(path, &stamp)),
        };
        if is_finished {
            self.forget_checkpoint()?;
            self.hooks.tell(Event::Delivered(self.number, &stamp));
        }
        Ok(is_finished)
    }

    /// Refuses to replace another shard's part of the same image.
    pub fn spare_other_shards(&self) -> Result<()> {
        let may_clash = self.outputs.part.is_some() && !self.outputs.are_delivered && self.path.is_file();
        let found = may_clash.then(|| Film::origin_of_part(&self.path).ok()).flatten();
        let is_sibling = |other: &Origin| {
            let Origin { fingerprint, shard, .. } = &self.origin;
            other.fingerprint == *fingerprint && other.shard.count == shard.count && other.shard != *shard
        };
        match found.filter(is_sibling) {
            Some(_) => Err(self.outputs.refusal("this is another shard's part: put {shard} in the name")),
            None => Ok(()),
        }
    }

    fn starting_film(&self) -> Result<Film> {
        let mut film = Film::new(&self.settings)?;
        if let Some(path) = self.checkpoint_path().filter(|path| self.job.farm.resume && path.is_file()) {
            match Film::read_part(&path) {
                Ok((saved, origin)) if origin == self.origin && saved.has_shape_of(&film) => film = saved,
                Ok(_) => self.hooks.remark(format_args!(
                    "warning: {}: the scene or the settings have changed, so the image starts afresh",
                    path.display()
                )),
                Err(error @ Error::File { .. }) => self.hooks.remark(format_args!("warning: {error}; starting afresh")),
                Err(error) => return Err(error),
            }
        }
        Ok(film)
    }

    /// `has_company` if other images are sampled at the same time.
    pub fn expose(
        &self,
        frame: &Frame,
        integrator: &dyn Integrator,
        has_company: bool,
        control: &Control,
    ) -> Result<Exposed> {
        let (mut film, mut work, checkpoint) = (self.starting_film()?, Exposure::default(), self.checkpoint_path());
        let (mut interval, mut saved) = (CHECKPOINT_INTERVAL, film.finished_pixels());
        loop {
            let pause_after = checkpoint.as_ref().map(|_| self.job.farm.checkpoint.unwrap_or(interval));
            let (viewpoint, shard) = (Some(self.viewpoint), self.origin.shard);
            let shot = Shot { integrator, viewpoint, shard, has_company, pause_after, ..Shot::new(&self.settings) };
            let stretch = frame.expose(&shot, &mut film, control);
            let is_cut = matches!(stretch, Err(Error::Cancelled) | Ok(Exposure { is_paused: true, .. }));
            if let Some(path) = checkpoint.as_ref().filter(|_| is_cut && film.finished_pixels() > saved) {
                let started = Instant::now();
                output_file::write(path, |file| film.write_part(&self.origin, file))?;
                (interval, saved) =
                    (CHECKPOINT_INTERVAL.max(CHECKPOINT_RATIO * started.elapsed()), film.finished_pixels());
                self.hooks.tell(Event::Saved);
            }
            work = work.then(stretch?);
            if !work.is_paused {
                return Ok(Exposed { film, work, sampled_at: Instant::now() });
            }
        }
    }

    pub fn finish(&self, Exposed { film, work, sampled_at }: Exposed) -> Result<Made> {
        let (mut files, stamp) = (Vec::new(), self.stamp());
        let mut put = |path: &Path, fill: &dyn Fn(&mut dyn Sink) -> io::Result<()>| {
            if !self.outputs.are_delivered {
                return stamp::write(path, &stamp, fill);
            }
            let mut bytes = Cursor::new(Vec::new());
            fill(&mut bytes).map_err(|source| Error::Io { path: path.into(), source })?;
            files.push((path.to_owned(), bytes.into_inner()));
            Ok(())
        };
        if self.outputs.part.is_some() {
            self.spare_other_shards()?;
            put(&self.path, &|file| film.write_part(&self.origin, file))?;
        } else {
            let image = film.develop()?;
            for (path, piece) in self.outputs.pieces(&self.path)? {
                put(&path, &|file| image.write(piece, file))?;
            }
            if self.hooks.archive.is_some() {
                put(&self.path.with_extension("camera.json"), &|file| write_json(self.camera, file))?;
            }
            if let Some(costs) = image.floats(crate::Aovs::COST) {
                let (path, top) = (self.path.with_extension("cost.png"), heat::top(costs));
                self.hooks.remark(format_args!("{}: black is no steps a ray, pale yellow {top:.0}", path.display()));
            }
        }
        self.forget_checkpoint()?;
        if !self.outputs.are_delivered {
            self.hooks.tell(Event::Saved);
        }
        Ok(Made { number: self.number, fingerprint: self.stamp(), path: self.path.clone(), work, sampled_at, files })
    }
}
