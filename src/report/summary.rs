//! `summary.json`: how a run ended and what it cost.

use hdrhistogram::Histogram;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::format;
use crate::engine::{Latencies, Latency, Traffic};
use crate::measure::{Row, TOTALS};
use crate::network::Account;
use crate::privacy::Statement;
use crate::problem::Constants;

/// How a run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It ran all its rounds, or spent its budget.
    Finished,
    /// It met its target.
    Converged,
    /// Its values blew up.
    Diverged,
    /// It was asked to stop.
    Interrupted,
    /// An agent panicked, or the system refused a thread.
    Failed,
}

impl Status {
    /// Its name in result files.
    pub fn name(self) -> &'static str {
        ["finished", "converged", "diverged", "interrupted", "failed"][self as usize]
    }
}

/// The outline of one histogram, in seconds. Without samples, all are 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Percentiles {
    pub count: u64,
    pub p50: f64,
    pub p90: f64,
    pub p99: f64,
    pub max: f64,
}

impl Percentiles {
    /// What tables call its [`points`](Self::points).
    pub(super) const NAMES: [&str; 4] = ["p50", "p90", "p99", "max"];

    pub(super) fn points(self) -> [f64; 4] {
        [self.p50, self.p90, self.p99, self.max]
    }

    /// The outline of each histogram, by name.
    pub fn of(latencies: &Latencies) -> IndexMap<String, Self> {
        let outline = |histogram: &Histogram<u64>| {
            let at = |quantile| histogram.value_at_quantile(quantile) as f64 / 1e9;
            Self { count: histogram.len(), p50: at(0.5), p90: at(0.9), p99: at(0.99), max: at(1.0) }
        };
        Latency::ALL
            .into_iter()
            .map(|latency| (latency.name().into(), outline(&latencies[latency])))
            .collect()
    }
}

/// What tuning chose, and what it cost. None of this cost is in the run's own totals.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    /// The step size in x, if it was tuned.
    pub eta_x: Option<f64>,
    /// The step size in y, if it was tuned.
    pub eta_y: Option<f64>,
    /// What it minimized.
    pub goal: String,
    /// The `rounds` that the choice is best for, unless a trial met its goal sooner.
    pub horizon: Option<u64>,
    /// Whether any trial ended without diverging.
    pub is_stable: bool,
    /// The seed of the trials' mini-batches, which no scenario can have.
    pub seed: u64,
    /// The trial runs.
    pub trials: u64,
    /// Their rounds in all.
    pub rounds: u64,
    /// The time they took.
    pub seconds: f64,
}

/// The contents of `summary.json`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The version of the result files' format.
    pub format: u32,
    /// For a private run, the warning that this file is not covered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_private: Option<String>,
    /// The version of saddlestep.
    pub version: String,
    /// How it ended.
    pub status: Status,
    /// Why, if the status does not say it all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The engine's name.
    pub engine: String,
    /// The threads that stepped agents; under `mpi`, one in each rank.
    pub threads: usize,
    /// The cores of the machine that the process could use.
    pub cores: usize,
    /// The rounds run.
    pub rounds: u64,
    /// The agents.
    pub agents: usize,
    /// `undirected`, `directed`, `changing` or `server`.
    #[serde(default)]
    pub graph: String,
    /// The edges in use in one exchange without faults. Where they have directions, each counts.
    pub edges: usize,
    /// `1 − ‖W − 11ᵀ/n‖₂`, unless its computation did not converge or the graph has no one W.
    pub spectral_gap: Option<f64>,
    /// The messages sent.
    pub messages: u64,
    /// The size of their payloads.
    pub bytes: u64,
    /// Under `mpi`, what really went from rank to rank during rounds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub between_ranks: Option<Traffic>,
    /// The modelled time.
    pub model_seconds: f64,
    /// Where it went.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<Account>,
    /// The speed of the round loop alone, if any round ran.
    pub rounds_per_second: Option<f64>,
    /// The target, by column; empty without one.
    pub target: IndexMap<String, f64>,
    /// The budget, by running total; empty without one.
    pub budget: IndexMap<String, f64>,
    /// The last row of `metrics.csv`.
    #[serde(rename = "final")]
    pub last: Row,
    /// The records that the measures rest on, where they may be a sample.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub measured_on: Option<String>,
    /// The problem's curvature, where known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub constants: Option<Constants>,
    /// The privacy statement, if there was noise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub privacy: Option<Statement>,
    /// The search for step sizes, if there was one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tuning: Option<Tuning>,
    /// The measured times, by [`Latency::name`].
    pub latency: IndexMap<String, Percentiles>,
    /// What the run warned of.
    pub warnings: Vec<String>,
    /// What to keep in mind when setting its costs beside another run's.
    pub cautions: Vec<String>,
}

impl Summary {
    /// Its name in a run's folder. It is written last, so a folder that has it is complete.
    pub const NAME: &str = "summary.json";

    /// The outline of one histogram, if it has samples.
    pub fn percentiles(&self, latency: Latency) -> Option<Percentiles> {
        self.latency.get(latency.name()).copied().filter(|outline| outline.count > 0)
    }

    /// How it ended, in a line.
    pub(super) fn headline(&self) -> String {
        let rounds = format::count(self.rounds);
        let target = format::target(&self.target);
        match self.status {
            Status::Converged => format!("Converged after {rounds} rounds: {target}"),
            Status::Finished if target.is_empty() => format!("Finished {rounds} rounds"),
            Status::Finished => format!("Finished {rounds} rounds and missed the target, {target}"),
            Status::Diverged => format!("Diverged by round {rounds}"),
            Status::Interrupted => {
                format!("Interrupted after {rounds} rounds; `--resume` continues")
            }
            Status::Failed => format!("Failed; the last row is of round {rounds}"),
        }
    }

    /// The columns of its rows, other than the round and the running totals.
    pub(super) fn measures(&self) -> impl Iterator<Item = &str> {
        let columns = self.last.0.keys().map(|column| &**column);
        columns.filter(|column| *column != "round" && !TOTALS.contains(column))
    }

    /// A caution, if its threads outnumbered the cores.
    pub(super) fn crowding(&self) -> Option<String> {
        let Self { threads, cores, .. } = self;
        (threads > cores && self.between_ranks.is_none()).then(|| {
            format!("{threads} threads shared {cores} cores, so measured waits mostly show the OS scheduler.")
        })
    }
}
