//! A reusable barrier that can be aborted, so that one failed thread cannot hang the rest.

use super::sync::{AtomicUsize, Condvar, Mutex, Ordering, sleep, yield_now};

/// The low bit of the state says aborted; the rest counts the times that all have passed.
const ABORTED: usize = 1;
const GENERATION: usize = 2;

/// Another thread has failed, and this one should stop too.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Aborted;

pub(super) struct Barrier {
    parties: usize,
    /// How often a waiter yields before it sleeps.
    patience: u32,
    arrived: AtomicUsize,
    state: AtomicUsize,
    /// Held to change the state and to fall asleep, so that no wake-up is lost between the two.
    lock: Mutex<()>,
    wakeup: Condvar,
}

impl Barrier {
    pub(super) fn new(parties: usize, patience: u32) -> Self {
        let (arrived, state) = (AtomicUsize::new(0), AtomicUsize::new(0));
        Self { parties, patience, arrived, state, lock: Mutex::new(()), wakeup: Condvar::new() }
    }

    /// Returns once all parties have arrived. What each did before is then visible to all.
    pub(super) fn wait(&self) -> Result<(), Aborted> {
        let entered = self.state.load(Ordering::Acquire);
        if entered & ABORTED != 0 {
            return Err(Aborted);
        }
        if self.arrived.fetch_add(1, Ordering::AcqRel) + 1 == self.parties {
            self.arrived.store(0, Ordering::Relaxed);
            self.change(|state| state.wrapping_add(GENERATION));
            return Ok(());
        }
        let outcome = || match self.state.load(Ordering::Acquire) {
            state if state == entered => None,
            state if state == entered | ABORTED => Some(Err(Aborted)),
            _ => Some(Ok(())),
        };
        for _ in 0..self.patience {
            yield_now();
            if let Some(outcome) = outcome() {
                return outcome;
            }
        }
        let mut guard = self.lock.lock();
        loop {
            match outcome() {
                Some(outcome) => return outcome,
                None => guard = sleep(&self.wakeup, guard),
            }
        }
    }

    /// Fails every wait that has not passed, now and later.
    pub(super) fn abort(&self) {
        self.change(|state| state | ABORTED);
    }

    fn change(&self, next: impl Fn(usize) -> usize) {
        let guard = self.lock.lock();
        self.state.store(next(self.state.load(Ordering::Relaxed)), Ordering::Release);
        drop(guard);
        self.wakeup.notify_all();
    }
}
