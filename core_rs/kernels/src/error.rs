//! The one error type of every kernel.

use std::fmt;

/// A fault that the user can mend. The message names the cause and the mend.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Error {
    /// Data that cannot be used.
    Input(String),
    /// An option out of its range, or options that do not go together.
    Usage(String),
}

pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Input(message) | Self::Usage(message)) = self;
        formatter.write_str(message)
    }
}

impl std::error::Error for Error {}

/// Returns an error with a formatted message unless the condition holds:
/// `ensure!(points >= 2, Input, "a spectrum needs 2 points, not {points}")`.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::Error::$kind(format!($($message)+)).into());
        }
    };
}
