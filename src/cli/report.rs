//! `saddlestep report`.

use std::path::{Path, PathBuf};

use crate::report::format::terminal_text;
use crate::report::{Folder, OutputError, Report, Results, terminal};
use crate::run::RunError;

#[derive(Debug, clap::Args)]
pub(super) struct Arguments {
    /// The folders of runs and studies, in any mix
    #[arg(required = true, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    folders: Vec<PathBuf>,
    /// A folder for the report [default: DIR if it is the only one, else a new one under runs/]
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    out: Option<PathBuf>,
}

pub(super) fn main(arguments: &Arguments) -> Result<String, RunError> {
    let results = Results::read(&arguments.folders)?;
    let report = Report::of(&results)?;
    let written = match (&arguments.out, &arguments.folders[..]) {
        (None, [only]) => write(&report, only),
        (None, _) => write(&report, Folder::fresh("report")?.path()),
        (Some(out), _) => write(&report, Report::claim(out)?.path()),
    };
    Ok(format!("{}\n\n{}", terminal::results(&results), written?))
}

/// Writes the report, and returns the line that says where it is.
pub(super) fn write(report: &Report, folder: &Path) -> Result<String, OutputError> {
    report.write(folder)?;
    Ok(format!("The report is {}", terminal_text(&folder.join(Report::NAME).to_string_lossy())))
}
