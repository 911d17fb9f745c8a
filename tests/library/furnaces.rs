//! Every kind of shape vanishes against a white sky when it gives back as much light as it takes.

use kadray::glam::Vec3;
use kadray::*;

use crate::scenes::{assert_near, look, settings, turned};

const SHAPES: [&str; 12] = [
    r#""sphere" "float zmin" -0.7 "float zmax" 0.8 "float phimax" 300"#,
    r#""disk" "float innerradius" 0.3 "float phimax" 300"#,
    r#""cylinder" "float phimax" 300"#,
    r#""cone" "float phimax" 300"#,
    r#""paraboloid" "float zmin" 0.1"#,
    r#""hyperboloid" "point3 p1" [1 -0.4 -1] "point3 p2" [1 0.4 1]"#,
    r#""bilinearmesh" "point3 P" [-1 -1 0.5  1 -1 -0.5  -1 1 -0.5  1 1 0.5]"#,
    r#""heightfield" "integer nu" 3 "integer nv" 2 "float Pz" [0.5 0 0.5  0.4 -0.2 0.6]"#,
    r#""loopsubdiv" "integer levels" 5 "point3 P" [4 4 4  4 -4 -4  -4 4 -4  -4 -4 4]
       "integer indices" [0 1 2  0 3 1  0 2 3  1 3 2]"#,
    r#""curve" "string type" "cylinder" "float width" 0.3 "point3 P" [-1 0 0  -0.3 0.5 0  0.3 -0.5 0  1 0 0]"#,
    r#""curve" "string type" "ribbon" "float width" 0.5 "normal N" [0 0 1  0 1 1] "point3 P" [-1 0 0  0 0 0  0.5 0 0  1 0 0]"#,
    r#""nurbs" "integer nu" 3 "integer uorder" 3 "float uknots" [0 0 0 1 1 1] "integer nv" 2 "integer vorder" 2
       "float vknots" [0 0 1 1] "point3 P" [-1 -1 1  0 -1 -1  1 -1 1  -1 1 1  0 1 -1  1 1 1]"#,
];

/// The mean of the picture of a turned and stretched shape, which has these attributes.
fn furnace(attributes: &str, shape: &str) -> Vec3 {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scene.pbrt");
    let text = format!(
        r#"LookAt 0 0 5  0 0 0  0 1 0 Camera "perspective" "float fov" 25 WorldBegin LightSource "infinite"
           {attributes} Rotate 40 1 0.3 0 Scale 1 1.2 0.9 Shape {shape}"#
    );
    std::fs::write(&path, text).unwrap();
    kadray::load(&path).unwrap().scene.render(&settings(32, 32, 200)).unwrap().mean()
}

#[test]
fn every_shape_vanishes_as_white_paint_and_as_glowing_grey_paint() {
    for shape in SHAPES {
        println!("{shape}");
        let covered = 1.0 - furnace(r#"Material "diffuse" "rgb reflectance" [0 0 0]"#, shape).x;
        assert!(covered > 0.08, "it covers only {covered} of the picture");
        for attributes in [
            r#"Material "diffuse" "rgb reflectance" [1 1 1]"#,
            r#"AreaLightSource "diffuse" "float scale" 0.5 "bool twosided" true"#,
        ] {
            assert_near(furnace(attributes, shape), 1.0, 0.02 * covered);
        }
    }
}

#[test]
fn so_do_the_shapes_that_pbrt_lacks() {
    for shape in [Shape::cuboid([1.0, 1.5, 0.7]), Shape::torus(0.7, 0.3), Shape::torus(0.3, 0.6)] {
        let furnace = |reflectance: f32, glow: f32| {
            let mut scene = Scene::new();
            let paint = MaterialRef(scene.spawn((Material::diffuse(Vec3::splat(reflectance)),)));
            let place = Transform(turned([0.0; 3], 0.7, [1.0, -1.2, 0.9]));
            scene.spawn((shape, paint, place, Emitter::new(Vec3::splat(glow))));
            scene.spawn((Light::Sky { radiance: Vec3::ONE },));
            look(&mut scene, [0.0, -3.0, 4.0], [0.0; 3], 25.0);
            scene.render(&settings(32, 32, 200)).unwrap().mean()
        };
        let covered = 1.0 - furnace(0.0, 0.0).x;
        assert!(covered > 0.2, "{shape:?} covers only {covered} of the picture");
        assert_near(furnace(1.0, 0.0), 1.0, 0.02 * covered);
        assert_near(furnace(0.5, 0.5), 1.0, 0.02 * covered);
    }
}

#[test]
fn a_curtain_of_hair_loses_no_light() {
    let hair = |at: i32| {
        let x = at as f32 * 0.012;
        format!(
            r#""curve" "string type" "cylinder" "float width" 0.01 "point3 P" [{x} -1 0  {x} -0.3 0  {x} 0.3 0  {x} 1 0]"#
        )
    };
    let curtain = Vec::from_iter((-80..80).map(hair)).join(" Shape ");
    for stout in ["", r#" Shape "curve" "float width" 0.1 "point3 P" [2 0 0  2 0.3 0  2 0.6 0  2 1 0]"#] {
        assert_near(furnace(r#"Material "diffuse" "rgb reflectance" [1 1 1]"#, &(curtain.clone() + stout)), 1.0, 0.005);
    }
}
