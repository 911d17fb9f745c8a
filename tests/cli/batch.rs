//! Lists of jobs.

use super::running::{send_signal, wait_for};
use super::*;

const BATCH: &str = "batch jobs.jsonl --log log.jsonl";

impl Folder {
    fn list(&self, jobs: &[Value]) {
        fs::write(self.path("jobs.jsonl"), jobs.iter().map(|job| format!("{job}\n")).collect::<String>()).unwrap();
    }

    fn log(&self) -> Vec<Value> {
        let text = fs::read_to_string(self.path("log.jsonl")).unwrap_or_default();
        text.lines().flat_map(serde_json::from_str).collect()
    }

    /// Runs the list, and gives the exit status and each job's.
    fn batch(&self, flags: &str) -> (i32, Vec<String>) {
        let _ = fs::remove_file(self.path("log.jsonl"));
        let status = self.command(&format!("{BATCH} {flags}")).output().unwrap().status.code().unwrap();
        (status, self.log().iter().map(|line| line["status"].as_str().unwrap().into()).collect())
    }
}

fn job(output: &str, mut keys: Value) -> Value {
    keys["scene"] = keys.get("scene").cloned().unwrap_or("scene.pbrt".into());
    keys["output"] = output.into();
    keys
}

fn endless(output: &str) -> Value {
    job(output, json!({"spp": 2_000_000_000}))
}

#[track_caller]
fn assert_outcome(found: (i32, Vec<String>), status: i32, jobs: &str) {
    assert_eq!((found.0, &found.1.join(" ")[..]), (status, jobs));
}

#[test]
fn jobs_give_the_files_that_render_gives_and_share_their_scene() {
    let folder = Folder::new();
    fs::write(folder.path("a.obj"), "v 0 0 0\nv 3 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\nf 1 3 4\nf 1 2 4\n").unwrap();
    let frames = json!([{"camera_angle_x": 0.7, "transform_matrix": [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 9]]}]);
    fs::write(folder.path("c.json"), json!({"frames": frames}).to_string()).unwrap();
    folder.list(&[
        job(
            "b/0.png",
            json!({"scene": "a.obj", "size": [20, 30], "spp": 2.0, "position": [-4, 1, 5], "denoise": false}),
        ),
        job("b/1.exr", json!({"max_depth": 1, "aov": ["depth", "id"], "transparent": true})),
        job("b/2.png", json!({"scene": "a.obj", "size": "30x20", "spp": 2, "seed": null})),
        job("b/v{frame}.png", json!({"cameras": frames})),
    ]);
    assert_outcome(folder.batch(""), 0, "ok ok ok ok");
    assert_eq!(Vec::from_iter(folder.log().iter().map(|line| line["reused"] == true)), [false, false, true, true]);
    folder.make("r");
    for arguments in [
        "a.obj -o r/0.png --size 20x30 --spp 2 --position -4,1,5",
        "scene.pbrt -o r/1.exr --max-depth 1 --aov depth,id --transparent",
        "a.obj -o r/2.png --size 30x20 --spp 2",
        "scene.pbrt -o r/v{frame}.png --cameras c.json",
    ] {
        folder.succeeds(&format!("render {arguments}"));
    }
    assert!(folder.contents("b") == folder.contents("r"));
}

#[test]
fn bad_jobs_are_recorded_and_the_rest_go_on() {
    let folder = Folder::new();
    let lines = [
        "\u{feff}{\"scene\": \"absent.glb\"}",
        "# A comment",
        "{\"scene\": 'scene.pbrt'}",
        "{\"scene\": \"scene.pbrt\", \"output\": \"a.png\", \"sp\": 4}",
        "[1]",
        "{\"scene\": \"scene.pbrt\", \"output\": \"scene.pbrt/a.png\"}",
        "{\"scene\": \"scene.pbrt\"}",
        "{\"scene\": \"other/scene.obj\"}",
    ];
    fs::write(folder.path("jobs.jsonl"), lines.join("\r\n")).unwrap();
    assert_outcome(folder.batch(""), 1, "failed failed failed failed failed ok failed");
    let expected = ["absent.glb", "jobs.jsonl:3:11", "'spp'", "an object", "scene.pbrt", "", "line 7"];
    for (line, expected) in folder.log().iter().zip(expected) {
        assert!(line["error"].as_str().unwrap_or_default().contains(expected), "{line}");
    }
    assert_outcome(folder.batch("--resume"), 1, "failed failed failed failed failed skipped failed");
    fs::write(folder.path("scene.pbrt"), SCENE.replace("0.18", "0.2")).unwrap();
    assert_eq!(folder.batch("--resume").1[5], "ok");
}

#[test]
fn a_job_that_takes_too_long_is_stopped() {
    let folder = Folder::new();
    folder.list(&[endless("a.png"), job("b.png", json!({}))]);
    assert_outcome(folder.batch("--job-timeout 4"), 1, "timeout ok");
}

#[cfg(target_os = "linux")]
#[test]
fn a_job_that_needs_too_much_memory_is_stopped() {
    let folder = Folder::new();
    let smooth = r#"Shape "loopsubdiv" "integer levels" 11"#;
    fs::write(folder.path("fine.pbrt"), SCENE.replace(r#"Shape "trianglemesh""#, smooth)).unwrap();
    let (large, fine) = (json!({"size": "8000x8000"}), json!({"scene": "fine.pbrt"}));
    folder.list(&[job("a.png", large), job("b.png", json!({})), job("c.png", fine), job("d.png", json!({}))]);
    assert_outcome(folder.batch("--max-memory 64M"), 1, "out-of-memory ok out-of-memory ok");
}

#[cfg(target_os = "linux")]
#[test]
fn a_job_that_ends_its_process_is_blamed_alone() {
    let folder = Folder::new();
    folder.list(&[endless("a.png"), job("b.png", json!({}))]);
    let (mut running, mut last) = (folder.start(BATCH), None);
    let children = format!("/proc/{0}/task/{0}/children", running.0.id());
    for _ in 0..2 {
        let worker = || fs::read_to_string(&children).unwrap().trim().parse::<u32>().ok();
        wait_for(|| worker().is_some_and(|worker| last.replace(worker) != Some(worker)));
        send_signal("KILL", last.unwrap());
    }
    wait_for(|| running.has_ended());
    assert_eq!(Vec::from_iter(folder.log().iter().map(|line| line["status"].clone())), ["crashed", "ok"]);
}

#[test]
fn a_job_under_which_runs_are_killed_goes_last_and_is_then_given_up() {
    let folder = Folder::new();
    folder.list(&[endless("a.png"), job("b.png", json!({})), job("c.png", json!({}))]);
    let journal = || folder.names().into_iter().find(|name| name.ends_with(".journal")).map(|name| folder.bytes(&name));
    let starts = || String::from_utf8(journal().unwrap_or_default()).unwrap().matches("Started").count();
    let mut runs = 0;
    while runs < 10 {
        let (before, mut running) = (starts(), folder.start(&format!("{BATCH} --resume")));
        // The first run begins a and b, the second c and a, the third b and a.
        wait_for(|| running.has_ended() || runs < 3 && starts() >= before + 2);
        if running.has_ended() {
            break;
        }
        runs += 1;
    }
    assert_eq!(runs, 3);
    let crashed = Vec::from_iter(folder.log().into_iter().filter(|line| line["status"] == "crashed"));
    assert!(
        crashed.len() == 1 && crashed[0]["line"] == 1 && folder.path("b.png").exists() && folder.path("c.png").exists()
    );
}

#[cfg(unix)]
#[test]
fn sigterm_reaches_the_job_and_leaves_its_checkpoint() {
    let folder = Folder::new();
    folder.list(&[job("a.png", json!({"spp": 100_000, "checkpoint": 0.01}))]);
    let running = folder.start(BATCH);
    wait_for(|| folder.path("a.png.checkpoint").exists());
    assert_eq!(running.signal("TERM"), Some(130));
    assert!(folder.log().is_empty() && folder.path("a.png.checkpoint").exists());
}

fn members(folder: &Folder, name: &str) -> Vec<String> {
    let mut archive = tar::Archive::new(fs::File::open(folder.path(name)).unwrap());
    archive.entries().unwrap().map(|entry| entry.unwrap().path().unwrap().to_str().unwrap().into()).collect()
}

#[test]
fn each_shard_has_an_archive_that_kills_and_failures_do_not_change() {
    let folder = Folder::with_sample("cornell-box");
    let keys = |seed| json!({"views": 2, "size": "32x32", "spp": 64, "aov": "depth", "seed": seed});
    let mut jobs = Vec::from_iter((0..12).map(|seed| job(&format!("../m{seed}/{{frame}}.png"), keys(seed))));
    jobs[2]["scene"] = "late.pbrt".into();
    folder.list(&jobs);
    folder.fails("batch jobs.jsonl --shard 0/2 --tar a.tar", 1, "{shard}");
    assert_outcome(folder.batch("--shard 0/2 --tar mended{shard}.tar"), 1, "ok failed ok ok ok ok");
    fs::copy(folder.path("scene.pbrt"), folder.path("late.pbrt")).unwrap();
    assert_outcome(
        folder.batch("--shard 0/2 --tar mended{shard}.tar --resume"),
        0,
        "skipped ok skipped skipped skipped skipped",
    );
    assert_outcome(folder.batch("--shard 0/2 --tar whole{shard}.tar"), 0, "ok ok ok ok ok ok");
    folder.run_through_kills("batch jobs.jsonl --shard 0/2 --tar cut{shard}.tar --resume");
    assert!(["mended0.tar", "cut0.tar"].iter().all(|name| folder.bytes(name) == folder.bytes("whole0.tar")));
    let names = members(&folder, "whole0.tar");
    assert_eq!(
        (names.len(), &names[3..7].join(" ")[..]),
        (36, "m0/1.depth.exr m0/1.png m0/1.camera.json m2/0.depth.exr")
    );
    assert!(
        folder.names().iter().all(|name| ![".partial", ".tmp", ".checkpoint"].iter().any(|end| name.ends_with(end)))
    );
    fs::remove_file(folder.path("late.pbrt")).unwrap();
    assert_eq!(folder.batch("--shard 0/2 --tar mended{shard}.tar --resume").0, 1);
    assert!(folder.bytes("mended0.tar") == folder.bytes("whole0.tar"));
}

#[test]
fn an_archive_resumes_within_a_job() {
    let folder = Folder::with_sample("cornell-box");
    folder.list(&[json!({"scene": "scene.pbrt", "views": 40, "size": "32x32", "spp": 128})]);
    assert_outcome(folder.batch("--tar whole.tar"), 0, "ok");
    assert_eq!(members(&folder, "whole.tar")[..2], ["scene_0000.png", "scene_0000.camera.json"]);
    let delivered =
        || fs::read_to_string(folder.path(".cut.tar.journal")).unwrap_or_default().matches("Delivered").count();
    for _ in 0..4 {
        let (before, mut running) = (delivered(), folder.start("batch jobs.jsonl --tar cut.tar --resume --threads 1"));
        wait_for(|| delivered() > before || running.has_ended());
    }
    assert_eq!(folder.batch("--tar cut.tar --resume").0, 0);
    assert!(folder.log()[0]["images"].as_u64() < Some(40) && folder.bytes("cut.tar") == folder.bytes("whole.tar"));
}

#[test]
fn no_job_replaces_anothers_files_or_an_input() {
    let folder = Folder::new();
    folder.list(&[
        job("o/a{frame:02d}.png", json!({"views": 1, "id": 7})),
        job("o/b{frame}.png", json!({"views": 1})),
        job("./o/b{frame}.png", json!({"orbit": 1})),
        job("sky.exr", json!({})),
        job("c.png", json!({"environment": "sky.exr", "transparent": "true"})),
        job("d.png", json!({"stats": "jobs.jsonl"})),
        job("{name}.png", json!({})),
    ]);
    assert_outcome(folder.batch("--shard 1/7"), 0, "ok");
    let names = Vec::from_iter(folder.contents("o").into_keys());
    assert!(names.len() == 2 && names[1] != "transforms.json", "{names:?}");
    assert_outcome(folder.batch(""), 1, "ok ok failed ok ok failed failed");
    assert!(folder.log()[0]["id"] == 7 && folder.contents("o").len() == 4);
    folder.fails("batch jobs.jsonl --log scene.pbrt", 1, "choose another name");
}

#[test]
fn the_threads_are_those_that_slurm_allots() {
    let folder = Folder::new();
    folder.list(&[job("a.png", json!({"stats": "stats.json"}))]);
    assert!(
        folder
            .command(BATCH)
            .env("SLURM_CPUS_PER_TASK", "1")
            .env_remove("RAYON_NUM_THREADS")
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(folder.stats()["threads"], 1);
}
