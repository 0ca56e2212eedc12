//! Decides that a run has diverged.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::View;
use crate::math::tree_sum;

/// A measure has blown up at this many times the largest measure of round 0.
const MEASURE_GROWTH: f64 = 1e12;
/// The same for a squared distance, which a badly conditioned problem can make large by right.
const DISTANCE_GROWTH: f64 = 1e24;

/// The scale of a run at its start, against which growth is judged.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Health {
    scale: f64,
}

/// What blew up, and the likely cause.
#[derive(Debug, Clone, PartialEq)]
pub struct Divergence {
    /// The quantity.
    pub what: &'static str,
    /// Its value.
    pub value: f64,
    /// Whether some agent's `η_y` is past `2/μ`, where ascent itself is unstable.
    pub is_eta_y_unstable: bool,
}

fn mean_norm_sq(agents: &[View<'_>]) -> f64 {
    let leaf = |group: std::ops::Range<usize>| {
        agents[group].iter().map(|agent| agent.x.norm_sq()).sum::<f64>()
    };
    tree_sum(agents.len(), &leaf, &|left, right| left + right) / agents.len() as f64
}

impl Health {
    /// From the state and the measures of round 0.
    pub fn at_start(agents: &[View<'_>], start: &[Option<f64>]) -> Self {
        let sizes = start.iter().flatten().map(|value| value.abs()).chain([mean_norm_sq(agents)]);
        Self { scale: sizes.filter(|size| size.is_finite()).fold(1.0, f64::max) }
    }

    /// Checks the agents' x, and the named measures if any were taken.
    pub fn check(
        self,
        agents: &[View<'_>],
        measures: impl Iterator<Item = (&'static str, Option<f64>)>,
    ) -> Option<Divergence> {
        let limit = |what: &str| match what {
            "objective" | "phi" | "grad_phi_sq" => Some(MEASURE_GROWTH),
            "‖x‖²" | "consensus_error" | "tracking_error" | "dual_error" => {
                Some(DISTANCE_GROWTH)
            }
            _ => None,
        };
        let (what, value) = ([("‖x‖²", Some(mean_norm_sq(agents)))].into_iter().chain(measures))
            .filter_map(|(what, value)| Some((what, value?, limit(what)?)))
            .find(|(_, value, limit)| !value.is_finite() || value.abs() > limit * self.scale)
            .map(|(what, value, _)| (what, value))?;
        let is_eta_y_unstable = agents.iter().map(|agent| agent.local).any(|local| {
            let batch = local.draw.as_ref().map(|draw| draw.size);
            !local.y.is_empty() && local.eta_y * local.objective.concavity(batch) >= 2.0
        });
        Some(Divergence { what, value, is_eta_y_unstable })
    }
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.value.is_finite() {
            write!(f, "{} grew to {:.1e}", self.what, self.value)?;
        } else {
            write!(f, "{} is no longer finite", self.what)?;
        }
        f.write_str(if self.is_eta_y_unstable {
            "; eta_y is too large for the problem's curvature in y, so lower it or leave it out"
        } else {
            "; eta_x is likely too large for this problem and graph, so try a tenth of it"
        })
    }
}
