//! The privacy statement of each group, and the warning that this page is outside it.

use indexmap::IndexSet;

use super::{Part, Parts};
use crate::report::format::number;
use crate::report::{NOT_PRIVATE, Results};

/// The most rows listed.
const LISTED: usize = 30;

pub fn section(results: &Results) -> Parts {
    let stated =
        || results.groups.iter().filter_map(|of| Some((of, of.runs[0].summary.privacy.as_ref()?)));
    let Some((_, first)) = stated().next() else { return Ok(Vec::new()) };
    let mut parts = vec![Part::Warning(NOT_PRIVATE.into())];
    if results.only().is_some() {
        parts.push(Part::Text(format!("This run has {first}.")));
        return Ok(parts);
    }
    let claims: IndexSet<_> = stated().map(|(_, statement)| &*statement.claim).collect();
    parts.push(Part::Text(format!(
        "These runs have {}. Each ε is for one run and one agent, with one record replaced. Runs on \
         the same records spend their budgets one after another, which is not counted here.",
        Vec::from_iter(claims).join("; or ")
    )));
    let header = ["run", "guarantee", "ε", "δ", "sampling", "releases", "clip", "noise"];
    let rows = stated().take(LISTED).map(|(group, statement)| {
        let noise = &statement.noise;
        let size = match noise.noise_multiplier.zip(noise.rate) {
            Some((multiplier, rate)) => {
                format!("z = {} at rate {}", number(multiplier), number(rate))
            }
            None => format!("s ≤ {}", number(noise.scales.iter().copied().fold(0.0, f64::max))),
        };
        vec![
            group.name(),
            if statement.guarantee { "yes" } else { "simulated" }.into(),
            statement.epsilon.to_string(),
            number(statement.delta),
            noise.sampling.clone(),
            noise.steps.to_string(),
            number(noise.clip),
            size,
        ]
    });
    parts.push(Part::Table([header.map(String::from).into()].into_iter().chain(rows).collect()));
    let rest = stated().skip(LISTED).count();
    parts.extend(
        (rest > 0).then(|| Part::Text(format!("{rest} more are in the runs' summary.json."))),
    );
    Ok(parts)
}
