//! The sentences under a ranking: what to beware of, and how to read it.

use indexmap::{IndexMap, IndexSet};

use super::table::{Table, Value};
use crate::report::Status;
use crate::report::results::{Group, Results, Run};

/// The most rows that a caution names.
const NAMED: usize = 4;

pub(super) fn of(results: &Results, tables: &[Table]) -> Vec<String> {
    let is_bound = |value: &Value| matches!(value, Value::AtLeast(_));
    let mut values = tables.iter().flat_map(|of| &of.columns).flat_map(|of| &of.values);
    let pending = results.pending
        + results.groups.iter().map(|group| group.count(&[Status::Interrupted])).sum::<usize>();
    let notes = [
        (pending > 0).then(|| {
            let all = results.pending + results.runs().count();
            format!("Incomplete: {pending} of {all} runs have not ended. `--resume` continues.")
        }),
        (tables.len() > 1).then(|| "Runs with different targets are ranked apart.".into()),
        results.groups.iter().any(|group| group.runs.len() > 1).then(|| {
            "Means over seeds, ± half the 95% Student-t interval where seeds differ.".into()
        }),
        values.any(is_bound).then(|| {
            "> marks the mean spent so far where a seed missed the target. Such rows come last, \
             unranked."
                .into()
        }),
        results.crowding(),
    ];
    cautions(results).chain(notes.into_iter().flatten()).collect()
}

/// Each caution once, with the rows that it is about.
fn cautions(results: &Results) -> impl Iterator<Item = String> {
    let mut rows = IndexMap::<&str, IndexSet<String>>::new();
    for group in &results.groups {
        let own = group.runs.iter().flat_map(|run| &run.summary.cautions).map(String::as_str);
        let repeated = is_repeated(group)
            .then_some("Every seed gave the same run, so they are not independent samples");
        for caution in own.chain(repeated) {
            rows.entry(caution).or_default().insert(group.name());
        }
    }
    rows.into_iter().map(|(caution, names)| match names.len() {
        all if all == results.groups.len() => format!("{caution}."),
        ..=NAMED => format!("{caution} ({}).", Vec::from_iter(names).join("; ")),
        count => format!("{caution} ({count} rows)."),
    })
}

/// Whether it has several seeds, and all ended at the same measures.
fn is_repeated(group: &Group) -> bool {
    let outcome = |run: &Run| {
        run.summary.measures().map(|name| run.summary.last.get(name)).collect::<Vec<_>>()
    };
    group.runs.len() > 1 && group.runs.iter().all(|run| outcome(run) == outcome(&group.runs[0]))
}
