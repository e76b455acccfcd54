//! Rows of CSV from columns.

use std::io::Write;

/// One cell. A number is written in the fewest digits that read back to the same value.
#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Single(f32),
    Double(f64),
    Integer(i64),
    Boolean(bool),
    Text(&'a str),
}

/// Append one row, quoted as in RFC 4180 and ended by a line feed.
pub fn push_row<'a>(out: &mut Vec<u8>, cells: impl Iterator<Item = Cell<'a>>, separator: u8) {
    let start = out.len();
    for (place, cell) in cells.enumerate() {
        if place > 0 {
            out.push(separator);
        }
        match cell {
            Cell::Single(value) if !value.is_nan() => push_float(out, value),
            Cell::Double(value) if !value.is_nan() => push_float(out, value),
            Cell::Single(_) | Cell::Double(_) => {}
            Cell::Integer(value) => write!(out, "{value}").expect("a Vec takes any write"),
            Cell::Boolean(value) => out.extend_from_slice(if value { b"true" } else { b"false" }),
            Cell::Text(text) => push_text(out, text),
        }
    }
    if out.len() == start {
        // Readers skip a blank line.
        out.extend_from_slice(b"\"\"");
    }
    out.push(b'\n');
}

fn push_float(out: &mut Vec<u8>, value: impl ryu::Float) {
    let mut buffer = ryu::Buffer::new();
    let digits = buffer.format(value);
    out.extend_from_slice(digits.strip_suffix(".0").unwrap_or(digits).as_bytes());
}

fn push_text(out: &mut Vec<u8>, text: &str) {
    // Every usual separator is quoted, since a spreadsheet splits on its own locale's.
    if text.bytes().any(|byte| b",;\t\"\n\r".contains(&byte)) {
        out.push(b'"');
        out.extend_from_slice(text.replace('"', "\"\"").as_bytes());
        out.push(b'"');
    } else {
        out.extend_from_slice(text.as_bytes());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writes_each_kind_of_cell() {
        let cells = [
            Cell::Text("a \"b\", c"),
            Cell::Single(0.1),
            Cell::Double(3.0),
            Cell::Double(f64::NAN),
            Cell::Integer(-7),
            Cell::Boolean(true),
        ];
        let mut out = Vec::new();
        push_row(&mut out, cells.into_iter(), b',');
        assert_eq!(out, b"\"a \"\"b\"\", c\",0.1,3,,-7,true\n");
    }
}
