//! The answer: groups of seeds, ranked by the cost to their target or by their final measure.

mod export;
mod table;

use indexmap::{IndexMap, IndexSet};

use super::format::{Unit, number};
use super::results::{Group, Results, Run, main_measure, measures};
use super::statistics::extent;
use super::{Status, Tuning};
use crate::engine::Latency;
use crate::measure::is_better_when_higher;

pub(super) use table::Table;
use table::{Column, Value};

/// A table for each target, since costs to different targets cannot be ranked together.
#[derive(Debug)]
pub(super) struct Ranking {
    pub tables: Vec<Table>,
    /// How to read them.
    pub notes: Vec<String>,
}

impl Ranking {
    pub fn of(results: &Results) -> Self {
        let tables: Vec<_> = ranked(results).iter().map(|groups| table(groups)).collect();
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
                "> marks the mean spent so far where a seed missed the target. Such rows come last, unranked.".into()
            }),
            results.crowding(),
        ];
        Self { notes: cautions(results).chain(notes.into_iter().flatten()).collect(), tables }
    }
}

/// Each caution once, with the rows that it is about.
fn cautions(results: &Results) -> impl Iterator<Item = String> {
    const NAMED: usize = 4;
    let mut rows = IndexMap::<&str, IndexSet<String>>::new();
    for group in &results.groups {
        let outcome = |run: &Run| {
            run.summary.measures().map(|name| run.summary.last.get(name)).collect::<Vec<_>>()
        };
        let is_repeated = group.runs.len() > 1
            && group.runs.iter().all(|run| outcome(run) == outcome(&group.runs[0]));
        let repeated = is_repeated
            .then_some("Every seed gave the same run, so they are not independent samples");
        for caution in group
            .runs
            .iter()
            .flat_map(|run| &run.summary.cautions)
            .map(String::as_str)
            .chain(repeated)
        {
            rows.entry(caution).or_default().insert(group.name());
        }
    }
    rows.into_iter().map(|(caution, names)| match names.len() {
        all if all == results.groups.len() => format!("{caution}."),
        ..=NAMED => format!("{caution} ({}).", Vec::from_iter(names).join("; ")),
        count => format!("{caution} ({count} rows)."),
    })
}

/// The groups that share each target, best first.
pub(super) fn ranked(results: &Results) -> Vec<Vec<&Group>> {
    let sorted = |groups: Vec<_>| {
        let measure = main_measure(&groups);
        let mut scored: Vec<_> = groups.into_iter().map(|of| (score(of, measure), of)).collect();
        scored.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal));
        scored.into_iter().map(|(_, group)| group).collect()
    };
    results.by_target().into_values().map(sorted).collect()
}

/// Lower is better. The first number is 0 for a group that has a rank: all its seeds did what was asked.
fn score(group: &Group, measure: Option<&str>) -> [f64; 3] {
    let mean = |column| group.last(column).map(|mean| mean.value);
    let sign = if measure.is_some_and(is_better_when_higher) { -1.0 } else { 1.0 };
    let last = measure.and_then(mean).map(|last| sign * last);
    match (mean("model_seconds").zip(mean("round")), last) {
        (Some((seconds, rounds)), _) if group.all(&[Status::Converged]) => [0.0, seconds, rounds],
        (_, Some(last)) if group.target().is_empty() && group.all(&[Status::Finished]) => {
            [0.0, last, 0.0]
        }
        _ => {
            let reached = group.count(&[Status::Converged]) as f64 / group.runs.len() as f64;
            [1.0, -reached, last.unwrap_or(f64::INFINITY)]
        }
    }
}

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

fn table(groups: &[&Group]) -> Table {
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
    let budget = &groups[0].runs[0].summary.budget;
    let is_equal =
        groups.iter().flat_map(|group| &group.runs).all(|run| run.summary.budget == *budget);
    let limits: Vec<_> = budget
        .iter()
        .filter(|_| is_equal)
        .map(|(total, level)| format!("{} {total}", number(*level)))
        .collect();
    let within = if limits.is_empty() {
        String::new()
    } else {
        format!(", on a budget of {}", limits.join(" or "))
    };
    let title = match measure {
        _ if !target.is_empty() => {
            format!("Cost to reach {target}{within}, soonest in modelled time first")
        }
        Some(measure) => {
            format!("Final {measure}{within}, best first, and the cost of the whole run")
        }
        None => "No run took a measure".into(),
    };
    Table { title, target, labels, columns }
}
