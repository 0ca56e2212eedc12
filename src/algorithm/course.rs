//! The plan of a run of mirror descent: its stages, their batches and steps, and their noise.

use std::sync::Arc;

use super::Setup;
use super::brief::{Brief, BySize, own_rounds};
use crate::input::form::{Count, Number};
use crate::input::{InputError, Keys};
use crate::math::Mirror;
use crate::network::Schedule;
use crate::privacy::{Gaussian, MAX_STEPS, Noise, mu};

/// How exactly a run's mirror steps find their roots.
const TOLERANCE: f64 = 1e-7;
/// The range of the keys that scale a step.
pub(super) const FACTORS: Number = Number::Between(1e-9, 1e9);

/// How a gradient moves the dual point.
#[derive(Debug, Clone, Copy)]
pub(super) enum Rule {
    Convex { eta: f64 },
    Regularized { lambda: f64 },
    StronglyConvex { lambda: f64 },
}

/// What all agents do in one stage.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stage {
    pub sizing: Sizing,
    pub rule: Rule,
    /// The largest `‖u‖_p`.
    pub reach: f64,
    /// Each agent samples from `records / 2^halvings` of its records.
    pub halvings: u32,
    /// The rounds of plain averaging that follow, before x becomes the next centre.
    pub gossip: u64,
}

/// The batch and the steps for some records.
#[derive(Debug, Clone, Copy)]
pub(super) struct Sizing {
    pub batch: usize,
    pub steps: u64,
}

pub(super) fn read_max_steps(keys: &mut Keys<'_>) -> Option<usize> {
    let about = "The most steps on one set of records; fewer steps take larger batches";
    keys.optional("max_steps", about, Count(1, MAX_STEPS as usize))
}

impl Brief {
    pub(super) fn mirror(&self) -> Mirror {
        Mirror::new(self.ball, self.dim, TOLERANCE)
    }

    /// `b = max(√n, 2√(d/A)/μ)` and `T = (n/b)²`, for about `n^(3/2)` gradients.
    pub(super) fn sizing(&self, records: usize, cap: Option<usize>) -> Result<Sizing, InputError> {
        let (n, shared_dim) = (records as f64, self.dim as f64 / self.records.len() as f64);
        let mu = match self.privacy.budget {
            Some(budget) if budget.delta == 0.0 => {
                let reason = "must be above 0 for Gaussian noise; \"frank-wolfe\" can do without";
                return Err(InputError::key("privacy.delta", reason));
            }
            budget => budget.map_or(f64::INFINITY, |budget| mu(budget.epsilon, budget.delta)),
        };
        let least = cap.map_or(0.0, |cap| n / (cap as f64).sqrt());
        let batch = n.sqrt().max(2.0 * shared_dim.sqrt() / mu).max(least).ceil().min(n) as usize;
        let steps = (records as u64).pow(2).div_ceil((batch as u64).pow(2));
        Ok(Sizing { batch, steps })
    }

    /// L for the norm of `exponent`.
    pub(super) fn lipschitz_in(&self, exponent: f64) -> f64 {
        self.lipschitz * (self.dim as f64).powf(1.0 / exponent - self.ball.inverse_dual())
    }

    fn gaussian(&self, records: usize, sizing: Sizing) -> Result<Gaussian, InputError> {
        let clip = self.privacy.clip.unwrap_or(self.lipschitz_in(2.0));
        Ok(Gaussian::calibrate(self.privacy.budget, (sizing.batch, records), sizing.steps, clip)?)
    }

    /// G, the size in the q-norm of the agents' mean noisy gradient.
    pub(super) fn gradient_size(&self, records: usize, sizing: Sizing) -> Result<f64, InputError> {
        let q = self.mirror().q;
        let variance =
            self.gaussian(records, sizing)?.deviation().powi(2) / self.records.len() as f64;
        let noise = (q - 1.0) * (self.dim as f64).powf(2.0 / q) * variance;
        Ok((self.lipschitz_in(q).powi(2) + noise).sqrt())
    }
}

/// The stages of a run, with each agent's mechanism for each.
#[derive(Debug, Clone)]
pub(super) struct Course {
    pub brief: Brief,
    pub stages: Arc<[Stage]>,
    pub gaussians: BySize<Vec<Gaussian>>,
}

impl Course {
    pub fn new(brief: Brief, stages: Vec<Stage>) -> Result<Self, InputError> {
        let gaussians = BySize::new(&brief.records, |records| {
            let calibrate = |stage: &Stage| brief.gaussian(records >> stage.halvings, stage.sizing);
            stages.iter().map(calibrate).collect()
        })?;
        Ok(Self { brief, stages: stages.into(), gaussians })
    }

    fn rounds(&self) -> u64 {
        self.stages.iter().map(|stage| stage.sizing.steps + stage.gossip).sum()
    }

    pub fn records_per_round(&self) -> usize {
        let records =
            self.stages.iter().map(|stage| stage.sizing.steps * stage.sizing.batch as u64);
        records.sum::<u64>().div_ceil(self.rounds().max(1)) as usize
    }

    pub fn schedule(&self, setup: &Setup<'_>) -> Result<Schedule, InputError> {
        let rounds = Some(own_rounds(setup, self.rounds(), "`algorithm.max_steps`")?);
        Ok(Schedule { rounds, ..setup.mixing(1) })
    }

    pub fn noise(&self) -> Noise {
        let steps = self.stages.iter().map(|stage| stage.sizing.steps);
        Noise::gaussian(&self.gaussians.smallest().iter().copied().zip(steps).collect::<Vec<_>>())
    }
}
