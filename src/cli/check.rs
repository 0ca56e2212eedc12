//! `saddlestep check`. What it prints is itself a scenario.

use std::num::NonZeroU32;

use super::ScenarioArguments;
use crate::engine;
use crate::input::InputError;
use crate::report::format::{self, terminal_text};
use crate::scenario::Registry;
use crate::study::Study;

#[derive(Debug, clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    scenario: ScenarioArguments,
    /// Check it on the mpi engine with this many ranks, and give the memory of one
    #[arg(long, value_name = "N", conflicts_with = "engine")]
    ranks: Option<NonZeroU32>,
}

pub(super) fn main(arguments: &Arguments, registry: &Registry) -> Result<String, InputError> {
    let mut draft = arguments.scenario.draft()?;
    if let Some(ranks) = arguments.ranks {
        draft.set("engine=mpi")?;
        engine::suppose_ranks(ranks.get() as usize);
    }
    let study = Study::new(&draft, registry)?;
    let cases = study.cases();
    let memory = cases.iter().map(|case| case.memory).max().unwrap_or(0);
    let mut notes: Vec<_> = study.inputs().cloned().collect();
    let whose = if arguments.ranks.is_some() { " on rank 0" } else { "" };
    notes.push(format!("memory: about {}{whose}", format::bytes(memory as f64)));
    if !study.is_single() {
        notes.push(format!(
            "{} runs, all valid; the settings above are those of the first:",
            cases.len()
        ));
        notes.extend(cases.iter().map(|case| format!("  {}", case.label())));
    }
    let notes: Vec<_> = notes.iter().map(|line| format!("# {}", terminal_text(line))).collect();
    Ok(format!("{}\n{}", cases[0].scenario.resolved, notes.join("\n")))
}
