//! Non-negative least squares of many spectra against one library.

mod batch;
mod gram;

pub use batch::{Library, MAX_REFERENCES};
pub use gram::Solver;
