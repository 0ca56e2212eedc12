//! From a linear model's scores to losses, residuals and predictions.
//!
//! Scores have a row for each class and a column for each record, so the loops run across records.

use super::sheet::Sheet;
use crate::math::{exp_nonpositive, vectorized};

/// The most records that one call takes.
pub(super) const MAX_RECORDS: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Link {
    /// One score z, and `ℓ = ln(1 + exp(−s z))` with s = −1 for class 0 and +1 for class 1.
    Logistic,
    /// A score for each class, and their cross-entropy.
    Softmax,
}

/// What [`Link::differentiate`] leaves behind for each record, from which its loss follows.
pub(super) struct Partition {
    /// `ℓ = margin + ln(1 + rest)`.
    margin: [f64; MAX_RECORDS],
    rest: [f64; MAX_RECORDS],
}

impl Default for Partition {
    fn default() -> Self {
        Self { margin: [0.0; MAX_RECORDS], rest: [0.0; MAX_RECORDS] }
    }
}

impl Partition {
    /// The summed loss of the first `records` records.
    pub(super) fn loss(&self, records: usize) -> f64 {
        self.margin[..records]
            .iter()
            .zip(&self.rest)
            .map(|(margin, rest)| margin + rest.ln_1p())
            .sum()
    }
}

impl Link {
    /// Turns the first `classes.len()` columns of `scores` into the residuals `∂ℓ/∂z`.
    pub(super) fn differentiate(
        self,
        scores: &mut Sheet,
        classes: &[usize],
        partition: &mut Partition,
    ) {
        let (margin, rest) =
            (&mut partition.margin[..classes.len()], &mut partition.rest[..classes.len()]);
        vectorized(
            #[inline(always)]
            || match self {
                Self::Logistic => logistic(scores.row_mut(0), classes, margin, rest),
                Self::Softmax => softmax(scores, classes, margin, rest),
            },
        );
    }

    /// Changes the scores so that their residuals keep their direction, and cannot underflow.
    pub(super) fn forget_confidence(self, scores: &mut Sheet, classes: &[usize]) {
        for (record, &label) in classes.iter().enumerate() {
            match self {
                Self::Logistic => scores.row_mut(0)[record] = 0.0,
                Self::Softmax => scores.row_mut(label)[record] = f64::NEG_INFINITY,
            }
        }
    }

    /// The class with the highest score; the lowest of them in a tie.
    pub(super) fn predict(self, scores: &Sheet, record: usize) -> usize {
        let better = |best, class| {
            if scores.row(class)[record] > scores.row(best)[record] { class } else { best }
        };
        match self {
            Self::Logistic => usize::from(scores.row(0)[record] > 0.0),
            Self::Softmax => (1..scores.len()).fold(0, better),
        }
    }
}

#[inline(always)]
fn logistic(scores: &mut [f64], classes: &[usize], margin: &mut [f64], rest: &mut [f64]) {
    for (((score, &class), margin), rest) in scores.iter_mut().zip(classes).zip(margin).zip(rest) {
        let wrong_sign = if class == 0 { 1.0 } else { -1.0 };
        let error = wrong_sign * *score;
        *rest = exp_nonpositive(-error.abs());
        *margin = if error < 0.0 { 0.0 } else { error };
        *score = wrong_sign * if error < 0.0 { *rest } else { 1.0 } / (1.0 + *rest);
    }
}

#[inline(always)]
fn softmax(scores: &mut Sheet, classes: &[usize], margin: &mut [f64], rest: &mut [f64]) {
    let records = classes.len();
    let top = &mut [f64::NEG_INFINITY; MAX_RECORDS][..records];
    for class in 0..scores.len() {
        for (top, &score) in top.iter_mut().zip(scores.row(class)) {
            *top = if score > *top { score } else { *top };
        }
    }
    for record in 0..records {
        margin[record] = top[record] - scores.row(classes[record])[record];
    }
    rest.fill(-1.0);
    for class in 0..scores.len() {
        for ((score, top), rest) in scores.row_mut(class).iter_mut().zip(&*top).zip(&mut *rest) {
            *score = exp_nonpositive(*score - top);
            *rest += *score;
        }
    }
    let share = top;
    share.iter_mut().zip(&*rest).for_each(|(share, rest)| *share = 1.0 / (1.0 + rest));
    for class in 0..scores.len() {
        for ((score, share), &label) in scores.row_mut(class).iter_mut().zip(&*share).zip(classes) {
            *score = *score * share - if label == class { 1.0 } else { 0.0 };
        }
    }
}
