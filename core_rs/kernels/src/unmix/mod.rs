//! The default model and the search, which docs/model.md describes.

mod answer;
mod candidate;
pub mod features;
mod fit;
mod grid;
mod pattern;
mod posterior;
mod pyramid;
mod references;
mod sample;
mod scorer;
mod system;
mod tuning;
mod variance;
mod worker;

pub use answer::{Answer, Judged, Parts};
pub use grid::{Cover, STEP};
pub use pattern::Hit;
pub use pyramid::{LEVELS, Pyramid};
pub use references::{References, Rows, Variation};
pub use scorer::{LAYERS, Scorer};
pub use tuning::Tuning;

use crate::error::Result;
use crate::simd::Real;
use crate::{ensure, pool};
use features::Features;
use grid::Grid;
use worker::{Job, Worker};

/// The scorer, and the options of `unmix` that bear on it.
#[derive(Debug, Clone, Copy)]
pub struct Judge<'a> {
    pub scorer: &'a Scorer,
    pub tuning: Tuning,
    pub caution: f32,
    pub unknown: f32,
}

/// Rows on one axis, and the shift in cm⁻¹ of the grid's first point.
#[derive(Debug, Clone, Copy)]
pub struct Batch<'a, T> {
    pub rows: &'a [T],
    pub shifts: &'a [f64],
    pub start: f64,
}

impl<T: Real> Batch<'_, T> {
    fn grid(&self, pyramid: &Pyramid) -> Result<Grid> {
        let ascending = self.shifts.is_sorted_by(|a, b| a < b)
            && self.shifts.iter().all(|shift| shift.is_finite());
        ensure!(
            ascending && self.shifts.len() >= 2,
            Input,
            "a spectrum needs two or more ascending shifts"
        );
        ensure!(
            self.rows.len().is_multiple_of(self.shifts.len()),
            Input,
            "the rows do not fit the shifts"
        );
        Ok(Grid::new(self.shifts, self.start, pyramid.points))
    }

    /// What `work` makes of each row, with its number, on all threads.
    fn each<R: Send>(
        &self,
        library: &References,
        work: impl Fn(&mut Worker, Job, usize, &[T]) -> R + Sync,
    ) -> Result<Vec<R>> {
        let job = Job {
            library,
            grid: &self.grid(&library.pyramid)?,
        };
        let rows = self.rows.chunks_exact(job.grid.points()).enumerate();
        let operations = rows.len() * 1000 * library.pyramid.length;
        Ok(pool::map(
            rows,
            operations,
            Worker::default,
            |worker, (number, row)| work(worker, job, number, row),
        ))
    }
}

/// The answer for each row. `sets` are the groups to measure it by, in place of those more likely than not.
pub fn analyze<T: Real>(
    library: &References,
    batch: Batch<T>,
    judge: Judge,
    sets: Option<&[Vec<usize>]>,
) -> Result<Vec<Answer>> {
    batch.each(library, |worker, job, number, row| {
        let set = sets.and_then(|sets| sets.get(number));
        worker.answer(job, row, judge, set.map(Vec::as_slice))
    })
}

/// Each row that has a signal, taken apart with `set` in it, and its offset and norm.
pub fn parts<T: Real>(
    library: &References,
    batch: Batch<T>,
    set: &[usize],
) -> Result<Vec<Option<(Parts, f64, f64)>>> {
    batch.each(library, |worker, job, _, row| {
        worker.examine(job, row).then(|| {
            worker.fit.settle(library, set);
            let parts = Parts::of(library, &worker.fit);
            (parts, worker.measured.offset, worker.norm())
        })
    })
}

/// The scorer's input for each row that has a signal, to train it on.
pub fn features<T: Real>(library: &References, batch: Batch<T>) -> Result<Vec<Option<Features>>> {
    batch.each(library, |worker, job, _, row| {
        worker.examine(job, row).then(|| worker.features.clone())
    })
}

/// At least the `wanted` best hits of each row, best first.
pub fn search<T: Real>(
    library: &References,
    batch: Batch<T>,
    wanted: usize,
) -> Result<Vec<Vec<Hit>>> {
    batch.each(library, |worker, job, _, row| {
        worker.search(job, row, 4 * wanted).collect()
    })
}

/// Each row on the grid as `offset + scale · profile`, and what it covers.
pub fn resample<T: Real>(
    pyramid: &Pyramid,
    batch: Batch<T>,
    profiles: &mut [f32],
) -> Result<Vec<(f64, f64, Cover)>> {
    let grid = batch.grid(pyramid)?;
    let rows = batch
        .rows
        .chunks_exact(grid.points())
        .zip(profiles.chunks_exact_mut(pyramid.points));
    Ok(pool::map(
        rows,
        20 * batch.rows.len(),
        grid::Work::default,
        |work, (row, out)| {
            let mut cover = Cover::default();
            let (offset, scale) = grid.resample(row, out, &mut cover, work);
            (offset, scale, cover)
        },
    ))
}
