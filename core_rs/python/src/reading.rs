//! `sersplat._core.reading`: delimited text.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use sersplat_kernels::text::{self, Value};

use crate::boundary::compute;

type Vector<'py, T> = Bound<'py, PyArray1<T>>;
type Matrix<'py> = Bound<'py, PyArray2<f64>>;
type Texts<'py> = (Vec<String>, Vector<'py, isize>);
type Notes = (Vec<String>, Vec<String>);
type Run<'py> = (usize, char, Vec<Notes>, Vector<'py, f64>, Matrix<'py>);

fn matrix(py: Python<'_>, values: Vec<f64>, width: usize) -> PyResult<Matrix<'_>> {
    let rows = values.len().checked_div(width).unwrap_or(0);
    values.into_pyarray(py).reshape([rows, width])
}

fn byte(character: Option<char>) -> Option<u8> {
    character.map(|character| character as u8)
}

#[pyclass(module = "sersplat._core.reading")]
struct Sheet(text::Sheet);

#[pymethods]
impl Sheet {
    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf, mark: Option<char>) -> PyResult<Self> {
        compute(py, || text::Sheet::open(&path, byte(mark), u64::MAX)).map(Self)
    }

    #[staticmethod]
    #[pyo3(signature = (text, mark=None))]
    fn of_tabbed(py: Python<'_>, text: String, mark: Option<char>) -> PyResult<Self> {
        compute(py, || text::Sheet::of_tabbed(text, byte(mark))).map(Self)
    }

    #[getter]
    fn separator(&self) -> char {
        self.0.separator().into()
    }

    #[getter]
    fn mark(&self) -> Option<char> {
        self.0.mark().map(char::from)
    }

    #[getter]
    fn start(&self) -> usize {
        self.0.start
    }

    #[setter]
    fn set_start(&mut self, start: usize) {
        self.0.start = start;
    }

    fn head(&self, count: usize) -> Vec<String> {
        self.0.head(count)
    }

    fn foot(&self) -> Vec<String> {
        self.0.foot()
    }

    fn glance<'py>(&self, py: Python<'py>) -> PyResult<(Matrix<'py>, Vector<'py, usize>)> {
        let glance = compute(py, || Ok(self.0.glance()))?;
        let values = matrix(py, glance.values, glance.texts.len())?;
        Ok((values, glance.texts.into_pyarray(py)))
    }

    fn next_rows<'py>(
        &mut self,
        py: Python<'py>,
        is_text: Vec<bool>,
        across: bool,
    ) -> PyResult<Option<(Matrix<'py>, Vec<Texts<'py>>)>> {
        let width = is_text.iter().filter(|&&text| !text).count();
        let Some(block) = compute(py, || self.0.next_block(is_text, across))? else {
            return Ok(None);
        };
        let convert = |texts: text::Texts| (texts.cells, texts.repeats.into_pyarray(py));
        let texts = block.texts.into_iter().map(convert).collect();
        Ok(Some((matrix(py, block.values, width)?, texts)))
    }
}

#[pyfunction]
fn split(line: &str, separator: char) -> Vec<String> {
    text::split(line.as_bytes(), separator as u8)
}

#[pyfunction]
fn lines(py: Python<'_>, path: PathBuf, limit: Option<usize>) -> PyResult<Vec<String>> {
    compute(py, || text::text_lines(&path, limit.unwrap_or(usize::MAX)))
}

#[pyfunction]
fn records(
    py: Python<'_>,
    path: PathBuf,
    separator: char,
    limit: Option<usize>,
) -> PyResult<Vec<(usize, Vec<String>)>> {
    compute(py, || {
        text::records(&path, separator as u8, limit.unwrap_or(usize::MAX))
    })
}

#[pyfunction]
fn numbers(
    py: Python<'_>,
    cells: Vec<String>,
    separator: char,
    mark: Option<char>,
) -> PyResult<(Vector<'_, f64>, Vector<'_, bool>)> {
    let values = compute(py, || text::numbers(&cells, separator as u8, byte(mark)))?;
    let (numbers, is_text): (Vec<_>, Vec<_>) = (values.into_iter())
        .map(|value| match value {
            Value::Number(number) => (number, false),
            other => (f64::NAN, other == Value::Text),
        })
        .unzip();
    Ok((numbers.into_pyarray(py), is_text.into_pyarray(py)))
}

#[pyfunction]
fn pairs(py: Python<'_>, paths: Vec<PathBuf>, mark: Option<char>) -> PyResult<Vec<Run<'_>>> {
    let runs = compute(py, || Ok(text::pairs(&paths, byte(mark))))?;
    let convert = |run: text::Run| {
        let intensities = matrix(py, run.intensities, run.axis.len())?;
        let axis = run.axis.into_pyarray(py);
        Ok((
            run.first,
            run.separator.into(),
            run.notes,
            axis,
            intensities,
        ))
    };
    runs.into_iter().map(convert).collect()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Sheet>()?;
    module.add_function(wrap_pyfunction!(split, module)?)?;
    module.add_function(wrap_pyfunction!(lines, module)?)?;
    module.add_function(wrap_pyfunction!(records, module)?)?;
    module.add_function(wrap_pyfunction!(numbers, module)?)?;
    module.add_function(wrap_pyfunction!(pairs, module)?)
}
