//! `kadray bench`.

mod formats;
mod measure;
mod options;
mod results;
mod suite;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;

use self::measure::Bench;
pub use self::options::BenchOptions;
use self::options::Format;
use self::results::{Machine, Results};
use super::{console, interrupt};
use crate::error::ensure;
use crate::formats::Source;
use crate::job::{destination, requested_simd};
use crate::{Error, Result, output_file, read_image};

pub fn run(options: &BenchOptions, relaunch: &[OsString]) -> Result<()> {
    let (earlier, machine) =
        (options.compare.as_deref().map(read_results).transpose()?, Machine::this(requested_simd()?));
    ensure!(options.reference.is_none() || options.scenes.len() == 1, "--reference needs exactly one scene");
    let reference = options.reference.as_ref().map(read_image).transpose()?;
    if let Some(path) = &options.output {
        let mut inputs = options.scenes.iter().chain(&options.reference).chain(&options.compare);
        inputs.try_for_each(|input| destination::keep_apart(path, input, "an input"))?;
        output_file::check(path)?;
    }
    interrupt::defer();
    let folder = tempfile::tempdir().map_err(|source| Error::Io { path: std::env::temp_dir(), source })?;
    let given = Vec::from_iter(options.scenes.iter().map(|path| (path.display().to_string(), path.clone())));
    let scenes = if given.is_empty() { suite::write(folder.path())? } else { given };
    let size = reference.as_ref().map(|image| (image.width(), image.height()));
    let (combinations, bench) =
        (combinations(options, size), Bench { options, relaunch, folder: folder.path(), reference });
    let mut results = Results { version: env!("CARGO_PKG_VERSION").into(), machine, cells: Vec::new() };
    for ((name, scene), flags) in scenes.iter().flat_map(|scene| combinations.iter().map(move |flags| (scene, flags))) {
        if !options.quiet {
            console::say(&format!(
                "{} of {}: {name} {}",
                results.cells.len() + 1,
                scenes.len() * combinations.len(),
                flags.join(" ")
            ));
        }
        results.cells.push(bench.cell(name, scene, flags)?);
    }
    if let Some(path) = &options.output {
        output_file::write(path, |file| file.write_all(formats::text(&results, options.format()).as_bytes()))?;
    }
    console::print(&formats::text(&results, if options.output.is_some() { Format::Table } else { options.format() }))?;
    earlier.map_or(Ok(()), |earlier| compare(&results, &earlier, f64::from(options.tolerance) / 100.0))?;
    let failed = results.cells.iter().filter(|cell| !["ok", "timeout"].contains(&&cell.status[..])).count();
    ensure!(failed == 0, "{failed} of {} cells failed", results.cells.len());
    Ok(())
}

/// The flags of each cell of a scene.
fn combinations(options: &BenchOptions, size_of_reference: Option<(u32, u32)>) -> Vec<Vec<String>> {
    fn flags<T: std::fmt::Display>(name: &str, values: impl IntoIterator<Item = T>) -> Vec<String> {
        values.into_iter().map(|value| format!("--{name}={value}")).collect()
    }
    let is_suite = options.scenes.is_empty();
    let size = options.size.or(size_of_reference).or(is_suite.then_some(suite::SIZE));
    let has_samples = !options.spp.is_empty() || !options.time_limit.is_empty();
    let lists = [
        flags("integrator", &options.integrator),
        flags("accel", &options.accel),
        flags("threads", &options.threads),
        flags("spp", options.spp.iter().chain((is_suite && !has_samples).then_some(&suite::SPP))),
        flags("time-limit", &options.time_limit),
        flags("size", size.map(|(width, height)| format!("{width}x{height}"))),
        flags("max-depth", options.max_depth),
        flags("seed", options.seed),
        Vec::from_iter(options.approximate.then(|| "--approximate".into())),
    ];
    lists.iter().filter(|list| !list.is_empty()).fold(vec![Vec::new()], |cells: Vec<Vec<String>>, list| {
        cells.iter().flat_map(|cell| list.iter().map(|flag| [&cell[..], std::slice::from_ref(flag)].concat())).collect()
    })
}

fn read_results(path: &Path) -> Result<Results> {
    let source = Source::open(path)?;
    let start = source.text_start();
    serde_json::from_slice(&source.bytes()[start..]).map_err(|error| source.json_error(start, 1, &error))
}

fn compare(results: &Results, earlier: &Results, tolerance: f64) -> Result<()> {
    if results.machine != earlier.machine {
        console::say("warning: the earlier run was on another machine, so times may not compare");
    }
    let twin = |cell: &results::Cell| earlier.cells.iter().find(|old| old.name() == cell.name());
    let pairs = Vec::from_iter(results.cells.iter().filter_map(|cell| Some((cell, twin(cell)?))));
    ensure!(!pairs.is_empty(), "the earlier run has none of these cells: give the same scenes and flags");
    let worse = Vec::from_iter(pairs.iter().flat_map(|(new, old)| new.regressions(old, tolerance)));
    ensure!(worse.is_empty(), "worse than the earlier run:\n  {}", worse.join("\n  "));
    console::say(&format!("{} of {} cells were compared, and none is worse", pairs.len(), results.cells.len()));
    Ok(())
}
