//! A table in a text file: its first lines to look at, then its rows in blocks.

use std::io::Cursor;
use std::path::Path;

use super::cells::Cell;
use super::dialect::{Dialect, sniff};
use super::lines::{Line, Lines, decode};
use super::number::Value;
use super::row::{Columns, Row};
use crate::error::{Error, Result};
use crate::{ensure, pool};

/// Numbers in a block: 8 MB.
const BLOCK: usize = 1 << 20;
/// Numbers that one thread takes at a time.
const SHARE: usize = 1 << 14;
const GLANCE_CELLS: usize = 1 << 16;
const GLANCE_ROWS: usize = 20_000;
/// Lines of notes below a table.
const MAX_FOOT: usize = 500;
/// Values before the last that show what the last should be like.
const NEIGHBOURS: usize = 8;

/// Rows of the table, with the numbers in row-major order and the text by column.
pub struct Block {
    pub rows: usize,
    pub values: Vec<f64>,
    pub texts: Vec<Texts>,
}

/// A column of text. Long tables repeat a name or a position for every point, so it is kept as runs.
#[derive(Clone, Default)]
pub struct Texts {
    pub cells: Vec<String>,
    pub repeats: Vec<isize>,
}

/// The first rows, read leniently.
pub struct Glance {
    /// Row-major, with NaN for all but numbers.
    pub values: Vec<f64>,
    /// For each column, how many of its cells are text.
    pub texts: Vec<usize>,
}

pub struct Sheet {
    lines: Lines,
    dialect: Dialect,
    /// The next held line to read; at first, the first row of numbers.
    pub start: usize,
    any_rows: bool,
    /// The first line of words below the rows so far.
    note: Option<usize>,
}

impl Sheet {
    pub fn open(path: &Path, mark: Option<u8>, max_size: u64) -> Result<Self> {
        Self::new(Lines::open(path, max_size)?, None, mark)
    }

    pub fn of_tabbed(text: String, mark: Option<u8>) -> Result<Self> {
        let size = text.len();
        Self::new(Lines::new(Cursor::new(text), size)?, Some(b'\t'), mark)
    }

    fn new(lines: Lines, separator: Option<u8>, mark: Option<u8>) -> Result<Self> {
        let (dialect, start) = sniff(&lines, separator, mark)?;
        Ok(Self {
            lines,
            dialect,
            start,
            any_rows: false,
            note: None,
        })
    }

    pub fn separator(&self) -> u8 {
        self.dialect.separator
    }

    /// The decimal mark, if the numbers show it.
    pub fn mark(&self) -> Option<u8> {
        let notation = self.dialect.notation;
        notation.grouped.then_some(notation.mark)
    }

    /// The first `count` lines that are not blank.
    pub fn head(&self, count: usize) -> Vec<String> {
        let held = self.lines.held.iter().take(count);
        held.map(|line| decode(self.lines.text(line))).collect()
    }

    /// The lines below the last row that begins with a number, if the file's end is already held.
    pub fn foot(&self) -> Vec<String> {
        let rows = self.lines.held.get(self.start..).unwrap_or_default();
        let is_row = |line: &Line| {
            let first = self.dialect.cells(self.lines.text(line)).next();
            first.is_some_and(|cell| matches!(cell.value(self.dialect.notation), Value::Number(_)))
        };
        let below = rows.iter().rev().take(MAX_FOOT).position(is_row);
        let count = below.filter(|_| self.lines.finished).unwrap_or(0);
        let notes = rows[rows.len() - count..].iter();
        notes.map(|line| decode(self.lines.text(line))).collect()
    }

    pub fn glance(&self) -> Glance {
        let (mut rows, mut width) = (Vec::new(), 0);
        for line in self.lines.held.iter().skip(self.start).take(GLANCE_ROWS) {
            let cells = self.dialect.cells(self.lines.text(line));
            let mut row: Vec<_> = cells
                .map(|cell| cell.value(self.dialect.notation))
                .collect();
            while row.pop_if(|value| *value == Value::Missing).is_some() {}
            let numbers = row
                .iter()
                .filter(|value| matches!(value, Value::Number(_)))
                .count();
            // Lines that are mostly words are notes, and say nothing of the columns.
            if numbers >= 2 || numbers == 1 && !row.contains(&Value::Text) {
                if rows.len() >= 4 && rows.len() * width.max(row.len()) > GLANCE_CELLS {
                    break;
                }
                width = width.max(row.len());
                rows.push(row);
            }
        }
        let mut glance = Glance {
            values: vec![f64::NAN; rows.len() * width],
            texts: vec![0; width],
        };
        for (place, row) in rows.iter().enumerate() {
            for (column, value) in row.iter().enumerate() {
                match value {
                    Value::Number(number) => glance.values[place * width + column] = *number,
                    Value::Text => glance.texts[column] += 1,
                    Value::Missing => {}
                }
            }
        }
        glance
    }

    /// The next rows, if any. `across` says that a spectrum runs along a row.
    pub fn next_block(&mut self, is_text: Vec<bool>, across: bool) -> Result<Option<Block>> {
        if self.start >= self.lines.held.len() {
            self.lines.advance()?;
            self.start = 0;
        }
        let (dialect, width, columns) = (self.dialect, is_text.len(), Columns::new(is_text));
        let count = columns.numbers();
        ensure!(count > 0, Input, "no column holds numbers");
        let held = &self.lines.held[self.start..];
        let held = &held[..held.len().min(BLOCK / width + 1)];
        self.start += held.len();
        let mut values = vec![0.0; held.len() * count];
        let share = SHARE / count + 1;
        let work = 20 * values.len();
        let shares = held.chunks(share).zip(values.chunks_mut(share * count));
        let read = |(): &mut (), (lines, values): (&[Line], &mut [f64])| {
            let mut cells = Vec::with_capacity(lines.len() * columns.texts());
            let rows = lines.iter().zip(values.chunks_mut(count));
            let rows = rows.map(|(line, values)| {
                columns.read(self.lines.text(line), dialect, values, &mut cells)
            });
            (rows.collect::<Vec<_>>(), cells)
        };
        let (rows, cells): (Vec<_>, Vec<_>) =
            pool::map(shares, work, || (), read).into_iter().unzip();
        let texts = runs(cells.into_iter().flatten(), columns.texts());
        let mut block = Block {
            rows: 0,
            values,
            texts,
        };
        for (place, (line, row)) in held.iter().zip(rows.into_iter().flatten()).enumerate() {
            let fault =
                |number: usize, cause: &str| Err(Error::Input(format!("line {number} {cause}")));
            match (row, self.note) {
                (Row::Comment, _) => {}
                (Row::Note, _) if across && self.lines.is_open(line) => {
                    return fault(
                        line.number,
                        "stops short: the file was cut off, so export it again",
                    );
                }
                (Row::Note, _) => self.note = self.note.or(self.any_rows.then_some(line.number)),
                (Row::Fault(cause), _) => return fault(line.number, &cause),
                (Row::Data, Some(note)) => {
                    return fault(
                        note,
                        "has words amid the rows: delete it, or save each table in a file of its own",
                    );
                }
                (Row::Data, None) => {
                    if block.rows < place {
                        block
                            .values
                            .copy_within(place * count..(place + 1) * count, block.rows * count);
                    }
                    (block.rows, self.any_rows) = (block.rows + 1, true);
                    if self.lines.is_open(line) && columns.ends_in_number() {
                        mask_if_cut(
                            &mut block.values[..block.rows * count],
                            if across { 1 } else { count },
                        );
                    }
                }
            }
        }
        block.values.truncate(block.rows * count);
        Ok((!held.is_empty()).then_some(block))
    }
}

/// Cells in row-major order as `width` columns.
fn runs<'a>(cells: impl Iterator<Item = Cell<'a>>, width: usize) -> Vec<Texts> {
    let (mut columns, mut previous) = (vec![Texts::default(); width], vec![Cell::default(); width]);
    for (cell, place) in cells.zip((0..width).cycle()) {
        let column = &mut columns[place];
        match column.repeats.last_mut() {
            Some(repeats) if cell == previous[place] => *repeats += 1,
            _ => {
                column.cells.push(cell.text());
                column.repeats.push(1);
                previous[place] = cell;
            }
        }
    }
    columns
}

/// A file without a last line break may stop within a number, which then has lost digits or its exponent.
fn mask_if_cut(values: &mut [f64], stride: usize) {
    let before = values.iter().rev().step_by(stride).skip(1).take(NEIGHBOURS);
    let sizes: Vec<_> = before
        .map(|value| value.abs())
        .filter(|size| size.is_finite())
        .collect();
    if let (Some(last), NEIGHBOURS) = (values.last_mut(), sizes.len()) {
        let lost_digits = sizes.iter().all(|&size| 4.0 * last.abs() < size);
        let lost_exponent = last.abs() < 10.0 && sizes.iter().all(|&size| last.abs() > 4.0 * size);
        if lost_digits || lost_exponent {
            *last = f64::NAN;
        }
    }
}
