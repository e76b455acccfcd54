//! The normal equations of a weighted fit, and stepwise regression on them by the sweep operator.

use crate::simd;

#[derive(Debug, Default)]
pub struct System {
    /// The weighted columns, and last the sample.
    design: Vec<f32>,
    /// Their products, swept on the columns that are `fitted`.
    matrix: Vec<f64>,
    size: usize,
    fitted: Vec<bool>,
    /// The diagonal before any sweep.
    diagonal: Vec<f64>,
    products: Vec<f32>,
    pivots: Vec<f64>,
}

impl System {
    pub fn clear(&mut self) {
        self.size = 0;
    }

    /// The place for the next column, which must be multiplied by the roots of the weights.
    pub fn next(&mut self, length: usize) -> &mut [f32] {
        self.size += 1;
        if self.design.len() < self.size * length {
            self.design.resize(self.size * length, 0.0);
        }
        &mut self.design[(self.size - 1) * length..][..length]
    }

    pub fn column(&self, column: usize, length: usize) -> &[f32] {
        &self.design[column * length..][..length]
    }

    /// Forms the products of the columns with each other.
    pub fn close(&mut self, length: usize) {
        let (size, design) = (self.size, &self.design[..self.size * length]);
        self.matrix.resize(size * size, 0.0);
        for (first, some) in (0..).step_by(4).zip(design.chunks(4 * length)) {
            self.products
                .resize(some.len() / length * (size - first), 0.0);
            simd::dots(some, &design[first * length..], length, &mut self.products);
            for (row, products) in (first..).zip(self.products.chunks_exact(size - first)) {
                for (column, &product) in (first..).zip(products) {
                    self.matrix[row * size + column] = f64::from(product);
                    self.matrix[column * size + row] = f64::from(product);
                }
            }
        }
        for i in 0..size {
            // The products are in single precision; this keeps the system positive definite.
            self.matrix[i * size + i] *= 1.0 + 1e-5;
        }
        self.fitted.clear();
        self.fitted.resize(size, false);
    }

    /// Fits a column whose coefficient is N(`mean`, 1) beforehand.
    pub fn fit_with_prior(&mut self, column: usize, mean: f64) {
        let (size, last) = (self.size, self.size - 1);
        self.matrix[column * size + column] += 1.0;
        self.matrix[column * size + last] += mean;
        self.matrix[last * size + column] += mean;
        self.matrix[last * size + last] += mean * mean;
        self.sweep(column);
    }

    /// Takes the present precisions as those of each column alone, for `novelty`.
    pub fn mark(&mut self) {
        let size = self.size;
        self.diagonal.clear();
        for i in 0..size {
            // Coefficients are shares of the signal: that bounds the variance of identical columns.
            self.matrix[i * size + i] += if self.fitted[i] || i == size - 1 {
                0.0
            } else {
                0.25
            };
            self.diagonal.push(self.matrix[i * size + i]);
        }
    }

    /// The equations of some columns alone, with all others held in the fit or out of it.
    pub fn part(&self, columns: impl Iterator<Item = usize> + Clone, part: &mut Self) {
        let kept = columns.chain([self.size - 1]);
        part.fitted.clear();
        part.fitted
            .extend(kept.clone().map(|column| self.fitted[column]));
        part.size = part.fitted.len();
        part.matrix.clear();
        for row in kept.clone() {
            part.matrix
                .extend(kept.clone().map(|column| self.at(row, column)));
        }
    }

    /// Takes a column into the fit, or out of it.
    pub fn sweep(&mut self, column: usize) {
        let size = self.size;
        let sign = if self.fitted[column] { -1.0 } else { 1.0 };
        self.pivots.clear();
        self.pivots
            .extend_from_slice(&self.matrix[column * size..][..size]);
        let scale = self.pivots[column].recip();
        crate::vectorized!(|simd| for (row, &own) in
            self.matrix.chunks_exact_mut(size).zip(&self.pivots)
        {
            simd.axpy(-own * scale, &self.pivots, row);
        });
        for (other, &value) in self.pivots.iter().enumerate() {
            self.matrix[other * size + column] = sign * value * scale;
            self.matrix[column * size + other] = sign * value * scale;
        }
        self.matrix[column * size + column] = -scale;
        self.fitted[column] = !self.fitted[column];
    }

    pub fn is_fitted(&self, column: usize) -> bool {
        self.fitted[column]
    }

    fn at(&self, row: usize, column: usize) -> f64 {
        self.matrix[row * self.size + column]
    }

    /// A coefficient and its variance; for a column that is not fitted, supposing that it were.
    pub fn estimate(&self, column: usize) -> (f64, f64) {
        let (product, own) = (self.at(column, self.size - 1), self.at(column, column));
        if self.fitted[column] {
            (product, (-own).max(1e-30))
        } else {
            (product / own.max(1e-9), own.max(1e-9).recip())
        }
    }

    /// The coefficient in standard errors.
    pub fn z(&self, column: usize) -> f64 {
        let (mean, variance) = self.estimate(column);
        mean / variance.sqrt()
    }

    /// The part of a column's precision that the other fitted ones leave it.
    pub fn novelty(&self, column: usize) -> f64 {
        (self.estimate(column).1 * self.diagonal[column]).recip()
    }

    /// The z that a column would have in place of a fitted one.
    pub fn z_in_place_of(&self, column: usize, fitted: usize) -> f64 {
        let ((mean, variance), link) = (self.estimate(fitted), self.at(column, fitted));
        let product = self.at(column, self.size - 1) + link * mean / variance;
        product
            / (self.at(column, column) + link * link / variance)
                .max(1e-9)
                .sqrt()
    }

    /// The weighted sum of squares that the fit leaves.
    pub fn misfit(&self) -> f64 {
        self.at(self.size - 1, self.size - 1)
    }
}
