//! From one spectrum to its answer.

use super::fit::Fit;
use super::grid::Grid;
use super::posterior::{Posterior, SetPrior};
use super::references::References;
use super::sample::Sample;
use super::screen::Screen;
use super::variance::Variance;
use super::wavelet::{STEP, Work};
use super::{Answer, Figures, Parts, Priors};
use crate::simd::{Real, Simd};

/// A library of up to this many substances is fitted whole.
const WHOLE: usize = 8;
const MOST_SCREENED: usize = 20;
/// How many more join the shortlist after a round, if they reach this many standard errors.
const NEWCOMERS: usize = 3;
const PROMISING: f64 = 1.5;
/// A fit leaves up to this much of what it explains. Half of any more is taken to be foreign.
const ORDINARY_MISFIT: f64 = 0.4;
/// Foreign bands, though fitted, come with others that resemble a reference: by this much, and by
/// this much more for each e-fold of references to resemble.
const RESEMBLANCE: [f64; 2] = [0.07, 0.03];
/// The probability of a substance that never reached the shortlist is at most this.
const UNEXAMINED: f64 = 0.1;

/// What every spectrum of a batch shares.
#[derive(Debug, Clone, Copy)]
pub struct Job<'a> {
    pub library: &'a References,
    pub grid: &'a Grid,
    pub priors: Priors,
}

/// The sizes of what an unknown substance has left: distinct bands, and misfit all over.
#[derive(Debug, Clone, Copy)]
struct Foreign {
    bands: f64,
    rest: f64,
}

#[derive(Debug, Default)]
pub struct Worker<'a> {
    sample: Sample,
    screen: Screen,
    fit: Fit<'a>,
    posterior: Posterior,
    /// For each substance off the shortlist, the mean and variance of its weight.
    outside: Vec<(f64, f64)>,
    scratch: [Vec<f32>; 2],
}

impl<'a> Worker<'a> {
    #[inline(always)]
    pub fn answer<T: Real>(
        &mut self,
        simd: Simd,
        job: Job<'a>,
        row: &[T],
        figures: Figures,
        given: Option<&[bool]>,
    ) -> Answer {
        let wanted: Vec<_> = (0..job.library.substances)
            .filter(|&row| given.is_some_and(|given| given[row]))
            .collect();
        figures.probability.fill(0.0);
        figures.weight.fill(0.0);
        figures.error.fill(f64::NAN);
        figures.limit.fill(f64::NAN);
        if !self.fit(simd, job, row, &wanted) {
            return Answer::default();
        }
        let (library, mismatch) = (job.library, self.fit.variance.mismatch());
        let foreign = self.foreign(simd, library);
        let called = self.judge(job, foreign, figures, given);
        self.fit.solve(simd, library, &self.sample, Some(&called));
        let rivals = self.posterior.rivals(self.fit.shortlist.len()).into_iter();
        let mut bands = self.fit.bands.clone();
        bands.sort_by(|a, b| b.excess(mismatch).total_cmp(&a.excess(mismatch)));
        let bands = bands.iter().filter(|band| band.excess(mismatch) > 0.0);
        Answer {
            norm: self.sample.norm,
            called: self.fit.weights.iter().sum(),
            blank: f64::from(self.fit.blank),
            unexplained: self.above_noise(simd, library, 1.0),
            foreign: foreign.bands.max(foreign.rest),
            mismatch: f64::from(mismatch),
            bands: bands.map(|band| f64::from(band.centre) * STEP).collect(),
            rivals: rivals
                .map(|(i, j)| (self.fit.shortlist[i], self.fit.shortlist[j]))
                .collect(),
        }
    }

    /// The spectrum and the part that each of `rows` has in it, when no other substance has any.
    #[inline(always)]
    pub fn parts<T: Real>(&mut self, simd: Simd, job: Job<'a>, row: &[T], rows: &[usize]) -> Parts {
        let (library, layout) = (job.library, &job.library.layout);
        let fitted = self.fit(simd, job, row, rows);
        let Sample {
            offset,
            scale,
            norm,
            ..
        } = self.sample;
        let mut parts = Parts {
            measured: self
                .sample
                .aligned
                .iter()
                .map(|&value| offset + scale * f64::from(value))
                .collect(),
            weights: vec![0.0; rows.len() + 1],
            changes: vec![0.0; (rows.len() + 1) * layout.points],
        };
        if !fitted {
            return parts;
        }
        let places: Vec<_> = (0..self.fit.shortlist.len())
            .filter(|&i| rows.contains(&self.fit.shortlist[i]))
            .collect();
        self.fit.solve(simd, library, &self.sample, Some(&places));
        let mut fitted = self.fit.fitted();
        fitted.push((library.blank(), self.fit.blank));
        let (mut change, mut work) = (vec![0.0; layout.points], Work::default());
        let wanted = rows.iter().copied().chain([library.blank()]);
        for ((row, weight), out) in wanted
            .zip(&mut parts.weights)
            .zip(parts.changes.chunks_mut(layout.points))
        {
            let own = fitted
                .iter()
                .find(|(fitted, _)| *fitted == row)
                .map_or(0.0, |&(_, weight)| weight);
            self.fit.compose(
                simd,
                library,
                |owner| owner == Some(row),
                &mut self.scratch[0],
            );
            simd.axpy(-own, library.shape(row), &mut self.scratch[0]);
            layout.inverse(&self.scratch[0], &mut change, &mut work);
            *weight = f64::from(own) * norm;
            out.iter_mut()
                .zip(&change)
                .for_each(|(out, &value)| *out = f64::from(value) * norm);
        }
        parts
    }

    /// Three rounds, or up to five while leftover bands turn up. False if there is no signal.
    #[inline(always)]
    fn fit<T: Real>(
        &mut self,
        simd: Simd,
        Job {
            library,
            grid,
            priors,
        }: Job<'a>,
        row: &[T],
        wanted: &[usize],
    ) -> bool {
        let layout = &library.layout;
        self.scratch
            .iter_mut()
            .for_each(|values| values.resize(layout.length, 0.0));
        self.sample.load(simd, layout, grid, row);
        if !self.sample.has_signal() {
            return false;
        }
        self.sample.align(simd, library, &mut self.screen);
        self.screen.run(
            simd,
            library,
            &self.sample.coefficients[layout.bands()],
            MOST_SCREENED,
        );
        self.fit
            .start(simd, library, &self.sample, &self.screen.chosen());
        let whole = library.substances <= WHOLE;
        if whole {
            (0..library.substances).for_each(|row| self.fit.admit(library, row));
        }
        let mut rounds = 3;
        for round in 0..5 {
            if round == rounds {
                break;
            }
            if !whole && (1..3).contains(&round) {
                self.revise_shortlist(simd, library, wanted);
            }
            if (2..4).contains(&round) && self.fit.find_bands(simd, library, &priors) {
                rounds = round + 2;
            }
            self.fit.round(simd, library, &self.sample, &priors);
        }
        // Sums that overflow leave NaN, which must not pass for an answer.
        self.fit
            .likelihood
            .gram
            .iter()
            .chain(&self.fit.likelihood.products)
            .all(|value| value.is_finite())
    }

    /// Scores the whole library against the weighted residual, and lets the best in.
    #[inline(always)]
    fn revise_shortlist(&mut self, simd: Simd, library: &References, wanted: &[usize]) {
        let (fit, [weighted, weights]) = (&mut self.fit, &mut self.scratch);
        let given = fit
            .variance
            .weights
            .iter()
            .zip(&fit.gain)
            .zip(&fit.residual);
        for ((weighted, weight), ((w, gain), residual)) in
            weighted.iter_mut().zip(&mut *weights).zip(given)
        {
            (*weighted, *weight) = (w * gain * residual, w * gain * gain);
        }
        self.outside.clear();
        for row in 0..library.substances {
            let power = simd.dot(library.row(&library.envelopes, row), weights)
                * self.screen.novelty[row].max(0.05);
            let variance = f64::from(power).recip();
            self.outside.push((
                f64::from(simd.dot(library.shape(row), weighted)) * variance,
                variance,
            ));
        }
        fit.prune();
        let scores = self
            .outside
            .iter()
            .map(|(mean, variance)| mean / variance.sqrt())
            .zip(0..);
        let mut promising: Vec<_> = scores
            .filter(|(z, row)| *z > PROMISING && !fit.shortlist.contains(row))
            .collect();
        promising.sort_by(|a, b| b.0.total_cmp(&a.0));
        let strong = fit
            .fitted()
            .into_iter()
            .filter(|&(_, weight)| weight > 0.02);
        let twins = strong.flat_map(|(row, _)| library.twins[row].iter().copied());
        let newcomers = promising.iter().take(NEWCOMERS).map(|&(_, row)| row);
        for row in wanted.iter().copied().chain(twins).chain(newcomers) {
            fit.admit(library, row);
        }
    }

    /// Writes every substance's figures, and returns the places on the shortlist that are called.
    fn judge(
        &mut self,
        Job {
            library, priors, ..
        }: Job,
        foreign: Foreign,
        figures: Figures,
        given: Option<&[bool]>,
    ) -> Vec<usize> {
        let prior = SetPrior {
            library: library.substances,
            priors,
        };
        let (shortlist, weights) = (&self.fit.shortlist, &self.fit.weights);
        // Errors have heavier tails than the model's, and a larger library reaches further into them.
        let size = (library.substances as f64).ln();
        let widening = priors.caution * (1.0 + 0.06 * size);
        let resemblance = RESEMBLANCE[0] + RESEMBLANCE[1] * size;
        let floor =
            priors.floor.powi(2) + (resemblance * foreign.bands).powi(2) + foreign.rest.powi(2);
        let likelihood = self.fit.likelihood.clone().widened(widening).blurred(floor);
        let places = 0..shortlist.len();
        let bits = |places: &[usize]| places.iter().fold(0, |set, place| set | 1 << place);
        let plain =
            |&i: &usize| weights[i].powi(2) * likelihood.gram[i * shortlist.len() + i] > 16.0;
        self.posterior.search(
            &likelihood,
            bits(&places.clone().filter(plain).collect::<Vec<_>>()),
            prior,
        );
        let probabilities: Vec<_> = places
            .clone()
            .map(|i| self.posterior.probability(1 << i, 1 << i))
            .collect();
        let called: Vec<_> = places
            .filter(|&i| given.map_or(probabilities[i] > 0.5, |given| given[shortlist[i]]))
            .collect();

        let mut write =
            |row: usize, probability: f64, (mean, variance): (f64, f64), others: usize| {
                figures.probability[row] = probability;
                figures.weight[row] = mean;
                figures.error[row] = variance.sqrt();
                figures.limit[row] = prior.detection_limit(variance, others);
            };
        if library.substances > WHOLE {
            for (row, &(mean, variance)) in self
                .outside
                .iter()
                .enumerate()
                .filter(|(row, _)| library.visible(*row))
            {
                let variance = variance * widening + floor;
                write(
                    row,
                    prior.lone(mean, variance, called.len()).min(UNEXAMINED),
                    (mean, variance),
                    called.len(),
                );
            }
        }
        for (place, &row) in shortlist.iter().enumerate() {
            let estimate = self.posterior.estimate(&likelihood, bits(&called), place);
            write(
                row,
                probabilities[place],
                estimate,
                called.len() - usize::from(called.contains(&place)),
            );
        }
        called
    }

    #[inline(always)]
    fn foreign(&mut self, simd: Simd, library: &References) -> Foreign {
        let (excess, mismatch) = (&mut self.scratch[0], self.fit.variance.mismatch());
        excess.fill(0.0);
        self.fit
            .add_bands(simd, library, |band| band.excess(mismatch), excess);
        let excess = &excess[library.layout.bands()];
        let bands = f64::from(simd.dot(excess, excess).sqrt());
        let ordinary = ORDINARY_MISFIT * self.fit.weights.iter().sum::<f64>();
        Foreign {
            bands,
            rest: 0.5 * (self.above_noise(simd, library, 0.0) - ordinary).max(0.0),
        }
    }

    /// The norm of the residual plus `part` of the leftover bands, less the noise and its scatter.
    #[inline(always)]
    fn above_noise(&mut self, simd: Simd, library: &References, part: f32) -> f64 {
        let ([left, counted], bands) = (&mut self.scratch, library.layout.bands());
        left.copy_from_slice(&self.fit.residual);
        self.fit
            .add_bands(simd, library, |band| part * band.height, left);
        let Variance {
            noise,
            envelope,
            spread,
            ..
        } = &self.fit.variance;
        // Where a fitted reference was not measured, nothing is known to be unexplained.
        let known = spread
            .iter()
            .zip(noise)
            .zip(envelope)
            .map(|((spread, noise), envelope)| *spread < 100.0 * (noise + envelope));
        for ((left, counted), (known, trust)) in left
            .iter_mut()
            .zip(&mut *counted)
            .zip(known.zip(&self.sample.trust))
        {
            (*left, *counted) = (*left * *left, if known { *trust } else { 0.0 });
        }
        let sum = |values: &[f32]| simd.dot(&values[bands.clone()], &counted[bands.clone()]);
        let scatter = 3.0 * (2.0 / bands.len() as f32).sqrt();
        f64::from((sum(left) - sum(noise) * (1.0 + scatter)).max(0.0).sqrt())
    }
}
