//! Delimited text to cells and numbers. What the rows and columns mean is decided in Python.
//!
//! `lines` cuts a file into lines and `cells` a line into cells. `number` reads one cell, `dialect`
//! and `marks` find how a file is written, `sheet` streams each `row`, and `pairs` reads many small
//! files at once.

mod cells;
mod dialect;
mod lines;
mod marks;
mod number;
mod pairs;
mod row;
mod sheet;

pub use cells::{records, split};
pub use lines::text_lines;
pub use marks::numbers;
pub use number::Value;
pub use pairs::{Run, pairs};
pub use sheet::{Block, Glance, Sheet, Texts};
