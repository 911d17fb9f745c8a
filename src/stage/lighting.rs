//! The studio, the environment and the sun.

use std::str::FromStr;

use glam::{DAffine3, DMat3, DVec3, Vec3};
use hecs::Entity;
use serde::Deserialize;

use super::framing::AZIMUTH;
use super::{Axis, Staging};
use crate::{Bitmap, Emitter, Error, Light, Result, Scene, SphereLayout, SphereMap, Transform};

/// A kind of lighting that every file of a data set gets. Surfaces that glow always do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lighting {
    /// The file's own lights, even if it has none.
    Scene,
    /// The studio in place of the file's lights.
    Studio,
    /// Neither.
    None,
}

impl FromStr for Lighting {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "scene" => Ok(Self::Scene),
            "studio" => Ok(Self::Studio),
            "none" => Ok(Self::None),
            _ => Err(Error::Invalid("expected scene, studio or none".into())),
        }
    }
}

/// A distant light.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sun {
    /// Degrees clockwise from north, as [`Axis::direction`] counts them.
    pub azimuth: f64,
    /// Degrees above the horizon.
    pub elevation: f64,
    /// The irradiance on a surface that faces it.
    #[serde(default = "Sun::daylight")]
    pub color: Vec3,
}

impl Sun {
    /// Bright enough to make white paint about white.
    pub fn new(azimuth: f64, elevation: f64) -> Self {
        Self { azimuth, elevation, color: Self::daylight() }
    }

    fn daylight() -> Vec3 {
        Vec3::new(3.0, 2.85, 2.6)
    }

    pub(crate) fn light(&self, up: Axis) -> Light {
        Light::Distant { direction: -up.direction(self.azimuth, self.elevation).as_vec3(), irradiance: self.color }
    }
}

/// Whether a surface glows to light the scene. One that does so by a texture, or no brighter than white, is a detail.
pub(super) fn has_lamps(scene: &Scene) -> bool {
    scene.world.query::<&Emitter>().iter().any(|glow| glow.texture.is_none() && glow.radiance.max_element() > 1.0)
}

/// Dims a model's lights if they would burn it out, as those in true candelas and lux do.
pub(super) fn tame(scene: &mut Scene) {
    const TOLERATED: f64 = 30.0;
    let lights = scene.entities_with::<&Light>();
    let bounds =
        (!lights.is_empty()).then(|| super::extent::bounds(scene, &super::top_level(scene), DAffine3::IDENTITY));
    let Some([low, high]) = bounds.flatten() else { return };
    let irradiance = |&entity: &Entity| match scene.world.get::<&Light>(entity).as_deref() {
        Ok(Light::Distant { irradiance, .. }) => f64::from(irradiance.max_element()),
        Ok(Light::Point { intensity } | Light::Spot { intensity, .. }) => {
            let position = scene.get::<Transform>(entity).unwrap_or_default().0.translation;
            f64::from(intensity.max_element())
                / position.distance(low.midpoint(high)).max(low.distance(high) / 2.0).powi(2)
        }
        _ => 0.0,
    };
    let total: f64 = lights.iter().map(irradiance).sum();
    for light in scene.world.query_mut::<&mut Light>().into_iter().filter(|_| total > TOLERATED) {
        if let Light::Point { intensity }
        | Light::Spot { intensity, .. }
        | Light::Distant { irradiance: intensity, .. } = light
        {
            *intensity *= (4.0 / total) as f32;
        }
    }
}

pub(super) fn apply(
    scene: &mut Scene,
    staging: &Staging,
    environment: Option<Bitmap>,
    up: Axis,
    is_model: bool,
) -> Result<()> {
    let lights = scene.entities_with::<&Light>();
    let is_dark = lights.is_empty() && !has_lamps(scene);
    for entity in lights {
        let is_replaced = match scene.world.get::<&Light>(entity).as_deref() {
            Ok(Light::Sky { .. } | Light::Environment { .. } | Light::Background { .. }) => environment.is_some(),
            Ok(Light::Distant { .. }) => staging.sun.is_some(),
            _ => false,
        };
        if is_replaced || matches!(staging.lighting, Some(Lighting::Studio | Lighting::None)) {
            scene.remove::<Light>(entity);
        }
    }
    if let Some(sun) = staging.sun {
        scene.spawn((sun.light(up),));
    }
    match environment {
        Some(image) => _ = add_environment(scene, image, Vec3::ONE, up),
        None if staging.lighting.map_or(is_model && is_dark, |lighting| lighting == Lighting::Studio) => {
            add_studio(scene, if staging.sun.is_some() { 0.4 } else { 1.0 }, up)?;
        }
        None => {}
    }
    Ok(())
}

/// Surrounds the scene with a latitude-longitude image, whose middle is north and which is not mirrored.
pub(crate) fn add_environment(scene: &mut Scene, image: Bitmap, radiance: Vec3, up: Axis) -> Entity {
    let map = SphereMap { image: scene.add_bitmap(image), layout: SphereLayout::LatitudeLongitude };
    let clockwise_from_south = DMat3::from_cols(DVec3::NEG_Y, DVec3::NEG_X, DVec3::Z);
    scene.spawn((
        Light::Environment { radiance, map },
        Transform(DAffine3::from_mat3(up.frame() * clockwise_from_south)),
    ))
}

/// A grey dome that darkens towards the floor, with a key, a fill and a rim light around the default camera.
pub(crate) fn add_studio(scene: &mut Scene, brightness: f32, up: Axis) -> Result<Entity> {
    const HEIGHT: u32 = 48;
    // Azimuth from the camera's, elevation, radius in degrees, and radiance.
    const LAMPS: [(f64, f64, f64, [f32; 3]); 3] =
        [(45.0, 45.0, 22.0, [9.0, 8.6, 8.0]), (-65.0, 20.0, 28.0, [1.3, 1.4, 1.6]), (-160.0, 50.0, 16.0, [7.0; 3])];
    let lamps = LAMPS.map(|(azimuth, elevation, radius, color)| {
        (Axis::Z.direction(AZIMUTH + azimuth, elevation), radius.to_radians().cos(), Vec3::from(color))
    });
    let texel = |at: u32| {
        let [column, row] =
            [at % (2 * HEIGHT), at / (2 * HEIGHT)].map(|place| (f64::from(place) + 0.5) / f64::from(HEIGHT));
        let direction = Axis::Z.direction(180.0 * (column - 1.0), 90.0 - 180.0 * row);
        let glow = |&(towards, edge, color): &(DVec3, f64, Vec3)| {
            color * ((direction.dot(towards) - edge) / (1.0 - edge) * 2.5).clamp(0.0, 1.0) as f32
        };
        Vec3::splat(0.3 + 0.17 * direction.z as f32) + lamps.iter().map(glow).sum::<Vec3>()
    };
    let image = Bitmap::from_colors(2 * HEIGHT, HEIGHT, (0..2 * HEIGHT * HEIGHT).map(texel).collect())?;
    Ok(add_environment(scene, image, Vec3::splat(brightness), up))
}
