//! Collecting a scene's lights in world space.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3, Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::analytic::PlacedShape;
use super::beam::{Beam, Profile};
use super::environment::{Environment, Survey};
use super::far::{FarLight, FarLights};
use super::local::LocalLight;
use super::map::{Orientation, mean_over};
use super::sampling::{Asked, Lights};
use super::skin::{Chart, Finish, Skin};
use super::tree::{LightTree, Reach};
use super::{Attenuation, HighlightTint, Light, SphereMap, check_color, point, sphere, triangle};
use crate::accel::Target;
use crate::error::ensure;
use crate::math::{MAX_COORDINATE, luminance};
use crate::sampler::hash64;
use crate::shape::{Mesh, Shape};
use crate::{Bitmap, BitmapId, Error, Result};

/// The share of samples for far lights beside local ones. By power, a sun outside would starve the lamps in a room.
const FAR_SHARE: f32 = 0.5;

/// With more emitters than this, as a glowing mesh has, the Whitted integrator samples one instead of asking each.
const MAX_ASKED_EMITTERS: usize = 64;

/// Names one copy of an emitting shape, by its entity and the instances around it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct EmitterKey(u64);

impl EmitterKey {
    #[inline]
    pub fn new(entity: u32, path: &[u32]) -> Self {
        Self(path.iter().fold(entity.into(), |key, &instance| hash64(key) ^ u64::from(instance)))
    }
}

/// All that decides how a shape emits.
pub struct Glow {
    /// With a constant opacity multiplied in.
    pub radiance: Vec3,
    pub two_sided: bool,
    pub reversed: bool,
    /// Whether some of the rays that meet it pass through.
    pub has_holes: bool,
    /// The typical luminance of its texture.
    pub brightness: f32,
    pub finish: Finish,
    pub nesting: Nesting,
    pub is_self_lit: bool,
    /// Its entity, unless instances may show that more than once.
    pub target: Target,
}

/// The instances around an emitter. Shadow rays are rounded on their way into each.
#[derive(Clone, Copy, Default)]
pub struct Nesting {
    levels: f32,
    /// The distances of their origins from the scene's, added up.
    offsets: f32,
}

impl Nesting {
    pub fn inside(self, to_world: &DAffine3) -> Self {
        Self { levels: self.levels + 1.0, offsets: self.offsets + to_world.translation.length() as f32 }
    }
}

impl Glow {
    fn skin(&self, chart: impl FnOnce() -> Chart) -> Option<Box<Skin>> {
        (self.finish != Finish::default()).then(|| Box::new(Skin { finish: self.finish, chart: chart() }))
    }
}

struct Entry {
    is_self_lit: bool,
    light: LocalLight,
    /// The place in `Lights::by_primitive` that leads to it, if it has a surface.
    place: Option<u32>,
    skin: Option<Box<Skin>>,
    highlight_tint: Vec3,
}

pub struct LightList<'a> {
    bitmaps: &'a [Bitmap],
    surveys: Vec<Arc<Survey>>,
    /// The mean luminance of the images of beams.
    means: FxHashMap<BitmapId, f32>,
    lights: Lights,
    far: Vec<(FarLight, Vec3)>,
    local: Vec<(Entry, Reach)>,
}

impl<'a> LightList<'a> {
    /// Takes over what is still of use from the lights that it will replace.
    pub fn new(bitmaps: &'a [Bitmap], previous: &Lights) -> Self {
        let surveys = previous.far.environments().map(|(environment, _)| environment.survey.clone()).collect();
        let (means, lights, far, local) = Default::default();
        Self { bitmaps, surveys, means, lights, far, local }
    }

    pub fn len(&self) -> usize {
        self.lights.by_primitive.len()
    }

    pub fn add_light(
        &mut self,
        light: &Light,
        attenuation: Option<Attenuation>,
        tint: Option<HighlightTint>,
        to_world: &DAffine3,
    ) -> Result<()> {
        ensure!(to_world.is_finite(), "the transform is not finite");
        attenuation.map(Attenuation::validate).transpose()?;
        let (tint, first) = (tint.map_or(Vec3::ONE, |tint| tint.0), self.local.len());
        check_color(tint)?;
        match *light {
            Light::Point { intensity } if attenuation.is_some() => {
                let place = DAffine3::from_translation(to_world.translation);
                self.add_beam(intensity, Profile::Even, attenuation, &place)?;
            }
            Light::Point { intensity } => {
                check_color(intensity)?;
                self.push(point::describe(to_world.translation.as_vec3(), intensity), None, None);
            }
            Light::Spot { intensity, direction, inner_angle, outer_angle, falloff } => {
                let profile = Profile::cone(direction, inner_angle, outer_angle, falloff)?;
                self.add_beam(intensity, profile, attenuation, to_world)?;
            }
            Light::Projector { intensity, image, fov, smooth } => {
                let profile = Profile::slide(image, self.bitmap(image)?, fov, smooth)?;
                self.add_beam(intensity, profile, attenuation, to_world)?;
            }
            Light::Goniometric { intensity, map } => {
                self.add_beam(intensity, Profile::Map(map), attenuation, to_world)?;
            }
            Light::Distant { direction, irradiance } => {
                check_color(irradiance)?;
                let towards = -to_world.transform_vector3(direction.as_dvec3()).normalize().as_vec3();
                ensure!(towards.is_finite(), "a distant light needs a direction");
                self.far.push((FarLight::Distant { towards, irradiance }, tint));
            }
            Light::Sky { radiance } => {
                check_color(radiance)?;
                self.lights.sky += radiance;
            }
            Light::Environment { radiance, map } => {
                check_color(radiance)?;
                let (orientation, survey) = (Orientation::new(to_world)?, self.survey(map)?);
                self.far.push((FarLight::Environment(Environment { radiance, orientation, survey }), tint));
            }
            Light::Ambient { radiance } => {
                check_color(radiance)?;
                match attenuation {
                    Some(fade) => self.lights.fading_ambient.push((to_world.translation.as_vec3(), radiance, fade)),
                    None => self.lights.ambient += radiance,
                }
            }
            Light::Background { radiance } => {
                check_color(radiance)?;
                self.lights.background += radiance;
            }
        }
        self.local[first..].iter_mut().for_each(|(entry, _)| entry.highlight_tint = tint);
        Ok(())
    }

    fn bitmap(&self, id: BitmapId) -> Result<&'a Bitmap> {
        self.bitmaps.get(id.0 as usize).ok_or_else(|| Error::Invalid("a light's image is not in the scene".into()))
    }

    fn survey(&mut self, map: SphereMap) -> Result<Arc<Survey>> {
        if let Some(survey) = self.surveys.iter().find(|survey| survey.map == map) {
            return Ok(survey.clone());
        }
        let survey = Arc::new(Survey::new(map, self.bitmap(map.image)?)?);
        self.surveys.push(survey.clone());
        Ok(survey)
    }

    fn add_beam(
        &mut self,
        intensity: Vec3,
        profile: Profile,
        attenuation: Option<Attenuation>,
        place: &DAffine3,
    ) -> Result<()> {
        check_color(intensity)?;
        let mut brightness = 1.0;
        if let Profile::Slide { image, .. } | Profile::Map(SphereMap { image, .. }) = profile {
            let bitmap = self.bitmap(image)?;
            let mean = || mean_over(bitmap, |color, _, _| luminance(color)) as f32;
            brightness = *self.means.entry(image).or_insert_with(mean);
            ensure!(brightness.is_finite(), "a light's image has a texel that is not finite");
        }
        let (beam, row) =
            (Beam { orientation: Orientation::new(place)?, profile, attenuation }, self.lights.beams.len() as u32);
        self.push(point::describe_beam(place.translation.as_vec3(), intensity, &beam, row, brightness), None, None);
        self.lights.beams.push(beam);
        Ok(())
    }

    pub fn add_mesh(&mut self, key: EmitterKey, mesh: &Mesh, glow: &Glow, to_world: &DAffine3) {
        let (first, earlier) = (self.reserve(key, mesh.triangle_count()), self.local.len());
        let to_normal = crate::math::normal_matrix(&to_world.matrix3) * if glow.reversed { -1.0 } else { 1.0 };
        for (place, index) in (first..).zip(0..mesh.triangle_count() as u32) {
            let [a, b, c] = mesh.at_corners(mesh.positions(), index).unwrap_or_default().map(Vec3::as_dvec3);
            let front = mesh
                .at_corners(mesh.normals(), index)
                .and_then(|normals| normals.into_iter().map(Vec3::as_dvec3).sum::<DVec3>().try_normalize());
            let front = (to_normal * front.unwrap_or((b - a).cross(c - a))).normalize_or_zero().as_vec3();
            let corners = [a, b, c].map(|corner| to_world.transform_point3(corner).as_vec3());
            if let Some((light, reach)) = triangle::describe(corners, front, glow.radiance, glow.two_sided) {
                let skin = glow.skin(|| Chart::Triangle {
                    uvs: mesh.at_corners(mesh.uvs(), index).unwrap_or([Vec2::ZERO, Vec2::X, Vec2::ONE]),
                    values: mesh.vertex_values(index).map(Box::new),
                });
                self.push_surface((light, reach), glow, place, skin);
            }
        }
        let triangles = &mut self.local[earlier..];
        if triangles.iter().all(|(entry, _)| triangle::lies_in_plane_of(&entry.light, &triangles[0].0.light)) {
            triangles.iter_mut().for_each(|(entry, _)| entry.light.detail = glow.target.0);
        }
    }

    pub fn add_analytic(&mut self, key: EmitterKey, shape: &Shape, glow: &Glow, to_world: &DAffine3) {
        let side = match (glow.two_sided, glow.reversed) {
            (true, _) => 0.0,
            (false, true) => -1.0,
            (false, false) => 1.0,
        };
        let metric = to_world.matrix3.transpose() * to_world.matrix3;
        let keeps_angles = (metric / metric.x_axis.x).abs_diff_eq(DMat3::IDENTITY, 1e-6);
        let mut store = || {
            self.lights.shapes.push(PlacedShape::new(*shape, *to_world));
            self.lights.shapes.len() as u32 - 1
        };
        let ((light, reach), skin) = match shape {
            // Sampling its cone gives only the nearer side, and holes let the farther one show.
            Shape::Sphere(ball) if keeps_angles && ball.is_whole() && !glow.has_holes => {
                let radius = ball.radius.abs() * metric.x_axis.x.sqrt() as f32;
                let light = sphere::describe(to_world.translation.as_vec3(), radius, glow.radiance, side);
                (light, glow.skin(|| Chart::Shape(store())))
            }
            _ => {
                let row = store();
                (self.lights.shapes[row as usize].describe(row, glow.radiance, side), glow.skin(|| Chart::Shape(row)))
            }
        };
        let place = self.reserve(key, 1);
        self.push_surface((light, reach), glow, place, skin);
    }

    fn push_surface(&mut self, (light, reach): (LocalLight, Reach), glow: &Glow, place: u32, skin: Option<Box<Skin>>) {
        let extent = reach.bounds.min.abs().max(reach.bounds.max.abs()).length();
        // Only a damaged pack has anything so far out.
        if extent.is_nan() || extent > 4.0 * MAX_COORDINATE {
            return;
        }
        let error = light.error + 4.0 * f32::EPSILON * (glow.nesting.offsets + glow.nesting.levels * extent);
        let before = self.local.len();
        self.push((LocalLight { error, ..light }, reach.times(glow.brightness)), Some(place), skin);
        self.local[before..].iter_mut().for_each(|(entry, _)| entry.is_self_lit = glow.is_self_lit);
    }

    fn reserve(&mut self, key: EmitterKey, primitives: usize) -> u32 {
        let first = self.len();
        self.lights.emitters.insert(key, first as u32);
        self.lights.by_primitive.resize(first + primitives, Lights::UNLISTED);
        first as u32
    }

    fn push(&mut self, (light, reach): (LocalLight, Reach), place: Option<u32>, skin: Option<Box<Skin>>) {
        if reach.strength > 0.0 && light.color != Vec3::ZERO {
            self.local.push((Entry { light, place, skin, highlight_tint: Vec3::ONE, is_self_lit: false }, reach));
        }
    }

    pub fn finish(mut self) -> Lights {
        let (far, tints): (Vec<_>, Vec<_>) = self.far.into_iter().filter(|(light, _)| light.strength() > 0.0).unzip();
        for (index, (light, highlight_tint)) in (0..).zip(far.iter().zip(tints)) {
            self.lights.asked.push(Asked {
                index,
                highlight_tint,
                has_extent: matches!(light, FarLight::Environment(_)),
            });
        }
        self.lights.far = FarLights::new(far, if self.local.is_empty() { 1.0 } else { FAR_SHARE });
        let emitters = self.local.iter().filter(|(entry, _)| entry.place.is_some() && !entry.is_self_lit).count();
        self.lights.has_unasked = emitters > MAX_ASKED_EMITTERS;
        self.lights.tree = LightTree::build(&mut self.local);
        let any_skin = self.local.iter().any(|(entry, _)| entry.skin.is_some());
        for (index, (Entry { light, place, skin, highlight_tint, is_self_lit }, _)) in (0..).zip(self.local) {
            if place.is_none() || !self.lights.has_unasked && !is_self_lit {
                let index = self.lights.len() as u32;
                self.lights.asked.push(Asked { index, highlight_tint, has_extent: place.is_some() });
            }
            self.lights.local.push(light);
            self.lights.skins.extend(any_skin.then_some(skin));
            if let Some(place) = place {
                self.lights.by_primitive[place as usize] = index;
            }
        }
        self.lights
    }
}
