//! Curves, which are refined into tubes and ribbons.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec2, Vec3};

use super::Mesh;
use super::freeform::grid_triangles;
use crate::Result;
use crate::error::ensure;

/// The most straight pieces in one segment.
const MAX_STEPS: usize = 64;
/// The most that a ribbon twists in one piece, in radians.
const MAX_TWIST: f32 = 0.1;

/// How control points make a curve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spline {
    /// Three points, and two more for each further segment.
    QuadraticBezier,
    /// Four points, and three more for each further segment.
    CubicBezier,
    /// A uniform B-spline: three points, and one more for each further segment.
    QuadraticBSpline,
    /// A uniform B-spline: four points, and one more for each further segment.
    CubicBSpline,
}

impl Spline {
    /// The points of a segment, and how many further on the next starts.
    fn layout(self) -> (usize, usize) {
        match self {
            Self::QuadraticBezier => (3, 2),
            Self::CubicBezier => (4, 3),
            Self::QuadraticBSpline => (3, 1),
            Self::CubicBSpline => (4, 1),
        }
    }

    fn to_cubic_bezier(self, p: &[Vec3]) -> [Vec3; 4] {
        let third = |near: Vec3, far: Vec3| near + (far - near) / 3.0;
        let raise = |start, middle, end| [start, third(middle, start), third(middle, end), end];
        match self {
            Self::QuadraticBezier => raise(p[0], p[1], p[2]),
            Self::CubicBezier => [p[0], p[1], p[2], p[3]],
            Self::QuadraticBSpline => raise(p[0].midpoint(p[1]), p[1], p[1].midpoint(p[2])),
            Self::CubicBSpline => {
                let (second, last_but_one) = (third(p[1], p[2]), third(p[2], p[1]));
                [third(p[1], p[0]).midpoint(second), second, last_but_one, last_but_one.midpoint(third(p[2], p[3]))]
            }
        }
    }
}

/// Any number of curves. `u` runs along each segment and `v` across it: on a tube, half way round and back.
#[derive(Debug, Default)]
pub struct Curves {
    segments: Vec<Segment>,
    triangles: usize,
}

/// A hair's sides are flat. Round normals would lean so far from them that much of the light went into the surface.
const HAIR_SIDES: usize = 3;
/// Each curve is turned so much further than the last, so that on the whole their sides face every way, as round ones do.
const GOLDEN_ANGLE: f32 = 2.399_963;

/// A cubic Bézier segment.
#[derive(Debug)]
struct Segment {
    points: [Vec3; 4],
    widths: [f32; 2],
    section: Section,
    steps: usize,
}

#[derive(Clone, Copy, Debug)]
enum Section {
    Tube { sides: usize },
    Ribbon { normals: [Vec3; 2] },
}

impl Curves {
    /// Adds a curve whose width changes evenly between two values. Without normals it is a tube. With one normal
    /// for each end of a segment it is a ribbon.
    pub fn push(&mut self, spline: Spline, points: &[Vec3], widths: [f32; 2], normals: &[Vec3]) -> Result<()> {
        let ((size, stride), given) = (spline.layout(), points.len());
        ensure!(
            given >= size && (given - size).is_multiple_of(stride),
            "the curve has {given} points, but needs {size} and then {stride} for each further segment"
        );
        let count = (given - size) / stride + 1;
        let ends = count + 1;
        ensure!(normals.is_empty() || normals.len() == ends, "the ribbon needs {ends} normals, not {}", normals.len());
        ensure!(normals.iter().all(|normal| normal.try_normalize().is_some()), "a ribbon's normal has no direction");
        ensure!(points.iter().all(|point| point.is_finite()), "the points of a curve must be finite");
        ensure!(widths.iter().all(|width| (0.0..f32::INFINITY).contains(width)), "widths must be finite, not negative");

        // Hairs come by the million and are seen from afar; only stout curves show their facets.
        let length: f32 = points.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
        let (sides, tolerance) = match length / widths[0].max(widths[1]) {
            100.0.. => (HAIR_SIDES, 1.0 / 200.0),
            30.0.. => (8, 1.0 / 500.0),
            _ => (16, 1.0 / 2000.0),
        };
        for (at, points) in points.windows(size).step_by(stride).enumerate() {
            let points @ [a, b, c, d] = spline.to_cubic_bezier(points);
            let bend = (a - 2.0 * b + c).length().max((b - 2.0 * c + d).length());
            let mut steps = (0.75 * bend / (tolerance * (a.distance(b) + b.distance(c) + c.distance(d)))).sqrt();
            let mut section = Section::Tube { sides };
            if let Some(&[first, last]) = normals.get(at..at + 2) {
                let normals = [first.normalize(), last.normalize()];
                steps = steps.max(normals[0].angle_between(normals[1]) / MAX_TWIST);
                section = Section::Ribbon { normals };
            }
            let widths = [at, at + 1].map(|end| widths[0] + (widths[1] - widths[0]) * (end as f32 / count as f32));
            let segment = Segment { points, widths, section, steps: (steps.ceil() as usize).clamp(1, MAX_STEPS) };
            self.triangles += 2 * segment.steps * (segment.ring_size() - 1);
            self.segments.push(segment);
        }
        Ok(())
    }

    pub(crate) fn triangle_count(&self) -> usize {
        self.triangles
    }

    pub(super) fn refine(&self) -> Result<Mesh> {
        let (mut positions, mut normals, mut uvs) = (Vec::new(), Vec::new(), Vec::new());
        let mut triangles = Vec::with_capacity(self.triangles);
        // Carried from ring to ring, and on to the next segment, so that tubes neither twist nor gape.
        let (mut tangent, mut side, mut end) = (Vec3::Z, Vec3::X, Vec3::NAN);
        for segment in &self.segments {
            let [first, .., last] = segment.points;
            if std::mem::replace(&mut end, last).distance(first) > segment.widths[0] {
                let heading = segment.at(0.0).1.unwrap_or(tangent);
                side = Quat::from_axis_angle(heading, GOLDEN_ANGLE) * side;
            }
            triangles.extend(grid_triangles(positions.len(), segment.ring_size(), segment.steps + 1));
            for u in (0..=segment.steps).map(|step| step as f32 / segment.steps as f32) {
                let (center, heading) = segment.at(u);
                tangent = heading.unwrap_or(tangent);
                let radius = (segment.widths[0] + (segment.widths[1] - segment.widths[0]) * u) / 2.0;
                let mut add = |offset: Vec3, normal, v| {
                    positions.push(center + offset * radius);
                    normals.push(normal);
                    uvs.push(Vec2::new(u, v));
                };
                let across = |vector: Vec3| vector.try_normalize().unwrap_or_else(|| tangent.any_orthonormal_vector());
                match segment.section {
                    Section::Tube { sides } => {
                        side = across(tangent.cross(side)).cross(tangent);
                        // The polygon gets the circle's perimeter, and so its mean width.
                        let enlarged = (PI / sides as f32) / (PI / sides as f32).sin();
                        for turns in (0..=sides).map(|corner| (corner % sides) as f32 / sides as f32) {
                            let (sin, cos) = (turns * TAU).sin_cos();
                            let normal = side * cos + tangent.cross(side) * sin;
                            let shading = if sides == HAIR_SIDES { Vec3::ZERO } else { normal };
                            add(normal * enlarged, shading, 1.0 - (1.0 - 2.0 * turns).abs());
                        }
                    }
                    Section::Ribbon { normals: [first, last] } => {
                        let normal = Quat::IDENTITY.slerp(Quat::from_rotation_arc(first, last), u) * first;
                        let half = across(normal.cross(tangent));
                        add(-half, tangent.cross(half), 0.0);
                        add(half, tangent.cross(half), 1.0);
                    }
                }
            }
        }
        let mesh = Mesh::new(positions, triangles)?.with_uvs(uvs)?;
        if normals.iter().all(|&normal| normal == Vec3::ZERO) { Ok(mesh) } else { mesh.with_normals(normals) }
    }
}

impl Segment {
    fn ring_size(&self) -> usize {
        match self.section {
            Section::Tube { sides } => sides + 1,
            Section::Ribbon { .. } => 2,
        }
    }

    /// The point, and the unit tangent if there is one.
    fn at(&self, u: f32) -> (Vec3, Option<Vec3>) {
        let [a, b, c, d] = self.points;
        let (first, middle, last) = (a.lerp(b, u), b.lerp(c, u), c.lerp(d, u));
        let (before, after) = (first.lerp(middle, u), middle.lerp(last, u));
        // Where control points coincide, the curve heads for the next that differs.
        let heading = [after - before, last - first, d - a].into_iter().find_map(Vec3::try_normalize);
        (before.lerp(after, u), heading)
    }
}
