//! A panic in one agent's code, as an error that names the agent.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::{Deserialize, Serialize};

/// A method or a problem panicked.
#[derive(Debug, Clone, thiserror::Error, Serialize, Deserialize)]
#[error("agent {agent} panicked: {message}")]
pub struct AgentPanic {
    /// The agent's number.
    pub agent: usize,
    /// The panic's message.
    pub message: String,
}

impl AgentPanic {
    pub(crate) fn new(agent: usize, payload: &(dyn Any + Send)) -> Self {
        let message = (payload.downcast_ref::<&str>().copied())
            .or_else(|| payload.downcast_ref::<String>().map(String::as_str));
        Self { agent, message: message.unwrap_or("no message").into() }
    }

    /// Runs one agent's code. After a panic the run ends, so nothing sees a state left half changed.
    pub(crate) fn catch<R>(agent: usize, work: impl FnOnce() -> R) -> Result<R, Self> {
        catch_unwind(AssertUnwindSafe(work)).map_err(|payload| Self::new(agent, &*payload))
    }
}
