//! How far each coefficient may stray from the fit:
//! noise(level) × noise(place) + mismatch² × envelope + spread.

use super::references::smooth;
use super::wavelet::{LEVELS, Layout};
use crate::simd::Simd;

/// Keeps the weights of noise-free spectra within what single precision can sum.
const FLOOR: f32 = 1e-9;
/// The range of the references' relative error.
const LEAST_MISMATCH: f32 = 0.0125;
const MOST_MISMATCH: f32 = 0.3;
/// No residual counts for more than this many variances when those are estimated.
const CAP: f32 = 6.0;
/// Blocks on each side that share a noise estimate.
const REACH: usize = 3;
/// How much noisier a level is expected to be than the one before it.
const GROWTH: f32 = 1.4;
/// The weights of the priors, in coefficients: on a place's noise, on a level's, on the mismatch,
/// and on the scales that Student's t gives to neighbours and to a block.
const PLACE_PRIOR: f32 = 16.0;
const LEVEL_PRIOR: f32 = 8.0;
const MISMATCH_PRIOR: f32 = 0.5;
const NEIGHBOUR_PRIOR: f32 = 9.0;
const BLOCK_PRIOR: f32 = 45.0;

/// A fit's residual, and how much of each coefficient is information.
#[derive(Debug, Clone, Copy)]
pub struct Misfit<'a> {
    pub layout: &'a Layout,
    pub residual: &'a [f32],
    pub trust: &'a [f32],
}

#[derive(Debug, Default)]
pub struct Variance {
    pub noise: Vec<f32>,
    /// The local power of the fitted substances, and the variance that their replicates show.
    pub envelope: Vec<f32>,
    pub spread: Vec<f32>,
    /// The reciprocal of the variance.
    pub precision: Vec<f32>,
    /// The same, lowered where the residual is larger than it should be.
    pub weights: Vec<f32>,
    mismatch_squared: f32,
    levels: [f32; LEVELS],
    places: Vec<f32>,
    /// Squared residuals over their variances.
    ratio: Vec<f32>,
    parts: [Vec<f32>; 2],
    blocks: Vec<f32>,
}

impl Variance {
    /// The references' relative error in this sample.
    pub fn mismatch(&self) -> f32 {
        self.mismatch_squared.sqrt()
    }

    /// A first estimate of the noise, from the mean root of the residual's size. For normal noise
    /// that is 0.822 √σ, and bands hardly move it.
    #[inline(always)]
    pub fn start(
        &mut self,
        Misfit {
            layout,
            residual,
            trust,
        }: Misfit,
    ) {
        let [count, seen] = &mut self.parts;
        for values in [
            &mut self.noise,
            &mut self.envelope,
            &mut self.spread,
            &mut self.precision,
            &mut self.weights,
            &mut self.ratio,
            &mut *count,
            &mut *seen,
        ] {
            values.resize(layout.length, 0.0);
        }
        count.copy_from_slice(trust);
        for ((root, value), trust) in seen.iter_mut().zip(residual).zip(trust) {
            *root = trust * value.abs().sqrt();
        }
        for (noise, level) in self.levels.iter_mut().zip(&layout.levels) {
            let mean = total(&seen[level.clone()]) / total(&trust[level.clone()]).max(1e-3) + 1e-6;
            seen[level.clone()]
                .iter_mut()
                .for_each(|root| *root /= mean);
            *noise = (mean / 0.822).powi(4) + FLOOR;
        }
        let (count, seen) = (layout.fold(count), layout.fold(seen));
        let place = |block| ((near(seen, block) + 8.0) / (near(count, block) + 8.0)).powi(4);
        self.places.clear();
        self.places.extend((0..layout.blocks()).map(place));
        self.spread_noise(layout);
        self.mismatch_squared = LEAST_MISMATCH.powi(2);
    }

    /// A first estimate of the mismatch: what exceeds the noise, regressed on the envelope.
    #[inline(always)]
    pub fn guess_mismatch(
        &mut self,
        simd: Simd,
        Misfit {
            layout,
            residual,
            trust,
        }: Misfit,
    ) {
        let [weight, excess] = cut(self.parts.each_mut(), layout);
        let [noise, envelope, residual, trust] =
            [&self.noise[..], &self.envelope, residual, trust].map(|v| &v[..layout.length]);
        for j in 0..layout.length {
            weight[j] = trust[j] * envelope[j] / (noise[j] + 0.04 * envelope[j]).powi(2);
            excess[j] = residual[j] * residual[j] - noise[j];
        }
        // Doubled, because a least-squares fit hides much of the error of the strongest bands.
        let slope = 2.0 * simd.dot(weight, excess) / simd.dot(weight, envelope).max(1e-20);
        self.mismatch_squared = slope.max(LEAST_MISMATCH.powi(2)).min(MOST_MISMATCH.powi(2));
    }

    /// One multiplicative step towards the most likely factors, and from them the weights.
    #[inline(always)]
    pub fn update(&mut self, simd: Simd, misfit: Misfit) {
        self.update_places(misfit);
        self.update_levels(simd, misfit);
        self.weigh(misfit);
    }

    #[inline(always)]
    fn update_places(&mut self, misfit: Misfit) {
        let layout = misfit.layout;
        self.expect(misfit, CAP);
        let [share, seen] = cut(self.parts.each_mut(), layout);
        let [noise, precision, ratio] =
            [&self.noise, &self.precision, &self.ratio].map(|v| &v[..layout.length]);
        for j in 0..layout.length {
            share[j] = noise[j] * precision[j];
            seen[j] = share[j] * ratio[j];
        }
        let (share, seen) = (layout.fold(share), layout.fold(seen));
        for (block, place) in self.places.iter_mut().enumerate() {
            *place =
                (*place * near(seen, block) + PLACE_PRIOR) / (near(share, block) + PLACE_PRIOR);
        }
        self.spread_noise(layout);
    }

    #[inline(always)]
    fn update_levels(&mut self, simd: Simd, misfit: Misfit) {
        let layout = misfit.layout;
        self.expect(misfit, CAP);
        let [share, own] = cut(self.parts.each_mut(), layout);
        let [noise, precision, envelope] =
            [&self.noise, &self.precision, &self.envelope].map(|v| &v[..layout.length]);
        for j in 0..layout.length {
            share[j] = noise[j] * precision[j];
            own[j] = (self.mismatch_squared * envelope[j] * precision[j]).powi(2);
        }
        let mut finer = None;
        for (noise, level) in self.levels.iter_mut().zip(&layout.levels) {
            let share = &share[level.clone()];
            let seen = *noise * simd.dot(share, &self.ratio[level.clone()]);
            // A coarse level has few coefficients, so it leans on the level before it.
            let prior = finer.map_or(*noise, |finer: f32| finer * GROWTH);
            *noise = (seen + LEVEL_PRIOR * prior) / (total(share) + LEVEL_PRIOR) + FLOOR;
            finer = Some(*noise);
        }
        let seen = self.mismatch_squared * simd.dot(own, &self.ratio)
            + MISMATCH_PRIOR * LEAST_MISMATCH.powi(2);
        self.mismatch_squared = (seen / (total(own) + MISMATCH_PRIOR)).min(MOST_MISMATCH.powi(2));
        self.spread_noise(layout);
    }

    /// Student's t, with scales that neighbours share: a foreign band disturbs several at once.
    #[inline(always)]
    fn weigh(&mut self, misfit: Misfit) {
        let layout = misfit.layout;
        self.expect(misfit, f32::MAX);
        let [once, twice] = cut(self.parts.each_mut(), layout);
        smooth(layout, &self.ratio, once);
        smooth(layout, once, twice);
        let [weights] = cut([&mut self.weights], layout);
        let [precision, ratio, trust] =
            [&self.precision[..], &self.ratio, misfit.trust].map(|v| &v[..layout.length]);
        for j in 0..layout.length {
            weights[j] = precision[j] * (NEIGHBOUR_PRIOR + 1.0) / (NEIGHBOUR_PRIOR + twice[j]);
            (once[j], twice[j]) = (trust[j] * ratio[j], trust[j]);
        }
        let blocks = layout.fold(once).iter().zip(layout.fold(twice));
        self.blocks.clear();
        self.blocks.extend(
            blocks.map(|(seen, count)| ((BLOCK_PRIOR + count) / (BLOCK_PRIOR + seen)).min(1.0)),
        );
        layout.unfold(&self.blocks, [1.0; LEVELS], once);
        weights
            .iter_mut()
            .zip(&*once)
            .for_each(|(weight, factor)| *weight *= factor);
    }

    #[inline(always)]
    fn spread_noise(&mut self, layout: &Layout) {
        layout.unfold(&self.places, self.levels, &mut self.noise);
    }

    #[inline(always)]
    fn expect(
        &mut self,
        Misfit {
            layout,
            residual,
            trust,
        }: Misfit,
        cap: f32,
    ) {
        let [precision, ratio] = cut([&mut self.precision, &mut self.ratio], layout);
        let [noise, envelope, spread, residual, trust] = [
            &self.noise[..],
            &self.envelope,
            &self.spread,
            residual,
            trust,
        ]
        .map(|v| &v[..layout.length]);
        for j in 0..layout.length {
            let inverse = 1.0 / (noise[j] + self.mismatch_squared * envelope[j] + spread[j]);
            let seen = if trust[j] > 0.0 {
                residual[j] * residual[j] * inverse
            } else {
                1.0
            };
            precision[j] = trust[j] * inverse;
            ratio[j] = if seen < cap { seen } else { cap };
        }
    }
}

/// Slices of a known length, so that loops over them need no bounds checks.
#[inline(always)]
fn cut<'a, const N: usize>(vectors: [&'a mut Vec<f32>; N], layout: &Layout) -> [&'a mut [f32]; N] {
    vectors.map(|values| &mut values[..layout.length])
}

#[inline(always)]
fn near(blocks: &[f32], block: usize) -> f32 {
    blocks[block.saturating_sub(REACH)..blocks.len().min(block + REACH + 1)]
        .iter()
        .sum()
}

#[inline(always)]
pub fn total(values: &[f32]) -> f32 {
    let (chunks, rest) = values.as_chunks::<16>();
    let mut lanes = [0.0; 16];
    for chunk in chunks {
        lanes
            .iter_mut()
            .zip(chunk)
            .for_each(|(sum, value)| *sum += value);
    }
    lanes.iter().chain(rest).sum()
}
