//! Integrators, and the stages that they run over batches of paths.

mod ambient;
mod batch;
mod detail;
mod differentials;
mod emission;
mod generate;
mod group;
mod occlusion;
mod path;
mod radiosity;
mod relief;
mod roulette;
mod shade;
mod survey;
mod texturing;
mod volumes;
mod whitted;

use glam::Vec3A;

pub use self::batch::{Batch, RayCounts};
pub(crate) use self::generate::Lens;
pub(crate) use self::radiosity::Preprocessor;
pub(crate) use self::survey::Sighting;

use crate::Method;
use crate::frame::Holes;

/// Together with those of one more bounce, they still fit a stream.
const ENOUGH_SHADOWS: usize = 1536;

/// A way to turn camera rays into colours.
pub trait Integrator: Sync {
    /// Gets a batch of paths that have just left the camera, and adds to each what it sees.
    fn integrate(&self, batch: &mut Batch);
}

/// The default integrator: a path tracer with light sampling, multiple importance sampling and Russian roulette.
#[derive(Clone, Copy, Debug, Default)]
pub struct PathTracer;

impl Integrator for PathTracer {
    fn integrate(&self, batch: &mut Batch) {
        // Shadow rays wait for a full stream. Their light has a sum of its own, so it is the same whenever they go.
        let mut direct = std::mem::take(&mut batch.direct);
        direct.resize(batch.radiance.len(), Vec3A::ZERO);
        // Media are known only at the last vertex, and a second shadow ray for each path would not fit.
        let is_hurried = batch.frame.has_volumes || batch.frame.shadows_differ;
        while !batch.is_empty() {
            batch.trace();
            batch.add_emission();
            batch.shade_all();
            if is_hurried || batch.next_paths.is_empty() || batch.promises.len() >= ENOUGH_SHADOWS {
                std::mem::swap(&mut batch.radiance, &mut direct);
                batch.keep_promises();
                std::mem::swap(&mut batch.radiance, &mut direct);
            }
            batch.advance();
        }
        batch.radiance.iter_mut().zip(direct.drain(..)).for_each(|(radiance, direct)| *radiance += direct);
        batch.direct = direct;
    }
}

/// Measures instead of lighting: each pixel is the number of nodes, cells, leaves, shapes and instances that a camera
/// ray steps through by itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct TraversalCost;

impl Integrator for TraversalCost {
    fn integrate(&self, batch: &mut Batch) {
        batch.tracer.costs = Some(Vec::new());
        let (geometry, holes) = (&batch.frame.geometry, &mut Holes(batch.frame));
        batch.tracer.closest(geometry, holes, batch.queue.rays[..].into(), &mut batch.hits);
        for (path, cost) in batch.tracer.costs.take().into_iter().flatten().enumerate() {
            batch.add(path, glam::Vec3::splat(cost as f32));
        }
    }
}

/// Radiosity shows nothing until the scene has been [solved](crate::Scene::solve_radiosity).
impl Integrator for Method {
    fn integrate(&self, batch: &mut Batch) {
        batch.stops_after_spreading = *self == Self::Direct;
        match *self {
            Self::Path | Self::Direct => PathTracer.integrate(batch),
            Self::Whitted => batch.run_whitted(None),
            Self::Radiosity(_) => batch.frame.radiosity.into_iter().for_each(|solution| solution.integrate(batch)),
            Self::AmbientOcclusion { distance, brightness } => batch.run_occlusion(distance, brightness),
        }
    }
}
