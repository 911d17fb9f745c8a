//! Results as a table, JSON or CSV.

use super::options::Format;
use super::results::{Cell, Figures, Results, Spread};
use crate::job::units;

pub fn text(results: &Results, format: Format) -> String {
    match format {
        Format::Table => table(results),
        Format::Json => format!("{:#}\n", serde_json::json!(results)),
        Format::Csv => csv(results),
    }
}

fn table(Results { version, machine, cells }: &Results) -> String {
    const TITLES: &str = "scene,integrator,accel,threads,spp,load s,build s,render s,camera/s,bounce/s,shadow/s,nodes,prims,peak,rel. MSE";
    let has_errors = cells.iter().any(|cell| cell.figures.as_ref().is_some_and(|figures| figures.error.is_some()));
    let mut rows = vec![Vec::from_iter(TITLES.split(',').take(14 + usize::from(has_errors)).map(String::from))];
    rows.extend(cells.iter().filter_map(|cell| Some(table_row(cell, cell.figures.as_ref()?))));
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|text| text.chars().count()).max().unwrap_or(0)
    };
    let widths = Vec::from_iter((0..rows[0].len()).map(width));
    let mut lines = vec![format!(
        "kadray {version} on {} ({} CPUs, {}, {})",
        machine.cpu, machine.cpus, machine.simd, machine.system
    )];
    for row in &rows {
        let pad =
            |(column, (text, &width))| if column < 3 { format!("{text:<width$}") } else { format!("{text:>width$}") };
        lines.push(Vec::from_iter(row.iter().zip(&widths).enumerate().map(pad)).join("  "));
    }
    lines.extend(
        cells.iter().filter(|cell| cell.figures.is_none()).map(|cell| format!("{}: {}", cell.name(), cell.status)),
    );
    lines.iter().map(|line| line.replace(char::is_control, " ") + "\n").collect()
}

fn table_row(cell: &Cell, figures: &Figures) -> Vec<String> {
    let Figures { load, build, render, rays_per_second: rays, .. } = figures;
    let time =
        |Spread { median, min, max }: &Spread| format!("{median:.3} ±{:2.0}%", 50.0 * (max - min) / median.max(1e-9));
    let mut row = vec![cell.scene.clone(), figures.integrator.clone(), figures.accelerator.clone()];
    row.extend([figures.threads, figures.spp].map(|number| number.to_string()));
    row.extend([load, build, render].map(time));
    row.extend([rays.camera, rays.bounce, rays.shadow].map(|rate| format!("{:.2} M", rate / 1e6)));
    row.extend([figures.nodes_per_ray, figures.primitives_per_ray].map(|steps| format!("{steps:.1}")));
    row.push(figures.peak_bytes.map_or("-".into(), units::bytes));
    row.extend(figures.error.map(|error| format!("{:.3e}", error.relative_mse)));
    row
}

/// The columns are the keys of a cell in JSON, nested ones joined by `_`, and those of the machine.
fn csv(results: &Results) -> String {
    const COLUMNS: &str = "scene integrator accelerator threads spp status runs load/median load/min load/max build/median \
        build/min build/max render/median render/min render/max samples_per_second rays_per_second/camera \
        rays_per_second/bounce rays_per_second/shadow nodes_per_ray primitives_per_ray peak_bytes error/mse \
        error/relative_mse error/psnr flags version machine/cpu machine/cpus machine/simd machine/system";
    let mut rows = vec![Vec::from_iter(COLUMNS.split(' ').map(|column| column.replace('/', "_")))];
    for cell in &results.cells {
        let mut keys = serde_json::json!(cell);
        (keys["version"], keys["machine"]) = (results.version.clone().into(), serde_json::json!(results.machine));
        keys["flags"] = cell.flags.join(" ").into();
        let value = |column: &str| match keys.pointer(&format!("/{column}")) {
            None | Some(serde_json::Value::Null) => String::new(),
            // A spreadsheet would take such a name for a formula.
            Some(serde_json::Value::String(text)) if text.starts_with(['=', '+', '-', '@']) => format!(" {text}"),
            Some(serde_json::Value::String(text)) => text.clone(),
            Some(number) => number.to_string(),
        };
        rows.push(COLUMNS.split(' ').map(value).collect());
    }
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.iter().try_for_each(|row| writer.write_record(row)).expect("rows of one length can be written to memory");
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into()
}
