//! The `[privacy]` table of a scenario.

use serde_json::json;

use super::accountant::EPSILONS;
use super::{AccountError, Keying};
use crate::input::form::{Flag, Form, Number};
use crate::input::{Body, InputError, Keys, Setting};

/// What each agent may spend on its records.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Budget {
    /// ε, finite.
    pub epsilon: f64,
    /// δ; 0 for pure privacy.
    pub delta: f64,
}

/// The settings of `[privacy]`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PrivacySettings {
    epsilon: f64,
    delta: Option<f64>,
    clip: Option<f64>,
    reproducible: bool,
}

/// What a method is to do about privacy.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Privacy {
    /// `None` at `epsilon = inf`: no noise, no clipping and no guarantee.
    pub budget: Option<Budget>,
    /// The clipping norm, if the scenario gives one.
    pub clip: Option<f64>,
    /// Where the agents' keys come from.
    pub keying: Keying,
}

impl PrivacySettings {
    /// Reads the keys of `[privacy]`.
    pub fn read(keys: &mut Keys<'_>) -> Self {
        let epsilon = keys.required("epsilon", "Each agent's budget; inf for no noise", Epsilon);
        let about = "δ; by default the smaller of 1e-6 and 0.1/records; 0 for pure privacy";
        let delta = keys.optional("delta", about, Number::Between(0.0, 1.0));
        if delta.is_some_and(|delta| delta == 1.0 || (delta > 0.0 && delta < 1e-100)) {
            keys.refuse("delta", "must be 0, or at least 1e-100 and below 1");
        }
        let about = "The largest ℓ2 norm of one record's gradient; required for dsgta";
        let clip = keys.optional("clip", about, Number::Between(1e-12, 1e12));
        let about = "Take the noise from the seed even on real data, which gives up the guarantee";
        Self { epsilon, delta, clip, reproducible: keys.or("reproducible", about, Flag, false) }
    }

    /// Whether there is noise at all.
    pub fn is_on(&self) -> bool {
        self.epsilon.is_finite()
    }

    /// Whether the keys are secret. Generated data is no secret from whoever has the seed.
    pub fn is_guarantee(&self, has_data: bool) -> bool {
        self.is_on() && has_data && !self.reproducible
    }

    /// Settles the defaults, given the `most` records that an agent holds.
    pub fn resolve(&self, most: usize, has_data: bool, seed: u64) -> Privacy {
        let delta = self.delta.unwrap_or((0.1 / most as f64).min(1e-6));
        Privacy {
            budget: self.is_on().then_some(Budget { epsilon: self.epsilon, delta }),
            clip: self.clip,
            keying: if self.is_guarantee(has_data) { Keying::System } else { Keying::Seed(seed) },
        }
    }
}

impl From<AccountError> for InputError {
    fn from(error: AccountError) -> Self {
        match error.setting() {
            key @ ("epsilon" | "delta") => Self::key(format!("privacy.{key}"), error.to_string()),
            other => Self::key("privacy", format!("cannot be accounted for: the {other} {error}")),
        }
    }
}

/// A finite ε, or `inf`.
struct Epsilon;

impl Epsilon {
    const FINITE: Number = Number::Between(EPSILONS.0, EPSILONS.1);
}

impl Form for Epsilon {
    type Value = f64;

    fn parse(&self, setting: &Setting) -> Option<f64> {
        match &setting.body {
            Body::Plain(value)
                if value.as_float() == Some(f64::INFINITY) || value.as_str() == Some("inf") =>
            {
                Some(f64::INFINITY)
            }
            _ => Self::FINITE.parse(setting),
        }
    }

    fn write(&self, value: &f64) -> toml::Value {
        (*value).into()
    }

    fn accepts(&self, found: Option<&Setting>) -> String {
        format!("{}, or inf for no noise", Self::FINITE.accepts(found))
    }

    fn schema(&self) -> serde_json::Value {
        json!({ "anyOf": [Self::FINITE.schema(), { "const": "inf" }] })
    }

    fn placeholder(&self) -> f64 {
        1.0
    }
}
