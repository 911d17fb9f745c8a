//! Opening a pack. Only the entities and the index are read; all else is left to the rays that need it.

use std::path::Path;

use bytemuck::Pod;
use hecs::{Entity, EntityBuilder};
use serde::Deserialize;

use super::container::{self, Section};
use super::schema::{Component, Contents, Depth, Index, Span, StoredArray, StoredBitmap, StoredMesh, StoredSolution};
use crate::accel::{FIRST_ELEMENT, MAX_ENTITIES};
use crate::integrity::Integrity;
use crate::radiosity::PatchGrid;
use crate::scene::Dirty;
use crate::scene::derived::{Cluster, FirstElement};
use crate::texture::Samples;
use crate::{
    Bitmap, Bounds, Buffer, Error, HeightField, InstanceArray, Mesh, Parent, Result, Scene, SceneFile, Solution, Stage,
};

pub fn read(path: &Path) -> Result<SceneFile> {
    let (pack, has_current_trees) = container::open(path)?;
    let mut values = rmp_serde::Deserializer::from_read_ref(checked(&pack, Section::Scene)?);
    let unreadable = |error| Error::File {
        path: path.into(),
        message: format!("the pack holds something that this kadray does not know ({error}): upgrade kadray"),
    };
    let contents = Contents::deserialize(&mut values).map_err(unreadable)?;
    let mut scene = Scene { origin: Some(contents.origin), accelerator: contents.accelerator, ..Scene::new() };
    let mut builder = EntityBuilder::new();
    for _ in 0..contents.entities {
        let (entity, components) = <(Entity, Vec<Component>)>::deserialize(&mut values).map_err(unreadable)?;
        if entity.id() >= MAX_ENTITIES {
            return Err(pack.damaged("entities"));
        }
        components.into_iter().for_each(|component| component.add_to(&mut builder));
        scene.world.spawn_at(entity, builder.build());
    }
    attach_data(&pack, &contents, &mut scene).ok_or_else(|| pack.damaged("list of buffers"))?;
    if has_current_trees {
        let index = rmp_serde::from_slice(checked(&pack, Section::Index)?).map_err(unreadable)?;
        attach_trees(&pack, index, &mut scene).ok_or_else(|| pack.damaged("trees"))?;
    }
    (scene.dirty, scene.pack) = (Dirty::all(), Some(pack));
    let Contents { settings, output, substitutions, up, target, normalization, .. } = contents;
    let stage = Stage { up, target, normalization, ..Stage::default() };
    Ok(SceneFile { output, substitutions, inputs: vec![path.into()], stage, ..SceneFile::new(scene, settings) })
}

fn checked(pack: &Integrity, section: Section) -> Result<&[u8]> {
    let part = &pack.parts[section as usize];
    if pack.matches(part) { Ok(&pack.file[part.bytes.clone()]) } else { Err(pack.damaged(part.contents)) }
}

fn buffer<T: Pod>(pack: &Integrity, Span { offset, length }: Span) -> Option<Buffer<T>> {
    Buffer::mapped(&pack.file, offset.try_into().ok()?..offset.checked_add(length)?.try_into().ok()?)
}

fn attach_data(pack: &Integrity, contents: &Contents, scene: &mut Scene) -> Option<()> {
    scene.meshes = contents.meshes.iter().map(|stored| mesh(pack, stored)).collect::<Option<_>>()?;
    scene.bitmaps = contents.bitmaps.iter().map(|stored| bitmap(pack, stored)).collect::<Option<_>>()?;
    for stored in &contents.height_fields {
        scene.add_height_field(HeightField::with_range(stored.size, buffer(pack, stored.heights)?, stored.range).ok()?);
    }
    if let Some(stored) = &contents.radiosity {
        scene.radiosity = Some(solution(pack, stored)?);
    }
    for &StoredArray { entity, first_element, compact, general, anchor, ref uses } in &contents.arrays {
        let (compact, general) = (buffer(pack, compact)?, buffer(pack, general)?);
        let array = InstanceArray { compact, general, anchor, uses: uses.clone() };
        scene.world.insert(entity, (array, FirstElement(first_element.checked_add(FIRST_ELEMENT)?))).ok()?;
    }
    Some(())
}

fn solution(pack: &Integrity, stored: &StoredSolution) -> Option<Solution> {
    stored.progress.settings.hemisphere.validate().ok()?;
    let patches = buffer(pack, stored.patches)?;
    Some(Solution {
        progress: stored.progress,
        grid: PatchGrid::new(&patches, stored.progress.patch_size),
        patches,
        faces: buffer(pack, stored.faces)?,
        neighbours: buffer(pack, stored.neighbours)?,
        outgoing: buffer(pack, stored.outgoing)?,
    })
}

fn mesh(pack: &Integrity, stored: &StoredMesh) -> Option<Mesh> {
    let triangles = buffer(pack, stored.triangles)?;
    Some(Mesh {
        positions: buffer(pack, stored.positions)?,
        triangle_count: triangles.len(),
        triangles,
        normals: buffer(pack, stored.normals)?,
        uvs: buffer(pack, stored.uvs)?,
        tangents: buffer(pack, stored.tangents)?,
        colors: buffer(pack, stored.colors)?,
        alphas: buffer(pack, stored.alphas)?,
        second_uvs: buffer(pack, stored.second_uvs)?,
        handedness: buffer(pack, stored.handedness)?,
        bounds: stored.bounds,
    })
}

fn bitmap(pack: &Integrity, stored: &StoredBitmap) -> Option<Bitmap> {
    let pyramid = match stored.depth {
        Depth::Bytes(encoding) => Samples::Bytes(buffer(pack, stored.samples)?, encoding),
        Depth::Halves => Samples::Halves(buffer(pack, stored.samples)?),
        Depth::Floats => Samples::Floats(buffer(pack, stored.samples)?),
    };
    Bitmap::from_pyramid(stored.size, stored.channels, pyramid).ok()
}

fn attach_trees(pack: &Integrity, index: Index, scene: &mut Scene) -> Option<()> {
    scene.trees.blocks = Buffer::mapped(&pack.file, pack.parts[Section::Trees as usize].bytes.clone())?;
    (scene.trees.top, scene.trees.top_start) = (Some(index.top), index.top_start);
    scene.trees.meshes_end = index.meshes_end;
    index.array_bounds.into_iter().for_each(|(array, bounds)| scene.put(array, Some(Bounds(bounds))));
    for (entity, built) in index.owners {
        scene.world.insert_one(entity, built).ok()?;
    }
    for (members, built) in index.clusters {
        let parent = scene.get::<Parent>(members.first()?.0);
        members.iter().for_each(|&(member, bounds)| scene.put(member, Some(Bounds(bounds))));
        let cluster = scene.world.spawn((Cluster { members: members.iter().map(|member| member.0).collect() }, built));
        scene.put(cluster, parent);
    }
    Some(())
}
