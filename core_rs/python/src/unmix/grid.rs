//! `sersplat._core.unmix.Grid`.

use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use sersplat_kernels::unmix::{self, Batch, LEVELS};

use super::arrays::{Column, Gap, Intensities, Table, column, with_batch};
use crate::boundary::{borrow, compute, zeros};

/// The even grid on which spectra are compared, and its pyramid.
#[pyclass(frozen)]
pub struct Grid {
    pub pyramid: unmix::Pyramid,
    pub start: f64,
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
