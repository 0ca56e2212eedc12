//! Linear classifiers: scores `Z = P W + b` for inputs P, with residuals `R = ∂ℓ/∂Z`.
//!
//! x is W (features × scores, by rows), then b for softmax. Records go through in chunks that stay
//! in cache for all three products. W, Z and R are held transposed, so that every loop is long.

use std::cell::RefCell;
use std::ops::Range;

use faer::MatRef;

use super::Model;
use super::batch::Batch;
use super::link::{Link, MAX_RECORDS, Partition};
use super::products::Base;
use super::sheet::Sheet;
use crate::input::InputError;
use crate::math::{Precision, Vector, norm};
use crate::problem::Wanted;

const CHUNK_BYTES: usize = 32 << 10;

pub(super) struct Linear {
    pub link: Link,
    pub features: usize,
    /// Scores for each record.
    pub outputs: usize,
    /// Entries from one row of inputs to the next.
    stride: usize,
    chunk_records: usize,
}

/// The model, its gradient so far, and one chunk of records.
#[derive(Default)]
pub(super) struct Room {
    /// `Wᵀ`.
    pub weights: Sheet,
    biases: Vec<f64>,
    /// `∇_Wᵀ`.
    weight_slopes: Sheet,
    bias_slopes: Vec<f64>,
    /// Whether a chunk has written `weight_slopes`.
    has_slopes: bool,
    /// P.
    pub inputs: Sheet,
    /// `Zᵀ`, and then `Rᵀ`.
    pub scores: Sheet,
    classes: Vec<usize>,
    partition: Partition,
}

thread_local! {
    /// With small batches, making room would cost as much as the gradient. No number in it
    /// outlasts a call.
    static ROOM: RefCell<Room> = RefCell::default();
}

impl Room {
    /// Turns the scores into residuals.
    pub(super) fn differentiate(&mut self, link: Link) {
        link.differentiate(&mut self.scores, &self.classes, &mut self.partition);
    }

    /// The summed loss at the scores that were last differentiated.
    pub(super) fn loss(&self) -> f64 {
        self.partition.loss(self.classes.len())
    }

    /// Adds `factor·PᵀR` and `factor·1ᵀR` to the gradient, and fetches `ahead` meanwhile.
    pub(super) fn add_slopes(&mut self, factor: f64, ahead: &[f64]) {
        let Self { inputs, scores, weight_slopes, bias_slopes, has_slopes, .. } = self;
        let base = if std::mem::replace(has_slopes, true) { Base::Kept } else { Base::Zero };
        inputs.blend(scores.by_rows(factor), base, weight_slopes.values_mut(), ahead);
        for (class, slope) in bias_slopes.iter_mut().enumerate() {
            *slope += factor * scores.row(class)[..inputs.len()].iter().sum::<f64>();
        }
    }

    /// Shrinks the residuals so that no record's gradient `(pᵀr, r)` is longer than `clip`. Where
    /// one is not finite, its residuals and its inputs become zeros.
    fn clip(&mut self, clip: f64) {
        let (bias, mut residuals) = (f64::from(!self.biases.is_empty()), Vec::new());
        for record in 0..self.inputs.len() {
            residuals.clear();
            residuals.extend(self.scores.column(record));
            let input = self.inputs.row_mut(record);
            let length = norm(&residuals, 2.0) * norm(input, 2.0).hypot(bias);
            let is_finite = |values: &[f64]| values.iter().all(|value| value.is_finite());
            if !(length.is_finite() && is_finite(&residuals) && is_finite(input)) {
                input.fill(0.0);
                self.scores.column_mut(record).for_each(|residual| *residual = 0.0);
            } else if length > clip {
                self.scores.column_mut(record).for_each(|residual| *residual *= clip / length);
            }
        }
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
        let chunk_records = (CHUNK_BYTES / (8 * stride)).clamp(16, MAX_RECORDS).next_multiple_of(8);
        Ok(Self { link, features, outputs, stride, chunk_records })
    }

    /// Where some rows lie among all.
    pub(super) fn span(&self, rows: &Range<usize>) -> Range<usize> {
        rows.start * self.stride..rows.end * self.stride
    }

    /// Lends `work` a room that holds the model x. If there is an `h`, the slopes that `work` adds
    /// overwrite it.
    pub(super) fn with_room<R>(
        &self,
        x: &Vector,
        h: Option<&mut Vector>,
        work: impl FnOnce(&mut Room) -> R,
    ) -> R {
        let (weights, biases) = x.entries().split_at(self.features * self.outputs);
        ROOM.with_borrow_mut(|room| {
            room.weights.read_transposed(weights, self.outputs);
            biases.clone_into(&mut room.biases);
            let Some(h) = h else { return work(room) };
            room.weight_slopes.reshape(self.outputs, self.features);
            room.has_slopes = false;
            room.bias_slopes.clear();
            room.bias_slopes.resize(biases.len(), 0.0);
            let result = work(room);
            if !room.has_slopes {
                room.weight_slopes.values_mut().fill(0.0);
            }
            let (h_weights, h_biases) = h.entries_mut().split_at_mut(weights.len());
            room.weight_slopes.write_transposed(h_weights);
            h_biases.copy_from_slice(&room.bias_slopes);
            result
        })
    }

    /// Calls `visit` for each chunk of the batch, with its inputs and their scores in the room.
    pub(super) fn for_each_chunk(
        &self,
        batch: &Batch<'_>,
        room: &mut Room,
        mut visit: impl FnMut(Range<usize>, &mut Room),
    ) {
        for draws in batch.chunks(self.chunk_records) {
            batch.write_inputs(draws.clone(), room.inputs.reshape(draws.len(), self.features));
            room.classes.clear();
            room.classes.extend(draws.clone().map(|draw| batch.class(draw)));
            room.scores.clear(self.outputs, draws.len());
            for (class, &bias) in room.biases.iter().enumerate() {
                room.scores.row_mut(class)[..draws.len()].fill(bias);
            }
            room.weights.add_dots(room.inputs.values(), &mut room.scores);
            visit(draws, room);
        }
    }

    /// The next chunk's part of `rows`, which start with it.
    pub(super) fn next_chunk<'a>(&self, rows: &'a [f64]) -> &'a [f64] {
        &rows[..rows.len().min(self.chunk_records * self.stride)]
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
        self.with_room(x, None, |room| {
            self.for_each_chunk(batch, room, |_, room| {
                room.differentiate(self.link);
                sum += room.loss();
            })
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
        let mean = 1.0 / batch.divisor();
        let visit = |draws: Range<usize>, room: &mut Room| {
            if batch.is_attacked {
                self.link.forget_confidence(&mut room.scores, &room.classes);
            }
            room.differentiate(self.link);
            if wanted != Wanted::X {
                let span = self.span(&draws);
                let (rows, later) = k.entries_mut()[span.start..].split_at_mut(span.len());
                let offset = |row| batch.offset(draws.start + row);
                let (pulls, penalty) =
                    (room.scores.by_columns(mean), Base::Scaled(batch.penalty(), &offset));
                room.weights.blend(pulls, penalty, rows, self.next_chunk(later));
            }
            if wanted != Wanted::Y {
                batch.clip.inspect(|&clip| room.clip(clip));
                room.add_slopes(mean, self.next_chunk(batch.offsets_from(draws.end)));
            }
        };
        let h = (wanted != Wanted::Y).then_some(h);
        self.with_room(x, h, |room| self.for_each_chunk(batch, room, visit));
    }

    fn strike_errors(&self, x: &Vector, batch: &Batch<'_>, is_right: &mut [bool]) {
        self.with_room(x, None, |room| {
            self.for_each_chunk(batch, room, |draws, room| {
                for (record, is_right) in is_right[draws].iter_mut().enumerate() {
                    *is_right &= self.link.predict(&room.scores, record) == room.classes[record];
                }
            })
        });
    }

    fn as_linear(&self) -> Option<&Linear> {
        Some(self)
    }

    /// The Hessian of ℓ in its input is the covariance of the classes' weight vectors, under their
    /// probabilities. That is largest when two of them have 1/2 each.
    fn input_curvature(&self, x: &Vector) -> Option<f64> {
        let weights = &x.entries::<f64>()[..self.features * self.outputs];
        let weights = MatRef::from_row_major_slice(weights, self.features, self.outputs);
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
