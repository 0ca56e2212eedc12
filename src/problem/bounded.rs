//! Gradients in which each record's share is bounded, which is all that privacy asks of a problem.
//!
//! A record whose gradient is not finite counts as zero, silently: an error would reveal it.

use crate::math::Vector;

/// Some records, and how their gradients are to be summed.
#[derive(Debug, Clone, Copy)]
pub struct Sample<'a> {
    /// Distinct records; there may be none.
    pub records: &'a [u32],
    /// The largest ℓ2 norm of one record's gradient in x; infinite for no clipping.
    pub clip: f64,
    /// What sums are divided by. It never depends on the number of records drawn.
    pub divisor: f64,
}

/// An objective that can clip each record's gradient. No record's term may depend on another
/// record, so y is either empty or has a row for each.
pub trait Clipped {
    /// Overwrites `h` with the sum of the clipped gradients in x, and the first rows of `k` with
    /// each record's own gradient in y, all over the divisor.
    fn clipped(&self, x: &Vector, y: &Vector, sample: Sample<'_>, h: &mut Vector, k: &mut Vector);
}

/// A loss for each record, as a function of x alone.
pub trait Losses: Send + Sync {
    /// The sum of the losses of `records`.
    fn value(&self, x: &[f64], records: &[u32]) -> f64;

    /// Adds `g·min(1, clip/‖g‖₂)` to `sum` for the gradient g of each of `records`.
    fn add_clipped(&self, x: &[f64], records: &[u32], clip: f64, sum: &mut [f64]);

    /// Adds `g(x) − weight·g(earlier)` to `sum` for each of `records`, with each coordinate of each
    /// such difference held within `±clamp`.
    fn add_clamped(
        &self,
        x: &[f64],
        less: Option<(f64, &[f64])>,
        records: &[u32],
        clamp: f64,
        sum: &mut [f64],
    );
}
