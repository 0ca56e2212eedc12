//! One y for all agents: `min_x max_y (1/n) Σ_i f_i(x, y)`.

use crate::math::{Set, Vector};

/// What a problem with one shared y says of it. Every objective has the same
/// [`dual`](super::Objective::dual), without rows.
pub trait SharedY {
    /// The length of y.
    fn width(&self) -> usize;

    /// The largest [concavity](super::Objective::concavity) of any agent. All take their default step in
    /// y from it, since with unequal steps they would not agree on a bounded y.
    fn concavity(&self) -> f64;

    /// The maximizer over `set` of the agents' mean function at the x being measured, if it was
    /// found. `zero` is a y of zeros, and `slope` gives `None` once the run has failed.
    fn maximizer(
        &self,
        zero: Vector,
        set: Set,
        slope: &mut dyn FnMut(&Vector) -> Option<Slope>,
    ) -> Option<Vector>;
}

/// The agents' mean function at one y.
#[derive(Debug, Clone)]
pub struct Slope {
    /// Its gradient in y.
    pub gradient: Vector,
    /// The mean of the agents' concavities.
    pub concavity: f64,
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
    fn maximizer(
        &self,
        zero: Vector,
        set: Set,
        slope: &mut dyn FnMut(&Vector) -> Option<Slope>,
    ) -> Option<Vector> {
        let Slope { gradient: mut y, concavity } = slope(&zero)?;
        y.scale(1.0 / concavity);
        set.project(&mut y);
        Some(y)
    }
}
