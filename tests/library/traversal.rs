//! The trees against brute force, ray by ray.
//!
//! Brute force is a scene for each primitive alone, which has no nodes, and then the nearest answer.

use kadray::glam::{DAffine3, Vec3};
use kadray::*;
use proptest::prelude::*;

use crate::scenes::{ball, look, turned};

/// Mostly values from a coarse grid, so that triangles are flat or degenerate and rays run along them.
fn coordinate() -> impl Strategy<Value = f32> {
    prop_oneof![3 => (-4..=4).prop_map(|step| step as f32), 1 => Just(-0.0), 2 => -4.0..4.0f32]
}

fn point() -> impl Strategy<Value = Vec3> {
    [coordinate(), coordinate(), coordinate()].prop_map(Vec3::from)
}

/// Single rays, then fans from one point that are traced as packets.
fn rays() -> impl Strategy<Value = Vec<Ray>> {
    let ray = |origin, direction| Ray::new(origin, direction, Visibility::CAMERA);
    let single = (point(), point(), prop_oneof![Just(f32::INFINITY), 0.0..2.0f32]);
    (prop::collection::vec(single, 256), prop::collection::vec((point(), point()), 4)).prop_map(
        move |(singles, fans)| {
            let singles = singles.into_iter().map(|(origin, direction, t_max)| {
                let mut ray = ray(origin, direction);
                ray.t_max = t_max;
                ray
            });
            let spread = |at: i32| Vec3::new((at % 4) as f32, (at / 4 % 4) as f32, (at / 16) as f32) * 0.05;
            let fans = fans
                .into_iter()
                .flat_map(|(origin, axis)| (0..64).map(move |at| ray(origin, axis + spread(at).copysign(axis))));
            singles.chain(fans).collect()
        },
    )
}

/// Compares a scene of all parts with the scenes of one part each, at every SIMD level and with every accelerator.
fn compare(parts: usize, rays: &[Ray], build: impl Fn(&[usize]) -> Scene) -> KdStats {
    let mut whole = build(&Vec::from_iter(0..parts));
    let mut singles: Vec<_> = (0..parts).map(|part| build(&[part])).collect();
    for level in SimdLevel::available() {
        let mut nearest: Vec<Option<Intersection>> = vec![None; rays.len()];
        for single in &mut singles {
            let mut single = single.prepare().unwrap();
            single.set_simd(level);
            assert_eq!(single.origin(), whole.prepare().unwrap().origin());
            // One ray less in front breaks up the packets.
            let found = single.cast(&[&rays[..1], rays].concat());
            for (nearest, found) in nearest.iter_mut().zip(&found[1..]) {
                *nearest = nearest.iter().chain(found).copied().min_by(|a, b| a.t.total_cmp(&b.t));
            }
        }
        let essence = |hit: &Option<Intersection>| hit.map(|hit| (hit.t, hit.position, hit.normal, hit.barycentrics));
        for accelerator in ["bvh/kd", "grid", "grid:8x1x4", "none", "kd/bvh"] {
            whole.set_accelerator(accelerator.parse().unwrap());
            let mut whole = whole.prepare().unwrap();
            whole.set_simd(level);
            for (((ray, expected), found), occluded) in
                rays.iter().zip(&nearest).zip(whole.cast(rays)).zip(whole.occluded(rays))
            {
                assert_eq!(essence(&found), essence(expected), "{ray:?} on {} with {accelerator}", level.name());
                assert_eq!(occluded, expected.is_some(), "{ray:?} on {} with {accelerator}", level.name());
            }
        }
    }
    whole.prepare().unwrap().info().kd_tree
}

fn transform() -> impl Strategy<Value = DAffine3> {
    let scale = || prop_oneof![Just(0.5), Just(-0.5), 0.3..0.8];
    (point(), prop_oneof![Just(0.0), 0.0..6.0], [scale(), scale(), scale()])
        .prop_map(|(position, angle, scale)| turned(position.as_dvec3().into(), angle, scale))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, max_shrink_iters: 0, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_hierarchy_of_triangles_agrees_with_brute_force(
        triangles in prop::collection::vec((point(), point(), point(), prop_oneof![Just(1.0), Just(0.25f32)]), 1..150),
        flatten in prop_oneof![Just(1.0f32), Just(0.0)],
        rays in rays(),
    ) {
        let corners = |&(a, b, c, size): &(Vec3, Vec3, Vec3, f32)| [a, a + b * size, a + c * size].map(|corner| corner * Vec3::new(1.0, flatten, 1.0));
        let positions: Vec<Vec3> = triangles.iter().flat_map(corners).collect();
        compare(triangles.len(), &rays, |parts| {
            let faces: Vec<_> = parts.iter().map(|&part| [0, 1, 2].map(|corner| 3 * part as u32 + corner)).collect();
            let mut scene = Scene::new();
            let mesh = scene.add_mesh(Mesh::new(positions.clone(), faces).unwrap());
            scene.spawn((Shape::Mesh(mesh),));
            scene
        });
    }

    #[test]
    fn a_kd_tree_of_spheres_and_nested_instances_agrees_with_brute_force(transforms in prop::collection::vec(transform(), 60..120), rays in rays()) {
        let stats = compare(transforms.len(), &rays, |parts| {
            let mut scene = Scene::new();
            let [inner, outer] = [(); 2].map(|()| scene.spawn((Prototype,)));
            let mesh = scene.add_mesh(ball(4, 0.0));
            scene.spawn((Shape::Mesh(mesh), Parent(inner)));
            let pair = [-0.5, 0.5].map(|x| (inner, turned([x, 0.0, 0.0], x, [0.5; 3])));
            scene.spawn((InstanceArray::new(pair).unwrap(), Parent(outer)));
            for &part in parts {
                let transform = Transform(transforms[part]);
                match part % 3 {
                    0 => scene.spawn((Shape::sphere(1.0), transform)),
                    1 => scene.spawn((Instance(outer), transform)),
                    _ => scene.spawn((InstanceArray::new(pair).unwrap(), transform)),
                };
            }
            scene
        });
        prop_assert!(stats.leaves > 1);
    }
}

#[test]
fn a_large_mesh_is_hit_where_geometry_says() {
    let mut scene = Scene::new();
    let mesh = scene.add_mesh(ball(300, 0.0));
    let entity = scene.spawn((Shape::Mesh(mesh), Transform::at(0.0, 0.0, 5.0)));
    let frame = scene.prepare().unwrap();
    let offsets: Vec<_> = (0..10_000).map(|at| glam::Vec2::from_angle(at as f32) * (at as f32 / 8000.0)).collect();
    let rays: Vec<_> = offsets.iter().map(|offset| frame.ray(offset.extend(0.0).as_dvec3(), Vec3::Z)).collect();
    for (offset, hit) in offsets.iter().zip(frame.cast(&rays)) {
        match offset.length() {
            ..0.99 => assert!(hit.is_some_and(
                |hit| hit.entity == entity && (hit.t - 5.0 + (1.0 - offset.length_squared()).sqrt()).abs() < 1e-3
            )),
            1.001.. => assert_eq!(hit, None),
            _ => {}
        }
    }
}

#[test]
fn each_kind_of_ray_sees_only_what_is_visible_to_it() {
    let kinds = [Visibility::CAMERA, Visibility::SHADOW, Visibility::BOUNCE];
    for hidden_from in kinds {
        let mut scene = Scene::new();
        let prototype = scene.spawn((Prototype,));
        scene.spawn((Shape::sphere(1.0), Parent(prototype)));
        scene.spawn((Shape::rectangle(1.0, 1.0), Transform::at(0.0, 0.0, 1.0), !hidden_from));
        scene.spawn((Shape::sphere(1.0), Transform::at(0.0, 0.0, 3.0), !hidden_from));
        scene.spawn((Instance(prototype), Transform::at(0.0, 0.0, 6.0), !hidden_from));
        scene.spawn((InstanceArray::new([(prototype, Transform::at(0.0, 0.0, 9.0).0)]).unwrap(), !hidden_from));
        let frame = scene.prepare().unwrap();
        let (rays, seen) =
            (kinds.map(|kind| Ray::new(Vec3::ZERO, Vec3::Z, kind)), kinds.map(|kind| kind != hidden_from));
        assert_eq!(frame.occluded(&rays), seen);
        assert!(frame.cast(&rays).iter().map(Option::is_some).eq(seen));
    }
}

#[test]
fn opacity_is_the_chance_of_a_hit_and_all_queries_agree() {
    let mut scene = Scene::new();
    scene.spawn((Shape::rectangle(4.0, 4.0), Transform::at(0.0, 0.0, 1.0), Opacity::new(0.25)));
    scene.spawn((Shape::sphere(2.0), Transform::at(0.0, 0.0, 4.0), Opacity::new(0.5)));
    let frame = scene.prepare().unwrap();
    let rays: Vec<_> =
        (0..40_000).map(|at| frame.ray([0.0; 3], [(at % 200) as f32 * 1e-3, (at / 200) as f32 * 1e-3, 1.0])).collect();
    let (hits, occluded) = (frame.cast(&rays), frame.occluded(&rays));
    assert!(hits.iter().map(Option::is_some).eq(occluded));
    let share = |range: std::ops::Range<f32>| {
        hits.iter().flatten().filter(|hit| range.contains(&hit.t)).count() as f32 / 40_000.0
    };
    for (found, expected) in [(share(0.0..1.5), 0.25), (share(1.5..4.0), 0.375), (share(4.0..7.0), 0.1875)] {
        assert!((found - expected).abs() < 0.01, "{found} for {expected}");
    }
}

#[test]
fn rays_that_are_not_numbers_hit_nothing() {
    let mut scene = crate::scenes::still_life().scene;
    let frame = scene.prepare().unwrap();
    let rays = [(Vec3::Z, Vec3::ZERO), (Vec3::NAN, Vec3::NEG_Z), (Vec3::Z, Vec3::NAN), (Vec3::Z, Vec3::NEG_INFINITY)];
    assert_eq!(frame.cast(&rays.map(|(origin, direction)| Ray::new(origin, direction, Visibility::CAMERA))), [None; 4]);
}

#[test]
fn an_empty_scene_shows_the_sky() {
    let mut scene = Scene::new();
    scene.spawn((Light::Sky { radiance: Vec3::splat(0.25) },));
    look(&mut scene, [0.0; 3], [1.0; 3], 40.0);
    assert_eq!(scene.render(&crate::scenes::settings(9, 3, 5)).unwrap().mean(), Vec3::splat(0.25));
}

#[test]
fn the_woodlands_kd_tree_splits() {
    let info = load("scenes/woodland.pbrt").unwrap().scene.prepare().unwrap().info();
    assert!(info.kd_tree.nodes > 1 && info.kd_tree.leaves >= 16 && info.kd_tree.depth >= 4, "{:?}", info.kd_tree);
    assert!(info.instanced_triangles > 100 * info.triangles);
}

/// A few rays at a time go through the queues, and thousands as a stream.
#[test]
fn streams_and_queues_find_the_same_hits() {
    let mut scene = Scene::new();
    let (small, room) = (scene.add_mesh(ball(12, 0.0)), scene.add_mesh(ball(3, 0.0)));
    scene.spawn((Shape::Mesh(room), Transform(turned([0.0; 3], 0.3, [30.0; 3]))));
    for index in 0..90 {
        let transform = Transform(turned((scattered(index) * 12.0).into(), index.into(), [1.0; 3]));
        let entity = scene.spawn((if index % 3 == 0 { Shape::sphere(1.0) } else { Shape::Mesh(small) }, transform));
        match index % 20 {
            1 => scene.set(entity, Opacity::new(0.5)).unwrap(),
            2 => scene.set(entity, Visibility::SHADOW).unwrap(),
            _ => {}
        }
    }
    let ray = |index: u32| {
        Ray::new(
            (scattered(index + 999) * 3.0).as_vec3(),
            scattered(index.reverse_bits() >> 12).as_vec3(),
            Visibility::BOUNCE,
        )
    };
    let mut rays = Vec::from_iter((0..4096).map(ray));
    rays.iter_mut().step_by(2).for_each(|ray| ray.t_max = 10.0);
    for level in SimdLevel::available() {
        let mut frame = scene.prepare().unwrap();
        frame.set_simd(level);
        let singly = Vec::from_iter(rays.chunks(16).flat_map(|rays| frame.cast(rays)));
        assert!(frame.cast(&rays) == singly && singly.iter().flatten().count() > 2100, "{}", level.name());
        assert!(frame.occluded(&rays).into_iter().eq(singly.iter().map(Option::is_some)), "{}", level.name());
    }
}

fn scattered(index: u32) -> kadray::glam::DVec3 {
    (kadray::glam::dvec3(0.819_172_513, 0.671_043_607, 0.549_700_478) * f64::from(index)).fract() * 2.0 - 1.0
}

/// Rays from all over a cube to all over a smaller one.
fn criss_cross(half: f64, count: u32) -> Vec<Ray> {
    let ends = |index: u32| [scattered(index + 77) * half, scattered(index.reverse_bits() >> 12) * (0.7 * half)];
    (0..count).map(ends).map(|[from, to]| Ray::new(from.as_vec3(), (to - from).as_vec3(), Visibility::BOUNCE)).collect()
}

fn distances(scene: &mut Scene, accelerator: &str, rays: &[Ray]) -> Vec<Option<(f32, u32)>> {
    scene.set_accelerator(accelerator.parse().unwrap());
    let frame = scene.prepare().unwrap();
    let found = frame.cast_with(rays, |hits, ray| hits.get(ray).map(|hit| (hit.t, hit.primitive)));
    assert!(found.iter().map(Option::is_some).eq(frame.occluded(rays)));
    found
}

#[test]
fn the_tight_boxes_of_many_turned_copies_lose_no_hit() {
    let copies = |index: u32| turned((scattered(index) * 6.0).into(), index.into(), [0.3, -0.2, 0.4]);
    let (rays, mut found) = (criss_cross(8.0, 40_000), Vec::new());
    for copies_per_array in [2100, 1] {
        let mut scene = Scene::new();
        let (prototype, mesh) = (scene.spawn((Prototype,)), scene.add_mesh(ball(24, 0.3)));
        scene.spawn((Shape::Mesh(mesh), Transform::at(0.5, -0.2, 0.1), Parent(prototype)));
        for first in (0..2100).step_by(copies_per_array as usize) {
            scene.spawn((
                InstanceArray::new((first..first + copies_per_array).map(|at| (prototype, copies(at)))).unwrap(),
            ));
        }
        found.push(distances(&mut scene, "kd/bvh", &rays));
    }
    assert!(found[0] == found[1] && found[0].iter().flatten().count() > 20_000);
}

#[test]
fn large_triangles_among_small_ones_are_all_found() {
    let size = |index: u32| if index.is_multiple_of(400) { 6.0 } else { 0.15 };
    let corner = |at: u32| (scattered(at / 3) * 5.0 + scattered(at.reverse_bits() >> 12) * size(at / 3)).as_vec3();
    let faces = Vec::from_iter((0..20_000).map(|face| [0, 1, 2].map(|corner| 3 * face + corner)));
    let mut scene = Scene::new();
    let mesh = scene.add_mesh(Mesh::new(Vec::from_iter((0..60_000).map(corner)), faces).unwrap());
    scene.spawn((Shape::Mesh(mesh),));
    let rays = criss_cross(7.0, 3000);
    let found = distances(&mut scene, "bvh", &rays);
    assert!(found == distances(&mut scene, "none", &rays) && found.iter().flatten().count() > 1500);
}

/// Each level leaves its rings on the stack while the ray is in the level within, more of them than are at hand.
#[test]
fn a_deep_stack_forgets_nothing() {
    let mut scene = Scene::new();
    let mut inner = scene.spawn((Prototype,));
    for level in 0..24 {
        let outer = scene.spawn((Prototype,));
        scene.spawn((Instance(inner), Parent(outer)));
        for radius in (1..=6).map(|ring| (6 * level + ring) as f32) {
            // The inner rings are the wider ones, so the ray through any of them meets the boxes of all levels within.
            let ring =
                Disk { radius: 200.5 - radius, inner_radius: 200.0 - radius, height: radius, sweep: Sweep::WHOLE };
            scene.spawn((Shape::Disk(ring), Parent(outer)));
        }
        inner = outer;
    }
    scene.spawn((Instance(inner),));
    let down = |radius: u32| {
        Ray::new(Vec3::new(1.0, 1.0, 0.0).normalize() * (200.25 - radius as f32), Vec3::Z, Visibility::BOUNCE)
    };
    let found = distances(&mut scene, "bvh", &Vec::from_iter((1..=144).map(down)));
    assert_eq!(found, Vec::from_iter((1..=144).map(|radius| Some((radius as f32, 0)))));
}

#[test]
fn one_distant_triangle_does_not_spoil_the_tree() {
    let steps = |outlier: Vec3| {
        let corner = |at: u32| (scattered(at / 3).normalize() + scattered(at.reverse_bits() >> 12) * 0.02).as_vec3();
        let mut positions = Vec::from_iter((0..150_000).map(corner));
        positions[3..6].iter_mut().for_each(|corner| *corner += outlier);
        let faces = Vec::from_iter((0..50_000).map(|face| [0, 1, 2].map(|corner| 3 * face + corner)));
        let mut scene = Scene::new();
        let mesh = scene.add_mesh(Mesh::new(positions, faces).unwrap());
        scene.spawn((Shape::Mesh(mesh),));
        look(&mut scene, [-3.0, 1.0, 0.5], [0.0; 3], 30.0);
        let (frame, settings) = (scene.prepare().unwrap(), crate::scenes::settings(48, 1, 0));
        frame.render_with(&settings, &TraversalCost, &Control::default()).unwrap().image.mean().x
    };
    let plain = steps(Vec3::ZERO);
    for outlier in [Vec3::splat(100.0), Vec3::new(100.0, 100.0, 0.0)] {
        assert!(steps(outlier) < 1.2 * plain, "{} against {plain}", steps(outlier));
    }
}
