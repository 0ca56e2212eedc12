//! What rank 0 of an MPI job asks of the others. They do nothing else, and write no file.

use std::ops::Range;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::host::Variable;
use super::manifest::Identity;
use crate::algorithm::{AgentPanic, Steps};
use crate::engine::Job;
use crate::measure::Question;

/// Each is answered, with what is named here.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Order {
    /// `Result<(), String>`.
    Start(Start),
    /// A `Stint`.
    Advance(u64),
    /// `Result<Pieces, AgentPanic>`.
    Sum(Question),
    /// The encoded histograms.
    Latencies,
    /// The arrays of the first of these agents, as many as fit.
    Fetch(Variable, Range<usize>),
    /// A checkpoint's parts for the agents from this one on: the next agent, and then the bytes.
    Save(usize),
    /// To the state after these rounds. The rank says how many parts it needs, gets them in letters
    /// of which the last is empty, and answers `Result<(), String>`.
    Restore(u64),
    /// The job is over. This alone has no answer.
    Leave,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Start {
    /// With every setting resolved.
    pub scenario: String,
    pub steps: Steps,
    pub seed: u64,
    /// Whether the same scenario is likely to come again.
    pub is_trial: bool,
    /// What every rank must have in common beside the settings.
    pub fingerprints: Identity,
}

pub(super) fn post(job: &dyn Job, to: impl IntoIterator<Item = usize>, letter: &impl Serialize) {
    let bytes = postcard::to_vec(letter).expect("a letter has only plain data");
    to.into_iter().for_each(|rank| job.send(rank, &bytes));
}

pub(super) fn open<T: DeserializeOwned>(job: &dyn Job, from: usize) -> T {
    postcard::from_bytes_exact(&job.receive(from)).expect("every rank must run the same build")
}

/// Ends the job after a panic during rounds, since the neighboring ranks would wait for ever.
pub(super) fn abandon(job: &dyn Job, panic: &AgentPanic) -> ! {
    use std::io::Write;
    let (rank, panic) = (job.rank(), crate::report::format::terminal_text(&panic.to_string()));
    // If this cannot be written, there is nowhere left to say so.
    let _ = writeln!(
        std::io::stderr(),
        "error: on rank {rank}, {panic}; `--resume` goes on from the last checkpoint"
    );
    job.abort()
}
