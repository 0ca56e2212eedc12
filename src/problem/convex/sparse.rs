//! Rows that keep only their non-zero entries.

use std::sync::{Arc, OnceLock};

use super::scored::Rows;
use crate::data::{Records, Shards};
use crate::input::{InputError, memory};
use crate::math::norm;
use crate::problem::survey::Work;

/// Compressed rows, each with distinct columns.
#[derive(Debug, Clone, Default)]
pub(crate) struct Sparse {
    ends: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f64>,
    /// Found when clipping first asks.
    norms: OnceLock<Vec<f64>>,
}

impl Sparse {
    /// The most memory that the rows of `records` take.
    pub fn bytes(records: &Records) -> u64 {
        records.entries().saturating_mul(12).saturating_add(16 * records.len() as u64)
    }

    /// Refuses test records whose rows would not fit in memory.
    pub fn check_test_memory(shards: &Shards) -> Result<(), InputError> {
        memory::check("the test data", shards.test().map_or(0, Self::bytes))
    }

    /// The work of a problem on such rows, when a row of measures costs `passes` gradients of each
    /// training record, and `per_test` nanoseconds beside the score of each test record.
    pub(in crate::problem) fn work(
        (shards, agents): (&Shards, usize),
        batch: Option<usize>,
        passes: f64,
        per_test: f64,
    ) -> Work {
        let gradients =
            |records: &Records| 16.0 * records.len() as f64 + 1.6 * records.entries() as f64;
        let row =
            shards.test().map_or(0.0, |test| gradients(test) / 2.0 + per_test * test.len() as f64);
        let mut work = Work { row, round: 0.0 };
        for records in (0..agents).map(|agent| shards.agent(agent)) {
            let (all, share) =
                (gradients(records), batch.unwrap_or(records.len()) as f64 / records.len() as f64);
            work.row += passes * all;
            // A drawn record is seldom in cache.
            work.round += share * all + 25.0 * batch.unwrap_or(0) as f64;
        }
        work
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

    /// A row for each of the `chosen` records, if they are finite and keep to a third of their
    /// `width`, and so to half the room of dense rows.
    pub fn if_thin(records: &Records, chosen: &[usize], width: usize) -> Option<Self> {
        // The rows' worth of entries by which the first records may run over.
        const GRACE: usize = 16;
        let (mut rows, mut columns, mut values) = (Self::default(), Vec::new(), Vec::new());
        for (done, &record) in chosen.iter().enumerate() {
            records.write_non_zeros(record, &mut columns, &mut values);
            let entries = rows.values.len() + values.len();
            rows.push(&columns, &values);
            if rows.values.len() < entries || 3 * entries > chosen.len().min(done + GRACE) * width {
                return None;
            }
        }
        Some(rows)
    }

    /// Adds a row. One that is not finite is kept as zeros.
    pub fn push(&mut self, columns: &[u32], values: &[f64]) {
        if values.iter().all(|value| value.is_finite()) {
            self.columns.extend(columns);
            self.values.extend(values);
        }
        self.norms.take();
        self.ends.push(self.values.len());
    }

    #[inline]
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

    /// Adds `factor·a` to `sum` for a record's row a.
    #[inline(always)]
    pub fn add_row(&self, record: u32, factor: f64, sum: &mut [f64]) {
        let (columns, values) = self.row(record);
        columns.iter().zip(values).for_each(|(&at, value)| sum[at as usize] += factor * value);
    }
}

impl Rows for Arc<Sparse> {
    fn scores(&self, x: &[f64], records: &[u32]) -> Vec<f64> {
        records.iter().map(|&record| self.score(x, record)).collect()
    }

    fn norm(&self, record: u32) -> f64 {
        let norms = || (0..self.ends.len() as u32).map(|at| norm(self.row(at).1, 2.0)).collect();
        self.norms.get_or_init(norms)[record as usize]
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
