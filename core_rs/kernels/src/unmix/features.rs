//! What a fit shows of the sample and of each candidate, as the numbers that the scorer judges.

mod candidate;
mod sample;

use super::fit::Fit;
use super::pattern::{Hit, SHIFTS, compressed, cosine_at};
use super::posterior;
use super::pyramid::CELL;
use super::references::References;
use super::system::System;
use crate::simd::{self, map};

pub const OF_SAMPLE: usize = 27;
pub const OF_CANDIDATE: usize = 40;
/// So many of a candidate's highest bands are looked at, and of the residual's.
pub const BANDS: usize = 12;
pub const OF_BAND: usize = 10;
pub const LEFTOVERS: usize = 6;
pub const OF_LEFTOVER: usize = 6;

/// A row that is not fitted, and whose posterior log odds are lower, is not worth describing.
const HOPELESS: f32 = -4.0;
/// A sample with this cosine against a row's negative has dips where that has bands, as when a
/// sample was taken for the dark. The side lobes of dips pass for shifted bands.
const INVERTED: f32 = 0.7;

/// One row of the shortlist.
#[derive(Debug, Clone, Copy)]
pub struct Listed {
    pub row: usize,
    /// The posterior log odds that its signal is more than noise.
    pub odds: f32,
    /// Its pattern against the sample's, at the fitted shift.
    pub cosine: f32,
    /// The place on the shortlist of the one that could stand in for it, and whether the two are
    /// alike whatever the sample.
    pub rival: Option<(usize, bool)>,
}

/// A band whose first number is 0 is not there.
#[derive(Debug, Default, Clone)]
pub struct Features {
    pub sample: [f32; OF_SAMPLE],
    pub leftovers: [[f32; OF_LEFTOVER]; LEFTOVERS],
    pub shortlist: Vec<Listed>,
    /// The places on the shortlist of the candidates.
    pub places: Vec<usize>,
    /// Each starts with its weight in the fit, and ends with its posterior log odds.
    pub candidates: Vec<[f32; OF_CANDIDATE]>,
    pub bands: Vec<[[f32; OF_BAND]; BANDS]>,
}

/// Sums over the cells of the axis.
#[derive(Debug, Default)]
pub struct Work {
    own: Vec<f32>,
    partial: Vec<f32>,
    terms: Vec<f32>,
    bands: Vec<f32>,
    coarse: Vec<f32>,
    knees: Vec<f32>,
    cells: [Vec<f32>; 6],
    common: f32,
    part: System,
}

fn log(value: f32, floor: f32) -> f32 {
    (value.max(0.0) + floor).ln()
}

/// Like the logarithm for large values, of either sign, and linear near 0.
fn soft(value: f32) -> f32 {
    value.abs().ln_1p().copysign(value)
}

/// The sum of the cells about a grid point.
fn near(cells: &[f32], point: usize) -> f32 {
    let (cell, past) = (point / CELL, ((point % CELL) as f32 + 0.5) / CELL as f32);
    let at = |cell: usize| cells.get(cell).copied().unwrap_or(0.0);
    (1.0 - past) * at(cell.wrapping_sub(1)) + at(cell) + past * at(cell + 1)
}

impl Work {
    fn by_cell<const N: usize>(
        &mut self,
        library: &References,
        which: usize,
        inputs: [&[f32]; N],
        formula: impl Fn([f32; N]) -> f32,
    ) {
        map(&mut self.terms, inputs, |_, values| formula(values));
        self.cells[which].clear();
        self.cells[which].extend_from_slice(library.pyramid.by_cell(&mut self.terms));
    }

    /// The cosine of two spectra in the pyramid, with their heights above the noise compressed.
    fn likeness(&mut self, library: &References, [one, other]: [&[f32]; 2], scale: f32) -> f32 {
        let range = library.pyramid.bands();
        let (a, b) = (
            &mut self.terms[range.clone()],
            &mut self.bands[range.clone()],
        );
        let knees = &self.knees[range.clone()];
        map(a, [&one[range.clone()], knees], |_, [value, knee]| {
            compressed(value * knee)
        });
        map(b, [&other[range.clone()], knees], |_, [value, knee]| {
            compressed(value * knee * scale)
        });
        simd::dot(a, b) / (simd::dot(a, a) * simd::dot(b, b) + 1e-12).sqrt()
    }
}

const RESIDUAL: usize = 0;
const FITTED: usize = 1;
const EXPECTED: usize = 2;
const FOUND: usize = 3;
const AUDIBLE: usize = 4;
const MOVED: usize = 5;

impl Features {
    /// `hits` are the best of the whole sample, and `cosines` gives a row's at every shift.
    /// `common` is its cosine with what the references share.
    pub fn gather(
        &mut self,
        library: &References,
        fit: &mut Fit,
        hits: &[Hit],
        cosines: impl Fn(usize) -> [f32; SHIFTS],
        common: f32,
        work: &mut Work,
    ) {
        work.common = common;
        let length = library.pyramid.length;
        for each in [
            &mut work.own,
            &mut work.partial,
            &mut work.terms,
            &mut work.bands,
            &mut work.knees,
        ] {
            each.resize(length, 0.0);
        }
        fit.leftover_pattern(library);
        let precision = &fit.variance.precision;
        map(&mut work.knees, [&fit.variance.noise], |_, [noise]| {
            (4.0 * noise + 1e-5).sqrt().recip()
        });
        work.by_cell(
            library,
            RESIDUAL,
            [&fit.residual, precision],
            |[residual, precision]| residual * residual * precision,
        );
        work.by_cell(
            library,
            FITTED,
            [&fit.signal, precision],
            |[signal, precision]| signal * signal * precision,
        );
        self.describe_sample(library, fit, hits, work);
        self.describe_leftovers(library, fit, work);
        let odds = posterior::log_odds(library, fit, &mut work.part);
        self.shortlist.clear();
        self.places.clear();
        self.candidates.clear();
        self.bands.clear();
        for (place, (candidate, odds)) in fit.shortlist.iter().zip(odds).enumerate() {
            let cosines = cosines(candidate.row);
            let [least, most] =
                [f32::min, f32::max].map(|pick| cosines.into_iter().fold(0.0, pick));
            let odds = if -least > most.max(INVERTED) {
                2.0 * HOPELESS
            } else {
                odds
            };
            self.shortlist.push(Listed {
                row: candidate.row,
                odds,
                cosine: cosine_at(&cosines, fit.sample.drift.shift),
                rival: None,
            });
            if candidate.weight > 0.0 || odds > HOPELESS {
                self.places.push(place);
                self.describe_candidate(library, fit, place, hits, &cosines, work);
            }
        }
    }
}
