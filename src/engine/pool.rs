//! A worker of the `pool` engine, or a rank of `mpi`: one block, stepped wave after wave.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::barrier::Aborted;
use super::block::Block;
use super::cohort::Step;
use super::crew::Shift;
use super::latency::{Latencies, Latency, Recorder};
use super::wave::{DEPTH, Wave};

/// How often a worker yields before it sleeps. It has a core to itself, so waiting awake is cheap.
const PATIENCE: u32 = 1000;

pub(super) struct Worker {
    block: Block,
    wave: Wave,
    /// The steps of the wave under way.
    steps: Vec<Step>,
    exchanges: u64,
    recorder: Recorder,
}

impl Worker {
    pub fn new(block: Block, wave: Wave, exchanges: usize, shared: &Arc<Mutex<Latencies>>) -> Self {
        let (steps, exchanges) = (Vec::with_capacity(DEPTH), exchanges as u64);
        Self { block, wave, steps, exchanges, recorder: Recorder::new(shared) }
    }

    /// Takes these of the steps `0..=last`, and returns the time spent waiting for other blocks.
    fn take(&mut self, indices: Range<u64>, last: u64) -> Result<Duration, Aborted> {
        let Self { block, wave, steps, .. } = self;
        let mut waited = Duration::ZERO;
        for first in indices.clone().step_by(wave.depth) {
            steps.clear();
            steps
                .extend((first..indices.end).take(wave.depth).map(|index| block.step(index, last)));
            for tile in 0..wave.early_tiles {
                for (depth, &step) in steps.iter().enumerate() {
                    block.sweep_inner(step, wave.places(tile, depth));
                }
            }
            for (depth, &step) in steps.iter().enumerate() {
                if let Some(exchange) = step.receive.filter(|_| !block.neighbors.is_empty()) {
                    let began = Instant::now();
                    block.collect(exchange, PATIENCE, |_| {})?;
                    waited += began.elapsed();
                }
                // The rim goes first, so that its messages travel while the rest compute.
                block.sweep_rim(step);
                if step.send.is_some() {
                    block.publish(None)?;
                }
                block.sweep_inner(step, wave.places(wave.early_tiles, depth));
                block.end(step);
            }
        }
        Ok(waited)
    }
}

impl Shift for Worker {
    /// A step is too short to time, so each stretch of [`DEPTH`] steps, or one longer round, gives
    /// one sample of its mean round and compute.
    fn run(&mut self, rounds: u64) -> Result<Range<Instant>, Aborted> {
        let (agents, last) = (self.block.numbers.len() as u32, rounds * self.exchanges);
        let began = Instant::now();
        let (mut now, mut done) = (began, 0);
        // Step 0 only sends. After it, each wave begins with the first exchange of a round.
        self.take(0..1, last)?;
        while done < rounds {
            let count = (DEPTH as u64 / self.exchanges).clamp(1, rounds - done);
            let first = done * self.exchanges + 1;
            done += count;
            let waited = self.take(first..done * self.exchanges + 1, last)?;
            let took = now.elapsed();
            now += took;
            self.recorder.record(Latency::Round, took / count as u32);
            let compute = took.saturating_sub(waited) / count as u32 / agents;
            self.recorder.record(Latency::Compute, compute);
        }
        self.recorder.flush();
        Ok(began..now)
    }

    fn block(&mut self) -> &mut Block {
        &mut self.block
    }
}
