//! Dot products, one or many at once. Matrices are row-major slices.
//!
//! Each output is summed in an order that depends on the length alone, never on the other rows.

use pulp::WithSimd;

use super::{Real, Simd, run};
use crate::vectorized;

/// Σ aᵢ bᵢ over the common length.
pub fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    let length = a.len().min(b.len());
    run(Dot(&a[..length], &b[..length]))
}

/// y += factor · x.
pub fn axpy<T: Real>(factor: T, x: &[T], y: &mut [T]) {
    vectorized!(|simd| simd.axpy(factor, x, y));
}

/// out (M, N) = a (M, length) · b (N, length)ᵀ: every row of `a` with every row of `b`.
pub fn dots<T: Real>(a: &[T], b: &[T], length: usize, out: &mut [T]) {
    if length == 0 {
        return out.fill(T::ZERO);
    }
    assert_eq!(out.len(), (a.len() / length) * (b.len() / length));
    run(Dots { a, b, length, out });
}

/// For use inside `vectorized!`.
impl Simd {
    /// Σ aᵢ bᵢ over the common length.
    #[inline(always)]
    pub fn dot<T: Real>(self, a: &[T], b: &[T]) -> T {
        // A call costs more than a short sum.
        if a.len().min(b.len()) < 16 {
            finish(T::ZERO, a, b)
        } else {
            dot(a, b)
        }
    }

    /// y += factor · x.
    #[inline(always)]
    pub fn axpy<T: Real>(self, factor: T, x: &[T], y: &mut [T]) {
        for (y, &x) in y.iter_mut().zip(x) {
            *y = self.mul_add(factor, x, *y);
        }
    }
}

struct Dot<'a, T>(&'a [T], &'a [T]);

impl<T: Real> WithSimd for Dot<'_, T> {
    type Output = T;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, simd: S) -> T {
        let ((a, a_rest), (b, b_rest)) = (T::vectors::<S>(self.0), T::vectors::<S>(self.1));
        // Four sums, so that no addition waits for the one before it.
        let mut sums = [T::zeros(simd); 4];
        let ((a, a_last), (b, b_last)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
        for (a, b) in a.iter().zip(b) {
            for i in 0..4 {
                sums[i] = T::add_product(simd, sums[i], a[i], b[i]);
            }
        }
        for (&a, &b) in a_last.iter().zip(b_last) {
            sums[0] = T::add_product(simd, sums[0], a, b);
        }
        let (one, other) = (
            T::plus(simd, sums[0], sums[1]),
            T::plus(simd, sums[2], sums[3]),
        );
        finish(T::total(simd, T::plus(simd, one, other)), a_rest, b_rest)
    }
}

struct Dots<'a, T> {
    a: &'a [T],
    b: &'a [T],
    length: usize,
    out: &'a mut [T],
}

impl<T: Real> WithSimd for Dots<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, simd: S) {
        let Self { a, b, length, out } = self;
        let (rows, columns) = (a.len() / length, b.len() / length);
        for first in (0..columns).step_by(3) {
            // A tile that overhangs repeats the last row of `b`.
            let right = [0, 1, 2].map(|n| &b[(first + n).min(columns - 1) * length..][..length]);
            let left = |m: usize| &a[m * length..][..length];
            let mut store = |m: usize, sums: [T; 3]| {
                for (n, sum) in (first..columns).zip(sums) {
                    out[m * columns + n] = sum;
                }
            };
            for top in (0..rows / 4).map(|tile| 4 * tile) {
                let four = [left(top), left(top + 1), left(top + 2), left(top + 3)];
                for (m, sums) in (top..).zip(tile(simd, four, right)) {
                    store(m, sums);
                }
            }
            for m in rows / 4 * 4..rows {
                store(m, tile(simd, [left(m)], right)[0]);
            }
        }
    }
}

/// M × 3 dot products at once, so that each loaded register is used several times.
#[inline(always)]
fn tile<S: pulp::Simd, T: Real, const M: usize>(
    simd: S,
    a: [&[T]; M],
    b: [&[T]; 3],
) -> [[T; 3]; M] {
    let (none, rest) = T::vectors::<S>(b[0]);
    let (steps, done) = (none.len(), b[0].len() - rest.len());
    let (mut left, mut right) = ([none; M], [none; 3]);
    for m in 0..M {
        left[m] = &T::vectors::<S>(a[m]).0[..steps];
    }
    for n in 0..3 {
        right[n] = &T::vectors::<S>(b[n]).0[..steps];
    }
    let mut sums = [[T::zeros(simd); 3]; M];
    for step in 0..steps {
        for m in 0..M {
            for n in 0..3 {
                sums[m][n] = T::add_product(simd, sums[m][n], left[m][step], right[n][step]);
            }
        }
    }
    let mut out = [[T::ZERO; 3]; M];
    for m in 0..M {
        for n in 0..3 {
            out[m][n] = finish(T::total(simd, sums[m][n]), &a[m][done..], &b[n][done..]);
        }
    }
    out
}

#[inline(always)]
fn finish<T: Real>(sum: T, a: &[T], b: &[T]) -> T {
    a.iter().zip(b).fold(sum, |sum, (&a, &b)| sum + a * b)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Small whole numbers, whose sums are exact in any order.
    fn whole<T: Real>(count: usize, seed: usize) -> Vec<T> {
        let value = |i: usize| T::from_f64(((i * i + seed * i) % 13) as f64 - 6.0);
        (0..count).map(value).collect()
    }

    fn check<T: Real>(rows: usize, columns: usize, length: usize) {
        let (a, b) = (whole::<T>(rows * length, 1), whole(columns * length, 2));
        let mut products = vec![T::ZERO; rows * columns];
        dots(&a, &b, length, &mut products);
        for (m, x) in a.chunks(length).enumerate() {
            for (n, y) in b.chunks(length).enumerate() {
                let sum = x.iter().zip(y).fold(T::ZERO, |sum, (&x, &y)| sum + x * y);
                assert_eq!((products[m * columns + n], dot(x, y)), (sum, sum));
            }
        }
    }

    #[test]
    fn products_equal_the_plain_sums_at_every_overhang() {
        for (rows, columns) in [(0, 2), (1, 1), (3, 0), (4, 3), (9, 7)] {
            for length in [1, 3, 16, 33, 150] {
                check::<f32>(rows, columns, length);
                check::<f64>(rows, columns, length);
            }
        }
    }
}
