//! The worked example of the docs, as it stands there.

use super::*;

#[cfg(target_os = "linux")]
#[test]
fn a_folder_of_models_becomes_a_data_set() {
    let (folder, root) = (Folder::new(), PathBuf::from(env!("CARGO_MANIFEST_DIR")));
    folder.make("models models/trees");
    for name in ["apple.obj", "poplar.obj", "trees.mtl"] {
        fs::copy(root.join("scenes/orchard").join(name), folder.path("models/trees").join(name)).unwrap();
    }
    fs::write(folder.path("models/broken.glb"), "glTF").unwrap();
    let page = fs::read_to_string(root.join("docs/data-sets.md")).unwrap();
    let script = page.split("```").nth(1).unwrap().strip_prefix("sh").unwrap();
    let programs = format!("{}:{}", PathBuf::from(KADRAY).parent().unwrap().display(), env!("PATH"));
    let output = Command::new("sh").args(["-c", script]).current_dir(&folder.0).env("PATH", programs).output().unwrap();
    assert!(stderr(&output).contains("2 done, 0 finished before, 1 failed"), "{}", stderr(&output));

    let cameras = folder.json("data/trees/poplar_obj/transforms.json");
    assert_eq!(folder.contents("data/trees/poplar_obj").len(), 8 * 5 + 1);
    assert_eq!((&cameras["frames"][7]["file_path"], &cameras["w"]), (&json!("007.png"), &json!(256)));
    assert!(folder.json("data/trees/apple_obj/003.ids.json")["instances"][0]["pixels"].as_u64() > Some(100));
}
