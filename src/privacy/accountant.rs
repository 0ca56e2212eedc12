//! From noise to ε and back, when one record is replaced.

use super::pld;
use crate::math::{root_between, root_near};

/// The smallest noise multiplier that is accounted for.
const MIN_NOISE: f64 = 0.3;
/// The largest.
const MAX_NOISE: f64 = 1e9;
/// The most releases that are composed.
pub(crate) const MAX_STEPS: u64 = 1_000_000_000;
/// The smallest and the largest finite ε.
pub(super) const EPSILONS: (f64, f64) = (1e-6, 1e6);

/// Why the accountant gives no answer. Each message continues a sentence that its
/// [`setting`](Self::setting) begins.
#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
pub enum AccountError {
    /// The noise multiplier is out of range.
    #[error("must be from {MIN_NOISE} to {MAX_NOISE:e}")]
    Noise,
    /// ε is out of range, or the noise for it would be.
    #[error("must be from {:e} to {:e}, and within reach of a noise multiplier of {MAX_NOISE:e}", EPSILONS.0, EPSILONS.1)]
    Epsilon,
    /// The sampling rate is no probability.
    #[error("must be from 1e-12 to 1")]
    Rate,
    /// There are too few or too many steps.
    #[error("must be from 1 to {MAX_STEPS}, and fewer where ε would run into the millions")]
    Steps,
    /// δ is not below 1, or is under this bound.
    #[error(
        "must be below 1 and at least {0:e} for Gaussian noise at this rate and number of steps"
    )]
    Delta(f64),
}

impl AccountError {
    /// The name of the setting at fault.
    pub fn setting(self) -> &'static str {
        match self {
            Self::Noise => "noise",
            Self::Epsilon => "epsilon",
            Self::Rate => "rate",
            Self::Steps => "steps",
            Self::Delta(_) => "delta",
        }
    }
}

/// A run of Gaussian releases, each on a Poisson sample.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Releases {
    /// The chance that a record is in a sample.
    pub rate: f64,
    /// The number of releases.
    pub steps: u64,
    /// The δ at which ε is stated.
    pub delta: f64,
}

impl Releases {
    fn check(self) -> Result<(), AccountError> {
        // Sampling needs the FFT, whose rounding grows with the steps.
        let least = if self.rate < 1.0 { (1e-16 * self.steps as f64).max(1e-10) } else { 1e-100 };
        if !(1e-12..=1.0).contains(&self.rate) {
            Err(AccountError::Rate)
        } else if !(1..=MAX_STEPS).contains(&self.steps) {
            Err(AccountError::Steps)
        } else if !(least..1.0).contains(&self.delta) {
            Err(AccountError::Delta(least))
        } else {
            Ok(())
        }
    }

    /// The ε that they spend, with noise of `noise` times the clipping norm.
    pub fn epsilon(self, noise: f64) -> Result<f64, AccountError> {
        self.check()?;
        if !(MIN_NOISE..=MAX_NOISE).contains(&noise) {
            return Err(AccountError::Noise);
        }
        if self.rate < 1.0 {
            return pld::epsilon(self, noise).ok_or(AccountError::Steps);
        }
        let mu = 2.0 * (self.steps as f64).sqrt() / noise;
        let excess = |log: f64| gaussian_delta(mu, log.exp()) - self.delta;
        Ok(root_near(excess, mu.ln(), 1.0, 60.0, 1e-13).map_or(0.0, f64::exp))
    }

    /// The smallest noise multiplier that meets `epsilon`, rounded up by at most 1 part in 10,000.
    pub fn noise(self, epsilon: f64) -> Result<f64, AccountError> {
        self.check()?;
        if !(EPSILONS.0..=EPSILONS.1).contains(&epsilon) {
            return Err(AccountError::Epsilon);
        }
        // Exact without sampling, and else a first guess.
        let guess = 2.0 * self.rate * (self.steps as f64).sqrt() / mu(epsilon, self.delta);
        let noise = if self.rate < 1.0 { self.search_noise(epsilon, guess) } else { guess };
        if noise > MAX_NOISE { Err(AccountError::Epsilon) } else { Ok(noise.max(MIN_NOISE)) }
    }

    /// Brackets the noise by growing factors from `guess`, and narrows it. Infinite if the largest
    /// noise is too little.
    fn search_noise(self, epsilon: f64, guess: f64) -> f64 {
        let excess = |noise: f64| {
            pld::epsilon(self, noise).map_or(f64::INFINITY, |spent| (spent / epsilon).ln())
        };
        let start = guess.clamp(MIN_NOISE, MAX_NOISE);
        let mut near = (start, excess(start));
        let mut factor: f64 = if near.1 > 0.0 { 1.05 } else { 1.0 / 1.05 };
        loop {
            let next = (near.0 * factor).clamp(MIN_NOISE, MAX_NOISE);
            if next == near.0 {
                return if near.1 > 0.0 { f64::INFINITY } else { next };
            }
            let far = (next, excess(next));
            if (far.1 > 0.0) != (near.1 > 0.0) {
                return root_between(excess, [far, near], 1e-4, 0.0);
            }
            (near, factor) = (far, factor * factor);
        }
    }
}

/// `P(N(0, 1) > y)`.
pub(super) fn tail(y: f64) -> f64 {
    0.5 * libm::erfc(y * std::f64::consts::FRAC_1_SQRT_2)
}

/// The δ at ε of telling `N(0, 1)` from `N(μ, 1)`.
fn gaussian_delta(mu: f64, epsilon: f64) -> f64 {
    let (near, far) = (epsilon / mu - mu / 2.0, epsilon / mu + mu / 2.0);
    if far < 35.0 {
        return tail(near) - epsilon.exp() * tail(far);
    }
    // e^ε would overflow and its tail vanish. Mills' series, cut where it errs towards a larger δ.
    let inverse = far.powi(-2);
    let mills = (1.0 - inverse * (1.0 - 3.0 * inverse * (1.0 - 5.0 * inverse))) / far;
    tail(near) - mills * (-0.5 * near * near).exp() / std::f64::consts::TAU.sqrt()
}

/// The largest μ for which `N(0, 1)` and `N(μ, 1)` are (ε, δ)-indistinguishable, for δ in (0, 1).
pub fn mu(epsilon: f64, delta: f64) -> f64 {
    let excess = |log: f64| gaussian_delta(log.exp(), epsilon) - delta;
    root_near(excess, 0.0, -1.0, 60.0, 1e-13).map_or(0.0, f64::exp)
}

/// The largest ρ for which ρ-zCDP implies (ε, δ)-privacy, for δ in (0, 1):
/// `min over a > 1 of aρ + ln(1 − 1/a) − ln(δa)/(a − 1) ≤ ε`.
pub fn rho(epsilon: f64, delta: f64) -> f64 {
    // Every order a allows some ρ. The best is where `ρ(a − 1)² + ln(δa) = 0`; b is a − 1.
    let allowed = |b: f64| (epsilon + b.recip().ln_1p() + (delta.ln() + b.ln_1p()) / b) / (1.0 + b);
    let slope = |log: f64| {
        let b = log.exp();
        allowed(b) * b * b + delta.ln() + b.ln_1p()
    };
    root_near(slope, 0.0, -1.0, 100.0, 1e-13).map_or(0.0, |log| allowed(log.exp()).max(0.0))
}
