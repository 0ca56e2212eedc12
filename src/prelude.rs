//! All that a method or a problem of your own needs, in one import.

pub use crate::algorithm::{Agent, Batching, Local, Method, Setup, State};
pub use crate::input::form::{Choice, Count, Flag, Number};
pub use crate::input::{InputError, Keys};
pub use crate::math::random::stream;
pub use crate::math::{Set, Vector};
pub use crate::network::{Inbox, Outbox, Schedule};
pub use crate::problem::{Context, DualSpace, Objective, Problem, ProblemKind, Query};
pub use crate::scenario::Registry;
pub use rand::RngExt;
