//! Each graph, with the traffic on its edges.

use std::collections::{BTreeMap, HashSet};

use super::{Figure, Parts, explained};
use crate::network::Shape;
use crate::report::edges::{Edge, MAX_AGENTS, MAX_EDGES, read_edges};
use crate::report::ranking::ranked;
use crate::report::results::Run;
use crate::report::statistics::extent;
use crate::report::{Results, format, plot};

/// The most graphs drawn.
const GRAPHS: usize = 12;

pub fn section(results: &Results) -> Parts {
    let (mut figures, mut seen, mut is_partial) = (Vec::new(), HashSet::new(), false);
    for run in ranked(results).into_iter().flatten().map(|group| &group.runs[0]) {
        if run.summary.graph == Shape::Server.name() {
            continue;
        }
        let edges = read_edges(&run.folder)?;
        let is_new = seen.insert(Vec::from_iter(edges.iter().map(|edge| (edge.from, edge.to))));
        if edges.is_empty() || (is_new && figures.len() == GRAPHS) {
            is_partial = true;
        } else if is_new {
            figures.push(figure(run, &edges));
        }
    }
    let sentences = [
        Some(
            "An edge is as wide as its share of the bytes in its drawing, both ways together."
                .into(),
        ),
        results
            .only()
            .is_none()
            .then(|| "Each graph is drawn once, from the first seed of its best row.".into()),
        is_partial.then(|| {
            format!(
                "At most {GRAPHS} are drawn, of up to {MAX_AGENTS} agents and {MAX_EDGES} edges."
            )
        }),
    ];
    Ok(explained(sentences, figures))
}

fn figure(run: &Run, edges: &[Edge]) -> Figure {
    let agents = edges.iter().map(|edge| edge.from.max(edge.to) + 1).max().unwrap_or(0);
    let mut names: Vec<_> = (0..agents).map(|agent| agent.to_string()).collect();
    let mut traffic = BTreeMap::new();
    for edge in edges {
        let ends = (edge.from.min(edge.to), edge.from.max(edge.to));
        *traffic.entry(ends).or_insert(0.0) += edge.bytes.unwrap_or(0) as f64;
        if !edge.from_name.is_empty() {
            names[edge.from].clone_from(&edge.from_name);
        }
    }
    let (least, most) = extent(traffic.values().copied()).unwrap_or_default();
    let key = match (format::bytes(least), format::bytes(most)) {
        _ if edges.iter().any(|edge| edge.bytes.is_none()) => {
            "traffic was not counted by edge".into()
        }
        (least, most) if least == most => format!("{most} over each edge"),
        (least, most) => format!("{least} to {most} over an edge"),
    };
    let share = |bytes: f64| if most > 0.0 { bytes / most } else { 1.0 };
    let links: Vec<_> =
        traffic.iter().map(|(&(from, to), &bytes)| (from, to, share(bytes))).collect();
    let name = run.name();
    let lead = if name.is_empty() { name } else { name + ": " };
    let topology = run.settings.get("network.topology").map_or("", String::as_str);
    let size = match &*run.summary.graph {
        "directed" => format!("{} one-way edges, drawn without their directions", edges.len()),
        "changing" => format!("{} edges that take turns", links.len()),
        _ => format!("{} edges", links.len()),
    };
    Figure {
        name: ["graph", topology].join("-").trim_end_matches('-').into(),
        caption: format!("{lead}{agents} agents and {size}."),
        drawing: plot::graph(&names, &links, &key),
    }
}
