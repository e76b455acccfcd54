//! Gaussian likelihoods of weights, and integrating unwanted ones out.

/// Removes the first `count` unknowns from a symmetric system of which the upper triangle is used.
/// Their rows stay, for back substitution.
#[inline(always)]
pub fn eliminate(system: &mut [f64], size: usize, count: usize) {
    for pivot in 0..count {
        let (done, rest) = system.split_at_mut((pivot + 1) * size);
        let row = &done[pivot * size..];
        let scale = row[pivot].recip();
        for (other, target) in (pivot + 1..).zip(rest.chunks_exact_mut(size)) {
            let factor = row[other] * scale;
            for (value, source) in target[other..].iter_mut().zip(&row[other..]) {
                *value -= factor * source;
            }
        }
    }
}

/// The likelihood exp(b·a − a·G·a / 2) of the weights a of a shortlist.
#[derive(Debug, Default, Clone)]
pub struct Likelihood {
    pub gram: Vec<f64>,
    pub products: Vec<f64>,
}

impl Likelihood {
    /// As it is if each weight has a further error of this variance.
    pub fn blurred(&self, variance: f64) -> Self {
        let count = self.products.len();
        let size = 2 * count + 1;
        let mut system = vec![0.0; size * size];
        for i in 0..2 * count {
            for j in i..2 * count {
                system[i * size + j] = self.gram[i % count * count + j % count];
            }
            system[i * size + 2 * count] = self.products[i % count];
        }
        for i in 0..count {
            system[i * size + i] += variance.recip();
        }
        eliminate(&mut system, size, count);
        Self::left_in(&system, size, count)
    }

    /// With every variance multiplied by `factor`.
    pub fn widened(mut self, factor: f64) -> Self {
        self.gram
            .iter_mut()
            .chain(&mut self.products)
            .for_each(|value| *value /= factor);
        self
    }

    /// Of the last `count` unknowns of a system whose last column holds the products.
    pub fn left_in(system: &[f64], size: usize, count: usize) -> Self {
        let first = size - 1 - count;
        let at = |i: usize, j: usize| system[(first + i.min(j)) * size + first + i.max(j)];
        Self {
            gram: (0..count * count)
                .map(|cell| at(cell / count, cell % count))
                .collect(),
            products: (0..count).map(|i| at(i, count)).collect(),
        }
    }
}
