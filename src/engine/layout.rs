//! How the agents are cut into blocks and the blocks dealt to threads. No result depends on it.

use std::ops::Range;

use super::EngineKind;
use crate::network::Graph;

/// Less than this for a worker takes a few microseconds a round, which is no more than a message
/// between cores costs.
const WORKER_BYTES: u64 = 64 << 10;
/// The size of a block, once a worker's agents no longer fit in cache.
const BLOCK_BYTES: u64 = 256 << 10;
/// The share of the last-level cache that a worker counts on.
const CACHE_BYTES: u64 = 8 << 20;
/// The most exchanges that a wave covers.
const MAX_LEAD: usize = 32;

/// The blocks and threads of a run.
#[derive(Debug, Clone)]
pub struct Layout {
    pub(super) kind: EngineKind,
    /// The agents of each block.
    pub(super) blocks: Vec<Range<usize>>,
    /// The blocks of each thread.
    pub(super) workers: Vec<Range<usize>>,
    /// The order in which to wake the threads.
    pub(super) wake_order: Vec<usize>,
    /// The exchanges that a wave covers.
    pub(super) lead: usize,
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
        let singles: Vec<_> = (0..agents).map(|agent| agent..agent + 1).collect();
        Self {
            kind: EngineKind::Threads,
            blocks: singles.clone(),
            workers: singles,
            wake_order,
            lead: 1,
        }
    }

    /// The workers that agents of this many bytes in all can keep busy.
    pub fn useful_workers(bytes: u64) -> usize {
        usize::try_from(bytes / WORKER_BYTES).unwrap_or(usize::MAX).max(1)
    }

    /// At most `workers` threads with about equal shares. `bytes` has each agent's size.
    pub fn pool(graph: &Graph, bytes: &[u64], workers: usize) -> Self {
        let shares = split(0..bytes.len(), bytes, workers);
        let size = |share: &Range<usize>| bytes[share.clone()].iter().sum::<u64>();
        let cut = |count: &dyn Fn(u64) -> u64| {
            let (mut blocks, mut workers) = (Vec::new(), Vec::new());
            for share in &shares {
                let first = blocks.len();
                blocks.extend(split(share.clone(), bytes, count(size(share)) as usize));
                workers.push(first..blocks.len());
            }
            Self {
                kind: EngineKind::Pool,
                blocks,
                wake_order: (0..workers.len()).collect(),
                workers,
                lead: MAX_LEAD,
            }
        };
        if size(&shares[0]) > CACHE_BYTES / 2 {
            // A wave holds `lead` times the blocks that a message crosses. If that leaves no room to
            // step a block several times, small blocks only add channels.
            let small = cut(&|size| size.div_ceil(BLOCK_BYTES));
            let block_bytes = size(&shares[0]) / small.workers[0].len() as u64;
            let lead = (CACHE_BYTES / block_bytes) as usize / reach(graph, &small.blocks);
            if lead >= 3 {
                return Self { lead: lead.min(MAX_LEAD), ..small };
            }
        }
        cut(&|_| 1)
    }

    /// The engine.
    pub fn kind(&self) -> EngineKind {
        self.kind
    }

    /// The threads that step agents.
    pub fn workers(&self) -> usize {
        self.workers.len()
    }
}

/// Cuts `agents` into at most `count` ranges of about equal bytes, none of them empty.
fn split(agents: Range<usize>, bytes: &[u64], count: usize) -> Vec<Range<usize>> {
    let count = count.clamp(1, agents.len());
    let mut left: u64 = bytes[agents.clone()].iter().sum();
    let mut end = agents.start;
    (0..count)
        .map(|part| {
            let (start, later) = (end, count - part - 1);
            let (fair, mut taken) = (left / (later as u64 + 1), 0);
            while end == start
                || (end + later < agents.end && (later == 0 || taken + bytes[end] / 2 <= fair))
            {
                taken += bytes[end];
                end += 1;
            }
            left -= taken;
            start..end
        })
        .collect()
}

/// How many blocks apart two neighbors can be, going round the ends if that is shorter.
fn reach(graph: &Graph, blocks: &[Range<usize>]) -> usize {
    let agents = graph.agents();
    let gaps = (0..agents).flat_map(|agent| {
        graph.neighbors(agent).iter().map(move |&neighbor| agent.abs_diff(neighbor as usize))
    });
    let widest = gaps.map(|gap| gap.min(agents - gap)).max().unwrap_or(0);
    (widest * blocks.len()).div_ceil(agents).max(1)
}
