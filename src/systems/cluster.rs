//! Merges still meshes that overlap into clusters, each of which gets one tree.
//!
//! An interior has hundreds of meshes whose boxes overlap, and entering each on its own is slow. A mesh's first move
//! takes it out of its cluster for good.

use std::collections::BTreeMap;

use hecs::Entity;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::accel::Moving;
use crate::accel::build::PlacedMesh;
use crate::math::Aabb;
use crate::scene::Dirty;
use crate::scene::derived::{Built, Cluster, FirstElement, Movable, Placed, ToLocal};
use crate::{Bounds, Motion, Parent, Scene, Shape};

/// Meshes with fewer triangles than this between them stay together, overlapping or not.
const MIN_TRIANGLES: usize = 4096;
/// How often a group is cut along a gap, at most.
const MAX_CUTS: u32 = 24;

struct Member {
    entity: Entity,
    bounds: Aabb,
    triangles: usize,
}

pub fn run(scene: &mut Scene) {
    let clustered = evict_edited(scene);
    for entity in scene.entities_with::<(&Shape, &Motion)>() {
        scene.put(entity, scene.mesh_of(entity).is_some().then_some(Movable));
    }
    let mut loose = scene.entities_with::<&Shape>();
    loose.retain(|entity| !clustered.contains(entity) && !scene.has::<Movable>(*entity));
    let measure = |&entity: &Entity| {
        let mesh = scene.mesh_of(entity)?;
        Some(Member {
            entity,
            bounds: PlacedMesh::new(0, mesh, scene.to_tree(entity)).bounds(),
            triangles: mesh.triangle_count(),
        })
    };
    let mut by_parent: BTreeMap<Option<Entity>, Vec<Member>> = BTreeMap::new();
    for member in loose.par_iter().filter_map(measure).collect::<Vec<_>>() {
        scene.put(member.entity, Some(Bounds(member.bounds)));
        by_parent.entry(scene.get(member.entity).map(|Parent(parent)| parent)).or_default().push(member);
    }
    for (parent, mut members) in by_parent {
        separate(&mut members, MAX_CUTS, &mut |group| {
            let cluster = scene.world.spawn((Cluster { members: group.iter().map(|member| member.entity).collect() },));
            scene.put(cluster, parent.map(Parent));
        });
    }
}

/// Takes edited meshes out of their clusters, drops the trees that this makes stale, and gives the meshes that stay.
fn evict_edited(scene: &mut Scene) -> FxHashSet<Entity> {
    let edited = std::mem::take(&mut scene.edited);
    for (&entity, changes) in &edited {
        if changes.contains(Dirty::CONTENT) {
            scene.put::<Built>(entity, None);
            scene.put::<FirstElement>(entity, None);
            scene.put(entity, (scene.has::<Movable>(entity) && scene.mesh_of(entity).is_some()).then_some(Movable));
            scene.put::<Placed>(entity, None);
            scene.put::<Moving>(entity, None);
            scene.put::<ToLocal>(entity, None);
        } else if scene.mesh_of(entity).is_some() {
            scene.put(entity, Some(Movable));
        }
    }
    let mut staying = FxHashSet::default();
    let mut stale = Vec::new();
    for (entity, cluster) in scene.world.query_mut::<(Entity, &mut Cluster)>() {
        let before = cluster.members.len();
        cluster.members.retain(|member| !edited.contains_key(member));
        staying.extend(&cluster.members);
        stale.extend((cluster.members.len() < before).then_some((entity, cluster.members.is_empty())));
    }
    for (cluster, is_empty) in stale {
        scene.put::<Built>(cluster, None);
        if is_empty {
            scene.world.despawn(cluster).expect("it was just queried");
        }
    }
    staying
}

/// Cuts a group wherever a plane passes between its boxes, and hands over the parts.
fn separate(members: &mut [Member], cuts_left: u32, take: &mut impl FnMut(&[Member])) {
    let total: usize = members.iter().map(|member| member.triangles).sum();
    for axis in (0..3).filter(|_| cuts_left > 0 && total >= 2 * MIN_TRIANGLES) {
        members.sort_by(|a, b| a.bounds.min[axis].total_cmp(&b.bounds.min[axis]));
        let (mut reach, mut before, mut best) = (f32::NEG_INFINITY, 0, (0, 0));
        for (index, member) in members.iter().enumerate() {
            if member.bounds.min[axis] > reach {
                best = best.max((before.min(total - before), index));
            }
            (reach, before) = (reach.max(member.bounds.max[axis]), before + member.triangles);
        }
        if best.0 > 0 {
            let (first, second) = members.split_at_mut(best.1);
            separate(first, cuts_left - 1, take);
            return separate(second, cuts_left - 1, take);
        }
    }
    take(members);
}
