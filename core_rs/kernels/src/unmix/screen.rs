//! Picking a shortlist from a library of any size, by forward selection on its Gram matrix.

use super::references::References;
use crate::simd::{self, Simd};

/// The squared sine below which a reference adds nothing to those already chosen.
const NEW: f32 = 1e-3;

#[derive(Debug, Default)]
pub struct Screen {
    /// Rows in the order chosen, the blank first if there is one.
    chosen: Vec<usize>,
    /// For each reference, the part of its power that the chosen ones cannot stand in for.
    pub novelty: Vec<f32>,
    products: Vec<f32>,
    /// A row of the Cholesky factor for each one chosen, continued over the whole library.
    factor: Vec<f32>,
    parts: Vec<f32>,
}

impl Screen {
    /// Chooses up to `most` substances, and returns the share of `bands` that they explain.
    #[inline(always)]
    pub fn run(&mut self, simd: Simd, library: &References, bands: &[f32], most: usize) -> f32 {
        let count = library.substances + 1;
        self.products.resize(count, 0.0);
        simd::dots(bands, &library.bands, bands.len(), &mut self.products);
        self.novelty.clear();
        self.novelty
            .extend((0..count).map(|row| library.overlap(row, row)));
        self.chosen.clear();
        self.factor.clear();
        self.parts.clear();
        let total = simd.dot(bands, bands);
        let mut left = total;
        if library.visible(library.blank()) {
            left -= self.choose(simd, library, library.blank());
        }
        for _ in 0..most {
            // Four times what a direction of pure noise would take from the residual.
            let (mut best, mut gain) = (None, (4.0 * left / bands.len() as f32).max(1e-6 * total));
            for (row, (&product, &new)) in self.products.iter().zip(&self.novelty).enumerate() {
                if product * product.abs() > gain * new && new > NEW {
                    (best, gain) = (Some(row), product * product / new);
                }
            }
            let Some(row) = best else { break };
            left -= self.choose(simd, library, row);
        }
        1.0 - left / total.max(f32::MIN_POSITIVE)
    }

    /// The rows chosen, with their least-squares weights.
    pub fn chosen(&self) -> Vec<(usize, f32)> {
        let (count, mut weights) = (self.novelty.len(), self.parts.clone());
        for step in (0..weights.len()).rev() {
            let row = &self.factor[step * count..][..count];
            let later = self.chosen.iter().zip(&weights).skip(step + 1);
            let known: f32 = later.map(|(&other, weight)| row[other] * weight).sum();
            weights[step] = (weights[step] - known) / row[self.chosen[step]];
        }
        self.chosen.iter().copied().zip(weights).collect()
    }

    #[inline(always)]
    fn choose(&mut self, simd: Simd, library: &References, row: usize) -> f32 {
        let (count, start) = (self.novelty.len(), self.factor.len());
        self.factor
            .extend_from_slice(&library.gram[row * count..][..count]);
        let (earlier, fresh) = self.factor.split_at_mut(start);
        for earlier in earlier.chunks_exact(count) {
            simd.axpy(-earlier[row], earlier, fresh);
        }
        let scale = self.novelty[row].sqrt().recip();
        let part = self.products[row] * scale;
        for ((value, product), new) in fresh
            .iter_mut()
            .zip(&mut self.products)
            .zip(&mut self.novelty)
        {
            *value *= scale;
            *product -= part * *value;
            *new -= *value * *value;
        }
        self.chosen.push(row);
        self.parts.push(part);
        part * part
    }
}
