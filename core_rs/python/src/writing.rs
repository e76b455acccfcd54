//! `sersplat._core.writing`.

use numpy::PyReadonlyArray2;
use numpy::ndarray::ArrayView2;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyBytes;
use sersplat_kernels::csv::{self, Cell};
use sersplat_kernels::pool;

/// Cells that one thread writes at a time.
const PIECE: usize = 1 << 15;

/// Numbers come as many columns in one array, because borrowing n views of one base takes n² steps.
#[derive(FromPyObject)]
enum Columns<'py> {
    Doubles(PyReadonlyArray2<'py, f64>),
    Singles(PyReadonlyArray2<'py, f32>),
    Integers(PyReadonlyArray2<'py, i64>),
    Booleans(PyReadonlyArray2<'py, bool>),
    Texts(Vec<PyBackedStr>),
}

/// The numbers of rows and of columns, and the cell at any place.
type Cells<'a> = (
    (usize, usize),
    Box<dyn Fn(usize, usize) -> Cell<'a> + Sync + 'a>,
);

impl Columns<'_> {
    fn cells(&self) -> Cells<'_> {
        fn of<'a, T: Copy + Sync>(view: ArrayView2<'a, T>, cell: fn(T) -> Cell<'a>) -> Cells<'a> {
            (
                view.dim(),
                Box::new(move |row, column| cell(view[(row, column)])),
            )
        }
        match self {
            Self::Doubles(array) => of(array.as_array(), Cell::Double),
            Self::Singles(array) => of(array.as_array(), Cell::Single),
            Self::Integers(array) => of(array.as_array(), Cell::Integer),
            Self::Booleans(array) => of(array.as_array(), Cell::Boolean),
            Self::Texts(texts) => ((texts.len(), 1), Box::new(|row, _| Cell::Text(&texts[row]))),
        }
    }
}

/// `rows` lines of CSV.
#[pyfunction]
fn csv_rows<'py>(
    py: Python<'py>,
    columns: Vec<Columns<'py>>,
    rows: usize,
    separator: char,
) -> PyResult<Bound<'py, PyBytes>> {
    let separator =
        u8::try_from(separator).map_err(|error| PyValueError::new_err(error.to_string()))?;
    let columns: Vec<_> = columns.iter().map(Columns::cells).collect();
    if columns.iter().any(|((length, _), _)| *length != rows) {
        return Err(PyValueError::new_err(
            "the columns of a table differ in length",
        ));
    }
    let width: usize = columns.iter().map(|((_, width), _)| width).sum();
    let step = PIECE.div_ceil(width.max(1));
    let piece = |(): &mut (), first: usize| {
        let lines = (first..rows.min(first + step)).map(|row| {
            columns.iter().flat_map(move |((_, width), cell)| {
                (0..*width).map(move |column| cell(row, column))
            })
        });
        csv::write_rows(lines, separator)
    };
    let out =
        py.detach(|| pool::map((0..rows).step_by(step), 100 * rows * width, || (), piece).concat());
    Ok(PyBytes::new(py, &out))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(csv_rows, module)?)
}
