//! Cheaper mixing. An agent of this module holds one of any method, takes the vector v that it
//! would send, and hands it something in place of `W v`.

mod chebyshev;
mod compressed;

use std::sync::Arc;

use super::Agent;
use crate::input::InputError;
use crate::math::{Lane, Precision};
use crate::network::{
    Compression, Inbox, Irregular, Network, NetworkSettings, Outbox, Payload, Schedule,
};
use chebyshev::Gossiper;
use compressed::Compressor;

/// With λ below this, one plain exchange is already exact.
const EXACT: f64 = 1e-12;
/// The first rounds of an irregular schedule, which are checked before the run.
const CHECKED_ROUNDS: u64 = 16;

/// What stands in for `W v` in a run.
#[derive(Debug, Clone)]
pub struct Mixing {
    rule: Rule,
    /// The length and precision of the vector in each of the method's exchanges.
    vectors: Arc<[(usize, Precision)]>,
}

#[derive(Debug, Clone)]
enum Rule {
    /// The weight ω of each step.
    Chebyshev(Arc<[f64]>),
    Compressed(Compression),
}

impl Mixing {
    /// What `settings` ask for, if not plain mixing. A method's `schedule` becomes the one on the wire.
    pub fn plan(
        settings: &NetworkSettings,
        network: &Network,
        schedule: &mut Schedule,
    ) -> Result<Option<Self>, InputError> {
        let Some(key) = settings.mixing_key() else { return Ok(None) };
        let vectors = whole_vectors(schedule, network.graph().agents()).ok_or_else(|| {
            InputError::key(key, "needs a method whose agents all send whole vectors together")
        })?;
        let (rule, steps) = match settings.compression {
            Some(compression) => (Rule::Compressed(compression), 1),
            None => {
                let unknown = || InputError::key(key, "needs the spectral gap, which is not known");
                let lambda = 1.0 - network.spectral_gap().ok_or_else(unknown)?;
                if lambda < EXACT {
                    return Ok(None);
                }
                let steps = settings.gossip_steps;
                (Rule::Chebyshev(chebyshev::weights(lambda, steps)), steps)
            }
        };
        let on_wire = |&(len, precision)| match &rule {
            Rule::Chebyshev(_) => Payload::Vector(len, precision),
            Rule::Compressed(it) => Payload::Bytes(it.codec.bytes(len, precision)),
        };
        schedule.payloads =
            vectors.iter().flat_map(|vector| std::iter::repeat_n(on_wire(vector), steps)).collect();
        let payloads = schedule.payloads.clone();
        schedule.irregular = schedule
            .irregular
            .take()
            .map(|inner| Arc::new(Silences { inner, payloads, steps }) as _);
        Ok(Some(Self { rule, vectors }))
    }

    /// About the memory that it adds to an agent.
    pub fn agent_bytes(&self) -> u64 {
        let entries: usize = self.vectors.iter().map(|(len, _)| len).sum();
        (4 * entries * size_of::<f64>()) as u64
    }

    /// The agent that runs `agent` with this mixing.
    pub(crate) fn wrap(&self, agent: Box<dyn Agent>) -> Box<dyn Agent> {
        let lanes = self.vectors.iter().map(|&(len, precision)| precision.lanes(len)).max();
        let inner = Inner {
            agent,
            vectors: self.vectors.clone(),
            row: vec![Lane::ZERO; lanes.unwrap_or(0)].into(),
            is_silent: false,
        };
        match &self.rule {
            Rule::Chebyshev(weights) => Box::new(Gossiper::new(inner, weights.clone())),
            Rule::Compressed(compression) => Box::new(Compressor::new(inner, *compression)),
        }
    }
}

/// The vector of each exchange, if in each either all agents send it whole or none sends.
fn whole_vectors(schedule: &Schedule, agents: usize) -> Option<Arc<[(usize, Precision)]>> {
    let vector = |(exchange, payload): (usize, &Payload)| {
        let is_whole = |round| {
            let size = schedule.bytes(round, exchange, 0).map(|_| payload.bytes());
            (0..agents).all(|agent| schedule.bytes(round, exchange, agent) == size)
        };
        let mut rounds =
            (0..CHECKED_ROUNDS).filter(|&round| schedule.irregular_in(round).is_some());
        match *payload {
            Payload::Vector(len, precision) if rounds.all(is_whole) => Some((len, precision)),
            _ => None,
        }
    };
    schedule.payloads.iter().enumerate().map(vector).collect()
}

/// Nothing is on the wire where the method sends nothing.
struct Silences {
    inner: Arc<dyn Irregular>,
    payloads: Vec<Payload>,
    steps: usize,
}

impl Irregular for Silences {
    fn until(&self) -> u64 {
        self.inner.until()
    }

    fn bytes(&self, round: u64, exchange: usize, agent: usize) -> Option<usize> {
        let size = self.inner.bytes(round, exchange / self.steps, agent);
        size.map(|_| self.payloads[exchange].bytes())
    }
}

/// The method's own agent, with the one row that is its outbox and then its inbox.
struct Inner {
    agent: Box<dyn Agent>,
    vectors: Arc<[(usize, Precision)]>,
    row: Box<[Lane]>,
    /// Whether it sent nothing in this exchange.
    is_silent: bool,
}

impl Inner {
    /// The lanes of the vector of an exchange.
    fn row(&mut self, exchange: usize) -> &mut [Lane] {
        let (len, precision) = self.vectors[exchange];
        &mut self.row[..precision.lanes(len)]
    }

    /// Has the agent put its vector in the row.
    fn send(&mut self, exchange: usize) {
        let lanes = 0..self.row.len();
        let mut outbox = Outbox::new(&mut self.row, lanes);
        self.agent.send(exchange, &mut outbox);
        let (len, precision) = self.vectors[exchange];
        let is_whole = outbox.sent.is_none_or(|bytes| bytes == len * precision.bytes());
        assert!(is_whole, "it sent a vector of another size than its schedule has");
        self.is_silent = outbox.sent.is_none();
    }

    /// Gives the agent the row as the mix.
    fn receive(&mut self, exchange: usize) {
        self.agent.receive(exchange, &Inbox::mixed(&self.row));
    }
}
