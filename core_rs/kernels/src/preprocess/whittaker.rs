//! Baselines z that minimise Σ wᵢ (yᵢ − zᵢ)² + λ Σ (Δᴰzᵢ)², with weights that follow the residuals.
//!
//! A solve is serial along a spectrum, so each SIMD lane takes a spectrum of its own, and the next
//! one as soon as that has converged.
//!
//! The banded system is eliminated in terms of the state s = (z, Δz, …, Δᴰ⁻¹z). That costs what a
//! Cholesky solve does, but never adds a weight to λ, so it stays accurate however large λ is.

// The loops spell out small matrix products, and unroll completely.
#![allow(clippy::needless_range_loop)]

use super::lanes::{Extent, LANES, Lanes, reciprocal};
use super::reweighting::{Below, Reweighting};
use crate::error::Result;
use crate::simd::Simd;
use crate::{ensure, vectorized};

#[derive(Debug, Clone, Copy)]
pub struct Whittaker {
    pub reweighting: Reweighting,
    pub lam: f64,
    pub diff_order: usize,
    pub max_iter: usize,
    pub tol: f64,
}

#[derive(Default)]
pub struct Scratch {
    /// Scaled to the range 0 to 1, from each spectrum's first measured point on.
    spectra: Vec<Lanes>,
    weights: Vec<Lanes>,
    /// Δᴰzᵢ = offsets[i] − gains[i] · sᵢ. Each offset is then overwritten by its point's residual.
    offsets: Vec<Lanes>,
    gains: Vec<Lanes>,
}

/// The spectrum in a lane.
struct Tenant<'a> {
    row: &'a mut [f64],
    extent: Extent,
}

impl Whittaker {
    pub(super) fn checked(self) -> Result<Self> {
        let (
            name,
            Self {
                lam, diff_order, ..
            },
        ) = (self.reweighting.name(), self);
        ensure!(
            (1e-6..=1e100).contains(&lam),
            Usage,
            "{name}.lam must be 1e-6 to 1e100, not {lam:e}"
        );
        ensure!(
            (1..=3).contains(&diff_order),
            Usage,
            "{name}.diff_order must be 1, 2 or 3, not {diff_order}"
        );
        if let Reweighting::Asls { p } = self.reweighting {
            ensure!(
                p > 0.0 && p < 1.0,
                Usage,
                "asls.p must lie between 0 and 1, not {p}"
            );
        }
        Ok(self)
    }

    /// Subtracts the baseline from each row of the block.
    pub(super) fn apply(&self, block: &mut [f64], points: usize, scratch: &mut Scratch) {
        scratch.resize(points, self.diff_order);
        let mut waiting = block.chunks_exact_mut(points);
        let mut tenants = [const { None }; LANES];
        let (mut round, mut magnitude) = (Lanes::ZERO, Lanes::ZERO);
        let fewest_below = match self.reweighting {
            Reweighting::Asls { .. } => 0,
            Reweighting::Arpls => 2,
            Reweighting::Airpls { .. } => self.diff_order.max(2),
        };
        loop {
            for (lane, tenant) in tenants.iter_mut().enumerate() {
                while tenant.is_none()
                    && let Some(row) = waiting.next()
                {
                    *tenant = Tenant::new(row, self.diff_order);
                    if let Some(tenant) = tenant {
                        (round.0[lane], magnitude.0[lane]) = (0.0, tenant.enter(lane, scratch));
                    }
                }
            }
            if tenants.iter().all(Option::is_none) {
                return;
            }
            round = round + Lanes::all(1.0);
            let below = match self.diff_order {
                1 => scratch.solve::<1>(self.lam),
                2 => scratch.solve::<2>(self.lam),
                _ => scratch.solve::<3>(self.lam),
            };
            let Scratch {
                offsets, weights, ..
            } = scratch;
            let change = vectorized!(|simd| self
                .reweighting
                .update(simd, offsets, weights, below, round, magnitude));
            for (lane, tenant) in tenants.iter_mut().enumerate() {
                let goes_on = change.0[lane] >= self.tol
                    && round.0[lane] <= self.max_iter as f64
                    && below.count.0[lane] >= fewest_below as f64;
                if let Some(tenant) = tenant.take_if(|_| !goes_on) {
                    tenant.leave(lane, scratch);
                }
            }
        }
    }
}

impl<'a> Tenant<'a> {
    /// None, with the row set to zero, if the row is its own baseline.
    fn new(row: &'a mut [f64], diff_order: usize) -> Option<Self> {
        let extent = Extent::of(row);
        if extent.count <= diff_order || extent.gain() == 0.0 {
            row.iter_mut().for_each(|y| *y *= 0.0);
            return None;
        }
        let masked = row.iter().take_while(|y| y.is_nan()).count();
        Some(Self {
            row: &mut row[masked..],
            extent,
        })
    }

    /// Returns Σ|y| on the lane's scale.
    fn enter(&self, lane: usize, scratch: &mut Scratch) -> f64 {
        let (gain, mut magnitude) = (self.extent.gain(), 0.0);
        for (i, (y, weight)) in scratch
            .spectra
            .iter_mut()
            .zip(&mut scratch.weights)
            .enumerate()
        {
            let value = self.row.get(i).copied().unwrap_or(f64::NAN);
            y.0[lane] = (value - self.extent.low) * gain;
            weight.0[lane] = if value.is_nan() { 0.0 } else { 1.0 };
            magnitude += if value.is_nan() {
                0.0
            } else {
                value.abs() * gain
            };
        }
        magnitude
    }

    fn leave(self, lane: usize, scratch: &Scratch) {
        let range = self.extent.high - self.extent.low;
        for (y, residual) in self.row.iter_mut().zip(&scratch.offsets) {
            *y = residual.0[lane] * range;
        }
    }
}

impl Scratch {
    fn resize(&mut self, points: usize, diff_order: usize) {
        for values in [&mut self.spectra, &mut self.weights, &mut self.offsets] {
            values.resize(points, Lanes::ZERO);
        }
        self.gains.resize(points * diff_order, Lanes::ZERO);
    }

    /// Leaves the residuals y − z in `offsets`.
    fn solve<const D: usize>(&mut self, lam: f64) -> Below {
        let first = vectorized!(|simd| self.eliminate::<D>(simd, Lanes::all(lam)));
        vectorized!(|simd| self.substitute(simd, first.minimum()))
    }

    /// From the last point to the first: the least cost of the points from here on, given s here.
    #[inline(always)]
    fn eliminate<const D: usize>(&mut self, simd: Simd, lam: Lanes) -> Cost<D> {
        let (mut m, mut b) = ([[Lanes::ZERO; D]; D], [Lanes::ZERO; D]);
        let inputs = self.spectra.iter().zip(&self.weights);
        let outputs = self
            .offsets
            .iter_mut()
            .zip(self.gains.as_chunks_mut::<D>().0);
        for ((&y, &weight), (offset, gains)) in inputs.zip(outputs).rev() {
            let pivot = Lanes::all(1.0) / (lam + m[D - 1][D - 1]);
            let pull = b[D - 1];
            // A step forward adds to each difference the next higher one: s ← F s. So m ← Fᵀ m F.
            for j in (1..D).rev() {
                b[j] = b[j] + b[j - 1];
                for i in 0..D {
                    m[i][j] = m[i][j] + m[i][j - 1];
                }
            }
            let coupling = m[D - 1];
            for i in (1..D).rev() {
                for j in 0..D {
                    m[i][j] = m[i][j] + m[i - 1][j];
                }
            }
            m[0][0] = m[0][0] + weight;
            b[0] = b[0].plus(simd, weight, y.unless_masked(y));
            *offset = pull * pivot;
            for i in 0..D {
                gains[i] = coupling[i] * pivot;
                b[i] = b[i].minus(simd, gains[i], pull);
                for j in i..D {
                    m[i][j] = m[i][j].minus(simd, coupling[i] * coupling[j], pivot);
                    m[j][i] = m[i][j];
                }
            }
        }
        std::hint::black_box(Cost { m, b })
    }

    #[inline(always)]
    fn substitute<const D: usize>(&mut self, simd: Simd, mut state: [Lanes; D]) -> Below {
        let mut below = Below::default();
        let steps = self.offsets.iter_mut().zip(self.gains.as_chunks::<D>().0);
        for ((offset, gains), &y) in steps.zip(&self.spectra) {
            let mut highest = state[D - 1] + *offset;
            for i in 0..D {
                highest = highest.minus(simd, gains[i], state[i]);
            }
            *offset = y - state[0];
            below.add(simd, *offset);
            for i in 1..D {
                state[i - 1] = state[i - 1] + state[i];
            }
            state[D - 1] = highest;
        }
        std::hint::black_box(below)
    }
}

/// sᵀ m s − 2 bᵀ s.
struct Cost<const D: usize> {
    m: [[Lanes; D]; D],
    b: [Lanes; D],
}

impl<const D: usize> Cost<D> {
    /// Solves m s = b. A difference that the weighted points do not determine is taken as zero.
    #[inline(never)]
    fn minimum(self) -> [Lanes; D] {
        let Self { mut m, mut b } = self;
        let noise: [Lanes; D] = std::array::from_fn(|i| m[i][i] * Lanes::all(1e-13));
        for i in 0..D {
            let pivot = m[i][i].zip(
                noise[i],
                |m, noise| if m > noise { reciprocal(m) } else { 0.0 },
            );
            (m[i], b[i]) = (m[i].map(|value| value * pivot), b[i] * pivot);
            for other in (0..D).filter(|&other| other != i) {
                let factor = m[other][i];
                m[other] = std::array::from_fn(|j| m[other][j] - factor * m[i][j]);
                b[other] = b[other] - factor * b[i];
            }
        }
        b
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_penalty_leaves_the_polynomial_that_it_does_not_penalise() {
        for diff_order in 1..=3 {
            let trend = |i: i32| 5.0 + (f64::from(i) / 100.0).powi(diff_order as i32 - 1);
            let mut row: Vec<f64> = (0..3000).map(trend).collect();
            row[1000] += 1.0;
            let reweighting = Reweighting::Asls { p: 1e-6 };
            let whittaker = Whittaker {
                reweighting,
                lam: 1e30,
                diff_order,
                max_iter: 50,
                tol: 1e-3,
            };
            whittaker.apply(&mut row, 3000, &mut Scratch::default());
            row[1000] -= 1.0;
            assert!(row.iter().all(|residual| residual.abs() < 1e-3));
        }
    }
}
