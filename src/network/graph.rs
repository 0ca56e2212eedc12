//! An undirected graph in compressed rows.

use std::collections::HashSet;
use std::ops::Range;

use super::shape::Directions;
use super::spectrum::ClosedForm;
use super::{Shape, distance};
use crate::input::{InputError, Place, memory};

/// The most agents in a network.
pub const MAX_AGENTS: usize = 10_000_000;
/// The most undirected edges in a network.
pub const MAX_EDGES: usize = 50_000_000;

/// The two ends of an edge.
pub(super) type Edge = (u32, u32);

/// A graph without loops or parallel edges. Agents are neighbors if either ever sends to the other.
#[derive(Debug, Clone)]
pub struct Graph {
    /// Agent i's neighbors are `neighbors[starts[i]..starts[i + 1]]`.
    starts: Vec<usize>,
    neighbors: Vec<u32>,
    /// Empty unless a file names the nodes.
    pub(super) names: Vec<String>,
    /// An agent known to be at one end of a diameter.
    pub(super) outermost: Option<usize>,
    /// The spectrum of the unweighted Laplacian, where it is known.
    pub(super) closed_form: Option<ClosedForm>,
    pub(super) shape: Shape,
    /// Empty unless some edges run one way.
    pub(super) directions: Directions,
    /// The agents' old numbers, if this is a component of a larger graph.
    pub(super) kept: Vec<u32>,
}

/// Refuses a graph past the limits, or past the memory that we may ask for, before it is built.
pub(super) fn check_size(place: &Place, agents: usize, edges: usize) -> Result<(), InputError> {
    InputError::check_limit(place, "the number of agents", agents as u64, MAX_AGENTS as u64)?;
    InputError::check_limit(place, "the number of edges", edges as u64, MAX_EDGES as u64)?;
    // An edge has two neighbor entries and two weights; the rest is for searches and Lanczos.
    let bytes = 48 * agents + 32 * edges;
    let what = format!("a graph of {agents} agents and {edges} edges");
    memory::check(&what, bytes as u64).map_err(|fault| fault.at(place))
}

/// `entry(agent, k)` for each arc of a [circulant](Graph::circulant), whose offset is the k-th.
pub(super) fn circulant_rows<T>(
    n: usize,
    offsets: &[usize],
    entry: impl Fn(usize, usize) -> T,
) -> Vec<T> {
    let mut entries = Vec::with_capacity(n * offsets.len());
    for agent in 0..n {
        // Offsets that wrap round lead to the lowest neighbors.
        let wrapping = offsets.partition_point(|offset| agent + offset < n);
        entries.extend((wrapping..offsets.len()).map(|k| entry(agent, k)));
        entries.extend((0..wrapping).map(|k| entry(agent, k)));
    }
    entries
}

impl Graph {
    /// Parallel edges merge and self-loops drop.
    pub(super) fn new(agents: usize, edges: impl Iterator<Item = Edge> + Clone) -> Self {
        let edges = edges.filter(|(a, b)| a != b);
        let mut starts = vec![0; agents + 1];
        edges.clone().for_each(|(a, b)| {
            starts[a as usize] += 1;
            starts[b as usize] += 1;
        });
        for agent in 0..agents {
            starts[agent + 1] += starts[agent];
        }
        // Each row fills from its end, which leaves `starts` at the rows' beginnings.
        let mut neighbors = vec![0; starts[agents]];
        edges.flat_map(|(a, b)| [(a, b), (b, a)]).for_each(|(from, to)| {
            starts[from as usize] -= 1;
            neighbors[starts[from as usize]] = to;
        });
        let mut kept = 0;
        for agent in 0..agents {
            let row = starts[agent]..starts[agent + 1];
            neighbors[row.clone()].sort_unstable();
            starts[agent] = kept;
            for entry in row {
                if kept == starts[agent] || neighbors[kept - 1] != neighbors[entry] {
                    neighbors[kept] = neighbors[entry];
                    kept += 1;
                }
            }
        }
        starts[agents] = kept;
        neighbors.truncate(kept);
        neighbors.shrink_to_fit();
        Self::of_rows(starts, neighbors)
    }

    /// Agent i is joined to `i + s mod n` for each of `offsets`, which ascend and hold n − s with s.
    pub(super) fn circulant(n: usize, offsets: &[usize]) -> Self {
        let neighbors = circulant_rows(n, offsets, |agent, k| {
            let other = agent + offsets[k];
            (if other < n { other } else { other - n }) as u32
        });
        Self::of_rows((0..=n).map(|agent| agent * offsets.len()).collect(), neighbors)
    }

    fn of_rows(starts: Vec<usize>, neighbors: Vec<u32>) -> Self {
        let (names, outermost, closed_form, directions, kept) = Default::default();
        Self {
            starts,
            neighbors,
            names,
            outermost,
            closed_form,
            shape: Shape::Fixed,
            directions,
            kept,
        }
    }

    /// The number of agents.
    #[inline]
    pub fn agents(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of pairs of neighbors.
    pub fn edges(&self) -> usize {
        self.neighbors.len() / 2
    }

    /// An agent's neighbors, in ascending order.
    #[inline]
    pub fn neighbors(&self, agent: usize) -> &[u32] {
        &self.neighbors[self.entries(agent)]
    }

    /// An agent's number of neighbors.
    #[inline]
    pub fn degree(&self, agent: usize) -> usize {
        self.entries(agent).len()
    }

    /// The most hops between two agents: exact, or `None` where finding it would take too long
    /// or the graph changes.
    pub fn diameter(&self) -> Option<usize> {
        distance::diameter(self)
    }

    /// The agents at 0, 1, 2, ... hops from `agent`, each list ascending.
    pub fn rings(&self, agent: usize) -> Vec<Vec<u32>> {
        distance::rings(self, agent)
    }

    /// The agent's label or name in the file that it came from.
    pub fn name(&self, agent: usize) -> Option<&str> {
        self.names.get(agent).map(String::as_str)
    }

    /// Where an agent's edges lie among [`arcs`](Self::arcs).
    #[inline]
    pub(super) fn entries(&self, agent: usize) -> Range<usize> {
        self.starts[agent]..self.starts[agent + 1]
    }

    /// How many of an agent's neighbors come before `other`. Where it has all, there is no search.
    pub(super) fn neighbors_below(&self, agent: usize, other: usize) -> usize {
        match self.neighbors(agent) {
            all if all.len() + 1 == self.agents() => other - usize::from(other > agent),
            some => some.partition_point(|&neighbor| (neighbor as usize) < other),
        }
    }

    /// Where the arc from one agent to another lies among [`arcs`](Self::arcs), if they are neighbors.
    pub(super) fn entry(&self, from: usize, to: usize) -> Option<usize> {
        let below = self.neighbors_below(from, to);
        (self.neighbors(from).get(below) == Some(&(to as u32))).then(|| self.starts[from] + below)
    }

    /// For each of the [`arcs`](Self::arcs), whether messages ever go that way.
    pub(super) fn carries(&self) -> impl Iterator<Item = bool> {
        (0..self.agents())
            .flat_map(move |i| (0..self.degree(i)).map(move |edge| self.ways(i, edge)[0]))
    }

    /// An agent's number before any components were dropped.
    pub(super) fn number_in_file(&self, agent: usize) -> usize {
        self.kept.get(agent).map_or(agent, |&old| old as usize)
    }

    /// Whether `names` are the agents' own in another order.
    pub(super) fn is_reordered(&self, names: &[String]) -> bool {
        let own: HashSet<_> = self.names.iter().collect();
        // Numbers may count from 0 here and from 1 there, so one of them alone shows nothing.
        let is_moved = |(name, here): (&String, &String)| {
            name != here && own.contains(name) && name.parse::<i64>().is_err()
        };
        names.iter().zip(&self.names).any(is_moved)
            || names != self.names && own == names.iter().collect()
    }

    /// Each edge in both directions, row by row.
    pub(super) fn arcs(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        (0..self.agents()).flat_map(|i| self.neighbors(i).iter().map(move |&j| (i, j as usize)))
    }

    /// The graph of one whole component, with its agents in their old order.
    pub(super) fn component(&self, mut members: Vec<u32>) -> Self {
        members.sort_unstable();
        let mut numbers = vec![None; self.agents()];
        for (new, &old) in members.iter().enumerate() {
            numbers[old as usize] = Some(new as u32);
        }
        let renumber = |(i, j): (usize, usize)| numbers[i].zip(numbers[j]);
        let mut graph =
            Self::new(members.len(), self.arcs().filter(|(i, j)| i < j).filter_map(renumber));
        if self.shape == Shape::Directed {
            let used = self.arcs().zip(self.carries()).filter(|(_, is_used)| *is_used);
            graph = graph.directed(self.shape, used.filter_map(|(arc, _)| renumber(arc)));
        }
        let names = members.iter().filter_map(|&old| self.name(old as usize)).map(String::from);
        Self { names: names.collect(), kept: members, ..graph }
    }
}
