//! `bench`, `diff` and `--time-limit`. Nothing here depends on how fast the machine is.

use super::*;

fn json_of(output: Output) -> Value {
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn diff_gives_the_errors_and_draws_them() {
    let folder = Folder::new();
    let (mut image, mut reference) = (Image::new(4, 2), Image::new(4, 2));
    [&mut image, &mut reference].into_iter().for_each(|image| image.pixels_mut().fill(Vec3::splat(0.3)));
    image.pixels_mut()[5].y += 0.6;
    image.save(folder.path("a.pfm")).unwrap();
    reference.save(folder.path("b.exr")).unwrap();
    let found = json_of(folder.succeeds("diff a.pfm b.exr --json -o d.png"));
    for (key, expected) in
        [("mse", 0.015), ("relative_mse", 0.15), ("psnr", 18.239), ("max_error", 0.6), ("brightness", 1.0833)]
    {
        assert!((found[key].as_f64().unwrap() / expected - 1.0).abs() < 1e-3, "{key}: {found}");
    }
    let map = pictures::read(&folder.path("d.png"));
    assert!(map.pixel(1, 1).x == 255.0 && map.pixel(0, 0) == Vec3::ZERO);
    assert_eq!(json_of(folder.succeeds("diff b.exr b.exr --json"))["psnr"], Value::Null);
    folder.succeeds("render scene.pbrt");
    folder.fails("diff scene.png b.exr", 1, "48x32 cannot be compared with one of 4x2");
    folder.fails("diff a.pfm b.exr -o b.exr", 1, "one of the two");
}

#[test]
fn a_time_limit_gives_the_picture_of_the_samples_that_it_reports() {
    let folder = Folder::with_sample("cornell-box");
    let flags = "--size 24x24 --transparent --aov id --stats stats.json";
    folder.succeeds(&format!("render scene.pbrt -o a.exr {flags} --spp 2000000000 --time-limit 0.3"));
    let spp = folder.stats()["settings"]["spp"].as_u64().unwrap();
    assert_eq!(folder.stats()["samples"], 24 * 24 * spp);
    folder.succeeds(&format!("render scene.pbrt -o b.exr {flags} --spp {spp}"));
    assert!(folder.bytes("a.exr") == folder.bytes("b.exr"));
    folder.fails("render scene.pbrt --time-limit 1 --shard 0/2", 1, "number of samples");
}

#[test]
fn bench_measures_every_combination_and_the_error_falls() {
    let folder = Folder::with_sample("cornell-box");
    folder.succeeds("render scene.pbrt -o truth.exr --size 24x24 --spp 1024 --seed 9");
    let bench = "bench scene.pbrt --accel kd/bvh,grid --spp 1,64 --threads 1 --repeats 2 --reference truth.exr";
    let table = String::from_utf8(folder.succeeds(&format!("{bench} -o a.json")).stdout).unwrap();
    assert!(table.lines().count() == 6 && table.contains("rel. MSE"), "{table}");
    let results = folder.json("a.json");
    let cells = results["cells"].as_array().unwrap();
    let named =
        cells.iter().map(|cell| format!("{} {} {}", cell["accelerator"].as_str().unwrap(), cell["spp"], cell["runs"]));
    assert_eq!(Vec::from_iter(named), ["kd/bvh 1 2", "kd/bvh 64 2", "grid/grid 1 2", "grid/grid 64 2"]);
    let error = |cell: usize| cells[cell]["error"]["relative_mse"].as_f64().unwrap();
    assert!(error(1) < error(0) / 10.0 && error(1) == error(3));
    assert!(cells.iter().all(
        |cell| cell["nodes_per_ray"].as_f64() > Some(0.0) && cell["rays_per_second"]["shadow"].as_f64() > Some(0.0)
    ));
    assert_eq!(results["version"], env!("CARGO_PKG_VERSION"));

    let text = folder.succeeds(&format!("{bench} --csv")).stdout;
    let mut rows = csv::Reader::from_reader(&text[..]);
    let column = rows.headers().unwrap().iter().position(|title| title == "error_relative_mse").unwrap();
    assert_eq!(rows.records().nth(1).unwrap().unwrap()[column].parse(), Ok(error(1)));
}

#[test]
fn a_comparison_fails_on_what_has_got_worse() {
    let (folder, bench) = (Folder::new(), "bench scene.pbrt --repeats 1 --warm-up 0 --spp 4096");
    folder.succeeds(&format!("{bench} -o a.json"));
    let compared_with = |seconds: f64| {
        let mut earlier = folder.json("a.json");
        let [slow, given] = [1e6, seconds].map(|time| json!({"median": time, "min": time, "max": time}));
        let cell = &mut earlier["cells"][0];
        (cell["load"], cell["build"], cell["render"], cell["peak_bytes"]) =
            (slow.clone(), slow, given, json!(1u64 << 40));
        fs::write(folder.path("b.json"), earlier.to_string()).unwrap();
        let output = folder.command(&format!("{bench} --compare b.json")).output().unwrap();
        (output.status.code(), stderr(&output).contains("times the rendering time"))
    };
    assert_eq!([compared_with(1e6), compared_with(1e-9)], [(Some(0), false), (Some(1), true)]);
    assert!(
        stderr(&folder.command(&format!("{bench} --seed 1 --compare b.json")).output().unwrap())
            .contains("none of these cells")
    );
}

#[test]
fn a_cell_that_fails_or_never_ends_does_not_stop_the_rest() {
    let folder = Folder::new();
    let output = folder.command("bench absent.pbrt scene.pbrt --spp 2000000000 --timeout 3 --json").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    let cells = &json_of(output)["cells"];
    assert!(cells[0]["status"].as_str().unwrap().contains("absent.pbrt") && cells[1]["status"] == "timeout", "{cells}");
}

#[test]
fn the_built_in_suite_needs_no_files() {
    let results = json_of(Folder::new().succeeds("bench --size 16x12 --spp 1 --repeats 1 --warm-up 0 --json"));
    let cells = results["cells"].as_array().unwrap();
    assert!(
        cells.len() == 4
            && cells
                .iter()
                .all(|cell| cell["status"] == "ok" && cell["rays_per_second"]["bounce"].as_f64() > Some(0.0))
    );
}
