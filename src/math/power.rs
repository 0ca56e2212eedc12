//! Signed powers and ℓp norms, in loops that vectorize.

use super::{exp_nonpositive, vectorized};

/// `ln x` for positive, normal x.
#[inline(always)]
fn ln(x: f64) -> f64 {
    const SQRT_HALF: u64 = std::f64::consts::FRAC_1_SQRT_2.to_bits();
    // x = 2^k m with m in [√½, √2), and ln m = 2 atanh(s).
    let k = (x.to_bits().wrapping_sub(SQRT_HALF) as i64) >> 52;
    let m = f64::from_bits(x.to_bits().wrapping_sub((k << 52) as u64));
    let s = (m - 1.0) / (m + 1.0);
    const SERIES: [f64; 10] = {
        let (mut terms, mut n) = ([0.0; 10], 0);
        while n < 10 {
            terms[n] = 2.0 / (2 * n + 1) as f64;
            n += 1;
        }
        terms
    };
    let mut series = SERIES[9];
    for n in (0..9).rev() {
        series = series.mul_add(s * s, SERIES[n]);
    }
    f64::from(k as i32).mul_add(std::f64::consts::LN_2, series * s)
}

/// Replaces each v by `sign(v)·|v/unit|^exponent`, for an exponent above 0.
pub(super) fn raise(values: &mut [f64], unit: f64, exponent: f64) {
    vectorized(
        #[inline(always)]
        || {
            for value in values {
                let size = (*value / unit).abs();
                let log = exponent * ln(size);
                let small = exp_nonpositive(-log.abs());
                let power = if log > 0.0 { 1.0 / small } else { small };
                *value = if size < f64::MIN_POSITIVE { 0.0 } else { power.copysign(*value) };
            }
        },
    );
}

/// Folds `term` of each pair of entries, in eight strands so that it vectorizes.
#[inline(always)]
fn fold(
    left: &[f64],
    right: &[f64],
    term: impl Fn(f64, f64) -> f64,
    join: impl Fn(f64, f64) -> f64,
) -> f64 {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<8>(), right.as_chunks::<8>());
    let mut strands = [0.0; 8];
    for (left, right) in left.iter().zip(right) {
        for at in 0..8 {
            strands[at] = join(strands[at], term(left[at], right[at]));
        }
    }
    let rest = left_rest.iter().zip(right_rest).map(|(&left, &right)| term(left, right));
    strands.into_iter().chain(rest).fold(0.0, join)
}

pub(super) fn dot(left: &[f64], right: &[f64]) -> f64 {
    fold(left, right, |left, right| left * right, |sum, term| sum + term)
}

/// `‖v‖_exponent`, for an exponent from 1 to ∞. No power overflows or vanishes.
pub fn norm(values: &[f64], exponent: f64) -> f64 {
    if exponent == 1.0 {
        return fold(values, values, |value, _| value.abs(), |sum, term| sum + term);
    }
    let top = fold(values, values, |value, _| value.abs(), |a, b| if b > a { b } else { a });
    if exponent.is_infinite() || top == 0.0 || top.is_infinite() {
        return top;
    }
    if exponent == 2.0 {
        return top * fold(values, values, |v, _| (v / top).powi(2), |a, b| a + b).sqrt();
    }
    let mut powers = values.to_vec();
    raise(&mut powers, top, exponent);
    top * norm(&powers, 1.0).powf(1.0 / exponent)
}
