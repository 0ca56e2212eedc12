//! Random instances. Each coefficient is a common part plus `heterogeneity` times the agent's own.

use faer::{Col, Mat, Scale};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::packed;
use super::terms::{self, Instance, Terms};
use crate::math::random::{Stream, stream};
use crate::math::tree_sum;

/// The keys of a generated instance.
#[derive(Debug, Clone)]
pub(super) struct Recipe {
    pub dim: usize,
    /// Repeated over the agents.
    pub dual_dims: Vec<usize>,
    pub heterogeneity: f64,
    pub kappa: Option<f64>,
}

pub(super) struct Generated {
    recipe: Recipe,
    agents: usize,
    seed: u64,
    mu: f64,
    /// The mean `A` less the mean of the agents' own parts, so that those cancel over the network.
    curvature: Mat<f64>,
    /// `B`, `a` and `c` side by side as `[a B; 0 cᵀ]`, standard normal and as wide as any agent needs.
    rest: Mat<f64>,
    /// With `kappa`, the direction in which the mean `A` is flattest. Its curvature falls with μ and
    /// no `B` reaches it, so Φ gets harder as κ grows. A small μ alone would not do that.
    flat: Option<Col<f64>>,
}

fn normal(rows: usize, columns: usize, stream: &mut Stream) -> Mat<f64> {
    Mat::from_fn(rows, columns, |_, _| stream.sample(StandardNormal))
}

impl Recipe {
    pub(super) fn bytes(&self, agents: usize) -> u64 {
        (0..agents).map(|agent| packed::bytes(self.dim, self.dual_dim(agent))).sum()
    }

    pub(super) fn generate(&self, agents: usize, seed: u64) -> Generated {
        let (dim, widest) = (self.dim, self.dual_dims.iter().copied().max().unwrap_or(0));

        // Eigenvalues spread evenly over [0.5, 1], in a random basis.
        let mut common = stream(seed, "quadratic common", 0);
        let basis = normal(dim, dim, &mut common).qr().compute_Q();
        let eigenvalue = |index: usize| 1.0 - 0.5 * index as f64 / (dim - 1).max(1) as f64;
        let mean = Mat::from_fn(dim, dim, |row, column| basis[(row, column)] * eigenvalue(column))
            * basis.transpose();
        let own_sum = tree_sum(
            agents,
            &|group| {
                let mut sum = Mat::zeros(dim, dim);
                group.for_each(|agent| self.add_own_curvature(seed, agent, &mut sum));
                sum
            },
            &|left, right| left + right,
        );
        let curvature =
            Scale(0.5) * (&mean + mean.transpose()) - Scale(1.0 / agents as f64) * own_sum;
        let rest = normal(dim + 1, widest + 1, &mut common);

        let flat = (self.kappa.is_some() && dim > 1).then(|| basis.col(dim - 1).to_owned());
        let mut instance =
            Generated { recipe: self.clone(), agents, seed, mu: 1.0, curvature, rest, flat };
        if let Some(kappa) = self.kappa {
            instance.choose_mu(kappa);
        }
        instance
    }

    fn dual_dim(&self, agent: usize) -> usize {
        self.dual_dims[agent % self.dual_dims.len()]
    }

    /// Adds a symmetric normal matrix with a norm near `heterogeneity/2`.
    fn add_own_curvature(&self, seed: u64, agent: usize, sum: &mut Mat<f64>) {
        let mut stream = stream(seed, "quadratic curvature", agent);
        let scale = self.heterogeneity / (4.0 * (self.dim as f64).sqrt());
        for column in 0..self.dim {
            for row in 0..=column {
                let entry = sum[(row, column)] + scale * stream.sample::<f64, _>(StandardNormal);
                (sum[(row, column)], sum[(column, row)]) = (entry, entry);
            }
        }
    }
}

impl Generated {
    /// Solves `L(μ) = κμ` by the secant method. The slope of L is within ±1 and κ is above 1, so
    /// there is one root.
    fn choose_mu(&mut self, kappa: f64) {
        let mut excess = |mu: f64| {
            self.mu = mu;
            terms::constants(self).smoothness - kappa * mu
        };
        let (mut before, mut excess_before) = (0.0, excess(0.0));
        let mut mu = excess_before / (kappa + 1.0);
        for _ in 0..50 {
            let excess_here = excess(mu);
            if excess_here.abs() <= 1e-13 * kappa * mu || excess_here == excess_before {
                break;
            }
            let next = mu - excess_here * (mu - before) / (excess_here - excess_before);
            (before, excess_before, mu) = (mu, excess_here, next);
        }
    }
}

impl Instance for Generated {
    fn agents(&self) -> usize {
        self.agents
    }

    fn dim(&self) -> usize {
        self.recipe.dim
    }

    fn dual_dim(&self, agent: usize) -> usize {
        self.recipe.dual_dim(agent)
    }

    fn mu(&self, _: usize) -> f64 {
        self.mu
    }

    fn terms(&self, agent: usize) -> Terms {
        let (dim, dual_dim, spread) = (self.dim(), self.dual_dim(agent), self.recipe.heterogeneity);
        let mut stream = stream(self.seed, "quadratic rest", agent);
        let mut entry = |row, column| {
            self.rest[(row, column)] + spread * stream.sample::<f64, _>(StandardNormal)
        };
        // A normal d×p matrix has a norm near √d + √p. B keeps its norm as the agents grow unlike.
        let (root_dim, root_dual_dim) = ((dim as f64).sqrt(), (dual_dim as f64).sqrt());
        let coupling_scale = 1.0 / ((root_dim + root_dual_dim) * (1.0 + spread * spread).sqrt());
        let mut terms = Terms {
            curvature: self.curvature.clone(),
            a: (0..dim).map(|row| entry(row, 0) / root_dim).collect(),
            coupling: Mat::from_fn(dim, dual_dim, |row, column| {
                entry(row, column + 1) * coupling_scale
            }),
            c: (0..dual_dim).map(|column| entry(dim, column + 1) / root_dual_dim).collect(),
            mu: self.mu,
        };
        self.recipe.add_own_curvature(self.seed, agent, &mut terms.curvature);
        if let Some(flat) = &self.flat {
            terms.curvature += Scale(0.5 * (self.mu.min(1.0) - 1.0)) * flat * flat.transpose();
            terms.coupling -= flat * (flat.transpose() * &terms.coupling);
        }
        terms
    }
}
