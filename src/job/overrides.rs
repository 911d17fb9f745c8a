//! Flags that replace the scene file's settings. The doc comments are the text of `--help`.

use std::num::NonZeroU32;

use clap::Args;

use super::values;
use crate::error::ensure;
use crate::{Filter, Hemisphere, Method, Radiosity, Result, Settings, ToneMap};

/// Named on each flag: a heading for the whole group would also cover the flags declared after it.
const RADIOSITY: &str = "Radiosity";

#[derive(Args, Clone)]
pub struct Overrides {
    /// How light is computed [default: what the scene asks for]
    #[arg(long, value_name = "NAME", value_parser = Method::ALL.map(Method::name))]
    integrator: Option<String>,
    /// Samples per pixel
    #[arg(long, value_name = "N")]
    spp: Option<NonZeroU32>,
    /// Sample each image for so long, whatever the spp; loading and building do not count
    #[arg(long, value_name = "SECONDS", value_parser = values::duration)]
    time_limit: Option<std::time::Duration>,
    /// Width and height in pixels, such as 1920x1080
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    pub size: Option<(u32, u32)>,
    /// The most bounces on a path: 0 shows only emitters, 1 is direct lighting
    #[arg(long, value_name = "N")]
    max_depth: Option<u32>,
    /// Chooses the noise; the same seed gives the same image on any number of threads
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Brighten the image by so many stops
    #[arg(long, value_name = "STOPS", allow_hyphen_values = true)]
    exposure: Option<f32>,
    /// What PNG and JPEG do with bright colours [default: neutral for models and TOML scenes, else none]
    #[arg(long, value_name = "none|neutral|reinhard|aces")]
    tone_map: Option<ToneMap>,
    /// The longest side of a patch [default: what gives about 36,000 patches]
    #[arg(long, help_heading = RADIOSITY, value_name = "LENGTH", value_parser = values::positive)]
    patch_size: Option<f32>,
    /// Rings and sectors of directions above a patch [default: 8x24]
    #[arg(long, help_heading = RADIOSITY, value_name = "UxV", value_parser = values::size)]
    hemisphere: Option<(u32, u32)>,
    /// How often light is passed on; {pass} in IMAGE writes a picture after each [default: until 0.2% is missing, or a
    /// path-traced scene's depth]
    #[arg(long, help_heading = RADIOSITY, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    passes: Option<u32>,
    /// Show each patch's own colour: no blending, no textures, no mirror rays
    #[arg(long, help_heading = RADIOSITY)]
    plain: bool,
}

impl Overrides {
    pub fn apply(&self, settings: &mut Settings) -> Result<()> {
        let asked = self.integrator.as_deref().filter(|&name| name != settings.integrator.name());
        let method = Method::ALL.into_iter().find(|method| Some(method.name()) == asked);
        // A Whitted scene's depth counts mirror rays, and says nothing of other bounces.
        let bounces = self.max_depth.or((settings.integrator == Method::Path).then_some(settings.max_depth));
        settings.integrator = method.unwrap_or(settings.integrator);
        if let Method::Radiosity(radiosity) = &mut settings.integrator {
            *radiosity =
                self.applied_to(Radiosity { max_passes: bounces.unwrap_or(radiosity.max_passes), ..*radiosity });
            // Samples only smooth edges there.
            settings.spp = if method.is_some() { settings.spp.min(8) } else { settings.spp };
        } else {
            let is_untouched = self.applied_to(Radiosity::DEFAULT) == Radiosity::DEFAULT;
            ensure!(is_untouched, "--patch-size, --hemisphere, --passes and --plain need --integrator radiosity");
        }
        (settings.width, settings.height) = self.size.unwrap_or((settings.width, settings.height));
        settings.spp = self.spp.map_or(settings.spp, NonZeroU32::get);
        settings.time_limit = self.time_limit.or(settings.time_limit);
        if (self.spp.is_some_and(|spp| spp.get() > 1) || self.time_limit.is_some()) && settings.filter == Filter::CENTER
        {
            settings.filter = Filter::BOX;
        }
        settings.max_depth = self.max_depth.unwrap_or(settings.max_depth);
        settings.exposure *= self.exposure.unwrap_or(0.0).exp2();
        settings.tone_map = self.tone_map.unwrap_or(settings.tone_map);
        settings.seed = self.seed.unwrap_or(settings.seed);
        settings.validate()
    }

    fn applied_to(&self, own: Radiosity) -> Radiosity {
        Radiosity {
            patch_size: self.patch_size.or(own.patch_size),
            hemisphere: self.hemisphere.map_or(own.hemisphere, |(rings, sectors)| Hemisphere { rings, sectors }),
            passes: self.passes.or(own.passes),
            is_plain: self.plain || own.is_plain,
            ..own
        }
    }
}
