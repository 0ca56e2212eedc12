//! The agents of one process, and what can be asked of them.

use std::io::{self, Read, Write};
use std::ops::Range;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Plan, parts};
use crate::algorithm::{AgentPanic, Local, State, Steps};
use crate::engine::{Blueprint, Engine, EngineError, Traffic};
use crate::math::spread;
use crate::measure::{Pieces, Question};
use crate::report::Array;

/// About the most of the agents' states to copy at once, unless a single agent is larger.
pub(super) const BATCH_BYTES: usize = 1 << 20;

/// It holds nothing of its plan but its own agents.
pub(super) struct Host {
    pub engine: Engine,
    /// The agents of the whole run.
    pub count: usize,
    is_spread: bool,
}

/// What came of some rounds.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Stint {
    pub took: Duration,
    /// Since the agents were made.
    pub traffic: Traffic,
    pub crossed: Traffic,
    /// If they are timed, each agent's samples, round after round.
    pub samples: Vec<u64>,
    pub is_interrupted: bool,
}

/// One of an agent's vectors.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) enum Variable {
    X,
    /// As it is kept, with any padding between its rows.
    Y,
    /// As the problem states it: from its origin, and without padding.
    StatedY,
}

impl Host {
    pub fn start(plan: &Plan, steps: Steps, seed: u64) -> Result<Self, EngineError> {
        let blueprint = Blueprint {
            deployment: &plan.deployment,
            mixing: plan.mixing.as_ref(),
            method: &*plan.method,
            local: &|agent| Local::new(&*plan.problem, agent, steps, seed),
            pace: plan.scenario.algorithm.pace.as_ref(),
            schedule: &plan.schedule,
        };
        let engine = spread(plan.is_spread, || Engine::start(&plan.layout, &blueprint))?;
        Ok(Self { engine, count: plan.network.graph().agents(), is_spread: plan.is_spread })
    }

    pub fn advance(&mut self, rounds: u64) -> Result<Stint, AgentPanic> {
        Ok(Stint {
            took: self.engine.advance(rounds)?,
            traffic: self.engine.traffic(),
            crossed: self.engine.crossed(),
            samples: self.engine.take_samples(),
            is_interrupted: super::is_interrupted(),
        })
    }

    pub fn sum(&mut self, question: &Question) -> Result<Pieces, AgentPanic> {
        let (first, count) = (self.engine.held().start, self.count);
        let agents = self.engine.views()?;
        spread(self.is_spread, || question.ask(&agents, first, count))
    }

    /// This and all that uses it are for agents that have not failed.
    fn state(&mut self, agent: usize) -> State<'_> {
        self.engine.state(agent).expect("a failed run is not saved")
    }

    /// A variable of the first of `agents`, for as many as it holds and fit in a batch.
    pub fn arrays(&mut self, variable: Variable, agents: Range<usize>) -> Vec<Array> {
        let (mut arrays, mut bytes) = (Vec::new(), 0);
        for agent in agents.start..agents.end.min(self.engine.held().end) {
            if bytes >= BATCH_BYTES {
                break;
            }
            let array = self.array(agent, variable);
            bytes += size_of_val(&array.1[..]) + size_of_val(&array);
            arrays.push(array);
        }
        arrays
    }

    fn array(&mut self, agent: usize, variable: Variable) -> Array {
        let State { local, x, .. } = self.state(agent);
        match variable {
            Variable::X => (vec![x.len()], x.values().collect()),
            Variable::Y => (vec![local.y.len()], local.y.values().collect()),
            Variable::StatedY => stated_y(local),
        }
    }

    pub fn save(&mut self, mut agents: Range<usize>, out: &mut impl Write) -> io::Result<()> {
        agents.try_for_each(|agent| parts::write_agent(self.state(agent), out))
    }

    /// How many parts of a checkpoint are its agents'.
    pub fn parts(&mut self) -> u64 {
        self.engine.held().map(|agent| parts::count(self.state(agent))).sum()
    }

    /// Puts its agents into their saved state, which is that after `rounds`.
    pub fn restore(&mut self, rounds: u64, file: &mut impl Read) -> io::Result<()> {
        self.engine.resume(rounds);
        let count = self.count;
        self.engine.held().try_for_each(|agent| parts::read_agent(self.state(agent), count, file))
    }
}

fn stated_y(local: &Local) -> Array {
    let mut y = local.y.clone();
    if let Some(origin) = local.objective.origin() {
        y.add([(1.0, origin)]);
    }
    let (width, stride) = (local.dual.width, y.precision().padded(local.dual.width));
    let values =
        y.values().enumerate().filter(|(index, _)| index % stride < width).map(|(_, value)| value);
    (local.dual.rows.into_iter().chain([width]).collect(), values.collect())
}
