//! The tables that the commands print.

use std::ops::Range;
use std::sync::LazyLock;

use comfy_table::CellAlignment;
use comfy_table::presets::NOTHING;

use super::format::{self, ABSENT, terminal_text};
use super::ranking::{Ranking, Table};
use super::{Percentiles, Results, Summary};
use crate::engine::Latency;

/// The most characters in a line: the terminal's width, or this many where there is none.
static WIDTH: LazyLock<usize> = LazyLock::new(|| {
    terminal_size::terminal_size_of(std::io::stdout())
        .map_or(120, |(width, _)| width.0.max(40).into())
});

/// Rows in columns: the first `labels` to the left, the rest to the right.
pub fn table(labels: usize, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = comfy_table::Table::new();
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
fn run(summary: &Summary) -> String {
    let mut paragraphs = vec![summary.headline()];
    paragraphs.extend(summary.cautions.iter().map(|caution| wrap(caution) + "."));
    paragraphs.push(facts(summary));
    if let Some(latencies) = latencies(summary) {
        paragraphs.push(latencies);
        paragraphs.extend(summary.crowding());
    }
    if let Some(statement) = &summary.privacy {
        let privacy = format!("This run has {statement}. The figures above are not private.");
        paragraphs.push(wrap(&privacy));
    }
    paragraphs.join("\n\n")
}

fn facts(summary: &Summary) -> String {
    let measures = summary
        .measures()
        .map(|column| (column, or_absent(summary.last.get(column), format::number)));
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
    table(1, measures.chain(tuned).chain(costs).map(|(name, value)| vec![name.into(), value]))
}

/// `None` if nothing was timed.
fn latencies(summary: &Summary) -> Option<String> {
    let row = |name: &str, cells: [String; 4]| [name.into()].into_iter().chain(cells).collect();
    let mut rows = vec![row("latency", Percentiles::NAMES.map(String::from))];
    for latency in Latency::ALL {
        if let Some(outline) = summary.percentiles(latency) {
            rows.push(row(latency.name(), outline.points().map(format::seconds)));
        }
    }
    (rows.len() > 1).then(|| table(1, rows))
}

/// A single run in full, or else the ranking.
pub fn results(results: &Results) -> String {
    results.only().map_or_else(|| ranking(&Ranking::of(results)), |only| run(&only.summary))
}

fn ranking(ranking: &Ranking) -> String {
    let notes: Vec<_> = ranking.notes.iter().map(|note| wrap(note)).collect();
    let blocks: Vec<_> = ranking.tables.iter().map(in_parts).chain([notes.join("\n")]).collect();
    blocks.join("\n\n").trim_end().into()
}

/// A table that is too wide goes on below itself.
fn in_parts(block: &Table) -> String {
    // The order shows the rank, so that a line starts with its name.
    let mut rows: Vec<_> = block.text().iter().map(|row| row[1..].to_vec()).collect();
    let mut labels = block.labels - 1;
    // Names too wide to repeat in each part give way to numbers.
    let names = table(labels, rows.iter().map(|row| row[..labels].to_vec()));
    if !is_within(&names, *WIDTH / 2) {
        let numbers = ["row".into()].into_iter().chain((1..).map(|row: u64| row.to_string()));
        rows.iter_mut().zip(numbers).for_each(|(row, number)| row.insert(0, number));
        labels = 1;
    }
    let part = |columns: Range<usize>| {
        table(labels, rows.iter().map(|row| [&row[..labels], &row[columns.clone()]].concat()))
    };
    let fits = |columns| is_within(&part(columns), *WIDTH);
    let (mut parts, mut start, count) = (vec![wrap(&block.title)], labels, rows[0].len());
    loop {
        let end =
            (start + 1..=count).rfind(|&end| fits(start..end)).unwrap_or(count.min(start + 1));
        parts.push(part(start..end));
        if end == count {
            break;
        }
        start = end;
    }
    parts.extend(block.shared().map(|line| wrap(&line)));
    parts.join("\n\n")
}

fn wrap(text: &str) -> String {
    format::wrap(&terminal_text(text), |line| is_within(line, *WIDTH)).join("\n")
}

fn is_within(text: &str, width: usize) -> bool {
    text.lines().all(|line| line.chars().count() <= width)
}
