//! `[theory]`: the constants behind `"theory"` step sizes, and the columns that check the analysis.

use super::{Scenario, StepSize};
use crate::algorithm::{Dgta, Dsgta, Horizon, Method, Theory};
use crate::input::form::{Flag, Number};
use crate::input::{InputError, Keys};
use crate::measure::Guarantee;
use crate::network::Network;
use crate::problem::{Constants, Problem};

/// The settings of `[theory]`.
#[derive(Debug, Clone)]
pub struct TheorySettings {
    pub(super) columns: bool,
    smoothness: Option<f64>,
    mu: Option<f64>,
    sigma: Option<f64>,
    diameter: Option<f64>,
    delta_phi: Option<f64>,
    phi_min: Option<f64>,
}

impl TheorySettings {
    pub(super) fn read(keys: &mut Keys<'_>) -> Self {
        let about =
            "Add the columns lyapunov, mean_grad_phi_sq and bound; this measures every round";
        let columns = keys.optional("columns", about, Flag).unwrap_or(false);
        let mut positive = |key, about| keys.optional(key, about, Number::Positive);
        Self {
            columns,
            smoothness: positive("L", "The Lipschitz constant of an agent's whole gradient"),
            mu: positive("mu", "The strong concavity in y"),
            diameter: positive("D", "The diameter of the sets of y"),
            delta_phi: positive("delta_phi", "Φ at the start, less its minimum"),
            sigma: keys.optional(
                "sigma",
                "The noise of one sample's gradient",
                Number::AtLeast(0.0),
            ),
            phi_min: keys.optional("phi_min", "The minimum of Φ, or a lower bound", Number::Any),
        }
    }

    fn theory(&self, problem: &dyn Problem, network: &Network) -> Result<Theory, InputError> {
        let known = problem.constants();
        let why = "the theory rests on it, and this problem does not know it";
        let smoothness = needed(self.smoothness.or(known.map(|known| known.smoothness)), "L", why)?;
        let mu = needed(self.mu.or(known.map(|known| known.mu)), "mu", why)?;
        if smoothness < mu {
            let reason = format!("is {smoothness}, but can never be below mu, which is {mu}");
            return Err(InputError::key("theory.L", reason));
        }
        let gap = network.spectral_gap().filter(|&gap| gap > 0.0).ok_or_else(|| {
            InputError::key("network", "has no known spectral gap, which the theory rests on")
        })?;
        Ok(Theory::new(Constants::new(smoothness, mu), gap))
    }
}

fn needed(value: Option<f64>, key: &str, why: &str) -> Result<f64, InputError> {
    value.ok_or_else(|| InputError::key(format!("theory.{key}"), format!("must be stated: {why}")))
}

impl Scenario {
    /// A key that asks for the theory, if any does.
    pub(super) fn theory_key(&self) -> Option<&'static str> {
        let uses = [
            ("algorithm.eta_x", self.algorithm.eta_x == StepSize::Theory),
            ("algorithm.eta_y", self.algorithm.eta_y == StepSize::Theory),
            ("theory.columns", self.theory.columns),
        ];
        uses.into_iter().find_map(|(key, is_used)| is_used.then_some(key))
    }

    /// Settles the step size under `key` at the theory's `eta`.
    fn settle_step(&mut self, key: &str, eta: f64) -> Result<StepSize, InputError> {
        if !eta.is_normal() {
            return Err(InputError::key(key, format!("comes to {eta} with these constants")));
        }
        self.settle(key, Number::Any, &eta);
        Ok(StepSize::Fixed(eta))
    }

    /// Puts numbers in place of `"theory"` step sizes, and returns what the theory's columns need
    /// if they are asked for.
    pub(crate) fn apply_theory(
        &mut self,
        problem: &dyn Problem,
        network: &Network,
    ) -> Result<Option<Guarantee>, InputError> {
        let (stated, algorithm) = (self.theory.clone(), &self.algorithm);
        let Some(key) = self.theory_key() else { return Ok(None) };
        if ![Dgta::NAME, Dsgta::NAME].contains(&algorithm.method.name()) {
            let reason = "asks for the theory, which covers only \"dgta\" and \"dsgta\"";
            return Err(InputError::key(key, reason));
        }
        if algorithm.pace.is_some() {
            let reason =
                "asks for the theory, which covers only constant step sizes, not a `schedule`";
            return Err(InputError::key(key, reason));
        }
        let theory = stated.theory(problem, network)?;
        let (eta_x, eta_y) = if algorithm.batch == Some(1) && key != "theory.columns" {
            let why = "the theory's step sizes for a batch of 1 rest on sigma, D and delta_phi";
            theory.single_sample_steps(Horizon {
                sigma: needed(stated.sigma, "sigma", why)?,
                diameter: needed(stated.diameter, "D", why)?,
                delta_phi: needed(stated.delta_phi, "delta_phi", why)?,
                rounds: self.rounds,
                agents: network.graph().agents(),
            })
        } else {
            theory.steps()
        };
        if self.algorithm.eta_x == StepSize::Theory {
            self.algorithm.eta_x = self.settle_step("algorithm.eta_x", eta_x)?;
        }
        if self.algorithm.eta_y == StepSize::Theory {
            self.algorithm.eta_y = self.settle_step("algorithm.eta_y", eta_y)?;
        }
        if !stated.columns {
            return Ok(None);
        }
        let why =
            "the columns rest on it, and it cannot be computed here; a lower bound on Φ will do";
        let phi_min = needed(stated.phi_min.or_else(|| problem.phi_min()), "phi_min", why)?;
        Ok(Some(Guarantee { theory, phi_min, diameter: stated.diameter }))
    }
}
