//! The names of a job's files, and finding out early whether they can be written.

use std::path::{Path, PathBuf};

use super::{Hooks, Job, destination, names};
use crate::film::{Piece, Shard};
use crate::{Aovs, Error, ImageFormat, Result, SceneFile, output_file};

pub struct Outputs<'a> {
    job: &'a Job,
    pub pattern: PathBuf,
    aovs: Aovs,
    /// Whether the files go to a hook, and not to the disk.
    pub are_delivered: bool,
    /// Whether any missing folder is made, and not only those that are numbered.
    makes_folders: bool,
    /// The shard, if the file is a part of one image.
    pub part: Option<Shard>,
}

impl<'a> Outputs<'a> {
    /// Before the scene is loaded, which can take minutes, that is `None` if the name is the scene's to give.
    pub fn new(job: &'a Job, file: Option<&SceneFile>, hooks: &Hooks, makes_folders: bool) -> Result<Option<Self>> {
        let part = job.farm.shard.filter(|_| !job.is_series());
        let pattern = match (&job.output, file) {
            (Some(given), _) => given.clone(),
            _ if job.is_series() => destination::named_after(&job.scene, "{frame:04}.png"),
            _ if part.is_some() => destination::named_after(&job.scene, "part{shard}.exr"),
            (_, Some(file)) => {
                // Scenes of a batch may well name the same image.
                let named = file.output.as_deref().filter(|_| !makes_folders);
                destination::default_image(&job.scene, named, &file.inputs)
            }
            (_, None) => return Ok(None),
        };
        let mut pattern =
            if job.is_series() { pattern } else { names::filled(&pattern, "shard", part.map_or(0, |part| part.index)) };
        if let Some((stem, extension)) = hooks.archive.and(pattern.file_stem()).zip(pattern.extension()) {
            pattern = pattern.with_file_name(stem.to_string_lossy().replace('.', "_")).with_added_extension(extension);
        }
        let aovs = job.aovs() | file.map_or(Aovs::empty(), |file| file.settings.aovs);
        let outputs = Self { job, pattern, aovs, are_delivered: hooks.deliver.is_some(), makes_folders, part };
        if ImageFormat::from_path(&outputs.pattern)? != ImageFormat::Exr && part.is_some() {
            return Err(outputs.refusal("a part of an image must be an .exr; kadray merge then writes any format"));
        }
        if let Some(unknown) = names::unknown_placeholder(&outputs.pattern) {
            return Err(
                outputs.refusal(&format!("{unknown} stands for nothing: there are {{frame}}, {{pass}} and {{shard}}"))
            );
        }
        let frames = job.series.frames.as_ref().map(|frames| frames.end() - frames.start() + 1);
        outputs.expect(frames.or(job.series.orbit).or(job.series.views).unwrap_or(1) as usize)?;
        Ok(Some(outputs))
    }

    pub fn refusal(&self, message: &str) -> Error {
        Error::File { path: self.pattern.clone(), message: message.into() }
    }

    pub fn expect(&self, images: usize) -> Result<()> {
        let is_enough = images == 1 || names::has(&self.pattern, "frame");
        if is_enough {
            Ok(())
        } else {
            Err(self.refusal("several frames need several names: put {frame} or {frame:04} in it"))
        }
    }

    pub fn image(&self, number: u32) -> PathBuf {
        let shard = (number - self.job.first_number()) % self.job.farm.shard.map_or(1, |shard| shard.count);
        names::filled(&names::filled(&self.pattern, "frame", number), "shard", shard)
    }

    pub fn camera_file(&self) -> PathBuf {
        names::common_folder(&self.pattern).join(self.job.series.camera_file.as_deref().unwrap_or(names::CAMERA_FILE))
    }

    /// All files of an image. A part holds its layers itself.
    pub fn pieces(&self, image: &Path) -> Result<Vec<(PathBuf, Piece)>> {
        Piece::all(image, if self.part.is_some() { Aovs::empty() } else { self.aovs })
    }

    /// Refuses an image that would replace an input. Only `probe` finds out if it can be written.
    pub fn check(&self, image: &Path, inputs: &destination::Inputs, probe: bool) -> Result<()> {
        let pieces = self.pieces(image)?;
        if self.are_delivered {
            return Ok(());
        }
        let (folder, shared) = (image.parent().unwrap_or(image), names::common_folder(&self.pattern));
        if probe && (self.makes_folders || folder != shared && (shared.as_os_str().is_empty() || shared.is_dir())) {
            destination::make_folder_for(image)?;
        }
        if let Some(stats) = self.job.stats_path().filter(|_| probe && self.job.is_series()) {
            destination::keep_apart(&stats, &self.camera_file(), "the file of the cameras")?;
        }
        for (path, _) in &pieces {
            inputs.spare(path)?;
            if probe || path.is_dir() {
                output_file::check(path)?;
            }
            self.job.stats_path().map_or(Ok(()), |stats| destination::keep_apart(&stats, path, "the image"))?;
        }
        Ok(())
    }
}

impl Job {
    pub(crate) fn stats_path(&self) -> Option<PathBuf> {
        Some(names::filled(self.stats.as_ref()?, "shard", self.farm.shard.map_or(0, |shard| shard.index)))
    }

    pub(super) fn check_stats(&self, inputs: &destination::Inputs, makes_folders: bool) -> Result<()> {
        let Some(path) = self.stats_path() else { return Ok(()) };
        inputs.spare(&path)?;
        if makes_folders {
            destination::make_folder_for(&path)?;
        }
        output_file::check(&path)
    }
}
