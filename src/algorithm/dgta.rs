//! Gradient tracking with descent ascent: Algorithms 1 and 2 of You, Huang and Pu,
//! *Decentralized Min-Max Optimization with Gradient Tracking*.
//!
//! ```text
//! x' = W(x − η_x g)        y' = Proj(y + η_y k)        g' = W(g + h' − h)
//! ```
//!
//! `(h, k)` are the gradients at `(x, y)`, and g starts at h. The paper's listings print i for j
//! inside the sum that mixes g; its proofs use j, as here.
//!
//! Under privacy, h is a release of the Gaussian mechanism. The old h is kept and never recomputed,
//! which would be another release, so T rounds make T + 1.

use super::guard::NoisyBatches;
use super::{Agent, Batching, Local, Method, Setup, State};
use crate::input::{InputError, Keys};
use crate::math::Vector;
use crate::network::{Inbox, Outbox, Schedule};
use crate::privacy::Noise;

/// DGTA, or DSGTA if `STOCHASTIC`. They differ only in where the gradients come from.
#[derive(Debug, Clone)]
pub struct Tracking<const STOCHASTIC: bool> {
    noisy: Option<NoisyBatches>,
}

/// Gradient tracking with exact gradients.
pub type Dgta = Tracking<false>;

/// Gradient tracking with mini-batches.
pub type Dsgta = Tracking<true>;

impl<const STOCHASTIC: bool> Method for Tracking<STOCHASTIC> {
    const NAME: &'static str = if STOCHASTIC { "dsgta" } else { "dgta" };
    const ABOUT: &'static str = if STOCHASTIC {
        "Descent ascent with gradient tracking, on mini-batches"
    } else {
        "Descent ascent with gradient tracking"
    };
    const BATCH: Batching = if STOCHASTIC { Batching::Required } else { Batching::Never };
    const TRACKS: bool = true;
    const PRIVATE: bool = STOCHASTIC;

    type Agent = Tracker;

    fn read(_: &mut Keys<'_>) -> Self {
        Self { noisy: None }
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<Schedule, InputError> {
        self.noisy = NoisyBatches::plan(setup)?;
        Ok(setup.mixing(2))
    }

    fn noise(&self) -> Option<Noise> {
        self.noisy.as_ref().map(NoisyBatches::noise)
    }

    fn agent(&self, number: usize, mut local: Local) -> Tracker {
        if let Some(noisy) = &self.noisy {
            noisy.guard(number, &mut local);
        }
        let (x, h) = local.start();
        Tracker { local, x, g: h.clone(), h }
    }
}

/// One agent of DGTA or DSGTA.
pub struct Tracker {
    local: Local,
    x: Vector,
    g: Vector,
    h: Vector,
}

impl Agent for Tracker {
    #[inline(always)]
    fn send(&mut self, exchange: usize, outbox: &mut Outbox<'_>) {
        let Self { local, x, g, h } = self;
        match exchange {
            0 => {
                outbox.send([(1.0, x), (-local.eta_x, g)]);
                local.ascend();
            }
            _ => outbox.send([(1.0, g), (1.0, h)]),
        }
    }

    #[inline(always)]
    fn receive(&mut self, exchange: usize, inbox: &Inbox<'_>) {
        let Self { local, x, g, h } = self;
        match exchange {
            0 => {
                inbox.mix_into(x);
                g.add([(-1.0, h)]);
                local.gradient(x, h);
            }
            _ => inbox.mix_into(g),
        }
    }

    fn state(&mut self) -> State<'_> {
        State::new(&mut self.local, &mut self.x, [&mut self.g, &mut self.h])
    }
}
