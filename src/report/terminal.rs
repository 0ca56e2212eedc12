//! The tables that the commands print.

use comfy_table::presets::NOTHING;
use comfy_table::{CellAlignment, Table};

use super::format::{self, ABSENT, terminal_text};
use super::{Status, StudyRun, Summary};
use crate::engine::Latency;
use crate::measure::TOTALS;

/// Rows in columns: the first `labels` to the left, the rest to the right.
pub fn table(labels: usize, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(NOTHING);
    table.add_rows(
        rows.into_iter().map(|row| row.iter().map(|cell| terminal_text(cell)).collect::<Vec<_>>()),
    );
    table
        .column_iter_mut()
        .skip(labels)
        .for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table.trim_fmt()
}

fn or_absent(value: Option<f64>, show: fn(f64) -> String) -> String {
    value.map_or(ABSENT.into(), show)
}

/// One run: how it ended, its measures, its costs and its latencies.
pub fn run(summary: &Summary) -> String {
    let rounds = format::count(summary.rounds);
    let target = format::target(&summary.target);
    let headline = match summary.status {
        Status::Converged => format!("Converged after {rounds} rounds: {target}"),
        Status::Finished if target.is_empty() => format!("Finished {rounds} rounds"),
        Status::Finished => format!("Finished {rounds} rounds and missed the target, {target}"),
        Status::Diverged => format!("Diverged by round {rounds}"),
        Status::Interrupted => format!("Interrupted after {rounds} rounds; `--resume` continues"),
        Status::Failed => format!("Failed; the last row is of round {rounds}"),
    };
    let measures = (summary.last.0.iter())
        .filter(|(column, _)| *column != "round" && !TOTALS.contains(&&***column))
        .map(|(column, cell)| (&**column, or_absent(cell.value(), format::number)));
    let tuned = (summary.tuning.iter())
        .flat_map(|tuning| [("tuned eta_x", tuning.eta_x), ("tuned eta_y", tuning.eta_y)])
        .filter_map(|(name, eta)| Some((name, format::number(eta?))));
    let speed = |rate: f64| {
        if rate < 1e3 { format::number(rate) } else { format::count(rate.round() as u64) }
    };
    let costs = [
        ("messages", format::count(summary.messages)),
        ("bytes", format::bytes(summary.bytes as f64)),
        ("modelled time", format::seconds(summary.model_seconds)),
        ("spectral gap", or_absent(summary.spectral_gap, format::number)),
        ("rounds a second", or_absent(summary.rounds_per_second, speed)),
    ];
    let facts =
        table(1, measures.chain(tuned).chain(costs).map(|(name, value)| vec![name.into(), value]));

    let header = ["latency", "p50", "p90", "p99", "max"].map(String::from).into();
    let timed = Latency::ALL.into_iter().filter_map(|latency| {
        let of = summary.percentiles(latency)?;
        Some(
            [latency.name().into()]
                .into_iter()
                .chain([of.p50, of.p90, of.p99, of.max].map(format::seconds))
                .collect(),
        )
    });
    let rows: Vec<_> = [header].into_iter().chain(timed).collect();
    let latencies = if rows.len() > 1 {
        format!("\n\n{}{}", table(1, rows), crowding(summary))
    } else {
        String::new()
    };
    format!("{headline}\n\n{facts}{latencies}")
}

fn crowding(summary: &Summary) -> String {
    let Summary { threads, cores, .. } = summary;
    if threads <= cores {
        return String::new();
    }
    format!(
        "\n\n{threads} threads shared {cores} cores, so measured waits mostly show the OS scheduler."
    )
}

/// The runs of a study, ranked by modelled time to the target.
pub fn study(runs: &[StudyRun]) -> String {
    let Some(StudyRun { entry, summary: first }) = runs.first() else {
        return "No run has ended".into();
    };
    let mut ranked: Vec<_> = runs.iter().collect();
    let cost = |run: &StudyRun| match run.summary.status {
        Status::Converged => run.summary.model_seconds,
        _ => f64::INFINITY,
    };
    ranked.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
    let measure = first.target.keys().next().map_or("grad_phi_sq", String::as_str);
    let columns = [
        "status",
        "edges",
        "gap",
        "rounds",
        "bytes",
        "modelled",
        measure,
        "message p50",
        "barrier p50",
    ];
    let header = entry.varied.keys().map(String::as_str).chain(columns).map(String::from).collect();
    let rows = ranked.into_iter().map(|StudyRun { entry, summary }| {
        let missed = summary.status == Status::Finished && !summary.target.is_empty();
        let cost = |text: String| match summary.status {
            _ if missed => format!("> {text}"),
            Status::Converged | Status::Finished => text,
            _ => ABSENT.into(),
        };
        let median =
            |latency| or_absent(summary.percentiles(latency).map(|of| of.p50), format::seconds);
        let cells = [
            if missed { "missed" } else { summary.status.name() }.into(),
            format::count(summary.edges as u64),
            or_absent(summary.spectral_gap, format::number),
            cost(format::count(summary.rounds)),
            cost(format::bytes(summary.bytes as f64)),
            cost(format::seconds(summary.model_seconds)),
            or_absent(summary.last.get(measure), format::number),
            median(Latency::Message),
            median(Latency::Barrier),
        ];
        entry.varied.values().cloned().chain(cells).collect()
    });
    let headline = if first.target.is_empty() {
        "Cost of the whole run. Set `measure.target` to rank by the cost to reach it.".into()
    } else {
        format!("Cost to reach {}, soonest in modelled time first", format::target(&first.target))
    };
    format!(
        "{headline}\n\n{}{}",
        table(entry.varied.len() + 1, [header].into_iter().chain(rows)),
        crowding(first)
    )
}
