//! Stretches that other software bridged with a straight line: collinear points amid noise.
//!
//! A bend is a second difference. That at `i` is over the points `i..i + 3`.

use std::ops::Range;

use super::{Intensity, SINGLE};

/// In bends. White noise is as straight for so long once in 10⁷ spectra.
const SHORTEST: usize = 10;
/// In points. So long a line is a bridge even if it is level.
const LONG: usize = 30;
/// Of a value: more than the bends that rounding it to five figures leaves.
const ROUNDING: f64 = 5e-4;
/// So many bends give the size of the noise.
const SAMPLED: usize = 64;
/// Of the median bend of noise: what rounding in a file may leave of a straight line.
const STRAIGHT: f64 = 0.1;
/// How many bends on each side must look like noise.
const BESIDE: usize = 24;
/// Of those. Noise has one or two straight ones; low counts have many, also once resampled or less a baseline.
const MOST_STRAIGHT: usize = 4;
/// In the smallest step between values. Low counts are collinear by chance.
const LEAST_NOISE: f64 = 5.0;

/// The bridged points, without the measured ones that each line joins.
pub fn bridges<T: Intensity>(row: &[T], bottom: f64) -> Vec<Range<usize>> {
    let count = row.len().saturating_sub(2);
    if count < SHORTEST + BESIDE {
        return Vec::new();
    }
    let size = |at: usize| bend(&row[at..]).abs();
    let some = (0..count).step_by(count.div_ceil(SAMPLED)).map(size);
    // From the upper quartile, 1.7 medians, since a bridge may cover most of the spectrum.
    let tolerance = STRAIGHT * quantile(some.collect(), 0.75) / 1.7;
    let straight = |&at: &usize| size(at) <= tolerance;
    let (mut found, mut end) = (Vec::new(), 0);
    for at in (0..count).step_by(SHORTEST) {
        if at < end || !straight(&at) {
            continue;
        }
        let start = at - (0..at).rev().take_while(straight).count();
        end = at + (at..count).take_while(straight).count();
        if end - start >= SHORTEST && is_bridge(row, start..end + 2, bottom, tolerance) {
            found.push(start + usize::from(start > 0)..end + 1 + usize::from(end == count));
        }
    }
    found
}

fn is_bridge<T: Intensity>(row: &[T], run: Range<usize>, bottom: f64, tolerance: f64) -> bool {
    let before = &row[run.start.saturating_sub(BESIDE + 2)..run.start];
    let after = &row[run.end..row.len().min(run.end + BESIDE + 2)];
    let sides = [before, after].into_iter();
    let noises = sides
        .filter(|side| side.len() == BESIDE + 2)
        .map(|side| noise(side, tolerance));
    let noise = noises.reduce(f64::min).unwrap_or(0.0);
    let line = &row[run];
    let (first, last): (f64, f64) = (line[0].into(), line[line.len() - 1].into());
    let slope = (last - first) / (line.len() - 1) as f64;
    // A line in shift is slightly curved over the pixels of an uneven axis.
    let slack = noise + 0.02 * (last - first).abs();
    let on_chord =
        |(i, &value): (usize, &T)| (value.into() - first - slope * i as f64).abs() < slack;
    // Median filters and clipped baselines leave short level stretches, and long ones at the floor.
    let level: f64 = line[line.len() / 2].into();
    let sloping = line
        .windows(2)
        .all(|two| (two[1].into() - two[0].into()) * slope > 0.0);
    (sloping && (last - first).abs() > noise
        || line.len() >= LONG && level > bottom && level != 0.0)
        && noise > ROUNDING * level.abs()
        && line
            .windows(3)
            .all(|three| bend(three).abs() < STRAIGHT * noise)
        && line.iter().enumerate().all(on_chord)
}

/// The median bend, or 0 if the points are smooth bands, low counts or partly masked.
fn noise<T: Intensity>(points: &[T], tolerance: f64) -> f64 {
    let bends: Vec<f64> = points.windows(3).map(bend).collect();
    let turns = bends.windows(2).filter(|two| two[0] * two[1] < 0.0).count();
    let straight = bends.iter().filter(|bend| bend.abs() <= tolerance).count();
    if 3 * turns < bends.len() || straight > MOST_STRAIGHT || bends.iter().any(|bend| bend.is_nan())
    {
        return 0.0;
    }
    let largest = points
        .iter()
        .map(|&value| value.into().abs())
        .fold(0.0, f64::max);
    let steps = points
        .windows(2)
        .map(|two| (two[1].into() - two[0].into()).abs());
    let smallest = steps
        .chain(bends.iter().map(|bend| bend.abs()))
        .filter(|&step| step > SINGLE * largest)
        .fold(f64::MAX, f64::min);
    let median = quantile(bends.iter().map(|bend| bend.abs()).collect(), 0.5);
    if median >= LEAST_NOISE * smallest {
        median
    } else {
        0.0
    }
}

fn bend<T: Intensity>(points: &[T]) -> f64 {
    points[0].into() - 2.0 * points[1].into() + points[2].into()
}

/// Of those that are not NaN; 0 if there are none.
fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    values.retain(|value| !value.is_nan());
    if values.is_empty() {
        return 0.0;
    }
    let place = (share * values.len() as f64) as usize;
    *values.select_nth_unstable_by(place, f64::total_cmp).1
}
