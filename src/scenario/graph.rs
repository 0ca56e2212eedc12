//! Putting another graph into a scenario.

use std::path::Path;

use super::Draft;
use crate::input::form::{SEED, is_name};
use crate::input::{Body, InputError, Keys, Place, Setting};
use crate::network::{GRAPH_KEYS, Network, NetworkSettings, TOPOLOGIES};

impl Draft {
    /// This scenario on a graph typed on the command line: a topology's name or table, or a file.
    /// A topology takes the number of agents of the scenario's own graph.
    pub fn on_graph(&self, graph: &str) -> Result<Self, InputError> {
        let value = Setting::typed(graph);
        let is_topology = matches!(value.body, Body::Table(_))
            || TOPOLOGIES.iter().any(|topology| is_name(graph, topology.name))
            || !(graph.contains(['.', '/', '\\']) || Path::new(graph).exists());
        let mut draft = self.clone();
        if is_topology
            && !self.has("network.agents")
            && (self.has("network.topology") || self.has("network.file"))
            && !self.has_sites()
        {
            let agents = self.network()?.graph().agents() as i64;
            draft.tree.set("network.agents", Setting::plain(agents, Place::CommandLine));
        }
        // The agents stay at their sites, whatever graph joins them.
        if self.has("links.latency_from")
            && !self.has_sites()
            && let Some(backbone) = self.tree.get("network.file")
        {
            draft.tree.set("links.latency_from.file", backbone.clone());
        }
        for &name in GRAPH_KEYS.iter().filter(|&&name| name != "largest_component") {
            // How to read a file carries over to another file only if it was typed beside it.
            let key = format!("network.{name}");
            let is_typed =
                self.tree.get(&key).is_some_and(|setting| setting.place == Place::CommandLine);
            if is_topology || name == "topology" || !is_typed {
                draft.tree.remove(&key);
            }
        }
        if is_topology {
            draft.tree.set("network.topology", value);
        } else {
            draft.tree.remove("network.agents");
            draft.tree.set("network.file", Setting::plain(graph, Place::CommandLine));
        }
        Ok(draft)
    }

    /// Whether `[links]` names a file with a site for each agent, which gives their number.
    pub(super) fn has_sites(&self) -> bool {
        self.has("links.rtt_file") || self.has("links.latency_from.file")
    }

    /// This scenario without any sweep over its graph.
    pub(crate) fn without_swept_graphs(&self) -> Self {
        let mut draft = self.clone();
        if let Some(Setting { body: Body::Table(axes), .. }) = draft.tree.entry_mut("sweep") {
            axes.retain(|(axis, _)| axis != "network.topology" && axis != "network.file");
        }
        draft.tree.remove("sweep.network.topology");
        draft.tree.remove("sweep.network.file");
        draft
    }

    /// Builds the network alone, whatever else the scenario has or lacks.
    pub fn network(&self) -> Result<Network, InputError> {
        let entries =
            self.tree.entries().iter().filter(|(key, _)| key == "seed" || key == "network");
        let tree = Setting {
            body: Body::Table(entries.cloned().collect()),
            place: self.tree.place.clone(),
        };
        let ((seed, settings), _) = Keys::read(&tree, |keys| {
            (keys.or("seed", "", SEED, 0), keys.table("network", "", NetworkSettings::read))
        })?;
        settings.build(seed as u64).map_err(|error| self.locate(error))
    }
}
