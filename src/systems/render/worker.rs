//! One thread's share of an image: batches of samples, added up by pixel.

use std::ops::Range;

use glam::{UVec2, Vec2};

use super::layers::{Survey, Surveyor};
use super::tiles::Tiles;
use super::{BATCH_SIZE, Exposure, Shot};
use crate::film::Sum;
use crate::integrator::Lens;
use crate::sampler::SampleId;
use crate::{Aovs, Batch, Frame, Result, Settings};

/// Cuts the samples of some pixels into batches.
pub struct Feeder {
    seed: u64,
    /// Where the crop window starts in the whole picture.
    first_pixel: UVec2,
    samples: Vec<SampleId>,
    centers: Vec<Vec2>,
    runs: Vec<Run>,
}

/// A pixel's place in its tile, and its samples' places in the batch.
pub type Run = (usize, Range<usize>);

impl Feeder {
    pub fn new(settings: &Settings) -> Self {
        let (samples, centers, runs) = Default::default();
        Self { seed: settings.seed, first_pixel: settings.cropped().0, samples, centers, runs }
    }

    /// Starts batch after batch. A pixel's samples come in the order of their numbers, whichever batches they are in.
    pub fn feed(
        &mut self,
        (batch, lens): (&mut Batch, &Lens),
        pixels: &[[u32; 2]],
        numbers: Range<u32>,
        take: &mut dyn FnMut(&mut Batch, &[Run]) -> Result<()>,
    ) -> Result<()> {
        let (Self { seed, first_pixel, samples, centers, runs }, mut pixel, mut index) = (self, 0, numbers.start);
        while pixel < pixels.len() {
            samples.clear();
            centers.clear();
            runs.clear();
            while pixel < pixels.len() && samples.len() < BATCH_SIZE {
                let at = *first_pixel + UVec2::from(pixels[pixel]);
                let count = (numbers.end - index).min((BATCH_SIZE - samples.len()) as u32);
                let first = SampleId::new(*seed, at.into(), 0);
                runs.push((pixel, samples.len()..samples.len() + count as usize));
                samples.extend((index..index + count).map(|index| first.with_index(index)));
                centers.resize(samples.len(), at.as_vec2() + 0.5);
                (pixel, index) =
                    if index + count == numbers.end { (pixel + 1, numbers.start) } else { (pixel, index + count) };
            }
            batch.start(lens, samples, centers);
            take(batch, runs)?;
            batch.frame().check()?;
        }
        Ok(())
    }
}

pub struct Worker<'a> {
    shot: &'a Shot<'a>,
    lens: &'a Lens,
    batch: Batch<'a>,
    feeder: Feeder,
    surveyor: Option<Surveyor<'a>>,
    sums: Vec<Sum>,
}

impl<'a> Worker<'a> {
    pub fn new(frame: &'a Frame, shot: &'a Shot, lens: &'a Lens, survey: &'a Option<Survey>) -> Self {
        let (batch, feeder) = (Batch::new(frame, shot.settings), Feeder::new(shot.settings));
        let surveyor = survey.as_ref().map(|survey| Surveyor::new(frame, survey, lens));
        Self { shot, lens, batch, feeder, surveyor, sums: Vec::new() }
    }

    pub fn run(mut self, tiles: &Tiles) -> Result<Exposure> {
        let mut pixels = Vec::new();
        tiles.advance(0)?;
        while tiles.take(&mut pixels) {
            self.sample(tiles, &pixels)?;
            self.surveyor.as_mut().map(|surveyor| surveyor.measure(&mut self.feeder, &pixels)).transpose()?;
            self.store(tiles, &pixels);
        }
        let batches = [&self.batch].into_iter().chain(self.surveyor.as_ref().map(|surveyor| &surveyor.batch));
        Ok(batches
            .map(|batch| Exposure { rays: batch.counts, steps: batch.steps(), ..Exposure::default() })
            .fold(Exposure::default(), Exposure::then))
    }

    fn sample(&mut self, tiles: &Tiles, pixels: &[[u32; 2]]) -> Result<()> {
        let (&Shot { settings, integrator, first_sample, .. }, sums) = (self.shot, &mut self.sums);
        sums.clear();
        if first_sample > 0 {
            let film = tiles.film();
            sums.extend(pixels.iter().map(|&at| film.sums[tiles.index(at)]));
        }
        sums.resize(pixels.len(), Sum::default());
        self.feeder.feed((&mut self.batch, self.lens), pixels, first_sample..settings.spp, &mut |batch, runs| {
            integrator.integrate(batch);
            settings.sample_limit.into_iter().for_each(|limit| limit.apply(&mut batch.radiance));
            for (pixel, run) in runs {
                let (sum, signs) = (&mut sums[*pixel], &batch.filter_weights[run.clone()]);
                for (radiance, &sign) in batch.radiance[run.clone()].iter().zip(signs) {
                    (sum.radiance, sum.weight) =
                        (sum.radiance + (radiance * sign).as_dvec3(), sum.weight + f64::from(sign));
                }
                for (coverage, sign) in batch.coverage.get(run.clone()).unwrap_or_default().iter().zip(signs) {
                    sum.coverage += f64::from(coverage * sign);
                }
            }
            tiles.advance(batch.radiance.len() as u64)
        })
    }

    fn store(&mut self, tiles: &Tiles, pixels: &[[u32; 2]]) {
        let (settings, film) = (self.shot.settings, &mut **tiles.film());
        let develop = settings.color_matrix.as_dmat3() * f64::from(settings.exposure);
        for (&at, sum) in pixels.iter().zip(&self.sums) {
            let (index, total) = (tiles.index(at), sum.radiance.extend(sum.coverage));
            // With few samples, the negative lobes of a filter can cancel the rest.
            let mean = if sum.weight > 0.0 { total / sum.weight } else { total.abs() / f64::from(settings.spp) };
            (film.image.pixels_mut()[index], film.done[index]) = ((develop * mean.truncate()).as_vec3(), true);
            film.sums.get_mut(index).into_iter().for_each(|stored| *stored = *sum);
            if let Some((Aovs::ALPHA, alpha)) = film.image.layers.first_mut() {
                alpha[index] = (mean.w as f32).clamp(0.0, 1.0).to_bits();
            }
        }
        if let Some(surveyor) = &mut self.surveyor {
            surveyor.store(&mut film.image, pixels.iter().map(|&at| tiles.index(at)));
        }
    }
}
