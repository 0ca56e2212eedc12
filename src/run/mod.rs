//! One run: from a scenario to agents, through their rounds, to a folder of results.

mod agents;
mod cache;
mod cautions;
mod checkpoint;
mod driver;
mod footprint;
mod host;
mod manifest;
mod orders;
mod outcome;
mod parts;
mod plan;
mod ranks;
mod secrecy;
mod simulation;

use std::sync::atomic::{AtomicBool, Ordering};

use crate::algorithm::AgentPanic;
use crate::engine::EngineError;
use crate::input::InputError;
use crate::measure::Row;
use crate::report::{FolderError, OutputError};

pub use crate::input::memory::cores;
pub use cache::FileCache;
pub use driver::execute;
pub use manifest::Manifest;
pub use outcome::record_failure;
pub use plan::Plan;
pub use ranks::Ranks;
pub use simulation::{Reading, Simulation};

/// Why a command could not do its work.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    /// The input is bad.
    #[error(transparent)]
    Input(#[from] InputError),
    /// A result could not be written.
    #[error(transparent)]
    Output(#[from] OutputError),
    /// The agents could not go on.
    #[error(transparent)]
    Engine(#[from] EngineError),
}

impl From<AgentPanic> for RunError {
    fn from(panic: AgentPanic) -> Self {
        Self::Engine(panic.into())
    }
}

impl From<FolderError> for RunError {
    fn from(error: FolderError) -> Self {
        match error {
            FolderError::Refused(error) => error.into(),
            FolderError::Output(error) => error.into(),
        }
    }
}

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Notes that this process has been asked to stop. Under `mpi`, that reaches rank 0.
pub(crate) fn interrupt() {
    INTERRUPTED.store(true, Ordering::Relaxed);
}

pub(crate) fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// Whoever follows a run.
pub trait Watcher: Sync {
    /// Tuning has begun its `trial`-th trial run, from 1.
    fn tuning(&self, _trial: u64) {}

    /// The run has reached `round`; `last` is its latest row.
    fn progress(&self, _round: u64, _last: &Row) {}

    /// A checkpoint has been taken, in this time.
    fn saved(&self, _took: std::time::Duration) {}

    /// The run has ended, one way or another.
    fn ended(&self) {}

    /// The run had ended before its study was resumed.
    fn skipped(&self) {}

    /// Something that the user should know. Each kind of warning comes once.
    fn warn(&self, _warning: &str) {}

    /// Whether to end the run early, as `interrupted`.
    fn is_interrupted(&self) -> bool {
        false
    }
}

/// Nobody follows the run.
#[derive(Debug, Clone, Copy)]
pub struct Unwatched;

impl Watcher for Unwatched {}
