//! A spectrum's pattern: where its bands lie, with their heights compressed so that weak ones count.
//!
//! Positions carry over between instruments and substrates far better than heights do.

use std::cmp::Reverse;
use std::ops::Range;

use super::grid::{STEP, extend};
use crate::simd::{self, map};

/// Patterns are compared at whole shifts of up to so many grid points, and between those.
pub const REACH: usize = 8;
pub const SHIFTS: usize = 2 * REACH + 1;
/// A pattern has so many zeros on each side, so that it can be shifted.
pub const MARGIN: usize = 16;
/// How many of a reference's bands stand for it in the first sifting of a large library.
pub const PEAKS: usize = 16;
/// The high-pass is the spectrum less two running means of this many points: a Gaussian of 22 cm⁻¹.
const WINDOW: usize = 13;
/// Heights are compressed above this many times their median size, or this part of the highest.
const KNEE: [f32; 2] = [2.0, 0.005];
/// A cosine is multiplied by 1 − PENALTY · ln(1 + (shift / USUAL_SHIFT)²), with shifts in cm⁻¹.
const PENALTY: f32 = 0.07;
const USUAL_SHIFT: f32 = 5.0;

/// The best agreement of a reference with a sample.
#[derive(Debug, Default, Clone, Copy)]
pub struct Hit {
    pub row: usize,
    /// The cosine, less for a shift and for a part of the sample that the reference does not cover.
    pub score: f32,
    /// In cm⁻¹: how much higher the sample has the bands.
    pub shift: f32,
}

#[derive(Debug, Default)]
pub struct Pattern {
    /// Between two margins, and 0 outside `span`.
    values: Vec<f32>,
    pub span: Range<usize>,
    /// The running sum of the squares of `values`.
    power: Vec<f32>,
    scratch: [Vec<f32>; 3],
}

impl Pattern {
    pub fn values(&self) -> &[f32] {
        &self.values[MARGIN..self.values.len() - MARGIN]
    }

    /// Of a spectrum on the grid.
    pub fn of_profile(&mut self, profile: &[f32], span: &Range<usize>) {
        let ([padded, mean, sums], count) = (&mut self.scratch, span.len());
        padded.resize(count + 2 * WINDOW, 0.0);
        mean.resize(count + WINDOW, 0.0);
        self.values.clear();
        self.values.resize(profile.len() + 2 * MARGIN, 0.0);
        if count > 0 {
            padded[WINDOW - 1..][..count].copy_from_slice(&profile[span.clone()]);
            extend(padded, &(WINDOW - 1..WINDOW - 1 + count));
            running_mean(padded, mean, sums);
            let bands = &mut self.values[MARGIN..][span.clone()];
            running_mean(mean, bands, sums);
            map(bands, [&profile[span.clone()]], |baseline, [value]| {
                value - baseline
            });
        }
        self.compress(span);
    }

    /// Of a spectrum that has no baseline.
    pub fn of_bands(&mut self, bands: &[f32], span: &Range<usize>) {
        self.values.clear();
        self.values.resize(bands.len() + 2 * MARGIN, 0.0);
        self.values[MARGIN..][span.clone()].copy_from_slice(&bands[span.clone()]);
        self.compress(span);
    }

    fn compress(&mut self, span: &Range<usize>) {
        let bands = &mut self.values[MARGIN..][span.clone()];
        // The square of the mean root of the size is the median for noise, and bands hardly move it.
        let typical =
            (simd::sum([bands], |[value]| value.abs().sqrt()) / span.len().max(1) as f32).powi(2);
        let highest = crate::vectorized!(|_| bands
            .iter()
            .fold(0, |most, value| value.abs().to_bits().max(most)));
        let knee = (KNEE[0] * typical + KNEE[1] * f32::from_bits(highest))
            .max(1e-15)
            .recip();
        map(bands, [], |value, []| compressed(value * knee));
        self.span = span.clone();
        self.power.clear();
        self.power.push(0.0);
        self.power
            .extend(self.values.iter().scan(0.0, |sum, value| {
                *sum += value * value;
                Some(*sum)
            }));
    }

    /// The cosine with a reference's pattern over what both cover, when this one is `lag` − `REACH` points higher.
    fn cosine(&self, reference: &[f32], span: &Range<usize>, lag: usize, own_power: f32) -> f32 {
        let moved = span.start + MARGIN + lag - REACH..span.end + MARGIN + lag - REACH;
        let (shared, whole) = (
            self.power[moved.end] - self.power[moved.start],
            self.power[self.power.len() - 1],
        );
        let product = simd::dot(&reference[span.clone()], &self.values[moved]);
        product / (shared * own_power + 1e-12).sqrt() * (shared / (whole + 1e-12)).sqrt().sqrt()
    }

    fn own_power(&self, reference: &[f32]) -> f32 {
        simd::dot(&reference[self.span.clone()], &reference[self.span.clone()])
    }

    /// The cosine with no shift.
    pub fn likeness(&self, reference: &[f32], span: &Range<usize>) -> f32 {
        self.cosine(reference, span, REACH, self.own_power(reference))
    }

    /// The cosine at every whole shift.
    pub fn cosines(&self, reference: &[f32], span: &Range<usize>) -> [f32; SHIFTS] {
        let own_power = self.own_power(reference);
        std::array::from_fn(|lag| self.cosine(reference, span, lag, own_power))
    }

    /// A quick estimate of the best cosine, from a reference's highest peaks alone.
    #[inline(always)]
    pub fn sift(&self, peaks: &[(u16, f32); PEAKS], weights: &[f32; 16]) -> f32 {
        let (mut sums, mut power) = ([0.0; 16], 1e-12);
        for &(place, height) in peaks {
            let near = &self.values[usize::from(place) + MARGIN - REACH..][..16];
            sums = std::array::from_fn(|lag| sums[lag] + height * near[lag]);
            power += if self.span.contains(&usize::from(place)) {
                height * height
            } else {
                0.0
            };
        }
        let best = (0..16)
            .map(|lag| (sums[lag] * weights[lag]).to_bits() as i32)
            .fold(0, i32::max);
        f32::from_bits(best as u32) / power.sqrt()
    }

    /// The highest peaks as (grid point, height), highest first, filled up with zeros.
    pub fn peaks(&self) -> [(u16, f32); PEAKS] {
        // Positive floats order as their bits do, and integers are gathered and sorted without branches.
        let (mut tops, mut count) = (vec![0_u64; self.span.len() / 2 + 2], 0);
        let windows = self.values[MARGIN + self.span.start - 1..].windows(3);
        for (y, place) in windows.zip(self.span.clone()) {
            tops[count] = u64::from(y[1].to_bits()) << 16 | u64::from(!(place as u16));
            count += usize::from((y[1] > 0.0) & (y[1] > y[0]) & (y[1] >= y[2]));
        }
        tops.truncate(count);
        if count > PEAKS {
            tops.select_nth_unstable_by_key(PEAKS, |&top| Reverse(top));
            tops.truncate(PEAKS);
        }
        tops.sort_unstable_by_key(|&top| Reverse(top));
        let unpacked = |&top: &u64| (!(top as u16), f32::from_bits((top >> 16) as u32));
        std::array::from_fn(|rank| tops.get(rank).map(unpacked).unwrap_or_default())
    }
}

/// Of `WINDOW` points: three sums of four, and one more.
fn running_mean(y: &[f32], out: &mut [f32], fours: &mut Vec<f32>) {
    fours.resize(out.len() + 8, 0.0);
    map(fours, [y, &y[1..], &y[2..], &y[3..]], |_, [a, b, c, d]| {
        a + b + c + d
    });
    let terms = [fours, &fours[4..], &fours[8..], &y[WINDOW - 1..]];
    map(out, terms, |_, [a, b, c, d]| {
        (a + b + c + d) / WINDOW as f32
    });
}

/// Linear below 1, and the square root above.
#[inline(always)]
pub fn compressed(value: f32) -> f32 {
    value / (1.0 + value * value).sqrt().sqrt()
}

/// What a shift in cm⁻¹ leaves of a cosine.
pub fn shift_prior(shift: f32) -> f32 {
    1.0 - PENALTY * (shift / USUAL_SHIFT).powi(2).ln_1p()
}

pub fn shift_of(lag: f32) -> f32 {
    (lag - REACH as f32) * STEP as f32
}

/// The cosine at a shift in cm⁻¹, from the parabola through the nearest three.
pub fn cosine_at(cosines: &[f32; SHIFTS], shift: f32) -> f32 {
    let at = (shift / STEP as f32 + REACH as f32).clamp(0.0, (SHIFTS - 1) as f32);
    let middle = (at.round() as usize).clamp(1, SHIFTS - 2);
    let ([a, b, c], t) = (
        [cosines[middle - 1], cosines[middle], cosines[middle + 1]],
        at - middle as f32,
    );
    b + 0.5 * t * (c - a + t * (a + c - 2.0 * b))
}

/// The best score within `reach` cm⁻¹, to half a cm⁻¹.
pub fn best_hit(row: usize, cosines: &[f32; SHIFTS], reach: f32) -> Hit {
    let at = |shift: f32| Hit {
        row,
        score: cosine_at(cosines, shift) * shift_prior(shift),
        shift,
    };
    let better = |best: Hit, hit: Hit| {
        if hit.score > best.score && hit.shift.abs() <= reach {
            hit
        } else {
            best
        }
    };
    // A peak of the cosines between two whole shifts can beat one that falls on a shift.
    let beside =
        |lag: usize| cosines[lag.saturating_sub(1)].max(cosines[(lag + 1).min(SHIFTS - 1)]);
    let tops = (0..SHIFTS).filter(|&lag| cosines[lag] >= beside(lag).max(0.0));
    let coarse = tops
        .flat_map(|lag| [-0.5, 0.0, 0.5].map(|off| at(shift_of(lag as f32 + off))))
        .fold(at(0.0), better);
    [-1.0, -0.5, 0.5, 1.0]
        .map(|off| at(coarse.shift + off))
        .into_iter()
        .fold(coarse, better)
}
