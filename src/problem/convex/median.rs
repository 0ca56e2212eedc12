//! The loss `w‖x − s‖₁` of records `s_j = ±a`. Each coordinate's term has one of two values, so
//! only the counts of signs are needed.

use super::scored::Rows;
use super::signs::Signs;
use crate::problem::Losses;

pub(super) struct Distances {
    pub signs: Signs,
    /// w.
    pub weight: f64,
    /// a.
    pub size: f64,
}

impl Distances {
    /// Adds `term(j, s_j)` to `sum[j]` for each record.
    fn add(&self, records: &[u32], sum: &mut [f64], term: impl Fn(usize, f64) -> f64) {
        let (mut leads, count) = (vec![0.0; sum.len()], records.len() as f64);
        self.signs.add(records, vec![1.0; records.len()], 1.0, &mut leads);
        for (at, (sum, lead)) in sum.iter_mut().zip(leads).enumerate() {
            let plus = 0.5 * (count + lead);
            *sum += plus * term(at, self.size) + (count - plus) * term(at, -self.size);
        }
    }

    /// A subgradient that is never 0, so that all records' gradients have one norm.
    fn slope(&self, x: f64, s: f64) -> f64 {
        if x < s { -self.weight } else { self.weight }
    }
}

impl Losses for Distances {
    fn value(&self, x: &[f64], records: &[u32]) -> f64 {
        let mut sums = vec![0.0; x.len()];
        self.add(records, &mut sums, |at, s| (x[at] - s).abs());
        self.weight * sums.iter().sum::<f64>()
    }

    fn add_clipped(&self, x: &[f64], records: &[u32], clip: f64, sum: &mut [f64]) {
        self.add_clamped(x, None, records, clip / (x.len() as f64).sqrt(), sum);
    }

    fn add_clamped(
        &self,
        x: &[f64],
        less: Option<(f64, &[f64])>,
        records: &[u32],
        clamp: f64,
        sum: &mut [f64],
    ) {
        self.add(records, sum, |at, s| {
            let earlier = less.map_or(0.0, |(weight, earlier)| weight * self.slope(earlier[at], s));
            (self.slope(x[at], s) - earlier).clamp(-clamp, clamp)
        });
    }
}
