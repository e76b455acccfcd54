//! What `f32` and `f64` have in common.

use std::fmt::Debug;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

pub trait Real:
    Copy
    + Debug
    + Send
    + Sync
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + 'static
{
    const ZERO: Self;

    fn from_f64(value: f64) -> Self;

    fn to_f64(self) -> f64;

    /// Use `Simd::mul_add`, which knows whether the processor can do this.
    fn fused(self, factor: Self, term: Self) -> Self;

    /// The same values without a copy, if they are `f64` already.
    fn as_f64(values: &[Self]) -> Option<&[f64]>;
}

macro_rules! real {
    ($type:ty, $as_f64:expr) => {
        impl Real for $type {
            const ZERO: Self = 0.0;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn fused(self, factor: Self, term: Self) -> Self {
                self.mul_add(factor, term)
            }

            #[inline(always)]
            fn as_f64(values: &[Self]) -> Option<&[f64]> {
                $as_f64(values)
            }
        }
    };
}

real!(f32, |_| None);
real!(f64, Some);
