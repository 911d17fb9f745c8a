//! What the sections of MessagePack hold.
//!
//! Fields and variants are stored by name, those of components too. Packs must open in every later release: give a
//! new field `#[serde(default)]`, and one that is renamed `#[serde(alias)]`.

use std::path::PathBuf;

use glam::DVec3;
use hecs::{Entity, EntityBuilder, EntityRef};
use serde::{Deserialize, Serialize};

use crate::math::Aabb;
use crate::scene::derived::{Built, Movable};
use crate::stage::Backdrop;
use crate::*;

/// Bytes of the file.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Span {
    pub offset: u64,
    pub length: u64,
}

/// The start of the scene's section. Each entity follows as a pair of itself and a list of [`Component`]s.
#[derive(Serialize, Deserialize)]
pub struct Contents {
    pub settings: Settings,
    pub output: Option<PathBuf>,
    pub substitutions: Vec<String>,
    #[serde(default)]
    pub up: Option<Axis>,
    #[serde(default)]
    pub target: Option<glam::DVec3>,
    #[serde(default)]
    pub normalization: Option<Normalization>,
    pub origin: DVec3,
    pub accelerator: Accelerator,
    pub meshes: Vec<StoredMesh>,
    #[serde(default)]
    pub height_fields: Vec<StoredHeightField>,
    pub bitmaps: Vec<StoredBitmap>,
    pub arrays: Vec<StoredArray>,
    #[serde(default)]
    pub radiosity: Option<StoredSolution>,
    pub entities: usize,
}

#[derive(Serialize, Deserialize)]
pub struct StoredSolution {
    pub progress: Progress,
    pub patches: Span,
    pub faces: Span,
    pub neighbours: Span,
    pub outgoing: Span,
}

#[derive(Serialize, Deserialize)]
pub struct StoredMesh {
    pub positions: Span,
    pub triangles: Span,
    pub normals: Span,
    pub uvs: Span,
    pub tangents: Span,
    pub colors: Span,
    #[serde(default)]
    pub alphas: Span,
    #[serde(default)]
    pub second_uvs: Span,
    #[serde(default)]
    pub handedness: Span,
    pub bounds: Aabb,
}

#[derive(Serialize, Deserialize)]
pub struct StoredHeightField {
    pub size: [usize; 2],
    pub heights: Span,
    pub range: [f32; 2],
}

#[derive(Serialize, Deserialize)]
pub struct StoredBitmap {
    pub size: [usize; 2],
    pub channels: usize,
    pub depth: Depth,
    /// All levels of the pyramid.
    pub samples: Span,
}

#[derive(Serialize, Deserialize)]
pub enum Depth {
    Bytes(Encoding),
    Halves,
    Floats,
}

#[derive(Serialize, Deserialize)]
pub struct StoredArray {
    pub entity: Entity,
    /// Instance numbers decide ties and partial opacity, so they are part of the picture. The first
    /// element of all is 0.
    pub first_element: u32,
    pub compact: Span,
    pub general: Span,
    pub anchor: DVec3,
    pub uses: Vec<(Entity, u64)>,
}

/// Whose the trees are. It is versioned with them.
#[derive(Serialize, Deserialize)]
pub struct Index {
    pub top: Built,
    pub top_start: usize,
    pub meshes_end: usize,
    pub array_bounds: Vec<(Entity, Aabb)>,
    pub owners: Vec<(Entity, Built)>,
    /// The members of each cluster, with their bounds.
    pub clusters: Vec<(Vec<(Entity, Aabb)>, Built)>,
}

macro_rules! components {
    ($($name:ident),+) => {
        #[derive(Serialize, Deserialize)]
        pub enum Component {
            $($name($name),)+
        }

        impl Component {
            pub fn all_of(entity: EntityRef) -> Vec<Self> {
                let mut found = Vec::new();
                $(found.extend(entity.get::<&$name>().map(|component| Self::$name($name::clone(&component))));)+
                found
            }

            pub fn add_to(self, builder: &mut EntityBuilder) {
                match self {
                    $(Self::$name(component) => builder.add(component),)+
                };
            }
        }
    };
}

components! {
    Accelerator, Backdrop, SelfLit, Attenuation, Camera, Emitter, HighlightTint,
    Instance, Light, Material, MaterialRef, Media, Medium, Motion, Movable, Name, Opacity,
    Parent, Prototype, Relief, ShadowOpacity, ShadowTint, Shape, Sides, Texture, Transform, Visibility
}
