use super::*;

const EWA: ImageFilter = ImageFilter::Ewa { max_anisotropy: 16.0 };
const FILTERS: [ImageFilter; 4] = [ImageFilter::Point, ImageFilter::Bilinear, ImageFilter::Trilinear, EWA];

fn greys(width: u32, height: u32, value: impl Fn(u32, u32) -> f32) -> Bitmap {
    let colors = (0..width * height).map(|index| Vec3::splat(value(index % width, index / width)));
    Bitmap::from_colors(width, height, colors.collect()).unwrap()
}

fn scene_with(bitmap: Bitmap) -> (Scene, ImageMap) {
    let mut scene = Scene::new();
    let map = ImageMap::new(scene.add_bitmap(bitmap));
    (scene, map)
}

/// 1 and 2 above 3 and 4.
fn four_texels() -> (Scene, ImageMap) {
    scene_with(greys(2, 2, |x, y| (1 + x + 2 * y) as f32))
}

#[test]
fn magnified_images_are_upright_and_interpolated() {
    let (mut scene, map) = four_texels();
    for filter in [ImageFilter::Unfiltered, ImageFilter::Bilinear, ImageFilter::Trilinear, EWA] {
        let cases = [(at(0.25, 0.75), 1.0), (at(0.75, 0.25), 4.0), (at(0.375, 0.5).sized(0.1, 0.1), 2.25)];
        assert_values(&mut scene, Texture::Image(ImageMap { filter, ..map }), 1e-6, &cases);
    }
    let point = Texture::Image(ImageMap { filter: ImageFilter::Point, ..map });
    assert_values(&mut scene, point, 0.0, &[(at(0.49, 0.51), 1.0), (at(0.51, 0.49), 4.0)]);
}

#[test]
fn each_wrap_mode_continues_the_image_in_its_way() {
    let (mut scene, map) = four_texels();
    let probes = [at(1.25, 0.75), at(0.0, 0.25), at(0.25, -0.25), at(-100.75, 7.25)];
    for (wrap, expected) in [
        (Wrap::Repeat, [1.0, 3.5, 1.0, 3.0]),
        (Wrap::Clamp, [2.0, 3.0, 3.0, 1.0]),
        (Wrap::Black, [0.0, 1.5, 0.0, 0.0]),
        (Wrap::Octahedral, [4.0, 2.0, 4.0, 3.0]),
    ] {
        let cases: Vec<_> = probes.into_iter().zip(expected).collect();
        assert_values(&mut scene, Texture::Image(ImageMap { wrap, ..map }), 1e-6, &cases);
    }
}

#[test]
fn the_footprint_chooses_the_level() {
    // Columns of 0 and 1 that are two texels wide, and so vanish at level 2.
    let (mut scene, map) = scene_with(greys(64, 64, |x, _| (x / 2 % 2) as f32));
    let probes =
        [1.0, 2.0, 2_f32.powf(1.25), 2_f32.powf(1.75), 4.0].map(|texels| at(3.0 / 64.0, 0.3).sized(0.0, texels / 64.0));
    for (filter, expected) in [
        (ImageFilter::Unfiltered, [1.0; 5]),
        (ImageFilter::Point, [1.0, 1.0, 1.0, 0.5, 0.5]),
        (ImageFilter::Bilinear, [1.0, 1.0, 1.0, 0.5, 0.5]),
        (ImageFilter::Trilinear, [1.0, 1.0, 0.875, 0.625, 0.5]),
    ] {
        let cases: Vec<_> = probes.into_iter().zip(expected).collect();
        assert_values(&mut scene, Texture::Image(ImageMap { filter, ..map }), 1e-5, &cases);
    }
}

#[test]
fn ewa_blurs_along_the_footprint_and_not_across_it() {
    // Stripes that rise to the right, and a point in the middle of a bright one.
    let (mut scene, map) = scene_with(greys(128, 128, |x, y| ((x + y) / 4 % 2) as f32));
    let toward =
        |x, y| Probe { steps: [Vec3::new(x, y, 0.0) / 128.0, Vec3::ZERO], ..at(3.25 / 128.0, 1.0 - 3.25 / 128.0) };
    let cases = [(toward(10.0, 10.0), 1.0), (toward(10.0, -10.0), 0.5), (toward(0.0, 20.0), 0.5)];
    assert_values(&mut scene, Texture::Image(ImageMap { filter: EWA, ..map }), 0.03, &cases);
    let round = ImageMap { filter: ImageFilter::Ewa { max_anisotropy: 1.0 }, ..map };
    assert_values(&mut scene, Texture::Image(round), 0.03, &[(toward(10.0, 10.0), 0.5)]);
}

#[test]
fn every_level_of_any_size_keeps_the_mean() {
    for (width, height) in [(1, 1), (7, 1), (1, 13), (5, 3), (37, 100), (255, 129)] {
        let byte = |x: u32, y: u32| if x == width - 1 { 255 } else { (x * x * 31 + y * 57) as u8 };
        let bytes: Vec<_> = (0..width * height).map(|index| byte(index % width, index / width)).collect();
        let expected = mean(bytes.iter().map(|&byte| Encoding::Srgb.decode(f32::from(byte) / 255.0)));
        let floats = greys(width, height, |x, y| Encoding::Srgb.decode(f32::from(byte(x, y)) / 255.0));
        for (bitmap, tolerance) in
            [(floats, 1e-4), (Bitmap::from_bytes(width, height, 1, bytes, Encoding::Srgb).unwrap(), 4e-3)]
        {
            for level in &bitmap.levels {
                let texels = level.start..level.start + (level.width * level.height) as u32;
                let found = dispatch!(SimdLevel::best(), s => mean(texels.map(|texel| bitmap.fetch(s, &[U::splat(s, texel)], false)[0].x[0])));
                assert!((found - expected).abs() < tolerance, "{width} by {height}: {found} is not {expected}");
            }
        }
    }
}

#[test]
fn numbers_come_from_alpha_the_mean_or_the_luminance() {
    let pixel = |alpha| scene_with(Bitmap::from_bytes(1, 1, 4, vec![255, 0, 255, alpha], Encoding::Srgb).unwrap());
    for (alpha, channel, scale, invert, expected) in [
        (51, Channel::Color, 2.0, false, Vec3::new(2.0, 0.0, 2.0)),
        (51, Channel::Color, 2.0, true, Vec3::Y),
        (51, Channel::AlphaOrMean, 1.0, false, Vec3::splat(0.2)),
        (51, Channel::AlphaOrMean, 2.0, true, Vec3::splat(0.6)),
        (255, Channel::AlphaOrMean, -1.0, false, Vec3::splat(-2.0 / 3.0)),
        (51, Channel::Luminance, 1.0, false, Vec3::splat(0.2848)),
    ] {
        let (mut scene, map) = pixel(alpha);
        let texture = Texture::Image(ImageMap { channel, scale, invert, ..map });
        assert_values(&mut scene, texture, 1e-6, &[(at(0.3, 0.3), expected)]);
    }
}

#[test]
fn wild_points_and_footprints_give_values_of_the_image() {
    let wild = [0.0, -1e-30, 0.37, -3e4, 1e9, -1e17, 3e38, f32::INFINITY, f32::NAN];
    let mut probes = Vec::new();
    for (a, b, c) in wild.iter().flat_map(|a| wild.iter().flat_map(move |b| wild.map(|c| (*a, *b, c)))) {
        probes.push(Probe { steps: [Vec3::new(b, c, 0.0), Vec3::new(c, a, 0.0)], ..at(a, b) });
    }
    for (width, height) in [(1, 1), (3, 5), (4001, 1)] {
        let (mut scene, map) = scene_with(greys(width, height, |x, y| 1.0 + ((x + y) % 2) as f32));
        for (filter, wrap) in
            FILTERS.iter().flat_map(|&each| [(each, Wrap::Repeat), (each, Wrap::Clamp), (each, Wrap::Octahedral)])
        {
            let texture = scene.spawn((Texture::Image(ImageMap { filter, wrap, ..map }),));
            for value in eval_all(&scene, texture, &probes).concat() {
                assert!((0.999..2.001).contains(&value.x), "{filter:?} {wrap:?} {width}: {value}");
            }
        }
    }
}
