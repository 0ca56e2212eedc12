//! `[network]`, and the network that it describes.

use std::sync::OnceLock;

use super::codec::COMPRESSIONS;
use super::file::GraphFile;
use super::weights::{RULES, Rule};
use super::{
    Compression, Graph, MAX_AGENTS, Network, Shape, TOPOLOGIES, Topology, counted, distance,
};
use crate::input::form::{self, Count, Flag};
use crate::input::text::excerpt;
use crate::input::{InputError, Keys};
use crate::math::random::{Draws, stream};

/// The keys of `[network]` that describe the graph, apart from `agents`.
pub const GRAPH_KEYS: &[&str] = &[
    "topology",
    "file",
    "format",
    "header",
    "edge_columns",
    "exact_names",
    "symmetrize",
    "directed",
    "largest_component",
];

/// A random graph is drawn until it is connected: at most this often, and less if it is large.
const MAX_DRAWS: usize = 1000;
/// After three draws, drawing stops once they have made this many agents and edges in all.
const DRAW_BUDGET: usize = 5_000_000;
const MAX_GOSSIP_STEPS: usize = 10_000;

/// The settings of `[network]`.
#[derive(Debug, Clone, PartialEq)]
pub struct NetworkSettings {
    /// `None` only after a fault in the keys.
    source: Option<Source>,
    agents: Option<usize>,
    largest_component: bool,
    weights: Rule,
    seed: Option<usize>,
    /// The exchanges of Chebyshev gossip that stand in for each plain one.
    pub gossip_steps: usize,
    /// How messages are compressed, if they are.
    pub compression: Option<Compression>,
}

#[derive(Debug, Clone, PartialEq)]
enum Source {
    Topology(Topology),
    File(GraphFile),
}

impl NetworkSettings {
    /// Reads `[network]`.
    pub fn read(keys: &mut Keys<'_>) -> Self {
        Self::read_sized(keys, false)
    }

    /// The same, where `agents` may be left out if `[links]` has a file that `gives_agents`.
    pub fn read_sized(keys: &mut Keys<'_>, gives_agents: bool) -> Self {
        let topology = keys.kind("topology", "The graph, by name", TOPOLOGIES, None);
        let file = GraphFile::read(keys);
        let range = Count(1, MAX_AGENTS);
        let agents = keys.optional("agents", "The number of agents; a file gives its own", range);
        match (&topology, &file) {
            (Some(_), Some(_)) => {
                keys.refuse("file", "cannot go with `topology`; keep one of them")
            }
            (None, None) => {
                keys.missing("topology", "a name such as \"ring\"; or give a graph's `file`")
            }
            (Some(topology), None) if agents.or(topology.agents).is_none() && !gives_agents => {
                keys.missing("agents", form::Form::accepts(&range, None));
            }
            _ => {}
        }
        let about = "Keep the largest component of a graph that is not connected";
        Self {
            source: topology.map(Source::Topology).or(file.map(Source::File)),
            agents,
            largest_component: keys.or("largest_component", about, Flag, false),
            weights: (keys.kind("weights", "The mixing weights", RULES, Some("metropolis")))
                .unwrap_or(Rule::Metropolis),
            seed: keys.optional(
                "seed",
                "Seed of a random graph; by default the scenario's",
                form::SEED,
            ),
            gossip_steps: keys.or(
                "gossip_steps",
                "Exchanges of Chebyshev gossip in each mixing step",
                Count(1, MAX_GOSSIP_STEPS),
                1,
            ),
            compression: keys
                .kind("compression", "How messages are encoded", COMPRESSIONS, Some("none"))
                .flatten(),
        }
    }

    /// A key that puts something in place of plain mixing, if any does.
    pub fn mixing_key(&self) -> Option<&'static str> {
        let gossips = (self.gossip_steps > 1).then_some("network.gossip_steps");
        self.compression.map(|_| "network.compression").or(gossips)
    }

    pub(super) fn file(&self) -> Option<&GraphFile> {
        match &self.source {
            Some(Source::File(file)) => Some(file),
            _ => None,
        }
    }

    /// Builds or reads the graph, and weighs its edges.
    pub fn build(&self, scenario_seed: u64) -> Result<Network, InputError> {
        self.build_sized(scenario_seed, None)
    }

    /// The same, with an agent at each of so many `sites` unless the keys give their number.
    pub(super) fn build_sized(
        &self,
        scenario_seed: u64,
        sites: Option<usize>,
    ) -> Result<Network, InputError> {
        let seed = self.seed.map_or(scenario_seed, |seed| seed as u64);
        let mut notes = Vec::new();
        let (origin, graph) = match &self.source {
            Some(Source::Topology(topology)) => {
                let agents = self.agents.or(topology.agents).or(sites).unwrap_or(1).max(1);
                (topology.to_string(), self.draw(topology, agents, seed, &mut notes)?)
            }
            Some(Source::File(file)) => (file.name(), self.load(file, &mut notes)?),
            None => return Err(InputError::key("network.topology", "is missing")),
        };
        if graph.shape != Shape::Fixed && self.weights != Rule::Metropolis {
            let reason =
                format!("has no effect on a {} graph, which has its own", graph.shape.name());
            return Err(InputError::key("network.weights", reason));
        }
        let weights = self.weights.weigh(&graph, &mut notes)?;
        let size =
            format!("{origin}: {}, {}", counted(graph.agents(), "node"), graph.describe_edges());
        notes.insert(0, size);
        Ok(Network {
            graph,
            weights,
            gap: OnceLock::new(),
            description: notes.join("; "),
            matchings: Draws::new(seed, "matching"),
        })
    }

    fn draw(
        &self,
        topology: &Topology,
        agents: usize,
        seed: u64,
        notes: &mut Vec<String>,
    ) -> Result<Graph, InputError> {
        let (mut draws, mut work) = (0, 0);
        loop {
            let graph = topology.build(agents, &mut stream(seed, "topology", draws))?;
            if !topology.is_random {
                return Ok(graph);
            }
            (draws, work) = (draws + 1, work + agents + graph.edges());
            match self.connect(graph, notes) {
                Ok(graph) => {
                    notes.extend(
                        (draws > 1).then(|| format!("draw {draws} was the first connected one")),
                    );
                    return Ok(graph);
                }
                Err(parts) if draws == MAX_DRAWS || draws >= 3 && work > DRAW_BUDGET => {
                    let reason = format!(
                        "gave no connected graph in {draws} draws; make it denser. The last has {parts}"
                    );
                    return Err(InputError::key("network.topology", reason));
                }
                Err(_) => {}
            }
        }
    }

    fn load(&self, file: &GraphFile, notes: &mut Vec<String>) -> Result<Graph, InputError> {
        let (graph, doubt) = file.load(notes)?;
        let graph = self.connect(graph, notes).map_err(|parts| {
            InputError::in_file(
                &file.path,
                format!("the graph is not connected: it has {parts}{doubt}"),
            )
        })?;
        if let Some(ends) =
            (graph.shape == Shape::Directed).then(|| graph.unreachable_pair()).flatten()
        {
            let [from, to] = ends.map(|agent| excerpt(graph.name(agent).unwrap_or_default()));
            let message = format!(
                "the graph is directed, with {}, and no path leads from {from:?} to {to:?}; \
                 `network.symmetrize = true` lets every edge run both ways",
                graph.describe_edges()
            );
            return Err(InputError::in_file(&file.path, message));
        }
        match self.agents {
            Some(agents) if agents != graph.agents() => {
                let reason = format!(
                    "is {agents}, but {} gives {}; leave it out",
                    file.name(),
                    graph.agents()
                );
                Err(InputError::key("network.agents", reason))
            }
            _ => Ok(graph),
        }
    }

    /// The graph if it is connected, its largest component if asked, or else a list of its parts.
    fn connect(&self, graph: Graph, notes: &mut Vec<String>) -> Result<Graph, String> {
        const LISTED: usize = 10;
        let mut components = distance::components(&graph);
        let count = components.len();
        if count == 1 {
            return Ok(graph);
        } else if !self.largest_component {
            let sizes: Vec<_> =
                components.iter().take(LISTED).map(|part| part.len().to_string()).collect();
            return Err(format!(
                "{count} components, of sizes {}{}; `network.largest_component = true` keeps the largest",
                sizes.join(", "),
                if count > LISTED { ", ..." } else { "" }
            ));
        }
        let kept = graph.component(components.swap_remove(0));
        notes.push(format!(
            "the largest of {count} components, with {} and {} dropped",
            counted(graph.agents() - kept.agents(), "node"),
            counted(graph.edges() - kept.edges(), "edge")
        ));
        Ok(kept)
    }
}
