//! A scenario with its graph, data and problem built and checked against each other.

use std::sync::Arc;

use super::FileCache;
use super::footprint::{self, Footprint, Sizes};
use super::manifest::{Identity, identity};
use crate::algorithm::{Mixing, Needs, Setup};
use crate::data::{DataSettings, Shards};
use crate::engine::{AnyMethod, EngineKind, Layout};
use crate::input::InputError;
use crate::input::form::{Count, Number};
use crate::input::memory::cores;
use crate::math::spread;
use crate::measure::{self, Guarantee};
use crate::network::{Deployment, Network, Schedule};
use crate::privacy::Statement;
use crate::problem::{Context, Problem};
use crate::report::Tuning;
use crate::scenario::Scenario;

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
    /// About how many bytes the run will take; under `mpi`, on this rank.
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
        let (deployment, engine) = deploy(&mut scenario)?;
        let network = deployment.network().clone();
        let agents = network.graph().agents();
        // Each core of a job has a rank of its own.
        let cores = if engine == EngineKind::Mpi { 1 } else { cores };

        let dataset =
            scenario.data.as_ref().map(|settings| cache.dataset(&settings.source)).transpose()?;
        let shards = (scenario.data.as_ref().zip(dataset.as_ref()))
            .map(|(settings, dataset)| settings.deal(dataset, agents, scenario.seed))
            .transpose()?;
        let problem = spread(cores > 1, || pose(&scenario, agents, shards.as_ref()))?;
        let Prepared { method, schedule, mixing, statement } =
            prepare(&mut scenario, &network, &*problem)?;

        let guarantee = spread(cores > 1, || scenario.apply_theory(&*problem, &network))?;
        let mut columns = measure::columns(&*problem, method.tracks());
        columns.extend(guarantee.iter().flat_map(|_| Guarantee::COLUMNS));
        scenario.measure.check_columns(&columns)?;
        let batch = scenario.algorithm.batch;
        scenario.thin_rows(problem.row_cost(method.planned_batch().or(batch)));

        let draws = size_of::<u32>() * batch.filter(|_| shards.is_some()).unwrap_or(0);
        let extra =
            draws as u64 + method.agent_bytes() + mixing.as_ref().map_or(0, Mixing::agent_bytes);
        // A Poisson sample can hold every record.
        let sizes =
            Sizes::new(&*problem, agents, batch.filter(|_| scenario.privacy.is_none()), extra);
        let Footprint { layout, memory, is_spread } = Footprint::new(
            (engine, scenario.workers, cores),
            network.graph(),
            &sizes,
            dataset.map_or(0, |dataset| dataset.bytes() as u64),
        )?;
        Ok(Self {
            inputs: [network.describe()]
                .into_iter()
                .chain(shards.map(|shards| shards.describe()))
                .chain(problem.measured_on().map(|records| format!("measured on {records}")))
                .chain(statement.iter().map(|statement| statement.claim.clone()))
                .collect(),
            identity: identity(&scenario, cache)?,
            tuning: None,
            schedule: schedule.into(),
            layout,
            is_spread,
            guarantee,
            statement,
            scenario,
            network,
            deployment,
            mixing,
            problem,
            method,
            columns,
            memory,
        })
    }
}

/// Builds the network, and settles the engine and the number of agents.
fn deploy(scenario: &mut Scenario) -> Result<(Deployment, EngineKind), InputError> {
    // A large graph takes seconds to build, so what cannot fit on it is refused first.
    let given = scenario.resolved.get("network").and_then(|it| it.get("agents")?.as_integer());
    footprint::check_early(scenario, given.unwrap_or(0) as usize)?;
    let has_server = scenario.algorithm.method.needs() == Needs::Server;
    let Scenario { network, links, sync, seed, .. } = &*scenario;
    let deployment = Deployment::new(network, links, *sync, has_server, *seed)?;
    scenario.check_combination(deployment.network())?;
    let graph = deployment.network().graph();
    let (engine, agents) = (footprint::engine(scenario, graph)?, graph.agents());
    footprint::check_early(scenario, agents)?;
    scenario.settle("engine", EngineKind::NAMES, &Some(engine));
    if !scenario.draft.has("network.agents") {
        scenario.settle("network.agents", Count(agents, agents), &agents);
    }
    Ok((deployment, engine))
}

/// Builds the problem, and checks that the method is one for it.
fn pose(
    scenario: &Scenario,
    agents: usize,
    shards: Option<&Shards>,
) -> Result<Box<dyn Problem>, InputError> {
    let seed = scenario.problem.seed.unwrap_or(scenario.seed);
    let problem = scenario.problem.kind.build(&Context { agents, seed, shards })?;
    scenario.algorithm.check_sharing(&*problem, agents)?;
    let is_constrained = problem.convex().is_some_and(|convex| convex.needs_ball);
    if is_constrained && !scenario.algorithm.method.is_on_ball() {
        let reason = "does not keep x in a ball, which \"linear\", `problem.norm` and `problem.radius` call for";
        return Err(InputError::key("algorithm.kind", reason));
    }
    Ok(problem)
}

/// The method, fitted to a run.
struct Prepared {
    method: Arc<dyn AnyMethod>,
    schedule: Schedule,
    mixing: Option<Mixing>,
    statement: Option<Statement>,
}

/// Also settles what the method plans: δ and the rounds.
fn prepare(
    scenario: &mut Scenario,
    network: &Network,
    problem: &dyn Problem,
) -> Result<Prepared, InputError> {
    let agents = 0..network.graph().agents();
    let most = agents.filter_map(|agent| problem.records(agent)).max().unwrap_or(1);
    let has_data = scenario.data.is_some();
    let privacy = scenario.privacy.map(|privacy| privacy.resolve(most, has_data, scenario.seed));
    let (method, mut schedule) = scenario.algorithm.method.prepared(&Setup {
        network,
        problem,
        rounds: scenario.resolved.contains_key("rounds").then_some(scenario.rounds),
        batch: scenario.algorithm.batch,
        seed: scenario.seed,
        is_iid: scenario.data.as_ref().is_none_or(DataSettings::is_iid),
        privacy,
    })?;
    let mixing = Mixing::plan(&scenario.network, network, &mut schedule)?;
    let statement = privacy.map(|privacy| Statement::new(privacy, method.planned_noise(), most));
    let statement = statement.transpose()?.flatten();
    statement.iter().for_each(|it| scenario.settle("privacy.delta", Number::Any, &it.delta));
    schedule.rounds.inspect(|&planned| scenario.plan_rounds(planned));
    Ok(Prepared { method, schedule, mixing, statement })
}
