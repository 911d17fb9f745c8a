//! Builds the trees that are missing: over triangles, then over the bounds of entities, from the innermost outwards.

use std::ops::Range;

use glam::DAffine3;
use hecs::{Entity, Or, Without};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::hierarchy::{Group, Hierarchy};
use crate::accel::build::{Arena, Item, KdStats, Outline, PlacedMesh, Tree, entity_tree, triangle_tree};
use crate::accel::{Block, Child, Kind, MAX_STACK, Moving, Structure};
use crate::error::ensure;
use crate::math::Records;
use crate::scene::derived::{Built, Cluster, FirstElement, Movable, Placed, ToLocal};
use crate::{Bounds, Buffer, Emitter, InstanceArray, Mesh, Parent, Result, Scene, Shape, memory};

/// A longer array keeps a tree of its own, so that moving something else does not rebuild it.
const SMALL_ARRAY: usize = 4096;
/// A longer one still is built in regions, which bounds the memory that building takes.
const REGION: usize = 1 << 18;
/// A prototype gets an outline if an array has so many copies of it. They take about as long to build as that does.
const OUTLINED_COPIES: u64 = 2048;
/// Meshes are built in waves of about this many triangles, and can be discarded after each.
const WAVE: usize = 1 << 17;

pub fn run(scene: &mut Scene, hierarchy: &Hierarchy) -> Result<()> {
    let (mut blocks, scratch) = (std::mem::take(&mut scene.trees.blocks), scene.scratch.clone());
    let built = build_missing(scene, hierarchy, &mut blocks, scratch.as_deref());
    scene.trees.blocks = blocks;
    built
}

fn build_missing(
    scene: &mut Scene,
    hierarchy: &Hierarchy,
    blocks: &mut Buffer<Block>,
    scratch: Option<&std::path::Path>,
) -> Result<()> {
    let owners = scene.entities_with::<Without<Or<&Cluster, &Movable>, &Built>>();
    if scene.trees.top.is_some() {
        discard_sources(scene, &owners);
        return Ok(());
    }
    check_room(scene, &owners)?;
    let arena = Arena::new(blocks, scene.trees.top_start, scratch)?;
    let mut targets = vec![Tree::EMPTY; hierarchy.id_limit];
    let below_top =
        build_meshes(scene, &arena, &owners).and_then(|()| build_groups(scene, &arena, hierarchy, &mut targets));
    scene.trees.top_start = arena.len();
    below_top?;
    let top = build_group(scene, &arena, &targets, &hierarchy.top)?;
    ensure!(
        top.tree.stack <= MAX_STACK,
        "the scene's instances nest too deeply to be traced: merge some of their {} levels",
        hierarchy.levels.len()
    );
    scene.trees.top = Some(top);
    scene.trees.builds.top += 1;
    Ok(())
}

/// The shapes whose triangles go into an entity's tree.
fn members(scene: &Scene, owner: Entity) -> Vec<Entity> {
    scene.world.get::<&Cluster>(owner).map_or(vec![owner], |cluster| cluster.members.clone())
}

fn triangles(scene: &Scene, owner: Entity) -> usize {
    members(scene, owner).iter().filter_map(|&member| scene.mesh_of(member)).map(|mesh| mesh.triangle_count()).sum()
}

fn check_room(scene: &Scene, owners: &[Entity]) -> Result<()> {
    let counts = owners.iter().map(|&owner| triangles(scene, owner));
    let instances: usize = scene.world.query::<Without<&InstanceArray, &Built>>().iter().map(|array| array.len()).sum();
    let trees = counts.clone().sum::<usize>() * Mesh::TREE_BYTES + instances * InstanceArray::TREE_BYTES;
    let items = counts.max().unwrap_or(0) * Mesh::TREE_BYTES;
    memory::ensure_room(items + if scene.scratch.is_some() { 0 } else { trees }, "its trees")
}

fn build_meshes(scene: &mut Scene, arena: &Arena, mut owners: &[Entity]) -> Result<()> {
    if !owners.is_empty() {
        // Builders trust their meshes, and are about to read them anyway.
        scene.verify()?;
    }
    let wave_size = WAVE.max(owners.iter().map(|&owner| triangles(scene, owner)).sum::<usize>() / 32);
    while !owners.is_empty() {
        let mut sum = 0;
        let is_full = |&owner: &Entity| {
            sum += triangles(scene, owner);
            sum >= wave_size
        };
        let wave;
        (wave, owners) = owners.split_at(owners.iter().position(is_full).map_or(owners.len(), |last| last + 1));
        scene.trees.builds.meshes += build_each(scene, wave, |scene, owner| build_mesh(scene, arena, owner))?;
        scene.trees.meshes_end = arena.len();
        discard_sources(scene, owners);
    }
    Ok(())
}

/// Builds a tree for each entity, side by side, and counts them.
fn build_each(
    scene: &mut Scene,
    owners: &[Entity],
    build: impl Fn(&Scene, Entity) -> Result<Built> + Sync,
) -> Result<u64> {
    let built = owners.par_iter().with_max_len(1).map(|&owner| build(scene, owner)).collect::<Result<Vec<_>>>()?;
    owners.iter().zip(built).for_each(|(&owner, built)| scene.put(owner, Some(built)));
    Ok(owners.len() as u64)
}

fn build_mesh(scene: &Scene, arena: &Arena, owner: Entity) -> Result<Built> {
    let place = |member: Entity| {
        let transform = if member == owner { DAffine3::IDENTITY } else { scene.to_tree(member) };
        Some(scene.mesh_of(member)?.whole().map(|mesh| PlacedMesh::new(member.id(), mesh, transform)))
    };
    let meshes = members(scene, owner).into_iter().filter_map(place).collect::<Result<Vec<_>>>()?;
    let structure = scene.accelerator_of(scene.get(owner).map(|Parent(parent)| parent)).mesh;
    Ok(Built { tree: triangle_tree(arena, &meshes, structure)?, kd: KdStats::default(), structure })
}

/// If the scene asks for it, frees the vertices of all meshes but those of lights and of trees that are yet to come.
fn discard_sources(scene: &mut Scene, unbuilt: &[Entity]) {
    if !scene.discards_sources {
        return;
    }
    let mut is_needed = vec![false; scene.meshes.len()];
    let waiting = unbuilt.iter().flat_map(|&owner| members(scene, owner));
    for entity in waiting.chain(scene.entities_with::<(&Shape, &Emitter)>()) {
        scene.mesh_id(entity).into_iter().for_each(|id| is_needed[id.0 as usize] = true);
    }
    scene.meshes.iter_mut().zip(is_needed).filter(|(_, is_needed)| !is_needed).for_each(|(mesh, _)| mesh.discard());
}

/// Builds the trees of prototypes and of arrays. `targets` gets, by entity id, each tree that rays can be led to.
fn build_groups(scene: &mut Scene, arena: &Arena, hierarchy: &Hierarchy, targets: &mut [Tree]) -> Result<()> {
    let note = |scene: &Scene, targets: &mut [Tree], owners: &mut dyn Iterator<Item = Entity>| {
        for owner in owners {
            targets[owner.id() as usize] = scene.get(owner).map_or(Tree::EMPTY, |built: Built| built.tree);
        }
    };
    for level in hierarchy.levels.iter().map(Vec::as_slice).chain([std::slice::from_ref(&hierarchy.top)]) {
        let mut items = level.iter().flat_map(|group| group.items.iter().copied());
        let arrays: Vec<_> = items.clone().filter(|&item| lacks_own_tree(scene, item)).collect();
        scene.trees.builds.arrays +=
            build_each(scene, &arrays, |scene, array| build_array(scene, arena, targets, array))?;
        note(scene, targets, &mut items);

        let groups: FxHashMap<_, _> = level.iter().filter_map(|group| Some((group.prototype?, group))).collect();
        let unbuilt: Vec<_> = groups.keys().copied().filter(|&prototype| !scene.has::<Built>(prototype)).collect();
        scene.trees.builds.prototypes +=
            build_each(scene, &unbuilt, |scene, prototype| build_group(scene, arena, targets, groups[&prototype]))?;
        note(scene, targets, &mut groups.keys().copied());
    }
    Ok(())
}

fn lacks_own_tree(scene: &Scene, entity: Entity) -> bool {
    let array = scene.world.get::<&InstanceArray>(entity);
    array.is_ok_and(|array| array.len() > SMALL_ARRAY || is_entered(scene, entity)) && !scene.has::<Built>(entity)
}

/// Whether rays are taken into the entity's own space.
fn is_entered(scene: &Scene, entity: Entity) -> bool {
    scene.world.satisfies::<Or<&Placed, &Moving>>(entity)
}

/// The elements of an array, as items.
struct Elements<'a> {
    records: Records<'a>,
    first: u32,
    targets: &'a [Tree],
    /// By the prototype's id.
    outlines: FxHashMap<u32, Outline>,
}

impl<'a> Elements<'a> {
    fn new(arena: &Arena, array: &'a InstanceArray, first: &FirstElement, targets: &'a [Tree]) -> Self {
        let is_worth_it = |&&(prototype, copies): &&(Entity, _)| {
            copies >= OUTLINED_COPIES && targets[prototype.id() as usize].root.is(Kind::Boxes)
        };
        let outline =
            |(prototype, _): &(Entity, _)| (prototype.id(), Outline::new(arena, &targets[prototype.id() as usize]));
        let outlines = array.uses.iter().filter(is_worth_it).map(outline).collect();
        Self { records: array.records(), first: first.0, targets, outlines }
    }

    fn items(&self, run: Range<usize>) -> impl Iterator<Item = Item> {
        run.filter_map(|index| {
            let placement = self.records.get(index)?;
            let bounds = match self.outlines.get(&placement.prototype()) {
                Some(outline) => outline.transformed(&placement.to_parent()),
                None => self.targets.get(placement.prototype() as usize)?.bounds.transformed(&placement.to_parent()),
            };
            Some(Item::new(Child::new(Kind::Instance, self.first + index as u32), bounds))
        })
    }
}

fn build_array(scene: &Scene, arena: &Arena, targets: &[Tree], entity: Entity) -> Result<Built> {
    let structure = scene.accelerator_of(scene.get(entity).map(|Parent(parent)| parent)).top;
    let mut query = scene.world.query_one::<(&InstanceArray, &FirstElement)>(entity);
    let (array, first) = query.get().expect("arrays were numbered");
    let elements = Elements::new(arena, array, first, targets);
    let build = |region: Range<usize>| {
        let mut items = Vec::with_capacity(region.len());
        items.extend(elements.items(region));
        entity_tree(arena, items, structure)
    };
    // One region for each thread at a time. Left to itself, rayon would open more while it waits.
    let mut regions = Vec::new();
    for wave in array.records().regions(REGION).chunks(rayon::current_num_threads()) {
        regions.extend(wave.par_iter().cloned().map(build).collect::<Result<Vec<_>>>()?);
    }
    let (trees, stats): (Vec<_>, Vec<_>) = regions.into_iter().unzip();
    let roots = trees.iter().map(|tree| Item::new(tree.root, tree.bounds)).collect();
    let tree = entity_tree(arena, roots, Structure::Bvh)?.0.over(&trees);
    let deepest = array.uses.iter().map(|used| targets[used.0.id() as usize].stack).max().unwrap_or(0);
    let kd = stats.into_iter().fold(KdStats::default(), KdStats::beside);
    Ok(Built { tree: Tree { stack: tree.stack + deepest, ..tree }, kd, structure })
}

fn build_group(scene: &Scene, arena: &Arena, targets: &[Tree], group: &Group) -> Result<Built> {
    let (mut items, mut of_arrays) = (Vec::new(), KdStats::default());
    let mut deepest = group.uses.iter().map(|prototype| targets[prototype.id() as usize].stack).max().unwrap_or(0);
    for &entity in &group.items {
        let (Bounds(bounds), own) = (scene.get(entity).unwrap_or_default(), scene.get::<Built>(entity));
        if let Some(own) = own {
            (deepest, of_arrays) = (deepest.max(own.tree.stack), of_arrays.beside(own.kd));
        }
        if is_entered(scene, entity) {
            items.push(Item::new(Child::new(Kind::Instance, entity.id()), bounds));
        } else if scene.has::<ToLocal>(entity) {
            items.push(Item::new(Child::new(Kind::Shape, entity.id()), bounds));
        } else if bounds.is_empty() {
            continue;
        } else if let Some(own) = own {
            items.push(Item::new(own.tree.root, own.tree.bounds));
        } else if let Ok((array, first)) = scene.world.query_one::<(&InstanceArray, &FirstElement)>(entity).get() {
            items.extend(Elements::new(arena, array, first, targets).items(0..array.len()));
        }
    }
    let structure = scene.accelerator_of(group.prototype).top;
    let (tree, kd) = entity_tree(arena, items, structure)?;
    let kd = KdStats { depth: kd.depth + of_arrays.depth, ..kd.beside(of_arrays) };
    Ok(Built { tree: Tree { stack: tree.stack + deepest, ..tree }, kd, structure })
}
