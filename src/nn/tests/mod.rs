//! Whole networks against plain loops and finite differences.

mod gradients;
mod plain;
mod shapes;

use rand::RngExt;

use super::Convolution;
use crate::math::random::stream;

/// Numbers between −1 and 1.
pub fn noise(purpose: &str, len: usize) -> Vec<f32> {
    let mut stream = stream(7, purpose, len);
    (0..len).map(|_| stream.random_range(-1.0..1.0)).collect()
}

pub fn widen(values: &[f32]) -> Vec<f64> {
    values.iter().copied().map(f64::from).collect()
}

/// No number is further off than `tolerance` times the largest expected.
#[track_caller]
pub fn assert_close(found: &[f32], expected: &[f64], tolerance: f64, what: &str) {
    assert_eq!(found.len(), expected.len(), "{what}");
    let allowed = tolerance * expected.iter().fold(0.0, |most, value| value.abs().max(most));
    for (index, (found, expected)) in widen(found).iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= allowed, "{what}[{index}] is {found}, not {expected}");
    }
}

pub fn convolution(filters: usize, size: usize, stride: usize, padding: usize) -> Convolution {
    Convolution { filters, size, stride, padding }
}
