//! Centralized gradient descent ascent: the reference that decentralized methods try to match.
//!
//! ```text
//! x' = mean(x − η_x h)        y' = Proj(y + η_y k)
//! ```
//!
//! Each agent sends its step up to a server, which sends the mean down to each.

use super::{Agent, Batching, Local, Method, Needs, Setup, State};
use crate::input::{InputError, Keys};
use crate::math::Vector;
use crate::network::{Inbox, Outbox, Schedule};

/// Descent ascent through a server.
#[derive(Debug, Clone, Copy)]
pub struct Gda;

impl Method for Gda {
    const NAME: &'static str = "gda";
    const ABOUT: &'static str = "Centralized descent ascent through a server, whatever the graph";
    const BATCH: Batching = Batching::Optional;
    const NEEDS: Needs = Needs::Server;

    type Agent = Client;

    fn read(_: &mut Keys<'_>) -> Self {
        Self
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<Schedule, InputError> {
        Ok(setup.mixing(2))
    }

    fn agent(&self, _: usize, mut local: Local) -> Client {
        let (x, h) = local.start();
        Client { local, x, h }
    }
}

/// One agent of GDA.
pub struct Client {
    local: Local,
    x: Vector,
    h: Vector,
}

impl Agent for Client {
    fn send(&mut self, exchange: usize, outbox: &mut Outbox<'_>) {
        if exchange == 0 {
            self.x.add([(-self.local.eta_x, &self.h)]);
            self.local.ascend();
        }
        outbox.send([(1.0, &self.x)]);
    }

    fn receive(&mut self, exchange: usize, inbox: &Inbox<'_>) {
        inbox.mix_into(&mut self.x);
        if exchange == 1 {
            self.local.gradient(&self.x, &mut self.h);
        }
    }

    fn state(&mut self) -> State<'_> {
        State::new(&mut self.local, &mut self.x, [&mut self.h])
    }
}
