//! The runs of a study side by side: `runs.csv` and `curves.csv`.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::format::spreadsheet_text;
use super::{MetricsFile, OutputError, Percentiles, StudyRun, replace_file};
use crate::engine::Latency;
use crate::measure::Cell;

impl StudyRun {
    /// The cells that say which run a row belongs to.
    fn labels(&self, keys: &IndexSet<&str>) -> Vec<String> {
        let varied = keys.iter().map(|&key| self.entry.varied.get(key).map_or("", String::as_str));
        varied.chain([self.entry.folder.as_str()]).map(spreadsheet_text).collect()
    }

    fn results(&self) -> IndexMap<String, String> {
        let summary = &self.summary;
        let real = |value: Option<f64>| Cell::from(value).to_string();
        let mut cells: IndexMap<String, String> = [
            ("status", summary.status.name().into()),
            ("rounds", summary.rounds.to_string()),
            ("spectral_gap", real(summary.spectral_gap)),
            ("messages", summary.messages.to_string()),
            ("bytes", summary.bytes.to_string()),
            ("model_seconds", real(Some(summary.model_seconds))),
            ("agents", summary.agents.to_string()),
            ("edges", summary.edges.to_string()),
        ]
        .into_iter()
        .map(|(column, cell)| (column.into(), cell))
        .collect();
        for latency in Latency::ALL {
            let points = summary.percentiles(latency).map(Percentiles::points);
            for (index, point) in Percentiles::NAMES.into_iter().enumerate() {
                let seconds = points.map(|points| points[index]);
                cells.insert(format!("{}_{point}", latency.name()), real(seconds));
            }
        }
        for (column, cell) in summary.last.0.iter().filter(|(column, _)| *column != "round") {
            cells.entry(column.to_string()).or_insert_with(|| cell.to_string());
        }
        if let Some(tuning) = &summary.tuning {
            cells.insert("tuned_eta_x".into(), real(tuning.eta_x));
            cells.insert("tuned_eta_y".into(), real(tuning.eta_y));
            cells.insert("tuning_rounds".into(), tuning.rounds.to_string());
        }
        cells
    }
}

/// Writes `runs.csv` and `curves.csv` into the study's `folder`.
pub fn write_study_tables(folder: &Path, runs: &[StudyRun]) -> Result<(), OutputError> {
    let keys: IndexSet<&str> =
        runs.iter().flat_map(|run| run.entry.varied.keys().map(String::as_str)).collect();
    let labels = || keys.iter().copied().chain(["folder"]);
    replace_file(&folder.join("runs.csv"), |file| {
        let results: Vec<_> = runs.iter().map(StudyRun::results).collect();
        let columns: IndexSet<&str> =
            results.iter().flat_map(|cells| cells.keys().map(String::as_str)).collect();
        let mut csv = csv::Writer::from_writer(file);
        csv.write_record(header(labels(), &columns))?;
        for (run, cells) in runs.iter().zip(&results) {
            let cells =
                columns.iter().map(|&column| cells.get(column).cloned().unwrap_or_default());
            csv.write_record(run.labels(&keys).into_iter().chain(cells))?;
        }
        csv.flush()
    })?;
    replace_file(&folder.join("curves.csv"), |file| {
        let columns: IndexSet<&str> =
            runs.iter().flat_map(|run| run.summary.last.0.keys().map(|key| &**key)).collect();
        file.write_all(&csv_line(header(labels(), &columns))?)?;
        runs.iter().try_for_each(|run| copy_curve(file, folder, run, &run.labels(&keys), &columns))
    })
}

/// A swept key with the name of a result, as `rounds` has, gives way to it.
fn header<'a>(labels: impl Iterator<Item = &'a str>, results: &IndexSet<&str>) -> Vec<String> {
    let label = |key: &str| {
        if results.contains(key) { format!("scenario.{key}") } else { spreadsheet_text(key) }
    };
    labels.map(label).chain(results.iter().map(|&column| column.into())).collect()
}

fn csv_line(cells: impl IntoIterator<Item = impl AsRef<[u8]>>) -> io::Result<Vec<u8>> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(cells)?;
    csv.into_inner().map_err(|error| error.into_error())
}

/// Copies a run's rows, each after its labels and in the order of `columns`.
fn copy_curve(
    out: &mut impl Write,
    study: &Path,
    run: &StudyRun,
    labels: &[String],
    columns: &IndexSet<&str>,
) -> io::Result<()> {
    if run.summary.last.0.is_empty() {
        return Ok(());
    }
    let labels = csv_line(labels)?;
    let places: Vec<_> =
        columns.iter().map(|&column| run.summary.last.0.get_index_of(column)).collect();
    let metrics = File::open(study.join(&run.entry.folder).join(MetricsFile::NAME))?;
    for line in BufReader::new(metrics).lines().skip(1) {
        let line = line?;
        let cells: Vec<&str> = line.split(',').collect();
        out.write_all(labels.trim_ascii_end())?;
        for place in &places {
            out.write_all(b",")?;
            out.write_all(place.and_then(|place| cells.get(place)).unwrap_or(&"").as_bytes())?;
        }
        out.write_all(b"\n")?;
    }
    Ok(())
}
