//! The features of one candidate, and of each of its highest bands.

use super::{
    AUDIBLE, EXPECTED, FOUND, Features, Listed, MOVED, OF_BAND, RESIDUAL, Work, log, near, soft,
};
use crate::simd::{self, map, total};
use crate::unmix::candidate::Candidate;
use crate::unmix::fit::{Fit, Owner};
use crate::unmix::grid::STEP;
use crate::unmix::pattern::{self, Hit, SHIFTS};
use crate::unmix::pyramid::LEVELS;
use crate::unmix::references::References;

/// Two rows fit about equally well if their z² differ by less.
const CLOSE: f32 = 6.0;
/// Two rows with a higher cosine may share one signal between them.
const TWIN: f32 = 0.995;

impl Features {
    pub(super) fn describe_candidate(
        &mut self,
        library: &References,
        fit: &Fit,
        place: usize,
        hits: &[Hit],
        cosines: &[f32; SHIFTS],
        work: &mut Work,
    ) {
        let (pyramid, variance, system) = (&library.pyramid, &fit.variance, &fit.system);
        let (candidate, column) = (&fit.shortlist[place], fit.column(place));
        let (row, precision) = (candidate.row, &variance.precision[..]);
        let (mean, spread) = system.estimate(column);
        let (mean, error) = (mean as f32, spread.sqrt() as f32);
        // One that is not fitted is judged as if it were just large enough to be seen.
        let weight = if candidate.weight > 0.0 {
            candidate.weight
        } else {
            mean.max(error).min(1.0)
        };
        let (mut own, mut partial) = (
            std::mem::take(&mut work.own),
            std::mem::take(&mut work.partial),
        );
        map(
            &mut own,
            [&candidate.shape, &fit.gain],
            |_, [value, gain]| value * gain * weight,
        );
        let fitted = f32::from(candidate.weight > 0.0);
        map(&mut partial, [&fit.residual, &own], |_, [residual, own]| {
            residual + fitted * own
        });
        work.by_cell(library, EXPECTED, [&own, precision], |[own, precision]| {
            own * own * precision
        });
        work.by_cell(
            library,
            FOUND,
            [&own, &partial, precision],
            |[own, seen, precision]| own * seen * precision,
        );
        let knees = std::mem::take(&mut work.knees);
        work.by_cell(library, AUDIBLE, [&own, &knees], |[own, knee]| {
            4.0 * (own * knee).powi(2)
        });
        work.knees = knees;
        work.by_cell(
            library,
            MOVED,
            [&own, &fit.signal, precision],
            |[own, all, precision]| (all - fitted * own).powi(2) * precision,
        );
        let likeness = work.likeness(library, [&partial, &own], 1.0);
        let alone = work.likeness(library, [&fit.sample.coefficients, &own], weight.recip());
        let (expected, found, residual) = (
            &work.cells[EXPECTED],
            &work.cells[FOUND],
            &work.cells[RESIDUAL],
        );
        let (evidence, support) = (total(expected) + 1e-9, total(found));
        let on_own = simd::sum([expected, residual], |[expected, residual]| {
            expected * residual
        }) / evidence;
        let cells = evidence.powi(2) / (simd::dot(expected, expected) + 1e-18);
        let best = found
            .windows(3)
            .fold(0.0, |most: f32, y| most.max(y[0] + y[1] + y[2]));
        let power = |level: usize| {
            simd::dot(
                &candidate.shape[pyramid.levels[level].clone()],
                &candidate.shape[pyramid.levels[level].clone()],
            )
        };

        // Sharp bands that are missing can hide behind a broad background that is there.
        let scales = [1..2, 2..3, 3..4, 4..LEVELS].map(|levels| {
            let range = pyramid.levels[levels.start].start..pyramid.levels[levels.end - 1].end;
            let [own, seen, precision] =
                [&own[..], &partial, precision].map(|values| &values[range.clone()]);
            let [expected, found] = [own, seen].map(|other| {
                simd::sum([own, other, precision], |[a, b, precision]| {
                    a * b * precision
                })
            });
            [
                soft(found / (expected + 1e-9).sqrt()),
                soft((found - expected) / (expected + 1e-9).sqrt()),
            ]
        });
        let cosine_with = |other: &Candidate| {
            simd::dot(
                &candidate.shape[pyramid.bands()],
                &other.shape[pyramid.bands()],
            )
        };
        let (rival, lead) = rival(library, fit, place);
        let hit = pattern::best_hit(row, cosines, f32::MAX);
        let groups = &library.rows.groups;
        let other = hits
            .iter()
            .find(|other| groups.get(other.row) != Some(&groups[row]))
            .map_or(0.0, |other| other.score);
        let nuisance = fit
            .nuisance
            .iter()
            .position(|nuisance| nuisance.owner == Owner::Row(row));
        let own_shift = nuisance.map_or(0.0, |column| fit.nuisance_value(column) / weight);
        let variation = library.rows.variation.get(&row);
        let scatter = variation.map_or(0.0, |own| {
            total(&own.spread[pyramid.bands()]) + simd::dot(&own.modes, &own.modes)
        });
        let largest = fit
            .members()
            .fold(weight, |most, member| most.max(member.weight));
        let cover = &library.rows.covers[row].span;
        let mut covered = std::mem::take(&mut work.terms);
        covered.copy_from_slice(&fit.sample.coefficients);
        pyramid.clear_unmeasured(cover, &[], &mut covered);
        let [pattern, common] =
            [library.pattern(row), &library.common].map(|values| &values[fit.sample.span.clone()]);
        let shared = simd::dot(pattern, common)
            / (simd::dot(pattern, pattern) * simd::dot(common, common) + 1e-12).sqrt();
        let Listed { cosine, odds, .. } = self.shortlist[place];
        self.candidates.push([
            (weight * fitted).min(1.5),
            fitted,
            soft(mean / error),
            log(mean, 0.003),
            log(error, 0.001),
            log(mean / largest, 0.01),
            log(system.novelty(column) as f32, 0.003),
            soft(lead),
            soft(support / evidence.sqrt()),
            soft((support - best) / evidence.sqrt()),
            0.5 * log(total(&work.cells[AUDIBLE]), 1.0),
            log(cells, 1.0),
            log(on_own, 2.0),
            log(1.0 - likeness, 0.01),
            log(1.0 - alone, 0.01),
            log(1.0 - hit.score, 0.02),
            log(1.0 - cosine, 0.02),
            log(1.0 - shared, 0.02),
            // The partial correlation, given what the references share.
            ((cosine - shared * work.common)
                / ((1.01 - shared * shared) * (1.01 - work.common * work.common).max(0.01)).sqrt())
            .clamp(-1.0, 1.0),
            log((hit.shift - fit.sample.drift.shift).abs(), 1.0),
            soft(10.0 * (hit.score - other)),
            fit.leftover.likeness(library.pattern(row), cover),
            log(own_shift.abs() / STEP as f32, 0.1),
            log(
                variation.map_or(1, |own| own.replicates.min(40)) as f32,
                0.0,
            ),
            0.5 * log(scatter / candidate.size.powi(2), 1e-4),
            0.5 * log(
                library.rows.noise[row][1] * pyramid.bands().len() as f32 / candidate.size.powi(2),
                1e-4,
            ),
            0.5 * log(power(1) / (power(3) + 1e-6), 0.01),
            library.in_range(row, &fit.sample.span),
            simd::dot(&covered[pyramid.bands()], &covered[pyramid.bands()]),
            log(
                simd::dot(expected, &work.cells[MOVED]) / (simd::dot(expected, expected) + 1e-18),
                0.1,
            )
            .min(8.0),
            log(
                1.0 - rival.map_or(0.0, |other| cosine_with(&fit.shortlist[other])),
                0.003,
            ),
            scales[0][0],
            scales[0][1],
            scales[1][0],
            scales[1][1],
            scales[2][0],
            scales[2][1],
            scales[3][0],
            scales[3][1],
            odds,
        ]);
        let twin = || {
            let mut others = fit.shortlist.iter();
            others.position(|other| groups[other.row] != groups[row] && cosine_with(other) > TWIN)
        };
        let close = rival.filter(|_| lead < CLOSE).map(|other| (other, false));
        self.shortlist[place].rival = twin().map(|other| (other, true)).or(close);
        let mut peaks = library.peaks[row].iter().filter(|(point, height)| {
            *height > 0.0 && fit.sample.span.contains(&usize::from(*point))
        });
        let highest = peaks.clone().next().map_or(1.0, |peak| peak.1);
        self.bands.push(std::array::from_fn(|_| {
            peaks.next().map_or([0.0; OF_BAND], |&(point, height)| {
                let [left, _, expected, found, audible, others] = work
                    .cells
                    .each_ref()
                    .map(|cells| near(cells, usize::from(point)));
                // The power of what the other references leave here.
                let seen = left + fitted * (2.0 * found - expected);
                [
                    height / highest,
                    0.5 * log(expected, 0.5),
                    0.5 * log(audible, 0.5),
                    soft((found + 0.5) / (expected + 0.5)),
                    soft(found / (expected + 1e-9).sqrt()),
                    (found / (expected * seen + 1e-9).sqrt()).clamp(-1.0, 1.0),
                    log(left, 4.0),
                    log(library.crowding[usize::from(point)], 0.02),
                    (library.common[usize::from(point)] / height).clamp(0.0, 1.5),
                    0.5 * log(others / (expected + 1e-9), 0.1).min(8.0),
                ]
            })
        }));
        (work.own, work.partial, work.terms) = (own, partial, covered);
    }
}

/// The place of the row that could best be swapped with one, and by how much z² the fit prefers that one.
fn rival(library: &References, fit: &Fit, place: usize) -> (Option<usize>, f32) {
    let (system, column) = (&fit.system, fit.column(place));
    let group = |place: usize| library.rows.groups[fit.shortlist[place].row];
    let square = |z: f64| z.max(0.0).powi(2);
    let others = (0..fit.shortlist.len()).filter(|&other| {
        group(other) != group(place)
            && system.is_fitted(fit.column(other)) != system.is_fitted(column)
    });
    let leads = others.map(|other| {
        let theirs = fit.column(other);
        let lead = match system.is_fitted(column) {
            true => square(system.z(column)) - square(system.z_in_place_of(theirs, column)),
            false => square(system.z(theirs)) - square(system.z_in_place_of(column, theirs)),
        };
        (Some(other), lead as f32)
    });
    let alone = (None, square(system.z(column)) as f32);
    leads.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or(alone)
}
