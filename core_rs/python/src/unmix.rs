//! `sersplat._core.unmix`.

use std::collections::HashMap;
use std::ops::Range;

use numpy::{
    Element, IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2,
    PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use sersplat_kernels::unmix::{
    self, Answer, Batch, Cover, Judge, Judged, LEVELS, Rows, Variation, features,
};

use crate::boundary::{borrow, compute, zeros};

type Table<'py, T> = Bound<'py, PyArray2<T>>;
type Column<'py, T> = Bound<'py, PyArray1<T>>;
/// A row, and the first and past the last grid point of a stretch that it lacks.
type Gap = (usize, usize, usize);

#[derive(FromPyObject)]
enum Intensities<'py> {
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

impl Intensities<'_> {
    fn count(&self) -> usize {
        match self {
            Self::Double(rows) => rows.shape()[0],
            Self::Single(rows) => rows.shape()[0],
        }
    }
}

fn column<'py, T: Element>(py: Python<'py>, values: impl IntoIterator<Item = T>) -> Column<'py, T> {
    PyArray1::from_iter(py, values)
}

/// The even grid on which spectra are compared, and its pyramid.
#[pyclass(frozen)]
struct Grid {
    pyramid: unmix::Pyramid,
    start: f64,
}

#[derive(IntoPyObject)]
struct Resampled<'py> {
    profiles: Table<'py, f32>,
    offsets: Column<'py, f64>,
    scales: Column<'py, f64>,
    starts: Column<'py, usize>,
    ends: Column<'py, usize>,
    gaps: Vec<Gap>,
}

#[pymethods]
impl Grid {
    #[new]
    fn new(start: f64, points: u16) -> Self {
        Self {
            pyramid: unmix::Pyramid::new(usize::from(points.clamp(32, 60_000))),
            start,
        }
    }

    #[getter]
    fn points(&self) -> usize {
        self.pyramid.points
    }

    #[getter]
    fn levels(&self) -> [(usize, usize); LEVELS] {
        self.pyramid
            .levels
            .clone()
            .map(|level| (level.start, level.end))
    }

    #[getter]
    fn places(&self) -> Vec<f32> {
        self.pyramid.places.clone()
    }

    fn resample<'py>(
        &self,
        rows: Intensities<'py>,
        shifts: PyReadonlyArray1<'py, f64>,
    ) -> PyResult<Resampled<'py>> {
        let py = shifts.py();
        let mut profiles = zeros::<f32, _>(py, (rows.count(), self.pyramid.points))?;
        let out = profiles.as_slice_mut()?;
        let each = with_batch!(rows, shifts, self.start, |batch| unmix::resample(
            &self.pyramid,
            batch,
            out
        ));
        let gaps = each
            .iter()
            .enumerate()
            .flat_map(|(row, one)| one.2.gaps.iter().map(move |gap| (row, gap.start, gap.end)));
        Ok(Resampled {
            profiles: Bound::clone(&profiles),
            offsets: column(py, each.iter().map(|one| one.0)),
            scales: column(py, each.iter().map(|one| one.1)),
            starts: column(py, each.iter().map(|one| one.2.span.start)),
            ends: column(py, each.iter().map(|one| one.2.span.end)),
            gaps: gaps.collect(),
        })
    }

    fn forward<'py>(&self, rows: PyReadonlyArray2<'py, f32>) -> PyResult<Table<'py, f32>> {
        let (pyramid, mut work) = (&self.pyramid, Vec::new());
        let (from, to) = (pyramid.points, pyramid.length);
        let mut out = zeros::<f32, _>(rows.py(), (rows.shape()[0], to))?;
        let pairs = borrow(&rows)?
            .chunks_exact(from)
            .zip(out.as_slice_mut()?.chunks_exact_mut(to));
        compute(rows.py(), || {
            for (row, out) in pairs {
                pyramid.forward(row, out, &mut work);
            }
            Ok(())
        })?;
        Ok(Bound::clone(&out))
    }
}

/// The network that judges a fit, from the weights of `LAYERS`.
#[pyclass(frozen)]
struct Scorer(unmix::Scorer);

#[pymethods]
impl Scorer {
    #[new]
    fn new(layers: Vec<PyReadonlyArray2<f32>>) -> PyResult<Self> {
        let weights = layers.iter().map(borrow).collect::<PyResult<Vec<_>>>()?;
        Python::attach(|py| compute(py, || unmix::Scorer::new(&weights).map(Self)))
    }
}

#[derive(FromPyObject)]
struct Options {
    caution: f32,
    unknown: f32,
}

type TakenApart<'py> = (Column<'py, f64>, Vec<(usize, Column<'py, f64>)>);

/// A library prepared for one grid.
#[pyclass(frozen)]
struct References {
    inner: unmix::References,
    start: f64,
}

type Replicates<'py> = (
    usize,
    PyReadonlyArray2<'py, f32>,
    PyReadonlyArray1<'py, f32>,
);

#[pymethods]
impl References {
    #[new]
    fn new<'py>(
        grid: &Grid,
        profiles: PyReadonlyArray2<'py, f32>,
        spans: Vec<(usize, usize)>,
        gaps: Vec<Gap>,
        noise: PyReadonlyArray2<'py, f32>,
        groups: Vec<usize>,
        variation: HashMap<usize, Replicates<'py>>,
    ) -> PyResult<Self> {
        let cover = |span: Range<usize>| Cover {
            span,
            gaps: Vec::new(),
        };
        let mut covers: Vec<_> = spans
            .into_iter()
            .map(|(start, end)| cover(start..end))
            .collect();
        for (row, start, end) in gaps {
            covers
                .get_mut(row)
                .into_iter()
                .for_each(|cover| cover.gaps.push(start..end));
        }
        let own = |(row, (replicates, modes, spread)): (usize, Replicates)| {
            Ok((
                row,
                Variation {
                    replicates,
                    modes: borrow(&modes)?.to_vec(),
                    spread: borrow(&spread)?.to_vec(),
                },
            ))
        };
        let rows = Rows {
            profiles: borrow(&profiles)?.to_vec(),
            covers,
            noise: borrow(&noise)?.as_chunks().0.to_vec(),
            groups,
            variation: variation.into_iter().map(own).collect::<PyResult<_>>()?,
        };
        let inner = compute(profiles.py(), || {
            unmix::References::new(grid.pyramid.clone(), rows)
        })?;
        Ok(Self {
            inner,
            start: grid.start,
        })
    }

    /// For each row, the part of its bands that lies in a span of grid points; 0 if it is not looked for there.
    fn in_range<'py>(&self, py: Python<'py>, start: usize, end: usize) -> Column<'py, f32> {
        let (library, span) = (&self.inner, start..end);
        let part = |row| f32::from(library.visible(row, &span)) * library.in_range(row, &span);
        column(py, (0..library.forms()).map(part))
    }

    fn analyze<'py>(
        &self,
        rows: Intensities<'py>,
        shifts: PyReadonlyArray1<'py, f64>,
        scorer: &Scorer,
        options: Options,
        sets: Option<Vec<Vec<usize>>>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let py = shifts.py();
        let judge = Judge {
            scorer: &scorer.0,
            caution: options.caution,
            unknown: options.unknown,
        };
        let all = with_batch!(rows, shifts, self.start, |batch| unmix::analyze(
            &self.inner,
            batch,
            judge,
            sets.as_deref()
        ));
        let table = PyDict::new(py);
        let judged = || all.iter().flat_map(|one| &one.rows);
        macro_rules! columns {
            ($each:expr, $kind:ty: $($field:ident),*) => {
                $(table.set_item(stringify!($field), column(py, $each.map(|one: &$kind| one.$field)))?;)*
            };
        }
        columns!(all.iter(), Answer: norm, shift, broadening, background, blank, unexplained, unknown, crowded);
        columns!(judged(), Judged: row, probability, cosine, fitted, weight, error, size);
        table.set_item("count", column(py, all.iter().map(|one| one.rows.len())))?;
        table.set_item(
            "span",
            column(
                py,
                all.iter().flat_map(|one| [one.span.start, one.span.end]),
            ),
        )?;
        let numbered = || all.iter().enumerate();
        let leftovers = numbered().map(|(number, one)| (number, &one.leftovers));
        table.set_item(
            "leftovers",
            leftovers
                .filter(|one| !one.1.is_empty())
                .collect::<HashMap<_, _>>(),
        )?;
        let rivals = numbered().map(|(number, one)| (number, &one.rivals));
        table.set_item(
            "rivals",
            rivals
                .filter(|one| !one.1.is_empty())
                .collect::<HashMap<_, _>>(),
        )?;
        Ok(table)
    }

    /// The first spectrum on the grid and its fitted rows, in its own units; None if it has no signal.
    fn parts<'py>(
        &self,
        rows: Intensities<'py>,
        shifts: PyReadonlyArray1<'py, f64>,
        set: Vec<usize>,
    ) -> PyResult<Option<TakenApart<'py>>> {
        let py = shifts.py();
        let all = with_batch!(rows, shifts, self.start, |batch| unmix::parts(
            &self.inner,
            batch,
            &set
        ));
        Ok(all
            .into_iter()
            .next()
            .flatten()
            .map(|(parts, offset, norm)| {
                let scaled = |values: Vec<f32>, offset: f64| {
                    column(
                        py,
                        values
                            .into_iter()
                            .map(|value| offset + norm * f64::from(value)),
                    )
                };
                let rows = parts
                    .rows
                    .into_iter()
                    .map(|(row, values)| (row, scaled(values, 0.0)));
                (scaled(parts.aligned, offset), rows.collect())
            }))
    }

    fn features<'py>(
        &self,
        rows: Intensities<'py>,
        shifts: PyReadonlyArray1<'py, f64>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let py = shifts.py();
        let all = with_batch!(rows, shifts, self.start, |batch| unmix::features(
            &self.inner,
            batch
        ));
        let found = || all.iter().flatten();
        let table = PyDict::new(py);
        let counts = all
            .iter()
            .map(|one| one.as_ref().map_or(-1, |one| one.rows.len() as i64));
        table.set_item(
            "widths",
            [
                features::OF_SAMPLE,
                features::OF_CANDIDATE,
                features::LEFTOVERS,
                features::BANDS,
            ],
        )?;
        table.set_item("counts", column(py, counts))?;
        table.set_item("rows", column(py, found().flat_map(|one| one.rows.clone())))?;
        let flat = |pick: fn(&features::Features) -> &[f32]| {
            found()
                .flat_map(pick)
                .copied()
                .collect::<Vec<_>>()
                .into_pyarray(py)
        };
        table.set_item("sample", flat(|one| &one.sample))?;
        table.set_item("leftovers", flat(|one| one.leftovers.as_flattened()))?;
        table.set_item("candidates", flat(|one| one.candidates.as_flattened()))?;
        table.set_item("bands", flat(|one| one.bands.as_flattened().as_flattened()))?;
        Ok(table)
    }

    fn search<'py>(
        &self,
        rows: Intensities<'py>,
        shifts: PyReadonlyArray1<'py, f64>,
        wanted: usize,
    ) -> PyResult<Vec<Vec<(usize, f32, f32)>>> {
        let all = with_batch!(rows, shifts, self.start, |batch| unmix::search(
            &self.inner,
            batch,
            wanted
        ));
        Ok(all
            .into_iter()
            .map(|hits| {
                hits.into_iter()
                    .map(|hit| (hit.row, hit.score, hit.shift))
                    .collect()
            })
            .collect())
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("STEP", unmix::STEP)?;
    module.add("LAYERS", unmix::LAYERS)?;
    module.add_class::<Scorer>()?;
    module.add_class::<Grid>()?;
    module.add_class::<References>()
}
