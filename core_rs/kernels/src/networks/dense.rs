//! A dense layer of few inputs and outputs over very many rows.

use crate::error::Result;
use crate::simd::Simd;
use crate::{ensure, vectorized};

/// A tile of the output, which stays in registers.
const ROWS: usize = 4;
const W: usize = 16;

/// As `torch.nn.Linear`: `out` (N, outputs) = `x` (N, inputs) · `weights` (outputs, inputs)ᵀ + `bias`.
pub fn dense(x: &[f32], weights: &[f32], bias: &[f32], out: &mut [f32]) -> Result<()> {
    let (inputs, outputs) = (weights.len() / bias.len().max(1), bias.len());
    ensure!(
        inputs * outputs > 0 && x.len() * outputs == out.len() * inputs,
        Input,
        "the arrays of a dense layer do not fit its weights"
    );
    // For each block of outputs, its biases and then its weights for each input.
    let mut packed = vec![[0.0; W]; outputs.div_ceil(W) * (inputs + 1)];
    for (output, (weights, bias)) in weights.chunks(inputs).zip(bias).enumerate() {
        let slots = packed[output / W * (inputs + 1)..].iter_mut();
        for (slot, &value) in slots.zip([bias].into_iter().chain(weights)) {
            slot[output % W] = value;
        }
    }
    vectorized!(|simd| {
        for (x, out) in x.chunks(ROWS * inputs).zip(out.chunks_mut(ROWS * outputs)) {
            // A tile that overhangs repeats the last row.
            let rows = [0, 1, 2, 3].map(|row| &x[(row * inputs).min(x.len() - inputs)..]);
            for (block, packed) in packed.chunks(inputs + 1).enumerate() {
                let sums = tile(simd, rows, packed[0], &packed[1..]);
                for (out, sums) in out.chunks_mut(outputs).zip(&sums) {
                    match &mut out[block * W..] {
                        out if out.len() >= W => out[..W].copy_from_slice(sums),
                        out => out.copy_from_slice(&sums[..out.len()]),
                    }
                }
            }
        }
    });
    Ok(())
}

#[inline(always)]
fn tile(
    simd: Simd,
    rows: [&[f32]; ROWS],
    bias: [f32; W],
    weights: &[[f32; W]],
) -> [[f32; W]; ROWS] {
    let mut sums = [bias; ROWS];
    for (input, weights) in weights.iter().enumerate() {
        for (sums, row) in sums.iter_mut().zip(rows) {
            let value = row[input];
            for (sum, &weight) in sums.iter_mut().zip(weights) {
                *sum = simd.mul_add(value, weight, *sum);
            }
        }
    }
    sums
}
