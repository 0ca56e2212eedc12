//! The Wasserstein-robust classifier:
//! `f_i = (1/m_i) Σ_j [ℓ(x; y_ij, label_ij) − γ‖y_ij − ξ_ij‖²]` over the agent's records ξ.
//!
//! y is kept as the offset `δ = y − ξ`, so small perturbations keep their digits and every bound
//! is a set around 0.

mod batch;
mod linear;
mod link;

use std::sync::Arc;

use super::objective::ascend_to_maximum;
use super::{Context, DualSpace, Objective, Problem, ProblemKind, Query, Wanted};
use crate::data::Shards;
use crate::input::form::{Choice, Number};
use crate::input::{InputError, Keys, memory};
use crate::math::{Precision, Set, Vector, tree_sum};
use batch::{Batch, Examples};
use linear::Linear;
use link::Link;

/// A classifier with parameters x and a loss ℓ.
trait Model: Send + Sync {
    fn parameters(&self) -> usize;

    fn precision(&self) -> Precision;

    /// The mean loss over the batch.
    fn loss(&self, x: &Vector, batch: &Batch<'_>) -> f64;

    /// The gradients of the batch's mean of `ℓ − γ‖δ‖²`: `h` in x, and `k` in δ with a row for each draw.
    fn gradient(
        &self,
        x: &Vector,
        batch: &Batch<'_>,
        wanted: Wanted,
        h: &mut Vector,
        k: &mut Vector,
    );

    /// How many of the batch it classifies correctly.
    fn correct(&self, x: &Vector, batch: &Batch<'_>) -> usize;

    /// A quicker way to the unbounded maximizer, if it has one; says whether that converged.
    fn maximize_freely(
        &self,
        x: &Vector,
        examples: &Examples,
        gamma: f64,
        offsets: &mut Vector,
    ) -> Option<bool>;

    /// The largest curvature of ℓ in its input, where known. `f_i` is concave in y if it is below 2γ.
    fn input_curvature(&self, x: &Vector) -> Option<f64>;
}

/// The keys of `kind = "robust"`.
#[derive(Debug, Clone)]
pub struct Robust {
    link: Link,
    gamma: f64,
    set: Set,
}

impl ProblemKind for Robust {
    fn name() -> &'static str {
        "robust"
    }

    fn about() -> &'static str {
        "A classifier trained against an adversary who pays to move each record"
    }

    fn read(keys: &mut Keys<'_>) -> Self {
        const MODELS: Choice<Link> =
            Choice(&[("logistic", Link::Logistic), ("softmax", Link::Softmax)]);
        const BOUNDS: Choice<Set> =
            Choice(&[("none", Set::Free), ("ball", Set::Ball(1.0)), ("box", Set::Box(1.0))]);
        let link = keys.required("model", "The classifier", MODELS);
        let about = "γ, the price of moving a record, per squared distance";
        let gamma = keys.required("gamma", about, Number::Positive);
        let set = keys.or("dual_set", "A bound on each record's perturbation", BOUNDS, Set::Free);
        let unused =
            (set == Set::Free).then_some("has no effect unless `dual_set` is \"ball\" or \"box\"");
        let radius =
            keys.or_unless(unused, "radius", "The radius of that bound", Number::Positive, 1.0);
        Self { link, gamma, set: set.with_radius(radius) }
    }

    fn uses_data(&self) -> bool {
        true
    }

    fn build(&self, context: &Context<'_>) -> Result<Box<dyn Problem>, InputError> {
        let shards =
            context.shards.ok_or_else(|| InputError::key("data", "is needed by this problem"))?;
        let model = Arc::new(Linear::new(self.link, shards.features(), shards.classes())?);
        let row_bytes = Examples::row_bytes(shards.features(), model.precision());
        memory::check(
            "the test data",
            shards.test().map_or(0, |test| test.len() as u64 * row_bytes),
        )?;
        let test =
            shards.test().map(|test| Examples::new(test, shards.features(), model.precision()));
        Ok(Box::new(Built {
            model,
            gamma: self.gamma,
            set: self.set,
            shards: shards.clone(),
            test,
        }))
    }
}

struct Built {
    model: Arc<dyn Model>,
    gamma: f64,
    set: Set,
    shards: Shards,
    test: Option<Examples>,
}

impl Problem for Built {
    fn dim(&self) -> usize {
        self.model.parameters()
    }

    fn objective(&self, agent: usize) -> Box<dyn Objective> {
        let examples =
            Examples::new(self.shards.agent(agent), self.shards.features(), self.precision());
        Box::new(Shard { model: self.model.clone(), gamma: self.gamma, set: self.set, examples })
    }

    fn precision(&self) -> Precision {
        self.model.precision()
    }

    fn bytes(&self, agent: usize, batch: Option<usize>) -> Option<u64> {
        let records = self.shards.agent(agent).len();
        let rows = 2 * records + batch.unwrap_or(records);
        Some(rows as u64 * Examples::row_bytes(self.shards.features(), self.precision()))
    }

    fn perturbs_records(&self) -> bool {
        true
    }

    fn columns(&self) -> Vec<&'static str> {
        self.test.iter().map(|_| "test_accuracy").collect()
    }

    fn measure(&self, x_mean: &Vector) -> Vec<f64> {
        const GROUP: usize = 512;
        let accuracy = |test: &Examples| {
            let correct = |groups: std::ops::Range<usize>| {
                let records = groups.start * GROUP..(groups.end * GROUP).min(test.len());
                self.model.correct(x_mean, &Batch::clean(test, records))
            };
            tree_sum(test.len().div_ceil(GROUP), &correct, &|left, right| left + right) as f64
                / test.len() as f64
        };
        self.test.iter().map(accuracy).collect()
    }

    fn caveat(&self, x_mean: &Vector) -> Option<String> {
        let needed = self.model.input_curvature(x_mean)? / 2.0;
        (needed >= self.gamma).then(|| {
            format!(
                "the model has left the range where gamma = {} makes the adversary's problem concave (it now \
                 needs gamma above {needed:.3}), so phi, grad_phi_sq and dual_error may rest on a local maximum",
                self.gamma
            )
        })
    }
}

/// One agent's function.
struct Shard {
    model: Arc<dyn Model>,
    gamma: f64,
    set: Set,
    examples: Examples,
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

    fn origin(&self) -> Option<&Vector> {
        Some(self.examples.features())
    }

    /// A step of `1/μ` is `δ = Proj(∇ℓ(ξ + δ)/2γ)`, which never lowers `f_i` where ℓ is convex.
    fn maximize(&self, x: &Vector, y: &mut Vector) -> bool {
        let quick = (self.set == Set::Free)
            .then(|| self.model.maximize_freely(x, &self.examples, self.gamma, y));
        quick.flatten().unwrap_or_else(|| ascend_to_maximum(self, x, y, 1.0 / self.concavity(None)))
    }
}
