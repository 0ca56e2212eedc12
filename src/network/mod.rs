//! Who talks to whom, with what weights, and how long it takes.

mod account;
mod backbone;
mod clock;
mod codec;
mod delays;
mod distance;
mod faults;
mod file;
mod graph;
mod links;
mod message;
mod schedule;
mod settings;
mod shape;
mod spectrum;
mod topology;
mod weights;
mod wiring;

use std::sync::OnceLock;

use crate::input::InputError;
use crate::math::random::Draws;

pub use account::{Account, Slow};
pub use clock::{COUNTED_EDGES, Clock};
pub use codec::Compression;
pub use faults::Faults;
pub use graph::{Graph, MAX_AGENTS, MAX_EDGES};
pub use links::{Deployment, Links, Synchrony};
pub(crate) use message::{Board, Source};
pub use message::{Inbox, Outbox};
pub use schedule::{Irregular, Payload, Schedule};
pub use settings::{GRAPH_KEYS, NetworkSettings};
pub use shape::Shape;
pub use topology::{TOPOLOGIES, Topology};
pub use wiring::Wiring;

/// For millions of short keys, where the standard hash would take most of the time.
type QuickMap<K, V> = std::collections::HashMap<K, V, foldhash::fast::RandomState>;
type QuickSet<K> = std::collections::HashSet<K, foldhash::fast::RandomState>;
/// A name's bytes as a key. A short one lies in the table itself, which saves a miss of the cache.
type NameKey = smallvec::SmallVec<u8, 23>;

/// A connected graph and its mixing matrix W, which is symmetric with rows that sum to 1.
/// Unless the graph is [`Shape::Fixed`], each exchange has weights of its own in place of W.
#[derive(Debug)]
pub struct Network {
    graph: Graph,
    weights: weights::Weights,
    gap: OnceLock<Option<f64>>,
    description: String,
    matchings: Draws,
}

impl Network {
    /// The graph.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// An agent's row of W in ascending order: itself and every neighbor, even at weight zero.
    pub fn row(&self, agent: usize) -> impl Iterator<Item = (usize, f64)> {
        let neighbors = self.graph.neighbors(agent);
        let weights = self.weights.of_edges(&self.graph, agent);
        let entry = |k: usize| (neighbors[k] as usize, weights[k]);
        let own = (agent, 1.0 - weights.iter().sum::<f64>());
        let below = self.graph.neighbors_below(agent, agent);
        (0..below).map(entry).chain([own]).chain((below..neighbors.len()).map(entry))
    }

    /// `1 − ‖W − 11ᵀ/n‖₂`, computed on first use. `None` if Lanczos did not converge in its budget,
    /// or if the graph is directed or changes, and so has no one W.
    pub fn spectral_gap(&self) -> Option<f64> {
        match self.graph.shape {
            Shape::Fixed => *self.gap.get_or_init(|| self.weights.spectral_gap(&self.graph)),
            Shape::Server => Some(1.0),
            Shape::Directed | Shape::OnePeer | Shape::Matching => None,
        }
    }

    /// The same agents around a server.
    fn served(self) -> Result<Self, InputError> {
        let agents = self.graph.agents();
        let mut graph = Graph::new(agents, (1..agents as u32).map(|leaf| (0, leaf)));
        (graph.shape, graph.names, graph.kept) = (Shape::Server, self.graph.names, self.graph.kept);
        let weights = weights::Rule::Metropolis.weigh(&graph, &mut Vec::new())?;
        let description = format!(
            "a server at agent 0's site and {}, in place of the graph",
            counted(agents, "agent")
        );
        Ok(Self { graph, weights, description, ..self })
    }

    /// One line on what was read or built, with anything merged or dropped.
    pub fn describe(&self) -> String {
        self.description.clone()
    }
}

/// "1 edge", "2 edges".
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
