//! The ranking as CSV, Markdown and LaTeX.

use indexmap::{IndexMap, IndexSet};

use super::table::Value;
use super::{Ranking, Table};
use crate::measure::Cell;
use crate::report::format::{latex_text, markdown_text, spreadsheet_text};

/// A value's cells, by the ending of their columns' names. A bound never stands in a mean's column.
fn cells(value: &Value) -> Vec<(&'static str, String)> {
    let real = |value: f64| Cell::from(Some(value)).to_string().trim_end_matches(".0").to_string();
    match value {
        Value::Absent => Vec::new(),
        Value::Text(text) => vec![("", spreadsheet_text(text))],
        Value::Plain(value) => vec![("", real(*value))],
        Value::Mean(mean) => {
            vec![("", real(mean.value)), ("_ci95", mean.margin.map(real).unwrap_or_default())]
        }
        Value::AtLeast(value) => vec![("_at_least", real(*value))],
        Value::Range(low, high) => vec![("_min", real(*low)), ("_max", real(*high))],
    }
}

impl Ranking {
    /// Every table's rows, with every digit.
    pub fn csv(&self) -> Vec<u8> {
        let mut header = IndexSet::from(["target".to_string(), "rank".into()]);
        let mut rows = Vec::new();
        for table in &self.tables {
            let mut block = vec![IndexMap::from([(0, table.target.clone())]); table.rows()];
            let (labels, results) = table.columns.split_at(table.labels);
            for (place, column) in table.columns.iter().enumerate() {
                // A swept key with the name of a result gives way to it, as in `runs.csv`.
                let clashes = place < labels.len() && results.iter().any(|of| of.key == column.key);
                let prefix = if clashes { "scenario." } else { "" };
                for (row, value) in block.iter_mut().zip(&column.values) {
                    for (ending, cell) in cells(value) {
                        let name = spreadsheet_text(&format!("{prefix}{}{ending}", column.key));
                        row.insert(header.insert_full(name).0, cell);
                    }
                }
            }
            rows.append(&mut block);
        }
        let mut csv = csv::Writer::from_writer(Vec::new());
        csv.write_record(&header).expect("vectors grow");
        for row in rows {
            let cells = (0..header.len()).map(|place| row.get(&place).map_or("", String::as_str));
            csv.write_record(cells).expect("vectors grow");
        }
        csv.into_inner().expect("vectors grow")
    }

    pub fn markdown(&self) -> String {
        let block = |table: &Table| {
            let (mut lines, width) = lines(table, markdown_text, " | ");
            let rule = (0..width).map(|place| if place < table.labels { ":--" } else { "--:" });
            lines.insert(1, rule.collect::<Vec<_>>().join(" | "));
            let shared = table.shared().map(|line| format!("\n{}\n", markdown_text(&line)));
            let (title, rows) = (markdown_text(&table.title), lines.join(" |\n| "));
            format!("**{title}**\n\n| {rows} |\n{}", shared.unwrap_or_default())
        };
        let notes = self.notes.iter().map(|note| markdown_text(note) + "\n");
        self.tables.iter().map(block).chain(notes).collect::<Vec<_>>().join("\n")
    }

    /// A `table` for each target. It needs no package.
    pub fn latex(&self) -> String {
        let block = |table: &Table| {
            let (lines, width) = lines(table, latex_text, " & ");
            let sentences = [format!("{}.", table.title)].into_iter().chain(table.shared());
            let caption = sentences.chain(self.notes.clone()).collect::<Vec<_>>().join(" ");
            format!(
                "\\begin{{table}}\n\\centering\\footnotesize\n\\caption{{{}}}\n\\begin{{tabular}}{{{}{}}}\n\
                 \\hline\n{} \\\\\n\\hline\n{} \\\\\n\\hline\n\\end{{tabular}}\n\\end{{table}}\n",
                latex_text(&caption),
                "l".repeat(table.labels),
                "r".repeat(width - table.labels),
                lines[0],
                lines[1..].join(" \\\\\n"),
            )
        };
        self.tables.iter().map(block).collect::<Vec<_>>().join("\n")
    }
}

/// The header and each row as a line, and the number of columns.
fn lines(table: &Table, escape: fn(&str) -> String, separator: &str) -> (Vec<String>, usize) {
    let rows = table.text();
    let line =
        |row: &Vec<String>| Vec::from_iter(row.iter().map(|cell| escape(cell))).join(separator);
    (rows.iter().map(line).collect(), rows[0].len())
}
