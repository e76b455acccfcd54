//! From one spectrum to its answer.

use super::Judge;
use super::answer::Answer;
use super::features::{self, Features};
use super::fit::{Fit, NEWCOMERS, WHOLE};
use super::grid::Grid;
use super::pattern::{self, Hit, Pattern, SHIFTS};
use super::references::References;
use super::sample::Measured;
use super::scorer::{Scorer, logistic};
use super::tuning::{PLAIN, PLAIN_TRUST};
use crate::simd::Real;

/// In cm⁻¹. A fit finds its way from a first shift that is this far off.
const PULL: f32 = 4.0;
const SURE: f32 = 0.9;

/// What every spectrum of a batch shares.
#[derive(Debug, Clone, Copy)]
pub struct Job<'a> {
    pub library: &'a References,
    pub grid: &'a Grid,
}

#[derive(Debug, Default)]
pub struct Worker {
    pub measured: Measured,
    pattern: Pattern,
    /// The best rows, blanks among them, with their cosines at every shift.
    compared: Vec<(Hit, [f32; SHIFTS])>,
    pub fit: Fit,
    /// At the other shift that was tried, and whether that is the smaller one.
    other: Fit,
    shifted: bool,
    pub features: Features,
    work: features::Work,
}

impl Worker {
    /// The hits of a spectrum, best first: at least `wanted`, if there are so many.
    pub fn search<T: Real>(
        &mut self,
        job: Job,
        row: &[T],
        wanted: usize,
    ) -> impl Iterator<Item = Hit> {
        let library = job.library;
        self.measured.load(job.grid, library.pyramid.points, row);
        let span = &self.measured.cover.span;
        self.pattern.of_profile(
            &self.measured.profile,
            &(span.start.min(library.end)..span.end.min(library.end)),
        );
        self.compared.clear();
        for row in library
            .sifted(&self.pattern, true, wanted)
            .into_iter()
            .chain(library.blanks())
        {
            let cosines = self
                .pattern
                .cosines(library.pattern(row), &library.rows.covers[row].span);
            self.compared
                .push((pattern::best_hit(row, &cosines, f32::MAX), cosines));
        }
        self.compared
            .sort_by(|a, b| b.0.score.total_cmp(&a.0.score));
        self.compared.iter().map(|(hit, _)| *hit)
    }

    /// Fits a spectrum and gathers its features. False if it has no signal.
    pub fn examine<T: Real>(&mut self, job: Job, row: &[T]) -> bool {
        let library = job.library;
        let hits: Vec<_> = self.search(job, row, 0).collect();
        self.shifted = false;
        let mut near: Vec<_> = self
            .compared
            .iter()
            .map(|(hit, cosines)| pattern::best_hit(hit.row, cosines, PULL))
            .collect();
        near.sort_by(|a, b| b.score.total_cmp(&a.score));
        let run = |fit: &mut Fit, first: &[Hit]| {
            let rows = first
                .iter()
                .take(NEWCOMERS)
                .chain(&hits[..hits.len().min(2)])
                .map(|hit| hit.row);
            let rows: Vec<_> = rows.filter(|&row| row < library.forms()).collect();
            fit.run(
                library,
                &self.measured,
                first.first().map_or(0.0, |hit| hit.shift),
                &rows,
            )
        };
        let mut fitted = run(&mut self.fit, &near);
        // The best hit may lie further off than that fit could go.
        if hits.first().is_some_and(|best| {
            best.shift.abs() > PULL
                && (!fitted || (best.shift - self.fit.sample.drift.shift).abs() > PULL / 2.0)
        }) && run(&mut self.other, &hits)
            && (!fitted || self.other.agreement(library) > self.fit.agreement(library))
        {
            std::mem::swap(&mut self.fit, &mut self.other);
            (self.shifted, fitted) = (fitted, true);
        }
        if fitted {
            self.describe(library);
        }
        fitted
    }

    fn describe(&mut self, library: &References) {
        let hits: Vec<_> = self.compared.iter().map(|(hit, _)| *hit).collect();
        let cosines = |row: usize| match self.compared.iter().find(|(hit, _)| hit.row == row) {
            Some((_, cosines)) => *cosines,
            None => self
                .pattern
                .cosines(library.pattern(row), &library.rows.covers[row].span),
        };
        let common = self.pattern.cosines(&library.common, &(0..library.end));
        let common = pattern::cosine_at(&common, self.fit.sample.drift.shift);
        self.features.gather(
            library,
            &mut self.fit,
            &hits,
            cosines,
            common,
            &mut self.work,
        );
    }

    /// The scorer's verdict. A large shift may only have laid a foreign band on a reference's,
    /// so it is undone where the fit without it gives a surer call.
    fn judge(&mut self, library: &References, scorer: &Scorer) -> (Vec<f32>, f32) {
        let first = scorer.judge(&self.features);
        if !self.shifted || surest(&first.0) > SURE {
            return first;
        }
        let features = self.features.clone();
        std::mem::swap(&mut self.fit, &mut self.other);
        self.describe(library);
        let second = scorer.judge(&self.features);
        if surest(&second.0) > surest(&first.0) {
            return second;
        }
        std::mem::swap(&mut self.fit, &mut self.other);
        self.features = features;
        first
    }

    /// Of the bands of the spectrum last examined, in its own units.
    pub fn norm(&self) -> f64 {
        self.measured.scale * f64::from(self.fit.sample.norm)
    }

    /// `set` are the groups to measure it by, in place of those more likely than not.
    pub fn answer<T: Real>(
        &mut self,
        job: Job,
        row: &[T],
        judge: Judge,
        set: Option<&[usize]>,
    ) -> Answer {
        (self.fit.tuning, self.other.tuning) = (judge.tuning, judge.tuning);
        if !self.examine(job, row) {
            return Answer::default();
        }
        let (mut probabilities, foreign) = self.judge(job.library, judge.scorer);
        // In a clean sample that is like its references, only noise mimics one of a few substances.
        let plain = job.library.forms() <= WHOLE
            && surest(&probabilities) > SURE
            && foreign.max(self.fit.variance.misfit()) < PLAIN;
        for (chance, listed) in probabilities.iter_mut().zip(&self.features.shortlist) {
            if plain {
                *chance = chance.max(PLAIN_TRUST * logistic(listed.odds));
            }
            *chance /= *chance + judge.caution * (1.0 - *chance);
        }
        let mut answer = Answer::judged(&self.features, &probabilities);
        let likely = answer.rows.iter().filter(|one| one.probability > 0.5);
        let likely: Vec<_> = likely.map(|one| job.library.rows.groups[one.row]).collect();
        let set = set.unwrap_or(&likely);
        self.fit.settle(job.library, set);
        (answer.norm, answer.span) = (self.norm(), self.measured.cover.span.clone());
        answer.measure(job.library, &mut self.fit, set, foreign > judge.unknown);
        answer
    }
}

fn surest(chances: &[f32]) -> f32 {
    chances.iter().copied().fold(0.0, f32::max)
}
