//! One thread's paths, and the buffers that their stages share.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec3A};

use super::detail::Detail;
use super::differentials::Differential;
use super::path::{FREE_DIMENSIONS, Path, RayQueue};
use super::volumes::{Onward, Surroundings};
use crate::accel::{Hits, Ray, Tracer, Visibility};
use crate::frame::Holes;
use crate::material::{Model, Parameters};
use crate::math::lanes::*;
use crate::math::simd::dispatch;
use crate::sampler::{SampleId, Sampler};
use crate::{Frame, Settings, Surface};

/// How many rays of each kind were traced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct RayCounts {
    /// From the camera.
    pub camera: u64,
    /// Reflected or refracted.
    pub bounce: u64,
    /// Towards lights.
    pub shadow: u64,
}

impl std::ops::Add for RayCounts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            camera: self.camera + other.camera,
            bounce: self.bounce + other.bounce,
            shadow: self.shadow + other.shadow,
        }
    }
}

/// Light that a sample gets if a shadow ray is clear.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Promise {
    pub radiance: Vec3,
    pub slot: u32,
}

/// A few thousand paths that go through each stage together. Paths are numbered from 0, afresh after each
/// [`scatter`](Self::scatter).
pub struct Batch<'f> {
    pub(super) frame: &'f Frame<'f>,
    pub(super) settings: &'f Settings,
    pub(super) tracer: Tracer,
    pub(super) queue: RayQueue,
    pub(super) paths: Vec<Path>,
    pub(super) hits: Hits,
    pub(super) surfaces: Vec<Surface>,
    /// The paths that hit nothing, those that hit an emitter and, for each model, those that go on from it.
    pub(super) escaped: Vec<u32>,
    pub(super) on_emitters: Vec<u32>,
    pub(super) by_model: Vec<Vec<u32>>,
    /// Those that wait for the texture stage, and those that go on from a point in a medium.
    pub(super) textured: Vec<u32>,
    pub(super) in_media: Vec<u32>,
    pub(super) details: Vec<Detail>,
    pub(super) unsettled: Vec<u32>,
    /// The frame's rows, then one for each textured hit.
    pub(super) parameters: Vec<Parameters>,
    /// By sample. Each is empty unless the scene needs it.
    pub(super) camera_samples: Vec<[f32; 4]>,
    pub(super) differentials: Vec<Differential>,
    /// That of a sample's last footprint. It is negated until the differential comes to rest.
    pub(super) widths: Vec<f32>,
    pub(super) surroundings: Vec<Surroundings>,
    /// For each path, whether it stopped in a medium. Empty without media.
    pub(super) scatters: Vec<bool>,
    pub(super) onward: [Onward; 2],
    /// Whether a ray from a bounce that is not perfectly sharp only looks for emitters.
    pub(super) stops_after_spreading: bool,
    pub(super) sees_through_media: bool,
    pub(super) next_queue: RayQueue,
    pub(super) next_paths: Vec<Path>,
    pub(super) shadow_queue: RayQueue,
    pub(super) promises: Vec<Promise>,
    pub(super) blocked: Vec<bool>,
    /// For each sample: the light that it has gathered, and its weight in the pixel filter.
    pub(crate) radiance: Vec<Vec3A>,
    pub(crate) filter_weights: Vec<f32>,
    /// Room for the path tracer.
    pub(super) direct: Vec<Vec3A>,
    /// For each sample, how much of the background it hides. Empty unless the background is transparent.
    pub(crate) coverage: Vec<f32>,
    pub(crate) counts: RayCounts,
}

impl<'f> Batch<'f> {
    pub(crate) fn new(frame: &'f Frame<'f>, settings: &'f Settings) -> Self {
        Self {
            frame,
            settings,
            tracer: Tracer::new(frame.simd()),
            queue: RayQueue::default(),
            paths: Vec::new(),
            hits: Hits::default(),
            surfaces: Vec::new(),
            escaped: Vec::new(),
            on_emitters: Vec::new(),
            by_model: vec![Vec::new(); Model::ALL.len()],
            textured: Vec::new(),
            in_media: Vec::new(),
            details: Vec::new(),
            parameters: frame.materials.parameters.clone(),
            camera_samples: Vec::new(),
            differentials: Vec::new(),
            unsettled: Vec::new(),
            widths: Vec::new(),
            surroundings: Vec::new(),
            scatters: Vec::new(),
            onward: Default::default(),
            stops_after_spreading: false,
            sees_through_media: false,
            next_queue: RayQueue::default(),
            next_paths: Vec::new(),
            shadow_queue: RayQueue::default(),
            promises: Vec::new(),
            blocked: Vec::new(),
            radiance: Vec::new(),
            filter_weights: Vec::new(),
            direct: Vec::new(),
            coverage: Vec::new(),
            counts: RayCounts::default(),
        }
    }

    pub(crate) fn steps(&self) -> crate::Steps {
        self.tracer.steps
    }

    /// The scene.
    pub fn frame(&self) -> &'f Frame<'f> {
        self.frame
    }

    /// The ray of each path that has not ended.
    pub fn rays(&self) -> &[Ray] {
        &self.queue.rays
    }

    /// Whether every path has ended.
    pub fn is_empty(&self) -> bool {
        self.queue.rays.is_empty()
    }

    /// Sets up what paths that have just left the camera carry beside their records.
    pub(super) fn start_extras(&mut self, lens: &super::Lens) {
        self.start_differentials(lens);
        self.coverage.clear();
        if self.settings.aovs.contains(crate::Aovs::ALPHA) {
            self.coverage.resize(self.paths.len(), 1.0);
        }
        self.surroundings.clear();
        if self.frame.has_volumes {
            self.surroundings
                .resize(self.paths.len(), Surroundings::all(self.frame.camera_medium(self.settings.camera)));
        }
    }

    /// Makes the rays that shading left the current ones.
    pub(super) fn advance(&mut self) {
        std::mem::swap(&mut self.queue, &mut self.next_queue);
        std::mem::swap(&mut self.paths, &mut self.next_paths);
        self.next_queue.clear();
        self.next_paths.clear();
        self.forget_groups();
    }

    /// Finds what each path's ray hits, and groups the hits by material. Rays pass through interfaces, and a ray that
    /// scatters in a medium hits nothing.
    pub fn trace(&mut self) {
        let from_camera = self.queue.rays.first().is_some_and(|ray| ray.kind().contains(Visibility::CAMERA));
        *(if from_camera { &mut self.counts.camera } else { &mut self.counts.bounce }) += self.queue.rays.len() as u64;
        self.tracer.closest(&self.frame.geometry, &mut Holes(self.frame), self.queue.all(), &mut self.hits);
        if self.frame.has_volumes {
            self.cross_volumes();
        }
        self.forget_groups();
        dispatch!(self.frame.simd(), s => self.group(s));
        if from_camera && !self.coverage.is_empty() {
            for path in self.escaped.drain(..).map(|index| &self.paths[index as usize]) {
                // A medium that has absorbed some of the ray hides that much.
                self.coverage[path.slot as usize] = 1.0 - path.throughput.element_sum() / 3.0;
            }
        }
    }

    pub(super) fn forget_groups(&mut self) {
        self.by_model
            .iter_mut()
            .chain([&mut self.escaped, &mut self.on_emitters, &mut self.textured, &mut self.in_media])
            .for_each(Vec::clear);
    }

    /// The hits that [`trace`](Self::trace) found.
    pub fn hits(&self) -> &Hits {
        &self.hits
    }

    /// The surface that [`trace`](Self::trace) found for a path.
    pub fn surface(&self, path: usize) -> Option<Surface> {
        self.hits.get(path).and(self.surfaces.get(path)).copied()
    }

    /// Adds the radiance that arrives along a path's ray to its pixel.
    pub fn add(&mut self, path: usize, radiance: Vec3) {
        let path = &self.paths[path];
        self.radiance[path.slot as usize] += Vec3A::from(path.throughput * radiance);
    }

    /// Finds whether each of any rays hits anything.
    pub fn occluded(&mut self, rays: &[Ray]) -> &[bool] {
        self.counts.shadow += rays.len() as u64;
        self.tracer.any(&self.frame.geometry, &mut Holes(self.frame), rays.into(), &mut self.blocked);
        &self.blocked
    }

    /// A point in the unit square for each path, stratified within its pixel. Use a new dimension for each purpose.
    pub fn random(&self, dimension: u32) -> Vec<Vec2> {
        let ids: Vec<_> = self.paths.iter().map(|path| path.sample).collect();
        dispatch!(self.frame.simd(), s => squares(s, &ids, FREE_DIMENSIONS | dimension))
    }

    /// Traces the shadow rays that shading left, and adds the light of those that are clear.
    pub(super) fn keep_promises(&mut self) {
        self.counts.shadow += self.shadow_queue.rays.len() as u64;
        self.tracer.any(&self.frame.geometry, &mut Holes(self.frame), self.shadow_queue.all(), &mut self.blocked);
        if self.frame.has_volumes {
            self.dim_promises();
        }
        for (promise, &blocked) in self.promises.drain(..).zip(&self.blocked) {
            self.radiance[promise.slot as usize] += Vec3A::from(promise.radiance) * f32::from(u8::from(!blocked));
        }
        self.shadow_queue.clear();
    }
}

#[simd]
fn squares<S: Simd>(s: S, ids: &[SampleId], dimension: u32) -> Vec<Vec2> {
    let mut points = Vec::with_capacity(ids.len());
    for group in ids.chunks(LANES) {
        let [x, y] = Sampler::new(s, group).square(U::splat(s, dimension));
        points.extend((0..group.len()).map(|lane| Vec2::new(x[lane], y[lane])));
    }
    points
}
