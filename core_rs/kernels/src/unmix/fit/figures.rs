//! Figures that are read off a fit.

use super::Fit;
use crate::simd::{self, map, total};
use crate::unmix::pattern::{compressed, shift_prior};
use crate::unmix::pyramid::{BLOCK_LEVEL, CELL};
use crate::unmix::references::References;
use crate::unmix::tuning as tuned;
use crate::unmix::variance::typical_power;

const MOST_LOG_GAIN: f32 = 2.0;

impl Fit {
    /// The cosine of the sample and its fit with their heights compressed, less for the shift that it took.
    pub fn agreement(&mut self, library: &References) -> f32 {
        let bands = library.pyramid.bands();
        let [seen, fitted, _] = self.scratch.each_mut().map(|each| &mut each[bands.clone()]);
        let (values, residual) = (
            &self.sample.coefficients[bands.clone()],
            &self.residual[bands],
        );
        let knee = (4.0 * self.variance.levels[1] + 1e-4).sqrt().recip();
        map(seen, [values], |_, [value]| compressed(value * knee));
        map(fitted, [values, residual], |_, [value, residual]| {
            compressed((value - residual) * knee)
        });
        let norms = (simd::dot(seen, seen) * simd::dot(fitted, fitted) + 1e-12).sqrt();
        simd::dot(seen, fitted) / norms * shift_prior(self.sample.drift.shift)
    }

    /// The residual on the grid, in standard errors at the scale of bands.
    pub fn leftover_pattern(&mut self, library: &References) {
        let (pyramid, [weighted, bands, coarse]) = (&library.pyramid, &mut self.scratch);
        let (noise, variance) = (self.variance.levels[2], &self.variance);
        map(
            weighted,
            [&self.residual, &variance.precision],
            |_, [residual, precision]| residual * (precision * noise).sqrt().min(1.0),
        );
        pyramid.inverse(weighted, BLOCK_LEVEL, bands, coarse);
        self.leftover
            .of_bands(&bands[..pyramid.points], &self.sample.span);
        coarse.resize(pyramid.length, 0.0);
    }

    /// Takes out of the residual what other heights, widths and places of the bands of the `called`
    /// rows explain, band by band and as far as a more than usual misfit allows. False if it allows none.
    pub fn refit_bands(&mut self, library: &References, called: &[usize]) -> bool {
        let (pyramid, misfit) = (
            &library.pyramid,
            self.variance.misfit() - tuned::USUAL_MISFIT,
        );
        if misfit <= 0.0 || called.is_empty() {
            return false;
        }
        let [mut heights, mut slopes] = [(); 2].map(|()| vec![0.0; pyramid.length]);
        for one in self
            .shortlist
            .iter_mut()
            .filter(|one| called.contains(&one.row))
        {
            one.prepare_slope(library, &self.sample, &mut self.work);
            simd::axpy(one.weight, &one.shape, &mut heights);
            simd::axpy(one.weight, one.slope(), &mut slopes);
        }
        let mut widths = self.bases[0].clone();
        map(&mut widths, [&heights], |sharpness, [height]| {
            sharpness * height
        });
        let [log_gain, shift] = tuned::BAND_CHANGE.map(|change| change * misfit);
        let gains = [(-log_gain).exp_m1(), log_gain.exp_m1()];
        for (mut basis, [least, most]) in
            [(heights, gains), (slopes, [-shift, shift]), (widths, gains)]
        {
            let [_, product, power] = &mut self.scratch;
            map(&mut basis, [&self.gain], |value, [gain]| value * gain);
            map(product, [&basis, &self.residual], |_, [own, left]| {
                own * left
            });
            map(power, [&basis], |_, [own]| own * own);
            let (product, power) = (pyramid.by_cell(product), pyramid.by_cell(power));
            // Each cell with its neighbours.
            let mut changes = vec![0.0; power.len()];
            let inputs = [
                product,
                &product[1..],
                &product[2..],
                power,
                &power[1..],
                &power[2..],
            ];
            map(
                &mut changes[1..power.len() - 1],
                inputs,
                |_, [a, b, c, d, e, f]| ((a + b + c) / (d + e + f + 1e-12)).max(least).min(most),
            );
            for place in pyramid.bands() {
                self.residual[place] -=
                    changes[pyramid.places[place] as usize / CELL] * basis[place];
            }
        }
        true
    }

    /// The norm of the residual's bands, less the noise and its scatter, where every fitted reference was measured.
    pub fn above_noise(&self, library: &References) -> f32 {
        let (pyramid, variance, trust) = (&library.pyramid, &self.variance, &self.sample.trust);
        let count = total(&trust[pyramid.bands()]).max(1.0);
        let scatter = 1.0 + 3.0 * (2.0 * self.tuning.redundancy / count).sqrt();
        // Not the fit's own noise, which foreign bands raise. Noise does not grow from one level to the next.
        let (mut noise, mut excess) = (f32::MAX, 0.0);
        let typical = typical_power(pyramid, &self.residual, trust);
        for (level, typical) in pyramid.levels.iter().zip(typical).take(BLOCK_LEVEL).skip(1) {
            noise = noise.min(scatter * typical);
            let inputs = [
                &self.residual,
                &variance.noise,
                &variance.power,
                &variance.spread,
                trust,
            ];
            excess += simd::sum(
                inputs.map(|values| &values[level.clone()]),
                |[left, own, power, spread, trust]| {
                    if spread < 100.0 * (own + power) {
                        trust * (left * left - noise)
                    } else {
                        0.0
                    }
                },
            );
        }
        excess.max(0.0).sqrt()
    }

    /// The full width in cm⁻¹ of the Gaussian that takes the references' bands to the sample's, below 0 if
    /// those are sharper; and the factor on the weights that makes them follow the bands' areas.
    pub fn broadening(&mut self, library: &References) -> (f32, f32) {
        let (pyramid, [plain, seen, _]) = (&library.pyramid, &mut self.scratch);
        plain.fill(0.0);
        for member in self.shortlist.iter().filter(|one| one.weight > 0.0) {
            simd::axpy(member.weight, &member.shape, plain);
        }
        map(
            seen,
            [&self.sample.coefficients, &self.background],
            |_, [value, blank]| value - blank,
        );
        // A level's log gain, and its variance.
        let gain = |level: usize| {
            let [plain, seen] =
                [&plain, &seen].map(|values| &values[pyramid.levels[level].clone()]);
            let (power, product) = (simd::dot(plain, plain) + 1e-12, simd::dot(plain, seen));
            let noise = self.tuning.redundancy * self.variance.levels[level];
            ((product / power).max(0.01).ln(), noise / power)
        };
        let (fine, coarse) = (gain(1), gain(3));
        let lost = coarse.0 - fine.0;
        let seen = lost * lost > 9.0 * (fine.1 + coarse.1) + tuned::USUAL_MISFIT.powi(2) / 4.0;
        let lost = lost * f32::from(seen);
        // Bands also change width a little with concentration, and then area is no better a measure than height.
        let trust = lost.powi(4) / (lost.powi(4) + tuned::LARGE_BROADENING.powi(4));
        let width = tuned::BROADENING * lost.abs().sqrt().copysign(lost);
        // Gains far from 1 show that the fit has next to nothing to measure.
        let measurable = fine.0.abs().max(coarse.0.abs()) < MOST_LOG_GAIN;
        if measurable {
            (width, (trust * coarse.0).exp())
        } else {
            (0.0, 1.0)
        }
    }
}
