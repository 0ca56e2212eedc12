//! A GAN with its networks and samples: the agents' functions, the distance and the picture.

use super::Gan;
use super::critic::Critic;
use super::distance::Reference;
use super::samples::{Reals, Samples};
use crate::input::{InputError, memory};
use crate::math::random::stream;
use crate::math::{Precision, Vector};
use crate::nn::{Network, Scratch};
use crate::problem::survey::{CALL_COST, Work, portion, spaced};
use crate::problem::{Context, Objective, Picture, Problem};

/// About how many real and generated samples the distance compares.
const COMPARED: usize = 512;
/// The real and the generated points in a picture.
const POINTS: usize = 256;

pub(super) struct Built {
    keys: Gan,
    reals: Reals,
    agents: usize,
    seed: u64,
    generator: Network,
    /// What the distance compares: real samples from all over the network, and noise that no
    /// agent trains on.
    pooled: Reference,
    noise: Samples,
}

impl Built {
    pub(super) fn new(keys: &Gan, context: &Context<'_>) -> Result<Self, InputError> {
        let &Context { agents, seed, shards, .. } = context;
        let reals = (keys.mixture.map(|mixture| Reals::Mixture(mixture, seed)))
            .or(shards.cloned().map(Reals::Data))
            .ok_or_else(|| InputError::key("data", "is needed by this problem"))?;
        let width = reals.features();
        if let Some(count) = keys.visible.iter().flatten().find(|&&count| count > width) {
            let reason = format!("has {count}, but a sample has only {width} features");
            return Err(InputError::key("problem.visible", reason));
        }
        let generator = Network::mlp(keys.latent, &keys.generator, width).map_err(|cause| {
            InputError::key("problem.generator", format!("will not do: {cause}"))
        })?;
        memory::check("the samples to compare", (16 * COMPARED * (width + keys.latent)) as u64)?;
        let pooled = spaced(COMPARED, agents)
            .flat_map(|agent| reals.take(agent, COMPARED.div_ceil(agents)).values);
        let pooled = Reference::new(Samples { values: pooled.collect(), width });
        let noise = Samples::noise(COMPARED, keys.latent, stream(seed, "compared noise", 0));
        let built = Self { keys: keys.clone(), reals, agents, seed, generator, pooled, noise };
        (0..agents).try_for_each(|agent| built.discriminator(agent).map(drop))?;
        Ok(built)
    }

    fn visible(&self, agent: usize) -> usize {
        let visible = self.keys.visible.as_ref();
        visible.map_or(self.reals.features(), |counts| counts[agent % counts.len()])
    }

    /// Consecutive features, around the end; the agents' first ones are spread over all.
    fn seen(&self, agent: usize) -> Vec<usize> {
        let features = self.reals.features();
        let first = agent * features / self.agents.min(features);
        let mut seen: Vec<_> = (0..self.visible(agent)).map(|at| (first + at) % features).collect();
        seen.sort_unstable();
        seen
    }

    fn discriminator(&self, agent: usize) -> Result<Network, InputError> {
        let width = self.keys.widths[agent % self.keys.widths.len()];
        let hidden = vec![width; if width == 0 { 0 } else { self.keys.depth }];
        Network::mlp(self.visible(agent), &hidden, 1).map_err(|cause| {
            InputError::key("problem.discriminator", format!("will not do: {cause}"))
        })
    }

    /// How many of an agent's real samples are measured.
    fn measured(&self, agent: usize) -> usize {
        let count = self.reals.count(agent);
        self.keys.survey.map_or(count, |survey| survey.share(count, self.agents))
    }

    fn sum(&self, term: impl Fn(usize) -> usize) -> usize {
        (0..self.agents).map(term).sum()
    }

    fn generate(&self, x: &Vector) -> Samples {
        let mut values = Vec::new();
        let keep = |_, features: &[f32]| values.extend(features);
        self.generator.forward(&mut Scratch::acquire(), x.entries(), self.noise.rows(), keep);
        Samples { values, width: self.reals.features() }
    }
}

impl Problem for Built {
    fn dim(&self) -> usize {
        self.generator.parameters()
    }

    fn objective(&self, agent: usize) -> Box<dyn Objective> {
        let Gan { noise_samples, latent, phi, ridge, set, survey, .. } = self.keys;
        let (all, seen) = (self.reals.take(agent, usize::MAX), self.seen(agent));
        let values = all.values.chunks(all.width).flat_map(|row| seen.iter().map(|&at| row[at]));
        let mut critic = Critic {
            generator: self.generator.clone(),
            discriminator: self.discriminator(agent).expect("checked when it was built"),
            real: Samples { values: values.collect(), width: seen.len() },
            seen,
            noise: Samples::noise(noise_samples, latent, stream(self.seed, "noise", agent)),
            phi,
            ridge,
            set,
            seed: self.seed,
            agent,
            solve_steps: survey.map_or(0, |survey| survey.solve_steps),
            sample: None,
        };
        if self.measured(agent) < all.len() {
            let real = critic.real.select(spaced(self.measured(agent), all.len()));
            critic.sample = Some(Box::new(Critic { real, ..critic.clone() }));
        }
        Box::new(critic)
    }

    fn precision(&self) -> Precision {
        Precision::Single
    }

    fn bytes(&self, agent: usize, batch: Option<usize>) -> Option<u64> {
        let (records, noise) = (self.reals.count(agent), self.keys.noise_samples);
        let (width, latent) = (self.visible(agent), self.keys.latent);
        let kept =
            records * self.reals.features() + self.measured(agent) * width + 2 * noise * latent;
        // A gradient holds its samples and their slopes, and a mini-batch its draws too.
        let passing =
            batch.map_or(2 * (records + noise) * width, |size| size * (5 * width + latent));
        Some(4 * (kept + passing + 2 * self.discriminator(agent).ok()?.parameters()) as u64)
    }

    fn columns(&self) -> Vec<&'static str> {
        vec!["energy_distance"]
    }

    fn measure(&self, x_mean: &Vector) -> Vec<f64> {
        vec![self.pooled.energy_distance(&self.generate(x_mean))]
    }

    fn measures_phi(&self) -> bool {
        self.keys.survey.is_none_or(|survey| survey.solve_steps > 0)
    }

    fn measured_on(&self) -> Option<String> {
        let all = self.sum(|agent| self.reals.count(agent));
        Some(format!(
            "{}; the distance on {} real and {COMPARED} generated samples",
            portion(self.sum(|agent| self.measured(agent)), all, "training"),
            self.pooled.samples.len()
        ))
    }

    fn row_cost(&self, batch: Option<usize>) -> f64 {
        let noise = self.keys.noise_samples;
        let row = self.sum(|agent| {
            let samples = self.measured(agent) + noise;
            self.keys.survey.map_or(3 * samples, |survey| survey.cost(samples))
        });
        let samples = |agent| batch.map_or(self.reals.count(agent) + noise, |size| 2 * size);
        let round = self.sum(|agent| samples(agent) + CALL_COST);
        // In nanoseconds: one sample's gradient through both networks, and one pair's distance.
        let judges = self.sum(|agent| self.discriminator(agent).map_or(0, |it| it.parameters()));
        let gradient =
            100.0 + 0.07 * (self.dim() as f64 / 2.0 + judges as f64 / self.agents as f64);
        let pair = 0.7 + 0.15 * self.reals.features() as f64;
        let pairs = COMPARED * (COMPARED + self.pooled.samples.len());
        let row = (row + COMPARED / 3) as f64 * gradient + pairs as f64 * pair;
        Work { row, round: round as f64 * gradient }.row_cost(self.agents, self.dim())
    }

    fn caveat(&self, _: &Vector) -> Option<String> {
        let mut is_seen = vec![false; self.reals.features()];
        (0..self.agents).flat_map(|agent| self.seen(agent)).for_each(|at| is_seen[at] = true);
        let unseen = is_seen.iter().position(|is_seen| !is_seen)? + 1;
        Some(format!(
            "no discriminator sees feature {unseen}, so it is not learnt; raise `visible`"
        ))
    }

    fn picture(&self, x_mean: &Vector, _: &dyn Fn(usize) -> Vector) -> Option<Picture> {
        let image_shape = match &self.reals {
            Reals::Data(shards) => Picture::showable(shards.image_shape()),
            Reals::Mixture(..) => None,
        };
        let (count, width, caption) = match image_shape {
            Some(_) => (Picture::IMAGES, self.pooled.samples.width, "Real and generated samples."),
            None if self.pooled.samples.width == 1 => return None,
            None => (POINTS, 2, "The first two features of real and generated samples."),
        };
        let group = |label: &str, samples: &Samples| {
            let rows = spaced(count, samples.len()).map(|row| samples.row(row)[..width].to_vec());
            (label.to_string(), rows.collect())
        };
        let groups =
            vec![group("Real", &self.pooled.samples), group("Generated", &self.generate(x_mean))];
        Some(Picture { caption: caption.into(), image_shape, groups })
    }
}
