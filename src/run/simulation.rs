//! Agents under way: advance them, measure them.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::agents::Agents;
use super::parts::MAX_COUNT;
use super::{Plan, RunError};
use crate::algorithm::{AgentPanic, Steps, View};
use crate::engine::{EngineError, Latencies, Traffic};
use crate::input::InputError;
use crate::math::spread;
use crate::measure::{
    Cell, Census, Divergence, Guarantee, Health, Question, Row, StepSizes, TOTALS, Tally, observe,
};
use crate::network::{Account, Clock};

/// About the longest that [`Simulation::advance_towards`] runs.
const STRETCH: Duration = Duration::from_millis(400);
/// The fewest rounds of a stretch, if they take no longer than the second. Each stop costs a large
/// run one more pass through memory.
const LEAST_STRETCH: (u64, Duration) = (32, Duration::from_secs(2));
/// The most counts of samples, one for each agent and round, that wait for the modelled clock.
const PENDING_SAMPLES: usize = 1 << 20;

/// A run in memory. It writes no files and never ends by itself.
pub struct Simulation<'a> {
    pub(super) plan: &'a Plan,
    pub(super) agents: Agents,
    pub(super) so_far: Progress,
    earlier: Earlier,
    /// The rounds that fit into [`STRETCH`], by the last ones.
    stretch: u64,
    sees_test_data: bool,
}

/// What was sent and timed before a run was resumed. The agents count anew.
#[derive(Default)]
struct Earlier {
    traffic: Traffic,
    crossed: Traffic,
    latencies: Option<Latencies>,
}

/// A simulation's own state, apart from its agents' and its histograms.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Progress {
    pub round: u64,
    /// The time spent in rounds.
    wall: Duration,
    traffic: Traffic,
    /// What went from rank to rank.
    #[serde(default)]
    pub crossed: Traffic,
    clock: Clock,
    /// Set by the first measure.
    health: Option<Health>,
    tally: Tally,
}

impl Progress {
    /// Whether a run could have come to this.
    pub fn is_possible(&self) -> bool {
        let Self { traffic, crossed, wall, .. } = self;
        let counts =
            [traffic.messages, traffic.bytes, crossed.messages, crossed.bytes, wall.as_secs()];
        counts.iter().all(|&count| count <= MAX_COUNT) && self.clock.is_at(self.round, MAX_COUNT)
    }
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
            let reason = "has a step size still to tune; a `Study` does that";
            return Err(InputError::key("algorithm", reason).into());
        };
        let steps = Steps { eta_x, eta_y: algorithm.eta_y.fixed(), batch: algorithm.batch };
        Ok(Self::new(plan, steps, plan.scenario.seed, false)?)
    }

    /// Makes the agents with other steps and mini-batches. Measures on test data stay empty.
    pub fn trial(plan: &'a Plan, steps: Steps, seed: u64) -> Result<Self, EngineError> {
        Self::new(plan, steps, seed, true)
    }

    fn new(plan: &'a Plan, steps: Steps, seed: u64, is_trial: bool) -> Result<Self, EngineError> {
        let agents = Agents::start(plan, steps, seed, is_trial)?;
        let (so_far, earlier) = Default::default();
        Ok(Self { plan, agents, so_far, earlier, stretch: 1, sees_test_data: !is_trial })
    }

    /// Runs `rounds` more rounds, and says how long they took.
    pub fn advance(&mut self, rounds: u64) -> Result<Duration, AgentPanic> {
        let Some(guarantee) = self.plan.guarantee else { return self.run(rounds) };
        (0..rounds).map(|_| self.count(&guarantee).and_then(|()| self.run(1))).sum()
    }

    /// Adds this round to the tally of the theory's columns.
    fn count(&mut self, guarantee: &Guarantee) -> Result<(), AgentPanic> {
        let (plan, seen) = (self.plan, observe(&*self.plan.problem, &mut self.agents)?);
        let measure = |name: &str| by_name(plan, &seen.values, name);
        if self.round() == 0 {
            self.so_far.tally = guarantee.start(self.steps()?, seen.tracker_norm_sq, &measure);
        }
        self.so_far.tally.count(measure("grad_phi_sq"));
        Ok(())
    }

    fn run(&mut self, rounds: u64) -> Result<Duration, AgentPanic> {
        let Plan { deployment, schedule, network, .. } = self.plan;
        let pending = PENDING_SAMPLES.div_ceil(network.graph().agents()) as u64;
        let most = if deployment.times_samples() { pending } else { rounds };
        let (mut left, before) = (rounds, self.so_far.wall);
        while left > 0 {
            let rounds = left.min(most);
            let stint = self.agents.advance(rounds)?;
            if stint.is_interrupted {
                super::interrupt();
            }
            self.so_far.wall += stint.took;
            self.so_far.round += rounds;
            self.so_far.traffic = self.earlier.traffic + stint.traffic;
            self.so_far.crossed = self.earlier.crossed + stint.crossed;
            self.so_far.clock.advance(rounds, &stint.samples, deployment, schedule);
            left -= rounds;
        }
        Ok(self.so_far.wall - before)
    }

    /// Where the modelled time and the traffic have gone so far.
    pub fn account(&mut self) -> Account {
        self.so_far.clock.account(&self.plan.deployment, &self.plan.schedule)
    }

    /// Runs up to round `stop`, but returns within a second or two if a round is no longer.
    pub fn advance_towards(&mut self, stop: u64) -> Result<(), AgentPanic> {
        let rounds = stop.saturating_sub(self.round()).min(self.stretch);
        let began = Instant::now();
        self.advance(rounds)?;
        let fitting =
            |time: Duration| (rounds as f64 * time.div_duration_f64(began.elapsed())) as u64;
        let stretch = fitting(STRETCH).max(fitting(LEAST_STRETCH.1).min(LEAST_STRETCH.0));
        self.stretch = stretch.clamp(1, self.stretch.saturating_mul(16));
        Ok(())
    }

    /// The rounds run so far.
    pub fn round(&self) -> u64 {
        self.so_far.round
    }

    /// The times measured so far.
    pub fn latencies(&self) -> Latencies {
        let mut latencies = self.agents.latencies();
        self.earlier.latencies.iter().for_each(|earlier| latencies.add(earlier));
        latencies
    }

    /// Every agent, in order; under `mpi`, those of rank 0.
    pub fn agents(&mut self) -> Result<Vec<View<'_>>, AgentPanic> {
        self.agents.host.engine.views()
    }

    pub(crate) fn steps(&mut self) -> Result<StepSizes, AgentPanic> {
        StepSizes::among(&mut self.agents)
    }

    /// Takes every measure.
    pub fn measure(&mut self) -> Result<Reading, AgentPanic> {
        let (plan, problem) = (self.plan, &*self.plan.problem);
        let Progress { round, wall, traffic, health, tally, .. } = self.so_far;
        let mut seen = observe(problem, &mut self.agents)?;
        let (own, caveat) = spread(plan.is_spread, || {
            (self.sees_test_data.then(|| problem.measure(&seen.x)), problem.caveat(&seen.x))
        });
        let own = own.unwrap_or_default();
        seen.values.extend((0..problem.columns().len()).map(|column| own.get(column).copied()));

        // Whether a private run goes on must not depend on the records, so only x is judged.
        let judged = if plan.statement.is_some() { &[] } else { &seen.values[..] };
        let health = health.unwrap_or_else(|| Health::at_start(seen.x_norm_sq, judged));
        self.so_far.health = Some(health);
        let named = plan.columns.iter().copied().zip(judged.iter().copied());
        let mut divergence = None;
        if let Some((what, value)) = health.check(seen.x_norm_sq, named) {
            let is_eta_y_unstable = self.steps()?.is_eta_y_unstable;
            divergence = Some(Divergence { what, value, is_eta_y_unstable });
        }

        if let Some(guarantee) = &plan.guarantee {
            let measure = |name: &str| by_name(plan, &seen.values, name);
            let values = guarantee.values(tally, round, self.steps()?, &measure);
            seen.values.extend(values);
        }
        let totals = seen.work.into_iter().chain([
            Cell::Count(traffic.messages),
            Cell::Count(traffic.bytes),
            Some(self.so_far.clock.seconds(&plan.deployment, &plan.schedule)).into(),
            Some(wall.as_secs_f64()).into(),
        ]);
        let measures = plan.columns.iter().copied().zip(seen.values.into_iter().map(Cell::from));
        let cells = [("round", Cell::Count(round))]
            .into_iter()
            .chain(measures)
            .chain(TOTALS.into_iter().zip(totals));
        let row = Row(cells.map(|(column, cell)| (column.into(), cell)).collect());
        Ok(Reading { row, divergence, is_solved: seen.is_solved, caveat })
    }

    /// Whether x has blown up since the first measure. This is far cheaper than measuring.
    pub fn has_blown_up(&mut self) -> Result<bool, AgentPanic> {
        let Some(health) = self.so_far.health else { return Ok(false) };
        let mean = self.agents.sum(Question::Size)?.x_norm_sq / self.agents.count() as f64;
        Ok(health.check(mean, std::iter::empty()).is_some())
    }

    /// Takes over the totals of an earlier process. The agents' states must be restored too.
    pub(super) fn resume(&mut self, progress: Progress, latencies: Latencies) {
        self.earlier = Earlier {
            traffic: progress.traffic,
            crossed: progress.crossed,
            latencies: Some(latencies),
        };
        self.so_far = progress;
    }
}

/// The one of `values` that belongs to a column.
fn by_name(plan: &Plan, values: &[Option<f64>], name: &str) -> Option<f64> {
    *values.get(plan.columns.iter().position(|&column| column == name)?)?
}
