//! Ways in which a run's right numbers could lead to a wrong conclusion. Rankings carry them as notes.

use super::Plan;
use crate::measure::Row;
use crate::report::Status;

/// How far a run may stop from where it met its target or spent its budget, as a share of the way.
const SLACK: f64 = 0.1;

/// What to keep in mind about a run that ended with `status` at the row `last`.
pub(super) fn cautions(plan: &Plan, status: Status, last: &Row) -> Vec<String> {
    let (measure, round) = (&plan.scenario.measure, last.round());
    let has_converged = status == Status::Converged;
    let shortly_before = ((round as f64 * (1.0 - SLACK)) as u64).min(round.saturating_sub(1));
    let spent = measure
        .budget
        .iter()
        .filter_map(|(total, level)| Some(last.get(total)? / level))
        .reduce(f64::max);
    let spent = spent.filter(|_| has_converged || status == Status::Finished);
    let tuned_for = plan.tuning.as_ref().and_then(|tuning| tuning.horizon);
    let cautions = [
        (
            (has_converged || status == Status::Finished)
                && plan.scenario.links.faults.has_outage_after(round),
            "The run ended before an outage began, so it says nothing of surviving it",
        ),
        (
            has_converged && round == 0,
            "The target already held at the start; add a measure such as grad_phi_sq to it",
        ),
        (
            has_converged && round > 0 && measure.row_at_or_after(shortly_before) >= round,
            "Rows are far apart, so the target may have been met at a much lower cost; leave out `measure.every`",
        ),
        (
            spent.is_some_and(|spent| spent > 1.0 + SLACK),
            "The run went over a tenth past its budget, since it can stop only at a row; lower `measure.every`",
        ),
        (
            !has_converged && spent.is_some_and(|spent| spent < 1.0),
            "The run ended before its budget was spent; raise `rounds`",
        ),
        (
            tuned_for.is_some_and(|rounds| rounds != plan.scenario.rounds),
            "Its step sizes were tuned for another number of rounds; run it afresh to tune them for this one",
        ),
        (
            plan.tuning.as_ref().is_some_and(|tuning| !tuning.is_stable),
            "Every trial of tuning diverged, so the tuned step sizes mean nothing",
        ),
    ];
    cautions
        .into_iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, caution)| caution.into())
        .collect()
}
