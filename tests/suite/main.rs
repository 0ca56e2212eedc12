//! The integration tests, as one binary.

mod barrier;
mod commands;
mod data;
mod engines;
mod failures;
mod math;
mod methods;
mod network;
mod problems;
mod resume;
mod scenarios;
mod studies;
mod support;
mod tuning;
