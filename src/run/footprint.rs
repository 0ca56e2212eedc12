//! The memory that a run will take, and the engine's layout, which follows from it.

use std::ops::Range;

use crate::engine::{EngineKind, Layout, MAX_THREADS, ranks};
use crate::input::{InputError, memory};
use crate::network::Graph;
use crate::problem::Problem;
use crate::scenario::Scenario;

/// The vectors of x's length that an agent has: its method's, about three, and two messages.
const VECTORS_PER_AGENT: u64 = 5;
const AGENT_OVERHEAD: u64 = 512;
/// The touched part of a thread's stack, and its buffers.
const THREAD_OVERHEAD: u64 = 24 << 10;
const CHANNEL_OVERHEAD: u64 = 768;
const SOURCE_OVERHEAD: u64 = 32;

/// Refuses a problem that cannot fit on so many `agents`, before any of it is built.
pub(super) fn check_early(scenario: &Scenario, agents: usize) -> Result<(), InputError> {
    let bytes =
        scenario.problem.kind.least_bytes(agents).saturating_add(agents as u64 * AGENT_OVERHEAD);
    let processes = if scenario.engine == Some(EngineKind::Mpi) { ranks() as u64 } else { 1 };
    memory::check("the run", bytes / processes)
}

/// The engine that runs `scenario` on `graph`, if it can.
pub(super) fn engine(scenario: &Scenario, graph: &Graph) -> Result<EngineKind, InputError> {
    let agents = graph.agents();
    let reason = match scenario.engine.unwrap_or(EngineKind::for_size(agents, graph.edges())) {
        EngineKind::Threads if agents > MAX_THREADS => format!(
            "\"threads\" takes at most {MAX_THREADS} agents, not {agents}; use `--engine pool`"
        ),
        EngineKind::Mpi if !cfg!(feature = "mpi") => return Err(crate::engine::without_mpi()),
        EngineKind::Mpi if agents < ranks() => {
            format!("\"mpi\" needs an agent for each of its {} ranks, and has {agents}", ranks())
        }
        engine => return Ok(engine),
    };
    Err(InputError::key("engine", reason))
}

/// The bytes of each agent.
pub(super) struct Sizes {
    bytes: Vec<u64>,
    /// Those of a vector like x.
    vector: u64,
    /// A problem that does not give its size may be slow at any size.
    are_known: bool,
}

impl Sizes {
    /// With `extra` bytes for each of the `agents`, and mini-batches of `batch`.
    pub fn new(problem: &dyn Problem, agents: usize, batch: Option<usize>, extra: u64) -> Self {
        let vector = problem.precision().padded(problem.dim()) * problem.precision().bytes();
        let common = VECTORS_PER_AGENT * vector as u64 + extra + AGENT_OVERHEAD;
        let bytes = (0..agents).map(|agent| problem.bytes(agent, batch).unwrap_or(0) + common);
        Self {
            bytes: bytes.collect(),
            vector: vector as u64,
            are_known: problem.bytes(0, batch).is_some(),
        }
    }
}

/// How a run uses this machine.
pub(super) struct Footprint {
    pub layout: Layout,
    /// About how many bytes this process will take.
    pub memory: u64,
    /// Whether set-up and measures are worth spreading over the cores.
    pub is_spread: bool,
}

impl Footprint {
    /// Refuses a run that does not fit. `workers` is the scenario's, and `cores` are the run's own.
    pub fn new(
        (engine, workers, cores): (EngineKind, Option<usize>, usize),
        graph: &Graph,
        sizes: &Sizes,
        data_bytes: u64,
    ) -> Result<Self, InputError> {
        let (agents, ends) = (graph.agents(), 2 * graph.edges() as u64);
        let total = |bytes: &[u64]| bytes.iter().fold(0u64, |sum, &size| sum.saturating_add(size));
        let useful = Layout::useful_workers(total(&sizes.bytes));
        let workers = workers.unwrap_or(if sizes.are_known { cores.min(useful) } else { cores });
        let (layout, threads, engine_bytes) = match engine {
            EngineKind::Threads => {
                let bytes = agents as u64 * THREAD_OVERHEAD + ends * CHANNEL_OVERHEAD;
                (Layout::threads(graph), agents, bytes)
            }
            EngineKind::Pool => {
                (Layout::pool(graph, &sizes.bytes, workers), workers.min(agents), 0)
            }
            EngineKind::Mpi => {
                // A message that crosses is copied to be sent, received, and put on a board.
                let layout = Layout::ranks(graph, &sizes.bytes);
                let bytes = 3 * crossing(graph, layout.held()) * sizes.vector;
                (layout, 1, bytes)
            }
        };
        let graph_bytes = (agents as u64 + ends) * SOURCE_OVERHEAD;
        let memory = total(&sizes.bytes[layout.held()])
            .saturating_add(engine_bytes + graph_bytes + data_bytes);
        memory::check("the run", memory)?;
        memory::check_threads(threads, memory)?;
        Ok(Self { layout, memory, is_spread: workers.min(cores) > 1 })
    }
}

/// The agents outside `held` that have a neighbor in it.
fn crossing(graph: &Graph, held: Range<usize>) -> u64 {
    let is_held = |&agent: &u32| held.contains(&(agent as usize));
    let outside = (0..held.start).chain(held.end..graph.agents());
    outside.filter(|&agent| graph.neighbors(agent).iter().any(is_held)).count() as u64
}
