//! The measures at the end of a single run.

use super::{Part, Parts};
use crate::report::{Results, format};

pub fn section(results: &Results) -> Parts {
    let Some(run) = results.only() else { return Ok(Vec::new()) };
    let row = |name: &str| Some(vec![name.into(), format::number(run.summary.last.get(name)?)]);
    let header = vec!["measure".into(), format!("round {}", format::count(run.summary.rounds))];
    let rows: Vec<_> = [header].into_iter().chain(run.summary.measures().filter_map(row)).collect();
    Ok(if rows.len() > 1 { vec![Part::Table(rows)] } else { Vec::new() })
}
