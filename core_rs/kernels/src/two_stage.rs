//! The two-stage decision: the likeliest set by a model's evidence, then refinement by NNLS.

mod fits;
mod search;

use crate::error::Result;
use crate::nnls::Solver;
use crate::{ensure, pool};
use fits::Fits;
use search::Search;

#[derive(Debug, Clone)]
pub struct Rules {
    /// The fewest and the most substances in an answer.
    pub smallest: usize,
    pub largest: usize,
    /// The most that stage one proposes.
    pub proposed: usize,
    /// The least relative fall in error that a substance must bring (equation 4).
    pub gain: f64,
    /// The least part of the substances' total weight that it must have.
    pub ratio: f64,
    /// The least part that the whole set must explain of what the background leaves.
    pub explained: f64,
    /// How much the model's log odds count in stage two.
    pub trust: f64,
    /// Whether stage two may also drop and swap.
    pub revise: bool,
}

/// Rows of `points` values: one for each substance, then any number for the background.
pub struct Prototypes<'a> {
    values: &'a [f64],
    squares: Vec<f64>,
    points: usize,
    substances: usize,
}

impl<'a> Prototypes<'a> {
    pub fn new(values: &'a [f64], points: usize, substances: usize) -> Result<Self> {
        let whole = points > 0 && values.len().is_multiple_of(points);
        ensure!(
            whole && (1..=values.len() / points).contains(&substances),
            Input,
            "the decision needs a prototype for each of 1 or more substances"
        );
        Ok(Self {
            values,
            squares: values.iter().map(|value| value * value).collect(),
            points,
            substances,
        })
    }

    fn count(&self) -> usize {
        self.values.len() / self.points
    }
}

/// Stage one: the set of `smallest` to `largest` that maximises Σ log p over its members plus
/// Σ log(1 − p) over the others (equation 3). That is a constant plus the members' log odds, so
/// the best set of any size is a head of the ranking.
pub fn likeliest(evidence: &[f64], smallest: usize, largest: usize) -> Vec<usize> {
    let mut ranking: Vec<usize> = (0..evidence.len()).collect();
    ranking.sort_by(|&a, &b| evidence[b].total_cmp(&evidence[a]));
    let favoured = evidence.iter().filter(|&&odds| odds > 0.0).count();
    ranking.truncate(favoured.min(largest).max(smallest));
    ranking
}

/// Writes `odds` (N, K): the log odds of each substance, positive for those that are called.
///
/// `spectra` and the `weights` of their points are (N, L); `evidence` (N, K) is the model's log odds.
pub fn decide(
    prototypes: &Prototypes,
    rules: &Rules,
    spectra: &[f64],
    weights: &[f64],
    evidence: &[f64],
    odds: &mut [f64],
) -> Result<()> {
    let (points, substances) = (prototypes.points, prototypes.substances);
    let count = spectra.len() / points;
    ensure!(
        [spectra.len(), weights.len()] == [count * points; 2]
            && [evidence.len(), odds.len()] == [count * substances; 2],
        Input,
        "the spectra, their weights and their evidence do not fit the prototypes"
    );
    let arrays = [prototypes.values, spectra, weights, evidence];
    ensure!(
        arrays.into_iter().flatten().all(|value| value.is_finite()),
        Input,
        "the decision needs finite numbers"
    );
    let samples = spectra.chunks(points).zip(weights.chunks(points));
    let rows = samples.zip(evidence.chunks(substances).zip(odds.chunks_mut(substances)));
    let work = 20 * count * prototypes.values.len();
    pool::for_each(rows, work, Solver::default, |solver, row| {
        let ((spectrum, weights), (evidence, odds)) = row;
        let first = likeliest(evidence, rules.smallest, rules.largest.min(rules.proposed));
        let fits = Fits::new(prototypes, spectrum, weights, solver);
        let mut search = Search {
            rules,
            evidence,
            fits,
        };
        search.run(first, odds);
    });
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_likeliest_set_is_the_best_of_all_subsets() {
        let evidence = [0.3, -2.0, 4.0, -0.1, 1.5];
        let likelihood = |set: &[usize]| -> f64 {
            let side = |k: usize| if set.contains(&k) { 1.0 } else { -1.0 };
            (0..5)
                .map(|k| -f64::exp(-side(k) * evidence[k]).ln_1p())
                .sum()
        };
        for (smallest, largest) in [(0, 5), (0, 0), (2, 2), (4, 5), (1, 2)] {
            let subsets = (0..32).map(|bits| Vec::from_iter((0..5).filter(|k| bits >> k & 1 == 1)));
            let allowed = subsets.filter(|set| (smallest..=largest).contains(&set.len()));
            let best = allowed.max_by(|a, b| likelihood(a).total_cmp(&likelihood(b)));
            let mut found = likeliest(&evidence, smallest, largest);
            found.sort_unstable();
            assert_eq!(Some(found), best);
        }
    }
}
