//! A file as lines, a few megabytes at a time.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr_iter, memchr3};

use crate::ensure;
use crate::error::{Error, Result};

const WINDOW: usize = 4 << 20;
const MAX_LINE: usize = 64 << 20;
/// A quote that does not close within this many bytes is an ordinary character.
const MAX_QUOTED: usize = 4096;
/// Lines held at once, at least, so that a table of very long rows still shows its shape.
const MIN_LINES: usize = 4;

/// The text of a cell or line: UTF-8, or else a Windows code page, by preference the Western one.
pub fn decode(bytes: &[u8]) -> String {
    if bytes.is_ascii() {
        return String::from_utf8_lossy(bytes).into_owned();
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    let encoding = detector.guess(Some(b"fr"), Utf8Detection::Allow);
    encoding.decode_without_bom_handling(bytes).0.into_owned()
}

/// In UTF-16, every other byte of Latin text is zero, and none of the others is.
fn is_wide(start: &[u8]) -> bool {
    let zeros = |first: usize| {
        let alternate = start.iter().skip(first).step_by(2);
        alternate.filter(|byte| **byte == 0).count()
    };
    zeros(0).min(zeros(1)) == 0 && 3 * zeros(0).max(zeros(1)) > start.len()
}

/// The first `limit` lines of a file that are not blank.
pub fn text_lines(path: &Path, limit: usize) -> Result<Vec<String>> {
    let mut lines = Lines::open(path, u64::MAX)?;
    let mut texts = Vec::new();
    while !lines.held.is_empty() && texts.len() < limit {
        let wanted = lines.held.iter().take(limit - texts.len());
        texts.extend(wanted.map(|line| decode(lines.text(line))));
        lines.advance()?;
    }
    Ok(texts)
}

fn unreadable(error: std::io::Error) -> Error {
    Error::Input(format!("cannot be read: {error}"))
}

pub struct Line {
    span: Range<usize>,
    /// As an editor counts it.
    pub number: usize,
}

/// A window onto the file. Lines of nothing but separators are left out.
pub struct Lines {
    stream: Box<dyn Read + Send + Sync>,
    buffer: Vec<u8>,
    /// Where the part of the buffer that is not yet cut into lines begins.
    rest: usize,
    counted: usize,
    pub held: Vec<Line>,
    pub finished: bool,
}

impl Lines {
    pub fn open(path: &Path, max_size: u64) -> Result<Self> {
        let file = File::open(path).map_err(unreadable)?;
        let size = file.metadata().map_err(unreadable)?.len();
        ensure!(size <= max_size, Input, "is larger than {max_size} bytes");
        Self::new(file, size as usize)
    }

    pub fn new(source: impl Read + Send + Sync + 'static, size: usize) -> Result<Self> {
        let mut builder = DecodeReaderBytesBuilder::new();
        let stream = builder.utf8_passthru(true).strip_bom(true).build(source);
        let mut lines = Self {
            stream: Box::new(stream),
            buffer: Vec::with_capacity(size.min(WINDOW) + 64),
            rest: 0,
            counted: 0,
            held: Vec::new(),
            finished: false,
        };
        lines.advance()?;
        let start = &lines.buffer[..lines.buffer.len().min(1024)];
        ensure!(
            !is_wide(start),
            Input,
            "is UTF-16 without a byte-order mark: save it as UTF-8"
        );
        ensure!(
            memchr(0, start).is_none(),
            Input,
            "is not text, nor in a format that sersplat knows: export it as .csv, .spc or JCAMP-DX"
        );
        Ok(lines)
    }

    pub fn text(&self, line: &Line) -> &[u8] {
        &self.buffer[line.span.clone()]
    }

    /// Whether the file stops in this line, without a line break.
    pub fn is_open(&self, line: &Line) -> bool {
        self.finished && line.span.end == self.buffer.len()
    }

    /// The held line that covers this fraction of the held bytes.
    pub fn at(&self, fraction: f64) -> Option<&Line> {
        let offset = (self.rest as f64 * fraction) as usize;
        let place = self.held.partition_point(|line| line.span.end < offset);
        self.held.get(place).or(self.held.last())
    }

    /// Replaces the held lines with the next ones.
    pub fn advance(&mut self) -> Result<()> {
        self.held.clear();
        while self.held.len() < MIN_LINES && !self.finished {
            if self.held.is_empty() {
                self.buffer.drain(..std::mem::take(&mut self.rest));
            }
            let mut window = self.stream.by_ref().take(WINDOW as u64);
            self.finished = window.read_to_end(&mut self.buffer).map_err(unreadable)? < WINDOW;
            self.cut();
            ensure!(
                self.buffer.len() - self.rest <= MAX_LINE,
                Input,
                "line {} is longer than {} MB: is this a table?",
                self.counted + 1,
                MAX_LINE >> 20
            );
        }
        Ok(())
    }

    fn cut(&mut self) {
        let text = &self.buffer[..];
        while self.rest < text.len() {
            let (end, inner_breaks) = line_end(text, self.rest);
            if !self.finished && end + MAX_QUOTED >= text.len() {
                break;
            }
            let (span, number) = (self.rest..end, self.counted + 1);
            let filler = |byte: &u8| b" \t,;|\"\x1a".contains(byte);
            if !text[span.clone()].iter().all(filler) {
                self.held.push(Line { span, number });
            }
            self.counted += 1 + inner_breaks;
            let pair = text[end..].starts_with(b"\r\n");
            self.rest = (end + 1 + usize::from(pair)).min(text.len());
        }
    }
}

/// Where the line from `start` ends, and how many line breaks it holds within quotes.
fn line_end(text: &[u8], start: usize) -> (usize, usize) {
    let (mut at, mut inner_breaks) = (start, 0);
    while let Some(step) = memchr3(b'\n', b'\r', b'"', &text[at..]) {
        at += step;
        if text[at] != b'"' {
            return (at, inner_breaks);
        }
        let opens = at == start || b" \t,;|".contains(&text[at - 1]);
        let length = opens.then(|| quoted(&text[at..])).flatten().unwrap_or(1);
        inner_breaks += memchr_iter(b'\n', &text[at..at + length]).count();
        at += length;
    }
    (text.len(), inner_breaks)
}

/// The length of the quoted cell that `text` starts with, quotes included.
pub fn quoted(text: &[u8]) -> Option<usize> {
    let reach = text.len().min(MAX_QUOTED);
    let mut at = 1;
    loop {
        at += memchr(b'"', text.get(at..reach)?)? + 1;
        match text.get(at) {
            Some(b'"') => at += 1,
            next => {
                return next
                    .is_none_or(|byte| b" \t,;|\r\n".contains(byte))
                    .then_some(at);
            }
        }
    }
}
