//! What a built scene holds, and where its memory goes.

use glam::DVec3;
use hecs::{Entity, Or};
use rustc_hash::FxHashMap;

use crate::accel::Block;
use crate::math::Placement;
use crate::scene::derived::Built;
use crate::{Accelerator, Builds, Instance, InstanceArray, KdStats, Mesh, Parent, Scene, Shape};

/// Counts and sizes of a built scene.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SceneInfo {
    /// Entities, those that systems made included.
    pub entities: u64,
    /// Instances that are stored, singly or in arrays.
    pub instances: u64,
    /// Triangles that are stored.
    pub triangles: u64,
    /// Triangles with every instance counted.
    pub instanced_triangles: u64,
    /// Lights that are sampled. Each emitting triangle is one.
    pub lights: u64,
    /// Heights, vertices and indices, those in the leaves of trees included.
    pub mesh_bytes: u64,
    /// Placements of instances.
    pub instance_bytes: u64,
    /// The nodes of all trees, and the cells of grids.
    pub tree_bytes: u64,
    /// Images.
    pub texture_bytes: u64,
    /// The list of lights and its tree.
    pub light_bytes: u64,
    /// The radiosity solution.
    pub radiosity_bytes: u64,
    /// Entities with their components.
    pub entity_bytes: u64,
    /// The size of the pack that all but lights and entities are mapped from, if there is one.
    pub pack_bytes: Option<u64>,
    /// That of the top level.
    pub accelerator: Accelerator,
    /// The lowest and the highest corner of all geometry, if there is any.
    pub bounds: Option<[DVec3; 2]>,
    /// The top-level kd-tree, with those of its arrays.
    pub kd_tree: KdStats,
    /// The trees built so far.
    pub builds: Builds,
}

/// What one prototype, or the top level, holds directly.
#[derive(Default)]
struct Contents {
    triangles: u64,
    copies: FxHashMap<u32, u64>,
}

impl SceneInfo {
    pub(crate) fn of(scene: &Scene) -> Self {
        let leaves: usize = scene.world.query::<&Built>().iter().map(|built| built.tree.leaves).sum();
        let leaf_bytes = leaves.saturating_mul(size_of::<Block>()).min(scene.trees.blocks.bytes());
        let height_bytes: usize = scene.height_fields.iter().map(|field| size_of_val(field.heights())).sum();
        let mut info = Self {
            entities: scene.world.len().into(),
            lights: scene.lights.len() as u64,
            mesh_bytes: (scene.meshes.iter().map(Mesh::bytes).sum::<usize>() + leaf_bytes + height_bytes) as u64,
            texture_bytes: scene.bitmaps.iter().map(crate::Bitmap::bytes).sum::<usize>() as u64,
            tree_bytes: (scene.trees.blocks.bytes() - leaf_bytes) as u64,
            light_bytes: scene.lights.bytes() as u64,
            radiosity_bytes: scene.radiosity().map_or(0, crate::Solution::bytes) as u64,
            entity_bytes: component_bytes(&scene.world) as u64,
            pack_bytes: scene.pack.as_ref().map(|pack| pack.file.len() as u64),
            accelerator: scene.accelerator(),
            builds: scene.trees.builds,
            ..Self::default()
        };
        if let Some(Built { tree, kd: stats, .. }) = scene.trees.top {
            let corners =
                [tree.bounds.min, tree.bounds.max].map(|corner| corner.as_dvec3() + scene.origin.unwrap_or_default());
            (info.bounds, info.kd_tree) = ((!tree.bounds.is_empty()).then_some(corners), stats);
        }
        let mut groups: FxHashMap<Option<u32>, Contents> = FxHashMap::default();
        let mut drawn = scene
            .world
            .query::<(Entity, Option<&Parent>, Option<&Instance>, Option<&InstanceArray>)>()
            .with::<Or<&Shape, Or<&Instance, &InstanceArray>>>();
        for (entity, parent, instance, array) in &mut drawn {
            let contents = groups.entry(parent.map(|parent| parent.0.id())).or_default();
            contents.triangles += scene.mesh_of(entity).map_or(0, |mesh| mesh.triangle_count() as u64);
            let single = instance.map(|single| (single.0, 1));
            for (prototype, count) in array.into_iter().flat_map(|array| array.uses.iter().copied()).chain(single) {
                *contents.copies.entry(prototype.id()).or_default() += count;
                info.instances += count;
            }
            info.instance_bytes +=
                array.map_or(single.map_or(0, |_| size_of::<Placement>()), InstanceArray::bytes) as u64;
        }
        info.triangles = groups.values().map(|contents| contents.triangles).sum();
        info.instanced_triangles = placed_triangles(None, &groups, &mut FxHashMap::default());
        info
    }
}

/// hecs does not tell the sizes of its columns, so the large components are counted by name.
fn component_bytes(world: &hecs::World) -> usize {
    /// What hecs and a frame keep for every entity.
    const ROW: usize =
        16 + size_of::<crate::accel::Traced>() + size_of::<(Option<super::Object>, super::facets::Facing)>();
    macro_rules! sizes {
        ($archetype:ident: $($component:ty),+) => {
            ROW $(+ usize::from($archetype.has::<$component>()) * size_of::<$component>())+
        };
    }
    let row = |archetype: &hecs::Archetype| {
        use crate::scene::derived::ToLocal;
        use crate::{Bounds, Material, Motion, Texture, Transform};
        sizes!(archetype: Bounds, Built, Material, Motion, Shape, Texture, ToLocal, Transform)
    };
    world.archetypes().map(|archetype| archetype.len() as usize * row(archetype)).sum()
}

fn placed_triangles(
    group: Option<u32>,
    groups: &FxHashMap<Option<u32>, Contents>,
    known: &mut FxHashMap<Option<u32>, u64>,
) -> u64 {
    let Some(contents) = groups.get(&group) else { return 0 };
    if !known.contains_key(&group) {
        let copies = contents
            .copies
            .iter()
            .map(|(&inner, count)| count.saturating_mul(placed_triangles(Some(inner), groups, known)));
        let total = copies.fold(contents.triangles, u64::saturating_add);
        known.insert(group, total);
    }
    known[&group]
}
