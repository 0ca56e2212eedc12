//! Vertex indices on the wire, `⌈log₂ 2d⌉` bits each, and who passes on whose.

use crate::network::{Graph, Irregular};

/// The most agents that may flood: each keeps a list of all, found by a search of the whole graph.
pub const MAX_FLOODERS: usize = 1024;

/// Who sends what in each of a step's rounds.
#[derive(Debug)]
pub struct Relay {
    bits: usize,
    /// The rounds of a step.
    pub hops: u64,
    /// For each agent and hop, the agents that far from it, ascending. Empty without flooding.
    rings: Vec<Vec<Vec<u32>>>,
    /// For each agent, itself and its neighbors, ascending. Empty without flooding.
    senders: Vec<Vec<u32>>,
}

impl Relay {
    /// Each agent sends its own index, once.
    pub fn direct(dim: usize) -> Self {
        let bits = (2 * dim).next_power_of_two().ilog2() as usize;
        Self { bits, hops: 1, rings: Vec::new(), senders: Vec::new() }
    }

    /// At hop h an agent sends the indices that it learnt at the hop before: those of the agents h
    /// away. The graph is public, so no index needs a label.
    pub fn flood(dim: usize, graph: &Graph) -> Self {
        let rings: Vec<_> = (0..graph.agents()).map(|agent| graph.rings(agent)).collect();
        let senders = |rings: &Vec<Vec<u32>>| {
            let mut near = rings[..rings.len().min(2)].concat();
            near.sort_unstable();
            near
        };
        let diameter = rings.iter().map(|rings| rings.len() - 1).max().unwrap_or(0);
        let senders = rings.iter().map(senders).collect();
        Self { hops: diameter.max(1) as u64, rings, senders, ..Self::direct(dim) }
    }

    pub fn floods(&self) -> bool {
        !self.rings.is_empty()
    }

    /// Whose indices `agent` sends at `hop`.
    pub fn ring(&self, agent: usize, hop: u64) -> &[u32] {
        self.rings[agent].get(hop as usize).map_or(&[], Vec::as_slice)
    }

    pub fn senders(&self, agent: usize) -> &[u32] {
        &self.senders[agent]
    }

    /// The size of `count` indices.
    pub fn size(&self, count: usize) -> usize {
        (count * self.bits).div_ceil(8)
    }

    pub fn largest(&self) -> usize {
        let sent = self.rings.iter().flat_map(|rings| rings.iter().take(self.hops as usize));
        self.size(sent.map(Vec::len).max().unwrap_or(1))
    }

    /// Puts the `place`-th index into zeroed bytes.
    pub fn write(&self, bytes: &mut [u8], place: usize, index: u32) {
        let (byte, bit) = (place * self.bits / 8, place * self.bits % 8);
        let shifted = (u64::from(index) << bit).to_le_bytes();
        bytes[byte..].iter_mut().zip(shifted).for_each(|(byte, part)| *byte |= part);
    }

    pub fn read(&self, bytes: &[u8], place: usize) -> u32 {
        let (byte, bit) = (place * self.bits / 8, place * self.bits % 8);
        let word = bytes[byte..].iter().take(8).rfold(0, |word, &byte| word << 8 | u64::from(byte));
        (word >> bit & ((1 << self.bits) - 1)) as u32
    }
}

impl Irregular for Relay {
    fn until(&self) -> u64 {
        if self.hops > 1 { u64::MAX } else { 0 }
    }

    fn bytes(&self, round: u64, _: usize, agent: usize) -> Option<usize> {
        Some(self.size(self.ring(agent, round % self.hops).len())).filter(|&size| size > 0)
    }
}
