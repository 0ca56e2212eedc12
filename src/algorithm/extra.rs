//! EXTRA, of Shi, Ling, Wu and Yin, with our step in y. It converges with one exchange a round.
//!
//! ```text
//! x' = W x − η_x h + c        c' = c + (W x − x)/2        y' = Proj(y + η_y k)
//! ```
//!
//! c starts at 0. Two rounds, subtracted, give the usual
//! `x' = x + W x − (x⁻ + W x⁻)/2 − η_x (h − h⁻)`; this form stays right when `η_x` changes.

use super::{Agent, Batching, Local, Method, Needs, Setup, State};
use crate::input::{InputError, Keys};
use crate::math::Vector;
use crate::network::{Inbox, Outbox, Schedule};

/// Mixing, a gradient step and a correction that sums past disagreement.
#[derive(Debug, Clone, Copy)]
pub struct Extra;

impl Method for Extra {
    const NAME: &'static str = "extra";
    const ABOUT: &'static str = "EXTRA: exact with one exchange in each round";
    const BATCH: Batching = Batching::Optional;
    const NEEDS: Needs = Needs::FixedWeights;

    type Agent = Corrector;

    fn read(_: &mut Keys<'_>) -> Self {
        Self
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<Schedule, InputError> {
        Ok(setup.mixing(1))
    }

    fn agent(&self, _: usize, mut local: Local) -> Corrector {
        let (x, h) = local.start();
        Corrector { local, c: x.zeros_like(), pull: x.zeros_like(), x, h }
    }
}

/// One agent of EXTRA.
pub struct Corrector {
    local: Local,
    x: Vector,
    h: Vector,
    c: Vector,
    /// Room for `W x − x`.
    pull: Vector,
}

impl Agent for Corrector {
    #[inline(always)]
    fn send(&mut self, _: usize, outbox: &mut Outbox<'_>) {
        outbox.send([(1.0, &self.x)]);
        self.local.ascend();
    }

    #[inline(always)]
    fn receive(&mut self, _: usize, inbox: &Inbox<'_>) {
        let Self { local, x, h, c, pull } = self;
        inbox.pull_into(x, pull);
        x.add([(1.0, pull), (-local.eta_x, h), (1.0, c)]);
        c.add([(0.5, pull)]);
        local.gradient(x, h);
    }

    fn state(&mut self) -> State<'_> {
        State::new(&mut self.local, &mut self.x, [&mut self.h, &mut self.c])
    }
}
