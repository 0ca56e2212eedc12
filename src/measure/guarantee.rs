//! The columns that set a run beside the theory.

use serde::{Deserialize, Serialize};

use super::View;
use crate::algorithm::{Errors, Etas, Theory};
use crate::math::Set;
use crate::problem::DualSpace;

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
pub struct Tally {
    /// The sum of `‖∇Φ(x̄)‖²` over the rounds before this one, unless one of them is not known.
    sum: Option<f64>,
    /// T times the bound (4.4), where it applies.
    bound: Option<f64>,
}

/// The value of a measure, by its name.
pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<f64>;

impl Guarantee {
    /// The names of the columns.
    pub const COLUMNS: [&'static str; 3] = ["lyapunov", "mean_grad_phi_sq", "bound"];

    /// Adds the measures of `round` to the tally, just before the agents leave it.
    pub fn count(&self, tally: &mut Tally, round: u64, agents: &[View<'_>], measure: Lookup<'_>) {
        let finite = |value: Option<f64>| value.filter(|value| value.is_finite());
        if round == 0 {
            *tally = Tally { sum: Some(0.0), bound: finite(self.bound(agents, measure)) };
        }
        tally.sum = finite(tally.sum.zip(measure("grad_phi_sq")).map(|(sum, term)| sum + term));
    }

    /// The [`COLUMNS`](Self::COLUMNS) of `round`.
    pub fn values(
        &self,
        tally: Tally,
        round: u64,
        agents: &[View<'_>],
        measure: Lookup<'_>,
    ) -> [Option<f64>; 3] {
        let lyapunov = etas(agents).zip(self.errors(measure));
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
    fn bound(&self, agents: &[View<'_>], measure: Lookup<'_>) -> Option<f64> {
        let is_exact = agents[0].local.draw.is_none() && agents[0].local.guard.is_none();
        let etas = etas(agents).filter(|&etas| is_exact && self.theory.admits(etas))?;
        let start = self.errors(measure)?;
        let widest = || {
            agents.iter().try_fold(0.0, |most, agent| Some(diameter(agent.local.dual)?.max(most)))
        };
        // The proof uses D² only to bound the first dual error, which serves for unbounded sets.
        let dual = self.diameter.or_else(widest).map_or(start.dual, |diameter| diameter.powi(2));
        let gradients = agents.iter().map(|agent| Some(agent.tracker?.norm_sq()));
        let tracking = gradients.sum::<Option<f64>>()? / agents.len() as f64;
        Some(self.theory.bound_times_rounds(etas, Errors { dual, tracking, ..start }))
    }
}

/// The step sizes, if the agents agree on them.
fn etas(agents: &[View<'_>]) -> Option<Etas> {
    let of = |agent: &View<'_>| (agent.local.eta_x, agent.local.eta_y);
    Some(of(&agents[0])).filter(|&etas| agents.iter().all(|agent| of(agent) == etas))
}

fn diameter(dual: DualSpace) -> Option<f64> {
    let of_row = match dual.set {
        _ if dual.width == 0 => 0.0,
        Set::Free => return None,
        Set::Ball(radius) => 2.0 * radius,
        Set::Box(radius) => 2.0 * radius * (dual.width as f64).sqrt(),
        Set::Simplex => 2f64.sqrt(),
    };
    Some(of_row * (dual.rows.unwrap_or(1) as f64).sqrt())
}
