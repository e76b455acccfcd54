//! Steps that give each spectrum a scale of its own. A row with nothing to scale becomes zeros.

use super::lanes::{Extent, Lanes, reciprocal};
use crate::error::Result;
use crate::simd::Simd;
use crate::{ensure, vectorized};

#[derive(Debug, Clone, Copy)]
pub enum Scaling {
    /// (y − min) / (max − min).
    Minmax,
    /// y / ‖y‖.
    Vector,
    /// (y − mean) / standard deviation, with n in the variance's denominator.
    Snv,
    /// sign(y) · |y| to this power, so that noise below zero stays noise.
    Power(f64),
}

impl Scaling {
    pub(super) fn checked(self) -> Result<Self> {
        if let Self::Power(exponent) = self {
            let allowed = exponent > 0.0 && exponent.is_finite();
            ensure!(
                allowed,
                Usage,
                "power.exponent must be above 0, not {exponent}"
            );
        }
        Ok(self)
    }

    pub(super) fn apply(self, row: &mut [f64]) {
        vectorized!(|simd| match self {
            Self::Minmax => _ = minmax(row),
            Self::Vector => {
                // Squares of the values as they come could overflow.
                let Extent { low, high, .. } = Extent::of(row);
                let gain = reciprocal(high.max(-low));
                change(row, |y| y * gain);
                let gain = reciprocal(moments(simd, row, 0.0).1.sqrt());
                change(row, |y| y * gain);
            }
            Self::Snv => {
                let count = minmax(row).count.max(1) as f64;
                let mean = moments(simd, row, 0.0).0 / count;
                let gain = reciprocal((moments(simd, row, mean).1 / count).sqrt());
                change(row, |y| (y - mean) * gain);
            }
            Self::Power(0.5) => change(row, |y| y.abs().sqrt().copysign(y)),
            Self::Power(1.0) => {}
            Self::Power(1.5) => change(row, |y| y * y.abs().sqrt()),
            Self::Power(2.0) => change(row, |y| y * y.abs()),
            Self::Power(exponent) => change(row, |y| y.abs().powf(exponent).copysign(y)),
        });
    }
}

#[inline(always)]
fn change(row: &mut [f64], formula: impl Fn(f64) -> f64) {
    for value in row {
        *value = formula(*value);
    }
}

#[inline(always)]
fn minmax(row: &mut [f64]) -> Extent {
    let extent = Extent::of(row);
    let gain = extent.gain();
    change(row, |y| (y - extent.low) * gain);
    extent
}

/// The sum and the sum of squares of the measured points about `centre`.
#[inline(always)]
fn moments(simd: Simd, row: &[f64], centre: f64) -> (f64, f64) {
    let (mut sum, mut squares) = (Lanes::ZERO, Lanes::ZERO);
    Lanes::scan(
        row,
        #[inline(always)]
        |values| {
            let values = (values - Lanes::all(centre)).unless_masked(values);
            (sum, squares) = (sum + values, squares.plus(simd, values, values));
        },
    );
    (sum.sum(), squares.sum())
}
