//! Rows of CSV from columns.

use std::borrow::Cow;

use csv::{QuoteStyle, WriterBuilder};

/// One cell. A number is written in the fewest digits that read back to the same value.
#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Single(f32),
    Double(f64),
    Integer(i64),
    Boolean(bool),
    Text(&'a str),
}

const IN_MEMORY: &str = "a Vec takes any write";

/// Rows quoted as in RFC 4180, each ended by a line feed.
pub fn write_rows<'a>(
    rows: impl Iterator<Item = impl Iterator<Item = Cell<'a>>>,
    separator: u8,
) -> Vec<u8> {
    let mut writer = WriterBuilder::new()
        .delimiter(separator)
        .quote_style(QuoteStyle::Never)
        .from_writer(Vec::new());
    let mut digits = ryu::Buffer::new();
    for row in rows {
        for cell in row {
            let written = match cell {
                Cell::Single(value) => writer.write_field(shortest(digits.format(value))),
                Cell::Double(value) => writer.write_field(shortest(digits.format(value))),
                Cell::Integer(value) => writer.write_field(value.to_string()),
                Cell::Boolean(value) => writer.write_field(if value { "true" } else { "false" }),
                Cell::Text(text) => writer.write_field(quoted(text.as_bytes())),
            };
            written.expect(IN_MEMORY);
        }
        writer.write_record(None::<&[u8]>).expect(IN_MEMORY);
    }
    writer.into_inner().expect(IN_MEMORY)
}

fn shortest(digits: &str) -> &str {
    match digits {
        "NaN" => "",
        _ => digits.strip_suffix(".0").unwrap_or(digits),
    }
}

/// The writer would quote only its own separator, and a spreadsheet splits on that of its locale.
fn quoted(text: &[u8]) -> Cow<'_, [u8]> {
    if !text.iter().any(|byte| b",;\t\"\n\r".contains(byte)) {
        return Cow::Borrowed(text);
    }
    let mut field = vec![b'"'; 2 * text.len() + 2];
    let (_, _, length) = csv_core::quote(text, &mut field[1..], b'"', b'"', true);
    field.truncate(length + 2);
    Cow::Owned(field)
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
        let out = write_rows([cells.into_iter()].into_iter(), b',');
        assert_eq!(out, b"\"a \"\"b\"\", c\",0.1,3,,-7,true\n");
    }
}
