//! The probability of each set of substances, given a Gaussian likelihood of their weights.

use std::f64::consts::TAU;

use super::Priors;
use super::likelihood::Likelihood;

/// A set is the bits of a `u32`.
pub const LONGEST_SHORTLIST: usize = 30;
/// The prior odds of a first substance are cut to this, so that noise alone gives no call.
const FIRST: f64 = 0.02;
/// Sets this much less likely than the best, in natural logs, are not searched from.
const WINDOW: f64 = 4.0;
const MOST_EXPANDED: usize = 24;

#[derive(Debug, Default)]
pub struct Posterior {
    /// Sets as bits, with their probabilities.
    sets: Vec<(u32, f64)>,
    /// The mean and the variance of each member's weight in the set last solved.
    estimates: Vec<(f64, f64)>,
    members: Vec<usize>,
    inverse: Vec<f64>,
}

impl Posterior {
    /// Searches outwards from `start`, adding, dropping and swapping one substance at a time.
    pub fn search(&mut self, likelihood: &Likelihood, start: u32, prior: SetPrior) {
        let count = likelihood.products.len();
        let gram = |i: usize, j: usize| likelihood.gram[i * count + j];
        let pairs = (0..count).flat_map(|i| (0..i).map(move |j| (i, j)));
        let alike = pairs.filter(|&(i, j)| gram(i, j) > 0.7 * (gram(i, i) * gram(j, j)).sqrt());
        let moves: Vec<u32> = (0..count)
            .map(|i| 1 << i)
            .chain(alike.map(|(i, j)| 1 << i | 1 << j))
            .collect();
        self.sets.clear();
        let score = self.score(likelihood, start, prior);
        self.sets.push((start, score));
        let mut best = score;
        for expanded in 0..MOST_EXPANDED + count {
            let open = expanded..self.sets.len();
            let Some(next) = open.max_by(|&a, &b| self.sets[a].1.total_cmp(&self.sets[b].1)) else {
                break;
            };
            self.sets.swap(expanded, next);
            let (from, score) = self.sets[expanded];
            if score < best - WINDOW {
                break;
            }
            for &change in &moves {
                let set = from ^ change;
                let is_move = change.count_ones() == 1 || (from & change).count_ones() == 1;
                if is_move && self.sets.iter().all(|&(seen, _)| seen != set) {
                    let score = self.score(likelihood, set, prior);
                    self.sets.push((set, score));
                    best = best.max(score);
                }
            }
        }
        self.sets
            .iter_mut()
            .for_each(|(_, score)| *score = (*score - best).exp());
        let sum: f64 = self.sets.iter().map(|(_, weight)| weight).sum();
        self.sets.iter_mut().for_each(|(_, weight)| *weight /= sum);
    }

    /// The probability that, of the substances in `among`, exactly those in `there` are present.
    pub fn probability(&self, among: u32, there: u32) -> f64 {
        let fitting = self.sets.iter().filter(|(set, _)| set & among == there);
        fitting.fold(0.0, |sum, (_, weight)| sum + weight).min(1.0)
    }

    /// Pairs of which one or the other is there, and the data do not say which.
    pub fn rivals(&self, count: usize) -> Vec<(usize, usize)> {
        let open: Vec<_> = (0..count)
            .filter(|&i| self.probability(1 << i, 0) > 0.05)
            .collect();
        let pairs = open
            .iter()
            .enumerate()
            .flat_map(|(n, &i)| open[..n].iter().map(move |&j| (j, i)));
        let contested = |&(i, j): &(usize, usize)| {
            let pair = 1 << i | 1 << j;
            let [neither, first, second, both] =
                [0, 1 << i, 1 << j, pair].map(|there| self.probability(pair, there));
            first.min(second) > 0.05 && first * second > 10.0 * neither * both
        };
        pairs.filter(contested).collect()
    }

    /// The mean and variance of one weight, supposing that it is there with those of `set`.
    pub fn estimate(&mut self, likelihood: &Likelihood, set: u32, place: usize) -> (f64, f64) {
        self.solve(likelihood, set | 1 << place);
        self.estimates[(set & ((1 << place) - 1)).count_ones() as usize]
    }

    /// Fills `estimates`; returns b·a and the determinant of the covariance.
    fn solve(&mut self, likelihood: &Likelihood, set: u32) -> (f64, f64) {
        let count = likelihood.products.len();
        self.members.clear();
        self.members
            .extend((0..count).filter(|i| set >> i & 1 == 1));
        let size = self.members.len();
        // The inverse of the Cholesky factor, a row at a time.
        self.inverse.clear();
        self.inverse.resize(size * size, 0.0);
        self.estimates.clear();
        self.estimates.resize(size, (0.0, 0.0));
        let (mut explained, mut determinant) = (0.0, 1.0);
        for (i, &member) in self.members.iter().enumerate() {
            let gram = &likelihood.gram[member * count..][..count];
            let (earlier, row) = self.inverse.split_at_mut(i * size);
            let mut left = gram[member];
            for (j, earlier) in earlier.chunks_exact(size).enumerate() {
                let earlier = &earlier[..=j];
                let part: f64 = earlier
                    .iter()
                    .zip(&self.members)
                    .map(|(v, &m)| v * gram[m])
                    .sum();
                left -= part * part;
                row.iter_mut()
                    .zip(earlier)
                    .for_each(|(value, v)| *value -= part * v);
            }
            // Weights are shares of the signal: that bounds the variance of identical references.
            let scale = left.max(4.0).sqrt().recip();
            row[i] = 1.0;
            row[..=i].iter_mut().for_each(|value| *value *= scale);
            let part: f64 = row[..=i]
                .iter()
                .zip(&self.members)
                .map(|(v, &m)| v * likelihood.products[m])
                .sum();
            for ((mean, variance), value) in self.estimates.iter_mut().zip(&row[..=i]) {
                *mean += part * value;
                *variance += value * value;
            }
            explained += part * part;
            determinant *= scale * scale;
        }
        (explained, determinant)
    }

    /// The log of the set's prior times its marginal likelihood, by Laplace's method.
    fn score(&mut self, likelihood: &Likelihood, set: u32, prior: SetPrior) -> f64 {
        let (explained, determinant) = self.solve(likelihood, set);
        let mut odds = determinant.sqrt();
        for (others, &(mean, variance)) in self.estimates.iter().enumerate() {
            odds *= prior.admission(mean, variance, others);
        }
        explained / 2.0 + (odds + 1e-300).ln()
    }
}

/// What is believed of a sample's contents before its spectrum is seen.
#[derive(Debug, Clone, Copy)]
pub struct SetPrior {
    pub library: usize,
    pub priors: Priors,
}

impl SetPrior {
    /// The prior's part in the odds of one more substance, which has this estimate of its weight.
    pub fn admission(self, mean: f64, variance: f64, others: usize) -> f64 {
        self.density(mean.max(0.0), variance, others) * normal(mean / variance.sqrt())
    }

    /// The weight that would be called in 19 spectra of 20.
    pub fn detection_limit(self, variance: f64, others: usize) -> f64 {
        let error = variance.sqrt();
        let even_odds = -2.0 * (error * self.density(3.0 * error, variance, others)).ln();
        (even_odds.max(1.0).sqrt() + 1.645) * error
    }

    /// The probability of a substance that was judged alone, beside `others` that are called.
    pub fn lone(self, mean: f64, variance: f64, others: usize) -> f64 {
        let odds = self.admission(mean, variance, others)
            * variance.sqrt()
            * (mean * mean / variance / 2.0).min(30.0).exp();
        odds / (1.0 + odds)
    }

    fn density(self, weight: f64, variance: f64, others: usize) -> f64 {
        // The number of substances is Poisson, so a larger library demands more evidence of each.
        let odds = self.priors.substances / self.library.saturating_sub(others).max(1) as f64;
        let square = weight * weight + variance;
        let slab = 1.5 / (1.0 + weight) * square / (square + self.priors.trace.powi(2));
        TAU.sqrt() * odds * slab * if others == 0 { FIRST } else { 1.0 }
    }
}

/// The normal distribution function, to within 2 × 10⁻⁴.
fn normal(z: f64) -> f64 {
    if z > 4.0 {
        1.0
    } else {
        1.0 / (1.0 + (-z * (1.5976 + 0.070_566 * z * z)).exp())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRIOR: SetPrior = SetPrior {
        library: 6,
        priors: Priors {
            caution: 1.0,
            substances: 2.5,
            trace: 0.0,
            floor: 0.0,
            response: 0.0,
            resolution: 0.0,
            band_shift: 0.0,
            band_width: 0.0,
            replicates: 0.0,
            leftover: 0.0,
        },
    };

    /// Of weights that correlate by `overlap`, each known to 0.02 were it alone.
    fn likelihood(weights: &[f64], overlap: f64) -> Likelihood {
        let count = weights.len();
        let cell = |cell: usize| {
            if cell / count == cell % count {
                2500.0
            } else {
                2500.0 * overlap
            }
        };
        let gram: Vec<f64> = (0..count * count).map(cell).collect();
        let products = gram
            .chunks(count)
            .map(|row| row.iter().zip(weights).map(|(g, w)| g * w).sum());
        Likelihood {
            products: products.collect(),
            gram,
        }
    }

    #[test]
    fn the_search_agrees_with_listing_every_set() {
        for overlap in [0.0, 0.5, 0.9, 0.99] {
            let likelihood = likelihood(&[0.5, 0.06, 0.04, 0.0, 0.1, -0.02], overlap);
            let mut posterior = Posterior::default();
            let scores: Vec<_> = (0..64)
                .map(|set| posterior.score(&likelihood, set, PRIOR))
                .collect();
            let best = scores.iter().copied().fold(f64::MIN, f64::max);
            let mass = |bit: usize| -> f64 {
                let sets = scores
                    .iter()
                    .enumerate()
                    .filter(|(set, _)| set & bit == bit);
                sets.map(|(_, score)| (score - best).exp()).sum()
            };
            posterior.search(&likelihood, 0, PRIOR);
            for bit in (0..6).map(|place| 1 << place) {
                let found = posterior.probability(bit, bit);
                assert!(
                    (found - mass(bit as usize) / mass(0)).abs() < 0.02,
                    "{overlap} {bit}"
                );
            }
        }
    }

    #[test]
    fn the_odds_of_one_substance_are_the_integral_of_likelihood_times_prior() {
        let (likelihood, mut posterior) = (likelihood(&[0.08], 0.0), Posterior::default());
        let height = |a: f64| (likelihood.products[0] * a - 1250.0 * a * a).exp() * 1.5 / (1.0 + a);
        let integral: f64 = (0..10_000)
            .map(|step| height((f64::from(step) + 0.5) * 1e-4) * 1e-4)
            .sum();
        posterior.search(&likelihood, 0, PRIOR);
        let odds = posterior.probability(1, 1) / posterior.probability(1, 0);
        assert!((odds / (integral * FIRST * 2.5 / 6.0) - 1.0).abs() < 0.01);
    }

    #[test]
    fn a_further_error_adds_to_the_variance_and_leaves_the_mean() {
        let (plain, mut posterior) = (likelihood(&[0.5, 0.2], 0.8), Posterior::default());
        let (mean, variance) = posterior.estimate(&plain, 0b11, 1);
        assert!((mean - 0.2).abs() < 1e-12 && (variance - 0.0004 / 0.36).abs() < 1e-12);
        let blurred = posterior.estimate(&plain.blurred(0.001), 0b11, 1);
        assert!((blurred.0 - mean).abs() < 1e-9 && (blurred.1 - variance - 0.001).abs() < 1e-9);
    }
}
