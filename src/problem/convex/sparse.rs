//! Rows that keep only their non-zero entries.

use super::scored::Rows;
use crate::data::{Records, Shards};
use crate::input::{InputError, memory};
use crate::math::norm;

/// Compressed rows, each with distinct columns.
#[derive(Debug, Clone, Default)]
pub(crate) struct Sparse {
    ends: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f64>,
    norms: Vec<f64>,
}

impl Sparse {
    /// Refuses data whose rows would not fit in memory.
    pub fn check_memory(shards: &Shards, agents: usize) -> Result<(), InputError> {
        let sets = (0..agents).map(|agent| shards.agent(agent)).chain(shards.test());
        memory::check("the records", sets.map(Records::entries).sum::<u64>().saturating_mul(12))
    }

    /// A row for each record.
    pub fn of(records: &Records) -> Self {
        let (mut rows, mut columns, mut values) = (Self::default(), Vec::new(), Vec::new());
        for record in 0..records.len() {
            records.write_non_zeros(record, &mut columns, &mut values);
            rows.push(&columns, &values);
        }
        rows
    }

    /// Adds a row. One that is not finite is kept as zeros.
    pub fn push(&mut self, columns: &[u32], values: &[f64]) {
        let start = self.values.len();
        if values.iter().all(|value| value.is_finite()) {
            self.columns.extend(columns);
            self.values.extend(values);
        }
        self.norms.push(norm(&self.values[start..], 2.0));
        self.ends.push(self.values.len());
    }

    pub fn row(&self, record: u32) -> (&[u32], &[f64]) {
        let start = record.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        let span = start..self.ends[record as usize];
        (&self.columns[span.clone()], &self.values[span])
    }

    /// `⟨a, x⟩` for a record's row a.
    #[inline]
    pub fn score(&self, x: &[f64], record: u32) -> f64 {
        let (columns, values) = self.row(record);
        columns.iter().zip(values).map(|(&column, value)| value * x[column as usize]).sum()
    }

    pub fn bytes(&self) -> u64 {
        (12 * self.values.len() + 16 * self.ends.len()) as u64
    }
}

impl Rows for std::sync::Arc<Sparse> {
    fn scores(&self, x: &[f64], records: &[u32]) -> Vec<f64> {
        records.iter().map(|&record| self.score(x, record)).collect()
    }

    fn norm(&self, record: u32) -> f64 {
        self.norms[record as usize]
    }

    fn add(&self, records: &[u32], slopes: Vec<f64>, clamp: f64, sum: &mut [f64]) {
        for (&record, slope) in records.iter().zip(slopes) {
            let (columns, values) = self.row(record);
            for (&column, value) in columns.iter().zip(values) {
                sum[column as usize] += (slope * value).clamp(-clamp, clamp);
            }
        }
    }
}
