//! NIDS, of Li, Shi and Yan, with our step in y. Its step size need not depend on the graph.
//!
//! ```text
//! v = x − η_x h + c        x' = (v + W v)/2        c' = c + (W v − v)/2        y' = Proj(y + η_y k)
//! ```
//!
//! c starts at 0, and the first round sends nothing: `x' = v`. From then on v is the usual
//! `2x − x⁻ − η_x (h − h⁻)`; this form stays right when `η_x` changes.

use std::sync::Arc;

use super::{Agent, Batching, Local, Method, Needs, Setup, State};
use crate::input::{InputError, Keys};
use crate::math::Vector;
use crate::network::{Inbox, Irregular, Outbox, Schedule};

/// A corrected gradient step, then lazy mixing.
#[derive(Debug, Clone, Copy)]
pub struct Nids;

struct SilentStart;

impl Irregular for SilentStart {
    fn until(&self) -> u64 {
        1
    }

    fn bytes(&self, _: u64, _: usize, _: usize) -> Option<usize> {
        None
    }
}

impl Method for Nids {
    const NAME: &'static str = "nids";
    const ABOUT: &'static str = "NIDS: exact with one exchange, at steps that suit any graph";
    const BATCH: Batching = Batching::Optional;
    const NEEDS: Needs = Needs::FixedWeights;

    type Agent = Adapter;

    fn read(_: &mut Keys<'_>) -> Self {
        Self
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<Schedule, InputError> {
        Ok(Schedule { irregular: Some(Arc::new(SilentStart)), ..setup.mixing(1) })
    }

    fn agent(&self, _: usize, mut local: Local) -> Adapter {
        let (x, h) = local.start();
        Adapter { local, c: x.zeros_like(), x, h, rounds: 0 }
    }
}

/// One agent of NIDS.
pub struct Adapter {
    local: Local,
    /// Within a round, v.
    x: Vector,
    h: Vector,
    c: Vector,
    rounds: u64,
}

impl Agent for Adapter {
    #[inline(always)]
    fn send(&mut self, _: usize, outbox: &mut Outbox<'_>) {
        let Self { local, x, h, c, rounds } = self;
        x.add([(-local.eta_x, h), (1.0, c)]);
        if *rounds > 0 {
            outbox.send([(1.0, x)]);
        }
        local.ascend();
    }

    #[inline(always)]
    fn receive(&mut self, _: usize, inbox: &Inbox<'_>) {
        let Self { local, x, h, c, rounds } = self;
        if *rounds > 0 {
            // h is spent, and lends its room to `W v − v`.
            let pull = &mut *h;
            inbox.pull_into(x, pull);
            x.add([(0.5, pull)]);
            c.add([(0.5, pull)]);
        }
        *rounds += 1;
        local.gradient(x, h);
    }

    fn state(&mut self) -> State<'_> {
        State::new(&mut self.local, &mut self.x, [&mut self.h, &mut self.c])
            .with(std::slice::from_mut(&mut self.rounds))
    }
}
