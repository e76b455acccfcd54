//! `sersplat._core.unmix`.

mod arrays;
mod grid;

use std::collections::HashMap;
use std::ops::Range;

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use sersplat_kernels::unmix::{
    self, Answer, Batch, Cover, Judge, Judged, Rows, Tuning, Variation, features,
};

use crate::boundary::{borrow, compute};
use arrays::{Column, Gap, Intensities, column, with_batch};
use grid::Grid;

/// The network that judges a fit, from the weights of `LAYERS`, and the priors in `TUNING` that it changes.
#[pyclass(frozen)]
struct Scorer(unmix::Scorer, Tuning);

#[pymethods]
impl Scorer {
    #[new]
    #[pyo3(signature = (layers, changes = HashMap::new()))]
    fn new(layers: Vec<PyReadonlyArray2<f32>>, changes: HashMap<String, f32>) -> PyResult<Self> {
        let weights = layers.iter().map(borrow).collect::<PyResult<Vec<_>>>()?;
        let scorer = Python::attach(|py| compute(py, || unmix::Scorer::new(&weights)))?;
        let mut tuning = Tuning::default();
        for (name, value) in tuning.each() {
            *value = *changes.get(name).unwrap_or(value);
        }
        Ok(Self(scorer, tuning))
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
    #[allow(clippy::too_many_arguments)]
    fn new<'py>(
        grid: &Grid,
        profiles: PyReadonlyArray2<'py, f32>,
        spans: Vec<(usize, usize)>,
        gaps: Vec<Gap>,
        noise: PyReadonlyArray2<'py, f32>,
        sizes: Vec<f64>,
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
            sizes,
            groups,
            variation: variation.into_iter().map(own).collect::<PyResult<_>>()?,
        };
        let inner = compute(profiles.py(), || {
            unmix::References::new(&grid.pyramid, rows)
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
            tuning: scorer.1,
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
            .map(|one| one.as_ref().map_or(-1, |one| one.places.len() as i64));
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
        let rows = found().flat_map(|one| one.places.iter().map(|&at| one.shortlist[at].row));
        table.set_item("rows", column(py, rows))?;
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
    let mut tuning = Tuning::default();
    let priors: HashMap<_, _> = tuning.each().map(|(name, value)| (name, *value)).collect();
    module.add("TUNING", priors)?;
    module.add_class::<Scorer>()?;
    module.add_class::<Grid>()?;
    module.add_class::<References>()
}
