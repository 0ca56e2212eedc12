//! The best perturbations against a linear model, found on the scores alone.
//!
//! At the maximizer `δ = Q Wᵀ`, where each row of Q is `R/2γ`, shrunk to keep δ within any ball.
//! So `Z = Z₀ + Q WᵀW` can be iterated without a pass over the features.

use super::batch::Batch;
use super::examples::Examples;
use super::linear::{Linear, Room};
use super::products::Base;
use super::sheet::Sheet;
use crate::math::{Precision, Vector, vectorized};
use crate::problem::Appraisal;
use crate::problem::objective::{MAX_INNER_STEPS, has_settled};

pub(super) struct Adversary<'a> {
    pub model: &'a Linear,
    pub examples: &'a Examples,
    pub gamma: f64,
    /// Of the ball around each record.
    pub radius: Option<f64>,
}

/// The iteration on one chunk. All but `gram` have the shape of the scores.
#[derive(Default)]
struct Search {
    /// `WᵀW`.
    gram: Sheet,
    /// `Z₀ᵀ`.
    clean: Sheet,
    /// The residuals before the last step.
    earlier: Sheet,
    /// `2γ Qᵀ`.
    pulls: Sheet,
    /// `WᵀW Qᵀ`.
    shifts: Sheet,
}

impl Search {
    fn new(weights: &Sheet) -> Self {
        let mut search = Self::default();
        search.gram.clear(weights.len(), weights.len());
        weights.add_dots(weights.values(), &mut search.gram);
        search
    }

    /// Moves the room's clean scores by `offsets`, and turns them into residuals.
    fn start(&mut self, model: &Linear, room: &mut Room, offsets: &[f64]) {
        self.clean.copy_from(&room.scores);
        room.weights.add_dots(offsets, &mut room.scores);
        room.differentiate(model.link);
    }
}

impl Adversary<'_> {
    /// Moves `offsets` to the maximizer, and says whether it got there.
    pub(super) fn maximize(&self, x: &Vector, offsets: &mut Vector) -> bool {
        let (model, mut is_solved) = (self.model, true);
        model.with_room(x, None, |room| {
            let mut search = Search::new(&room.weights);
            model.for_each_chunk(&self.clean(), room, |records, room| {
                let rows = &mut offsets.entries_mut()[model.span(&records)];
                search.start(model, room, rows);
                is_solved = is_solved && self.settle(&mut search, room);
                if is_solved {
                    room.weights.blend(
                        search.pulls.by_columns(self.reach()),
                        Base::Zero,
                        rows,
                        &[],
                    );
                }
            });
        });
        is_solved
    }

    /// Every measure in one pass over the records, with the maximizer kept for one chunk at a time.
    pub(super) fn appraise(&self, x: &Vector, offsets: &Vector, h: &mut Vector) -> Appraisal {
        let (model, count) = (self.model, self.examples.len() as f64);
        let (mut value, mut phi, mut dual_error, mut is_solved) = (0.0, 0.0, 0.0, true);
        model.with_room(x, Some(h), |room| {
            let (mut search, mut best) = (Search::new(&room.weights), Sheet::default());
            model.for_each_chunk(&self.clean(), room, |records, room| {
                let span = model.span(&records);
                let (rows, later) = offsets.entries()[span.start..].split_at(span.len());
                search.start(model, room, rows);
                value += room.loss() - self.gamma * sum_over(rows, rows, |a, _| a * a);
                is_solved = is_solved && self.settle(&mut search, room);
                if is_solved {
                    let best = best.reshape(records.len(), model.features);
                    let pulls = search.pulls.by_columns(self.reach());
                    room.weights.blend(pulls, Base::Zero, best, model.next_chunk(later));
                    phi += room.loss() - self.gamma * sum_over(best, best, |a, _| a * a);
                    dual_error += distance_sq(best, rows);
                    room.inputs.add(best);
                    room.add_slopes(1.0 / count, &[]);
                }
            });
        });
        Appraisal { value: value / count, phi: phi / count, dual_error, is_solved }
    }

    fn clean(&self) -> Batch<'_> {
        Batch::clean(self.examples, 0..self.examples.len())
    }

    fn reach(&self) -> f64 {
        0.5 / self.gamma
    }

    /// Iterates the room's residuals until they stop moving, and says whether they did.
    fn settle(&self, search: &mut Search, room: &mut Room) -> bool {
        let (records, mut before) = (room.inputs.len(), f64::INFINITY);
        self.pull(search, &room.scores, records);
        let mut step = || {
            std::mem::swap(&mut search.earlier, &mut room.scores);
            room.scores.copy_from(&search.clean);
            room.scores.add(search.shifts.values());
            room.differentiate(self.model.link);
            self.pull(search, &room.scores, records);
            let moved = distance_sq(search.earlier.values(), room.scores.values());
            // Residuals are differences of probabilities, so their rounding is that of 1.
            let is_done = has_settled(moved, before, records as f64, Precision::Double);
            before = moved;
            (is_done || !moved.is_finite()).then_some(is_done)
        };
        (0..MAX_INNER_STEPS).find_map(|_| step()) == Some(true)
    }

    /// Finds the pulls and shifts that these residuals call for.
    fn pull(&self, search: &mut Search, residuals: &Sheet, records: usize) {
        let Search { gram, pulls, shifts, .. } = search;
        pulls.copy_from(residuals);
        pulls.blend(
            gram.by_rows(self.reach()),
            Base::Zero,
            shifts.reshape(gram.len(), records),
            &[],
        );
        let Some(radius) = self.radius else { return };
        for record in 0..records {
            // `‖δ‖² = q WᵀW qᵀ`.
            let terms = pulls.column(record).zip(shifts.column(record));
            let length =
                (self.reach() * terms.map(|(pull, shift)| pull * shift).sum::<f64>()).sqrt();
            if length > radius {
                let entries = pulls.column_mut(record).chain(shifts.column_mut(record));
                entries.for_each(|entry| *entry *= radius / length);
            }
        }
    }
}

fn distance_sq(left: &[f64], right: &[f64]) -> f64 {
    sum_over(left, right, |left, right| (left - right) * (left - right))
}

/// The sum of `term` over the entries of two stretches of whole lanes.
#[inline(always)]
fn sum_over(left: &[f64], right: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    vectorized(
        #[inline(always)]
        || {
            let mut sums = [0.0; 8];
            for (left, right) in left.as_chunks::<8>().0.iter().zip(right.as_chunks::<8>().0) {
                (0..8).for_each(|at| sums[at] += term(left[at], right[at]));
            }
            sums.iter().sum()
        },
    )
}
