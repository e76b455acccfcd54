//! Which of point and comma is the decimal mark.

use std::collections::HashSet;

use super::cells::Cell;
use super::lines::decode;
use super::number::{Notation, Value};
use crate::ensure;
use crate::error::Result;

/// Cells that show their decimal mark, after which the rest need not be asked.
const ENOUGH_VOTES: usize = 24;

/// Each cell's value, under the decimal mark that they show together.
pub fn numbers(cells: &[String], separator: u8, mark: Option<u8>) -> Result<Vec<Value>> {
    let cells = cells.iter().map(|text| Cell {
        bytes: text.as_bytes(),
        quoted: false,
    });
    let notation = find_notation(cells.clone().map(|cell| [cell]), None, separator, mark)?;
    Ok(cells.map(|cell| cell.value(notation)).collect())
}

/// What the cells say of the decimal mark.
#[derive(Default)]
struct Votes<'a> {
    point: usize,
    comma: usize,
    /// A number such as `1,234`, with its column.
    doubtful: Vec<(usize, &'a [u8])>,
    /// Columns with a bare number of three digits, beside which `1.234` looks like thousands.
    hundreds: HashSet<usize>,
}

impl<'a> Votes<'a> {
    fn count(&mut self, row: impl IntoIterator<Item = Cell<'a>>) {
        for (column, cell) in row.into_iter().enumerate() {
            if !cell.bytes.iter().any(|byte| b".,".contains(byte)) {
                if cell.bytes.len() == 3 && cell.bytes.iter().all(u8::is_ascii_digit) {
                    self.hundreds.insert(column);
                }
                continue;
            }
            match (cell.value(Notation::POINT), cell.value(Notation::COMMA)) {
                (Value::Number(_), Value::Number(_)) => self.doubtful.push((column, cell.bytes)),
                (Value::Number(_), _) => self.point += 1,
                (_, Value::Number(_)) => self.comma += 1,
                _ => {}
            }
        }
    }
}

/// `first` is asked only if the other rows do not show the mark. It is an error if a doubt remains.
pub fn find_notation<'a, Row: IntoIterator<Item = Cell<'a>>>(
    mut rows: impl Iterator<Item = Row>,
    first: Option<Row>,
    separator: u8,
    given: Option<u8>,
) -> Result<Notation> {
    if let Some(mark) = given {
        return Ok(Notation {
            mark,
            grouped: true,
        });
    }
    let mut votes = Votes::default();
    while votes.point + votes.comma < ENOUGH_VOTES {
        let Some(row) = rows.next() else { break };
        votes.count(row);
    }
    if let Some(row) = first.filter(|_| votes.point + votes.comma == 0) {
        votes.count(row);
    }
    if votes.point + votes.comma > 0 {
        return Ok(if votes.comma > votes.point {
            Notation::COMMA
        } else {
            Notation::POINT
        });
    }
    // Semicolons separate where commas are decimal marks.
    let mark = if separator == b';' { b',' } else { b'.' };
    for (column, cell) in votes.doubtful {
        ensure!(
            cell.contains(&mark) && (separator == b',' || !votes.hundreds.contains(&column)),
            Input,
            "nothing shows whether the mark in `{}` is for decimals or thousands: save the file \
             without thousands separators and with a fourth decimal, or for spectra give \
             --set text.decimal=point or comma",
            decode(cell)
        );
    }
    Ok(Notation {
        mark,
        grouped: false,
    })
}
