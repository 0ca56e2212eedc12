//! What the table of one target shows of each group.

use indexmap::IndexMap;

use super::score;
use super::table::{Column, Table, Value};
use crate::engine::Latency;
use crate::measure::is_better_when_higher;
use crate::report::format::{Unit, number};
use crate::report::results::{Group, main_measure, measures};
use crate::report::statistics::extent;
use crate::report::{Status, Tuning};

/// `converged`, or `2 converged, 1 missed`.
fn outcome(group: &Group) -> String {
    let mut counts = IndexMap::new();
    for status in group.runs.iter().map(|run| run.summary.status) {
        let is_missed = status == Status::Finished && !group.target().is_empty();
        *counts.entry(if is_missed { "missed" } else { status.name() }).or_insert(0) += 1;
    }
    counts.sort_keys();
    let part = |(name, count): (&&str, &usize)| match counts.len() {
        1 => name.to_string(),
        _ => format!("{count} {name}"),
    };
    counts.iter().map(part).collect::<Vec<_>>().join(", ")
}

/// For groups that share a target, best first.
pub(super) fn table(groups: &[&Group]) -> Table {
    let (target, measure) = (groups[0].target(), main_measure(groups));
    let column = |key: &str, header: &str, unit, value: &dyn Fn(&Group) -> Option<Value>| Column {
        key: key.into(),
        header: header.into(),
        unit,
        values: groups.iter().map(|group| value(group).unwrap_or(Value::Absent)).collect(),
    };
    let scores: Vec<_> = groups.iter().map(|group| score(group, measure)).collect();
    let mut columns = vec![column("rank", "#", Unit::Count, &|group| {
        let own = score(group, measure);
        let better = scores.partition_point(|other| *other < own);
        (own[0] == 0.0).then_some(Value::Plain(better as f64 + 1.0))
    })];
    columns.extend(groups[0].labels.keys().map(|key| {
        let text = |group: &Group| group.labels.get(key).filter(|text| !text.is_empty()).cloned();
        column(key, key, Unit::Number, &|group| text(group).map(Value::Text))
    }));
    let labels = columns.len();

    let cost = |key, header, unit, total: &str| {
        column(key, header, unit, &|group| {
            let is_short = !target.is_empty() && !group.all(&[Status::Converged]);
            let mean = group.last(total)?;
            Some(if is_short { Value::AtLeast(mean.value) } else { Value::Mean(mean) })
        })
    };
    columns.extend([
        column("status", "status", Unit::Number, &|group| Some(Value::Text(outcome(group)))),
        column("seeds", "seeds", Unit::Count, &|group| Some(Value::Plain(group.runs.len() as f64))),
        cost("model_seconds", "modelled time", Unit::Seconds, "model_seconds"),
        cost("rounds", "rounds", Unit::Count, "round"),
        cost("bytes", "bytes", Unit::Bytes, "bytes"),
    ]);
    // Where every run stopped on its target, the target's measures say nothing more.
    let is_settled = groups.iter().all(|group| group.all(&[Status::Converged]));
    let is_telling = |name: &&str| {
        let is_judge =
            Some(*name) == measure || groups[0].runs[0].summary.target.contains_key(*name);
        // Other measures are taken at the agents' mean, and say nothing of whether they agree.
        let is_unchecked = *name == "consensus_error" && !target.is_empty();
        if is_judge { !is_settled } else { is_unchecked || is_better_when_higher(name) }
    };
    columns.extend(
        measures(groups).into_iter().filter(is_telling).map(|name| {
            column(name, name, Unit::Number, &|group| group.last(name).map(Value::Mean))
        }),
    );

    let tuned = |key, header, step: fn(&Tuning) -> Option<f64>| {
        column(key, header, Unit::Number, &|group| {
            let steps = group.runs.iter().filter_map(|run| step(run.summary.tuning.as_ref()?));
            extent(steps).map(|(low, high)| Value::Range(low, high))
        })
    };
    let median = |key, header, latency| {
        column(key, header, Unit::Seconds, &|group| {
            Some(Value::Plain(group.mean(|of| Some(of.percentiles(latency)?.p50))?.value))
        })
    };
    columns.extend([
        column("edges", "edges", Unit::Count, &|group| {
            group.mean(|of| Some(of.edges as f64)).map(Value::Mean)
        }),
        column("spectral_gap", "gap", Unit::Number, &|group| {
            group.mean(|of| of.spectral_gap).map(Value::Mean)
        }),
        tuned("tuned_eta_x", "tuned eta_x", |tuning| tuning.eta_x),
        tuned("tuned_eta_y", "tuned eta_y", |tuning| tuning.eta_y),
        median("message_p50", "message p50", Latency::Message),
        median("barrier_p50", "barrier p50", Latency::Barrier),
    ]);
    Table { title: title(&target, measure, &within_budget(groups)), target, labels, columns }
}

fn title(target: &str, measure: Option<&str>, within: &str) -> String {
    if !target.is_empty() {
        format!("Cost to reach {target}{within}, soonest in modelled time first")
    } else if let Some(measure) = measure {
        format!("Final {measure}{within}, best first, and the cost of the whole run")
    } else {
        "No run took a measure".into()
    }
}

/// `, on a budget of 1000 bytes`, if all the runs have the same budget.
fn within_budget(groups: &[&Group]) -> String {
    let budget = &groups[0].runs[0].summary.budget;
    let mut runs = groups.iter().flat_map(|group| &group.runs);
    if budget.is_empty() || runs.any(|run| run.summary.budget != *budget) {
        return String::new();
    }
    let limits: Vec<_> =
        budget.iter().map(|(total, level)| format!("{} {total}", number(*level))).collect();
    format!(", on a budget of {}", limits.join(" or "))
}
