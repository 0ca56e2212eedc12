//! Real samples and the generator's noise.

use std::f64::consts::{PI, TAU};

use rand::RngExt;
use rand_distr::StandardNormal;

use super::MAX_SAMPLES;
use crate::data::Shards;
use crate::input::Keys;
use crate::input::form::{Choice, Count, Number};
use crate::math::random::{Stream, stream};
use crate::nn::Rows;
use crate::problem::MAX_WIDTH;
use crate::problem::survey::spaced;

/// Samples of one width, one after another.
#[derive(Debug, Clone)]
pub(super) struct Samples {
    pub values: Vec<f32>,
    pub width: usize,
}

impl Samples {
    /// Standard normal vectors, shifted so that their mean is 0.
    pub(super) fn noise(count: usize, width: usize, mut stream: Stream) -> Self {
        let mut values: Vec<f32> =
            (0..count * width).map(|_| stream.sample(StandardNormal)).collect();
        for column in 0..width {
            let sum: f64 = values[column..].iter().step_by(width).map(|&z| f64::from(z)).sum();
            let mean = (sum / count as f64) as f32;
            values[column..].iter_mut().step_by(width).for_each(|z| *z -= mean);
        }
        Self { values, width }
    }

    pub(super) fn len(&self) -> usize {
        self.values.len() / self.width
    }

    pub(super) fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.width..][..self.width]
    }

    pub(super) fn rows(&self) -> Rows<'_> {
        Rows { values: &self.values, count: self.len(), stride: self.width }
    }

    pub(super) fn select(&self, rows: impl Iterator<Item = usize>) -> Self {
        Self { values: rows.flat_map(|row| self.row(row)).copied().collect(), width: self.width }
    }
}

/// Normal clusters of equal weight, whose centres lie around a loop.
#[derive(Debug, Clone, Copy)]
pub(super) struct Mixture {
    dim: usize,
    modes: usize,
    spread: f64,
    records: usize,
}

impl Mixture {
    /// `None` if the real samples come from `[data]`.
    pub(super) fn read(keys: &mut Keys<'_>) -> Option<Self> {
        const SOURCES: Choice<bool> = Choice(&[("mixture", true), ("data", false)]);
        let is_used = keys.or("source", "Where the real samples come from", SOURCES, true);
        let unused = (!is_used).then_some("is for the source \"mixture\"");
        let mut count =
            |key, about, most, default| keys.or_unless(unused, key, about, Count(1, most), default);
        let dim = count("dim", "The features of a sample", MAX_WIDTH, 2);
        let modes = count("modes", "The clusters of the mixture", MAX_SAMPLES, 4);
        let records = count("records", "The real samples of each agent", MAX_SAMPLES, 256);
        let about = "The standard deviation of each feature within a cluster";
        let spread = keys.or_unless(unused, "spread", about, Number::Between(0.0, 1e6), 0.1);
        is_used.then_some(Self { dim, modes, spread, records })
    }

    /// Feature j of cluster k has the mean `1 + cos(2πk/modes − πj/dim)`: in the plane, a circle.
    fn draw(self, count: usize, mut stream: Stream) -> Vec<f32> {
        let mut values = Vec::with_capacity(count * self.dim);
        for _ in 0..count {
            let angle = TAU * stream.random_range(0..self.modes) as f64 / self.modes as f64;
            values.extend((0..self.dim).map(|feature| {
                let centre = 1.0 + (angle - PI * feature as f64 / self.dim as f64).cos();
                (centre + self.spread * stream.sample::<f64, _>(StandardNormal)) as f32
            }));
        }
        values
    }
}

/// Where each agent's real samples come from.
pub(super) enum Reals {
    Mixture(Mixture, u64),
    Data(Shards),
}

impl Reals {
    pub(super) fn features(&self) -> usize {
        match self {
            Self::Mixture(mixture, _) => mixture.dim,
            Self::Data(shards) => shards.features(),
        }
    }

    pub(super) fn count(&self, agent: usize) -> usize {
        match self {
            Self::Mixture(mixture, _) => mixture.records,
            Self::Data(shards) => shards.agent(agent).len(),
        }
    }

    /// `count` of an agent's samples, or all if it has fewer.
    pub(super) fn take(&self, agent: usize, count: usize) -> Samples {
        let (count, width) = (count.min(self.count(agent)), self.features());
        let values = match self {
            Self::Mixture(mixture, seed) => mixture.draw(count, stream(*seed, "mixture", agent)),
            Self::Data(shards) => {
                let (records, mut row) = (shards.agent(agent), vec![0.0; width]);
                let mut values = Vec::with_capacity(count * width);
                for record in spaced(count, records.len()) {
                    records.write_features(record, &mut row);
                    values.extend(row.iter().map(|&value| value as f32));
                }
                values
            }
        };
        Samples { values, width }
    }
}
