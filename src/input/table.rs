//! The one reader of delimited text: data, edge lists and matrices.

use std::path::{Path, PathBuf};

use csv_core::ReadRecordResult;

use super::{InputError, text};

mod matrix;

pub use matrix::SquareMatrix;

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
}

/// One row of a [`Table`], with at least one cell that is not empty.
#[derive(Debug, Clone)]
pub struct Row<'a> {
    table: &'a Table,
    line: usize,
    cells: String,
    ends: Vec<usize>,
}

impl Table {
    /// Reads the file and works out how it parts its cells.
    pub fn open(path: &Path) -> Result<Self, InputError> {
        Ok(Self::new(path, text::read_text(path)?))
    }

    /// The table in `text`, which came from `path`.
    pub fn new(path: &Path, mut text: String) -> Self {
        text.reserve_exact(1);
        text.push('\n');
        let mut table =
            Self { path: path.into(), text, delimiter: b' ', decimal_comma: false, titles: 0 };
        let parts_rows = |&delimiter: &u8| {
            let sample = table.sample(delimiter);
            // NetworkX's attribute column, `{'a': 1, 'b': 2}`, has commas of its own.
            let parted = |row: &&Row<'_>| row.width() > 1 && !row.cell(0).contains(" {");
            2 * sample.iter().filter(parted).count() > sample.len()
                || sample.len() == 2 && parted(&&sample[1])
        };
        table.delimiter = [b'\t', b';', b','].into_iter().find(parts_rows).unwrap_or(b' ');
        if table.delimiter == b' ' && table.text.contains('\t') {
            table.text = table.text.replace('\t', " ");
        }
        table.decimal_comma = table.has_decimal_commas();
        table.titles = count_titles(&table.sample(table.delimiter));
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
        self.delimiter != b','
            && self.text.contains(',')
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
pub fn finite(cell: &str) -> Option<f64> {
    cell.parse().ok().filter(|number: &f64| number.is_finite())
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
        self.ends.len()
    }

    /// The cell in `column` (from 0), without quotes or padding. Past the row's end it is empty.
    pub fn cell(&self, column: usize) -> &str {
        let Some(&end) = self.ends.get(column) else { return "" };
        let start = column.checked_sub(1).map_or(0, |before| self.ends[before]);
        let cell = self.cells[start..end].trim();
        // The parser keeps quotes that follow a space, as in `1, "a"`.
        cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
    }

    /// All cells, in order.
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.width()).map(|column| self.cell(column))
    }

    /// The finite number in `column`, if it holds one.
    pub fn try_number(&self, column: usize) -> Option<f64> {
        let cell = self.cell(column);
        match self.table.decimal_comma {
            false => finite(cell),
            // Beside decimal commas, a point groups thousands.
            true if cell.contains('.') => None,
            true => finite(&cell.replace(',', ".")),
        }
    }

    /// The finite number in `column`, or an error with the line and column.
    pub fn number(&self, column: usize) -> Result<f64, InputError> {
        self.try_number(column).ok_or_else(|| {
            let cell = self.cell(column);
            let found =
                if cell.is_empty() { "empty".into() } else { format!("{:?}", text::excerpt(cell)) };
            let form = match self.table.decimal_comma {
                true => " with a decimal comma, as elsewhere in this file",
                false => "",
            };
            self.error(format!("column {} is {found}, but needs a finite number{form}", column + 1))
        })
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

    /// Makes runs of spaces one delimiter, and drops a comment at the end.
    fn close_gaps(&mut self) {
        self.ends.dedup();
        self.ends.retain(|&end| end > 0);
        let comment = self.cells().skip(1).position(|cell| cell == "%" || is_remark(cell));
        self.ends.truncate(comment.map_or(usize::MAX, |at| at + 1));
    }
}

fn is_remark(text: &str) -> bool {
    text.starts_with('#') && !FORMULA_ERRORS.iter().any(|mark| text.starts_with(mark))
}

struct Rows<'a> {
    table: &'a Table,
    delimiter: u8,
    parser: csv_core::Reader,
    rest: &'a str,
    line: usize,
    cells: Vec<u8>,
    ends: Vec<usize>,
}

impl<'a> Rows<'a> {
    fn new(table: &'a Table, delimiter: u8) -> Self {
        let parser = csv_core::ReaderBuilder::new().delimiter(delimiter).build();
        let (cells, ends) = (vec![0; 256], vec![0; 16]);
        Self { table, delimiter, parser, rest: &table.text, line: 1, cells, ends }
    }

    fn advance(&mut self, bytes: usize) {
        let (passed, rest) = self.rest.split_at(bytes);
        // A carriage return alone ends a line too, as in Excel's "CSV (Macintosh)".
        let lone_return = passed.ends_with('\r') && !rest.starts_with('\n');
        self.line += passed.matches('\n').count() + usize::from(lone_return);
        self.rest = rest;
    }

    fn parse_row(&mut self) -> Result<Row<'a>, InputError> {
        let (line, mut read, mut written, mut width) = (self.line, 0, 0, 0);
        loop {
            let input = &self.rest.as_bytes()[read..];
            let (result, took, wrote, ended) =
                self.parser.read_record(input, &mut self.cells[written..], &mut self.ends[width..]);
            (read, written, width) = (read + took, written + wrote, width + ended);
            match result {
                ReadRecordResult::Record => break,
                ReadRecordResult::OutputFull => self.cells.resize(2 * self.cells.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::InputEmpty | ReadRecordResult::End => {
                    self.rest = "";
                    let message = "a quote opens in this row and never closes";
                    return Err(InputError::on_line(&self.table.path, line, message));
                }
            }
        }
        self.advance(read);
        let cells = str::from_utf8(&self.cells[..written]).expect("only ASCII was taken out");
        Ok(Row { table: self.table, line, cells: cells.into(), ends: self.ends[..width].into() })
    }
}

impl<'a> Iterator for Rows<'a> {
    type Item = Result<Row<'a>, InputError>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.rest.is_empty() {
            let start = self.rest.trim_start_matches([' ', '\t', '\u{feff}']);
            if start.starts_with(['\n', '\r', '%']) || is_remark(start) {
                self.advance(self.rest.find(['\n', '\r'])? + 1);
                continue;
            }
            let mut row = match self.parse_row() {
                Ok(row) => row,
                Err(fault) => return Some(Err(fault)),
            };
            if self.delimiter == b' ' {
                row.close_gaps();
            }
            if !row.cells().all(str::is_empty) {
                return Some(Ok(row));
            }
        }
        None
    }
}
