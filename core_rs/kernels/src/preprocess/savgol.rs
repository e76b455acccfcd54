//! Savitzky–Golay smoothing, with ends as in SciPy's default mode.

use super::polynomials::orthonormal;
use crate::error::Result;
use crate::simd::{Simd, axpy};
use crate::{ensure, vectorized};

const MAX_ORDER: usize = 20;

pub struct Filter {
    window: usize,
    /// Orthonormal polynomials over one window.
    basis: Vec<f64>,
    /// The weights of the points 1, 2, ... away from the centre.
    taps: Vec<f64>,
}

impl Filter {
    pub fn new(window: usize, order: usize, points: usize) -> Result<Self> {
        ensure!(
            window % 2 == 1 && order < window && order <= MAX_ORDER,
            Usage,
            "savgol needs an odd window above its order, and an order up to {MAX_ORDER}, \
             not window {window} and order {order}"
        );
        ensure!(
            window <= points,
            Input,
            "savgol.window is {window}, but the spectra have only {points} points: choose a smaller one"
        );
        let (mut basis, mut taps) = (Vec::new(), vec![0.0; window / 2]);
        orthonormal(
            &Vec::from_iter((0..window).map(|i| i as f64)),
            order,
            &mut basis,
        );
        for row in basis.chunks_exact(window) {
            axpy(row[window / 2], &row[window / 2 + 1..], &mut taps);
        }
        Ok(Self {
            window,
            basis,
            taps,
        })
    }

    /// Each stretch between masked points is smoothed alone. One shorter than the window is kept.
    pub fn apply(&self, row: &[f64], out: &mut [f64]) {
        vectorized!(|simd| {
            if row.iter().fold(true, |whole, y| whole & !y.is_nan()) {
                return self.smooth(simd, row, out);
            }
            out.copy_from_slice(row);
            let mut start = 0;
            for stretch in row.split(|y| y.is_nan()) {
                if stretch.len() >= self.window {
                    self.smooth(simd, stretch, &mut out[start..][..stretch.len()]);
                }
                start += stretch.len() + 1;
            }
        });
    }

    /// Works on differences from a point of the window, so that a flat stretch stays exactly flat.
    #[inline(always)]
    fn smooth(&self, simd: Simd, row: &[f64], out: &mut [f64]) {
        let (half, inner) = (self.window / 2, row.len() + 1 - self.window);
        let (centres, middle) = (&row[half..][..inner], &mut out[half..][..inner]);
        middle.copy_from_slice(centres);
        for (distance, &tap) in (1..).zip(&self.taps) {
            let (left, right) = (
                &row[half - distance..][..inner],
                &row[half + distance..][..inner],
            );
            for i in 0..inner {
                let bend = (left[i] - centres[i]) + (right[i] - centres[i]);
                middle[i] = simd.mul_add(tap, bend, middle[i]);
            }
        }
        for (start, offset) in [(0, 0), (inner - 1, half + 1)] {
            let (values, end) = (
                &row[start..][..self.window],
                &mut out[start + offset..][..half],
            );
            end.fill(values[0]);
            for polynomial in self.basis.chunks_exact(self.window) {
                let terms = values
                    .iter()
                    .zip(polynomial)
                    .map(|(y, p)| (y - values[0]) * p);
                simd.axpy(terms.sum(), &polynomial[offset..], end);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_taps_are_those_of_savitzky_and_golay() {
        let taps = Filter::new(7, 2, 7).unwrap().taps;
        for (tap, published) in taps.iter().zip([6.0, 3.0, -2.0]) {
            assert!((tap * 21.0 - published).abs() < 1e-12);
        }
    }
}
