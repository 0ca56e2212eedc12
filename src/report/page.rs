//! `report.html`, and the figures and tables that go beside it as files.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use super::format::markup_text;
use super::ranking::{Ranking, Table};
use super::sections::{Figure, Part, SECTIONS};
use super::{Folder, FolderError, OutputError, Results, StudyIndex, Summary, replace_file};
use crate::input::InputError;

const FIGURES: &str = "figures";
/// The ranking's files, and their names on the page.
const RANKINGS: [(&str, &str); 3] =
    [("ranking.csv", "CSV"), ("ranking.md", "Markdown"), ("ranking.tex", "LaTeX")];

/// A report, ready to be written.
#[derive(Debug)]
pub struct Report {
    /// Paths inside the folder, and their contents. The page is last.
    files: Vec<(String, Vec<u8>)>,
}

impl Report {
    /// The name of the page in a folder.
    pub const NAME: &str = "report.html";

    /// Draws every section that these results give something to show in.
    pub fn of(results: &Results) -> Result<Self, InputError> {
        let ranking = Ranking::of(results);
        let contents = [ranking.csv(), ranking.markdown().into(), ranking.latex().into()];
        let names = RANKINGS.iter().map(|(file, _)| file.to_string());
        let mut report = Self { files: names.zip(contents).collect() };
        let mut body = answer(results, ranking);
        for (title, section) in SECTIONS {
            let parts = section(results)?;
            if !parts.is_empty() {
                let html: String = parts.iter().map(|part| report.add(part)).collect();
                body += &format!("<section>\n<h2>{title}</h2>\n{html}</section>\n");
            }
        }
        let page = format!(
            include_str!("page.html"),
            title = markup_text(&results.title),
            style = include_str!("page.css"),
            body = body,
            version = crate::VERSION,
        );
        report.files.push((Self::NAME.into(), page.into()));
        Ok(report)
    }

    /// Adds a part's files, and returns its HTML.
    fn add(&mut self, part: &Part) -> String {
        match part {
            Part::Text(text) => paragraph("text", text),
            Part::Warning(text) => paragraph("warning", text),
            Part::Table(rows) => table(rows, usize::MAX),
            Part::Figures(figures) => {
                let html: String = figures.iter().map(|figure| self.add_figure(figure)).collect();
                format!("<div class=\"figures\">\n{html}</div>\n")
            }
        }
    }

    fn add_figure(&mut self, Figure { name, caption, drawing }: &Figure) -> String {
        let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let stem = format!("{FIGURES}/{:.80}", words.collect::<Vec<_>>().join("-"));
        let path = (1..)
            .map(|number| if number == 1 { stem.clone() } else { format!("{stem}-{number}") })
            .find(|path| self.files.iter().all(|(file, _)| *file != format!("{path}.svg")))
            .expect("numbers do not run out");
        let svg = drawing.svg(caption);
        let html = format!(
            "<figure>\n{svg}<figcaption>{} <a href=\"{path}.svg\">SVG</a> <a href=\"{path}.pdf\">PDF</a>\
             </figcaption>\n</figure>\n",
            markup_text(caption)
        );
        self.files
            .extend([(format!("{path}.svg"), svg.into()), (format!("{path}.pdf"), drawing.pdf())]);
        html
    }

    /// A folder for a report alone: a new or empty one, or one that holds such a report.
    pub fn claim(path: &Path) -> Result<Folder, FolderError> {
        let has = |name| path.join(name).exists();
        let is_report = has(Self::NAME) && !has(Summary::NAME) && !has(StudyIndex::NAME);
        if !is_report && path.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            let message = "this folder holds other files than a report; name a new or empty one";
            return Err(InputError::in_file(path, message).into());
        }
        Folder::claim(path, Some(Self::NAME))
    }

    /// Writes the page, `figures/` and the ranking's files, in place of the report in `folder`.
    pub fn write(&self, folder: &Path) -> Result<(), OutputError> {
        remove_report(folder)?;
        let figures = folder.join(FIGURES);
        fs::create_dir_all(&figures).map_err(OutputError::on(&figures))?;
        (self.files.iter()).try_for_each(|(name, bytes)| {
            replace_file(&folder.join(name), |file| file.write_all(bytes))
        })
    }
}

/// Removes the report in `folder`, if there is one. Of `figures/`, only what the page links to goes.
pub fn remove_report(folder: &Path) -> Result<(), OutputError> {
    let Ok(page) = fs::read_to_string(folder.join(Report::NAME)) else { return Ok(()) };
    let (link, figures) = (format!("href=\"{FIGURES}/"), folder.join(FIGURES));
    let linked =
        page.split(&link).skip(1).filter_map(|rest| Path::new(rest.split('"').next()?).file_name());
    let own = RANKINGS.iter().map(|(file, _)| *file).chain([Report::NAME]);
    for path in linked.map(|name| figures.join(name)).chain(own.map(|name| folder.join(name))) {
        match fs::remove_file(&path) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => {
                return Err(OutputError { path, cause });
            }
            _ => {}
        }
    }
    // It stays if the user keeps anything in it.
    let _ = fs::remove_dir(figures);
    Ok(())
}

/// What the page opens with.
fn answer(results: &Results, Ranking { tables, notes }: Ranking) -> String {
    let block = |of: &Table| match results.only() {
        Some(run) => {
            let rows: Vec<_> = of.text().iter().map(|row| row[of.labels..].to_vec()).collect();
            format!("<h2>{}</h2>\n{}", markup_text(&run.summary.headline()), table(&rows, 0))
        }
        None => {
            let shared = of.shared().map(|line| paragraph("text", &line)).unwrap_or_default();
            format!("<h2>{}</h2>\n{}{shared}", markup_text(&of.title), table(&of.text(), of.labels))
        }
    };
    let links = RANKINGS.map(|(file, name)| format!("<a href=\"{file}\">{name}</a>")).join(" ");
    let tables: String = tables.iter().map(block).collect();
    let notes: String = notes.iter().map(|note| paragraph("note", note)).collect();
    format!("<section>\n{tables}{notes}<p class=\"note\">This table as {links}</p>\n</section>\n")
}

fn paragraph(class: &str, text: &str) -> String {
    format!("<p class=\"{class}\">{}</p>\n", markup_text(text))
}

/// The first row is the header. Columns after the `labels` are numbers.
fn table(rows: &[Vec<String>], labels: usize) -> String {
    let mut html = String::from("<div class=\"scroll\"><table>\n");
    for (number, row) in rows.iter().enumerate() {
        let tag = if number == 0 { "th" } else { "td" };
        let cell = |(place, text): (usize, &String)| {
            let class = if place < labels { "" } else { " class=\"number\"" };
            // On a phone, a dotted key may take two lines.
            let dot = if number == 0 { ".<wbr>" } else { "." };
            format!("<{tag}{class}>{}</{tag}>", markup_text(text).replace('.', dot))
        };
        html += &format!("<tr>{}</tr>\n", row.iter().enumerate().map(cell).collect::<String>());
    }
    html + "</table></div>\n"
}
