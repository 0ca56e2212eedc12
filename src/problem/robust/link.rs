//! From a linear model's scores to losses, residuals and predictions.
//!
//! Scores have a row for each record and are stored by column, so the loops run across records.

use faer::Mat;

use crate::math::{exp_nonpositive, vectorized};

/// The most records that one call takes.
pub(super) const MAX_ROWS: usize = 256;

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
    margin: [f64; MAX_ROWS],
    rest: [f64; MAX_ROWS],
}

impl Partition {
    pub(super) fn new() -> Self {
        Self { margin: [0.0; MAX_ROWS], rest: [0.0; MAX_ROWS] }
    }

    /// The summed loss of the first `rows` records.
    pub(super) fn loss(&self, rows: usize) -> f64 {
        self.margin[..rows].iter().zip(&self.rest).map(|(margin, rest)| margin + rest.ln_1p()).sum()
    }
}

impl Link {
    /// Turns the first `classes.len()` rows of `scores` into the residuals `∂ℓ/∂z`.
    pub(super) fn differentiate(
        self,
        scores: &mut Mat<f64>,
        classes: &[usize],
        partition: &mut Partition,
    ) {
        let (margin, rest) =
            (&mut partition.margin[..classes.len()], &mut partition.rest[..classes.len()]);
        vectorized(
            #[inline(always)]
            || match self {
                Self::Logistic => logistic(scores.col_as_slice_mut(0), classes, margin, rest),
                Self::Softmax => softmax(scores, classes, margin, rest),
            },
        );
    }

    /// Changes the scores so that their residuals keep their direction, and cannot underflow.
    pub(super) fn forget_confidence(self, scores: &mut Mat<f64>, classes: &[usize]) {
        for (row, &label) in classes.iter().enumerate() {
            match self {
                Self::Logistic => scores[(row, 0)] = 0.0,
                Self::Softmax => scores[(row, label)] = f64::NEG_INFINITY,
            }
        }
    }

    /// The class with the highest score; the lowest of them in a tie.
    pub(super) fn predict(self, scores: &Mat<f64>, row: usize) -> usize {
        let better =
            |best, class| if scores[(row, class)] > scores[(row, best)] { class } else { best };
        match self {
            Self::Logistic => usize::from(scores[(row, 0)] > 0.0),
            Self::Softmax => (1..scores.ncols()).fold(0, better),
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
fn softmax(scores: &mut Mat<f64>, classes: &[usize], margin: &mut [f64], rest: &mut [f64]) {
    let rows = classes.len();
    let top = &mut [f64::NEG_INFINITY; MAX_ROWS][..rows];
    for class in 0..scores.ncols() {
        for (top, &score) in top.iter_mut().zip(scores.col_as_slice(class)) {
            *top = if score > *top { score } else { *top };
        }
    }
    for row in 0..rows {
        margin[row] = top[row] - scores[(row, classes[row])];
    }
    rest.fill(-1.0);
    for class in 0..scores.ncols() {
        for ((score, top), rest) in
            scores.col_as_slice_mut(class).iter_mut().zip(&*top).zip(&mut *rest)
        {
            *score = exp_nonpositive(*score - top);
            *rest += *score;
        }
    }
    let share = top;
    share.iter_mut().zip(&*rest).for_each(|(share, rest)| *share = 1.0 / (1.0 + rest));
    for class in 0..scores.ncols() {
        for ((score, share), &label) in
            scores.col_as_slice_mut(class).iter_mut().zip(&*share).zip(classes)
        {
            *score = *score * share - if label == class { 1.0 } else { 0.0 };
        }
    }
}
