//! Every kind of emitter, with the density taken where a traced ray finds it, as the path tracer takes it.

use glam::{DAffine3, DQuat, DVec3};

use super::*;
use crate::accel::Tracer;
use crate::frame::Holes;
use crate::light::Receiver;
use crate::math::lanes::*;
use crate::math::simd::dispatch;
use crate::{
    Bitmap, Emitter, Falloff, Frame, Hits, Instance, Light, Parent, Prototype, Ray, Scene, Shape, SphereLayout,
    SphereMap, Transform, Visibility,
};

fn placed(position: [f64; 3], scale: [f64; 3]) -> Transform {
    Transform(DAffine3::from_scale_rotation_translation(
        scale.into(),
        DQuat::from_rotation_x(2.6),
        DVec3::from(position),
    ))
}

/// The receiver is at the origin. No emitter may hide another.
fn check(mut scene: Scene) {
    let frame = scene.prepare().unwrap();
    for normal in [Vec3::ZERO, Vec3::Z] {
        let found = dispatch!(frame.simd(), s => deviation_of(s, &frame, normal));
        assert!(found < LIMIT, "for the normal {normal}: {found}");
    }
}

fn deviation_of<S: Simd>(s: S, frame: &Frame, normal: Vec3) -> f64 {
    let receiver = Receiver { position: V3::zero(s), normal: V3::splat(s, normal) };
    let sample = |[u, v, jitter, _]: Uniforms| {
        let sample = frame.sample_lights(s, &receiver, [u.simd_into(s), v.simd_into(s)], jitter.simd_into(s));
        std::array::from_fn(|lane| {
            (sample.weight.lane(lane) != Vec3::ZERO && sample.density[lane].is_finite())
                .then(|| sample.direction.lane(lane))
        })
    };
    let density = |directions: &[Vec3]| {
        let rays: Vec<_> =
            directions.iter().map(|&direction| Ray::new(Vec3::ZERO, direction, Visibility::BOUNCE)).collect();
        let mut hits = Hits::default();
        Tracer::new(frame.simd()).closest(&frame.geometry, &mut Holes(frame), rays[..].into(), &mut hits);
        let glow = |ray: usize| {
            frame
                .surface(&hits, ray)
                .and_then(|surface| Some((surface.position, frame.glow(&hits, ray, &surface, directions[ray])?.1)))
        };
        let found: Vec<_> = (0..rays.len())
            .map(|ray| {
                let (position, light) = glow(ray).unwrap_or((Vec3::ONE, u32::MAX));
                (position, light, directions[ray])
            })
            .collect();
        by_lanes(&found, |found| {
            let (light, position) = (found.map(|one| one.1).simd_into(s), vectors(s, &found.map(|one| one.0)));
            let mut density = frame.lights.density(s, &receiver, light, position);
            for (environment, probability) in frame.lights.environments() {
                density +=
                    environment.look(s, frame.bitmaps, vectors(s, &found.map(|one| one.2))).density * probability;
            }
            *density
        })
    };
    deviation_on_sphere(sample, density)
}

fn check_one(shape: Shape, transform: Transform, two_sided: bool) {
    let mut scene = Scene::new();
    scene.spawn((shape, transform, Emitter { two_sided, ..Emitter::new(Vec3::ONE) }));
    check(scene);
}

#[test]
fn triangles_by_solid_angle() {
    check_one(Shape::rectangle(3.0, 2.0), placed([0.4, 0.3, 1.0], [1.0; 3]), false);
}

#[test]
fn spheres_from_outside_and_inside() {
    check_one(Shape::sphere(1.0), placed([1.0, 0.3, 1.2], [1.0; 3]), false);
    check_one(Shape::sphere(2.0), placed([1.0, 0.3, 1.2], [1.0; 3]), true);
}

#[test]
fn quadrics() {
    use crate::{Cone, Cylinder, Disk, Hyperboloid, Paraboloid, Sphere, Sweep, Torus};
    // Closed round the receiver, or flat, so that each direction meets them once.
    let (radius, sweep) = (1.5, Sweep::degrees(300.0));
    for shape in [
        Shape::Sphere(Sphere { radius, heights: [-1.0, 0.8], sweep }),
        Shape::Disk(Disk { radius, inner_radius: 0.4, height: 1.5, sweep }),
        Shape::Cylinder(Cylinder { radius, heights: [-1.0, 1.5], sweep }),
        Shape::Cone(Cone { radius, height: 2.0, sweep }),
        Shape::Torus(Torus { ring_radius: 0.4, tube_radius: radius, sweep }),
        Shape::Paraboloid(Paraboloid { radius, heights: [0.0, 2.0], sweep }),
        Shape::Hyperboloid(Hyperboloid {
            line: [Vec3::new(1.0, -0.3, -1.0), Vec3::new(1.0, 0.3, 1.0)],
            sweep,
            symmetric: false,
        }),
    ] {
        check_one(shape, Transform::at(0.1, 0.2, -0.6), true);
    }
}

#[test]
fn boxes_from_outside_and_inside() {
    check_one(Shape::cuboid([1.0, 2.0, 1.5]), placed([1.0, 0.3, 1.5], [1.0, -1.0, 1.0]), false);
    check_one(Shape::cuboid([3.0, 2.0, 2.5]), placed([0.3, 0.3, 0.2], [1.0; 3]), true);
}

#[test]
fn height_fields() {
    let mut scene = Scene::new();
    let field = crate::HeightField::new(3, 3, vec![0.0, 0.1, 0.0, 0.2, 0.3, 0.1, 0.0, 0.2, 0.1]).unwrap();
    let shape = Shape::HeightField(scene.add_height_field(field));
    let above = DAffine3::from_translation([-1.0, -1.5, 1.5].into()) * DAffine3::from_scale([3.0, 3.0, -1.0].into());
    scene.spawn((shape, Transform(above), Emitter::new(Vec3::ONE)));
    check(scene);
}

#[test]
fn stretched_spheres() {
    check_one(Shape::sphere(1.0), placed([0.3, 0.3, 0.2], [2.0, 1.0, 1.5]), true);
}

#[test]
fn many_small_triangles_in_instances_through_the_tree() {
    let mut scene = Scene::new();
    let lamp = scene.spawn((Prototype,));
    scene.spawn((Shape::rectangle(0.3, 0.3), Emitter::new(Vec3::ONE), Parent(lamp)));
    for at in 0..100 {
        let (column, row) = (f64::from(at % 10) - 4.5, f64::from(at / 10) - 4.5);
        let facing_down = DAffine3::from_translation(DVec3::new(0.35 * column, 0.35 * row, 2.0))
            * DAffine3::from_scale([1.0, 1.0, -1.0].into());
        scene.spawn((Instance(lamp), Transform(facing_down)));
    }
    scene.spawn((Shape::sphere(0.7), Transform::at(2.0, 0.0, 0.2), Emitter::new(Vec3::splat(2.0))));
    check(scene);
}

/// An uneven map with a black band and a bright patch.
fn add_environment(scene: &mut Scene, [width, height]: [u32; 2], layout: SphereLayout, transform: Transform) {
    let texel = |at: u32| {
        let (x, y) = (at % width * 16 / width, at / width * 16 / height);
        Vec3::splat(if (x, y) == (5, 6) { 40.0 } else { (y.abs_diff(11) * (1 + (x * 7 + y * 3) % 5)) as f32 * 0.2 })
    };
    let image = scene.add_bitmap(Bitmap::from_colors(width, height, (0..width * height).map(texel).collect()).unwrap());
    scene.spawn((Light::Environment { radiance: Vec3::ONE, map: SphereMap { image, layout } }, transform));
}

#[test]
fn environment_maps_small_and_large() {
    for (size, layout) in [
        ([16, 16], SphereLayout::Octahedral),
        ([1024, 1024], SphereLayout::Octahedral),
        ([48, 16], SphereLayout::LatitudeLongitude),
        ([1100, 550], SphereLayout::LatitudeLongitude),
    ] {
        let mut scene = Scene::new();
        add_environment(&mut scene, size, layout, placed([0.0; 3], [1.0; 3]));
        check(scene);
    }
}

/// Lights that are points have no density. What is checked of them is that they leave the others the right share.
#[test]
fn stretched_environment_maps_among_all_other_lights() {
    let mut scene = Scene::new();
    add_environment(&mut scene, [16, 16], SphereLayout::Octahedral, placed([0.0; 3], [3.0, -2.0, 4.0]));
    add_environment(&mut scene, [32, 16], SphereLayout::LatitudeLongitude, Transform::default());
    let (intensity, direction) = (Vec3::ONE, Vec3::NEG_Z);
    let image = scene.add_bitmap(Bitmap::from_colors(1, 1, vec![Vec3::ONE]).unwrap());
    for light in [
        Light::Distant { direction, irradiance: Vec3::ONE },
        Light::Spot { intensity, direction, inner_angle: 10.0, outer_angle: 30.0, falloff: Falloff::Smooth },
        Light::Projector { intensity, image, fov: 60.0, smooth: false },
        Light::Goniometric { intensity, map: SphereMap { image, layout: SphereLayout::Octahedral } },
    ] {
        scene.spawn((light, Transform::at(0.2, 0.0, 1.0)));
    }
    scene.spawn((Shape::sphere(1.0), Transform::at(1.0, 0.3, 1.2), Emitter::new(Vec3::ONE)));
    check(scene);
}
