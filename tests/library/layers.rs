//! The layers beside the colour, and the cameras that give them their meaning.

use std::collections::BTreeSet;

use kadray::glam::{DAffine3, DMat3, DMat4, DVec3, UVec2, Vec2, Vec3, dvec3};
use kadray::*;

const SIDE: u32 = 48;

fn with_layers(aovs: Aovs) -> Settings {
    Settings { width: SIDE, height: SIDE, spp: 16, filter: Filter::BOX, aovs, ..Settings::default() }
}

fn every_layer() -> Aovs {
    Aovs::all() - Aovs::GUIDES
}

/// One unit is one pixel, and the camera is 10 above the origin.
fn seen_from_above() -> Scene {
    let mut scene = Scene::new();
    scene.spawn((Camera::orthographic(SIDE as f32), Transform::at(0.0, 0.0, 10.0)));
    scene.spawn((Light::Sky { radiance: Vec3::ONE },));
    scene
}

fn at(image: &Image, aov: Aovs, x: u32, y: u32) -> &[f32] {
    &image.floats(aov).unwrap()[(y * image.width() + x) as usize * aov.components()..][..aov.components()]
}

fn two_balls() -> Scene {
    let mut scene = Scene::new();
    scene.spawn((Shape::sphere(1.0), Transform::at(3.0, 2.0, 1.0)));
    scene.spawn((Shape::sphere(0.5), Transform::at(5.0, 2.5, 2.0)));
    scene.spawn((Light::Sky { radiance: Vec3::ONE },));
    scene
}

#[test]
fn depth_and_the_calibration_put_every_pixel_on_its_point() {
    let mut scene = two_balls();
    let pose = Transform::looking_at([7.0, -3.0, 4.0], [3.5, 2.0, 1.0], DVec3::Z).0;
    let shifted = Perspective { window: Some([-0.5, 1.5, -1.0, 0.6]), ..Perspective::new(30.0) };
    let blurred = Perspective { lens: Some(ThinLens { radius: 0.3, focus_distance: 2.0 }), ..Perspective::new(40.0) };
    for (camera, scale) in [
        (Camera::perspective(40.0), DVec3::ONE),
        (Camera::Perspective(shifted), dvec3(-2.0, 3.0, 2.5)),
        (Camera::Perspective(blurred), DVec3::ONE),
        (Camera::orthographic(2.0), dvec3(2.0, 2.0, 1.0)),
    ] {
        let view = Viewpoint { camera, transform: Transform(pose * DAffine3::from_scale(scale)), size: (60, 40) };
        let settings = Settings { crop: Crop { min: Vec2::splat(0.1), max: Vec2::ONE }, ..with_layers(every_layer()) };
        let frame = scene.prepare_for(&settings).unwrap();
        let image = frame.render_view(&settings, &view, &Control::default()).unwrap().image;
        let known = view.calibration(&settings).unwrap();
        let [opencv, opengl, inverse] =
            [known.camera_to_world_opencv, known.camera_to_world_opengl, known.world_to_camera_opencv]
                .map(|rows| DMat4::from_cols_array_2d(&rows).transpose());
        assert!((opencv * inverse).abs_diff_eq(DMat4::IDENTITY, 1e-9) && known.mirrored == (scale.x < 0.0));
        assert_eq!((known.intrinsics.w, known.intrinsics.h), (54, 36));
        let to_plane = DMat3::from_cols_array_2d(&known.intrinsics.intrinsic_matrix).transpose().inverse();
        let mut hits = 0;
        for (x, y) in (0..54).flat_map(|x| (0..36).map(move |y| (x, y))) {
            let depth = f64::from(at(&image, Aovs::DEPTH, x, y)[0]);
            let on_plane = to_plane * (UVec2::new(x, y).as_dvec2() + 0.5).extend(1.0);
            let is_parallel = matches!(camera, Camera::Orthographic(_));
            let local = if is_parallel { on_plane.with_z(depth) } else { on_plane * depth };
            let (point, position) =
                (opencv.transform_point3(local), Vec3::from_slice(at(&image, Aovs::POSITION, x, y)));
            if depth > 0.0 {
                hits += 1;
                let off_a_ball =
                    (point.distance(dvec3(3.0, 2.0, 1.0)) - 1.0).min(point.distance(dvec3(5.0, 2.5, 2.0)) - 0.5);
                assert!(off_a_ball.abs() < 1e-4 && point.abs_diff_eq(position.as_dvec3(), 1e-4), "{camera:?} {point}");
                assert!(opengl.transform_point3(local * dvec3(1.0, -1.0, -1.0)).abs_diff_eq(point, 1e-9));
                let distance = if is_parallel { depth } else { local.length() };
                assert!((f64::from(at(&image, Aovs::DISTANCE, x, y)[0]) - distance).abs() < 1e-4);
            }
        }
        assert!(hits > 100, "{camera:?} saw {hits} points");
    }
}

#[test]
fn layers_leave_the_colour_alone() {
    let mut scene = seen_from_above();
    scene.spawn((Shape::sphere(15.0), Transform::at(0.0, 0.0, -20.0)));
    let plain = scene.render(&with_layers(Aovs::empty())).unwrap();
    assert!(scene.render(&with_layers(every_layer() - Aovs::ALPHA)).unwrap().pixels() == plain.pixels());
}

#[test]
fn normals_face_the_camera_in_either_space() {
    let mut scene = Scene::new();
    scene.spawn((Shape::rectangle(100.0, 100.0),));
    scene.spawn((Camera::perspective(20.0), Transform::looking_at([0.0, -5.0, -5.0], DVec3::ZERO, DVec3::Z)));
    for (has_camera_normals, expected) in [(false, Vec3::NEG_Z), (true, Vec3::new(0.0, -1.0, 1.0).normalize())] {
        let image = scene.render(&Settings { has_camera_normals, max_depth: 0, ..with_layers(Aovs::NORMAL) }).unwrap();
        assert!(Vec3::from_slice(at(&image, Aovs::NORMAL, 9, 30)).abs_diff_eq(expected, 1e-5));
    }
}

#[test]
fn albedo_is_the_materials_colour_without_noise() {
    let (red, blue) = (Vec3::new(0.8, 0.1, 0.1), Vec3::new(0.1, 0.1, 0.8));
    let mut scene = seen_from_above();
    let materials = [red, blue].map(|color| scene.spawn((Material::diffuse(color),)));
    let (paint, floor) = (materials[0], Shape::rectangle(100.0, 100.0));
    let floor = scene.spawn((floor, MaterialRef(paint)));
    for (material, expected, tolerance) in [
        (Material::diffuse(red), red, 1e-6),
        (Material::Principled(Principled::new(blue, 1.0, 0.4)), blue, 1e-6),
        (Material::metal(red, 0.0), red, 0.01),
        (Material::glass(1.5, 0.0), Vec3::ONE, 0.01),
        (Material::Mix(Mix { materials, amount: Vec3::splat(0.25).into() }), red.lerp(blue, 0.25), 1e-5),
    ] {
        let entity = scene.spawn((material.clone(),));
        scene.set(floor, MaterialRef(entity)).unwrap();
        let image = scene.render(&with_layers(Aovs::ALBEDO)).unwrap();
        let mut albedos = image.floats(Aovs::ALBEDO).unwrap().chunks(3).map(Vec3::from_slice);
        assert_eq!(albedos.find(|albedo| !albedo.abs_diff_eq(expected, tolerance)), None, "{material:?}");
    }
}

#[test]
fn alpha_is_the_covered_share_and_the_background_is_gone() {
    let mut scene = seen_from_above();
    let white = scene.spawn((Material::diffuse(Vec3::splat(0.6)),));
    scene.spawn((Shape::rectangle(10.5, 10.0), MaterialRef(white)));
    scene.spawn((Shape::rectangle(6.0, 6.0), Opacity::new(0.3), Transform::at(15.0, 0.0, 0.0)));
    for integrator in [Method::Path, Method::Whitted] {
        let image = scene.render(&Settings { spp: 1024, integrator, ..with_layers(Aovs::ALPHA) }).unwrap();
        assert_eq!([24, 29, 30].map(|x| at(&image, Aovs::ALPHA, x, 24)[0]), [1.0, 0.25, 0.0]);
        assert!((at(&image, Aovs::ALPHA, 39, 24)[0] - 0.3).abs() < 0.05);
        assert!((image.pixel(29, 24).x - 0.15).abs() < 0.005 && image.pixel(30, 24) == Vec3::ZERO);
        let png = png::Decoder::new(std::io::Cursor::new(image.encode(ImageFormat::Png).unwrap()));
        let mut levels = vec![0; (SIDE * SIDE * 4) as usize];
        png.read_info().unwrap().next_frame(&mut levels).unwrap();
        let [full, edge] = [24, 29].map(|x| levels.as_chunks::<4>().0[24 * SIDE as usize + x]);
        assert!(full[0].abs_diff(edge[0]) <= 2 && (full[3], edge[3]) == (255, 64), "{full:?} {edge:?}");
    }
}

#[test]
fn nested_copies_have_ids_of_their_own_in_every_view() {
    let mut scene = seen_from_above();
    let green = scene.spawn((Material::default(), Name("green".into())));
    let leaf = scene.spawn((Prototype, Name("leaf".into())));
    scene.spawn((Shape::rectangle(2.0, 2.0), Parent(leaf), MaterialRef(green)));
    let tree = scene.spawn((Prototype, Name("tree".into())));
    for y in [-1.0, 1.0] {
        scene.spawn((Shape::rectangle(2.0, 2.0), Parent(tree), Transform::at(0.0, y, 0.0)));
    }
    scene.spawn((Instance(leaf), Parent(tree), Transform::at(0.0, 4.0, 0.0)));
    let places = |x: f64, y| DAffine3::from_translation(dvec3(x, y, 0.0));
    scene.spawn((InstanceArray::new([-3.0, 3.0].map(|x| (leaf, places(x, 0.0)))).unwrap(), Parent(tree)));
    let row = InstanceArray::new([-12.0, 0.0, 12.0].map(|x| (tree, places(x, 0.0)))).unwrap();
    scene.spawn((row, Transform::at(0.0, 10.0, 0.0)));
    scene.spawn((Instance(tree), Name("oak".into()), Transform::at(0.0, -10.0, 0.0)));
    scene.spawn((Shape::rectangle(4.0, 2.0), Name("bench".into()), Transform::at(-20.0, 21.0, 0.0)));

    let settings = with_layers(Aovs::IDS);
    let image = scene.render(&settings).unwrap();
    let table = image.id_table().unwrap();
    let entries = table["instances"].as_array().unwrap();
    let named = |name: &str| Vec::from_iter(entries.iter().filter(|entry| entry["name"] == name));
    assert_eq!(["bench", "oak", "tree", "leaf"].map(|name| named(name).len()), [1, 1, 3, 12]);
    assert_eq!(named("bench")[0]["box"], serde_json::json!([2, 2, 4, 2]));
    assert!(named("leaf").iter().all(|leaf| leaf["pixels"] == 4 && leaf["inside"].as_array().unwrap().len() == 1));
    assert_eq!(named("leaf").iter().filter(|leaf| leaf["inside"][0] == named("oak")[0]["id"]).count(), 3);
    assert!(
        named("tree")
            .iter()
            .all(|tree| tree["pixels"] == 8 && tree["box"][0] == 11 + 12 * tree["row"].as_u64().unwrap())
    );
    let materials = Vec::from_iter(
        table["materials"].as_array().unwrap().iter().map(|entry| (entry["name"].as_str(), entry["pixels"].as_u64())),
    );
    assert_eq!(materials, [(None, Some(40)), (Some("green"), Some(48))]);

    let ids = image.ids(Aovs::ID).unwrap();
    assert_eq!(BTreeSet::from_iter(ids).len(), 18);
    let upside_down = Transform::looking_at([0.0, 0.0, 5.0], DVec3::ZERO, DVec3::NEG_Y);
    let view = Viewpoint { transform: upside_down, ..Viewpoint::of(&scene, &settings).unwrap() };
    let turned =
        scene.prepare_for(&settings).unwrap().render_view(&settings, &view, &Control::default()).unwrap().image;
    assert!(turned.ids(Aovs::ID).unwrap().iter().rev().eq(ids));
}

#[test]
fn more_copies_than_ids_are_refused() {
    let mut scene = seen_from_above();
    let mut inner = scene.spawn((Prototype,));
    scene.spawn((Shape::sphere(0.1), Parent(inner)));
    for level in 0..3 {
        let step = DVec3::AXES[level];
        let copies = (0..2000).map(|index| (inner, DAffine3::from_translation(step * f64::from(index))));
        let array = InstanceArray::new(copies).unwrap();
        inner = scene.spawn((Prototype,));
        scene.spawn((array, Parent(inner)));
    }
    scene.spawn((Instance(inner),));
    assert!(scene.render(&with_layers(Aovs::ID)).unwrap_err().to_string().contains("32 bits"));
}

#[test]
fn a_cut_out_has_one_outline_in_every_layer() {
    let mut scene = seen_from_above();
    let amounts = [0.0, 0.3, 0.7, 1.0].map(Vec3::splat).to_vec();
    let image = scene.add_bitmap(Bitmap::from_colors(4, 1, amounts).unwrap());
    let ramp = scene.spawn((Texture::Image(ImageMap::new(image)),));
    scene.spawn((Shape::rectangle(40.0, 40.0), Opacity::new(ramp)));
    let image = scene.render(&with_layers(every_layer())).unwrap();
    let solid = Vec::from_iter(image.ids(Aovs::ID).unwrap().iter().map(|&id| id != 0));
    assert_eq!(solid.iter().filter(|&&is_solid| is_solid).count(), 20 * 40);
    for aov in [Aovs::DEPTH, Aovs::DISTANCE, Aovs::NORMAL, Aovs::POSITION, Aovs::ALBEDO, Aovs::UV] {
        let filled =
            image.floats(aov).unwrap().chunks(aov.components()).map(|values| values.iter().any(|&value| value != 0.0));
        assert!(filled.eq(solid.iter().copied()), "{aov:?}");
    }
    assert!(Vec2::from_slice(at(&image, Aovs::UV, 33, 13)).abs_diff_eq(Vec2::new(29.5, 30.5) / 40.0, 1e-5));
}

fn is_framed(scene: &mut Scene, view: &Viewpoint) -> bool {
    let settings = Settings { spp: 1, ..with_layers(Aovs::ID) };
    let image = scene.prepare_for(&settings).unwrap().render_view(&settings, view, &Control::default()).unwrap().image;
    let is_inside = |entry: &serde_json::Value| {
        let [x, y, width, height] = serde_json::from_value::<[u32; 4]>(entry["box"].clone()).unwrap();
        x > 0 && y > 0 && x + width < SIDE && y + height < SIDE
    };
    let table = image.id_table().unwrap();
    table["instances"][0]["pixels"].as_u64() > Some(100) && table["instances"].as_array().unwrap().iter().all(is_inside)
}

#[test]
fn spread_views_are_even_seeded_and_within_their_ranges() {
    let (mut scene, settings, target) = (two_balls(), with_layers(Aovs::empty()), dvec3(3.75, 2.0, 1.25));
    let mut views = |spread| Stage::default().views(&mut scene, &settings, Framing::default(), &spread).unwrap();
    let whole = Spread { count: 64, seed: 1, elevation: [-90.0, 90.0], radius: None, fov: None };
    let (all_round, reseeded) = (views(whole), views(Spread { seed: 2, ..whole }));
    assert!(all_round == views(whole) && all_round != reseeded);
    for view in views(Spread { elevation: [10.0, 30.0], radius: Some([8.0, 9.0]), fov: Some([20.0, 50.0]), ..whole }) {
        let (offset, Camera::Perspective(lens)) = (view.transform.0.translation - target, view.camera) else {
            panic!()
        };
        let elevation = offset.normalize().z.asin().to_degrees();
        assert!(
            (8.0..9.0).contains(&offset.length())
                && (10.0..30.0).contains(&elevation)
                && (20.0..50.0).contains(&lens.fov)
        );
    }
    let directions = Vec::from_iter(all_round.iter().map(|view| view.transform.0.matrix3.z_axis));
    let nearest = |one: &DVec3| {
        directions.iter().filter(|&other| other != one).map(|other| other.distance(*one)).fold(9.0, f64::min)
    };
    assert!(directions.iter().all(|one| nearest(one) > 0.2) && directions.iter().sum::<DVec3>().length() < 2.0);
    assert!(all_round.iter().all(|view| is_framed(&mut scene, view)));
}

#[test]
fn an_orbit_of_a_model_keeps_it_in_the_picture() {
    let mut scene = two_balls();
    let views = Stage::default().orbit(&mut scene, &with_layers(Aovs::empty()), Framing::default(), 12).unwrap();
    assert!(views.iter().all(|view| is_framed(&mut scene, view)));
}
