//! Empirical risk minimization of a linear model, with no bias, on the user's records.

use std::sync::Arc;

use super::scored::Rows;
use super::{Bound, Convex, Domain, Mean, Scored, Sparse};
use crate::data::Records;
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
        let agents = (0..context.agents).map(|agent| shards.agent(agent));
        Sparse::check_memory(shards, context.agents)?;
        let table = |records| Table::new(records, self.loss);
        let agents: Vec<_> = agents.map(table).collect();
        Ok(Box::new(Built {
            convex: self.constants(&agents),
            loss: self.loss,
            regularizer: self.regularizer,
            dim: shards.features(),
            agents,
            test: shards.test().map(table),
        }))
    }
}

impl Erm {
    fn constants(&self, agents: &[Table]) -> Convex {
        let ball = self.domain.ball;
        let (mut lipschitz, mut entry) = (1e-12f64, 0.0f64);
        for Table { rows, targets } in agents {
            for (record, target) in (0..).zip(targets.iter()) {
                let values = rows.row(record).1;
                let size = norm(values, 1.0 / ball.inverse_dual());
                let slope = if self.loss == Loss::Squared {
                    ball.radius * size + target.abs()
                } else {
                    1.0
                };
                lipschitz = lipschitz.max(slope * size);
                entry = entry.max(norm(values, f64::INFINITY));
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
#[derive(Clone)]
struct Table {
    rows: Arc<Sparse>,
    targets: Arc<[f64]>,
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
    dim: usize,
    convex: Convex,
    agents: Vec<Table>,
    test: Option<Table>,
}

impl Problem for Built {
    fn dim(&self) -> usize {
        self.dim
    }

    fn objective(&self, agent: usize) -> Box<dyn Objective> {
        let (Table { rows, targets }, loss) = (self.agents[agent].clone(), self.loss);
        let records = targets.len();
        let losses = Scored(rows, move |record, score| loss.at(score, targets[record as usize]));
        regularized(Mean { losses, records }, self.regularizer, self.dim)
    }

    fn bytes(&self, agent: usize, _: Option<usize>) -> Option<u64> {
        let Table { rows, targets } = &self.agents[agent];
        Some(rows.bytes() + 32 * targets.len() as u64)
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
        Some(self.agents[agent].targets.len())
    }

    fn convex(&self) -> Option<Convex> {
        // The methods that ask for this see only the records' losses.
        self.regularizer.is_none().then_some(self.convex)
    }
}
