//! `sersplat._core.writing`.

use numpy::PyReadonlyArray1;
use numpy::ndarray::ArrayView1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyBytes;
use sersplat_kernels::csv::{self, Cell};

#[derive(FromPyObject)]
enum Column<'py> {
    Doubles(PyReadonlyArray1<'py, f64>),
    Singles(PyReadonlyArray1<'py, f32>),
    Integers(PyReadonlyArray1<'py, i64>),
    Booleans(PyReadonlyArray1<'py, bool>),
    Texts(Vec<PyBackedStr>),
}

/// A column's length, and its cell in any row.
type Cells<'a> = (usize, Box<dyn Fn(usize) -> Cell<'a> + Sync + 'a>);

impl Column<'_> {
    fn cells(&self) -> Cells<'_> {
        fn of<'a, T: Copy + Sync>(view: ArrayView1<'a, T>, cell: fn(T) -> Cell<'a>) -> Cells<'a> {
            (view.len(), Box::new(move |row| cell(view[row])))
        }
        match self {
            Self::Doubles(array) => of(array.as_array(), Cell::Double),
            Self::Singles(array) => of(array.as_array(), Cell::Single),
            Self::Integers(array) => of(array.as_array(), Cell::Integer),
            Self::Booleans(array) => of(array.as_array(), Cell::Boolean),
            Self::Texts(texts) => (texts.len(), Box::new(|row| Cell::Text(&texts[row]))),
        }
    }
}

/// `rows` lines of CSV. A column that is `None` is empty.
#[pyfunction]
fn csv_rows<'py>(
    py: Python<'py>,
    columns: Vec<Option<Column<'py>>>,
    rows: usize,
    separator: char,
) -> PyResult<Bound<'py, PyBytes>> {
    let separator =
        u8::try_from(separator).map_err(|error| PyValueError::new_err(error.to_string()))?;
    let columns: Vec<_> = columns
        .iter()
        .map(|column| column.as_ref().map(Column::cells))
        .collect();
    if columns.iter().flatten().any(|(length, _)| *length != rows) {
        return Err(PyValueError::new_err(
            "the columns of a table differ in length",
        ));
    }
    let mut out = Vec::new();
    py.detach(|| {
        for row in 0..rows {
            let cells = columns
                .iter()
                .map(|column| column.as_ref().map_or(Cell::Empty, |(_, cell)| cell(row)));
            csv::push_row(&mut out, cells, separator);
        }
    });
    Ok(PyBytes::new(py, &out))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(csv_rows, module)?)
}
