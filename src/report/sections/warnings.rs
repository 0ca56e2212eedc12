//! What runs warned of, and why any diverged or failed.

use indexmap::IndexMap;

use super::{Part, Parts};
use crate::report::{Results, Status};

/// The most warnings listed, and the most runs named in each.
const LISTED: (usize, usize) = (30, 3);

pub fn section(results: &Results) -> Parts {
    let mut warned: IndexMap<&String, Vec<String>> = IndexMap::new();
    for run in results.runs() {
        let is_broken = matches!(run.summary.status, Status::Diverged | Status::Failed);
        for warning in run.summary.reason.iter().filter(|_| is_broken).chain(&run.summary.warnings)
        {
            warned.entry(warning).or_default().push(run.name());
        }
    }
    let line = |(warning, runs): (&&String, &Vec<String>)| match &runs[..] {
        [only] if only.is_empty() => warning.to_string(),
        _ if runs.len() <= LISTED.1 => format!("{}: {warning}", runs.join("; ")),
        _ => {
            format!("{} and {} more: {warning}", runs[..LISTED.1].join("; "), runs.len() - LISTED.1)
        }
    };
    let rest = (warned.len() > LISTED.0)
        .then(|| format!("{} more are in the runs' summary.json.", warned.len() - LISTED.0));
    Ok(warned.iter().take(LISTED.0).map(line).chain(rest).map(Part::Warning).collect())
}
