//! Losses of a score `⟨a, x⟩`. A record's gradient is its row a times a slope, so it is bounded
//! without being formed.

use crate::problem::Losses;

/// The rows a of some records.
pub(crate) trait Rows: Send + Sync {
    /// The score of each of `records`.
    fn scores(&self, x: &[f64], records: &[u32]) -> Vec<f64>;

    /// `‖a‖₂`.
    fn norm(&self, record: u32) -> f64;

    /// Adds `slope·a` for each record, with each coordinate held within `±clamp`.
    fn add(&self, records: &[u32], slopes: Vec<f64>, clamp: f64, sum: &mut [f64]);
}

/// Rows, and a function from a record and its score to its loss and the slope of that loss.
pub(crate) struct Scored<R, F>(pub R, pub F);

impl<R: Rows, F: Fn(u32, f64) -> (f64, f64)> Scored<R, F> {
    fn slopes(&self, x: &[f64], records: &[u32]) -> Vec<f64> {
        let mut slopes = self.0.scores(x, records);
        slopes.iter_mut().zip(records).for_each(|(z, &record)| *z = self.1(record, *z).1);
        slopes
    }
}

/// Without a bound there is no privacy to keep, and a blow-up should show.
fn finite_or_zero(slope: f64, bound: f64) -> f64 {
    if slope.is_finite() || bound.is_infinite() { slope } else { 0.0 }
}

impl<R: Rows, F: Fn(u32, f64) -> (f64, f64) + Send + Sync> Losses for Scored<R, F> {
    fn value(&self, x: &[f64], records: &[u32]) -> f64 {
        self.0.scores(x, records).into_iter().zip(records).map(|(z, &at)| self.1(at, z).0).sum()
    }

    fn add_clipped(&self, x: &[f64], records: &[u32], clip: f64, sum: &mut [f64]) {
        let mut slopes = self.slopes(x, records);
        if clip.is_finite() {
            for (slope, &record) in slopes.iter_mut().zip(records) {
                let most = clip / self.0.norm(record);
                *slope = finite_or_zero(*slope, clip).clamp(-most, most);
            }
        }
        self.0.add(records, slopes, f64::INFINITY, sum);
    }

    fn add_clamped(
        &self,
        x: &[f64],
        less: Option<(f64, &[f64])>,
        records: &[u32],
        clamp: f64,
        sum: &mut [f64],
    ) {
        let mut slopes = self.slopes(x, records);
        if let Some((weight, earlier)) = less {
            let earlier = self.slopes(earlier, records);
            slopes.iter_mut().zip(earlier).for_each(|(slope, earlier)| *slope -= weight * earlier);
        }
        slopes.iter_mut().for_each(|slope| *slope = finite_or_zero(*slope, clamp));
        self.0.add(records, slopes, clamp, sum);
    }
}
