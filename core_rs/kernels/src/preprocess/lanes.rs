//! Eight numbers that move in step, which the compiler keeps in vector registers.

use std::ops::{Add, Div, Mul, Sub};

use crate::simd::Simd;

pub const LANES: usize = 8;

#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub struct Lanes(pub [f64; LANES]);

impl Lanes {
    pub const ZERO: Self = Self::all(0.0);

    #[inline(always)]
    pub const fn all(value: f64) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn map(self, operation: impl Fn(f64) -> f64) -> Self {
        self.zip(self, |value, _| operation(value))
    }

    #[inline(always)]
    pub fn zip(mut self, other: Self, operation: impl Fn(f64, f64) -> f64) -> Self {
        for lane in 0..LANES {
            self.0[lane] = operation(self.0[lane], other.0[lane]);
        }
        self
    }

    /// self + a · b.
    #[inline(always)]
    pub fn plus(mut self, simd: Simd, a: Self, b: Self) -> Self {
        for lane in 0..LANES {
            self.0[lane] = simd.mul_add(a.0[lane], b.0[lane], self.0[lane]);
        }
        self
    }

    /// self − a · b.
    #[inline(always)]
    pub fn minus(self, simd: Simd, a: Self, b: Self) -> Self {
        self.plus(simd, a.map(|value| -value), b)
    }

    /// The lesser in each lane, and `self` where `other` is masked.
    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        self.zip(other, |own, other| if other < own { other } else { own })
    }

    /// The greater in each lane, and `self` where `other` is masked.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.zip(other, |own, other| if other > own { other } else { own })
    }

    /// `self`, but zero where `mask` is NaN.
    #[inline(always)]
    pub fn unless_masked(self, mask: Self) -> Self {
        self.zip(mask, |value, mask| if mask.is_nan() { 0.0 } else { value })
    }

    #[inline(always)]
    pub fn sum(self) -> f64 {
        self.settled().0.iter().sum()
    }

    /// Call on what a loop accumulated before reading single lanes of it. Otherwise the compiler
    /// may split the loop's registers to suit the later code.
    #[inline(always)]
    pub fn settled(self) -> Self {
        std::hint::black_box(self)
    }

    /// Visits a row in groups of lanes. The last group is filled up with NaN.
    #[inline(always)]
    pub fn scan(row: &[f64], mut visit: impl FnMut(Self)) {
        let (groups, rest) = row.as_chunks();
        for &group in groups {
            visit(Self(group));
        }
        let mut last = Self::all(f64::NAN);
        last.0[..rest.len()].copy_from_slice(rest);
        visit(last);
    }
}

macro_rules! operator {
    ($trait:ident, $method:ident) => {
        impl $trait for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, f64::$method)
            }
        }
    };
}

operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);
operator!(Div, div);

/// The range of a row's measured points, and how many there are.
#[derive(Debug, Clone, Copy)]
pub struct Extent {
    pub low: f64,
    pub high: f64,
    pub count: usize,
}

impl Extent {
    pub fn of(row: &[f64]) -> Self {
        crate::vectorized!(|_| {
            let (mut low, mut high) = (Lanes::all(f64::INFINITY), Lanes::all(f64::NEG_INFINITY));
            let mut count = Lanes::ZERO;
            Lanes::scan(
                row,
                #[inline(always)]
                |values| {
                    (low, high) = (low.min(values), high.max(values));
                    count = count + Lanes::all(1.0).unless_masked(values);
                },
            );
            Self {
                low: low.settled().0.into_iter().fold(f64::INFINITY, f64::min),
                high: high
                    .settled()
                    .0
                    .into_iter()
                    .fold(f64::NEG_INFINITY, f64::max),
                count: count.sum() as usize,
            }
        })
    }

    /// The factor that brings the range to 1; 0 for a constant or wholly masked row.
    pub fn gain(self) -> f64 {
        reciprocal(self.high - self.low)
    }
}

/// 1 / size, or 0 where there is nothing to divide by.
#[inline(always)]
pub fn reciprocal(size: f64) -> f64 {
    if size >= f64::MIN_POSITIVE {
        size.recip()
    } else {
        0.0
    }
}
