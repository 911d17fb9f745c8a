//! Pixels: how samples are weighted, and how images are stored.

mod aov;
mod crop;
pub(crate) mod denoise;
mod difference;
mod filter;
pub(crate) mod heat;
mod image;
mod legend;
mod limit;
mod output;
mod part;
mod tone;
mod unfinished;

pub use self::image::Image;
pub use aov::Aovs;
pub use crop::Crop;
pub use difference::Difference;
pub(crate) use filter::FilterTable;
pub use filter::{Filter, FilterKind};
pub(crate) use legend::{Label, Legend};
pub use limit::SampleLimit;
pub use output::ImageFormat;
pub(crate) use output::{Piece, Sink};
pub(crate) use part::Origin;
pub use tone::ToneMap;
pub(crate) use unfinished::{Film, Shard, Sum};
