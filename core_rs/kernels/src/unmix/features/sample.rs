//! The features of the sample as a whole, and of the bands that its fit leaves.

use super::{EXPECTED, FOUND, Features, RESIDUAL, Work, log, near, soft};
use crate::simd::{self, map, total};
use crate::unmix::fit::Fit;
use crate::unmix::pattern::Hit;
use crate::unmix::pyramid::BLOCK_LEVEL;
use crate::unmix::references::References;

impl Features {
    pub(super) fn describe_sample(
        &mut self,
        library: &References,
        fit: &Fit,
        hits: &[Hit],
        work: &mut Work,
    ) {
        let (pyramid, variance, sample) = (&library.pyramid, &fit.variance, &fit.sample);
        let bands = pyramid.bands();
        let power = |values: &[f32], level: usize| {
            simd::dot(
                &values[pyramid.levels[level].clone()],
                &values[pyramid.levels[level].clone()],
            )
        };
        let noise = simd::dot(&variance.noise[bands.clone()], &sample.trust[bands.clone()]);
        let mut fitted = std::mem::take(&mut work.partial);
        map(
            &mut fitted,
            [&sample.coefficients, &fit.residual],
            |_, [value, residual]| value - residual,
        );
        let likeness = work.likeness(library, [&sample.coefficients, &fitted], 1.0);
        work.partial = fitted;
        let count = total(&sample.trust).max(1.0);
        let surprise = simd::sum(
            [&fit.residual, &variance.precision],
            |[residual, precision]| residual * residual * precision,
        ) / count;
        let inputs = [
            &fit.residual,
            &variance.noise,
            &variance.spread,
            &variance.power,
        ]
        .map(|values| &values[bands.clone()]);
        // Where the fitted bands are: the residual against what noise and replicates alone would leave.
        let on_bands =
            simd::sum(inputs, |[_, noise, _, power]| power / (power + 9.0 * noise)) + 1e-3;
        let excess = simd::sum(inputs, |[residual, noise, spread, power]| {
            power / (power + 9.0 * noise) * (residual * residual / (noise + spread)).min(1e3)
        });
        let shared = &library.shared[bands.clone()];
        // Bands point up, while noise and fringes point both ways.
        let values = [&sample.coefficients[bands.clone()]];
        let skew = simd::sum(values, |[x]| x * x * x) / simd::sum(values, |[x]| (x * x * x).abs());
        // The part of the residual that other heights of the fitted bands would explain.
        let (left, signal) = (&fit.residual[..], &fit.signal[..]);
        work.by_cell(library, FOUND, [left, signal], |[left, signal]| {
            left * signal
        });
        work.by_cell(library, EXPECTED, [signal], |[signal]| signal * signal);
        let cells = [&work.cells[FOUND][..], &work.cells[EXPECTED]];
        let heights = simd::sum(cells, |[product, power]| product * product / (power + 1e-3))
            / (simd::dot(&left[bands.clone()], &left[bands.clone()]) + 1e-12);
        let members: f32 = fit.members().map(|member| member.weight).sum();
        self.sample = [
            log(variance.misfit(), 0.0),
            soft(10.0 * fit.shared() * simd::dot(shared, shared).sqrt()),
            0.5 * log(variance.misfits[1], 0.0),
            0.5 * log(variance.misfits[3], 0.0),
            0.5 * log(noise, 1e-5),
            log(variance.levels[1] / variance.levels[0], 0.1),
            log(variance.levels[3] / variance.levels[1], 0.1),
            soft(3.0 * fit.blanks.iter().map(|blank| blank.weight).sum::<f32>()),
            f32::from(!fit.blanks.is_empty()),
            log(fit.members().count() as f32, 1.0),
            log(members, 0.1),
            log(library.forms().min(2000) as f32, 0.0),
            log(sample.drift.shift.abs(), 1.0),
            log(sample.drift.stretch.abs(), 1.0),
            fit.response[0],
            log(
                simd::dot(&fit.response[1..], &fit.response[1..]).sqrt(),
                0.05,
            ),
            log(fit.above_noise(library), 0.03),
            log(surprise, 0.3),
            log(excess / on_bands, 0.3),
            log(1.0 - likeness, 0.003),
            log(1.0 - hits.first().map_or(0.0, |hit| hit.score), 0.02),
            0.5 * log(
                power(&sample.coefficients, 1) / (power(&sample.coefficients, 3) + 1e-6),
                0.01,
            ),
            log(on_bands, 1.0),
            log(sample.span.len() as f32, 0.0),
            work.common,
            skew,
            heights.min(1.0),
        ];
    }

    pub(super) fn describe_leftovers(&mut self, library: &References, fit: &Fit, work: &mut Work) {
        let pyramid = &library.pyramid;
        pyramid.inverse(
            &fit.residual,
            BLOCK_LEVEL,
            &mut work.bands,
            &mut work.coarse,
        );
        pyramid.inverse(
            &fit.signal,
            BLOCK_LEVEL,
            &mut work.partial,
            &mut work.coarse,
        );
        pyramid.inverse(
            &fit.sample.coefficients,
            BLOCK_LEVEL,
            &mut work.own,
            &mut work.coarse,
        );
        let (left, fitted, span) = (&work.bands, &work.partial, &fit.sample.span);
        let highest = work.own[span.clone()]
            .iter()
            .fold(1e-6, |most: f32, &value| most.max(value));
        let peaks = fit.leftover.peaks();
        for (out, (point, height)) in self.leftovers.iter_mut().zip(peaks) {
            let place = usize::from(point);
            let around = place.saturating_sub(3)..(place + 4).min(pyramid.points);
            let beside = fitted[around]
                .iter()
                .fold(0.0, |most: f32, &value| most.max(value));
            let inside = (place + 1)
                .saturating_sub(span.start)
                .min(span.end.saturating_sub(place));
            *out = [
                height.ln_1p(),
                log(left[place] / highest, 0.01),
                log(near(&work.cells[RESIDUAL], place), 4.0),
                log(beside / (left[place].abs() + 1e-9), 0.1).min(4.0),
                (fit.residual[place.div_ceil(2)] / (left[place].abs() + 1e-9)).clamp(-1.0, 1.0),
                log(inside.min(20) as f32, 1.0),
            ];
        }
    }
}
