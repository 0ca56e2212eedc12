//! Step-size schedules. They wrap any method's agents, so constant steps pay nothing for them.

use std::sync::Arc;

use super::{Agent, State};
use crate::input::form::{Count, List, Number};
use crate::input::{Keys, Kind};
use crate::network::{Inbox, Outbox};

/// A step size's factor in round t, counted from 0.
#[derive(Debug, Clone, PartialEq)]
enum Decay {
    Constant,
    /// `1/√(1 + t/scale)`.
    InverseSqrt(f64),
    /// `1/(1 + t/scale)`.
    Inverse(f64),
    /// Ascending rounds, each with the factor from then on.
    Piecewise(Vec<(u64, f64)>),
}

#[rustfmt::skip]
const DECAYS: &[Kind<Decay>] = &[
    Kind { name: "constant", about: "The same in every round", read: |_| Decay::Constant },
    Kind { name: "inverse-sqrt", about: "Falls as 1/√t", read: |keys| Decay::InverseSqrt(read_scale(keys)) },
    Kind { name: "inverse", about: "Falls as 1/t", read: |keys| Decay::Inverse(read_scale(keys)) },
    Kind { name: "piecewise", about: "Changes after given rounds", read: read_pieces },
];

fn read_scale(keys: &mut Keys<'_>) -> f64 {
    let about = "After t rounds, the step is divided by 1 + t/scale, or by its root";
    keys.or("scale", about, Number::Between(1e-6, 1e15), 1.0)
}

fn read_pieces(keys: &mut Keys<'_>) -> Decay {
    let about = "The rounds after which the step changes";
    let after = keys.required("after", about, List(Count(1, isize::MAX as usize)));
    let about = "What the first step is multiplied by from each of those on";
    let factors = keys.required("factors", about, List(Number::AtLeast(0.0)));
    if !after.is_sorted_by(|earlier, later| earlier < later) {
        keys.refuse("after", "must rise from each round to the next");
    }
    if factors.len() != after.len() {
        let (found, wanted) = (factors.len(), after.len());
        keys.refuse("factors", format!("lists {found}, but `after` lists {wanted}; give one each"));
    }
    Decay::Piecewise(after.into_iter().map(|round| round as u64).zip(factors).collect())
}

impl Decay {
    #[inline(always)]
    fn factor(&self, round: u64) -> f64 {
        match self {
            Self::Constant => 1.0,
            Self::InverseSqrt(scale) => (scale / (scale + round as f64)).sqrt(),
            Self::Inverse(scale) => scale / (scale + round as f64),
            Self::Piecewise(pieces) => {
                let begun = &pieces[..pieces.partition_point(|piece| piece.0 <= round)];
                begun.last().map_or(1.0, |piece| piece.1)
            }
        }
    }
}

/// The schedules of `η_x` and `η_y`, of which at least one is not constant.
#[derive(Debug, Clone)]
pub struct Pace(Arc<[Decay; 2]>);

impl Pace {
    /// Reads `schedule` and `schedule_y`. `None` if both step sizes are constant.
    pub(crate) fn read(keys: &mut Keys<'_>) -> Option<Self> {
        let about = "How the step sizes change over the rounds";
        let x = keys.kind("schedule", about, DECAYS, Some("constant"));
        let y = keys.kind("schedule_y", "Another schedule for eta_y", DECAYS, None);
        let decays = [x.clone()?, y.or(x)?];
        decays.iter().any(|decay| *decay != Decay::Constant).then(|| Self(decays.into()))
    }

    /// `agent`, with its step sizes set anew at the start of each round.
    pub(crate) fn wrap<A: Agent>(&self, mut agent: A) -> impl Agent + use<A> {
        let local = agent.state().local;
        Paced { first: [local.eta_x, local.eta_y], agent, pace: self.clone(), round: 0 }
    }
}

struct Paced<A> {
    agent: A,
    pace: Pace,
    first: [f64; 2],
    round: u64,
}

impl<A: Agent> Agent for Paced<A> {
    #[inline(always)]
    fn send(&mut self, exchange: usize, outbox: &mut Outbox<'_>) {
        if exchange == 0 {
            let (local, [x, y]) = (self.agent.state().local, &*self.pace.0);
            local.eta_x = self.first[0] * x.factor(self.round);
            local.eta_y = self.first[1] * y.factor(self.round);
            self.round += 1;
        }
        self.agent.send(exchange, outbox);
    }

    #[inline(always)]
    fn receive(&mut self, exchange: usize, inbox: &Inbox<'_>) {
        self.agent.receive(exchange, inbox);
    }

    fn state(&mut self) -> State<'_> {
        self.agent.state().with(std::slice::from_mut(&mut self.round))
    }
}
