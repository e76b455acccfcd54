//! How AsLS, arPLS and airPLS weigh each point by its residual, and when they stop.

use std::f64::consts::{LN_2, LOG2_E};

use super::lanes::Lanes;
use crate::simd::Simd;

#[derive(Debug, Clone, Copy)]
pub enum Reweighting {
    /// `p` above the baseline and 1 − `p` below (Eilers and Boelens, 2005).
    Asls { p: f64 },
    /// A logistic step two deviations above the noise below the baseline (Baek and others, 2015).
    Arpls,
    /// Zero above the baseline, growing with the depth below it (Zhang, Chen and Liang, 2010).
    Airpls { normalize_weights: bool },
}

/// The residuals below the baseline.
#[derive(Clone, Copy, Default)]
pub struct Below {
    pub count: Lanes,
    sum: Lanes,
    squares: Lanes,
}

impl Below {
    #[inline(always)]
    pub fn add(&mut self, simd: Simd, residual: Lanes) {
        let depth = Lanes::ZERO.min(residual);
        self.count = self.count + depth.map(|depth| if depth < 0.0 { 1.0 } else { 0.0 });
        self.sum = self.sum + depth;
        self.squares = self.squares.plus(simd, depth, depth);
    }
}

impl Reweighting {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Asls { .. } => "asls",
            Self::Arpls => "arpls",
            Self::Airpls { .. } => "airpls",
        }
    }

    /// Writes the next weights, and returns the figure that pybaselines compares with `tol`.
    ///
    /// `round` counts from 1, and `magnitude` is Σ|y|.
    #[inline(always)]
    pub(super) fn update(
        self,
        simd: Simd,
        residuals: &[Lanes],
        weights: &mut [Lanes],
        below: Below,
        round: Lanes,
        magnitude: Lanes,
    ) -> Lanes {
        let one = Lanes::all(1.0);
        match self {
            Self::Asls { p } => replace(
                simd,
                residuals,
                weights,
                #[inline(always)]
                |residual| residual.map(|residual| if residual > 0.0 { p } else { 1.0 - p }),
            ),
            Self::Arpls => {
                let mean = below.sum / below.count;
                let variance = (below.squares - mean * below.sum) / (below.count - one);
                let deviation = Lanes::all(1e-200).max(variance).map(f64::sqrt);
                let slope = (Lanes::all(2.0) / deviation).settled();
                let intercept = (slope * mean - Lanes::all(4.0)).settled();
                replace(
                    simd,
                    residuals,
                    weights,
                    #[inline(always)]
                    |residual| {
                        let (above, under) = exp(simd, intercept.plus(simd, slope, residual));
                        under / (under + above)
                    },
                )
            }
            Self::Airpls { normalize_weights } => {
                let slope = (round.min(Lanes::all(50.0)) / below.sum).settled();
                let mut deepest = Lanes::ZERO;
                if normalize_weights {
                    for &residual in residuals {
                        deepest = deepest.min(residual);
                    }
                }
                replace(
                    simd,
                    residuals,
                    weights,
                    #[inline(always)]
                    |residual| {
                        let (above, under) = exp(simd, slope * (residual - deepest));
                        residual.zip(
                            above / under,
                            |residual, weight| if residual < 0.0 { weight } else { 0.0 },
                        )
                    },
                );
                below.sum.map(f64::abs) / magnitude
            }
        }
    }
}

/// Sets the weights by `rule`, and returns ‖new − old‖ / ‖old‖.
#[inline(always)]
fn replace(
    simd: Simd,
    residuals: &[Lanes],
    weights: &mut [Lanes],
    rule: impl Fn(Lanes) -> Lanes,
) -> Lanes {
    let (mut change, mut size) = (Lanes::ZERO, Lanes::ZERO);
    for (weight, &residual) in weights.iter_mut().zip(residuals) {
        let (old, new) = (*weight, rule(residual).unless_masked(residual));
        change = change.plus(simd, new - old, new - old);
        size = size.plus(simd, old, old);
        *weight = new;
    }
    (change.settled() / size.settled()).map(f64::sqrt)
}

/// eˣ as a fraction, good to 11 digits, so that a logistic function takes only one division.
///
/// x = n ln 2 + r, and eʳ is its [4/4] Padé approximant. x is held to ±100.
#[inline(always)]
fn exp(simd: Simd, x: Lanes) -> (Lanes, Lanes) {
    // Adding this rounds to a whole number, and leaves the exponent of 2ⁿ in the lowest bits.
    const ROUNDER: Lanes = Lanes::all((3_u64 << 51) as f64 + 1023.0);
    let x = Lanes::all(-100.0).max(Lanes::all(100.0).min(x));
    let rounded = ROUNDER.plus(simd, x, Lanes::all(LOG2_E));
    let r = x.minus(simd, rounded - ROUNDER, Lanes::all(LN_2));
    let square = r * r;
    let even = Lanes::all(1680.0).plus(simd, square, square + Lanes::all(180.0));
    let odd = r * Lanes::all(840.0).plus(simd, square, Lanes::all(20.0));
    let power = rounded.map(|rounded| f64::from_bits(rounded.to_bits() << 52));
    (power * (even + odd), even - odd)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_exponential_is_good_to_eleven_digits() {
        for x in (-9999..9999).map(|i| f64::from(i) / 100.0) {
            let (above, under) = crate::vectorized!(|simd| exp(simd, Lanes::all(x)));
            assert!(((above / under).0[0] / x.exp() - 1.0).abs() < 1e-11, "{x}");
        }
    }
}
