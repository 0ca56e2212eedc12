//! Convex sets and the Euclidean projections onto them.

use bytemuck::cast_slice_mut;

use super::lane::{self, Lane, Real};
use super::{Vector, with_real};

/// A closed convex set.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Set {
    /// All of space.
    Free,
    /// `‖v‖₂ ≤ radius`.
    Ball(f64),
    /// `‖v‖∞ ≤ radius`.
    Box(f64),
    /// `v ≥ 0` and `Σ v = 1`.
    Simplex,
}

impl Set {
    /// This set with another radius, if it has one.
    pub fn with_radius(self, radius: f64) -> Self {
        match self {
            Self::Ball(_) => Self::Ball(radius),
            Self::Box(_) => Self::Box(radius),
            other => other,
        }
    }

    /// Moves `vector` to the nearest point of the set.
    #[inline(always)]
    pub fn project(self, vector: &mut Vector) {
        let len = vector.len();
        with_real!(vector.precision(), T => self.project_lanes::<T>(vector.lanes_mut(), len));
    }

    /// Projects the first `len` entries; the rest are zero and stay so.
    #[inline(always)]
    pub(crate) fn project_lanes<T: Real>(self, lanes: &mut [Lane], len: usize) {
        match self {
            Self::Free => {}
            Self::Ball(radius) => {
                // Exactly 1 inside the ball, and no branch to mispredict.
                let norm = lane::norm_sq::<T>(lanes).sqrt();
                let shrink = T::nearest(radius / if norm > radius { norm } else { radius });
                lane::map(lanes, |value: T| value * shrink);
            }
            Self::Box(radius) => {
                let (low, high) = (T::nearest(-radius), T::nearest(radius));
                lane::map(lanes, |value: T| {
                    let raised = if value < low { low } else { value };
                    if raised > high { high } else { raised }
                });
            }
            Self::Simplex => project_onto_simplex::<T>(&mut cast_slice_mut(lanes)[..len]),
        }
    }
}

/// `max(v − τ, 0)`, with the τ that makes it sum to 1. Michelot's method: τ rises to the value that
/// the entries above it call for, until no entry drops out.
fn project_onto_simplex<T: Real>(values: &mut [T]) {
    // Relative to the largest entry, so that the 1 is not lost beside large values.
    let top = values.iter().fold(f64::NEG_INFINITY, |top, &value| top.max(value.into()));
    let (mut threshold, mut kept) = (-1.0, usize::MAX);
    loop {
        let above =
            values.iter().map(|&value| value.into() - top).filter(|&value| value > threshold);
        let (count, sum) = above.fold((0, 0.0), |(count, sum), value| (count + 1, sum + value));
        if count >= kept {
            break;
        }
        (threshold, kept) = ((sum - 1.0) / count as f64, count);
    }
    for value in values {
        let excess = (*value).into() - top - threshold;
        *value = T::nearest(if excess < 0.0 { 0.0 } else { excess });
    }
}
