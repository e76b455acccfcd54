//! Many files of two columns at once: the usual folder of an instrument's exports.

use std::path::{Path, PathBuf};

use super::cells::split;
use super::sheet::Sheet;
use crate::pool;

const MAX_SIZE: u64 = 1 << 18;
const MIN_POINTS: usize = 16;
/// Two numbers look like four where commas are also decimal marks. A wider table is not worth parsing here.
const MOST_CELLS: usize = 4;

/// Consecutive files with the same separator and the same first column.
pub struct Run {
    /// The place of the first of them among the paths.
    pub first: usize,
    pub separator: u8,
    /// Each file's lines above its numbers, and below them.
    pub notes: Vec<(Vec<String>, Vec<String>)>,
    pub axis: Vec<f64>,
    /// A row for each file.
    pub intensities: Vec<f64>,
}

/// Leaves out every file that is not plainly one ordered axis with its intensities.
pub fn pairs(paths: &[PathBuf], mark: Option<u8>) -> Vec<Run> {
    let files = paths.iter().enumerate();
    let files = pool::map(
        files,
        paths.len() * 50_000,
        || (),
        |(), (place, path)| read(place, path, mark),
    );
    let mut runs: Vec<Run> = Vec::new();
    for file in files.into_iter().flatten() {
        let follows = |run: &&mut Run| {
            run.first + run.notes.len() == file.first
                && run.separator == file.separator
                && run.axis == file.axis
        };
        match runs.last_mut().filter(follows) {
            Some(run) => {
                run.notes.extend(file.notes);
                run.intensities.extend(file.intensities);
            }
            None => runs.push(file),
        }
    }
    runs
}

fn read(first: usize, path: &Path, mark: Option<u8>) -> Option<Run> {
    let mut sheet = Sheet::open(path, mark, MAX_SIZE).ok()?;
    let first_row = sheet.head(sheet.start + 1).pop()?;
    let cells = split(first_row.as_bytes(), sheet.separator());
    if cells.iter().filter(|cell| !cell.is_empty()).count() > MOST_CELLS {
        return None;
    }
    let notes = (sheet.head(sheet.start), sheet.foot());
    let values = sheet.next_block(vec![false; 2], false).ok()??.values;
    let column =
        |place: usize| -> Vec<f64> { values.chunks_exact(2).map(|row| row[place]).collect() };
    let axis = column(0);
    let ordered = axis.is_sorted_by(|a, b| a < b) || axis.is_sorted_by(|a, b| a > b);
    // A row apart from the rest may be a header, such as the `0,1` of pandas, or zeros as padding.
    let even = |at: usize| {
        (0.25..4.0).contains(&((axis[at + 1] - axis[at]) / (axis[at + 2] - axis[at + 1])))
    };
    (axis.len() >= MIN_POINTS && ordered && even(0) && even(axis.len() - 3)).then(|| Run {
        first,
        separator: sheet.separator(),
        notes: vec![notes],
        axis,
        intensities: column(1),
    })
}
