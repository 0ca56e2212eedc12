//! The measures themselves. Every sum over agents is a [`tree_sum`].

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::algorithm::{AgentPanic, Local, State};
use crate::math::{Precision, Real, Vector, tree_sum, with_real};
use crate::problem::{Objective, Problem, Query, Wanted};

/// With vectors longer than this and this few agents, making a sum for each leaf of a tree would
/// cost more than adding them all in order.
const LONG_VECTOR: usize = 1 << 16;
const FEW_AGENTS: usize = 256;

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
    // One failed solve empties the cells whichever it is, so the others can be spared.
    let is_solving = AtomicBool::new(problem.measures_phi());
    let shared = problem.shared_y().filter(|_| problem.measures_phi()).map(|shared| {
        let objectives: Vec<_> = agents.iter().map(|agent| &*agent.local.objective).collect();
        AgentPanic::catch(0, || shared.maximizer(&objectives, x_mean))
    });
    let shared = shared.transpose()?;
    let maximize: Maximize<'_> = &|objective, y| match &shared {
        Some(best) => best.clone(),
        // The agent's own y is the warm start.
        None => {
            let mut best = y.clone();
            objective.maximize(x_mean, &mut best).then_some(best)
        }
    };
    let leaf = |group| Sums::over(agents, group, x_mean, maximize, &is_solving);
    let sums = tree_sum(agents.len(), &leaf, &|left, right| Ok(left?.join(right?)))?;
    let has_phi = is_solving.into_inner();
    let solved = |sum: f64| has_phi.then_some(sum / count);

    let mut values = vec![
        Some(sums.objective / count),
        solved(sums.phi),
        solved(sums.gradient.as_ref().map_or(0.0, Vector::norm_sq) / count),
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
    let is_solved = has_phi || !problem.measures_phi();
    Ok(Observation { values, is_solved, caveat: problem.caveat(x_mean) })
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
    let join = |mut left, right| {
        accumulate(&mut left, &right);
        left
    };
    let is_long = agents[0].x.len() > LONG_VECTOR && agents.len() <= FEW_AGENTS;
    let mut mean =
        if is_long { leaf(0..agents.len()) } else { tree_sum(agents.len(), &leaf, &join) };
    mean.entries_mut::<f64>().iter_mut().for_each(|sum| *sum /= agents.len() as f64);
    mean
}

/// `(1/n) Σ ‖v_i − mean‖²`.
fn scatter(agents: &[View<'_>], mean: &Vector, pick: Pick) -> f64 {
    let leaf = |group: Range<usize>| {
        let vectors = agents[group].iter().map(pick);
        vectors
            .map(|v| with_real!(v.precision(), T => distance_sq(v.entries::<T>(), mean.entries())))
            .sum::<f64>()
    };
    tree_sum(agents.len(), &leaf, &|left, right| left + right) / agents.len() as f64
}

/// `‖v − mean‖²`, in eight sums that can run side by side.
fn distance_sq<T: Real>(v: &[T], mean: &[f64]) -> f64 {
    let mut sums = [0.0; 8];
    let mut add = |v: &[T], mean: &[f64]| {
        for ((sum, &v), mean) in sums.iter_mut().zip(v).zip(mean) {
            *sum += (v.into() - mean) * (v.into() - mean);
        }
    };
    let (v, mean) = (v.as_chunks::<8>(), mean.as_chunks::<8>());
    v.0.iter().zip(mean.0).for_each(|(v, mean)| add(v, mean));
    add(v.1, mean.1);
    sums.iter().sum()
}

/// `ŷ` at `x̄` for an agent's function and its y, if it can be found.
type Maximize<'a> = &'a (dyn Fn(&dyn Objective, &Vector) -> Option<Vector> + Sync);

/// Sums over some agents of what each finds at `x̄`.
#[derive(Default)]
struct Sums {
    objective: f64,
    phi: f64,
    gradient: Option<Vector>,
    dual_error: f64,
    perturbation: f64,
    records: usize,
}

impl Sums {
    fn over(
        agents: &[View<'_>],
        group: Range<usize>,
        x_mean: &Vector,
        maximize: Maximize<'_>,
        is_solving: &AtomicBool,
    ) -> Result<Self, AgentPanic> {
        let mut sums = Self::default();
        for number in group {
            AgentPanic::catch(number, || {
                sums.add(agents[number].local, x_mean, maximize, is_solving)
            })?;
        }
        Ok(sums)
    }

    fn add(&mut self, local: &Local, x: &Vector, maximize: Maximize<'_>, is_solving: &AtomicBool) {
        if let Some(rows) = local.dual.rows {
            self.perturbation += local.y.norms_sq(local.dual.width).map(f64::sqrt).sum::<f64>();
            self.records += rows;
        }
        let sample = local.objective.sample(&local.y);
        let (objective, y) =
            sample.as_ref().map_or((&*local.objective, &local.y), |(sample, y)| (*sample, y));
        self.objective += objective.value(x, y);
        if !is_solving.load(Ordering::Relaxed) {
            return;
        }
        let Some(mut best) = maximize(objective, y) else {
            return is_solving.store(false, Ordering::Relaxed);
        };
        let (mut h, mut k) = (x.zeros_like(), y.zeros_like());
        self.phi += objective.value(x, &best);
        objective.gradient(Query { x, y: &best, draw: None, wanted: Wanted::X }, &mut h, &mut k);
        self.add_gradient(&h);
        best.add([(-1.0, y)]);
        // With a row for each record, a sample's distance stands for that of all rows.
        let rows = local.dual.rows.zip(objective.dual().rows);
        let scale = rows.map_or(1.0, |(all, measured)| all as f64 / measured as f64);
        self.dual_error += scale * best.norm_sq();
    }

    fn add_gradient(&mut self, h: &Vector) {
        let zeros = || Vector::zeros(h.len(), Precision::Double);
        accumulate(self.gradient.get_or_insert_with(zeros), h);
    }

    fn join(mut self, other: Self) -> Self {
        self.objective += other.objective;
        self.phi += other.phi;
        other.gradient.inspect(|gradient| self.add_gradient(gradient));
        self.dual_error += other.dual_error;
        self.perturbation += other.perturbation;
        self.records += other.records;
        self
    }
}
