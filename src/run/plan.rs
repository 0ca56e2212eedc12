//! A scenario with its graph, data and problem built and checked against each other.

use std::sync::Arc;

use super::FileCache;
use super::manifest::{Identity, identity};
use crate::algorithm::{Mixing, Needs, Setup};
use crate::data::DataSettings;
use crate::engine::{AnyMethod, EngineKind, Layout, MAX_THREADS};
use crate::input::InputError;
use crate::input::form::{Count, Number};
use crate::input::memory::{self, cores};
use crate::math::spread;
use crate::measure::{self, Guarantee};
use crate::network::{Deployment, Network, Schedule};
use crate::privacy::Statement;
use crate::problem::{Context, Problem};
use crate::report::Tuning;
use crate::scenario::Scenario;

/// The vectors of x's length that an agent has: its method's, about three, and two messages.
const VECTORS_PER_AGENT: u64 = 5;
const AGENT_OVERHEAD: u64 = 512;
/// The touched part of a thread's stack, and its buffers.
const THREAD_OVERHEAD: u64 = 24 << 10;
const CHANNEL_OVERHEAD: u64 = 768;
const SOURCE_OVERHEAD: u64 = 32;

/// All that a run needs. Once there is a plan, the input is known to be good.
pub struct Plan {
    /// The settings, with the engine and the number of agents settled.
    pub scenario: Scenario,
    /// The graph and its weights.
    pub network: Arc<Network>,
    /// The same with its faults and the costs of its links.
    pub deployment: Deployment,
    /// What stands in for plain mixing, if anything does.
    pub mixing: Option<Mixing>,
    /// The instance.
    pub problem: Box<dyn Problem>,
    /// The method, prepared for this run.
    pub method: Arc<dyn AnyMethod>,
    /// What its agents send.
    pub schedule: Arc<Schedule>,
    /// The blocks and threads.
    pub layout: Layout,
    /// The names of the measures.
    pub columns: Vec<&'static str>,
    /// A line on the graph, and one on the data if there is any.
    pub inputs: Vec<String>,
    /// About how many bytes the run will take.
    pub memory: u64,
    /// Its privacy, if there is noise.
    pub statement: Option<Statement>,
    pub(super) guarantee: Option<Guarantee>,
    pub(super) tuning: Option<Tuning>,
    pub(super) identity: Identity,
    /// Whether set-up and measures are worth spreading over the cores.
    pub(super) is_spread: bool,
}

impl Plan {
    /// Builds and checks what the scenario describes.
    pub fn new(scenario: Scenario) -> Result<Self, InputError> {
        Self::sharing(scenario, &FileCache::default(), cores())
    }

    /// As [`new`](Self::new), for a run that shares its files with others and has `cores` to itself.
    pub fn sharing(
        scenario: Scenario,
        cache: &FileCache,
        cores: usize,
    ) -> Result<Self, InputError> {
        let draft = scenario.draft.clone();
        Self::build(scenario, cache, cores).map_err(|error| draft.locate(error))
    }

    fn build(mut scenario: Scenario, cache: &FileCache, cores: usize) -> Result<Self, InputError> {
        scenario.check_privacy()?;
        // A large graph takes seconds to build, so what cannot fit on it is refused first.
        let given = scenario.resolved.get("network").and_then(|it| it.get("agents")?.as_integer());
        if let Some(agents) = given {
            let problem = scenario.problem.kind.least_bytes(agents as usize);
            memory::check("the run", problem.saturating_add(agents as u64 * AGENT_OVERHEAD))?;
        }
        let has_server = scenario.algorithm.method.needs() == Needs::Server;
        let Scenario { network, links, sync, seed, .. } = &scenario;
        let deployment = Deployment::new(network, links, *sync, has_server, *seed)?;
        let network = deployment.network().clone();
        scenario.check_combination(&network)?;
        let (agents, edges) = (network.graph().agents(), network.graph().edges());
        let engine = scenario.engine.unwrap_or(EngineKind::for_size(agents, edges));
        if engine == EngineKind::Threads && agents > MAX_THREADS {
            let reason = format!(
                "\"threads\" takes at most {MAX_THREADS} agents, not {agents}; use `--engine pool`"
            );
            return Err(InputError::key("engine", reason));
        }
        scenario.settle("engine", EngineKind::NAMES, &Some(engine));
        if !scenario.draft.has("network.agents") {
            scenario.settle("network.agents", Count(agents, agents), &agents);
        }

        let dataset =
            scenario.data.as_ref().map(|settings| cache.dataset(&settings.source)).transpose()?;
        let shards = (scenario.data.as_ref().zip(dataset.as_ref()))
            .map(|(settings, dataset)| settings.deal(dataset, agents, scenario.seed))
            .transpose()?;
        let context = Context {
            agents,
            seed: scenario.problem.seed.unwrap_or(scenario.seed),
            shards: shards.as_ref(),
        };
        let problem = spread(cores > 1, || scenario.problem.kind.build(&context))?;
        let rounds = scenario
            .resolved
            .get("rounds")
            .and_then(toml::Value::as_integer)
            .map(|rounds| rounds as u64);
        scenario.algorithm.check_sharing(&*problem, agents)?;
        let is_constrained = problem.convex().is_some_and(|convex| convex.needs_ball);
        if is_constrained && !scenario.algorithm.method.is_on_ball() {
            let reason = "does not keep x in a ball, which \"linear\", `problem.norm` and `problem.radius` call for";
            return Err(InputError::key("algorithm.kind", reason));
        }
        let most = (0..agents).filter_map(|agent| problem.records(agent)).max().unwrap_or(1);
        let privacy =
            scenario.privacy.map(|privacy| privacy.resolve(most, shards.is_some(), scenario.seed));
        let (method, mut schedule) = scenario.algorithm.method.prepared(&Setup {
            network: &network,
            problem: &*problem,
            rounds,
            batch: scenario.algorithm.batch,
            seed: scenario.seed,
            is_iid: scenario.data.as_ref().is_none_or(DataSettings::is_iid),
            privacy,
        })?;
        let mixing = Mixing::plan(&scenario.network, &network, &mut schedule)?;
        let statement =
            privacy.map(|privacy| Statement::new(privacy, method.planned_noise(), most));
        let statement = statement.transpose()?.flatten();
        statement.iter().for_each(|it| scenario.settle("privacy.delta", Number::Any, &it.delta));
        schedule.rounds.inspect(|&planned| scenario.plan_rounds(planned));
        let guarantee = spread(cores > 1, || scenario.apply_theory(&*problem, &network))?;
        let mut columns = measure::columns(&*problem, scenario.algorithm.method.tracks());
        columns.extend(guarantee.iter().flat_map(|_| Guarantee::COLUMNS));
        scenario.measure.check_columns(&columns)?;
        scenario.thin_rows(problem.row_cost(scenario.algorithm.batch));

        let vector_bytes =
            (problem.precision().padded(problem.dim()) * problem.precision().bytes()) as u64;
        let own_bytes =
            |agent| problem.bytes(agent, scenario.algorithm.batch.filter(|_| privacy.is_none()));
        let sampler_bytes =
            4 * scenario.algorithm.batch.filter(|_| shards.is_some()).unwrap_or(0) as u64;
        let common_bytes = VECTORS_PER_AGENT * vector_bytes
            + sampler_bytes
            + method.agent_bytes()
            + mixing.as_ref().map_or(0, Mixing::agent_bytes)
            + AGENT_OVERHEAD;
        let sizes: Vec<u64> =
            (0..agents).map(|agent| own_bytes(agent).unwrap_or(0) + common_bytes).collect();
        let state_bytes = sizes.iter().fold(0u64, |sum, &size| sum.saturating_add(size));
        let engine_bytes = match engine {
            EngineKind::Threads => {
                agents as u64 * THREAD_OVERHEAD + 2 * edges as u64 * CHANNEL_OVERHEAD
            }
            EngineKind::Pool => 0,
        };
        let graph_bytes = (agents + 2 * edges) as u64 * SOURCE_OVERHEAD;
        let data_bytes = dataset.map_or(0, |dataset| dataset.bytes() as u64);
        let memory = state_bytes.saturating_add(engine_bytes + graph_bytes + data_bytes);
        memory::check("the run", memory)?;

        // A problem that does not give its size may be slow at any size.
        let useful =
            if own_bytes(0).is_some() { Layout::useful_workers(state_bytes) } else { usize::MAX };
        let workers = scenario.workers.unwrap_or(cores.min(useful));
        let threads = if engine == EngineKind::Threads { agents } else { workers.min(agents) };
        memory::check_threads(threads, memory)?;
        Ok(Self {
            layout: match engine {
                EngineKind::Threads => Layout::threads(network.graph()),
                EngineKind::Pool => Layout::pool(network.graph(), &sizes, workers),
            },
            inputs: [network.describe()]
                .into_iter()
                .chain(shards.map(|shards| shards.describe()))
                .chain(problem.measured_on().map(|records| format!("measured on {records}")))
                .chain(statement.iter().map(|statement| statement.claim.clone()))
                .collect(),
            identity: identity(&scenario, cache)?,
            is_spread: workers.min(cores) > 1,
            guarantee,
            tuning: None,
            statement,
            scenario,
            network,
            deployment,
            mixing,
            problem,
            method,
            schedule: schedule.into(),
            columns,
            memory,
        })
    }
}
