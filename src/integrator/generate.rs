//! The stage that starts paths at the camera.

use glam::{Vec2, Vec3, Vec3A};

use super::Batch;
use super::path::{PathLanes, RayLanes};
use crate::accel::Visibility;
use crate::camera::View;
use crate::film::FilterTable;
use crate::math::lanes::*;
use crate::math::simd::dispatch;
use crate::sampler::{SampleId, Sampler};
use crate::{Frame, Result, Settings, Viewpoint};

/// The dimensions of the sampler that the camera draws.
const FILM: u32 = 0;
const LENS: u32 = 1;
const TIME: u32 = 2;

/// All that decides where a pixel's rays go.
pub struct Lens {
    pub view: View,
    filter: [FilterTable; 2],
    /// Whether rays are spread over the shutter's interval.
    is_timed: bool,
}

impl Lens {
    pub fn new(frame: &Frame, settings: &Settings, viewpoint: Option<&Viewpoint>) -> Result<Self> {
        let (camera, to_world, motion) = frame.camera(settings.camera, viewpoint)?;
        let view = View::new(&camera, &to_world, motion, Vec2::new(settings.width as f32, settings.height as f32))?;
        let table = |radius| FilterTable::new(settings.filter.kind, radius);
        let (radius, is_timed) = (settings.filter.radius, view.moves() || frame.has_motion());
        let across = table(radius.x)?;
        let down = if radius.y == radius.x { across.clone() } else { table(radius.y)? };
        Ok(Self { view, filter: [across, down], is_timed })
    }

    /// Sends every ray through the centre of its pixel and of the lens, as the shutter opens.
    pub fn central(&self) -> Self {
        Self { view: self.view.pinhole(), filter: [FilterTable::even(0.0), FilterTable::even(0.0)], is_timed: false }
    }
}

impl Batch<'_> {
    /// Starts a path for each sample. `centers` has the middle of each one's pixel.
    pub(crate) fn start(&mut self, lens: &Lens, samples: &[SampleId], centers: &[Vec2]) {
        self.queue.clear();
        self.paths.clear();
        self.camera_samples.clear();
        self.filter_weights.clear();
        self.radiance.clear();
        self.radiance.resize(samples.len(), Vec3A::ZERO);
        self.forget_groups();
        dispatch!(self.frame.simd(), s => self.generate(s, lens, samples, centers));
        self.start_extras(lens);
    }

    #[simd]
    fn generate<S: Simd>(&mut self, s: S, lens: &Lens, samples: &[SampleId], centers: &[Vec2]) {
        let zero = splat(s, 0.0);
        for (samples, centers) in samples.chunks(LANES).zip(centers.chunks(LANES)) {
            let (sampler, mask) = (Sampler::new(s, samples), M::from_bitmask(s, (1 << samples.len()) - 1));
            let [u, v] = sampler.square(U::splat(s, FILM));
            let ((mut x, x_sign), (mut y, y_sign)) = (lens.filter[0].sample(s, u), lens.filter[1].sample(s, v));
            let centers = pairs_to_lanes(s, centers);
            (x, y) = (x + centers.0, y + centers.1);
            let on_lens = if lens.view.has_lens() { sampler.square(U::splat(s, LENS)) } else { [zero; 2] };
            let time = if lens.is_timed { sampler.line(U::splat(s, TIME)) } else { zero };
            let (origin, direction) = lens.view.rays(s, x, y, on_lens, time);
            if self.frame.needs_differentials() {
                push_lanes(&mut self.camera_samples, mask, [V3::new(x, y, on_lens[0]).to_rows(on_lens[1])]);
            }
            // A sample has the 24 bits that a ray's tag keeps.
            let time = (time * 16_777_216.0).to_int::<I<S>>().bitcast::<U<S>>() << 8;
            let path = PathLanes {
                throughput: V3::splat(s, Vec3::ONE),
                density: splat(s, f32::INFINITY),
                normal: V3::zero(s),
                importance: splat(s, 1.0),
                sampler,
                slot: U::load_array(s, [0, 1, 2, 3, 4, 5, 6, 7]) + self.paths.len() as u32,
                depth: U::splat(s, 0),
            };
            path.push(&mut self.paths, mask);
            RayLanes { origin, direction, t_max: splat(s, f32::INFINITY), time }.push(
                &mut self.queue,
                Visibility::CAMERA,
                U::splat(s, 0),
                mask,
            );
            self.filter_weights.extend_from_slice(&(x_sign * y_sign).as_slice()[..samples.len()]);
        }
    }
}
