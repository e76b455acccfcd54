//! Batch kernels for Raman spectra. Nothing here knows about Python.

pub mod csv;
pub mod damage;
pub mod error;
pub mod nnls;
pub mod pool;
pub mod preprocess;
pub mod simd;
pub mod text;
pub mod two_stage;
pub mod unmix;
