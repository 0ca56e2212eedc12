//! The coefficients of a quadratic instance, and the curvature that follows from them.

use std::sync::atomic::{AtomicU64, Ordering};

use faer::{Mat, Side};

use crate::math::tree_sum;
use crate::problem::Constants;

/// One agent's coefficients.
#[derive(Debug, Clone)]
pub(super) struct Terms {
    /// `A`, symmetric.
    pub curvature: Mat<f64>,
    /// `B`.
    pub coupling: Mat<f64>,
    pub mu: f64,
    pub a: Vec<f64>,
    pub c: Vec<f64>,
}

/// Every agent's coefficients, made on demand so that they are held only once.
pub(super) trait Instance: Send + Sync {
    fn agents(&self) -> usize;
    fn dim(&self) -> usize;
    fn dual_dim(&self, agent: usize) -> usize;
    fn mu(&self, agent: usize) -> f64;
    fn terms(&self, agent: usize) -> Terms;
    fn start(&self, _agent: usize) -> Option<&[f64]> {
        None
    }
}

impl Terms {
    /// `[A B; Bᵀ −μI]`.
    fn hessian(&self) -> Mat<f64> {
        let (dim, size) = (self.a.len(), self.a.len() + self.c.len());
        Mat::from_fn(size, size, |row, column| match (row < dim, column < dim) {
            (true, true) => self.curvature[(row, column)],
            (true, false) => self.coupling[(row, column - dim)],
            (false, true) => self.coupling[(column, row - dim)],
            (false, false) if row == column => -self.mu,
            (false, false) => 0.0,
        })
    }
}

/// L, the largest spectral norm of an agent's whole Hessian, and the smallest μ.
pub(super) fn constants(instance: &dyn Instance) -> Constants {
    // The bits of non-negative floats are ordered as the floats are.
    let largest = AtomicU64::new(0);
    let visit = |agent| {
        let terms = instance.terms(agent);
        let hessian = terms.hessian();
        // ‖H‖ ≤ ‖H⁴‖_F^(1/4) spares most agents their eigenvalues. With the margin for rounding,
        // the answer does not depend on the order in which they come.
        let square = &hessian * &hessian;
        let bound = (&square * &square).squared_norm_l2().powf(0.125) * (1.0 + 1e-6);
        if !(f64::MIN_POSITIVE.powf(0.1)..f64::from_bits(largest.load(Ordering::Relaxed)))
            .contains(&bound)
        {
            let eigenvalues =
                hessian.self_adjoint_eigenvalues(Side::Lower).unwrap_or(vec![f64::INFINITY]);
            let norm = eigenvalues.iter().fold(0.0, |norm, value| value.abs().max(norm));
            largest.fetch_max(norm.to_bits(), Ordering::Relaxed);
        }
        terms.mu
    };
    let mu = tree_sum(
        instance.agents(),
        &|group| group.map(visit).fold(f64::INFINITY, f64::min),
        &f64::min,
    );
    Constants::new(f64::from_bits(largest.into_inner()), mu)
}
