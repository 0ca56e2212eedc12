//! `saddlestep check`. What it prints is itself a scenario.

use super::ScenarioArguments;
use crate::input::InputError;
use crate::report::format::{self, terminal_text};
use crate::scenario::Registry;
use crate::study::Study;

pub(super) fn main(
    arguments: &ScenarioArguments,
    registry: &Registry,
) -> Result<String, InputError> {
    let study = Study::new(&arguments.draft()?, registry)?;
    let cases = study.cases();
    let memory = cases.iter().map(|case| case.memory).max().unwrap_or(0);
    let mut notes: Vec<_> = study.inputs().cloned().collect();
    notes.push(format!("memory: about {}", format::bytes(memory as f64)));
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
