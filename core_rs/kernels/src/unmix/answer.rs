//! What a fit says of its sample, given the set of substances that is called.

use std::ops::Range;

use super::features::Features;
use super::fit::{Fit, MOST_FITTED, Owner};
use super::grid::STEP;
use super::pyramid::LEVELS;
use super::references::References;
use super::tuning::{LARGE_RESIDUAL, LARGE_UNEXPLAINED, MIMICKED, USUAL_MISFIT};
use crate::simd::{self, map};

/// A call that has a rival is never surer.
const AMBIGUOUS: f32 = 0.8;

/// One row of the shortlist. Its weight is a share of the norm of the sample's bands.
#[derive(Debug, Clone, Copy)]
pub struct Judged {
    pub row: usize,
    pub probability: f32,
    pub fitted: bool,
    /// Of its pattern with the sample's.
    pub cosine: f32,
    /// For a row that is not fitted, supposing that it were.
    pub weight: f32,
    pub error: f32,
    /// The norm of the row's bands in the sample's range.
    pub size: f32,
}

#[derive(Debug, Default, Clone)]
pub struct Answer {
    /// Of the sample's bands at the references' resolution; 0 if it has no signal.
    pub norm: f64,
    /// The grid points that were measured.
    pub span: Range<usize>,
    /// In cm⁻¹: how much higher the sample has the bands, and the width that broadens them.
    pub shift: f32,
    pub broadening: f32,
    /// The sum of the blanks' weights, and the multiple of the first one's profile.
    pub background: f32,
    pub blank: f32,
    /// The norm of what the called substances and the blanks leave above the noise.
    pub unexplained: f32,
    pub unknown: bool,
    /// The grid points of the bands that are left, if it is `unknown`.
    pub leftovers: Vec<usize>,
    pub crowded: bool,
    pub rows: Vec<Judged>,
    /// Pairs of rows that fit about equally well, and share the probability.
    pub rivals: Vec<(usize, usize)>,
}

/// One spectrum on the grid, over its norm.
#[derive(Debug, Default)]
pub struct Parts {
    pub aligned: Vec<f32>,
    /// Each fitted row or blank, as the instrument and its own nuisance parameters change it.
    pub rows: Vec<(usize, Vec<f32>)>,
}

impl Answer {
    /// The probabilities of the shortlist, before a set is known.
    pub fn judged(features: &Features, probabilities: &[f32]) -> Self {
        let listed = &features.shortlist;
        let rows = listed
            .iter()
            .zip(probabilities)
            .map(|(one, &probability)| Judged {
                row: one.row,
                cosine: one.cosine,
                probability,
                fitted: false,
                weight: 0.0,
                error: 0.0,
                size: 0.0,
            });
        let rivals = listed.iter().enumerate().filter_map(|(place, one)| {
            let (rival, twins) = one.rival?;
            let pair = [place, rival];
            let [one, other] = pair.map(|place| probabilities[place]);
            ((twins || one.min(other) > 0.05) && one.max(other) < 0.95 && one + other > 0.5)
                .then(|| (listed[place].row, listed[rival].row))
        });
        let (mut rows, rivals): (Vec<_>, Vec<_>) = (rows.collect(), rivals.collect());
        for one in &mut rows {
            if rivals.iter().any(|&(a, b)| one.row == a || one.row == b) {
                one.probability = one.probability.min(AMBIGUOUS);
            }
        }
        Self {
            rows,
            rivals,
            ..Self::default()
        }
    }

    /// Reads the figures off a fit that holds the `called` groups. `foreign` says whether the scorer saw foreign bands.
    pub fn measure(
        &mut self,
        library: &References,
        fit: &mut Fit,
        called: &[usize],
        foreign: bool,
    ) {
        let judged = std::mem::take(&mut self.rows);
        let mut explained = 0.0;
        let (mut own, mut rows) = (vec![0.0; library.pyramid.length], Vec::new());
        for (place, candidate) in fit.shortlist.iter().enumerate() {
            let (weight, variance) = fit.system.estimate(fit.column(place));
            let before = judged.iter().find(|one| one.row == candidate.row);
            self.rows.push(Judged {
                row: candidate.row,
                probability: before.map_or(0.0, |one| one.probability),
                cosine: before.map_or(0.0, |one| one.cosine),
                fitted: candidate.weight > 0.0,
                weight: weight as f32,
                error: variance.sqrt() as f32,
                size: candidate.size,
            });
            if called.contains(&library.rows.groups[candidate.row]) {
                explained += candidate.weight;
                rows.extend((candidate.weight > 0.0).then_some(candidate.row));
            } else if candidate.weight > 0.0 {
                // It stays in the fit, where it stands for something like it, but it explains nothing.
                simd::axpy(candidate.weight, &candidate.shape, &mut own);
            }
        }
        simd::axpy(fit.shared().max(0.0), &library.shared, &mut own);
        map(&mut fit.residual, [&own, &fit.gain], |left, [own, gain]| {
            left + own * gain
        });
        self.background = fit.blanks.iter().map(|blank| blank.weight).sum();
        let (held, left) = (
            explained + self.background.max(0.0),
            fit.above_noise(library),
        );
        for one in &mut self.rows {
            let mimicked = MIMICKED / (1.0 + (one.weight / left.max(1e-6)).powi(4));
            one.probability = one.probability.min(1.0 - mimicked);
        }
        self.unexplained = left;
        if fit.refit_bands(library, &rows) {
            // What the changed bands take up is the called substances', whose weights do not show it.
            let rest = fit.above_noise(library).min(left);
            self.unexplained = rest * held / (held + left - rest);
        }
        self.blank = fit.blanks.first().map_or(0.0, |one| one.weight / one.size);
        let whole = held + self.unexplained;
        self.unknown =
            foreign || self.unexplained > LARGE_UNEXPLAINED * whole || left > LARGE_RESIDUAL * held;
        if self.unknown {
            fit.leftover_pattern(library);
            let peaks = fit.leftover.peaks();
            let high = peaks.iter().filter(|peak| peak.1 > 0.6 * peaks[0].1);
            // A shift that led to no call says nothing of the axis.
            let undone = if explained > 0.0 {
                0.0
            } else {
                fit.sample.drift.shift / STEP as f32
            };
            let place =
                |point: u16| ((f32::from(point) + undone).round() as usize).min(library.end - 1);
            self.leftovers = high.take(6).map(|peak| place(peak.0)).collect();
        }
        let members = fit.members().count();
        // The bands of very many substances that were left out pass for noise, so that counts here too.
        let residual = &fit.residual[library.pyramid.bands()];
        let loose = simd::dot(residual, residual) > USUAL_MISFIT.powi(2);
        self.crowded = members >= MOST_FITTED || (loose && 3 * members > MOST_FITTED);
        for left_out in self
            .rows
            .iter_mut()
            .filter(|one| self.crowded && !one.fitted)
        {
            left_out.probability = left_out.probability.min(0.5);
        }
        // With nothing to align on, there is no shift to speak of.
        let aligned = if explained > 0.0 { 1.0 } else { f32::NAN };
        self.shift = aligned * fit.sample.drift.shift;
        let (broadening, area) = fit.broadening(library);
        self.broadening = aligned * broadening;
        self.norm *= f64::from(if explained > 0.0 { area } else { 1.0 });
    }
}

impl Parts {
    pub fn of(library: &References, fit: &Fit) -> Self {
        let (pyramid, mut work) = (&library.pyramid, Vec::new());
        let fitted = fit.members().chain(&fit.blanks).enumerate();
        let rows = fitted.map(|(place, candidate)| {
            let mut change = vec![0.0; pyramid.length];
            let owner = match candidate.row < library.forms() {
                true => Some(Owner::Row(candidate.row)),
                false => (place == fit.members().count()).then_some(Owner::Blank),
            };
            for (column, nuisance) in fit.nuisance.iter().enumerate() {
                if Some(nuisance.owner) == owner {
                    let values = fit.system.column(column, pyramid.length);
                    simd::axpy(fit.system.estimate(column).0 as f32, values, &mut change);
                }
            }
            let inputs = [&fit.roots[..], &candidate.shape, &fit.gain];
            map(&mut change, inputs, |change, [root, value, gain]| {
                change / (root + 1e-20) + candidate.weight * value * (gain - 1.0)
            });
            let mut part = vec![0.0; pyramid.points];
            pyramid.inverse(&change, LEVELS, &mut part, &mut work);
            let multiple = candidate.weight / candidate.size;
            simd::axpy(multiple, library.profile(candidate.row), &mut part);
            (candidate.row, part)
        });
        let aligned = fit.sample.profile.iter();
        Self {
            aligned: aligned.map(|value| value / fit.sample.norm).collect(),
            rows: rows.collect(),
        }
    }
}
