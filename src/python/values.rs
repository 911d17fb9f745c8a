//! Arguments and results. The Python layer has checked shapes and made arrays contiguous.

use bytemuck::Pod;
use hecs::Entity;
use numpy::{Element, PyReadonlyArrayDyn};
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::errors::invalid;
use crate::job::Job;
use crate::{Result, memory};

pub type Array<'py, T> = PyReadonlyArrayDyn<'py, T>;

/// An array's numbers, seen as vectors or matrices.
pub fn rows<'a, T: Element + Pod, Row: Pod>(array: &'a Array<T>) -> Result<&'a [Row]> {
    bytemuck::try_cast_slice(array.as_slice().map_err(invalid)?).map_err(|_| invalid("an array has the wrong shape"))
}

/// The same as a copy, which other threads can keep while Python changes the array.
pub fn copy<T: Element + Pod, Row: Pod>(array: &Array<T>) -> Result<Vec<Row>> {
    let rows = rows(array)?;
    memory::ensure_room(size_of_val(rows), "a copy of an array")?;
    Ok(rows.to_vec())
}

/// From dicts, lists, strings and numbers.
pub fn parse<T: DeserializeOwned>(value: &Bound<PyAny>) -> Result<T> {
    pythonize::depythonize(value).map_err(invalid)
}

/// To dicts, lists, strings and numbers.
pub fn plain<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    Ok(pythonize::pythonize(py, value)?)
}

/// Python holds an entity as its bits, which is also how serde writes one.
pub fn entity(bits: u64) -> Result<Entity> {
    Entity::from_bits(bits).ok_or_else(|| invalid("this is not an entity"))
}

pub fn bits(entity: Entity) -> u64 {
    entity.to_bits().get()
}

pub fn job(keys: &Bound<PyAny>) -> Result<Job> {
    Job::from_json(&parse(keys)?)
}
