//! Removes cosmic spikes: finds the points that stand out of the noise, and has their shape judged.

use super::lanes::Lanes;
use super::spike::{Peak, WIDEST, bend, may_be_spike};
use crate::error::Result;
use crate::{ensure, vectorized};

/// The points that share one estimate of the noise.
const BLOCK: usize = 32;

/// How far from its sharpest point a spike has a foot.
const REACH: usize = 2;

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
    pub fn apply(&self, row: &mut [f64], shifts: &[f64], scratch: &mut Vec<f64>) -> usize {
        vectorized!(|_| self.sweep(row, shifts, scratch))
    }

    #[inline(always)]
    fn sweep(&self, row: &mut [f64], shifts: &[f64], scratch: &mut Vec<f64>) -> usize {
        let (points, blocks) = (row.len(), row.len().div_ceil(BLOCK));
        if points < 8 {
            return 0;
        }
        scratch.resize(blocks * (BLOCK + 1) + 2 * REACH, 0.0);
        let (bends, means) = scratch.split_at_mut(blocks * BLOCK + 2 * REACH);
        bends[..REACH].fill(f64::NAN);
        survey(row, &mut bends[REACH..], means);
        let mut found = 0;
        for block in 0..blocks {
            let noise = noise_around(means, block);
            let around = &bends[block * BLOCK..][..BLOCK + 2 * REACH];
            let mut candidates = stand_out(around, self.threshold * noise);
            while candidates != 0 {
                let at = block * BLOCK + candidates.trailing_zeros() as usize;
                candidates &= candidates - 1;
                if at >= points || !self.remove(row, shifts, at, noise) {
                    continue;
                }
                // One spike can hide another beside it.
                let near = (at.saturating_sub(4)..points.min(at + 5)).rev();
                found += 1 + near
                    .filter(|&at| self.remove(row, shifts, at, noise))
                    .count();
            }
        }
        found
    }

    /// Removes the widest spike that covers a point, if there is one.
    fn remove(&self, row: &mut [f64], shifts: &[f64], at: usize, noise: f64) -> bool {
        let least = 0.5 * self.threshold * noise;
        if row[at].is_nan() || !may_be_spike(row, at, least, noise) {
            return false;
        }
        let step = shifts[at.max(1)] - shifts[at.max(1) - 1];
        for width in (1..=WIDEST).rev() {
            for start in (at + 1).saturating_sub(width)..=at.min(row.len() - width) {
                let Some(peak) = Peak::at(row, start, width, least) else {
                    continue;
                };
                if !peak.is_spike(self.threshold, noise, step) {
                    continue;
                }
                // Shot noise on a strong band, or a crowd of bands, is rougher than the blocks tell.
                let noise = noise.max(noise_beside(row, start, width));
                if peak.is_spike(self.threshold, noise, step) {
                    peak.flatten(row, noise);
                    return true;
                }
            }
        }
        false
    }
}

/// Every point's bend (NaN where unknown), and each block's mean size of them.
#[inline(always)]
fn survey(row: &[f64], bends: &mut [f64], means: &mut [f64]) {
    let inner = row.len() - 2;
    let (before, point, after) = (&row[..inner], &row[1..=inner], &row[2..][..inner]);
    for (i, out) in bends[1..=inner].iter_mut().enumerate() {
        *out = bend(before[i], point[i], after[i]);
    }
    bends[0] = f64::NAN;
    bends[inner + 1..].fill(f64::NAN);
    for (block, mean) in bends.as_chunks::<BLOCK>().0.iter().zip(means) {
        let mut sum = Lanes::ZERO;
        for &group in block.as_chunks().0 {
            sum = sum + Lanes(group).map(f64::abs);
        }
        *mean = sum.sum() / BLOCK as f64;
        if mean.is_nan() {
            let known = || block.iter().filter(|bend| !bend.is_nan());
            *mean = known().map(|bend| bend.abs()).sum::<f64>() / known().count() as f64;
        }
    }
}

/// A bit for each point of a block that is sharper than `limit` and has a foot nearby, which the
/// top of a broad band has not; and for each point whose bend is unknown.
#[inline(always)]
fn stand_out(bends: &[f64], limit: f64) -> u32 {
    let mut bits = 0;
    for point in 0..BLOCK {
        let foot = |at: usize| bends[point + at] < -0.5 * limit;
        let footed = foot(REACH - 2) | foot(REACH - 1) | foot(REACH + 1) | foot(REACH + 2);
        let own = bends[point + REACH];
        bits |= u64::from(own.is_nan() | ((own > limit) & footed)) << point;
    }
    bits as u32
}

/// The lower median of the values that are not NaN; 0 if there are none.
#[inline(always)]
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
#[inline(always)]
fn noise_around(means: &[f64], block: usize) -> f64 {
    let first = block.saturating_sub(2).min(means.len().saturating_sub(5));
    let typical = median::<5>(means[first..].iter().copied().take(5));
    // The block itself may be a quiet one among rough ones.
    typical.min(1.5 * means[block]) / MEAN_BEND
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spikes_go_and_a_band_of_three_points_stays() {
        let band = |i: i32| 100.0 / (1.0 + (f64::from(i - 260) / 1.5).powi(2));
        let clean: Vec<f64> = (0..500).map(band).collect();
        let mut row = clean.clone();
        for (at, height) in [(0, 9.0), (20, 5.0), (120, 40.0), (121, 70.0), (122, 50.0)] {
            row[at] += height;
        }
        let shifts: Vec<f64> = (0..500).map(f64::from).collect();
        assert_eq!(
            Despike::default().apply(&mut row, &shifts, &mut Vec::new()),
            3
        );
        assert_eq!(row[130..], clean[130..]);
        assert!(row.iter().zip(clean).all(|(a, b)| (a - b).abs() < 0.01));
    }
}
