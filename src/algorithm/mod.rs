//! Methods. Each is a small state machine for one agent, and knows nothing of threads or files.

pub mod audit;
mod brief;
mod course;
mod decay;
mod dgda;
mod dgta;
mod dm_hsgd;
mod extra;
mod frank_wolfe;
mod gda;
mod gt_da;
mod gt_eg;
mod gt_ogda;
mod guard;
mod local;
mod localization;
mod mirror_descent;
mod mixing;
mod needs;
mod nids;
mod panic;
mod push_pull;
mod theory;

use bytemuck::Pod;
use smallvec::SmallVec;

use crate::input::{InputError, Keys};
use crate::math::Vector;
use crate::network::{Inbox, Network, Outbox, Payload, Schedule};
use crate::privacy::{Noise, Privacy};
use crate::problem::Problem;

pub use decay::Pace;
pub use dgda::Dgda;
pub use dgta::{Dgta, Dsgta};
pub use dm_hsgd::DmHsgd;
pub use extra::Extra;
pub use frank_wolfe::FrankWolfe;
pub use gda::Gda;
pub use gt_da::GtDa;
pub use gt_eg::GtEg;
pub use gt_ogda::GtOgda;
pub use local::{Local, Steps};
pub use localization::Localization;
pub use mirror_descent::MirrorDescent;
pub use mixing::Mixing;
pub use needs::Needs;
pub use nids::Nids;
pub use panic::AgentPanic;
pub use push_pull::PushPull;
pub use theory::{Errors, Etas, Horizon, Theory};

/// A `kind` of `[algorithm]`. Its step sizes, their schedules and `batch` are read for it.
pub trait Method: Clone + Send + Sync + 'static {
    /// The name that scenarios use.
    const NAME: &'static str;
    /// One line on what it is.
    const ABOUT: &'static str;
    /// Whether it takes `batch`.
    const BATCH: Batching;
    /// Whether the first vector after x in an agent's [`State`] tracks the mean gradient.
    const TRACKS: bool = false;
    /// Whether it is for [one shared y](Problem::shared_y), and not for a y at each agent.
    const SHARES_Y: bool = false;
    /// What it asks of its network.
    const NEEDS: Needs = Needs::Mean;
    /// Whether its schedule gives the number of rounds, so that a scenario need not.
    const PLANS_ROUNDS: bool = false;
    /// Whether it keeps x in a convex problem's ball, by steps of its own, without `eta_x` and `eta_y`.
    const ON_BALL: bool = false;
    /// Whether it heeds [`Setup::privacy`] and gives its [`noise`](Self::noise). If not, `[privacy]`
    /// is refused.
    const PRIVATE: bool = false;

    /// One agent running it.
    type Agent: Agent;

    /// Reads its own keys.
    fn read(keys: &mut Keys<'_>) -> Self;

    /// Says what its agents will send, and works out whatever they share. It may refuse the run.
    fn prepare(&mut self, setup: &Setup<'_>) -> Result<Schedule, InputError>;

    /// Once prepared for privacy, the noise of the agent with the fewest records.
    fn noise(&self) -> Option<Noise> {
        None
    }

    /// Once prepared, about how many records an agent reads in a round, if it plans that itself.
    /// The default rows are spaced by it.
    fn records_per_round(&self) -> Option<usize> {
        None
    }

    /// Once prepared, the memory that an agent takes beyond a few vectors like x.
    fn extra_bytes(&self) -> u64 {
        0
    }

    /// Agent `number` at its starting point. Gradients taken here are set-up, and are not counted.
    fn agent(&self, number: usize, local: Local) -> Self::Agent;
}

/// What a method may know of a run as a whole, before it starts.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    /// The graph and its weights.
    pub network: &'a Network,
    /// The problem.
    pub problem: &'a dyn Problem,
    /// The scenario's `rounds`, which only a method that plans its own may lack.
    pub rounds: Option<u64>,
    /// The scenario's `batch`.
    pub batch: Option<usize>,
    /// The scenario's seed.
    pub seed: u64,
    /// Whether all agents' records, if they have any, come from one distribution.
    pub is_iid: bool,
    /// `[privacy]`, for a method that is [private](Method::PRIVATE).
    pub privacy: Option<Privacy>,
}

impl Setup<'_> {
    /// Each agent's number of [records](Problem::records).
    pub fn records(&self) -> Option<Vec<usize>> {
        (0..self.network.graph().agents()).map(|agent| self.problem.records(agent)).collect()
    }

    /// The usual schedule: `exchanges` in each round, each of a vector like x.
    pub fn mixing(&self, exchanges: usize) -> Schedule {
        Schedule::new(vec![
            Payload::Vector(self.problem.dim(), self.problem.precision());
            exchanges
        ])
    }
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
    pub others: SmallVec<&'a mut Vector, 4>,
    /// Whatever else it keeps, such as a counter. Each part has a fixed size.
    pub plain: SmallVec<&'a mut [u8], 2>,
}

/// What the observer reads of one agent.
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// Its side of the problem.
    pub local: &'a Local,
    /// Its x.
    pub x: &'a Vector,
    /// Its estimate of the mean gradient, if it keeps one.
    pub tracker: Option<&'a Vector>,
}

impl<'a> State<'a> {
    /// The view of an agent whose method [`tracks`](Method::TRACKS), or does not.
    #[inline(always)]
    pub(crate) fn view(self, tracks: bool) -> View<'a> {
        let tracker = self.others.into_iter().next().filter(|_| tracks).map(|tracker| &*tracker);
        View { local: self.local, x: self.x, tracker }
    }

    /// Lists an agent's state.
    pub fn new<const N: usize>(
        local: &'a mut Local,
        x: &'a mut Vector,
        others: [&'a mut Vector; N],
    ) -> Self {
        Self { local, x, others: others.into_iter().collect(), plain: SmallVec::new() }
    }

    /// Also lists plain numbers. For one, use [`std::slice::from_mut`].
    pub fn with<T: Pod>(mut self, numbers: &'a mut [T]) -> Self {
        self.plain.push(bytemuck::cast_slice_mut(numbers));
        self
    }
}
