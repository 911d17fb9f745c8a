//! A built scene, lent out for rendering: the columns of its components, borrowed once and shared among threads.

mod cast;
mod catalog;
mod chart;
mod cutouts;
mod facets;
mod info;
mod lighting;
mod materials;
mod media;
mod surface;

use glam::{DAffine3, DVec3, Mat3A};
use hecs::Entity;

pub use self::cast::{InstanceHit, Intersection};
pub(crate) use self::catalog::Catalog;
pub(crate) use self::cutouts::Holes;
pub use self::info::SceneInfo;
use self::materials::{MaterialRow, Materials};
pub(crate) use self::materials::{Program, Route, Step, TexturedSlot};
pub use self::surface::Surface;
use crate::accel::{ArraySpan, Child, Geometry, Moving, Role, Traced};
use crate::light::Lights;
use crate::math::{Aabb, SimdLevel};
use crate::scene::derived::{Built, FirstElement, Movable, Placed, Refined, ToLocal};
use crate::shape::{Analytic, Faceted};
use crate::texture::{Bitmap, Textures};
use crate::{Bounds, Media, Medium, ShadowOpacity, ShadowTint};
use crate::{
    Camera, Emitter, Error, InstanceArray, MaterialRef, Mesh, Opacity, Result, Scene, Shape, Sides, Transform,
    Visibility,
};

/// The kind of ray that sees interfaces and nothing else.
pub(crate) const INTERFACES: Visibility = Visibility::from_bits_retain(8);

/// Marks a ray that leaves nothing to chance: it hits whatever is at least half solid.
pub(crate) const SURE_OF_HOLES: Visibility = Visibility::from_bits_retain(16);

/// A scene that is ready to render. It holds the scene's components, so the scene cannot change while it lives.
pub struct Frame<'w> {
    pub(crate) geometry: Geometry<'w>,
    /// By entity id.
    objects: Vec<Option<Object<'w>>>,
    /// By entity id, and one more.
    facings: Vec<facets::Facing>,
    pub(crate) materials: Materials,
    pub(crate) textures: Textures<'w>,
    pub(crate) bitmaps: &'w [Bitmap],
    /// The first is a vacuum.
    pub(crate) media: Vec<Medium>,
    /// By entity id. Empty if no shape has one.
    pub(crate) shadow_tints: Vec<glam::Vec3>,
    /// Whether there are media, interfaces or tinted shadows.
    pub(crate) has_volumes: bool,
    /// Whether something stops shadow rays but not bounce rays, or the other way round. They then cannot share the
    /// work of finding a light, and shadow rays do all of it.
    pub(crate) shadows_differ: bool,
    needs_differentials: bool,
    /// The medium that each camera stands in.
    camera_media: Vec<(Entity, u32)>,
    pub(crate) lights: &'w Lights,
    pub(crate) radiosity: Option<&'w crate::Solution>,
    cameras: Vec<(Entity, &'w Camera, DAffine3, Option<&'w crate::Motion>)>,
    pub(crate) catalog: Option<Catalog>,
    origin: DVec3,
    info: SceneInfo,
    simd: SimdLevel,
}

/// The components of a shape entity that shading reads.
#[derive(Clone, Copy)]
pub(crate) struct Object<'w> {
    pub entity: Entity,
    pub form: Form<'w>,
    pub material: MaterialRow,
    pub emitter: Option<&'w Emitter>,
    pub opacity: Option<&'w Opacity>,
    pub shadow_opacity: Option<&'w ShadowOpacity>,
    /// The rows of the media in front and behind, if it is a boundary.
    pub media: Option<[u32; 2]>,
    /// -1 if front and back have changed places, else 1.
    side: f32,
    /// Takes a mesh's own normals to its front in the space of its tree.
    to_normal: Mat3A,
    /// How far `f64` arithmetic on something of this size can move a hit.
    slack: f32,
    /// If its back is culled: the distance within which another face counts as lying on it.
    culling: Option<f32>,
}

#[derive(Clone, Copy)]
pub(crate) enum Form<'w> {
    /// With the transform that is baked into its tree, unless that only moves it, and -1 if that is a mirror.
    Mesh(&'w Mesh, Option<&'w Transform>, f32),
    Analytic(&'w dyn Analytic, &'w DAffine3),
    Faceted(&'w dyn Faceted, &'w DAffine3),
}

type Placing<'w> = (
    Option<&'w Transform>,
    Option<&'w Visibility>,
    Option<&'w Built>,
    Option<&'w Placed>,
    Option<&'w ToLocal>,
    Option<&'w Moving>,
    Option<&'w Bounds>,
);
type Looks<'w> = (
    Option<&'w MaterialRef>,
    Option<&'w Emitter>,
    Option<&'w Opacity>,
    Option<&'w ShadowOpacity>,
    Option<&'w ShadowTint>,
    Option<&'w Sides>,
);
type Shaped<'w> = (&'w Shape, Option<&'w Refined>, Option<&'w Movable>, Looks<'w>);
type Columns<'w> = (
    Entity,
    Placing<'w>,
    Option<Shaped<'w>>,
    Option<(&'w InstanceArray, &'w FirstElement)>,
    Option<(&'w Camera, Option<&'w crate::Motion>)>,
    Option<&'w Media>,
);

impl<'w> Frame<'w> {
    pub(crate) fn new(scene: &'w mut Scene) -> Result<Self> {
        let info = SceneInfo::of(scene);
        let id_limit = scene.id_limit();
        let Scene { world, meshes, height_fields, bitmaps, origin, trees, lights, pack, radiosity, .. } = scene;
        let textures = Textures::new(world, bitmaps, origin.unwrap_or_default())?;
        let materials = Materials::new(world, &textures, id_limit)?;
        let needs_differentials = materials.programs.iter().any(|program| {
            matches!(program.relief, Some(crate::Relief::Bump(_) | crate::Relief::SoftBump(_)))
                || program.textures().any(|texture| textures.is_filtered(texture))
        });
        cutouts::check(world, &textures)?;
        lighting::check(world, &textures)?;
        let media = media::MediaTable::new(world)?;
        let (mut has_volumes, mut shadows_differ, mut camera_media) = (false, false, Vec::new());
        let (meshes, root) = (&*meshes, trees.top.map_or(Child::NOTHING, |top| top.tree.root));
        let mut geometry = Geometry {
            blocks: &trees.blocks,
            root,
            entities: vec![Traced::ABSENT; id_limit],
            arrays: Vec::new(),
            moving: Vec::new(),
            is_all_visible: true,
            integrity: pack.as_ref(),
        };
        let (mut objects, mut cameras, mut shadow_tints) = (vec![None; id_limit], Vec::new(), Vec::new());

        for (
            entity,
            (transform, visibility, tree, placed, to_local, moving, bounds),
            shaped,
            array,
            camera,
            sides_media,
        ) in world.query_mut::<Columns>()
        {
            if let Some(moving) = moving {
                geometry.add_moving(entity.id(), moving);
            }
            let traced = &mut geometry.entities[entity.id() as usize];
            traced.visibility = visibility.copied().unwrap_or_default();
            shadows_differ |=
                traced.visibility.contains(Visibility::SHADOW) != traced.visibility.contains(Visibility::BOUNCE);
            let sides_media = sides_media.map(|sides| media.rows(sides));
            if shaped.is_none() && traced.visibility.contains(Visibility::SHADOW) {
                traced.visibility |= INTERFACES;
            }
            if let Some(([outside @ (1..), _], _)) = sides_media.zip(camera) {
                camera_media.push((entity, outside));
                has_volumes = true;
            }
            traced.root = tree.map_or(Child::NOTHING, |built| built.tree.root);
            traced.role = placed.map_or(Role::Other, |placed| Role::Placed(&placed.0));
            geometry.arrays.extend(array.map(|(array, first)| ArraySpan {
                first: first.0,
                entity: entity.id(),
                records: array.records(),
            }));
            cameras.extend(
                camera.map(|(camera, motion)| (entity, camera, transform.copied().unwrap_or_default().0, motion)),
            );

            let Some((shape, refined, movable, (material, emitter, opacity, shadow_opacity, shadow_tint, sides))) =
                shaped
            else {
                continue;
            };
            let form = if let Some(mesh) = shape.mesh().or(refined.map(|refined| refined.0)) {
                let baked =
                    transform.filter(|transform| movable.is_none() && transform.0.matrix3 != glam::DMat3::IDENTITY);
                let is_mirrored = baked.is_some_and(|transform| transform.0.matrix3.determinant() < 0.0);
                Form::Mesh(&meshes[mesh.0 as usize], baked, if is_mirrored { -1.0 } else { 1.0 })
            } else if let Some((analytic, to_local)) = shape.analytic().zip(to_local) {
                traced.role = Role::Analytic(analytic, &to_local.0, bounds.map_or(&Aabb::EMPTY, |bounds| &bounds.0));
                Form::Analytic(analytic, &to_local.0)
            } else if let Some((faceted, to_local)) = shape.faceted(height_fields).zip(to_local) {
                traced.role = Role::Faceted(faceted, &to_local.0);
                Form::Faceted(faceted, &to_local.0)
            } else {
                continue;
            };
            let opacity =
                opacity.filter(|opacity| opacity.amount.constant().is_none_or(|amount| opacity.chance(amount.x) < 1.0));
            let culling = sides.filter(|sides| sides.contains(Sides::CULL_BACK)).map(|_| {
                bounds.map_or(0.0, |Bounds(bounds)| cutouts::COINCIDENT * (bounds.max - bounds.min).max_element())
            });
            traced.has_cutouts = opacity.is_some() || shadow_opacity.is_some() || culling.is_some();
            let (material, media) = (materials.row_of(material), sides_media.filter(|[front, back]| front != back));
            let shadow_tint = shadow_tint.filter(|_| traced.visibility.contains(Visibility::SHADOW));
            if let Some(&ShadowTint(tint)) = shadow_tint {
                shadow_tints.resize(id_limit, glam::Vec3::ONE);
                (shadow_tints[entity.id() as usize], has_volumes, shadows_differ) = (tint, true, true);
            }
            if material.route == Route::Interface || shadow_tint.is_some() {
                traced.visibility = (traced.visibility - Visibility::SHADOW) | INTERFACES;
            }
            geometry.is_all_visible &= traced.visibility == Visibility::all() && !traced.has_cutouts;
            has_volumes |= media.is_some() || material.route == Route::Interface;
            let side = if sides.is_some_and(|sides| sides.contains(Sides::REVERSED)) { -1.0 } else { 1.0 };
            let extent = bounds.map_or(0.0, |Bounds(bounds)| bounds.min.abs().max(bounds.max.abs()).max_element());
            let slack = 16.0 * f64::EPSILON as f32 * extent;
            let to_normal = match form {
                Form::Mesh(_, Some(baked), _) => chart::for_normals(&baked.0.matrix3) * side,
                _ => Mat3A::IDENTITY * side,
            };
            objects[entity.id() as usize] = Some(Object {
                entity,
                form,
                material,
                emitter,
                opacity,
                shadow_opacity,
                media,
                side,
                to_normal,
                slack,
                culling,
            });
        }
        geometry.arrays.sort_unstable_by_key(|array| (array.first, array.records.len()));
        cameras.sort_unstable_by_key(|camera| camera.0.id());
        Ok(Self {
            geometry,
            facings: objects.iter().map(Option::as_ref).chain([None]).map(facets::Facing::of).collect(),
            objects,
            materials,
            textures,
            bitmaps,
            media: media.into_table(),
            shadow_tints,
            has_volumes,
            shadows_differ,
            needs_differentials,
            camera_media,
            lights,
            radiosity: radiosity.as_ref(),
            cameras,
            catalog: None,
            origin: origin.unwrap_or_default(),
            info,
            simd: SimdLevel::best(),
        })
    }

    /// The point of the world that [`Ray`](crate::Ray)s and [`Surface`]s are measured from. It is zero unless the
    /// scene lies far from zero for its size.
    pub fn origin(&self) -> DVec3 {
        self.origin
    }

    /// Whether any shape or instance has a [`Motion`](crate::Motion), so that the times of rays matter.
    pub fn has_motion(&self) -> bool {
        self.geometry.has_motion()
    }

    /// Counts and sizes.
    pub fn info(&self) -> SceneInfo {
        self.info.clone()
    }

    /// Fails if tracing has found the scene's pack to be damaged. Rays that were [cast](Self::cast) may then have
    /// missed what they should have hit. Rendering checks this by itself.
    pub fn check(&self) -> Result<()> {
        self.geometry.integrity.map_or(Ok(()), |integrity| integrity.as_far_as_known())
    }

    /// The instruction set in use.
    pub fn simd(&self) -> SimdLevel {
        self.simd
    }

    /// Uses another instruction set than the best, for instance to get the same bits as another machine.
    pub fn set_simd(&mut self, level: SimdLevel) {
        self.simd = level;
    }

    /// Whether any material looks at the footprint of a sample.
    pub(crate) fn needs_differentials(&self) -> bool {
        self.needs_differentials
    }

    /// The row of the medium that a camera, or else the first, stands in.
    pub(crate) fn camera_medium(&self, wanted: Option<Entity>) -> u32 {
        let camera = wanted.or(self.cameras.first().map(|camera| camera.0));
        self.camera_media.iter().find(|entry| Some(entry.0) == camera).map_or(0, |entry| entry.1)
    }

    #[inline(always)]
    pub(crate) fn object(&self, id: u32) -> Option<&Object<'w>> {
        self.objects.get(id as usize)?.as_ref()
    }

    /// The viewpoint's camera, a named one or else the first, with its transform measured from the origin. A viewpoint
    /// in the place of the scene's camera moves as that does.
    pub(crate) fn camera(
        &self,
        wanted: Option<Entity>,
        viewpoint: Option<&crate::Viewpoint>,
    ) -> Result<(Camera, DAffine3, Option<&'w crate::Motion>)> {
        let own = self.cameras.iter().find(|camera| wanted.is_none_or(|entity| entity == camera.0));
        let (camera, transform) = match (viewpoint, own) {
            (Some(viewpoint), _) => (viewpoint.camera, viewpoint.transform.0),
            (_, Some(own)) => (*own.1, own.2),
            _ if wanted.is_some() => return Err(Error::Invalid("the entity named as the camera is not one".into())),
            _ => return Err(Error::Invalid("the scene has no camera".into())),
        };
        let motion = own.filter(|own| own.2 == transform).and_then(|own| own.3);
        Ok((camera, DAffine3 { translation: transform.translation - self.origin, ..transform }, motion))
    }
}
