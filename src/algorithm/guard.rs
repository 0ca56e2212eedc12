//! An agent's access to its records through the privacy mechanisms.

use bytemuck::{Pod, Zeroable};

use super::Local;
use crate::math::Vector;
use crate::privacy::{Gaussian, Secret};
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
    pub fn guard(&mut self, secret: Secret, gaussian: Option<Gaussian>) {
        // A Poisson sample can hold every record.
        (self.draw, self.k) = (None, self.dual.gradient(None, self.y.precision()));
        self.guard = Some(Box::new(Guard { ledger: Ledger { secret, samples: 0 }, gaussian }));
    }

    pub(super) fn ledger(&mut self) -> &mut Ledger {
        &mut self.guard.as_mut().expect("a private method guards its agents").ledger
    }

    /// One release of `gaussian` into `h`, from the records that `among` lists, or else from all.
    /// The gradients in y stay with the agent, and are neither clipped nor noised.
    pub(super) fn noisy_gradient(
        &mut self,
        gaussian: Gaussian,
        among: Option<&[u32]>,
        x: &Vector,
        h: &mut Vector,
    ) {
        let mut ledger = *self.ledger();
        let objective = self.objective.as_clipped().expect("a problem with records can clip");
        let drawn = gaussian.release(&mut ledger.secret, h, |mut records, h| {
            among.inspect(|among| records.iter_mut().for_each(|at| *at = among[*at as usize]));
            let sample =
                Sample { records: &records, clip: gaussian.clip, divisor: gaussian.batch as f64 };
            objective.clipped(x, &self.y, sample, h, &mut self.k);
        });
        let gradients = if self.y.is_empty() { 1 } else { 2 };
        ledger.samples += gradients * drawn as u64;
        (*self.ledger(), self.gradients) = (ledger, self.gradients + gradients);
    }
}

impl Guard {
    /// The records of the last gradient, if this guard took it.
    pub fn drawn(&self) -> Option<Vec<u32>> {
        self.gaussian.map(|gaussian| gaussian.last_sample(&self.ledger.secret))
    }
}
