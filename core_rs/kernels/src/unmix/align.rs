//! The shift and stretch between a sample's axis and the library's.

use super::wavelet::STEP;
use crate::simd::Simd;

/// In grid points, either way.
const REACH: usize = 6;
const LAGS: usize = 2 * REACH + 1;
const SEGMENT: usize = 128;
/// Prior standard deviations: the shift in cm⁻¹, and the stretch in cm⁻¹ per 1000.
const SHIFT: f32 = 4.0;
const STRETCH: f32 = 2.0;
/// How many independent observations a spectrum's bands are worth.
const BANDS: f32 = 40.0;

/// What the library has at grid point i, the sample has at i + `at(i)`.
#[derive(Debug, Default, Clone, Copy)]
pub struct Drift {
    shift: f32,
    stretch: f32,
    pivot: f32,
}

impl Drift {
    pub fn whole(shift: f32) -> Self {
        Self {
            shift,
            ..Self::default()
        }
    }

    #[inline(always)]
    pub fn at(self, point: f32) -> f32 {
        (self.shift + self.stretch * (point - self.pivot)).clamp(-(REACH as f32), REACH as f32)
    }
}

#[derive(Debug, Default)]
pub struct Aligner {
    sample: Vec<f32>,
    model: Vec<f32>,
    segments: Vec<[f32; LAGS]>,
}

impl Aligner {
    /// Correlates the slopes of the two, which a baseline hardly changes.
    #[inline(always)]
    pub fn drift(&mut self, simd: Simd, sample: &[f32], model: &[f32]) -> Drift {
        slopes(sample, &mut self.sample);
        slopes(model, &mut self.model);
        let model = &self.model[REACH..self.model.len() - REACH];
        let norm = (simd.dot(model, model) * simd.dot(&self.sample, &self.sample)).sqrt();
        self.segments.clear();
        let mut whole = [0.0; LAGS];
        for (segment, piece) in model.chunks(SEGMENT).enumerate() {
            let mut products = [0.0; LAGS];
            for lag in 0..LAGS {
                products[lag] = simd.dot(piece, &self.sample[segment * SEGMENT + lag..]) / norm;
                whole[lag] += products[lag];
            }
            self.segments.push(products);
        }
        let (shift_prior, stretch_prior) =
            ((STEP as f32 / SHIFT).powi(2), (1000.0 / STRETCH).powi(2));
        let misfit = |lag: usize| 1.001 - whole[lag].max(0.0).powi(2);
        let cost = |lag: usize| {
            BANDS * misfit(lag).ln() + shift_prior * (lag as f32 - REACH as f32).powi(2)
        };
        let lag = (1..LAGS - 1)
            .min_by(|&a, &b| cost(a).total_cmp(&cost(b)))
            .unwrap_or(REACH);
        if whole[lag].is_nan() || whole[lag] <= 0.0 {
            return Drift::default();
        }
        // One Newton step, with each segment's correlation taken for a parabola.
        let weight = BANDS * whole[lag] / misfit(lag);
        let parabolas = self.segments.iter().enumerate().map(|(segment, c)| {
            let bend = (2.0 * c[lag] - c[lag - 1] - c[lag + 1]).max(0.0);
            let centre = (segment as f32 + 0.5) * SEGMENT as f32;
            (
                centre,
                weight * (c[lag + 1] - c[lag - 1]) / 2.0,
                weight * bend,
            )
        });
        let sum = |term: &dyn Fn((f32, f32, f32)) -> f32| parabolas.clone().map(term).sum::<f32>();
        let bend = sum(&|(_, _, bend)| bend) + shift_prior;
        let pivot = sum(&|(at, _, bend)| at * bend) / bend;
        let coarse = lag as f32 - REACH as f32;
        let fine = (sum(&|(_, rise, _)| rise) - shift_prior * coarse) / bend;
        let stretch = sum(&|(at, rise, _)| (at - pivot) * rise)
            / (sum(&|(at, _, bend)| (at - pivot).powi(2) * bend) + stretch_prior);
        Drift {
            shift: coarse + fine.clamp(-1.0, 1.0),
            stretch,
            pivot,
        }
    }
}

/// Smoothed differences, with `REACH` zeros at each end.
#[inline(always)]
fn slopes(signal: &[f32], out: &mut Vec<f32>) {
    out.clear();
    out.resize(signal.len() + 2 * REACH, 0.0);
    let below = signal.iter().zip(&signal[1..]);
    let above = signal[3..].iter().zip(&signal[4..]);
    for (slope, ((a, b), (c, d))) in out[REACH + 2..].iter_mut().zip(below.zip(above)) {
        *slope = (c + d) - (a + b);
    }
}
