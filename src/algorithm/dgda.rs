//! Decentralized gradient descent ascent. Without tracking, it stalls where agents differ.
//!
//! ```text
//! x' = W(x − η_x h)        y' = Proj(y + η_y k)
//! ```

use super::{Agent, Batching, Local, Method, Setup, State};
use crate::input::{InputError, Keys};
use crate::math::Vector;
use crate::network::{Inbox, Outbox, Schedule};

/// Descent ascent with mixing and no tracking.
#[derive(Debug, Clone, Copy)]
pub struct Dgda;

impl Method for Dgda {
    const NAME: &'static str = "dgda";
    const ABOUT: &'static str = "Descent ascent without tracking";
    const BATCH: Batching = Batching::Optional;

    type Agent = Diffuser;

    fn read(_: &mut Keys<'_>) -> Self {
        Self
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<Schedule, InputError> {
        Ok(setup.mixing(1))
    }

    fn agent(&self, _: usize, mut local: Local) -> Diffuser {
        let (x, h) = local.start();
        Diffuser { local, x, h }
    }
}

/// One agent of DGDA.
pub struct Diffuser {
    local: Local,
    x: Vector,
    h: Vector,
}

impl Agent for Diffuser {
    #[inline(always)]
    fn send(&mut self, _: usize, outbox: &mut Outbox<'_>) {
        outbox.send([(1.0, &self.x), (-self.local.eta_x, &self.h)]);
        self.local.ascend();
    }

    #[inline(always)]
    fn receive(&mut self, _: usize, inbox: &Inbox<'_>) {
        inbox.mix_into(&mut self.x);
        self.local.gradient(&self.x, &mut self.h);
    }

    fn state(&mut self) -> State<'_> {
        State::new(&mut self.local, &mut self.x, [&mut self.h])
    }
}
