//! `saddlestep run` and `saddlestep compare`.

use std::path::PathBuf;

use super::progress::{self, Display};
use super::{ScenarioArguments, console, report};
use crate::engine::EngineKind;
use crate::report::format::terminal_text;
use crate::report::{Report, Results, Status, terminal};
use crate::run::{Ranks, RunError};
use crate::scenario::Registry;
use crate::study::Study;

/// The most lines on what was read. A sweep over seeds or sizes can have one for each run.
const INPUT_LINES: usize = 12;

#[derive(Debug, clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    pub(super) scenario: ScenarioArguments,
    /// A new or empty folder for the results [default: a new one under runs/]
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    out: Option<PathBuf>,
    /// Continue what is in the folder, also with more rounds, seeds or variants
    #[arg(long, requires = "out")]
    resume: bool,
    /// Show no progress; warnings and results are still printed
    #[arg(long, short)]
    quiet: bool,
}

/// Splits at the commas that are outside a table such as `{ kind = "torus", rows = 2 }`.
fn split(list: &str) -> impl Iterator<Item = String> {
    let mut depth = 0;
    let is_separator = move |c: char| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    };
    list.split(is_separator).map(|item| item.trim().into())
}

pub(super) fn main(
    arguments: &Arguments,
    topologies: Option<&[String]>,
    registry: &Registry,
) -> Result<Status, RunError> {
    // With `--engine mpi`, only rank 0 needs the scenario, and only it reports a fault there.
    let (draft, mut ranks) = (arguments.scenario.draft(), None);
    let is_mpi = |name: &String| name.eq_ignore_ascii_case(EngineKind::Mpi.name());
    if arguments.scenario.engine.as_ref().is_some_and(is_mpi)
        || draft.as_ref().is_ok_and(|draft| draft.asks_for(EngineKind::Mpi))
    {
        progress::catch_signals();
        ranks = Ranks::join(registry)?;
        if ranks.is_none() {
            return Ok(Status::Finished);
        }
    }
    let draft = draft?;
    let study = match topologies {
        Some(lists) => Study::compare(
            &draft,
            &lists.iter().flat_map(|list| split(list)).collect::<Vec<_>>(),
            registry,
        )?,
        None => Study::new(&draft, registry)?,
    };
    if ranks.is_none() {
        progress::catch_signals();
    }
    let folder = study.claim(arguments.out.as_deref(), arguments.resume)?;
    study
        .inputs()
        .take(if arguments.quiet { 0 } else { INPUT_LINES })
        .for_each(|line| console::note(line));
    let runs = {
        let display = Display::new(&study, arguments.quiet);
        study.execute(&folder, |case| display.watch(case))?
    };

    let place = terminal_text(&folder.path().to_string_lossy());
    if runs.is_empty() {
        console::print(&format!("No run has ended; `--resume` continues in {place}"))?;
    } else {
        let results = Results::read(&[folder.path()])?;
        console::print(&format!("{}\n\nResults are in {place}", terminal::results(&results)))?;
        if study.cases().iter().any(|case| case.scenario.output.report) {
            console::print(&report::write(&Report::of(&results)?, folder.path())?)?;
        }
    }
    for run in
        runs.iter().filter(|run| matches!(run.summary.status, Status::Diverged | Status::Failed))
    {
        let lead = if study.is_single() {
            "error".into()
        } else {
            format!("warning: {}", run.entry.folder)
        };
        console::note(&format!("{lead}: {}", run.summary.reason.as_deref().unwrap_or_default()));
    }
    let any = |status| runs.iter().any(|run| run.summary.status == status);
    Ok(match &runs[..] {
        _ if runs.len() < study.cases().len() || any(Status::Interrupted) => Status::Interrupted,
        [only] if study.is_single() => only.summary.status,
        _ if any(Status::Failed) => Status::Failed,
        _ => Status::Finished,
    })
}
