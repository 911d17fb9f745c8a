//! Arrays of instances. They come in runs, so that a table larger than memory is never copied whole.

use glam::{DAffine3, DMat3, DVec3};
use hecs::EntityBuilder;
use pyo3::prelude::*;

use super::components::Component;
use super::errors::invalid;
use super::scene::NativeScene;
use super::values::{Array, bits, entity, parse, rows};
use crate::ArrayBuilder;

#[pyclass(module = "kadray._native")]
#[derive(Default)]
pub struct Copies(ArrayBuilder);

#[pymethods]
impl Copies {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// Takes a prototype and the top three rows of a matrix for each copy.
    fn extend(&mut self, prototypes: Array<u64>, matrices: Array<f64>) -> PyResult<()> {
        let (prototypes, matrices) = (rows::<_, u64>(&prototypes)?, rows::<_, [[f64; 4]; 3]>(&matrices)?);
        if prototypes.len() != matrices.len() {
            return Err(invalid("each copy needs a prototype and a matrix").into());
        }
        for (&prototype, matrix) in prototypes.iter().zip(matrices) {
            let [x, y, z, translation] = [0, 1, 2, 3].map(|column| DVec3::from(matrix.map(|row| row[column])));
            self.0.push(entity(prototype)?, DAffine3 { matrix3: DMat3::from_cols(x, y, z), translation });
        }
        Ok(())
    }
}

#[pymethods]
impl NativeScene {
    /// Empties `copies`.
    fn spawn_array(&self, py: Python, copies: &mut Copies, components: &Bound<PyAny>) -> PyResult<u64> {
        let (components, copies) = (parse::<Vec<Component>>(components)?, std::mem::take(&mut copies.0));
        // Apart from the spawn, so that an interrupted call adds nothing.
        let array = super::background::run(py, |_| copies.finish())?;
        let mut builder = EntityBuilder::new();
        components.into_iter().for_each(|component| component.add_to(&mut builder));
        self.edit(py, |file| Ok(bits(file.scene.spawn(builder.add(array).build()))))
    }
}
