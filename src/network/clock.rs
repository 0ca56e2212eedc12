//! The modelled time of a run. It follows from the schedule and the wiring, so no engine keeps it.

use std::hint::select_unpredictable;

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

/// For each machine, its last arrival and how long that message was under way. Zero between exchanges.
type Arrivals = Vec<(f64, f64)>;

impl Clock {
    /// Runs `rounds` more rounds. Where the deployment [times samples](Deployment::times_samples),
    /// `samples` has every agent's, round after round.
    pub fn advance(&mut self, rounds: u64, samples: &[u64], on: &Deployment, schedule: &Schedule) {
        self.rounds += rounds;
        let mut samples = samples.chunks(on.network().graph.agents());
        let is_regular = |round| on.is_steady() && schedule.irregular_in(round).is_none();
        let mut arrivals = Vec::new();
        while self.stepped.rounds < self.rounds && !is_regular(self.stepped.rounds) {
            self.stepped.step(samples.next().unwrap_or_default(), on, schedule, &mut arrivals);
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
            self.regular.insert(first).step(&[], on, schedule, &mut Vec::new());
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

    fn step(
        &mut self,
        samples: &[u64],
        on: &Deployment,
        schedule: &Schedule,
        arrivals: &mut Arrivals,
    ) {
        self.open(on);
        arrivals.resize(self.clocks.len(), (0.0, 0.0));
        for agent in 0..on.network().graph.agents() {
            let seconds =
                on.compute_seconds(self.rounds, agent, samples.get(agent).copied().unwrap_or(0));
            self.clocks[agent] += seconds;
            self.spent[agent][0] += seconds;
        }
        for exchange in 0..schedule.payloads.len() {
            match on.links.jitter > 0.0 {
                true => self.exchange::<true>(exchange, on, schedule, arrivals),
                false => self.exchange::<false>(exchange, on, schedule, arrivals),
            }
        }
        let latest = self.clocks.iter().fold(0.0, |a, &b| if b > a { b } else { a });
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
    fn exchange<const JITTERS: bool>(
        &mut self,
        exchange: usize,
        on: &Deployment,
        schedule: &Schedule,
        arrivals: &mut [(f64, f64)],
    ) {
        let Deployment { wiring, links, delays, .. } = on;
        let Self { rounds, clocks, spent, traffic, .. } = self;
        let (round, traffic, spent) = (*rounds, &mut traffic[..], &mut spent[..]);
        let (moment, jitters) =
            (wiring.at(round, exchange), on.jitters.at(round).at(exchange as u64));
        let timed = |bytes: usize| (bytes, 8.0 * bytes as f64 / links.bandwidth);
        let is_regular = schedule.irregular_in(round).is_none();
        let whole = is_regular.then(|| timed(schedule.payloads[exchange].bytes()));
        for (sender, (clock, spent)) in clocks.iter_mut().zip(&mut *spent).enumerate() {
            let message = whole.or_else(|| schedule.bytes(round, exchange, sender).map(timed));
            let Some((bytes, transmission)) = message else { continue };
            let (start, mut sending) = (*clock, 0.0);
            moment.sends_along(
                sender,
                #[inline(always)]
                |receiver, arc, sendings| {
                    sending += transmission;
                    let mut flight = delays.along(arc);
                    if sendings > 1 {
                        flight += (sendings - 1) as f64 * (links.timeout + transmission);
                    }
                    let last = &mut arrivals[receiver];
                    if JITTERS {
                        flight -=
                            links.jitter * libm::log(jitters.at(pair(sender, receiver)).uniform());
                    }
                    let arrival = start + sending + flight;
                    // Whole numbers are chosen without a branch, which jitter would make a toss-up.
                    let [new, old] = [flight, last.1].map(f64::to_bits);
                    let is_later = arrival > last.0;
                    last.1 = f64::from_bits(select_unpredictable(is_later, new, old));
                    last.0 = if is_later { arrival } else { last.0 };
                    if let Some(counts) = arc.and_then(|arc| traffic.get_mut(arc)) {
                        counts[0] += sendings;
                        counts[1] += sendings * bytes as u64;
                    }
                },
            );
            *clock += sending;
            spent[1] += sending;
        }
        for ((clock, spent), last) in clocks.iter_mut().zip(spent).zip(arrivals) {
            let (arrival, flight) = std::mem::take(last);
            let later = if arrival > *clock { arrival } else { *clock };
            let wait = later - *clock;
            spent[2] += if wait < flight { wait } else { flight };
            *clock = later;
        }
    }
}
