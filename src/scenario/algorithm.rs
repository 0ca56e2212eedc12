//! `[algorithm]`: the keys that all methods share, around each one's own.

use std::sync::Arc;

use crate::algorithm::{Batching, Method, Pace};
use crate::engine::AnyMethod;
use crate::input::form::{Choice, Count, Either, Number, Or};
use crate::input::{InputError, Keys};
use crate::problem::Problem;

const MAX_BATCH: usize = 100_000_000;

/// The settings of `[algorithm]`.
#[derive(Clone)]
pub struct AlgorithmSettings {
    /// The method, with its own keys.
    pub method: Arc<dyn AnyMethod>,
    /// The step size in x.
    pub eta_x: StepSize,
    /// The step size in y.
    pub eta_y: StepSize,
    /// The samples in a mini-batch.
    pub batch: Option<usize>,
    /// How the step sizes change over the rounds, if they do.
    pub pace: Option<Pace>,
    shares_y: bool,
}

/// How a step size is chosen.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum StepSize {
    /// As given.
    Fixed(f64),
    /// By each agent, from its own curvature.
    Auto,
    /// By trial runs.
    Tune,
    /// From the analysis, which the plan turns into a number.
    Theory,
}

impl StepSize {
    /// The number, if there is one yet.
    pub fn fixed(self) -> Option<f64> {
        match self {
            Self::Fixed(eta) => Some(eta),
            _ => None,
        }
    }
}

impl From<Either<f64, Self>> for StepSize {
    fn from(value: Either<f64, Self>) -> Self {
        match value {
            Either::First(eta) => Self::Fixed(eta),
            Either::Second(rule) => rule,
        }
    }
}

impl AlgorithmSettings {
    pub(super) fn read<M: Method>(keys: &mut Keys<'_>) -> Self {
        if M::ON_BALL {
            let (method, unused) = (Arc::new(M::read(keys)), StepSize::Fixed(0.0));
            return Self {
                method,
                eta_x: unused,
                eta_y: unused,
                batch: None,
                pace: None,
                shares_y: M::SHARES_Y,
            };
        }
        const X_RULES: Choice<StepSize> =
            Choice(&[("tune", StepSize::Tune), ("theory", StepSize::Theory)]);
        const Y_RULES: Choice<StepSize> = Choice(&[
            ("auto", StepSize::Auto),
            ("tune", StepSize::Tune),
            ("theory", StepSize::Theory),
        ]);
        let eta_x = keys.required("eta_x", "The step size in x", Or(Number::Positive, X_RULES));
        let about =
            "The step size in y; auto takes it from each agent's curvature, and 0 holds y still";
        // The analysis holds only for both of its step sizes together.
        let is_theory = eta_x == Either::Second(StepSize::Theory);
        let default = if is_theory { StepSize::Theory } else { StepSize::Auto };
        let eta_y =
            keys.or("eta_y", about, Or(Number::AtLeast(0.0), Y_RULES), Either::Second(default));
        let (about, sizes) = ("The samples in an agent's mini-batch", Count(1, MAX_BATCH));
        let batch = match M::BATCH {
            Batching::Never => None,
            Batching::Optional => keys.optional("batch", about, sizes),
            Batching::Required => Some(keys.required("batch", about, sizes)),
        };
        let (pace, method) = (Pace::read(keys), Arc::new(M::read(keys)));
        Self {
            method,
            eta_x: eta_x.into(),
            eta_y: eta_y.into(),
            batch,
            pace,
            shares_y: M::SHARES_Y,
        }
    }

    /// Refuses a method for one shared y where each agent has its own, and the reverse.
    pub(crate) fn check_sharing(
        &self,
        problem: &dyn Problem,
        agents: usize,
    ) -> Result<(), InputError> {
        let has_y = || (0..agents).any(|agent| problem.objective(agent).dual().width > 0);
        let fault = match (self.shares_y, problem.shared_y()) {
            (false, Some(_)) if has_y() => {
                "for a y at each agent, but this problem has one shared y; use \"dm-hsgd\""
            }
            (true, None) if has_y() => {
                "for one shared y, but here each agent has its own; use \"auc\", or \"quadratic\" with `shared_y = true`"
            }
            _ => return Ok(()),
        };
        Err(InputError::key("algorithm.kind", format!("is \"{}\", {fault}", self.method.name())))
    }

    /// Whether a step size is still to be tuned.
    pub fn needs_tuning(&self) -> bool {
        [self.eta_x, self.eta_y].contains(&StepSize::Tune)
    }
}
