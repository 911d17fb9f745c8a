//! `kadray info`.

use serde_json::{Value, json};

use super::args::InfoOptions;
use super::console;
use crate::job::{Hooks, report, units};
use crate::{Result, SceneFile, SceneInfo};

pub fn run(options: &InfoOptions) -> Result<()> {
    // Exiting frees a large scene much sooner than dropping it.
    let file = Box::leak(Box::new(options.common.load(&options.scene, None)?));
    Hooks { listen: Some(&console::listener(options.common.quiet)), ..Hooks::default() }.tell_of_loading(file);
    options.common.frame(file)?;
    if options.verify {
        file.scene.verify()?;
    }
    file.scene.discard_mesh_sources();
    let info = file.scene.prepare()?.info();
    console::print(&if options.json { format!("{:#}\n", as_json(&info, file)) } else { as_table(&info) })
}

pub fn as_json(info: &SceneInfo, file: &SceneFile) -> Value {
    let tree = &info.kd_tree;
    json!({
        "counts": report::counts(info),
        "bytes": report::bytes(info),
        "accelerator": info.accelerator.to_string(),
        "pack_bytes": info.pack_bytes,
        "substitutions": file.substitutions,
        "normalization": file.stage.normalization,
        "animation_seconds": file.stage.duration(),
        "bounds": info.bounds.map(|[min, max]| json!({ "min": min.to_array(), "max": max.to_array() })),
        "kd_tree": { "nodes": tree.nodes, "leaves": tree.leaves, "depth": tree.depth, "references": tree.references },
    })
}

fn as_table(info: &SceneInfo) -> String {
    let tree = &info.kd_tree;
    let section = |title: &str, rows: &[(&str, String)]| {
        let rows: String = rows.iter().map(|(name, value)| format!("  {name:<22}{value:>16}\n")).collect();
        format!("{title}\n{rows}")
    };
    let counts = [
        ("entities", units::count(info.entities)),
        ("instances", units::count(info.instances)),
        ("stored triangles", units::count(info.triangles)),
        ("instanced triangles", units::count(info.instanced_triangles)),
        ("lights", units::count(info.lights)),
    ];
    let parts = report::byte_counts(info);
    let mut memory = parts.map(|(name, bytes)| (name, units::bytes(bytes))).to_vec();
    memory.push(("total", units::bytes(parts.iter().map(|part| part.1).sum())));
    memory.extend(info.pack_bytes.map(|bytes| ("mapped from a pack of", units::bytes(bytes))));
    let kd_tree = [
        ("accelerator", info.accelerator.to_string()),
        ("nodes", units::count(tree.nodes)),
        ("leaves", units::count(tree.leaves)),
        ("depth", units::count(tree.depth)),
        ("references", units::count(tree.references)),
    ];
    let bounds = match info.bounds {
        Some([min, max]) => format!("  from {}\n  to   {}", min.as_vec3(), max.as_vec3()),
        None => "  none: the scene has no shapes".into(),
    };
    let sections = [section("Counts", &counts), section("Memory", &memory), section("Kd-tree", &kd_tree)];
    format!("{}Bounds\n{bounds}\n", sections.concat())
}
