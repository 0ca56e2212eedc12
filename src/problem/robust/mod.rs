//! The Wasserstein-robust classifier:
//! `f_i = (1/m_i) Σ_j [ℓ(x; y_ij, label_ij) − γ‖y_ij − ξ_ij‖²]` over the agent's records ξ.
//!
//! y is kept as the offset `δ = y − ξ`, so small perturbations keep their digits and every bound
//! is a set around 0.

mod adversary;
mod batch;
mod built;
mod examples;
mod linear;
mod link;
mod neural;
mod products;
mod shard;
mod sheet;
mod trial;

use std::sync::Arc;

use super::dual::read_bound;
use super::regularizer::Regularizer;
use super::survey::{Survey, read_size};
use super::{Context, MAX_WIDTH, Problem, ProblemKind, Wanted};
use crate::input::form::{Choice, Count, List, Number};
use crate::input::{InputError, Keys, memory};
use crate::math::{Precision, Set, Vector};
use crate::nn::Convolution;
use batch::Batch;
use built::Built;
use examples::Examples;
use linear::Linear;
use link::Link;
use neural::Neural;
use trial::{Attack, TestSet};

/// How a network is measured by default.
const SURVEY: Survey = Survey { records: 256, solve_steps: 16 };
const TEST_RECORDS: usize = 2000;

/// A classifier with parameters x and a loss ℓ.
trait Model: Send + Sync {
    fn parameters(&self) -> usize;

    fn precision(&self) -> Precision;

    /// Writes the starting parameters over zeros.
    fn start(&self, _x: &mut Vector) {}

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

    /// Clears `is_right` for each draw that it misclassifies.
    fn strike_errors(&self, x: &Vector, batch: &Batch<'_>, is_right: &mut [bool]);

    /// Itself, if it is linear, for the quicker way to its maximizers.
    fn as_linear(&self) -> Option<&Linear> {
        None
    }

    /// The largest curvature of ℓ in its input, where known. `f_i` is concave in y if it is below 2γ.
    fn input_curvature(&self, _x: &Vector) -> Option<f64> {
        None
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Family {
    Linear(Link),
    Mlp,
    Cnn,
}

/// The keys of `kind = "robust"`.
#[derive(Debug, Clone)]
pub struct Robust {
    family: Family,
    hidden: Vec<usize>,
    convolutions: Vec<Convolution>,
    gamma: f64,
    set: Set,
    regularizer: Option<Regularizer>,
    attack: Option<Attack>,
    /// `None` for linear models, which are measured in full.
    survey: Option<Survey>,
    test_records: usize,
}

impl ProblemKind for Robust {
    fn name() -> &'static str {
        "robust"
    }

    fn about() -> &'static str {
        "A classifier trained against an adversary who pays to move each record"
    }

    fn read(keys: &mut Keys<'_>) -> Self {
        const MODELS: Choice<Family> = Choice(&[
            ("logistic", Family::Linear(Link::Logistic)),
            ("softmax", Family::Linear(Link::Softmax)),
            ("mlp", Family::Mlp),
            ("cnn", Family::Cnn),
        ]);
        let family = keys.required("model", "The classifier", MODELS);
        let unused = (family != Family::Mlp).then_some("is for the model \"mlp\"");
        let about = "MLP: the width of each hidden layer";
        let hidden = keys.or_unless(unused, "hidden", about, List(Count(1, MAX_WIDTH)), vec![64]);
        let unused = (family != Family::Cnn).then_some("is for the model \"cnn\"");
        let convolutions = neural::read_convolutions(keys, unused);
        let about = "γ, the price of moving a record, per squared distance";
        let gamma = keys.required("gamma", about, Number::Positive);
        let set = read_bound(keys, "A bound on each record's perturbation");
        let attack = Attack::read(keys);
        let unused =
            (!matches!(family, Family::Linear(_))).then_some("is for \"logistic\" and \"softmax\"");
        let regularizer = Regularizer::read(keys, unused);
        let unused = matches!(family, Family::Linear(_))
            .then_some("is for \"mlp\" and \"cnn\"; linear models are measured in full");
        let survey = Survey::read(keys, unused, SURVEY);
        let survey = unused.is_none().then_some(survey);
        let about = "The test records that accuracies rest on";
        let test_records = read_size(keys, unused, ("measure_test_records", about), TEST_RECORDS);
        Self { family, hidden, convolutions, gamma, set, regularizer, attack, survey, test_records }
    }

    fn uses_data(&self) -> bool {
        true
    }

    fn build(&self, context: &Context<'_>) -> Result<Box<dyn Problem>, InputError> {
        let shards = context.records()?;
        let model: Arc<dyn Model> = match self.family {
            Family::Linear(link) => {
                Arc::new(Linear::new(link, shards.features(), shards.classes())?)
            }
            Family::Mlp => Arc::new(Neural::mlp(&self.hidden, shards, context.seed)?),
            Family::Cnn => Arc::new(Neural::cnn(&self.convolutions, shards, context.seed)?),
        };
        if self.attack.is_some() && shards.test().is_none() {
            let reason = "needs test records; set `data.test_fraction` or `data.test_file`";
            return Err(InputError::key("problem.attack", reason));
        }
        let (width, precision) = (shards.features(), model.precision());
        let count = shards.test().map_or(0, |test| test.len().min(self.test_records));
        memory::check("the test data", count as u64 * Examples::row_bytes(width, precision))?;
        let test = shards.test().map(|test| TestSet::new(test, count, width, precision));
        let (keys, agents) = (self.clone(), context.agents);
        Ok(Box::new(Built { keys, model, agents, shards: shards.clone(), test }))
    }
}
