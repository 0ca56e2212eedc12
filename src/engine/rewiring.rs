//! A block's steps where links fail, change or run one way, or where samples are timed.
//!
//! Boards travel between the same blocks in every exchange, which keeps them in step. Here each
//! agent is given only the messages that reach it, and only those are counted.

use std::sync::Arc;

use super::Traffic;
use super::cohort::{Sources, Step};
use crate::network::{Schedule, Wiring};

pub(super) struct Rewiring {
    wiring: Arc<Wiring>,
    /// The sources of the exchange being received.
    pub sources: Sources,
    /// The sites that a block of one agent sends to in this step.
    pub told: Vec<u32>,
    /// Each place's count of samples between one round and the next, if they are timed.
    pub samples: Option<Vec<u64>>,
    row: Vec<(usize, f64)>,
}

impl Rewiring {
    /// `None` if plain sweeps will do.
    pub fn new(wiring: &Arc<Wiring>, times_samples: bool) -> Option<Box<Self>> {
        (times_samples || !wiring.is_plain()).then(|| {
            let (sources, told, row) = Default::default();
            let samples = times_samples.then(Vec::new);
            Box::new(Self { wiring: wiring.clone(), sources, told, samples, row })
        })
    }

    /// Works out a step for the agents `numbers`, who have `all` sources, and returns its traffic.
    pub fn begin(
        &mut self,
        step: Step,
        numbers: &[u32],
        all: &Sources,
        schedule: &Schedule,
    ) -> Traffic {
        if let Some(exchange) = step.receive {
            let has_ended = exchange + 1 == schedule.payloads.len();
            self.listen(numbers, all, step.round - u64::from(has_ended), exchange);
        }
        let count = |exchange| self.count(numbers, schedule, step.round, exchange);
        step.send.map_or_default(count)
    }

    /// Picks the sources of one exchange, and weighs them.
    fn listen(&mut self, numbers: &[u32], all: &Sources, round: u64, exchange: usize) {
        let (moment, live) = (self.wiring.at(round, exchange), &mut self.sources);
        live.clear();
        for (place, &agent) in numbers.iter().enumerate() {
            let own = all.of(place);
            moment.row(agent as usize, &mut self.row);
            live.push(self.row.iter().map(|&(at, weight)| own[at].weighted(weight)));
        }
    }

    /// The traffic of one exchange. The sweeps hold its messages to the schedule.
    fn count(
        &mut self,
        numbers: &[u32],
        schedule: &Schedule,
        round: u64,
        exchange: usize,
    ) -> Traffic {
        let (moment, mut traffic) = (self.wiring.at(round, exchange), Traffic::default());
        self.told.clear();
        let agents = numbers.iter().map(|&agent| agent as usize);
        for sender in agents.flat_map(|agent| self.wiring.machines(agent..agent + 1)) {
            let Some(bytes) = schedule.bytes(round, exchange, sender) else { continue };
            moment.sends(sender, |receiver, sendings| {
                traffic = traffic + Traffic::of(sendings as usize, bytes);
                self.told.extend((numbers.len() == 1).then(|| self.wiring.site(receiver) as u32));
            });
        }
        traffic
    }
}
