//! `f_i = xᵀA_i x/2 + xᵀB_i y − μ_i‖y‖²/2 + a_iᵀx + c_iᵀy`, generated or from a file.

mod file;
mod generate;
mod minimum;
mod packed;
mod terms;

use std::path::PathBuf;
use std::sync::OnceLock;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::shared::Isotropic;
use super::{Constants, Context, Draw, DualSpace, Objective, Problem, ProblemKind, Query, SharedY};
use crate::input::form::{Choice, Count, File, Flag, List, Number};
use crate::input::{InputError, Keys};
use crate::math::{Set, Vector};
use generate::Recipe;
use packed::Packed;
use terms::Instance;

/// The largest length of x or y. An agent's matrices then take about 1.2 GB.
const MAX_DIM: usize = 10_000;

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
            None => Box::new(self.recipe.generate(context.agents, context.seed)?),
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
        Box::new(Saddle { packed: Packed::new(&terms), set, noise: self.noise, start })
    }

    fn shared_y(&self) -> Option<&dyn SharedY> {
        self.shared_y.as_ref().map(|y| y as _)
    }

    fn bytes(&self, agent: usize, _: Option<usize>) -> Option<u64> {
        Some(Packed::bytes(self.dim(), self.instance.dual_dim(agent)))
    }

    fn phi_min(&self) -> Option<f64> {
        self.shared_y.is_none().then(|| minimum::lower_bound(self))?
    }

    fn constants(&self) -> Option<Constants> {
        Some(*self.constants.get_or_init(|| terms::constants(&*self.instance)))
    }
}

/// One agent's function.
struct Saddle {
    packed: Packed,
    set: Set,
    noise: f64,
    start: Option<Box<[f64]>>,
}

impl Saddle {
    /// Both exact gradients, in new vectors.
    fn gradients(&self, x: &Vector, y: &Vector) -> (Vector, Vector) {
        let (mut h, mut k) = (x.zeros_like(), y.zeros_like());
        self.packed.gradient(x, y, &mut h, &mut k);
        (h, k)
    }
}

impl Objective for Saddle {
    fn dual(&self) -> DualSpace {
        DualSpace::new(self.packed.linear_terms().1.len(), self.set)
    }

    /// For a quadratic, `f(z) = zᵀ(∇f(z) + ∇f(0))/2`.
    fn value(&self, x: &Vector, y: &Vector) -> f64 {
        let half = |z: &Vector, gradient: &Vector, linear: &[f64]| {
            let slopes = gradient.entries::<f64>().iter().zip(linear);
            (z.entries::<f64>().iter().zip(slopes))
                .map(|(z, (here, zero))| z * (here + zero))
                .sum::<f64>()
                / 2.0
        };
        let ((h, k), (a, c)) = (self.gradients(x, y), self.packed.linear_terms());
        half(x, &h, a) + half(y, &k, c)
    }

    fn gradient(&self, query: Query<'_>, h: &mut Vector, k: &mut Vector) {
        self.packed.gradient(query.x, query.y, h, k);
        if let Some(draw) = query.draw {
            add_noise(h, k, self.noise, draw);
        }
    }

    fn concavity(&self, _: Option<usize>) -> f64 {
        self.packed.mu()
    }

    fn start(&self, x: &mut Vector) {
        if let Some(start) = &self.start {
            x.entries_mut().copy_from_slice(start);
        }
    }

    /// `ŷ = Proj((Bᵀx + c)/μ)`, and `Bᵀx + c` is the gradient at y = 0.
    fn maximize(&self, x: &Vector, y: &mut Vector) -> bool {
        y.entries_mut().fill(0.0f64);
        y.set([(1.0 / self.packed.mu(), &self.gradients(x, y).1)]);
        self.set.project(y);
        true
    }
}

/// Adds to `(h, k)` a normal vector whose mean squared length is `σ²/batch`.
#[inline(never)]
fn add_noise(h: &mut Vector, k: &mut Vector, sigma: f64, draw: &mut Draw) {
    let scale = sigma / (draw.size as f64 * (h.len() + k.len()) as f64).sqrt();
    for entry in h.entries_mut::<f64>().iter_mut().chain(k.entries_mut()) {
        *entry += scale * draw.stream.sample::<f64, _>(StandardNormal);
    }
}
