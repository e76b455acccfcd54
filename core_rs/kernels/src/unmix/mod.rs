//! The default model, which docs/model.md describes. A spectrum is put on a `grid`, `align`ed and
//! taken to the `wavelet` domain. A `screen` picks a shortlist, the `fit` weighs it, and the
//! `posterior` gives each set of substances its probability. `worker` runs these in turn.

mod align;
mod fit;
mod freedoms;
mod grid;
mod leftover;
mod likelihood;
mod posterior;
mod references;
mod sample;
mod screen;
mod system;
mod variance;
mod wavelet;
mod worker;

pub use references::{References, Rows};
pub use wavelet::{Layout, STEP};

use crate::error::Result;
use crate::simd::Real;
use crate::{ensure, pool, vectorized};
use grid::Grid;
use worker::{Job, Worker};

/// The options of `unmix`, which says what each means.
#[derive(Debug, Clone, Copy)]
pub struct Priors {
    pub caution: f64,
    pub substances: f64,
    pub trace: f64,
    pub floor: f64,
    pub response: f64,
    pub resolution: f64,
    pub band_shift: f64,
    pub band_width: f64,
    pub replicates: f64,
    pub leftover: f64,
}

/// Rows on one axis, and the shift in cm⁻¹ of the grid's first point.
#[derive(Debug, Clone, Copy)]
pub struct Batch<'a, T> {
    pub rows: &'a [T],
    pub shifts: &'a [f64],
    pub start: f64,
}

/// One value for each substance, of one spectrum or of each in turn. Sizes are fractions of `norm`.
#[derive(Debug)]
pub struct Figures<'a> {
    pub probability: &'a mut [f64],
    /// The weight supposing that the substance is there, and its standard error.
    pub weight: &'a mut [f64],
    pub error: &'a mut [f64],
    pub limit: &'a mut [f64],
}

/// What holds for a spectrum as a whole. Sizes are fractions of `norm`.
#[derive(Debug, Default, Clone)]
pub struct Answer {
    /// The size of the spectrum's bands in its own units; 0 if it has no signal.
    pub norm: f64,
    /// The sum of the weights of the substances that are more likely there than not.
    pub called: f64,
    pub blank: f64,
    pub unexplained: f64,
    /// What is left that no change in the known bands could account for.
    pub foreign: f64,
    pub mismatch: f64,
    /// Their places in cm⁻¹ from the grid's start, strongest first.
    pub bands: Vec<f64>,
    /// Pairs of substances that the spectrum cannot tell apart.
    pub rivals: Vec<(usize, usize)>,
}

/// A spectrum on the grid. Each part of it, and last the blank, is weight × profile + change.
#[derive(Debug)]
pub struct Parts {
    pub measured: Vec<f64>,
    pub weights: Vec<f64>,
    pub changes: Vec<f64>,
}

impl<T> Batch<'_, T> {
    fn grid(&self, layout: &Layout) -> Result<Grid> {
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
        Ok(Grid::new(self.shifts, self.start, layout))
    }
}

pub fn analyze<T: Real>(
    library: &References,
    batch: Batch<T>,
    priors: Priors,
    figures: Figures,
    present: Option<&[bool]>,
) -> Result<Vec<Answer>> {
    let job = Job {
        library,
        grid: &batch.grid(&library.layout)?,
        priors,
    };
    let [probability, weight, error, limit] = [
        figures.probability,
        figures.weight,
        figures.error,
        figures.limit,
    ]
    .map(|all| all.chunks_exact_mut(library.substances));
    let outputs = probability.zip(weight).zip(error.zip(limit));
    let rows = batch.rows.chunks_exact(job.grid.points());
    let work = rows.len() * 1000 * library.layout.length;
    Ok(pool::map(
        rows.enumerate().zip(outputs),
        work,
        Worker::default,
        |worker, ((number, row), ((probability, weight), (error, limit)))| {
            let figures = Figures {
                probability,
                weight,
                error,
                limit,
            };
            let given =
                present.map(|all| &all[number * library.substances..][..library.substances]);
            vectorized!(|simd| worker.answer(simd, job, row, figures, given))
        },
    ))
}

/// One spectrum taken apart into `substances`.
pub fn parts(
    library: &References,
    batch: Batch<f64>,
    priors: Priors,
    substances: &[usize],
) -> Result<Parts> {
    let job = Job {
        library,
        grid: &batch.grid(&library.layout)?,
        priors,
    };
    ensure!(
        batch.rows.len() == job.grid.points(),
        Input,
        "one spectrum at a time is taken apart"
    );
    ensure!(
        substances.iter().all(|&row| row < library.substances),
        Input,
        "no such substance"
    );
    Ok(vectorized!(
        |simd| Worker::default().parts(simd, job, batch.rows, substances)
    ))
}

/// Each row on the grid, and for each of its coefficients whether the row covers it.
pub fn observe(
    layout: &Layout,
    batch: Batch<f64>,
    profiles: &mut [f64],
    known: &mut [f32],
) -> Result<()> {
    let grid = batch.grid(layout)?;
    let (mut binned, mut work) = (vec![0.0; layout.points], grid::Work::default());
    let outputs = profiles
        .chunks_exact_mut(layout.points)
        .zip(known.chunks_exact_mut(layout.length));
    for (row, (profile, known)) in batch.rows.chunks_exact(grid.points()).zip(outputs) {
        let (_, scale) = grid.bin(row, &mut binned, &mut work);
        profile
            .iter_mut()
            .zip(&binned)
            .for_each(|(out, &value)| *out = scale * f64::from(value));
        known.copy_from_slice(&layout.inside);
        grid.distrust(layout, &work, known);
    }
    Ok(())
}

/// The wavelet transform of each row, or its inverse.
pub fn transform(layout: &Layout, rows: &[f32], inverse: bool, out: &mut [f32]) {
    let mut work = wavelet::Work::default();
    let (from, to) = if inverse {
        (layout.length, layout.points)
    } else {
        (layout.points, layout.length)
    };
    for (row, out) in rows.chunks_exact(from).zip(out.chunks_exact_mut(to)) {
        if inverse {
            layout.inverse(row, out, &mut work);
        } else {
            layout.forward(row, out, &mut work);
        }
    }
}
