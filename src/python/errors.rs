//! The library's errors as the exceptions of `kadray.errors`.

use std::io::ErrorKind;

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

use crate::Error;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        Python::attach(|py| convert(py, &error).unwrap_or_else(|failure| failure))
    }
}

fn convert(py: Python, error: &Error) -> PyResult<PyErr> {
    let (class, path, place) = match error {
        Error::Cancelled => return Ok(PyKeyboardInterrupt::new_err(())),
        Error::Io { path, source } if source.kind() == ErrorKind::NotFound => ("MissingFileError", Some(path), None),
        Error::Io { path, .. } => ("FileError", Some(path), None),
        Error::File { path, .. } => ("FormatError", Some(path), None),
        Error::Text { path, line, column, .. } => ("FormatError", Some(path), Some((line, column))),
        Error::Memory { .. } => ("OutOfMemoryError", None, None),
        _ => ("InvalidError", None, None),
    };
    let exception = instance(py, class, &error.to_string())?;
    if let Some(path) = path {
        exception.setattr("path", path)?;
    }
    if let Some((line, column)) = place {
        exception.setattr("line", line)?;
        exception.setattr("column", column)?;
    }
    Ok(PyErr::from_value(exception))
}

fn instance<'py>(py: Python<'py>, class: &str, message: &str) -> PyResult<Bound<'py, PyAny>> {
    py.import("kadray.errors")?.getattr(class)?.call1((message,))
}

/// A plain `kadray.Error`, for what is no fault of the arguments.
pub fn failure(py: Python, message: &str) -> PyErr {
    instance(py, "Error", message).map_or_else(|failure| failure, PyErr::from_value)
}

pub fn invalid(message: impl ToString) -> Error {
    Error::Invalid(message.to_string())
}
