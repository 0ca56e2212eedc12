//! The observer: convergence measures from the agents' states between rounds.
//!
//! It is not an agent. Its reads are no traffic, its time is not the run's, and it keeps nothing
//! from one row to the next but a [`Tally`] of every round, so no measure depends on how often measures are taken.

mod guarantee;
mod health;
mod ladder;
mod observer;
mod row;

pub use guarantee::{Guarantee, Lookup, Tally};
pub use health::{Divergence, Health};
pub use ladder::Ladder;
pub use observer::{Observation, View, columns, mean_x, observe};
pub use row::{Cell, Row, TOTALS, is_better_when_higher};
