//! Problems on generated records, whose excess population risk has a closed form.

use super::median::Distances;
use super::signs::{Bias, Signs};
use super::{Bound, Convex, Domain, Mean, Scored};
use crate::data::MAX_FEATURES;
use crate::input::form::{Count, Number};
use crate::input::{InputError, Keys};
use crate::math::Vector;
use crate::problem::survey::Work;
use crate::problem::{Context, Objective, Problem, ProblemKind};

const MAX_RECORDS: usize = 1 << 30;
/// How far a lasso record's label is from the best prediction.
const LABEL_NOISE: f64 = 0.5;

/// The keys of a generated problem, of the family that `FAMILY` numbers.
#[derive(Debug, Clone, Copy)]
pub struct Generated<const FAMILY: usize>(Instance);

/// `−⟨s, x⟩`, for signs s of mean `γ e₁`.
pub type Linear = Generated<0>;
/// `(⟨a, x⟩ − y)²/2`, for fair signs a and `y = ⟨a, x*⟩ ± 1/2`; x* is `1/k` on k coordinates.
pub type Lasso = Generated<1>;
/// `w‖x − s‖₁` with `w = d^(−1/Q)`, for `s_j = ±d^(−1/P)` of relative mean γ.
pub type Median = Generated<2>;

#[derive(Debug, Clone, Copy)]
enum Family {
    Linear { gamma: f64 },
    Lasso { sparsity: usize },
    Median { gamma: f64 },
}

#[derive(Debug, Clone, Copy)]
struct Instance {
    family: Family,
    dim: usize,
    records: usize,
    domain: Domain,
    seed: u64,
    agents: usize,
}

impl<const FAMILY: usize> ProblemKind for Generated<FAMILY> {
    fn name() -> &'static str {
        ["linear", "lasso", "median"][FAMILY]
    }

    fn about() -> &'static str {
        [
            "A linear loss on generated signs: find the one coordinate that leans",
            "Sparse least squares on generated records; smooth",
            "The coordinate-wise median of generated records; not smooth",
        ][FAMILY]
    }

    fn read(keys: &mut Keys<'_>) -> Self {
        let dim = keys.required("dim", "The length of x", Count(1, MAX_FEATURES));
        let records = keys.required("records", "The records of each agent", Count(1, MAX_RECORDS));
        let about = "The mean of a leaning sign; the smaller, the harder to detect";
        let mut gamma = || keys.required("gamma", about, Number::Between(0.0, 1.0));
        let family = match FAMILY {
            0 => Family::Linear { gamma: gamma() },
            1 => {
                let about = "The non-zero entries of the solution";
                Family::Lasso { sparsity: keys.required("sparsity", about, Count(1, MAX_FEATURES)) }
            }
            _ => Family::Median { gamma: gamma() },
        };
        if matches!(family, Family::Lasso { sparsity } if sparsity > dim) {
            keys.refuse("sparsity", format!("cannot be more than `dim`, which is {dim}"));
        }
        let domain = Domain::read(keys);
        let least = match family {
            Family::Linear { .. } => 0.0,
            Family::Lasso { sparsity } => (sparsity as f64).powf(-domain.ball.inverse_dual()),
            Family::Median { .. } => 1.0,
        };
        if domain.ball.radius < least {
            keys.refuse("radius", format!("must be at least {least}, to hold the solution"));
        }
        Self(Instance { family, dim, records, domain, seed: 0, agents: 0 })
    }

    fn build(&self, context: &Context<'_>) -> Result<Box<dyn Problem>, InputError> {
        Ok(Box::new(Instance { seed: context.seed, agents: context.agents, ..self.0 }))
    }
}

impl Instance {
    /// `d^(1/Q)`, the dual norm of a row of signs.
    fn row_norm(&self) -> f64 {
        (self.dim as f64).powf(self.domain.ball.inverse_dual())
    }

    /// The median's w and a.
    fn weight_and_size(&self) -> (f64, f64) {
        (1.0 / self.row_norm(), (self.dim as f64).powf(-1.0 / self.domain.ball.norm))
    }
}

impl Problem for Instance {
    fn dim(&self) -> usize {
        self.dim
    }

    fn objective(&self, agent: usize) -> Box<dyn Objective> {
        let signs = |bias, support| Signs::new(self.seed, agent, self.dim, bias, support);
        let records = self.records;
        match self.family {
            Family::Linear { gamma } => {
                let losses = Scored(signs(Bias::First(gamma), 0), |_, score: f64| (-score, -1.0));
                Box::new(Mean { losses, records })
            }
            Family::Lasso { sparsity } => {
                let signs = signs(Bias::None, sparsity);
                let loss = move |record, score: f64| {
                    let residual = score - LABEL_NOISE * signs.coin(record);
                    (0.5 * residual * residual, residual)
                };
                Box::new(Mean { losses: Scored(signs, loss), records })
            }
            Family::Median { gamma } => {
                let (weight, size) = self.weight_and_size();
                let losses = Distances { signs: signs(Bias::All(gamma), 0), weight, size };
                Box::new(Mean { losses, records })
            }
        }
    }

    /// A position and two slopes for each record, while a gradient is taken.
    fn bytes(&self, _: usize, _: Option<usize>) -> Option<u64> {
        Some(24 * self.records as u64)
    }

    fn columns(&self) -> Vec<&'static str> {
        vec!["excess_risk"]
    }

    fn measure(&self, x_mean: &Vector) -> Vec<f64> {
        let x = x_mean.entries::<f64>();
        vec![match self.family {
            Family::Linear { gamma } => gamma * (self.domain.ball.radius - x[0]),
            Family::Lasso { sparsity } => {
                let best = |at| if at < sparsity { 1.0 / sparsity as f64 } else { 0.0 };
                x.iter().enumerate().map(|(at, x)| 0.5 * (x - best(at)).powi(2)).sum()
            }
            Family::Median { gamma } => {
                let (w, a) = self.weight_and_size();
                w * x.iter().map(|x| x.abs().max(a) - a + gamma * (a - x.clamp(-a, a))).sum::<f64>()
            }
        }]
    }

    /// `excess_risk` says more than a gradient on the records would, and at no cost.
    fn measures_phi(&self) -> bool {
        false
    }

    /// A row takes a value. The median's costs as much as a gradient, and the others' less.
    fn row_cost(&self, batch: Option<usize>) -> f64 {
        let per_word = if matches!(self.family, Family::Median { .. }) { 25.0 } else { 10.0 };
        let per_record = 4.0 + per_word * self.dim.div_ceil(64) as f64;
        let gradients = |records: usize| {
            self.agents as f64 * (per_record * records as f64 + 10.0 * self.dim as f64)
        };
        Work { row: gradients(self.records), round: gradients(batch.unwrap_or(self.records)) }
            .row_cost(self.agents, self.dim)
    }

    fn records(&self, _: usize) -> Option<usize> {
        Some(self.records)
    }

    fn convex(&self) -> Option<Convex> {
        let row = self.row_norm();
        let (lipschitz, smoothness) = match self.family {
            Family::Linear { .. } => (row, Some(0.0)),
            Family::Lasso { .. } => {
                (row * (row * self.domain.ball.radius + 1.0 + LABEL_NOISE), Some(1.0))
            }
            Family::Median { .. } => (1.0, None),
        };
        let mut convex = self.domain.or(Bound::Public(lipschitz), smoothness.map(Bound::Public));
        convex.needs_ball |= matches!(self.family, Family::Linear { .. });
        Some(convex)
    }
}
