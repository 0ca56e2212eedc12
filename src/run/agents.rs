//! All the agents of a run: this process's own, and under `mpi` those of the other ranks.

use std::io::{self, Read, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::de::DeserializeOwned;

use super::host::{BATCH_BYTES, Host, Stint, Variable};
use super::orders::{Order, Start, abandon, open, post};
use super::{Plan, parts};
use crate::algorithm::{AgentPanic, Steps};
use crate::engine::{EngineError, Job, Latencies, Latency, job};
use crate::math::Set;
use crate::measure::{Census, Pieces, Question, Sums};
use crate::report::Array;

/// Whether the other ranks hold a run's agents. They can hold only one run's.
static ARE_RANKS_TAKEN: AtomicBool = AtomicBool::new(false);

pub(super) struct Agents {
    pub host: Host,
    others: Option<Others>,
    dim: usize,
}

struct Others {
    job: &'static dyn Job,
    /// The agents of every rank, this one included.
    held: Vec<Range<usize>>,
}

impl Others {
    fn ranks(&self) -> Range<usize> {
        1..self.held.len()
    }

    fn ask<T: DeserializeOwned>(&self, rank: usize, order: &Order) -> T {
        post(self.job, [rank], order);
        open(self.job, rank)
    }
}

impl Drop for Others {
    fn drop(&mut self) {
        ARE_RANKS_TAKEN.store(false, Ordering::Relaxed);
    }
}

/// Does `own` while the other ranks obey `order`, and returns every answer of theirs.
fn on_all<R, T: DeserializeOwned>(
    others: Option<&Others>,
    order: impl FnOnce() -> Order,
    own: impl FnOnce() -> R,
) -> (R, Vec<T>) {
    let Some(others) = others else { return (own(), Vec::new()) };
    post(others.job, others.ranks(), &order());
    (own(), others.ranks().map(|rank| open(others.job, rank)).collect())
}

impl Agents {
    pub fn start(
        plan: &Plan,
        steps: Steps,
        seed: u64,
        is_trial: bool,
    ) -> Result<Self, EngineError> {
        let others = job().zip(plan.layout.of_ranks()).map(|(job, held)| {
            let were_taken = ARE_RANKS_TAKEN.swap(true, Ordering::Relaxed);
            assert!(!were_taken, "the ranks are still in use by another simulation");
            Others { job, held: held.into() }
        });
        let order = || {
            let (scenario, fingerprints) =
                (plan.scenario.resolved.to_string(), plan.fingerprints());
            Order::Start(Start { scenario, steps, seed, is_trial, fingerprints })
        };
        let (host, started) = on_all(others.as_ref(), order, || Host::start(plan, steps, seed));
        let host = host?;
        for (rank, started) in (1..).zip(started) {
            let started: Result<(), String> = started;
            started.map_err(|reason| EngineError::Rank { rank, reason })?;
        }
        Ok(Self { host, others, dim: plan.problem.dim() })
    }

    /// Runs at least one round. The time is that of the slowest rank.
    pub fn advance(&mut self, rounds: u64) -> Result<Stint, AgentPanic> {
        let Self { host, others, .. } = self;
        let own = || {
            let stint = host.advance(rounds);
            if let (Err(panic), Some(others)) = (&stint, &others) {
                abandon(others.job, panic);
            }
            stint
        };
        let (own, mut stints) = on_all(others.as_ref(), || Order::Advance(rounds), own);
        if stints.is_empty() {
            return own;
        }
        stints.insert(0, own?);
        let of_round = |round: usize| {
            stints.iter().flat_map(move |Stint { samples, .. }| {
                let agents = samples.len() / rounds as usize;
                &samples[round * agents..][..agents]
            })
        };
        let timed_rounds = if stints[0].samples.is_empty() { 0 } else { rounds as usize };
        let samples = (0..timed_rounds).flat_map(of_round).copied().collect();
        let join = |a: Stint, b: Stint| Stint {
            took: a.took.max(b.took),
            traffic: a.traffic + b.traffic,
            crossed: a.crossed + b.crossed,
            is_interrupted: a.is_interrupted || b.is_interrupted,
            ..a
        };
        Ok(Stint { samples, ..stints.into_iter().reduce(join).expect("there is a rank") })
    }

    pub fn latencies(&self) -> Latencies {
        let own = || self.host.engine.latencies();
        let (mut merged, encoded) = on_all(self.others.as_ref(), || Order::Latencies, own);
        for (latency, bytes) in
            encoded.iter().flat_map(|all: &[Vec<u8>; 4]| Latency::ALL.iter().zip(all))
        {
            merged.add_encoded(*latency, bytes).expect("all ranks' histograms have one range");
        }
        merged
    }

    /// A variable of the first few of `agents`, which are taken off it. `None` once it is empty.
    pub fn next_arrays(
        &mut self,
        variable: Variable,
        agents: &mut Range<usize>,
    ) -> Option<Vec<Array>> {
        let first = agents.clone().next()?;
        let arrays = match self.others.as_ref().filter(|others| first >= others.held[0].end) {
            Some(others) => {
                let rank = others.held.partition_point(|held| held.end <= first);
                others.ask(rank, &Order::Fetch(variable, agents.clone()))
            }
            None => self.host.arrays(variable, agents.clone()),
        };
        agents.start += arrays.len();
        Some(arrays)
    }

    /// Writes every agent's parts of a checkpoint.
    pub fn save(&mut self, out: &mut impl Write) -> io::Result<()> {
        self.host.save(self.host.engine.held(), out)?;
        let Some(others) = &self.others else { return Ok(()) };
        for rank in others.ranks() {
            let mut next = others.held[rank].start;
            while next < others.held[rank].end {
                next = others.ask(rank, &Order::Save(next));
                out.write_all(&others.job.receive(rank))?;
            }
        }
        Ok(())
    }

    /// The reverse of [`save`](Self::save), for agents that had run `rounds`.
    pub fn restore(&mut self, rounds: u64, file: &mut impl Read) -> io::Result<()> {
        self.host.restore(rounds, file)?;
        let Some(others) = &self.others else { return Ok(()) };
        for rank in others.ranks() {
            let (count, mut letter): (u64, _) =
                (others.ask(rank, &Order::Restore(rounds)), Vec::new());
            let passed: io::Result<()> = (1..=count).try_for_each(|part| {
                parts::write_part(&mut letter, &parts::read_part(file)?)?;
                if letter.len() >= BATCH_BYTES || part == count {
                    others.job.send(rank, &std::mem::take(&mut letter));
                }
                Ok(())
            });
            others.job.send(rank, &[]);
            let restored: Result<(), String> = open(others.job, rank);
            passed?;
            restored.map_err(io::Error::other)?;
        }
        Ok(())
    }
}

impl Census for Agents {
    fn count(&self) -> usize {
        self.host.count
    }

    fn dual_set(&mut self) -> Result<Set, AgentPanic> {
        Ok(self.host.engine.state(0)?.local.dual.set)
    }

    fn sum(&mut self, question: Question) -> Result<Sums, AgentPanic> {
        let (order, own) = (|| Order::Sum(question.clone()), || self.host.sum(&question));
        let (own, others) = on_all::<_, Result<Pieces, _>>(self.others.as_ref(), order, own);
        let mut pieces = own?;
        for more in others {
            pieces.extend(more?);
        }
        Ok(question.tree(self.count(), self.dim).assemble(pieces, &Sums::join))
    }
}
