//! The values of flags.

use std::num::NonZeroU32;
use std::ops::RangeInclusive;

use crate::Aovs;

/// The most images in one job.
pub const MAX_IMAGES: u32 = 1_000_000;

type Parsed<T> = Result<T, &'static str>;

pub fn numbers<const N: usize>(text: &str) -> Result<[f64; N], String> {
    let number = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    let numbers = text.split(',').map(number).collect::<Option<Vec<_>>>();
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or(format!("expected {N} numbers with commas between them"))
}

/// One number, or the least and the greatest.
pub fn span(text: &str) -> Parsed<[f64; 2]> {
    let span = numbers(text).or(numbers(text).map(|[only]| [only, only])).ok();
    span.filter(|span| span.is_sorted()).ok_or("expected a number, or the least and the greatest, such as 20,40")
}

pub fn positive_span(text: &str) -> Parsed<[f64; 2]> {
    Some(span(text)?).filter(|span| span[0] > 0.0).ok_or("expected numbers above zero")
}

pub fn positive(text: &str) -> Parsed<f32> {
    text.parse().ok().filter(|number: &f32| number.is_finite() && *number > 0.0).ok_or("expected a number above zero")
}

pub fn duration(text: &str) -> Parsed<std::time::Duration> {
    std::time::Duration::try_from_secs_f32(positive(text)?).map_err(|_| "expected fewer seconds")
}

pub fn size(text: &str) -> Parsed<(u32, u32)> {
    let side = |text: &str| text.parse().ok().map(NonZeroU32::get);
    text.split_once(['x', 'X'])
        .and_then(|(width, height)| side(width).zip(side(height)))
        .ok_or("expected a width and a height above zero, such as 1920x1080")
}

pub fn frames(text: &str) -> Parsed<RangeInclusive<u32>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let range = first.parse().ok().zip(last.parse().ok()).map(|(first, last)| first..=last);
    let range = range.filter(|range| !range.is_empty()).ok_or("expected a first and a last frame, such as 0-47")?;
    if range.end() - range.start() < MAX_IMAGES { Ok(range) } else { Err("expected at most a million frames") }
}

pub fn file_name(text: &str) -> Parsed<String> {
    let is_plain = std::path::Path::new(text).file_name().is_some_and(|name| name == text) && text.ends_with(".json");
    if is_plain { Ok(text.into()) } else { Err("expected a name that ends in .json, without a folder") }
}

pub fn aov(text: &str) -> Parsed<Aovs> {
    let found = (Aovs::CENTRAL | Aovs::COST).iter().find(|aov| text.trim().eq_ignore_ascii_case(aov.name()));
    found.ok_or("expected depth, distance, normal, position, albedo, uv, id, material or cost")
}

/// With K, M, G or T as Slurm and Docker have them: powers of 1024.
pub fn bytes(text: &str) -> Parsed<u64> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = text[number.len()..].to_ascii_lowercase();
    let power = ["", "k", "m", "g", "t"].iter().position(|&known| known == unit.trim_end_matches(['b', 'i']));
    let bytes =
        power.zip(positive(number.trim()).ok()).map(|(power, number)| f64::from(number) * 1024f64.powi(power as i32));
    bytes.map(|bytes| bytes as u64).ok_or("expected a size such as 500M or 4G")
}

#[cfg(test)]
mod tests {
    #[test]
    fn sizes_are_read_as_people_type_them() {
        let sizes = ["4096", "4k", "1.5G", "2 GB", "500MiB"].map(|text| super::bytes(text).unwrap());
        assert_eq!(sizes, [4096, 4096, 3 << 29, 2 << 30, 500 << 20]);
        assert!(["", "G", "-1G", "4 cows"].iter().all(|text| super::bytes(text).is_err()));
    }
}
