//! One spectrum on the grid, moved onto the library's axis and taken into the pyramid.

use std::ops::Range;

use super::grid::{self, Cover, Grid, STEP};
use super::pyramid::{Pyramid, high_pass, taps};
use super::variance::variance_of;
use crate::simd::{self, Real, map};

/// The sample has each band `shift + stretch · (position − pivot) / 1000` cm⁻¹ above the library.
#[derive(Debug, Default, Clone, Copy)]
pub struct Drift {
    pub shift: f32,
    pub stretch: f32,
    /// In grid points.
    pub pivot: f32,
}

impl Drift {
    /// In grid points.
    fn at(self, point: f32) -> f32 {
        self.shift / STEP as f32 + self.stretch * (point - self.pivot) / 1000.0
    }
}

/// A spectrum as it was measured: `offset + scale · profile`.
#[derive(Debug, Default)]
pub struct Measured {
    pub profile: Vec<f32>,
    pub cover: Cover,
    pub offset: f64,
    pub scale: f64,
    work: grid::Work,
}

impl Measured {
    pub fn load<T: Real>(&mut self, grid: &Grid, points: usize, row: &[T]) {
        self.profile.resize(points, 0.0);
        (self.offset, self.scale) =
            grid.resample(row, &mut self.profile, &mut self.cover, &mut self.work);
    }
}

#[derive(Debug, Default)]
pub struct Sample {
    pub drift: Drift,
    pub profile: Vec<f32>,
    /// The grid points that it covers on the library's axis.
    pub span: Range<usize>,
    /// Of `profile / norm`, which has a norm of 1 over `Pyramid::bands`.
    pub coefficients: Vec<f32>,
    pub norm: f32,
    /// 1 for a coefficient that was measured, else 0.
    pub trust: Vec<f32>,
    /// Whether a stretch inside the span was masked.
    pub has_gaps: bool,
    /// The variance of the noise in the finest level, which the fit leaves out.
    pub finest: f32,
    padded: Vec<f32>,
}

impl Sample {
    /// At a first shift, which fixes the span and the norm. False if there is no more than a straight line.
    pub fn start(
        &mut self,
        pyramid: &Pyramid,
        measured: &Measured,
        last: usize,
        shift: f32,
    ) -> bool {
        let moved = |range: &Range<usize>| {
            let [start, end] = [range.start, range.end]
                .map(|point| ((point as f32 - shift / STEP as f32).round() as usize).min(last));
            start..end
        };
        let gaps: Vec<_> = measured.cover.gaps.iter().map(moved).collect();
        self.span = moved(&measured.cover.span);
        if self.span.len().min(measured.cover.span.len()) < 8 {
            return false;
        }
        self.trust.clear();
        self.trust.resize(pyramid.length, 1.0);
        pyramid.clear_unmeasured(&self.span, &gaps, &mut self.trust);
        self.norm = 1.0;
        self.align(
            pyramid,
            measured,
            Drift {
                shift,
                ..Drift::default()
            },
        );
        let bands = &self.coefficients[pyramid.bands()];
        let norm = simd::dot(bands, bands).sqrt();
        map(&mut self.coefficients, [], |value, []| value / norm);
        (self.norm, self.has_gaps) = (norm, !gaps.is_empty());
        // Unlike the aligned profile, the measured one has not been smoothed by interpolation.
        let own = &measured.profile[measured.cover.span.clone()];
        let [a, b, c, d, e] = taps(own);
        let roots = simd::sum([e, d, c, b, a], |taps| high_pass(taps).abs().sqrt());
        let masked: usize = measured.cover.gaps.iter().map(Range::len).sum();
        self.finest = variance_of(roots, e.len().saturating_sub(masked) as f32) / (norm * norm);
        norm > 1e-5
    }

    pub fn align(&mut self, pyramid: &Pyramid, measured: &Measured, drift: Drift) {
        self.drift = drift;
        self.profile.resize(pyramid.points, 0.0);
        self.coefficients.resize(pyramid.length, 0.0);
        grid::warp(
            &measured.profile,
            |point| drift.at(point),
            &mut self.profile,
        );
        grid::extend(&mut self.profile, &self.span);
        pyramid.forward(&self.profile, &mut self.coefficients, &mut self.padded);
        let scale = self.norm.recip();
        map(&mut self.coefficients, [&self.trust], |value, [trust]| {
            value * trust * scale
        });
    }
}
