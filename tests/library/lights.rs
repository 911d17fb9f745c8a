//! Each kind of light, measured by a matte floor at the origin.

use std::f32::consts::PI;

use kadray::glam::{DAffine3, DVec3, Vec2, Vec3};
use kadray::hecs::Entity;
use kadray::*;

use crate::scenes::{assert_near, look, settings};

/// A small floor that shows its irradiance over π, and a camera that sees only the middle of it.
fn meter() -> Scene {
    let mut scene = Scene::new();
    let white = scene.spawn((Material::diffuse(Vec3::ONE),));
    scene.spawn((Shape::rectangle(0.01, 0.01), MaterialRef(white)));
    look(&mut scene, [0.0, -0.05, 0.1], [0.0; 3], 0.01);
    scene
}

fn irradiance(scene: &mut Scene) -> Vec3 {
    scene.render(&settings(16, 128, 1)).unwrap().mean() * PI
}

fn grey_image(scene: &mut Scene, width: u32, height: u32, value: impl Fn(u32, u32) -> f32) -> BitmapId {
    let texels = (0..width * height).map(|at| Vec3::splat(value(at % width, at / width))).collect();
    scene.add_bitmap(Bitmap::from_colors(width, height, texels).unwrap())
}

/// The intensity that a light gives in a direction of its own space. A second lamp makes the tree weigh it.
fn intensity(make: impl Fn(&mut Scene) -> Light, leaving: Vec3, stretch: DVec3) -> f32 {
    let mut scene = meter();
    let light = make(&mut scene);
    let turn = glam::DQuat::from_rotation_arc((leaving.as_dvec3() * stretch).normalize(), DVec3::NEG_Z);
    scene.spawn((light, Transform(DAffine3::from_scale_rotation_translation(stretch, turn, DVec3::Z))));
    scene.spawn((Light::Point { intensity: Vec3::Z * 4.0 }, Transform::at(1.0, 0.0, 1.0)));
    irradiance(&mut scene).x
}

#[track_caller]
fn assert_close(found: f32, expected: f32) {
    assert!((found - expected).abs() <= 0.01 * expected, "found {found}, expected {expected}");
}

#[test]
fn spot_lights_fade_between_their_cones_whatever_their_transform() {
    for (inner_angle, outer_angle) in [(20.0f32, 40.0f32), (0.5, 1.0), (60.0, 120.0)] {
        let halfway = (0.5 * (inner_angle.to_radians().cos() + outer_angle.to_radians().cos())).acos().to_degrees();
        for (falloff, middle) in [(Falloff::Smooth, 0.5), (Falloff::Quartic, 0.0625)] {
            let spot = |_: &mut Scene| Light::Spot {
                intensity: Vec3::ONE,
                direction: Vec3::Y,
                inner_angle,
                outer_angle,
                falloff,
            };
            for (angle, expected) in [(inner_angle * 0.9, 1.0), (halfway, middle), (outer_angle * 1.02, 0.0)] {
                let leaving = Vec2::from_angle(angle.to_radians()).rotate(Vec2::Y).extend(0.0);
                for stretch in [DVec3::ONE, DVec3::new(3.0, 1.0, 2.0)] {
                    assert_close(intensity(spot, leaving, stretch), expected);
                }
            }
        }
    }
}

#[test]
fn spot_lights_that_point_elsewhere_take_no_samples() {
    let mut scene = meter();
    for at in 0..64 {
        let (intensity, direction, falloff) = (Vec3::ONE, Vec3::NEG_Z, Falloff::Smooth);
        let spot = Light::Spot { intensity, direction, inner_angle: 1.0, outer_angle: 2.0, falloff };
        scene.spawn((spot, Transform::at(f64::from(at) * 0.1, 0.0, 1.0)));
    }
    let image = scene.render(&settings(4, 1, 1)).unwrap();
    image.pixels().iter().for_each(|&pixel| assert_near(pixel * PI, 1.0, 1e-3));
}

#[test]
fn a_projector_throws_its_image_as_a_camera_would_see_it() {
    let projector = |smooth| {
        move |scene: &mut Scene| {
            let image = grey_image(scene, 4, 2, |x, y| (1 + x + 4 * y) as f32);
            Light::Projector { intensity: Vec3::ONE, image, fov: 90.0, smooth }
        }
    };
    for (x, y, sharp, smooth) in [
        (-1.9, 0.9, 1.0, 1.0),
        (1.5, 0.5, 4.0, 4.0),
        (-0.25, -0.25, 6.0, 5.25),
        (2.1, 0.0, 0.0, 0.0),
        (0.0, 1.1, 0.0, 0.0),
    ] {
        assert_close(intensity(projector(false), Vec3::new(x, y, -1.0), DVec3::ONE), sharp);
        assert_close(intensity(projector(true), Vec3::new(x, y, -1.0), DVec3::ONE), smooth);
    }
    assert_close(intensity(projector(false), Vec3::Z, DVec3::ONE), 0.0);
}

#[test]
fn a_goniometric_light_reads_its_image_by_direction() {
    let light = |scene: &mut Scene| {
        let image = grey_image(scene, 5, 5, |x, y| (1 + x + 5 * y) as f32);
        Light::Goniometric { intensity: Vec3::ONE, map: SphereMap { image, layout: SphereLayout::Octahedral } }
    };
    for (leaving, expected) in [(Vec3::Z, 13.0), (Vec3::X, 15.0), (Vec3::Y, 23.0), (Vec3::new(-0.1, -0.1, -1.0), 1.0)] {
        assert_close(intensity(light, leaving, DVec3::ONE), expected);
    }
}

#[test]
fn environment_maps_add_up_with_each_other_and_with_lamps() {
    let mut scene = meter();
    let mut expected = 0.0;
    let image = grey_image(&mut scene, 2, 2, |x, y| (1 + x + 2 * y) as f32);
    let quarters = SphereMap { image, layout: SphereLayout::Octahedral };
    let image = grey_image(&mut scene, 1200, 600, |_, y| if y < 100 { 1.0 } else { 0.0 });
    let cap = SphereMap { image, layout: SphereLayout::LatitudeLongitude };
    let tilted = Transform(DAffine3::from_rotation_x(0.5));
    for (light, transform, gives) in [
        (Light::Environment { radiance: Vec3::splat(4.0), map: cap }, tilted, PI * 0.5f32.cos()),
        (Light::Environment { radiance: Vec3::ONE, map: quarters }, Transform::default(), 2.5 * PI),
        (Light::Point { intensity: Vec3::splat(8.0) }, Transform::at(0.0, 0.0, 2.0), 2.0),
        (Light::Distant { direction: Vec3::NEG_Z, irradiance: Vec3::splat(3.0) }, Transform::default(), 3.0),
    ] {
        scene.spawn((light, transform));
        expected += gives;
        assert_near(irradiance(&mut scene), expected, 0.005);
        let whitted = Settings { integrator: Method::Whitted, ..settings(16, 128, 1) };
        assert_near(scene.render(&whitted).unwrap().mean() * PI, expected, 0.01);
    }
}

#[test]
fn a_sun_of_one_texel_is_found_by_every_sample() {
    let mut scene = meter();
    let image = grey_image(&mut scene, 255, 255, |x, y| if (x, y) == (127, 127) { 255.0 * 255.0 } else { 0.0 });
    scene.spawn((Light::Environment {
        radiance: Vec3::ONE,
        map: SphereMap { image, layout: SphereLayout::Octahedral },
    },));
    scene.render(&settings(8, 1, 1)).unwrap().pixels().iter().for_each(|&pixel| assert_near(pixel, 4.0, 0.001));
}

/// 0 where `u` is below a half, and `value` elsewhere.
fn right_half(scene: &mut Scene, value: f32) -> Entity {
    let image = grey_image(scene, 2, 1, |x, _| x as f32 * value);
    scene.spawn((Texture::Image(ImageMap { filter: ImageFilter::Point, ..ImageMap::new(image) }),))
}

/// A square from 0 to 1 along x and y, at a height of 1, gives this much for each unit of radiance.
const CORNER_SQUARE: f32 = 0.435_21;

/// A lamp whose right half is that square.
fn add_panel(scene: &mut Scene, texture: Option<Entity>) -> Entity {
    let emitter = Emitter { texture, ..Emitter::new(Vec3::ONE) };
    scene.spawn((Shape::rectangle(2.0, 1.0), Sides::REVERSED, emitter, Transform::at(0.0, 0.5, 1.0)))
}

#[test]
fn textured_emitters_shine_only_where_their_texture_does() {
    let mut scene = meter();
    let texture = right_half(&mut scene, 3.0);
    let panel = add_panel(&mut scene, Some(texture));
    // Moved along, its glowing half is still beside the meter, and its dark half is not.
    for x in [0.0, -1.0] {
        scene.set(panel, Transform::at(x, 0.5, 1.0)).unwrap();
        assert_near(irradiance(&mut scene), 3.0 * CORNER_SQUARE, 0.01);
    }

    // The half of a sphere with the larger u is at -y. One turn hides it from the floor, and the other shows it.
    for (turn, expected) in [(90f64, 3.0 * PI / 4.0), (-90.0, 0.0)] {
        let mut scene = meter();
        let emitter = Emitter { texture: Some(right_half(&mut scene, 3.0)), ..Emitter::new(Vec3::ONE) };
        let transform = Transform(Transform::at(0.0, 0.0, 2.0).0 * DAffine3::from_rotation_x(turn.to_radians()));
        scene.spawn((Shape::sphere(1.0), emitter, transform));
        assert_close(irradiance(&mut scene).x, expected);
    }
}

#[test]
fn opacity_dims_an_emitter_for_light_samples_and_bounce_rays_alike() {
    let mut scene = meter();
    let (panel, texture) = (add_panel(&mut scene, None), right_half(&mut scene, 0.5));
    let binary = Opacity { only_zero_cuts: true, ..Opacity::new(texture) };
    for (opacity, squares) in [(Opacity::new(0.25), 0.5), (Opacity::new(texture), 0.5), (binary, 1.0)] {
        scene.set(panel, opacity).unwrap();
        assert_near(irradiance(&mut scene), squares * CORNER_SQUARE, 0.015);
    }

    let mut scene = meter();
    let emitter = Emitter { two_sided: true, ..Emitter::new(Vec3::ONE) };
    scene.spawn((Shape::sphere(1.0), emitter, Opacity::new(0.5), Transform::at(0.0, 0.0, 2.0)));
    assert_near(irradiance(&mut scene), (0.5 + 0.25) * PI / 4.0, 0.015);
}

#[test]
fn emitters_that_rays_cannot_hit_still_shine() {
    let mut scene = meter();
    let panel = add_panel(&mut scene, None);
    scene.set(panel, Opacity::new(0.0)).unwrap();
    assert_near(irradiance(&mut scene), 2.0 * CORNER_SQUARE, 0.005);
    scene.remove::<Opacity>(panel);
    scene.set(panel, Visibility::CAMERA).unwrap();
    assert_near(irradiance(&mut scene), 2.0 * CORNER_SQUARE, 0.005);
}

#[test]
fn ten_thousand_emitters_take_no_more_rays_than_ten_and_stay_quiet() {
    let [few, many] = [(5, 2), (100, 100)].map(|(columns, rows)| {
        let (mut scene, mut expected) = (meter(), 0.0);
        for at in 0..columns * rows {
            let place = Vec3::new((at % columns - columns / 2) as f32, (at / columns - rows / 2) as f32 + 0.3, 1.0);
            let transform = Transform(DAffine3::from_translation(place.as_dvec3()));
            scene.spawn((Shape::rectangle(0.02, 0.02), Sides::REVERSED, Emitter::new(Vec3::splat(2500.0)), transform));
            expected += place.length_squared().powi(-2) / PI;
        }
        let frame = scene.prepare().unwrap();
        let rendered = frame.render_with(&settings(64, 16, 1), &PathTracer, &Control::default()).unwrap();
        assert_near(rendered.image.mean(), expected, 0.01);
        let errors = rendered.image.pixels().iter().map(|pixel| (pixel.x / expected - 1.0).abs());
        (errors.sum::<f32>() / 4096.0, rendered.rays.shadow + rendered.rays.bounce)
    });
    // Choosing among ten thousand blindly would be wrong by about 190%.
    assert!(few.0 < 0.01 && many.0 < 0.03, "errors of {} and {}", few.0, many.0);
    assert!(many.1 <= few.1 * 11 / 10, "{} and {} rays", few.1, many.1);
}

#[test]
fn lights_that_make_no_sense_are_refused() {
    let mut other = Scene::new();
    let (image, intensity) = (grey_image(&mut other, 1, 1, |_, _| 1.0), Vec3::ONE);
    let spot = |direction, inner_angle| Light::Spot {
        intensity,
        direction,
        inner_angle,
        outer_angle: 30.0,
        falloff: Falloff::Smooth,
    };
    for (light, message) in [
        (spot(Vec3::ZERO, 10.0), "direction"),
        (spot(Vec3::Z, f32::NAN), "angles"),
        (Light::Projector { intensity, image, fov: 45.0, smooth: false }, "not in the scene"),
    ] {
        let mut scene = meter();
        scene.spawn((light,));
        assert!(scene.prepare().err().unwrap().to_string().contains(message));
    }
    let mut scene = meter();
    let no_texture = scene.spawn((Prototype,));
    add_panel(&mut scene, Some(no_texture));
    assert!(scene.prepare().err().unwrap().to_string().contains("texture"));
}

#[test]
fn disks_are_sampled_evenly_and_not_from_behind() {
    let mut scene = meter();
    let disk = Shape::Disk(Disk { radius: 0.01, inner_radius: 0.002, height: 1.0, sweep: Sweep::degrees(360.0) });
    scene.spawn((disk, Sides::REVERSED, Emitter::new(Vec3::splat(1e4))));
    scene.spawn((disk, Transform::at(0.5, 0.0, 0.0), Emitter::new(Vec3::splat(1e4))));
    scene.render(&settings(4, 1, 1)).unwrap().pixels().iter().for_each(|&pixel| assert_near(pixel, 0.96, 0.001));
}

#[test]
fn an_emitter_far_from_its_prototypes_origin_does_not_shadow_itself() {
    let lit = |offset: f64| {
        let mut scene = meter();
        let (prototype, tilt) = (scene.spawn((Prototype,)), DAffine3::from_rotation_x(0.3));
        let lamp = (Shape::rectangle(0.1, 0.1), Sides::REVERSED, Emitter::new(Vec3::splat(100.0)), Parent(prototype));
        let lamp = scene.spawn(lamp);
        scene.set(lamp, Transform::at(offset, offset, offset + 1.0)).unwrap();
        scene.spawn((Instance(prototype), Transform(tilt * Transform::at(-offset, -offset, -offset).0)));
        irradiance(&mut scene).x
    };
    assert_close(lit(300.0), lit(0.0));
}

#[test]
fn a_huge_emitter_just_above_a_surface_gives_all_its_light() {
    let mut scene = meter();
    let place = Transform::at(0.3, 0.1, 0.2);
    scene.spawn((Shape::rectangle(4000.0, 4000.0), Sides::REVERSED, Emitter::new(Vec3::ONE), place));
    assert_near(irradiance(&mut scene), PI, 0.01);
}

#[test]
fn shadow_rays_alone_decide_what_casts_a_shadow() {
    for (visibility, expected) in [(Visibility::BOUNCE, PI), (Visibility::SHADOW, 0.0)] {
        for has_sky in [true, false] {
            let mut scene = meter();
            match has_sky {
                true => scene.spawn((Light::Sky { radiance: Vec3::ONE },)),
                false => scene.spawn((Shape::sphere(5.0), Sides::REVERSED, Emitter::new(Vec3::ONE))),
            };
            scene.spawn((Shape::sphere(1.0), visibility));
            assert_close(irradiance(&mut scene).x, expected);
        }
    }
}

#[test]
fn countless_copies_of_an_emitter_without_area_are_not_all_visited() {
    let mut scene = meter();
    let mut prototype = scene.spawn((Prototype,));
    let flat = Transform(DAffine3::from_scale(DVec3::ZERO));
    scene.spawn((Shape::sphere(1.0), flat, Emitter::new(Vec3::ONE), Parent(prototype)));
    for _ in 0..50 {
        let inner = std::mem::replace(&mut prototype, scene.spawn((Prototype,)));
        scene.spawn((Instance(inner), Parent(prototype)));
        scene.spawn((Instance(inner), Parent(prototype)));
    }
    scene.spawn((Instance(prototype),));
    assert_eq!(scene.prepare().unwrap().info().lights, 0);
}

#[test]
fn one_half_of_a_folded_lamp_shadows_the_other() {
    let light = |heights: &[f32]| {
        let sheet = |&z: &f32| [Vec3::new(-z, -z, z), Vec3::new(0.0, z, z), Vec3::new(z, -z, z)];
        let faces = Vec::from_iter((0..heights.len() as u32).map(|face| [0, 1, 2].map(|corner| 3 * face + corner)));
        let mut scene = meter();
        let mesh = scene.add_mesh(Mesh::new(Vec::from_iter(heights.iter().flat_map(sheet)), faces).unwrap());
        scene.spawn((Shape::Mesh(mesh), Emitter::new(Vec3::ONE)));
        irradiance(&mut scene).x
    };
    assert_close(light(&[1.0, 2.0]), light(&[1.0]));
}

#[test]
fn a_dark_floor_under_the_sky_has_no_noise() {
    let mut scene = Scene::new();
    let soot = scene.spawn((Material::diffuse(Vec3::splat(0.06)),));
    scene.spawn((Shape::rectangle(9.0, 9.0), MaterialRef(soot)));
    scene.spawn((Light::Sky { radiance: Vec3::ONE },));
    look(&mut scene, [0.0, -0.5, 1.0], [0.0; 3], 20.0);
    scene.render(&settings(16, 1, 4)).unwrap().pixels().iter().for_each(|&pixel| assert_near(pixel, 0.06, 1e-3));
}
