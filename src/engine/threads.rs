//! The `threads` engine: each agent is a block of its own on an OS thread. A round ends at the
//! barrier, or else as soon as the agent has its neighbors' messages.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::barrier::{Aborted, Barrier};
use super::block::Block;
use super::crew::Shift;
use super::latency::{Latencies, Latency, Recorder};
use crate::network::Synchrony;

/// The most agents. A thread takes up to five of the 65,530 memory maps that Linux allows by
/// default, and running out of those aborts the process.
pub const MAX_THREADS: usize = 12_000;

/// How often a thread yields before it sleeps. A yield is far cheaper than a sleep and a wake-up,
/// but thousands of threads yielding without end would starve the ones that have work.
pub(super) const PATIENCE: u32 = 8;

pub(super) struct Lockstep {
    block: Block,
    exchanges: usize,
    sync: Synchrony,
    barrier: Arc<Barrier>,
    recorder: Recorder,
}

impl Lockstep {
    pub(super) fn new(
        block: Block,
        exchanges: usize,
        sync: Synchrony,
        barrier: &Arc<Barrier>,
        shared: &Arc<Mutex<Latencies>>,
    ) -> Self {
        Self { block, exchanges, sync, barrier: barrier.clone(), recorder: Recorder::new(shared) }
    }

    /// Runs one round from `began`, and returns its end.
    fn round(&mut self, began: Instant) -> Result<Instant, Aborted> {
        let Self { block, exchanges, sync, barrier, recorder } = self;
        let (mut now, mut compute) = (began, Duration::ZERO);
        for index in 0..=*exchanges as u64 {
            let step = block.step(index, *exchanges as u64);
            if let Some(exchange) = step.receive {
                block.collect(exchange, PATIENCE, |sent| {
                    now = Instant::now();
                    recorder.record(Latency::Message, now - sent);
                })?;
                if block.is_rewired() {
                    now = Instant::now();
                }
            }
            block.sweep_rim(step);
            let swept = Instant::now();
            compute += swept - now;
            now = swept;
            if step.send.is_some() {
                block.publish(Some(now))?;
            }
            block.end(step);
        }
        let mut ended = now;
        if *sync == Synchrony::Barrier {
            barrier.wait()?;
            ended = Instant::now();
            recorder.record(Latency::Barrier, ended - now);
        }
        recorder.record(Latency::Compute, compute);
        recorder.record(Latency::Round, ended - began);
        Ok(ended)
    }
}

impl Shift for Lockstep {
    fn run(&mut self, rounds: u64) -> Result<Range<Instant>, Aborted> {
        // Waking the threads is not part of the first round.
        self.barrier.wait()?;
        let began = Instant::now();
        let ended = (0..rounds).try_fold(began, |now, _| self.round(now))?;
        self.recorder.flush();
        Ok(began..ended)
    }

    fn block(&mut self) -> &mut Block {
        &mut self.block
    }
}
