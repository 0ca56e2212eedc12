//! `edges.csv`: the graph and its traffic, where it is small enough to draw.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::format::spreadsheet_text;
use super::{OutputError, replace_file};
use crate::input::InputError;
use crate::input::text::read_bytes;
use crate::network::{Account, COUNTED_EDGES, Network, Shape};

const NAME: &str = "edges.csv";
/// The most agents in a drawing.
pub(super) const MAX_AGENTS: usize = 128;
/// The most undirected edges in a drawing.
pub(super) const MAX_EDGES: usize = COUNTED_EDGES;

/// One direction of an edge.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Edge {
    pub from: usize,
    pub to: usize,
    /// Empty unless a file names the nodes.
    pub from_name: String,
    to_name: String,
    /// The weight that the receiver gives to what it gets, where there is one W.
    weight: Option<f64>,
    messages: Option<u64>,
    pub bytes: Option<u64>,
}

/// Writes `edges.csv` for a small graph: a row for each way that messages can go. Without an
/// `account`, the cells of traffic are empty.
pub fn write_edges(
    folder: &Path,
    network: &Network,
    account: Option<&Account>,
) -> Result<(), OutputError> {
    let graph = network.graph();
    let is_small = graph.agents() <= MAX_AGENTS && (1..=MAX_EDGES).contains(&graph.edges());
    if !is_small || graph.shape() == Shape::Server {
        return Ok(());
    }
    let mut traffic = account.iter().flat_map(|account| &account.traffic);
    let name = |agent| spreadsheet_text(graph.name(agent).unwrap_or_default());
    replace_file(&folder.join(NAME), |file| {
        let mut csv = csv::Writer::from_writer(file);
        for from in 0..graph.agents() {
            for (edge, (to, weight)) in network.row(from).filter(|&(to, _)| to != from).enumerate()
            {
                let (messages, bytes) =
                    traffic.next().map(|&[messages, bytes]| (messages, bytes)).unzip();
                if graph.ways(from, edge)[0] {
                    let (from_name, to_name) = (name(from), name(to));
                    let weight = (graph.shape() == Shape::Fixed).then_some(weight);
                    csv.serialize(Edge { from, to, from_name, to_name, weight, messages, bytes })?;
                }
            }
        }
        csv.flush()
    })
}

/// The edges in a run's folder; none if its graph was too large.
pub(super) fn read_edges(folder: &Path) -> Result<Vec<Edge>, InputError> {
    let path = folder.join(NAME);
    if !path.exists() {
        return Ok(Vec::new());
    }
    let damaged = |cause: String| InputError::damaged(&path, cause);
    let bytes = read_bytes(&path)?;
    let edges: Result<Vec<Edge>, _> = csv::Reader::from_reader(&bytes[..]).deserialize().collect();
    let mut edges = edges.map_err(|cause| damaged(cause.to_string()))?;
    for edge in &mut edges {
        if edge.from.max(edge.to) >= MAX_AGENTS {
            return Err(damaged(format!("agents are numbered below {MAX_AGENTS}")));
        }
        if edge.from_name.strip_prefix('\'').is_some_and(|name| spreadsheet_text(name) != name) {
            edge.from_name.remove(0);
        }
    }
    Ok(edges)
}
