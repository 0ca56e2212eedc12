//! One scenario on several graphs.

use indexmap::IndexSet;

use super::Study;
use crate::input::InputError;
use crate::scenario::{Draft, Registry};

impl Study {
    /// Every run of a scenario on each of `graphs`: names of topologies, or files.
    pub fn compare(
        draft: &Draft,
        graphs: &[String],
        registry: &Registry,
    ) -> Result<Self, InputError> {
        let mut distinct = IndexSet::new();
        if let Some(twice) = graphs.iter().find(|graph| !distinct.insert(*graph)) {
            return Err(InputError::on_command_line(format!("`--topologies` lists {twice} twice")));
        }
        let mut study = Self::empty(draft, true);
        for (varied, draft) in draft.without_swept_graphs().expand()? {
            let (first, swept) = (study.cases.len(), varied.get("network.agents"));
            for (index, graph) in graphs.iter().enumerate() {
                let topology = [("network.topology".into(), graph.clone())];
                let with_graph = topology.into_iter().chain(varied.clone()).collect();
                study.add(with_graph, &draft.on_graph(graph)?, registry)?;

                let (agents, own) = (study.cases[first].agents, study.cases[first + index].agents);
                if swept.is_some_and(|swept| swept.parse() != Ok(own as f64)) {
                    let reason = format!("is swept, but {graph} has {own} agents of its own");
                    return Err(draft.locate(InputError::key("network.agents", reason)));
                }
                if agents != own {
                    return Err(InputError::on_command_line(format!(
                        "{} has {agents} agents and {graph} has {own}, so they would solve \
                         different problems; `--set network.agents=N` sizes the named topologies",
                        graphs[0]
                    )));
                }
            }
        }
        Ok(study)
    }
}
