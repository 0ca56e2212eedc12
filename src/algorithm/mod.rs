//! Methods. Each is a small state machine for one agent, and knows nothing of threads or files.

mod dgda;
mod dgta;
mod gt_da;
mod local;
mod panic;

use smallvec::SmallVec;

use crate::input::Keys;
use crate::math::Vector;
use crate::network::{Inbox, Outbox};

pub use dgda::Dgda;
pub use dgta::{Dgta, Dsgta};
pub use gt_da::GtDa;
pub use local::{Local, Steps};
pub use panic::AgentPanic;

/// A `kind` of `[algorithm]`. The keys `eta_x`, `eta_y` and `batch` are read for it.
pub trait Method: Sized + Send + Sync + 'static {
    /// The name that scenarios use.
    const NAME: &'static str;
    /// One line on what it is.
    const ABOUT: &'static str;
    /// The exchanges in a round, at least 1. In each, every agent sends one vector of x's length.
    const EXCHANGES: usize;
    /// Whether it takes `batch`.
    const BATCH: Batching;
    /// Whether the first vector after x in an agent's [`State`] tracks the mean gradient.
    const TRACKS: bool = false;

    /// One agent running it.
    type Agent: Agent;

    /// Reads its own keys.
    fn read(keys: &mut Keys<'_>) -> Self;

    /// An agent at its starting point. Gradients taken here are set-up, and are not counted.
    fn agent(&self, local: Local) -> Self::Agent;
}

/// Whether a method takes `batch`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Batching {
    /// It uses exact gradients.
    Never,
    /// It uses exact gradients unless `batch` is given.
    Optional,
    /// It needs `batch`.
    Required,
}

/// One agent. For each exchange of a round in turn, it is asked to `send` and then to `receive`.
///
/// Mark both `#[inline(always)]` to have them compiled for the CPU's widest instructions.
pub trait Agent: Send + 'static {
    /// Fills the message of an exchange.
    fn send(&mut self, exchange: usize, outbox: &mut Outbox<'_>);

    /// Takes the messages of an exchange, and computes.
    fn receive(&mut self, exchange: usize, inbox: &Inbox<'_>);

    /// All that it carries from one round to the next.
    fn state(&mut self) -> State<'_>;
}

/// An agent's state between rounds.
pub struct State<'a> {
    /// Its side of the problem, with y.
    pub local: &'a mut Local,
    /// Its copy of x.
    pub x: &'a mut Vector,
    /// Every other vector that it keeps.
    pub others: SmallVec<[&'a mut Vector; 4]>,
}

impl<'a> State<'a> {
    /// Lists an agent's state.
    pub fn new<const N: usize>(
        local: &'a mut Local,
        x: &'a mut Vector,
        others: [&'a mut Vector; N],
    ) -> Self {
        Self { local, x, others: others.into_iter().collect() }
    }
}
