//! The minimum of Φ, where it can be certified.

use faer::{Mat, Side};

use super::Built;
use crate::math::{Precision, Vector};
use crate::problem::{Problem, Query, Wanted};

const MAX_STEPS: usize = 2000;

/// `Φ*` up to rounding, or a lower bound on it if descent is too slow. `None` unless the mean of
/// the `A_i` is positive definite.
///
/// Φ is that mean's quadratic plus a convex function. With m its least eigenvalue, every point has
/// `Φ* ≥ Φ − ‖∇Φ‖²/2m`.
pub(super) fn lower_bound(problem: &Built) -> Option<f64> {
    let (instance, dim) = (&problem.instance, problem.dim());
    let share = 1.0 / instance.agents() as f64;
    let sum = (0..instance.agents())
        .fold(Mat::<f64>::zeros(dim, dim), |sum, agent| sum + instance.terms(agent).curvature);
    let least =
        share * sum.self_adjoint_eigenvalues(Side::Lower).ok()?.first().filter(|&&m| m > 0.0)?;
    let constants = problem.constants()?;
    let smoothness = constants.smoothness * (1.0 + constants.kappa);
    let momentum = 1.0 - 2.0 / (1.0 + (smoothness / least).sqrt());

    let objectives: Vec<_> = (0..instance.agents()).map(|agent| problem.objective(agent)).collect();
    let mut x = Vector::zeros(dim, Precision::Double);
    let (mut velocity, mut h, mut best) = (x.clone(), x.clone(), f64::NEG_INFINITY);
    for _ in 0..MAX_STEPS {
        let (mut phi, mut gradient) = (0.0, x.zeros_like());
        for objective in &objectives {
            let mut y = objective.dual().start(Precision::Double);
            objective.maximize(&x, &mut y);
            phi += share * objective.value(&x, &y);
            let query = Query { x: &x, y: &y, draw: None, wanted: Wanted::X };
            objective.gradient(query, &mut h, &mut y.zeros_like());
            gradient.add([(share, &h)]);
        }
        let slack = gradient.norm_sq() / (2.0 * least);
        best = best.max(phi - slack);
        if slack <= f64::EPSILON * phi.abs() {
            break;
        }
        // Nesterov's method.
        velocity.scale(momentum);
        velocity.add([(-1.0 / smoothness, &gradient)]);
        x.add([(momentum, &velocity), (-1.0 / smoothness, &gradient)]);
    }
    Some(best).filter(|best| best.is_finite())
}
