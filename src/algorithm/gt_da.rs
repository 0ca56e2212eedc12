//! GT/DA, of Tsaknakis, Hong and Liu: the baseline that You, Huang and Pu compare DGTA with.
//!
//! ```text
//! x' = W x − η_x g        y ← Proj(y + η_y ∇_y f(x', y)), several times        g' = W g + h' − h
//! ```

use super::{Agent, Batching, Local, Method, Setup, State};
use crate::input::form::Count;
use crate::input::{InputError, Keys};
use crate::math::Vector;
use crate::network::{Inbox, Outbox, Schedule};
use crate::problem::Wanted;

const MAX_INNER_STEPS: usize = 10_000;

/// Gradient tracking with an inner loop of ascent.
#[derive(Debug, Clone, Copy)]
pub struct GtDa {
    inner_steps: usize,
}

impl Method for GtDa {
    const NAME: &'static str = "gt-da";
    const ABOUT: &'static str = "Gradient tracking with several ascent steps in each round";
    const BATCH: Batching = Batching::Never;
    const TRACKS: bool = true;

    type Agent = Climber;

    fn read(keys: &mut Keys<'_>) -> Self {
        let about = "The steps in y of each round";
        Self { inner_steps: keys.or("inner_steps", about, Count(1, MAX_INNER_STEPS), 3) }
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<Schedule, InputError> {
        Ok(setup.mixing(2))
    }

    fn agent(&self, _: usize, mut local: Local) -> Climber {
        let (x, h) = local.start();
        Climber { local, x, g: h.clone(), h, inner_steps: self.inner_steps }
    }
}

/// One agent of GT/DA.
pub struct Climber {
    local: Local,
    x: Vector,
    g: Vector,
    h: Vector,
    inner_steps: usize,
}

impl Agent for Climber {
    #[inline(always)]
    fn send(&mut self, exchange: usize, outbox: &mut Outbox<'_>) {
        outbox.send([(1.0, if exchange == 0 { &self.x } else { &self.g })]);
    }

    #[inline(always)]
    fn receive(&mut self, exchange: usize, inbox: &Inbox<'_>) {
        let Self { local, x, g, h, inner_steps } = self;
        if exchange == 0 {
            inbox.mix_into(x);
            x.add([(-local.eta_x, g)]);
            return;
        }
        inbox.mix_into(g);
        g.add([(-1.0, h)]);
        for _ in 0..*inner_steps {
            local.partial_gradient(Wanted::Y, x, h);
            local.ascend();
        }
        local.partial_gradient(Wanted::X, x, h);
        g.add([(1.0, h)]);
    }

    fn state(&mut self) -> State<'_> {
        State::new(&mut self.local, &mut self.x, [&mut self.g, &mut self.h])
    }
}
