//! The render system: shares the tiles of an image among threads, which run an integrator over batches of samples.

mod layers;
mod tiles;
mod timed;
mod worker;

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use rayon::prelude::*;

use self::tiles::Tiles;
use self::worker::Worker;
use crate::film::{Film, Shard, denoise};
use crate::integrator::Lens;
use crate::{Frame, Image, Integrator, RayCounts, Result, Scene, Settings, Steps, Viewpoint};

/// Paths in a batch. Their buffers share the second-level cache with the trees.
const BATCH_SIZE: usize = 2048;

/// Ways to follow and to stop a render.
#[derive(Clone, Copy, Default)]
pub struct Control<'a> {
    /// Called from the worker threads with the samples done and their total.
    pub progress: Option<&'a (dyn Fn(u64, u64) + Sync)>,
    /// Once this is set, the render soon ends with [`Error::Cancelled`](crate::Error::Cancelled).
    pub cancel: Option<&'a AtomicBool>,
}

/// A picture and the work that went into it.
#[derive(Clone, Debug)]
pub struct Rendered {
    /// The picture.
    pub image: Image,
    /// The rays traced.
    pub rays: RayCounts,
    /// The paths started.
    pub samples: u64,
}

/// What is to be put on a film.
#[derive(Clone, Copy)]
pub(crate) struct Shot<'a> {
    pub settings: &'a Settings,
    pub integrator: &'a dyn Integrator,
    /// In place of the scene's camera.
    pub viewpoint: Option<&'a Viewpoint>,
    pub shard: Shard,
    /// Those before it are in the film's sums.
    pub first_sample: u32,
    /// Whether other images are under way to keep the threads busy.
    pub has_company: bool,
    /// No tile is begun after so long.
    pub pause_after: Option<Duration>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Exposure {
    pub rays: RayCounts,
    pub steps: Steps,
    pub samples: u64,
    /// What each pixel has by the end.
    pub spp: u32,
    pub is_paused: bool,
}

impl Exposure {
    pub fn then(self, later: Self) -> Self {
        Self {
            rays: self.rays + later.rays,
            steps: self.steps + later.steps,
            samples: self.samples + later.samples,
            ..later
        }
    }
}

impl Scene {
    /// Builds what is out of date and renders an image, on the current rayon pool.
    pub fn render(&mut self, settings: &Settings) -> Result<Image> {
        settings.validate()?;
        if let crate::Method::Radiosity(radiosity) = &settings.integrator {
            self.solve_radiosity(radiosity, crate::Watch::default())?;
        }
        Ok(self.prepare_for(settings)?.render_with(settings, &settings.integrator, &Control::default())?.image)
    }
}

impl Frame<'_> {
    /// Renders an image with any integrator, on the current rayon pool.
    pub fn render_with(&self, settings: &Settings, integrator: &dyn Integrator, control: &Control) -> Result<Rendered> {
        self.render(&Shot { integrator, ..Shot::new(settings) }, control)
    }

    /// Renders an image of the viewpoint's size from there. Several threads may do so at once.
    pub fn render_view(&self, settings: &Settings, viewpoint: &Viewpoint, control: &Control) -> Result<Rendered> {
        self.render(&Shot { viewpoint: Some(viewpoint), ..Shot::new(&viewpoint.sized(settings)) }, control)
    }

    fn render(&self, shot: &Shot, control: &Control) -> Result<Rendered> {
        if shot.settings.denoise {
            denoise::ensure_available()?;
        }
        let mut film = Film::new(shot.settings)?;
        let Exposure { rays, samples, .. } = self.expose(shot, &mut film, control)?;
        Ok(Rendered { image: film.develop()?, rays, samples })
    }

    /// Renders the shard's pixels that the film lacks. Whatever ends it, the film keeps those that were finished.
    pub(crate) fn expose(&self, shot: &Shot, film: &mut Film, control: &Control) -> Result<Exposure> {
        match shot.settings.time_limit {
            Some(limit) => self.expose_for(limit, shot, film, control),
            None => self.expose_once(shot, film, control),
        }
    }

    fn expose_once(&self, shot: &Shot, film: &mut Film, control: &Control) -> Result<Exposure> {
        let lens = Lens::new(self, shot.settings, shot.viewpoint)?;
        let (threads, survey) = (shot.useful_threads(), layers::Survey::new(self, shot, &lens)?);
        let tiles = Tiles::new(shot, film, control, threads);
        let work = |_| Worker::new(self, shot, &lens, &survey).run(&tiles);
        let counts = (0..threads).into_par_iter().with_max_len(1).map(work).collect::<Result<Vec<_>>>()?;
        Ok(tiles.finish(counts.into_iter().fold(Exposure::default(), Exposure::then)))
    }
}

impl<'a> Shot<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            integrator: &settings.integrator,
            viewpoint: None,
            shard: Shard::WHOLE,
            first_sample: 0,
            has_company: false,
            pause_after: None,
        }
    }

    /// A thread is worth setting up for a few batches, or for much less if it would otherwise be idle.
    pub fn useful_threads(&self) -> usize {
        let samples =
            self.settings.cropped().1.as_u64vec2().element_product() * u64::from(self.settings.spp - self.first_sample);
        let least = if self.has_company { 2 * BATCH_SIZE as u64 } else { 64 };
        (samples / least).clamp(1, rayon::current_num_threads() as u64) as usize
    }
}
