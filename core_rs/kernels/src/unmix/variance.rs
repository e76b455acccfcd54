//! How far each coefficient may stray from the fit:
//! variance = noise(level) · noise(place) + misfit(level)² · local power of the fit + spread.

use super::pyramid::{BLOCK, BLOCK_LEVEL, LEVELS, Pyramid};
use super::sample::Sample;
use super::tuning::{MISFIT_RANGE, Tuning};
use crate::simd::{self, map, total};

/// Keeps the weights of noise-free spectra within what single precision can sum.
const FLOOR: f32 = 1e-9;
/// No residual counts for more than this many variances when those are estimated.
const CAP: f32 = 6.0;
/// Each estimate leans on its prior as if on so many coefficients.
const PRIOR: f32 = 8.0;
/// Blocks on each side that share a noise estimate.
const REACH: usize = 3;

#[derive(Debug, Default, Clone)]
pub struct Variance {
    pub noise: Vec<f32>,
    /// The local power of what is fitted, and the variance that its replicates show.
    pub power: Vec<f32>,
    pub spread: Vec<f32>,
    /// The reciprocal of the variance; 0 where nothing was measured.
    pub precision: Vec<f32>,
    /// The same, lowered where the residual is larger than it should be.
    pub weights: Vec<f32>,
    /// The squared misfit of all levels together, and of each.
    pooled: f32,
    pub misfits: [f32; LEVELS],
    pub levels: [f32; LEVELS],
    places: Vec<f32>,
    /// Squared residuals over their variances.
    ratio: Vec<f32>,
    parts: [Vec<f32>; 2],
}

impl Variance {
    /// The relative error of the references' bands in this sample.
    pub fn misfit(&self) -> f32 {
        self.pooled.sqrt()
    }

    /// A first estimate of the noise.
    pub fn start(&mut self, pyramid: &Pyramid, sample: &Sample, misfit: f32) {
        let [count, seen] = &mut self.parts;
        for each in [
            &mut self.noise,
            &mut self.power,
            &mut self.spread,
            &mut self.precision,
            &mut self.weights,
            &mut self.ratio,
            &mut *count,
            &mut *seen,
        ] {
            each.resize(pyramid.length, 0.0);
        }
        self.levels = typical_power(pyramid, &sample.coefficients, &sample.trust);
        self.levels[0] = sample.finest;
        self.levels = self.levels.map(|power| power + FLOOR);
        // Coarse levels are full of bands, while noise grows only so much from one level to the next.
        for level in 1..LEVELS {
            self.levels[level] = self.levels[level].min(4.0 * self.levels[level - 1]);
        }
        self.places.clear();
        self.places.resize(pyramid.points / BLOCK, 1.0);
        pyramid.unfold(&self.places, self.levels, &mut self.noise);
        (self.pooled, self.misfits) = (misfit * misfit, [misfit * misfit; LEVELS]);
        self.spread.fill(0.0);
    }

    /// One multiplicative step towards the most likely noise and misfit.
    pub fn update(&mut self, pyramid: &Pyramid, residual: &[f32], trust: &[f32]) {
        self.expect(pyramid, residual, trust, CAP);
        let [share, seen] = &mut self.parts;
        map(
            share,
            [&self.noise, &self.precision],
            |_, [noise, precision]| (noise * precision).powi(2),
        );
        let mut sums = [(0.0, 0.0); LEVELS];
        for (level, range) in pyramid.levels.iter().enumerate().skip(1) {
            let (ratio, share, own) = (
                &self.ratio[range.clone()],
                &share[range.clone()],
                &mut seen[range.clone()],
            );
            // A coarse level has few coefficients, so it leans on the level before it.
            let (prior, lean) = (self.levels[level - 1], 3.0);
            let misfit = self.misfits[level];
            map(
                own,
                [&self.power[range.clone()], &self.precision[range.clone()]],
                |_, [power, precision]| (misfit * power * precision).powi(2),
            );
            sums[level] = (misfit * simd::dot(own, ratio), total(own));
            let step = (self.levels[level] * simd::dot(share, ratio) + lean * prior)
                / (total(share) + lean)
                / self.levels[level];
            self.levels[level] = self.levels[level] * step + FLOOR;
            map(own, [share, ratio], |_, [share, ratio]| {
                share * ratio / step.max(1e-6)
            });
        }
        let [least, most] = MISFIT_RANGE.map(|misfit| misfit * misfit);
        let (power, count) = sums[1..BLOCK_LEVEL]
            .iter()
            .fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
        self.pooled = ((power + 0.5 * least) / (count + 0.5)).clamp(least, most);
        self.misfits = sums
            .map(|(power, count)| ((power + 4.0 * self.pooled) / (count + 4.0)).clamp(least, 4.0));
        let (share, seen) = (pyramid.by_block(share), pyramid.by_block(seen));
        for (block, place) in self.places.iter_mut().enumerate() {
            let near = block.saturating_sub(REACH)..share.len().min(block + REACH + 1);
            *place = (*place * seen[near.clone()].iter().sum::<f32>() + PRIOR)
                / (share[near].iter().sum::<f32>() + PRIOR);
        }
        pyramid.unfold(&self.places, self.levels, &mut self.noise);
    }

    /// Student's t, with scales that neighbours share: a foreign band disturbs several coefficients at once.
    pub fn weigh(&mut self, pyramid: &Pyramid, residual: &[f32], trust: &[f32], tuning: &Tuning) {
        self.expect(pyramid, residual, trust, f32::MAX);
        let [once, twice] = &mut self.parts;
        let (near, far) = (tuning.near_degrees, tuning.block_degrees);
        let most = (near + 1.0) / tuning.redundancy;
        pyramid.smooth(&self.ratio, once);
        pyramid.smooth(once, twice);
        map(
            &mut self.weights,
            [&self.precision, twice],
            |_, [precision, ratio]| precision * most / (near + ratio),
        );
        once.copy_from_slice(&self.ratio);
        twice.copy_from_slice(trust);
        let blocks = pyramid.by_block(once);
        map(blocks, [pyramid.by_block(twice)], |seen, [count]| {
            ((far + count) / (far + seen)).min(1.0)
        });
        pyramid.unfold(blocks, [1.0; LEVELS], twice);
        map(&mut self.weights, [twice], |weight, [factor]| {
            weight * factor
        });
    }

    fn expect(&mut self, pyramid: &Pyramid, residual: &[f32], trust: &[f32], cap: f32) {
        for (range, misfit) in pyramid.levels.iter().zip(self.misfits) {
            let inputs = [&self.noise[..], &self.power, &self.spread, trust]
                .map(|values| &values[range.clone()]);
            map(
                &mut self.precision[range.clone()],
                inputs,
                |_, [noise, power, spread, trust]| trust / (noise + misfit * power + spread),
            );
        }
        map(
            &mut self.ratio,
            [residual, &self.precision],
            |_, [residual, precision]| (residual * residual * precision).min(cap),
        );
    }
}

/// Each level's variance, which bands hardly move.
pub fn typical_power(pyramid: &Pyramid, values: &[f32], trust: &[f32]) -> [f32; LEVELS] {
    pyramid.levels.clone().map(|level| {
        let (values, trust) = (&values[level.clone()], &trust[level]);
        let roots = simd::sum([values, trust], |[value, trust]| trust * value.abs().sqrt());
        variance_of(roots, total(trust))
    })
}

/// From the sum of √|x| over so many values. For normal noise the mean of that is 0.822 √σ.
pub fn variance_of(roots: f32, count: f32) -> f32 {
    (roots / count.max(1.0) / 0.822).powi(4)
}
