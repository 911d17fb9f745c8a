//! Models are framed and lit, and TOML files compose scenes from them.

use std::fs;
use std::path::PathBuf;

use kadray::glam::{DVec3, Vec3, dvec3};
use kadray::*;
use tempfile::TempDir;

use crate::scenes::{assert_near, difference, settings};

/// A pyramid that is 2 wide and 4 high, with y up and its foot at the origin.
const SPIRE: &str = "mtllib spire.mtl\nusemtl stone\nv -1 0 -1\nv 1 0 -1\nv 1 0 1\nv -1 0 1\nv 0 4 0\nv 90 90 90\n\
    f 1 2 3 4\nf 1 5 2\nf 2 5 3\nf 3 5 4\nf 4 5 1\n";
const MODELS: &str = "[models]\nspire = { file = 'spire.obj' }\nsmall = { file = 'spire.obj', scale = 0.5 }\n";

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("spire.obj", SPIRE);
        folder.write("spire.mtl", "newmtl stone\nKd 0.8 0 0\n");
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.0.path().join(name), contents).unwrap();
        self.0.path().join(name)
    }

    fn stage(&self, staging: Staging) -> SceneFile {
        load_with(self.0.path().join("spire.obj"), &LoadOptions { staging, ..LoadOptions::default() }).unwrap()
    }

    fn compose(&self, text: &str) -> Result<SceneFile> {
        load(self.write("scene.toml", format!("{text}\n{MODELS}")))
    }

    fn table(&self, keys: &str, contents: impl AsRef<[u8]>) -> Result<Vec<Element>> {
        self.write("rows", contents);
        let file = self.compose(&format!("[[table]]\nfile = 'rows'\n{keys}"))?;
        Ok(file.scene.world().query::<&InstanceArray>().iter().flat_map(InstanceArray::elements).collect())
    }
}

fn small(mut file: SceneFile) -> Image {
    let Settings { width, height, .. } = file.settings;
    let (width, height) = (width * 64 / width.max(height), height * 64 / width.max(height));
    file.scene.render(&Settings { width, height, spp: 8, filter: Filter::BOX, ..file.settings }).unwrap()
}

/// The first and the last column and row that show the red spire, as shares of the image.
fn outline(image: &Image) -> [f32; 4] {
    let red = (0..image.width() * image.height()).map(|at| (at % image.width(), at / image.width()));
    let red: Vec<_> = red.filter(|&(x, y)| image.pixel(x, y).x > 1.3 * image.pixel(x, y).y + 1e-3).collect();
    let (columns, rows) = (red.iter().map(|at| at.0), red.iter().map(|at| at.1));
    let [left, right] =
        [columns.clone().min(), columns.max()].map(|x| (x.unwrap() as f32 + 0.5) / image.width() as f32);
    let [top, bottom] = [rows.clone().min(), rows.max()].map(|y| (y.unwrap() as f32 + 0.5) / image.height() as f32);
    [left, right, top, bottom]
}

#[test]
fn a_model_fills_the_middle_of_an_image_of_any_shape() {
    for size in [(64, 64), (64, 32), (16, 64)] {
        let [left, right, top, bottom] =
            outline(&small(Folder::new().stage(Staging { size: Some(size), ..Staging::default() })));
        assert!((0.72..0.92).contains(&(right - left).max(bottom - top)), "{size:?}: {left} {right} {top} {bottom}");
        assert!((left + right - 1.0).abs() < 0.1 && (top + bottom - 1.0).abs() < 0.12, "{size:?}");
    }
}

#[test]
fn turning_and_normalizing_change_the_coordinates_but_not_the_picture() {
    let folder = Folder::new();
    let mut fitted = folder.stage(Staging { up: Some(Axis::Y), normalize: true, ..Staging::default() });
    assert_eq!(fitted.stage.normalization, Some(Normalization { scale: 0.25, offset: dvec3(0.0, 0.0, -0.5) }));
    let frame = fitted.scene.prepare().unwrap();
    let tip = frame.cast(&[frame.ray([1e-4, 0.0, 2.0], Vec3::NEG_Z)])[0].unwrap();
    assert!((tip.position.z - 0.5).abs() < 1e-3);
    assert!(difference(&small(fitted), &small(folder.stage(Staging::default()))) < 0.01);
}

#[test]
fn an_orthographic_camera_takes_in_the_width_that_it_is_given() {
    let framing = Framing { position: Some(dvec3(0.0, 1.0, 9.0)), target: Some(DVec3::Y), ortho: Some(8.0), fov: None };
    let [left, right, ..] =
        outline(&small(Folder::new().stage(Staging { framing, size: Some((64, 32)), ..Staging::default() })));
    assert!((left - 0.375).abs() < 0.02 && (right - 0.625).abs() < 0.02, "{left} {right}");
}

#[test]
fn the_studio_gives_way_to_lamps_and_environments_unless_it_is_forced() {
    let folder = Folder::new();
    let corner = |staging| small(folder.stage(staging)).pixel(0, 0);
    let forced = |lighting| Staging { lighting: Some(lighting), ..Staging::default() };
    let studio = corner(Staging::default());
    assert!(studio.min_element() > 0.1);
    assert_eq!([corner(forced(Lighting::Scene)), corner(forced(Lighting::None))], [Vec3::ZERO; 2]);
    let mut sky = Image::new(8, 4);
    sky.pixels_mut().fill(Vec3::splat(2.0));
    sky.save(folder.0.path().join("sky.pfm")).unwrap();
    assert_near(
        corner(Staging { environment: Some(folder.0.path().join("sky.pfm")), ..Staging::default() }),
        2.0,
        1e-4,
    );
    folder.write("spire.mtl", "newmtl stone\nKe 5 5 5\n");
    assert_eq!(corner(Staging::default()), Vec3::ZERO);
    assert!(corner(forced(Lighting::Studio)).min_element() > 0.1);
}

#[test]
fn a_sun_in_the_east_lights_the_right_of_a_model_that_is_seen_from_the_front() {
    let framing = Framing { position: Some(dvec3(0.0, 12.0, 0.1)), ..Framing::default() };
    let (sun, lighting) = (Some(Sun::new(90.0, 0.0)), Some(Lighting::None));
    let [left, ..] = outline(&small(Folder::new().stage(Staging { framing, sun, lighting, ..Staging::default() })));
    assert!(left > 0.49, "{left}");
}

fn npy(header: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn a_table_means_the_same_however_it_was_saved() {
    let folder = Folder::new();
    let expected = folder.table("", "model,x,y,z,yaw,scale\nspire,1.5,2,3,90,1\nsmall,4,5,6,0,2\n").unwrap();
    assert!(expected[0].transform.transform_point3(DVec3::X).abs_diff_eq(dvec3(1.5, 3.0, 3.0), 1e-6));
    assert_eq!((expected[1].row, expected[0].prototype == expected[1].prototype), (1, false));
    let half = std::f64::consts::FRAC_1_SQRT_2;
    let numbers = [[0.0, 1.5, 2.0, 3.0, 90.0, 1.0], [1.0, 4.0, 5.0, 6.0, 0.0, 2.0f64]];
    let by_column: Vec<u8> = (0..12).flat_map(|at| (numbers[at % 2][at / 2] as f32).to_be_bytes()).collect();
    let record = |name: &str, row: [f64; 6]| {
        let name = name.chars().flat_map(|letter| u32::from(letter).to_le_bytes());
        name.chain(row[1..5].iter().flat_map(|number| number.to_le_bytes()))
            .chain((row[5] as i16).to_le_bytes())
            .collect::<Vec<_>>()
    };
    let fields = "[('Model', '<U5'), ('x', '<f8'), ('y', '<f8'), ('z', '<f8'), ('yaw', '<f8'), ('scale', '<i2')]";
    let named = "columns = ['model', 'x', 'y', 'z', 'yaw', 'scale']\nmodels = ['spire', 'small']";
    for (keys, contents) in [
        ("", "\u{feff}sep=;\r\nScale;YAW;Z;Northing;Easting;Note;Species\r\n;90;3;2;1,5;\"a;b\";Spire\r\n;;;;;;\r\n\r\n2;;6;5;4;;small".into()),
        ("model = 'small'", format!("x\ty\tz\tqx\tqy\tqz\tqw\tscale\tmodel\n1.5\t2\t3\t0\t0\t{half}\t{half}\t1\tspire\n4\t5\t6\t0\t0\t0\t1\t2\n").into()),
        (named, "0, 1.5, 2, 3, 90, 1\n1, 4, 5, 6, 0, 2\n".into()),
        (named, npy("{'descr': '>f4', 'fortran_order': True, 'shape': (2, 6), }", &by_column)),
        ("", npy(&format!("{{'descr': {fields}, 'fortran_order': False, 'shape': (2,), }}"), &[record("spire", numbers[0]), record("small", numbers[1])].concat())),
    ] {
        let found = folder.table(keys, &contents).unwrap();
        let is_same = |(a, b): (&Element, &Element)| (a.row, a.prototype) == (b.row, b.prototype) && a.transform.abs_diff_eq(b.transform, 1e-6);
        assert!(found.len() == 2 && found.iter().zip(&expected).all(is_same), "{}", String::from_utf8_lossy(&contents));
    }
}

#[test]
fn faults_in_tables_and_scenes_are_told_with_their_place() {
    let folder = Folder::new();
    for (contents, expected) in [
        (&b"model,x,y\nspire,1,2\n\nspire,3,north"[..], "rows:4:9: expected a number"),
        (b"model,x,y\noak,1,2", "rows:2:1: there is no model \"oak\""),
        (b"model,x,y\nspire,1,5,2,5", "decimal comma"),
        (b"model,x,y\nspire,,2", "rows:2:7: the x is missing"),
        (b"model,x,y\nspire,\"1,001\",2", "expected a number"),
        (b"x,y\n1,2", "no column is named model"),
        (b"model,x,y,qx\n", "no column is named qy"),
        (b"model,x,y,Easting\n", "two columns give the x"),
        (b"model,x,y\n\xe9,1,2", "not UTF-8"),
        (b"", "empty"),
        (&npy("{'descr': '<f8', 'fortran_order': False, 'shape': (99999999999, 3), }", &[0; 24]), "cut short"),
    ] {
        let error = folder.table("", contents).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    for (text, expected) in [
        ("[camera]\nfoov = 3", "scene.toml:2:1: unknown field `foov`"),
        ("[[place]]\nmodel = 'oak'", "scene.toml:2:9: there is no model \"oak\""),
        ("[[place]]\nmodel = 'spire'\n[materials.Stone]", "there are: \"stone\""),
        ("[[table]]\nfile = 'absent.csv'", "scene.toml:2:8: "),
        ("", "nothing is placed"),
    ] {
        let error = folder.compose(text).err().unwrap().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_plot_in_map_coordinates_renders_as_at_the_origin_and_hits_name_their_rows() {
    let folder = Folder::new();
    let [near, far] = [(0.0, 0.0), (512_000.0, 5_000_000.0)].map(|(east, north)| {
        let rows: String = (0..40)
            .map(|row| format!("{},{},{row}\n", east + f64::from(row % 8) * 2.37, north + f64::from(row / 8) * 2.61))
            .collect();
        folder.write("rows", format!("x,y,yaw\n{rows}"));
        let mut file = folder
            .compose("sun = { azimuth = 200, elevation = 30 }\n[ground]\n[[table]]\nfile = 'rows'\nmodel = 'spire'")
            .unwrap();
        let frame = file.scene.prepare().unwrap();
        let hit = frame.cast(&[frame.ray([east + 3.0 * 2.37, north + 2.0 * 2.61 + 0.1, 9.0], Vec3::NEG_Z)])[0];
        assert_eq!(hit.unwrap().instance.unwrap().row, Some(19));
        small(file)
    });
    assert!(difference(&far, &near) < 0.002);
}

#[test]
fn a_material_replaces_those_of_its_name_and_keeps_their_colour() {
    let seen = |materials: &str| {
        let text = format!(
            "sky = {{ color = [1, 1, 1] }}\ncamera = {{ position = [0, -9, 1], target = [0, 0, 1], fov = 2 }}\n[[place]]\nmodel = 'spire'\n{materials}"
        );
        Folder::new().compose(&text).unwrap().scene.render(&settings(8, 64, 1)).unwrap().mean()
    };
    assert!(seen("[materials.stone]\ncolor = [0, 0, 0.5]").abs_diff_eq(Vec3::Z * 0.5, 0.01));
    assert!(seen("[materials.stone]\ntype = 'leaf'\ntranslucency = 0.25").abs_diff_eq(Vec3::X * 0.6, 0.02));
    assert!(seen("material = 'moss'\n[materials.moss]\ncolor = [0, 0.5, 0]").abs_diff_eq(Vec3::Y * 0.5, 0.01));
}

#[test]
fn the_orchard_loads() {
    assert_eq!(load("scenes/orchard.toml").unwrap().scene.prepare().unwrap().info().instances, 118);
}

#[test]
fn camera_files_and_orbits_put_points_on_the_right_pixels() {
    let folder = Folder::new();
    let frame = r#"{"cx": 16, "transform_matrix": [[1, 0, 0, 0], [0, 1, 0, 1], [0, 0, 1, 10], [0, 0, 0, 1]]}"#;
    let cameras = folder.write("cameras.json", format!(r#"{{"fl_x": 80, "w": 64, "h": 32, "frames": [{frame}]}}"#));
    let mut file = folder.stage(Staging::default());
    read_cameras(cameras, (1, 1)).unwrap()[0].apply(&mut file.scene, &mut file.settings).unwrap();
    let orbit: Vec<_> = file.stage.orbit(&mut file.scene, &file.settings, Framing::default(), 4).unwrap();
    assert!(orbit[1].transform.0.translation.abs_diff_eq(dvec3(10.0, 1.0, 0.0), 1e-9));
    // The front corners are 9 away, so 80 / 9 pixels to each side of column 16.
    let [left, right, ..] = outline(&small(file)).map(|share| share * 64.0);
    assert!((left - 7.6).abs() < 1.1 && (right - 24.4).abs() < 1.1, "{left} {right}");
}

#[test]
fn the_ground_leaves_radiosity_its_patches_and_is_lit_to_the_horizon() {
    let mut file = Folder::new().compose("sky = { color = [1, 1, 1] }\n[ground]\n[[place]]\nmodel = 'spire'").unwrap();
    let traced = file.scene.render(&settings(24, 256, 4)).unwrap();
    let integrator = Method::Radiosity(Radiosity { patch_size: Some(0.15), ..Radiosity::DEFAULT });
    let solved = file.scene.render(&Settings { integrator, ..settings(24, 64, 4) }).unwrap();
    assert!(file.scene.radiosity().unwrap().patches().len() < 10_000 && difference(&solved, &traced) < 0.03);
}
