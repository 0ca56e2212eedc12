//! What follows the ranking on the page. A section is a function in a file, and a line in [`SECTIONS`].

mod convergence;
mod last_row;
mod latency;
mod network;
mod privacy;
mod rates;
mod samples;
mod scaling;
mod settings;
mod time;
mod warnings;

use indexmap::IndexSet;

use super::plot::{Drawing, Pen};
use super::ranking::ranked;
use super::results::{Group, Results};
use crate::input::InputError;

/// What a section shows. One with no parts is left out.
type Parts = Result<Vec<Part>, InputError>;
type Section = fn(&Results) -> Parts;

/// The sections in order, under their headings.
pub const SECTIONS: &[(&str, Section)] = &[
    ("Warnings", warnings::section),
    ("Privacy", privacy::section),
    ("Rates", rates::section),
    ("At the end", last_row::section),
    ("Convergence", convergence::section),
    ("Samples", samples::section),
    ("Scaling", scaling::section),
    ("Modelled time", time::section),
    ("Measured time", latency::section),
    ("Network", network::section),
    ("Settings", settings::section),
];

/// A piece of a section. All its text is plain; the page escapes it.
pub enum Part {
    Text(String),
    Warning(String),
    /// A header and rows.
    Table(Vec<Vec<String>>),
    Figures(Vec<Figure>),
}

/// A drawing on the page, which is also saved as `figures/NAME.svg` and `.pdf`.
pub struct Figure {
    pub name: String,
    pub caption: String,
    pub drawing: Drawing,
}

/// Figures after the sentences that explain them, or nothing if there are none.
fn explained(
    sentences: impl IntoIterator<Item = Option<String>>,
    figures: Vec<Figure>,
) -> Vec<Part> {
    if figures.is_empty() {
        return Vec::new();
    }
    let text = sentences.into_iter().flatten().collect::<Vec<_>>().join(" ");
    vec![Part::Text(text), Part::Figures(figures)]
}

/// The groups that figures show, each with the pen that it has in all of them.
struct Shown<'a> {
    groups: Vec<(&'a Group, Pen)>,
    /// Says so if some are left out.
    note: Option<String>,
}

impl<'a> Shown<'a> {
    /// All groups, or the best if there are more than pens.
    fn of(results: &'a Results) -> Self {
        let all = results.groups.len();
        if all > Pen::COUNT {
            let mut placed: Vec<_> =
                ranked(results).into_iter().flat_map(|of| (0..).zip(of)).collect();
            placed.sort_by_key(|&(place, _): &(usize, _)| place);
            let groups =
                placed.into_iter().map(|(_, group)| group).zip((0..Pen::COUNT).map(Pen::nth));
            let note = format!("Only the {} best of the {all} rows are drawn.", Pen::COUNT);
            return Self { groups: groups.collect(), note: Some(note) };
        }
        let pens =
            crossed_pens(&results.groups).unwrap_or_else(|| (0..all).map(Pen::nth).collect());
        Self { groups: results.groups.iter().zip(pens).collect(), note: None }
    }
}

/// For a grid: a dash for each value of one key, and a color for each setting of the others.
fn crossed_pens(groups: &[Group]) -> Option<Vec<Pen>> {
    let split = |key: &String| {
        let (mut dashes, mut colors) = (IndexSet::new(), IndexSet::new());
        let mut pen = |group: &Group| {
            let mut others = group.labels.clone();
            let dash = dashes.insert_full(others.shift_remove(key)).0;
            Pen::new(colors.insert_full((Vec::from_iter(others), group.target())).0, dash)
        };
        let pens: Vec<_> = groups.iter().map(&mut pen).collect();
        let is_grid = (2..=Pen::COLORS).contains(&colors.len()) && colors.len() < groups.len();
        (is_grid && dashes.len() <= Pen::DASHES).then_some((dashes.len(), pens))
    };
    groups[0]
        .labels
        .keys()
        .filter_map(split)
        .min_by_key(|(dashes, _)| *dashes)
        .map(|(_, pens)| pens)
}

/// A measure's name on an axis.
fn measure_title(column: &str) -> String {
    match column {
        "grad_phi_sq" => "‖∇Φ‖² (grad_phi_sq)".into(),
        "phi" => "Φ (phi)".into(),
        _ if column.ends_with("accuracy") => format!("{column} (share correct)"),
        _ => column.into(),
    }
}
