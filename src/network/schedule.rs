//! What is sent in each exchange of a round. It is public: it depends on no agent's data.

use std::fmt;
use std::sync::Arc;

use crate::math::{Lane, Precision};

/// The length that an encoded message is stored with. It is framing, and not counted as payload.
pub(super) const LENGTH_BYTES: usize = size_of::<u32>();

/// The message that every agent sends in one exchange.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Payload {
    /// A vector of this length and precision, which the receivers mix.
    Vector(usize, Precision),
    /// This many encoded bytes, which the receivers read one by one.
    Bytes(usize),
}

impl Payload {
    /// Its size on the wire.
    pub fn bytes(self) -> usize {
        match self {
            Self::Vector(len, precision) => len * precision.bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }

    /// The lanes that hold it.
    pub(crate) fn lanes(self) -> usize {
        match self {
            Self::Vector(len, precision) => precision.lanes(len),
            Self::Bytes(bytes) => (LENGTH_BYTES + bytes).div_ceil(size_of::<Lane>()),
        }
    }
}

/// Sizes that differ from the payloads' in the first rounds, or in all.
pub trait Irregular: Send + Sync {
    /// The first round, from 0, in and after which every message is its exchange's whole payload.
    fn until(&self) -> u64;

    /// The bytes that `agent` sends to each neighbor, at most the payload's; `None` for no message.
    fn bytes(&self, round: u64, exchange: usize, agent: usize) -> Option<usize>;
}

/// The exchanges of a run. Engines hold agents to it, and the modelled clock is computed from it.
#[derive(Clone)]
pub struct Schedule {
    /// The exchanges of a round, at least one.
    pub payloads: Vec<Payload>,
    /// Where messages are smaller or left out.
    pub irregular: Option<Arc<dyn Irregular>>,
    /// The rounds of the run, if the method plans them.
    pub rounds: Option<u64>,
}

impl Schedule {
    /// These exchanges in every round.
    pub fn new(payloads: Vec<Payload>) -> Self {
        Self { payloads, irregular: None, rounds: None }
    }

    /// What decides the sizes in `round`, if the payloads do not.
    pub(crate) fn irregular_in(&self, round: u64) -> Option<&dyn Irregular> {
        self.irregular.as_deref().filter(|irregular| round < irregular.until())
    }

    /// The bytes that `agent` sends to each neighbor; `None` for no message.
    pub fn bytes(&self, round: u64, exchange: usize, agent: usize) -> Option<usize> {
        match self.irregular_in(round) {
            Some(irregular) => irregular.bytes(round, exchange, agent),
            None => Some(self.payloads[exchange].bytes()),
        }
    }

    /// The lanes that hold any one message.
    pub(crate) fn lanes(&self) -> usize {
        self.payloads.iter().map(|payload| payload.lanes()).max().unwrap_or(0)
    }
}

impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Schedule")
            .field("payloads", &self.payloads)
            .field("rounds", &self.rounds)
            .finish_non_exhaustive()
    }
}
