//! The integration tests, as one binary.

mod barrier;
mod baselines;
mod commands;
mod data;
mod engines;
mod failures;
mod gan;
mod links;
mod manual;
mod math;
mod methods;
mod models;
mod network;
mod neural;
mod privacy;
mod problems;
#[cfg(feature = "mpi")]
mod ranks;
mod recurrences;
mod report;
mod resume;
mod robustness;
mod scenarios;
mod studies;
mod support;
mod theory;
mod tuning;
