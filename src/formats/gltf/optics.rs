//! Cameras and punctual lights.

use std::f32::consts::FRAC_PI_4;

use glam::Vec3;

use super::document::{self, LightKind};
use crate::{Camera, Error, Falloff, Light, Perspective, Result};

pub fn camera(camera: &document::Camera) -> Result<Camera> {
    if let Some(lens) = &camera.perspective {
        return Ok(Camera::Perspective(Perspective::vertical(lens.yfov.to_degrees())));
    }
    let lens = camera.orthographic.as_ref();
    lens.map(|lens| Camera::orthographic(2.0 * lens.xmag.abs().min(lens.ymag.abs())))
        .ok_or_else(|| Error::Invalid("its camera is neither perspective nor orthographic".into()))
}

/// A candela, a lux and a nit are each one of kadray's units, so lights keep their ratio to emissive surfaces.
pub fn light(light: &document::Light) -> Light {
    let (intensity, direction) = (light.color.unwrap_or(Vec3::ONE) * light.intensity.unwrap_or(1.0), Vec3::NEG_Z);
    match light.kind {
        LightKind::Directional => Light::Distant { direction, irradiance: intensity },
        LightKind::Point => Light::Point { intensity },
        LightKind::Spot => {
            let outer_angle = light.spot.outer_cone_angle.unwrap_or(FRAC_PI_4).to_degrees();
            let inner_angle = light.spot.inner_cone_angle.to_degrees().min(outer_angle);
            Light::Spot { intensity, direction, inner_angle, outer_angle, falloff: Falloff::Square }
        }
    }
}
