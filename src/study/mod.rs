//! Many runs side by side: sweeps, comparisons and tuning. A single run is a study of one.

mod compare;
mod folders;
mod launch;
mod schedule;
mod tune;

use std::path::Path;

use indexmap::IndexSet;
use parking_lot::Mutex;

use crate::engine::EngineKind;
use crate::input::InputError;
use crate::report::{Folder, StudyIndex};
use crate::run::{FileCache, Manifest, Plan, RunError, cores};
use crate::scenario::{Draft, Registry, Scenario, Varied};

pub use tune::tune;

/// One run of a study, checked but not yet run.
pub struct Case {
    /// The keys that vary over the study, and their values here.
    pub varied: Varied,
    /// Its settings, with the engine and the number of agents settled.
    pub scenario: Scenario,
    /// About how many bytes it will take.
    pub memory: u64,
    agents: usize,
    engine: EngineKind,
}

impl Case {
    /// Its varied values, as in `ring, seed = 2`.
    pub fn label(&self) -> String {
        label(&self.varied)
    }
}

/// Keys keep their whole names, as the scenario has them; the report shortens its own.
fn label(varied: &Varied) -> String {
    let part = |(key, value): (&String, &String)| match key.as_str() {
        "variant" | "network.topology" | "algorithm.kind" => value.clone(),
        _ => format!("{key} = {value}"),
    };
    varied.iter().filter(|(_, value)| !value.is_empty()).map(part).collect::<Vec<_>>().join(", ")
}

/// Runs that have all been checked.
pub struct Study {
    name: String,
    cases: Vec<Case>,
    /// What was read, each line once.
    inputs: IndexSet<String>,
    /// Whether the study sets measured times side by side.
    compares_latencies: bool,
    cache: FileCache,
    /// The plan of the only run, which need not be built again.
    only: Mutex<Option<Plan>>,
}

impl Study {
    /// Every run of a scenario: its variants crossed with its sweep.
    pub fn new(draft: &Draft, registry: &Registry) -> Result<Self, InputError> {
        let runs = draft.expand()?;
        let varies = |key: &str| runs[0].0.contains_key(key);
        let mut study = Self::empty(draft, varies("engine") || varies("workers"));
        runs.into_iter().try_for_each(|(varied, draft)| study.add(varied, &draft, registry))?;
        Ok(study)
    }

    fn empty(draft: &Draft, compares_latencies: bool) -> Self {
        Self {
            name: draft.name.clone(),
            cases: Vec::new(),
            inputs: IndexSet::new(),
            compares_latencies,
            cache: FileCache::default(),
            only: Mutex::default(),
        }
    }

    fn add(
        &mut self,
        varied: Varied,
        draft: &Draft,
        registry: &Registry,
    ) -> Result<(), InputError> {
        let plan = draft
            .resolve(registry)
            .and_then(|scenario| Plan::sharing(scenario, &self.cache, cores()))
            .map_err(|error| error.in_run(label(&varied)))?;
        let (agents, engine) = (plan.network.graph().agents(), plan.layout.kind());
        let (scenario, memory, is_only) = (plan.scenario.clone(), plan.memory, varied.is_empty());
        self.inputs.extend(plan.inputs.iter().cloned());
        self.cases.push(Case { varied, scenario, memory, agents, engine });
        *self.only.get_mut() = is_only.then_some(plan);
        Ok(())
    }

    /// The runs.
    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    /// A line on each graph and data set.
    pub fn inputs(&self) -> impl Iterator<Item = &String> {
        self.inputs.iter()
    }

    /// Whether it is one run with nothing varied, whose results go straight into the folder.
    pub fn is_single(&self) -> bool {
        matches!(&self.cases[..], [only] if only.varied.is_empty())
    }

    /// The folder for its results: `out`, or else a new one. Only to `resume` may it hold any.
    pub fn claim(&self, out: Option<&Path>, resume: bool) -> Result<Folder, RunError> {
        let Some(out) = out else { return Ok(Folder::fresh(&self.name)?) };
        if resume && !self.is_single() && out.join(Manifest::NAME).exists() {
            let message = "this folder holds a single run, and the scenario is a study; to be able \
                           to add seeds later, start with `[sweep]` and `seed = [0]`";
            return Err(InputError::in_file(out, message).into());
        }
        let marker = if self.is_single() { Manifest::NAME } else { StudyIndex::NAME };
        Ok(Folder::claim(out, resume.then_some(marker))?)
    }
}
