//! The energy distance from a fixed set of samples.

use std::ops::Range;
use std::sync::OnceLock;

use super::samples::Samples;
use crate::math::{tree_sum, vectorized};

/// The samples whose distances from one other are summed side by side.
const BLOCK: usize = 32;

/// The samples that others are compared with.
pub(super) struct Reference {
    pub samples: Samples,
    /// `E‖b − b'‖`, from the first comparison on.
    spread: OnceLock<f64>,
}

impl Reference {
    pub(super) fn new(samples: Samples) -> Self {
        Self { samples, spread: OnceLock::new() }
    }

    /// `√(2 E‖a − b‖ − E‖a − a'‖ − E‖b − b'‖)` over all pairs: 0 only for equal distributions.
    pub(super) fn energy_distance(&self, a: &Samples) -> f64 {
        let b = &self.samples;
        // Not `get_or_init`: a thread that waits within the sum may take up another run's row.
        let spread = self.spread.get().copied().unwrap_or_else(|| mean_distance(b, b));
        self.spread.get_or_init(|| spread);
        let squared = 2.0 * mean_distance(a, b) - mean_distance(a, a) - spread;
        if squared < 0.0 { 0.0 } else { squared.sqrt() }
    }
}

fn mean_distance(from: &Samples, to: &Samples) -> f64 {
    let of_block = |block: usize| {
        let rows = block * BLOCK..to.len().min((block + 1) * BLOCK);
        let mut features = vec![[0.0; BLOCK]; to.width];
        for (at, row) in rows.clone().enumerate() {
            features.iter_mut().zip(to.row(row)).for_each(|(feature, &value)| feature[at] = value);
        }
        summed_distances(from, &features)[..rows.len()].iter().sum::<f64>()
    };
    let leaf = |blocks: Range<usize>| blocks.map(of_block).sum::<f64>();
    let sum = tree_sum(to.len().div_ceil(BLOCK), &leaf, &|left, right| left + right);
    sum / (from.len() * to.len()) as f64
}

/// For each sample of a block, which lies feature by feature, its distances from all of `from`.
fn summed_distances(from: &Samples, features: &[[f32; BLOCK]]) -> [f64; BLOCK] {
    vectorized(
        #[inline(always)]
        || {
            let mut sums = [0.0; BLOCK];
            for sample in from.values.chunks_exact(from.width) {
                let mut squares = [0.0; BLOCK];
                for (&a, feature) in sample.iter().zip(features) {
                    for (square, &b) in squares.iter_mut().zip(feature) {
                        *square += f64::from(a - b) * f64::from(a - b);
                    }
                }
                for (sum, square) in sums.iter_mut().zip(squares) {
                    *sum += square.sqrt();
                }
            }
            sums
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_energy_distance_matches_a_sum_by_hand() {
        let a = Samples { values: vec![0.0, 0.0, 6.0, 0.0], width: 2 };
        let b = Samples { values: vec![3.0, 4.0], width: 2 };
        assert_eq!(Reference::new(b).energy_distance(&a), (2.0 * 5.0 - 3.0f64).sqrt());
        assert_eq!(Reference::new(a.clone()).energy_distance(&a), 0.0);
    }

    /// The points 0, 1, ... n − 1 of a line are `(n² − 1)/3n` apart on average.
    #[test]
    fn distances_over_several_blocks_match_a_closed_form() {
        let line = |start: f32| {
            let values = (0..75).flat_map(|at| [1.0, start + at as f32]).collect();
            Samples { values, width: 2 }
        };
        let (reference, within) = (Reference::new(line(0.0)), (75.0 * 75.0 - 1.0) / (3.0 * 75.0));
        for apart in [100.0, 200.0] {
            let expected = (2.0 * f64::from(apart) - 2.0 * within).sqrt();
            assert!((reference.energy_distance(&line(apart)) - expected).abs() < 1e-13);
        }
    }
}
