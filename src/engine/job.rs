//! The processes of an MPI job, which are its *ranks*.

use std::any::Any;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::RwLock;

use crate::input::InputError;

/// A message to a rank, and room for exactly the one that it sends in return.
pub(crate) type Trade<'a> = (usize, &'a [f64], &'a mut [f64]);

/// The job, as one rank sees it. MPI ends the whole job if a transfer fails.
pub(crate) trait Job: Sync {
    /// This process's rank, from 0.
    fn rank(&self) -> usize;
    fn ranks(&self) -> usize;
    fn send(&self, to: usize, bytes: &[u8]);
    /// What `from` has [sent](Self::send) next.
    fn receive(&self, from: usize) -> Vec<u8>;
    /// Makes all these trades at once.
    fn trade(&self, trades: &mut dyn Iterator<Item = Trade<'_>>);
    /// Ends every rank at once.
    fn abort(&self) -> !;
}

static JOB: RwLock<Option<&'static dyn Job>> = RwLock::new(None);

/// The job that this process has joined, unless it is its only rank.
pub(crate) fn job() -> Option<&'static dyn Job> {
    JOB.read().filter(|job| job.ranks() > 1)
}

static SUPPOSED_RANKS: AtomicUsize = AtomicUsize::new(1);

/// The ranks of the MPI job that this process has joined, or else 1.
pub(crate) fn ranks() -> usize {
    job().map_or(SUPPOSED_RANKS.load(Ordering::Relaxed), Job::ranks)
}

/// Has runs planned as by rank 0 of a job of this size. Such plans are only to be checked.
pub(crate) fn suppose_ranks(count: usize) {
    SUPPOSED_RANKS.store(count, Ordering::Relaxed);
}

/// Why a build without the feature `mpi` refuses that engine.
pub(crate) fn without_mpi() -> InputError {
    let reason = "is \"mpi\", which this build lacks; install saddlestep with `--features mpi`";
    InputError::key("engine", reason)
}

/// This process's part in its job. MPI runs until it is dropped.
pub(crate) struct Membership {
    _mpi: Box<dyn Any>,
}

impl Membership {
    /// Starts MPI, which a process can do once.
    pub fn join() -> Result<Self, InputError> {
        #[cfg(feature = "mpi")]
        let started = super::mpi::start();
        #[cfg(not(feature = "mpi"))]
        let started = Err(without_mpi());
        let (job, mpi) = started?;
        *JOB.write() = Some(job);
        Ok(Self { _mpi: mpi })
    }
}

impl Drop for Membership {
    /// Leaving waits for the other ranks, who would wait for a rank that has panicked.
    fn drop(&mut self) {
        if let Some(job) = job().filter(|_| std::thread::panicking()) {
            job.abort();
        }
        *JOB.write() = None;
    }
}
