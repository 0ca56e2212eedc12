//! Cuts a table's text into rows and cells.

use csv_core::ReadRecordResult;

use super::{FORMULA_ERRORS, Row, Table, leading_decimal};
use crate::input::InputError;

/// A run of whole lines of a table.
pub(super) struct Stretch<'a> {
    pub text: &'a str,
    /// The number of its first line.
    pub line: usize,
    pub lines: usize,
}

/// A cursor over the rows that are neither comments nor empty.
pub(super) struct Rows<'a> {
    delimiter: u8,
    parser: csv_core::Reader,
    rest: &'a str,
    /// The line on which `rest` starts.
    line: usize,
    row: Row<'a>,
}

impl<'a> Rows<'a> {
    pub fn new(table: &'a Table, delimiter: u8) -> Self {
        Self::within(table, delimiter, &table.text, 1)
    }

    /// The rows in `rest`, a run of whole lines of the table that starts on `line`.
    pub fn within(table: &'a Table, delimiter: u8, rest: &'a str, line: usize) -> Self {
        let parser = csv_core::ReaderBuilder::new().delimiter(delimiter).build();
        let row = Row { table, line: 0, text: "".into(), spans: Vec::new() };
        Self { delimiter, parser, rest, line, row }
    }

    /// What is left, as up to `count` runs of whole lines.
    pub fn stretches(&self, count: usize) -> Vec<Stretch<'a>> {
        const SHORTEST: usize = 1 << 18;
        let (mut rest, mut line, mut stretches) = (self.rest, self.line, Vec::new());
        let length = SHORTEST.max(rest.len() / count);
        while !rest.is_empty() {
            let far = rest.as_bytes().get(length..).and_then(|far| memchr::memchr(b'\n', far));
            let (text, after) = rest.split_at(far.map_or(rest.len(), |end| length + end + 1));
            let bytes = text.as_bytes();
            let lines = memchr::memchr_iter(b'\n', bytes).count()
                + memchr::memchr_iter(b'\r', bytes).filter(|at| bytes[at + 1] != b'\n').count();
            stretches.push(Stretch { text, line, lines });
            (rest, line) = (after, line + lines);
        }
        stretches
    }

    /// Moves to the next row.
    pub fn advance(&mut self) -> Result<Option<&Row<'a>>, InputError> {
        while let Some(end) = memchr::memchr2(b'\n', b'\r', self.rest.as_bytes()) {
            let line = &self.rest[..end];
            let start = line.trim_start_matches([' ', '\t', '\u{feff}']);
            self.row.line = self.line;
            self.row.spans.clear();
            let is_literal = self.row.table.is_literal;
            if !is_literal && (start.starts_with('%') || is_remark(start)) {
                self.pass_line(end);
            } else {
                self.split(end);
                if self.strip_quotes() { self.pass_line(end) } else { self.parse_quoted()? }
            }
            if self.delimiter == b' ' {
                self.close_gaps();
            }
            if !self.row.cells().all(str::is_empty) || is_literal && self.row.width() > 1 {
                return Ok(Some(&self.row));
            }
        }
        Ok(None)
    }

    /// If the next line is just as many short numbers as `cells` holds, moves past it and gives
    /// its number. One pass over the bytes takes half the time of cutting out the cells first.
    #[inline]
    pub fn advance_plain(&mut self, cells: &mut [f64]) -> Option<usize> {
        let mark = if self.row.table.decimal_comma { b',' } else { b'.' };
        let (text, mut at, last) = (self.rest.as_bytes(), 0, cells.len().checked_sub(1)?);
        for (column, cell) in cells.iter_mut().enumerate() {
            let rest = &text[at..];
            let (number, length) = leading_decimal(rest, mark).or_else(|| in_quotes(rest, mark))?;
            let next = *text.get(at + length)?;
            if if column < last { next != self.delimiter } else { !b"\n\r".contains(&next) } {
                return None;
            }
            (*cell, at) = (number, at + length + 1);
        }
        self.pass_line(at - 1);
        Some(self.line - 1)
    }

    /// Moves past the line break at `end`: LF, CRLF, or CR as in Excel's "CSV (Macintosh)".
    fn pass_line(&mut self, end: usize) {
        let rest = &self.rest[end..];
        self.rest = rest.strip_prefix("\r\n").unwrap_or(&rest[1..]);
        self.line += 1;
    }

    /// Takes a line where it lies, looking for delimiters eight bytes at a time.
    fn split(&mut self, end: usize) {
        const LOW_BITS: u64 = u64::from_ne_bytes([0x7f; 8]);
        let line = &self.rest[..end];
        let (words, tail) = line.as_bytes().as_chunks::<8>();
        let last = std::array::from_fn(|at| tail.get(at).copied().unwrap_or(0));
        let mut start = 0;
        for (index, word) in words.iter().chain([&last]).enumerate() {
            let apart = u64::from_le_bytes(*word) ^ u64::from_ne_bytes([self.delimiter; 8]);
            // The top bit of each byte of `apart` that is zero.
            let mut found = !(((apart & LOW_BITS) + LOW_BITS) | apart | LOW_BITS);
            while found != 0 {
                let at = 8 * index + found.trailing_zeros() as usize / 8;
                self.row.spans.push(start..at);
                (start, found) = (at + 1, found & (found - 1));
            }
        }
        self.row.spans.push(start..end);
        self.row.text = line.into();
    }

    /// Drops the quotes of a split line, and says whether each pair was around one whole cell.
    fn strip_quotes(&mut self) -> bool {
        let mut quotes = memchr::memchr_iter(b'"', self.row.text.as_bytes());
        let mut spans = self.row.spans.iter_mut();
        while let Some(open) = quotes.next() {
            match (spans.find(|span| span.end > open), quotes.next()) {
                (Some(span), Some(close)) if *span == (open..close + 1) => *span = open + 1..close,
                _ => return false,
            }
        }
        true
    }

    /// Takes a row with quotes, which may hold delimiters and line breaks.
    fn parse_quoted(&mut self) -> Result<(), InputError> {
        self.row.spans.clear();
        let (mut cells, mut ends) = (vec![0; 256], vec![0; 16]);
        let (mut read, mut written, mut width) = (0, 0, 0);
        loop {
            let input = &self.rest.as_bytes()[read..];
            let (result, took, wrote, ended) =
                self.parser.read_record(input, &mut cells[written..], &mut ends[width..]);
            (read, written, width) = (read + took, written + wrote, width + ended);
            match result {
                ReadRecordResult::Record => break,
                ReadRecordResult::OutputFull => cells.resize(2 * cells.len(), 0),
                ReadRecordResult::OutputEndsFull => ends.resize(2 * ends.len(), 0),
                ReadRecordResult::InputEmpty | ReadRecordResult::End => {
                    self.rest = "";
                    return Err(self.row.error("a quote opens in this row and never closes"));
                }
            }
        }
        self.line += self.rest[..read - 1].matches('\n').count();
        self.pass_line(read - 1);
        cells.truncate(written);
        self.row.text = String::from_utf8(cells).expect("whole characters were taken out").into();
        let starts = [0].into_iter().chain(ends.iter().copied());
        self.row.spans.extend(starts.zip(&ends[..width]).map(|(start, &end)| start..end));
        Ok(())
    }

    /// Makes runs of spaces one delimiter, and drops a comment at the end.
    fn close_gaps(&mut self) {
        let Row { table, text, spans, .. } = &mut self.row;
        spans.retain(|span| !span.is_empty());
        let mut cells = spans.iter().skip(1).map(|span| &text[span.clone()]);
        if let Some(before) =
            cells.position(|cell| !table.is_literal && (cell == "%" || is_remark(cell)))
        {
            spans.truncate(before + 1);
        }
    }
}

/// As [`leading_decimal`], for a number between quotes. R writes its index and its factors so.
fn in_quotes(text: &[u8], mark: u8) -> Option<(f64, usize)> {
    let inside = text.strip_prefix(b"\"")?;
    let (number, length) = leading_decimal(inside, mark)?;
    (inside.get(length) == Some(&b'"')).then_some((number, length + 2))
}

pub(super) fn is_remark(text: &str) -> bool {
    text.starts_with('#') && !FORMULA_ERRORS.iter().any(|mark| text.starts_with(mark))
}

impl<'a> Iterator for Rows<'a> {
    type Item = Result<Row<'a>, InputError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.advance().map(Option::<&Row<'a>>::cloned).transpose()
    }
}
