//! Damage that is told by its sudden edges, against the spectrum's own noise.
//!
//! Each test looks only at the lowest or the highest point unless that one is damaged, so sound spectra cost little.

use std::ops::Range;

use super::{Intensity, SINGLE, runs};

/// So many points give the noise and the floor closely enough.
const SAMPLED: usize = 48;
/// In second differences of the noise, about 1.6 standard deviations each: a step that noise never makes.
const CLEAR: f64 = 8.0;
/// Of a dropout's depth, the part that it falls within one point. A dip of two points' width has less.
const SUDDEN: f64 = 0.75;
/// More than this part of a spectrum is its baseline, cut off at a threshold.
const MOST_DROPPED: f64 = 0.25;
/// Of the usual second difference. Noise stays under it at four points in a row once in a million.
const STRAIGHT: f64 = 0.05;
const SHORTEST_STRAIGHT: usize = 6;
/// Of the span: the least fall beside a clipped band, and the least noise that is more than rounding.
const SHOULDER: f64 = 0.03;
const ROUNDING: f64 = 2e-4;

pub struct Edges<'a, T> {
    row: &'a [T],
    bottom: f64,
    top: f64,
    /// The median size of the second differences.
    bend: f64,
    /// The level that nine tenths of the points above `bottom` reach.
    floor: f64,
}

impl<'a, T: Intensity> Edges<'a, T> {
    pub fn of(row: &'a [T], (bottom, top): (f64, f64)) -> Option<Self> {
        let inner = row.len().checked_sub(2).filter(|&inner| inner >= SAMPLED)?;
        let (mut bends, mut levels, mut count) = ([0.0; SAMPLED], [0.0; SAMPLED], 0);
        for sample in 0..SAMPLED {
            let at = sample * inner / SAMPLED;
            let [a, b, c]: [f64; 3] = std::array::from_fn(|i| row[at + i].into());
            if a > bottom && b > bottom && c > bottom {
                (bends[count], levels[count]) = ((a - 2.0 * b + c).abs(), b);
                count += 1;
            }
        }
        let nth = |values: &mut [f64], n| *values.select_nth_unstable_by(n, f64::total_cmp).1;
        (2 * count > SAMPLED).then(|| Self {
            row,
            bottom,
            top,
            bend: nth(&mut bends[..count], count / 2),
            floor: nth(&mut levels[..count], count / 10),
        })
    }

    fn at(&self, index: usize) -> Option<f64> {
        self.row.get(index).map(|&value| value.into())
    }

    fn place_of(&self, value: f64) -> usize {
        let found = self.row.iter().position(|&own| own.into() == value);
        found.unwrap_or(0)
    }

    /// Dead pixels, fillers such as −9999, and counts that overflowed: points that fall below all others at once.
    pub fn dropouts(&self) -> Vec<Range<usize>> {
        let depth = self.floor - self.bottom;
        // The lowest step of a rounded, noise-free spectrum is no dropout.
        let rounded =
            self.bend < SINGLE * self.floor.abs() && depth < SHOULDER * (self.top - self.bottom);
        if self.bend == 0.0 || rounded || depth < CLEAR * self.bend {
            return Vec::new();
        }
        let low = |value: f64| value < self.bottom + depth / 2.0;
        let is_sudden = |run: &Range<usize>| {
            // The rise over one point and over two, on each side.
            let rises = [(run.start, -1), (run.end - 1, 1)].map(|(edge, way): (usize, isize)| {
                [way, 2 * way]
                    .map(|by| Some(self.at(edge.wrapping_add_signed(by))? - self.at(edge)?))
            });
            // At an end only a filler counts, since a filter's edge is as steep.
            let filler = || run.len() > 1 && run.clone().all(|i| self.at(i) == Some(self.bottom));
            let deep = |[near, _]: &[Option<f64>; 2]| {
                near.map_or_else(filler, |near| near > SUDDEN * depth)
            };
            let square = |[near, far]: &[Option<f64>; 2]| {
                near.zip(*far)
                    .is_some_and(|(near, far)| near > SUDDEN * far)
            };
            rises.iter().all(deep) && rises.iter().any(square)
        };
        let lowest = self.place_of(self.bottom);
        if !is_sudden(&self.around(lowest, |i| self.at(i).is_some_and(low))) {
            return Vec::new();
        }
        let mut found = runs(self.row, low);
        found.retain(is_sudden);
        let dropped: usize = found.iter().map(Range::len).sum();
        if dropped as f64 > MOST_DROPPED * self.row.len() as f64 {
            found.clear();
        }
        found
    }

    /// Clipped bands that a baseline or a response correction has tilted: straight, free of noise, with shoulders.
    pub fn tilted_plateaus(&self) -> Vec<Range<usize>> {
        let span = self.top - self.bottom;
        if self.bend < ROUNDING * span {
            return Vec::new();
        }
        let straight = |i: usize| match [i.wrapping_sub(1), i, i + 1].map(|i| self.at(i)) {
            [Some(a), Some(b), Some(c)] => (a - 2.0 * b + c).abs() < STRAIGHT * self.bend,
            _ => false,
        };
        let plateau_at = |i: usize| {
            let inner = straight(i).then(|| self.around(i, straight))?;
            let (first, last) = (inner.start - 1, inner.end);
            let slope = (self.at(last)? - self.at(first)?).abs() / (last - first) as f64;
            let least = (SHOULDER * span).max(CLEAR * self.bend).max(12.0 * slope);
            let falls = self.at(first)? - self.at(first.wrapping_sub(3))? > least
                && self.at(last)? - self.at(last + 3)? > least;
            (falls && last + 1 - first >= SHORTEST_STRAIGHT).then_some(first..last + 1)
        };
        let highest = self.place_of(self.top);
        // The tilt may lift a point beside the plateau above it.
        let mut near = highest.saturating_sub(2)..self.row.len().min(highest + 3);
        if !near.any(|i| plateau_at(i).is_some()) {
            return Vec::new();
        }
        let starts = (1..self.row.len()).filter(|&i| !straight(i - 1));
        starts.filter_map(plateau_at).collect()
    }

    /// The stretch around an index in which a test holds.
    fn around(&self, index: usize, holds: impl Fn(usize) -> bool) -> Range<usize> {
        let before = (0..index).rev().find(|&i| !holds(i));
        let after = (index + 1..self.row.len()).find(|&i| !holds(i));
        before.map_or(0, |i| i + 1)..after.unwrap_or(self.row.len())
    }
}
