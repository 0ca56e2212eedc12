//! `f_i = xᵀA_i x/2 + xᵀB_i y − μ_i‖y‖²/2 + a_iᵀx + c_iᵀy`, generated or from a file.

mod file;
mod generate;
mod minimum;
mod packed;
mod saddle;
mod terms;

use std::path::PathBuf;
use std::sync::OnceLock;

use super::shared::Isotropic;
use super::survey::QUICK_ROW;
use super::{Constants, Context, Objective, Problem, ProblemKind, SharedY};
use crate::input::form::{Choice, Count, File, Flag, List, Number};
use crate::input::{InputError, Keys};
use crate::math::Set;
use generate::Recipe;
use saddle::Extras;
use terms::Instance;

/// The largest length of x or y. An agent's matrices then take about 1.2 GB.
const MAX_DIM: usize = 10_000;

/// A row of measures costs about this many rounds: four gradients, two more passes over the agents,
/// and the wave that it cuts short.
const ROW_COST: f64 = 14.0;

/// The keys of `kind = "quadratic"`.
#[derive(Debug, Clone)]
pub struct Quadratic {
    file: Option<PathBuf>,
    recipe: Recipe,
    /// Repeated over the agents.
    sets: Vec<Set>,
    noise: f64,
    shared_y: bool,
}

impl ProblemKind for Quadratic {
    fn name() -> &'static str {
        "quadratic"
    }

    fn about() -> &'static str {
        "A quadratic saddle function for each agent, generated or from an NPZ file"
    }

    fn read(keys: &mut Keys<'_>) -> Self {
        let file =
            keys.optional("file", "An NPZ file with A, a, mu, B_i, c_i and optionally x0", File);
        let unused =
            file.is_some().then_some("is for generated instances, and this one comes from `file`");
        let dim = keys.or_unless(unused, "dim", "The length of x", Count(1, MAX_DIM), 8);
        let about = "The length of y, or a list repeated over the agents; 0 for plain minimization";
        let dual_dims =
            keys.or_unless(unused, "dual_dim", about, List(Count(0, MAX_DIM)), vec![dim]);
        let about = "How far the agents' functions differ; 0 makes them equal";
        let heterogeneity =
            keys.or_unless(unused, "heterogeneity", about, Number::Between(0.0, 1e6), 1.0);
        let kappa =
            keys.optional("kappa", "L/μ, reached by choosing μ", Number::Between(1.1, 1e12));
        if let (Some(_), Some(reason)) = (kappa, unused) {
            keys.refuse("kappa", reason);
        }
        const SETS: Choice<Set> = Choice(&[
            ("ball", Set::Ball(1.0)),
            ("box", Set::Box(1.0)),
            ("simplex", Set::Simplex),
            ("none", Set::Free),
        ]);
        let about = "The set of y, or a list repeated over the agents";
        let sets = keys.or("dual_set", about, List(SETS), vec![Set::Ball(1.0)]);
        let radius = keys.or("radius", "The radius of a ball or box", Number::Positive, 1.0);
        let sets = sets.into_iter().map(|set| set.with_radius(radius)).collect();
        let about = "σ: one sample's whole gradient is off by σ² in mean square";
        let noise = keys.or("noise", about, Number::AtLeast(0.0), 1.0);
        let about = "The agents must agree on one y, as they do on x";
        let shared_y = keys.or("shared_y", about, Flag, false);
        Self {
            file,
            recipe: Recipe { dim, dual_dims, heterogeneity, kappa },
            sets,
            noise,
            shared_y,
        }
    }

    fn least_bytes(&self, agents: usize) -> u64 {
        if self.file.is_some() { 0 } else { self.recipe.bytes(agents) }
    }

    fn build(&self, context: &Context<'_>) -> Result<Box<dyn Problem>, InputError> {
        let instance: Box<dyn Instance> = match &self.file {
            Some(path) => Box::new(file::read(path, context.agents)?),
            None => Box::new(self.recipe.generate(context.agents, context.seed)),
        };
        Ok(Box::new(Built {
            shared_y: self.shared_y.then(|| self.share(&*instance)).transpose()?,
            instance,
            sets: self.sets.clone(),
            noise: self.noise,
            constants: OnceLock::new(),
        }))
    }
}

impl Quadratic {
    /// The one y of agents whose sizes and sets of y are equal.
    fn share(&self, instance: &dyn Instance) -> Result<Isotropic, InputError> {
        let (agents, width) = (0..instance.agents(), instance.dual_dim(0));
        if let Some(agent) = agents.clone().find(|&agent| instance.dual_dim(agent) != width) {
            let (key, other) =
                (if self.file.is_some() { "file" } else { "dual_dim" }, instance.dual_dim(agent));
            let reason = format!(
                "gives y {width} entries at agent 0 and {other} at agent {agent}, but `shared_y` needs one length"
            );
            return Err(InputError::key(format!("problem.{key}"), reason));
        }
        if self.sets.iter().any(|&set| set != self.sets[0]) {
            return Err(InputError::key("problem.dual_set", "must be one set under `shared_y`"));
        }
        let largest_mu = agents.map(|agent| instance.mu(agent)).fold(0.0, f64::max);
        Ok(Isotropic { width, largest_mu })
    }
}

struct Built {
    shared_y: Option<Isotropic>,
    instance: Box<dyn Instance>,
    sets: Vec<Set>,
    noise: f64,
    constants: OnceLock<Constants>,
}

impl Problem for Built {
    fn dim(&self) -> usize {
        self.instance.dim()
    }

    fn objective(&self, agent: usize) -> Box<dyn Objective> {
        let terms = self.instance.terms(agent);
        let set = self.sets[agent % self.sets.len()];
        let start = self.instance.start(agent).map(|x| x.to_vec().into());
        saddle::new(&terms, Extras { set, noise: self.noise, start })
    }

    fn shared_y(&self) -> Option<&dyn SharedY> {
        self.shared_y.as_ref().map(|y| y as _)
    }

    fn bytes(&self, agent: usize, _: Option<usize>) -> Option<u64> {
        Some(packed::bytes(self.dim(), self.instance.dual_dim(agent)))
    }

    fn row_cost(&self, _: Option<usize>) -> f64 {
        let nanoseconds = 400.0 + 0.1 * self.bytes(0, None).unwrap_or(0) as f64;
        if self.instance.agents() as f64 * nanoseconds < QUICK_ROW { 0.0 } else { ROW_COST }
    }

    fn phi_min(&self) -> Option<f64> {
        self.shared_y.is_none().then(|| minimum::lower_bound(self))?
    }

    fn constants(&self) -> Option<Constants> {
        Some(*self.constants.get_or_init(|| terms::constants(&*self.instance)))
    }
}
