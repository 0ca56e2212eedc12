//! Many runs side by side: sweeps, comparisons and tuning. A single run is a study of one.

mod folders;
mod schedule;
mod tune;

use std::path::Path;

use indexmap::IndexSet;
use parking_lot::Mutex;

use crate::engine::EngineKind;
use crate::input::InputError;
use crate::report::{Folder, StudyIndex, Summary};
use crate::run::{self, FileCache, Manifest, Plan, RunError, Watcher, cores};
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
        let mut study = Self::empty(
            draft,
            runs[0].0.contains_key("engine") || runs[0].0.contains_key("workers"),
        );
        runs.into_iter().try_for_each(|(varied, draft)| study.add(varied, &draft, registry))?;
        Ok(study)
    }

    /// Every run of a scenario on each of `graphs`: names of topologies, or files.
    pub fn compare(
        draft: &Draft,
        graphs: &[String],
        registry: &Registry,
    ) -> Result<Self, InputError> {
        let mut distinct = IndexSet::new();
        if let Some(twice) = graphs.iter().find(|graph| !distinct.insert(*graph)) {
            return Err(InputError::on_command_line(format!("`--topologies` lists {twice} twice")));
        }
        let mut study = Self::empty(draft, true);
        for (varied, draft) in draft.without_swept_graphs().expand()? {
            let first = study.cases.len();
            for graph in graphs {
                let topology = [("network.topology".into(), graph.clone())];
                study.add(
                    topology.into_iter().chain(varied.clone()).collect(),
                    &draft.on_graph(graph)?,
                    registry,
                )?;
                let (agents, others) =
                    (study.cases[first].agents, study.cases[study.cases.len() - 1].agents);
                if varied
                    .get("network.agents")
                    .is_some_and(|swept| swept.parse() != Ok(others as f64))
                {
                    let reason = format!("is swept, but {graph} has {others} agents of its own");
                    return Err(draft.locate(InputError::key("network.agents", reason)));
                } else if agents != others {
                    return Err(InputError::on_command_line(format!(
                        "{} has {agents} agents and {graph} has {others}, so they would solve different problems; \
                         `--set network.agents=N` sizes the named topologies",
                        graphs[0]
                    )));
                }
            }
        }
        Ok(study)
    }

    fn empty(draft: &Draft, compares_latencies: bool) -> Self {
        let name = draft.name.clone();
        Self {
            name,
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
        let plan = (draft
            .resolve(registry)
            .and_then(|scenario| Plan::sharing(scenario, &self.cache, cores())))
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
        let marker = if self.is_single() { Manifest::NAME } else { StudyIndex::NAME };
        if let Some(out) =
            out.filter(|out| resume && !self.is_single() && out.join(Manifest::NAME).exists())
        {
            let message = "this folder holds a single run, and the scenario is a study; to be able to add seeds later, \
                           start with `[sweep]` and `seed = [0]`";
            return Err(InputError::in_file(out, message).into());
        }
        Ok(out.map_or_else(
            || Folder::fresh(&self.name),
            |out| Folder::claim(out, resume.then_some(marker)),
        )?)
    }

    fn plan(&self, case: &Case, cores: usize) -> Result<Plan, InputError> {
        let build = || Plan::sharing(case.scenario.clone(), &self.cache, cores);
        let built = self.only.lock().take();
        built.map_or_else(build, Ok)
    }

    /// Makes a case ready to run in `folder`: continues what is there, and tunes if it must.
    fn prepare(
        &self,
        case: &Case,
        folder: &Folder,
        cores: usize,
        watcher: &dyn Watcher,
    ) -> Result<Prepared, RunError> {
        let (mut plan, folder) = (self.plan(case, cores)?, folder.path());
        if let Some(manifest) = Manifest::read(folder)? {
            manifest.admit(&mut plan, folder)?;
        }
        if plan.scenario.algorithm.needs_tuning() {
            let on_pool = Scenario { engine: Some(EngineKind::Pool), ..case.scenario.clone() };
            let is_slow = case.engine == EngineKind::Threads;
            let quick = is_slow.then(|| Plan::sharing(on_pool, &self.cache, cores)).transpose()?;
            match tune(quick.as_ref().unwrap_or(&plan), watcher) {
                Ok(Some(tuning)) => plan.adopt(tuning),
                Ok(None) => return Ok(Prepared::Over(None)),
                Err(error) => {
                    return Ok(Prepared::Over(Some(
                        run::record_failure(&plan, folder, &error)?.into(),
                    )));
                }
            }
            Manifest::write(&plan, None, folder)?;
        }
        Ok(Prepared::Ready(plan.into()))
    }

    /// Runs one case into `folder`. `None` if it was interrupted while it was still tuning.
    fn run(
        &self,
        case: &Case,
        folder: &Folder,
        cores: usize,
        watcher: &dyn Watcher,
    ) -> Result<Option<Summary>, RunError> {
        let summary = match self.prepare(case, folder, cores, watcher)? {
            Prepared::Ready(mut plan) => Some(run::execute(&mut plan, folder, watcher)?),
            Prepared::Over(summary) => summary.map(|summary| *summary),
        };
        watcher.ended();
        Ok(summary)
    }
}

enum Prepared {
    Ready(Box<Plan>),
    /// Tuning failed, with this summary, or was interrupted.
    Over(Option<Box<Summary>>),
}
