//! softmax(q·kᵀ / √d + bias)·v for each head, with the queries in SIMD lanes.

use std::f32::consts::{LN_2, LOG2_E};

use crate::error::Result;
use crate::simd::Simd;
use crate::{ensure, vectorized};

const W: usize = 32;
type Lanes = [f32; W];

/// The sizes of one row: `queries` and `tokens` vectors of `channels`, which the heads share out.
pub struct Attention {
    pub queries: usize,
    pub tokens: usize,
    pub channels: usize,
    pub heads: usize,
}

impl Attention {
    /// `q` and `out` are (N, queries, channels), `k` and `v` (N, tokens, channels), `bias` (queries, tokens).
    pub fn apply(
        &self,
        [q, k, v]: [&[f32]; 3],
        bias: Option<&[f32]>,
        out: &mut [f32],
    ) -> Result<()> {
        let (asked, known) = (self.queries * self.channels, self.tokens * self.channels);
        ensure!(
            asked * known * self.heads > 0
                && self.channels.is_multiple_of(self.heads)
                && (q.len(), k.len(), q.len() * known) == (out.len(), v.len(), k.len() * asked)
                && bias.is_none_or(|bias| bias.len() == self.queries * self.tokens),
            Input,
            "the arrays of an attention do not fit each other"
        );
        let width = self.channels / self.heads;
        let mut scratch = vec![[0.0; W]; width + self.tokens];
        let rows = q.chunks(asked).zip(out.chunks_mut(asked));
        for ((q, out), (k, v)) in rows.zip(k.chunks(known).zip(v.chunks(known))) {
            let blocks = q
                .chunks(W * self.channels)
                .zip(out.chunks_mut(W * self.channels));
            for (block, (q, out)) in blocks.enumerate() {
                let bias = bias.map(|bias| &bias[block * W * self.tokens..]);
                for head in (0..self.channels).step_by(width) {
                    let (arrays, out) = ([q, k, v].map(|array| &array[head..]), &mut out[head..]);
                    vectorized!(|simd| self.block(simd, arrays, bias, &mut scratch, out));
                }
            }
        }
        Ok(())
    }

    /// Up to `W` queries of the head at which the slices start.
    #[inline(always)]
    fn block(
        &self,
        simd: Simd,
        [q, k, v]: [&[f32]; 3],
        bias: Option<&[f32]>,
        scratch: &mut [Lanes],
        out: &mut [f32],
    ) {
        let (queries, scores) = scratch.split_at_mut(self.channels / self.heads);
        let scale = (queries.len() as f32).sqrt().recip();
        for (lane, query) in q.chunks(self.channels).enumerate() {
            for (lanes, value) in queries.iter_mut().zip(query) {
                lanes[lane] = scale * value;
            }
        }
        for (score, key) in scores.iter_mut().zip(k.chunks(self.channels)) {
            *score = combine(simd, queries, key, 1);
        }
        for (lane, biases) in bias.unwrap_or(&[]).chunks(self.tokens).take(W).enumerate() {
            for (score, bias) in scores.iter_mut().zip(biases) {
                score[lane] += bias;
            }
        }
        let (mut highest, mut total) = ([f32::NEG_INFINITY; W], [0.0; W]);
        for score in scores.iter() {
            for (highest, &score) in highest.iter_mut().zip(score) {
                *highest = if score > *highest { score } else { *highest };
            }
        }
        for score in scores.iter_mut() {
            for lane in 0..W {
                score[lane] = exp(simd, score[lane] - highest[lane]);
                total[lane] += score[lane];
            }
        }
        for channel in 0..queries.len() {
            let mut sums = combine(simd, scores, &v[channel..], self.channels);
            for (sum, total) in sums.iter_mut().zip(total) {
                *sum /= total;
            }
            for (out, sum) in out[channel..].chunks_mut(self.channels).zip(sums) {
                out[0] = sum;
            }
        }
    }
}

/// Σ factorᵢ · rowᵢ, the factors lying `step` apart.
#[inline(always)]
fn combine(simd: Simd, rows: &[Lanes], factors: &[f32], step: usize) -> Lanes {
    let mut sums = [0.0; W];
    for (place, row) in rows.iter().enumerate() {
        let factor = factors[place * step];
        for (sum, &value) in sums.iter_mut().zip(row) {
            *sum = simd.mul_add(factor, value, *sum);
        }
    }
    sums
}

/// eˣ for x ≤ 0 as 2ⁿ·eʳ, without the library call that would stop vectorisation.
#[inline(always)]
fn exp(simd: Simd, x: f32) -> f32 {
    // Adding this leaves the nearest integer in the low bits.
    const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
    // Lower than this counts for nothing beside 1, and its products would be slow subnormals.
    let x = if x < -50.0 { -50.0 } else { x };
    let rounded = simd.mul_add(x, LOG2_E, ROUNDER);
    let r = simd.mul_add(rounded - ROUNDER, -LN_2, x);
    let mut series = 1.0 / 720.0;
    for term in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = simd.mul_add(series, r, term);
    }
    series * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23)
}
