//! Measured times: by percentile, and compute against waiting.

use hdrhistogram::Histogram;

use super::{Figure, Part, Parts, Shown, explained};
use crate::engine::{Latencies, Latency};
use crate::report::Results;
use crate::report::format::Unit;
use crate::report::latency_log::add_latency_log;
use crate::report::plot::{Chart, Pen, Scale, Series, bars};

/// The points of a line for each factor of ten in `1/(1 − p)`, and the most such factors.
const DETAIL: (u32, u32) = (12, 4);

fn title(latency: Latency) -> &'static str {
    match latency {
        Latency::Round => "time of a round",
        Latency::Compute => "compute in a round",
        Latency::Message => "message latency",
        Latency::Barrier => "wait at the barrier",
    }
}

pub fn section(results: &Results) -> Parts {
    let shown = Shown::of(results);
    let mut pooled = Vec::new();
    for (group, pen) in &shown.groups {
        let mut latencies = Latencies::default();
        group.runs.iter().try_for_each(|run| add_latency_log(&run.folder, &mut latencies))?;
        pooled.push((group.name(), *pen, latencies));
    }
    let mut figures: Vec<_> = if let [(_, _, only)] = &pooled[..] {
        let series = (Latency::ALL.into_iter().enumerate())
            .map(|(at, latency)| line(title(latency), Pen::nth(at), &only[latency]));
        figure("latency".into(), "measured time", series.collect()).into_iter().collect()
    } else {
        let of_kind = |latency: Latency| {
            let series = pooled.iter().map(|(name, pen, of)| line(name, *pen, &of[latency]));
            figure(format!("latency-{}", latency.name()), title(latency), series.collect())
        };
        Latency::ALL.into_iter().filter_map(of_kind).collect()
    };

    let parts = ["compute", "sending, and waiting for messages", "waiting at the barrier"];
    let rows: Vec<_> =
        pooled.iter().filter_map(|(name, _, of)| Some((name.clone(), shares(of)?))).collect();
    figures.extend(bars("mean time of an agent's round", Unit::Seconds, &parts, &rows).map(
        |drawing| Figure {
            name: "compute-and-waiting".into(),
            caption: "Compute against waiting.".into(),
            drawing,
        },
    ));
    let sentences = [
        Some("These times were measured on the machine that ran the simulation, and are no part of the modelled time.".into()),
        results.groups.iter().any(|group| group.runs.len() > 1).then(|| "Seeds are pooled.".into()),
        results.runs().any(|run| run.summary.engine != "threads").then(|| {
            "Only the threads engine times messages and waits, and a sweep may run the pool engine beside other runs.".into()
        }),
        shown.note,
    ];
    let mut parts = explained(sentences, figures);
    if let Some(crowding) = results.crowding().filter(|_| !parts.is_empty()) {
        parts.insert(1, Part::Warning(crowding));
    }
    Ok(parts)
}

/// The mean seconds of an agent's round in compute, messages and the barrier, if waits were timed.
fn shares(latencies: &Latencies) -> Option<Vec<f64>> {
    let [round, compute, barrier] =
        [Latency::Round, Latency::Compute, Latency::Barrier].map(|of| latencies[of].mean() / 1e9);
    let is_timed =
        !latencies[Latency::Barrier].is_empty() || !latencies[Latency::Message].is_empty();
    is_timed.then(|| vec![compute, (round - compute - barrier).max(0.0), barrier])
}

/// A line that goes as far into the tail as the samples do.
fn line(name: &str, pen: Pen, histogram: &Histogram<u64>) -> Series {
    let xs =
        (1..=DETAIL.0 * DETAIL.1).map(|step| 10_f64.powf(f64::from(step) / f64::from(DETAIL.0)));
    let point = |x: f64| (x, histogram.value_at_quantile(1.0 - 1.0 / x) as f64 / 1e9);
    Series {
        line: xs.filter(|&x| x <= histogram.len() as f64).map(point).collect(),
        ..Series::new(name, pen)
    }
}

fn figure(name: String, title: &str, series: Vec<Series>) -> Option<Figure> {
    let (x, y) =
        (("percentile (%)".into(), Scale::Percentile), (title.into(), Scale::Log(Unit::Seconds)));
    let drawing = Chart { x, y, series, levels: Vec::new() }.draw()?;
    Some(Figure { name, caption: format!("The {title}, by percentile."), drawing })
}
