//! The ways in which a sample may differ from its references: terms that are fitted, not reported.

use super::Priors;
use super::leftover::Band;
use super::references::{RESPONSES, References};
use super::variance::total;
use super::wavelet::{STEP, Work};
use crate::simd::Simd;

/// The mismatch at which `Priors` states its sizes. Their variances grow in step with it.
const TYPICAL_MISMATCH: f32 = 0.1;
/// In cm⁻¹ per 1000.
const STRETCH: f32 = 1.4;
/// How many of the strongest substances have freedoms of their own.
const FREE_SUBSTANCES: usize = 3;
/// The responses and the stretch come first, and then three terms for each leftover band.
const SHARED: usize = RESPONSES + 1;

/// `scale · values`, with a weight of N(`mean`, 1).
#[derive(Debug, Clone, Copy)]
pub struct Freedom<'a> {
    /// None for a term that is made for this sample.
    values: Option<&'a [f32]>,
    pub scale: f32,
    pub mean: f32,
    /// The row of the library whose spectrum it changes.
    pub owner: Option<usize>,
}

/// The fit so far.
#[derive(Debug, Clone, Copy)]
pub struct Current<'a> {
    /// The substances together, and their slope and local power.
    pub signal: &'a [f32],
    pub slope: &'a [f32],
    pub envelope: &'a [f32],
    pub blank: f32,
    pub mismatch: f32,
}

#[derive(Debug, Default)]
pub struct Freedoms<'a> {
    pub terms: Vec<Freedom<'a>>,
    made: Vec<f32>,
    /// The weights of the library's `responses` that are already in the gain.
    response: [f32; RESPONSES],
    drawn: Vec<f32>,
    wavelet: Work,
}

impl<'a> Freedoms<'a> {
    pub fn reset(&mut self) {
        self.response = [0.0; RESPONSES];
    }

    #[inline(always)]
    pub fn values<'b>(&'b self, library: &'b References, term: usize) -> &'b [f32] {
        self.terms[term]
            .values
            .unwrap_or_else(|| library.row(&self.made, term))
    }

    /// The term that holds a leftover band's shape; its two derivatives follow.
    pub fn band_term(band: usize) -> usize {
        SHARED + 3 * band
    }

    /// Starts a new list with the instrument's gain, resolution and axis.
    #[inline(always)]
    pub fn add_instrument(
        &mut self,
        simd: Simd,
        library: &References,
        current: Current,
        priors: &Priors,
        first: bool,
    ) {
        let length = library.layout.length;
        let loose = (current.mismatch / TYPICAL_MISMATCH).sqrt();
        self.terms.clear();
        self.made.resize(SHARED * length, 0.0);
        for (order, column) in self.made.chunks_exact_mut(length).enumerate() {
            let (basis, of) = match library.responses.get(order) {
                Some(response) => (response, current.signal),
                None => (&library.layout.centres, current.slope),
            };
            let centre = centre(simd, library, current.envelope, basis);
            for ((value, basis), of) in column.iter_mut().zip(basis).zip(of) {
                *value = (basis - centre) * of;
            }
        }
        // Student's t, tried wide at first: most samples come from the references' instrument, and
        // those that do not are far off.
        let (gains, resolution) = self.response.split_at(RESPONSES - 1);
        let gain = priors.response as f32 * if first { 3.0 } else { 1.0 };
        for (group, prior) in [(gains, gain), (resolution, priors.resolution as f32)] {
            let seen: f32 = group.iter().map(|value| value * value).sum();
            let scale =
                (((prior * loose).powi(2) + seen) / (1.0 + 0.5 * group.len() as f32)).sqrt();
            self.terms
                .extend(group.iter().map(|adopted| made(scale, -adopted / scale)));
        }
        self.terms
            .push(made(STRETCH * loose * STEP as f32 / 1000.0, 0.0));
    }

    #[inline(always)]
    pub fn add_band(&mut self, library: &References, band: &Band) {
        let (layout, start) = (&library.layout, self.made.len());
        self.made.resize(start + 3 * layout.length, 0.0);
        self.drawn.resize(3 * layout.points, 0.0);
        let (shape, rest) = self.drawn.split_at_mut(layout.points);
        let (moved, widened) = rest.split_at_mut(layout.points);
        band.draw([shape, moved, widened]);
        for (row, column) in self
            .drawn
            .chunks_exact(layout.points)
            .zip(self.made[start..].chunks_exact_mut(layout.length))
        {
            layout.forward(row, column, &mut self.wavelet);
        }
        // On top of a known band it may mend that band's shape, but not take its intensity.
        let height = if band.under > band.height {
            0.03 * band.under
        } else {
            1.0
        };
        self.terms
            .extend([height, 0.2 * band.height, 0.2 * band.height].map(|scale| made(scale, 0.0)));
    }

    /// The blank has either sign, because the references hold some of it too. Returns its term.
    pub fn add_blank(
        &mut self,
        library: &'a References,
        current: Current,
        priors: &Priors,
    ) -> usize {
        let (blank, size, term) = (library.blank(), current.blank.abs() + 0.1, self.terms.len());
        self.add(blank, library.shape(blank), 3.0);
        self.add(blank, library.row(&library.rows.slopes, blank), size);
        library
            .blank_tilts
            .iter()
            .for_each(|tilt| self.add(blank, tilt, 0.2 * size));
        library
            .modes(blank)
            .for_each(|mode| self.add(blank, mode, size * priors.replicates as f32));
        term
    }

    /// The bands of the strongest substances may move, widen, and vary as their replicates do.
    pub fn add_substances(
        &mut self,
        library: &'a References,
        mut fitted: Vec<(usize, f32)>,
        current: Current,
        priors: &Priors,
    ) {
        let loose = (current.mismatch / TYPICAL_MISMATCH).sqrt();
        fitted.sort_by(|a, b| b.1.total_cmp(&a.1));
        for (row, weight) in fitted
            .into_iter()
            .take(FREE_SUBSTANCES)
            .filter(|&(_, weight)| weight > 0.02)
        {
            self.add(
                row,
                library.row(&library.rows.slopes, row),
                weight * loose * priors.band_shift as f32,
            );
            self.add(
                row,
                library.row(&library.rows.curvatures, row),
                weight * loose * priors.band_width as f32,
            );
            library
                .modes(row)
                .for_each(|mode| self.add(row, mode, weight * priors.replicates as f32));
        }
    }

    /// Takes the fitted, linear change of response into `gain`, where it can grow further.
    #[inline(always)]
    pub fn adopt_response(
        &mut self,
        simd: Simd,
        library: &References,
        weights: &[f64],
        envelope: &[f32],
        gain: &mut [f32],
    ) {
        gain.fill(0.0);
        for (order, adopted) in self.response.iter_mut().enumerate() {
            *adopted += (weights[order] as f32 * self.terms[order].scale).clamp(-1.0, 1.0);
            simd.axpy(*adopted, &library.responses[order], gain);
        }
        let centre = centre(simd, library, envelope, gain);
        for gain in gain {
            // exp(x) as (1 + x/8)⁸, which vectorises.
            let root = 1.0 + (*gain - centre).clamp(-2.0, 2.0) / 8.0;
            *gain = (root * root * (root * root)).powi(2);
        }
    }

    fn add(&mut self, owner: usize, values: &'a [f32], scale: f32) {
        self.terms.push(Freedom {
            values: Some(values),
            scale,
            mean: 0.0,
            owner: Some(owner),
        });
    }
}

fn made<'a>(scale: f32, mean: f32) -> Freedom<'a> {
    Freedom {
        values: None,
        scale,
        mean,
        owner: None,
    }
}

/// The mean of `values` where the signal is. A change centred on it leaves the amounts alone.
#[inline(always)]
fn centre(simd: Simd, library: &References, envelope: &[f32], values: &[f32]) -> f32 {
    let bands = library.layout.bands();
    simd.dot(&envelope[bands.clone()], &values[bands.clone()]) / total(&envelope[bands]).max(1e-20)
}
