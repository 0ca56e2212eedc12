//! The sampled Gaussian mechanism:
//! `(Σ g·min(1, C/‖g‖₂) + zC·N(0, I)) / b` over a Poisson sample of expected size b.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};

use super::secret::Purpose;
use super::{AccountError, Budget, Releases, Secret};
use crate::math::{Real, Vector, with_real};

/// One agent's noisy gradients.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Gaussian {
    /// The records that it samples from.
    pub records: usize,
    /// b, the expected size of a sample.
    pub batch: usize,
    /// C, the largest ℓ2 norm of one record's gradient; infinite without privacy.
    pub clip: f64,
    /// z, the noise in units of C; 0 without privacy.
    pub multiplier: f64,
}

impl Gaussian {
    /// The mechanism whose `steps` releases spend `budget`. With none it only samples.
    pub fn calibrate(
        budget: Option<Budget>,
        (batch, records): (usize, usize),
        steps: u64,
        clip: f64,
    ) -> Result<Self, AccountError> {
        let plain =
            Self { records, batch: batch.min(records), clip: f64::INFINITY, multiplier: 0.0 };
        let Some(Budget { epsilon, delta }) = budget else { return Ok(plain) };
        let multiplier = remembered_noise(Releases { rate: plain.rate(), steps, delta }, epsilon)?;
        Ok(Self { clip, multiplier, ..plain })
    }

    /// The chance that a record is in a sample.
    pub fn rate(&self) -> f64 {
        self.batch as f64 / self.records as f64
    }

    /// The standard deviation of each coordinate's noise.
    pub fn deviation(&self) -> f64 {
        if self.multiplier == 0.0 { 0.0 } else { self.multiplier * self.clip / self.batch as f64 }
    }

    /// Makes one release into `out`. `mean` gets the sampled positions, and overwrites its vector
    /// with the sum of their clipped gradients divided by b. Returns the size of the sample.
    pub fn release(
        &self,
        secret: &mut Secret,
        out: &mut Vector,
        mean: impl FnOnce(Vec<u32>, &mut Vector),
    ) -> usize {
        secret.spend();
        let sample = self.last_sample(secret);
        let size = sample.len();
        mean(sample, out);
        if self.multiplier > 0.0 {
            let (mut stream, deviation) = (secret.stream(Purpose::Noise), self.deviation());
            with_real!(out.precision(), T => for entry in out.entries_mut::<T>() {
                let (signal, noise): (f64, f64) = (Into::into(*entry), stream.sample(StandardNormal));
                *entry = T::nearest(signal + deviation * noise);
            });
        }
        size
    }

    /// The positions that the latest release sampled, ascending. The gaps between them are geometric.
    pub fn last_sample(&self, secret: &Secret) -> Vec<u32> {
        if self.batch == self.records {
            return (0..self.records as u32).collect();
        }
        let mut stream = secret.stream(Purpose::Sampling);
        let mean_gap = -1.0 / (-self.rate()).ln_1p();
        let (mut sample, mut next) = (Vec::with_capacity(self.batch + self.batch / 4), 0usize);
        loop {
            next = next.saturating_add((mean_gap * stream.sample::<f64, _>(Exp1)) as usize);
            if next >= self.records {
                return sample;
            }
            sample.push(next as u32);
            next += 1;
        }
    }
}

/// [`Releases::noise`], found once for each question, since the runs of a sweep mostly share theirs.
fn remembered_noise(releases: Releases, epsilon: f64) -> Result<f64, AccountError> {
    static KNOWN: Mutex<BTreeMap<[u64; 4], f64>> = Mutex::new(BTreeMap::new());
    let Releases { rate, steps, delta } = releases;
    let key = [epsilon.to_bits(), delta.to_bits(), rate.to_bits(), steps];
    if let Some(&known) = KNOWN.lock().get(&key) {
        return Ok(known);
    }
    let noise = releases.noise(epsilon)?;
    KNOWN.lock().insert(key, noise);
    Ok(noise)
}
