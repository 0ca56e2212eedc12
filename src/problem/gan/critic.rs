//! One agent's function: its discriminator against the shared generator.

use rand::RngExt;

use super::samples::Samples;
use crate::math::random::stream;
use crate::math::{Set, Vector};
use crate::nn::{Gradients, Network, Scratch};
use crate::problem::objective::ascend_within;
use crate::problem::{DualSpace, Objective, Query, Wanted};

/// About the curvature that a network's loss has in its parameters, on features of size 1.
const TYPICAL_CURVATURE: f64 = 2.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Phi {
    /// `φ = ln`, and D is the sigmoid of the network's score.
    Log,
    /// `φ(t) = t`, and D is the score itself.
    Identity,
}

impl Phi {
    /// `φ(D)` of a real sample or `φ(1 − D)` of a generated one, and its slope in the score.
    fn term(self, score: f64, is_real: bool) -> (f64, f64) {
        let sign = if is_real { 1.0 } else { -1.0 };
        let margin = sign * score;
        match self {
            Self::Log => {
                (margin.min(0.0) - (-margin.abs()).exp().ln_1p(), sign / (1.0 + margin.exp()))
            }
            Self::Identity => (margin + if is_real { 0.0 } else { 1.0 }, sign),
        }
    }
}

#[derive(Clone)]
pub(super) struct Critic {
    pub generator: Network,
    pub discriminator: Network,
    /// The features that the discriminator sees.
    pub seen: Vec<usize>,
    /// The real samples, with only those features.
    pub real: Samples,
    pub noise: Samples,
    pub phi: Phi,
    pub ridge: f64,
    pub set: Set,
    pub seed: u64,
    pub agent: usize,
    pub solve_steps: usize,
    /// The same function on the real samples that are measured, unless all are.
    pub sample: Option<Box<Self>>,
}

impl Critic {
    fn is_linear(&self) -> bool {
        self.discriminator.parameters() == self.seen.len() + 1
    }

    /// Whether `f_i` is `aᵀy − ridge·‖y‖²/2` and a constant.
    fn is_quadratic(&self) -> bool {
        self.is_linear() && self.phi == Phi::Identity
    }

    /// `f_i` on these samples, and the gradients that there is room for.
    fn evaluate(
        &self,
        (x, y): (&Vector, &Vector),
        (real, noise): (&Samples, &Samples),
        h: Option<&mut Vector>,
        mut k: Option<&mut Vector>,
    ) -> f64 {
        let scratch = &mut Scratch::acquire();
        // The discriminator takes the real samples and then the generated ones, as one batch.
        let mut shown = real.clone();
        self.generator.forward(scratch, x.entries(), noise.rows(), |_, features| {
            shown.values.extend(self.seen.iter().map(|&feature| features[feature]));
        });
        let mut slopes = Samples { values: vec![0.0; shown.values.len()], ..shown };
        let gradients = Gradients {
            parameters: k.as_deref_mut().map(Vector::entries_mut),
            inputs: h.is_some().then_some(&mut slopes.values[..]),
            clip: None,
        };
        let mut value = -self.ridge * y.norm_sq() / 2.0;
        let judge = |row: usize, score: &[f32], slope: &mut [f32]| {
            let is_real = row < real.len();
            let count = if is_real { real.len() } else { noise.len() } as f64;
            let term = self.phi.term(score[0].into(), is_real);
            value += term.0 / count;
            slope[0] = (term.1 / count) as f32;
        };
        self.discriminator.backward(scratch, y.entries(), shown.rows(), gradients, judge);
        k.into_iter().for_each(|k| k.add([(-self.ridge, y)]));
        if let Some(h) = h {
            let gradients = Gradients { parameters: Some(h.entries_mut()), ..Gradients::default() };
            self.generator.backward(
                scratch,
                x.entries(),
                noise.rows(),
                gradients,
                |row, _, into| {
                    for (&feature, &slope) in self.seen.iter().zip(slopes.row(real.len() + row)) {
                        into[feature] = slope;
                    }
                },
            );
        }
        value
    }
}

impl Objective for Critic {
    fn dual(&self) -> DualSpace {
        DualSpace::new(self.discriminator.parameters(), self.set)
    }

    fn value(&self, x: &Vector, y: &Vector) -> f64 {
        self.evaluate((x, y), (&self.real, &self.noise), None, None)
    }

    /// A mini-batch has as many noise vectors as real samples.
    fn gradient(&self, query: Query<'_>, h: &mut Vector, k: &mut Vector) {
        let drawn = query.draw.map(|draw| {
            let noise =
                (0..draw.size).map(|_| draw.stream.random_range(0..self.noise.len() as u32));
            let noise = self.noise.select(noise.map(|row| row as usize));
            (self.real.select(draw.records.iter().map(|&record| record as usize)), noise)
        });
        let samples = drawn.as_ref().map_or((&self.real, &self.noise), |both| (&both.0, &both.1));
        let (h, k) =
            ((query.wanted != Wanted::Y).then_some(h), (query.wanted != Wanted::X).then_some(k));
        self.evaluate((query.x, query.y), samples, h, k);
    }

    /// A small ridge alone would call for steps far too long for the network.
    fn concavity(&self, _: Option<usize>) -> f64 {
        self.ridge + if self.is_quadratic() { 0.0 } else { TYPICAL_CURVATURE }
    }

    fn records(&self) -> usize {
        self.real.len()
    }

    fn start(&self, x: &mut Vector) {
        self.generator.initialize(&mut stream(self.seed, "generator start", 0), x.entries_mut());
    }

    /// With hidden layers, zero weights would get no gradient.
    fn start_dual(&self, y: &mut Vector) {
        if !self.is_linear() {
            let mut stream = stream(self.seed, "discriminator start", self.agent);
            self.discriminator.initialize(&mut stream, y.entries_mut());
            self.set.project(y);
        }
    }

    fn sample(&self, y: &Vector) -> Option<(&dyn Objective, Vector)> {
        Some((self.sample.as_deref()?, y.clone()))
    }

    fn maximize(&self, x: &Vector, y: &mut Vector) -> bool {
        if !self.is_quadratic() {
            let eta = 0.5 / self.concavity(None);
            return ascend_within(self.solve_steps, self, x, y, (eta, self.ridge));
        }
        // `ŷ = Proj(a/ridge)`, and a is the gradient at 0.
        self.evaluate((x, &y.zeros_like()), (&self.real, &self.noise), None, Some(y));
        y.scale(1.0 / self.ridge);
        self.set.project(y);
        true
    }
}
