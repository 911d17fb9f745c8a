//! The parts of radiosity that trace rays: the preprocessor and the viewer.

mod blend;
mod link;
mod probe;
mod view;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use glam::Vec3;
use rayon::prelude::*;

pub(super) use self::view::Viewer;
use super::Batch;
use super::path::Path;
use super::volumes::Surroundings;
use crate::radiosity::{Face, Iteration, Layout, Patch, PatchGrid, Progress};
use crate::sampler::SampleId;
use crate::{Control, Error, Frame, Radiosity, Ray, Result, Settings, Solution, Surface};

/// The viewer sends a shadow ray to each point, spot and distant light, unless there are more than this.
const MAX_SHARP_LIGHTS: usize = 32;
/// About how many rays one task traces together.
const RAYS: usize = 4096;

/// Finds out what each patch is made of, and then what it sees.
pub struct Preprocessor<'f> {
    frame: &'f Frame<'f>,
    settings: Settings,
    solution: Solution,
    /// At the middle of each patch, with the normal on the patch's front.
    surfaces: Vec<Surface>,
    layout: Layout,
}

impl<'f> Preprocessor<'f> {
    pub fn new(frame: &'f Frame<'f>, settings: &Radiosity, mut patches: Vec<Patch>, patch_size: f32) -> Self {
        let sharp_lights = frame.lights.asked.iter().filter(|light| !light.has_extent).count();
        let traces_sharp_lights = (1..=MAX_SHARP_LIGHTS).contains(&sharp_lights) && !frame.lights.has_hidden_emitters();
        let progress = Progress { settings: *settings, patch_size, passes: 0, residual: 1.0, traces_sharp_lights };
        let render_settings = Settings { max_depth: 1, ..Settings::default() };
        let surfaces = probe::surfaces(frame, &render_settings, &mut patches, patch_size);
        let layout = probe::responses(frame, &render_settings, &mut patches, &surfaces, &progress);
        let (grid, (faces, neighbours, outgoing)) = (PatchGrid::new(&patches, patch_size), Default::default());
        let solution = Solution { progress, patches: patches.into(), faces, neighbours, outgoing, grid };
        Self { frame, settings: render_settings, solution, surfaces, layout }
    }

    /// The numbers of patches, of those that are not diffuse, and of their materials.
    pub fn counts(&self) -> (usize, usize, usize) {
        (self.surfaces.len(), self.layout.responses.iter().flatten().count(), self.layout.tables.len())
    }

    pub fn link(mut self, control: &Control) -> Result<(Solution, Iteration)> {
        let hemisphere = self.solution.progress.settings.hemisphere;
        let lengths =
            self.layout.responses.iter().flat_map(|table| [table.map_or(1, |_| hemisphere.cells() as u32); 2]);
        self.layout.starts =
            lengths.chain([0]).scan(0, |end, length| Some(std::mem::replace(end, *end + length))).collect();
        self.find_neighbours();

        let (count, done) = (self.surfaces.len(), AtomicU64::new(0));
        let run_length = (RAYS / (2 * hemisphere.cells() * hemisphere.rays_per_cell())).max(1);
        let firsts = (0..count).into_par_iter().step_by(run_length);
        let gathered = firsts.map_init(
            || (Batch::new(self.frame, &self.settings), blend::Blender::default()),
            |(batch, blender), first| {
                if control.cancel.is_some_and(|cancel| cancel.load(Relaxed)) {
                    return Err(Error::Cancelled);
                }
                let run = first..count.min(first + run_length);
                let done = done.fetch_add(run.len() as u64, Relaxed) + run.len() as u64;
                control.progress.iter().for_each(|progress| progress(done, count as u64));
                Ok(self.gather(batch, blender, run))
            },
        );
        let gathered = gathered.collect::<Result<_>>()?;
        Ok((self.solution, Iteration::new(self.layout, gathered, self.frame.simd())))
    }

    fn find_neighbours(&mut self) {
        let firsts = (0..self.surfaces.len()).into_par_iter().step_by(RAYS / 32);
        let find = |batch: &mut Batch, first: usize| {
            blend::neighbours(batch, &self.solution, first..self.surfaces.len().min(first + RAYS / 32))
        };
        let runs: Vec<(Vec<Face>, Vec<u32>)> =
            firsts.map_init(|| Batch::new(self.frame, &self.settings), find).collect();
        let (mut faces, mut neighbours) = (Vec::new(), Vec::new());
        for (run, listed) in runs {
            faces.extend(
                run.into_iter()
                    .map(|face| Face { neighbours: face.neighbours.map(|at| at + neighbours.len() as u32), ..face }),
            );
            neighbours.extend(listed);
        }
        (self.solution.faces, self.solution.neighbours) = (faces.into(), neighbours.into());
    }
}

impl Batch<'_> {
    /// Empties the batch, for so many samples that do not come from the camera.
    fn restart(&mut self, samples: usize) {
        self.queue.clear();
        self.paths.clear();
        self.differentials.clear();
        self.widths.clear();
        self.radiance.clear();
        self.radiance.resize(samples, glam::Vec3A::ZERO);
        self.surroundings.clear();
        self.surroundings.resize(if self.frame.has_volumes { samples } else { 0 }, Surroundings::all(0));
    }

    /// Adds a path. With a normal, it has left a diffuse surface at which light was sampled.
    fn launch(&mut self, ray: Ray, sample: SampleId, normal: Option<Vec3>) {
        let density = normal.map_or(f32::INFINITY, |normal| normal.dot(ray.direction).max(0.0) * link::RAY_DENSITY);
        let (slot, depth, normal) = (self.paths.len() as u32, normal.is_some().into(), normal.unwrap_or_default());
        self.paths.push(Path { throughput: Vec3::ONE, density, normal, importance: 1.0, sample, slot, depth });
        self.queue.rays.push(ray);
    }
}
