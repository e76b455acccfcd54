//! An orthogonal wavelet transform that keeps the scales of Raman bands.
//!
//! The finest level holds little but noise and what is left after the coarsest is baseline, so
//! both are dropped. The other levels stand one after another, fine to coarse.

use std::ops::Range;

/// The grid's step in cm⁻¹.
pub const STEP: f64 = 2.0;
/// Coefficients are 8, 16, ... 256 cm⁻¹ apart.
pub const LEVELS: usize = 6;
/// The level with one coefficient for each block of 64 cm⁻¹.
const BLOCK_LEVEL: usize = 3;

/// Daubechies' least asymmetric filter of 8 taps, which is blind to cubics.
const LOW: [f32; 8] = [
    -0.075_765_714,
    -0.029_635_528,
    0.497_618_67,
    0.803_738_8,
    0.297_857_8,
    -0.099_219_55,
    -0.012_603_967,
    0.032_223_1,
];
const HIGH: [f32; 8] = [
    LOW[7], -LOW[6], LOW[5], -LOW[4], LOW[3], -LOW[2], LOW[1], -LOW[0],
];
/// Taps before the pair of points that a coefficient stands for.
const LEAD: usize = 3;

#[derive(Debug, Clone)]
pub struct Layout {
    /// Grid points.
    pub points: usize,
    /// Coefficients. Those beyond the end of the grid, which round each level up, are 0.
    pub length: usize,
    pub levels: [Range<usize>; LEVELS],
    /// Each coefficient's centre, in grid points.
    pub centres: Vec<f32>,
    /// 1 for a coefficient whose centre lies on the grid, else 0.
    pub inside: Vec<f32>,
}

/// Grid points between the coefficients of a level.
pub fn spacing(level: usize) -> usize {
    4 << level
}

impl Layout {
    pub fn new(points: usize) -> Self {
        let padded = points.next_multiple_of(spacing(LEVELS - 1));
        let mut centres = Vec::new();
        let levels = std::array::from_fn(|level| {
            let (start, gap) = (centres.len(), spacing(level));
            centres.extend((0..padded / gap).map(|i| (i as f32 + 0.5) * gap as f32 - 0.5));
            start..centres.len()
        });
        centres.resize(centres.len().next_multiple_of(16), padded as f32);
        let inside = centres
            .iter()
            .map(|&at| f32::from(at <= (points - 1) as f32));
        Self {
            points,
            length: centres.len(),
            levels,
            inside: inside.collect(),
            centres,
        }
    }

    /// The levels that hold most of a band and little noise or baseline: 16 to 64 cm⁻¹.
    pub fn bands(&self) -> Range<usize> {
        self.levels[1].start..self.levels[BLOCK_LEVEL].end
    }

    pub fn blocks(&self) -> usize {
        self.levels[BLOCK_LEVEL].len()
    }

    /// Of one value for each coefficient, that of the finest `bands` level at a grid point.
    pub fn at(&self, values: &[f32], point: f32) -> f32 {
        values[self.levels[1].start + (point as usize).min(self.points - 1) / spacing(1)]
    }

    /// Sums over the levels up to the blocks' own. It overwrites `values`, and returns part of it.
    #[inline(always)]
    pub fn fold<'a>(&self, values: &'a mut [f32]) -> &'a [f32] {
        for level in &self.levels[..BLOCK_LEVEL] {
            let (fine, coarse) = values[level.start..].split_at_mut(level.len());
            for (sum, pair) in coarse.iter_mut().zip(fine.as_chunks::<2>().0) {
                *sum += pair[0] + pair[1];
            }
        }
        &values[self.levels[BLOCK_LEVEL].clone()]
    }

    /// Gives each coefficient the value of its block times that of its level.
    #[inline(always)]
    pub fn unfold(&self, blocks: &[f32], levels: [f32; LEVELS], values: &mut [f32]) {
        #[inline(always)]
        fn repeat<const TIMES: usize>(blocks: &[f32], factor: f32, values: &mut [f32]) {
            for (run, block) in values.as_chunks_mut().0.iter_mut().zip(blocks) {
                *run = [block * factor; TIMES];
            }
        }
        repeat::<8>(blocks, levels[0], &mut values[self.levels[0].clone()]);
        repeat::<4>(blocks, levels[1], &mut values[self.levels[1].clone()]);
        repeat::<2>(blocks, levels[2], &mut values[self.levels[2].clone()]);
        for level in BLOCK_LEVEL..LEVELS {
            let stride = 1 << (level - BLOCK_LEVEL);
            let middles = blocks[(stride - 1) / 2..].iter().step_by(stride);
            for (value, block) in values[self.levels[level].clone()].iter_mut().zip(middles) {
                *value = block * levels[level];
            }
        }
        values[self.levels[LEVELS - 1].end..].fill(1.0);
    }

    #[inline(always)]
    pub fn forward(&self, signal: &[f32], out: &mut [f32], work: &mut Work) {
        out.fill(0.0);
        let mut count = signal.len();
        work.load(signal);
        for level in std::iter::once(None).chain(self.levels.iter().map(Some)) {
            work.extend(count);
            count = count.div_ceil(2);
            work.split(count);
            if let Some(level) = level {
                filter(
                    &HIGH,
                    &work.even,
                    &work.odd,
                    &mut out[level.start..][..count],
                );
            }
            filter(
                &LOW,
                &work.even,
                &work.odd,
                &mut work.signal[LEAD..][..count],
            );
        }
        for (value, inside) in out.iter_mut().zip(&self.inside) {
            *value *= inside;
        }
    }

    /// The signal with these coefficients and no baseline. Near the ends it is approximate.
    #[inline(always)]
    pub fn inverse(&self, coefficients: &[f32], out: &mut [f32], work: &mut Work) {
        let mut count = self.levels[LEVELS - 1].len();
        work.signal.clear();
        work.signal.resize(count, 0.0);
        for level in self.levels.iter().rev().map(Some).chain([None]) {
            for half in [&mut work.even, &mut work.odd] {
                half.clear();
                half.resize(count + 4, 0.0);
            }
            scatter(&LOW, &work.signal, &mut work.even, &mut work.odd);
            if let Some(level) = level {
                scatter(
                    &HIGH,
                    &coefficients[level.clone()],
                    &mut work.even,
                    &mut work.odd,
                );
            }
            work.signal.resize(2 * count, 0.0);
            let halves = work.odd[1..].iter().zip(&work.even[2..]);
            for (pair, (&odd, &even)) in work.signal.as_chunks_mut().0.iter_mut().zip(halves) {
                *pair = [odd, even];
            }
            count *= 2;
        }
        out.copy_from_slice(&work.signal[..self.points]);
    }
}

/// Memory that transforms reuse.
#[derive(Debug, Default)]
pub struct Work {
    signal: Vec<f32>,
    even: Vec<f32>,
    odd: Vec<f32>,
}

impl Work {
    #[inline(always)]
    fn load(&mut self, signal: &[f32]) {
        self.signal.resize(signal.len() + 16, 0.0);
        self.signal[LEAD..][..signal.len()].copy_from_slice(signal);
    }

    /// Mirrors both ends about their own slopes, so that a sloping baseline makes no kink there.
    #[inline(always)]
    fn extend(&mut self, count: usize) {
        let (last, span) = (LEAD + count - 1, count.min(6));
        let rise = slope(&self.signal[LEAD..][..span]);
        let fall = slope(&self.signal[last + 1 - span..=last]);
        for out in 0..6 {
            let back = out.min(count - 1);
            let distance = (out + back + 1) as f32;
            if out < LEAD {
                self.signal[LEAD - 1 - out] = self.signal[LEAD + back] - distance * rise;
            }
            self.signal[last + 1 + out] = self.signal[last - back] + distance * fall;
        }
    }

    #[inline(always)]
    fn split(&mut self, count: usize) {
        self.even.resize(count + 3, 0.0);
        self.odd.resize(count + 3, 0.0);
        let halves = self.even.iter_mut().zip(&mut self.odd);
        for ((even, odd), pair) in halves.zip(self.signal.as_chunks::<2>().0) {
            [*even, *odd] = *pair;
        }
    }
}

#[inline(always)]
fn slope(values: &[f32]) -> f32 {
    let count = values.len() as f32;
    let offsets = values.iter().enumerate();
    let moment: f32 = offsets
        .map(|(i, v)| (i as f32 - (count - 1.0) / 2.0) * v)
        .sum();
    12.0 * moment / (count * (count * count - 1.0)).max(1.0)
}

#[inline(always)]
fn filter(taps: &[f32; 8], even: &[f32], odd: &[f32], out: &mut [f32]) {
    let count = out.len();
    let even: [_; 4] = std::array::from_fn(|tap| &even[tap..][..count]);
    let odd: [_; 4] = std::array::from_fn(|tap| &odd[tap..][..count]);
    for i in 0..count {
        let term = |tap: usize| taps[2 * tap] * even[tap][i] + taps[2 * tap + 1] * odd[tap][i];
        out[i] = (term(0) + term(1)) + (term(2) + term(3));
    }
}

/// The transpose of `filter`.
#[inline(always)]
fn scatter(taps: &[f32; 8], values: &[f32], even: &mut [f32], odd: &mut [f32]) {
    for tap in 0..4 {
        for ((even, odd), value) in even[tap..].iter_mut().zip(&mut odd[tap..]).zip(values) {
            *even += taps[2 * tap] * value;
            *odd += taps[2 * tap + 1] * value;
        }
    }
}
