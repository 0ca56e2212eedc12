//! One y for all agents: `min_x max_y (1/n) Σ_i f_i(x, y)`.

use std::ops::Range;

use super::{Objective, Query, Wanted};
use crate::math::{Vector, tree_sum};

/// What a problem with one shared y says of it. Every objective has the same [`dual`](Objective::dual),
/// without rows.
pub trait SharedY {
    /// The length of y.
    fn width(&self) -> usize;

    /// The largest [concavity](Objective::concavity) of any agent. All take their default step in
    /// y from it, since with unequal steps they would not agree on a bounded y.
    fn concavity(&self) -> f64;

    /// `argmax_y` of the mean of all agents' `objectives`, if it was found.
    fn maximizer(&self, objectives: &[&dyn Objective], x: &Vector) -> Option<Vector>;
}

/// A shared y in which each `f_i` is linear, less `μ_i‖y‖²/2`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Isotropic {
    pub width: usize,
    pub largest_mu: f64,
}

impl SharedY for Isotropic {
    fn width(&self) -> usize {
        self.width
    }

    fn concavity(&self) -> f64 {
        self.largest_mu
    }

    /// `ŷ = Proj(Σ ∇_y f_i(x, 0) / Σ μ_i)`.
    fn maximizer(&self, objectives: &[&dyn Objective], x: &Vector) -> Option<Vector> {
        let zero = Vector::zeros(self.width, x.precision());
        let leaf = |group: Range<usize>| {
            let (mut h, mut k, mut sum) = (x.zeros_like(), zero.clone(), zero.clone());
            for objective in &objectives[group] {
                let query = Query { x, y: &zero, draw: None, wanted: Wanted::Y };
                objective.gradient(query, &mut h, &mut k);
                sum.add([(1.0, &k)]);
            }
            sum
        };
        let mut y = tree_sum(objectives.len(), &leaf, &|mut left, right| {
            left.add([(1.0, &right)]);
            left
        });
        y.scale(1.0 / objectives.iter().map(|objective| objective.concavity(None)).sum::<f64>());
        objectives[0].dual().set.project(&mut y);
        Some(y)
    }
}
