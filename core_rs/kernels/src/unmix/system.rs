//! The normal equations of a weighted fit whose first columns are integrated out.

use super::likelihood::{Likelihood, eliminate};
use super::wavelet::Layout;
use crate::simd;

#[derive(Debug, Default)]
pub struct System {
    /// The weighted columns, and last the sample.
    design: Vec<f32>,
    /// Their products' upper triangle, of `size` by `size`.
    matrix: Vec<f64>,
    size: usize,
    folded: Vec<f32>,
    scratch: Vec<f32>,
}

impl System {
    pub fn clear(&mut self) {
        self.size = 0;
    }

    /// Adds the column `scale · values · roots`, where `roots` are those of the weights.
    #[inline(always)]
    pub fn push(&mut self, values: &[f32], scale: f32, roots: &[f32]) {
        let start = self.size * roots.len();
        self.size += 1;
        if self.design.len() < start + roots.len() {
            self.design.resize(start + roots.len(), 0.0);
        }
        for ((out, value), root) in self.design[start..].iter_mut().zip(values).zip(roots) {
            *out = value * scale * root;
        }
    }

    /// The likelihood of the columns after the first `means.len()`, each of which has a weight of
    /// N(mean, 1). In each block the weighted `bands` have such a weight too, of mean 0.
    #[inline(always)]
    pub fn likelihood(&mut self, layout: &Layout, bands: &[f32], means: &[f32]) -> Likelihood {
        let (size, blocks) = (self.size, layout.blocks());
        let design = &self.design[..size * layout.length];
        self.matrix.clear();
        self.matrix.resize(size * size, 0.0);
        add_products(
            design,
            layout.length,
            1.0,
            &mut self.scratch,
            &mut self.matrix,
        );

        // Sherman–Morrison, block by block.
        self.scratch.resize(layout.length, 0.0);
        self.folded.clear();
        for column in std::iter::once(bands).chain(design.chunks_exact(layout.length)) {
            for ((out, value), band) in self.scratch.iter_mut().zip(column).zip(bands) {
                *out = value * band;
            }
            self.folded
                .extend_from_slice(layout.fold(&mut self.scratch));
            self.folded
                .resize(self.folded.len().next_multiple_of(16), 0.0);
        }
        let (own, folded) = self.folded.split_at_mut(blocks.next_multiple_of(16));
        own.iter_mut()
            .for_each(|power| *power = (1.0 + *power).sqrt().recip());
        for column in folded.chunks_exact_mut(own.len()) {
            column
                .iter_mut()
                .zip(&*own)
                .for_each(|(value, scale)| *value *= scale);
        }
        for i in 0..size {
            // The products are in single precision; this keeps the system positive definite.
            self.matrix[i * size + i] *= 1.0 + 1e-5;
        }
        add_products(folded, own.len(), -1.0, &mut self.scratch, &mut self.matrix);

        for (i, &mean) in means.iter().enumerate() {
            self.matrix[i * size + i] += 1.0;
            self.matrix[i * size + size - 1] += f64::from(mean);
        }
        eliminate(&mut self.matrix, size, means.len());
        Likelihood::left_in(&self.matrix, size, size - means.len() - 1)
    }

    /// The weights of all columns, given those of the last ones.
    pub fn complete(&self, last: &[f64], all: &mut Vec<f64>) {
        let first = self.size - 1 - last.len();
        all.clear();
        all.resize(first, 0.0);
        all.extend_from_slice(last);
        for i in (0..first).rev() {
            let row = &self.matrix[i * self.size..][..self.size];
            let known: f64 = row[i + 1..]
                .iter()
                .zip(&all[i + 1..])
                .map(|(a, b)| a * b)
                .sum();
            all[i] = (row[self.size - 1] - known) / row[i];
        }
    }
}

/// Adds `sign` times the rows' products with each other to the upper triangle of `matrix`.
#[inline(always)]
fn add_products(
    rows: &[f32],
    length: usize,
    sign: f64,
    products: &mut Vec<f32>,
    matrix: &mut [f64],
) {
    let size = rows.len() / length;
    for (first, some) in (0..).step_by(4).zip(rows.chunks(4 * length)) {
        products.resize(some.len() / length * (size - first), 0.0);
        simd::dots(some, &rows[first * length..], length, products);
        for (row, products) in (first..).zip(products.chunks_exact(size - first)) {
            for (sum, &product) in matrix[row * size + first..].iter_mut().zip(products) {
                *sum += sign * f64::from(product);
            }
        }
    }
}
