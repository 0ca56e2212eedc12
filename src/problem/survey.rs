//! What measuring costs, and how a neural network is measured: on how many records, and with how
//! long an inner solve.

use crate::input::Keys;
use crate::input::form::{Choice, Count, Either, Or};

const MAX_SOLVE_STEPS: usize = 100_000;

/// What one call of a network costs beside its records, in records: the passes over its parameters.
pub(super) const CALL_COST: usize = 10;

/// The keys `measure_records` and `solve_steps`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Survey {
    /// The training records to measure on, over all agents.
    pub records: usize,
    /// The most steps of an inner maximization.
    pub solve_steps: usize,
}

/// Reads a number of records, or "all". Where the key is `unused`, that is all.
pub(super) fn read_size(
    keys: &mut Keys<'_>,
    unused: Option<&str>,
    (key, about): (&'static str, &str),
    default: usize,
) -> usize {
    let form = Or(Count(1, u32::MAX as usize), Choice(&[("all", ())]));
    match keys.or_unless(unused, key, about, form, Either::First(default)) {
        Either::First(count) if unused.is_none() => count,
        _ => usize::MAX,
    }
}

impl Survey {
    pub(super) fn read(keys: &mut Keys<'_>, unused: Option<&str>, default: Self) -> Self {
        let about = "The training records that measures rest on, over all agents";
        let records = read_size(keys, unused, ("measure_records", about), default.records);
        let about = "The most steps of the maximization behind phi; 0 leaves phi out";
        let steps = Count(0, MAX_SOLVE_STEPS);
        let solve_steps = keys.or_unless(unused, "solve_steps", about, steps, default.solve_steps);
        Self { records, solve_steps }
    }

    /// How many of an agent's `records` are measured.
    pub(super) fn share(self, records: usize, agents: usize) -> usize {
        records.min(self.records.div_ceil(agents))
    }

    /// What measuring an agent on `records` costs at most, in gradients of one record. A value is
    /// a third of a gradient, and a gradient in y two thirds.
    pub(super) fn cost(self, records: usize) -> usize {
        let thirds = if self.solve_steps == 0 { 1 } else { 5 + 2 * self.solve_steps };
        (records + CALL_COST) * thirds / 3 + CALL_COST
    }
}

/// Rows that are quicker than this, in nanoseconds, are never thinned: all the default ones
/// together take about as long as starting up and writing the report.
pub(super) const QUICK_ROW: f64 = 250_000.0;

/// The problem's own work in a row and in a round, over all agents, in nanoseconds of one core.
/// These are fixed estimates, since rows must fall on the same rounds on any machine.
#[derive(Debug, Clone, Copy)]
pub(super) struct Work {
    pub row: f64,
    pub round: f64,
}

impl Work {
    /// The rounds that a row costs, with the observer's and the method's passes over each x.
    pub(super) fn row_cost(self, agents: usize, dim: usize) -> f64 {
        const STOP: f64 = 30_000.0;
        let (agents, dim) = (agents as f64, dim as f64);
        let row = self.row + STOP + agents * (1000.0 + 4.0 * dim);
        if row < QUICK_ROW { 0.0 } else { row / (self.round + agents * (200.0 + dim)) }
    }
}

/// `count` of `0..len`, evenly spaced, so that sorted records are covered too.
pub(super) fn spaced(count: usize, len: usize) -> impl ExactSizeIterator<Item = usize> + Clone {
    let count = count.min(len);
    (0..count).map(move |index| (2 * index + 1) * len / (2 * count))
}

/// "256 of the 60000 training records", or "all 100 training records".
pub(super) fn portion(count: usize, total: usize, what: &str) -> String {
    if count < total {
        format!("{count} evenly spaced of the {total} {what} records")
    } else {
        format!("all {total} {what} records")
    }
}
