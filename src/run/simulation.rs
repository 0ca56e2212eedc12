//! Agents under way: advance them, measure them.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Plan, RunError};
use crate::algorithm::{AgentPanic, Local, Steps};
use crate::engine::{Blueprint, Engine, EngineError, Latencies, Traffic};
use crate::input::InputError;
use crate::math::spread;
use crate::measure::{Cell, Divergence, Guarantee, Health, Row, TOTALS, Tally, View, observe};
use crate::network::{Account, Clock};

/// About the longest that [`Simulation::advance_towards`] runs.
const STRETCH: Duration = Duration::from_millis(400);
/// The most counts of samples, one for each agent and round, that wait for the modelled clock.
const PENDING_SAMPLES: usize = 1 << 20;

/// A run in memory. It writes no files and never ends by itself.
pub struct Simulation<'a> {
    pub(super) plan: &'a Plan,
    pub(super) engine: Engine,
    /// Its traffic is that from before the engine started.
    so_far: Progress,
    /// The rounds that fit into [`STRETCH`], by the last ones.
    stretch: u64,
    sees_test_data: bool,
}

/// A simulation's own state, apart from its agents' and its histograms.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Progress {
    pub round: u64,
    /// The time spent in rounds.
    wall: Duration,
    traffic: Traffic,
    clock: Clock,
    /// Set by the first measure.
    health: Option<Health>,
    tally: Tally,
}

/// One row, and what the observer has to say about it.
#[derive(Debug, Clone)]
pub struct Reading {
    /// The measures and running totals.
    pub row: Row,
    /// What has blown up, if anything.
    pub divergence: Option<Divergence>,
    /// Whether every inner maximization converged. If not, the cells that need it are empty.
    pub is_solved: bool,
    /// The problem's [caveat](crate::problem::Problem::caveat).
    pub caveat: Option<String>,
}

impl<'a> Simulation<'a> {
    /// Makes the agents, at round 0, with the scenario's step sizes and seed.
    pub fn start(plan: &'a Plan) -> Result<Self, RunError> {
        let algorithm = &plan.scenario.algorithm;
        let Some(eta_x) = algorithm.eta_x.fixed().filter(|_| !algorithm.needs_tuning()) else {
            return Err(InputError::key(
                "algorithm",
                "has a step size still to tune; a `Study` does that",
            )
            .into());
        };
        let steps = Steps { eta_x, eta_y: algorithm.eta_y.fixed(), batch: algorithm.batch };
        Ok(Self { sees_test_data: true, ..Self::trial(plan, steps, plan.scenario.seed)? })
    }

    /// Makes the agents with other steps and mini-batches. Measures on test data stay empty.
    pub fn trial(plan: &'a Plan, steps: Steps, seed: u64) -> Result<Self, EngineError> {
        let blueprint = Blueprint {
            deployment: &plan.deployment,
            mixing: plan.mixing.as_ref(),
            method: &*plan.method,
            local: &|agent| Local::new(&*plan.problem, agent, steps, seed),
            pace: plan.scenario.algorithm.pace.as_ref(),
            schedule: &plan.schedule,
        };
        let engine = spread(plan.is_spread, || Engine::start(&plan.layout, &blueprint))?;
        Ok(Self { plan, engine, so_far: Progress::default(), stretch: 1, sees_test_data: false })
    }

    /// Runs `rounds` more rounds, and says how long they took.
    pub fn advance(&mut self, rounds: u64) -> Result<Duration, AgentPanic> {
        let Some(guarantee) = self.plan.guarantee else { return self.run(rounds) };
        (0..rounds).map(|_| self.count(&guarantee).and_then(|()| self.run(1))).sum()
    }

    /// Adds this round to the tally of the theory's columns.
    fn count(&mut self, guarantee: &Guarantee) -> Result<(), AgentPanic> {
        let (plan, round, mut tally) = (self.plan, self.round(), self.so_far.tally);
        let agents = self.agents()?;
        let seen = spread(plan.is_spread, || observe(&*plan.problem, &agents, false))?;
        guarantee.count(&mut tally, round, &agents, &|name| by_name(plan, &seen.values, name));
        self.so_far.tally = tally;
        Ok(())
    }

    fn run(&mut self, rounds: u64) -> Result<Duration, AgentPanic> {
        let Plan { deployment, schedule, network, .. } = self.plan;
        let is_timed = deployment.times_samples();
        let most = if is_timed {
            PENDING_SAMPLES.div_ceil(network.graph().agents()) as u64
        } else {
            rounds
        };
        let (mut left, before) = (rounds, self.so_far.wall);
        while left > 0 {
            let rounds = left.min(most);
            self.so_far.wall += self.engine.advance(rounds)?;
            self.so_far.round += rounds;
            let samples = if is_timed { self.engine.take_samples(rounds) } else { Vec::new() };
            self.so_far.clock.advance(rounds, &samples, deployment, schedule);
            left -= rounds;
        }
        Ok(self.so_far.wall - before)
    }

    /// Where the modelled time and the traffic have gone so far.
    pub fn account(&mut self) -> Account {
        self.so_far.clock.account(&self.plan.deployment, &self.plan.schedule)
    }

    /// Runs up to round `stop`, but returns after a fraction of a second if a round is no longer.
    pub fn advance_towards(&mut self, stop: u64) -> Result<(), AgentPanic> {
        let rounds = stop.saturating_sub(self.round()).min(self.stretch);
        let began = Instant::now();
        self.advance(rounds)?;
        let fits = rounds as f64 * STRETCH.as_secs_f64() / began.elapsed().as_secs_f64();
        self.stretch = (fits as u64).clamp(1, self.stretch.saturating_mul(16));
        Ok(())
    }

    /// The rounds run so far.
    pub fn round(&self) -> u64 {
        self.so_far.round
    }

    /// The times measured so far.
    pub fn latencies(&self) -> Latencies {
        self.engine.latencies()
    }

    /// Every agent, in order.
    pub fn agents(&mut self) -> Result<Vec<View<'_>>, AgentPanic> {
        let tracks = self.plan.scenario.algorithm.method.tracks();
        Ok(self.engine.states()?.map(|state| View::new(state, tracks)).collect())
    }

    /// Takes every measure.
    pub fn measure(&mut self) -> Result<Reading, AgentPanic> {
        let (plan, sees_test_data) = (self.plan, self.sees_test_data);
        let Progress { round, wall, health, tally, ref mut clock, .. } = self.so_far;
        let model_seconds = clock.seconds(&plan.deployment, &plan.schedule);
        let traffic = self.so_far.traffic + self.engine.traffic();
        let agents = self.agents()?;
        let (mut seen, health, divergence) = spread(plan.is_spread, || {
            let seen = observe(&*plan.problem, &agents, sees_test_data)?;
            // Whether a private run goes on must not depend on the records, so only x is judged.
            let judged = if plan.statement.is_some() { &[] } else { &seen.values[..] };
            let health = health.unwrap_or_else(|| Health::at_start(&agents, judged));
            let divergence =
                health.check(&agents, plan.columns.iter().copied().zip(judged.iter().copied()));
            Ok::<_, AgentPanic>((seen, health, divergence))
        })?;
        if let Some(guarantee) = &plan.guarantee {
            let measure = |name: &str| by_name(plan, &seen.values, name);
            let values = guarantee.values(tally, round, &agents, &measure);
            seen.values.extend(values);
        }
        let mean = |count: fn(&Local) -> u64| {
            Cell::mean(agents.iter().map(|agent| count(agent.local)).sum(), agents.len())
        };
        let totals = [
            mean(|local| local.gradients),
            mean(Local::samples),
            Cell::Count(traffic.messages),
            Cell::Count(traffic.bytes),
            Some(model_seconds).into(),
            Some(wall.as_secs_f64()).into(),
        ];
        self.so_far.health = Some(health);
        let measures = plan.columns.iter().copied().zip(seen.values.into_iter().map(Cell::from));
        let cells = [("round", Cell::Count(round))]
            .into_iter()
            .chain(measures)
            .chain(TOTALS.into_iter().zip(totals));
        let row = Row(cells.map(|(column, cell)| (column.into(), cell)).collect());
        Ok(Reading { row, divergence, is_solved: seen.is_solved, caveat: seen.caveat })
    }

    /// Whether x has blown up since the first measure. This is far cheaper than measuring.
    pub fn has_blown_up(&mut self) -> Result<bool, AgentPanic> {
        let (health, is_spread) = (self.so_far.health, self.plan.is_spread);
        let agents = self.agents()?;
        Ok(spread(is_spread, || {
            health.and_then(|health| health.check(&agents, std::iter::empty()))
        })
        .is_some())
    }

    pub(super) fn progress(&mut self) -> Progress {
        Progress { traffic: self.so_far.traffic + self.engine.traffic(), ..self.so_far.clone() }
    }

    /// Takes over the totals of an earlier process. The agents' states must be restored too.
    pub(super) fn resume(&mut self, progress: Progress, latencies: Latencies) {
        self.engine.resume(progress.round, latencies);
        self.so_far = progress;
    }
}

/// The one of `values` that belongs to a column.
fn by_name(plan: &Plan, values: &[Option<f64>], name: &str) -> Option<f64> {
    *values.get(plan.columns.iter().position(|&column| column == name)?)?
}
