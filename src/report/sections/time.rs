//! Where the modelled time went, and who was slowest.

use super::{Figure, Part, Parts, Shown, explained};
use crate::network::{Account, Slow};
use crate::report::format::{self, ABSENT, Unit};
use crate::report::{Results, plot};

type Share = fn(&Account) -> f64;

const SHARES: [(&str, Share); 4] = [
    ("compute", |it| it.compute),
    ("transmission", |it| it.transmission),
    ("latency", |it| it.latency),
    ("waiting", |it| it.waiting),
];

pub fn section(results: &Results) -> Parts {
    let (shown, names) = (Shown::of(results), SHARES.map(|(name, _)| name));
    let (mut bars, mut rows) = (Vec::new(), Vec::new());
    for (group, _) in &shown.groups {
        let mean = |(_, share): &(_, Share)| group.mean(|of| of.time.as_ref().map(share));
        let times: Option<Vec<_>> = SHARES.iter().map(|share| Some(mean(share)?.value)).collect();
        let (Some(times), Some(first)) = (times, &group.runs[0].summary.time) else { continue };
        let name = Some(group.name()).filter(|name| !name.is_empty()).unwrap_or("this run".into());
        let cells = times.iter().copied().map(format::seconds);
        let slowest = [listed(&first.slowest_agents), listed(&first.slowest_links)];
        rows.push([name.clone()].into_iter().chain(cells).chain(slowest).collect());
        bars.push((name, times));
    }
    let drawing = plot::bars("modelled time", Unit::Seconds, &names, &bars);
    let figure = drawing.map(|drawing| Figure {
        name: "modelled-time".into(),
        caption: "An agent's mean time in each activity, over the whole run.".into(),
        drawing,
    });
    let text = "Latency is the wait for a message under way; waiting is for one not yet sent, or at \
                the barrier. Agents are slow by their time computing and transmitting, and links by \
                their one-way latency, both in the first seed. Where all are alike, none is named.";
    let mut parts = explained([Some(text.into()), shown.note], figure.into_iter().collect());
    if !parts.is_empty() {
        let header = ["run"].into_iter().chain(names).chain(["slowest agents", "slowest links"]);
        rows.insert(0, header.map(String::from).collect());
        parts.push(Part::Table(rows));
    }
    Ok(parts)
}

/// The first few, with their times.
fn listed(slowest: &[Slow]) -> String {
    let show = |slow: &Slow| format!("{} ({})", slow.name, format::seconds(slow.seconds));
    let shown: Vec<_> = slowest.iter().take(3).map(show).collect();
    if shown.is_empty() { ABSENT.into() } else { shown.join(", ") }
}
