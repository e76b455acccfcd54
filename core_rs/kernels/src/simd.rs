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

mod elementwise;
mod linear;
mod real;

use std::sync::atomic::{AtomicU8, Ordering};

use pulp::WithSimd;

pub use elementwise::{map, sum, total};
pub use linear::{axpy, dot, dots};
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

    fn available() -> Self {
        #[cfg(target_arch = "x86_64")]
        match pulp::Arch::new() {
            pulp::Arch::V4(_) => return Self::Avx512,
            pulp::Arch::V3(_) => return Self::Avx2,
            _ => {}
        }
        Self::Baseline
    }
}

/// The level that `SERSPLAT_SIMD` names, or else the fastest, as far as the processor has it.
#[inline]
pub fn level() -> Level {
    // Not a `OnceLock`, which a fork could copy half initialised.
    static CHOSEN: AtomicU8 = AtomicU8::new(u8::MAX);
    let chosen = Level::ALL.get(usize::from(CHOSEN.load(Ordering::Relaxed)));
    chosen.copied().unwrap_or_else(|| {
        let name = std::env::var("SERSPLAT_SIMD").unwrap_or_default();
        let named = Level::ALL.into_iter().find(|level| level.name() == name);
        let level = Level::available().min(named.unwrap_or(Level::Avx512));
        CHOSEN.store(level as u8, Ordering::Relaxed);
        level
    })
}

/// Runs a kernel that is written with pulp's vectors.
#[inline]
fn run<Kernel: WithSimd>(kernel: Kernel) -> Kernel::Output {
    #[cfg(target_arch = "x86_64")]
    {
        use pulp::{Simd, x86};
        match level() {
            Level::Avx512 => x86::V4::try_new().map(|simd| Simd::vectorize(simd, kernel)),
            Level::Avx2 => x86::V3::try_new().map(|simd| Simd::vectorize(simd, kernel)),
            Level::Baseline => Some(pulp::Scalar128b.vectorize(kernel)),
        }
        .expect("the level was detected")
    }
    #[cfg(not(target_arch = "x86_64"))]
    pulp::Arch::new().dispatch(kernel)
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
    struct Loops<Body>(Body);

    impl<R, Body: FnOnce(Simd) -> R> WithSimd for Loops<Body> {
        type Output = R;

        #[inline(always)]
        fn with_simd<S: pulp::Simd>(self, _: S) -> R {
            self.0(Simd(Level::ALL[(S::F32_LANES / 8).min(2)]))
        }
    }
    run(Loops(body))
}
