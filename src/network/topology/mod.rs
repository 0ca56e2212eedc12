//! The graphs that we build by name.

mod fixed;
mod one_way;
mod random;

use std::fmt;
use std::sync::Arc;

use super::Graph;
use super::graph::check_size;
use crate::input::{InputError, Kind, Place};
use crate::math::random::Stream;

/// Every topology.
#[rustfmt::skip]
pub const TOPOLOGIES: &[Kind<Topology>] = &[
    Kind { name: "ring", about: "Each agent is joined to the next, and the last to the first", read: fixed::ring },
    Kind { name: "path", about: "Each agent is joined to the next", read: fixed::path },
    Kind { name: "star", about: "Agent 0 is joined to every other", read: fixed::star },
    Kind { name: "complete", about: "Every pair is joined", read: fixed::complete },
    Kind { name: "tree", about: "A binary tree with agent 0 as its root", read: fixed::tree },
    Kind { name: "hypercube", about: "Numbers that differ in one bit are joined", read: fixed::hypercube },
    Kind { name: "grid", about: "Rows and columns", read: fixed::grid },
    Kind { name: "torus", about: "Rows and columns that wrap round", read: fixed::torus },
    Kind { name: "exponential", about: "Agent i is joined to i ± 1, 2, 4, ...", read: fixed::exponential },
    Kind { name: "erdos-renyi", about: "Each pair is joined by chance", read: random::erdos_renyi },
    Kind { name: "random-regular", about: "Random, with one degree for all", read: random::regular },
    Kind { name: "geometric", about: "Nearby random points of a square are joined", read: random::geometric },
    Kind { name: "small-world", about: "A thick ring with rewired edges (Watts–Strogatz)", read: random::small_world },
    Kind { name: "scale-free", about: "Preferential attachment (Barabási–Albert)", read: random::scale_free },
    Kind { name: "one-peer-exponential", about: "Agent i sends to one of i + 1, 2, 4, ... in each exchange", read: one_way::one_peer_exponential },
    Kind { name: "random-matching", about: "New random pairs in each exchange", read: one_way::random_matching },
    Kind { name: "directed-ring", about: "Each agent sends only to the next", read: one_way::directed_ring },
    Kind { name: "directed-exponential", about: "Agent i sends only to i + 1, 2, 4, ...", read: one_way::directed_exponential },
];

type Built = Result<Graph, InputError>;
type Builder = dyn Fn(usize, &mut Stream) -> Built + Send + Sync;

/// A topology with its parameters: a graph for each number of agents.
#[derive(Clone)]
pub struct Topology {
    /// Its name and the parameters given, by which topologies are shown and compared.
    label: String,
    /// Whether another draw may give another graph.
    pub(super) is_random: bool,
    /// The number of agents, where the parameters settle it.
    pub(super) agents: Option<usize>,
    builder: Arc<Builder>,
}

impl Topology {
    fn fixed(name: &str, build: impl Fn(usize) -> Built + Send + Sync + 'static) -> Self {
        Self { is_random: false, ..Self::random(name, move |agents, _| build(agents)) }
    }

    fn random(
        name: &str,
        build: impl Fn(usize, &mut Stream) -> Built + Send + Sync + 'static,
    ) -> Self {
        Self { label: name.into(), is_random: true, agents: None, builder: Arc::new(build) }
    }

    /// Records a parameter. Each one that the builder uses must be recorded.
    fn with(mut self, key: &str, value: Option<impl fmt::Display>) -> Self {
        self.label.extend(value.map(|value| format!(", {key} = {value}")));
        self
    }

    pub(super) fn build(&self, agents: usize, random: &mut Stream) -> Built {
        (self.builder)(agents, random)
    }
}

/// To be called before building, with the number of edges or a close bound on it.
fn check_edges(agents: usize, edges: usize) -> Result<(), InputError> {
    check_size(&Place::Unknown, agents, edges).map_err(|cause| {
        InputError::key("network.agents", format!("is too many for this topology: {cause}"))
    })
}

/// Every pair of agents, once.
fn pairs(agents: usize) -> impl Iterator<Item = (u32, u32)> + Clone {
    (0..agents as u32).flat_map(|j| (0..j).map(move |i| (i, j)))
}

fn pair_count(agents: usize) -> usize {
    agents * (agents - 1) / 2
}

impl PartialEq for Topology {
    fn eq(&self, other: &Self) -> bool {
        self.label == other.label
    }
}

impl fmt::Display for Topology {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)
    }
}

impl fmt::Debug for Topology {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Topology({self})")
    }
}
