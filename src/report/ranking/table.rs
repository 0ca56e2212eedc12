//! A table of values, before it takes any one format.

use crate::report::format::{ABSENT, Unit, digits};
use crate::report::statistics::Estimate;

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Absent,
    Text(String),
    Plain(f64),
    Mean(Estimate),
    /// A lower bound.
    AtLeast(f64),
    /// The least and the greatest over seeds.
    Range(f64, f64),
}

#[derive(Debug)]
pub struct Column {
    /// Its name in CSV.
    pub key: String,
    /// Its name for people.
    pub header: String,
    pub unit: Unit,
    /// One for each row.
    pub values: Vec<Value>,
}

impl Column {
    fn text(&self, row: usize) -> String {
        match &self.values[row] {
            Value::Absent => ABSENT.into(),
            Value::Text(text) => text.clone(),
            Value::Plain(value) => self.unit.show(*value),
            Value::Mean(mean) => self.unit.with_margin(mean.value, mean.margin.unwrap_or(0.0)),
            Value::AtLeast(value) => format!("> {}", self.unit.show(*value)),
            Value::Range(low, high) if low == high => digits(*low, 3),
            Value::Range(low, high) => format!("{}–{}", digits(*low, 3), digits(*high, 3)),
        }
    }

    fn is_empty(&self) -> bool {
        self.values.iter().all(|value| *value == Value::Absent)
    }

    /// Whether it has several rows, and they all read the same.
    fn is_shared(&self) -> bool {
        let first = self.text(0);
        self.values.len() > 1 && (1..self.values.len()).all(|row| self.text(row) == first)
    }
}

/// It has at least one row, and its first column is the rank.
#[derive(Debug)]
pub struct Table {
    pub title: String,
    /// The target of its runs, if they have one.
    pub target: String,
    /// How many columns, from the left, say which row this is. These are always shown.
    pub labels: usize,
    pub columns: Vec<Column>,
}

impl Table {
    pub(super) fn rows(&self) -> usize {
        self.columns[0].values.len()
    }

    /// The header and the rows, without the columns that are empty or the same in every row.
    pub fn text(&self) -> Vec<Vec<String>> {
        let (labels, rest) = self.columns.split_at(self.labels);
        let telling = rest.iter().filter(|column| !column.is_empty() && !column.is_shared());
        let shown: Vec<_> = labels.iter().chain(telling).collect();
        let header = shown.iter().map(|column| column.header.clone()).collect();
        let rows =
            (0..self.rows()).map(|row| shown.iter().map(|column| column.text(row)).collect());
        [header].into_iter().chain(rows).collect()
    }

    /// A sentence with the values that are the same in every row.
    pub fn shared(&self) -> Option<String> {
        let shared =
            self.columns[self.labels..].iter().filter(|of| !of.is_empty() && of.is_shared());
        let parts: Vec<_> = shared.map(|of| format!("{} {}", of.header, of.text(0))).collect();
        (!parts.is_empty()).then(|| format!("In every row: {}.", parts.join("; ")))
    }
}
