//! The layers in which narrow networks spend their inference. General libraries are tuned for wide ones.
//!
//! They run on the calling thread: the caller gives each thread a batch of its own.

mod attention;
mod convolution;
mod dense;

pub use attention::Attention;
pub use convolution::Convolution;
pub use dense::dense;
