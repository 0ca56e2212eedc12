//! The observer: convergence measures from the agents' states between rounds.
//!
//! It is not an agent. Its reads are no traffic, its time is not the run's, and it keeps nothing
//! from one row to the next but the theory's tally of every round, so no measure depends on how
//! often measures are taken.

mod guarantee;
mod health;
mod ladder;
mod observer;
mod row;
mod steps;
mod sums;

pub use guarantee::Guarantee;
pub(crate) use guarantee::Tally;
pub use health::Divergence;
pub(crate) use health::Health;
pub use ladder::Ladder;
pub use observer::columns;
pub(crate) use observer::{mean_x, observe};
pub use row::{Cell, Row, TOTALS, is_better_when_higher};
pub(crate) use steps::StepSizes;
pub(crate) use sums::{Census, Pieces, Question, Sums};
