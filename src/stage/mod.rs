//! Placing, framing and lighting what a file leaves open, or what its user wants otherwise.

mod axis;
pub(crate) mod extent;
mod framing;
pub(crate) mod lighting;
mod views;

use std::path::PathBuf;

use glam::{DAffine3, DVec3};
use hecs::{Entity, Or, Without};
use serde::{Deserialize, Serialize};

pub use self::axis::Axis;
pub use self::framing::Framing;
pub(crate) use self::lighting::add_environment;
pub use self::lighting::{Lighting, Sun};
pub use self::views::Spread;
use crate::error::ensure;
use crate::{
    Animate, Bitmap, Camera, Instance, InstanceArray, Light, Medium, Parent, Result, Scene, Settings, Shape, Transform,
    Viewpoint,
};

/// How to present a file. The default frames and lights a model, and leaves a scene as it is.
#[derive(Clone, Debug, Default)]
pub struct Staging {
    /// Which of a model's axes is up. The model is turned so that this becomes z. A scene is not turned; for it this
    /// only orients the camera, the sun and the environment that are given here.
    pub up: Option<Axis>,
    /// Whether to fit a model into the cube from -0.5 to 0.5.
    pub normalize: bool,
    /// The camera. What is left out is the file's own, or is chosen so that everything shows.
    pub framing: Framing,
    /// The image's size, if not the file's.
    pub size: Option<(u32, u32)>,
    /// The stretch of an animation, in seconds, that must stay in the picture.
    pub seconds: Option<[f64; 2]>,
    /// `None` takes the file's lights, or the studio if a model has none.
    pub lighting: Option<Lighting>,
    /// A latitude-longitude image that replaces the sky or the studio.
    pub environment: Option<PathBuf>,
    /// Replaces distant lights.
    pub sun: Option<Sun>,
}

/// What [`Staging::normalize`] did: a point, once turned upright, went to `point * scale + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Normalization {
    /// The factor.
    pub scale: f64,
    /// What was added then.
    pub offset: DVec3,
}

/// The component of a shape that a camera need not take in whole, such as the ground.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Backdrop;

impl Backdrop {
    /// How many times as wide the ground is as what stands on it. Radiosity solves only its middle.
    pub const WIDTH: f64 = 200.0;
}

/// How a scene stands, and how it moves.
#[derive(Default)]
pub struct Stage {
    /// The axis that is up, if the file's format or its user says.
    pub up: Option<Axis>,
    /// How the model was fitted, if it was.
    pub normalization: Option<Normalization>,
    pub(crate) animation: Option<Box<dyn Animate>>,
    /// What has been applied to all of a model.
    pub(crate) root: DAffine3,
    /// The camera that the file wishes for, if it is no entity.
    pub(crate) wishes: Framing,
    /// What the scene's camera was aimed at, if that is known.
    pub(crate) target: Option<DVec3>,
    /// Whether the file need have no camera and no lights.
    pub(crate) is_model: bool,
}

impl Stage {
    /// The length of the animation in seconds, if there is one.
    pub fn duration(&self) -> Option<f64> {
        self.animation.as_ref().map(|animation| animation.duration())
    }

    /// Moves the scene to a time of its animation, if it has one.
    pub fn pose(&mut self, scene: &mut Scene, seconds: f64) -> Result<()> {
        self.animation.as_mut().map_or(Ok(()), |animation| animation.pose(scene, seconds, self.root))
    }

    /// Turns a model upright and fits it, as far as that is asked for.
    pub(crate) fn place_model(&mut self, scene: &mut Scene, roots: &[Entity], staging: &Staging) -> Result<()> {
        if staging.lighting.is_none() {
            lighting::tame(scene);
        }
        if let Some(up) = staging.up {
            (self.root, self.up) = (DAffine3::from_mat3(up.frame().transpose()), Some(Axis::Z));
        }
        if staging.normalize {
            let [low, high] = extent::bounds(scene, roots, self.root).unwrap_or_default();
            let scale = (high - low).max_element().recip();
            ensure!(scale.is_finite(), "the model has no size, so it cannot be normalized");
            let offset = -scale * low.midpoint(high);
            self.root = DAffine3 { matrix3: self.root.matrix3 * scale, translation: offset };
            self.normalization = Some(Normalization { scale, offset });
            keep_the_look(scene, scale as f32);
        }
        for &root in roots.iter().filter(|_| self.root != DAffine3::IDENTITY) {
            scene.set(root, Transform(self.root * scene.get::<Transform>(root).unwrap_or_default().0))?;
        }
        Ok(())
    }

    /// The axis that is up: the file's, or else that nearest to its camera's.
    pub(crate) fn upright(&self, scene: &Scene, settings: &Settings) -> Axis {
        let of_camera = || Some(Axis::nearest(Viewpoint::of(scene, settings)?.transform.0.matrix3.y_axis));
        self.up.or_else(of_camera).unwrap_or_default()
    }

    pub(crate) fn light(
        &mut self,
        scene: &mut Scene,
        settings: &Settings,
        staging: &Staging,
        sky: Option<Bitmap>,
    ) -> Result<()> {
        self.up = self.up.or(staging.up);
        lighting::apply(scene, staging, sky, self.upright(scene, settings), self.is_model)
    }

    /// The scene's camera as these wishes change it, or else one that shows everything throughout a stretch of its
    /// animation. The scene keeps its own.
    pub fn viewpoint(
        &mut self,
        scene: &mut Scene,
        settings: &Settings,
        framing: Framing,
        seconds: Option<[f64; 2]>,
    ) -> Result<Viewpoint> {
        let (framing, up, own) =
            (framing.or(self.wishes), self.upright(scene, settings), Viewpoint::of(scene, settings));
        let points = |scene: &mut Scene, take: &mut dyn FnMut(DVec3)| self.visit_poses(scene, seconds, take);
        framing.viewpoint(scene, own, settings, up, points)
    }

    /// Gives the scene the camera that is asked for, if one is or a model has none.
    pub(crate) fn frame(&mut self, scene: &mut Scene, settings: &mut Settings, staging: &Staging) -> Result<()> {
        (settings.width, settings.height) = staging.size.unwrap_or((settings.width, settings.height));
        let (own, framing) = (scene.camera_of(settings), staging.framing.or(self.wishes));
        if framing == Framing::default() && (own.is_some() || !self.is_model) {
            return Ok(());
        }
        let viewpoint = self.viewpoint(scene, settings, framing, staging.seconds)?;
        (self.wishes, self.target) = (Framing::default(), framing.target.or(self.target));
        if let Some(old) = own.filter(|_| framing.moves()) {
            // An animation would take the old entity back to its own path.
            scene.remove::<Camera>(old);
            let moved = scene.spawn((viewpoint.camera,));
            scene.put(moved, scene.get::<crate::Media>(old));
            settings.camera = Some(moved);
        }
        viewpoint.apply(scene, settings)
    }

    fn visit_poses(&mut self, scene: &mut Scene, seconds: Option<[f64; 2]>, take: &mut dyn FnMut(DVec3)) -> Result<()> {
        const POSES: u32 = 24;
        scene.refine_shapes()?;
        let span = seconds.filter(|_| self.animation.is_some());
        for step in 0..span.map_or(1, |[first, last]| if first < last { POSES } else { 1 }) {
            if let Some([first, last]) = span {
                self.pose(scene, last + (first - last) * f64::from(step) / f64::from(POSES - 1))?;
            }
            extent::visit_points(scene, &top_level(scene), DAffine3::IDENTITY, take);
        }
        Ok(())
    }
}

/// The shapes, instances and arrays that are in no prototype, and no backdrop.
pub(crate) fn top_level(scene: &Scene) -> Vec<Entity> {
    scene.entities_with::<Without<Or<&Shape, Or<&Instance, &InstanceArray>>, Or<&Parent, &Backdrop>>>()
}

/// Changes the lights and media of a model that is being scaled, so that its picture stays the same.
fn keep_the_look(scene: &mut Scene, scale: f32) {
    for light in scene.world.query_mut::<&mut Light>() {
        if let Light::Point { intensity } | Light::Spot { intensity, .. } = light {
            *intensity *= scale * scale;
        }
    }
    for medium in scene.world.query_mut::<&mut Medium>() {
        (medium.absorption, medium.scattering) = (medium.absorption / scale, medium.scattering / scale);
    }
}
