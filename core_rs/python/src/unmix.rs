//! `sersplat._core.unmix`.

use numpy::{
    IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use sersplat_kernels::unmix::{self, Batch, Figures, Priors, Rows};

use crate::boundary::{borrow, compute, zeros};

type Table<'py, T> = Bound<'py, PyArray2<T>>;
type Column<'py> = Bound<'py, PyArray1<f64>>;

#[derive(FromPyObject)]
enum Intensities<'py> {
    Double(PyReadonlyArray2<'py, f64>),
    Single(PyReadonlyArray2<'py, f32>),
}

#[derive(IntoPyObject)]
struct Answers<'py> {
    probability: Table<'py, f64>,
    weight: Table<'py, f64>,
    error: Table<'py, f64>,
    limit: Table<'py, f64>,
    norm: Column<'py>,
    called: Column<'py>,
    blank: Column<'py>,
    unexplained: Column<'py>,
    foreign: Column<'py>,
    mismatch: Column<'py>,
    bands: Vec<(usize, Vec<f64>)>,
    rivals: Vec<(usize, Vec<(usize, usize)>)>,
}

/// The grid and its wavelet transform.
#[pyclass(frozen)]
struct Layout {
    inner: unmix::Layout,
    start: f64,
}

#[pymethods]
impl Layout {
    #[new]
    fn new(start: f64, points: u16) -> Self {
        Self {
            inner: unmix::Layout::new(usize::from(points.max(1))),
            start,
        }
    }

    #[getter]
    fn levels(&self) -> Vec<(usize, usize)> {
        self.inner
            .levels
            .iter()
            .map(|level| (level.start, level.end))
            .collect()
    }

    #[getter]
    fn bands(&self) -> (usize, usize) {
        (self.inner.bands().start, self.inner.bands().end)
    }

    fn observe<'py>(
        &self,
        rows: PyReadonlyArray2<'py, f64>,
        shifts: PyReadonlyArray1<'py, f64>,
    ) -> PyResult<(Table<'py, f64>, Table<'py, f32>)> {
        let (py, count) = (rows.py(), rows.shape()[0]);
        let mut profiles = zeros::<f64, _>(py, (count, self.inner.points))?;
        let mut known = zeros::<f32, _>(py, (count, self.inner.length))?;
        let batch = Batch {
            rows: borrow(&rows)?,
            shifts: borrow(&shifts)?,
            start: self.start,
        };
        let outputs = (profiles.as_slice_mut()?, known.as_slice_mut()?);
        compute(py, || {
            unmix::observe(&self.inner, batch, outputs.0, outputs.1)
        })?;
        Ok((Bound::clone(&profiles), Bound::clone(&known)))
    }

    fn transform<'py>(
        &self,
        rows: PyReadonlyArray2<'py, f32>,
        inverse: bool,
    ) -> PyResult<Table<'py, f32>> {
        let width = if inverse {
            self.inner.points
        } else {
            self.inner.length
        };
        let mut out = zeros::<f32, _>(rows.py(), (rows.shape()[0], width))?;
        let (values, output) = (borrow(&rows)?, out.as_slice_mut()?);
        compute(rows.py(), || {
            unmix::transform(&self.inner, values, inverse, output);
            Ok(())
        })?;
        Ok(Bound::clone(&out))
    }
}

/// A library prepared for one grid.
#[pyclass(frozen)]
struct References {
    inner: unmix::References,
    start: f64,
}

#[pymethods]
impl References {
    #[new]
    fn new(
        py: Python<'_>,
        layout: &Layout,
        tables: [PyReadonlyArray2<'_, f32>; 6],
        mode_starts: Vec<usize>,
    ) -> PyResult<Self> {
        let table = |index: usize| borrow(&tables[index]).map(<[f32]>::to_vec);
        let rows = Rows {
            profiles: table(0)?,
            shapes: table(1)?,
            slopes: table(2)?,
            curvatures: table(3)?,
            spreads: table(4)?,
            modes: table(5)?,
            mode_starts,
        };
        let inner = compute(py, || unmix::References::new(layout.inner.points, rows))?;
        Ok(Self {
            inner,
            start: layout.start,
        })
    }

    fn analyze<'py>(
        &self,
        rows: Intensities<'py>,
        shifts: PyReadonlyArray1<'py, f64>,
        options: &Bound<'py, PyAny>,
        present: Option<PyReadonlyArray2<'py, bool>>,
    ) -> PyResult<Answers<'py>> {
        let present = present.as_ref().map(borrow).transpose()?;
        let (py, priors, shifts, start) =
            (options.py(), priors(options)?, borrow(&shifts)?, self.start);
        let count = match &rows {
            Intensities::Double(rows) => rows.shape()[0],
            Intensities::Single(rows) => rows.shape()[0],
        };
        let table = || zeros::<f64, _>(py, (count, self.inner.substances));
        let (mut probability, mut weight, mut error, mut limit) =
            (table()?, table()?, table()?, table()?);
        let figures = Figures {
            probability: probability.as_slice_mut()?,
            weight: weight.as_slice_mut()?,
            error: error.as_slice_mut()?,
            limit: limit.as_slice_mut()?,
        };
        let answers = match &rows {
            Intensities::Double(rows) => {
                let rows = borrow(rows)?;
                compute(py, || {
                    unmix::analyze(
                        &self.inner,
                        Batch {
                            rows,
                            shifts,
                            start,
                        },
                        priors,
                        figures,
                        present,
                    )
                })?
            }
            Intensities::Single(rows) => {
                let rows = borrow(rows)?;
                compute(py, || {
                    unmix::analyze(
                        &self.inner,
                        Batch {
                            rows,
                            shifts,
                            start,
                        },
                        priors,
                        figures,
                        present,
                    )
                })?
            }
        };
        let column =
            |pick: fn(&unmix::Answer) -> f64| PyArray1::from_iter(py, answers.iter().map(pick));
        let numbered = answers.iter().enumerate();
        Ok(Answers {
            probability: Bound::clone(&probability),
            weight: Bound::clone(&weight),
            error: Bound::clone(&error),
            limit: Bound::clone(&limit),
            norm: column(|answer| answer.norm),
            called: column(|answer| answer.called),
            blank: column(|answer| answer.blank),
            unexplained: column(|answer| answer.unexplained),
            foreign: column(|answer| answer.foreign),
            mismatch: column(|answer| answer.mismatch),
            bands: numbered
                .clone()
                .filter(|(_, a)| !a.bands.is_empty())
                .map(|(row, a)| (row, a.bands.clone()))
                .collect(),
            rivals: numbered
                .filter(|(_, a)| !a.rivals.is_empty())
                .map(|(row, a)| (row, a.rivals.clone()))
                .collect(),
        })
    }

    fn parts<'py>(
        &self,
        row: PyReadonlyArray1<'py, f64>,
        shifts: PyReadonlyArray1<'py, f64>,
        options: &Bound<'py, PyAny>,
        substances: Vec<usize>,
    ) -> PyResult<(Column<'py>, Column<'py>, Column<'py>)> {
        let (py, priors) = (options.py(), priors(options)?);
        let batch = Batch {
            rows: borrow(&row)?,
            shifts: borrow(&shifts)?,
            start: self.start,
        };
        let parts = compute(py, || unmix::parts(&self.inner, batch, priors, &substances))?;
        Ok([parts.measured, parts.weights, parts.changes]
            .map(|values| values.into_pyarray(py))
            .into())
    }
}

fn priors(options: &Bound<'_, PyAny>) -> PyResult<Priors> {
    let get = |name: &str| options.getattr(name)?.extract::<f64>();
    Ok(Priors {
        caution: get("caution")?,
        substances: get("substances")?,
        trace: get("trace")?,
        floor: get("floor")?,
        response: get("response")?,
        resolution: get("resolution")?,
        band_shift: get("band_shift")?,
        band_width: get("band_width")?,
        replicates: get("replicates")?,
        leftover: get("leftover")?,
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("STEP", unmix::STEP)?;
    module.add_class::<Layout>()?;
    module.add_class::<References>()
}
