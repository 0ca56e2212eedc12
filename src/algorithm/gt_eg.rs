//! Extragradient with gradient tracking, after Mukherjee and Chakraborty, with a y for each agent.
//!
//! ```text
//! x½ = W(x − η_x g)         y½ = Proj(y + η_y k)         g½ = W(g + h½ − h)
//! x' = W(x − η_x g½)        y' = Proj(y + η_y k½)        g' = W(g½ + h' − h½)
//! ```

use super::{Agent, Batching, Local, Method, Setup, State};
use crate::input::{InputError, Keys};
use crate::math::Vector;
use crate::network::{Inbox, Outbox, Schedule};

/// A round of DGTA to look ahead, then a step from the old point with the gradients found there.
#[derive(Debug, Clone, Copy)]
pub struct GtEg;

impl Method for GtEg {
    const NAME: &'static str = "gt-eg";
    const ABOUT: &'static str = "Extragradient with gradient tracking";
    const BATCH: Batching = Batching::Optional;
    const TRACKS: bool = true;

    type Agent = Scout;

    fn read(_: &mut Keys<'_>) -> Self {
        Self
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<Schedule, InputError> {
        Ok(setup.mixing(4))
    }

    fn agent(&self, _: usize, mut local: Local) -> Scout {
        let (x, h) = local.start();
        Scout { x_half: x.clone(), y_old: local.y.clone(), local, x, g: h.clone(), h }
    }
}

/// One agent of GT-EG.
pub struct Scout {
    local: Local,
    x: Vector,
    g: Vector,
    h: Vector,
    /// This and `y_old` mean something only within a round.
    x_half: Vector,
    y_old: Vector,
}

impl Agent for Scout {
    #[inline(always)]
    fn send(&mut self, exchange: usize, outbox: &mut Outbox<'_>) {
        let Self { local, x, g, h, y_old, .. } = self;
        match exchange {
            0 => y_old.set([(1.0, &local.y)]),
            2 => std::mem::swap(&mut local.y, y_old),
            _ => return outbox.send([(1.0, g), (1.0, h)]),
        }
        outbox.send([(1.0, x), (-local.eta_x, g)]);
        local.ascend();
    }

    #[inline(always)]
    fn receive(&mut self, exchange: usize, inbox: &Inbox<'_>) {
        let Self { local, x, g, h, x_half, .. } = self;
        let point = match exchange {
            0 => x_half,
            2 => x,
            _ => return inbox.mix_into(g),
        };
        inbox.mix_into(point);
        g.add([(-1.0, h)]);
        local.gradient(point, h);
    }

    fn state(&mut self) -> State<'_> {
        State::new(&mut self.local, &mut self.x, [&mut self.g, &mut self.h])
    }
}
