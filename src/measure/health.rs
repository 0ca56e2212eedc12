//! Decides that a run has diverged.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A measure has blown up at this many times the largest measure of round 0.
const MEASURE_GROWTH: f64 = 1e12;
/// The same for a squared distance, which a badly conditioned problem can make large by right.
const DISTANCE_GROWTH: f64 = 1e24;

/// The scale of a run at its start, against which growth is judged.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Health {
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

impl Health {
    /// From the mean `‖x‖²` and the measures of round 0.
    pub fn at_start(x_norm_sq: f64, start: &[Option<f64>]) -> Self {
        let sizes = start.iter().flatten().map(|value| value.abs()).chain([x_norm_sq]);
        Self { scale: sizes.filter(|size| size.is_finite()).fold(1.0, f64::max) }
    }

    /// The first to have blown up, and its value: the mean `‖x‖²`, or one of the named measures.
    pub fn check(
        self,
        x_norm_sq: f64,
        measures: impl Iterator<Item = (&'static str, Option<f64>)>,
    ) -> Option<(&'static str, f64)> {
        let limit = |what: &str| match what {
            "objective" | "phi" | "grad_phi_sq" => Some(MEASURE_GROWTH),
            "‖x‖²" | "consensus_error" | "tracking_error" | "dual_error" => {
                Some(DISTANCE_GROWTH)
            }
            _ => None,
        };
        ([("‖x‖²", Some(x_norm_sq))].into_iter().chain(measures))
            .filter_map(|(what, value)| Some((what, value?, limit(what)?)))
            .find(|(_, value, limit)| !value.is_finite() || value.abs() > limit * self.scale)
            .map(|(what, value, _)| (what, value))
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
