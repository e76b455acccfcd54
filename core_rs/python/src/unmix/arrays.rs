//! Rows on their way into the model, and columns on their way out.

use numpy::{Element, PyArray1, PyArray2, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

pub type Table<'py, T> = Bound<'py, PyArray2<T>>;
pub type Column<'py, T> = Bound<'py, PyArray1<T>>;
/// A row, and the first and past the last grid point of a stretch that it lacks.
pub type Gap = (usize, usize, usize);

#[derive(FromPyObject)]
pub enum Intensities<'py> {
    Double(PyReadonlyArray2<'py, f64>),
    Single(PyReadonlyArray2<'py, f32>),
}

/// Evaluates `body` without the GIL, with `batch` in the type that the rows have.
macro_rules! with_batch {
    ($rows:expr, $shifts:expr, $start:expr, |$batch:ident| $body:expr) => {{
        let (py, shifts, start) = ($shifts.py(), borrow(&$shifts)?, $start);
        match &$rows {
            Intensities::Double(rows) => {
                let $batch = Batch {
                    rows: borrow(rows)?,
                    shifts,
                    start,
                };
                compute(py, || $body)?
            }
            Intensities::Single(rows) => {
                let $batch = Batch {
                    rows: borrow(rows)?,
                    shifts,
                    start,
                };
                compute(py, || $body)?
            }
        }
    }};
}

pub(super) use with_batch;

impl Intensities<'_> {
    pub fn count(&self) -> usize {
        match self {
            Self::Double(rows) => rows.shape()[0],
            Self::Single(rows) => rows.shape()[0],
        }
    }
}

pub fn column<'py, T: Element>(
    py: Python<'py>,
    values: impl IntoIterator<Item = T>,
) -> Column<'py, T> {
    PyArray1::from_iter(py, values)
}
