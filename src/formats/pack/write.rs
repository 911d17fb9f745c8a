//! Writing a pack.

use std::io::{self, Seek, Write};
use std::path::Path;

use hecs::{Entity, Without};
use serde::Serialize;

use super::container::{Section, Writer};
use super::schema::{
    Component, Contents, Depth, Index, StoredArray, StoredBitmap, StoredHeightField, StoredMesh, StoredSolution,
};
use crate::accel::FIRST_ELEMENT;
use crate::scene::derived::{Built, Cluster, FirstElement};
use crate::texture::Samples;
use crate::{
    Bitmap, Bounds, HeightField, InstanceArray, Mesh, Method, Result, Scene, SceneFile, Shape, Solution, Watch,
    output_file,
};

const PAGE: u64 = 4096;

impl SceneFile {
    /// Builds the scene and writes it as a pack, which [`load`](crate::load) maps and uses in place.
    ///
    /// If the settings ask for radiosity, the solution is stored too.
    ///
    /// The file appears whole or not at all. Shapes that were refined are stored as their meshes, and components of
    /// your own are left out.
    pub fn save_pack(&mut self, path: impl AsRef<Path>) -> Result<()> {
        self.settings.validate()?;
        self.scene.prepare_whole()?;
        if let Method::Radiosity(settings) = &self.settings.integrator {
            self.scene.solve_radiosity(settings, Watch::default())?;
        }
        self.scene.meshes.iter().try_for_each(|mesh| mesh.whole().map(drop))?;
        output_file::write(path.as_ref(), |file| self.write_sections(Writer::new(file)?))
    }

    fn write_sections(&self, mut pack: Writer<impl Write + Seek>) -> io::Result<()> {
        let (scene, entities) = (&self.scene, self.scene.entities_with::<Without<(), &Cluster>>());
        let arrays = scene.entities_with::<&InstanceArray>();
        let contents = Contents {
            settings: self.settings.clone(),
            output: self.output.clone().filter(|path| path.to_str().is_some()),
            substitutions: self.substitutions.clone(),
            up: self.stage.up,
            target: self.stage.target,
            normalization: self.stage.normalization,
            origin: scene.origin.unwrap_or_default(),
            accelerator: scene.accelerator(),
            meshes: scene.meshes.iter().map(|mesh| put_mesh(&mut pack, mesh)).collect::<io::Result<_>>()?,
            height_fields: scene
                .height_fields
                .iter()
                .map(|field| put_heights(&mut pack, field))
                .collect::<io::Result<_>>()?,
            bitmaps: scene.bitmaps.iter().map(|bitmap| put_bitmap(&mut pack, bitmap)).collect::<io::Result<_>>()?,
            arrays: arrays.into_iter().map(|array| put_array(&mut pack, scene, array)).collect::<io::Result<_>>()?,
            radiosity: scene.radiosity().map(|solution| put_solution(&mut pack, solution)).transpose()?,
            entities: entities.len(),
        };
        pack.pad_to(PAGE)?;
        pack.end(Section::Data);
        pack.put(&scene.trees.blocks)?;
        pack.end(Section::Trees);
        put_value(&mut pack, &contents)?;
        for &entity in &entities {
            put_value(&mut pack, &(entity, components(scene, entity)))?;
        }
        pack.end(Section::Scene);
        put_value(&mut pack, &index(scene))?;
        pack.end(Section::Index);
        pack.finish()
    }
}

fn put_value(pack: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    pack.write_all(&rmp_serde::to_vec_named(value).map_err(io::Error::other)?)
}

fn put_solution(pack: &mut Writer<impl Write + Seek>, solution: &Solution) -> io::Result<StoredSolution> {
    Ok(StoredSolution {
        progress: solution.progress,
        patches: pack.put(&solution.patches)?,
        faces: pack.put(&solution.faces)?,
        neighbours: pack.put(&solution.neighbours)?,
        outgoing: pack.put(&solution.outgoing)?,
    })
}

fn put_mesh(pack: &mut Writer<impl Write + Seek>, mesh: &Mesh) -> io::Result<StoredMesh> {
    Ok(StoredMesh {
        positions: pack.put(mesh.positions())?,
        triangles: pack.put(mesh.triangles())?,
        normals: pack.put(mesh.normals())?,
        uvs: pack.put(mesh.uvs())?,
        tangents: pack.put(mesh.tangents())?,
        colors: pack.put(mesh.colors())?,
        alphas: pack.put(&mesh.alphas)?,
        second_uvs: pack.put(&mesh.second_uvs)?,
        handedness: pack.put(&mesh.handedness)?,
        bounds: mesh.bounds(),
    })
}

fn put_heights(pack: &mut Writer<impl Write + Seek>, field: &HeightField) -> io::Result<StoredHeightField> {
    Ok(StoredHeightField { size: field.size(), heights: pack.put(field.heights())?, range: field.range() })
}

fn put_bitmap(pack: &mut Writer<impl Write + Seek>, bitmap: &Bitmap) -> io::Result<StoredBitmap> {
    let (depth, samples) = match &bitmap.pyramid {
        Samples::Bytes(bytes, encoding) => (Depth::Bytes(*encoding), pack.put(bytes)?),
        Samples::Halves(halves) => (Depth::Halves, pack.put(halves)?),
        Samples::Floats(floats) => (Depth::Floats, pack.put(floats)?),
    };
    let size = [bitmap.width(), bitmap.height()].map(|side| side as usize);
    Ok(StoredBitmap { size, channels: bitmap.channels, depth, samples })
}

fn put_array(pack: &mut Writer<impl Write + Seek>, scene: &Scene, entity: Entity) -> io::Result<StoredArray> {
    let mut query = scene.world.query_one::<(&InstanceArray, &FirstElement)>(entity);
    let (array, first) = query.get().map_err(io::Error::other)?;
    let (compact, general) = (pack.put(&array.compact)?, pack.put(&array.general)?);
    Ok(StoredArray {
        entity,
        first_element: first.0 - FIRST_ELEMENT,
        compact,
        general,
        anchor: array.anchor,
        uses: array.uses.clone(),
    })
}

fn components(scene: &Scene, entity: Entity) -> Vec<Component> {
    let mut components = scene.world.entity(entity).map(Component::all_of).unwrap_or_default();
    for component in &mut components {
        if let (Component::Shape(shape), Some(mesh)) = (component, scene.mesh_id(entity)) {
            *shape = Shape::Mesh(mesh);
        }
    }
    components
}

fn index(scene: &Scene) -> Index {
    let measured = |&member: &Entity| (member, scene.get::<Bounds>(member).unwrap_or_default().0);
    let cluster = |(cluster, built): (&Cluster, &Built)| (cluster.members.iter().map(measured).collect(), *built);
    let mut owners = scene.world.query::<Without<(Entity, &Built), &Cluster>>();
    Index {
        top: scene.trees.top.expect("the scene was prepared"),
        top_start: scene.trees.top_start,
        meshes_end: scene.trees.meshes_end,
        array_bounds: scene.entities_with::<&InstanceArray>().iter().map(measured).collect(),
        owners: owners.iter().map(|(entity, built)| (entity, *built)).collect(),
        clusters: scene.world.query::<(&Cluster, &Built)>().iter().map(cluster).collect(),
    }
}
