//! The one reader of delimited text: data, edge lists and matrices.

use std::borrow::Cow;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{InputError, text};

mod matrix;
mod numbers;
mod rows;

pub use matrix::SquareMatrix;
pub(crate) use numbers::Cells;
use rows::Rows;

/// How many rows at the top decide the delimiter and the titles.
const SAMPLE_ROWS: usize = 64;

/// Cells that spreadsheets write for a failed formula. A line that opens with one is no comment.
const FORMULA_ERRORS: [&str; 7] =
    ["#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"];

/// A file of cells, parted by commas, semicolons, tabs or runs of whitespace.
#[derive(Debug)]
pub struct Table {
    path: PathBuf,
    /// Ends in a line break, so that only an open quote can run off its end.
    text: String,
    delimiter: u8,
    decimal_comma: bool,
    titles: usize,
    /// Whether every line that is not blank is a row, whatever it holds.
    is_literal: bool,
}

/// One row of a [`Table`], with at least one cell that is not empty.
#[derive(Debug, Clone)]
pub struct Row<'a> {
    table: &'a Table,
    line: usize,
    text: Cow<'a, str>,
    /// Where each cell is in `text`.
    spans: Vec<Range<usize>>,
}

impl Table {
    /// Reads the file and works out how it parts its cells.
    pub fn open(path: &Path) -> Result<Self, InputError> {
        Ok(Self::new(path, text::read_text(path)?))
    }

    /// The table in `text`, which came from `path`.
    pub fn new(path: &Path, text: String) -> Self {
        Self::parse(path, text, false)
    }

    /// As [`new`](Self::new), but no row's content decides whether it or another row is read: there
    /// are no comments or titles, and decimal commas go with semicolons.
    pub fn literal(path: &Path, text: String) -> Self {
        Self::parse(path, text, true)
    }

    fn parse(path: &Path, mut text: String, is_literal: bool) -> Self {
        text.reserve_exact(1);
        text.push('\n');
        let mut table = Self {
            path: path.into(),
            text,
            delimiter: b' ',
            decimal_comma: false,
            titles: 0,
            is_literal,
        };
        let parts_rows = |&delimiter: &u8| {
            let sample = table.sample(delimiter);
            // NetworkX's attribute column, `{'a': 1, 'b': 2}`, has commas of its own.
            let parted = |row: &&Row<'_>| row.width() > 1 && !row.cell(0).contains(" {");
            2 * sample.iter().filter(parted).count() > sample.len()
                || sample.len() == 2 && parted(&&sample[1])
        };
        table.delimiter = (*b"\t;,").into_iter().find(parts_rows).unwrap_or(b' ');
        if table.delimiter == b' ' && table.text.contains('\t') {
            table.text = table.text.replace('\t', " ");
        }
        if is_literal {
            table.decimal_comma = table.delimiter == b';';
        } else {
            table.decimal_comma = table.has_decimal_commas();
            table.titles = count_titles(&table.sample(table.delimiter));
        }
        table
    }

    /// The file that this came from.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// How many title lines above the table [`rows`](Self::rows) leaves out.
    pub fn titles(&self) -> usize {
        self.titles
    }

    /// The rows, any header included, without titles, `#` and `%` comments and empty rows.
    pub fn rows(&self) -> impl Iterator<Item = Result<Row<'_>, InputError>> {
        Rows::new(self, self.delimiter).skip(self.titles)
    }

    /// Calls `visit` with each of the [`rows`](Self::rows) after the first `skip`, copying none.
    pub(crate) fn visit_rows(
        &self,
        skip: usize,
        mut visit: impl FnMut(&Row<'_>) -> Result<(), InputError>,
    ) -> Result<(), InputError> {
        let mut rows = self.rows_after(skip)?;
        while let Some(row) = rows.advance()? {
            visit(row)?;
        }
        Ok(())
    }

    fn rows_after(&self, skip: usize) -> Result<Rows<'_>, InputError> {
        let mut rows = Rows::new(self, self.delimiter);
        rows.by_ref().take(self.titles + skip).try_for_each(|row| row.map(drop))?;
        Ok(rows)
    }

    /// The comment just above `first`, if it has a name for each cell: NumPy writes its header so.
    pub(crate) fn names_in_comment(&self, first: &Row<'_>) -> Option<Vec<String>> {
        let line = self.text.lines().nth(first.line().checked_sub(2)?)?;
        let cells = line.strip_prefix(['#', '%'])?.split([char::from(self.delimiter), '\t']);
        let names = cells.map(str::trim).filter(|name| !name.is_empty()).map(String::from);
        Some(names.collect::<Vec<_>>()).filter(|names| names.len() == first.width())
    }

    /// Whether a comma in a number was read as its decimal mark.
    pub(crate) fn reads_decimal_commas(&self) -> bool {
        self.decimal_comma && !self.is_literal
    }

    /// Whether commas or semicolons part the cells.
    pub(crate) fn is_csv(&self) -> bool {
        matches!(self.delimiter, b',' | b';')
    }

    /// The first comment below line `after` that has `width` cells, as a row would.
    pub(crate) fn comment_like_a_row(&self, after: usize, width: usize) -> Option<usize> {
        memchr::memchr2(b'#', b'%', self.text.as_bytes())?;
        let has_width = |line: &str| line.split(char::from(self.delimiter)).count() == width;
        let is_like =
            |line: &str| (line.starts_with('%') || rows::is_remark(line)) && has_width(line);
        let found = self.text.lines().skip(after).position(is_like);
        found.filter(|_| !self.is_literal && self.delimiter != b' ').map(|below| after + below + 1)
    }

    fn sample(&self, delimiter: u8) -> Vec<Row<'_>> {
        Rows::new(self, delimiter).take(SAMPLE_ROWS).flatten().collect()
    }

    /// Beside semicolons a comma in a number is a decimal mark. Elsewhere `1,234` proves nothing.
    fn has_decimal_commas(&self) -> bool {
        let proves = |cell: &str| {
            cell.split_once(',').is_some_and(|(whole, decimals)| {
                finite(&cell.replace(',', ".")).is_some()
                    && (self.delimiter == b';' || decimals.len() != 3 || whole == "0")
            })
        };
        let is_in_number = |at: usize| {
            let is_digit = |at| self.text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
            is_digit(at + 1) || is_digit(at.wrapping_sub(1)) && self.delimiter != b' '
        };
        self.delimiter != b','
            && memchr::memchr_iter(b',', self.text.as_bytes()).any(is_in_number)
            && self.rows().flatten().any(|row| row.cells().any(proves))
    }
}

/// A title is a lone piece of text at the top, or any line of another width above a header.
fn count_titles(sample: &[Row<'_>]) -> usize {
    let Some(width) = sample.last().map(Row::width).filter(|&width| width > 1) else { return 0 };
    let is_lone =
        |row: &Row<'_>| row.try_number(0).is_none() && row.cells().skip(1).all(str::is_empty);
    // R leaves the corner out of its header.
    let fits = |row: &Row<'_>| row.width() == width || row.width() + 1 == width;
    let has_number = |row: &Row<'_>| (0..row.width()).any(|at| row.try_number(at).is_some());
    let is_header =
        |row: &Row<'_>| fits(row) && !is_lone(row) && (row.cell(0).is_empty() || !has_number(row));
    let header = sample.windows(2).position(|pair| is_header(&pair[0]) && has_number(&pair[1]));
    let is_prose = |row: &Row<'_>, header: &Row<'_>| {
        // In an edge list, names of nodes look like a header, and rows may lack their weight.
        let may_be_edge = fits(row) && row.table.delimiter == b' '
            || row.width() == header.width() && !row.cell(row.width() - 1).is_empty();
        row.try_number(0).is_none() && !may_be_edge
    };
    let is_title = |&(at, row): &(usize, &Row<'_>)| {
        is_lone(row) || header.is_some_and(|header| at < header && is_prose(row, &sample[header]))
    };
    sample.iter().enumerate().take_while(is_title).count()
}

/// The finite number that `cell` spells.
#[inline]
pub fn finite(cell: &str) -> Option<f64> {
    short_decimal(cell.as_bytes(), b'.')
        .or_else(|| cell.parse().ok().filter(|number: &f64| number.is_finite()))
}

#[inline]
fn short_decimal(cell: &[u8], mark: u8) -> Option<f64> {
    // Longer cells seldom have few enough digits.
    leading_decimal(Some(cell).filter(|cell| cell.len() <= 16)?, mark)
        .and_then(|(number, length)| (length == cell.len()).then_some(number))
}

/// The number that `text` opens with, and its length, if it has at most 15 digits and no exponent.
/// Both sides of the division are then exact, so it rounds correctly.
#[inline(always)]
fn leading_decimal(text: &[u8], mark: u8) -> Option<(f64, usize)> {
    const TENS: [f64; 15] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
    let is_negative = *text.first()? == b'-';
    let (mut end, mut whole) = (usize::from(is_negative), 0i64);
    let mut digits = |end: &mut usize| {
        let start = *end;
        while let Some(digit @ b'0'..=b'9') = text.get(*end) {
            whole = whole.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
            *end += 1;
        }
        *end - start
    };
    let (before, mut after) = (digits(&mut end), 0);
    if text.get(end) == Some(&mark) {
        end += 1;
        after = digits(&mut end);
    }
    if before == 0 || before + after > TENS.len() {
        return None;
    }
    let size = whole as f64 / TENS[after];
    Some((f64::from_bits(size.to_bits() | u64::from(is_negative) << 63), end))
}

/// Whether `cell` is empty, or one of the marks that tools write for a missing value.
pub fn is_missing(cell: &str) -> bool {
    let marks = ["", "-", "?", "na", "n/a", "nan", "null"];
    marks.iter().chain(&FORMULA_ERRORS).any(|mark| cell.eq_ignore_ascii_case(mark))
}

impl Row<'_> {
    /// The line (from 1) on which the row starts.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The number of cells.
    pub fn width(&self) -> usize {
        self.spans.len()
    }

    /// The cell in `column` (from 0), without quotes or padding. Past the row's end it is empty.
    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        let cell = self.padded(column);
        if let [b'#'..=b'~', .., b'#'..=b'~'] | [b'#'..=b'~'] = cell.as_bytes() {
            return cell;
        }
        let cell = cell.trim();
        // The parser keeps quotes that follow a space, as in `1, "a"`.
        cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
    }

    /// The cell in `column` as a name, in the one spelling that names are compared in.
    pub(crate) fn name(&self, column: usize) -> Cow<'_, str> {
        text::name(self.cell(column))
    }

    /// All cells, in order.
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.width()).map(|column| self.cell(column))
    }

    /// The finite number in `column`, if it holds one.
    #[inline]
    pub fn try_number(&self, column: usize) -> Option<f64> {
        match self.table.decimal_comma {
            false => finite(self.padded(column)).or_else(|| finite(self.cell(column))),
            true => short_decimal(self.padded(column).as_bytes(), b',').or_else(|| {
                // Beside decimal commas, a point groups thousands.
                let cell = Some(self.cell(column)).filter(|cell| !cell.contains('.'))?;
                finite(&cell.replace(',', "."))
            }),
        }
    }

    #[inline]
    fn padded(&self, column: usize) -> &str {
        self.spans.get(column).map_or("", |span| &self.text[span.clone()])
    }

    /// The finite number in `column`, or an error with the line and column.
    pub fn number(&self, column: usize) -> Result<f64, InputError> {
        self.try_number(column).ok_or_else(|| self.error(self.why_not_a_number(column)))
    }

    /// The message for a cell that should have held a number.
    pub(crate) fn why_not_a_number(&self, column: usize) -> String {
        let cell = self.cell(column);
        let found = if cell.is_empty() { "empty".into() } else { text::list([cell]) };
        let mark = if self.table.decimal_comma { ',' } else { '.' };
        format!(
            "column {} is {found}, but needs a finite number, written like -1234{mark}5",
            column + 1
        )
    }

    /// Refuses a row that does not have `width` cells.
    pub fn check_width(&self, width: usize) -> Result<(), InputError> {
        if self.width() == width {
            return Ok(());
        }
        Err(self.error(format!("this row has {} cells, but others have {width}", self.width())))
    }

    /// A fault on this row's line.
    pub fn error(&self, message: impl Into<String>) -> InputError {
        InputError::on_line(&self.table.path, self.line, message)
    }
}
