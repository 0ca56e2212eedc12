//! Cost to the target, or the final measure, against a swept number and against the spectral gap.

use indexmap::IndexMap;

use super::{Figure, Parts, Shown, explained, measure_title};
use crate::measure::is_better_when_higher;
use crate::report::format::Unit;
use crate::report::plot::{Chart, Pen, Scale, Series};
use crate::report::results::{Group, label, main_measure};
use crate::report::statistics::{Estimate, PowerLaw, extent};
use crate::report::{Results, Status};

const GAP: &str = "spectral gap";

/// Groups that differ only along the x axis, each with its x, by the name of what they share.
type Families<'a> = IndexMap<String, Vec<(f64, &'a Group)>>;

/// What is plotted: a column of the last row, from the groups whose runs all ended in some way.
struct Quantity<'a> {
    column: &'a str,
    title: String,
    unit: Unit,
    endings: &'a [Status],
}

impl Quantity<'_> {
    fn is_cost(&self) -> bool {
        self.endings == [Status::Converged]
    }
}

pub fn section(results: &Results) -> Parts {
    let (blocks, shown, mut figures) = (results.by_target(), Shown::of(results), Vec::new());
    for (target, groups) in &blocks {
        let of_target = if blocks.len() > 1 && !target.is_empty() {
            format!(" The target is {target}.")
        } else {
            String::new()
        };
        for key in groups[0].labels.keys().map(String::as_str).chain([GAP]) {
            let families = families(groups, key);
            let drawn = quantities(groups, key)
                .into_iter()
                .filter_map(|y| figure(&shown, &families, key, &y));
            figures.extend(
                drawn.map(|figure| Figure { caption: figure.caption + &of_target, ..figure }),
            );
        }
    }
    let text = "Points are means over seeds, with 95% intervals for costs and the range for final \
                measures. A slope is that of the least-squares \
                line through the means on log axes, ± half its 95% interval where there are three or more.";
    Ok(explained([Some(text.into())], figures))
}

fn families<'a>(groups: &[&'a Group], key: &str) -> Families<'a> {
    let mut families = Families::new();
    for &group in groups {
        let mut others = group.labels.clone();
        let x = if key == GAP {
            // The gap is that of plain W, so each way of mixing has a slope of its own.
            let is_mixing = |key: &str| key.contains("gossip_steps") || key.contains("compression");
            others.retain(|key, _| !key.starts_with("network") || is_mixing(key));
            group.mean(|summary| summary.spectral_gap).map(|gap| gap.value)
        } else {
            others
                .shift_remove(key)
                .and_then(|value| value.parse().ok())
                .filter(|x: &f64| x.is_finite())
        };
        families.entry(label(&others)).or_default().extend(x.map(|x| (x, group)));
    }
    families.values_mut().for_each(|family| family.sort_by(|a, b| a.0.total_cmp(&b.0)));
    families.retain(|_, family| family.first().map(|of| of.0) < family.last().map(|of| of.0));
    families
}

fn quantities<'a>(groups: &[&'a Group], key: &str) -> Vec<Quantity<'a>> {
    let costs = [
        Some(("round", "rounds", Unit::Count)),
        Some(("model_seconds", "modelled time", Unit::Seconds)),
        key.ends_with("batch").then_some(("samples", "samples per agent", Unit::Count)),
    ];
    let costs = costs.into_iter().flatten().map(|(column, name, unit)| Quantity {
        column,
        title: format!("{name} to the target"),
        unit,
        endings: &[Status::Converged],
    });
    let is_missed = groups.iter().any(|group| group.count(&[Status::Finished]) > 0);
    let is_drawn = is_missed && super::rates::column(groups, key).is_none();
    let last = main_measure(groups).filter(|_| is_drawn).map(|column| Quantity {
        column,
        title: format!("final {}", measure_title(column)),
        unit: Unit::Number,
        endings: &[Status::Converged, Status::Finished],
    });
    costs.chain(last).collect()
}

fn figure(
    shown: &Shown<'_>,
    families: &Families<'_>,
    key: &str,
    quantity: &Quantity<'_>,
) -> Option<Figure> {
    let Quantity { column, title, unit, endings } = quantity;
    let mean = |group: &Group| group.last(column).filter(|_| group.all(endings));
    let members = || families.values().take(Pen::COUNT).flatten();
    let plotted = || members().filter_map(|(x, group)| Some((*x, mean(group)?.value)));
    let (least_x, _) = extent(plotted().map(|(x, _)| x)).filter(|(low, high)| low < high)?;
    let is_log = plotted().all(|(_, y)| y >= 0.0) && !is_better_when_higher(column);
    let is_cost = quantity.is_cost();

    let mut series = Vec::new();
    for (index, (name, family)) in families.iter().take(Pen::COUNT).enumerate() {
        let points: Vec<_> =
            family.iter().filter_map(|&(x, group)| Some((x, mean(group)?, group))).collect();
        // A measure that stopped on its target says nothing of the trend.
        let free = points.iter().filter(|(.., group)| is_cost || group.all(&[Status::Finished]));
        let free: Vec<_> = free.map(|(x, y, _)| (*x, y.value)).filter(|(x, _)| *x > 0.0).collect();
        let law = PowerLaw::fit(&free).filter(|_| is_log && least_x >= 0.0);
        let ends = free.first().into_iter().chain(free.last());
        let line = ends.filter_map(|&(x, _)| Some((x, law?.at(x)))).collect();
        let name = [name.clone()].into_iter().chain(law.map(slope)).filter(|part| !part.is_empty());
        let name = name.collect::<Vec<_>>().join(": ");
        if key == GAP && families.len() == 1 && shown.groups.len() <= Pen::COLORS {
            series.extend(points.iter().map(|point| {
                let pen = shown.groups.iter().find(|(group, _)| std::ptr::eq(*group, point.2));
                dots(
                    Series::new(point.2.name(), pen.map_or(Pen::GUIDE, |of| of.1)),
                    &[*point],
                    quantity,
                )
            }));
            series.push(Series { line, ..Series::new(name, Pen::GUIDE) });
        } else {
            series.push(dots(
                Series { line, ..Series::new(name, Pen::nth(index)) },
                &points,
                quantity,
            ));
        }
    }
    let x =
        if least_x < 0.0 { Scale::Linear(Unit::Number) } else { Scale::LogWithZero(Unit::Number) };
    let y = if is_log { Scale::LogWithZero(*unit) } else { Scale::Linear(*unit) };
    let mut caption = format!("The {title} against {key}.");
    let (all, drawn) = (families.values().flatten().count(), plotted().count());
    if drawn < all {
        let reason =
            if is_cost { "a seed did not reach the target" } else { "a seed did not finish" };
        let or_pens = if families.len() > Pen::COUNT { ", or lines ran out" } else { "" };
        caption += &format!(" {} of {all} points are left out: {reason}{or_pens}.", all - drawn);
    }
    if !is_cost && members().any(|(_, group)| group.count(&[Status::Converged]) > 0) {
        caption += " Runs that stopped on the target are not fitted.";
    }
    Some(Figure {
        name: format!("{}-{column}-by-{key}", if is_cost { "cost" } else { "final" }),
        caption,
        drawing: Chart { x: (key.into(), x), y: (title.clone(), y), series, levels: Vec::new() }
            .draw()?,
    })
}

fn slope(PowerLaw { slope, .. }: PowerLaw) -> String {
    let margin = slope.margin.map(|margin| format!(" ± {margin:.2}")).unwrap_or_default();
    format!("slope {:.2}{margin}", slope.value).replace("-0.00", "0.00").replace('-', "−")
}

/// The interval of a final error often reaches below 0, so its whisker is the range over seeds.
fn dots(series: Series, points: &[(f64, Estimate, &Group)], quantity: &Quantity<'_>) -> Series {
    let whisker = |&(x, y, group): &(f64, Estimate, &Group)| {
        let (low, high) = if quantity.is_cost() {
            (y.value - y.margin?, y.value + y.margin?)
        } else {
            extent(group.runs.iter().filter_map(|run| run.summary.last.get(quantity.column)))?
        };
        Some((x, low, high))
    };
    Series {
        dots: points.iter().map(|(x, y, _)| (*x, y.value)).collect(),
        whiskers: points.iter().filter_map(whisker).collect(),
        ..series
    }
}
