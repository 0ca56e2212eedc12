//! An agent's own side of the problem: its objective, its y, its mini-batches and its step sizes.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::guard::Guard;
use crate::math::random::stream;
use crate::math::{Vector, vectorized};
use crate::problem::{Draw, DualSpace, Objective, Problem, Query, Wanted};

/// The settings that every method shares.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Steps {
    /// The step size in x.
    pub eta_x: f64,
    /// The step size in y. By default each agent takes it from its own curvature.
    pub eta_y: Option<f64>,
    /// The samples in a mini-batch; `None` for exact gradients.
    pub batch: Option<usize>,
}

/// What a method may know and do besides exchanging messages.
pub struct Local {
    /// The agent's own variable, which is never sent, or its copy of a shared one.
    pub y: Vector,
    /// The gradient in y, from the last call of [`gradient`](Self::gradient).
    pub k: Vector,
    /// The step size in x.
    pub eta_x: f64,
    /// The step size in y.
    pub eta_y: f64,
    pub(crate) objective: Box<dyn Objective>,
    pub(crate) dual: DualSpace,
    /// The last mini-batch, if the method takes them.
    pub(crate) draw: Option<Box<Draw>>,
    /// One for each `∇_x` and each `∇_y` since the start.
    pub(crate) gradients: u64,
    /// Its key, if its method is a private one.
    pub(crate) guard: Option<Box<Guard>>,
    dim: u32,
}

impl Local {
    /// Agent `agent`'s side of `problem`. Its mini-batches follow from `seed`.
    pub fn new(problem: &dyn Problem, agent: usize, steps: Steps, seed: u64) -> Self {
        let objective = problem.objective(agent);
        let dual = objective.dual();
        let draw = steps.batch.map(|size| {
            let records = vec![0; if objective.records() == 0 { 0 } else { size }];
            Box::new(Draw { size, records, stream: stream(seed, "samples", agent) })
        });
        let mut y = dual.start(problem.precision());
        objective.start_dual(&mut y);
        let concavity = || {
            problem.shared_y().map_or_else(|| objective.concavity(steps.batch), |y| y.concavity())
        };
        Self {
            y,
            k: dual.gradient(steps.batch, problem.precision()),
            eta_x: steps.eta_x,
            eta_y: steps.eta_y.unwrap_or_else(|| 0.5 / concavity()),
            objective,
            dual,
            draw,
            gradients: 0,
            guard: None,
            dim: u32::try_from(problem.dim()).expect("x has fewer than 2³² entries"),
        }
    }

    /// The starting x, and the gradient `h` there.
    pub fn start(&mut self) -> (Vector, Vector) {
        let mut x = Vector::zeros(self.dim as usize, self.y.precision());
        let mut h = x.clone();
        self.objective.start(&mut x);
        self.gradient(&x, &mut h);
        (x, h)
    }

    /// Both gradients at `(x, y)`, from one new mini-batch or else exactly: `∇_x` into `h`, and
    /// `∇_y` into [`k`](Self::k).
    #[inline(always)]
    pub fn gradient(&mut self, x: &Vector, h: &mut Vector) {
        self.partial_gradient(Wanted::Both, x, h);
    }

    /// As [`gradient`](Self::gradient), but what is not `wanted` is not counted, and is left
    /// holding anything.
    #[inline(always)]
    pub fn partial_gradient(&mut self, wanted: Wanted, x: &Vector, h: &mut Vector) {
        let gradients = 1 + u64::from(wanted == Wanted::Both);
        if self.guard.is_some() || self.draw.is_some() {
            return self.random_gradient(wanted, gradients, x, h);
        }
        self.gradients += gradients;
        self.objective.gradient(Query { x, y: &self.y, draw: None, wanted }, h, &mut self.k);
    }

    /// Kept apart, so that exact gradients of small problems do not pay for it.
    #[inline(never)]
    fn random_gradient(&mut self, wanted: Wanted, gradients: u64, x: &Vector, h: &mut Vector) {
        if let Some(gaussian) = self.guard.as_ref().and_then(|guard| guard.gaussian) {
            return self.noisy_gradient(gaussian, None, gradients, x, h);
        }
        if let Some(draw) = &mut self.draw {
            let records = self.objective.records() as u32;
            draw.records.fill_with(|| draw.stream.random_range(0..records));
        }
        let query = Query { x, y: &self.y, draw: self.draw.as_deref_mut(), wanted };
        self.objective.gradient(query, h, &mut self.k);
        self.gradients += gradients;
    }

    /// As [`gradient`](Self::gradient), but the next gradient rests on the same mini-batch. Variance
    /// reduction needs that.
    #[inline(always)]
    pub fn preview_gradient(&mut self, x: &Vector, h: &mut Vector) {
        let stream = self.draw.as_ref().map(|draw| draw.stream.clone());
        self.gradient(x, h);
        if let Some((draw, stream)) = self.draw.as_mut().zip(stream) {
            draw.stream = stream;
        }
    }

    /// The records of the last mini-batch, if the method takes them.
    pub(super) fn drawn(&self) -> Option<&[u32]> {
        self.draw.as_deref().map(|draw| &draw.records[..])
    }

    /// `y = Proj(y + η_y k)`. After a mini-batch, only the drawn records' rows move.
    #[inline(always)]
    pub fn ascend(&mut self) {
        if self.dual.rows.is_some() {
            return self.ascend_rows();
        }
        self.dual.ascend(&mut self.y, self.eta_y, &self.k, None);
    }

    #[inline(never)]
    fn ascend_rows(&mut self) {
        let sampled = self.last_sample();
        let drawn = sampled.as_deref().or(self.draw.as_deref().map(|draw| &draw.records[..]));
        vectorized(
            #[inline(always)]
            || self.dual.ascend(&mut self.y, self.eta_y, &self.k, drawn),
        );
    }

    /// Leaves the work done so far out of the counts.
    pub(crate) fn reset_counts(&mut self) {
        self.gradients = 0;
        self.guard.iter_mut().for_each(|guard| guard.ledger.samples = 0);
    }

    /// The gradients so far, each weighted by the records that it covered.
    pub(crate) fn samples(&self) -> u64 {
        if let Some(guard) = &self.guard {
            return guard.ledger.samples;
        }
        let each = self.draw.as_ref().map_or(self.objective.records().max(1), |draw| draw.size);
        self.gradients.saturating_mul(each as u64)
    }
}
