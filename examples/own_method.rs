//! A method of your own, with the whole command line: gradient tracking with momentum.
//!
//! ```text
//! m' = β m + g        x' = W(x − η_x m')        y' = Proj(y + η_y k)        g' = W(g + h' − h)
//!
//! cargo run --release --example own_method -- run quadratic --set algorithm.kind=momentum --set algorithm.beta=0.2
//! ```

use saddlestep::algorithm::{Agent, Batching, Local, Method, Setup, State};
use saddlestep::input::form::Number;
use saddlestep::input::{InputError, Keys};
use saddlestep::math::Vector;
use saddlestep::network::{Inbox, Outbox, Schedule};
use saddlestep::scenario::Registry;

/// The method's own keys.
#[derive(Clone)]
pub struct Momentum {
    beta: f64,
}

impl Method for Momentum {
    const NAME: &str = "momentum";
    const ABOUT: &str = "Gradient tracking with heavy-ball momentum";
    const BATCH: Batching = Batching::Optional;
    const TRACKS: bool = true;

    type Agent = Heavy;

    fn read(keys: &mut Keys<'_>) -> Self {
        Self {
            beta: keys.or(
                "beta",
                "The weight of the last direction",
                Number::Between(0.0, 1.0),
                0.1,
            ),
        }
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<Schedule, InputError> {
        Ok(setup.mixing(2))
    }

    fn agent(&self, _: usize, mut local: Local) -> Heavy {
        let (x, h) = local.start();
        Heavy { beta: self.beta, local, m: x.zeros_like(), x, g: h.clone(), h }
    }
}

/// One agent.
pub struct Heavy {
    beta: f64,
    local: Local,
    x: Vector,
    m: Vector,
    g: Vector,
    h: Vector,
}

impl Agent for Heavy {
    fn send(&mut self, exchange: usize, outbox: &mut Outbox<'_>) {
        let Self { beta, local, x, m, g, h } = self;
        if exchange == 0 {
            m.scale(*beta);
            m.add([(1.0, g)]);
            outbox.send([(1.0, x), (-local.eta_x, m)]);
        } else {
            outbox.send([(1.0, g), (1.0, h)]);
        }
    }

    fn receive(&mut self, exchange: usize, inbox: &Inbox<'_>) {
        let Self { local, x, g, h, .. } = self;
        if exchange == 0 {
            local.ascend();
            inbox.mix_into(x);
            g.add([(-1.0, h)]);
            local.gradient(x, h);
        } else {
            inbox.mix_into(g);
        }
    }

    fn state(&mut self) -> State<'_> {
        State::new(&mut self.local, &mut self.x, [&mut self.g, &mut self.h, &mut self.m])
    }
}

fn main() -> std::process::ExitCode {
    saddlestep::cli::main(&Registry::default().method::<Momentum>())
}
