//! A simulator of decentralized optimization.

pub mod input;
pub mod math;
pub mod nn;
