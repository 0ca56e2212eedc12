//! A simulator of decentralized optimization.

pub mod data;
pub mod input;
pub mod math;
pub mod network;
