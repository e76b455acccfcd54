//! From a spectrum's own axis to the even grid on which spectra are compared.

use std::ops::Range;

use crate::simd::{self, Real};

/// The grid's step in cm⁻¹.
pub const STEP: f64 = 4.0;
/// The standard deviation in cm⁻¹ of the smoothing that lets the grid carry a band of any width.
const BLUR: f64 = 3.0;

/// What the grid holds of one spectrum.
#[derive(Debug, Default, Clone)]
pub struct Cover {
    /// From its first to its last measured point.
    pub span: Range<usize>,
    /// The masked stretches inside that.
    pub gaps: Vec<Range<usize>>,
}

/// Each grid point is a Gaussian mean of the line through the measured points.
#[derive(Debug, Clone)]
pub struct Grid {
    shifts: Vec<f64>,
    start: f64,
    /// For each grid point: the first measured point that it takes, and where its weights end.
    taps: Vec<(usize, usize)>,
    weights: Vec<f32>,
}

#[derive(Debug, Default)]
pub struct Work {
    bridged: Vec<f64>,
    values: Vec<f32>,
}

impl Grid {
    /// `shifts` ascend and number at least two.
    pub fn new(shifts: &[f64], start: f64, points: usize) -> Self {
        let last = shifts.len() - 1;
        let before = |at: f64| shifts.partition_point(|&shift| shift <= at).clamp(1, last) - 1;
        let (mut taps, mut weights) = (Vec::with_capacity(points), Vec::new());
        for centre in (0..points).map(|point| start + point as f64 * STEP) {
            let step = shifts[before(centre) + 1] - shifts[before(centre)];
            // Drawing a line through the points has already smoothed by step² / 6.
            let blur = (BLUR * BLUR - step * step / 6.0).max(1.0).sqrt();
            let (first, begin) = (before(centre - 3.0 * blur), weights.len());
            weights.resize(begin + before(centre + 3.0 * blur) + 2 - first, 0.0);
            let pieces = (6.0 * blur / step * 1.5).clamp(24.0, 20_000.0).ceil();
            let (own, mut point) = (&mut weights[begin..], first);
            for piece in 0..pieces as usize {
                let z = 6.0 * (piece as f64 + 0.5) / pieces - 3.0;
                while point + 1 < last && shifts[point + 1] <= centre + z * blur {
                    point += 1;
                }
                let next = ((centre + z * blur - shifts[point])
                    / (shifts[point + 1] - shifts[point]))
                    .clamp(0.0, 1.0);
                let weight = (-0.5 * z * z).exp();
                own[point - first] += (weight * (1.0 - next)) as f32;
                own[point - first + 1] += (weight * next) as f32;
            }
            let total: f32 = own.iter().sum();
            own.iter_mut().for_each(|weight| *weight /= total);
            weights.resize(weights.len().next_multiple_of(TAPS), 0.0);
            taps.push((first, weights.len()));
        }
        Self {
            shifts: shifts.to_vec(),
            start,
            taps,
            weights,
        }
    }

    /// How many points a row has.
    pub fn points(&self) -> usize {
        self.shifts.len()
    }

    /// Writes (row − offset) / scale, which suits single precision, and returns (offset, scale).
    /// The scale is 0 for a row without any signal.
    pub fn resample<T: Real>(
        &self,
        row: &[T],
        out: &mut [f32],
        cover: &mut Cover,
        work: &mut Work,
    ) -> (f64, f64) {
        let Work { bridged, values } = work;
        bridged.clear();
        bridged.extend(row.iter().map(|value| value.to_f64()));
        cover.gaps.clear();
        let mut ends = (0, row.len() - 1);
        if !simd::dot(bridged, bridged).is_finite() {
            ends = self.bridge(bridged, &mut cover.gaps);
        }
        let (first, last) = (self.place(ends.0).ceil(), self.place(ends.1).floor() + 1.0);
        cover.span = (first as usize).min(out.len())..(last.max(first) as usize).min(out.len());
        let offset = bridged[ends.0.midpoint(ends.1)];
        let scale = crate::vectorized!(|_| bridged
            .iter()
            .fold(0, |most, value| (value - offset).abs().to_bits().max(most)));
        let scale = f64::from_bits(scale);
        if !(scale > 1e-200 && scale < 1e200) || cover.span.len() < 2 {
            out.fill(0.0);
            cover.span = 0..0;
            return (offset, 0.0);
        }
        values.clear();
        values.extend(
            bridged
                .iter()
                .map(|value| ((value - offset) * scale.recip()) as f32),
        );
        values.resize(row.len() + TAPS, 0.0);
        crate::vectorized!(|_| {
            let mut begin = 0;
            for (value, &(first, end)) in out.iter_mut().zip(&self.taps) {
                let mut sums = [0.0; TAPS];
                let pairs = self.weights[begin..end]
                    .as_chunks::<TAPS>()
                    .0
                    .iter()
                    .zip(values[first..].as_chunks::<TAPS>().0);
                for (weights, values) in pairs {
                    sums = std::array::from_fn(|i| sums[i] + weights[i] * values[i]);
                }
                let [a, b, c, d] = std::array::from_fn(|i| sums[i] + sums[i + TAPS / 2]);
                (*value, begin) = ((a + c) + (b + d), end);
            }
        });
        extend(out, &cover.span);
        (offset, scale)
    }

    fn place(&self, point: usize) -> f64 {
        (self.shifts[point] - self.start) / STEP
    }

    /// Draws straight lines across masked points, and returns the first and last that are not masked.
    #[cold]
    fn bridge(&self, values: &mut [f64], gaps: &mut Vec<Range<usize>>) -> (usize, usize) {
        let known: Vec<_> = (0..values.len())
            .filter(|&i| values[i].is_finite())
            .collect();
        let (Some(&first), Some(&last)) = (known.first(), known.last()) else {
            values.fill(0.0);
            return (0, 0);
        };
        for (&a, &b) in known.iter().zip(&known[1..]).filter(|(a, b)| **b > **a + 1) {
            let slope = (values[b] - values[a]) / (self.shifts[b] - self.shifts[a]);
            for i in a + 1..b {
                values[i] = values[a] + slope * (self.shifts[i] - self.shifts[a]);
            }
            // Less than a step cannot hide a band.
            if self.place(b) - self.place(a) > 1.0 && self.place(b) > 0.0 {
                gaps.push(self.place(a) as usize..self.place(b).ceil() as usize + 1);
            }
        }
        let (lowest, highest) = (values[first], values[last]);
        values[..first].fill(lowest);
        values[last..].fill(highest);
        (first, last)
    }
}

/// The weights of a grid point are padded to a multiple of this.
const TAPS: usize = 8;

/// Fills what lies outside `span` by turning the spectrum about its ends, so that a sloping
/// baseline makes no kink there.
pub fn extend(values: &mut [f32], span: &Range<usize>) {
    let (first, last) = (span.start, span.end - 1);
    for i in 0..first {
        values[i] = 2.0 * values[first] - values[(2 * first - i).min(last)];
    }
    for i in span.end..values.len() {
        values[i] = 2.0 * values[last] - values[(2 * last).saturating_sub(i).max(first)];
    }
}

/// out[i] = signal at i + `offset(i)` grid points, by Lagrange's interpolation. The ends hold.
pub fn warp(signal: &[f32], offset: impl Fn(f32) -> f32, out: &mut [f32]) {
    const PIECE: usize = 64;
    const ORDER: usize = 6;
    for (piece, out) in out.chunks_mut(PIECE).enumerate() {
        let shift = offset((piece * PIECE + out.len() / 2) as f32);
        let first = (piece * PIECE) as isize + shift.floor() as isize - (ORDER as isize / 2 - 1);
        let at = shift - shift.floor() + (ORDER / 2 - 1) as f32;
        let taps: [f32; ORDER] = std::array::from_fn(|tap| {
            let others = (0..ORDER).filter(|&other| other != tap);
            others
                .map(|other| (at - other as f32) / (tap as f32 - other as f32))
                .product()
        });
        let held: [f32; PIECE + ORDER];
        let near = match signal
            .get(first as usize..)
            .filter(|rest| rest.len() >= PIECE + ORDER)
        {
            Some(rest) => rest,
            None => {
                held = std::array::from_fn(|i| {
                    signal[(first + i as isize).clamp(0, signal.len() as isize - 1) as usize]
                });
                &held
            }
        };
        simd::map(
            out,
            std::array::from_fn(|tap| &near[tap..]),
            |_, y: [f32; ORDER]| (0..ORDER).map(|tap| taps[tap] * y[tap]).sum(),
        );
    }
}
