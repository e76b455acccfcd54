//! One cell as a number.

use super::lines::decode;

/// How instruments, spreadsheets and programs write a value that is not there, less any sign.
const MISSING: [&str; 24] = [
    "", "-", "--", ".", "?", "—", "∞", "na", "n/a", "n.a.", "<na>", "nan", "nan(ind)", "null",
    "none", "inf", "infinity", "1.#inf", "1.#ind", "1.#qnan", "#n/a", "#div/0!", "#value!",
    "#num!",
];

const POWERS: [f64; 16] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Number(f64),
    Missing,
    Text,
}

#[derive(Clone, Copy)]
pub struct Notation {
    /// The decimal mark.
    pub mark: u8,
    /// Whether the other mark may group thousands, which takes proof of the decimal one.
    pub grouped: bool,
}

impl Notation {
    pub const POINT: Self = Self {
        mark: b'.',
        grouped: true,
    };
    pub const COMMA: Self = Self {
        mark: b',',
        grouped: true,
    };

    pub fn read(self, cell: &[u8]) -> Value {
        if let Some(number) = whole_number(cell, self.mark) {
            return Value::Number(number);
        }
        if cell.is_empty() {
            return Value::Missing;
        }
        if cell.len() > 64 {
            return Value::Text;
        }
        let text: String = decode(cell).chars().map(to_ascii).collect();
        let text = text.trim().as_bytes();
        let (sign, digits) = text.split_at(usize::from(matches!(text, [b'-' | b'+', ..])));
        if MISSING
            .iter()
            .any(|word| word.as_bytes().eq_ignore_ascii_case(digits))
        {
            return Value::Missing;
        }
        let number = whole_number(&[sign, &self.ungroup(digits)].concat(), self.mark);
        number.map_or(Value::Text, Value::Number)
    }

    /// Without its thousands separators, if they stand where such separators do.
    fn ungroup(self, digits: &[u8]) -> Vec<u8> {
        let first = digits
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        let (mut plain, mut rest) = (digits[..first].to_vec(), &digits[first..]);
        let gap = rest.first().copied().unwrap_or_default();
        let groups =
            b" '".contains(&gap) || self.grouped && gap != self.mark && b".,".contains(&gap);
        if groups && (1..=3).contains(&first) && digits[0] != b'0' {
            while rest.len() >= 4 && rest[0] == gap && rest[1..4].iter().all(u8::is_ascii_digit) {
                plain.extend(&rest[1..4]);
                rest = &rest[4..];
            }
        }
        if rest.first().is_some_and(|&next| next != self.mark) {
            return digits.to_vec();
        }
        [&plain, rest].concat()
    }
}

/// The keyboard's form of the signs, spaces and digits that word processors and Asian layouts give.
fn to_ascii(character: char) -> char {
    match character {
        '−' | '–' => '-',
        '’' => '\'',
        '\u{a0}' | '\u{2009}' | '\u{202f}' | '\u{feff}' => ' ',
        '！'..='～' => char::from((u32::from(character) - 0xfee0) as u8),
        other => other,
    }
}

fn whole_number(cell: &[u8], mark: u8) -> Option<f64> {
    let (number, length) = leading_number(cell, mark)?;
    (length == cell.len()).then_some(number)
}

/// The correctly rounded number that `text` starts with, and its length.
#[inline]
pub fn leading_number(text: &[u8], mark: u8) -> Option<(f64, usize)> {
    let negative = *text.first()? == b'-';
    let start = usize::from(negative || text[0] == b'+');
    let (mut at, mut mantissa) = (start, 0_u64);
    let mut take_digits = |at: &mut usize| {
        let from = *at;
        while let Some(digit @ 0..=9) = text.get(*at).map(|byte| byte.wrapping_sub(b'0')) {
            mantissa = mantissa.wrapping_mul(10).wrapping_add(u64::from(digit));
            *at += 1;
        }
        *at - from
    };
    let whole = take_digits(&mut at);
    let point = at;
    let mut decimals = 0;
    if text.get(at) == Some(&mark) {
        at += 1;
        decimals = take_digits(&mut at);
    }
    if whole + decimals == 0 {
        return None;
    }
    if whole + decimals < POWERS.len() && !matches!(text.get(at), Some(b'e' | b'E')) {
        // Both operands are exact, so the quotient is rounded once.
        let size = mantissa as i64 as f64 / POWERS[decimals];
        return Some((if negative { -size } else { size }, at));
    }
    long_number(text, point, at, mark)
}

/// With many digits or an exponent. The digits run up to `end`, with any decimal mark at `point`.
fn long_number(text: &[u8], point: usize, end: usize, mark: u8) -> Option<(f64, usize)> {
    if mark == b'.' {
        return fast_float2::parse_partial(text).ok();
    }
    let mut buffer = [0; 64];
    let copy = buffer.get_mut(..text.len().min(end + 8))?;
    copy.copy_from_slice(&text[..copy.len()]);
    if point < end {
        copy[point] = b'.';
    }
    fast_float2::parse_partial(copy).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_rounded_as_the_standard_library_rounds_them() {
        let mut state = 1_u64;
        for _ in 0..20_000 {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
            let (value, decimals) = ((state >> 11) as f64 / 1e9 - 4e6, (state >> 60) as usize);
            for text in [
                format!("{value:.decimals$}"),
                format!("{value:.decimals$e}"),
            ] {
                let expected = Value::Number(text.parse().unwrap());
                assert_eq!(Notation::POINT.read(text.as_bytes()), expected);
                assert_eq!(
                    Notation::COMMA.read(text.replace('.', ",").as_bytes()),
                    expected
                );
            }
        }
    }

    #[test]
    fn thousands_are_grouped_only_in_threes() {
        let read = |text: &str| Notation::POINT.read(text.as_bytes());
        assert_eq!(read("−1,234,567.5"), Value::Number(-1234567.5));
        assert_eq!(read("1\u{a0}234"), Value::Number(1234.0));
        assert_eq!(read("#N/A"), Value::Missing);
        for text in [
            "0,125",
            "1,23",
            "1,2345",
            "1234,567",
            "1,234 567",
            "1e",
            "12 a",
            "1,234e5",
        ] {
            assert_eq!(read(text), Value::Text, "{text}");
        }
    }
}
