//! The answer: groups of seeds, ranked by the cost to their target or by their final measure.

mod columns;
mod export;
mod notes;
mod table;

use super::Status;
use super::results::{Group, Results, main_measure};
use crate::measure::is_better_when_higher;

pub(super) use table::Table;

/// A table for each target, since costs to different targets cannot be ranked together.
#[derive(Debug)]
pub(super) struct Ranking {
    pub tables: Vec<Table>,
    /// How to read them.
    pub notes: Vec<String>,
}

impl Ranking {
    pub fn of(results: &Results) -> Self {
        let tables: Vec<_> = ranked(results).iter().map(|groups| columns::table(groups)).collect();
        Self { notes: notes::of(results, &tables), tables }
    }
}

/// The groups that share each target, best first.
pub(super) fn ranked(results: &Results) -> Vec<Vec<&Group>> {
    let sorted = |groups: Vec<_>| {
        let measure = main_measure(&groups);
        let mut scored: Vec<_> = groups.into_iter().map(|of| (score(of, measure), of)).collect();
        scored.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal));
        scored.into_iter().map(|(_, group)| group).collect()
    };
    results.by_target().into_values().map(sorted).collect()
}

/// Lower is better. The first number is 0 for a group that has a rank: all its seeds did what was asked.
fn score(group: &Group, measure: Option<&str>) -> [f64; 3] {
    let mean = |column| group.last(column).map(|mean| mean.value);
    let sign = if measure.is_some_and(is_better_when_higher) { -1.0 } else { 1.0 };
    let last = measure.and_then(mean).map(|last| sign * last);
    match (mean("model_seconds").zip(mean("round")), last) {
        (Some((seconds, rounds)), _) if group.all(&[Status::Converged]) => [0.0, seconds, rounds],
        (_, Some(last)) if group.target().is_empty() && group.all(&[Status::Finished]) => {
            [0.0, last, 0.0]
        }
        _ => {
            let reached = group.count(&[Status::Converged]) as f64 / group.runs.len() as f64;
            [1.0, -reached, last.unwrap_or(f64::INFINITY)]
        }
    }
}
