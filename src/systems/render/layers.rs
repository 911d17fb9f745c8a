//! Fills the layers beside the colour, while a tile's geometry is still in the cache.

use bytemuck::Zeroable;
use glam::{Mat3, Vec3};
use rustc_hash::FxHashSet;

use super::Shot;
use super::worker::Feeder;
use crate::error::ensure;
use crate::film::Legend;
use crate::integrator::{Lens, Sighting};
use crate::{Aovs, Batch, Frame, Image, Integrator, Result, Settings, TraversalCost};

/// The most samples for the cost and for the denoiser's guides. Also those that average the albedo of a mix.
const SAMPLES: u32 = 16;

/// What the threads share.
pub struct Survey {
    layers: Aovs,
    settings: Settings,
    central_lens: Lens,
    /// How many samples the filtered layers get.
    samples: u32,
    turn_normals: Mat3,
}

impl Survey {
    /// `None` if no layer needs rays of its own.
    pub fn new(frame: &Frame, shot: &Shot, lens: &Lens) -> Result<Option<Self>> {
        let (settings, layers) = (shot.settings, shot.settings.layers() - Aovs::ALPHA);
        let has_ids = frame.catalog.is_some() || !layers.intersects(Aovs::IDS);
        ensure!(has_ids, "ids need a frame from Scene::prepare_for, with settings that ask for them");
        Ok((!layers.is_empty() && shot.first_sample == 0).then(|| Self {
            layers,
            // One sample a pixel makes textures average over all of it.
            settings: Settings { spp: 1, max_depth: 1, aovs: Aovs::empty(), ..settings.clone() },
            central_lens: lens.central(),
            samples: if settings.time_limit.is_some() { SAMPLES } else { settings.spp.min(SAMPLES) },
            turn_normals: if settings.has_camera_normals { lens.view.axes().transpose() } else { Mat3::IDENTITY },
        }))
    }
}

#[derive(Clone, Copy, Zeroable)]
struct Record {
    central: Sighting,
    id: u32,
    material: u32,
    cost: f32,
    guides: [Vec3; 2],
}

pub struct Surveyor<'a> {
    survey: &'a Survey,
    lens: &'a Lens,
    pub batch: Batch<'a>,
    sightings: Vec<Sighting>,
    records: Vec<Record>,
    /// The objects and materials that this thread has labelled, and the labels that the film still lacks.
    labelled: [FxHashSet<u32>; 2],
    legend: Legend,
}

impl<'a> Surveyor<'a> {
    pub fn new(frame: &'a Frame, survey: &'a Survey, lens: &'a Lens) -> Self {
        let (sightings, records, labelled, legend) = Default::default();
        Self { survey, lens, batch: Batch::new(frame, &survey.settings), sightings, records, labelled, legend }
    }

    pub fn measure(&mut self, feeder: &mut Feeder, pixels: &[[u32; 2]]) -> Result<()> {
        self.records.clear();
        self.records.resize(pixels.len(), Record::zeroed());
        let (layers, samples) = (self.survey.layers, self.survey.samples);
        if layers.intersects(Aovs::CENTRAL) {
            self.measure_centers(feeder, pixels)?;
        }
        let Self { batch, lens, sightings, records, .. } = self;
        if layers.contains(Aovs::COST) {
            feeder.feed((batch, lens), pixels, 0..samples, &mut |batch, runs| {
                TraversalCost.integrate(batch);
                for (pixel, run) in runs {
                    records[*pixel].cost += batch.radiance[run.clone()].iter().map(|steps| steps.x).sum::<f32>();
                }
                Ok(())
            })?;
        }
        if layers.contains(Aovs::GUIDES) {
            feeder.feed((batch, lens), pixels, 0..samples, &mut |batch, runs| {
                batch.survey(lens, true, sightings);
                for (pixel, run) in runs {
                    let [albedo, normal] = &mut records[*pixel].guides;
                    for sighting in &sightings[run.clone()] {
                        (*albedo, *normal) = (*albedo + sighting.albedo, *normal + sighting.normal);
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn measure_centers(&mut self, feeder: &mut Feeder, pixels: &[[u32; 2]]) -> Result<()> {
        let Self { survey, batch, sightings, records, labelled: [objects, materials], legend, .. } = self;
        let (frame, layers, lens) = (batch.frame(), survey.layers, &survey.central_lens);
        // It divides the size of a batch, so a pixel's samples are all in one.
        let samples = if layers.contains(Aovs::ALBEDO) && frame.materials.has_mixes() { SAMPLES } else { 1 };
        feeder.feed((batch, lens), pixels, 0..samples, &mut |batch, runs| {
            batch.survey(lens, layers.intersects(Aovs::NORMAL | Aovs::ALBEDO), sightings);
            for (pixel, run) in runs.iter().filter(|(_, run)| sightings[run.start].is_hit) {
                let (record, first) = (&mut records[*pixel], sightings[run.start]);
                let albedo = sightings[run.clone()].iter().map(|one| one.albedo).sum::<Vec3>() / samples as f32;
                record.central = Sighting { albedo, normal: survey.turn_normals * first.normal, ..first };
                let Some((catalog, hit)) = frame.catalog.as_ref().zip(batch.hits().get(run.start)) else { continue };
                let (path, material) = (batch.hits().path(hit), frame.materials.entities[first.material as usize]);
                record.id = catalog.object_id(&frame.geometry, hit.entity, path);
                record.material = catalog.material_id(material);
                if layers.contains(Aovs::ID) && objects.insert(record.id) {
                    legend.objects.insert(record.id, catalog.object_label(&frame.geometry, hit.entity, path));
                }
                if layers.contains(Aovs::MATERIAL) && materials.insert(record.material) {
                    legend.materials.insert(record.material, catalog.label(material));
                }
            }
            Ok(())
        })
    }

    pub fn store(&mut self, image: &mut Image, places: impl Iterator<Item = usize> + Clone) {
        let (records, samples) = (self.records.iter().zip(places), self.survey.samples as f32);
        for (aov, words) in &mut image.layers {
            let records = records.clone();
            match *aov {
                Aovs::DEPTH => scatter(words, records, |record| record.central.depth),
                Aovs::DISTANCE => scatter(words, records, |record| record.central.distance),
                Aovs::NORMAL => scatter(words, records, |record| record.central.normal),
                Aovs::POSITION => scatter(words, records, |record| record.central.position),
                Aovs::ALBEDO => scatter(words, records, |record| record.central.albedo),
                Aovs::UV => scatter(words, records, |record| record.central.uv),
                Aovs::ID => scatter(words, records, |record| record.id),
                Aovs::MATERIAL => scatter(words, records, |record| record.material),
                Aovs::COST => scatter(words, records, |record| record.cost / samples),
                Aovs::GUIDES => scatter(words, records, |record| record.guides.map(|sum| sum / samples)),
                _ => {}
            }
        }
        image.legend.extend(std::mem::take(&mut self.legend));
    }
}

fn scatter<'r, T: bytemuck::Pod>(
    words: &mut [u32],
    records: impl Iterator<Item = (&'r Record, usize)>,
    value: impl Fn(&Record) -> T,
) {
    let values: &mut [T] = bytemuck::cast_slice_mut(words);
    records.for_each(|(record, place)| values[place] = value(record));
}
