//! The real binary, on good and bad input.

mod batch;
mod bench;
mod manual;
mod packs;
#[path = "../pictures/mod.rs"]
mod pictures;
mod resume;
mod running;
mod series;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use kadray::glam::Vec3;
use kadray::{Image, SimdLevel};
use serde_json::{Value, json};
use tempfile::TempDir;

const KADRAY: &str = env!("CARGO_BIN_EXE_kadray");
const SKY: Vec3 = Vec3::new(0.5, 0.18, 2.0);

/// A grey triangle in the middle of a coloured sky.
const SCENE: &str = r#"LookAt 0 0 -9  0 0 0  0 1 0
Camera "perspective" "float fov" 40
Film "rgb" "integer xresolution" 48 "integer yresolution" 32
Sampler "zsobol" "integer pixelsamples" 4
WorldBegin
LightSource "infinite" "rgb L" [0.5 0.18 2]
Shape "trianglemesh" "point3 P" [-1 -1 0  1 -1 0  0 1 0] "integer indices" [0 1 2]
"#;

/// A working directory that holds `scene.pbrt`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self::with_scene(SCENE)
    }

    fn with_scene(text: &str) -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::write(folder.path("scene.pbrt"), text).unwrap();
        folder
    }

    fn with_sample(name: &str) -> Self {
        Self::with_scene(&fs::read_to_string(format!("{}/scenes/{name}.pbrt", env!("CARGO_MANIFEST_DIR"))).unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn names(&self) -> Vec<String> {
        pictures::names_in(self.0.path())
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(KADRAY);
        command.args(arguments.split_whitespace()).current_dir(&self.0).env_remove("KADRAY_SIMD");
        command
    }

    fn succeeds(&self, arguments: &str) -> Output {
        let output = self.command(arguments).output().unwrap();
        assert!(output.status.success(), "{}", stderr(&output));
        output
    }

    #[track_caller]
    fn fails(&self, arguments: &str, status: i32, message: &str) {
        self.command_fails(&mut self.command(arguments), status, message);
    }

    #[track_caller]
    fn command_fails(&self, command: &mut Command, status: i32, message: &str) {
        let before = self.names();
        let output = command.output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{}", stderr(&output));
        assert!(stderr(&output).contains(message), "no {message:?} in: {}", stderr(&output));
        assert!(output.stdout.is_empty());
        assert_eq!(self.names(), before);
    }

    fn render(&self, name: &str, flags: &str) -> Image {
        self.succeeds(&format!("render scene.pbrt -o {name} {flags}"));
        pictures::read(&self.path(name))
    }

    fn stats(&self) -> Value {
        serde_json::from_slice(&fs::read(self.path("stats.json")).unwrap()).unwrap()
    }

    fn info(&self) -> Value {
        serde_json::from_slice(&self.succeeds("info scene.pbrt --json").stdout).unwrap()
    }
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

fn scene_that_names(output: &str) -> String {
    SCENE.replace(r#"Film "rgb""#, &format!(r#"Film "rgb" "string filename" "{output}""#))
}

fn scene_with_a_warning() -> String {
    SCENE.replace("zsobol", "psychic")
}

mod good_input {
    use super::*;

    #[test]
    fn each_format_holds_the_picture() {
        let levels = Vec3::new(188.0, 118.0, 255.0);
        for (name, sky, tolerance) in
            [("a.exr", SKY, 1e-4), ("a.pfm", SKY, 1e-4), ("a.PNG", levels, 0.0), ("a.jpg", levels, 3.0)]
        {
            let image = Folder::new().render(name, "");
            assert_eq!((image.width(), image.height()), (48, 32));
            assert!(image.pixel(0, 0).abs_diff_eq(sky, tolerance), "{name}: {}", image.pixel(0, 0));
            assert!(image.pixel(24, 17).x < sky.x, "{name} shows no triangle");
        }
    }

    #[test]
    fn flags_override_the_scene() {
        let folder = Folder::new();
        let image =
            folder.render("a.exr", "--size 64x40 --spp 3 --max-depth 0 --seed 9 --threads 3 --stats stats.json");
        assert_eq!((image.width(), image.height()), (64, 40));
        assert_eq!(image.pixel(32, 21), Vec3::ZERO);
        let stats = folder.stats();
        let settings = json!({
            "integrator": "path", "accelerator": "kd/bvh", "sampler": "sobol",
            "spp": 3, "max_depth": 0, "seed": 9, "size": [64, 40],
        });
        assert_eq!(stats["settings"], settings);
        assert_eq!(stats["samples"], 64 * 40 * 3);
        assert_eq!(stats["threads"], 3);
    }

    #[test]
    fn the_seed_changes_the_noise_and_the_threads_do_not() {
        let folder = Folder::new();
        let first = folder.render("a.exr", "--seed 1 --threads 1");
        assert!(first == folder.render("a.exr", "--seed 1 --threads 7"));
        assert!(first != folder.render("a.exr", "--seed 2 --threads 1"));
    }

    #[test]
    fn stats_add_up_and_agree_with_info() {
        let folder = Folder::new();
        folder.render("a.exr", "--stats stats.json");
        let (stats, info) = (folder.stats(), folder.info());
        let [load, build, render, write, total] =
            ["load", "build", "render", "write", "total"].map(|stage| stats["seconds"][stage].as_f64().unwrap());
        assert!((load + build + render + write - total).abs() < 1e-6);
        assert_eq!(stats["rays"]["camera"], 48 * 32 * 4);
        assert!(stats["rays"]["bounce"].as_u64().unwrap() + stats["rays"]["shadow"].as_u64().unwrap() > 0);
        assert_eq!(stats["peak_bytes"].as_u64() > Some(1 << 20), cfg!(target_os = "linux"));
        assert_eq!(stats["substitutions"], json!([]));
        assert_eq!(stats["counts"]["triangles"], 1);
        assert_eq!((&stats["counts"], &stats["bytes"]), (&info["counts"], &info["bytes"]));
    }

    #[test]
    fn a_log_gets_one_line_and_no_progress_bar() {
        let output = Folder::new().succeeds("render scene.pbrt -o a.png");
        let log = stderr(&output);
        assert!(log.starts_with("a.png: 48x32, 4 spp in ") && log.lines().count() == 1 && !log.contains('\r'), "{log}");
        assert!(output.stdout.is_empty());
    }

    #[test]
    fn warnings_show_unless_quiet() {
        let folder = Folder::with_scene(&scene_with_a_warning());
        assert!(stderr(&folder.succeeds("render scene.pbrt")).starts_with("warning: "));
        assert_eq!(stderr(&folder.succeeds("render scene.pbrt --quiet")), "");
    }

    #[test]
    fn the_image_is_named_after_the_scene() {
        let folder = Folder::new();
        folder.succeeds("render scene.pbrt");
        assert_eq!(folder.names(), ["scene.pbrt", "scene.png"]);
    }

    #[test]
    fn a_scene_names_its_image_but_not_the_folder() {
        let folder = Folder::with_scene(&scene_that_names("../escaped.exr"));
        fs::create_dir(folder.path("work")).unwrap();
        assert!(
            folder.command("render ../scene.pbrt").current_dir(folder.path("work")).output().unwrap().status.success()
        );
        assert_eq!(folder.names(), ["scene.pbrt", "work"]);
        assert_eq!(pictures::names_in(&folder.path("work")), ["escaped.exr"]);
    }

    #[test]
    fn a_scene_cannot_name_itself_as_the_image() {
        let folder = Folder::with_scene(&scene_that_names("scene.pbrt"));
        folder.succeeds("render scene.pbrt");
        assert_eq!(folder.names(), ["scene.pbrt", "scene.png"]);
        assert_eq!(fs::read_to_string(folder.path("scene.pbrt")).unwrap(), scene_that_names("scene.pbrt"));
    }

    #[test]
    fn no_output_replaces_a_file_that_the_scene_reads() {
        let folder = Folder::with_scene(&format!("{} Include \"part.exr\"", scene_that_names("part.exr")));
        fs::write(folder.path("part.exr"), "Identity").unwrap();
        folder.fails("render scene.pbrt -o ./part.exr", 1, "the scene reads this file");
        folder.fails("render scene.pbrt --stats part.exr", 1, "the scene reads this file");
        folder.succeeds("render scene.pbrt");
        assert_eq!(folder.names(), ["part.exr", "scene.pbrt", "scene.png"]);
        assert_eq!(fs::read(folder.path("part.exr")).unwrap(), b"Identity");
    }

    #[test]
    fn approximate_lists_what_it_replaces() {
        let folder = Folder::with_scene(&SCENE.replace("perspective", "realistic"));
        let replaced = "scene.pbrt:2:1: Camera \"realistic\" is replaced with a thin lens";
        for command in ["info scene.pbrt", "render scene.pbrt --stats stats.json"] {
            folder.fails(command, 1, "--approximate");
            assert!(stderr(&folder.succeeds(&format!("{command} --approximate --quiet"))).contains(replaced));
        }
        assert!(folder.stats()["substitutions"][0].as_str().unwrap().starts_with(replaced));
    }

    #[test]
    fn another_size_keeps_the_crop_window() {
        let folder = Folder::with_scene(&SCENE.replace(r#""rgb" "#, r#""rgb" "integer pixelbounds" [12 48 0 8] "#));
        let image = folder.render("a.exr", "--size 96x64");
        assert_eq!((image.width(), image.height()), (72, 16));
    }

    #[test]
    fn the_environment_chooses_the_simd_level() {
        let folder = Folder::new();
        for level in SimdLevel::available() {
            let mut command = folder.command("render scene.pbrt --quiet --stats stats.json");
            assert!(command.env("KADRAY_SIMD", level.name()).status().unwrap().success());
            assert_eq!(folder.stats()["simd"], level.name());
        }
    }

    #[test]
    fn info_shows_the_bounds_and_the_tree() {
        let folder = Folder::new();
        let table = String::from_utf8(folder.succeeds("info scene.pbrt").stdout).unwrap();
        assert!(["triangles", "meshes", "nodes", "leaves", "depth", "Bounds"].iter().all(|word| table.contains(word)));
        let bounds = &folder.info()["bounds"];
        assert!((bounds["min"][0].as_f64().unwrap() + 1.0).abs() < 1e-3, "{bounds}");
        assert!((bounds["max"][1].as_f64().unwrap() - 1.0).abs() < 1e-3, "{bounds}");
    }

    #[test]
    fn an_empty_scene_has_no_bounds() {
        assert_eq!(Folder::with_scene("WorldBegin\n").info()["bounds"], Value::Null);
    }

    #[test]
    fn completions_know_the_flags() {
        for shell in ["bash", "zsh", "fish"] {
            let script = Folder::new().succeeds(&format!("completions {shell}")).stdout;
            assert!(String::from_utf8(script).unwrap().contains("max-depth"));
        }
    }
}

mod sample_scenes {
    use super::*;

    #[test]
    fn the_cornell_box_is_red_on_the_left_and_green_on_the_right() {
        let image = Folder::with_sample("cornell-box").render("a.exr", "--size 64x64 --spp 16");
        let (left, right, lamp) = (image.pixel(6, 32), image.pixel(57, 32), image.pixel(32, 9));
        assert!(left.x > 4.0 * left.y && right.y > 2.0 * right.x && lamp.x > 5.0, "{left} {right} {lamp}");
    }

    #[test]
    fn the_woodland_renders_and_its_kd_tree_splits() {
        let folder = Folder::with_sample("woodland");
        let mean = folder.render("a.exr", "--size 96x54 --spp 2").mean();
        assert!(mean.min_element() > 0.05 && mean.max_element() < 0.6, "{mean}");
        let info = folder.info();
        assert!(info["counts"]["instanced_triangles"].as_u64() > Some(10_000_000), "{info}");
        assert!(info["kd_tree"]["leaves"].as_u64() > Some(20), "{info}");
        assert!(info["kd_tree"]["depth"].as_u64() > Some(3), "{info}");
    }
}

mod wrong_usage {
    use super::*;

    #[test]
    fn no_command() {
        Folder::new().fails("", 2, "Usage");
    }

    #[test]
    fn no_scene() {
        Folder::new().fails("render", 2, "<SCENE>");
    }

    #[test]
    fn a_misspelt_flag() {
        Folder::new().fails("render scene.pbrt --max-dept 3", 2, "--max-depth");
    }

    #[test]
    fn a_malformed_size() {
        for size in ["640", "640x", "0x480", "640x480x3", "1.5x2"] {
            Folder::new().fails(&format!("render scene.pbrt --size {size}"), 2, "1920x1080");
        }
    }

    #[test]
    fn zero_samples() {
        Folder::new().fails("render scene.pbrt --spp 0", 2, "--spp");
    }

    #[test]
    fn zero_threads() {
        Folder::new().fails("render scene.pbrt --threads 0", 2, "--threads");
    }
}

mod bad_input {
    use super::*;

    #[test]
    fn a_missing_scene() {
        Folder::new().fails("render absent.pbrt", 1, "absent.pbrt");
        Folder::new().fails("info absent.pbrt", 1, "absent.pbrt");
    }

    #[test]
    fn an_unknown_scene_format() {
        let folder = Folder::new();
        fs::write(folder.path("scene.blend"), SCENE).unwrap();
        folder.fails("render scene.blend", 1, ".pbrt");
    }

    #[test]
    fn a_syntax_error_names_its_place_even_when_quiet() {
        Folder::with_scene("WorldBegin\n  Shpae \"sphere\"\n").fails("render scene.pbrt --quiet", 1, "scene.pbrt:2:3");
    }

    #[test]
    fn an_unsupported_feature() {
        Folder::with_scene("WorldBegin\nMaterial \"hair\"\nShape \"sphere\"\n").fails("render scene.pbrt", 1, "hair");
    }

    #[test]
    fn a_missing_mesh() {
        let folder = Folder::with_scene("WorldBegin\nShape \"plymesh\" \"string filename\" \"absent.ply\"\n");
        folder.fails("render scene.pbrt", 1, "absent.ply");
    }

    #[test]
    fn control_characters_do_not_reach_the_terminal() {
        let output =
            Folder::with_scene("WorldBegin\nShape \"\x1b[2J\"\n").command("render scene.pbrt").output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(!output.stderr.contains(&0x1b));
    }

    #[test]
    fn an_image_too_large() {
        Folder::new().fails("render scene.pbrt --size 60000x60000", 1, "too large");
    }

    #[test]
    fn an_unknown_simd_level() {
        let folder = Folder::new();
        folder.command_fails(folder.command("render scene.pbrt").env("KADRAY_SIMD", "mmx"), 1, "KADRAY_SIMD");
    }
}

/// Where the scene is absent too, the message shows that the output was checked first.
mod bad_output {
    use super::*;

    #[test]
    fn an_unknown_image_format() {
        Folder::new().fails("render absent.pbrt -o a.tiff", 1, "a.tiff: unknown image format");
    }

    #[test]
    fn a_missing_image_folder() {
        Folder::new().fails("render absent.pbrt -o out/a.png", 1, "out/a.png: its folder does not exist");
    }

    #[test]
    fn a_missing_stats_folder() {
        Folder::new().fails("render absent.pbrt --stats out/a.json", 1, "out/a.json: its folder does not exist");
    }

    #[test]
    fn a_folder_in_the_images_place() {
        let folder = Folder::new();
        fs::create_dir(folder.path("scene.png")).unwrap();
        folder.fails("render scene.pbrt", 1, "names a folder");
    }

    #[test]
    fn stats_over_the_scene() {
        Folder::new().fails("render scene.pbrt --stats ./scene.pbrt", 1, "also the scene");
    }

    #[test]
    fn stats_over_the_image() {
        Folder::new().fails("render scene.pbrt --stats ./scene.png", 1, "also the image");
    }

    /// A limit on the size of files makes writes fail midway, as a full disk does.
    #[cfg(unix)]
    #[test]
    fn a_full_disk_keeps_the_old_image() {
        let folder = Folder::new();
        for name in ["a.exr", "a.png", "a.jpg", "a.pfm"] {
            fs::write(folder.path(name), "old").unwrap();
            let script = format!(r#"trap "" XFSZ; ulimit -f 1; exec "$0" render scene.pbrt --size 256x256 -o {name}"#);
            folder.command_fails(Command::new("sh").args(["-c", &script, KADRAY]).current_dir(&folder.0), 1, name);
            assert_eq!(fs::read(folder.path(name)).unwrap(), b"old");
        }
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_exits_with_130_and_leaves_no_file() {
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;
    use std::thread::sleep;
    use std::time::{Duration, Instant};

    let folder = Folder::with_scene(&scene_with_a_warning());
    let mut endless = folder.command("render scene.pbrt --spp 100000000 --stats stats.json");
    let mut child = endless.stderr(Stdio::piped()).spawn().unwrap();
    // The warning shows that the signal handler is in place.
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    sleep(Duration::from_millis(200));
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();

    let deadline = Instant::now() + Duration::from_secs(20);
    while child.try_wait().unwrap().is_none() && Instant::now() < deadline {
        sleep(Duration::from_millis(10));
    }
    child.kill().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(folder.names(), ["scene.pbrt"]);
}
