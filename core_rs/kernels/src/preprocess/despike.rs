//! Removes cosmic spikes.
//!
//! Height alone cannot tell a spike from a narrow band. But a band has passed through the optics,
//! so it has wings: the fall from its top goes on in the next points. A spike's fall ends at once.

use super::lanes::Lanes;
use crate::error::Result;
use crate::{ensure, vectorized};

/// For spikes of 1, 2 and 3 points: the fall beyond the neighbours, over the fall to them, that
/// any Gaussian or Lorentzian band of 2.5 points or more at half height exceeds.
const WINGS: [f64; 3] = [0.55, 0.35, 0.28];

/// The same where an end or a mask hides one side, and perhaps the top of a band.
const WINGS_ONE_SIDED: f64 = 0.1;

/// What noise may have taken off the wings, in its standard deviations.
const DOUBT: f64 = 5.0;

/// The points that share one estimate of the noise.
const BLOCK: usize = 32;

/// The mean and the median of |second difference| in white noise of standard deviation 1.
const MEAN_BEND: f64 = 1.954;
const MEDIAN_BEND: f64 = 1.652;

#[derive(Debug, Clone, Copy)]
pub struct Despike {
    /// A spike's least height, in standard deviations of the noise around it.
    pub threshold: f64,
}

impl Default for Despike {
    fn default() -> Self {
        Self { threshold: 6.0 }
    }
}

/// How far a point stands above its neighbours: minus the second difference.
#[inline(always)]
fn bend(before: f64, point: f64, after: f64) -> f64 {
    (point - before) + (point - after)
}

impl Despike {
    pub(super) fn checked(self) -> Result<Self> {
        let threshold = self.threshold;
        ensure!(
            threshold > 0.0,
            Usage,
            "despike.threshold must be above 0, not {threshold}"
        );
        Ok(self)
    }

    /// Replaces each spike by the line between its neighbours, and returns how many it found.
    ///
    /// `row` is on the detector's own points, with NaN where masked. `scratch` may hold anything.
    pub fn apply(&self, row: &mut [f64], scratch: &mut Vec<f64>) -> usize {
        let (points, blocks) = (row.len(), row.len().div_ceil(BLOCK));
        if points < 8 {
            return 0;
        }
        scratch.resize(blocks * (BLOCK + 2), 0.0);
        let (bends, rest) = scratch.split_at_mut(blocks * BLOCK);
        let (means, sharpest) = rest.split_at_mut(blocks);
        vectorized!(|_| survey(row, bends, means, sharpest));
        let mut found = 0;
        for (block, &sharpest) in sharpest.iter().enumerate() {
            let noise = noise_around(means, block);
            let limit = self.threshold * noise;
            if sharpest <= limit {
                continue;
            }
            for at in block * BLOCK..points.min((block + 1) * BLOCK) {
                if bends[at] <= limit || row[at].is_nan() || !self.remove(row, at, noise) {
                    continue;
                }
                // One spike can hide another beside it.
                let near = (at.saturating_sub(4)..points.min(at + 5)).rev();
                found += 1 + near.filter(|&at| self.remove(row, at, noise)).count();
            }
        }
        found
    }

    /// Removes the widest spike that covers a point, if there is one.
    fn remove(&self, row: &mut [f64], at: usize, noise: f64) -> bool {
        for width in (1..=3).rev() {
            for start in (at + 1).saturating_sub(width)..=at.min(row.len() - width) {
                let Some(peak) = Peak::at(row, start, width) else {
                    continue;
                };
                if !peak.is_spike(self.threshold, noise) {
                    continue;
                }
                // Shot noise on a strong band, or a crowd of bands, is rougher than the blocks tell.
                let noise = noise.max(noise_beside(row, start, width));
                if peak.is_spike(self.threshold, noise) {
                    peak.flatten(row, noise);
                    return true;
                }
            }
        }
        false
    }
}

/// Every point's bend (NaN where unknown), and each block's mean size and greatest value of them.
#[inline(always)]
fn survey(row: &[f64], bends: &mut [f64], means: &mut [f64], sharpest: &mut [f64]) {
    let inner = row.len() - 2;
    let (before, point, after) = (&row[..inner], &row[1..=inner], &row[2..][..inner]);
    for (i, out) in bends[1..=inner].iter_mut().enumerate() {
        *out = bend(before[i], point[i], after[i]);
    }
    bends[0] = f64::NAN;
    bends[inner + 1..].fill(f64::NAN);
    for ((block, mean), sharpest) in bends.as_chunks::<BLOCK>().0.iter().zip(means).zip(sharpest) {
        let (mut sum, mut most) = (Lanes::ZERO, Lanes::ZERO);
        for &group in block.as_chunks().0 {
            (sum, most) = (sum + Lanes(group).map(f64::abs), most.max(Lanes(group)));
        }
        *mean = sum.sum() / BLOCK as f64;
        *sharpest = most
            .settled()
            .0
            .into_iter()
            .fold(0.0, |a, b| if b > a { b } else { a });
        if mean.is_nan() {
            let known = || block.iter().filter(|bend| !bend.is_nan());
            *mean = known().map(|bend| bend.abs()).sum::<f64>() / known().count() as f64;
            *sharpest = f64::INFINITY;
        }
    }
}

/// The lower median of the values that are not NaN; 0 if there are none.
fn median<const MOST: usize>(values: impl Iterator<Item = f64>) -> f64 {
    let (mut known, mut count) = ([f64::INFINITY; MOST], 0);
    for mut value in values.filter(|value| !value.is_nan()) {
        // An insertion without branches, which noise would make unpredictable.
        for place in &mut known {
            let lower = if value < *place { value } else { *place };
            value = if value > *place { value } else { *place };
            *place = lower;
        }
        count += 1;
    }
    if count == 0 {
        0.0
    } else {
        known[(count - 1) / 2]
    }
}

/// The noise in the five blocks around one, of which two may hold spikes or bands.
fn noise_around(means: &[f64], block: usize) -> f64 {
    let first = block.saturating_sub(2).min(means.len().saturating_sub(5));
    median::<5>(means[first..].iter().copied().take(5)) / MEAN_BEND
}

/// The noise in the dozen points on each side of a peak.
fn noise_beside(row: &[f64], start: usize, width: usize) -> f64 {
    let (left, right) = (
        row[..start].windows(3).rev(),
        row[start + width..].windows(3),
    );
    let sides = left.take(12).chain(right.take(12));
    median::<24>(sides.map(|three| bend(three[0], three[1], three[2]).abs())) / MEDIAN_BEND
}

/// One to three points that stand above both their neighbours.
struct Peak {
    start: usize,
    width: usize,
    /// Its first and last value, and its greatest.
    ends: [f64; 2],
    top: f64,
    /// The three points on each side, going outwards. A hidden side mirrors the other.
    sides: [[f64; 3]; 2],
    hidden: [bool; 2],
}

impl Peak {
    #[inline(always)]
    fn at(row: &[f64], start: usize, width: usize) -> Option<Self> {
        let value = |index: usize| row.get(index).copied().unwrap_or(f64::NAN);
        let (ends, middle) = ([row[start], row[start + width - 1]], row[start + width / 2]);
        if (ends[0] <= value(start.wrapping_sub(1))) | (ends[1] <= value(start + width)) {
            return None;
        }
        let left = [1, 2, 3].map(|step| value(start.wrapping_sub(step)));
        let right = [0, 1, 2].map(|step| value(start + width + step));
        let hidden = [left, right].map(|side| (side[0] + side[1] + side[2]).is_nan());
        let sides = match hidden {
            [false, false] => [left, right],
            [false, true] => [left, left],
            [true, false] => [right, right],
            [true, true] => return None,
        };
        let top = ends[0].max(ends[1]).max(middle);
        let whole = !(ends[0] + ends[1] + middle).is_nan();
        whole.then_some(Self {
            start,
            width,
            ends,
            top,
            sides,
            hidden,
        })
    }

    #[inline(always)]
    fn is_spike(&self, threshold: f64, noise: f64) -> bool {
        let Self {
            ends,
            top,
            sides: [left, right],
            ..
        } = *self;
        let height = top - 0.5 * (left[0] + right[0]);
        let falls = [ends[0] - left[0], ends[1] - right[0]];
        // A slope cancels in these sums over both sides.
        let mut wings = ((left[0] - left[1]) + (right[0] - right[1])).abs();
        if self.width > 1 {
            // Between two close bands the fall ends too, but in a valley.
            let valleys = -bend(left[0], left[1], left[2]) - bend(right[0], right[1], right[2]);
            wings = wings.max(valleys - DOUBT * noise);
        }
        let one_sided = self.hidden != [false; 2];
        let allowed = if one_sided {
            WINGS_ONE_SIDED
        } else {
            WINGS[self.width - 1]
        };
        // Without noise, rounding error must not pass for a spike.
        height > (threshold * noise).max(1e-12 * top.abs())
            && falls[0].min(falls[1]) > (0.1 * height).max(0.5 * threshold * noise)
            && wings + DOUBT * noise < allowed * (falls[0] + falls[1])
    }

    /// Also takes the point on each side into which the spike's charge has spread.
    fn flatten(&self, row: &mut [f64], noise: f64) {
        let spread = self.sides.map(|[next, outer, far]| {
            next - outer > 3.0 * noise && -bend(next, outer, far) > DOUBT * noise
        });
        let [before, after] = [0, 1].map(|side| usize::from(spread[side] && !self.hidden[side]));
        let [left, right] = [0, 1].map(|side| self.sides[side][usize::from(spread[side])]);
        let spike = &mut row[self.start - before..self.start + self.width + after];
        let step = (right - left) / (spike.len() + 1) as f64;
        for (count, value) in (1..).zip(spike) {
            *value = value.min(left + step * f64::from(count));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spikes_go_and_a_band_of_three_points_stays() {
        let band = |i: i32| 100.0 / (1.0 + (f64::from(i - 60) / 1.5).powi(2));
        let clean: Vec<f64> = (0..200).map(band).collect();
        let mut row = clean.clone();
        for (at, height) in [(0, 9.0), (20, 5.0), (120, 40.0), (121, 70.0), (122, 50.0)] {
            row[at] += height;
        }
        assert_eq!(Despike::default().apply(&mut row, &mut Vec::new()), 3);
        assert_eq!(row[30..110], clean[30..110]);
        assert!(row.iter().zip(clean).all(|(a, b)| (a - b).abs() < 0.01));
    }
}
