//! `kadray diff`.

use super::args::DiffOptions;
use super::console;
use crate::job::destination;
use crate::{Result, read_image};

pub fn run(options: &DiffOptions) -> Result<()> {
    let (difference, map, top) = read_image(&options.image)?.compare(&read_image(&options.reference)?)?;
    if let Some(path) = &options.output {
        [&options.image, &options.reference]
            .into_iter()
            .try_for_each(|input| destination::keep_apart(path, input, "one of the two"))?;
        map.save(path)?;
        console::say(&format!("{}: black is no error, pale yellow {top:.3e}", path.display()));
    }
    let or = |value: Option<f64>, otherwise: &str| value.map_or(otherwise.into(), |value| format!("{value:.4}"));
    console::print(&match options.json {
        true => format!("{:#}\n", serde_json::json!(difference)),
        false => format!(
            "MSE           {:.4e}\nrelative MSE  {:.4e}\nPSNR          {} dB\nlargest error {:.4e}\nbrightness    {}\n",
            difference.mse,
            difference.relative_mse,
            or(difference.psnr, "infinite"),
            difference.max_error,
            or(difference.brightness, "none: the reference is black"),
        ),
    })
}
