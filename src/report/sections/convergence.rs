//! The main measure against each cost, and every other measure against rounds.

use super::{Figure, Parts, Shown, explained, measure_title};
use crate::measure::is_better_when_higher;
use crate::report::Results;
use crate::report::format::{self, Unit};
use crate::report::plot::{Chart, Scale, Series};
use crate::report::results::{Curve, Envelope, main_measure, measures};
use crate::report::statistics::extent;

/// A running total, its name in files' names, its title and its unit.
type Cost = (&'static str, &'static str, &'static str, Unit);

const COSTS: [Cost; 5] = [
    ("round", "rounds", "rounds", Unit::Count),
    ("model_seconds", "time", "modelled time", Unit::Seconds),
    ("bytes", "bytes", "bytes sent over the network", Unit::Bytes),
    ("gradients", "gradients", "gradients per agent", Unit::Count),
    ("samples", "samples", "samples per agent", Unit::Count),
];
/// The points of all lines in a figure, which bound the size of the page.
const POINTS: usize = 3000;
/// Values that span more than this factor get a log axis.
const WIDE: f64 = 20.0;

pub fn section(results: &Results) -> Parts {
    let shown = Shown::of(results);
    let groups: Vec<_> = shown.groups.iter().map(|(group, _)| *group).collect();
    let Some(main) = main_measure(&groups) else { return Ok(Vec::new()) };
    let curves: Vec<Vec<Curve>> = (groups.iter())
        .map(|group| group.runs.iter().map(Curve::read).collect())
        .collect::<Result<_, _>>()?;
    // Without mini-batches, samples only repeat gradients.
    let is_sampled = results.runs().any(|run| run.settings.contains_key("algorithm.batch"));
    let costs =
        COSTS.iter().filter(|cost| cost.0 != "samples" || is_sampled).map(|cost| (main, cost));
    let others = measures(&groups).into_iter().filter(|measure| *measure != main);
    let figures = (costs.chain(others.map(|measure| (measure, &COSTS[0]))))
        .filter_map(|(measure, cost)| figure(&shown, &curves, measure, cost))
        .collect();
    let bands = groups.iter().any(|group| group.runs.len() > 1).then(|| {
        "A line is the median over seeds, in a band from the least to the greatest. Both end where \
         the first seed stops; the others go on as thin lines."
            .into()
    });
    let zeros = Some("Log axes leave out values of exactly 0.".into());
    Ok(explained([bands, zeros, shown.note], figures))
}

fn figure(shown: &Shown<'_>, curves: &[Vec<Curve>], measure: &str, cost: &Cost) -> Option<Figure> {
    let &(total, name, title, unit) = cost;
    let (mut series, mut ends, mut values, mut levels) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for ((group, pen), curves) in shown.groups.iter().zip(curves) {
        let seeds: Vec<_> = curves.iter().map(|curve| curve.points(total, measure)).collect();
        ends.extend(seeds.iter().filter_map(|points| Some(points.last()?.0)).reduce(f64::max));
        values.extend(seeds.iter().flatten().map(|(_, y)| *y).filter(|&y| y != 0.0));
        let Envelope { median, band, tails } =
            Envelope::of(seeds, (POINTS / shown.groups.len()).min(400));
        series.push(Series {
            line: median,
            band,
            thin_lines: tails,
            ..Series::new(group.name(), *pen)
        });
        let target = group.runs[0].summary.target.get_key_value(measure);
        let level =
            target.map(|target| (format!("target: {}", format::target([target])), *target.1));
        levels.extend(level.filter(|level| !levels.contains(level)));
    }
    if let [(name, _)] = &mut levels[..] {
        *name = "target".into();
    }
    let (shortest, longest) = extent(ends.into_iter().filter(|&end| end > 0.0))?;
    let x = if longest > WIDE * shortest { Scale::Log(unit) } else { Scale::Linear(unit) };
    let (low, high) = extent(values)?;
    let is_wide = high > WIDE * low || levels.iter().any(|(_, level)| high > WIDE * level);
    let is_log = low > 0.0 && is_wide && !is_better_when_higher(measure);
    let y = if is_log { Scale::Log(Unit::Number) } else { Scale::Linear(Unit::Number) };
    Some(Figure {
        name: format!("{measure}-by-{name}"),
        caption: format!("{measure} against {title}."),
        drawing: Chart { x: (title.into(), x), y: (measure_title(measure), y), series, levels }
            .draw()?,
    })
}
