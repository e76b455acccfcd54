//! Removes cosmic spikes.

use crate::ensure;
use crate::error::Result;

#[derive(Debug, Clone, Copy)]
pub struct Despike {
    /// How far a spike stands out at least, in standard deviations of the noise.
    pub threshold: f64,
}

impl Default for Despike {
    fn default() -> Self {
        Self { threshold: 8.0 }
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

    /// Replaces each spike by a line between its neighbours, and returns how many points changed.
    pub fn apply(&self, row: &mut [f64], _scratch: &mut Vec<f64>) -> usize {
        let mut changed = 0;
        for i in 6..row.len().saturating_sub(9) {
            for width in 1..=3 {
                let (left, right) = (row[i - 1], row[i + width]);
                let top = row[i..i + width].iter().copied().fold(f64::MIN, f64::max);
                let sides = row[i - 6..i]
                    .windows(2)
                    .chain(row[i + width..][..6].windows(2));
                let rough = sides
                    .map(|pair| (pair[1] - pair[0]).abs())
                    .fold(0.0, f64::max);
                if top - left.max(right) > self.threshold * rough
                    && row[i] > left
                    && row[i + width - 1] > right
                {
                    for k in 0..width {
                        row[i + k] = left + (right - left) * (k + 1) as f64 / (width + 1) as f64;
                    }
                    changed += width;
                }
            }
        }
        changed
    }
}
