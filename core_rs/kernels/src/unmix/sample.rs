//! One spectrum on the grid, aligned with the library and transformed.

use super::align::{Aligner, Drift};
use super::grid::{self, Grid};
use super::references::References;
use super::screen::Screen;
use super::wavelet::{self, Layout};
use crate::simd::{Real, Simd};

/// Shifts, in grid points, at which the library is screened for a first model to align with.
const TRIALS: [f32; 3] = [0.0, -3.0, 3.0];

#[derive(Debug, Default)]
pub struct Sample {
    /// With a norm of 1 over `Layout::bands`.
    pub coefficients: Vec<f32>,
    /// How much of each coefficient is information, from 0 to 1.
    pub trust: Vec<f32>,
    /// The spectrum is `offset + scale · aligned`.
    pub aligned: Vec<f32>,
    pub offset: f64,
    pub scale: f64,
    /// What `coefficients` were divided by, in the spectrum's own units.
    pub norm: f64,
    binned: Vec<f32>,
    grid: grid::Work,
    wavelet: wavelet::Work,
    aligner: Aligner,
}

impl Sample {
    /// Takes a row as it lies, without aligning it.
    #[inline(always)]
    pub fn load<T: Real>(&mut self, simd: Simd, layout: &Layout, grid: &Grid, row: &[T]) {
        self.binned.resize(layout.points, 0.0);
        self.aligned.resize(layout.points, 0.0);
        self.coefficients.resize(layout.length, 0.0);
        (self.offset, self.scale) = grid.bin(row, &mut self.binned, &mut self.grid);
        self.trust.clone_from(&grid.resolved);
        grid.distrust(layout, &self.grid, &mut self.trust);
        self.transform(simd, layout, Drift::default());
    }

    /// Whether there is more than a straight line, to the precision that is kept.
    pub fn has_signal(&self) -> bool {
        self.norm > 1e-5 * self.scale
    }

    #[inline(always)]
    pub fn align(&mut self, simd: Simd, library: &References, screen: &mut Screen) {
        let layout = &library.layout;
        let mut best = (f32::MIN, Vec::new());
        for shift in TRIALS {
            if shift != 0.0 {
                self.transform(simd, layout, Drift::whole(shift));
            }
            let explained = screen.run(simd, library, &self.coefficients[layout.bands()], 4);
            if explained > best.0 {
                best = (explained, screen.chosen());
            }
        }
        self.aligned.fill(0.0);
        for (row, weight) in best.1 {
            simd.axpy(weight, library.profile(row), &mut self.aligned);
        }
        let drift = self.aligner.drift(simd, &self.binned, &self.aligned);
        self.transform(simd, layout, drift);
    }

    #[inline(always)]
    fn transform(&mut self, simd: Simd, layout: &Layout, drift: Drift) {
        grid::warp(&self.binned, |point| drift.at(point), &mut self.aligned);
        layout.forward(&self.aligned, &mut self.coefficients, &mut self.wavelet);
        for (value, &trust) in self.coefficients.iter_mut().zip(&self.trust) {
            *value = if trust > 0.0 { *value } else { 0.0 };
        }
        let bands = &self.coefficients[layout.bands()];
        let norm = simd.dot(bands, bands).sqrt();
        let factor = norm.max(1e-20).recip();
        self.coefficients
            .iter_mut()
            .for_each(|value| *value *= factor);
        self.norm = self.scale * f64::from(norm);
    }
}
