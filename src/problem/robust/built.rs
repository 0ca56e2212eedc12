//! A robust classifier on its data: the agents' functions, the measures and the picture.

use std::sync::Arc;

use super::examples::Examples;
use super::linear::Linear;
use super::link::Link;
use super::shard::Shard;
use super::trial::TestSet;
use super::{Family, Model, Robust};
use crate::data::{Records, Shards};
use crate::math::{Precision, Set, Vector};
use crate::problem::regularizer::regularized;
use crate::problem::survey::{CALL_COST, Work, portion, spaced};
use crate::problem::{Objective, Picture, Problem};

pub(super) struct Built {
    pub keys: Robust,
    pub model: Arc<dyn Model>,
    pub agents: usize,
    pub shards: Shards,
    pub test: Option<TestSet>,
}

impl Built {
    fn examples(
        &self,
        records: &Records,
        chosen: impl ExactSizeIterator<Item = usize>,
    ) -> Examples {
        Examples::new(records, chosen, self.shards.features(), self.precision())
    }

    /// An agent's function on `count` of its records.
    fn shard(&self, agent: usize, count: usize) -> Shard {
        let records = self.shards.agent(agent);
        Shard {
            model: self.model.clone(),
            gamma: self.keys.gamma,
            set: self.keys.set,
            examples: self.examples(records, spaced(count, records.len())),
            solve_steps: self.keys.survey.map(|survey| survey.solve_steps),
            sample: None,
        }
    }

    /// An agent's records, and how many of them are measured.
    fn counts(&self, agent: usize) -> (usize, usize) {
        let records = self.shards.agent(agent).len();
        (records, self.keys.survey.map_or(records, |survey| survey.share(records, self.agents)))
    }

    fn sum(&self, term: impl Fn((usize, usize)) -> usize) -> usize {
        (0..self.agents).map(|agent| term(self.counts(agent))).sum()
    }

    fn linear_work(&self, linear: &Linear, batch: Option<usize>, attack_steps: usize) -> Work {
        // The steps that an inner maximization typically takes.
        const STEPS: f64 = 16.0;
        let (width, scores) =
            (Precision::Double.padded(linear.features) as f64, linear.outputs as f64);
        // For one record: a pass over its rows, one of the three products, and its residuals.
        let (pass, product, link) = (0.2 * width, 0.05 * width * scores, 2.0 + 2.5 * scores);
        let gradient = 3.0 * (pass + product) + link;
        let solved = match self.keys.set {
            Set::Free => 4.0 * (pass + product) + STEPS * (link + 0.05 * scores * scores),
            Set::Ball(_) => 4.0 * (pass + product) + STEPS * (2.0 * link + 0.05 * scores * scores),
            Set::Box(_) | Set::Simplex => STEPS * (gradient + 4.0 * pass),
        };
        let tested = (pass + product + link) + attack_steps as f64 * (gradient + 8.0 * pass);
        let test = self.test.as_ref().map_or(0, |test| test.len);
        Work {
            row: self.sum(|(records, _)| records) as f64 * (solved + 40.0) + test as f64 * tested,
            round: self.sum(|(records, _)| batch.unwrap_or(records)) as f64 * gradient,
        }
    }

    /// One row of `rows`, plus `base` if there is one.
    fn image(&self, rows: &Vector, row: usize, base: &[f32]) -> Vec<f32> {
        let width = self.shards.features();
        let values = rows.values().skip(row * self.precision().padded(width)).take(width);
        values.enumerate().map(|(at, value)| value as f32 + base.get(at).unwrap_or(&0.0)).collect()
    }
}

impl Problem for Built {
    fn dim(&self) -> usize {
        self.model.parameters()
    }

    fn objective(&self, agent: usize) -> Box<dyn Objective> {
        let (records, measured) = self.counts(agent);
        let sample = (measured < records).then(|| Box::new(self.shard(agent, measured)));
        let has_biases = self.keys.family == Family::Linear(Link::Softmax);
        let weights = self.dim() - if has_biases { self.shards.classes() } else { 0 };
        regularized(Shard { sample, ..self.shard(agent, records) }, self.keys.regularizer, weights)
    }

    fn precision(&self) -> Precision {
        self.model.precision()
    }

    fn bytes(&self, agent: usize, batch: Option<usize>) -> Option<u64> {
        let (records, measured) = self.counts(agent);
        let sample = if measured < records { measured } else { 0 };
        let rows = 2 * records + batch.unwrap_or(records) + sample;
        Some(rows as u64 * Examples::row_bytes(self.shards.features(), self.precision()))
    }

    fn records(&self, agent: usize) -> Option<usize> {
        Some(self.counts(agent).0)
    }

    fn perturbs_records(&self) -> bool {
        true
    }

    fn columns(&self) -> Vec<&'static str> {
        let attacked = self.keys.attack.map(|_| "attacked_accuracy");
        self.test.iter().map(|_| "test_accuracy").chain(attacked).collect()
    }

    fn measure(&self, x_mean: &Vector) -> Vec<f64> {
        (self.test.iter())
            .flat_map(|test| test.accuracies(&*self.model, x_mean, self.keys.attack))
            .collect()
    }

    fn measures_phi(&self) -> bool {
        self.keys.survey.is_none_or(|survey| survey.solve_steps > 0)
    }

    fn measured_on(&self) -> Option<String> {
        self.keys.survey?;
        let training = portion(self.sum(|of| of.1), self.sum(|of| of.0), "training");
        let test = self.test.as_ref().zip(self.shards.test());
        let test = test.map(|(test, all)| format!(" and {}", portion(test.len, all.len(), "test")));
        Some(training + &test.unwrap_or_default())
    }

    fn row_cost(&self, batch: Option<usize>) -> f64 {
        let attack_steps = self.keys.attack.map_or(0, |attack| attack.steps);
        if let Some(linear) = self.model.as_linear() {
            return self.linear_work(linear, batch, attack_steps).row_cost(self.agents, self.dim());
        }
        let survey = self.keys.survey.expect("a network is surveyed");
        let thirds = 1 + 3 * attack_steps;
        let test = self.test.as_ref().map_or(0, |test| test.len * thirds / 3);
        let round = self.sum(|(records, _)| batch.unwrap_or(records) + CALL_COST);
        (self.sum(|(_, measured)| survey.cost(measured)) + test) as f64 / round as f64
    }

    fn caveat(&self, x_mean: &Vector) -> Option<String> {
        let needed = self.model.input_curvature(x_mean)? / 2.0;
        (needed >= self.keys.gamma).then(|| {
            format!(
                "the model has left the range where gamma = {} makes the adversary's problem concave (it now \
                 needs gamma above {needed:.3}), so phi, grad_phi_sq and dual_error may rest on a local maximum",
                self.keys.gamma
            )
        })
    }

    fn picture(&self, x_mean: &Vector, y: &dyn Fn(usize) -> Vector) -> Option<Picture> {
        let image_shape = Some(Picture::showable(self.shards.image_shape())?);
        let mut caption =
            "The training record that the adversary moved most, at each of a few agents."
                .to_string();
        let most_moved = |agent: usize| {
            let y = y(agent);
            let norms = y.norms_sq(self.shards.features()).enumerate();
            let record = norms.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |most| most.0);
            let example = self.examples(self.shards.agent(agent), record..record + 1);
            let clean = self.image(example.features(), 0, &[]);
            (clean.clone(), self.image(&y, record, &clean))
        };
        let (clean, moved) = spaced(Picture::IMAGES, self.agents).map(most_moved).unzip();
        let mut groups = vec![("Training".into(), clean), ("Perturbed".into(), moved)];
        if let Some((attack, test)) = self.keys.attack.zip(self.shards.test()) {
            let examples = self.examples(test, spaced(Picture::IMAGES, test.len()));
            let offsets = attack.run(&*self.model, x_mean, &examples, &mut [true; Picture::IMAGES]);
            let attacked = |row| {
                let clean = self.image(examples.features(), row, &[]);
                (clean.clone(), self.image(&offsets, row, &clean))
            };
            let (clean, moved) = (0..examples.len()).map(attacked).unzip();
            groups.extend([("Test".into(), clean), ("Attacked".into(), moved)]);
            caption += &format!(" Below, test records under the attack of size {}.", attack.radius);
        }
        Some(Picture { caption, image_shape, groups })
    }
}
