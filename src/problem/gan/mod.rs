//! The distributed GAN. x is one generator G, and `y_i` is agent i's own discriminator `D_i`:
//! `f_i = E_real φ(D_i(u)) + E_z φ(1 − D_i(G(z))) − ridge·‖y_i‖²/2`.
//!
//! The ridge term is not the paper's; it supplies the strong concavity. `E_z` is the mean over a
//! fixed set of noise vectors for each agent, so that exact gradients exist.

mod built;
mod critic;
mod distance;
mod samples;

use super::dual::read_bound;
use super::survey::Survey;
use super::{Context, MAX_WIDTH, Problem, ProblemKind};
use crate::input::form::{Choice, Count, List, Number};
use crate::input::{InputError, Keys};
use crate::math::Set;
use built::Built;
use critic::Phi;
use samples::Mixture;

const MAX_SAMPLES: usize = 10_000_000;
const MAX_DEPTH: usize = 32;
const SURVEY: Survey = Survey { records: 4096, solve_steps: 0 };

/// The keys of `kind = "gan"`.
#[derive(Debug, Clone)]
pub struct Gan {
    /// `None` takes the real samples from `[data]`.
    mixture: Option<Mixture>,
    latent: usize,
    noise_samples: usize,
    /// The generator's hidden widths.
    generator: Vec<usize>,
    /// The discriminators' widths, repeated over the agents.
    widths: Vec<usize>,
    depth: usize,
    /// How many features each discriminator sees, repeated over the agents.
    visible: Option<Vec<usize>>,
    phi: Phi,
    ridge: f64,
    set: Set,
    /// `None` where every `ŷ_i` has a closed form, and all is measured in full.
    survey: Option<Survey>,
}

impl ProblemKind for Gan {
    fn name() -> &'static str {
        "gan"
    }

    fn about() -> &'static str {
        "One shared generator against a discriminator for each agent"
    }

    fn read(keys: &mut Keys<'_>) -> Self {
        const PHIS: Choice<Phi> = Choice(&[("log", Phi::Log), ("identity", Phi::Identity)]);
        let (width, widths) = (Count(1, MAX_WIDTH), List(Count(0, MAX_WIDTH)));
        let mixture = Mixture::read(keys);
        let latent = keys.or("latent", "The length of the generator's noise z", width, 4);
        let about = "The noise vectors that each agent takes the mean over";
        let noise_samples = keys.or("noise_samples", about, Count(2, MAX_SAMPLES), 256);
        let about = "The widths of the generator's hidden layers; 0 makes it linear";
        let generator = keys.or("generator", about, widths, vec![32]);
        let generator = if generator == [0] { Vec::new() } else { generator };
        let about =
            "A discriminator's width, or a list repeated over the agents; 0 makes it linear";
        let widths = keys.or("discriminator", about, widths, vec![32]);
        let is_linear = widths.iter().all(|&width| width == 0);
        let unused = is_linear.then_some("has no effect on linear discriminators");
        let about = "A discriminator's hidden layers";
        let depth = keys.or_unless(unused, "depth", about, Count(1, MAX_DEPTH), 1);
        let about = "How many features a discriminator sees, or a list repeated over the agents";
        let visible = keys.optional("visible", about, List(width));
        let about = "φ: log for the classical GAN, identity for the Wasserstein GAN";
        let phi = keys.or("phi", about, PHIS, Phi::Log);
        let about = "The weight of the penalty on each discriminator's parameters";
        let ridge = keys.or("ridge", about, Number::Positive, 0.01);
        let set = read_bound(keys, "A bound on each discriminator's parameters");
        let unused = (is_linear && phi == Phi::Identity)
            .then_some("has no effect here: the best discriminators have a closed form");
        let default = Survey { solve_steps: if is_linear { 100 } else { 0 }, ..SURVEY };
        let survey = Survey::read(keys, unused, default);
        let survey = unused.is_none().then_some(survey);
        Self {
            mixture,
            latent,
            noise_samples,
            generator,
            widths,
            depth,
            visible,
            phi,
            ridge,
            set,
            survey,
        }
    }

    fn uses_data(&self) -> bool {
        self.mixture.is_none()
    }

    fn build(&self, context: &Context<'_>) -> Result<Box<dyn Problem>, InputError> {
        Ok(Box::new(Built::new(self, context)?))
    }
}
