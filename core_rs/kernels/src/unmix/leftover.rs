//! Bands that no reference accounts for.

use std::f32::consts::LN_2;

use super::wavelet::{LEVELS, Layout, Work, spacing};
use crate::simd::Simd;

/// The full widths that are searched for, in grid points: those of 2, 3 and 4 binomial passes.
const WIDTHS: [f32; 3] = [3.7, 7.6, 15.4];
pub const MOST_BANDS: usize = 5;
const NARROWEST: f32 = 2.0;
const WIDEST: f32 = 32.0;

/// Half Gaussian and half Lorentzian. Its centre and full width are in grid points.
#[derive(Debug, Clone, Copy)]
pub struct Band {
    pub centre: f32,
    pub width: f32,
    pub height: f32,
    /// The height that the fitted substances have in the same shape, and their highest point near it.
    pub under: f32,
    pub beside: f32,
}

impl Band {
    /// The shape at a height of 1, and its derivatives by centre / width and by log width.
    #[inline(always)]
    pub fn draw(&self, [shape, moved, widened]: [&mut [f32]; 3]) {
        let scale = 2.0 / self.width;
        for (i, (shape, (moved, widened))) in shape
            .iter_mut()
            .zip(moved.iter_mut().zip(widened))
            .enumerate()
        {
            let x = (i as i32 as f32 - self.centre) * scale;
            let lorentz = 1.0 / (1.0 + x * x);
            // 2^(−x²) as (1 − x² ln 2 / 16)¹⁶, which vectorises; the cut keeps it from going subnormal.
            let root = 1.0 - x * x * (LN_2 / 16.0);
            let square = if root > 0.2 { root * root } else { 0.0 };
            let gauss = (square * square * square * square).powi(2);
            let fall = x * (lorentz * lorentz + LN_2 * gauss);
            *shape = 0.5 * (lorentz + gauss);
            *moved = 2.0 * fall;
            *widened = x * fall;
        }
    }

    /// Adds a fitted substance to `under` and `beside`.
    pub fn compare(&mut self, profile: &[f32], weight: f32) {
        let reach = self.width.max(5.0);
        let at =
            |offset: f32| profile[((self.centre + offset + 0.5) as usize).min(profile.len() - 1)];
        // The band itself has fallen by 0.87 at one full width from its centre.
        self.under += weight * (at(0.0) - 0.5 * (at(-reach) + at(reach))).max(0.0) / 0.87;
        let near = [-1.0, -0.5, 0.0, 0.5, 1.0].map(|step| at(step * reach.min(8.0)));
        let far = [-3.0, -1.5, 1.5, 3.0].map(|step| at(step * reach.max(8.0)));
        let rise =
            near.into_iter().fold(f32::MIN, f32::max) - far.into_iter().fold(f32::MAX, f32::min);
        self.beside += weight * rise.max(0.0);
    }

    /// The height that a change in the known bands, of this relative size, cannot account for.
    pub fn excess(&self, mismatch: f32) -> f32 {
        (self.height - 3.0 * self.under - 2.0 * mismatch * self.beside).max(0.0)
    }

    /// A Gauss–Newton step, from the fitted weights of the three rows of `draw`.
    pub fn adjust(&mut self, [height, moved, widened]: [f32; 3]) {
        self.height = height;
        if height > 0.0 {
            self.centre += self.width * (moved / height).clamp(-0.4, 0.4);
            self.width =
                (self.width * (widened / height).clamp(-0.5, 0.5).exp()).clamp(NARROWEST, WIDEST);
        }
    }
}

#[derive(Debug, Default)]
pub struct Finder {
    /// For each width searched, the energy in each level of a band of area 1.
    energies: Vec<[f32; LEVELS]>,
    weighted: Vec<f32>,
    matched: Vec<f32>,
    scratch: Vec<f32>,
    found: Vec<(f32, Band)>,
    wavelet: Work,
}

impl Finder {
    /// Matched filters on the residual. Adds the bands above `least` standard errors, most
    /// significant first and clear of each other, up to `MOST_BANDS`.
    #[inline(always)]
    pub fn search(
        &mut self,
        simd: Simd,
        layout: &Layout,
        residual: &[f32],
        precision: &[f32],
        least: f32,
        bands: &mut Vec<Band>,
    ) {
        let work = &mut self.wavelet;
        if self.energies.is_empty() {
            self.energies = WIDTHS.map(|width| energies(simd, width, work)).to_vec();
        }
        self.weighted.clear();
        self.weighted
            .extend(residual.iter().zip(precision).map(|(e, w)| e * w));
        self.matched.resize(layout.points, 0.0);
        layout.inverse(&self.weighted, &mut self.matched, work);
        blur(&mut self.matched, 1, &mut self.scratch);
        self.found.clear();
        for (pass, (&width, energies)) in WIDTHS.iter().zip(&self.energies).enumerate() {
            blur(&mut self.matched, 2 << pass, &mut self.scratch);
            // The precision of a band's area, from the coarsest level down to the finest.
            let power = &mut self.weighted;
            for (level, range) in layout.levels.iter().enumerate().rev() {
                let (fine, coarse) = power[range.start..].split_at_mut(range.len());
                let own = precision[range.clone()].as_chunks::<2>().0;
                if level + 1 == LEVELS {
                    fine.iter_mut()
                        .zip(&precision[range.clone()])
                        .for_each(|(sum, w)| *sum = energies[level] * w);
                    continue;
                }
                for ((sums, own), above) in
                    fine.as_chunks_mut::<2>().0.iter_mut().zip(own).zip(coarse)
                {
                    *sums = own.map(|w| *above + energies[level] * w);
                }
            }
            let cells = self
                .matched
                .as_chunks::<4>()
                .0
                .iter()
                .zip(&*power)
                .enumerate();
            for (cell, (values, &power)) in cells {
                let top = values.iter().fold(
                    0.0,
                    |top: f32, &value| if value > top { value } else { top },
                );
                if top * top > least * least * power && power > 0.0 {
                    let centre = (cell * spacing(0)
                        + values.iter().position(|&v| v == top).unwrap_or(0))
                        as f32;
                    // A band cut by an end of the range cannot be told from baseline.
                    if centre > 1.5 * width && centre < layout.points as f32 - 1.5 * width {
                        self.found.push((
                            top / power.sqrt(),
                            Band {
                                centre,
                                width,
                                height: top / power / width,
                                under: 0.0,
                                beside: 0.0,
                            },
                        ));
                    }
                }
            }
        }
        self.found.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, band) in &self.found {
            let clear = |other: &Band| {
                (other.centre - band.centre).abs() > 0.75 * (other.width + band.width)
            };
            if bands.len() < MOST_BANDS && bands.iter().all(clear) {
                bands.push(*band);
            }
        }
    }
}

#[inline(always)]
fn blur(values: &mut [f32], reach: usize, scratch: &mut Vec<f32>) {
    scratch.clear();
    scratch.resize(values.len() + 2 * reach, 0.0);
    scratch[reach..][..values.len()].copy_from_slice(values);
    for (value, (left, right)) in values
        .iter_mut()
        .zip(scratch.iter().zip(&scratch[2 * reach..]))
    {
        *value = 0.5 * *value + 0.25 * (left + right);
    }
}

/// Averaged over where the band falls between coefficients.
fn energies(simd: Simd, width: f32, work: &mut Work) -> [f32; LEVELS] {
    const PLACES: usize = 8;
    let layout = Layout::new(1024);
    let (mut signal, mut scratch) = (vec![0.0; layout.points], Vec::new());
    let (mut coefficients, mut energies) = (vec![0.0; layout.length], [0.0; LEVELS]);
    for place in 0..PLACES {
        signal.fill(0.0);
        signal[448 + 17 * place] = 1.0;
        let reaches = (0..)
            .map(|pass| 1 << pass)
            .take_while(|&reach| (reach as f32) < 0.6 * width);
        reaches.for_each(|reach| blur(&mut signal, reach, &mut scratch));
        layout.forward(&signal, &mut coefficients, work);
        for (energy, level) in energies.iter_mut().zip(&layout.levels) {
            *energy += simd.dot(&coefficients[level.clone()], &coefficients[level.clone()])
                / PLACES as f32;
        }
    }
    energies
}
