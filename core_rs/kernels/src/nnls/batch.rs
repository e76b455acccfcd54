//! Fits of a batch of spectra, which share the references' Gram matrix.

use super::Solver;
use crate::error::Result;
use crate::simd::{Real, axpy, dot, dots};
use crate::{ensure, pool};

pub const MAX_REFERENCES: usize = 10_000;

/// Spectra that are projected together: with a few references they stay in the second-level cache.
const BLOCK: usize = 12;

/// Below this share of ‖y‖², a residual or a squared sine has lost too many digits to cancellation.
const DELICATE: f64 = 1e-5;

/// References made ready for fitting. A point that is masked (NaN) in any of them is never fitted.
pub struct Library {
    points: usize,
    /// Each over its largest magnitude, so that no square overflows; zero at the `gaps`.
    references: Vec<f64>,
    scales: Vec<f64>,
    gaps: Vec<usize>,
    gram: Vec<f64>,
}

#[derive(Default)]
struct Scratch {
    solver: Solver,
    subset: Vec<usize>,
    residual: Vec<f64>,
    slopes: Vec<f64>,
    /// The Gram matrix without the points `masked`, kept because the next mask is often the same.
    gram: Vec<f64>,
    masked: Vec<usize>,
}

/// Divides by the largest magnitude and returns it, or 1 if there is none.
fn normalise(row: &mut [f64]) -> f64 {
    let largest = row
        .iter()
        .fold(0.0, |most, y| if y.abs() > most { y.abs() } else { most });
    let scale = if largest >= f64::MIN_POSITIVE {
        largest
    } else {
        1.0
    };
    row.iter_mut().for_each(|y| *y *= scale.recip());
    scale
}

fn gram_of(rows: &[f64], count: usize) -> Vec<f64> {
    let (mut gram, points) = (vec![0.0; count * count], rows.len() / count.max(1));
    let strips = gram
        .chunks_mut((BLOCK * count).max(1))
        .zip(rows.chunks((BLOCK * points).max(1)));
    pool::for_each(
        strips,
        count * rows.len() / 4,
        || (),
        |(), (out, strip)| dots(strip, rows, points, out),
    );
    gram
}

impl Library {
    /// `references` is (K, `points`).
    pub fn new(references: &[f64], points: usize) -> Result<Self> {
        ensure!(
            !references.is_empty(),
            Input,
            "nnls needs at least one reference and one point"
        );
        let count = references.len() / points;
        ensure!(
            count <= MAX_REFERENCES,
            Input,
            "nnls takes up to {MAX_REFERENCES} references, not {count}: give them as rows, (K, L)"
        );
        let mut usable = vec![true; points];
        for row in references.chunks_exact(points) {
            usable
                .iter_mut()
                .zip(row)
                .for_each(|(usable, y)| *usable &= y.is_finite());
        }
        let gaps: Vec<usize> = (0..points).filter(|&i| !usable[i]).collect();
        ensure!(
            gaps.len() < points,
            Input,
            "the references have no point at which all are finite: drop the empty ones"
        );
        let mut references = references.to_vec();
        let prepare = |row: &mut [f64]| {
            gaps.iter().for_each(|&i| row[i] = 0.0);
            normalise(row)
        };
        let scales = references.chunks_exact_mut(points).map(prepare).collect();
        let gram = gram_of(&references, count);
        Ok(Self {
            points,
            references,
            scales,
            gaps,
            gram,
        })
    }

    /// Writes `weights` (N, K) and the residuals' `norms` (N) for `spectra` (N, L), each fitted on
    /// its finite points. `subsets` (N, K) is true where a spectrum may use a reference.
    pub fn fit<T: Real>(
        &self,
        spectra: &[T],
        subsets: Option<&[bool]>,
        weights: &mut [f64],
        norms: &mut [f64],
    ) {
        let (count, points) = (self.scales.len(), self.points);
        assert!(spectra.len() == norms.len() * points && weights.len() == norms.len() * count);
        let outputs = weights
            .chunks_mut(BLOCK * count)
            .zip(norms.chunks_mut(BLOCK));
        let blocks = spectra.chunks(BLOCK * points).zip(outputs).enumerate();
        let init = || (Scratch::default(), Vec::new(), Vec::new());
        pool::for_each(
            blocks,
            spectra.len() * (count + 4),
            init,
            |state, (index, block)| {
                let ((scratch, copy, projections), (spectra, (weights, norms))) = (state, block);
                let spectra = T::as_f64(spectra)
                    .filter(|_| self.gaps.is_empty())
                    .unwrap_or_else(|| {
                        copy.clear();
                        copy.extend(spectra.iter().map(|y| y.to_f64()));
                        for row in copy.chunks_exact_mut(points) {
                            self.gaps.iter().for_each(|&i| row[i] = 0.0);
                        }
                        copy
                    });
                projections.resize(weights.len(), 0.0);
                dots(spectra, &self.references, points, projections);
                for (row, spectrum) in spectra.chunks_exact(points).enumerate() {
                    let own = row * count..(row + 1) * count;
                    let allowed = subsets.map(|all| &all[index * BLOCK * count..][own.clone()]);
                    scratch.subset.clear();
                    scratch
                        .subset
                        .extend((0..count).filter(|&k| allowed.is_none_or(|allowed| allowed[k])));
                    norms[row] = self.fit_one(
                        spectrum,
                        &mut projections[own.clone()],
                        &mut weights[own],
                        scratch,
                    );
                }
            },
        );
    }

    fn fit_one(
        &self,
        spectrum: &[f64],
        projections: &mut [f64],
        weights: &mut [f64],
        scratch: &mut Scratch,
    ) -> f64 {
        let (mut total, mut scale, mut masked) = (dot(spectrum, spectrum), 1.0, Vec::new());
        let plain = (1e-200..1e200).contains(&total);
        if !plain {
            // Masked points, or squares that do not fit a float.
            masked.extend((0..self.points).filter(|&i| !spectrum[i].is_finite()));
            spectrum.clone_into(&mut scratch.residual);
            masked.iter().for_each(|&i| scratch.residual[i] = 0.0);
            scale = normalise(&mut scratch.residual);
            total = dot(&scratch.residual, &scratch.residual);
            dots(
                &scratch.residual,
                &self.references,
                self.points,
                projections,
            );
        }
        if !masked.is_empty() && masked != scratch.masked {
            scratch.gram = self.gram_without(&masked);
            scratch.masked.clone_from(&masked);
        }
        let gram = if masked.is_empty() {
            &self.gram
        } else {
            &scratch.gram
        };
        let mut left = total
            - scratch
                .solver
                .solve(gram, projections, Some(&scratch.subset), weights);
        if left < DELICATE * total || scratch.solver.independence() < DELICATE {
            if plain {
                spectrum.clone_into(&mut scratch.residual);
            }
            left = self.polish(&masked, weights, scratch);
        }
        weights
            .iter_mut()
            .zip(&self.scales)
            .for_each(|(weight, own)| *weight = *weight * scale / own);
        scale * left.sqrt()
    }

    /// Refines the weights on the points themselves, and returns the residual's sum of squares.
    /// `scratch.residual` comes holding the spectrum.
    fn polish(&self, masked: &[usize], weights: &mut [f64], scratch: &mut Scratch) -> f64 {
        let Scratch {
            solver,
            residual,
            slopes,
            ..
        } = scratch;
        let reference = |k: usize| &self.references[k * self.points..][..self.points];
        let subtract = |active: &[usize], amounts: &[f64], residual: &mut [f64]| {
            for (&k, amount) in active.iter().zip(amounts) {
                axpy(-amount, reference(k), residual);
            }
            masked.iter().for_each(|&i| residual[i] = 0.0);
        };
        let mut amounts: Vec<f64> = solver.active().iter().map(|&k| weights[k]).collect();
        subtract(solver.active(), &amounts, residual);
        slopes.clear();
        slopes.extend(solver.active().iter().map(|&k| dot(reference(k), residual)));
        solver.refine(slopes, weights);
        amounts
            .iter_mut()
            .zip(solver.active())
            .for_each(|(amount, &k)| *amount = weights[k] - *amount);
        subtract(solver.active(), &amounts, residual);
        dot(residual, residual)
    }

    fn gram_without(&self, masked: &[usize]) -> Vec<f64> {
        let count = self.scales.len();
        let over = |points: &[usize]| {
            let rows = self.references.chunks_exact(self.points);
            let values: Vec<f64> = rows
                .flat_map(|row| points.iter().map(|&i| row[i]))
                .collect();
            let mut gram = vec![0.0; count * count];
            dots(&values, &values, points.len(), &mut gram);
            gram
        };
        // Taking a few points out is quicker, and is accurate if every reference keeps most of itself.
        if 2 * masked.len() < self.points {
            let mut gram = over(masked);
            if (0..count).all(|k| 2.0 * gram[k * count + k] <= self.gram[k * count + k]) {
                gram.iter_mut()
                    .zip(&self.gram)
                    .for_each(|(part, whole)| *part = whole - *part);
                return gram;
            }
        }
        over(&Vec::from_iter(
            (0..self.points).filter(|i| masked.binary_search(i).is_err()),
        ))
    }
}
