//! Dot products and small matrix products. Matrices are row-major slices.
//!
//! Each output is summed in an order that depends on the length alone, never on the other rows.
//! The methods of `Simd` are for use inside `vectorized!`; the functions dispatch by themselves.

use std::hint::black_box;

use super::{Real, Simd};
use crate::vectorized;

/// Σ aᵢ bᵢ over the common length.
pub fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    vectorized!(|simd| simd.dot(a, b))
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
    vectorized!(|simd| match simd.lanes::<T>() {
        2 => simd.dots::<T, 2>(a, b, length, out),
        4 => simd.dots::<T, 4>(a, b, length, out),
        8 => simd.dots::<T, 8>(a, b, length, out),
        _ => simd.dots::<T, 16>(a, b, length, out),
    });
}

/// out (M, length) += a (M, K) · b (K, length): to each row, a combination of the rows of `b`.
pub fn gemm<T: Real>(a: &[T], b: &[T], length: usize, out: &mut [T]) {
    if b.is_empty() {
        return;
    }
    let count = b.len() / length;
    assert_eq!(a.len(), out.len() / length * count);
    vectorized!(|simd| {
        for (factors, row) in a.chunks_exact(count).zip(out.chunks_exact_mut(length)) {
            match simd.lanes::<T>() {
                ..=4 => simd.combine::<T, 32>(factors, b, row),
                _ => simd.combine::<T, 64>(factors, b, row),
            }
        }
    });
}

impl Simd {
    /// Σ aᵢ bᵢ over the common length.
    #[inline(always)]
    pub fn dot<T: Real>(self, a: &[T], b: &[T]) -> T {
        match self.lanes::<T>() {
            ..=4 => self.dot_by::<T, 16>(a, b),
            _ => self.dot_by::<T, 32>(a, b),
        }
    }

    /// y += factor · x.
    #[inline(always)]
    pub fn axpy<T: Real>(self, factor: T, x: &[T], y: &mut [T]) {
        for (y, &x) in y.iter_mut().zip(x) {
            *y = self.mul_add(factor, x, *y);
        }
    }

    #[inline(always)]
    fn dot_by<T: Real, const W: usize>(self, a: &[T], b: &[T]) -> T {
        let length = a.len().min(b.len());
        if length < W {
            return self.finish(T::ZERO, a, b);
        }
        let [[sum]] = self.tile::<T, W, 1, 1>([&a[..length]], [&b[..length]]);
        sum
    }

    #[inline(always)]
    fn finish<T: Real>(self, mut sum: T, a: &[T], b: &[T]) -> T {
        for (&a, &b) in a.iter().zip(b) {
            sum = self.mul_add(a, b, sum);
        }
        sum
    }

    /// M × N dot products at once, so that each loaded register is used several times.
    #[inline(always)]
    fn tile<T: Real, const W: usize, const M: usize, const N: usize>(
        self,
        a: [&[T]; M],
        b: [&[T]; N],
    ) -> [[T; N]; M] {
        let steps = a[0].len() / W;
        let none: &[[T; W]] = &[];
        let (mut left, mut right) = ([none; M], [none; N]);
        for m in 0..M {
            left[m] = &a[m].as_chunks().0[..steps];
        }
        for n in 0..N {
            right[n] = &b[n].as_chunks().0[..steps];
        }
        let mut sums = [[[T::ZERO; W]; N]; M];
        for step in 0..steps {
            for m in 0..M {
                for n in 0..N {
                    let (x, y, sum) = (&left[m][step], &right[n][step], &mut sums[m][n]);
                    for lane in 0..W {
                        sum[lane] = self.mul_add(x[lane], y[lane], sum[lane]);
                    }
                }
            }
        }
        // Otherwise the compiler shapes the loop's registers after the sums across lanes below.
        let sums = black_box(sums);
        let mut out = [[T::ZERO; N]; M];
        for m in 0..M {
            for n in 0..N {
                out[m][n] = self.finish(total(sums[m][n]), &a[m][steps * W..], &b[n][steps * W..]);
            }
        }
        out
    }

    #[inline(always)]
    fn dots<T: Real, const W: usize>(self, a: &[T], b: &[T], length: usize, out: &mut [T]) {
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
                for (m, sums) in (top..).zip(self.tile::<T, W, 4, 3>(four, right)) {
                    store(m, sums);
                }
            }
            for m in rows / 4 * 4..rows {
                store(m, self.tile::<T, W, 1, 3>([left(m)], right)[0]);
            }
        }
    }

    #[inline(always)]
    fn combine<T: Real, const W: usize>(self, factors: &[T], b: &[T], out: &mut [T]) {
        let length = out.len();
        let (tiles, rest) = out.as_chunks_mut::<W>();
        for (index, tile) in tiles.iter_mut().enumerate() {
            let mut sums = *tile;
            for (k, &factor) in factors.iter().enumerate() {
                self.axpy(factor, &b[k * length + index * W..][..W], &mut sums);
            }
            *tile = sums;
        }
        for (k, &factor) in factors.iter().enumerate() {
            self.axpy(factor, &b[(k + 1) * length - rest.len()..], rest);
        }
    }
}

/// The sum of `W` lanes, a power of two, by halves.
#[inline(always)]
fn total<T: Real, const W: usize>(mut lanes: [T; W]) -> T {
    for level in (0..W.ilog2()).rev() {
        for lane in 0..1 << level {
            lanes[lane] += lanes[lane + (1 << level)];
        }
    }
    lanes[0]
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
        let (mut combined, mut expected) = (a.clone(), a.clone());
        gemm(&products, &b, length, &mut combined);
        for (m, x) in a.chunks(length).enumerate() {
            for (n, y) in b.chunks(length).enumerate() {
                let sum = x.iter().zip(y).fold(T::ZERO, |sum, (&x, &y)| sum + x * y);
                assert_eq!((products[m * columns + n], dot(x, y)), (sum, sum));
                axpy(sum, y, &mut expected[m * length..][..length]);
            }
        }
        assert_eq!(combined, expected);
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
