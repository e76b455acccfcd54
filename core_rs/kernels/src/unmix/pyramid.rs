//! A Laplacian pyramid: a spectrum as seven octaves of detail, and a baseline that is dropped.
//!
//! It is linear, so a mixture is still the sum of its parts, and blind to cubics.

use std::ops::Range;

use crate::simd::{axpy, map};
use crate::vectorized;

/// Their coefficients lie 4, 8, ... 256 cm⁻¹ apart.
pub const LEVELS: usize = 7;
/// The level with one coefficient for each block of 64 cm⁻¹. Those before it hold the bands.
pub const BLOCK_LEVEL: usize = 4;
pub const BLOCK: usize = 1 << BLOCK_LEVEL;
/// The level with one coefficient for each cell of 16 cm⁻¹.
const CELL_LEVEL: usize = 2;
pub const CELL: usize = 1 << CELL_LEVEL;
/// The low-pass filter reaches so far to each side.
const REACH: usize = 3;

#[derive(Debug, Clone)]
pub struct Pyramid {
    /// Grid points, a whole number for each coefficient of the coarsest level.
    pub points: usize,
    /// Coefficients: the levels one after another, fine to coarse, and zeros to fill a vector.
    pub length: usize,
    pub levels: [Range<usize>; LEVELS],
    /// The grid point of each coefficient.
    pub places: Vec<f32>,
}

impl Pyramid {
    pub fn new(points: usize) -> Self {
        Self::from_level(points.next_multiple_of(1 << (LEVELS - 1)), 0)
    }

    /// With the finest level left empty. It has half of the coefficients, and little but noise.
    pub fn without_finest(&self) -> Self {
        Self::from_level(self.points, 1)
    }

    fn from_level(points: usize, first: usize) -> Self {
        let mut places = Vec::new();
        let levels = std::array::from_fn(|level| {
            let start = places.len();
            if level >= first {
                places.extend((0..points).step_by(1 << level).map(|point| point as f32));
            }
            start..places.len()
        });
        // A buffer for the coefficients can also hold the grid.
        places.resize(places.len().max(points).next_multiple_of(16), 0.0);
        Self {
            points,
            length: places.len(),
            levels,
            places,
        }
    }

    /// The levels that hold most of a band and little noise or baseline.
    pub fn bands(&self) -> Range<usize> {
        self.levels[1].start..self.levels[BLOCK_LEVEL].start
    }

    pub fn forward(&self, profile: &[f32], out: &mut [f32], work: &mut Vec<f32>) {
        work.resize(2 * self.points + 2 * REACH, 0.0);
        let (detail, padded) = work.split_at_mut(self.points);
        padded[REACH..][..self.points].copy_from_slice(profile);
        out[self.levels[LEVELS - 1].end..].fill(0.0);
        for (number, level) in self.levels.iter().enumerate() {
            let count = self.points >> number;
            let detail = &mut detail[..count];
            super::grid::extend(&mut padded[..count + 2 * REACH], &(REACH..REACH + count));
            map(detail, taps(padded), |_, taps| high_pass(taps));
            out[level.clone()].copy_from_slice(&detail[..level.len()]);
            // What the detail leaves is smooth, so every second point of it is enough.
            map(detail, [&padded[REACH..]], |detail, [value]| value - detail);
            vectorized!(|_| pairwise(&mut padded[REACH..], detail, |_, [even, _]| even));
        }
    }

    /// The sum of the first `levels` on the grid: the spectrum's bands, without what is broader.
    pub fn inverse(
        &self,
        coefficients: &[f32],
        levels: usize,
        out: &mut [f32],
        coarse: &mut Vec<f32>,
    ) {
        let top = &self.levels[levels - 1];
        out[..top.len()].copy_from_slice(&coefficients[top.clone()]);
        for (number, level) in self.levels[..levels - 1].iter().enumerate().rev() {
            let count = self.points >> (number + 1);
            coarse.clear();
            coarse.push(0.0);
            coarse.extend_from_slice(&out[..count]);
            coarse.extend([0.0; 2]);
            for (out, y) in out.as_chunks_mut().0.iter_mut().zip(coarse.windows(4)) {
                *out = [y[1], 0.5625 * (y[1] + y[2]) - 0.0625 * (y[0] + y[3])];
            }
            axpy(1.0, &coefficients[level.clone()], out);
        }
    }

    /// The mean of each coefficient and its neighbours in the level, weighted 1, 2, 1.
    pub fn smooth(&self, values: &[f32], out: &mut [f32]) {
        let inner = &mut out[1..self.length - 1];
        map(
            inner,
            [values, &values[1..], &values[2..]],
            |_, [a, b, c]| 0.5 * b + 0.25 * (a + c),
        );
        for level in self.levels.iter().filter(|level| !level.is_empty()) {
            let (first, last) = (level.start, level.end - 1);
            out[first] = 0.75 * values[first] + 0.25 * values[last.min(first + 1)];
            out[last] = 0.75 * values[last] + 0.25 * values[first.max(last - 1)];
        }
        out[self.levels[LEVELS - 1].end..].fill(0.0);
    }

    /// Sums up the levels to `top`, onto the coefficients of that one. It overwrites `values`.
    fn fold<'a>(&self, values: &'a mut [f32], top: usize) -> &'a mut [f32] {
        vectorized!(|_| for level in &self.levels[..top] {
            let (fine, coarse) = values[level.start..].split_at_mut(level.len());
            pairwise(coarse, fine, |sum, [even, odd]| sum + (even + odd));
        });
        &mut values[self.levels[top].clone()]
    }

    /// The sum over each block. It overwrites `values`.
    pub fn by_block<'a>(&self, values: &'a mut [f32]) -> &'a mut [f32] {
        self.fold(values, BLOCK_LEVEL)
    }

    /// The sum over each cell, of the levels that hold the bands. It overwrites `values`.
    pub fn by_cell<'a>(&self, values: &'a mut [f32]) -> &'a mut [f32] {
        let (fine, coarse) = values.split_at_mut(self.levels[CELL_LEVEL].end);
        let cells = self.fold(fine, CELL_LEVEL);
        // A coefficient of the next level lies on a cell's first point, so it reaches the one before too.
        for (cell, sum) in cells.iter_mut().enumerate() {
            *sum += 0.5 * coarse[cell.div_ceil(2).min(self.levels[CELL_LEVEL + 1].len() - 1)];
        }
        cells
    }

    /// Gives each coefficient the value of its block times that of its level.
    pub fn unfold(&self, blocks: &[f32], levels: [f32; LEVELS], values: &mut [f32]) {
        #[inline(always)]
        fn repeat<const TIMES: usize>(blocks: &[f32], factor: f32, values: &mut [f32]) {
            for (run, block) in values.as_chunks_mut().0.iter_mut().zip(blocks) {
                *run = [block * factor; TIMES];
            }
        }
        vectorized!(|_| {
            repeat::<16>(blocks, levels[0], &mut values[self.levels[0].clone()]);
            repeat::<8>(blocks, levels[1], &mut values[self.levels[1].clone()]);
            repeat::<4>(blocks, levels[2], &mut values[self.levels[2].clone()]);
            repeat::<2>(blocks, levels[3], &mut values[self.levels[3].clone()]);
            repeat::<1>(blocks, levels[4], &mut values[self.levels[4].clone()]);
        });
        for (level, range) in self.levels.iter().enumerate().skip(BLOCK_LEVEL + 1) {
            let each = blocks.iter().step_by(1 << (level - BLOCK_LEVEL));
            for (value, block) in values[range.clone()].iter_mut().zip(each) {
                *value = block * levels[level];
            }
        }
        values[self.levels[LEVELS - 1].end..].fill(1.0);
    }

    /// The coefficients of each level that lie in a range of grid points, or within half their spacing of it.
    pub fn touching(&self, points: &Range<usize>) -> [Range<usize>; LEVELS] {
        std::array::from_fn(|level| {
            let (own, half) = (&self.levels[level], (1 << level) / 2);
            let at = |point: usize| own.start + point.div_ceil(1 << level).min(own.len());
            at(points.start.saturating_sub(half))..at(if points.is_empty() {
                points.start.saturating_sub(half)
            } else {
                points.end + half
            })
        })
    }

    /// Zeroes the coefficients that tell nothing, where only `span` was measured and `gaps` were not.
    pub fn clear_unmeasured(&self, span: &Range<usize>, gaps: &[Range<usize>], values: &mut [f32]) {
        for (level, own) in self.levels.iter().enumerate() {
            let (first, end) = (
                span.start.div_ceil(1 << level),
                span.end.div_ceil(1 << level),
            );
            values[own.start..own.start + first.min(own.len())].fill(0.0);
            values[own.start + end.min(own.len())..own.end].fill(0.0);
        }
        for touched in gaps.iter().flat_map(|gap| self.touching(gap)) {
            values[touched].fill(0.0);
        }
        values[self.levels[LEVELS - 1].end..].fill(0.0);
    }
}

/// The inputs of `high_pass`, for each point of `padded` but the first and last `REACH`.
pub fn taps(padded: &[f32]) -> [&[f32]; 5] {
    [
        padded,
        &padded[2..],
        &padded[3..],
        &padded[4..],
        &padded[6..],
    ]
}

/// A point less the cubic through its neighbours at 1 and 3 steps, halved.
#[inline(always)]
pub fn high_pass([a, b, c, d, e]: [f32; 5]) -> f32 {
    0.5 * c - 0.28125 * (b + d) + 0.03125 * (a + e)
}

/// out[j] = formula(out[j], the j-th pair of `fine`), for as many pairs as there are.
#[inline(always)]
fn pairwise(out: &mut [f32], fine: &[f32], formula: impl Fn(f32, [f32; 2]) -> f32) {
    // Pieces of a fixed size vectorise better than the whole.
    let (pieces, rest) = fine.as_chunks::<16>();
    let (whole, last) = out.split_at_mut(8 * pieces.len());
    for (out, piece) in whole.as_chunks_mut::<8>().0.iter_mut().zip(pieces) {
        for j in 0..8 {
            out[j] = formula(out[j], [piece[2 * j], piece[2 * j + 1]]);
        }
    }
    for (out, &pair) in last.iter_mut().zip(rest.as_chunks().0) {
        *out = formula(*out, pair);
    }
}
