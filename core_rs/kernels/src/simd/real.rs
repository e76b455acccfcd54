//! What `f32` and `f64` have in common.

use std::fmt::Debug;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

use pulp::Simd;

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

    /// As many as one register holds.
    type Vector<S: Simd>: Copy;

    /// Whole vectors, and the values left over.
    fn vectors<S: Simd>(values: &[Self]) -> (&[Self::Vector<S>], &[Self]);

    fn zeros<S: Simd>(simd: S) -> Self::Vector<S>;

    fn add_product<S: Simd>(
        simd: S,
        sum: Self::Vector<S>,
        a: Self::Vector<S>,
        b: Self::Vector<S>,
    ) -> Self::Vector<S>;

    fn plus<S: Simd>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;

    fn total<S: Simd>(simd: S, vector: Self::Vector<S>) -> Self;

    fn from_f64(value: f64) -> Self;

    fn to_f64(self) -> f64;

    /// Use `Simd::mul_add`, which knows whether the processor can do this.
    fn fused(self, factor: Self, term: Self) -> Self;

    /// The same values without a copy, if they are `f64` already.
    fn as_f64(values: &[Self]) -> Option<&[f64]>;
}

macro_rules! real {
    ($type:ty, $as_f64:expr, $vector:ident, $split:ident, $splat:ident, [$mul_add:ident, $mul:ident, $add:ident], $total:ident) => {
        impl Real for $type {
            const ZERO: Self = 0.0;

            type Vector<S: Simd> = S::$vector;

            #[inline(always)]
            fn vectors<S: Simd>(values: &[Self]) -> (&[S::$vector], &[Self]) {
                S::$split(values)
            }

            #[inline(always)]
            fn zeros<S: Simd>(simd: S) -> S::$vector {
                simd.$splat(0.0)
            }

            #[inline(always)]
            fn add_product<S: Simd>(
                simd: S,
                sum: S::$vector,
                a: S::$vector,
                b: S::$vector,
            ) -> S::$vector {
                // pulp's portable vectors would emulate the fused instruction, a hundred times slower.
                if cfg!(target_arch = "x86_64") && S::F32_LANES < 8 {
                    simd.$add(simd.$mul(a, b), sum)
                } else {
                    simd.$mul_add(a, b, sum)
                }
            }

            #[inline(always)]
            fn plus<S: Simd>(simd: S, a: S::$vector, b: S::$vector) -> S::$vector {
                simd.$add(a, b)
            }

            #[inline(always)]
            fn total<S: Simd>(simd: S, vector: S::$vector) -> Self {
                simd.$total(vector)
            }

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

real!(
    f32,
    |_| None,
    f32s,
    as_simd_f32s,
    splat_f32s,
    [mul_add_e_f32s, mul_f32s, add_f32s],
    reduce_sum_f32s
);
real!(
    f64,
    Some,
    f64s,
    as_simd_f64s,
    splat_f64s,
    [mul_add_e_f64s, mul_f64s, add_f64s],
    reduce_sum_f64s
);
