//! One line of a table as numbers and text.

use std::ops::Range;

use super::cells::Cell;
use super::dialect::Dialect;
use super::number::Value;

pub enum Row {
    Data,
    /// A comment or a rule, which may stand anywhere.
    Comment,
    /// Words, which may stand above or below the rows.
    Note,
    /// The cause and the mend.
    Fault(String),
}

/// Which columns hold text. All the others hold numbers.
pub struct Columns {
    /// Each run of numbers' place among a row's numbers. A text column stands between two runs.
    runs: Vec<Range<usize>>,
    is_text: Vec<bool>,
}

impl Columns {
    pub fn new(is_text: Vec<bool>) -> Self {
        let mut end = 0;
        let runs = is_text.split(|&text| text).map(|run| {
            end += run.len();
            end - run.len()..end
        });
        Self {
            runs: runs.collect(),
            is_text,
        }
    }

    pub fn texts(&self) -> usize {
        self.runs.len() - 1
    }

    pub fn numbers(&self) -> usize {
        self.is_text.len() - self.texts()
    }

    pub fn ends_in_number(&self) -> bool {
        self.is_text.last() == Some(&false)
    }

    /// Of a row of data, writes the numbers to `values` and adds the other cells to `texts`.
    pub fn read<'a>(
        &self,
        line: &'a [u8],
        dialect: Dialect,
        values: &mut [f64],
        texts: &mut Vec<Cell<'a>>,
    ) -> Row {
        let before = texts.len();
        if self.fill(line, dialect, values, texts).is_some() {
            return Row::Data;
        }
        texts.truncate(before);
        self.explain(line, dialect)
    }

    fn fill<'a>(
        &self,
        line: &'a [u8],
        dialect: Dialect,
        values: &mut [f64],
        texts: &mut Vec<Cell<'a>>,
    ) -> Option<()> {
        let mut cells = dialect.cells(line);
        for (place, run) in self.runs.iter().enumerate() {
            if place > 0 {
                // A last column of remarks is often left out where there is none.
                let optional = run.start == values.len();
                texts.push(cells.next().or(optional.then(Cell::default))?);
            }
            let mut at = run.start;
            while at < run.end {
                at += cells.plain_numbers(&mut values[at..run.end], dialect.notation.mark);
                if at < run.end {
                    values[at] = match cells.next()?.value(dialect.notation) {
                        Value::Number(number) => number,
                        Value::Missing => f64::NAN,
                        Value::Text => return None,
                    };
                    at += 1;
                }
            }
        }
        cells.all(|cell| cell.bytes.is_empty()).then_some(())
    }

    /// What a line that does not fit the columns is.
    fn explain(&self, line: &[u8], dialect: Dialect) -> Row {
        let is_text = |column: usize| self.is_text.get(column) == Some(&true);
        let cells = || dialect.cells(line).enumerate();
        let values = || cells().filter(|(column, _)| !is_text(*column));
        let is_number = |cell: Cell| matches!(cell.value(dialect.notation), Value::Number(_));
        let numbers = values().filter(|(_, cell)| is_number(*cell)).count();
        let Some((column, first)) = cells().find(|(_, cell)| !cell.bytes.is_empty()) else {
            return Row::Comment;
        };
        let digits = first.bytes.iter().take(2).any(u8::is_ascii_digit);
        let textual = match is_text(column) {
            true => numbers == 0 || first.bytes[0] == b'#' && 2 * numbers < self.numbers(),
            false => !is_number(first) && (!digits || first.bytes[0] == b'#'),
        };
        if textual {
            let rule = line.iter().all(|byte| b"-=_*+~:|,; \t".contains(byte));
            return if rule || first.bytes[0] == b'#' {
                Row::Comment
            } else {
                Row::Note
            };
        }
        let (width, found) = (self.is_text.len(), cells().count());
        let word = values().find(|(_, cell)| cell.value(dialect.notation) == Value::Text);
        Row::Fault(match word {
            Some((column, cell)) if column < width => format!(
                "has {:?} in column {}, which is no number with the decimal mark `{}`: correct or empty that cell",
                cell.text().chars().take(40).collect::<String>(),
                column + 1,
                char::from(dialect.notation.mark)
            ),
            _ if found < width => format!(
                "has only {found} of the table's {width} cells: if the file was cut off, export it again; \
                 else complete or delete that line"
            ),
            _ => format!(
                "has more cells than the table's {width}: delete the extra ones, or put quotes around \
                 any cell that holds the separator"
            ),
        })
    }
}
