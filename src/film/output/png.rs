//! 8-bit sRGB PNG, with straight alpha.

use std::io::{self, Write};

use png::{ColorType, Compression, Encoder, SrgbRenderingIntent};

use crate::{Aovs, Image};

pub fn write(image: &Image, file: impl Write) -> io::Result<()> {
    let mut encoder = Encoder::new(file, image.width(), image.height());
    encoder.set_color(if image.floats(Aovs::ALPHA).is_some() { ColorType::Rgba } else { ColorType::Rgb });
    encoder.set_source_srgb(SrgbRenderingIntent::Perceptual);
    encoder.set_compression(Compression::Fast);
    let mut writer = encoder.write_header()?;
    let mut stream = writer.stream_writer_with_size(1 << 16)?;
    image.rows_of_levels().try_for_each(|row| stream.write_all(&row))?;
    stream.finish()?;
    Ok(writer.finish()?)
}
