//! A reference as one sample sees it: over the sample's range, in the pyramid, with a norm of 1.

use std::ops::Range;

use super::grid::{STEP, extend};
use super::pyramid::{LEVELS, Pyramid};
use super::references::References;
use super::sample::Sample;
use crate::simd::{self, map};

#[derive(Debug, Default)]
pub struct Candidate {
    pub row: usize,
    pub shape: Vec<f32>,
    /// What the row's profile was divided by.
    pub size: f32,
    /// Its coefficient, which is 0 unless it is fitted.
    pub weight: f32,
    /// The shape's derivative by cm⁻¹; empty until it is needed.
    slope: Vec<f32>,
    /// The span that all this was worked out for; empty if that sample had gaps.
    span: Range<usize>,
}

#[derive(Debug, Default)]
pub struct Work {
    profile: Vec<f32>,
    derivative: Vec<f32>,
    padded: Vec<f32>,
    power: [Vec<f32>; 2],
}

impl Candidate {
    /// False if the row has no bands in the sample's range.
    pub fn render(
        &mut self,
        library: &References,
        row: usize,
        sample: &Sample,
        work: &mut Work,
    ) -> bool {
        self.weight = 0.0;
        // The samples of a run mostly have one range.
        if self.row != row || self.span != sample.span || sample.has_gaps {
            self.work_out(library, row, sample, work);
        }
        self.size > 1e-3
    }

    fn work_out(&mut self, library: &References, row: usize, sample: &Sample, work: &mut Work) {
        let pyramid = &library.pyramid;
        self.row = row;
        self.span = if sample.has_gaps {
            0..0
        } else {
            sample.span.clone()
        };
        self.slope.clear();
        work.cut(library, row, sample);
        transform(
            library,
            row,
            sample,
            &work.profile,
            &mut self.shape,
            &mut work.padded,
        );
        self.denoise(pyramid, library.rows.noise[row], &mut work.power);
        let bands = &self.shape[pyramid.bands()];
        self.size = simd::dot(bands, bands).sqrt();
        let scale = self.size.max(1e-9).recip();
        map(&mut self.shape, [], |value, []| value * scale);
    }

    /// Wiener's filter: noise in a reference would pull its weight down, and push its neighbours' up.
    fn denoise(
        &mut self,
        pyramid: &Pyramid,
        noise: [f32; LEVELS],
        [once, twice]: &mut [Vec<f32>; 2],
    ) {
        once.resize(pyramid.length, 0.0);
        twice.resize(pyramid.length, 0.0);
        map(once, [&self.shape], |_, [value]| value * value);
        pyramid.smooth(once, twice);
        pyramid.smooth(twice, once);
        for (level, noise) in pyramid.levels.iter().zip(noise) {
            map(
                &mut self.shape[level.clone()],
                [&once[level.clone()]],
                |value, [power]| value * (1.0 - noise / (power + 1e-20)).max(0.0),
            );
        }
    }

    pub fn prepare_slope(&mut self, library: &References, sample: &Sample, work: &mut Work) {
        if !self.slope.is_empty() {
            return;
        }
        work.cut(library, self.row, sample);
        let (y, count) = (&work.profile, work.profile.len());
        work.derivative.resize(count, 0.0);
        let scale = (12.0 * STEP as f32 * self.size).recip();
        map(
            &mut work.derivative[2..count - 2],
            [y, &y[1..], &y[3..], &y[4..]],
            |_, [a, b, c, d]| (8.0 * (c - b) + a - d) * scale,
        );
        extend(&mut work.derivative, &(2..count - 2));
        transform(
            library,
            self.row,
            sample,
            &work.derivative,
            &mut self.slope,
            &mut work.padded,
        );
    }

    pub fn slope(&self) -> &[f32] {
        &self.slope
    }
}

impl Work {
    /// The row's profile, ending where the sample does, so that both have the same edges.
    fn cut(&mut self, library: &References, row: usize, sample: &Sample) {
        self.profile.clear();
        self.profile.extend_from_slice(library.profile(row));
        extend(&mut self.profile, &sample.span);
    }
}

fn transform(
    library: &References,
    row: usize,
    sample: &Sample,
    profile: &[f32],
    out: &mut Vec<f32>,
    padded: &mut Vec<f32>,
) {
    let (pyramid, cover) = (&library.pyramid, &library.rows.covers[row]);
    out.resize(pyramid.length, 0.0);
    pyramid.forward(profile, out, padded);
    pyramid.clear_unmeasured(&cover.span, &cover.gaps, out);
    map(out, [&sample.trust], |value, [trust]| value * trust);
}
