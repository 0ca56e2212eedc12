//! A square matrix of numbers, with or without the names of its rows and columns.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use super::{Row, Table, is_missing};
use crate::input::{InputError, memory};

/// An adjacency, weight or latency matrix.
#[derive(Debug, Clone)]
pub struct SquareMatrix {
    /// The names of the rows, or else of the columns, where the file has any.
    pub names: Option<Vec<String>>,
    /// Row-major. A missing cell keeps its place as `None`.
    entries: Vec<Option<f64>>,
    /// Where each row and each column is in the file, from 1.
    places: Vec<(usize, usize)>,
    path: std::path::PathBuf,
}

impl SquareMatrix {
    /// The number of rows, and of columns.
    pub fn size(&self) -> usize {
        self.places.len()
    }

    /// The entry, or `None` where the cell is empty or marked as missing (`-`, `NA`, ...).
    pub fn get(&self, row: usize, column: usize) -> Option<f64> {
        self.entries[row * self.size() + column]
    }

    /// The entry, or an error with its line and column where it is missing.
    pub fn number(&self, row: usize, column: usize) -> Result<f64, InputError> {
        self.get(row, column).ok_or_else(|| self.error(row, column, "is missing"))
    }

    /// A fault in an entry. `reason` continues a sentence that begins "column 3".
    pub fn error(&self, row: usize, column: usize, reason: &str) -> InputError {
        let message = format!("column {} {reason}", self.places[column].1);
        InputError::on_line(&self.path, self.places[row].0, message)
    }
}

impl Table {
    /// The table as a square matrix. Columns named in another order than the rows are reordered.
    pub fn square_matrix(&self) -> Result<SquareMatrix, InputError> {
        let mut rows = self.rows().collect::<Result<Vec<_>, _>>()?;
        // Some tools end each row with a delimiter.
        let filled = |row: &Row<'_>| (0..row.width()).rfind(|&at| !row.cell(at).is_empty());
        let width = rows.iter().filter_map(filled).max().map_or(0, |last| last + 1);
        rows.iter_mut().for_each(|row| row.spans.truncate(width));
        let (has_header, has_names) = self.find_names(&rows)?;
        let (body, skip) = (&rows[usize::from(has_header)..], usize::from(has_names));
        let size = body.len();
        body.iter().try_for_each(|row| row.check_width(size + skip))?;
        memory::check_file(&self.path, size * size * size_of::<(Option<f64>, Range<usize>)>())?;
        let of_rows: Option<Vec<_>> = has_names.then(|| body.iter().map(|r| r.name(0)).collect());
        let mut of_columns = None;
        if has_header {
            let corner = usize::from(rows[0].width() > size).min(skip);
            rows[0].check_width(size + corner)?;
            of_columns =
                Some((corner..size + corner).map(|at| rows[0].name(at)).collect::<Vec<_>>());
        }
        let order = (of_rows.as_ref().zip(of_columns.as_ref()))
            .and_then(|(of_rows, of_columns)| match_names(of_rows, of_columns))
            .unwrap_or_else(|| (0..size).collect());
        let cells = body.iter().flat_map(|row| order.iter().map(move |at| (row, at + skip)));
        let entries = cells.map(|(row, at)| match row.try_number(at) {
            None if !is_missing(row.cell(at)) => row.number(at).map(Some),
            entry => Ok(entry),
        });
        Ok(SquareMatrix {
            entries: entries.collect::<Result<_, _>>()?,
            places: body.iter().zip(&order).map(|(row, at)| (row.line(), at + skip + 1)).collect(),
            names: of_rows.or(of_columns).map(|all| all.into_iter().map(String::from).collect()),
            path: self.path.clone(),
        })
    }

    /// Whether the first row, and whether the first column, holds names.
    fn find_names(&self, rows: &[Row<'_>]) -> Result<(bool, bool), InputError> {
        let refuse = |message: String| Err(InputError::in_file(&self.path, message));
        let [first, .., last] = rows else {
            return match rows {
                [only] => Ok((false, only.width() == 2 && only.try_number(0).is_none())),
                _ => refuse("there is no matrix in this file".into()),
            };
        };
        let (height, width) = (rows.len(), last.width());
        let top = |from| (from..first.width()).map(|at| (first, at)).collect::<Vec<_>>();
        let left = |from| rows[from..].iter().map(|row| (row, 0)).collect::<Vec<_>>();
        let is_all_text = |at: usize| rows[1..].iter().all(|row| is_text(&(row, at)));
        if let Some(at) = (1..width).find(|&at| height > 2 && is_all_text(at)) {
            return refuse(format!(
                "column {} holds text, but a matrix has its names in the first column, and \
                 numbers in all others",
                at + 1
            ));
        } else if height != width && is_all_text(0) && top(1).iter().all(is_text) {
            let (rows, columns) = (height - 1, width - 1);
            return refuse(format!(
                "{rows} named rows of {columns} entries are not a square matrix"
            ));
        }
        if height == width + 1 && are_names(&top(0)) {
            return Ok((true, false));
        } else if height + 1 == width && are_names(&left(0)) {
            return Ok((false, true));
        } else if height != width {
            return refuse(format!("{height} rows of {width} cells are not a square matrix"));
        }
        if first.width() + 1 == width && are_names(&top(0)) && are_names(&left(1)) {
            return Ok((true, true));
        } else if first.try_number(0).is_some() {
            return Ok((false, false));
        }
        let has_diagonal = (1..height).any(|at| !is_missing(rows[at].cell(at)));
        if has_diagonal || top(1).iter().any(is_text) {
            let is_corner = first.cell(0).is_empty() || top(1).iter().any(is_text);
            let repeats = (1..height).all(|at| first.cell(at) == rows[at].cell(0));
            let named = is_corner && are_names(&left(1)) || repeats;
            return Ok((named, named));
        }
        if are_names(&top(1)) && are_names(&left(1)) {
            return refuse("the first row may be names or entries; write 0 on the diagonal".into());
        }
        Ok((false, false))
    }
}

fn is_text(&(row, column): &(&Row<'_>, usize)) -> bool {
    row.try_number(column).is_none() && !is_missing(row.cell(column))
}

/// Names are mostly text, or else count up from 0 or 1.
fn are_names(cells: &[(&Row<'_>, usize)]) -> bool {
    let counts_from = |start: usize| {
        (cells.iter().zip(start..)).all(|((row, at), n)| row.try_number(*at) == Some(n as f64))
    };
    2 * cells.iter().filter(|cell| is_text(cell)).count() >= cells.len()
        || counts_from(0)
        || counts_from(1)
}

/// For each row, the column of the same name, if the two sets of names are one.
fn match_names(of_rows: &[Cow<'_, str>], of_columns: &[Cow<'_, str>]) -> Option<Vec<usize>> {
    let mut columns: HashMap<_, _> = of_columns.iter().zip(0..).collect();
    of_rows.iter().map(|name| columns.remove(name)).collect()
}
