//! One row of measures.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The running totals, which end every row.
pub const TOTALS: [&str; 6] =
    ["gradients", "samples", "messages", "bytes", "model_seconds", "wall_seconds"];

/// Whether a column improves upwards.
pub fn is_better_when_higher(column: &str) -> bool {
    column.ends_with("accuracy") || column.ends_with("auc")
}

/// One value of a row.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Cell {
    /// A whole number.
    Count(u64),
    /// A finite number.
    Real(f64),
    /// Not defined, not computed or not finite.
    Empty,
}

impl Cell {
    /// `total/count`, as a whole number where it is one.
    pub fn mean(total: u64, count: usize) -> Self {
        let count = count as u64;
        if total.is_multiple_of(count) {
            Self::Count(total / count)
        } else {
            Self::Real(total as f64 / count as f64)
        }
    }

    /// The number, if there is one.
    pub fn value(self) -> Option<f64> {
        match self {
            Self::Count(count) => Some(count as f64),
            Self::Real(real) => Some(real),
            Self::Empty => None,
        }
    }
}

impl From<Option<f64>> for Cell {
    fn from(value: Option<f64>) -> Self {
        value.filter(|real| real.is_finite()).map_or(Self::Empty, Self::Real)
    }
}

/// The shortest text that reads back as the same bits.
impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => write!(f, "{count}"),
            Self::Real(real) => write!(f, "{real:?}"),
            Self::Empty => Ok(()),
        }
    }
}

/// The state after some rounds, by column: `round`, the measures, then the [`TOTALS`].
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Row(pub indexmap::IndexMap<std::borrow::Cow<'static, str>, Cell>);

impl Row {
    /// The number in a column, if the column is there and not empty.
    pub fn get(&self, column: &str) -> Option<f64> {
        self.0.get(column)?.value()
    }

    /// The rounds run before this row.
    pub fn round(&self) -> u64 {
        self.count("round")
    }

    /// The whole number in a column, or 0.
    pub fn count(&self, column: &str) -> u64 {
        match self.0.get(column) {
            Some(Cell::Count(count)) => *count,
            _ => 0,
        }
    }
}
