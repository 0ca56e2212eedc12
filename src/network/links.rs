//! `[links]`: what the modelled deployment's links and machines cost, and how they fail.

use std::sync::Arc;

use super::delays::{Delays, Origin};
use super::faults::check_agents;
use super::{Faults, MAX_AGENTS, Network, NetworkSettings, Wiring};
use crate::input::form::{Choice, Count, List, Number, SEED};
use crate::input::units::{BANDWIDTH, DURATION};
use crate::input::{InputError, Keys};
use crate::math::random::Draws;

/// What an agent waits for before its next round.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Synchrony {
    /// Every other agent.
    Barrier,
    /// Only its neighbors' messages.
    Neighbors,
}

impl Synchrony {
    /// The names that scenarios use.
    pub const NAMES: Choice<Self> =
        Choice(&[("barrier", Self::Barrier), ("neighbors", Self::Neighbors)]);
}

/// The settings of `[links]`. Times are in seconds.
#[derive(Debug, Clone, PartialEq)]
pub struct Links {
    latency: Origin,
    /// Bits a second.
    pub(super) bandwidth: f64,
    /// The mean of an exponential delay.
    pub(super) jitter: f64,
    pub(super) timeout: f64,
    compute: f64,
    per_sample: f64,
    /// Ascending.
    slow_agents: Vec<usize>,
    slow_rounds: f64,
    slowdown: f64,
    pub(super) barrier: f64,
    /// Failures, losses and outages.
    pub faults: Faults,
    seed: Option<usize>,
}

impl Links {
    /// Reads `[links]`.
    pub fn read(keys: &mut Keys<'_>) -> Self {
        let (agents, chance) = (List(Count(0, MAX_AGENTS - 1)), Number::Between(0.0, 1.0));
        let factor = Number::Between(1.0, 1e6);
        let mut links = Self {
            latency: Origin::read(keys),
            bandwidth: keys.or("bandwidth", "Rate of each agent's uplink", BANDWIDTH, 1e9),
            jitter: keys.or("jitter", "Mean of a random delay of each message", DURATION, 0.0),
            compute: keys.or("compute", "An agent's time to compute a round", DURATION, 0.0),
            per_sample: keys.or("per_sample", "Its further time for each of `samples`, where a record counts once for ∇x and once for ∇y", DURATION, 0.0),
            slow_agents: (keys.optional("slow_agents", "Agents that are always slow", agents))
                .unwrap_or_default(),
            slow_rounds: keys.or(
                "slow_rounds",
                "Chance that an agent's round is slow",
                chance,
                0.0,
            ),
            slowdown: keys.or(
                "slowdown",
                "How many times longer slow computing takes",
                factor,
                10.0,
            ),
            barrier: keys.or("barrier", "Cost of the barrier that ends a round, if `sync` has one", DURATION, 0.0),
            faults: Faults::read(keys),
            timeout: keys.or("timeout", "Wait before a lost message is sent again", DURATION, 0.2),
            seed: keys.optional(
                "seed",
                "Seed of faults and delays; by default the scenario's",
                SEED,
            ),
        };
        links.slow_agents.sort_unstable();
        if keys.has("slowdown") && !keys.has("slow_agents") && !keys.has("slow_rounds") {
            keys.refuse("slowdown", "has no effect without `slow_agents` or `slow_rounds`");
        }
        if keys.has("timeout") && !keys.has("loss") {
            keys.refuse("timeout", "has no effect without `loss`");
        }
        let has_stragglers = !links.slow_agents.is_empty() || links.slow_rounds > 0.0;
        if has_stragglers && links.compute + links.per_sample == 0.0 {
            let key = if links.slow_rounds > 0.0 { "slow_rounds" } else { "slow_agents" };
            keys.refuse(key, "slows computing, which takes no time; set `compute` or `per_sample`");
        }
        links
    }
}

/// A network with its links: all that the modelled clock needs besides the schedule.
#[derive(Debug)]
pub struct Deployment {
    /// Who hears whom in each exchange.
    pub wiring: Arc<Wiring>,
    /// How a round ends.
    pub sync: Synchrony,
    pub(super) links: Links,
    pub(super) delays: Delays,
    pub(super) jitters: Draws,
    slowdowns: Draws,
}

impl Deployment {
    /// Builds the network and measures its links. `has_server` puts a server in the graph's place.
    pub fn new(
        settings: &NetworkSettings,
        links: &Links,
        sync: Synchrony,
        has_server: bool,
        seed: u64,
    ) -> Result<Self, InputError> {
        let survey = links.latency.survey(settings)?;
        let mut network = settings.build_sized(seed, survey.agents())?;
        if has_server {
            network = network.served()?;
        }
        let agents = network.graph.agents();
        links.faults.check(agents)?;
        check_agents("links.slow_agents", &links.slow_agents, agents)?;
        network.description.extend(survey.describe().map(|note| format!("; {note}")));
        let delays = survey.delays(&mut network.graph)?;
        let seed = links.seed.map_or(seed, |seed| seed as u64);
        Ok(Self {
            wiring: Wiring::new(network.into(), links.faults.clone(), seed).into(),
            sync,
            links: links.clone(),
            delays,
            jitters: Draws::new(seed, "jitter"),
            slowdowns: Draws::new(seed, "slow rounds"),
        })
    }

    /// The graph and its weights.
    pub fn network(&self) -> &Arc<Network> {
        &self.wiring.network
    }

    /// Whether the clock needs each agent's samples in each round.
    pub fn times_samples(&self) -> bool {
        self.links.per_sample > 0.0
    }

    /// Whether rounds that send the same take the same time.
    pub(super) fn is_steady(&self) -> bool {
        let Links { jitter, per_sample, slow_rounds, .. } = self.links;
        self.sync == Synchrony::Barrier
            && self.wiring.is_steady()
            && [jitter, per_sample, slow_rounds] == [0.0; 3]
    }

    #[inline]
    pub(super) fn compute_seconds(&self, round: u64, agent: usize, samples: u64) -> f64 {
        let links = &self.links;
        let is_slow = links.slow_agents.binary_search(&agent).is_ok()
            || links.slow_rounds > 0.0
                && self.slowdowns.at(round).at(agent as u64).uniform() <= links.slow_rounds;
        let seconds = links.compute + links.per_sample * samples as f64;
        if is_slow { links.slowdown * seconds } else { seconds }
    }
}
