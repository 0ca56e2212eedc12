//! The measures themselves.

use super::sums::{Best, Point};
use super::{Cell, Census, Question};
use crate::algorithm::AgentPanic;
use crate::math::Vector;
use crate::problem::{Problem, Slope};

/// What the observer found at one stop.
#[derive(Debug, Clone)]
pub(crate) struct Observation {
    /// The measures, in the order of [`columns`]. `None` where not computed.
    pub values: Vec<Option<f64>>,
    /// Whether every inner maximization converged.
    pub is_solved: bool,
    /// `x̄` in the problem's precision.
    pub x: Vector,
    /// The means of `‖x‖²` and of the trackers' squared norms.
    pub x_norm_sq: f64,
    pub tracker_norm_sq: f64,
    /// The mean counts of gradients and of samples.
    pub work: [Cell; 2],
}

/// The names of the measures of `problem`, under a method that `tracks` or does not.
pub fn columns(problem: &dyn Problem, tracks: bool) -> Vec<&'static str> {
    let mut columns = vec!["objective", "phi", "grad_phi_sq", "consensus_error"];
    columns.extend(tracks.then_some("tracking_error"));
    columns.push("dual_error");
    columns.extend(problem.perturbs_records().then_some("mean_perturbation"));
    columns.extend(problem.columns());
    columns
}

/// Takes the measures that every problem has. The problem's own, which follow them, are left out.
pub(crate) fn observe(
    problem: &dyn Problem,
    census: &mut dyn Census,
) -> Result<Observation, AgentPanic> {
    let (agents, count) = (census.count(), census.count() as f64);
    let totals = census.sum(Question::Totals)?;
    let x_mean = mean(totals.x, agents).expect("there is an agent");
    let x = Vector::from_values(x_mean.entries(), problem.precision());
    let tracker_mean = mean(totals.tracker, agents);
    let (tracks, best) = (tracker_mean.is_some(), best(problem, census, &x)?);
    let at = census.sum(Question::At(Point { x: x.clone(), x_mean, tracker_mean, best }.into()))?;
    let solved = |sum: f64| (!at.is_unsolved).then_some(sum / count);

    let mut values = vec![
        Some(at.objective / count),
        solved(at.phi),
        solved(at.gradient.as_ref().map_or(0.0, Vector::norm_sq) / count),
        Some(at.x_scatter / count),
    ];
    values.extend(tracks.then_some(Some(at.tracker_scatter / count)));
    values.push(solved(at.dual_error));
    values.extend(problem.perturbs_records().then(|| Some(at.perturbation / at.records as f64)));
    Ok(Observation {
        values,
        is_solved: !at.is_unsolved || !problem.measures_phi(),
        x,
        x_norm_sq: totals.x_norm_sq / count,
        tracker_norm_sq: totals.tracker_norm_sq / count,
        work: [totals.gradients, totals.samples].map(|sum| Cell::mean(sum, agents)),
    })
}

/// `x̄`, in double precision.
pub(crate) fn mean_x(census: &mut dyn Census) -> Result<Vector, AgentPanic> {
    Ok(mean(census.sum(Question::Totals)?.x, census.count()).expect("there is an agent"))
}

fn mean(sum: Option<Vector>, agents: usize) -> Option<Vector> {
    let mut mean = sum?;
    mean.entries_mut::<f64>().iter_mut().for_each(|sum| *sum /= agents as f64);
    Some(mean)
}

/// Where `ŷ_i(x)` comes from. A shared one is found here.
fn best(problem: &dyn Problem, census: &mut dyn Census, x: &Vector) -> Result<Best, AgentPanic> {
    let shared = match problem.shared_y() {
        _ if !problem.measures_phi() => return Ok(Best::Nowhere),
        None => return Ok(Best::Own),
        Some(shared) => shared,
    };
    let (agents, set, mut failure) = (census.count(), census.dual_set()?, None);
    let mut slope = |y: &Vector| {
        let question = Question::Slope { x: x.clone(), y: y.clone() };
        let sums = census.sum(question).map_err(|panic| failure = Some(panic)).ok()?;
        let gradient = Vector::from_values(mean(sums.gradient, agents)?.entries(), y.precision());
        Some(Slope { gradient, concavity: sums.concavity / agents as f64 })
    };
    let zero = Vector::zeros(shared.width(), x.precision());
    let best = AgentPanic::catch(0, || shared.maximizer(zero, set, &mut slope))?;
    failure.map_or(Ok(best.map_or(Best::Nowhere, Best::Shared)), Err)
}
