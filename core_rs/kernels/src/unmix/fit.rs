//! The reweighted, stepwise fit of a shortlist of references to one sample.

mod figures;
mod nuisance;
mod selection;

pub use nuisance::Owner;
use nuisance::{Nuisance, WAVES};

use super::candidate::{self, Candidate};
use super::pattern::Pattern;
use super::references::References;
use super::sample::{Measured, Sample};
use super::system::System;
use super::tuning::{self as tuned, Tuning};
use super::variance::Variance;
use crate::simd::{self, map, total};

/// A library of up to so many rows is judged whole. Of a larger one, so many join in each round.
pub const WHOLE: usize = 12;
pub const NEWCOMERS: usize = 6;
/// A mixture of more substances is flagged.
pub const MOST_FITTED: usize = 64;
/// A fit takes at least the first number of rounds, and goes on to the second while it still moves.
const ROUNDS: [usize; 2] = [2, 6];
/// A newcomer with less than this part of the strongest weight changes too little for another round.
const MINOR: f32 = 0.15;

#[derive(Debug, Default)]
pub struct Fit {
    pub tuning: Tuning,
    pub sample: Sample,
    pub shortlist: Vec<Candidate>,
    pub blanks: Vec<Candidate>,
    pub variance: Variance,
    pub system: System,
    pub nuisance: Vec<Nuisance>,
    /// The log gain of the finest level, and of each wave, that `gain` holds.
    pub response: [f32; WAVES + 1],
    pub gain: Vec<f32>,
    pub residual: Vec<f32>,
    /// The fitted substances and the fitted blanks, with the gain.
    pub signal: Vec<f32>,
    pub background: Vec<f32>,
    /// The roots of the weights that `system` was made with.
    pub roots: Vec<f32>,
    /// The pattern of the residual.
    pub leftover: Pattern,
    /// The shape of each change of the log gain.
    bases: [Vec<f32>; WAVES + 1],
    bases_span: (usize, usize, usize),
    first_blank: usize,
    spare: Vec<Candidate>,
    work: candidate::Work,
    scratch: [Vec<f32>; 3],
}

impl Fit {
    /// From a first shift and the rows of the best hits. False if the sample has no signal.
    pub fn run(
        &mut self,
        library: &References,
        measured: &Measured,
        shift: f32,
        rows: &[usize],
    ) -> bool {
        if !self.start(library, measured, shift, rows) {
            return false;
        }
        let whole = library.forms() <= WHOLE;
        for round in 1.. {
            let before: Vec<_> = self.members().map(|member| member.row).collect();
            let moved = self.adopt(library, measured);
            self.reweigh(library);
            if !whole {
                self.revise_shortlist(library, rows);
            }
            self.solve(library);
            self.select(library, &[]);
            self.take_solution(library);
            let strongest = self
                .members()
                .fold(0.0, |most, member| member.weight.max(most));
            let grown = self
                .members()
                .filter(|member| member.weight > MINOR * strongest && !before.contains(&member.row))
                .count();
            let most = ROUNDS[1] + if grown > 1 { MOST_FITTED / 4 } else { 0 };
            if round >= most || (round >= ROUNDS[0] && grown == 0 && !moved) {
                break;
            }
        }
        // Sums that overflow leave NaN, which must not pass for an answer.
        self.system.misfit().is_finite()
    }

    pub fn members(&self) -> impl Iterator<Item = &Candidate> {
        self.shortlist
            .iter()
            .filter(|candidate| candidate.weight > 0.0)
    }

    /// The column in `system` of a place on the shortlist.
    pub fn column(&self, place: usize) -> usize {
        self.nuisance.len() + place
    }

    /// A first fit, without nuisance parameters. It is weighted by the sample's own bands, so that
    /// strong ones, whose heights vary most, do not decide it.
    fn start(
        &mut self,
        library: &References,
        measured: &Measured,
        shift: f32,
        rows: &[usize],
    ) -> bool {
        let pyramid = &library.pyramid;
        if !self.sample.start(pyramid, measured, library.end, shift) {
            return false;
        }
        let [a, b, c] = &mut self.scratch;
        for each in [
            &mut self.gain,
            &mut self.residual,
            &mut self.signal,
            &mut self.background,
            &mut self.roots,
            a,
            b,
            c,
        ] {
            each.clear();
            each.resize(pyramid.length, 0.0);
        }
        self.gain.fill(1.0);
        self.response = [0.0; WAVES + 1];
        self.prepare_bases(library);
        self.spare.append(&mut self.shortlist);
        self.spare.append(&mut self.blanks);
        for row in library.blanks() {
            self.admit(library, row);
        }
        self.blanks = std::mem::take(&mut self.shortlist);
        let whole = if library.forms() <= WHOLE {
            0..library.forms()
        } else {
            0..0
        };
        for row in rows.iter().copied().chain(whole) {
            self.admit(library, row);
        }
        let Sample {
            coefficients,
            trust,
            ..
        } = &self.sample;
        self.variance
            .start(pyramid, &self.sample, 1.5 * tuned::USUAL_MISFIT);
        map(&mut self.scratch[0], [coefficients], |_, [value]| {
            value * value
        });
        pyramid.smooth(&self.scratch[0], &mut self.variance.power);
        self.variance
            .weigh(pyramid, &self.residual, trust, &self.tuning);
        self.begin_system();
        self.add_blanks(library, false);
        self.close_system(library);
        self.select(library, &[]);
        self.take_solution(library);
        true
    }

    /// New variances, from the last fit and its residual.
    fn reweigh(&mut self, library: &References) {
        let (pyramid, [plain, _, _]) = (&library.pyramid, &mut self.scratch);
        self.signal.fill(0.0);
        self.background.fill(0.0);
        let spread = &mut self.variance.spread;
        spread.fill(0.0);
        for (listed, sum) in [
            (&self.shortlist, &mut self.signal),
            (&self.blanks, &mut self.background),
        ] {
            for candidate in listed.iter().filter(|candidate| candidate.weight != 0.0) {
                simd::axpy(candidate.weight, &candidate.shape, sum);
                add_spread(library, candidate, spread);
            }
            map(sum, [&self.gain], |value, [gain]| value * gain);
        }
        map(spread, [&self.gain], |spread, [gain]| spread * gain * gain);
        map(
            plain,
            [&self.signal, &self.background],
            |_, [signal, blank]| signal * signal + (self.tuning.blank_misfit * blank).powi(2),
        );
        // The looser the match, the more the sample's own bands set the variance.
        let loose = (self.variance.misfit() / self.tuning.loose_misfit)
            .powi(2)
            .min(1.0);
        for level in &pyramid.levels {
            let mean = loose * self.tuning.stray_power * total(&plain[level.clone()])
                / total(&self.sample.trust[level.clone()]).max(1.0);
            map(
                &mut plain[level.clone()],
                [&self.sample.coefficients[level.clone()]],
                |power, [value]| power + mean + loose * (value * value - power).max(0.0),
            );
        }
        pyramid.smooth(plain, &mut self.variance.power);
        for _ in 0..2 {
            self.variance
                .update(pyramid, &self.residual, &self.sample.trust);
        }
        self.variance
            .weigh(pyramid, &self.residual, &self.sample.trust, &self.tuning);
    }

    fn begin_system(&mut self) {
        map(&mut self.roots, [&self.variance.weights], |_, [weight]| {
            weight.sqrt()
        });
        map(
            &mut self.scratch[0],
            [&self.roots, &self.gain],
            |_, [root, gain]| root * gain,
        );
        self.system.clear();
        self.nuisance.clear();
    }

    /// Sets up the equations with every nuisance parameter, and fits those.
    pub fn solve(&mut self, library: &References) {
        let loose = (self.variance.misfit() / tuned::USUAL_MISFIT).sqrt();
        for candidate in self
            .shortlist
            .iter_mut()
            .chain(&mut self.blanks)
            .filter(|candidate| candidate.weight != 0.0)
        {
            candidate.prepare_slope(library, &self.sample, &mut self.work);
        }
        self.begin_system();
        self.add_instrument(library, loose);
        self.add_blanks(library, true);
        if self.blanks.is_empty() {
            self.add_shared(library);
        }
        self.add_own_nuisance(library, loose);
        self.close_system(library);
    }

    fn close_system(&mut self, library: &References) {
        let (length, [gained, _, _]) = (library.pyramid.length, &mut self.scratch);
        for candidate in &self.shortlist {
            map(
                self.system.next(length),
                [&candidate.shape, gained],
                |_, [value, root]| value * root,
            );
        }
        map(
            self.system.next(length),
            [&self.sample.coefficients, &self.roots],
            |_, [value, root]| value * root,
        );
        self.system.close(length);
        for (column, nuisance) in self.nuisance.iter().enumerate() {
            self.system.fit_with_prior(column, f64::from(nuisance.mean));
        }
        self.system.mark();
        for place in (0..self.shortlist.len()).filter(|&place| self.shortlist[place].weight > 0.0) {
            self.system.sweep(self.nuisance.len() + place);
        }
    }

    /// Reads the weights off the equations, and forms the residual.
    pub fn take_solution(&mut self, library: &References) {
        let (first, length, fitted) = (
            self.nuisance.len(),
            library.pyramid.length,
            &mut self.scratch[1],
        );
        fitted.fill(0.0);
        for column in
            (0..first + self.shortlist.len()).filter(|&column| self.system.is_fitted(column))
        {
            simd::axpy(
                self.system.estimate(column).0 as f32,
                self.system.column(column, length),
                fitted,
            );
        }
        map(
            &mut self.residual,
            [&self.sample.coefficients, fitted, &self.roots],
            |_, [value, fitted, root]| value - fitted / (root + 1e-20),
        );
        for (column, candidate) in (first..).zip(&mut self.shortlist) {
            candidate.weight = if self.system.is_fitted(column) {
                self.system.estimate(column).0.max(1e-12) as f32
            } else {
                0.0
            };
        }
        for (column, blank) in (self.first_blank..).zip(&mut self.blanks) {
            blank.weight = self.system.estimate(column).0 as f32 * self.nuisance[column].scale;
        }
    }
}

/// Adds what is not known of a fitted reference: its noise, its replicates' spread, and what it does not cover.
fn add_spread(library: &References, candidate: &Candidate, spread: &mut [f32]) {
    let (pyramid, rows, row) = (&library.pyramid, &library.rows, candidate.row);
    let scale = (candidate.weight / candidate.size).powi(2);
    if let Some(own) = rows.variation.get(&row) {
        simd::axpy(scale, &own.spread, spread);
    }
    let cover = &rows.covers[row];
    let anything = candidate.weight.powi(2) / 16.0;
    for gap in [0..cover.span.start, cover.span.end..library.end]
        .iter()
        .chain(&cover.gaps)
    {
        for touched in pyramid.touching(gap) {
            map(&mut spread[touched], [], |spread, []| spread + anything);
        }
    }
}
