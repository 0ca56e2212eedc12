//! One agent's function `f_i(x, y)`.

use super::{Clipped, DualSpace, Losses};
use crate::math::random::Stream;
use crate::math::{Precision, Vector, vectorized};

/// One agent's `f_i(x, y)`, strongly concave in y.
pub trait Objective: Send + Sync {
    /// The size and set of y.
    fn dual(&self) -> DualSpace;

    /// `f_i(x, y)`, over all records.
    fn value(&self, x: &Vector, y: &Vector) -> f64;

    /// Overwrites `h` with `∇_x f_i` and `k` with `∇_y f_i`. It may leave anything in one that is
    /// not [wanted](Query::wanted).
    fn gradient(&self, query: Query<'_>, h: &mut Vector, k: &mut Vector);

    /// The curvature `μ` of `−f_i` in y, with mini-batches of `batch`. The default step in y is
    /// `1/(2μ)`, which goes about halfway to the maximizer.
    fn concavity(&self, batch: Option<usize>) -> f64;

    /// The records that mini-batches are drawn from. With none, a [`Draw`] only brings a random stream.
    fn records(&self) -> usize {
        0
    }

    /// Its gradients with each record's share clipped, if it has them.
    fn as_clipped(&self) -> Option<&dyn Clipped> {
        None
    }

    /// Its records' own losses, if it is their mean and has no y.
    fn as_losses(&self) -> Option<&dyn Losses> {
        None
    }

    /// Writes the starting point over zeros.
    fn start(&self, _x: &mut Vector) {}

    /// Moves y from the projection of 0 to where it starts.
    fn start_dual(&self, _y: &mut Vector) {}

    /// The function that the observer measures in this one's place, on a fixed sample of its
    /// records, with the part of `y` that belongs to them. `None` to measure on all.
    fn sample(&self, _y: &Vector) -> Option<(&dyn Objective, Vector)> {
        None
    }

    /// What to add to y to get the variable of the problem as stated, if y is kept as an offset.
    fn origin(&self) -> Option<&Vector> {
        None
    }

    /// Moves `y` to `argmax_y f_i(x, y)` and says whether it got there. Only the observer calls it.
    fn maximize(&self, x: &Vector, y: &mut Vector) -> bool {
        ascend_to_maximum(self, x, y, 0.5 / self.concavity(None))
    }

    /// All that the observer takes from [`value`](Self::value), [`maximize`](Self::maximize) and
    /// [`gradient`](Self::gradient), if one call is quicker. It overwrites `h` with `∇_x f_i(x, ŷ)`.
    fn appraise(&self, _x: &Vector, _y: &Vector, _h: &mut Vector) -> Option<Appraisal> {
        None
    }
}

/// One agent's terms in a row of measures, with its own maximizer ŷ.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Appraisal {
    /// `f_i(x, y)`.
    pub value: f64,
    /// `f_i(x, ŷ)`.
    pub phi: f64,
    /// `‖y − ŷ‖²`.
    pub dual_error: f64,
    /// Whether ŷ was found. If not, only `value` means anything.
    pub is_solved: bool,
}

/// The point and the records of one gradient.
#[derive(Debug)]
pub struct Query<'a> {
    /// The shared variable.
    pub x: &'a Vector,
    /// The agent's own variable.
    pub y: &'a Vector,
    /// The mini-batch, or `None` for the exact gradient.
    pub draw: Option<&'a mut Draw>,
    /// The gradients that the caller will use.
    pub wanted: Wanted,
}

/// Which of the two gradients are needed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// `∇_x` and `∇_y`.
    Both,
    /// Only `∇_x`.
    X,
    /// Only `∇_y`.
    Y,
}

/// A mini-batch.
#[derive(Debug, Clone)]
pub struct Draw {
    /// The number of samples.
    pub size: usize,
    /// The records drawn, with replacement. Empty if the objective has no records.
    pub records: Vec<u32>,
    /// The agent's sampling stream, for objectives that make their own samples.
    pub stream: Stream,
}

/// The most steps that an inner maximization may take.
pub(super) const MAX_INNER_STEPS: usize = 1000;

/// Whether an iteration has stopped moving, up to rounding: `moved` and `before` are the squared
/// lengths of its last two steps, and `size` is the squared length of its iterate.
pub(super) fn has_settled(moved: f64, before: f64, size: f64, precision: Precision) -> bool {
    let ulp_sq = match precision {
        Precision::Single => f64::from(f32::EPSILON).powi(2),
        Precision::Double => f64::EPSILON.powi(2),
    };
    // Rounding in the gradient can keep the steps above an ulp; then they stop shrinking.
    moved <= 4.0 * ulp_sq * size || (moved >= before && moved <= 1e6 * ulp_sq * size)
}

/// Projected gradient ascent in y with step `eta`, until it stops moving.
pub(super) fn ascend_to_maximum(
    objective: &(impl Objective + ?Sized),
    x: &Vector,
    y: &mut Vector,
    eta: f64,
) -> bool {
    let dual = objective.dual();
    let (mut h, mut k, mut step) = (x.zeros_like(), y.zeros_like(), y.zeros_like());
    let (mut before, mut size) = (f64::INFINITY, y.norm_sq());
    for _ in 0..MAX_INNER_STEPS {
        objective.gradient(Query { x, y, draw: None, wanted: Wanted::Y }, &mut h, &mut k);
        let moved = vectorized(
            #[inline(always)]
            || {
                step.set([(-1.0, &*y)]);
                dual.ascend(y, eta, &k, None);
                step.add([(1.0, &*y)]);
                // The largest size so far, since a maximizer at 0 gives no scale of its own.
                size = size.max(y.norm_sq());
                step.norm_sq()
            },
        );
        if !moved.is_finite() || has_settled(moved, before, size, y.precision()) {
            return moved.is_finite();
        }
        before = moved;
    }
    false
}

/// How close to its maximizer a network's y must come, as a share of its length.
const NETWORK_TOLERANCE: f64 = 1e-3;

/// Projected ascent in y for at most `steps` gradients, with Barzilai and Borwein's step sizes
/// from `eta` on. Under strong concavity `mu`, a step `s` puts the maximizer within about `‖s‖/ημ`.
pub(super) fn ascend_within(
    steps: usize,
    objective: &impl Objective,
    x: &Vector,
    y: &mut Vector,
    (mut eta, mu): (f64, f64),
) -> bool {
    let dual = objective.dual();
    let (mut h, mut k) = (x.zeros_like(), y.zeros_like());
    let (mut step, mut before) = (y.zeros_like(), y.zeros_like());
    for _ in 0..steps {
        std::mem::swap(&mut k, &mut before);
        objective.gradient(Query { x, y, draw: None, wanted: Wanted::Y }, &mut h, &mut k);
        before.add([(-1.0, &k)]);
        let bend: f64 = step.values().zip(before.values()).map(|(step, fall)| step * fall).sum();
        if bend > 0.0 {
            eta = (step.norm_sq() / bend).min(1.0 / mu);
        }
        step.set([(-1.0, &*y)]);
        dual.ascend(y, eta, &k, None);
        step.add([(1.0, &*y)]);
        let distance = step.norm_sq().sqrt() / (eta * mu);
        // A step that is lost in the rounding of y shows nothing.
        let is_resolved = eta * mu * NETWORK_TOLERANCE > f64::from(f32::EPSILON);
        if !distance.is_finite() || distance <= NETWORK_TOLERANCE * y.norm_sq().sqrt() {
            return distance.is_finite() && is_resolved;
        }
    }
    false
}
