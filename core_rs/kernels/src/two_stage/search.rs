//! Stage two: add, drop and swap substances until no move is supported.

use super::Rules;
use super::fits::{Fit, Fits};

/// Log odds for each factor of e by which a gain, or a ratio, exceeds its threshold.
const GAIN_SLOPE: f64 = 2.5;
const RATIO_SLOPE: f64 = 4.0;
/// No evidence counts for more than these log odds: the paper's clip.
const CLIP: f64 = 6.0;
/// No answer is surer than these log odds.
const SUREST: f64 = 9.0;
/// Log odds for a call that the limits force against its support: barely over even.
const FORCED: f64 = 0.01;

pub struct Search<'a> {
    pub rules: &'a Rules,
    pub evidence: &'a [f64],
    pub fits: Fits<'a>,
}

/// A set one move away. Of the moves of one kind, the one with the most `merit` is made.
struct Move {
    set: Vec<usize>,
    merit: f64,
}

impl Search<'_> {
    /// Writes the log odds of each substance, which are positive for those of the final set.
    pub fn run(&mut self, mut set: Vec<usize>, odds: &mut [f64]) {
        // Ratios make the rules no single objective, so a search that revisited sets could circle.
        let mut visited: Vec<Vec<usize>> = Vec::new();
        loop {
            set.sort_unstable();
            visited.push(set.clone());
            let moves = self.weigh(&set, odds);
            let next = moves.into_iter().find_map(|mut moves| {
                moves.iter_mut().for_each(|each| each.set.sort_unstable());
                let fresh = moves
                    .into_iter()
                    .filter(|each| !visited.contains(&each.set));
                fresh.reduce(|best, each| if each.merit > best.merit { each } else { best })
            });
            match next {
                Some(best) if visited.len() < 20 + 4 * odds.len() => set = best.set,
                _ => break,
            }
        }
        if self.rules.explained > 0.0 && !set.is_empty() {
            let left = self.fits.fit(&set).error / self.fits.fit(&[]).error;
            let whole = RATIO_SLOPE * excess(1.0 - left * left, self.rules.explained);
            odds.iter_mut().for_each(|odds| *odds = odds.min(whole));
            if whole < 0.0 && self.rules.smallest == 0 {
                set.clear();
            }
        }
        for (k, odds) in odds.iter_mut().enumerate() {
            let side = if set.contains(&k) { 1.0 } else { -1.0 };
            *odds = side * (side * *odds).clamp(FORCED, SUREST);
        }
    }

    /// Writes each substance's log odds given the rest of `set`. Returns the supported drops, adds and swaps.
    fn weigh(&mut self, set: &[usize], odds: &mut [f64]) -> [Vec<Move>; 3] {
        let rules = self.rules;
        let (mut drops, mut adds, mut swaps) = (Vec::new(), Vec::new(), Vec::new());
        let current = self.fits.fit(set);
        let outsiders: Vec<usize> = (0..odds.len()).filter(|k| !set.contains(k)).collect();
        for &k in &outsiders {
            let larger = [set, &[k]].concat();
            let fit = self.fits.fit(&larger);
            odds[k] = self.support(k, current.error, &fit, set.len());
            if odds[k] >= 0.0 && set.len() < rules.largest {
                let merit = self.merit(k, &fit);
                adds.push(Move { set: larger, merit });
            }
        }
        for (place, &member) in set.iter().enumerate() {
            let rest = [&set[..place], &set[place + 1..]].concat();
            let without = self.fits.fit(&rest).error;
            odds[member] = self.support(member, without, &current, place);
            if !rules.revise {
                continue;
            }
            let droppable = set.len() > rules.smallest;
            if odds[member] < 0.0 && droppable {
                let (set, merit) = (rest.clone(), -odds[member]);
                drops.push(Move { set, merit });
            }
            if !(drops.is_empty() && adds.is_empty()) {
                continue;
            }
            for &rival in &outsiders {
                let other = [&rest[..], &[rival]].concat();
                let fit = self.fits.fit(&other);
                let support = self.support(rival, without, &fit, rest.len());
                let merit = self.merit(rival, &fit) - self.merit(member, &current);
                // A rival that fits almost as well takes its part of the member's probability.
                odds[rival] = odds[rival].max(support.min(merit));
                odds[member] = odds[member].min(-support.min(merit));
                if merit > 0.0 && (support >= 0.0 || !droppable) {
                    swaps.push(Move { set: other, merit });
                }
            }
        }
        [drops, adds, swaps]
    }

    /// Log odds that `k`, at `place` in `fit`, belongs. With no trust in the evidence they are
    /// 0 or more just where the paper's equation 5 holds: both gain and ratio reach their thresholds.
    fn support(&self, k: usize, error_without: f64, fit: &Fit, place: usize) -> f64 {
        let gain = GAIN_SLOPE * excess(1.0 - fit.error / error_without, self.rules.gain);
        let ratio = RATIO_SLOPE * excess(fit.ratios[place], self.rules.ratio);
        gain.min(ratio) + self.prior(k)
    }

    /// Log odds between sets that differ in `k` alone, up to a constant.
    fn merit(&self, k: usize, fit: &Fit) -> f64 {
        self.prior(k) - GAIN_SLOPE * fit.error.ln() / self.rules.gain
    }

    fn prior(&self, k: usize) -> f64 {
        self.rules.trust * self.evidence[k].clamp(-CLIP, CLIP)
    }
}

fn excess(value: f64, threshold: f64) -> f64 {
    (value.max(f64::MIN_POSITIVE) / threshold).ln()
}
