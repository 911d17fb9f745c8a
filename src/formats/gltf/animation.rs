//! Posing what a file has spawned.

use glam::{Affine3A, DAffine3, DMat3};
use hecs::Entity;
use rayon::prelude::*;

use super::deform::{Deformer, Skin};
use super::nodes::Nodes;
use crate::formats::model::Animate;
use crate::{MeshId, Result, Scene, Transform};

/// How an entity takes its place from the nodes.
#[derive(Clone, Copy)]
pub enum Mount {
    Node(usize),
    /// Cameras and lights take no scale from their node.
    Unscaled(usize),
}

impl Mount {
    pub fn place(self, nodes: &Nodes) -> DAffine3 {
        match self {
            Self::Node(node) => nodes.globals[node],
            Self::Unscaled(node) => {
                let DAffine3 { matrix3, translation } = nodes.globals[node];
                let back = matrix3.z_axis.normalize_or(glam::DVec3::Z);
                let right = matrix3.y_axis.cross(back).normalize_or(back.any_orthonormal_vector());
                DAffine3 { matrix3: DMat3::from_cols(right, back.cross(right), back), translation }
            }
        }
    }
}

/// What decides the shape of a node's mesh.
#[derive(Default, PartialEq)]
pub struct Posture {
    pub weights: Vec<f32>,
    pub joints: Vec<Affine3A>,
}

/// A node's mesh, whose shape changes with time.
pub struct Figure {
    pub node: usize,
    pub skin: Option<Skin>,
    pub posture: Posture,
    pub parts: Vec<(MeshId, Deformer)>,
    /// The instance that shows it, if the skin places that.
    pub instance: Option<Entity>,
}

pub struct Animation {
    pub nodes: Nodes,
    pub duration: f64,
    pub movers: Vec<(Entity, Mount)>,
    pub figures: Vec<Figure>,
}

impl Animate for Animation {
    fn pose(&mut self, scene: &mut Scene, seconds: f64, root: DAffine3) -> Result<()> {
        self.nodes.pose(seconds);
        for &(entity, mount) in &self.movers {
            // From the first frame on, so that no frame's rounding depends on which were rendered before it.
            scene.expect_moves(entity);
            move_to(scene, entity, root * mount.place(&self.nodes))?;
        }
        for figure in &mut self.figures {
            let (place, joints) = figure.skin.as_ref().map(|skin| skin.pose(&self.nodes.globals)).unwrap_or_default();
            figure.instance.map_or(Ok(()), |instance| move_to(scene, instance, root * place))?;
            let weights =
                if self.nodes.morphs[figure.node] { &self.nodes.weights[figure.node] } else { &figure.posture.weights };
            let posture = Posture { weights: weights.clone(), joints };
            if posture != figure.posture {
                let meshes =
                    figure.parts.par_iter().map(|(id, part)| Ok((*id, part.posed(&posture.weights, &posture.joints)?)));
                meshes
                    .collect::<Result<Vec<_>>>()?
                    .into_iter()
                    .try_for_each(|(id, mesh)| scene.replace_mesh(id, mesh))?;
                figure.posture = posture;
            }
        }
        Ok(())
    }

    fn duration(&self) -> f64 {
        self.duration
    }
}

/// What has come to rest keeps its trees.
fn move_to(scene: &mut Scene, entity: Entity, place: DAffine3) -> Result<()> {
    if scene.get(entity) == Some(Transform(place)) { Ok(()) } else { scene.set(entity, Transform(place)) }
}
