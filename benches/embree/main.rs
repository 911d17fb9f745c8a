//! Traversal and building beside Embree 4 in its watertight mode, on one thread and the same rays.
//!
//!     cargo bench --bench embree -- PATH/libembree4.so.4 SCENE...
//!
//! A scene may hold meshes and one level of instances, and needs an emitting mesh or a distant light.

mod library;

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use kadray::glam::{DAffine3, Vec3};
use kadray::*;

use self::library::{Embree, Handle};

const RUNS: usize = 3;
/// One batch in so many is kept.
const THINNING: usize = 13;

/// Where shadow rays go.
enum Target {
    Triangle([Vec3; 3]),
    Direction(Vec3),
}

/// Path traces, and keeps the camera, bounce and shadow rays in the order in which they arise.
struct Recorder {
    target: Target,
    batches: AtomicUsize,
    rays: Mutex<[Vec<Ray>; 3]>,
}

impl Integrator for Recorder {
    fn integrate(&self, batch: &mut Batch) {
        if !self.batches.fetch_add(1, Relaxed).is_multiple_of(THINNING) {
            return;
        }
        let rays = &mut *self.rays.lock().unwrap();
        for depth in 0.. {
            if batch.is_empty() {
                return;
            }
            rays[depth.min(1) as usize].extend(batch.rays());
            batch.trace();
            for (path, square) in batch.random(depth).into_iter().enumerate() {
                rays[2].extend(batch.surface(path).map(|surface| self.shadow_ray(&surface, square.x.sqrt(), square.y)));
            }
            batch.scatter();
        }
    }
}

impl Recorder {
    fn shadow_ray(&self, surface: &Surface, out: f32, across: f32) -> Ray {
        let (direction, t_max) = match self.target {
            Target::Triangle([a, b, c]) => (a.lerp(b.lerp(c, across), out) - surface.position, 0.9999),
            Target::Direction(towards) => (towards, f32::INFINITY),
        };
        let mut ray = surface.ray(direction, Visibility::SHADOW);
        ray.t_max = t_max;
        ray
    }
}

fn placed(mesh: &Mesh, transform: Option<&Transform>) -> Vec<Vec3> {
    let Transform(transform) = transform.copied().unwrap_or_default();
    mesh.positions().iter().map(|position| transform.transform_point3(position.as_dvec3()).as_vec3()).collect()
}

fn target(scene: &Scene) -> Option<Target> {
    let mut lamps = scene.world().query::<(&Shape, Option<&Transform>, &Emitter)>();
    let lamp = lamps.iter().find_map(|(shape, transform, _)| {
        let mesh = scene.mesh(if let Shape::Mesh(id) = shape { *id } else { return None })?;
        Some(Target::Triangle(mesh.triangles().first()?.map(|corner| placed(mesh, transform)[corner as usize])))
    });
    let sun = |light: &Light| {
        if let Light::Distant { direction, .. } = light { Some(Target::Direction(-*direction)) } else { None }
    };
    lamp.or_else(|| scene.world().query::<&Light>().iter().find_map(sun))
}

/// Also gives the seconds of building, without those of handing the scene over.
fn copy_scene(embree: &Embree, scene: &Scene) -> (Handle, f64) {
    let (top, mut prototypes) = (embree.new_scene(), HashMap::new());
    for (shape, transform, parent) in &mut scene.world().query::<(&Shape, Option<&Transform>, Option<&Parent>)>() {
        let Shape::Mesh(id) = shape else { panic!("the scene has a shape that is no mesh") };
        let group = parent.map_or(top, |parent| *prototypes.entry(parent.0.id()).or_insert_with(|| embree.new_scene()));
        let mesh = scene.mesh(*id).unwrap();
        embree.add_mesh(group, &placed(mesh, transform), mesh.triangles());
    }
    let below = seconds(|| prototypes.values().for_each(|&prototype| embree.build(prototype))).0;
    let add =
        |prototype: u32, transform: DAffine3| embree.add_instance(top, prototypes[&prototype], transform.as_affine3a());
    for (instance, array, transform) in
        &mut scene.world().query::<(Option<&Instance>, Option<&InstanceArray>, Option<&Transform>)>()
    {
        let Transform(outer) = transform.copied().unwrap_or_default();
        instance.into_iter().for_each(|instance| add(instance.0.id(), outer));
        array
            .into_iter()
            .flat_map(InstanceArray::elements)
            .for_each(|copy| add(copy.prototype, outer * copy.transform));
    }
    (top, below + seconds(|| embree.build(top)).0)
}

fn seconds<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let (started, result) = (Instant::now(), work());
    (started.elapsed().as_secs_f64(), result)
}

fn compare(embree: &Embree, path: &str) -> Result<()> {
    let SceneFile { mut scene, settings, .. } = load(path)?;
    let recorder =
        Recorder { target: target(&scene).expect("the scene has a light"), batches: 0.into(), rays: Mutex::default() };
    let (theirs, their_build) = copy_scene(embree, &scene);
    let (build, frame) = seconds(|| scene.prepare());
    let frame = frame?;
    assert_eq!(frame.origin(), glam::DVec3::ZERO, "the scene lies far from zero");
    println!("| {path} | build, s | {build:.3} | {their_build:.3} | {:.2}x | |", their_build / build);
    frame.render_with(&settings, &recorder, &Control::default())?;
    for (kind, rays) in ["camera", "bounce", "shadow"].into_iter().zip(recorder.rays.into_inner().unwrap()) {
        let own = || match kind {
            "shadow" => frame.occluded(&rays).into_iter().filter(|&is_hit| is_hit).count(),
            _ => {
                frame.cast_with(&rays, |hits, ray| hits.get(ray).is_some()).into_iter().filter(|&is_hit| is_hit).count()
            }
        };
        let other = || match kind {
            "camera" => embree.trace_packets(theirs, &rays),
            _ => embree.trace(if kind == "shadow" { "rtcOccluded1" } else { "rtcIntersect1" }, theirs, &rays),
        };
        let runs = [(); RUNS].map(|()| [seconds(own), seconds(other)]);
        let [own, other] =
            [0, 1].map(|who| runs.iter().map(|run| rays.len() as f64 / run[who].0 / 1e6).fold(0.0, f64::max));
        let [(_, own_hits), (_, other_hits)] = runs[0];
        println!("| | {kind} rays, M/s | {own:.1} | {other:.1} | {:.2}x | {own_hits} and {other_hits} |", own / other);
    }
    Ok(())
}

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|argument| argument != "--bench"));
    let Some((library, scenes)) = arguments.split_first() else {
        eprintln!("skipped: give the path of Embree's library, and scenes");
        return Ok(());
    };
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().expect("it is the first pool");
    let embree = Embree::open(library, c"threads=1");
    println!("| Scene | | kadray | Embree | Speed | Hits |\n|---|---|---|---|---|---|");
    scenes.iter().try_for_each(|path| compare(&embree, path))
}
