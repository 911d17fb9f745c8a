//! How surfaces scatter light: the material components, and their scattering functions eight lanes wide.
//!
//! Directions are in the shading frame, of unit length, and point away from the surface. The frame is turned so that
//! `wo`, the way back along the path, has a positive z.

mod choice;
mod classic;
mod coat;
mod coated_conductor;
mod coated_diffuse;
mod conductor;
mod dielectric;
mod diffuse;
mod fresnel;
mod highlight;
mod microfacet;
mod mirror;
mod plastic;
mod principled;
mod recipe;
mod rough_diffuse;
mod scattering;
mod sum;
#[cfg(test)]
pub(crate) mod tests;
mod thin_dielectric;
mod translucent;
mod unlit;
mod varnished;

use glam::Vec3;
use hecs::Entity;
use serde::{Deserialize, Serialize};

pub use self::classic::{Classic, Fresnel};
pub use self::coat::Coat;
pub use self::coated_conductor::CoatedConductor;
pub use self::coated_diffuse::CoatedDiffuse;
pub use self::conductor::{Conductor, ConductorColor};
pub use self::dielectric::Dielectric;
pub use self::diffuse::Diffuse;
pub use self::highlight::Highlight;
pub use self::microfacet::Roughness;
pub use self::mirror::Mirror;
pub use self::plastic::Plastic;
pub use self::principled::Principled;
use self::recipe::check;
pub(crate) use self::recipe::{Parameters, Recipe, Traits, share, tint};
pub use self::rough_diffuse::RoughDiffuse;
pub(crate) use self::scattering::{Response, Scatter, Scattering};
pub use self::thin_dielectric::ThinDielectric;
pub use self::translucent::Translucent;
pub use self::unlit::Unlit;
pub use self::varnished::Varnished;
use crate::math::lanes::*;
use crate::math::warp::Square;
use crate::{Input, Result};

/// A blend of two material entities. Each hit takes one of them at random.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mix {
    /// The two materials, which may be mixes too.
    pub materials: [Entity; 2],
    /// The weight of the second in each channel, from 0 to 1. The first has the rest.
    pub amount: Input,
}

/// A component beside a [`Material`] that tilts the shading normal.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Relief {
    /// A height along the normal.
    Bump(Input),
    /// The same, but a matte slope that faces away from a light is lit as if it faced it, so steep bumps stay bright.
    SoftBump(Input),
    /// A texture of normals in the tangent frame, with each coordinate mapped from -1..1 to 0..1.
    NormalMap(Entity),
    /// The same, but y follows the mesh's [handedness](crate::Mesh::with_handedness), so the map may lie mirrored.
    /// A slope so steep that it would reflect into the surface is flattened.
    OrientedNormalMap {
        /// The normals.
        texture: Entity,
        /// The factors of their x and y.
        scale: glam::Vec2,
    },
}

/// Lists every material once: its component, and the module with its `Lanes` and their `load`.
macro_rules! materials {
    ($($(#[$doc:meta])* $name:ident => $module:ident,)+) => {
        /// The component that makes an entity a material. Shapes name it with [`MaterialRef`](crate::MaterialRef).
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub enum Material {
            $($(#[$doc])* $name($name),)+
            /// A blend of two other materials.
            Mix(Mix),
            /// No surface at all: only the boundary between two media.
            Interface,
        }

        /// A kind of material. Hits are grouped by it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Model {
            $($name,)+
        }

        impl Model {
            pub const ALL: &[Self] = &[$(Self::$name,)+];
        }

        impl Material {
            pub(crate) fn compile(&self) -> Result<Recipe> {
                match self {
                    $(Self::$name(material) => {
                        material.compile().map(|(inputs, traits)| Recipe::Lobes { model: Model::$name, inputs, traits })
                    })+
                    &Self::Mix(Mix { materials, amount }) => Ok(Recipe::Mix { materials, amount: check("amount", amount)? }),
                    Self::Interface => Ok(Recipe::Interface),
                }
            }
        }

        /// Eight scattering functions of one model.
        pub(crate) enum Bsdf<S: Simd> {
            $($name($module::Lanes<S>),)+
        }

        impl<S: Simd> Bsdf<S> {
            /// `front` marks the lanes in which `wo` is on the front of the surface.
            #[inline(always)]
            pub fn load(model: Model, rows: &Rows<S, Parameters>, front: M<S>) -> Self {
                match model {
                    $(Model::$name => Self::$name($module::load(rows, front)),)+
                }
            }

            #[inline(always)]
            pub fn transmits(&self) -> M<S> {
                match self {
                    $(Self::$name(lanes) => lanes.transmits(),)+
                }
            }

            #[inline(always)]
            pub fn spreads(&self) -> M<S> {
                match self {
                    $(Self::$name(lanes) => lanes.spreads(),)+
                }
            }

            #[inline(always)]
            pub fn eval(&self, wo: V3<S>, wi: V3<S>) -> Response<S> {
                match self {
                    $(Self::$name(lanes) => lanes.eval(wo, wi),)+
                }
            }

            #[inline(always)]
            pub fn sample(&self, wo: V3<S>, square: Square<S>, choice: F<S>) -> Scatter<S> {
                match self {
                    $(Self::$name(lanes) => lanes.sample(wo, square, choice),)+
                }
            }

            #[inline(always)]
            pub fn sharp(&self, wo: V3<S>) -> [Scatter<S>; 2] {
                match self {
                    $(Self::$name(lanes) => lanes.sharp(wo),)+
                }
            }
        }
    };
}

materials! {
    /// Matte paint.
    Diffuse => diffuse,
    /// Metal.
    Conductor => conductor,
    /// Glass or water.
    Dielectric => dielectric,
    /// Clay or plaster.
    RoughDiffuse => rough_diffuse,
    /// An ideal mirror.
    Mirror => mirror,
    /// A pane of glass.
    ThinDielectric => thin_dielectric,
    /// Glossy paint.
    CoatedDiffuse => coated_diffuse,
    /// Lacquered metal.
    CoatedConductor => coated_conductor,
    /// Matte paint under a coloured gloss.
    Varnished => varnished,
    /// Matte paint plus highlights.
    Plastic => plastic,
    /// Paper or a leaf.
    Translucent => translucent,
    /// The Phong model of classroom ray tracers.
    Classic => classic,
    /// glTF's blend of metal, paint and glass.
    Principled => principled,
    /// A colour that lighting does not change.
    Unlit => unlit,
}

impl Model {
    /// Whether the first of its parameters is the colour that people would call the material's.
    pub fn starts_with_its_color(self) -> bool {
        self.is_matte() || matches!(self, Self::CoatedDiffuse | Self::Classic | Self::Principled | Self::Unlit)
    }

    /// Whether a [`Relief::SoftBump`] differs from a plain bump on it.
    pub fn is_matte(self) -> bool {
        matches!(self, Self::Diffuse | Self::RoughDiffuse | Self::Plastic | Self::Varnished)
    }
}

impl Material {
    /// The colour or the texture of the materials that model files have.
    pub(crate) fn color(&self) -> Option<Input> {
        match self {
            Self::Diffuse(paint) => Some(paint.reflectance),
            Self::Principled(material) => Some(material.base_color),
            Self::Plastic(plastic) => Some(plastic.diffuse),
            _ => None,
        }
    }

    /// Matte paint of one colour, or of a texture's.
    pub fn diffuse(reflectance: impl Into<Input>) -> Self {
        Self::Diffuse(Diffuse { reflectance: reflectance.into() })
    }

    /// Metal with this colour head-on, and a GGX width that is 0 for a mirror.
    pub fn metal(reflectance: impl Into<Input>, roughness: f32) -> Self {
        let color = ConductorColor::Reflectance(reflectance.into());
        Self::Conductor(Conductor { color, roughness: Roughness::even(roughness) })
    }

    /// Shows one colour, or a texture's, whatever the lighting.
    pub fn unlit(color: impl Into<Input>) -> Self {
        Self::Unlit(Unlit { color: color.into() })
    }

    /// Clear glass with this index of refraction, and a GGX width that is 0 for a polished surface.
    pub fn glass(eta: f32, roughness: f32) -> Self {
        Self::Dielectric(Dielectric::clear(eta, Roughness::even(roughness)))
    }
}

impl Default for Material {
    fn default() -> Self {
        Self::diffuse(Vec3::splat(0.5))
    }
}
