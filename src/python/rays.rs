//! Batches of rays.

use glam::{DVec3, Vec3};
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rayon::prelude::*;

use super::scene::NativeScene;
use super::values::{Array, copy};
use crate::{Control, Frame, Intersection, Ray, Result};

/// Stands for an entity, a row or a triangle that there is not.
const NONE: i32 = -1;

struct Rays {
    origins: Vec<DVec3>,
    directions: Vec<Vec3>,
    lengths: Vec<f32>,
}

impl Rays {
    fn new(origins: &Array<f64>, directions: &Array<f32>, lengths: &Array<f32>) -> Result<Self> {
        Ok(Self { origins: copy(origins)?, directions: copy(directions)?, lengths: copy(lengths)? })
    }

    fn within(&self, frame: &Frame) -> Vec<Ray> {
        let rays = (&self.origins, &self.directions, &self.lengths).into_par_iter().with_min_len(1 << 14);
        rays.map(|(&origin, &direction, &t_max)| Ray { t_max, ..frame.ray(origin, direction) }).collect()
    }
}

fn column<T: Copy, const N: usize>(
    hits: &[Option<Intersection>],
    missed: T,
    value: impl Fn(&Intersection) -> [T; N],
) -> Vec<T> {
    Vec::from_iter(hits.iter().map(|hit| hit.as_ref().map_or([missed; N], &value))).into_flattened()
}

#[pymethods]
impl NativeScene {
    /// Gives a flat array for each field of `kadray.Hits`.
    fn cast<'py>(
        &self,
        py: Python<'py>,
        origins: Array<f64>,
        directions: Array<f32>,
        lengths: Array<f32>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let rays = Rays::new(&origins, &directions, &lengths)?;
        let (position, floats, numbers) = self.work(py, move |held, _| {
            let hits = held.with_frame(None, Control::default(), |frame| {
                let hits = frame.cast(&rays.within(frame));
                frame.check().map(|()| hits)
            })?;
            let or_none = |number: Option<u32>| [number.map_or(NONE, u32::cast_signed)];
            let floats = [
                ("distance", column(&hits, f32::INFINITY, |hit| [hit.t])),
                ("normal", column(&hits, 0.0, |hit| hit.normal.to_array())),
                ("barycentrics", column(&hits, 0.0, |hit| hit.barycentrics.to_array())),
            ];
            let numbers = [
                ("entity", column(&hits, NONE, |hit| [hit.entity.id().cast_signed()])),
                ("primitive", column(&hits, NONE, |hit| [hit.primitive.cast_signed()])),
                ("instance", column(&hits, NONE, |hit| or_none(hit.instance.map(|copy| copy.entity)))),
                ("row", column(&hits, NONE, |hit| or_none(hit.instance.and_then(|copy| copy.row)))),
            ];
            Ok((column(&hits, f64::NAN, |hit| hit.position.to_array()), floats, numbers))
        })?;
        let fields = PyDict::new(py);
        fields.set_item("position", position.into_pyarray(py))?;
        floats.into_iter().try_for_each(|(name, values)| fields.set_item(name, values.into_pyarray(py)))?;
        numbers.into_iter().try_for_each(|(name, values)| fields.set_item(name, values.into_pyarray(py)))?;
        Ok(fields)
    }

    fn occluded<'py>(
        &self,
        py: Python<'py>,
        origins: Array<f64>,
        directions: Array<f32>,
        lengths: Array<f32>,
    ) -> PyResult<Bound<'py, numpy::PyArray1<bool>>> {
        let rays = Rays::new(&origins, &directions, &lengths)?;
        let occluded = self.work(py, move |held, _| {
            held.with_frame(None, Control::default(), |frame| {
                let occluded = frame.occluded(&rays.within(frame));
                frame.check().map(|()| occluded)
            })
        })?;
        Ok(occluded.into_pyarray(py))
    }
}
