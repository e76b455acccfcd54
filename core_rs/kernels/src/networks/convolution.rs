//! One-dimensional convolution with its bias, shortcut and ReLU, in registers along the axis.

use crate::error::Result;
use crate::simd::Simd;
use crate::{ensure, vectorized};

/// Output channels computed together, so that each loaded value is used several times.
const GROUP: usize = 4;

/// As `torch.nn.Conv1d` with zero padding. `weights` are (outputs, inputs, kernel).
pub struct Convolution<'a> {
    pub weights: &'a [f32],
    pub bias: &'a [f32],
    pub kernel: usize,
    pub stride: usize,
    pub dilation: usize,
    pub padding: usize,
    pub relu: bool,
}

impl Convolution<'_> {
    /// The output's length for an input of `length`.
    pub fn points(&self, length: usize) -> Result<usize> {
        let sizes = [
            self.weights.len(),
            self.bias.len(),
            self.kernel,
            self.stride,
            length,
        ];
        ensure!(
            !sizes.contains(&0) && self.reach() < length + 2 * self.padding,
            Input,
            "a convolution does not fit {length} points"
        );
        Ok((length + 2 * self.padding - self.reach() - 1) / self.stride + 1)
    }

    /// `x` (N, inputs, length) to `out` (N, outputs, points). `skip` has the shape of `out`.
    pub fn apply(
        &self,
        x: &[f32],
        length: usize,
        skip: Option<&[f32]>,
        out: &mut [f32],
    ) -> Result<()> {
        let (inputs, points) = (self.inputs(), self.points(length)?);
        ensure!(
            x.len() * self.bias.len() * points == out.len() * inputs * length
                && skip.is_none_or(|skip| skip.len() == out.len()),
            Input,
            "the arrays of a convolution do not fit its weights"
        );
        vectorized!(|simd| match simd.lanes::<f32>() {
            ..=4 => self.by::<8>(simd, x, (length, points), skip, out),
            8 => self.by::<16>(simd, x, (length, points), skip, out),
            _ => self.by::<32>(simd, x, (length, points), skip, out),
        });
        Ok(())
    }

    fn inputs(&self) -> usize {
        self.weights.len() / (self.bias.len() * self.kernel)
    }

    fn reach(&self) -> usize {
        (self.kernel - 1) * self.dilation
    }

    /// For each group of outputs and each tap, the group's weights side by side.
    fn packed(&self) -> Vec<[f32; GROUP]> {
        let taps = self.inputs() * self.kernel;
        let mut packed = vec![[0.0; GROUP]; self.bias.len().div_ceil(GROUP) * taps];
        for (output, weights) in self.weights.chunks(taps).enumerate() {
            for (slot, &weight) in packed[output / GROUP * taps..].iter_mut().zip(weights) {
                slot[output % GROUP] = weight;
            }
        }
        packed
    }

    #[inline(always)]
    fn by<const W: usize>(
        &self,
        simd: Simd,
        x: &[f32],
        (length, points): (usize, usize),
        skip: Option<&[f32]>,
        out: &mut [f32],
    ) {
        let (inputs, stride, size) = (self.inputs(), self.stride, self.bias.len() * points);
        // Each padded channel is dealt into `stride` phases, so that every tap reads consecutive values.
        let span = points.next_multiple_of(W) + self.reach() / stride + 1;
        let mut padded = vec![0.0; (stride * span).max(self.padding + length)];
        let mut phases = vec![0.0; inputs * stride * span];
        let offsets = (0..inputs * self.kernel).map(|tap| {
            let (input, shift) = (tap / self.kernel, tap % self.kernel * self.dilation);
            (input * stride + shift % stride) * span + shift / stride
        });
        let (offsets, packed): (Vec<usize>, _) = (offsets.collect(), self.packed());
        let floor = if self.relu { 0.0 } else { f32::NEG_INFINITY };
        let nothing = vec![0.0; size];
        for (row, (x, out)) in x
            .chunks(inputs * length)
            .zip(out.chunks_mut(size))
            .enumerate()
        {
            let skip = skip.map_or(&nothing[..], |skip| &skip[row * size..]);
            for (channel, phases) in x.chunks(length).zip(phases.chunks_mut(stride * span)) {
                padded[self.padding..][..length].copy_from_slice(channel);
                deal(&padded, stride, span, phases);
            }
            for (group, weights) in packed.chunks(offsets.len()).enumerate() {
                for start in (0..points).step_by(W) {
                    let sums = tile::<W>(simd, &phases[start..], &offsets, weights);
                    for (output, sums) in (group * GROUP..self.bias.len()).zip(&sums) {
                        let (first, bias) = (output * points + start, self.bias[output]);
                        let (skip, out) = (&skip[first..], &mut out[first..]);
                        if start + W <= points {
                            let mut values = [0.0; W];
                            finish(sums, bias, &skip[..W], floor, &mut values);
                            out[..W].copy_from_slice(&values);
                        } else {
                            finish(&sums[..points - start], bias, skip, floor, out);
                        }
                    }
                }
            }
        }
    }
}

/// Value `i` goes to place `i / stride` of phase `i % stride`.
#[inline(always)]
fn deal(padded: &[f32], stride: usize, span: usize, phases: &mut [f32]) {
    match stride {
        1 => phases.copy_from_slice(&padded[..span]),
        // Spelled out, this common case compiles to shuffles.
        2 => {
            let (even, odd) = phases.split_at_mut(span);
            for (slots, pair) in even.iter_mut().zip(odd).zip(padded.as_chunks::<2>().0) {
                [*slots.0, *slots.1] = *pair;
            }
        }
        _ => {
            for (first, phase) in phases.chunks_mut(span).enumerate() {
                for (slot, values) in phase.iter_mut().zip(padded.chunks_exact(stride)) {
                    *slot = values[first];
                }
            }
        }
    }
}

#[inline(always)]
fn finish(sums: &[f32], bias: f32, skip: &[f32], floor: f32, out: &mut [f32]) {
    for ((out, sum), skip) in out.iter_mut().zip(sums).zip(skip) {
        let value = sum + bias + skip;
        *out = if value < floor { floor } else { value };
    }
}

#[inline(always)]
fn tile<const W: usize>(
    simd: Simd,
    phases: &[f32],
    offsets: &[usize],
    weights: &[[f32; GROUP]],
) -> [[f32; W]; GROUP] {
    let mut sums = [[0.0; W]; GROUP];
    for (&offset, weights) in offsets.iter().zip(weights) {
        let values = &phases[offset..offset + W];
        for (sums, &weight) in sums.iter_mut().zip(weights) {
            for (sum, &value) in sums.iter_mut().zip(values) {
                *sum = simd.mul_add(weight, value, *sum);
            }
        }
    }
    sums
}
