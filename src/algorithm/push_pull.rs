//! Push-pull, of Pu, Shi, Xu and Nedić, with the y step of DGTA.
//!
//! ```text
//! x' = R(x − η_x g)        y' = Proj(y + η_y k)        g' = C(g + h' − h)
//! ```
//!
//! On a directed graph, R gives equal weights to all that an agent hears, and C equal shares to all
//! that it tells. On any other graph both are W, and this is DGTA.

use super::dgta::Tracker;
use super::{Batching, Dgta, Local, Method, Needs, Setup};
use crate::input::{InputError, Keys};
use crate::network::Schedule;

/// Gradient tracking for directed graphs.
#[derive(Debug, Clone)]
pub struct PushPull(Dgta);

impl Method for PushPull {
    const NAME: &'static str = "push-pull";
    const ABOUT: &'static str = "Descent ascent with gradient tracking on directed graphs";
    const BATCH: Batching = Batching::Optional;
    const TRACKS: bool = true;
    const NEEDS: Needs = Needs::RowsThenColumns;

    type Agent = Tracker;

    fn read(keys: &mut Keys<'_>) -> Self {
        Self(Dgta::read(keys))
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<Schedule, InputError> {
        self.0.prepare(setup)
    }

    fn agent(&self, number: usize, local: Local) -> Tracker {
        self.0.agent(number, local)
    }
}
