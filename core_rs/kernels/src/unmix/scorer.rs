//! The small network that turns a fit's features into probabilities. benchmarks/scorer trains it.

use super::features::{Features, OF_BAND, OF_CANDIDATE, OF_LEFTOVER, OF_SAMPLE};
use crate::error::Result;
use crate::simd::Simd;
use crate::{ensure, vectorized};

/// The widths of the layers that see one band, the sample and one candidate.
const BAND: usize = 16;
const SAMPLE: usize = 32;
const CANDIDATE: usize = 64;

/// Each layer's name, inputs and outputs, in the order of the weights.
pub const LAYERS: [(&str, usize, usize); 10] = [
    ("band", OF_BAND, BAND),
    ("band_again", BAND, BAND),
    ("leftover", OF_LEFTOVER, BAND),
    ("leftover_again", BAND, BAND),
    ("sample", OF_SAMPLE + 2 * BAND, SAMPLE),
    ("candidate", SAMPLE + OF_CANDIDATE + 2 * BAND, CANDIDATE),
    ("in_context", 2 * CANDIDATE, CANDIDATE),
    ("present", CANDIDATE, 1),
    ("whole", SAMPLE + CANDIDATE, SAMPLE),
    ("foreign", SAMPLE, 1),
];

/// A row of weights for each input, and last the biases.
#[derive(Debug)]
struct Dense<const OUTPUTS: usize>(Vec<[f32; OUTPUTS]>);

impl<const OUTPUTS: usize> Dense<OUTPUTS> {
    fn new(weights: &[f32]) -> Self {
        Self(weights.as_chunks().0.to_vec())
    }

    /// Of the inputs laid end to end.
    #[inline(always)]
    fn linear(&self, simd: Simd, inputs: &[&[f32]]) -> [f32; OUTPUTS] {
        let (mut sums, mut rows) = (self.0[self.0.len() - 1], self.0.iter());
        for input in inputs {
            for (&value, row) in input.iter().zip(&mut rows) {
                for (sum, &weight) in sums.iter_mut().zip(row) {
                    *sum = simd.mul_add(value, weight, *sum);
                }
            }
        }
        sums
    }

    #[inline(always)]
    fn rectified(&self, simd: Simd, inputs: &[&[f32]]) -> [f32; OUTPUTS] {
        let mut sums = self.linear(simd, inputs);
        for sum in &mut sums {
            *sum = sum.max(0.0);
        }
        sums
    }
}

/// Two layers on each band, and then their sum and their maximum over the bands, weighted by height.
#[inline(always)]
fn pooled<const N: usize>(
    simd: Simd,
    [first, second]: &[Dense<BAND>; 2],
    bands: &[[f32; N]],
) -> [[f32; BAND]; 2] {
    let (mut sum, mut most) = ([0.0; BAND], [0.0_f32; BAND]);
    for band in bands.iter().take_while(|band| band[0] > 0.0) {
        let seen = second.rectified(simd, &[&first.rectified(simd, &[band])]);
        for i in 0..BAND {
            sum[i] += 0.25 * band[0] * seen[i];
            most[i] = most[i].max(band[0] * seen[i]);
        }
    }
    [sum, most]
}

pub fn logistic(odds: f32) -> f32 {
    (1.0 + (-odds).exp()).recip()
}

#[derive(Debug)]
pub struct Scorer {
    band: [Dense<BAND>; 2],
    leftover: [Dense<BAND>; 2],
    sample: Dense<SAMPLE>,
    candidate: Dense<CANDIDATE>,
    in_context: Dense<CANDIDATE>,
    present: Dense<1>,
    whole: Dense<SAMPLE>,
    foreign: Dense<1>,
}

impl Scorer {
    /// From the weights of `LAYERS`.
    pub fn new(layers: &[&[f32]]) -> Result<Self> {
        let sizes = LAYERS.map(|(_, inputs, outputs)| (inputs + 1) * outputs);
        ensure!(
            layers.iter().map(|layer| layer.len()).eq(sizes),
            Input,
            "the scorer's weights do not fit its layers"
        );
        Ok(Self {
            band: [Dense::new(layers[0]), Dense::new(layers[1])],
            leftover: [Dense::new(layers[2]), Dense::new(layers[3])],
            sample: Dense::new(layers[4]),
            candidate: Dense::new(layers[5]),
            in_context: Dense::new(layers[6]),
            present: Dense::new(layers[7]),
            whole: Dense::new(layers[8]),
            foreign: Dense::new(layers[9]),
        })
    }

    /// For each row of the shortlist the probability that its signal is real and is its own, and the size of the foreign bands against all bands.
    pub fn judge(&self, features: &Features) -> (Vec<f32>, f32) {
        vectorized!(|simd| {
            let [sum, most] = pooled(simd, &self.leftover, &features.leftovers);
            let sample = self
                .sample
                .rectified(simd, &[&features.sample, &sum, &most]);
            let (mut each, mut context) = (Vec::new(), [0.0; CANDIDATE]);
            for (candidate, bands) in features.candidates.iter().zip(&features.bands) {
                let [sum, most] = pooled(simd, &self.band, bands);
                let seen = self
                    .candidate
                    .rectified(simd, &[&sample, candidate, &sum, &most]);
                simd.axpy(candidate[0], &seen, &mut context);
                each.push(seen);
            }
            let mut own = vec![0.0; features.shortlist.len()];
            for (seen, &place) in each.iter().zip(&features.places) {
                let last = self.in_context.rectified(simd, &[seen, &context]);
                own[place] = self.present.linear(simd, &[&last])[0];
            }
            let pairs = features.shortlist.iter().zip(own);
            let chances = pairs
                .map(|(one, own)| logistic(one.odds) * logistic(own))
                .collect();
            let whole = self.whole.rectified(simd, &[&sample, &context]);
            (chances, self.foreign.linear(simd, &[&whole])[0].exp())
        })
    }
}
