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

    /// Whether the Hessian H is certain to have a norm below `limit`: whether `limit·I ∓ H` are
    /// positive definite, by their Schur complements. It costs a small part of the eigenvalues.
    fn is_norm_below(&self, limit: f64) -> bool {
        // Squares must stay in range.
        if !(1e-100..1e100).contains(&limit) || (limit <= self.mu && !self.c.is_empty()) {
            return false;
        }
        let gram = &self.coupling * self.coupling.transpose();
        let mut complement = Mat::zeros(gram.nrows(), gram.ncols());
        [1.0, -1.0].into_iter().all(|sign: f64| {
            let share = 1.0 / (limit + sign * self.mu);
            for column in 0..gram.ncols() {
                let terms =
                    self.curvature.col_as_slice(column).iter().zip(gram.col_as_slice(column));
                let entries = complement.col_as_slice_mut(column).iter_mut().zip(terms);
                entries.for_each(|(entry, (a, g))| *entry = -sign * a - share * g);
                complement[(column, column)] += limit;
            }
            complement.llt(Side::Lower).is_ok()
        })
    }
}

/// L, the largest spectral norm of an agent's whole Hessian, and the smallest μ.
pub(super) fn constants(instance: &dyn Instance) -> Constants {
    // The bits of non-negative floats are ordered as the floats are.
    let largest = AtomicU64::new(0);
    let visit = |agent| {
        let terms = instance.terms(agent);
        // With the margin for rounding, the answer does not depend on the order of the agents.
        if !terms.is_norm_below(f64::from_bits(largest.load(Ordering::Relaxed)) * (1.0 - 1e-6)) {
            let eigenvalues = terms.hessian().self_adjoint_eigenvalues(Side::Lower);
            let eigenvalues = eigenvalues.unwrap_or(vec![f64::INFINITY]);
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

#[cfg(test)]
mod tests {
    use super::super::generate::Recipe;
    use super::*;

    #[test]
    fn the_test_of_the_norm_agrees_with_the_singular_values() {
        for (dim, dual_dim, mu) in [(1, 0, 9.0), (5, 3, 1.0), (4, 9, 7.0), (40, 40, 0.01)] {
            let recipe = Recipe { dim, dual_dims: vec![dual_dim], heterogeneity: 3.0, kappa: None };
            for agent in 0..5 {
                let terms = Terms { mu, ..recipe.generate(5, 1).terms(agent) };
                let norm = terms.hessian().singular_values().unwrap()[0];
                assert!(terms.is_norm_below(norm * (1.0 + 1e-8)));
                assert!(!terms.is_norm_below(norm * (1.0 - 1e-8)));
            }
        }
    }
}
