//! How the agents are dealt to blocks, each of which has a thread or a rank. No result depends on it.

use std::ops::Range;

use super::EngineKind;
use super::job::{Job, job};
use super::order::line;
use crate::network::Graph;

/// Less than this for a worker takes a few microseconds a round, which is no more than a message
/// between cores costs.
const WORKER_BYTES: u64 = 64 << 10;

/// The blocks of a run.
#[derive(Debug, Clone)]
pub struct Layout {
    kind: EngineKind,
    /// Every agent, block after block.
    agents: Vec<u32>,
    /// Each block's part of `agents`.
    blocks: Vec<Range<usize>>,
    /// The mean size of an agent, or 0 where blocks are not stepped in waves.
    pub(super) agent_bytes: u64,
    /// The order in which to wake this process's threads.
    pub(super) wake_order: Vec<usize>,
}

impl Layout {
    /// A thread for each agent.
    ///
    /// Threads that share a core take turns in the order that they were woken. If no two neighbors
    /// follow each other, more of them find their messages waiting and save a turn.
    pub fn threads(graph: &Graph) -> Self {
        let agents = graph.agents();
        let mut is_late = vec![false; agents];
        for agent in 0..agents {
            let mut earlier = graph
                .neighbors(agent)
                .iter()
                .map(|&neighbor| neighbor as usize)
                .filter(|&other| other < agent);
            is_late[agent] = earlier.any(|neighbor| !is_late[neighbor]);
        }
        let mut wake_order: Vec<_> = (0..agents).collect();
        wake_order.sort_by_key(|&agent| is_late[agent]);
        Self {
            kind: EngineKind::Threads,
            agents: (0..agents as u32).collect(),
            blocks: (0..agents).map(|agent| agent..agent + 1).collect(),
            agent_bytes: 0,
            wake_order,
        }
    }

    /// The workers that agents of this many bytes in all can keep busy.
    pub fn useful_workers(bytes: u64) -> usize {
        usize::try_from(bytes / WORKER_BYTES).unwrap_or(usize::MAX).max(1)
    }

    /// At most `workers` threads with about equal shares. `bytes` has each agent's size.
    pub fn pool(graph: &Graph, bytes: &[u64], workers: usize) -> Self {
        let agents = line(graph);
        let blocks = split(&Vec::from_iter(agents.iter().map(|&at| bytes[at as usize])), workers);
        let (agent_bytes, wake_order) = (mean(bytes), (0..blocks.len()).collect());
        Self { kind: EngineKind::Pool, agents, blocks, agent_bytes, wake_order }
    }

    /// A block for each rank of the job, which must have no more ranks than agents. A rank's agents
    /// are numbered in a row, since the observer sums in the order of the numbers.
    pub fn ranks(graph: &Graph, bytes: &[u64]) -> Self {
        let (mut agents, blocks) = (line(graph), split(bytes, super::ranks()));
        agents.sort_by_cached_key(|&at| blocks.partition_point(|block| block.end <= at as usize));
        Self {
            kind: EngineKind::Mpi,
            agents,
            blocks,
            agent_bytes: mean(bytes),
            wake_order: vec![0],
        }
    }

    /// The engine.
    pub fn kind(&self) -> EngineKind {
        self.kind
    }

    /// The threads or ranks that step agents.
    pub fn workers(&self) -> usize {
        self.blocks.len()
    }

    /// The numbers of the agents that this process holds.
    pub fn held(&self) -> Range<usize> {
        let here = self.here();
        self.blocks[here.start].start..self.blocks[here.end - 1].end
    }

    /// The numbers of each rank's agents, if there is more than one rank.
    pub(crate) fn of_ranks(&self) -> Option<&[Range<usize>]> {
        (self.here().len() < self.blocks.len()).then_some(&self.blocks)
    }

    /// The blocks in this process.
    pub(super) fn here(&self) -> Range<usize> {
        if self.kind != EngineKind::Mpi {
            return 0..self.blocks.len();
        }
        let rank = job().map_or(0, Job::rank);
        rank..rank + 1
    }

    /// The agents of each block.
    pub(super) fn shares(&self) -> impl Iterator<Item = &[u32]> {
        self.blocks.iter().map(|block| &self.agents[block.clone()])
    }
}

fn mean(bytes: &[u64]) -> u64 {
    (bytes.iter().map(|&size| u128::from(size)).sum::<u128>() / bytes.len() as u128) as u64
}

/// Cuts a line of agents into at most `count` ranges of about equal `bytes`, none of them empty.
fn split(bytes: &[u64], count: usize) -> Vec<Range<usize>> {
    let count = count.clamp(1, bytes.len());
    let (mut left, mut end) = (bytes.iter().fold(0u64, |sum, &size| sum.saturating_add(size)), 0);
    (0..count)
        .map(|part| {
            let (start, later) = (end, count - part - 1);
            let (fair, mut taken) = (left / (later as u64 + 1), 0);
            while end == start
                || (end + later < bytes.len()
                    && (later == 0 || (bytes[end] / 2).saturating_add(taken) <= fair))
            {
                taken = bytes[end].saturating_add(taken);
                end += 1;
            }
            left = left.saturating_sub(taken);
            start..end
        })
        .collect()
}
