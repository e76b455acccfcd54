//! Moving spectra from one axis to another.

use std::ops::Range;

use crate::ensure;
use crate::error::Result;

pub const MAX_POINTS: usize = 200_000;

/// A target this close to a point, as a fraction of the step, is that point but for rounding.
const SAME_POINT: f64 = 1e-9;

pub(super) fn check_length(points: usize) -> Result<()> {
    ensure!(
        (1..=MAX_POINTS).contains(&points),
        Input,
        "an axis needs 1 to {MAX_POINTS} points, not {points}"
    );
    Ok(())
}

pub(super) fn check(shifts: &[f64]) -> Result<()> {
    check_length(shifts.len())?;
    ensure!(
        shifts.is_sorted_by(|a, b| a < b) && (shifts[shifts.len() - 1] - shifts[0]).is_finite(),
        Input,
        "shifts must be finite and strictly ascending: `sersplat.Spectra` sorts them"
    );
    Ok(())
}

fn check_order(step: &str, start: f64, stop: f64) -> Result<()> {
    ensure!(
        start < stop,
        Usage,
        "{step}.start ({start}) must be below {step}.stop ({stop})"
    );
    Ok(())
}

/// The points from `start` to `stop`.
pub(super) fn between(shifts: &[f64], start: f64, stop: f64) -> Result<Range<usize>> {
    check_order("crop", start, stop)?;
    let kept = shifts.partition_point(|&x| x < start)..shifts.partition_point(|&x| x <= stop);
    let (first, last) = (shifts[0], shifts[shifts.len() - 1]);
    ensure!(
        kept.len() >= 2,
        Input,
        "the spectra cover {first:.1} to {last:.1} cm⁻¹, and cropping to {start:.1} to {stop:.1} \
         leaves fewer than 2 points: check their axis, or choose another range"
    );
    Ok(kept)
}

/// An even axis. By default it has the ends of `shifts`, and their mean step.
pub(super) fn even(
    shifts: &[f64],
    start: Option<f64>,
    stop: Option<f64>,
    points: Option<usize>,
) -> Result<Vec<f64>> {
    if let (Some(start), Some(stop)) = (start, stop) {
        check_order("resample", start, stop)?;
    }
    let (first, last) = (shifts[0], shifts[shifts.len() - 1]);
    let (start, stop) = (start.unwrap_or(first), stop.unwrap_or(last));
    let steps = (stop - start) / (last - first) * (shifts.len() - 1) as f64;
    let points = points.unwrap_or((steps.round() as usize).clamp(1, MAX_POINTS - 1) + 1);
    ensure!(
        (2..=MAX_POINTS).contains(&points),
        Usage,
        "resample.points must be 2 to {MAX_POINTS}, not {points}"
    );
    let step = (stop - start) / (points - 1) as f64;
    let mut even: Vec<f64> = (0..points).map(|i| i as f64 * step + start).collect();
    even[points - 1] = stop;
    ensure!(
        check(&even).is_ok() && even.iter().any(|x| (first..=last).contains(x)),
        Input,
        "the spectra cover {first:.1} to {last:.1} cm⁻¹, and have no point in common with \
         {start:.1} to {stop:.1} cm⁻¹: check their axis, or choose another range"
    );
    Ok(even)
}

/// Linear interpolation. A target beyond the axis, or between a masked point and its neighbour,
/// is masked.
pub struct Interpolation(Vec<Target>);

struct Target {
    left: u32,
    right: u32,
    fraction: f64,
}

impl Interpolation {
    /// `shifts` ascend strictly; `targets` may come in any order.
    pub fn new(shifts: &[f64], targets: &[f64]) -> Self {
        let mut left = 0;
        let locate = |&target: &f64| {
            let pair = |left: usize| (shifts[left], shifts[(left + 1).min(shifts.len() - 1)]);
            if !(pair(left).0..pair(left).1).contains(&target) {
                let after = shifts.partition_point(|&x| x <= target);
                left = after.min(shifts.len() - 1).saturating_sub(1);
            }
            let (low, high) = pair(left);
            let (left, right, fraction) = match (target - low) / (high - low) {
                t if target == low || t.abs() < SAME_POINT => (left, left, 0.0),
                t if (t - 1.0).abs() < SAME_POINT => (left + 1, left + 1, 0.0),
                t if (0.0..1.0).contains(&t) => (left, left + 1, t),
                _ => (left, left, f64::NAN),
            };
            Target {
                left: left as u32,
                right: right as u32,
                fraction,
            }
        };
        Self(targets.iter().map(locate).collect())
    }

    pub fn points(&self) -> usize {
        self.0.len()
    }

    pub fn apply(&self, row: &[f64], out: &mut [f64]) {
        for (out, target) in out.iter_mut().zip(&self.0) {
            let (left, right) = (row[target.left as usize], row[target.right as usize]);
            *out = left + target.fraction * (right - left);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_reach_no_measured_neighbour_and_nothing_is_extrapolated() {
        let targets = [-1.0, 0.5, 1.0, 1.5, 4.0, 4.1];
        let mut out = [0.0; 6];
        Interpolation::new(&[0.0, 1.0, 2.0, 4.0], &targets)
            .apply(&[2.0, 4.0, f64::NAN, 7.0], &mut out);
        assert_eq!(format!("{out:?}"), "[NaN, 3.0, 4.0, NaN, 7.0, NaN]");
    }
}
