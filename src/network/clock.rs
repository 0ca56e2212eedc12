//! The modelled time of a run. It follows from the schedule and the wiring, so no engine keeps it.

use serde::{Deserialize, Serialize};

use super::wiring::pair;
use super::{Account, Deployment, Schedule, Synchrony};

/// The most edges whose traffic is counted one by one.
pub const COUNTED_EDGES: usize = 1024;

/// The modelled clock. Its reading at a round does not depend on where it was read before.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Clock {
    rounds: u64,
    /// The first rounds, each worked out by itself.
    stepped: Ledger,
    /// Any one of the later rounds, which are all alike.
    #[serde(skip)]
    regular: Option<Ledger>,
}

/// The time and traffic of some rounds.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Ledger {
    rounds: u64,
    /// The latest clock.
    pub seconds: f64,
    /// Each machine's clock. Under the barrier they count from the round's start.
    clocks: Vec<f64>,
    /// Each machine's time computing, transmitting, and waiting for a message under way.
    pub spent: Vec<[f64; 3]>,
    /// The messages and bytes of each arc of a small graph.
    pub traffic: Vec<[u64; 2]>,
}

impl Clock {
    /// Runs `rounds` more rounds. Where the deployment [times samples](Deployment::times_samples),
    /// `samples` has every agent's, round after round.
    pub fn advance(&mut self, rounds: u64, samples: &[u64], on: &Deployment, schedule: &Schedule) {
        self.rounds += rounds;
        let mut samples = samples.chunks(on.network().graph.agents());
        let is_regular = |round| on.is_steady() && schedule.irregular_in(round).is_none();
        while self.stepped.rounds < self.rounds && !is_regular(self.stepped.rounds) {
            self.stepped.step(samples.next().unwrap_or_default(), on, schedule);
        }
    }

    /// Whether a clock that was read from a file stands at `round`, with no count above `most`.
    pub(crate) fn is_at(&self, round: u64, most: u64) -> bool {
        let mut counts = self.stepped.traffic.as_flattened().iter();
        self.rounds == round && self.stepped.rounds <= round && counts.all(|&count| count <= most)
    }

    /// The latest clock.
    pub fn seconds(&mut self, on: &Deployment, schedule: &Schedule) -> f64 {
        self.parts(on, schedule).map(|(times, ledger)| times as f64 * ledger.seconds).sum()
    }

    /// Where the time and the traffic went.
    pub fn account(&mut self, on: &Deployment, schedule: &Schedule) -> Account {
        let mut total = Ledger::default();
        total.open(on);
        for (times, ledger) in self.parts(on, schedule) {
            total.seconds += times as f64 * ledger.seconds;
            (total.spent.as_flattened_mut().iter_mut().zip(ledger.spent.as_flattened()))
                .for_each(|(sum, part)| *sum += times as f64 * part);
            (total.traffic.as_flattened_mut().iter_mut().zip(ledger.traffic.as_flattened()))
                .for_each(|(sum, part)| *sum += times * part);
        }
        Account::new(total, on)
    }

    /// The ledgers that make up the run so far, and how often each counts.
    fn parts(
        &mut self,
        on: &Deployment,
        schedule: &Schedule,
    ) -> impl Iterator<Item = (u64, &Ledger)> {
        let rest = self.rounds - self.stepped.rounds;
        if rest > 0 && self.regular.is_none() {
            let first = Ledger { rounds: self.stepped.rounds, ..Ledger::default() };
            self.regular.insert(first).step(&[], on, schedule);
        }
        [(1, &self.stepped)].into_iter().chain(self.regular.as_ref().map(|one| (rest, one)))
    }
}

impl Ledger {
    fn open(&mut self, on: &Deployment) {
        let graph = &on.network().graph;
        let machines = graph.agents() + usize::from(on.wiring.server().is_some());
        let is_counted = graph.edges() <= COUNTED_EDGES && on.wiring.server().is_none();
        self.clocks.resize(machines, 0.0);
        self.spent.resize(machines, [0.0; 3]);
        self.traffic.resize(if is_counted { 2 * graph.edges() } else { 0 }, [0; 2]);
    }

    fn step(&mut self, samples: &[u64], on: &Deployment, schedule: &Schedule) {
        self.open(on);
        for agent in 0..on.network().graph.agents() {
            let seconds =
                on.compute_seconds(self.rounds, agent, samples.get(agent).copied().unwrap_or(0));
            self.clocks[agent] += seconds;
            self.spent[agent][0] += seconds;
        }
        (0..schedule.payloads.len()).for_each(|exchange| self.exchange(exchange, on, schedule));
        let latest = self.clocks.iter().copied().fold(0.0, f64::max);
        match on.sync {
            Synchrony::Neighbors => self.seconds = latest,
            Synchrony::Barrier => {
                self.seconds += latest + on.links.barrier;
                self.clocks.fill(0.0);
            }
        }
        self.rounds += 1;
    }

    /// A machine's k-th message leaves at `clock + k·bytes/bandwidth`, and the machine goes on once
    /// its last message has left and the last one for it has arrived.
    fn exchange(&mut self, exchange: usize, on: &Deployment, schedule: &Schedule) {
        let Deployment { wiring, links, delays, .. } = on;
        let (graph, moment) = (&wiring.network.graph, wiring.at(self.rounds, exchange));
        let jitters = on.jitters.at(self.rounds).at(exchange as u64);
        // For each machine, its last arrival and how long that message was under way.
        let mut arrivals = vec![(0.0, 0.0); self.clocks.len()];
        for (sender, clock) in self.clocks.iter_mut().enumerate() {
            let Some(bytes) = schedule.bytes(self.rounds, exchange, sender) else { continue };
            let (transmission, mut sending) = (8.0 * bytes as f64 / links.bandwidth, 0.0);
            moment.sends(sender, |receiver, sendings| {
                sending += transmission;
                let mut flight = delays.between(graph, wiring.site(sender), wiring.site(receiver))
                    + (sendings - 1) as f64 * (links.timeout + transmission);
                if links.jitter > 0.0 {
                    flight -=
                        links.jitter * libm::log(jitters.at(pair(sender, receiver)).uniform());
                }
                let arrival = *clock + sending + flight;
                if arrival > arrivals[receiver].0 {
                    arrivals[receiver] = (arrival, flight);
                }
                if !self.traffic.is_empty()
                    && let Some(arc) = graph.entry(sender, receiver)
                {
                    self.traffic[arc][0] += sendings;
                    self.traffic[arc][1] += sendings * bytes as u64;
                }
            });
            *clock += sending;
            self.spent[sender][1] += sending;
        }
        let machines = self.clocks.iter_mut().zip(&mut self.spent);
        for ((clock, spent), (arrival, flight)) in machines.zip(arrivals) {
            spent[2] += (arrival - *clock).max(0.0).min(flight);
            *clock = clock.max(arrival);
        }
    }
}
