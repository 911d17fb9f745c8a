//! Gathers lights and emitting shapes, through all instances, into the flat list that rendering samples.

use std::rc::Rc;

use glam::DAffine3;
use hecs::Entity;
use rustc_hash::FxHashMap;

use crate::accel::{MAX_INSTANCE_DEPTH, Target};
use crate::light::{EmitterKey, Finish, Glow, LightList, Nesting, typical_luminance};
use crate::math::Placement;
use crate::scene::derived::{FirstElement, Movable, Placed, ToLocal};
use crate::texture::Textures;
use crate::{
    Emitter, Error, Instance, InstanceArray, Light, Mesh, Opacity, Parent, Result, Scene, Shape, Sides, Transform,
    Visibility,
};

/// Emitters inside instances are copied for each instance until the list is this long, or twice as many instances have
/// been entered. Those that are left out still light the scene, but only through the paths that happen to hit them.
const INSTANCED_LIMIT: usize = 1 << 21;

/// About what a light takes while the list is made.
const LIGHT_BYTES: usize = 420;

struct Gatherer<'a> {
    scene: &'a Scene,
    /// By prototype, or `None` for the top level: the entities that emit or hold something that does.
    glowing: FxHashMap<Option<u32>, Vec<Entity>>,
    /// By array: its elements that hold an emitter.
    glowing_elements: FxHashMap<Entity, Rc<[(u32, Placement)]>>,
    entered: usize,
    /// The typical luminance of each texture that an emitter has.
    brightness: FxHashMap<Entity, f32>,
    /// The triangles of each faceted emitter. Rays still meet the shape itself.
    facets: FxHashMap<Entity, Mesh>,
    list: LightList<'a>,
}

/// The space of one copy of a group.
#[derive(Clone, Copy, Default)]
struct Space {
    to_world: DAffine3,
    nesting: Nesting,
    /// Whether bounce rays cannot get here.
    is_hidden: bool,
}

impl Space {
    fn enter(self, placement: &Placement) -> Self {
        let to_world = self.to_world * placement.to_parent();
        Self { to_world, nesting: self.nesting.inside(&to_world), ..self }
    }
}

pub fn run(scene: &mut Scene) -> Result<()> {
    let list = LightList::new(&scene.bitmaps, &scene.lights);
    let (glowing, brightness) = (glowing(scene), brightness(scene)?);
    let mut gatherer = Gatherer {
        scene,
        glowing,
        glowing_elements: FxHashMap::default(),
        entered: 0,
        brightness,
        facets: FxHashMap::default(),
        list,
    };
    let blame = |entity, error| Error::Invalid(format!("{}: {error}", scene.describe(entity)));
    for entity in scene.entities_with::<&Light>() {
        let Transform(mut transform) = scene.get(entity).unwrap_or_default();
        transform.translation -= scene.origin.unwrap_or_default();
        let light = scene.world.get::<&Light>(entity).expect("it was just queried");
        gatherer
            .list
            .add_light(&light, scene.get(entity), scene.get(entity), &transform)
            .map_err(|error| blame(entity, error))?;
    }
    for (entity, emitter) in &mut scene.world.query::<(Entity, &Emitter)>() {
        emitter.validate().map_err(|error| blame(entity, error))?;
        scene.mesh_of(entity).map(|mesh| mesh.whole()).transpose().map_err(|error| blame(entity, error))?;
    }
    for (entity, shape) in &mut scene.world.query::<(Entity, &Shape)>().with::<(&Emitter, &ToLocal)>() {
        if let Some(faceted) = shape.faceted(&scene.height_fields) {
            let mesh = shape.refined_size(scene.stores(), &DAffine3::IDENTITY).and_then(|_| faceted.to_mesh());
            gatherer.facets.insert(entity, mesh.map_err(|error| blame(entity, error))?);
        }
    }
    let listed = gatherer.count(None, &mut FxHashMap::default());
    crate::memory::ensure_room(listed.saturating_mul(LIGHT_BYTES), "its lights")?;
    gatherer.visit(None, Space::default(), &mut Vec::new());
    scene.lights = gatherer.list.finish();
    Ok(())
}

fn brightness(scene: &Scene) -> Result<FxHashMap<Entity, f32>> {
    let mut found: FxHashMap<_, _> =
        scene.world.query::<&Emitter>().iter().filter_map(|emitter| Some((emitter.texture?, 1.0))).collect();
    if !found.is_empty() {
        let textures = Textures::new(&scene.world, &scene.bitmaps, scene.origin.unwrap_or_default())?;
        for (&texture, brightness) in found.iter_mut().filter(|(texture, _)| textures.contains(**texture)) {
            *brightness = typical_luminance(&textures, texture);
        }
    }
    Ok(found)
}

fn glowing(scene: &Scene) -> FxHashMap<Option<u32>, Vec<Entity>> {
    let mut glowing: FxHashMap<_, Vec<_>> = FxHashMap::default();
    let mut found = scene.entities_with::<(&Shape, &Emitter)>();
    let mut others = scene.entities_with::<hecs::Or<&Instance, &InstanceArray>>();
    while !found.is_empty() {
        for entity in found {
            glowing.entry(scene.get(entity).map(|Parent(parent)| parent.id())).or_default().push(entity);
        }
        let holds_light = |&mut entity: &mut Entity| match scene.world.get::<&InstanceArray>(entity) {
            Ok(array) => array.uses.iter().any(|(prototype, _)| glowing.contains_key(&Some(prototype.id()))),
            Err(_) => scene.get(entity).is_some_and(|Instance(prototype)| glowing.contains_key(&Some(prototype.id()))),
        };
        found = others.extract_if(.., holds_light).collect();
    }
    glowing
}

impl Gatherer<'_> {
    /// About how many lights a group will list.
    fn count(&self, group: Option<u32>, known: &mut FxHashMap<Option<u32>, usize>) -> usize {
        if let Some(&count) = known.get(&group) {
            return count;
        }
        let (mut own, mut instanced) = (0, 0usize);
        for &entity in self.glowing.get(&group).into_iter().flatten() {
            let array = self.scene.world.get::<&InstanceArray>(entity).map(|array| array.uses.clone());
            match array.ok().or(self.scene.get(entity).map(|Instance(prototype)| vec![(prototype, 1)])) {
                None => own += self.scene.mesh_of(entity).map_or(1, |mesh| mesh.triangle_count()),
                Some(uses) => uses.into_iter().for_each(|(prototype, copies)| {
                    let each = self.count(Some(prototype.id()), known);
                    instanced = instanced.saturating_add(each.saturating_mul(copies as usize));
                }),
            }
        }
        *known.entry(group).or_insert(own + instanced.min(INSTANCED_LIMIT))
    }

    /// `path` holds the instance numbers that a ray would have entered to get here.
    fn visit(&mut self, group: Option<u32>, space: Space, path: &mut Vec<u32>) {
        let scene = self.scene;
        self.entered += 1;
        for entity in self.glowing.get(&group).cloned().unwrap_or_default() {
            // The list has one place for each light, so only bounce rays find those that move.
            if scene.has::<crate::Motion>(entity)
                || group.is_some() && self.is_full()
                || path.len() > MAX_INSTANCE_DEPTH
            {
                continue;
            }
            let is_seen = scene.get::<Visibility>(entity).unwrap_or_default().contains(Visibility::BOUNCE);
            let space = Space { is_hidden: space.is_hidden || !is_seen, ..space };
            let placed = scene.world.get::<&Placed>(entity).ok().map(|placed| placed.0);
            let inside = match placed {
                Some(placed) => space.enter(&placed),
                None => Space { to_world: space.to_world * scene.to_tree(entity), ..space },
            };
            let depth = path.len();
            path.extend(placed.map(|_| entity.id()));
            if scene.has::<Shape>(entity) {
                self.add_shape(entity, inside, path, placed.is_some());
            } else if scene.has::<InstanceArray>(entity) && inside.to_world.matrix3.determinant() != 0.0 {
                for (number, placement) in self.glowing_elements(entity).iter() {
                    if self.is_full() {
                        break;
                    }
                    path.push(*number);
                    self.visit(Some(placement.prototype()), inside.enter(placement), path);
                    path.pop();
                }
            } else if let Some(placed) = placed {
                self.visit(Some(placed.prototype()), inside, path);
            }
            path.truncate(depth);
        }
    }

    fn is_full(&self) -> bool {
        self.list.len().max(self.entered / 2) >= INSTANCED_LIMIT
    }

    fn glowing_elements(&mut self, array: Entity) -> Rc<[(u32, Placement)]> {
        let find = || {
            let mut query = self.scene.world.query_one::<(&InstanceArray, &FirstElement)>(array);
            let Ok((elements, first)) = query.get() else { return Rc::default() };
            let glows = |(_, placement): &(u32, Placement)| self.glowing.contains_key(&Some(placement.prototype()));
            (first.0..).zip(elements.records().iter()).filter(glows).take(INSTANCED_LIMIT).collect()
        };
        self.glowing_elements.entry(array).or_insert_with(find).clone()
    }

    fn add_shape(&mut self, entity: Entity, space: Space, path: &[u32], is_placed: bool) {
        let (scene, Space { ref to_world, nesting, is_hidden }) = (self.scene, space);
        let mut query = scene.world.query_one::<(&Shape, &Emitter)>(entity);
        let Ok((shape, emitter)) = query.get() else { return };
        let key = EmitterKey::new(entity.id(), path);
        let opacity = scene.get(entity).unwrap_or(Opacity::new(1.0));
        let chance = opacity.amount.constant().map_or(1.0, |amount| opacity.chance(amount.x));
        // A shape that no ray can hit still shines in full.
        let (chance, is_hidden) = if chance == 0.0 { (1.0, true) } else { (chance, is_hidden) };
        let cutouts = opacity.amount.texture();
        let glow = Glow {
            radiance: emitter.radiance * chance,
            two_sided: emitter.two_sided,
            reversed: scene.get::<Sides>(entity).unwrap_or_default().contains(Sides::REVERSED),
            has_holes: chance < 1.0 || cutouts.is_some(),
            brightness: emitter.texture.map_or(1.0, |texture| self.brightness[&texture]),
            finish: Finish {
                texture: emitter.texture,
                opacity: cutouts,
                only_zero_cuts: cutouts.is_some() && opacity.only_zero_cuts,
                is_hidden,
            },
            nesting,
            is_self_lit: scene.has::<crate::SelfLit>(entity),
            target: if path.is_empty() { Target(entity.id()) } else { Target::NONE },
        };
        match scene.mesh_of(entity).or(self.facets.get(&entity)) {
            Some(mesh) if is_placed || !scene.has::<Movable>(entity) => self.list.add_mesh(key, mesh, &glow, to_world),
            None if scene.has::<ToLocal>(entity) => self.list.add_analytic(key, shape, &glow, to_world),
            _ => {}
        }
    }
}
