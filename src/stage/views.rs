//! Many views of one scene.

use std::f64::consts::{PI, TAU};

use glam::{DAffine3, DVec3};

use super::framing::{self, FILL};
use super::{Framing, Stage, extent, top_level};
use crate::error::ensure;
use crate::sampler::hash64;
use crate::{Result, Scene, Settings, Transform, Viewpoint};

/// Views that are spread evenly over a sphere, or a belt of it. Each range holds its least and its greatest value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    /// How many.
    pub count: u32,
    /// Chooses them.
    pub seed: u64,
    /// Degrees above the horizon.
    pub elevation: [f64; 2],
    /// The distance from the target. `None` is the least from which every direction shows everything.
    pub radius: Option<[f64; 2]>,
    /// Degrees across the shorter side. `None` is the camera's own.
    pub fov: Option<[f64; 2]>,
}

impl Stage {
    /// Views from the [first](Self::viewpoint) on, evenly anticlockwise round the upright axis through the target or
    /// the middle of everything. A camera that kadray places stands back far enough for all of them.
    pub fn orbit(
        &self,
        scene: &mut Scene,
        settings: &Settings,
        framing: Framing,
        count: u32,
    ) -> Result<Vec<Viewpoint>> {
        let (mut framing, up) = (framing.or(self.wishes), self.upright(scene, settings));
        let [low, high] = bounds(scene)?;
        let middle = framing.target.or(self.target).unwrap_or(low.midpoint(high));
        let own = Viewpoint::of(scene, settings);
        framing.target = framing.target.or(own.is_none().then_some(middle));
        let swept = |scene: &mut Scene, take: &mut dyn FnMut(DVec3)| {
            sweep(scene, [low, high], middle, up.frame(), take);
            Ok(())
        };
        let first = framing.viewpoint(scene, own, settings, up, swept)?;
        let turned = |view| {
            let turn = DAffine3::from_axis_angle(up.vector(), TAU * f64::from(view) / f64::from(count));
            let about_middle = DAffine3::from_translation(middle - turn.transform_vector3(middle)) * turn;
            Viewpoint { transform: Transform(about_middle * first.transform.0), ..first }
        };
        Ok((0..count).map(turned).collect())
    }

    /// Views of the target, or of the middle of everything.
    pub fn views(
        &self,
        scene: &mut Scene,
        settings: &Settings,
        framing: Framing,
        spread: &Spread,
    ) -> Result<Vec<Viewpoint>> {
        let (framing, up) = (framing.or(self.wishes), self.upright(scene, settings));
        ensure!(
            spread.elevation.iter().all(|angle| angle.abs() <= 90.0),
            "an elevation must be from -90 to 90 degrees"
        );
        let [low, high] = bounds(scene)?;
        let (target, mut reach) = (framing.target.or(self.target).unwrap_or(low.midpoint(high)), 0.0f64);
        let mut include = |point: DVec3| reach = reach.max(point.distance_squared(target));
        extent::visit_points(scene, &top_level(scene), DAffine3::IDENTITY, &mut include);
        let reach = if reach > 0.0 { reach.sqrt() } else { 1.0 };
        let uniform = |view: u32, purpose: u64| {
            (hash64(hash64(spread.seed) ^ (u64::from(view) << 8 | purpose)) >> 11) as f64 / (1u64 << 53) as f64
        };
        let within = |[least, most]: [f64; 2], share: f64| least + (most - least) * share;
        let own = Viewpoint::of(scene, settings);
        let view = |view: u32| {
            // A Fibonacci spiral, turned and shifted by the seed.
            let share = (f64::from(view) + uniform(0, 0)) / f64::from(spread.count);
            let height = within(spread.elevation.map(|angle| angle.to_radians().sin()), 1.0 - share);
            let azimuth = 360.0 * (uniform(0, 1) + f64::from(view) * (5f64.sqrt() - 1.0) / 2.0).fract();
            let fov = spread.fov.map(|range| within(range, uniform(view, 2)) as f32);
            let lens = if fov.is_some() { Framing { fov, ortho: None, ..framing } } else { framing };
            let camera = lens.camera(own.map(|own| own.camera), settings)?;
            let clear =
                framing::half_angle(&camera).map_or(2.0 * reach, |half| reach / (FILL * half.tan()).atan().sin());
            let radius = spread.radius.map_or(clear, |range| within(range, uniform(view, 3)));
            let position = target + radius * up.direction(azimuth, height.asin().to_degrees());
            let transform = framing::handed_like(framing::look(position, target, up)?, own);
            Ok(Viewpoint { camera, transform, size: (settings.width, settings.height) })
        };
        (0..spread.count).map(view).collect()
    }
}

fn bounds(scene: &mut Scene) -> Result<[DVec3; 2]> {
    scene.refine_shapes()?;
    Ok(extent::bounds(scene, &top_level(scene), DAffine3::IDENTITY).unwrap_or_default())
}

/// Gives points whose hull holds everything, however it is turned about the z axis of a frame.
fn sweep(scene: &Scene, bounds: [DVec3; 2], middle: DVec3, frame: glam::DMat3, take: &mut dyn FnMut(DVec3)) {
    const SLICES: usize = 64;
    const SIDES: u32 = 48;
    let [bottom, top] = bounds.map(|corner| (corner - middle).dot(frame.z_axis));
    let (thickness, mut squared_radii) = ((top - bottom) / SLICES as f64, [None::<f64>; SLICES]);
    extent::visit_points(scene, &top_level(scene), DAffine3::IDENTITY, &mut |point| {
        let local = frame.transpose() * (point - middle);
        let widest = &mut squared_radii[(((local.z - bottom) / thickness) as usize).min(SLICES - 1)];
        *widest = Some(widest.unwrap_or(0.0).max(local.truncate().length_squared()));
    });
    for (slice, squared) in squared_radii.into_iter().enumerate() {
        let Some(radius) = squared.map(|squared| squared.sqrt() / (PI / f64::from(SIDES)).cos()) else { continue };
        for side in 0..SIDES {
            let across = glam::DVec2::from_angle(TAU * f64::from(side) / f64::from(SIDES)) * radius;
            [slice, slice + 1]
                .into_iter()
                .for_each(|edge| take(middle + frame * across.extend(bottom + thickness * edge as f64)));
        }
    }
}
