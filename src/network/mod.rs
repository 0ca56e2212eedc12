//! Who talks to whom, with what weights, and how long it takes.

mod clock;
mod distance;
mod file;
mod graph;
mod links;
mod message;
mod schedule;
mod settings;
mod spectrum;
mod topology;
mod weights;

use std::sync::OnceLock;

pub use clock::Clock;
pub use graph::{Graph, MAX_AGENTS, MAX_EDGES};
pub use links::Links;
pub(crate) use message::{Board, Source};
pub use message::{Inbox, Outbox};
pub use schedule::{Irregular, Payload, Schedule};
pub use settings::{GRAPH_KEYS, NetworkSettings};
pub use topology::{TOPOLOGIES, Topology};

/// A connected graph and its mixing matrix W, which is symmetric with rows that sum to 1.
#[derive(Debug)]
pub struct Network {
    graph: Graph,
    weights: weights::Weights,
    gap: OnceLock<Option<f64>>,
    description: String,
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
        let below = neighbors.partition_point(|&other| (other as usize) < agent);
        (0..below).map(entry).chain([own]).chain((below..neighbors.len()).map(entry))
    }

    /// `1 − ‖W − 11ᵀ/n‖₂`, computed on first use. `None` if Lanczos did not converge in its budget.
    pub fn spectral_gap(&self) -> Option<f64> {
        *self.gap.get_or_init(|| self.weights.spectral_gap(&self.graph))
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
