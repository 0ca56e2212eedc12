//! A block's sweeps where links fail, change or run one way, or where samples are timed.
//!
//! Boards travel between the same blocks in every exchange, which keeps them in step. Here each
//! agent is given only the messages that reach it, and only those are counted.

use std::ops::Range;
use std::sync::Arc;

use super::Traffic;
use crate::network::{Schedule, Source, Wiring};

pub(super) struct Rewiring {
    wiring: Arc<Wiring>,
    /// How many of `sources` each agent has in the exchange last received.
    pub source_counts: Vec<u32>,
    pub sources: Vec<Source>,
    /// The sites that the exchange last sent went to.
    pub told: Vec<u32>,
    /// Each agent's samples, round after round, if they are timed.
    pub samples: Option<Vec<u64>>,
    row: Vec<(usize, f64)>,
}

impl Rewiring {
    /// `None` if plain sweeps will do.
    pub fn new(wiring: &Arc<Wiring>, times_samples: bool) -> Option<Box<Self>> {
        (times_samples || !wiring.is_plain()).then(|| {
            let (source_counts, sources, told, row) = Default::default();
            let samples = times_samples.then(Vec::new);
            Box::new(Self { wiring: wiring.clone(), source_counts, sources, told, samples, row })
        })
    }

    /// Picks the sources of one exchange from `all` that the agents have, and weighs them.
    pub fn listen(
        &mut self,
        agents: Range<usize>,
        mut all: &[Source],
        round: u64,
        exchange: usize,
    ) {
        let moment = self.wiring.at(round, exchange);
        self.source_counts.clear();
        self.sources.clear();
        for agent in agents {
            let own;
            (own, all) = all.split_at(self.wiring.network.graph().degree(agent) + 1);
            moment.row(agent, &mut self.row);
            self.source_counts.push(self.row.len() as u32);
            self.sources.extend(self.row.iter().map(|&(at, weight)| Source { weight, ..own[at] }));
        }
    }

    /// The traffic of one exchange, whose messages a sweep has held to the schedule.
    pub fn count(
        &mut self,
        agents: Range<usize>,
        schedule: &Schedule,
        round: u64,
        exchange: usize,
    ) -> Traffic {
        let (moment, mut traffic) = (self.wiring.at(round, exchange), Traffic::default());
        self.told.clear();
        for sender in self.wiring.machines(agents) {
            let Some(bytes) = schedule.bytes(round, exchange, sender) else { continue };
            moment.sends(sender, |receiver, sendings| {
                traffic = traffic + Traffic::of(sendings as usize, bytes);
                self.told.push(self.wiring.site(receiver) as u32);
            });
        }
        traffic
    }
}
