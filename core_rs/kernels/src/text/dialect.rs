//! How a file is written: its separator, its decimal mark, and the line where its numbers begin.

use super::cells::{BLANKS, Cell, Cells};
use super::lines::{Lines, decode};
use super::marks::find_notation;
use super::number::{Notation, Value};
use crate::error::Result;

/// Lines are sampled by their bytes, so a table outweighs the notes around it.
const PROBES: usize = 12;

#[derive(Clone, Copy)]
pub struct Dialect {
    pub separator: u8,
    pub notation: Notation,
    /// The column from which commas are decimal marks and separators in turn, as B&W Tek writes.
    pub paired_from: Option<usize>,
}

impl Dialect {
    pub fn cells(self, line: &[u8]) -> Cells<'_> {
        Cells::new(line, self.separator, self.paired_from)
    }
}

/// The dialect, and the first held line that is a row of numbers; past the last if none is.
pub fn sniff(lines: &Lines, separator: Option<u8>, mark: Option<u8>) -> Result<(Dialect, usize)> {
    let places = (1..=PROBES).map(|probe| probe as f64 / PROBES as f64);
    let probes: Vec<_> = places
        .filter_map(|at| Some(lines.text(lines.at(at)?)))
        .collect();
    let separator = separator.unwrap_or_else(|| find_separator(&probes));
    let mut dialect = Dialect {
        separator,
        notation: Notation::POINT,
        paired_from: None,
    };
    let shapes: Vec<_> = probes
        .iter()
        .map(|line| Shape::of(line, separator))
        .collect();
    let rows = || {
        shapes
            .iter()
            .filter(|shape| shape.numbers + shape.missing >= 2 && shape.numbers > 0)
    };
    let kind = |shape: &Shape| (shape.width, shape.first, shape.first_number);
    let Some(usual) =
        rows().max_by_key(|shape| rows().filter(|other| kind(other) == kind(shape)).count())
    else {
        return Ok((dialect, lines.held.len()));
    };
    let text = |place: usize| lines.text(&lines.held[place]);
    let shape = |place: usize| Shape::of(text(place), separator);
    let mut start = (0..lines.held.len())
        .take_while(|&place| !shape(place).is_row_like(usual))
        .count();
    while start > 0 && shape(start - 1).is_gappy_row_like(usual) {
        start -= 1;
    }
    // Where most names are numbers, rows whose names are words may come first, right under the header.
    let named = (0..start)
        .rev()
        .take_while(|&place| shape(place).is_named_row_like(usual))
        .count();
    let is_header = |place: usize| shape(place).texts == usual.filled && names_axis(text(place));
    if named < start && is_header(start - named - 1) {
        start -= named;
    }
    if separator == b',' && start > 0 && !probes.iter().any(|line| is_pointed_row(line, usual)) {
        dialect.paired_from = find_pairs(text(start - 1), usual.filled);
    }
    // The first row may be a header, which programs write with points whatever the rows hold.
    let later = (start + 1..lines.held.len()).map(|place| dialect.cells(text(place)));
    let first = lines
        .held
        .get(start)
        .map(|line| dialect.cells(lines.text(line)));
    let mark = mark.or(dialect.paired_from.map(|_| b','));
    dialect.notation = find_notation(later, first, separator, mark)?;
    Ok((dialect, start))
}

/// Under either decimal mark.
fn any_value(cell: Cell) -> Value {
    let first = if cell.bytes.contains(&b',') {
        Notation::COMMA
    } else {
        Notation::POINT
    };
    match cell.value(first) {
        Value::Text if first.mark == b',' => cell.value(Notation::POINT),
        Value::Text if cell.bytes.contains(&b'.') => cell.value(Notation::COMMA),
        value => value,
    }
}

/// The one that leaves the most digits in cells that are numbers.
fn find_separator(probes: &[&[u8]]) -> u8 {
    let digits = |line: &[u8], separator: u8| {
        let (mut total, mut count, mut width) = (0, 0, 0);
        for cell in Cells::new(&line[..line.len().min(2048)], separator, None) {
            // Between commas, `5 200` is more likely the middle of `100,5 200,3` than one number.
            let spaced =
                separator == b',' && cell.bytes.contains(&b' ') && !cell.bytes.contains(&b'.');
            match any_value(cell) {
                Value::Number(_) if cell.quoted || !spaced => {
                    total += cell
                        .bytes
                        .iter()
                        .filter(|byte| byte.is_ascii_digit())
                        .count();
                    count += 1;
                }
                Value::Missing => count += 1,
                // Spaces in a name make no table, so only the numbers that end a line count.
                _ if separator == BLANKS && line.len() <= 2048 => (total, count) = (0, 0),
                _ => {}
            }
            width += 1;
        }
        if width >= 2 && (count >= 2 || separator != BLANKS) {
            total
        } else {
            0
        }
    };
    let score = |separator: u8| -> usize {
        let holds = |line: &&&[u8]| separator == BLANKS || line.contains(&separator);
        probes
            .iter()
            .filter(holds)
            .map(|line| digits(line, separator))
            .sum()
    };
    let scores = [b',', b'|', b';', b'\t'].map(|separator| (score(separator), separator));
    let (best, separator) = scores
        .into_iter()
        .max_by_key(|(score, _)| *score)
        .unwrap_or((0, b','));
    let everywhere = 2 * probes
        .iter()
        .filter(|line| line.trim_ascii().contains(&separator))
        .count()
        > probes.len();
    let certain = best > 0 && separator != b',' && everywhere;
    if !certain && score(BLANKS) > best {
        BLANKS
    } else {
        separator
    }
}

/// What kinds of cell a line holds.
#[derive(Default)]
struct Shape {
    width: usize,
    /// The width without the empty cells at the end.
    filled: usize,
    first: Option<usize>,
    first_number: Option<usize>,
    last_text: Option<usize>,
    numbers: usize,
    /// Cells such as `NA`.
    missing: usize,
    texts: usize,
}

impl Shape {
    fn of(line: &[u8], separator: u8) -> Self {
        let mut shape = Self::default();
        for (column, cell) in Cells::new(line, separator, None).enumerate() {
            shape.width += 1;
            if cell.bytes.is_empty() {
                continue;
            }
            shape.filled = shape.width;
            shape.first.get_or_insert(column);
            match any_value(cell) {
                Value::Number(_) => {
                    shape.numbers += 1;
                    shape.first_number.get_or_insert(column);
                }
                Value::Missing => shape.missing += 1,
                Value::Text => (shape.texts, shape.last_text) = (shape.texts + 1, Some(column)),
            }
        }
        shape
    }

    fn is_row_like(&self, usual: &Self) -> bool {
        let numeric = self.numbers >= 2 || self.numbers == 1 && self.missing > 0;
        if usual.first == usual.first_number {
            let aligned = self.first == self.first_number && self.first <= usual.first;
            numeric && aligned && self.texts <= usual.texts + self.numbers / 2
        } else {
            let wide = 2 * self.numbers >= usual.numbers && self.width + 1 >= usual.filled;
            numeric && wide && self.texts <= usual.width - usual.numbers
        }
    }

    fn is_named_row_like(&self, usual: &Self) -> bool {
        self.width == usual.width
            && usual.numbers + usual.missing >= 3
            && self.numbers > 0
            && self.last_text <= self.first
    }

    /// A row whose values are missing, all but the first.
    fn is_gappy_row_like(&self, usual: &Self) -> bool {
        let alike = (self.width, self.first, self.first_number)
            == (usual.width, usual.first, usual.first_number);
        alike && self.last_text < self.first_number
    }
}

fn is_pointed_row(line: &[u8], usual: &Shape) -> bool {
    line.contains(&b'.') && Shape::of(line, b',').width == usual.width
}

fn names_axis(header: &[u8]) -> bool {
    let words = decode(header).to_lowercase();
    ["shift", "wave", "cm"]
        .iter()
        .any(|word| words.contains(word))
}

/// A header that names an axis, over rows twice as wide, or so but for a column of pixel numbers.
fn find_pairs(header: &[u8], width: usize) -> Option<usize> {
    let shape = Shape::of(header, b',');
    let whole = (2 * shape.filled).checked_sub(width)?;
    let fits = whole == 0 || whole == 1 && header.to_ascii_lowercase().starts_with(b"pixel");
    (fits && shape.numbers == 0 && shape.filled >= 2 && names_axis(header)).then_some(whole)
}
