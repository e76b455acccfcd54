//! Non-negative least squares of many spectra against one library.

mod gram;

pub use gram::Solver;
