//! `saddlestep list`: all that a scenario or a command can name.

use crate::input::Kind;
use crate::network::TOPOLOGIES;
use crate::scenario::{Registry, SHIPPED};

pub(super) fn main(registry: &Registry) -> String {
    let scenarios = SHIPPED.iter().map(|shipped| (shipped.name, shipped.about())).collect();
    let sections = [
        ("Methods (algorithm.kind)", lines(registry.methods())),
        ("Problems (problem.kind)", lines(registry.problems())),
        ("Topologies (network.topology)", lines(TOPOLOGIES)),
        ("Scenarios (saddlestep run NAME)", scenarios),
    ];
    let names = sections.iter().flat_map(|(_, lines)| lines).map(|(name, _)| name.chars().count());
    let width = names.max().unwrap_or(0);
    let section = |(title, lines): (&str, Vec<_>)| {
        let add = |text, (name, about)| format!("{text}\n  {name:width$}  {about}");
        lines.into_iter().fold(title.to_string(), add)
    };
    sections.map(section).join("\n\n")
}

fn lines<T>(kinds: &[Kind<T>]) -> Vec<(&'static str, String)> {
    kinds.iter().map(|kind| (kind.name, kind.about.into())).collect()
}
