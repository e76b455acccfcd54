//! Preprocessing steps, fused: a block of spectra goes through all of them while it is in cache.
//!
//! NaN marks a masked point. All arithmetic is in `f64`, whatever the type of input and output.

mod axis;
mod despike;
mod lanes;
mod modpoly;
mod polynomials;
mod reweighting;
mod savgol;
mod scaling;
mod spike;
mod whittaker;

use std::ops::Range;

use crate::error::Result;
use crate::simd::Real;
use crate::{pool, vectorized};
pub use axis::{Interpolation, MAX_POINTS};
pub use despike::Despike;
pub use modpoly::Modpoly;
pub use reweighting::Reweighting;
pub use scaling::Scaling;
pub use whittaker::Whittaker;

/// The values in a block that keeps the lanes of a Whittaker solve busy.
const BLOCK: usize = 1 << 18;

#[derive(Debug, Clone)]
pub enum Step {
    /// Keeps the points from `start` to `stop`, both included.
    Crop {
        start: f64,
        stop: f64,
    },
    /// Onto an even axis. What is left out follows the axis that the step is given.
    Resample {
        start: Option<f64>,
        stop: Option<f64>,
        points: Option<usize>,
    },
    /// Onto any shifts.
    Interpolate(Vec<f64>),
    Despike(Despike),
    Savgol {
        window: usize,
        order: usize,
    },
    Modpoly(Modpoly),
    Whittaker(Whittaker),
    Scale(Scaling),
}

/// A step with all that it can work out from the axis alone.
enum Stage {
    Crop(Range<usize>),
    Interpolate(Interpolation),
    Despike(Despike, Vec<f64>),
    Savgol(savgol::Filter),
    Modpoly(modpoly::Fitter),
    Whittaker(Whittaker),
    Scale(Scaling),
}

impl Stage {
    /// Also changes `shifts` to the axis after the step.
    fn new(step: &Step, shifts: &mut Vec<f64>) -> Result<Self> {
        Ok(match *step {
            Step::Crop { start, stop } => {
                let kept = axis::between(shifts, start, stop)?;
                *shifts = shifts[kept.clone()].to_vec();
                Self::Crop(kept)
            }
            Step::Resample {
                start,
                stop,
                points,
            } => {
                let even = axis::even(shifts, start, stop, points)?;
                Self::new(&Step::Interpolate(even), shifts)?
            }
            Step::Interpolate(ref targets) => {
                let interpolation = Interpolation::new(shifts, targets);
                shifts.clone_from(targets);
                Self::Interpolate(interpolation)
            }
            Step::Despike(despike) => Self::Despike(despike.checked()?, shifts.clone()),
            Step::Savgol { window, order } => {
                Self::Savgol(savgol::Filter::new(window, order, shifts.len())?)
            }
            Step::Modpoly(options) => Self::Modpoly(modpoly::Fitter::new(options, shifts)?),
            Step::Whittaker(whittaker) => Self::Whittaker(whittaker.checked()?),
            Step::Scale(scaling) => Self::Scale(scaling.checked()?),
        })
    }

    /// Arithmetic operations per point, roughly.
    fn cost(&self) -> usize {
        match self {
            Self::Whittaker(_) => 1000,
            Self::Modpoly(_) => 100,
            _ => 10,
        }
    }

    /// Changes the block in `scratch`, and returns the new length of its rows.
    fn apply(&self, points: usize, scratch: &mut Scratch) -> usize {
        let Scratch { block, spare, .. } = scratch;
        let rows = block.chunks_exact_mut(points);
        match self {
            Self::Crop(kept) => {
                return rewrite(block, spare, points, kept.len(), |row, out| {
                    out.copy_from_slice(&row[kept.clone()]);
                });
            }
            Self::Interpolate(onto) => {
                return rewrite(block, spare, points, onto.points(), |row, out| {
                    onto.apply(row, out)
                });
            }
            Self::Savgol(filter) => {
                return rewrite(block, spare, points, points, |row, out| {
                    filter.apply(row, out)
                });
            }
            Self::Despike(despike, shifts) => {
                rows.for_each(|row| _ = despike.apply(row, shifts, spare))
            }
            Self::Modpoly(fitter) => rows.for_each(|row| fitter.apply(row, &mut scratch.modpoly)),
            Self::Whittaker(whittaker) => whittaker.apply(block, points, &mut scratch.whittaker),
            Self::Scale(scaling) => rows.for_each(|row| scaling.apply(row)),
        }
        points
    }
}

/// Runs a step that cannot work in place.
fn rewrite(
    block: &mut Vec<f64>,
    spare: &mut Vec<f64>,
    points: usize,
    new_points: usize,
    step: impl Fn(&[f64], &mut [f64]),
) -> usize {
    spare.resize(block.len() / points * new_points, 0.0);
    for (row, out) in block
        .chunks_exact(points)
        .zip(spare.chunks_exact_mut(new_points))
    {
        step(row, out);
    }
    std::mem::swap(block, spare);
    new_points
}

#[derive(Default)]
struct Scratch {
    block: Vec<f64>,
    spare: Vec<f64>,
    modpoly: modpoly::Scratch,
    whittaker: whittaker::Scratch,
}

/// Steps made ready for spectra on one axis.
pub struct Chain {
    stages: Vec<Stage>,
    points: usize,
    longest: usize,
    shifts: Vec<f64>,
}

impl Chain {
    pub fn new(steps: &[Step], shifts: &[f64]) -> Result<Self> {
        axis::check(shifts)?;
        let (points, shifts) = (shifts.len(), shifts.to_vec());
        let mut chain = Self {
            stages: Vec::new(),
            points,
            longest: points,
            shifts,
        };
        for step in steps {
            chain.stages.push(Stage::new(step, &mut chain.shifts)?);
            axis::check_length(chain.shifts.len())?;
            chain.longest = chain.longest.max(chain.shifts.len());
        }
        Ok(chain)
    }

    /// The axis after the last step.
    pub fn shifts(&self) -> &[f64] {
        &self.shifts
    }

    /// `input` holds whole spectra on the first axis, and `output` as many on `shifts()`.
    pub fn run<T: Real>(&self, input: &[T], output: &mut [T]) {
        let (count, new_points) = (input.len() / self.points, self.shifts.len());
        assert!(input.len() == count * self.points && output.len() == count * new_points);
        let (task, block) = self.sizes(count);
        let work = count * self.longest * self.stages.iter().map(Stage::cost).sum::<usize>();
        let tasks = input
            .chunks(task * self.points)
            .zip(output.chunks_mut(task * new_points));
        pool::for_each(tasks, work, Scratch::default, |scratch, (input, output)| {
            let outputs = output.chunks_mut(block * new_points);
            for (input, output) in input.chunks(block * self.points).zip(outputs) {
                scratch.block.resize(input.len(), 0.0);
                convert(input, &mut scratch.block);
                self.stages
                    .iter()
                    .fold(self.points, |points, stage| stage.apply(points, scratch));
                convert(&scratch.block, output);
            }
        });
    }

    /// How many of `count` spectra a thread takes at a time, and how many of those form a block.
    fn sizes(&self, count: usize) -> (usize, usize) {
        let most = (BLOCK / self.longest).max(lanes::LANES);
        if !self
            .stages
            .iter()
            .any(|stage| matches!(stage, Stage::Whittaker(_)))
        {
            return (most / lanes::LANES, 1);
        }
        let tasks = count
            .div_ceil(most)
            .max(1)
            .next_multiple_of(pool::threads());
        let rows = count.div_ceil(tasks).max(lanes::LANES);
        (rows, rows)
    }
}

/// Copies, and masks what is infinite.
fn convert<A: Real, B: Real>(from: &[A], to: &mut [B]) {
    vectorized!(|_| for (to, from) in to.iter_mut().zip(from) {
        let value = B::from_f64(from.to_f64());
        // Zero times infinity is NaN.
        *to = value + B::ZERO * value;
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fused_chain_equals_its_steps_one_spectrum_at_a_time() {
        let shifts: Vec<f64> = (0..90).map(|i| f64::from(i).powf(1.1)).collect();
        let mut input: Vec<f64> = (0..19 * 90).map(|i| f64::from(i * i).sin()).collect();
        input[200] = f64::NAN;
        let reweighting = Reweighting::Arpls;
        let steps = [
            Step::Crop {
                start: 3.0,
                stop: 120.0,
            },
            Step::Resample {
                start: Some(0.0),
                stop: None,
                points: Some(131),
            },
            Step::Savgol {
                window: 7,
                order: 2,
            },
            Step::Whittaker(Whittaker {
                reweighting,
                lam: 1e4,
                diff_order: 2,
                max_iter: 50,
                tol: 1e-3,
            }),
            Step::Scale(Scaling::Snv),
        ];
        let run = |steps: &[Step], (input, shifts): (Vec<f64>, Vec<f64>)| {
            let chain = Chain::new(steps, &shifts).unwrap();
            let mut output = vec![0.0; input.len() / shifts.len() * chain.shifts().len()];
            chain.run(&input, &mut output);
            (output, chain.shifts)
        };
        let (fused, _) = run(&steps, (input.clone(), shifts.clone()));
        let alone = input.chunks(90).flat_map(|row| {
            let start = (row.to_vec(), shifts.clone());
            steps
                .chunks(1)
                .fold(start, |state, step| run(step, state))
                .0
        });
        assert!(fused.iter().filter(|value| value.is_finite()).count() > 19 * 120);
        assert!(
            alone
                .zip(fused)
                .all(|(a, b)| a == b || (a.is_nan() && b.is_nan()))
        );
    }
}
