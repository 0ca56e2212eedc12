//! From TOML to validated settings.

mod algorithm;
mod combination;
mod draft;
mod graph;
mod measure;
mod privacy;
mod registry;
mod shipped;
mod sweep;
mod theory;

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;

use crate::data::DataSettings;
use crate::engine::EngineKind;
use crate::input::form::{Count, Flag, Form, SEED};
use crate::input::units::DURATION;
use crate::input::{Keys, Place, Setting};
use crate::network::{Links, NetworkSettings, Synchrony};
use crate::privacy::PrivacySettings;
use crate::problem::ProblemKind;

pub use algorithm::{AlgorithmSettings, StepSize};
pub use draft::Draft;
pub use measure::MeasureSettings;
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

/// The settings of `[problem]`.
#[derive(Clone)]
pub struct ProblemSettings {
    /// The kind, with its own keys.
    pub kind: Arc<dyn ProblemKind>,
    /// The seed of the instance, if it is pinned.
    pub seed: Option<u64>,
}

impl ProblemSettings {
    fn read<P: ProblemKind>(keys: &mut Keys<'_>) -> Self {
        let kind = Arc::new(P::read(keys));
        let seed =
            keys.optional("seed", "The seed of the instance; by default the scenario's", SEED);
        Self { kind, seed: seed.map(|seed| seed as u64) }
    }
}

/// The settings of `[output]`.
#[derive(Debug, Clone)]
pub struct OutputSettings {
    /// Whether `final.npz` holds each agent's y.
    pub y: bool,
    /// The seconds between checkpoints. By default they follow from what one costs.
    pub checkpoint_every: Option<f64>,
    /// Whether to write `report.html` and its figures.
    pub report: bool,
}

impl OutputSettings {
    fn read(keys: &mut Keys<'_>) -> Self {
        let about = "The time between checkpoints; by default 2 s, or 200 times what one takes";
        Self {
            y: keys.or("y", "Put each agent's y in final.npz", Flag, false),
            checkpoint_every: keys.optional("checkpoint_every", about, DURATION),
            report: keys.or("report", "Write report.html and its figures", Flag, true),
        }
    }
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

    /// The JSON Schema of a scenario file, for editors.
    pub fn schema(registry: &Registry) -> serde_json::Value {
        let blank = Draft::new(String::new(), Setting::empty_table(Place::Unknown));
        let mut schema = Keys::schema(|keys| Self::read(keys, &blank, registry));
        schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
        schema["title"] = json!("saddlestep scenario");
        schema["properties"]["sweep"] = json!({
            "description": "Lists of values by dotted key; every combination is run",
            "type": "object",
            "additionalProperties": { "type": ["array", "object"], "minItems": 1 },
        });
        let mut variant = schema["properties"].clone();
        variant["name"] =
            json!({ "type": "string", "description": "Its label in tables and figures" });
        schema["properties"]["variant"] = json!({
            "description": "Named runs, each crossed with the sweep; a table here replaces the scenario's",
            "type": "array",
            "items": { "type": "object", "properties": variant, "required": ["name"] },
        });
        schema
    }

    /// Takes the number of rounds from a method that plans it.
    pub fn plan_rounds(&mut self, rounds: u64) {
        self.rounds = rounds;
        if !self.draft.has("measure.every") {
            let every = MeasureSettings::default_every(rounds as usize);
            self.measure.every = every as u64;
            self.settle("measure.every", Count(every, every), &every);
        }
    }

    /// Notes the value that a dotted key was found to have.
    pub fn settle<F: Form>(&mut self, key: &str, form: F, value: &F::Value) {
        let (table, key) = match key.split_once('.') {
            Some((table, key)) => {
                (self.resolved.get_mut(table).and_then(toml::Value::as_table_mut), key)
            }
            None => (Some(&mut self.resolved), key),
        };
        table.map(|table| table.insert(key.into(), form.write(value)));
    }
}
