//! Excess risk against n, d and ε beside the published rates, and accuracy against ε.

use indexmap::IndexMap;

use super::{Figure, Part, Parts, measure_title};
use crate::report::format::{ABSENT, Unit};
use crate::report::plot::{Chart, Pen, Scale, Series};
use crate::report::results::{Group, label};
use crate::report::statistics::{PowerLaw, extent};
use crate::report::{Results, Status};

const RISK: &str = "excess_risk";
const EPSILON: &str = "privacy.epsilon";
/// The keys of n, d and ε.
const KEYS: [&str; 3] = ["problem.records", "problem.dim", EPSILON];
/// The keys that make one instance harder than another of its size.
const HARDNESS: [&str; 2] = ["problem.sparsity", "problem.gamma"];

/// One point of a line: its x and y, and the group that it is from.
type Point<'a> = (f64, f64, &'a Group);

/// The column that this section plots against `key`, if it does.
pub(super) fn column(groups: &[&Group], key: &str) -> Option<&'static str> {
    let has = |column: &&str| groups.iter().any(|group| group.last(column).is_some());
    let columns = [(RISK, KEYS.contains(&key)), ("test_accuracy", key == EPSILON)];
    columns.into_iter().filter(|of| of.1).map(|of| of.0).find(has)
}

/// The groups that differ only in `key`, by what they share. Of risks, the worst over hardness.
fn lines<'a>(groups: &[&'a Group], key: &str, column: &str) -> IndexMap<String, Vec<Point<'a>>> {
    let mut lines = IndexMap::<_, Vec<Point<'_>>>::new();
    for &group in groups.iter().filter(|group| group.all(&[Status::Finished])) {
        let mut others = group.labels.clone();
        let x = others.shift_remove(key).and_then(|value| value.parse().ok());
        others.retain(|key, _| column != RISK || !HARDNESS.contains(&key.as_str()));
        let point = x.zip(group.last(column)).map(|(x, y)| (x, y.value, group));
        lines.entry(label(&others)).or_default().extend(point);
    }
    for line in lines.values_mut() {
        line.sort_by(|a, b| a.0.total_cmp(&b.0).then(b.1.total_cmp(&a.1)));
        line.dedup_by_key(|point| point.0);
    }
    lines.retain(|_, line| line.len() > 1);
    lines
}

/// The terms for privacy and for sampling in the published rate of a group's method, with no
/// constants, and with one power of ln d where the source has some.
fn published(group: &Group) -> Option<[f64; 2]> {
    let setting = |key: &str| group.runs[0].settings.get(key).map(String::as_str);
    let [n, d, epsilon] = KEYS.map(|key| setting(key)?.parse::<f64>().ok());
    let (n, d, budget) = (n?, d?, n? * epsilon?);
    let is_l1 = setting("problem.norm").is_none_or(|norm| norm.parse() == Ok(1.0));
    let log = if is_l1 { (2.0 * d).ln() } else { 1.0 };
    let (smooth, sampling) = ((log / budget).powf(2.0 / 3.0), (log / n).sqrt());
    match setting("algorithm.estimator").or(setting("algorithm.kind"))? {
        "mirror-descent" | "localization" => Some([d.sqrt() / budget, sampling]),
        "tree" | "spider" => Some([smooth, sampling]),
        "full" => Some([smooth, (d / n).sqrt()]),
        "attempt-1" | "recursive" => Some([log / budget.sqrt(), sampling]),
        _ => None,
    }
}

/// Each finite x, with the y that `of` gives.
fn finite(line: &[Point<'_>], of: impl Fn(&Point<'_>) -> Option<f64>) -> Vec<(f64, f64)> {
    line.iter().filter(|at| at.0.is_finite()).filter_map(|at| Some((at.0, of(at)?))).collect()
}

/// A line's points and fit, then its published privacy term drawn through the fit's start; and its
/// row of slopes.
fn risk(name: &str, line: &[Point<'_>], color: usize) -> ([Series; 2], [String; 3]) {
    let dots = finite(line, |at| Some(at.1));
    let [mut term, sampling] = [0, 1].map(|term| finite(line, |at| Some(published(at.2)?[term])));
    let laws = [&dots, &term, &sampling].map(|points| PowerLaw::fit(points));
    let [fitted, of_term, of_sampling] = laws.map(|law| {
        law.map_or(ABSENT.into(), |law| {
            format!("{:+.2}", law.slope.value).replace("-0.00", "+0.00")
        })
    });
    let margin = laws[0].and_then(|law| law.slope.margin).map(|margin| format!(" ± {margin:.2}"));
    let factor = term.first().zip(laws[0]).map_or(0.0, |(&(x, y), law)| law.at(x) / y);
    term.iter_mut().for_each(|point| point.1 *= factor);
    let line = finite(line, |at| Some(laws[0]?.at(at.0)));
    let series = [
        Series { dots, line, ..Series::new(format!("{name} slope {fitted}"), Pen::new(color, 0)) },
        Series {
            line: term,
            ..Series::new(format!("its published rate, {of_term}"), Pen::new(color, 1))
        },
    ];
    (series, [fitted + &margin.unwrap_or_default(), of_term, of_sampling])
}

fn accuracy(name: &str, line: &[Point<'_>], color: usize, column: &str) -> Series {
    let range = |&(x, _, group): &Point<'_>| {
        let (low, high) = extent(group.runs.iter().filter_map(|run| run.summary.last.get(column)))?;
        x.is_finite().then_some((x, low, high))
    };
    let (dots, name) =
        (finite(line, |at| Some(at.1)), if name.is_empty() { "private" } else { name });
    let whiskers = line.iter().filter_map(range).collect();
    Series { line: dots.clone(), dots, whiskers, ..Series::new(name, Pen::nth(color)) }
}

pub fn section(results: &Results) -> Parts {
    let groups: Vec<_> = results.groups.iter().collect();
    let header = ["runs", "against", "fitted slope", "privacy term", "sampling term"];
    let (mut figures, mut rows) = (Vec::new(), vec![header.map(String::from).into()]);
    for (key, column) in KEYS.into_iter().filter_map(|key| Some((key, column(&groups, key)?))) {
        let (lines, mut series, mut levels) = (lines(&groups, key, column), Vec::new(), Vec::new());
        for (color, (name, line)) in lines.iter().enumerate() {
            let lead = if name.is_empty() { String::new() } else { format!("{name}:") };
            let drawn = if column == RISK {
                let (drawn, slopes) = risk(&lead, line, color);
                rows.push([name.clone(), key.into()].into_iter().chain(slopes).collect());
                drawn.into()
            } else {
                vec![accuracy(name, line, color, column)]
            };
            if color < Pen::COLORS {
                series.extend(drawn);
                let plain = line.last().filter(|point| point.0.is_infinite());
                levels
                    .extend(plain.map(|point| (format!("{lead} no noise").trim().into(), point.1)));
            }
        }
        let y = if column == RISK { Scale::Log(Unit::Number) } else { Scale::Linear(Unit::Number) };
        let x = (key.into(), Scale::Log(Unit::Number));
        let mut caption = format!("The final {column} against {key}, as a mean over seeds.");
        if lines.len() > Pen::COLORS {
            caption += &format!(" The first {} of {} lines are drawn.", Pen::COLORS, lines.len());
        }
        let drawing = Chart { x, y: (measure_title(column), y), series, levels }.draw();
        let name = format!("{column}-by-{key}");
        figures.extend(drawing.map(|drawing| Figure { name, caption, drawing }));
    }
    let text = "A risk is the worst over any sparsity or gamma that was swept. Slopes are fitted on log \
                axes, ± half their 95% interval. The published rate (Asi, Feldman, Koren and Talwar, \
                2021) is a worst-case bound: a term for privacy plus one for sampling. Each term is \
                fitted at the same points, and the first is drawn dashed, at an arbitrary height.";
    let slopes = (rows.len() > 1).then(|| [Part::Text(text.into()), Part::Table(rows)]);
    let figures = (!figures.is_empty()).then_some(Part::Figures(figures));
    Ok(slopes.into_iter().flatten().chain(figures).collect())
}
