//! A method of your own, with the whole command line. `docs/extending.md` walks through it.
//!
//! ```text
//! cargo run --release --example own_method -- run quadratic --set algorithm.kind=momentum
//! ```

use saddlestep::prelude::*;

/// m' = β m + g,  x' = W(x − η_x m'),  y' = Proj(y + η_y k),  g' = W(g + h' − h).
#[derive(Clone)]
pub struct Momentum(f64);

impl Method for Momentum {
    const NAME: &str = "momentum";
    const ABOUT: &str = "Gradient tracking with heavy-ball momentum";
    const BATCH: Batching = Batching::Optional;
    const TRACKS: bool = true;
    type Agent = Heavy;

    fn read(keys: &mut Keys<'_>) -> Self {
        Self(keys.or("beta", "The weight of the last direction", Number::Between(0.0, 1.0), 0.1))
    }
    fn prepare(&mut self, setup: &Setup<'_>) -> Result<Schedule, InputError> {
        Ok(setup.mixing(2))
    }
    fn agent(&self, _: usize, mut local: Local) -> Heavy {
        let (x, h) = local.start();
        Heavy(self.0, local, [x.zeros_like(), x, h.clone(), h])
    }
}

/// One agent: β, its side of the problem, and m, x, g and h.
pub struct Heavy(f64, Local, [Vector; 4]);

impl Agent for Heavy {
    fn send(&mut self, exchange: usize, outbox: &mut Outbox<'_>) {
        let Self(beta, local, [m, x, g, h]) = self;
        if exchange == 1 {
            return outbox.send([(1.0, g), (1.0, h)]);
        }
        m.scale(*beta);
        m.add([(1.0, g)]);
        outbox.send([(1.0, x), (-local.eta_x, m)]);
        local.ascend();
    }
    fn receive(&mut self, exchange: usize, inbox: &Inbox<'_>) {
        let Self(_, local, [_, x, g, h]) = self;
        if exchange == 1 {
            return inbox.mix_into(g);
        }
        inbox.mix_into(x);
        g.add([(-1.0, h)]);
        local.gradient(x, h);
    }
    fn state(&mut self) -> State<'_> {
        let Self(_, local, [m, x, g, h]) = self;
        State::new(local, x, [g, h, m])
    }
}

fn main() -> std::process::ExitCode {
    saddlestep::cli::main(&Registry::default().method::<Momentum>())
}
