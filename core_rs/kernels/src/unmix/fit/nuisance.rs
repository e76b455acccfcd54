//! The nuisance parameters: how the instrument, the blank and each substance's bands may differ from the references.

use std::f32::consts::PI;

use super::Fit;
use crate::simd::{self, map};
use crate::unmix::candidate::Candidate;
use crate::unmix::grid::STEP;
use crate::unmix::pyramid::BLOCK;
use crate::unmix::references::References;
use crate::unmix::sample::{Drift, Measured};
use crate::unmix::system::System;
use crate::unmix::tuning as tuned;

/// Cosines along the axis in the instrument's gain.
pub const WAVES: usize = 3;
/// The shared nuisance parameters: resolution, the waves, shift and stretch.
const SHARED: usize = WAVES + 3;

/// A column of the fit whose coefficient has a prior and is not reported.
#[derive(Debug, Clone, Copy)]
pub struct Nuisance {
    pub owner: Owner,
    pub scale: f32,
    pub mean: f32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Instrument,
    /// A blank's own weight, and not a change of its spectrum.
    Weight,
    Blank,
    /// What the references share.
    Shared,
    Row(usize),
}

impl Fit {
    pub(super) fn prepare_bases(&mut self, library: &References) {
        let (pyramid, span) = (&library.pyramid, &self.sample.span);
        if self.bases_span == (span.start, span.end, pyramid.length) {
            return;
        }
        self.bases_span = (span.start, span.end, pyramid.length);
        let width = (span.len() as f32 * STEP as f32 / 1000.0).sqrt();
        for (waves, basis) in self.bases.iter_mut().enumerate().skip(1) {
            let cosine =
                |at: &f32| (PI * waves as f32 * (at - span.start as f32) / span.len() as f32).cos();
            basis.clear();
            basis.extend(
                pyramid
                    .places
                    .iter()
                    .map(|at| cosine(at) * width / (waves as f32).powf(1.5)),
            );
        }
        self.bases[0].resize(pyramid.length, 0.0);
        pyramid.unfold(
            &vec![1.0; pyramid.points / BLOCK],
            tuned::SHARPNESS,
            &mut self.bases[0],
        );
    }

    /// The mean of `values` where the substances' bands are. A change centred on it leaves their weights alone.
    fn centre(&self, library: &References, values: &[f32]) -> f32 {
        let bands = library.pyramid.bands();
        let signal = &self.signal[bands.clone()];
        simd::sum([signal, &values[bands]], |[signal, value]| {
            signal * signal * value
        }) / (simd::dot(signal, signal) + 1e-20)
    }

    /// The fitted value of a nuisance parameter.
    pub fn nuisance_value(&self, column: usize) -> f32 {
        self.system.estimate(column).0 as f32 * self.nuisance[column].scale
    }

    /// Takes the last round's small, linear changes of gain and axis into the state. True if they were not small.
    pub(super) fn adopt(&mut self, library: &References, measured: &Measured) -> bool {
        if self
            .nuisance
            .first()
            .is_none_or(|first| first.owner != Owner::Instrument)
        {
            return false;
        }
        let steps: [f32; SHARED] = std::array::from_fn(|column| self.nuisance_value(column));
        let mut log_gain = std::mem::take(&mut self.gain);
        log_gain.fill(0.0);
        for ((adopted, step), basis) in self.response.iter_mut().zip(steps).zip(&self.bases) {
            *adopted = (*adopted + step.clamp(-1.0, 1.0)).clamp(-4.0, 4.0);
            simd::axpy(*adopted, basis, &mut log_gain);
        }
        let centre = self.centre(library, &log_gain);
        // exp(x) as (1 + x/8)⁸, which vectorises.
        map(&mut log_gain, [], |log, []| {
            (1.0 + (log - centre).clamp(-3.0, 2.5) / 8.0).powi(8)
        });
        self.gain = log_gain;
        let (drift, [shift, stretch]) = (
            self.sample.drift,
            [steps[WAVES + 1], steps[WAVES + 2]].map(|step| step.clamp(-4.0, 4.0)),
        );
        let pivot = self.centre(library, &library.pyramid.places);
        let carried = drift.stretch * (pivot - drift.pivot) * STEP as f32 / 1000.0;
        let drift = Drift {
            shift: drift.shift + carried + shift,
            stretch: drift.stretch + stretch,
            pivot,
        };
        self.sample.align(&library.pyramid, measured, drift);
        shift.abs() > 0.5 || steps[..=WAVES].iter().any(|step| step.abs() > 0.2)
    }

    pub(super) fn add_instrument(&mut self, library: &References, loose: f32) {
        let (length, places) = (library.pyramid.length, &library.pyramid.places);
        let add = |fit: &mut Self, scale: f32, adopted: f32| {
            fit.nuisance.push(Nuisance {
                owner: Owner::Instrument,
                scale,
                mean: -adopted / scale,
            });
        };
        // Student's t: most samples come from the references' instrument, and those that do not are far off.
        let heavy = |prior: f32, seen: &[f32]| {
            (((prior * loose).powi(2) + simd::dot(seen, seen)) / (1.0 + 0.5 * seen.len() as f32))
                .sqrt()
        };
        for order in 0..=WAVES {
            let scale = if order == 0 {
                heavy(self.tuning.resolution, &self.response[..1])
            } else {
                heavy(self.tuning.response, &self.response[1..])
            };
            let centre = self.centre(library, &self.bases[order]);
            let inputs = [&self.signal[..], &self.bases[order], &self.roots];
            map(
                self.system.next(length),
                inputs,
                |_, [signal, basis, root]| signal * (basis - centre) * root * scale,
            );
            add(self, scale, self.response[order]);
        }
        let (pivot, drift) = (self.centre(library, places), self.sample.drift);
        let [gained, slope, _] = &mut self.scratch;
        slope.fill(0.0);
        for candidate in self
            .shortlist
            .iter()
            .chain(&self.blanks)
            .filter(|candidate| candidate.weight != 0.0)
        {
            simd::axpy(-candidate.weight, candidate.slope(), slope);
        }
        let [shift, stretch] = [
            heavy(self.tuning.shift, &[drift.shift]),
            heavy(self.tuning.stretch, &[drift.stretch]),
        ];
        map(
            self.system.next(length),
            [slope, gained],
            |_, [slope, root]| slope * root * shift,
        );
        let rate = stretch * STEP as f32 / 1000.0;
        map(
            self.system.next(length),
            [slope, gained, places],
            |_, [slope, root, place]| slope * root * (place - pivot) * rate,
        );
        add(self, shift, drift.shift);
        add(self, stretch, drift.stretch);
    }

    /// A blank has either sign, because the references hold some of it too.
    pub(super) fn add_blanks(&mut self, library: &References, varying: bool) {
        self.first_blank = self.nuisance.len();
        let mut columns = Columns {
            system: &mut self.system,
            nuisance: &mut self.nuisance,
            roots: &self.scratch[0],
            owner: Owner::Weight,
        };
        self.blanks
            .iter()
            .for_each(|blank| columns.add(&blank.shape, None, 3.0));
        columns.owner = Owner::Blank;
        let strongest = self
            .blanks
            .iter()
            .max_by(|a, b| a.weight.abs().total_cmp(&b.weight.abs()));
        if let Some(blank) = strongest.filter(|_| varying) {
            let size = blank.weight.abs() + 0.1;
            self.bases[1..].iter().for_each(|wave| {
                columns.add(&blank.shape, Some(wave), self.tuning.blank_tilt * size)
            });
            columns.add_modes(library, blank, size * self.tuning.replicates);
        }
    }

    /// In place of a blank: a substrate or a solvent that all references hold is no evidence of any one.
    pub(super) fn add_shared(&mut self, library: &References) {
        let mut columns = Columns {
            system: &mut self.system,
            nuisance: &mut self.nuisance,
            roots: &self.scratch[0],
            owner: Owner::Shared,
        };
        let scale = self.tuning.shared * self.variance.misfit();
        columns.add(&library.shared, None, scale);
    }

    /// How much more the sample has of what the references share than the fitted ones account for.
    pub fn shared(&self) -> f32 {
        let mut owners = self.nuisance.iter().map(|nuisance| nuisance.owner);
        let column = owners.position(|owner| owner == Owner::Shared);
        column.map_or(0.0, |column| self.nuisance_value(column))
    }

    /// The bands of the strongest substances may move, and vary as their replicates do.
    pub(super) fn add_own_nuisance(&mut self, library: &References, loose: f32) {
        let mut members: Vec<_> = self
            .shortlist
            .iter()
            .filter(|candidate| candidate.weight > 0.0)
            .collect();
        members.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        for member in members.into_iter().take(tuned::OWN_NUISANCE) {
            let mut columns = Columns {
                system: &mut self.system,
                nuisance: &mut self.nuisance,
                roots: &self.scratch[0],
                owner: Owner::Row(member.row),
            };
            columns.add(
                member.slope(),
                None,
                member.weight * loose * self.tuning.band_shift,
            );
            columns.add_modes(library, member, member.weight * self.tuning.replicates);
        }
    }
}

/// Adds nuisance columns that belong to one owner.
struct Columns<'a> {
    system: &'a mut System,
    nuisance: &'a mut Vec<Nuisance>,
    roots: &'a [f32],
    owner: Owner,
}

impl Columns<'_> {
    fn add(&mut self, values: &[f32], times: Option<&[f32]>, scale: f32) {
        let column = self.system.next(self.roots.len());
        match times {
            Some(times) => map(
                column,
                [values, times, self.roots],
                |_, [value, times, root]| value * times * root * scale,
            ),
            None => map(column, [values, self.roots], |_, [value, root]| {
                value * root * scale
            }),
        }
        self.nuisance.push(Nuisance {
            owner: self.owner,
            scale,
            mean: 0.0,
        });
    }

    fn add_modes(&mut self, library: &References, candidate: &Candidate, scale: f32) {
        let variation = library.rows.variation.get(&candidate.row);
        for mode in variation
            .into_iter()
            .flat_map(|own| own.modes.chunks(self.roots.len()))
            .collect::<Vec<_>>()
        {
            self.add(mode, None, scale / candidate.size);
        }
    }
}
