//! The library as the fit uses it.

use std::f32::consts::PI;

use super::wavelet::{LEVELS, Layout, STEP, spacing};
use crate::ensure;
use crate::error::Result;
use crate::{pool, simd};

/// Rows of wavelet coefficients: one for each substance and a last one for the blank, which is 0
/// if there is none. Each `shape` has a norm of 1 over `Layout::bands`, or is 0.
#[derive(Debug, Default)]
pub struct Rows {
    /// The mean spectra on the grid itself.
    pub profiles: Vec<f32>,
    pub shapes: Vec<f32>,
    /// First and second derivatives, per cm⁻¹.
    pub slopes: Vec<f32>,
    pub curvatures: Vec<f32>,
    /// The variance between replicates that the modes leave.
    pub spreads: Vec<f32>,
    /// The ways in which replicates differ, each at one standard deviation.
    pub modes: Vec<f32>,
    /// Row r has the modes from `mode_starts[r]` to `mode_starts[r + 1]`.
    pub mode_starts: Vec<usize>,
}

pub const RESPONSES: usize = 4;
const TWIN: f32 = 0.95;
const MOST_TWINS: usize = 4;

#[derive(Debug)]
pub struct References {
    pub layout: Layout,
    pub substances: usize,
    pub rows: Rows,
    /// The local power of each shape.
    pub envelopes: Vec<f32>,
    /// The shapes over `Layout::bands` alone, and their products with each other.
    pub bands: Vec<f32>,
    pub gram: Vec<f32>,
    /// For each substance, the others so like it that they are judged whenever it is.
    pub twins: Vec<Vec<usize>>,
    /// How the log of an instrument's gain may differ: three cosines along the axis, and a loss
    /// of the finer levels, which is a loss of resolution.
    pub responses: [Vec<f32>; RESPONSES],
    /// The blank times each cosine: a background has several sources, whose ratios vary.
    pub blank_tilts: Vec<Vec<f32>>,
}

impl References {
    pub fn new(points: usize, rows: Rows) -> Result<Self> {
        let layout = Layout::new(points);
        let (count, length) = (rows.mode_starts.len().saturating_sub(1), layout.length);
        let tables = [&rows.shapes, &rows.slopes, &rows.curvatures, &rows.spreads];
        ensure!(
            count >= 2
                && points >= 16
                && rows.profiles.len() == count * points
                && tables.iter().all(|table| table.len() == count * length)
                && rows.mode_starts.is_sorted()
                && rows.modes.len() == rows.mode_starts[count] * length,
            Input,
            "the references' tables do not fit each other"
        );
        let mut envelopes = vec![0.0; count * length];
        let mut bands = Vec::new();
        for (shape, envelope) in rows.shapes.chunks(length).zip(envelopes.chunks_mut(length)) {
            let power: Vec<f32> = shape.iter().map(|value| value * value).collect();
            smooth(&layout, &power, envelope);
            // The coarsest levels also hold some of the reference's own baseline.
            for (level, range) in layout.levels[3..].iter().enumerate() {
                let factor = 1.5_f32.powi(level as i32 + 1);
                envelope[range.clone()]
                    .iter_mut()
                    .for_each(|power| *power *= factor);
            }
            bands.extend_from_slice(&shape[layout.bands()]);
        }
        let mut gram = vec![0.0; count * count];
        let width = layout.bands().len();
        let blocks = bands.chunks(32 * width).zip(gram.chunks_mut(32 * count));
        pool::for_each(
            blocks,
            count * bands.len(),
            || (),
            |(), (some, out)| simd::dots(some, &bands, width, out),
        );
        let span = (points as f32 * STEP as f32 / 1000.0).sqrt();
        let mut responses: [Vec<f32>; RESPONSES] = std::array::from_fn(|order| {
            let waves = (order + 1) as f32;
            let cosine =
                |at: &f32| (PI * waves * at / points as f32).cos() * span / waves.powf(1.5);
            layout.centres.iter().map(cosine).collect()
        });
        for level in 0..LEVELS {
            let fineness = (spacing(0) as f32 / spacing(level) as f32).powi(2);
            responses[RESPONSES - 1][layout.levels[level].clone()].fill(fineness);
        }
        let blank = &rows.shapes[(count - 1) * length..];
        let tilted = |response: &Vec<f32>| response.iter().zip(blank).map(|(r, b)| r * b).collect();
        let blank_tilts = responses[..RESPONSES - 1].iter().map(tilted).collect();
        let twins = |row: usize| {
            let overlaps = &gram[row * count..][..count - 1];
            let mut twins: Vec<_> = (0..count - 1)
                .filter(|&other| other != row && overlaps[other] > TWIN)
                .collect();
            twins.sort_by(|&a, &b| overlaps[b].total_cmp(&overlaps[a]));
            twins.truncate(MOST_TWINS);
            twins
        };
        let twins = (0..count - 1).map(twins).collect();
        Ok(Self {
            twins,
            layout,
            substances: count - 1,
            rows,
            envelopes,
            bands,
            gram,
            responses,
            blank_tilts,
        })
    }

    /// The blank's row.
    pub fn blank(&self) -> usize {
        self.substances
    }

    pub fn overlap(&self, first: usize, second: usize) -> f32 {
        self.gram[first * (self.substances + 1) + second]
    }

    /// Whether the row has any signal in this range.
    pub fn visible(&self, row: usize) -> bool {
        self.overlap(row, row) > 0.5
    }

    #[inline(always)]
    pub fn row<'a>(&self, table: &'a [f32], row: usize) -> &'a [f32] {
        &table[row * self.layout.length..][..self.layout.length]
    }

    #[inline(always)]
    pub fn shape(&self, row: usize) -> &[f32] {
        self.row(&self.rows.shapes, row)
    }

    pub fn profile(&self, row: usize) -> &[f32] {
        &self.rows.profiles[row * self.layout.points..][..self.layout.points]
    }

    pub fn modes(&self, row: usize) -> impl Iterator<Item = &[f32]> {
        let starts = &self.rows.mode_starts;
        (starts[row]..starts[row + 1]).map(|mode| self.row(&self.rows.modes, mode))
    }
}

/// The mean of each coefficient and its neighbours in the level, weighted 1, 2, 1.
#[inline(always)]
pub fn smooth(layout: &Layout, values: &[f32], out: &mut [f32]) {
    let inner = values[2..].iter().zip(&values[1..]).zip(values);
    for (mean, ((right, own), left)) in out[1..].iter_mut().zip(inner) {
        *mean = 0.5 * own + 0.25 * (left + right);
    }
    for level in &layout.levels {
        let (first, last) = (level.start, level.end - 1);
        out[first] = 0.75 * values[first] + 0.25 * values[last.min(first + 1)];
        out[last] = 0.75 * values[last] + 0.25 * values[first.max(last.saturating_sub(1))];
    }
}
