//! Polynomials that are orthonormal over given points, so that a least-squares fit is a projection.

use super::lanes::reciprocal;
use crate::simd::{axpy, dot};

/// Writes rows of degree 0, 1, ... to `basis`, each as long as `x`, and zero where `x` is NaN.
///
/// Each row is x times the one before, made orthogonal to all before (Arnoldi). Unlike a
/// Vandermonde matrix, this stays accurate at any order. Rows beyond the count of points are zero.
pub fn orthonormal(x: &[f64], order: usize, basis: &mut Vec<f64>) {
    let known = || x.iter().copied().filter(|x| !x.is_nan());
    let (first, last) = (
        known().next().unwrap_or(0.0),
        known().next_back().unwrap_or(0.0),
    );
    let (middle, gain) = (first + 0.5 * (last - first), reciprocal(last - first));
    basis.clear();
    basis.resize((order + 1) * x.len(), 0.0);
    for degree in 0..known().count().min(order + 1) {
        let (lower, row) = basis[..(degree + 1) * x.len()].split_at_mut(degree * x.len());
        match lower.rchunks_exact(x.len()).next() {
            Some(previous) => row.copy_from_slice(previous),
            None => row.fill(1.0),
        }
        for (value, x) in row.iter_mut().zip(x) {
            let factor = if degree == 0 {
                1.0
            } else {
                (x - middle) * gain
            };
            *value = if x.is_nan() { 0.0 } else { *value * factor };
        }
        for other in lower.rchunks_exact(x.len()) {
            axpy(-dot(row, other), other, row);
        }
        let scale = reciprocal(dot(row, row).sqrt());
        row.iter_mut().for_each(|value| *value *= scale);
    }
}
