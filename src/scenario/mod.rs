//! From TOML to validated settings.

mod algorithm;
mod combination;
mod draft;
mod graph;
mod measure;
mod output;
mod privacy;
mod problem;
mod registry;
mod schema;
mod shipped;
mod sweep;
mod theory;

use std::path::PathBuf;

use crate::data::DataSettings;
use crate::engine::EngineKind;
use crate::input::Keys;
use crate::input::form::{Count, Form, SEED};
use crate::network::{Links, NetworkSettings, Synchrony};
use crate::privacy::PrivacySettings;

pub use algorithm::{AlgorithmSettings, StepSize};
pub use draft::Draft;
pub use measure::MeasureSettings;
pub use output::OutputSettings;
pub use problem::ProblemSettings;
pub use registry::Registry;
pub use shipped::{SHIPPED, Shipped};
pub use sweep::Varied;
pub use theory::TheorySettings;

const MAX_ROUNDS: usize = 1_000_000_000_000;
const MAX_WORKERS: usize = 4096;

/// The settings of one run, each checked on its own. [`Plan`](crate::run::Plan) checks them together.
#[derive(Clone)]
pub struct Scenario {
    /// What it was read from.
    pub draft: Draft,
    /// Every setting, with its default where it was left out.
    pub resolved: toml::Table,
    /// The files that it names, by dotted key.
    pub files: Vec<(String, PathBuf)>,
    /// The seed of every stream that no table pins.
    pub seed: u64,
    /// The most rounds to run.
    pub rounds: u64,
    /// `None` leaves the engine to the size of the graph.
    pub engine: Option<EngineKind>,
    /// The threads of `pool`. By default, as many cores as the work can keep busy.
    pub workers: Option<usize>,
    /// How a round ends.
    pub sync: Synchrony,
    /// `[network]`.
    pub network: NetworkSettings,
    /// `[links]`.
    pub links: Links,
    /// `[problem]`.
    pub problem: ProblemSettings,
    /// `[data]`, if the problem uses it.
    pub data: Option<DataSettings>,
    /// `[algorithm]`.
    pub algorithm: AlgorithmSettings,
    /// `[privacy]`, if it is there.
    pub privacy: Option<PrivacySettings>,
    /// `[theory]`.
    pub theory: TheorySettings,
    /// `[measure]`.
    pub measure: MeasureSettings,
    /// `[output]`.
    pub output: OutputSettings,
}

impl Scenario {
    /// `None` only after a fault in the keys.
    fn read(keys: &mut Keys<'_>, draft: &Draft, registry: &Registry) -> Option<Self> {
        let seed = keys.or("seed", "The seed of every random choice", SEED, 0) as u64;
        let rounds = keys.optional("rounds", "The most rounds to run", Count(0, MAX_ROUNDS));
        let about = "Who steps the agents; auto takes threads up to 1,024 agents and 50,000 edges";
        let engine = keys.or("engine", about, EngineKind::NAMES, None);
        let workers =
            keys.optional("workers", "The threads of the pool engine", Count(1, MAX_WORKERS));
        let sync = keys.or("sync", "How a round ends", Synchrony::NAMES, Synchrony::Barrier);
        let network = keys.table("network", "The graph and its weights", |keys| {
            NetworkSettings::read_sized(keys, draft.has_sites())
        });
        let links = keys.table("links", "The modelled clock, and faults", Links::read);
        let problem = keys.required_kind("problem", "What the agents solve", &registry.problems);
        let mut data = if problem.as_ref().is_none_or(|problem| problem.kind.uses_data()) {
            Some(keys.table("data", "The records and who gets them", DataSettings::read))
        } else {
            keys.unused("data", "is not used by this kind of problem");
            None
        };
        let algorithm = keys.required_kind("algorithm", "What the agents run", &registry.methods);
        if rounds.is_none()
            && algorithm.as_ref().is_none_or(|algorithm| !algorithm.method.plans_rounds())
        {
            keys.missing("rounds", Count(0, MAX_ROUNDS).accepts(None));
        }
        let rounds = rounds.unwrap_or(0);
        let about = "Differential privacy for each agent's records";
        let privacy = keys.optional_table("privacy", about, PrivacySettings::read);
        if let Some(DataSettings { source, .. }) = &mut data {
            source.regresses = problem.as_ref().is_some_and(|problem| problem.kind.regresses());
            source.is_secret = privacy.is_some_and(|privacy| privacy.is_guarantee(true));
        }
        let theory = keys.table("theory", "The analysis of DGTA and DSGTA", TheorySettings::read);
        let about = "When to measure and when to stop";
        let measure = keys.table("measure", about, |keys| MeasureSettings::read(keys, rounds));
        let output = keys.table("output", "What to save", OutputSettings::read);
        for key in ["sweep", "variant"] {
            keys.unused(key, "makes many runs, and belongs at the top of a study's scenario");
        }
        Some(Self {
            draft: draft.clone(),
            resolved: toml::Table::new(),
            files: Vec::new(),
            seed,
            rounds: rounds as u64,
            engine,
            workers,
            sync,
            network,
            links,
            problem: problem?,
            data,
            algorithm: algorithm?,
            privacy,
            theory,
            measure,
            output,
        })
    }

    /// Notes the value that a dotted key was found to have.
    pub(crate) fn settle<F: Form>(&mut self, key: &str, form: F, value: &F::Value) {
        let (table, key) = match key.split_once('.') {
            Some((table, key)) => {
                (self.resolved.get_mut(table).and_then(toml::Value::as_table_mut), key)
            }
            None => (Some(&mut self.resolved), key),
        };
        if let Some(table) = table {
            table.insert(key.into(), form.write(value));
        }
    }
}
