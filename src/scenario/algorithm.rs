//! `[algorithm]`: the keys that all methods share, around each one's own.

use std::sync::Arc;

use crate::algorithm::{Batching, Method};
use crate::engine::AnyMethod;
use crate::input::Keys;
use crate::input::form::{Choice, Count, Either, Number, Or};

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
            return Self { method, eta_x: unused, eta_y: unused, batch: None };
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
        Self { method: Arc::new(M::read(keys)), eta_x: eta_x.into(), eta_y: eta_y.into(), batch }
    }

    /// Whether a step size is still to be tuned.
    pub fn needs_tuning(&self) -> bool {
        [self.eta_x, self.eta_y].contains(&StepSize::Tune)
    }
}
