//! Scaling of features, fitted to the training records alone.

use super::dataset::Dataset;
use crate::input::InputError;
use crate::input::form::{Choice, Either};

/// A way of scaling, or a number to divide by.
pub(super) type Scale = Either<Rule, f64>;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Rule {
    None,
    Standard,
    MinMax,
    MaxAbs,
    UnitNorm,
}

pub(super) const RULES: Choice<Rule> = Choice(&[
    ("none", Rule::None),
    ("standard", Rule::Standard),
    ("min-max", Rule::MinMax),
    ("max-abs", Rule::MaxAbs),
    ("unit-norm", Rule::UnitNorm),
]);

/// A map from stored values to features.
#[derive(Debug)]
pub(super) enum Scaling {
    Divide(f64),
    /// x ↦ (x − shift) / spread, with a pair for each feature. Unless it `shifts`, zeros stay zeros.
    PerFeature {
        pairs: Vec<(f64, f64)>,
        shifts: bool,
    },
    UnitNorm,
}

/// Running statistics of one feature (Welford's method).
#[derive(Clone, Copy)]
struct Moments {
    count: f64,
    mean: f64,
    squares: f64,
    low: f64,
    high: f64,
}

impl Moments {
    const EMPTY: Self =
        Self { count: 0.0, mean: 0.0, squares: 0.0, low: f64::INFINITY, high: f64::NEG_INFINITY };

    fn add(&mut self, value: f64, times: f64) {
        let step = value - self.mean;
        self.count += times;
        self.mean += step * times / self.count;
        self.squares += step * (value - self.mean) * times;
        (self.low, self.high) = (self.low.min(value), self.high.max(value));
    }
}

impl Scaling {
    /// The scaling that `scale` asks for, given which records are for `training`.
    pub fn fit(scale: Scale, dataset: &Dataset, training: &[usize]) -> Result<Self, InputError> {
        let shift_and_spread: fn(Moments) -> (f64, f64) = match scale {
            Either::Second(divisor) => return Ok(Self::Divide(dataset.divisor * divisor)),
            Either::First(Rule::None) => return Ok(Self::Divide(dataset.divisor)),
            Either::First(Rule::UnitNorm) => return Ok(Self::UnitNorm),
            Either::First(Rule::Standard) => |of| (of.mean, (of.squares / of.count).sqrt()),
            Either::First(Rule::MinMax) => |of| (of.low, of.high - of.low),
            Either::First(Rule::MaxAbs) => |of| (0.0, of.high.max(-of.low)),
        };
        let mut moments = vec![Moments::EMPTY; dataset.features];
        for &record in training {
            let add = |column: usize, value| moments[column].add(value, 1.0);
            dataset.parts[0].values.visit(record, dataset.features, add);
        }
        let fit = |(column, mut moments): (usize, Moments)| {
            let unstored_zeros = training.len() as f64 - moments.count;
            if unstored_zeros > 0.0 {
                moments.add(0.0, unstored_zeros);
            }
            match shift_and_spread(moments) {
                // A constant feature is only shifted.
                (shift, 0.0) => Ok((shift, dataset.divisor)),
                (shift, spread) if shift.is_finite() && spread.is_finite() => Ok((shift, spread)),
                _ => Err(InputError::key(
                    "data.scale",
                    format!("overflows on feature {}", column + 1),
                )),
            }
        };
        let pairs = moments.into_iter().enumerate().map(fit).collect::<Result<Vec<_>, _>>()?;
        Ok(Self::PerFeature { shifts: pairs.iter().any(|pair| pair.0 != 0.0), pairs })
    }

    pub fn apply(&self, record: &mut [f64]) {
        let divide = |record: &mut [f64], by: f64| {
            if by != 1.0 && by != 0.0 {
                record.iter_mut().for_each(|value| *value /= by);
            }
        };
        match self {
            Self::Divide(divisor) => divide(record, *divisor),
            Self::PerFeature { pairs, .. } => (record.iter_mut().zip(pairs))
                .for_each(|(value, (shift, spread))| *value = (*value - shift) / spread),
            Self::UnitNorm => {
                // Bring the entries near 1 first, so that their squares stay in range.
                divide(record, record.iter().fold(0.0, |most, value| value.abs().max(most)));
                divide(record, record.iter().map(|value| value * value).sum::<f64>().sqrt());
            }
        }
    }
}
