//! Renders a scene file with its own settings.
//!
//!     cargo run --release --example render_file -- scenes/cornell-box.pbrt box.png [depth,normal]

use std::path::Path;

use kadray::{Aovs, Error, Result, SceneFile, Settings};

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [scene, image, layers @ ..] = &arguments[..] else {
        return Err(Error::Invalid("give a scene, an image, and any layers".into()));
    };
    let layer = |name: &str| Aovs::from_name(&name.to_uppercase()).ok_or(Error::Invalid(format!("no layer is {name}")));
    let aovs = layers.iter().flat_map(|names| names.split(',')).map(layer).collect::<Result<Aovs>>()?;
    let SceneFile { mut scene, settings, .. } = kadray::load(scene)?;
    scene.render(&Settings { aovs, ..settings })?.save(Path::new(image))
}
