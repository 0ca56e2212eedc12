//! What runs left to look at: perturbed images, or real and generated samples.

use indexmap::IndexSet;

use super::{Figure, Part, Parts};
use crate::problem::Picture;
use crate::report::format::Unit;
use crate::report::picture::read_picture;
use crate::report::plot::{Chart, Drawing, Pen, Scale, Series};
use crate::report::{Results, plot};

/// The most pictures drawn.
const PICTURES: usize = 2;

pub fn section(results: &Results) -> Parts {
    let measured: IndexSet<_> = results.runs().flat_map(|run| &run.summary.measured_on).collect();
    let mut parts: Vec<_> =
        measured.iter().map(|records| Part::Text(format!("Measured on {records}."))).collect();
    let mut figures = Vec::new();
    for run in results.groups.iter().take(PICTURES).map(|group| &group.runs[0]) {
        let Some(picture) = read_picture(&run.folder)? else { continue };
        let name = run.name();
        let lead = if name.is_empty() { name } else { name + ": " };
        let caption = lead + &picture.caption;
        let figure = |drawing| Figure { name: "samples".into(), caption, drawing };
        figures.extend(draw(&picture).map(figure));
    }
    parts.extend((!figures.is_empty()).then_some(Part::Figures(figures)));
    Ok(parts)
}

fn draw(picture: &Picture) -> Option<Drawing> {
    if let Some(shape) = picture.image_shape {
        return plot::images(shape, &picture.groups);
    }
    let series = picture.groups.iter().enumerate().map(|(index, (label, points))| {
        let dots = points.iter().filter_map(|point| point.first_chunk());
        let dots = dots.map(|&[x, y]| (x.into(), y.into())).collect();
        Series { dots, ..Series::new(label, Pen::nth(index)) }
    });
    let axis = |title: &str| (title.into(), Scale::Linear(Unit::Number));
    let (x, y) = (axis("feature 1"), axis("feature 2"));
    Chart { x, y, series: series.collect(), levels: Vec::new() }.draw()
}
