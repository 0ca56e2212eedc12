//! The columns that set a run beside the theory.

use serde::{Deserialize, Serialize};

use super::StepSizes;
use crate::algorithm::{Errors, Theory};

/// What the theory's columns need beside the other measures.
#[derive(Debug, Clone, Copy)]
pub struct Guarantee {
    /// The analysis.
    pub theory: Theory,
    /// `Φ*`, or a lower bound on it.
    pub phi_min: f64,
    /// D, if it is stated.
    pub diameter: Option<f64>,
}

/// What those columns carry from round to round. It is saved with the run.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    /// The sum of `‖∇Φ(x̄)‖²` over the rounds before this one, unless one of them is not known.
    sum: Option<f64>,
    /// T times the bound (4.4), where it applies.
    bound: Option<f64>,
}

impl Tally {
    /// Adds the `grad_phi_sq` of a round, just before the agents leave it.
    pub fn count(&mut self, term: Option<f64>) {
        self.sum = self.sum.zip(term).map(|(sum, term)| sum + term).filter(|sum| sum.is_finite());
    }
}

/// The value of a measure, by its name.
type Lookup<'a> = &'a dyn Fn(&str) -> Option<f64>;

impl Guarantee {
    /// The names of the columns.
    pub const COLUMNS: [&'static str; 3] = ["lyapunov", "mean_grad_phi_sq", "bound"];

    /// The tally of round 0, where the trackers have the mean squared norm `tracking`.
    pub(crate) fn start(&self, steps: StepSizes, tracking: f64, measure: Lookup<'_>) -> Tally {
        let bound = self.bound(steps, tracking, measure);
        Tally { sum: Some(0.0), bound: bound.filter(|bound| bound.is_finite()) }
    }

    /// The [`COLUMNS`](Self::COLUMNS) of `round`.
    pub(crate) fn values(
        &self,
        tally: Tally,
        round: u64,
        steps: StepSizes,
        measure: Lookup<'_>,
    ) -> [Option<f64>; 3] {
        let lyapunov = steps.agreed().zip(self.errors(measure));
        let mean = |total: Option<f64>| total.map(|total| total / round as f64);
        [
            lyapunov.map(|(etas, errors)| self.theory.lyapunov(etas, errors)),
            mean(tally.sum),
            mean(tally.bound),
        ]
    }

    fn errors(&self, measure: Lookup<'_>) -> Option<Errors> {
        Some(Errors {
            excess: measure("phi")? - self.phi_min,
            consensus: measure("consensus_error")?,
            dual: measure("dual_error")?,
            tracking: measure("tracking_error")?,
        })
    }

    /// The bound is for exact gradients and small enough steps.
    fn bound(&self, steps: StepSizes, tracking: f64, measure: Lookup<'_>) -> Option<f64> {
        let etas = steps.agreed().filter(|&etas| steps.is_exact && self.theory.admits(etas))?;
        let start = self.errors(measure)?;
        let diameter = self.diameter.or(Some(steps.diameter).filter(|widest| widest.is_finite()));
        // The proof uses D² only to bound the first dual error, which serves for unbounded sets.
        let dual = diameter.map_or(start.dual, |diameter| diameter.powi(2));
        Some(self.theory.bound_times_rounds(etas, Errors { dual, tracking, ..start }))
    }
}
