//! Records from a table: which row is the header, and which columns are label and features.

use std::collections::HashMap;

use super::dataset::{Reading, Values};
use super::header::{is_header, numbers_rows};
use super::labels::{Label, Labels};
use crate::input::form::Either;
use crate::input::table::{Cells, Row, Table, is_missing};
use crate::input::{InputError, text};

/// A column: its name, or its number from 1.
pub(super) type Column = Either<String, usize>;

/// What headers call a column that names the rows. `reset_index` in pandas writes the first two.
const INDEX_NAMES: [&str; 3] = ["index", "level_0", "id"];

/// What headers call a column of labels, in any case.
const LABEL_NAMES: [&str; 6] = ["label", "labels", "class", "target", "outcome", "y"];

/// What the scenario says of the table's layout.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Options {
    pub label: Option<Column>,
    pub header: Option<bool>,
    pub index: Option<bool>,
    pub ignore: Vec<Column>,
    /// Whether a valid record's content must never decide how the file is read.
    pub is_secret: bool,
    /// Whether the classes are to be found from the labels.
    pub infers_classes: bool,
}

/// Reads the training table, then any test table, whose columns are matched by name.
pub(super) fn read(tables: &[Table], options: &Options) -> Result<Vec<Reading>, InputError> {
    let train = Layout::find(&tables[0], options, None)?;
    let mut readings = vec![train.read(&tables[0], options)?];
    if options.label.is_none() && options.infers_classes && readings[0].labels.are_scattered() {
        let message = format!(
            "column {} has too many different values to be taken for the labels; \
             say in `data.label` which column has them",
            train.label + 1
        );
        return Err(InputError::in_file(tables[0].path(), message));
    }
    for table in &tables[1..] {
        readings.push(Layout::find(table, options, Some(&train))?.read(table, options)?);
    }
    Ok(readings)
}

/// What each column of a table is. Columns count from 0.
struct Layout {
    /// One name for each column, where there is a header.
    names: Option<Vec<String>>,
    width: usize,
    label: usize,
    features: Vec<usize>,
    /// Columns without name or values.
    blank: Vec<usize>,
    notes: Vec<String>,
}

impl Layout {
    fn find(table: &Table, options: &Options, train: Option<&Self>) -> Result<Self, InputError> {
        let top = table.rows().take(2).collect::<Result<Vec<_>, _>>()?;
        let (Some(first), Some(second)) = (top.first(), top.last()) else {
            return Err(InputError::in_file(table.path(), "there are no records in this file"));
        };
        let is_blank = |&column: &usize| top.iter().all(|row| row.cell(column).is_empty());
        let has_header = options.header.map_or_else(|| is_header(table, first, options), Ok)?;
        let width = if has_header { second.width() } else { first.width() };
        // R leaves out the name of its index column.
        let is_short = first.width() + 1 == width && !second.cell(width - 1).is_empty();
        let name = |column: usize| {
            column.checked_sub(is_short.into()).map_or_default(|at| first.name(at).into())
        };
        let names: Option<Vec<_>> = has_header.then(|| (0..width).map(name).collect());
        if first.cells().skip(width).any(|name| !name.is_empty()) {
            second.check_width(first.width())?;
        }
        let (blank, mut columns): (Vec<_>, Vec<_>) = (0..width).partition(is_blank);
        let notes = Vec::new();
        let mut layout = Self { names, width, label: 0, features: Vec::new(), blank, notes };

        let unnamed = (layout.names.as_ref())
            .map_or(0, |names| columns.iter().take_while(|&&at| is_unnamed(&names[at])).count());
        let index = options.index.map_or(unnamed, usize::from).min(columns.len());
        if columns.drain(..index).count() > 0 {
            layout.notes.push("dropped the index column".into());
        }
        for column in &options.ignore {
            let ignored = layout.position(table, "ignore", column)?;
            columns.retain(|&column| column != ignored);
            layout.notes.push(format!("ignored column {}", layout.title(ignored)));
        }
        if !layout.blank.is_empty() {
            layout.notes.push(format!("empty columns dropped: {}", layout.blank.len()));
        }
        let train_names = train.and_then(|train| Some((train, train.names.as_ref()?)));
        let train_names = train_names.filter(|_| has_header);
        layout.label = match &options.label {
            Some(column) => layout.position(table, "label", column)?,
            None => columns.last().copied().unwrap_or(0),
        };
        layout.features = columns.into_iter().filter(|&column| column != layout.label).collect();
        if let Some((train, names)) = train_names {
            layout.match_columns(first, train, names)?;
        } else {
            let commented = || table.names_in_comment(first);
            if let Some(names) = layout.names.clone().or_else(commented) {
                layout.check_names(first, &names, options)?;
            }
        }
        let header = if has_header { "" } else { ", no header" };
        layout.notes.insert(0, format!("labels in column {}{header}", layout.title(layout.label)));
        if table.reads_decimal_commas() {
            layout.notes.push("decimal commas".into());
        }
        if table.titles() > 0 {
            layout.notes.push(format!("title lines skipped: {}", table.titles()));
        }
        Ok(layout)
    }

    /// A column's name in quotes, or else its number from 1.
    fn title(&self, column: usize) -> String {
        self.names.as_ref().map_or((column + 1).to_string(), |names| text::list([&names[column]]))
    }

    /// Refuses a `header` whose names say that a feature is an index, or is the label.
    fn check_names(
        &self,
        header: &Row<'_>,
        names: &[String],
        options: &Options,
    ) -> Result<(), InputError> {
        let is_index =
            |at: &&usize| INDEX_NAMES.iter().any(|it| names[**at].eq_ignore_ascii_case(it));
        if let Some(&at) =
            self.features.first().filter(|at| options.index.is_none() && is_index(at))
        {
            return Err(header.error(format!(
                "column {} may only name the rows; list it in `data.ignore`, or set `data.index` to \
                 {} if it is a feature",
                self.title(at),
                is_unnamed(&names[0])
            )));
        }
        let guessed = options.label.is_none().then_some(&self.label);
        let mut used = self.features.iter().chain(guessed).filter(|_| options.index.is_none());
        if let Some(at) = used.find(|&&at| is_unnamed(&names[at])) {
            return Err(header.error(format!(
                "column {} has no name, like an index; name it, or list it in `data.ignore`",
                at + 1
            )));
        }
        // Beside an `x`, a `y` is a coordinate.
        let has_x = names.iter().any(|name| name.eq_ignore_ascii_case("x"));
        let usual = &LABEL_NAMES[..LABEL_NAMES.len() - usize::from(has_x)];
        let is_usual = |&&at: &&usize| usual.iter().any(|it| names[at].eq_ignore_ascii_case(it));
        match (guessed.filter(|at| !is_usual(at)), self.features.iter().find(is_usual)) {
            (Some(&last), Some(&named)) => Err(header.error(format!(
                "the labels may be in column {} or in the last, {}; say which in `data.label`",
                self.title(named),
                self.title(last)
            ))),
            _ => Ok(()),
        }
    }

    fn position(&self, table: &Table, key: &str, column: &Column) -> Result<usize, InputError> {
        let file = table.path().display();
        let reason = match (column, &self.names) {
            (&Either::Second(number), _) if number <= self.width => return Ok(number - 1),
            (Either::Second(number), _) => {
                format!("is {number}, but {file} has {} columns", self.width)
            }
            (Either::First(_), None) => {
                format!("is a name, but {file} has no header; give the column's number, from 1")
            }
            (Either::First(name), Some(names)) => {
                let having = |is_same: fn(&str, &str) -> bool| -> Vec<_> {
                    (0..self.width)
                        .filter(|&at| is_same(&names[at], &text::name(name.trim())))
                        .collect()
                };
                match (&having(str::eq)[..], &having(str::eq_ignore_ascii_case)[..]) {
                    (&[only], _) | (_, &[only]) => return Ok(only),
                    (_, []) => format!("is {name:?}, but {file} has {}", text::list(names)),
                    _ => format!("fits several columns of {file}; give a number, from 1"),
                }
            }
        };
        Err(InputError::key(format!("data.{key}"), reason))
    }

    /// Takes the columns that have the training table's names, in that table's order.
    fn match_columns(
        &mut self,
        header: &Row<'_>,
        train: &Self,
        train_names: &[String],
    ) -> Result<(), InputError> {
        let names = self.names.as_deref().unwrap_or_default();
        let mut free: HashMap<&str, Vec<usize>> = HashMap::new();
        for &column in self.features.iter().chain([&self.label]).rev() {
            free.entry(&names[column]).or_default().push(column);
        }
        let mut take = |&column: &usize| {
            let name = &train_names[column];
            free.get_mut(name.as_str()).and_then(Vec::pop).ok_or_else(|| {
                header
                    .error(format!("the training file's column {} is missing", text::list([name])))
            })
        };
        let features: Vec<_> = train.features.iter().map(&mut take).collect::<Result<_, _>>()?;
        self.label = take(&train.label)?;
        if features.len() < self.features.len() {
            self.notes.push("dropped columns that the training file lacks".into());
        }
        self.features = features;
        Ok(())
    }

    fn read(&self, table: &Table, options: &Options) -> Result<Reading, InputError> {
        let empty = || Labels::new(table.path());
        // Only a first column of text can begin with the mark of a comment.
        let top = table.rows().flatten().next().filter(|_| self.features.first() != Some(&0));
        if let Some(line) = top.and_then(|top| table.comment_like_a_row(top.line(), self.width)) {
            let message = "this line may be a comment or a record; put its first cell in quotes, or delete the line";
            return Err(InputError::on_line(table.path(), line, message));
        }
        let skip = usize::from(self.names.is_some());
        let read_row = |labels: &mut Labels, cells: Cells<'_>, values: &mut [f64]| {
            let row = match cells {
                Cells::Plain(line, numbers) => {
                    values.iter_mut().zip(&self.features).for_each(|(it, &at)| *it = numbers[at]);
                    return labels.push(Label::number(numbers[self.label]), Some(line));
                }
                Cells::Mixed(row) => row,
            };
            let is_unused = |column: usize| row.cell(column).is_empty();
            if row.width() < self.width && is_unused(self.label)
                || !(self.width..row.width()).all(is_unused)
            {
                row.check_width(self.width)?;
            }
            if let Some(gap) = self.blank.iter().find(|&&column| !is_unused(column)) {
                let first = table.rows().flatten().nth(skip).unwrap_or_else(|| row.clone());
                return Err(first.error(format!("column {} is empty, but not below", gap + 1)));
            }
            for (value, &column) in values.iter_mut().zip(&self.features) {
                *value = feature(row, column).ok_or_else(|| not_a_feature(row, column))?;
            }
            labels.push(label(row, self.label)?, Some(row.line()))
        };
        let widths = (if self.blank.is_empty() { self.width } else { 0 }, self.features.len());
        let (values, stretches) = table.read_numbers(skip, widths, empty, read_row)?;
        let mut stretches = stretches.into_iter();
        let mut labels = stretches.next().unwrap_or_else(empty);
        stretches.try_for_each(|later| labels.append(later))?;
        let (features, mut notes) = (self.features.len(), self.notes.clone());
        if self.features.first() == Some(&0)
            && options.index.is_none()
            && numbers_rows(values.iter().step_by(features).copied())
        {
            if self.names.is_none() && !options.is_secret {
                let message = "column 1 counts the rows; set `data.index` to true to drop it, \
                               or to false if it is a feature";
                return Err(InputError::in_file(table.path(), message));
            }
            notes.push("column 1 counts the rows and is a feature (see `data.index`)".into());
        }
        Ok(Reading { values: Values::Dense(values), features, labels, image_shape: None, notes })
    }
}

/// pandas and R leave the index's name empty, and pandas reads that back as `Unnamed: 0`.
fn is_unnamed(name: &str) -> bool {
    name.is_empty() || name.starts_with("Unnamed: ")
}

/// A number, or a truth value as pandas and R write their indicator columns.
#[inline]
pub(super) fn feature(row: &Row<'_>, column: usize) -> Option<f64> {
    row.try_number(column).or_else(|| {
        let is_cell = |word: &&str| row.cell(column).eq_ignore_ascii_case(word);
        ["false", "true"].iter().position(is_cell).map(|truth| truth as f64)
    })
}

fn not_a_feature(row: &Row<'_>, column: usize) -> InputError {
    let cell = row.cell(column);
    let advice = match cell.starts_with(char::is_alphabetic) && !is_missing(cell) {
        true => "; a column of text must be `data.label` or in `data.ignore`",
        false => "",
    };
    row.error(row.why_not_a_number(column) + advice)
}

fn label(row: &Row<'_>, column: usize) -> Result<Label, InputError> {
    row.try_number(column).map(|number| Ok(Label::number(number))).unwrap_or_else(|| {
        match row.cell(column) {
            "" => Err(row.error(format!("column {}, the label, is empty", column + 1))),
            text => Ok(Label::Text(text::name(text).into())),
        }
    })
}
