//! Means and slopes, with 95% Student-t intervals.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// A value and half the width of its 95% interval.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    /// The best guess.
    pub value: f64,
    /// `None` if the sample is too small to show its own spread.
    pub margin: Option<f64>,
}

impl Estimate {
    /// The mean of independent values, if there are any.
    pub fn mean(values: &[f64]) -> Option<Self> {
        // Offsets from the first value keep the mean of equal values exact.
        let (first, count) = (values.first()?, values.len() as f64);
        let mean = first + values.iter().map(|value| value - first).sum::<f64>() / count;
        let spread = values.iter().fold(0.0, |norm: f64, value| norm.hypot(value - mean));
        Some(Self::new(mean, spread / count.sqrt(), count - 1.0))
    }

    /// The standard error is `spread/√freedom`.
    fn new(value: f64, spread: f64, freedom: f64) -> Self {
        let student = StudentsT::new(0.0, 1.0, freedom).ok();
        Self { value, margin: student.map(|t| t.inverse_cdf(0.975) * spread / freedom.sqrt()) }
    }
}

/// `y = e^intercept · x^slope`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PowerLaw {
    /// The slope on log axes.
    pub slope: Estimate,
    intercept: f64,
}

impl PowerLaw {
    /// Least squares on the logarithms of the positive points, if they have two distinct x.
    pub fn fit(points: &[(f64, f64)]) -> Option<Self> {
        let positive = points.iter().filter(|(x, y)| *x > 0.0 && *y > 0.0);
        let (xs, ys): (Vec<_>, Vec<_>) = positive.map(|(x, y)| (x.ln(), y.ln())).unzip();
        let (mean_x, mean_y) = (Estimate::mean(&xs)?.value, Estimate::mean(&ys)?.value);
        let centered = || xs.iter().zip(&ys).map(|(x, y)| (x - mean_x, y - mean_y));
        let xx = Some(centered().map(|(x, _)| x * x).sum::<f64>()).filter(|&xx| xx > 1e-18)?;
        let slope = centered().map(|(x, y)| x * y).sum::<f64>() / xx;
        let residual: f64 = centered().map(|(x, y)| (y - slope * x).powi(2)).sum();
        Some(Self {
            slope: Estimate::new(slope, (residual / xx).sqrt(), xs.len() as f64 - 2.0),
            intercept: mean_y - slope * mean_x,
        })
    }

    /// The fitted y.
    pub fn at(&self, x: f64) -> f64 {
        (self.intercept + self.slope.value * x.ln()).exp()
    }
}

/// The least and the greatest value, if there are any.
pub(super) fn extent(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    values.into_iter().map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}
