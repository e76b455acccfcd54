//! ModPoly (Lieber and Mahadevan-Jansen, 2003): fit a polynomial, clip the spectrum to it, repeat.

use super::lanes::{Extent, LANES, Lanes};
use super::polynomials::orthonormal;
use crate::error::Result;
use crate::simd::Simd;
use crate::{ensure, vectorized};

const MAX_ORDER: usize = 31;

/// The points that stay in registers while every polynomial passes over them.
const GROUPS: usize = 4;
const TILE: usize = GROUPS * LANES;
type Tile = [Lanes; GROUPS];

#[derive(Debug, Clone, Copy)]
pub struct Modpoly {
    pub poly_order: usize,
    pub tol: f64,
    pub max_iter: usize,
    /// Clip the original spectrum each round, not the one clipped before.
    pub use_original: bool,
}

pub struct Fitter {
    options: Modpoly,
    shifts: Vec<f64>,
    unmasked: Basis,
}

#[derive(Default)]
pub struct Scratch {
    clipped: Vec<Tile>,
    shifts: Vec<f64>,
    /// The basis of the last masked spectrum; the next often has the same mask.
    masked: Basis,
}

/// Orthonormal polynomials, zero at masked points: for each tile of points, every degree.
#[derive(Default)]
struct Basis {
    tiles: Vec<Tile>,
    rows: Vec<f64>,
    shifts: Vec<f64>,
}

impl Basis {
    fn prepare(&mut self, shifts: &[f64], order: usize) {
        let same = |all, (a, b): (&f64, &f64)| all & (a.to_bits() == b.to_bits());
        if (self.shifts.len(), self.rows.len()) == (shifts.len(), (order + 1) * shifts.len())
            && self.shifts.iter().zip(shifts).fold(true, same)
        {
            return;
        }
        shifts.clone_into(&mut self.shifts);
        orthonormal(shifts, order, &mut self.rows);
        self.tiles.clear();
        for start in (0..shifts.len()).step_by(TILE) {
            let rows = self.rows.chunks_exact(shifts.len());
            self.tiles.extend(rows.map(|row| load(&row[start..])));
        }
    }
}

/// The first points of `values`, filled up with zeros.
#[inline(always)]
fn load(values: &[f64]) -> Tile {
    let mut tile = [Lanes::ZERO; GROUPS];
    for (group, values) in tile.iter_mut().zip(values.chunks(LANES)) {
        match values.try_into() {
            Ok(whole) => group.0 = whole,
            Err(_) => group.0[..values.len()].copy_from_slice(values),
        }
    }
    tile
}

#[inline(always)]
fn evaluate(simd: Simd, coefficients: &[f64], polynomials: &[Tile]) -> Tile {
    let mut baseline = [Lanes::ZERO; GROUPS];
    for (&coefficient, polynomial) in coefficients.iter().zip(polynomials) {
        for group in 0..GROUPS {
            baseline[group] =
                baseline[group].plus(simd, Lanes::all(coefficient), polynomial[group]);
        }
    }
    baseline
}

#[inline(always)]
fn project(simd: Simd, values: &Tile, polynomials: &[Tile], sums: &mut [Lanes]) {
    for (sum, polynomial) in sums.iter_mut().zip(polynomials) {
        let mut part = values[0] * polynomial[0];
        for group in 1..GROUPS {
            part = part.plus(simd, values[group], polynomial[group]);
        }
        *sum = *sum + part;
    }
}

impl Fitter {
    pub fn new(options: Modpoly, shifts: &[f64]) -> Result<Self> {
        let order = options.poly_order;
        ensure!(
            order <= MAX_ORDER,
            Usage,
            "modpoly.poly_order must be 0 to {MAX_ORDER}, not {order}"
        );
        let mut unmasked = Basis::default();
        unmasked.prepare(shifts, order);
        Ok(Self {
            options,
            shifts: shifts.to_vec(),
            unmasked,
        })
    }

    /// Subtracts the baseline.
    pub fn apply(&self, row: &mut [f64], scratch: &mut Scratch) {
        let extent = Extent::of(row);
        let mut basis = &self.unmasked;
        if extent.count < row.len() {
            let shifts = self.shifts.iter().zip(&*row);
            scratch.shifts.clear();
            scratch
                .shifts
                .extend(shifts.map(|(&x, y)| if y.is_nan() { f64::NAN } else { x }));
            scratch
                .masked
                .prepare(&scratch.shifts, self.options.poly_order);
            basis = &scratch.masked;
        }
        vectorized!(|simd| self.subtract(simd, row, extent, &basis.tiles, &mut scratch.clipped));
    }

    #[inline(always)]
    fn subtract(
        &self,
        simd: Simd,
        row: &mut [f64],
        extent: Extent,
        basis: &[Tile],
        clipped: &mut Vec<Tile>,
    ) {
        let Modpoly {
            poly_order,
            tol,
            max_iter,
            use_original,
        } = self.options;
        let terms = poly_order + 1;
        let (mut coefficients, mut sums) = ([0.0; MAX_ORDER + 1], [Lanes::ZERO; MAX_ORDER + 1]);
        let (coefficients, sums) = (&mut coefficients[..terms], &mut sums[..terms]);
        // Without its offset, a constant row gives exact zeros.
        row.iter_mut().for_each(|y| *y -= extent.low);
        clipped.clear();
        for (values, polynomials) in row.chunks(TILE).zip(basis.chunks_exact(terms)) {
            let mut tile = load(values);
            for group in &mut tile {
                *group = group.unless_masked(*group);
            }
            project(simd, &tile, polynomials, sums);
            clipped.push(tile);
        }
        let (gain, offset) = (extent.gain(), extent.low * (extent.count as f64).sqrt());
        for round in 0..=max_iter {
            // In an orthonormal basis, a baseline has the norm of its coefficients.
            let (mut change, mut size) = (0.0, 0.0);
            for (degree, (old, sum)) in coefficients.iter_mut().zip(&mut *sums).enumerate() {
                let new = std::mem::take(sum).sum();
                change += (gain * (new - *old)).powi(2);
                size += (gain * (*old + if degree == 0 { offset } else { 0.0 })).powi(2);
                *old = new;
            }
            if round == max_iter || gain == 0.0 || (round > 0 && change < tol * tol * size) {
                break;
            }
            for (tile, polynomials) in clipped.iter_mut().zip(basis.chunks_exact(terms)) {
                let mut lower = evaluate(simd, coefficients, polynomials);
                for group in 0..GROUPS {
                    lower[group] = lower[group].min(tile[group]);
                }
                project(simd, &lower, polynomials, sums);
                if !use_original {
                    *tile = lower;
                }
            }
        }
        for (values, polynomials) in row.chunks_mut(TILE).zip(basis.chunks_exact(terms)) {
            let baseline = evaluate(simd, coefficients, polynomials);
            for (values, baseline) in values.chunks_mut(LANES).zip(&baseline) {
                values
                    .iter_mut()
                    .zip(&baseline.0)
                    .for_each(|(y, baseline)| *y -= baseline);
            }
        }
    }
}
