//! What a private run says of itself. It is made of public settings alone.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Budget, Gaussian, Keying, Privacy};
use crate::input::InputError;

/// The noise of the agent with the fewest records.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Noise {
    /// How records are chosen for a release.
    pub sampling: String,
    /// The bound on one record's gradient: in ℓ2 for Gaussian noise, and else on each coordinate.
    pub clip: f64,
    /// The releases; with phases, those of the first.
    pub steps: u64,
    /// z, for Gaussian noise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub noise_multiplier: Option<f64>,
    /// The chance that a record is in a sample, for Gaussian noise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rate: Option<f64>,
    /// The exponential mechanism's s in each phase.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scales: Vec<f64>,
    /// Every phase of Gaussian noise, if there are several. No two share a record.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub phases: Vec<Phase>,
}

/// Gaussian releases on records of their own.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Phase {
    /// The releases.
    pub steps: u64,
    /// z.
    pub noise_multiplier: f64,
    /// The chance that one of its records is in a sample.
    pub rate: f64,
}

impl Noise {
    /// Of one or more phases, each a mechanism and its number of releases.
    pub fn gaussian(phases: &[(Gaussian, u64)]) -> Self {
        let (first, steps) = phases[0];
        let phase = |&(of, steps): &(Gaussian, u64)| Phase {
            steps,
            noise_multiplier: of.multiplier,
            rate: of.rate(),
        };
        Self {
            sampling: "Poisson".into(),
            clip: first.clip,
            steps,
            noise_multiplier: Some(first.multiplier),
            rate: Some(first.rate()),
            scales: Vec::new(),
            phases: phases.iter().filter(|_| phases.len() > 1).map(phase).collect(),
        }
    }
}

/// The privacy of a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Statement {
    /// Whether the noise is secret. If not, the privacy is only simulated.
    pub guarantee: bool,
    /// The same in words.
    pub claim: String,
    /// Each agent's ε.
    pub epsilon: f64,
    /// Each agent's δ.
    pub delta: f64,
    /// Which data sets are neighbors.
    pub relation: String,
    /// The mechanism's settings.
    #[serde(flatten)]
    pub noise: Noise,
    /// Why the budget means little, if it does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

impl Statement {
    /// The statement of a run whose method planned `noise`, and whose agents hold at most
    /// `records` each. `None` without a budget.
    pub fn new(
        privacy: Privacy,
        noise: Option<Noise>,
        records: usize,
    ) -> Result<Option<Self>, InputError> {
        let Privacy { budget: Some(Budget { epsilon, delta }), keying, .. } = privacy else {
            return Ok(None);
        };
        let noise =
            noise.ok_or_else(|| InputError::key("privacy", "got no noise from the method"))?;
        let warning = (delta * records as f64 >= 1.0).then(|| {
            format!("delta = {delta} is not below 1/{records}, so publishing some records whole would meet it")
        });
        let guarantee = keying == Keying::System;
        let claim = if guarantee {
            "differential privacy for each agent's records, covering release/ alone"
        } else {
            "simulated privacy: the noise follows from the seed, so nothing is protected"
        };
        let relation = "replace-one".into();
        Ok(Some(Self { guarantee, claim: claim.into(), epsilon, delta, relation, noise, warning }))
    }
}

impl fmt::Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { claim, epsilon, delta, relation, noise, .. } = self;
        write!(f, "{claim}; epsilon {epsilon}, delta {delta:e}, {relation} neighbors; ")?;
        write!(
            f,
            "sampling: {}; {} releases, clip {:.4}",
            noise.sampling, noise.steps, noise.clip
        )?;
        if let Some((multiplier, rate)) = noise.noise_multiplier.zip(noise.rate) {
            write!(f, ", noise multiplier {multiplier:.4} at rate {rate:.4e}")?;
        }
        if !noise.phases.is_empty() {
            write!(f, " in the first of {} phases", noise.phases.len())?;
        }
        if !noise.scales.is_empty() {
            write!(f, ", scales")?;
        }
        noise.scales.iter().try_for_each(|scale| write!(f, " {scale:.3e}"))
    }
}
