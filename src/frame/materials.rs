//! The materials of a frame, as tables.

use hecs::{Entity, Or, World};

use crate::error::ensure;
use crate::material::{Model, Parameters, Recipe, Traits};
use crate::scene::describe;
use crate::texture::Textures;
use crate::{Error, Input, Instance, InstanceArray, Material, MaterialRef, Relief, Result};

/// How deep mixes may nest.
const MAX_MIX_DEPTH: usize = 32;

/// Rows of materials. The first is the default material.
#[derive(Default)]
pub struct Materials {
    pub programs: Vec<Program>,
    /// With zeros where a texture gives the value.
    pub parameters: Vec<Parameters>,
    pub has_soft_bumps: bool,
    /// By entity id.
    rows: Vec<u32>,
    /// By row: the id of its entity, which unlike a row is the same in every frame.
    pub entities: Vec<u32>,
    /// By row.
    pub summaries: Vec<MaterialRow>,
    /// By entity id: the row that an instance gives all that is in it. Empty if none does.
    pub overrides: Vec<Option<u32>>,
}

pub struct Program {
    pub step: Step,
    pub relief: Option<Relief>,
}

pub enum Step {
    Lobes {
        model: Model,
        traits: Traits,
        textured: Vec<TexturedSlot>,
    },
    /// By rows, with the weight of the second.
    Mix([u32; 2], Input),
    Interface,
}

/// A parameter that a texture gives: the colour or the number of a quad.
pub struct TexturedSlot {
    pub quad: usize,
    pub is_number: bool,
    pub texture: Entity,
}

/// Where the hits on a material go.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    /// Straight to shading.
    Plain(Model),
    /// Through the texture stage first.
    Textured,
    /// On along the same ray.
    Interface,
}

impl Route {
    pub const CODE_BITS: u32 = 0xff;
    pub const TEXTURED: u32 = 0xfe;

    /// The number of its model, or one that is no model's.
    pub fn code(self) -> u32 {
        match self {
            Self::Plain(model) => model as u32,
            Self::Textured => Self::TEXTURED,
            Self::Interface => Self::CODE_BITS,
        }
    }
}

/// What grouping hits needs of a material.
#[derive(Clone, Copy)]
pub struct MaterialRow {
    pub row: u32,
    pub route: Route,
    pub needs_tangent: bool,
}

impl Materials {
    pub fn new(world: &World, textures: &Textures, id_limit: usize) -> Result<Self> {
        let entities: Vec<_> = world.query::<Entity>().with::<&Material>().iter().collect();
        let mut materials = Self { rows: vec![0; id_limit], ..Self::default() };
        (1..).zip(&entities).for_each(|(row, entity)| materials.rows[entity.id() as usize] = row);
        materials.add(world, &Material::default(), None)?;
        for &entity in &entities {
            let material = world.get::<&Material>(entity).expect("it was just queried");
            let added = materials
                .add(world, &material, world.get::<&Relief>(entity).ok().map(|relief| *relief))
                .and_then(|program| {
                    ensure!(program.textures().all(|texture| textures.contains(texture)), "an input is not a texture");
                    Ok(())
                });
            added.map_err(|error| Error::Invalid(format!("material {}: {error}", describe(world, entity))))?;
        }
        materials.check_mixes().map_err(|row| {
            let name = describe(world, entities[row - 1]);
            Error::Invalid(format!(
                "material {name} mixes itself, an interface, or mixes more than {MAX_MIX_DEPTH} deep"
            ))
        })?;
        for (entity, material) in &mut world.query::<(Entity, &MaterialRef)>() {
            ensure!(
                world.satisfies::<&Material>(material.0),
                "the material of {} is not a material",
                describe(world, entity)
            );
        }
        materials.entities = [u32::MAX].into_iter().chain(entities.iter().map(|entity| entity.id())).collect();
        materials.summaries = (0..).zip(&materials.programs).map(|(row, program)| program.summary(row)).collect();
        for (entity, material) in &mut world.query::<(Entity, &MaterialRef)>().with::<Or<&Instance, &InstanceArray>>() {
            let MaterialRow { row, route, .. } = materials.row_of(Some(material));
            ensure!(
                route != Route::Interface,
                "an interface cannot replace the materials of {}",
                describe(world, entity)
            );
            materials.overrides.resize(id_limit, None);
            materials.overrides[entity.id() as usize] = Some(row);
        }
        Ok(materials)
    }

    fn add(&mut self, world: &World, material: &Material, relief: Option<Relief>) -> Result<&Program> {
        let mut parameters = Parameters::constant(&[]);
        let step = match material.compile()? {
            Recipe::Lobes { model, inputs, traits } => {
                parameters = Parameters::constant(&inputs);
                if model.is_matte() && matches!(relief, Some(Relief::SoftBump(_))) {
                    (parameters.0[Parameters::SOFT_BUMP].w, self.has_soft_bumps) = (1.0, true);
                }
                let slots = inputs
                    .iter()
                    .enumerate()
                    .flat_map(|(quad, &(color, number))| [(quad, false, color), (quad, true, number)]);
                let textured = slots.filter_map(|(quad, is_number, input)| {
                    Some(TexturedSlot { quad, is_number, texture: input.texture()? })
                });
                Step::Lobes { model, traits, textured: textured.collect() }
            }
            Recipe::Mix { materials, amount } => {
                ensure!(
                    materials.iter().all(|&part| world.satisfies::<&Material>(part)),
                    "a part of the mix is not a material"
                );
                Step::Mix(materials.map(|part| self.rows[part.id() as usize]), amount)
            }
            Recipe::Interface => Step::Interface,
        };
        self.parameters.push(parameters);
        Ok(self.programs.push_mut(Program { step, relief }))
    }

    /// The row of a mix that never comes to lobes, if there is one.
    fn check_mixes(&self) -> std::result::Result<(), usize> {
        let mut ends: Vec<bool> =
            self.programs.iter().map(|program| matches!(program.step, Step::Lobes { .. })).collect();
        let mixes = self.programs.iter().enumerate().filter_map(|(row, program)| match program.step {
            Step::Mix(parts, _) => Some((row, parts)),
            _ => None,
        });
        let mut open: Vec<_> = mixes.collect();
        for _ in 0..MAX_MIX_DEPTH {
            let closed: Vec<_> =
                open.extract_if(.., |(_, parts)| parts.iter().all(|&part| ends[part as usize])).collect();
            closed.into_iter().for_each(|(row, _)| ends[row] = true);
        }
        open.first().map_or(Ok(()), |&(row, _)| Err(row))
    }

    pub fn has_mixes(&self) -> bool {
        self.programs.iter().any(|program| matches!(program.step, Step::Mix(..)))
    }

    pub fn is_diffuse(&self, row: u32) -> bool {
        matches!(self.programs[row as usize].step, Step::Lobes { model: Model::Diffuse, .. })
    }

    pub fn row_of(&self, material: Option<&MaterialRef>) -> MaterialRow {
        self.summaries[material.map_or(0, |material| self.rows[material.0.id() as usize]) as usize]
    }
}

impl Program {
    fn summary(&self, row: u32) -> MaterialRow {
        let (route, needs_tangent) = match &self.step {
            Step::Lobes { model, traits, textured } if textured.is_empty() && self.relief.is_none() => {
                (Route::Plain(*model), traits.needs_tangent)
            }
            Step::Interface => (Route::Interface, false),
            _ => (Route::Textured, false),
        };
        MaterialRow { row, route, needs_tangent }
    }

    pub fn textures(&self) -> impl Iterator<Item = Entity> {
        let (slots, amount) = match &self.step {
            Step::Lobes { textured, .. } => (&textured[..], None),
            Step::Mix(_, amount) => (&[][..], amount.texture()),
            Step::Interface => (&[][..], None),
        };
        let relief = self.relief.and_then(|relief| match relief {
            Relief::Bump(height) | Relief::SoftBump(height) => height.texture(),
            Relief::NormalMap(texture) | Relief::OrientedNormalMap { texture, .. } => Some(texture),
        });
        slots.iter().map(|slot| slot.texture).chain(amount).chain(relief)
    }
}
