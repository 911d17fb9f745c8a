//! Several views, their camera file, and the files of layers.

use exr::prelude::{FlatSamples, read_first_flat_layer_from_file};

use super::*;

fn channels(folder: &Folder, name: &str) -> Vec<(String, FlatSamples)> {
    let list = read_first_flat_layer_from_file(folder.path(name)).unwrap().layer_data.channel_data.list;
    list.into_iter().map(|channel| (channel.name.to_string(), channel.sample_data)).collect()
}

#[test]
fn layers_are_channels_of_an_exr_or_files_beside_a_png() {
    let folder = Folder::new();
    for name in ["a.exr", "b.png"] {
        folder.succeeds(&format!("render scene.pbrt -o {name} --transparent --aov depth,normal,id"));
    }
    let beside = ["b.depth.exr", "b.id.exr", "b.ids.json", "b.normal.exr"];
    assert_eq!(folder.names(), [&["a.exr", "a.ids.json"][..], &beside, &["b.png", "scene.pbrt"]].concat());
    let all = channels(&folder, "a.exr");
    let names = Vec::from_iter(all.iter().map(|channel| &channel.0[..]));
    assert_eq!(names, ["A", "B", "G", "R", "depth", "id", "normal.X", "normal.Y", "normal.Z"]);
    let (FlatSamples::F32(depth), FlatSamples::U32(ids)) = (&all[4].1, &all[5].1) else { panic!("wrong types") };
    assert!((depth[17 * 48 + 24] - 9.0).abs() < 1e-5 && (depth[0], ids[0], ids[17 * 48 + 24]) == (0.0, 0, 1));
    assert!(channels(&folder, "b.depth.exr")[0].1 == all[4].1 && channels(&folder, "b.id.exr")[0].1 == all[5].1);
    assert_eq!(folder.json("b.ids.json")["instances"][0]["pixels"], ids.iter().sum::<u32>());
    folder.fails("render scene.pbrt -o c.jpg --transparent", 1, "no alpha");
}

#[test]
fn the_camera_file_gives_the_same_views_again() {
    for camera in
        [r#""perspective" "float fov" 40"#, r#""orthographic""#, r#""spherical" "string mapping" "equirectangular""#]
    {
        let folder = Folder::with_scene(&SCENE.replace(r#""perspective" "float fov" 40"#, camera));
        folder.make("a b");
        folder.succeeds("render scene.pbrt --views 5 --elevation -20,40 --radius 2,3 -o a/v{frame:02}.exr");
        let file = folder.json("a/transforms.json");
        assert_eq!((&file["w"], &file["frames"][4]["file_path"]), (&json!(48), &json!("v04.exr")));
        assert_eq!(file["frames"][4]["transform_matrix"], file["frames"][4]["camera_to_world_opengl"]);
        folder.succeeds("render scene.pbrt --cameras a/transforms.json -o b/v{frame:02}.exr");
        for view in 0..5 {
            let [first, again] = ["a", "b"].map(|name| pictures::read(&folder.path(&format!("{name}/v0{view}.exr"))));
            let changed = first.pixels().iter().zip(again.pixels()).filter(|(a, b)| !a.abs_diff_eq(**b, 1e-3)).count();
            assert!(changed <= 2 && first.pixels().iter().any(|&pixel| !pixel.abs_diff_eq(SKY, 0.01)), "{camera}");
        }
    }
}

#[test]
fn no_camera_file_replaces_another() {
    let folder = Folder::new();
    folder.succeeds("render scene.pbrt --orbit 2 -o a{frame}.png");
    let first = folder.bytes("transforms.json");
    let other = stderr(&folder.succeeds("render scene.pbrt --orbit 3 -o b{frame}.png"));
    folder.succeeds("render scene.pbrt --cameras transforms.json --size 8x8 -o a{frame}.png");
    assert!(folder.bytes("transforms.json") == first && other.starts_with("cameras: transforms."));
    assert_eq!(folder.names().iter().filter(|name| name.starts_with("transforms.")).count(), 3);
}

#[test]
fn the_photographs_of_a_camera_file_are_not_replaced() {
    let folder = Folder::new();
    let frame = json!({"file_path": "./0", "transform_matrix": [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 9]]});
    fs::write(folder.path("c.json"), json!({"fl_x": 50, "k1": 0.1, "frames": [frame]}).to_string()).unwrap();
    fs::write(folder.path("0.png"), "photograph").unwrap();
    folder.fails("render scene.pbrt --cameras c.json -o {frame}.png", 1, "cameras describe it");
    assert!(stderr(&folder.succeeds("render scene.pbrt --cameras c.json -o r{frame}.png")).contains("distortion"));
    folder.fails("render scene.pbrt --orbit 2 --radius 3", 2, "--radius");
}

#[test]
fn a_pack_has_the_views_of_its_scene() {
    let (folder, scene) = (Folder::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/scenes/orchard.toml"));
    assert!(folder.command("pack -o a.kpack").arg(scene).output().unwrap().status.success());
    let position = |scene: &str| {
        let mut command = folder.command("render --views 1 --radius 40 --size 8x8 --spp 1 -o {frame}.png");
        assert!(command.arg(scene).output().unwrap().status.success());
        folder.json("transforms.json")["frames"][0]["transform_matrix"].clone()
    };
    assert_eq!(position(scene), position("a.kpack"));
}

#[test]
fn a_damaged_camera_file_names_its_place() {
    let folder = Folder::new();
    fs::write(folder.path("c.json"), "{\n  \"frames\": [}").unwrap();
    folder.fails("render scene.pbrt --cameras c.json", 1, "c.json:2:14");
}

#[test]
fn shards_of_views_add_up_to_one_run() {
    let folder = Folder::new();
    folder.make("whole shared");
    folder.succeeds("render scene.pbrt --views 7 --aov id -o whole/{frame}.png");
    for (shard, files) in [(2, 7), (0, 16), (1, 22)] {
        folder.succeeds(&format!("render scene.pbrt --views 7 --aov id -o shared/{{frame}}.png --shard {shard}/3"));
        assert_eq!(folder.contents("shared").len(), files);
    }
    assert!(folder.contents("whole") == folder.contents("shared"));
}

#[test]
fn denoising_says_how_to_install_its_library() {
    let folder = Folder::new();
    let mut command = folder.command("render scene.pbrt --denoise");
    folder.command_fails(command.env("KADRAY_OIDN", folder.path("absent.so")), 1, "conda install");
}

#[test]
#[ignore = "needs Open Image Denoise; .ci/run installs it and runs this"]
fn denoising_brings_a_picture_closer_to_the_truth_and_survives_a_merge() {
    let folder = Folder::with_sample("cornell-box");
    let truth = folder.render("truth.exr", "--size 96x96 --spp 512");
    let error = |image: Image| {
        let errors = image.pixels().iter().zip(truth.pixels()).map(|(a, b)| ((a - b) / (b + 0.1)).length_squared());
        errors.map(|error| error.min(1.0)).sum::<f32>()
    };
    let flags = "--size 96x96 --spp 4";
    let (noisy, smooth) =
        (error(folder.render("a.exr", flags)), error(folder.render("b.exr", &format!("{flags} --denoise"))));
    assert!(smooth < noisy / 3.0, "{smooth} against {noisy}");
    for shard in 0..2 {
        folder.succeeds(&format!("render scene.pbrt {flags} --denoise --shard {shard}/2 -o p{{shard}}.exr"));
    }
    folder.succeeds("merge p0.exr p1.exr -o c.exr --threads 1");
    assert!(folder.bytes("c.exr") == folder.bytes("b.exr"));
}
