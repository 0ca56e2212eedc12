//! The agents' step sizes, and what else decides whether an analysis covers them.

use serde::{Deserialize, Serialize};

use super::{Census, Question};
use crate::algorithm::{AgentPanic, Etas, Local};
use crate::math::Set;
use crate::problem::DualSpace;

/// The extremes over some agents.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct StepSizes {
    pub least: Etas,
    most: Etas,
    /// Whether some agent's `η_y` is past `2/μ`, where ascent itself is unstable.
    pub is_eta_y_unstable: bool,
    /// Whether every gradient is exact.
    pub is_exact: bool,
    /// The largest diameter of a set of y. It is infinite if one is unbounded.
    pub diameter: f64,
}

impl StepSizes {
    pub fn among(census: &mut dyn Census) -> Result<Self, AgentPanic> {
        Ok(census.sum(Question::Steps)?.steps.expect("there is an agent"))
    }

    pub(super) fn of(local: &Local) -> Self {
        let batch = local.draw.as_ref().map(|draw| draw.size);
        Self {
            least: (local.eta_x, local.eta_y),
            most: (local.eta_x, local.eta_y),
            is_eta_y_unstable: !local.y.is_empty()
                && local.eta_y * local.objective.concavity(batch) >= 2.0,
            is_exact: local.draw.is_none() && local.guard.is_none(),
            diameter: diameter(local.dual),
        }
    }

    pub(super) fn join(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        a.into_iter().chain(b).reduce(|a, b| Self {
            least: (a.least.0.min(b.least.0), a.least.1.min(b.least.1)),
            most: (a.most.0.max(b.most.0), a.most.1.max(b.most.1)),
            is_eta_y_unstable: a.is_eta_y_unstable || b.is_eta_y_unstable,
            is_exact: a.is_exact && b.is_exact,
            diameter: a.diameter.max(b.diameter),
        })
    }

    /// Both step sizes, if the agents agree on them.
    pub fn agreed(self) -> Option<Etas> {
        (self.least == self.most).then_some(self.least)
    }

    /// `η_y`, if the agents agree on it.
    pub fn agreed_eta_y(self) -> Option<f64> {
        (self.least.1 == self.most.1).then_some(self.least.1)
    }
}

fn diameter(dual: DualSpace) -> f64 {
    let of_row = match dual.set {
        _ if dual.width == 0 => 0.0,
        Set::Free => f64::INFINITY,
        Set::Ball(radius) => 2.0 * radius,
        Set::Box(radius) => 2.0 * radius * (dual.width as f64).sqrt(),
        Set::Simplex => 2f64.sqrt(),
    };
    of_row * (dual.rows.unwrap_or(1) as f64).sqrt()
}
