//! All that the observer learns of the agents: sums over them, in a tree that their number fixes.
//! So it makes no difference which core or rank holds an agent.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};

use super::steps::StepSizes;
use crate::algorithm::{AgentPanic, View};
use crate::math::{Precision, Real, Set, Tree, Vector, with_real};
use crate::problem::{Query, Wanted};

/// A rank sends a sum for each agent of a leaf that it holds only in part, so leaves stay small.
const MOST_IN_LEAF: usize = 64;
/// With vectors longer than this, making a sum for a leaf costs as much as adding several.
const LONG_VECTOR: usize = 1 << 16;

/// The agents of a run, wherever they are.
pub(crate) trait Census {
    /// How many there are.
    fn count(&self) -> usize;
    /// The set of agent 0's y.
    fn dual_set(&mut self) -> Result<Set, AgentPanic>;
    /// The sums over all of them.
    fn sum(&mut self, question: Question) -> Result<Sums, AgentPanic>;
}

/// Which of the [`Sums`] to take. The others stay empty.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Question {
    /// `x_norm_sq`.
    Size,
    /// `x`, `tracker`, their squared norms, and the counts of work.
    Totals,
    /// `steps`.
    Steps,
    /// `gradient`, in y, and `concavity`.
    Slope { x: Vector, y: Vector },
    /// The measures at the agents' mean.
    At(Box<Point>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Point {
    /// `x̄` in the problem's precision.
    pub x: Vector,
    /// `x̄` and the mean tracker, in double precision.
    pub x_mean: Vector,
    pub tracker_mean: Option<Vector>,
    pub best: Best,
}

/// Where `ŷ_i` comes from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Best {
    Nowhere,
    /// Each agent's own maximization, with its y as the warm start.
    Own,
    Shared(Vector),
}

/// Vectors are summed in double precision.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Sums {
    pub x: Option<Vector>,
    pub tracker: Option<Vector>,
    pub x_norm_sq: f64,
    pub tracker_norm_sq: f64,
    pub gradients: u64,
    pub samples: u64,
    pub steps: Option<StepSizes>,
    pub concavity: f64,
    pub x_scatter: f64,
    pub tracker_scatter: f64,
    pub objective: f64,
    pub perturbation: f64,
    pub records: usize,
    /// If it is set, `phi`, `gradient` and `dual_error` mean nothing.
    pub is_unsolved: bool,
    pub phi: f64,
    pub gradient: Option<Vector>,
    pub dual_error: f64,
}

/// The sums over pieces of a tree.
pub(crate) type Pieces = Vec<(Range<usize>, Sums)>;

impl Question {
    /// For `count` agents whose x has `dim` entries.
    pub fn tree(&self, count: usize, dim: usize) -> Tree {
        match self {
            Self::Totals if dim > LONG_VECTOR => Tree::with_leaves(count, 8),
            _ => Tree::new(count, MOST_IN_LEAF),
        }
    }

    /// The sums over `agents`, who are numbered from `first` among `count`.
    pub fn ask(
        &self,
        agents: &[View<'_>],
        first: usize,
        count: usize,
    ) -> Result<Pieces, AgentPanic> {
        // One failed solve empties the cells whichever it is, so the others can be spared.
        let is_solving = AtomicBool::new(true);
        let leaf = |group: Range<usize>| {
            let (mut sums, mut scratch) = (Sums::default(), Scratch::default());
            for number in group {
                let add = || self.add(agents[number - first], &mut sums, &mut scratch, &is_solving);
                AgentPanic::catch(number, add)?;
            }
            Ok(Box::new(sums))
        };
        let join = |left: Result<Box<Sums>, AgentPanic>, right: Result<Box<Sums>, _>| {
            Ok(Box::new(left?.join(*right?)))
        };
        let tree = self.tree(count, agents[0].x.len());
        let sum = |piece: Range<usize>| Ok((piece.clone(), *tree.sum(piece, &leaf, &join)?));
        tree.pieces(&(first..first + agents.len())).into_iter().map(sum).collect()
    }

    fn add(
        &self,
        agent: View<'_>,
        sums: &mut Sums,
        scratch: &mut Scratch,
        is_solving: &AtomicBool,
    ) {
        let View { local, x, tracker } = agent;
        match self {
            Self::Size => sums.x_norm_sq += x.norm_sq(),
            Self::Totals => {
                accumulate(&mut sums.x, x);
                sums.x_norm_sq += x.norm_sq();
                if let Some(tracker) = tracker {
                    accumulate(&mut sums.tracker, tracker);
                    sums.tracker_norm_sq += tracker.norm_sq();
                }
                sums.gradients += local.gradients;
                sums.samples += local.samples();
            }
            Self::Steps => sums.steps = StepSizes::join(sums.steps, Some(StepSizes::of(local))),
            Self::Slope { x, y } => {
                let (h, k) = (like(&mut scratch.h, x), like(&mut scratch.k, y));
                local.objective.gradient(Query { x, y, draw: None, wanted: Wanted::Y }, h, k);
                accumulate(&mut sums.gradient, k);
                sums.concavity += local.objective.concavity(None);
            }
            Self::At(point) => point.add(agent, sums, scratch, is_solving),
        }
    }
}

/// Vectors that one agent after another uses.
#[derive(Default)]
struct Scratch {
    h: Option<Vector>,
    k: Option<Vector>,
    best: Option<Vector>,
}

/// A vector of the size of `model`, which holds anything.
fn like<'a>(kept: &'a mut Option<Vector>, model: &Vector) -> &'a mut Vector {
    Vector::scratch(kept, model.len(), model.precision())
}

impl Point {
    fn add(
        &self,
        agent: View<'_>,
        sums: &mut Sums,
        scratch: &mut Scratch,
        is_solving: &AtomicBool,
    ) {
        let (local, x) = (agent.local, &self.x);
        sums.x_scatter += distance_sq(agent.x, &self.x_mean);
        if let Some((tracker, mean)) = agent.tracker.zip(self.tracker_mean.as_ref()) {
            sums.tracker_scatter += distance_sq(tracker, mean);
        }
        if let Some(rows) = local.dual.rows {
            sums.perturbation += local.y.norms_sq(local.dual.width).map(f64::sqrt).sum::<f64>();
            sums.records += rows;
        }
        let sample = local.objective.sample(&local.y);
        let (objective, y) =
            sample.as_ref().map_or((&*local.objective, &local.y), |(sample, y)| (*sample, y));
        sums.objective += objective.value(x, y);

        let best = match &self.best {
            Best::Shared(shared) => Some(copy(&mut scratch.best, shared)),
            Best::Own if is_solving.load(Ordering::Relaxed) => {
                let best = copy(&mut scratch.best, y);
                objective.maximize(x, best).then_some(best)
            }
            Best::Own | Best::Nowhere => None,
        };
        let Some(best) = best else {
            sums.is_unsolved = true;
            return is_solving.store(false, Ordering::Relaxed);
        };
        let (h, k) = (like(&mut scratch.h, x), like(&mut scratch.k, y));
        sums.phi += objective.value(x, best);
        objective.gradient(Query { x, y: best, draw: None, wanted: Wanted::X }, h, k);
        accumulate(&mut sums.gradient, h);
        best.add([(-1.0, y)]);
        // With a row for each record, a sample's distance stands for that of all rows.
        let share = |all: usize| all as f64 / objective.dual().rows.unwrap_or(all) as f64;
        sums.dual_error += local.dual.rows.map_or(1.0, share) * best.norm_sq();
    }
}

fn copy<'a>(kept: &'a mut Option<Vector>, source: &Vector) -> &'a mut Vector {
    let copy = like(kept, source);
    copy.set([(1.0, source)]);
    copy
}

impl Sums {
    pub fn join(mut self, other: Self) -> Self {
        for (sum, term) in [
            (&mut self.x, other.x),
            (&mut self.tracker, other.tracker),
            (&mut self.gradient, other.gradient),
        ] {
            term.inspect(|term| accumulate(sum, term));
        }
        self.x_norm_sq += other.x_norm_sq;
        self.tracker_norm_sq += other.tracker_norm_sq;
        self.gradients += other.gradients;
        self.samples += other.samples;
        self.steps = StepSizes::join(self.steps, other.steps);
        self.concavity += other.concavity;
        self.x_scatter += other.x_scatter;
        self.tracker_scatter += other.tracker_scatter;
        self.objective += other.objective;
        self.perturbation += other.perturbation;
        self.records += other.records;
        self.is_unsolved |= other.is_unsolved;
        self.phi += other.phi;
        self.dual_error += other.dual_error;
        self
    }
}

fn accumulate(sum: &mut Option<Vector>, term: &Vector) {
    let sum = sum.get_or_insert_with(|| Vector::zeros(term.len(), Precision::Double));
    match term.precision() {
        Precision::Double => sum.add([(1.0, term)]),
        Precision::Single => (sum.entries_mut::<f64>().iter_mut().zip(term.entries::<f32>()))
            .for_each(|(sum, &value)| *sum += f64::from(value)),
    }
}

/// `‖v − mean‖²`, in eight sums that can run side by side.
fn distance_sq(v: &Vector, mean: &Vector) -> f64 {
    fn between<T: Real>(v: &[T], mean: &[f64]) -> f64 {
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
    with_real!(v.precision(), T => between(v.entries::<T>(), mean.entries()))
}
