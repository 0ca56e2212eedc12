//! An agent's access to its records through the privacy mechanisms.

use bytemuck::{Pod, Zeroable};

use super::brief::BySize;
use super::{Local, Setup};
use crate::input::InputError;
use crate::math::Vector;
use crate::privacy::{Gaussian, Keying, Noise, Privacy, Secret};
use crate::problem::Sample;

/// What a guarded agent carries from round to round.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Ledger {
    pub secret: Secret,
    /// The records' gradients taken so far. It is for the observer, and not private.
    pub samples: u64,
}

/// The private side of a [`Local`].
pub(crate) struct Guard {
    pub ledger: Ledger,
    /// What stands in for the method's mini-batch gradients.
    pub gaussian: Option<Gaussian>,
}

impl Local {
    /// Gives the agent its key. With `gaussian`, every [`gradient`](Self::gradient) from now on is a
    /// release of that mechanism, and [`ascend`](Self::ascend) moves the sampled records' rows.
    pub(super) fn guard(&mut self, secret: Secret, gaussian: Option<Gaussian>) {
        // A Poisson sample can hold every record.
        self.k = self.dual.gradient(None, self.y.precision());
        self.draw = None;
        self.guard = Some(Box::new(Guard { ledger: Ledger { secret, samples: 0 }, gaussian }));
    }

    pub(super) fn ledger(&mut self) -> &mut Ledger {
        &mut self.guard.as_mut().expect("a private method guards its agents").ledger
    }

    /// One release of `gaussian` into `h`, from the records that `among` lists, or else from all.
    /// The gradients in y stay with the agent, and are neither clipped nor noised. The release counts
    /// as this many `gradients`.
    pub(super) fn noisy_gradient(
        &mut self,
        gaussian: Gaussian,
        among: Option<&[u32]>,
        gradients: u64,
        x: &Vector,
        h: &mut Vector,
    ) {
        let mut ledger = *self.ledger();
        let objective = self.objective.as_clipped().expect("a problem with records can clip");
        let drawn = gaussian.release(&mut ledger.secret, h, |mut records, h| {
            if let Some(among) = among {
                records.iter_mut().for_each(|at| *at = among[*at as usize]);
            }
            let sample =
                Sample { records: &records, clip: gaussian.clip, divisor: gaussian.batch as f64 };
            objective.clipped(x, &self.y, sample, h, &mut self.k);
        });
        ledger.samples += gradients * drawn as u64;
        *self.ledger() = ledger;
        self.gradients += gradients;
    }

    /// The records of the last release, if releases stand in for gradients.
    pub(super) fn last_sample(&self) -> Option<Vec<u32>> {
        let guard = self.guard.as_deref()?;
        Some(guard.gaussian?.last_sample(&guard.ledger.secret))
    }
}

/// A mini-batch method's gradients as releases of the Gaussian mechanism.
#[derive(Debug, Clone)]
pub(super) struct NoisyBatches {
    gaussians: BySize<Gaussian>,
    keying: Keying,
    releases: u64,
    allowed: u64,
}

impl NoisyBatches {
    /// For one gradient at the start and one in each round. `None` without `[privacy]`.
    pub fn plan(setup: &Setup<'_>) -> Result<Option<Self>, InputError> {
        let Some(Privacy { budget, clip, keying }) = setup.privacy else { return Ok(None) };
        let records = setup.records().ok_or_else(|| {
            InputError::key("privacy", "needs a problem whose records can be clipped one by one")
        })?;
        let clip = clip.or(budget.is_none().then_some(f64::INFINITY)).ok_or_else(|| {
            InputError::key("privacy.clip", "is needed: the largest norm of one record's gradient")
        })?;
        let (batch, releases) = (setup.batch.unwrap_or(usize::MAX), setup.rounds.unwrap_or(0) + 1);
        let calibrate =
            |records| Ok(Gaussian::calibrate(budget, (batch, records), releases, clip)?);
        // Without a budget there is nothing to run out of, so the run can take more rounds.
        let allowed = if budget.is_some() { releases } else { u64::MAX };
        Ok(Some(Self { gaussians: BySize::new(&records, calibrate)?, keying, releases, allowed }))
    }

    pub fn noise(&self) -> Noise {
        Noise::gaussian(&[(*self.gaussians.smallest(), self.releases)])
    }

    /// Puts agent `number`'s gradients behind its mechanism.
    pub fn guard(&self, number: usize, local: &mut Local) {
        let gaussian = *self.gaussians.get(local.objective.records());
        local.guard(Secret::new(self.keying, number, self.allowed), Some(gaussian));
    }
}
