//! A line as cells.

use std::path::Path;

use memchr::{memchr, memchr2};

use super::lines::{Lines, decode, quoted};
use super::number::{Notation, Value, leading_number};
use crate::error::Result;

/// As a separator, any run of spaces and tabs.
pub const BLANKS: u8 = b' ';

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Cell<'a> {
    pub bytes: &'a [u8],
    pub quoted: bool,
}

impl Cell<'_> {
    pub fn text(self) -> String {
        let text = decode(self.bytes);
        match self.quoted {
            true => text.replace("\"\"", "\""),
            false => text.trim_start_matches('\u{feff}').trim().to_owned(),
        }
    }

    pub fn value(self, notation: Notation) -> Value {
        notation.read(self.bytes.trim_ascii())
    }
}

pub struct Cells<'a> {
    /// None once the last cell is taken.
    rest: Option<&'a [u8]>,
    separator: u8,
    /// Cells left before those that have the separator, a comma, as their decimal mark too.
    whole: usize,
}

impl<'a> Cells<'a> {
    pub fn new(line: &'a [u8], separator: u8, paired_from: Option<usize>) -> Self {
        let line = if separator == BLANKS {
            line.trim_ascii()
        } else {
            line
        };
        Self {
            rest: Some(line),
            separator,
            whole: paired_from.unwrap_or(usize::MAX),
        }
    }

    /// Fills `values` for as long as the next cells are plain numbers, and says how many were.
    pub fn plain_numbers(&mut self, values: &mut [f64], mark: u8) -> usize {
        let (Some(mut rest), true) = (self.rest, mark != self.separator) else {
            return 0;
        };
        for (count, value) in values.iter_mut().enumerate() {
            let cell = self.skip_padding(rest);
            let found =
                leading_number(cell, mark).map(|(number, length)| (number, &cell[length..]));
            match found {
                Some((number, [])) => {
                    (*value, self.rest) = (number, None);
                    return count + 1;
                }
                Some((number, [next, after @ ..])) if *next == self.separator => {
                    (*value, rest) = (number, after)
                }
                _ => {
                    self.rest = Some(rest);
                    return count;
                }
            }
        }
        self.rest = Some(rest);
        values.len()
    }

    #[inline]
    fn skip_padding(&self, mut text: &'a [u8]) -> &'a [u8] {
        while let [first @ (b' ' | b'\t'), after @ ..] = text {
            if *first == b'\t' && self.separator == b'\t' {
                break;
            }
            text = after;
        }
        text
    }

    fn cell_end(&self, text: &[u8], from: usize) -> usize {
        let found = match self.separator {
            BLANKS => memchr2(b' ', b'\t', &text[from..]),
            separator => memchr(separator, &text[from..]),
        };
        found.map_or(text.len(), |step| from + step)
    }
}

impl<'a> Iterator for Cells<'a> {
    type Item = Cell<'a>;

    fn next(&mut self) -> Option<Cell<'a>> {
        let text = self.skip_padding(self.rest?);
        let length = text.starts_with(b"\"").then(|| quoted(text)).flatten();
        let mut end = self.cell_end(text, length.unwrap_or(0));
        if self.whole == 0
            && text
                .first()
                .is_some_and(|byte| b"+-0123456789".contains(byte))
        {
            // A number without its decimals swallows the rest of the line, which then reads as text.
            let decimals = text.get(end + 1).is_some_and(u8::is_ascii_digit);
            end = if decimals {
                self.cell_end(text, end + 1)
            } else {
                text.len()
            };
        }
        self.whole = self.whole.saturating_sub(1);
        self.rest = text.get(end + 1..);
        let bytes = text[..end].trim_ascii();
        let quoted = length == Some(bytes.len());
        let bytes = if quoted {
            &bytes[1..bytes.len() - 1]
        } else {
            bytes
        };
        Some(Cell { bytes, quoted })
    }
}

pub fn split(line: &[u8], separator: u8) -> Vec<String> {
    Cells::new(line, separator, None).map(Cell::text).collect()
}

/// The cells of a file's first `limit` lines, each line with its number.
pub fn records(path: &Path, separator: u8, limit: usize) -> Result<Vec<(usize, Vec<String>)>> {
    let mut lines = Lines::open(path, u64::MAX)?;
    let mut records = Vec::new();
    while !lines.held.is_empty() && records.len() < limit {
        let wanted = lines.held.iter().take(limit - records.len());
        records.extend(wanted.map(|line| (line.number, split(lines.text(line), separator))));
        lines.advance()?;
    }
    Ok(records)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_hold_separators_and_a_stray_quote_is_a_character() {
        let cells = split(br#" a ,"b, ""c""",,5" disc,"open"#, b',');
        assert_eq!(cells, ["a", r#"b, "c""#, "", r#"5" disc"#, r#""open"#]);
        assert_eq!(split(b"  1 \t 2  ", BLANKS), ["1", "2"]);
        assert_eq!(split(b"\t\t1", b'\t'), ["", "", "1"]);
    }

    #[test]
    fn a_comma_can_be_both_separator_and_decimal_mark() {
        let cells = Cells::new(b"7,  ,-254,65,2,9E+01,", b',', Some(1));
        assert!(
            cells
                .map(Cell::text)
                .eq(["7", "", "-254,65", "2,9E+01", ""])
        );
    }
}
