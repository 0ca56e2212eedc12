//! The `pool` engine: each worker steps its blocks as soon as their neighbors' messages are there.
//!
//! Step s of a block receives exchange s − 1 and sends exchange s. A worker always takes its
//! lowest block that can step, up to `lead` steps at a time. That moves a wave through the blocks,
//! and each is stepped many times while it is in cache.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::barrier::Aborted;
use super::block::Block;
use super::crew::Shift;
use super::latency::{Latencies, Latency, Recorder};

/// How often a worker yields before it sleeps. It has a core to itself, so waiting awake is cheap.
const PATIENCE: u32 = 1000;

pub(super) struct Worker {
    blocks: Vec<Block>,
    /// The next step of each block.
    steps: Vec<u64>,
    /// For each block, the lowest one here that a step of it may let go on.
    wakes: Vec<usize>,
    current: usize,
    /// The rounds of one wave.
    lead: u64,
    exchanges: u64,
    recorder: Recorder,
}

impl Worker {
    /// `first` is the number of its first block among all.
    pub(super) fn new(
        blocks: Vec<Block>,
        first: usize,
        lead: usize,
        exchanges: usize,
        shared: &Arc<Mutex<Latencies>>,
    ) -> Self {
        let wakes = (blocks.iter().enumerate())
            .map(|(index, block)| {
                let here = block
                    .neighbors
                    .iter()
                    .filter_map(|&neighbor| (neighbor as usize).checked_sub(first));
                here.fold(index + 1, usize::min)
            })
            .collect();
        let (lead, exchanges) = (lead.div_ceil(exchanges) as u64, exchanges as u64);
        Self {
            steps: vec![0; blocks.len()],
            blocks,
            wakes,
            current: 0,
            lead,
            exchanges,
            recorder: Recorder::new(shared),
        }
    }

    /// Takes every block through step `horizon`, and returns the time spent waiting for other workers.
    fn wave(&mut self, horizon: u64, last: u64) -> Result<Duration, Aborted> {
        let mut waited = Duration::ZERO;
        loop {
            self.current = 0;
            while self.current < self.blocks.len() {
                let has_stepped = self.step_current(horizon, last)?;
                self.current =
                    if has_stepped { self.wakes[self.current] } else { self.current + 1 };
            }
            // The block furthest behind waits only for blocks further behind still, so no cycle forms.
            let behind = (0..self.blocks.len()).min_by_key(|&index| self.steps[index]);
            let Some(behind) = behind.filter(|&index| self.steps[index] <= horizon) else {
                return Ok(waited);
            };
            let began = Instant::now();
            self.blocks[behind].collect(PATIENCE, |_| {})?;
            waited += began.elapsed();
        }
    }

    /// Steps the current block for as long as it can, and says whether it moved.
    fn step_current(&mut self, horizon: u64, last: u64) -> Result<bool, Aborted> {
        let (block, step) = (&mut self.blocks[self.current], &mut self.steps[self.current]);
        let (first, exchanges) = (*step, self.exchanges as usize);
        let mut exchange = (first % self.exchanges) as usize;
        while *step <= horizon && (*step == 0 || block.try_collect()?) {
            let previous = exchange.checked_sub(1).unwrap_or(exchanges - 1);
            block.sweep((*step > 0).then_some(previous), (*step < last).then_some(exchange));
            if *step < last {
                block.publish(None)?;
            }
            *step += 1;
            exchange = if exchange + 1 == exchanges { 0 } else { exchange + 1 };
        }
        Ok(*step > first)
    }
}

impl Shift for Worker {
    /// A step is too short to time, so each wave gives one sample of its mean round and compute.
    fn run(&mut self, rounds: u64) -> Result<Range<Instant>, Aborted> {
        let agents: usize = self.blocks.iter().map(|block| block.agents.len()).sum();
        self.steps.fill(0);
        let began = Instant::now();
        let (mut now, mut done) = (began, 0);
        while done < rounds {
            let count = self.lead.min(rounds - done);
            done += count;
            let waited = self.wave(done * self.exchanges, rounds * self.exchanges)?;
            let took = now.elapsed();
            now += took;
            self.recorder.record(Latency::Round, took / count as u32);
            self.recorder.record(
                Latency::Compute,
                took.saturating_sub(waited) / count as u32 / agents as u32,
            );
        }
        self.recorder.flush();
        Ok(began..now)
    }

    fn blocks(&mut self) -> &mut [Block] {
        &mut self.blocks
    }

    fn current_agent(&self) -> usize {
        self.blocks[self.current].current_agent()
    }
}
