//! One agent's function.

use std::sync::Arc;

use super::Model;
use super::adversary::Adversary;
use super::batch::Batch;
use super::examples::Examples;
use crate::math::{Set, Vector};
use crate::problem::objective::{ascend_to_maximum, ascend_within};
use crate::problem::survey::spaced;
use crate::problem::{Appraisal, Clipped, DualSpace, Objective, Query, Sample, Wanted};

pub(super) struct Shard {
    pub model: Arc<dyn Model>,
    pub gamma: f64,
    pub set: Set,
    pub examples: Examples,
    /// For a network, the most steps of an inner maximization.
    pub solve_steps: Option<usize>,
    /// The same function on the evenly spaced records that are measured, unless all are.
    pub sample: Option<Box<Self>>,
}

impl Shard {
    /// The quick way to the maximizer, for a linear model and no box.
    fn adversary(&self) -> Option<Adversary<'_>> {
        let radius = match self.set {
            Set::Free => None,
            Set::Ball(radius) => Some(radius),
            Set::Box(_) | Set::Simplex => return None,
        };
        let (model, examples) = (self.model.as_linear()?, &self.examples);
        Some(Adversary { model, examples, gamma: self.gamma, radius })
    }
}

impl Objective for Shard {
    fn dual(&self) -> DualSpace {
        DualSpace { width: self.examples.width(), set: self.set, rows: Some(self.records()) }
    }

    fn value(&self, x: &Vector, y: &Vector) -> f64 {
        let loss = self.model.loss(x, &Batch::perturbed(&self.examples, y, self.gamma, None));
        loss - self.gamma * y.norm_sq() / self.records() as f64
    }

    fn gradient(&self, query: Query<'_>, h: &mut Vector, k: &mut Vector) {
        let drawn = query.draw.as_deref().map(|draw| &draw.records[..]);
        let batch = Batch::perturbed(&self.examples, query.y, self.gamma, drawn);
        self.model.gradient(query.x, &batch, query.wanted, h, k);
    }

    /// The penalty's curvature, with the factor of the mean.
    fn concavity(&self, batch: Option<usize>) -> f64 {
        2.0 * self.gamma / batch.unwrap_or(usize::MAX).min(self.records()) as f64
    }

    fn records(&self) -> usize {
        self.examples.len()
    }

    fn as_clipped(&self) -> Option<&dyn Clipped> {
        Some(self)
    }

    fn start(&self, x: &mut Vector) {
        self.model.start(x);
    }

    fn origin(&self) -> Option<&Vector> {
        Some(self.examples.features())
    }

    fn sample(&self, y: &Vector) -> Option<(&dyn Objective, Vector)> {
        let sample = self.sample.as_deref()?;
        let lanes = y.precision().lanes(self.examples.width());
        let mut rows = sample.examples.features().zeros_like();
        let records = spaced(sample.records(), self.records());
        for (row, record) in rows.lanes_mut().chunks_exact_mut(lanes).zip(records) {
            row.copy_from_slice(&y.lanes()[record * lanes..][..lanes]);
        }
        Some((sample, rows))
    }

    /// A step of `1/μ` is `δ = Proj(∇ℓ(ξ + δ)/2γ)`, which never lowers `f_i` where ℓ is convex.
    fn maximize(&self, x: &Vector, y: &mut Vector) -> bool {
        let mu = self.concavity(None);
        if let Some(steps) = self.solve_steps {
            return ascend_within(steps, self, x, y, (1.0 / mu, mu));
        }
        match self.adversary() {
            Some(adversary) => adversary.maximize(x, y),
            None => ascend_to_maximum(self, x, y, 1.0 / mu),
        }
    }

    fn appraise(&self, x: &Vector, y: &Vector, h: &mut Vector) -> Option<Appraisal> {
        Some(self.adversary()?.appraise(x, y, h))
    }
}

impl Clipped for Shard {
    fn clipped(&self, x: &Vector, y: &Vector, sample: Sample<'_>, h: &mut Vector, k: &mut Vector) {
        if sample.records.is_empty() {
            *h = h.zeros_like();
            return;
        }
        let batch = Batch::perturbed(&self.examples, y, self.gamma, Some(sample.records));
        self.model.gradient(x, &batch.bounded(sample), Wanted::Both, h, k);
    }
}
