//! The analysis of You, Huang and Pu: safe step sizes, the Lyapunov function and the bound.
//!
//! Throughout, `q = 1 − λ²`, where λ is 1 less the spectral gap, and `κ = L/μ`.

use crate::problem::Constants;

/// The analysis for one problem on one network.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Theory {
    constants: Constants,
    q: f64,
}

/// `η_x` and `η_y`.
pub type Etas = (f64, f64);

/// What Corollary 4.1.2 needs beside the curvature.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Horizon {
    /// σ, the noise of one sample's gradient.
    pub sigma: f64,
    /// D, the diameter of the sets of y.
    pub diameter: f64,
    /// `Δ_Φ = Φ(x̄⁰) − Φ*`.
    pub delta_phi: f64,
    /// T.
    pub rounds: u64,
    /// n.
    pub agents: usize,
}

/// The terms that (3.3) and (4.4) weigh, each a mean over the agents.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Errors {
    /// `Φ(x̄) − Φ*`.
    pub excess: f64,
    /// `‖x_i − x̄‖²`.
    pub consensus: f64,
    /// `‖y_i − ŷ_i(x̄)‖²`.
    pub dual: f64,
    /// `‖g_i − ḡ‖²`.
    pub tracking: f64,
}

impl Theory {
    /// From the problem's curvature and the network's spectral gap.
    pub fn new(constants: Constants, spectral_gap: f64) -> Self {
        Self { constants, q: spectral_gap * (2.0 - spectral_gap) }
    }

    /// The step sizes of Corollaries 4.1.1 and 4.1.3.
    pub fn steps(self) -> Etas {
        let Self { constants: Constants { smoothness: l, mu, kappa }, q } = self;
        let gamma = 120.0 * 3f64.sqrt() * kappa * l / q.powi(2)
            + 72.0 * 6f64.sqrt() * kappa.powi(2) * (l + mu) / q.sqrt()
            + 110.0 * kappa.powf(1.25) * l / q.powf(1.125);
        (1.0 / gamma, q.sqrt() / (9.0 * (l + mu)))
    }

    /// The step sizes of Corollary 4.1.2, for mini-batches of one sample.
    pub fn single_sample_steps(self, horizon: Horizon) -> Etas {
        let (Constants { smoothness: l, kappa, .. }, (eta_x, eta_y)) =
            (self.constants, self.steps());
        let noise = horizon.sigma.powi(2) * horizon.rounds as f64;
        let in_x = (l * kappa * noise / (horizon.agents as f64 * horizon.delta_phi)).sqrt();
        let in_y = (3.0 * noise).sqrt() / horizon.diameter;
        (1.0 / (1.0 / eta_x + in_x), 1.0 / (1.0 / eta_y + in_y))
    }

    /// Whether these step sizes meet the conditions of Lemma 3.5 and Theorem 4.1.
    pub fn admits(self, (eta_x, eta_y): Etas) -> bool {
        let Self { constants: Constants { smoothness: l, mu, kappa }, q } = self;
        let limits = [
            q.powi(2) / (120.0 * 3f64.sqrt() * kappa * l),
            eta_y / (8.0 * 6f64.sqrt() * kappa.powi(2)),
            (eta_y * mu).powf(0.25) * q / (50.0 * kappa * l),
        ];
        eta_y <= self.steps().1 && limits.iter().all(|&limit| eta_x <= limit)
    }

    /// The Lyapunov function (3.3).
    pub fn lyapunov(self, (eta_x, eta_y): Etas, errors: Errors) -> f64 {
        let Self { constants: Constants { smoothness: l, mu, kappa }, q } = self;
        errors.excess
            + 300.0 * (kappa * l).powi(2) * eta_x / q * errors.consensus
            + 8.0 * eta_x * l.powi(2) / (eta_y * mu) * errors.dual
            + 2400.0 * (eta_x / q).powi(3) * (kappa * l).powi(2) * errors.tracking
    }

    /// T times the bound (4.4). That is `2/η_x` times (3.3) at the `start`, with `D²` for the dual
    /// error and the mean of `‖∇_x f_i‖²` for the tracking error.
    pub fn bound_times_rounds(self, etas: Etas, start: Errors) -> f64 {
        2.0 * self.lyapunov(etas, start) / etas.0
    }
}
