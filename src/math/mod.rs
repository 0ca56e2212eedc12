//! Vectors, constraint sets and random streams.

pub mod random;
