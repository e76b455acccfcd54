//! A formula over every element of a few slices, in the processor's widest vectors.

use crate::vectorized;

/// out[j] = formula(out[j], each input at j). No input is shorter than `out`.
#[inline]
pub fn map<const N: usize>(
    out: &mut [f32],
    inputs: [&[f32]; N],
    formula: impl Fn(f32, [f32; N]) -> f32,
) {
    /// As an argument of its own, `out` is known to overlap no input.
    #[inline(always)]
    fn apply<const N: usize>(
        out: &mut [f32],
        mut inputs: [&[f32]; N],
        formula: impl Fn(f32, [f32; N]) -> f32,
    ) {
        for input in &mut inputs {
            *input = &input[..out.len()];
        }
        for (j, value) in out.iter_mut().enumerate() {
            *value = formula(*value, std::array::from_fn(|i| inputs[i][j]));
        }
    }
    vectorized!(|_| apply(out, inputs, formula));
}

/// Σ formula(each input at j), over the length of the first.
#[inline]
pub fn sum<const N: usize>(inputs: [&[f32]; N], formula: impl Fn([f32; N]) -> f32) -> f32 {
    const PIECE: usize = 512;
    let (mut terms, mut total) = ([0.0; PIECE], 0.0);
    for start in (0..inputs[0].len()).step_by(PIECE) {
        let terms = &mut terms[..PIECE.min(inputs[0].len() - start)];
        map(terms, inputs.map(|input| &input[start..]), |_, values| {
            formula(values)
        });
        total += super::dot(terms, &[1.0; PIECE]);
    }
    total
}
