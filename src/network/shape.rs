//! How a graph's edges are used: both ways, one way, or by turns.

use super::graph::{Edge, circulant_rows};
use super::{Graph, counted, distance};

/// How a graph's edges are used. The graph itself has every pair that ever exchanges a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// Every edge, both ways, in every exchange.
    Fixed,
    /// Every edge in every exchange, some of them only one way.
    Directed,
    /// In each exchange, every agent sends to the one that is some power of two further on.
    OnePeer,
    /// In each exchange, the agents are paired at random.
    Matching,
    /// The agents talk only to a server, whose sums agent 0 does as the hub of a star.
    Server,
}

impl Shape {
    /// Whether the graph differs from one exchange to the next.
    pub fn changes(self) -> bool {
        matches!(self, Self::OnePeer | Self::Matching)
    }

    /// Its name in result files.
    pub fn name(self) -> &'static str {
        ["undirected", "directed", "changing", "changing", "server"][self as usize]
    }
}

/// Which ways the edges of a directed graph run.
#[derive(Debug, Clone, Default)]
pub(super) struct Directions {
    /// For each entry of the graph's rows: out, and in.
    ways: Vec<[bool; 2]>,
    /// For each agent: out, and in.
    degrees: Vec<[u32; 2]>,
}

/// The distinct offsets `±hop mod n`, ascending.
pub(super) fn both_ways(n: usize, hops: &[usize]) -> Vec<usize> {
    let mut offsets: Vec<_> = hops.iter().flat_map(|&hop| [hop, n - hop]).collect();
    offsets.sort_unstable();
    offsets.dedup();
    offsets
}

impl Graph {
    /// This graph with only `arcs` in use. Pairs that are no edges of it are left out.
    pub(super) fn directed(mut self, shape: Shape, arcs: impl Iterator<Item = Edge>) -> Self {
        let mut ways = vec![[false; 2]; 2 * self.edges()];
        let mut degrees = vec![[0; 2]; self.agents()];
        for (from, to) in arcs.map(|(from, to)| (from as usize, to as usize)) {
            for (way, (agent, peer)) in [(from, to), (to, from)].into_iter().enumerate() {
                let Some(entry) = self.entry(agent, peer) else { continue };
                degrees[agent][way] += u32::from(!std::mem::replace(&mut ways[entry][way], true));
            }
        }
        (self.shape, self.directions) = (shape, Directions { ways, degrees });
        self
    }

    /// Agent i sends to `i + hop mod n` for each of `hops`, which are distinct and below n.
    pub(super) fn one_way_circulant(n: usize, hops: &[usize], shape: Shape) -> Self {
        let offsets = both_ways(n, hops);
        let way = |&offset: &usize| [offset, n - offset].map(|hop| hops.contains(&hop));
        let of_offsets: Vec<_> = offsets.iter().map(way).collect();
        let ways = circulant_rows(n, &offsets, |_, k| of_offsets[k]);
        let mut graph = Self::circulant(n, &offsets);
        graph.shape = shape;
        graph.directions = Directions { ways, degrees: vec![[hops.len() as u32; 2]; n] };
        graph
    }

    /// How its edges are used.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Whether an agent's `edge`-th edge ever carries messages out, and in.
    #[inline]
    pub fn ways(&self, agent: usize, edge: usize) -> [bool; 2] {
        self.directions.ways.get(self.entries(agent).start + edge).copied().unwrap_or([true; 2])
    }

    /// The messages that an agent sends in an exchange without faults, and those that it gets.
    pub fn one_way_degrees(&self, agent: usize) -> [usize; 2] {
        match self.shape {
            Shape::Fixed => [self.degree(agent); 2],
            Shape::Directed => self.directions.degrees[agent].map(|degree| degree as usize),
            Shape::OnePeer | Shape::Matching => [self.degree(agent).min(1); 2],
            Shape::Server => [1; 2],
        }
    }

    /// The edges in use at one time. Where edges have directions, each direction counts.
    pub fn edges_in_use(&self) -> usize {
        match self.shape {
            Shape::Fixed => self.edges(),
            Shape::Matching => self.agents() / 2,
            _ => (0..self.agents()).map(|agent| self.one_way_degrees(agent)[0]).sum(),
        }
    }

    /// The same in words.
    pub fn describe_edges(&self) -> String {
        let is_one_way = matches!(self.shape, Shape::Directed | Shape::OnePeer);
        let edges = counted(self.edges_in_use(), if is_one_way { "one-way edge" } else { "edge" });
        edges + if self.shape.changes() { " in each exchange" } else { "" }
    }

    /// An agent and one that its messages never reach, if there are such.
    pub(super) fn unreachable_pair(&self) -> Option<[usize; 2]> {
        let [outward, inward] = [0, 1].map(|way| distance::unreached(self, way));
        outward.map(|agent| [0, agent]).or(inward.map(|agent| [agent, 0]))
    }
}
