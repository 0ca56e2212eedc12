//! A simulator of decentralized optimization that counts messages, bytes and time beside convergence.
//!
//! ```
//! use saddlestep::run::{Plan, Simulation};
//! use saddlestep::scenario::{Draft, Registry};
//!
//! let mut draft = Draft::open("quadratic".as_ref())?;
//! draft.set("network.agents=6")?;
//! let plan = Plan::new(draft.resolve(&Registry::default())?)?;
//! let mut simulation = Simulation::start(&plan)?;
//! simulation.advance(100)?;
//! let row = simulation.measure()?.row;
//! assert_eq!(row.count("messages"), 100 * 2 * 12);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! To add a method, implement [`algorithm::Method`]; to add a problem, [`problem::ProblemKind`].
//! Put it in a [`scenario::Registry`] and hand that to [`cli::main`] to get the whole command line.

pub mod algorithm;
pub mod cli;
pub mod data;
pub mod engine;
pub mod input;
pub mod math;
pub mod measure;
pub mod network;
pub mod nn;
pub mod prelude;
pub mod privacy;
pub mod problem;
pub mod report;
pub mod run;
pub mod scenario;
pub mod study;

/// The version of this crate.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
