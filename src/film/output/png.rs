//! 8-bit sRGB PNG, with straight alpha.

use std::io::{self, Write};

use png::{ColorType, Compression, Encoder, SrgbRenderingIntent};

use super::levels;
use crate::{Aovs, Image};

pub fn write(image: &Image, file: impl Write) -> io::Result<()> {
    let mut encoder = Encoder::new(file, image.width(), image.height());
    let (width, alpha) = (image.width() as usize, image.floats(Aovs::ALPHA));
    encoder.set_color(if alpha.is_some() { ColorType::Rgba } else { ColorType::Rgb });
    encoder.set_source_srgb(SrgbRenderingIntent::Perceptual);
    encoder.set_compression(Compression::Fast);
    let mut writer = encoder.write_header()?;
    let mut stream = writer.stream_writer_with_size(1 << 16)?;
    let mut bytes = Vec::new();
    for (y, row) in image.pixels().chunks(width).enumerate() {
        bytes.clear();
        let Some(alpha) = alpha.map(|alpha| &alpha[y * width..][..width]) else {
            levels::encode(row, image, &mut bytes);
            stream.write_all(bytes.as_flattened())?;
            continue;
        };
        let straight = row.iter().zip(alpha).map(|(&color, &alpha)| if alpha > 0.0 { color / alpha } else { color });
        levels::encode(&Vec::from_iter(straight), image, &mut bytes);
        let with_alpha = bytes.iter().zip(alpha).map(|(&[r, g, b], alpha)| [r, g, b, (alpha * 255.0 + 0.5) as u8]);
        stream.write_all(Vec::from_iter(with_alpha).as_flattened())?;
    }
    stream.finish()?;
    Ok(writer.finish()?)
}
