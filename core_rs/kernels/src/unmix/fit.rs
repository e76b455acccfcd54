//! The reweighted fit of a shortlist to one sample.

use super::Priors;
use super::freedoms::{Current, Freedoms};
use super::leftover::{Band, Finder};
use super::likelihood::Likelihood;
use super::posterior::LONGEST_SHORTLIST;
use super::references::References;
use super::sample::Sample;
use super::system::System;
use super::variance::{Misfit, Variance};
use crate::nnls::Solver;
use crate::simd::Simd;

/// The part of the mismatch by which all the bands of a block are stronger or weaker together.
const TOGETHER: f32 = 0.5;
/// The parts of the replicates' variance that count, for substances and for the blank. Most of it
/// is their noise, which the mean has lost.
const SPREAD: f32 = 0.6;
const BLANK_SPREAD: f32 = 0.1;
const BLANK_MISMATCH: f32 = 0.02;

#[derive(Debug, Default)]
pub struct Fit<'a> {
    /// Rows of the library, and their weights.
    pub shortlist: Vec<usize>,
    pub weights: Vec<f64>,
    pub blank: f32,
    pub bands: Vec<Band>,
    pub residual: Vec<f32>,
    /// The instrument's gain relative to the references'.
    pub gain: Vec<f32>,
    pub variance: Variance,
    pub likelihood: Likelihood,
    rounds: usize,
    freedoms: Freedoms<'a>,
    blank_term: Option<usize>,
    /// The weights of the freedoms, and then of the shortlist.
    all_weights: Vec<f64>,
    signal: Vec<f32>,
    slope: Vec<f32>,
    roots: [Vec<f32>; 2],
    system: System,
    solver: Solver,
    finder: Finder,
}

impl<'a> Fit<'a> {
    /// From the screen's rough weights of the rows that it chose.
    #[inline(always)]
    pub fn start(
        &mut self,
        simd: Simd,
        library: &References,
        sample: &Sample,
        chosen: &[(usize, f32)],
    ) {
        let layout = &library.layout;
        self.shortlist.clear();
        self.weights.clear();
        self.bands.clear();
        self.freedoms.reset();
        (self.blank, self.rounds) = (0.0, 0);
        self.residual.clone_from(&sample.coefficients);
        for &(row, weight) in chosen {
            simd.axpy(-weight, library.shape(row), &mut self.residual);
            if row == library.blank() {
                self.blank = weight;
            } else {
                self.shortlist.push(row);
                self.weights.push(f64::from(weight.max(0.0)));
            }
        }
        let [plain, gained] = &mut self.roots;
        for values in [
            &mut self.gain,
            &mut self.signal,
            &mut self.slope,
            plain,
            gained,
        ] {
            values.resize(layout.length, 0.0);
        }
        self.gain.fill(1.0);
        self.variance.start(Misfit {
            layout,
            residual: &self.residual,
            trust: &sample.trust,
        });
    }

    /// Puts a row on the shortlist for the next round, if there is room.
    pub fn admit(&mut self, library: &References, row: usize) {
        if library.visible(row)
            && !self.shortlist.contains(&row)
            && self.shortlist.len() < LONGEST_SHORTLIST
        {
            self.shortlist.push(row);
            self.weights.push(0.0);
        }
    }

    /// Takes the rows without weight off the shortlist.
    pub fn prune(&mut self) {
        let mut weights = self.weights.iter();
        self.shortlist
            .retain(|_| weights.next().is_some_and(|&weight| weight > 0.0));
        self.weights.retain(|&weight| weight > 0.0);
    }

    /// The rows with a weight.
    pub fn fitted(&self) -> Vec<(usize, f32)> {
        let pairs = self
            .shortlist
            .iter()
            .zip(&self.weights)
            .filter(|(_, weight)| **weight > 0.0);
        pairs.map(|(&row, &weight)| (row, weight as f32)).collect()
    }

    /// Looks for leftover bands to fit in the next round, and says whether there are new ones.
    #[inline(always)]
    pub fn find_bands(&mut self, simd: Simd, library: &References, priors: &Priors) -> bool {
        let (before, least) = (self.bands.len(), priors.leftover as f32);
        self.finder.search(
            simd,
            &library.layout,
            &self.residual,
            &self.variance.precision,
            least,
            &mut self.bands,
        );
        self.bands.len() > before
    }

    /// New variances from the last residual, and a new fit with them.
    #[inline(always)]
    pub fn round(&mut self, simd: Simd, library: &'a References, sample: &Sample, priors: &Priors) {
        let first = self.rounds == 0;
        self.rounds += 1;
        if !first {
            self.freedoms.adopt_response(
                simd,
                library,
                &self.all_weights,
                &self.variance.envelope,
                &mut self.gain,
            );
        }
        let fitted = self.fitted();
        self.sum_up(simd, library, &fitted);
        let misfit = Misfit {
            layout: &library.layout,
            residual: &self.residual,
            trust: &sample.trust,
        };
        if first {
            self.variance.guess_mismatch(simd, misfit);
        }
        self.variance.update(simd, misfit);
        self.list_freedoms(simd, library, fitted, priors, first);
        self.set_up(library, sample);
        self.solve(simd, library, sample, None);
        for (i, band) in self.bands.iter_mut().enumerate() {
            let weight =
                |term: usize| self.all_weights[term] as f32 * self.freedoms.terms[term].scale;
            band.adjust([0, 1, 2].map(|row| weight(Freedoms::band_term(i) + row)));
        }
    }

    /// The non-negative weights of the shortlist, or of some places in it, and their residual.
    #[inline(always)]
    pub fn solve(
        &mut self,
        simd: Simd,
        library: &References,
        sample: &Sample,
        places: Option<&[usize]>,
    ) {
        self.solver.solve(
            &self.likelihood.gram,
            &self.likelihood.products,
            places,
            &mut self.weights,
        );
        self.system.complete(&self.weights, &mut self.all_weights);
        let mut residual = std::mem::take(&mut self.residual);
        self.compose(simd, library, |_| true, &mut residual);
        residual
            .iter_mut()
            .zip(&sample.coefficients)
            .for_each(|(fitted, sample)| *fitted = sample - *fitted);
        self.residual = residual;
        self.blank = self.blank_term.map_or(0.0, |term| {
            self.all_weights[term] as f32 * self.freedoms.terms[term].scale
        });
    }

    /// The sum of the fitted terms whose owner is `wanted`.
    #[inline(always)]
    pub fn compose(
        &self,
        simd: Simd,
        library: &References,
        wanted: impl Fn(Option<usize>) -> bool,
        out: &mut [f32],
    ) {
        out.fill(0.0);
        for (term, (freedom, &weight)) in self
            .freedoms
            .terms
            .iter()
            .zip(&self.all_weights)
            .enumerate()
        {
            if wanted(freedom.owner) {
                simd.axpy(
                    weight as f32 * freedom.scale,
                    self.freedoms.values(library, term),
                    out,
                );
            }
        }
        for (&row, &weight) in self.shortlist.iter().zip(&self.weights) {
            if weight > 0.0 && wanted(Some(row)) {
                simd.axpy(weight as f32, library.shape(row), out);
            }
        }
        out.iter_mut()
            .zip(&self.gain)
            .for_each(|(value, gain)| *value *= gain);
    }

    /// Adds each leftover band at the height that `height` gives it.
    #[inline(always)]
    pub fn add_bands(
        &self,
        simd: Simd,
        library: &References,
        height: impl Fn(&Band) -> f32,
        out: &mut [f32],
    ) {
        for (i, band) in self.bands.iter().enumerate() {
            simd.axpy(
                height(band),
                self.freedoms.values(library, Freedoms::band_term(i)),
                out,
            );
        }
    }

    #[inline(always)]
    fn sum_up(&mut self, simd: Simd, library: &References, fitted: &[(usize, f32)]) {
        let (
            rows,
            Variance {
                envelope, spread, ..
            },
        ) = (&library.rows, &mut self.variance);
        for values in [
            &mut self.signal,
            &mut self.slope,
            &mut *envelope,
            &mut *spread,
        ] {
            values.fill(0.0);
        }
        for &(row, weight) in fitted {
            simd.axpy(weight, library.shape(row), &mut self.signal);
            simd.axpy(weight, library.row(&rows.slopes, row), &mut self.slope);
            simd.axpy(
                weight * weight,
                library.row(&library.envelopes, row),
                envelope,
            );
            simd.axpy(
                weight * weight * SPREAD,
                library.row(&rows.spreads, row),
                spread,
            );
        }
        let (blank, power) = (library.blank(), self.blank * self.blank);
        simd.axpy(
            power * BLANK_MISMATCH.powi(2),
            library.row(&library.envelopes, blank),
            spread,
        );
        simd.axpy(
            power * BLANK_SPREAD,
            library.row(&rows.spreads, blank),
            spread,
        );
        for ((envelope, spread), gain) in envelope.iter_mut().zip(spread).zip(&self.gain) {
            *envelope *= gain * gain;
            *spread *= gain * gain;
        }
        self.bands.retain(|band| band.height > 0.0);
        for band in &mut self.bands {
            let gain = library.layout.at(&self.gain, band.centre);
            (band.under, band.beside) = (0.0, 0.0);
            fitted
                .iter()
                .for_each(|&(row, weight)| band.compare(library.profile(row), weight * gain));
        }
    }

    #[inline(always)]
    fn list_freedoms(
        &mut self,
        simd: Simd,
        library: &'a References,
        fitted: Vec<(usize, f32)>,
        priors: &Priors,
        first: bool,
    ) {
        let current = Current {
            signal: &self.signal,
            slope: &self.slope,
            envelope: &self.variance.envelope,
            blank: self.blank,
            mismatch: self.variance.mismatch(),
        };
        self.freedoms
            .add_instrument(simd, library, current, priors, first);
        for band in &self.bands {
            self.freedoms.add_band(library, band);
        }
        let has_blank = library.visible(library.blank());
        self.blank_term = has_blank.then(|| self.freedoms.add_blank(library, current, priors));
        if !first {
            self.freedoms
                .add_substances(library, fitted, current, priors);
        }
    }

    #[inline(always)]
    fn set_up(&mut self, library: &References, sample: &Sample) {
        let [plain, gained] = &mut self.roots;
        for ((plain, gained), (weight, gain)) in plain
            .iter_mut()
            .zip(&mut *gained)
            .zip(self.variance.weights.iter().zip(&self.gain))
        {
            *plain = weight.sqrt();
            *gained = *plain * gain;
        }
        self.system.clear();
        for (term, freedom) in self.freedoms.terms.iter().enumerate() {
            self.system
                .push(self.freedoms.values(library, term), freedom.scale, gained);
        }
        for &row in &self.shortlist {
            self.system.push(library.shape(row), 1.0, gained);
        }
        self.system.push(&sample.coefficients, 1.0, plain);
        let error = TOGETHER * self.variance.mismatch();
        gained
            .iter_mut()
            .zip(&self.signal)
            .for_each(|(root, signal)| *root *= signal * error);
        let means: Vec<_> = self
            .freedoms
            .terms
            .iter()
            .map(|freedom| freedom.mean)
            .collect();
        self.likelihood = self.system.likelihood(&library.layout, gained, &means);
    }
}
