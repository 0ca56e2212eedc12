//! Linear classifiers: scores `Z = P W + b` for inputs P, with residuals `R = ∂ℓ/∂Z`.
//!
//! x is W (features × scores, by rows), then b for softmax. Records go through in chunks that stay
//! in cache for all three products.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};

use super::Model;
use super::batch::{Batch, Examples};
use super::link::{Link, MAX_ROWS, Partition};
use crate::input::InputError;
use crate::math::{Precision, Vector, norm};
use crate::problem::Wanted;
use crate::problem::objective::{MAX_INNER_STEPS, has_settled};

const CHUNK_BYTES: usize = 128 << 10;

pub(super) struct Linear {
    link: Link,
    features: usize,
    /// Scores for each record.
    outputs: usize,
    /// Entries from one row of inputs to the next.
    stride: usize,
    chunk_rows: usize,
}

/// The scores or residuals of one chunk.
struct Chunk {
    scores: Mat<f64>,
    classes: Vec<usize>,
    partition: Partition,
}

impl Chunk {
    fn differentiate(&mut self, link: Link) {
        link.differentiate(&mut self.scores, &self.classes, &mut self.partition);
    }
}

impl Linear {
    pub(super) fn new(link: Link, features: usize, classes: usize) -> Result<Self, InputError> {
        let outputs = match (link, classes) {
            (Link::Logistic, 2) => 1,
            (Link::Softmax, 2..) => classes,
            (_, 0..2) => {
                return Err(InputError::key(
                    "data",
                    "has only one label; a classifier needs two or more",
                ));
            }
            (Link::Logistic, _) => {
                let reason = format!(
                    "is \"logistic\", for two labels, but the data has {classes}; use \"softmax\""
                );
                return Err(InputError::key("problem.model", reason));
            }
        };
        let stride = Precision::Double.padded(features);
        let chunk_rows = (CHUNK_BYTES / (8 * stride)).clamp(16, MAX_ROWS).next_multiple_of(8);
        Ok(Self { link, features, outputs, stride, chunk_rows })
    }

    /// W and b.
    fn split<'a>(&self, x: &'a Vector) -> (MatRef<'a, f64>, &'a [f64]) {
        let (weights, biases) = x.entries().split_at(self.features * self.outputs);
        (MatRef::from_row_major_slice(weights, self.features, self.outputs), biases)
    }

    fn rows<'a>(&self, rows: &'a mut [f64]) -> MatMut<'a, f64> {
        let count = rows.len() / self.stride;
        MatMut::from_row_major_slice_mut(rows, count, self.stride).subcols_mut(0, self.features)
    }

    fn span(&self, draws: &Range<usize>) -> Range<usize> {
        draws.start * self.stride..draws.end * self.stride
    }

    fn chunk(&self) -> Chunk {
        Chunk { scores: Mat::new(), classes: Vec::new(), partition: Partition::new() }
    }

    /// Fills `inputs` with the draws and `chunk` with their scores.
    fn score(
        &self,
        x: &Vector,
        batch: &Batch<'_>,
        draws: Range<usize>,
        inputs: &mut [f64],
        chunk: &mut Chunk,
    ) {
        let (weights, biases) = self.split(x);
        batch.write_inputs(draws.clone(), inputs);
        chunk.scores.resize_with(draws.len(), self.outputs, |_, _| 0.0);
        chunk.classes.clear();
        chunk.classes.extend(draws.map(|draw| batch.class(draw)));
        matmul(&mut chunk.scores, Accum::Replace, self.rows(inputs), weights, 1.0, Par::Seq);
        for (class, bias) in biases.iter().enumerate() {
            chunk.scores.col_as_slice_mut(class).iter_mut().for_each(|score| *score += bias);
        }
    }

    /// The residuals, shrunk so that no record's gradient `(pᵀr, r)` is longer than `clip`. Where one
    /// is not finite, its residuals and its inputs become zeros.
    fn clipped(&self, residuals: &Mat<f64>, inputs: &mut [f64], clip: f64) -> Mat<f64> {
        let (mut clipped, bias) = (residuals.clone(), f64::from(self.link == Link::Softmax));
        for (row, input) in inputs.chunks_exact_mut(self.stride).enumerate() {
            let length = residuals.row(row).norm_l2() * norm(input, 2.0).hypot(bias);
            let is_finite = length.is_finite()
                && residuals.row(row).is_all_finite()
                && input.iter().all(|entry| entry.is_finite());
            if !is_finite {
                input.fill(0.0);
                clipped.row_mut(row).fill(0.0);
            } else if length > clip {
                clipped.row_mut(row).iter_mut().for_each(|residual| *residual *= clip / length);
            }
        }
        clipped
    }

    /// Scores the batch, a chunk at a time.
    fn for_each_chunk(
        &self,
        x: &Vector,
        batch: &Batch<'_>,
        mut visit: impl FnMut(Range<usize>, &mut Chunk),
    ) {
        let mut inputs =
            Vector::zeros(self.chunk_rows.min(batch.len()) * self.stride, Precision::Double);
        let mut chunk = self.chunk();
        for draws in batch.chunks(self.chunk_rows) {
            self.score(
                x,
                batch,
                draws.clone(),
                &mut inputs.entries_mut()[..draws.len() * self.stride],
                &mut chunk,
            );
            visit(draws, &mut chunk);
        }
    }
}

impl Model for Linear {
    fn parameters(&self) -> usize {
        (self.features + usize::from(self.link == Link::Softmax)) * self.outputs
    }

    fn precision(&self) -> Precision {
        Precision::Double
    }

    fn loss(&self, x: &Vector, batch: &Batch<'_>) -> f64 {
        let mut sum = 0.0;
        self.for_each_chunk(x, batch, |draws, chunk| {
            chunk.differentiate(self.link);
            sum += chunk.partition.loss(draws.len());
        });
        sum / batch.len() as f64
    }

    /// `∇_W = PᵀR/m`, `∇_b = 1ᵀR/m` and `∇_δ = (R Wᵀ − 2γδ)/m`.
    fn gradient(
        &self,
        x: &Vector,
        batch: &Batch<'_>,
        wanted: Wanted,
        h: &mut Vector,
        k: &mut Vector,
    ) {
        let (weights, mean) = (self.split(x).0, 1.0 / batch.divisor());
        let (h_weights, h_biases) =
            h.entries_mut::<f64>().split_at_mut(self.features * self.outputs);
        h_biases.fill(0.0);
        let mut chunk = self.chunk();
        for draws in batch.chunks(self.chunk_rows) {
            // The inputs borrow the rows of k, which replace them once they are spent.
            let rows = &mut k.entries_mut()[self.span(&draws)];
            self.score(x, batch, draws.clone(), rows, &mut chunk);
            if batch.is_attacked {
                self.link.forget_confidence(&mut chunk.scores, &chunk.classes);
            }
            chunk.differentiate(self.link);
            let residuals = &chunk.scores;
            if wanted != Wanted::Y {
                let clipped = batch.clip.map(|clip| self.clipped(residuals, rows, clip));
                let residuals = clipped.as_ref().unwrap_or(residuals);
                let h_weights =
                    MatMut::from_row_major_slice_mut(h_weights, self.features, self.outputs);
                let accumulate = if draws.start == 0 { Accum::Replace } else { Accum::Add };
                matmul(
                    h_weights,
                    accumulate,
                    self.rows(rows).transpose(),
                    residuals,
                    mean,
                    Par::Seq,
                );
                for (class, bias) in h_biases.iter_mut().enumerate() {
                    *bias += mean * residuals.col(class).sum();
                }
            }
            if wanted != Wanted::X {
                matmul(
                    self.rows(rows),
                    Accum::Replace,
                    residuals,
                    weights.transpose(),
                    mean,
                    Par::Seq,
                );
                batch.add_penalty(draws, rows);
            }
        }
    }

    fn strike_errors(&self, x: &Vector, batch: &Batch<'_>, is_right: &mut [bool]) {
        self.for_each_chunk(x, batch, |draws, chunk| {
            for (row, is_right) in is_right[draws].iter_mut().enumerate() {
                *is_right &= self.link.predict(&chunk.scores, row) == chunk.classes[row];
            }
        });
    }

    /// At the maximizer `δ = R Wᵀ/2γ`, so `Z = Z₀ + R WᵀW/2γ` can be iterated on the scores alone.
    fn maximize_freely(
        &self,
        x: &Vector,
        examples: &Examples,
        gamma: f64,
        offsets: &mut Vector,
    ) -> Option<bool> {
        let (weights, reach) = (self.split(x).0, 0.5 / gamma);
        let gram = weights.transpose() * weights;
        let mut has_converged = true;
        self.for_each_chunk(x, &Batch::clean(examples, 0..examples.len()), |draws, chunk| {
            let rows = &mut offsets.entries_mut()[self.span(&draws)];
            let clean = chunk.scores.clone();
            matmul(&mut chunk.scores, Accum::Add, self.rows(rows), weights, 1.0, Par::Seq);
            chunk.differentiate(self.link);
            let (mut residuals, mut before) = (clean.clone(), f64::INFINITY);
            let mut step = || {
                std::mem::swap(&mut residuals, &mut chunk.scores);
                chunk.scores.copy_from(&clean);
                matmul(&mut chunk.scores, Accum::Add, &residuals, &gram, reach, Par::Seq);
                chunk.differentiate(self.link);
                residuals -= &chunk.scores;
                let moved = residuals.squared_norm_l2();
                // Residuals are differences of probabilities, so their rounding is that of 1.
                let is_done = has_settled(moved, before, draws.len() as f64, Precision::Double);
                before = moved;
                (is_done || !moved.is_finite()).then_some(is_done)
            };
            has_converged =
                has_converged && (0..MAX_INNER_STEPS).find_map(|_| step()) == Some(true);
            matmul(
                self.rows(rows),
                Accum::Replace,
                &chunk.scores,
                weights.transpose(),
                reach,
                Par::Seq,
            );
        });
        Some(has_converged)
    }

    /// The Hessian of ℓ in its input is the covariance of the classes' weight vectors, under their
    /// probabilities. That is largest when two of them have 1/2 each.
    fn input_curvature(&self, x: &Vector) -> Option<f64> {
        let weights = self.split(x).0;
        let gram = weights.transpose() * weights;
        let pairs =
            (0..self.outputs).flat_map(|first| (0..first).map(move |second| (first, second)));
        let widest = match self.link {
            Link::Logistic => gram[(0, 0)],
            Link::Softmax => pairs
                .map(|(a, b)| gram[(a, a)] + gram[(b, b)] - 2.0 * gram[(a, b)])
                .fold(0.0, f64::max),
        };
        Some(widest / 4.0)
    }
}
