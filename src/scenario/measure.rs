//! `[measure]`: which rounds get a row, and which row ends the run.

use serde_json::json;

use super::{MAX_ROUNDS, Scenario};
use crate::input::form::{Count, Form, Number};
use crate::input::{Body, InputError, Keys, Setting, nearest};
use crate::measure::{Ladder, Row, TOTALS, is_better_when_higher};

const DEFAULT_ROWS: usize = 200;
/// With a target or a budget and no `every`, the round that ends the run is found to within this share.
const DEFAULT_RESOLUTION: f64 = 0.02;

/// Default rows are at least this many times as many rounds apart as one of them costs. Four would
/// make them a fifth of the run; the rest is for errors in the estimate.
const ROUNDS_PER_ROW_COST: f64 = 8.0;

/// The settings of `[measure]`.
#[derive(Debug, Clone, PartialEq)]
pub struct MeasureSettings {
    /// The rounds from one row to the next; 0 for the first and last only.
    pub every: u64,
    /// Above 0, extra rows keep their gaps within this share of the rounds so far.
    pub resolution: f64,
    /// Those extra rows are at least this far apart. It is a power of two.
    pub least_gap: u64,
    /// The run has converged at the first row that meets all of these.
    pub target: Vec<(String, f64)>,
    /// The run ends at the first row that has spent any of these.
    pub budget: Vec<(String, f64)>,
}

impl MeasureSettings {
    pub(super) fn read(keys: &mut Keys<'_>, rounds: usize) -> Self {
        let about = "Stop at the first row that meets all of these; accuracies from below";
        let target = keys.optional("target", about, Levels(Number::Any)).unwrap_or_default();
        let about = "Stop at the first row that has spent any of these running totals";
        let budget = keys.optional("budget", about, Levels(Number::Positive)).unwrap_or_default();
        let about = "The rounds from one row to the next; by default about 200 rows; 0 for the first and last";
        let every =
            keys.or("every", about, Count(0, MAX_ROUNDS), Self::default_every(rounds)) as u64;
        let is_fine = !keys.has("every") && target.len() + budget.len() > 0;
        let about = "Add early rows to keep gaps within this share of the rounds so far; \
                     by default 0.02 with a target or budget and no `every`, else 0 for none";
        let default = if is_fine { DEFAULT_RESOLUTION } else { 0.0 };
        let resolution = keys.or("resolution", about, Number::Between(0.0, 1.0), default);
        let about = "The least gap between those early rows, rounded up to a power of two; \
                     by default 1, or more where rows are costly";
        let least_gap = keys.optional("least_gap", about, Count(1, MAX_ROUNDS)).unwrap_or(1);
        Self { every, resolution, least_gap: least_gap.next_power_of_two() as u64, target, budget }
    }

    fn default_every(rounds: usize) -> usize {
        rounds.div_ceil(DEFAULT_ROWS).max(1)
    }

    /// Refuses a target or a budget on a column that this run does not have.
    pub(crate) fn check_columns(&self, measures: &[&str]) -> Result<(), InputError> {
        // Measured time would make the last round depend on the machine.
        let totals: Vec<_> = TOTALS.into_iter().filter(|&total| total != "wall_seconds").collect();
        check_names("target", &self.target, measures)?;
        check_names("budget", &self.budget, &totals)?;
        for (name, level) in &self.target {
            let is_distance = name.ends_with("_sq") || name.ends_with("_error");
            let refuse = |reason| Err(InputError::key(format!("measure.target.{name}"), reason));
            if is_better_when_higher(name) && *level > 1.0 {
                return refuse("is a share, from 0 to 1");
            } else if is_distance && *level < 0.0 {
                return refuse("is a squared distance, and never below 0");
            }
        }
        Ok(())
    }

    /// The first round at or after `round` that gets a row, wherever the run ends.
    pub fn row_at_or_after(&self, round: u64) -> u64 {
        let every = if self.every == 0 { u64::MAX } else { self.every };
        let ladder = Ladder { share: self.resolution, least: self.least_gap };
        let rung = Some(ladder.at_or_after(round))
            .filter(|&rung| self.resolution > 0.0 && ladder.gap(rung) < every);
        round.next_multiple_of(every).min(rung.unwrap_or(u64::MAX))
    }

    /// Whether there is a target and `row` meets it.
    pub fn is_reached(&self, row: &Row) -> bool {
        let is_met = |(name, level): &(String, f64)| {
            row.get(name).is_some_and(|value| {
                if is_better_when_higher(name) { value >= *level } else { value <= *level }
            })
        };
        !self.target.is_empty() && self.target.iter().all(is_met)
    }

    /// The first budget that `row` has spent.
    pub fn spent(&self, row: &Row) -> Option<&str> {
        let is_spent =
            |(name, level): &&(String, f64)| row.get(name).is_some_and(|total| total >= *level);
        self.budget.iter().find(is_spent).map(|(name, _)| name.as_str())
    }
}

/// Refuses the first of the `levels` under `key` that is for none of the `columns`.
fn check_names(key: &str, levels: &[(String, f64)], columns: &[&str]) -> Result<(), InputError> {
    let Some((name, _)) = levels.iter().find(|(name, _)| !columns.contains(&name.as_str())) else {
        return Ok(());
    };
    let mut reason = format!("is not among this run's {}", columns.join(", "));
    if let Some(meant) = nearest(name, columns.iter().copied()) {
        reason += &format!("; did you mean `{meant}`?");
    }
    Err(InputError::key(format!("measure.{key}.{name}"), reason))
}

impl Scenario {
    /// Settles the rounds from one row to the next.
    pub(crate) fn settle_every(&mut self, every: usize) {
        self.measure.every = every as u64;
        self.settle("measure.every", Count(0, MAX_ROUNDS), &every);
    }

    /// Takes the number of rounds from a method that plans it.
    pub(crate) fn plan_rounds(&mut self, rounds: u64) {
        self.rounds = rounds;
        if !self.draft.has("measure.every") {
            self.settle_every(MeasureSettings::default_every(rounds as usize));
        }
    }

    /// Spaces the default rows so that they take under a fifth of the run, when one costs as much
    /// as `row_cost` rounds.
    pub(crate) fn thin_rows(&mut self, row_cost: f64) {
        let least = (ROUNDS_PER_ROW_COST * row_cost).ceil() as usize;
        if least <= 1 || self.draft.has("measure.every") {
            return;
        }
        self.settle_every(least.clamp(self.measure.every as usize, MAX_ROUNDS));
        let is_chosen = self.draft.has("measure.resolution") || self.draft.has("measure.least_gap");
        if self.measure.resolution > 0.0 && !is_chosen {
            let gap = least.min(MAX_ROUNDS / 2).next_power_of_two();
            self.measure.least_gap = gap as u64;
            self.settle("measure.least_gap", Count(1, MAX_ROUNDS), &gap);
        }
    }
}

/// A table of columns and numbers.
struct Levels(Number);

impl Form for Levels {
    type Value = Vec<(String, f64)>;

    fn parse(&self, setting: &Setting) -> Option<Self::Value> {
        let Body::Table(entries) = &setting.body else { return None };
        entries.iter().map(|(name, level)| Some((name.clone(), self.0.parse(level)?))).collect()
    }

    fn write(&self, value: &Self::Value) -> toml::Value {
        toml::Value::Table(
            value.iter().map(|(name, level)| (name.clone(), (*level).into())).collect(),
        )
    }

    fn accepts(&self, _: Option<&Setting>) -> String {
        format!("a table of columns, each with {}, as in {{ name = 1e-9 }}", self.0.accepts(None))
    }

    fn schema(&self) -> serde_json::Value {
        json!({ "type": "object", "additionalProperties": self.0.schema() })
    }

    fn placeholder(&self) -> Self::Value {
        Vec::new()
    }
}
