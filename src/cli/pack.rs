//! `kadray pack`.

use std::path::Path;
use std::time::Instant;

use super::args::PackOptions;
use super::{console, interrupt, with_hooks};
use crate::job::{destination, units};
use crate::{Error, Result, Watch, output_file};

pub fn run(options: &PackOptions) -> Result<()> {
    let started = Instant::now();
    let path = options.output.clone().unwrap_or_else(|| destination::named_after(&options.scene, "kpack"));
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("kpack")) {
        return Err(Error::File { path, message: "the name of a pack must end in .kpack".into() });
    }
    destination::keep_apart(&path, &options.scene, "the scene")?;
    output_file::check(&path)?;

    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Exiting frees a large scene much sooner than dropping it.
    let file = Box::leak(Box::new(options.common.load(&options.scene, Some(folder))?));
    destination::Inputs::new(&options.scene, &file.inputs).spare(&path)?;
    options.overrides.apply(&mut file.settings)?;
    options.common.frame(file)?;
    with_hooks(options.common.quiet, |hooks| {
        hooks.tell_of_loading(file);
        hooks.solve_radiosity(&mut file.scene, &file.settings, Watch { control: hooks.control, after_pass: None })
    })?;
    let info = file.scene.prepare()?.info();
    interrupt::defer();
    file.save_pack(&path)?;
    if !options.common.quiet {
        console::say(&format!(
            "{}: {} triangles and {} instances, {} in {}",
            path.display(),
            units::count(info.triangles),
            units::count(info.instances),
            units::bytes(std::fs::metadata(&path).map_or(0, |found| found.len())),
            units::seconds(started.elapsed().as_secs_f64())
        ));
    }
    Ok(())
}
