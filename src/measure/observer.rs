//! The measures themselves. Every sum over agents is a [`tree_sum`].

use std::ops::Range;

use crate::algorithm::{AgentPanic, Local, State};
use crate::math::{Precision, Vector, tree_sum};
use crate::problem::{Problem, Query, Wanted};

/// What the observer reads of one agent.
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// Its side of the problem.
    pub local: &'a Local,
    /// Its x.
    pub x: &'a Vector,
    /// Its estimate of the mean gradient, if it keeps one.
    pub tracker: Option<&'a Vector>,
}

impl<'a> View<'a> {
    /// The view of an agent, whose method `tracks` or does not.
    pub fn new(state: State<'a>, tracks: bool) -> Self {
        let tracker = state.others.into_iter().next().filter(|_| tracks).map(|tracker| &*tracker);
        Self { local: state.local, x: state.x, tracker }
    }
}

/// What the observer found at one stop.
#[derive(Debug, Clone)]
pub struct Observation {
    /// The measures, in the order of [`columns`]. `None` where not computed.
    pub values: Vec<Option<f64>>,
    /// Whether every inner maximization converged.
    pub is_solved: bool,
    /// The problem's [caveat](Problem::caveat).
    pub caveat: Option<String>,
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

/// Takes every measure. The problem's own may rest on test data, and are taken only `with_own`.
pub fn observe(
    problem: &dyn Problem,
    agents: &[View<'_>],
    with_own: bool,
) -> Result<Observation, AgentPanic> {
    let count = agents.len() as f64;
    let mean = mean_x(agents);
    let x_mean = &Vector::from_values(mean.entries(), problem.precision());
    let sums =
        tree_sum(agents.len(), &|group| Sums::over(agents, group, x_mean), &|left, right| {
            Ok(left?.join(&right?))
        })?;
    let solved = |sum: f64| sums.is_solved.then_some(sum / count);

    let mut values = vec![
        Some(sums.objective / count),
        solved(sums.phi),
        solved(sums.gradient.norm_sq() / count),
    ];
    values.push(Some(scatter(agents, &mean, |agent| agent.x)));
    if agents[0].tracker.is_some() {
        let tracker: Pick = |agent| agent.tracker.unwrap_or(agent.x);
        values.push(Some(scatter(agents, &mean_of(agents, tracker), tracker)));
    }
    values.push(solved(sums.dual_error));
    if problem.perturbs_records() {
        values.push(Some(sums.perturbation / sums.records as f64));
    }
    let own = if with_own { problem.measure(x_mean) } else { Vec::new() };
    values.extend((0..problem.columns().len()).map(|column| own.get(column).copied()));
    Ok(Observation { values, is_solved: sums.is_solved, caveat: problem.caveat(x_mean) })
}

/// `x̄`, in double precision.
pub fn mean_x(agents: &[View<'_>]) -> Vector {
    mean_of(agents, |agent| agent.x)
}

type Pick = for<'a> fn(&View<'a>) -> &'a Vector;

/// `sum += term`, for a sum in double precision.
fn accumulate(sum: &mut Vector, term: &Vector) {
    match term.precision() {
        Precision::Double => sum.add([(1.0, term)]),
        Precision::Single => (sum.entries_mut::<f64>().iter_mut().zip(term.entries::<f32>()))
            .for_each(|(sum, &value)| *sum += f64::from(value)),
    }
}

fn mean_of(agents: &[View<'_>], pick: Pick) -> Vector {
    let leaf = |group: Range<usize>| {
        let mut sum = Vector::zeros(agents[0].x.len(), Precision::Double);
        agents[group].iter().for_each(|agent| accumulate(&mut sum, pick(agent)));
        sum
    };
    let mut mean = tree_sum(agents.len(), &leaf, &|mut left, right| {
        accumulate(&mut left, &right);
        left
    });
    mean.entries_mut::<f64>().iter_mut().for_each(|sum| *sum /= agents.len() as f64);
    mean
}

/// `(1/n) Σ ‖v_i − mean‖²`.
fn scatter(agents: &[View<'_>], mean: &Vector, pick: Pick) -> f64 {
    let leaf = |group: Range<usize>| {
        let mut gap = mean.clone();
        let distance_sq = |agent| {
            gap.set([(-1.0, mean)]);
            accumulate(&mut gap, pick(agent));
            gap.norm_sq()
        };
        agents[group].iter().map(distance_sq).sum::<f64>()
    };
    tree_sum(agents.len(), &leaf, &|left, right| left + right) / agents.len() as f64
}

/// Sums over some agents of what each finds at `x̄`.
struct Sums {
    objective: f64,
    phi: f64,
    gradient: Vector,
    dual_error: f64,
    perturbation: f64,
    records: usize,
    is_solved: bool,
}

impl Sums {
    fn over(agents: &[View<'_>], group: Range<usize>, x_mean: &Vector) -> Result<Self, AgentPanic> {
        let gradient = Vector::zeros(x_mean.len(), Precision::Double);
        let mut sums = Self {
            objective: 0.0,
            phi: 0.0,
            gradient,
            dual_error: 0.0,
            perturbation: 0.0,
            records: 0,
            is_solved: true,
        };
        let mut h = x_mean.zeros_like();
        for number in group {
            AgentPanic::catch(number, || sums.add(agents[number].local, x_mean, &mut h))?;
        }
        Ok(sums)
    }

    fn add(&mut self, local: &Local, x: &Vector, h: &mut Vector) {
        let Local { objective, y, dual, .. } = local;
        self.objective += objective.value(x, y);
        if let Some(rows) = dual.rows {
            self.perturbation += y.norms_sq(dual.width).map(f64::sqrt).sum::<f64>();
            self.records += rows;
        }
        // The agent's own y is the warm start.
        let mut best = y.clone();
        self.is_solved = self.is_solved && objective.maximize(x, &mut best);
        if self.is_solved {
            let mut scratch = y.zeros_like();
            self.phi += objective.value(x, &best);
            objective.gradient(
                Query { x, y: &best, draw: None, wanted: Wanted::X },
                h,
                &mut scratch,
            );
            accumulate(&mut self.gradient, h);
            best.add([(-1.0, y)]);
            self.dual_error += best.norm_sq();
        }
    }

    fn join(mut self, other: &Self) -> Self {
        self.objective += other.objective;
        self.phi += other.phi;
        accumulate(&mut self.gradient, &other.gradient);
        self.dual_error += other.dual_error;
        self.perturbation += other.perturbation;
        self.records += other.records;
        self.is_solved &= other.is_solved;
        self
    }
}
