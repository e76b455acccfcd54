//! From a spectrum's own axis to the even grid on which it is fitted.

use super::wavelet::{Layout, STEP, spacing};
use crate::simd::Real;

/// A masked stretch wider than this, in cm⁻¹, may hide part of a band.
const GAP: f64 = 2.5 * STEP;

/// Averages the line through the points over each cell of the grid, so that a finer axis gains
/// from all its points.
#[derive(Debug, Clone)]
pub struct Grid {
    shifts: Vec<f64>,
    start: f64,
    /// For each cell edge: the point before it, and the weights of that point and the next in the
    /// area from the point to the edge.
    edges: Vec<(u32, f64, f64)>,
    /// How much of a coefficient is information: levels finer than the axis only repeat others.
    pub resolved: Vec<f32>,
}

#[derive(Debug, Default)]
pub struct Work {
    values: Vec<f64>,
    areas: Vec<f64>,
    /// The masked stretches of the last row, in grid points.
    gaps: Vec<(f32, f32)>,
    /// Its first and last points that are not masked.
    ends: (usize, usize),
}

impl Grid {
    /// `shifts` ascend and number at least two. Beyond their ends the end values hold.
    pub fn new(shifts: &[f64], start: f64, layout: &Layout) -> Self {
        let last = shifts.len() - 1;
        let before = |at: f64| shifts.partition_point(|&shift| shift <= at).clamp(1, last) - 1;
        let edges = (0..=layout.points).map(|cell| {
            let at = start + (cell as f64 - 0.5) * STEP;
            let point = before(at);
            let (run, width) = (at - shifts[point], shifts[point + 1] - shifts[point]);
            let within = run.clamp(0.0, width);
            let next = within * within / (2.0 * width) + (run - width).max(0.0);
            (point as u32, run - next, next)
        });
        let mut resolved = layout.inside.clone();
        for (level, range) in layout.levels.iter().enumerate() {
            for j in range.clone() {
                let point = before(start + f64::from(layout.centres[j]) * STEP);
                let points = spacing(level) as f64 * STEP / (shifts[point + 1] - shifts[point]);
                resolved[j] *= (points - 1.0).clamp(0.0, 1.0) as f32;
            }
        }
        Self {
            shifts: shifts.to_vec(),
            start,
            edges: edges.collect(),
            resolved,
        }
    }

    /// How many points a row has.
    pub fn points(&self) -> usize {
        self.shifts.len()
    }

    /// Writes (row − offset) / scale, which suits single precision, and returns (offset, scale).
    /// The scale is 0 for a row without any signal.
    #[inline(always)]
    pub fn bin<T: Real>(&self, row: &[T], out: &mut [f32], work: &mut Work) -> (f64, f64) {
        work.values.clear();
        work.values.extend(row.iter().map(|value| value.to_f64()));
        work.gaps.clear();
        work.ends = (0, row.len() - 1);
        if work
            .values
            .iter()
            .fold(false, |any, value| any | !value.is_finite())
        {
            self.bridge(work);
        }
        let values = &work.values;
        let offset = values[self.edges[self.edges.len() / 2].0 as usize];
        let (first, last) = (self.edges[0].0 as usize, self.edges[out.len()].0 as usize);
        work.areas.resize(values.len(), 0.0);
        let mut area = 0.0;
        let pairs = values[first..]
            .windows(2)
            .zip(self.shifts[first..].windows(2));
        for (slot, (y, x)) in work.areas[first..=last].iter_mut().zip(pairs) {
            *slot = area;
            area += (0.5 * (y[0] + y[1]) - offset) * (x[1] - x[0]);
        }
        let scale = largest(&values[first..=last + 1], offset);
        if !(scale > 1e-200 && scale < 1e200) {
            out.fill(0.0);
            return (offset, 0.0);
        }
        let upto = |&(point, own, next): &(u32, f64, f64)| {
            let point = point as usize;
            work.areas[point] + own * (values[point] - offset) + next * (values[point + 1] - offset)
        };
        let (mut below, factor) = (upto(&self.edges[0]), 1.0 / (scale * STEP));
        for (cell, edge) in out.iter_mut().zip(&self.edges[1..]) {
            let above = upto(edge);
            *cell = ((above - below) * factor) as f32;
            below = above;
        }
        (offset, scale)
    }

    /// Clears `trust` wherever the last row was masked or its axis does not reach.
    pub fn distrust(&self, layout: &Layout, work: &Work, trust: &mut [f32]) {
        let (first, last) = (self.place(work.ends.0), self.place(work.ends.1));
        let missing = [first, (layout.points - 1) as f32 - last];
        for (level, range) in layout.levels.iter().enumerate() {
            let (trust, reach) = (&mut trust[range.clone()], spacing(level) as f32);
            let mut clear = |from: f32, to: f32| {
                let end = ((to / reach) as usize).min(trust.len());
                trust[((from / reach) as usize).min(end)..end].fill(0.0);
            };
            // A wavelet has nearly all its energy within 1.5 spacings of its centre.
            work.gaps
                .iter()
                .for_each(|&(from, to)| clear(from - reach, to + 2.0 * reach));
            let [before, after] =
                missing.map(|points| points > (reach / 4.0).max((GAP / STEP) as f32));
            if before {
                clear(0.0, first + reach);
            }
            if after {
                clear(last, f32::MAX);
            }
        }
    }

    fn place(&self, point: usize) -> f32 {
        ((self.shifts[point] - self.start) / STEP) as f32
    }

    /// Draws straight lines across masked points.
    #[cold]
    fn bridge(&self, work: &mut Work) {
        let (values, shifts) = (&mut work.values, &self.shifts);
        let mut from = 0;
        while let Some(skip) = values[from..].iter().position(|value| !value.is_finite()) {
            from += skip;
            let run = values[from..].iter().position(|value| value.is_finite());
            let to = run.map_or(values.len(), |run| from + run);
            let (left, right) = (from.checked_sub(1), run.map(|_| to));
            let (Some(a), Some(b)) = (left.or(right), right.or(left)) else {
                return values.fill(0.0);
            };
            let slope = if a == b {
                0.0
            } else {
                (values[b] - values[a]) / (shifts[b] - shifts[a])
            };
            for i in from..to {
                values[i] = values[a] + slope * (shifts[i] - shifts[a]);
            }
            match (left, right) {
                (None, _) => work.ends.0 = b,
                (_, None) => work.ends.1 = a,
                _ if shifts[b] - shifts[a] > GAP => {
                    work.gaps.push((self.place(from), self.place(to - 1)))
                }
                _ => {}
            }
            from = to;
        }
    }
}

#[inline(always)]
fn largest(values: &[f64], offset: f64) -> f64 {
    let larger = |most: f64, value: &f64| {
        let size = (value - offset).abs();
        if size > most { size } else { most }
    };
    let (chunks, rest) = values.as_chunks::<8>();
    let mut lanes = [0.0; 8];
    for chunk in chunks {
        lanes = std::array::from_fn(|lane| larger(lanes[lane], &chunk[lane]));
    }
    lanes
        .into_iter()
        .fold(rest.iter().fold(0.0, larger), f64::max)
}

/// out[i] = signal at i + `offset(i)` grid points, by cubic interpolation. The ends hold.
#[inline(always)]
pub fn warp(signal: &[f32], offset: impl Fn(f32) -> f32, out: &mut [f32]) {
    const PIECE: usize = 64;
    let last = signal.len() as isize - 1;
    for (piece, out) in out.chunks_mut(PIECE).enumerate() {
        let start = piece * PIECE;
        let shift = offset((start + out.len() / 2) as f32);
        let (first, t) = (
            start as isize + shift.floor() as isize - 1,
            shift - shift.floor(),
        );
        let taps = [
            -t * (t - 1.0) * (t - 2.0) / 6.0,
            (t * t - 1.0) * (t - 2.0) / 2.0,
            -t * (t + 1.0) * (t - 2.0) / 2.0,
            t * (t * t - 1.0) / 6.0,
        ];
        let mut near = [0.0; PIECE + 3];
        if first >= 0 && first + PIECE as isize + 2 <= last {
            near.copy_from_slice(&signal[first as usize..][..PIECE + 3]);
        } else {
            near = std::array::from_fn(|i| signal[(first + i as isize).clamp(0, last) as usize]);
        }
        for (i, value) in out.iter_mut().enumerate().take(PIECE) {
            *value = taps[0] * near[i]
                + taps[1] * near[i + 1]
                + taps[2] * near[i + 2]
                + taps[3] * near[i + 3];
        }
    }
}
