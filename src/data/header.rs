//! Whether a table's first row names its columns, and whether its first column numbers its rows.

use super::csv::{Column, Options, feature};
use crate::input::form::Either;
use crate::input::table::{Row, Table, is_missing};
use crate::input::{InputError, text};

/// From this many on, cells that count 0, 1, 2, ... are taken to be no accident.
const LONG_COUNT: usize = 5;

/// Whether a `column` holds 0, 1, 2, ... or 1, 2, 3, ..., in any order: a shuffle keeps an index.
pub(super) fn numbers_rows(mut column: impl ExactSizeIterator<Item = f64>) -> bool {
    let rows = column.len();
    let mut is_seen = vec![false; rows + 1];
    let is_new = |value: f64| {
        let place = is_seen.get_mut(value as usize).filter(|_| value as usize as f64 == value);
        place.is_some_and(|is_seen| !std::mem::replace(is_seen, true))
    };
    rows >= LONG_COUNT && column.all(is_new) && is_seen[0] != is_seen[rows]
}

/// Whether `first`, but for a label's cell at either end, rises in even, whole steps, as numbered
/// columns do. A short run counts only above fractions.
fn may_number_columns(first: &Row<'_>, second: &Row<'_>) -> bool {
    let corner = usize::from(first.cell(0).is_empty());
    let rises = |columns: std::ops::Range<usize>| {
        let whole = |at| first.cell(at).parse::<i32>().ok().map(i64::from);
        let Some(names) = columns.clone().map(whole).collect::<Option<Vec<_>>>() else {
            return false;
        };
        let [a, b, _, ..] = names[..] else { return false };
        let is_fraction = |at| second.try_number(at).is_some_and(|value| value.fract() != 0.0);
        a < b
            && names.windows(2).all(|pair| pair[1] - pair[0] == b - a)
            && (names.len() >= LONG_COUNT || columns.clone().any(is_fraction))
    };
    rises(corner..first.width() - 1) || rises(corner + 1..first.width())
}

fn counts_from(start: u32, numbers: impl Iterator<Item = Option<f64>>) -> bool {
    numbers.zip(0u64..).all(|(number, at)| number == Some(f64::from(start) + at as f64))
}

/// Whether the `first` row names the columns. Where it could as well be a record, that is an error.
pub(super) fn is_header(
    table: &Table,
    first: &Row<'_>,
    options: &Options,
) -> Result<bool, InputError> {
    let filled: Vec<_> = (0..first.width()).filter(|&at| !first.cell(at).is_empty()).collect();
    let (numbers, mut words): (Vec<usize>, Vec<usize>) =
        filled.iter().partition(|&&at| feature(first, at).is_some());
    words.retain(|&at| !is_missing(first.cell(at)));
    let is_named = |column: &Column| matches!(column, Either::First(name) if filled.iter().any(|&at| first.name(at) == text::name(name)));
    if numbers.is_empty() || options.label.iter().chain(&options.ignore).any(is_named) {
        return Ok(true);
    }
    // pandas calls columns 0, 1, 2, ... when they have no names.
    let counts =
        numbers.len() > 1 && counts_from(0, numbers.iter().map(|&at| first.try_number(at)));
    let below = || table.rows().skip(1).flatten();
    let second = below().next();
    let over_number = |&at: &usize| second.as_ref().is_some_and(|row| row.try_number(at).is_some());
    let has_corner = first.cell(0).is_empty() && over_number(&0);
    // A label comes again further down; a name does not.
    let recurs = || below().any(|row| words.iter().any(|&at| row.name(at) == first.name(at)));
    let is_record = match words[..] {
        _ if options.is_secret => !counts,
        [] => !counts && !second.as_ref().is_some_and(|it| may_number_columns(first, it)),
        _ => !words.iter().any(over_number) && (recurs() || second.is_none()),
    };
    if is_record {
        return Ok(false);
    } else if !options.is_secret
        && (counts && (has_corner || !words.is_empty() || numbers.len() >= LONG_COUNT)
            || words.iter().filter(|at| over_number(at)).count() > 1)
    {
        return Ok(true);
    }
    let text = words
        .first()
        .map(|&at| format!(" with {} in column {}", text::list([first.cell(at)]), at + 1));
    Err(first.error(format!(
        "this row may be a header or a record{}; set `data.header` to true or false",
        text.unwrap_or_default()
    )))
}
