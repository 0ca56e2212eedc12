//! Who steps the agents.
//!
//! Agents live in *blocks*, which exchange messages over bounded channels. An engine only decides
//! which thread steps which block, and when. An agent sees the same messages in the same order
//! whatever it decides, so all engines give the same bits.

mod barrier;
mod block;
mod cohort;
mod crew;
mod latency;
mod layout;
mod pool;
mod rewiring;
mod sync;
mod threads;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::algorithm::{AgentPanic, Local, Mixing, Pace, State};
use crate::input::form::Choice;
use crate::network::{Deployment, Schedule};
use barrier::Barrier;
use crew::{Crew, Shift};

pub use cohort::AnyMethod;
pub use latency::{Latencies, Latency};
pub use layout::Layout;
pub use threads::MAX_THREADS;

/// The engines.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EngineKind {
    /// An OS thread for each agent, in lock-step through a barrier.
    Threads,
    /// A worker for each core, stepping blocks of agents.
    Pool,
}

impl EngineKind {
    /// The names that scenarios use. `auto` leaves the choice to [`for_size`](Self::for_size).
    pub const NAMES: Choice<Option<Self>> =
        Choice(&[("auto", None), ("threads", Some(Self::Threads)), ("pool", Some(Self::Pool))]);

    /// The default for a graph of this size.
    pub fn for_size(agents: usize, edges: usize) -> Self {
        if agents <= 1024 && edges <= 50_000 { Self::Threads } else { Self::Pool }
    }

    /// The name that scenarios use.
    pub fn name(self) -> &'static str {
        Self::NAMES.name(&Some(self))
    }
}

/// Why an engine could not go on.
#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    /// A method or a problem panicked.
    #[error(transparent)]
    Panic(#[from] AgentPanic),
    /// The system refused a thread.
    #[error(
        "cannot start thread {index} of {count}: {cause}; `--engine pool` needs only one for each core"
    )]
    Spawn {
        /// The thread that failed, from 1.
        index: usize,
        /// The threads wanted.
        count: usize,
        /// The system's reason.
        cause: std::io::Error,
    },
}

/// What has been sent over the whole network.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    /// Sends over one direction of one edge.
    pub messages: u64,
    /// The size of their payloads.
    pub bytes: u64,
}

impl Traffic {
    fn of(messages: usize, bytes_each: usize) -> Self {
        Self { messages: messages as u64, bytes: messages as u64 * bytes_each as u64 }
    }
}

impl std::ops::Add for Traffic {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { messages: self.messages + other.messages, bytes: self.bytes + other.bytes }
    }
}

/// What an engine needs to make its agents.
pub struct Blueprint<'a> {
    /// Who talks to whom, and with what weights.
    pub deployment: &'a Deployment,
    /// What stands in for plain mixing, if anything does.
    pub mixing: Option<&'a Mixing>,
    /// What the agents run.
    pub method: &'a dyn AnyMethod,
    /// Makes an agent's side of the problem.
    pub local: &'a (dyn Fn(usize) -> Local + Sync),
    /// How their step sizes change over the rounds, if they do.
    pub pace: Option<&'a Pace>,
    /// What they send.
    pub schedule: &'a Arc<Schedule>,
}

/// The agents of a run, and the threads that step them.
pub struct Engine {
    /// Each thread's work. It is here between calls of `advance`, and lost after a panic.
    shifts: Vec<Box<dyn Shift>>,
    crew: Crew,
    latencies: Arc<Mutex<Latencies>>,
}

impl Engine {
    /// Makes the agents and starts the threads.
    pub fn start(layout: &Layout, blueprint: &Blueprint<'_>) -> Result<Self, EngineError> {
        let mut blocks = block::build(&layout.blocks, blueprint)?.into_iter();
        let latencies = Arc::new(Mutex::new(Latencies::default()));
        let barrier = Arc::new(Barrier::new(layout.workers.len(), threads::PATIENCE));
        let exchanges = blueprint.schedule.payloads.len();
        let sync = blueprint.deployment.sync;
        let shifts: Vec<Box<dyn Shift>> = match layout.kind {
            EngineKind::Threads => blocks
                .map(|block| {
                    Box::new(threads::Lockstep::new(block, exchanges, sync, &barrier, &latencies))
                        as _
                })
                .collect(),
            EngineKind::Pool => (layout.workers.iter())
                .map(|range| {
                    let blocks = blocks.by_ref().take(range.len()).collect();
                    Box::new(pool::Worker::new(
                        blocks,
                        range.start,
                        layout.lead,
                        exchanges,
                        &latencies,
                    )) as _
                })
                .collect(),
        };
        Ok(Self { crew: Crew::start(&layout.wake_order, &barrier)?, shifts, latencies })
    }

    /// Runs `rounds` more rounds, returns with no message in flight, and says how long they took.
    pub fn advance(&mut self, rounds: u64) -> Result<Duration, AgentPanic> {
        if rounds == 0 { Ok(Duration::ZERO) } else { self.crew.run(&mut self.shifts, rounds) }
    }

    /// Every agent's state, in agent order.
    pub fn states(&mut self) -> Result<impl Iterator<Item = State<'_>>, AgentPanic> {
        self.crew.check()?;
        Ok(self.shifts.iter_mut().flat_map(|shift| shift.blocks()).flat_map(block::Block::states))
    }

    /// What has been sent so far.
    pub fn traffic(&mut self) -> Traffic {
        let blocks = self.shifts.iter_mut().flat_map(|shift| shift.blocks());
        blocks.fold(Traffic::default(), |sum, block| sum + block.traffic)
    }

    /// Every agent's samples in each of the last `rounds` rounds, round after round. Where samples
    /// are timed, it must follow each [`advance`](Self::advance).
    pub fn take_samples(&mut self, rounds: u64) -> Vec<u64> {
        let blocks = self.shifts.iter_mut().flat_map(|shift| shift.blocks());
        let logs: Vec<_> = blocks.map(|block| (block.agents.len(), block.take_samples())).collect();
        let round =
            |round| logs.iter().flat_map(move |(agents, log)| &log[round * agents..][..*agents]);
        (0..rounds as usize).flat_map(round).copied().collect()
    }

    /// The times measured so far.
    pub fn latencies(&self) -> Latencies {
        self.latencies.lock().clone()
    }

    /// Goes on from an earlier engine, which ran `rounds` and measured `latencies`.
    pub fn resume(&mut self, rounds: u64, latencies: Latencies) {
        self.shifts
            .iter_mut()
            .flat_map(|shift| shift.blocks())
            .for_each(|block| block.round = rounds);
        *self.latencies.lock() = latencies;
    }
}
