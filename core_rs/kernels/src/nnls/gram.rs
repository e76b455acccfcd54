//! Lawson and Hanson's active-set method, on a Gram matrix.

use crate::simd::Simd;
use crate::vectorized;

/// A reference whose squared sine to those in use is below this adds nothing but rounding error.
const DEPENDENT: f64 = 1e-14;

/// Minimises ‖y − Σ wₖ rₖ‖ over w ≥ 0. Keep one per thread: it reuses its memory.
#[derive(Debug, Default, Clone)]
pub struct Solver {
    /// The references in use, in the order of `factor`.
    active: Vec<usize>,
    /// The Cholesky factor of their Gram matrix: lower triangle, rows packed.
    factor: Vec<f64>,
    /// Reciprocals of the factor's diagonal.
    reciprocals: Vec<f64>,
    /// factor⁻¹ · projections of the references in use.
    reduced: Vec<f64>,
    /// 1 / ‖rₖ‖ for a reference that may enter, else 0.
    eligible: Vec<f64>,
    gradient: Vec<f64>,
    trial: Vec<f64>,
}

/// Where a row of a packed triangle starts.
#[inline(always)]
fn start(row: usize) -> usize {
    row * (row + 1) / 2
}

impl Solver {
    /// Writes the K `weights`, and returns the sum of squares explained: ‖y‖² − ‖residual‖².
    ///
    /// `gram` (K, K) holds rⱼ·rₖ and `projections` (K) holds rₖ·y. With a `subset` of indices,
    /// every other weight is 0. The references may have any scale and may depend on each other.
    pub fn solve(
        &mut self,
        gram: &[f64],
        projections: &[f64],
        subset: Option<&[usize]>,
        weights: &mut [f64],
    ) -> f64 {
        let count = projections.len();
        assert!(gram.len() == count * count && weights.len() == count);
        self.active.clear();
        self.factor.clear();
        self.reciprocals.clear();
        self.reduced.clear();
        self.eligible.clear();
        self.eligible.resize(count, 0.0);
        let allow = |k: usize| {
            let square = gram[k * count + k];
            self.eligible[k] = if square > 0.0 {
                square.sqrt().recip()
            } else {
                0.0
            };
        };
        match subset {
            Some(subset) => subset.iter().copied().for_each(allow),
            None => (0..count).for_each(allow),
        }
        weights.fill(0.0);
        vectorized!(|simd| self.descend(simd, gram, projections, weights));
        self.reduced.iter().map(|value| value * value).sum()
    }

    /// The references with a positive weight in the last solution.
    pub fn active(&self) -> &[usize] {
        &self.active
    }

    /// The least squared sine between a reference in use and those before it; small when collinear.
    pub fn independence(&self) -> f64 {
        let sines = self.active.iter().zip(&self.reciprocals);
        let sines = sines.map(|(&k, reciprocal)| (self.eligible[k] / reciprocal).powi(2));
        sines.fold(1.0, f64::min)
    }

    /// Wins back the digits that a Gram matrix loses, given rₖ·residual for each of `active`.
    pub fn refine(&mut self, slopes: &[f64], weights: &mut [f64]) {
        self.trial.clear();
        self.trial.extend_from_slice(slopes);
        vectorized!(|simd| {
            forward(simd, &self.factor, &self.reciprocals, &mut self.trial);
            self.backward(simd);
        });
        let pairs = || self.active.iter().zip(&self.trial);
        // A step across zero is noise about a weight that is zero, or along a dependence.
        let size: f64 = self
            .active
            .iter()
            .map(|&k| weights[k] / self.eligible[k])
            .sum();
        if pairs().all(|(&k, step)| (weights[k] + step) / self.eligible[k] > -1e-12 * size) {
            pairs().for_each(|(&k, step)| weights[k] = (weights[k] + step).max(0.0));
        }
    }

    #[inline(always)]
    fn descend(&mut self, simd: Simd, gram: &[f64], projections: &[f64], weights: &mut [f64]) {
        let count = projections.len();
        // Every round lowers the residual, so only rounding error could reach this limit.
        for _ in 0..10 * count {
            self.gradient.clear();
            self.gradient.extend_from_slice(projections);
            let mut size = 0.0;
            for &k in &self.active {
                simd.axpy(-weights[k], &gram[k * count..][..count], &mut self.gradient);
                size += weights[k] / self.eligible[k];
            }
            for &k in &self.active {
                self.gradient[k] = 0.0;
            }
            loop {
                let (mut best, mut steepest) = (count, 8.0 * f64::EPSILON * size);
                for (k, (slope, scale)) in self.gradient.iter().zip(&self.eligible).enumerate() {
                    if slope * scale > steepest {
                        (best, steepest) = (k, slope * scale);
                    }
                }
                if best == count {
                    return;
                }
                if self.enter(
                    simd,
                    best,
                    &gram[best * count..][..count],
                    projections[best],
                ) {
                    break;
                }
                self.gradient[best] = 0.0;
            }
            while !self.advance(simd, weights) {}
        }
    }

    /// Takes a reference into use, unless it depends on the others or would get no weight.
    #[inline(always)]
    fn enter(&mut self, simd: Simd, k: usize, products: &[f64], projection: f64) -> bool {
        let end = self.factor.len();
        self.factor.extend(self.active.iter().map(|&j| products[j]));
        let (factor, row) = self.factor.split_at_mut(end);
        forward(simd, factor, &self.reciprocals, row);
        let pivot = products[k] - simd.dot(row, row);
        let slope = projection - simd.dot(row, &self.reduced);
        if pivot > DEPENDENT * products[k] && slope > 0.0 {
            let diagonal = pivot.sqrt();
            self.factor.push(diagonal);
            self.reciprocals.push(diagonal.recip());
            self.reduced.push(slope / diagonal);
            self.active.push(k);
            return true;
        }
        self.factor.truncate(end);
        false
    }

    /// Moves towards the unconstrained fit. False if a weight reached zero first and left.
    #[inline(always)]
    fn advance(&mut self, simd: Simd, weights: &mut [f64]) -> bool {
        self.trial.clear();
        self.trial.extend_from_slice(&self.reduced);
        self.backward(simd);
        let (mut blocking, mut reach) = (None, f64::INFINITY);
        for (place, (&k, &target)) in self.active.iter().zip(&self.trial).enumerate() {
            if target <= 0.0 {
                let fraction = (weights[k] / (weights[k] - target)).max(0.0);
                if fraction < reach {
                    (blocking, reach) = (Some(place), fraction);
                }
            }
        }
        for (&k, &target) in self.active.iter().zip(&self.trial) {
            weights[k] = match blocking {
                Some(_) => (weights[k] + reach * (target - weights[k])).max(0.0),
                None => target,
            };
        }
        let Some(place) = blocking else { return true };
        weights[self.active[place]] = 0.0;
        self.leave(place);
        false
    }

    /// Drops a row of the factor, and rotates the columns after it back into a triangle.
    fn leave(&mut self, place: usize) {
        let last = self.active.len() - 1;
        for column in place..last {
            let at = start(column + 1) + column;
            let (a, b) = (self.factor[at], self.factor[at + 1]);
            let reciprocal = (a * a + b * b).sqrt().recip();
            let (cos, sin) = (a * reciprocal, b * reciprocal);
            let rotate = |pair: &mut [f64]| {
                (pair[0], pair[1]) = (cos * pair[0] + sin * pair[1], cos * pair[1] - sin * pair[0]);
            };
            for row in column + 1..=last {
                rotate(&mut self.factor[start(row) + column..][..2]);
            }
            rotate(&mut self.reduced[column..][..2]);
            self.reciprocals[column] = reciprocal;
            self.factor
                .copy_within(start(column + 1)..=at, start(column));
        }
        self.active.remove(place);
        self.factor.truncate(start(last));
        self.reciprocals.pop();
        self.reduced.pop();
    }

    /// trial ← factor⁻ᵀ · trial.
    #[inline(always)]
    fn backward(&mut self, simd: Simd) {
        for row in (0..self.trial.len()).rev() {
            let value = self.trial[row] * self.reciprocals[row];
            self.trial[row] = value;
            simd.axpy(
                -value,
                &self.factor[start(row)..][..row],
                &mut self.trial[..row],
            );
        }
    }
}

/// values ← factor⁻¹ · values.
#[inline(always)]
fn forward(simd: Simd, factor: &[f64], reciprocals: &[f64], values: &mut [f64]) {
    for row in 0..values.len() {
        let known = simd.dot(&factor[start(row)..][..row], &values[..row]);
        values[row] = (values[row] - known) * reciprocals[row];
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::dots;

    #[test]
    fn solutions_meet_the_optimality_conditions() {
        let mut solver = Solver::default();
        for (count, points) in [(1, 4), (6, 30), (25, 30), (40, 7)] {
            let wave = |i: usize| ((i * i) as f64 * 0.37).sin() + 0.5;
            let references: Vec<f64> = (0..count * points).map(wave).collect();
            let spectrum: Vec<f64> = (5000..5000 + points).map(wave).collect();
            let (mut gram, mut projections) = (vec![0.0; count * count], vec![0.0; count]);
            dots(&references, &references, points, &mut gram);
            dots(&spectrum, &references, points, &mut projections);
            let (mut weights, mut fitted) = (vec![0.0; count], vec![0.0; count]);
            solver.solve(&gram, &projections, None, &mut weights);
            dots(&weights, &gram, count, &mut fitted);
            for k in 0..count {
                let slope = projections[k] - fitted[k];
                assert!(weights[k] >= 0.0 && slope < 1e-9 && (weights[k] * slope).abs() < 1e-9);
            }
        }
    }

    #[test]
    fn a_subset_keeps_the_other_weights_at_zero() {
        let (gram, mut weights) = ([4.0, 1.0, 1.0, 1.0], [9.0; 2]);
        let explained = Solver::default().solve(&gram, &[8.0, 3.0], Some(&[1]), &mut weights);
        assert_eq!((weights, explained), ([0.0, 3.0], 9.0));
    }
}
