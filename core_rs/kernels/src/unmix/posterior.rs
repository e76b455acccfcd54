//! The odds that each candidate's signal is more than noise, summed over the sets that it could be in.

use std::f64::consts::PI;

use super::candidate::Candidate;
use super::fit::Fit;
use super::references::References;
use super::system::System;
use super::tuning::{BRIGHTNESS, FIRST, SUBSTANCES, TRACE, TRACE_ODDS, USUAL_SHARE};

/// Every set of so many doubtful candidates is weighed. The others are judged one by one.
const DOUBTFUL: usize = 4;
/// Log odds beyond this leave no doubt.
const SURE: f64 = 8.0;
/// What a larger library adds by chance is left to the scorer.
const MOST_COUNTED: usize = 12;

/// Log odds for each place on the shortlist.
pub fn log_odds(library: &References, fit: &Fit, part: &mut System) -> Vec<f32> {
    let (system, members) = (&fit.system, fit.members().count());
    // A Poisson number of substances: the odds of one more beside `held`.
    let prior = |held: usize| {
        let left = library
            .forms()
            .min(MOST_COUNTED)
            .saturating_sub(held)
            .max(1);
        (if held == 0 { FIRST } else { SUBSTANCES } / left as f64).ln()
    };
    // A trace is a small amount, so that of a weak scatterer is a smaller part of the signal.
    let size = |one: &Candidate| library.rows.sizes[one.row] * f64::from(one.size);
    let (signal, amount) = fit.members().fold((1e-300, 1e-300), |sums, one| {
        let weight = f64::from(one.weight);
        (sums.0 + weight, sums.1 + weight / size(one))
    });
    let trace = |place: usize| match members {
        0 => TRACE,
        _ => {
            TRACE
                * (size(&fit.shortlist[place]) * amount / signal)
                    .clamp(BRIGHTNESS[0], BRIGHTNESS[1])
        }
    };
    let alone = |place: usize| {
        let column = fit.column(place);
        let ((mean, variance), held) = (
            system.estimate(column),
            members - usize::from(system.is_fitted(column)),
        );
        0.5 * (mean * mean / variance + (2.0 * PI * variance).ln())
            + log_density(mean, variance, trace(place))
            + prior(held)
    };
    let mut odds: Vec<_> = (0..fit.shortlist.len()).map(alone).collect();
    let mut doubtful: Vec<_> = (0..odds.len())
        .filter(|&place| odds[place] < SURE && system.is_fitted(fit.column(place)))
        .collect();
    doubtful.sort_by(|&a, &b| odds[b].total_cmp(&odds[a]));
    doubtful.truncate(DOUBTFUL);
    if doubtful.len() > 1 {
        system.part(doubtful.iter().map(|&place| fit.column(place)), part);
        let (count, mut log_volume) = (doubtful.len(), 0.0);
        let mut sums = [[f64::NEG_INFINITY; 2]; DOUBTFUL];
        // In Gray's order, each set is one sweep from the last.
        for step in 1..=1_usize << count {
            let inside = || (0..count).filter(|&column| part.is_fitted(column));
            let each = inside().zip(members - count..).map(|(column, held)| {
                let (mean, variance) = part.estimate(column);
                log_density(mean, variance, trace(doubtful[column])) + prior(held)
            });
            let score = each.sum::<f64>() + log_volume - 0.5 * part.misfit();
            for (column, sums) in sums.iter_mut().enumerate().take(count) {
                let sum = &mut sums[usize::from(part.is_fitted(column))];
                *sum = log_sum(*sum, score);
            }
            let column = (step.trailing_zeros() as usize).min(count - 1);
            let sign = if part.is_fitted(column) { -0.5 } else { 0.5 };
            log_volume += sign * (2.0 * PI * part.estimate(column).1).ln();
            part.sweep(column);
        }
        for (&place, [without, with]) in doubtful.iter().zip(sums) {
            odds[place] = with - without;
        }
    }
    odds.into_iter()
        .map(|odds| odds.clamp(-SURE, SURE) as f32)
        .collect()
}

/// The prior density of a share, averaged over an estimate's error: exponential, and lower for traces.
fn log_density(mean: f64, variance: f64, trace: f64) -> f64 {
    let above = |share: f64| log_normal_cdf((mean - share) / variance.sqrt());
    log_sum(above(trace), above(0.0) + TRACE_ODDS.ln())
        - mean.max(0.0) / USUAL_SHARE
        - USUAL_SHARE.ln()
}

fn log_sum(a: f64, b: f64) -> f64 {
    a.max(b) + (-(a - b).abs()).exp().ln_1p()
}

/// To 6 % in either tail, by Pollak's bound on Mills' ratio.
fn log_normal_cdf(x: f64) -> f64 {
    let tail = -0.5 * x * x - ((PI / 2.0).sqrt() * (x.abs() + (x * x + 8.0 / PI).sqrt())).ln();
    if x < 0.0 { tail } else { (-tail.exp()).ln_1p() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_normal_distribution_agrees_with_its_tables() {
        for (x, expected) in [
            (-6.0, 9.866e-10),
            (-3.0, 1.350e-3),
            (-1.0, 0.1587),
            (0.0, 0.5),
            (2.0, 0.9772),
        ] {
            assert!(
                (log_normal_cdf(x).exp() / expected - 1.0).abs() < 0.06,
                "{x}"
            );
        }
    }
}
