//! The library as the search and the fit use it. A row is one form of a substance, or a blank.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use super::grid::Cover;
use super::pattern::{self, Hit, PEAKS, Pattern, REACH};
use super::pyramid::{LEVELS, Pyramid};
use crate::error::Result;
use crate::simd::map;
use crate::{ensure, pool, vectorized};

/// So many references are compared in full; the rest of a library is only sifted by its peaks.
const COMPARED: usize = 48;
/// A reference with less of its peaks' power in a sample's range is not looked for.
const IN_RANGE: f32 = 0.03;
const NEIGHBOURS: usize = 2;
const MAIN_BANDS: usize = 5;
/// About so many rows tell what the references share.
const POLLED: usize = 32;

/// How the replicates of one row differ, in the pyramid.
#[derive(Debug, Default)]
pub struct Variation {
    pub replicates: usize,
    /// Principal components at one standard deviation, one after another.
    pub modes: Vec<f32>,
    /// The variance that they leave.
    pub spread: Vec<f32>,
}

#[derive(Debug, Default)]
pub struct Rows {
    /// The mean spectra on the grid, less the blank that they hold.
    pub profiles: Vec<f32>,
    pub covers: Vec<Cover>,
    /// The variance of each profile's noise in each level.
    pub noise: Vec<[f32; LEVELS]>,
    /// The norm of each row's bands as it was measured.
    pub sizes: Vec<f64>,
    /// Ascending. Rows of one group are alternatives: at most one is fitted. The blanks come last, and have none.
    pub groups: Vec<usize>,
    pub variation: HashMap<usize, Variation>,
}

#[derive(Debug)]
pub struct References {
    pub pyramid: Pyramid,
    pub rows: Rows,
    /// Where the last reference ends, in grid points.
    pub end: usize,
    patterns: Vec<f32>,
    /// The pattern that most references share: a substrate or a solvent, or the skeleton of close relatives.
    pub common: Vec<f32>,
    /// The same in the pyramid, where each row has a norm of 1.
    pub shared: Vec<f32>,
    /// At each point, the share of the rows that have one of their main bands there.
    pub crowding: Vec<f32>,
    pub peaks: Vec<[(u16, f32); PEAKS]>,
    neighbours: Vec<OnceLock<Vec<usize>>>,
}

impl References {
    pub fn new(pyramid: &Pyramid, mut rows: Rows) -> Result<Self> {
        let (count, points, length) = (rows.covers.len(), pyramid.points, pyramid.length);
        ensure!(
            rows.profiles.len() == count * points
                && rows.noise.len() == count
                && rows.sizes.len() == count
                && rows.groups.len() <= count
                && points <= usize::from(u16::MAX)
                && rows
                    .covers
                    .iter()
                    .all(|cover| cover.span.start <= cover.span.end && cover.span.end <= points)
                && rows
                    .variation
                    .values()
                    .all(|own| own.spread.len() == length && own.modes.len() % length == 0),
            Input,
            "the references' tables do not fit each other"
        );
        let (finest, pyramid) = (pyramid.levels[0].end, pyramid.without_finest());
        for own in rows.variation.values_mut() {
            let coarser = |values: &[f32]| {
                let mut values = values[finest..].to_vec();
                values.resize(pyramid.length, 0.0);
                values
            };
            own.modes = own.modes.chunks(length).flat_map(coarser).collect();
            own.spread = coarser(&own.spread);
        }
        let mut patterns = vec![0.0; count * points];
        let each = rows
            .profiles
            .chunks(points)
            .zip(&rows.covers)
            .zip(patterns.chunks_mut(points));
        let peaks = pool::map(
            each,
            100 * count * points,
            Pattern::default,
            |pattern, ((profile, cover), out)| {
                pattern.of_profile(profile, &cover.span);
                out.copy_from_slice(pattern.values());
                pattern.peaks()
            },
        );
        let end = rows
            .covers
            .iter()
            .map(|cover| cover.span.end)
            .max()
            .unwrap_or(0);
        let polled = || (0..rows.groups.len()).step_by(1 + rows.groups.len() / POLLED);
        let shape = |row: usize| {
            let (mut shape, cover) = (vec![0.0; pyramid.length], &rows.covers[row]);
            pyramid.forward(
                &rows.profiles[row * points..][..points],
                &mut shape,
                &mut Vec::new(),
            );
            pyramid.clear_unmeasured(&cover.span, &cover.gaps, &mut shape);
            shape
        };
        let pattern = |row: usize| patterns[row * points..][..points].to_vec();
        Ok(Self {
            end,
            common: common(&polled().map(pattern).collect::<Vec<_>>(), points),
            shared: common(&polled().map(shape).collect::<Vec<_>>(), pyramid.length),
            crowding: crowding(&peaks[..rows.groups.len()], points),
            pyramid,
            rows,
            patterns,
            peaks,
            neighbours: vec![OnceLock::new(); count],
        })
    }

    /// How many rows are no blanks.
    pub fn forms(&self) -> usize {
        self.rows.groups.len()
    }

    /// The first row of a group.
    pub fn main_form(&self, group: usize) -> Option<usize> {
        let row = self.rows.groups.partition_point(|&other| other < group);
        (self.rows.groups.get(row) == Some(&group)).then_some(row)
    }

    pub fn blanks(&self) -> Range<usize> {
        self.forms()..self.rows.covers.len()
    }

    pub fn profile(&self, row: usize) -> &[f32] {
        &self.rows.profiles[row * self.pyramid.points..][..self.pyramid.points]
    }

    pub fn pattern(&self, row: usize) -> &[f32] {
        &self.patterns[row * self.pyramid.points..][..self.pyramid.points]
    }

    /// The part of the power of a row's peaks that lies in a span. Their heights are square roots.
    pub fn in_range(&self, row: usize, span: &Range<usize>) -> f32 {
        let power = |inside: bool| -> f32 {
            let peaks = self.peaks[row]
                .iter()
                .filter(|(place, _)| span.contains(&usize::from(*place)) == inside);
            peaks.map(|(_, height)| height.powi(4)).sum()
        };
        power(true) / (power(true) + power(false) + 1e-12)
    }

    pub fn visible(&self, row: usize, span: &Range<usize>) -> bool {
        self.in_range(row, span) >= IN_RANGE
    }

    /// The rows worth comparing in full with a pattern that may be `shifted`: at least `wanted`, if there are so many.
    pub fn sifted(&self, pattern: &Pattern, shifted: bool, wanted: usize) -> Vec<usize> {
        let most = COMPARED.max(wanted);
        if self.forms() <= most {
            return (0..self.forms())
                .filter(|&row| self.visible(row, &pattern.span))
                .collect();
        }
        let weights = std::array::from_fn(|lag| match shifted {
            true => pattern::shift_prior(pattern::shift_of(lag as f32)),
            false => f32::from(lag == REACH),
        });
        let mut best: Vec<(f32, usize)> = Vec::with_capacity(4 * most);
        let mut least = 0.0;
        let cut = |best: &mut Vec<(f32, usize)>| {
            let least = best
                .select_nth_unstable_by(most - 1, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)))
                .1
                .0;
            best.truncate(most);
            least
        };
        vectorized!(
            |_| for (row, peaks) in self.peaks[..self.forms()].iter().enumerate() {
                let score = pattern.sift(peaks, &weights);
                if score > least && self.visible(row, &pattern.span) {
                    best.push((score, row));
                    if best.len() == 4 * most {
                        least = cut(&mut best);
                    }
                }
            }
        );
        if best.len() > most {
            cut(&mut best);
        }
        best.into_iter().map(|(_, row)| row).collect()
    }

    /// The rows most like a pattern as it lies, best first.
    pub fn nearest(&self, pattern: &Pattern) -> Vec<Hit> {
        let hit = |row: usize| Hit {
            row,
            score: pattern.likeness(self.pattern(row), &self.rows.covers[row].span),
            shift: 0.0,
        };
        let mut hits: Vec<_> = self
            .sifted(pattern, false, 0)
            .into_iter()
            .map(hit)
            .collect();
        hits.sort_by(|a, b| b.score.total_cmp(&a.score));
        hits
    }

    /// The other rows most like one, which are judged whenever it is fitted.
    pub fn neighbours(&self, row: usize) -> &[usize] {
        self.neighbours[row].get_or_init(|| {
            let mut pattern = Pattern::default();
            pattern.of_profile(self.profile(row), &self.rows.covers[row].span);
            let others = self
                .nearest(&pattern)
                .into_iter()
                .filter(|hit| hit.row != row);
            others.take(NEIGHBOURS).map(|hit| hit.row).collect()
        })
    }
}

/// At each point, what three quarters of the rows have at least, of the same sign.
fn common(rows: &[Vec<f32>], points: usize) -> Vec<f32> {
    let at = |point: usize| {
        let mut values: Vec<_> = rows.iter().map(|row| row[point]).collect();
        values.sort_by(f32::total_cmp);
        let spared = values.len() / 4;
        values[spared].max(0.0) + values[values.len() - 1 - spared].min(0.0)
    };
    (0..points)
        .map(|point| if rows.len() > 1 { at(point) } else { 0.0 })
        .collect()
}

fn crowding(peaks: &[[(u16, f32); PEAKS]], points: usize) -> Vec<f32> {
    let mut shares = vec![0.0; points + 2];
    for own in peaks {
        for &(place, height) in &own[..MAIN_BANDS] {
            let share = height / (own[0].1 + 1e-12) / peaks.len() as f32;
            map(&mut shares[usize::from(place)..][..3], [], |sum, []| {
                sum + share
            });
        }
    }
    shares.split_off(1)
}
