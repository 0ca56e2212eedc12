//! `saddlestep topology`.

use serde_json::json;

use super::console;
use crate::input::{InputError, Place, Setting};
use crate::network::Shape;
use crate::report::{format, terminal};
use crate::scenario::Draft;

#[derive(Debug, clap::Args)]
pub(super) struct Arguments {
    /// The name of a topology, or a graph file
    #[arg(value_name = "NAME_OR_FILE", value_hint = clap::ValueHint::FilePath)]
    graph: String,
    /// The number of agents; a file gives its own
    #[arg(long, value_name = "N")]
    agents: Option<String>,
    /// Set the seed or a key of the network, as in network.weights=lazy-metropolis
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn main(arguments: &Arguments) -> Result<String, InputError> {
    let mut draft = Draft::new(String::new(), Setting::empty_table(Place::CommandLine))
        .on_graph(&arguments.graph)?;
    let agents = arguments.agents.iter().map(|agents| format!("network.agents={agents}"));
    for assignment in arguments.overrides.iter().cloned().chain(agents) {
        if !assignment.starts_with("network.") && !assignment.starts_with("seed=") {
            let message = format!(
                "`{assignment}` is not for a graph; `--set` takes seed or network.KEY here"
            );
            return Err(InputError::on_command_line(message));
        }
        draft.set(&assignment)?;
    }
    let network = draft.network()?;
    console::note(&network.describe());

    let graph = network.graph();
    let (agents, edges, gap, diameter) =
        (graph.agents(), graph.edges_in_use(), network.spectral_gap(), graph.diameter());
    let degrees = (0..agents).map(|agent| graph.one_way_degrees(agent)[0]);
    let (min, max) = degrees
        .clone()
        .fold((usize::MAX, 0), |(min, max), degree| (degree.min(min), degree.max(max)));
    let mean = degrees.sum::<usize>() as f64 / agents as f64;
    if arguments.json {
        let degrees = json!({ "min": min, "mean": mean, "max": max });
        let facts = json!({ "agents": agents, "graph": graph.shape().name(), "edges": edges, "spectral_gap": gap, "degrees": degrees, "diameter": diameter });
        return Ok(format!("{facts:#}"));
    }
    let unknown = |is_defined: bool| match is_defined {
        true => "not found at a reasonable cost".to_string(),
        false => format!("not defined for a {} graph", graph.shape().name()),
    };
    let is_fixed = graph.shape() == Shape::Fixed;
    let facts = [
        ("agents", agents.to_string()),
        ("edges", if is_fixed { edges.to_string() } else { graph.describe_edges() }),
        ("spectral_gap", gap.map_or_else(|| unknown(is_fixed), |gap| format::digits(gap, 6))),
        ("degrees", format!("min {min}, mean {mean:.2}, max {max}")),
        (
            "diameter",
            diameter
                .map_or_else(|| unknown(!graph.shape().changes()), |diameter| diameter.to_string()),
        ),
    ];
    Ok(terminal::table(2, facts.map(|(name, value)| vec![name.into(), value])))
}
