//! Who steps the agents.
//!
//! Agents live in *blocks*, each stepped by a thread or a process of its own. An engine only decides
//! who is in which block, and when each takes a step. An agent sees the same messages in the same order
//! whatever it decides, so all engines give the same bits.

mod barrier;
mod block;
mod cohort;
mod crew;
mod job;
mod latency;
mod layout;
mod method;
#[cfg(feature = "mpi")]
mod mpi;
mod order;
mod pool;
mod port;
mod rewiring;
mod seating;
mod sync;
mod threads;
mod wave;

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::algorithm::{AgentPanic, Local, Mixing, Pace, State, View};
use crate::input::form::Choice;
use crate::math::{side_by_side, tree_sum};
use crate::network::{Deployment, Schedule};
use barrier::Barrier;
use block::Block;
use crew::{Crew, Shift};
use port::Port;
use seating::{Seat, Seating};
use wave::Wave;

pub(crate) use job::{Job, Membership, job, ranks, suppose_ranks, without_mpi};
pub use latency::{Latencies, Latency};
pub use layout::Layout;
pub use method::AnyMethod;
pub use threads::MAX_THREADS;

/// The engines.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EngineKind {
    /// An OS thread for each agent, in lock-step through a barrier.
    Threads,
    /// A worker for each core, with a block of agents.
    Pool,
    /// A process for each rank of an MPI job, with a block of agents.
    Mpi,
}

impl EngineKind {
    /// The names that scenarios use. `auto` leaves the choice to [`for_size`](Self::for_size).
    pub const NAMES: Choice<Option<Self>> = Choice(&[
        ("auto", None),
        ("threads", Some(Self::Threads)),
        ("pool", Some(Self::Pool)),
        ("mpi", Some(Self::Mpi)),
    ]);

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
    /// Another process of the MPI job could not make its agents.
    #[error("rank {rank} could not start: {reason}")]
    Rank {
        /// The process, from 0.
        rank: usize,
        /// What it reported.
        reason: String,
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

/// The agents that this process holds, and the threads that step them.
pub struct Engine {
    /// Each thread's work. It is here between calls of `advance`, and lost after a panic.
    shifts: Vec<Box<dyn Shift>>,
    crew: Crew,
    held: Range<usize>,
    /// The seat of each agent that is held, with blocks counted as `shifts` are.
    seats: Vec<Seat>,
    tracks: bool,
    latencies: Arc<Mutex<Latencies>>,
}

impl Engine {
    /// Makes the agents and starts the threads.
    pub fn start(layout: &Layout, blueprint: &Blueprint<'_>) -> Result<Self, EngineError> {
        let (graph, here) = (blueprint.deployment.network().graph(), layout.here());
        let seating = Seating::new(layout, graph);
        let make = |index: usize| {
            let (index, bytes) = (here.start + index, layout.agent_bytes);
            let block = Block::new(&seating, index, blueprint)?;
            let wave = match block.is_rewired() {
                true => Wave::flat(&seating, index),
                false => Wave::tiled(&seating, index, graph, bytes),
            };
            Ok((block, wave))
        };
        let made: Result<Vec<_>, AgentPanic> = tree_sum(
            here.len(),
            &|group| side_by_side(|| group.map(make).collect()),
            &|left, right| Ok(left?.into_iter().chain(right?).collect()),
        );
        let (mut blocks, waves): (Vec<_>, Vec<_>) = made?.into_iter().unzip();
        match job().filter(|_| layout.of_ranks().is_some()) {
            Some(job) => {
                let (block, lanes) = (&mut blocks[0], blueprint.schedule.lanes());
                block.port = Port::abroad(job, &block.neighbors, (&seating, graph), lanes);
            }
            None => port::connect(&mut blocks),
        }

        let latencies = Arc::new(Mutex::new(Latencies::default()));
        let barrier = Arc::new(Barrier::new(blocks.len(), threads::PATIENCE));
        let (exchanges, sync) = (blueprint.schedule.payloads.len(), blueprint.deployment.sync);
        let shift = |(block, wave)| -> Box<dyn Shift> {
            if layout.kind() == EngineKind::Threads {
                Box::new(threads::Lockstep::new(block, exchanges, sync, &barrier, &latencies))
            } else {
                Box::new(pool::Worker::new(block, wave, exchanges, &latencies))
            }
        };
        // With a thread for each agent, the caller stays free to report a panic at once.
        let joins_in = layout.kind() != EngineKind::Threads || blocks.len() == 1;
        let local = |seat: &Seat| Seat { block: seat.block - here.start as u32, ..*seat };
        Ok(Self {
            shifts: blocks.into_iter().zip(waves).map(shift).collect(),
            crew: Crew::start(&layout.wake_order, joins_in, &barrier)?,
            held: layout.held(),
            seats: seating.seats[layout.held()].iter().map(local).collect(),
            tracks: blueprint.method.tracks(),
            latencies,
        })
    }

    /// The numbers of its agents.
    pub fn held(&self) -> Range<usize> {
        self.held.clone()
    }

    /// Runs `rounds` more rounds, returns with no message in flight, and says how long they took.
    pub fn advance(&mut self, rounds: u64) -> Result<Duration, AgentPanic> {
        if rounds == 0 { Ok(Duration::ZERO) } else { self.crew.run(&mut self.shifts, rounds) }
    }

    fn blocks(&mut self) -> impl Iterator<Item = &mut Block> {
        self.shifts.iter_mut().map(|shift| shift.block())
    }

    /// The state of one of its agents.
    pub fn state(&mut self, agent: usize) -> Result<State<'_>, AgentPanic> {
        self.crew.check()?;
        let Seat { block, place } = self.seats[agent - self.held.start];
        Ok(self.shifts[block as usize].block().cohort.state(place as usize))
    }

    /// Its agents, in the order of their numbers.
    pub fn views(&mut self) -> Result<Vec<View<'_>>, AgentPanic> {
        self.crew.check()?;
        let views = self.shifts.iter_mut().map(|shift| shift.block().cohort.views(self.tracks));
        let views: Vec<_> = views.collect();
        Ok(self.seats.iter().map(|seat| views[seat.block as usize][seat.place as usize]).collect())
    }

    /// What its agents have sent so far.
    pub fn traffic(&mut self) -> Traffic {
        self.blocks().fold(Traffic::default(), |sum, block| sum + block.traffic)
    }

    /// What this process has sent to other ranks during rounds.
    pub fn crossed(&mut self) -> Traffic {
        self.blocks().fold(Traffic::default(), |sum, block| sum + block.port.crossed())
    }

    /// If samples are timed, its agents' in each round of the last [`advance`](Self::advance),
    /// round after round. It must then follow each of them.
    pub fn take_samples(&mut self) -> Vec<u64> {
        let logs = Vec::from_iter(self.blocks().map(|it| (it.numbers.len(), it.take_samples())));
        let in_round = |round: usize, seat: &Seat| {
            let (agents, log) = &logs[seat.block as usize];
            let before = round * agents + seat.place as usize;
            log[before + agents] - log[before]
        };
        let rounds = logs.first().map_or(0, |(agents, log)| (log.len() / agents).saturating_sub(1));
        let seats = (0..rounds).flat_map(|round| self.seats.iter().map(move |seat| (round, seat)));
        seats.map(|(round, seat)| in_round(round, seat)).collect()
    }

    /// The times measured so far.
    pub fn latencies(&self) -> Latencies {
        self.latencies.lock().clone()
    }

    /// Goes on from an earlier engine, which ran `rounds`.
    pub fn resume(&mut self, rounds: u64) {
        self.blocks().for_each(|block| block.round = rounds);
    }
}
