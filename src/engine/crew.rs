//! Threads that live for a whole run. Each is handed its work, and hands it back at every stop, so
//! nothing is shared while it runs and nothing needs a lock between runs.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded};

use super::EngineError;
use super::barrier::{Aborted, Barrier};
use super::block::Block;
use crate::algorithm::AgentPanic;

const STACK_BYTES: usize = 1 << 20;

/// One thread's block, and its way of stepping it.
pub(super) trait Shift: Send {
    /// Runs at least one round, and says when the first began and the last ended.
    fn run(&mut self, rounds: u64) -> Result<Range<Instant>, Aborted>;
    fn block(&mut self) -> &mut Block;
}

/// A shift that has run, or the panic that ended it; no panic if another shift's ended it.
type Outcome = Result<(Box<dyn Shift>, Range<Instant>), Option<AgentPanic>>;

pub(super) struct Crew {
    orders: Vec<Sender<(Box<dyn Shift>, u64)>>,
    wake_order: Vec<usize>,
    outcomes: Receiver<(usize, Outcome)>,
    threads: Vec<JoinHandle<()>>,
    failure: Option<AgentPanic>,
}

/// A shift that fails is dropped with its channels, which stops whoever waits on them.
fn work(mut shift: Box<dyn Shift>, rounds: u64) -> Outcome {
    match catch_unwind(AssertUnwindSafe(|| shift.run(rounds))) {
        Ok(Ok(span)) => Ok((shift, span)),
        Ok(Err(Aborted)) => Err(None),
        Err(payload) => Err(Some(AgentPanic::new(shift.block().current_agent(), &*payload))),
    }
}

impl Crew {
    /// Starts a thread for each shift. If the caller `joins_in`, it runs the last one itself, which
    /// must be the last to wake.
    pub(super) fn start(
        wake_order: &[usize],
        joins_in: bool,
        barrier: &Arc<Barrier>,
    ) -> Result<Self, EngineError> {
        let count = wake_order.len();
        let (report, outcomes) = bounded(count);
        let mut crew = Self {
            orders: Vec::new(),
            wake_order: wake_order.into(),
            outcomes,
            threads: Vec::new(),
            failure: None,
        };
        for index in 0..count - usize::from(joins_in) {
            let (order, orders) = bounded(1);
            let (report, barrier) = (report.clone(), barrier.clone());
            let serve = move || {
                for (shift, rounds) in orders {
                    let outcome = work(shift, rounds);
                    if outcome.is_err() {
                        barrier.abort();
                    }
                    // The crew keeps the receiver until this thread has ended.
                    let _ = report.send((index, outcome));
                }
            };
            let builder =
                std::thread::Builder::new().name(format!("engine-{index}")).stack_size(STACK_BYTES);
            let thread = builder.spawn(serve).map_err(|cause| EngineError::Spawn {
                index: index + 1,
                count,
                cause,
            })?;
            crew.threads.push(thread);
            crew.orders.push(order);
        }
        Ok(crew)
    }

    /// The panic that ended the run, if one has.
    pub(super) fn check(&self) -> Result<(), AgentPanic> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Runs every shift, and returns the time from the first start to the last end.
    pub(super) fn run(
        &mut self,
        shifts: &mut Vec<Box<dyn Shift>>,
        rounds: u64,
    ) -> Result<Duration, AgentPanic> {
        let mut waiting: Vec<_> = shifts.drain(..).map(Some).collect();
        let (count, mut done, mut own) = (waiting.len(), Vec::new(), None);
        for &index in &self.wake_order {
            let Some(shift) = waiting.get_mut(index).and_then(Option::take) else { continue };
            match self.orders.get(index) {
                Some(order) => order.send((shift, rounds)).expect("threads outlive their orders"),
                None => own = Some((index, work(shift, rounds))),
            }
        }
        for (index, outcome) in own.into_iter().chain(&self.outcomes).take(count) {
            match outcome {
                Ok(finished) => done.push((index, finished)),
                Err(panic) => self.failure = panic,
            }
            if self.failure.is_some() {
                break;
            }
        }
        self.check()?;
        done.sort_unstable_by_key(|(index, _)| *index);
        let spans = done.iter().map(|(_, (_, span))| span.clone());
        let whole = spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        shifts.extend(done.into_iter().map(|(_, (shift, _))| shift));
        Ok(whole.map_or(Duration::ZERO, |span| span.end - span.start))
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        self.orders.clear();
        for thread in self.threads.drain(..) {
            // Agents' panics are caught in `work`, so there is nothing to report.
            let _ = thread.join();
        }
    }
}
