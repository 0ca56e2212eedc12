//! DM-HSGD, of Xian, Huang, Zhang and Huang: variance-reduced tracking for one shared y.
//!
//! ```text
//! x' = W(x − η_x g_x)        y' = Proj(W(y + η_y g_y))        g' = W(g + e' − e)
//! e' = ∇f(x', y'; batch) + (1 − β)(e − ∇f(x, y; the same batch))
//! ```
//!
//! e and g have a part for x and a part for y, which travel in one message. Both start at `∇f`.

use super::{Agent, Batching, Local, Method, Setup, State};
use crate::input::form::Number;
use crate::input::{InputError, Keys};
use crate::math::Vector;
use crate::network::{Inbox, Outbox, Payload, Schedule};

/// Tracks and mixes both x and y.
#[derive(Debug, Clone, Copy)]
pub struct DmHsgd {
    beta: f64,
}

impl Method for DmHsgd {
    const NAME: &'static str = "dm-hsgd";
    const ABOUT: &'static str = "Variance-reduced gradient tracking, for one shared y";
    const BATCH: Batching = Batching::Optional;
    const TRACKS: bool = true;
    const SHARES_Y: bool = true;

    type Agent = Sharer;

    fn read(keys: &mut Keys<'_>) -> Self {
        let unused = (!keys.has("batch")).then_some("has no effect without `batch`");
        let about = "β: how fast the estimate forgets; 1 is a plain mini-batch gradient";
        let beta = keys.or_unless(unused, "beta", about, Number::Between(0.0, 1.0), 0.1);
        // Exact gradients leave nothing to correct.
        Self { beta: if unused.is_some() { 1.0 } else { beta } }
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<Schedule, InputError> {
        let len = setup.problem.dim() + setup.problem.shared_y().map_or(0, |y| y.width());
        Ok(Schedule::new(vec![Payload::Vector(len, setup.problem.precision()); 2]))
    }

    fn agent(&self, _: usize, mut local: Local) -> Sharer {
        let (x, h) = local.start();
        let both = Vector::zeros(x.len() + local.y.len(), x.precision());
        let e = [h.clone(), local.k.clone()];
        Sharer { local, x, g: e.clone(), e, h, both, beta: self.beta }
    }
}

/// One agent of DM-HSGD.
pub struct Sharer {
    local: Local,
    x: Vector,
    g: [Vector; 2],
    e: [Vector; 2],
    /// Room for a gradient in x, and for a message.
    h: Vector,
    both: Vector,
    beta: f64,
}

impl Agent for Sharer {
    #[inline(always)]
    fn send(&mut self, exchange: usize, outbox: &mut Outbox<'_>) {
        let Self { local, x, g, e, h, both, beta } = self;
        if exchange == 0 {
            if *beta < 1.0 {
                local.preview_gradient(x, h);
            }
            x.add([(-local.eta_x, &g[0])]);
            local.y.add([(local.eta_y, &g[1])]);
            for (part, old) in [&*h, &local.k].into_iter().enumerate() {
                g[part].add([(-1.0, &e[part])]);
                e[part].add([(-1.0, old)]);
                e[part].scale(1.0 - *beta);
            }
            both.join([x, &local.y]);
        } else {
            both.join(g.each_ref());
        }
        outbox.send([(1.0, both)]);
    }

    #[inline(always)]
    fn receive(&mut self, exchange: usize, inbox: &Inbox<'_>) {
        let Self { local, x, g, e, h, both, .. } = self;
        inbox.mix_into(both);
        if exchange == 1 {
            return both.split_into(g.each_mut());
        }
        both.split_into([x, &mut local.y]);
        local.dual.project(&mut local.y, None);
        local.gradient(x, h);
        for (part, new) in [&*h, &local.k].into_iter().enumerate() {
            e[part].add([(1.0, new)]);
            g[part].add([(1.0, &e[part])]);
        }
    }

    fn state(&mut self) -> State<'_> {
        let Self { local, x, g: [g_x, g_y], e: [e_x, e_y], h, .. } = self;
        State::new(local, x, [g_x, g_y, e_x, e_y, h])
    }
}
