//! Biases and the ELU, `x` above zero and `exp(x) − 1` below, with their gradients.

use std::f32::consts::LOG2_E;

use pulp::{Arch, Simd, WithSimd};

/// Adds `biases` to each row of `values`.
pub fn add_biases(values: &mut [f32], biases: &[f32]) {
    Arch::new().dispatch(
        #[inline(always)]
        || values.chunks_exact_mut(biases.len()).for_each(|row| add(row, biases)),
    );
}

/// Adds each row of `rows` to `sum`.
pub fn add_rows(sum: &mut [f32], rows: &[f32]) {
    Arch::new().dispatch(
        #[inline(always)]
        || rows.chunks_exact(sum.len()).for_each(|row| add(sum, row)),
    );
}

/// `sum += term`.
#[inline(always)]
pub fn add(sum: &mut [f32], term: &[f32]) {
    sum.iter_mut().zip(term).for_each(|(sum, term)| *sum += term);
}

/// Applies the ELU in place.
pub fn elu(values: &mut [f32]) {
    struct Elu<'a>(&'a mut [f32]);
    impl WithSimd for Elu<'_> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let (vectors, tail) = S::as_mut_simd_f32s(self.0);
            for vector in vectors {
                *vector = elu_of(simd, *vector);
            }
            simd.partial_store_f32s(tail, elu_of(simd, simd.partial_load_f32s(tail)));
        }
    }
    Arch::new().dispatch(Elu(values));
}

/// With `x = n·ln 2 + r`, `exp(x) − 1 = 2ⁿ·(exp(r) − 1) + (2ⁿ − 1)`, which is precise near 0.
#[inline(always)]
fn elu_of<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    /// Adding this rounds to a whole number n and leaves `n + 127`, 2ⁿ's exponent, in the low bits.
    const ROUNDER: f32 = 12_582_912.0 + 127.0;
    /// Taylor's series of `(exp(r) − 1 − r)/r²`, highest power first.
    const SERIES: [f32; 5] = [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5];

    // Below −20 the result rounds to −1.
    let low = simd.max_f32s(x, simd.splat_f32s(-20.0));
    let rounded = simd.mul_add_e_f32s(low, simd.splat_f32s(LOG2_E), simd.splat_f32s(ROUNDER));
    let n = simd.sub_f32s(rounded, simd.splat_f32s(ROUNDER));
    let r = simd.mul_add_e_f32s(n, simd.splat_f32s(-std::f32::consts::LN_2), low);
    let mut series = simd.splat_f32s(SERIES[0]);
    for &coefficient in &SERIES[1..] {
        series = simd.mul_add_e_f32s(series, r, simd.splat_f32s(coefficient));
    }
    let small = simd.mul_add_e_f32s(series, simd.mul_f32s(r, r), r);
    let exponent = simd.wrapping_dyn_shl_u32s(bytemuck::cast(rounded), simd.splat_u32s(23));
    let power = bytemuck::cast(exponent);
    let below = simd.mul_add_e_f32s(power, small, simd.sub_f32s(power, simd.splat_f32s(1.0)));
    simd.select_f32s(simd.less_than_f32s(x, simd.splat_f32s(0.0)), below, x)
}

/// Takes gradients back through an ELU that gave `outputs`. Its slope is `min(output, 0) + 1`.
pub fn elu_backward(gradients: &mut [f32], outputs: &[f32]) {
    Arch::new().dispatch(
        #[inline(always)]
        || {
            for (gradient, &output) in gradients.iter_mut().zip(outputs) {
                *gradient *= if output > 0.0 { 1.0 } else { output + 1.0 };
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn elu_is_accurate_from_tiny_to_huge() {
        let sizes = (-9000..9001).map(|step| 1.005f32.powi(step));
        let inputs: Vec<f32> = sizes.flat_map(|size| [-size, size]).chain([0.0]).collect();
        let mut outputs = inputs.clone();
        elu(&mut outputs);
        for (x, found) in inputs.into_iter().map(f64::from).zip(outputs) {
            let expected = if x > 0.0 { x } else { x.exp_m1() };
            assert!((f64::from(found) - expected).abs() <= 5e-7 * expected.abs(), "{x}: {found}");
        }
    }

    #[test]
    fn elu_does_not_hide_divergence() {
        let mut values = [f32::NAN, f32::INFINITY];
        elu(&mut values);
        assert!(values[0].is_nan() && values[1] == f32::INFINITY);
    }
}
