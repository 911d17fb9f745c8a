//! The scenes that `kadray bench` makes for itself. They go through files, so that loading is measured too.

use std::f32::consts::TAU;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use glam::{Vec2, Vec3};

use crate::sampler::hash64;
use crate::{Error, Result};

const FLOOR: &str = r#"Shape "trianglemesh" "point3 P" [-900 -900 0  900 -900 0  900 900 0  -900 900 0] "integer indices" [0 1 2  0 2 3]"#;

/// Each with its name.
pub fn write(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let room = include_str!("../../../scenes/cornell-box.pbrt").to_owned();
    let scenes = [("room", room), ("meshes", meshes()), ("instances", instances()), ("lights", lights())];
    let store = |(name, text): (&str, String)| {
        let path = folder.join(name).with_extension("pbrt");
        std::fs::write(&path, text).map_err(|source| Error::Io { path: path.clone(), source })?;
        Ok((name.into(), path))
    };
    scenes.into_iter().map(store).collect()
}

/// What they are rendered with, unless other flags are given.
pub const SIZE: (u32, u32) = (400, 300);
pub const SPP: u32 = 16;

fn header(eye: Vec3) -> String {
    let view = format!("LookAt {} {} {}  0 0 1  0 0 1", eye.x, eye.y, eye.z);
    format!(
        "{view}\nCamera \"perspective\" \"float fov\" 35\nIntegrator \"path\" \"integer maxdepth\" 6\nWorldBegin\n{FLOOR}\n"
    )
}

fn uniform(index: u32, purpose: u64) -> f32 {
    (hash64(u64::from(index) << 8 | purpose) >> 40) as f32 / 16_777_216.0
}

/// A ribbed ring of `2 * rings * sides` triangles that stands on the floor.
fn ring(rings: u32, sides: u32) -> String {
    let (mut points, mut indices) = (String::new(), String::new());
    for (ring, side) in (0..rings).flat_map(|ring| (0..sides).map(move |side| (ring, side))) {
        let (along, around) = (TAU * ring as f32 / rings as f32, TAU * side as f32 / sides as f32);
        let tube = Vec2::from_angle(around) * (0.25 + 0.05 * (9.0 * along + 3.0 * around).sin());
        let spoke = Vec2::from_angle(along) * (0.7 + tube.x);
        let at = |ring: u32, side: u32| ring % rings * sides + side % sides;
        let [a, b, c, d] = [at(ring, side), at(ring + 1, side), at(ring + 1, side + 1), at(ring, side + 1)];
        let _ = (
            writeln!(points, "{:.5} {:.5} {:.5}", spoke.x, tube.y, spoke.y + 1.0),
            writeln!(indices, "{a} {b} {c} {a} {c} {d}"),
        );
    }
    format!("Shape \"trianglemesh\" \"point3 P\" [{points}] \"integer indices\" [{indices}]\n")
}

/// 480,000 triangles of paint, metal and glass under a sky and a lamp.
fn meshes() -> String {
    let materials = [
        r#""coateddiffuse" "rgb reflectance" [0.7 0.2 0.1]"#,
        r#""conductor" "float roughness" 0.1"#,
        r#""dielectric""#,
    ];
    let mut text = header(Vec3::new(3.0, -8.0, 4.0)) + "LightSource \"infinite\" \"rgb L\" [0.3 0.3 0.35]\n";
    let shape = ring(400, 100);
    for (index, material) in materials.iter().cycle().take(6).enumerate() {
        let (x, y) = ((index % 3) as f32 * 2.2 - 2.2, (index / 3) as f32 * 2.0 - 1.0);
        let _ = writeln!(
            text,
            "AttributeBegin Translate {x} {y} 0 Rotate {} 0 0 1 Material {material} {shape} AttributeEnd",
            20 * index
        );
    }
    text + r#"AreaLightSource "diffuse" "rgb L" [12 11 10] Shape "trianglemesh" "point3 P" [-1 -4 6  -1 -2 6  1 -2 6  1 -4 6] "integer indices" [0 1 2  0 2 3]"#
}

/// 90,000 copies of 2,400 triangles in the sun.
fn instances() -> String {
    let mut text = header(Vec3::new(20.0, -40.0, 14.0)) + "LightSource \"infinite\" \"rgb L\" [0.3 0.4 0.6]\n";
    text += "LightSource \"distant\" \"rgb L\" [3 3 3] \"point3 from\" [1 -1 2] \"point3 to\" [0 0 0]\n";
    let _ = writeln!(text, "ObjectBegin \"ring\" {} ObjectEnd", ring(100, 12));
    for index in 0..90_000 {
        let [x, y] = [(index % 300, 0), (index / 300, 1)]
            .map(|(cell, purpose)| 2.0 * (cell as f32 + uniform(index, purpose)) - 300.0);
        let turn = 360.0 * uniform(index, 2);
        let _ = writeln!(
            text,
            "AttributeBegin Translate {x:.3} {y:.3} 0 Rotate {turn:.1} 0 0 1 ObjectInstance \"ring\" AttributeEnd"
        );
    }
    text
}

/// A ring under 10,000 small lamps.
fn lights() -> String {
    let mut text = header(Vec3::new(1.5, -5.0, 2.5)) + &ring(200, 50);
    for index in 0..10_000 {
        let [x, y, red, green, blue] = [0, 1, 2, 3, 4].map(|purpose| 20.0 * uniform(index, purpose));
        let lamp = format!(
            "AreaLightSource \"diffuse\" \"rgb L\" [{red:.2} {green:.2} {blue:.2}] Translate {:.3} {:.3} 5",
            x - 10.0,
            y - 10.0
        );
        let _ = writeln!(
            text,
            "AttributeBegin {lamp} Shape \"trianglemesh\" \"point3 P\" [0 0 0  0 .1 0  .1 0 0] \"integer indices\" [0 1 2] AttributeEnd"
        );
    }
    text
}
