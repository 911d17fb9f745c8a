//! Checkpoints, `--resume`, and the shards of one image.

use super::running::wait_for;
use super::*;

const LONG: &str = "render scene.pbrt --size 64x64 --spp 512 --aov id,normal --stats stats.json";

#[test]
fn parts_merge_to_the_bytes_of_one_run() {
    let folder = Folder::with_sample("cornell-box");
    let render = "render scene.pbrt --size 70x50 --spp 3 --aov depth,id,material,cost --transparent --tone-map aces";
    folder.make("whole merged");
    for shard in 0..3 {
        folder.succeeds(&format!("{render} --shard {shard}/3 --threads {} -o p{{shard}}.exr", shard + 1));
    }
    for name in ["a.exr", "b.png"] {
        folder.succeeds(&format!("{render} -o whole/{name}"));
        folder.succeeds(&format!("merge p2.exr p0.exr p1.exr -o merged/{name}"));
    }
    assert!(folder.contents("whole") == folder.contents("merged"));

    folder.fails("merge p2.exr p0.exr -o a.exr", 1, "missing: 1/3");
    folder.fails("merge p0.exr whole/a.exr -o a.exr", 1, "not a part");
    folder.fails("merge p0.exr p1.exr p2.exr -o p1.exr", 1, "also a part");
    folder.fails(&format!("{render} --shard 1/3 -o p0.exr"), 1, "another shard's part");
    folder.fails(&format!("{render} --shard 1/3 -o p.png"), 1, "must be an .exr");
    folder.fails("render scene.pbrt --shard 3/3", 2, "0/4");
    folder.succeeds(&format!("{render} --shard 1/3 --seed 1 -o other.exr"));
    folder.fails("merge p0.exr other.exr p2.exr -o a.exr", 1, "settings differ");
    let mut bytes = folder.bytes("p1.exr");
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    fs::write(folder.path("p1.exr"), bytes).unwrap();
    folder.fails("merge p0.exr p1.exr p2.exr -o a.exr", 1, "damaged");
}

#[test]
fn parts_of_format_1_still_merge() {
    let folder = Folder::new();
    for name in ["format-1-0.exr", "format-1-1.exr"] {
        fs::copy(format!("{}/tests/parts/{name}", env!("CARGO_MANIFEST_DIR")), folder.path(name)).unwrap();
    }
    folder.succeeds("merge format-1-0.exr format-1-1.exr -o a.exr");
    let image = pictures::read(&folder.path("a.exr"));
    assert!(image.pixel(6, 8).x > 2.0 * image.pixel(6, 8).y && image.pixel(17, 8).y > image.pixel(17, 8).x);
    assert!(folder.json("a.ids.json")["materials"].as_array().unwrap().len() >= 3);
}

#[test]
fn only_what_is_finished_and_unchanged_is_skipped() {
    let folder = Folder::new();
    let rendered = |flags: &str| {
        folder
            .succeeds(&format!("render scene.pbrt --orbit 4 --aov depth -o {{frame}}.pfm --stats stats.json {flags}"));
        folder.stats()["images"].as_u64().unwrap()
    };
    assert_eq!([rendered(""), rendered("--resume --threads 1 --accel grid"), rendered("")], [4, 0, 4]);
    fs::remove_file(folder.path("1.depth.exr")).unwrap();
    fs::write(folder.path("2.pfm"), "changed").unwrap();
    assert_eq!(
        [rendered("--resume"), rendered("--resume --spp 5"), rendered("--resume --spp 5 --sun 10,10")],
        [2, 4, 4]
    );
    fs::write(folder.path("scene.pbrt"), SCENE.replace("0.18", "0.19")).unwrap();
    assert_eq!(rendered("--resume --spp 5 --sun 10,10"), 4);
}

#[cfg(unix)]
#[test]
fn a_signal_leaves_a_checkpoint_that_only_the_same_render_uses() {
    let folder = Folder::with_sample("cornell-box");
    folder.make("whole cut");
    folder.succeeds(&format!("{LONG} -o whole/a.exr"));
    let all = folder.stats()["samples"].as_u64();
    for (signal, flags) in [("INT", "--seed 1"), ("TERM", "")] {
        let running = folder.start(&format!("{LONG} -o cut/a.exr --checkpoint 0.01 --threads 1"));
        wait_for(|| folder.path("cut/a.exr.checkpoint").exists());
        assert_eq!(running.signal(signal), Some(130));
        let log = stderr(&folder.succeeds(&format!("{LONG} -o cut/a.exr --resume {flags}")));
        assert_eq!([folder.stats()["samples"].as_u64() == all, log.contains("afresh")], [!flags.is_empty(); 2]);
    }
    assert!(folder.contents("whole") == folder.contents("cut"));
}

#[test]
fn kills_at_any_moment_leave_the_files_of_an_unbroken_run() {
    let folder = Folder::with_sample("cornell-box");
    let render = "render scene.pbrt --orbit 6 --size 48x48 --spp 128 --aov id,depth";
    folder.make("whole cut");
    folder.succeeds(&format!("{render} -o whole/{{frame}}.png"));
    folder.run_through_kills(&format!("{render} -o cut/{{frame}}.png --resume --checkpoint 0.003"));
    let [whole, cut] = ["whole", "cut"].map(|name| folder.contents(name));
    assert!(whole == cut, "{:?}", cut.keys());
}
