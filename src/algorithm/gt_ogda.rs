//! Optimistic descent ascent with gradient tracking, after Huang, Xu, Chen and Johansson, with a
//! y for each agent.
//!
//! ```text
//! s = 2h − h⁻        x' = W(x − η_x g)        y' = Proj(y + η_y (2k − k⁻))        g' = W(g + s' − s)
//! ```
//!
//! At the start `h⁻ = h`, `k⁻ = k` and `g = h`.

use super::{Agent, Batching, Local, Method, Setup, State};
use crate::input::{InputError, Keys};
use crate::math::Vector;
use crate::network::{Inbox, Outbox, Schedule};

/// Gradient tracking on gradients that are extrapolated from the last two.
#[derive(Debug, Clone, Copy)]
pub struct GtOgda;

impl Method for GtOgda {
    const NAME: &'static str = "gt-ogda";
    const ABOUT: &'static str = "Optimistic descent ascent with gradient tracking";
    const BATCH: Batching = Batching::Optional;
    const TRACKS: bool = true;

    type Agent = Optimist;

    fn read(_: &mut Keys<'_>) -> Self {
        Self
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<Schedule, InputError> {
        Ok(setup.mixing(2))
    }

    fn agent(&self, _: usize, mut local: Local) -> Optimist {
        let (x, h) = local.start();
        let (k_before, drawn_before) = (local.k.clone(), local.drawn().unwrap_or(&[]).into());
        Optimist { local, x, g: h.clone(), h_before: h.clone(), h, k_before, drawn_before }
    }
}

/// One agent of GT-OGDA.
pub struct Optimist {
    local: Local,
    x: Vector,
    g: Vector,
    h: Vector,
    h_before: Vector,
    k_before: Vector,
    /// The mini-batch of `k_before`, whose rows of y it moves.
    drawn_before: Box<[u32]>,
}

impl Agent for Optimist {
    #[inline(always)]
    fn send(&mut self, exchange: usize, outbox: &mut Outbox<'_>) {
        let Self { local, x, g, h, h_before, k_before, drawn_before } = self;
        if exchange == 1 {
            return outbox.send([(1.0, g), (2.0, h), (-1.0, h_before)]);
        }
        outbox.send([(1.0, x), (-local.eta_x, g)]);
        let Local { y, k, eta_y, dual, draw, .. } = local;
        let drawn = draw.as_deref().map(|draw| &draw.records[..]);
        let before = drawn.map(|_| &drawn_before[..]);
        dual.shift(y, -*eta_y, k_before, before);
        dual.ascend(y, 2.0 * *eta_y, k, drawn);
        if let Some(drawn) = drawn {
            dual.project(y, before);
            drawn_before.copy_from_slice(drawn);
        }
        std::mem::swap(k, k_before);
    }

    #[inline(always)]
    fn receive(&mut self, exchange: usize, inbox: &Inbox<'_>) {
        let Self { local, x, g, h, h_before, .. } = self;
        if exchange == 1 {
            return inbox.mix_into(g);
        }
        inbox.mix_into(x);
        g.add([(-2.0, h), (1.0, h_before)]);
        std::mem::swap(h, h_before);
        local.gradient(x, h);
    }

    fn state(&mut self) -> State<'_> {
        let Self { local, x, g, h, h_before, k_before, drawn_before } = self;
        State::new(local, x, [g, h, h_before, k_before]).with(drawn_before)
    }
}
