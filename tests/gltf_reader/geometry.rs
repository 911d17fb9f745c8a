//! Containers, accessors, primitives and nodes.

use std::path::Path;

use base64::Engine;
use kadray::glam::{DVec3, Vec3};
use kadray::{Camera, Falloff, InstanceArray, Light, Name};
use serde_json::json;

use crate::file::*;

#[test]
fn buffers_come_from_data_uris_and_from_files_with_encoded_names() {
    let mut file = File::square();
    let beside = file.put("my ❤.bin", &file.binary);
    let data =
        format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(&file.binary));
    for (uri, is_file) in [("my%20%E2%9D%A4.bin", true), ("my ❤.bin", true), (&data, false)] {
        file.json["buffers"][0]["uri"] = uri.into();
        let loaded = Loaded::open(file.put("model.gltf", format!("\u{feff}{}", file.json).as_bytes()), false).unwrap();
        assert_eq!(loaded.mesh().positions()[2], Vec3::new(1.0, 1.0, 0.0));
        assert_eq!(loaded.read.inputs.contains(&beside), is_file);
    }
}

#[test]
fn accessors_may_be_interleaved_quantised_and_sparse() {
    let mut file = File::square();
    let view = file.view(&[[7, 0, 0, 0], [7, 32767, 0, 0], [7, 32767, 32767, 0], [7, -32768, 0, 0_i16]]);
    file.json["bufferViews"][view]["byteStride"] = 8.into();
    let (indices, values) = (file.view(&[2_u8]), file.view(&[0, 0, 32767_i16]));
    let sparse =
        json!({"count": 1, "indices": {"bufferView": indices, "componentType": U8}, "values": {"bufferView": values}});
    file.json["accessors"][1] = json!({
        "bufferView": view, "byteOffset": 2, "type": "VEC3", "componentType": I16, "count": 4, "normalized": true,
        "sparse": sparse,
    });
    assert_eq!(file.load().mesh().positions(), [Vec3::ZERO, Vec3::X, Vec3::Z, Vec3::NEG_X]);
    file.json["accessors"][1]["bufferView"].take();
    file.json["accessors"][1]["normalized"] = false.into();
    assert_eq!(file.load().mesh().positions(), [Vec3::ZERO, Vec3::ZERO, Vec3::Z * 32767.0, Vec3::ZERO]);
}

#[test]
fn strips_and_fans_keep_their_winding_and_lines_are_left_out() {
    let mut file = File::square();
    file.primitive()["indices"].take();
    for (mode, triangles) in [(4, &[[0, 1, 2]][..]), (5, &[[0, 1, 2], [1, 3, 2]]), (6, &[[1, 2, 0], [2, 3, 0]])] {
        file.primitive()["mode"] = mode.into();
        assert_eq!(file.load().mesh().triangles(), triangles);
    }
    file.primitive()["mode"] = 1.into();
    let read = file.load().read;
    assert!(read.model.roots.is_empty() && read.warnings[0].contains("lines"));
}

#[test]
fn a_primitive_takes_only_its_stretch_of_shared_vertices() {
    let mut file = File::square();
    file.primitive()["indices"] = file.accessor("SCALAR", U8, &[3_u8, 1, 2]).into();
    let loaded = file.load();
    assert_eq!(loaded.mesh().triangles(), [[2, 0, 1]]);
    assert_eq!((loaded.mesh().positions()[0], loaded.mesh().uvs()[2].to_array()), (Vec3::X, [0.0, 0.0]));
}

#[test]
fn nodes_nest_and_share_their_meshes() {
    let mut file = File::square();
    file.json["nodes"] = json!([
        {"children": [1, 2], "translation": [10, 0, 0], "rotation": [0, 0, 1, 1], "scale": [2, 2, 2]},
        {"mesh": 0, "name": "near", "translation": [0, 0, 1]},
        {"mesh": 0, "matrix": [-1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 2, 1]},
        {"mesh": 0},
    ]);
    file.json["scenes"] = json!([{"nodes": [3]}, {"nodes": [0]}]);
    file.json["scene"] = 1.into();
    let mut loaded = file.load();
    assert_eq!(loaded.mesh().triangle_count(), 2);
    assert_eq!(loaded.scene.world().get::<&Name>(loaded.read.model.roots[0]).unwrap().0, "near");
    assert_eq!([(9.0, 1.5), (9.0, -1.5), (0.5, 0.5)].map(|(x, y)| loaded.height(x, y)), [Some(2.0), Some(4.0), None]);
}

#[test]
fn gpu_instances_become_an_array_inside_their_node() {
    let mut file = File::square();
    let (places, scales) = (file.floats(&[[0., 0., 1.], [5., 0., 2.]]), file.floats(&[[1.; 3], [3.; 3]]));
    let instancing = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places, "SCALE": scales}}});
    file.json["nodes"][0] = json!({"mesh": 0, "scale": [1, 1, 2], "extensions": instancing});
    let mut loaded = file.load();
    assert_eq!(loaded.scene.world().get::<&InstanceArray>(loaded.read.model.roots[0]).unwrap().len(), 2);
    assert_eq!([(0.5, 0.5), (7.5, 2.0), (3.0, 0.5)].map(|(x, y)| loaded.height(x, y)), [Some(2.0), Some(4.0), None]);
}

/// Each file holds z = xy on a grid of 9 by 9 vertices over the unit square, with its normals and the colours (x, y, 0).
/// They were compressed by Google's Draco encoder, by `gltfpack -cc` and by `gltfpack -cz -ce khr -vpf`.
#[test]
fn compressed_meshes_come_out_as_they_went_in() {
    for name in ["saddle-draco.glb", "saddle-meshopt.glb", "saddle-meshopt-khr.glb"] {
        let loaded = Loaded::open(Path::new("tests/gltf_reader").join(name), false).unwrap();
        let (mesh, place) = (loaded.mesh(), loaded.place(0).as_affine3a());
        let points = Vec::from_iter(mesh.positions().iter().map(|&point| place.transform_point3(point)));
        for (vertex, &Vec3 { x, y, z }) in points.iter().enumerate() {
            assert!((z - x * y).abs() < 1e-3, "{name}");
            assert_near(mesh.normals()[vertex].normalize(), Vec3::new(-y, -x, 1.0).normalize().into(), 0.02);
            assert_near(mesh.colors()[vertex], [x, y, 0.0], 0.01);
        }
        let corners = mesh.triangles().iter().map(|triangle| triangle.map(|vertex| points[vertex as usize]));
        assert_eq!(corners.filter(|&[a, b, c]| ((b - a).cross(c - a).z * 64.0 - 1.0).abs() < 0.02).count(), 128);
    }
}

#[test]
fn cameras_and_lights_follow_their_nodes_but_not_their_scale() {
    let mut file = File::square();
    let spot = json!({"type": "spot", "intensity": 4, "color": [1, 0.5, 0], "spot": {"innerConeAngle": 0.5}});
    file.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [spot]}});
    file.json["cameras"] = json!([{"perspective": {"yfov": 1.0, "aspectRatio": 1.5}}]);
    file.json["nodes"][0] = json!({
        "camera": 0, "rotation": [0, 1, 0, 0], "scale": [2, 3, 4], "extensions": {"KHR_lights_punctual": {"light": 0}},
    });
    let loaded = file.load();
    let Camera::Perspective(lens) = loaded.only() else { panic!() };
    assert!((lens.fov.to_radians() - 1.0).abs() < 1e-6 && lens.is_vertical);
    assert_eq!(loaded.place(0).matrix3 * DVec3::ONE, DVec3::new(-1.0, 1.0, -1.0));
    let (intensity, inner_angle) = (Vec3::new(4.0, 2.0, 0.0), 0.5_f32.to_degrees());
    let expected =
        Light::Spot { intensity, direction: Vec3::NEG_Z, inner_angle, outer_angle: 45.0, falloff: Falloff::Square };
    assert_eq!(loaded.only::<Light>(), expected);
    file.json["cameras"] = json!([{"orthographic": {"xmag": 3, "ymag": 2}}]);
    assert_eq!(file.load().only::<Camera>(), Camera::orthographic(4.0));
}
