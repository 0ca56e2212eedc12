//! Vectors, constraint sets and random streams.

mod arena;
mod exp;
mod lane;
mod mirror;
mod power;
pub mod random;
mod root;
mod set;
mod tree;
mod vector;

pub(crate) use arena::{Lanes, side_by_side};
pub use exp::exp_nonpositive;
pub use lane::Real;
pub(crate) use lane::{Lane, Sum, add_gap, combine, vectorized};
pub use mirror::{Ball, Mirror};
pub use power::norm;
pub(crate) use root::{root_between, root_near};
pub use set::Set;
pub(crate) use tree::Tree;
pub use tree::{spread, tree_sum};
pub(crate) use vector::with_real;
pub use vector::{Precision, Vector};
