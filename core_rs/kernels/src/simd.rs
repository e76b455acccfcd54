//! Picks the instruction set at run time, so that one wheel is fast everywhere.
//!
//! Write plain loops in `#[inline(always)]` functions and call them inside `vectorized!`, which
//! compiles them once for each level:
//!
//! ```
//! use sersplat_kernels::vectorized;
//!
//! let (bands, weights) = ([1.0, 2.0, 3.0], [2.0, 0.0, 1.0]);
//! assert_eq!(vectorized!(|simd| simd.dot(&bands, &weights)), 5.0);
//! ```
//!
//! A function that is not inlined into the body still gives the right answer, but slowly.

mod linear;
mod real;

use std::sync::atomic::{AtomicU8, Ordering};

pub use linear::{axpy, dot, dots, gemm};
pub use real::Real;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// What every processor of the architecture has: SSE2 or NEON.
    Baseline,
    Avx2,
    Avx512,
}

impl Level {
    const ALL: [Self; 3] = [Self::Baseline, Self::Avx2, Self::Avx512];

    pub fn name(self) -> &'static str {
        ["baseline", "avx2", "avx512"][self as usize]
    }

    fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            if has!("avx2") && has!("fma") {
                let wide = has!("avx512f") && has!("avx512dq") && has!("avx512vl");
                return if wide { Self::Avx512 } else { Self::Avx2 };
            }
        }
        Self::Baseline
    }
}

/// The best level of this processor, or the lower one that `SERSPLAT_SIMD` names.
#[inline]
pub fn level() -> Level {
    // Not a `OnceLock`, which a fork could copy half initialised.
    static CHOSEN: AtomicU8 = AtomicU8::new(u8::MAX);
    let chosen = Level::ALL.get(usize::from(CHOSEN.load(Ordering::Relaxed)));
    chosen.copied().unwrap_or_else(|| {
        let name = std::env::var("SERSPLAT_SIMD").unwrap_or_default();
        let cap = Level::ALL.into_iter().find(|level| level.name() == name);
        let level = Level::best().min(cap.unwrap_or(Level::Avx512));
        CHOSEN.store(level as u8, Ordering::Relaxed);
        level
    })
}

/// The level that a body is being compiled for. After inlining it is a constant.
#[derive(Debug, Clone, Copy)]
pub struct Simd(Level);

impl Simd {
    /// `a * b + c`, fused where the processor can. (`f64::mul_add` is emulated where it cannot.)
    #[inline(always)]
    pub fn mul_add<T: Real>(self, a: T, b: T, c: T) -> T {
        if cfg!(target_arch = "aarch64") || !matches!(self.0, Level::Baseline) {
            a.fused(b, c)
        } else {
            a * b + c
        }
    }

    /// How many values of `T` one register holds.
    #[inline(always)]
    pub fn lanes<T>(self) -> usize {
        (16 << self.0 as usize) / size_of::<T>()
    }
}

/// Evaluates `|simd| body` with the best instructions of this processor.
#[macro_export]
macro_rules! vectorized {
    (|$simd:pat_param| $body:expr) => {
        $crate::simd::dispatch(
            #[inline(always)]
            |$simd: $crate::simd::Simd| $body,
        )
    };
}

/// The function behind `vectorized!`.
#[inline]
pub fn dispatch<R>(body: impl FnOnce(Simd) -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,fma")]
        fn avx2<R>(body: impl FnOnce(Simd) -> R) -> R {
            body(Simd(Level::Avx2))
        }
        #[target_feature(enable = "avx2,fma,avx512f,avx512dq,avx512vl")]
        fn avx512<R>(body: impl FnOnce(Simd) -> R) -> R {
            body(Simd(Level::Avx512))
        }
        // SAFETY: `level` names only a level whose features were detected.
        match level() {
            Level::Avx512 => return unsafe { avx512(body) },
            Level::Avx2 => return unsafe { avx2(body) },
            Level::Baseline => {}
        }
    }
    body(Simd(Level::Baseline))
}
