//! A formula over every element of a few slices, in the processor's widest vectors.

use crate::vectorized;

/// out[j] = formula(out[j], each input at j). No input is shorter than `out`.
#[inline]
pub fn map<const N: usize>(
    out: &mut [f32],
    inputs: [&[f32]; N],
    formula: impl Fn(f32, [f32; N]) -> f32,
) {
    vectorized!(|_| apply(out, inputs, 0, formula));
}

/// Σ formula(each input at j), over the length of the first.
#[inline]
pub fn sum<const N: usize>(inputs: [&[f32]; N], formula: impl Fn([f32; N]) -> f32) -> f32 {
    const LANES: usize = 128;
    let (mut sums, length) = ([0.0; LANES], inputs[0].len());
    vectorized!(|_| for start in (0..length).step_by(LANES) {
        let some = &mut sums[..LANES.min(length - start)];
        apply(some, inputs, start, |sum, values| sum + formula(values));
    });
    total(&sums)
}

pub fn total(values: &[f32]) -> f32 {
    static ONES: [f32; 1024] = [1.0; 1024];
    values
        .chunks(ONES.len())
        .map(|some| super::dot(some, &ONES))
        .sum()
}

/// As an argument of its own, `out` is known to overlap no input.
#[inline(always)]
fn apply<const N: usize>(
    out: &mut [f32],
    mut inputs: [&[f32]; N],
    start: usize,
    formula: impl Fn(f32, [f32; N]) -> f32,
) {
    for input in &mut inputs {
        *input = &input[start..][..out.len()];
    }
    for (j, value) in out.iter_mut().enumerate() {
        let mut values = [0.0; N];
        for (value, input) in values.iter_mut().zip(inputs) {
            *value = input[j];
        }
        *value = formula(*value, values);
    }
}
