//! Decentralized gradient descent ascent. Without tracking, it stalls where agents differ.
//!
//! ```text
//! x' = W(x − η_x h)        y' = Proj(y + η_y k)
//! ```
//!
//! With `local_steps` = τ, each round begins with τ − 1 such steps without W: local SGDA.

use super::{Agent, Batching, Local, Method, Setup, State};
use crate::input::form::Count;
use crate::input::{InputError, Keys};
use crate::math::Vector;
use crate::network::{Inbox, Outbox, Schedule};

const MAX_LOCAL_STEPS: usize = 10_000;

/// Descent ascent with mixing and no tracking.
#[derive(Debug, Clone, Copy)]
pub struct Dgda {
    local_steps: usize,
}

impl Method for Dgda {
    const NAME: &'static str = "dgda";
    const ABOUT: &'static str = "Descent ascent without tracking; with local steps, local SGDA";
    const BATCH: Batching = Batching::Optional;

    type Agent = Diffuser;

    fn read(keys: &mut Keys<'_>) -> Self {
        let about = "The steps of each round, of which only the last is mixed";
        Self { local_steps: keys.or("local_steps", about, Count(1, MAX_LOCAL_STEPS), 1) }
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<Schedule, InputError> {
        Ok(setup.mixing(1))
    }

    fn agent(&self, _: usize, mut local: Local) -> Diffuser {
        let (x, h) = local.start();
        Diffuser { local, x, h, local_steps: self.local_steps }
    }
}

/// One agent of DGDA.
pub struct Diffuser {
    local: Local,
    x: Vector,
    h: Vector,
    local_steps: usize,
}

impl Agent for Diffuser {
    #[inline(always)]
    fn send(&mut self, _: usize, outbox: &mut Outbox<'_>) {
        let Self { local, x, h, local_steps } = self;
        for _ in 1..*local_steps {
            x.add([(-local.eta_x, h)]);
            local.ascend();
            local.gradient(x, h);
        }
        outbox.send([(1.0, x), (-local.eta_x, h)]);
        local.ascend();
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
