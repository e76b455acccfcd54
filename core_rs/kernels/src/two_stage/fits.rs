//! Weighted NNLS of one spectrum on many small sets of prototypes.

use super::Prototypes;
use crate::nnls::Solver;
use crate::simd::dots;

/// Squared errors below this share of the spectrum's sum of squares are rounding.
const EXACT: f64 = 1e-10;

pub struct Fit {
    /// The residual's norm. Never 0.
    pub error: f64,
    /// Each member's part of the members' total weight.
    pub ratios: Vec<f64>,
}

pub struct Fits<'a> {
    prototypes: &'a Prototypes<'a>,
    weights: &'a [f64],
    energy: f64,
    projections: Vec<f64>,
    squares: Vec<f64>,
    /// Rows of the Gram matrix, empty until needed: the whole would cost K² a spectrum.
    rows: Vec<Vec<f64>>,
    solver: &'a mut Solver,
}

impl<'a> Fits<'a> {
    pub fn new(
        prototypes: &'a Prototypes<'a>,
        spectrum: &[f64],
        weights: &'a [f64],
        solver: &'a mut Solver,
    ) -> Self {
        let energy = spectrum.iter().zip(weights).map(|(y, w)| w * y * y).sum();
        let mut squares = vec![0.0; prototypes.count()];
        dots(
            weights,
            &prototypes.squares,
            prototypes.points,
            &mut squares,
        );
        Self {
            prototypes,
            weights,
            energy,
            projections: products(prototypes, spectrum, weights),
            squares,
            rows: vec![Vec::new(); prototypes.count()],
            solver,
        }
    }

    /// Fits the background and `set`. Put a candidate last: that place needs no row of its own.
    pub fn fit(&mut self, set: &[usize]) -> Fit {
        let background = self.prototypes.substances..self.prototypes.count();
        let columns: Vec<usize> = background.chain(set.iter().copied()).collect();
        let size = columns.len();
        let mut gram = vec![0.0; size * size];
        for (i, &first) in columns.iter().enumerate() {
            gram[i * size + i] = self.squares[first];
            for (j, &second) in columns.iter().enumerate().skip(i + 1) {
                let product = self.row(first)[second];
                (gram[i * size + j], gram[j * size + i]) = (product, product);
            }
        }
        let projections: Vec<f64> = columns.iter().map(|&k| self.projections[k]).collect();
        let mut weights = vec![0.0; size];
        let explained = self.solver.solve(&gram, &projections, None, &mut weights);
        let mut ratios = weights.split_off(size - set.len());
        let total = ratios.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        ratios.iter_mut().for_each(|weight| *weight /= total);
        let floor = (EXACT * self.energy).max(f64::MIN_POSITIVE);
        let error = (self.energy - explained).max(floor).sqrt();
        Fit { error, ratios }
    }

    fn row(&mut self, k: usize) -> &[f64] {
        if self.rows[k].is_empty() {
            let points = self.prototypes.points;
            let prototype = &self.prototypes.values[k * points..][..points];
            self.rows[k] = products(self.prototypes, prototype, self.weights);
        }
        &self.rows[k]
    }
}

/// The weighted dot product of `values` with every prototype.
fn products(prototypes: &Prototypes, values: &[f64], weights: &[f64]) -> Vec<f64> {
    let weighted: Vec<f64> = values.iter().zip(weights).map(|(y, w)| w * y).collect();
    let mut products = vec![0.0; prototypes.count()];
    dots(
        &weighted,
        prototypes.values,
        prototypes.points,
        &mut products,
    );
    products
}
