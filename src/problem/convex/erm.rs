//! Empirical risk minimization of a linear model, with no bias, on the user's records.

use std::sync::Arc;

use super::scored::Rows;
use super::{Bound, Convex, Domain, Mean, Scored, Sparse};
use crate::data::{Records, Shards};
use crate::input::form::Choice;
use crate::input::{InputError, Keys};
use crate::math::{Vector, norm};
use crate::problem::regularizer::{Regularizer, regularized};
use crate::problem::{Context, Objective, Problem, ProblemKind};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Loss {
    Logistic,
    Squared,
    Hinge,
    Absolute,
}

const LOSSES: Choice<Loss> = Choice(&[
    ("logistic", Loss::Logistic),
    ("squared", Loss::Squared),
    ("hinge", Loss::Hinge),
    ("absolute", Loss::Absolute),
]);

impl Loss {
    /// The loss of score z against target y, and its slope in z.
    #[inline(always)]
    fn at(self, z: f64, y: f64) -> (f64, f64) {
        match self {
            Self::Logistic => {
                let small = (-z.abs()).exp();
                let wrong = if y * z > 0.0 { small } else { 1.0 } / (1.0 + small);
                ((-y * z).max(0.0) + small.ln_1p(), -y * wrong)
            }
            Self::Squared => (0.5 * (z - y).powi(2), z - y),
            Self::Hinge if y * z < 1.0 => (1.0 - y * z, -y),
            Self::Hinge => (0.0, 0.0),
            Self::Absolute if z == y => (0.0, 0.0),
            Self::Absolute => ((z - y).abs(), (z - y).signum()),
        }
    }

    fn classifies(self) -> bool {
        matches!(self, Self::Logistic | Self::Hinge)
    }
}

/// The keys of `kind = "erm"`.
#[derive(Debug, Clone)]
pub struct Erm {
    loss: Loss,
    domain: Domain,
    regularizer: Option<Regularizer>,
}

impl ProblemKind for Erm {
    fn name() -> &'static str {
        "erm"
    }

    fn about() -> &'static str {
        "A linear model with a convex loss on your records; sparse ones stay sparse"
    }

    fn read(keys: &mut Keys<'_>) -> Self {
        let (loss, domain) =
            (keys.required("loss", "One record's loss", LOSSES), Domain::read(keys));
        let unused = domain.is_named.then_some("cannot be used with a ball's `norm` or `radius`");
        Self { loss, domain, regularizer: Regularizer::read(keys, unused) }
    }

    fn uses_data(&self) -> bool {
        true
    }

    fn regresses(&self) -> bool {
        !self.loss.classifies()
    }

    fn build(&self, context: &Context<'_>) -> Result<Box<dyn Problem>, InputError> {
        let shards =
            context.shards.ok_or_else(|| InputError::key("data", "is needed by this problem"))?;
        if self.loss.classifies() && shards.classes() != 2 {
            let (name, found) = (LOSSES.name(&self.loss), shards.classes());
            let reason = format!("is \"{name}\", for two labels, but the data has {found}");
            return Err(InputError::key("problem.loss", reason));
        }
        Sparse::check_test_memory(shards)?;
        Ok(Box::new(Built {
            convex: self.constants(shards, context.agents),
            loss: self.loss,
            regularizer: self.regularizer,
            agents: context.agents,
            shards: shards.clone(),
            test: shards.test().map(|test| Table::new(test, self.loss)),
        }))
    }
}

impl Erm {
    /// Reads every training record, and keeps none.
    fn constants(&self, shards: &Shards, agents: usize) -> Convex {
        let ball = self.domain.ball;
        let (mut lipschitz, mut entry) = (1e-12f64, 0.0f64);
        let (mut columns, mut values) = (Vec::new(), Vec::new());
        for records in (0..agents).map(|agent| shards.agent(agent)) {
            for record in 0..records.len() {
                records.write_non_zeros(record, &mut columns, &mut values);
                // Such a record counts as zeros.
                if values.iter().any(|value| !value.is_finite()) {
                    continue;
                }
                let size = norm(&values, 1.0 / ball.inverse_dual());
                let slope = if self.loss == Loss::Squared {
                    ball.radius * size + records.number(record).abs()
                } else {
                    1.0
                };
                lipschitz = lipschitz.max(slope * size);
                entry = entry.max(norm(&values, f64::INFINITY));
            }
        }
        let curvature = match self.loss {
            Loss::Logistic => Some(0.25),
            Loss::Squared => Some(1.0),
            Loss::Hinge | Loss::Absolute => None,
        };
        let smoothness = curvature.map(|curvature| Bound::FromRecords(curvature * entry * entry));
        self.domain.or(Bound::FromRecords(lipschitz), smoothness)
    }
}

/// Some records, and what each one's score should be.
struct Table {
    rows: Arc<Sparse>,
    targets: Vec<f64>,
}

impl Table {
    fn new(records: &Records, loss: Loss) -> Self {
        let target = |record| match loss.classifies() {
            true => 2.0 * records.class(record) as f64 - 1.0,
            false => records.number(record),
        };
        Self { rows: Sparse::of(records).into(), targets: (0..records.len()).map(target).collect() }
    }
}

struct Built {
    loss: Loss,
    regularizer: Option<Regularizer>,
    convex: Convex,
    agents: usize,
    shards: Shards,
    test: Option<Table>,
}

impl Problem for Built {
    fn dim(&self) -> usize {
        self.shards.features()
    }

    fn objective(&self, agent: usize) -> Box<dyn Objective> {
        let (Table { rows, targets }, loss) =
            (Table::new(self.shards.agent(agent), self.loss), self.loss);
        let records = targets.len();
        let losses = Scored(rows, move |record, score| loss.at(score, targets[record as usize]));
        regularized(Mean { losses, records }, self.regularizer, self.dim())
    }

    fn bytes(&self, agent: usize, _: Option<usize>) -> Option<u64> {
        let records = self.shards.agent(agent);
        Some(Sparse::bytes(records).saturating_add(32 * records.len() as u64))
    }

    /// A row takes a value and a gradient.
    fn row_cost(&self, batch: Option<usize>) -> f64 {
        Sparse::work((&self.shards, self.agents), batch, 2.3, 5.0).row_cost(self.agents, self.dim())
    }

    fn columns(&self) -> Vec<&'static str> {
        let name = if self.loss.classifies() { "test_accuracy" } else { "test_loss" };
        self.test.iter().map(|_| name).collect()
    }

    fn measure(&self, x_mean: &Vector) -> Vec<f64> {
        let mean = |Table { rows, targets }: &Table| {
            let all: Vec<_> = (0..targets.len() as u32).collect();
            let term = |(z, &y): (f64, &f64)| match self.loss.classifies() {
                true => f64::from((z > 0.0) == (y > 0.0)),
                false => self.loss.at(z, y).0,
            };
            let scores = rows.scores(x_mean.entries(), &all);
            scores.into_iter().zip(targets.iter()).map(term).sum::<f64>() / targets.len() as f64
        };
        self.test.iter().map(mean).collect()
    }

    fn records(&self, agent: usize) -> Option<usize> {
        Some(self.shards.agent(agent).len())
    }

    fn convex(&self) -> Option<Convex> {
        // The methods that ask for this see only the records' losses.
        self.regularizer.is_none().then_some(self.convex)
    }
}
