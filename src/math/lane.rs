//! Lanes: cache lines of numbers, and the loops over them that compile to SIMD instructions.
//!
//! The loops inline into their caller and use whatever instructions it may. They avoid `mul_add`,
//! which is a library call wherever FMA instructions are not enabled.

use std::hint::black_box;
use std::ops::{Add, Mul};

use bytemuck::{Pod, Zeroable, cast_mut, cast_ref};

/// One cache line: eight `f64` or sixteen `f32`.
#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Lane([f64; 8]);

impl Lane {
    pub(crate) const ZERO: Self = Self([0.0; 8]);
}

/// `f32` or `f64`.
pub trait Real: Pod + PartialOrd + Add<Output = Self> + Mul<Output = Self> + Into<f64> {
    /// The numbers of one cache line.
    type Line: Pod + AsRef<[Self]> + AsMut<[Self]>;
    /// The nearest value of this type.
    fn nearest(value: f64) -> Self;
}

impl Real for f64 {
    type Line = [f64; 8];

    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value
    }
}

impl Real for f32 {
    type Line = [f32; 16];

    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value as f32
    }
}

/// Runs `work` with the widest instructions of this CPU. Only code inlined into it gains.
#[inline(always)]
pub(crate) fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// Stops the compiler from vectorizing a loop *across* lanes, with shuffles and gathers, so that it
/// vectorizes within each. It emits no instruction.
#[inline(always)]
fn within_lanes() {
    black_box(());
}

/// Whether a sum starts from nothing or from what its target holds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Sum {
    Replace,
    Add,
}

/// `out = Σ weight·term` or `out += Σ weight·term`, added from left to right.
#[inline(always)]
#[allow(
    clippy::needless_range_loop,
    reason = "constant ranges unroll; iterator adapters may not inline"
)]
pub(crate) fn combine<T: Real, const N: usize>(
    out: &mut [Lane],
    sum: Sum,
    terms: [(f64, &[Lane]); N],
) {
    for term in 0..N {
        assert!(terms[term].1.len() == out.len(), "vectors differ in length");
    }
    for index in 0..out.len() {
        let mut total: T::Line = *cast_ref(&out[index]);
        for term in 0..N {
            let weight = T::nearest(terms[term].0);
            let values: &T::Line = cast_ref(&terms[term].1[index]);
            for entry in 0..size_of::<Lane>() / size_of::<T>() {
                let (total, product) =
                    (&mut total.as_mut()[entry], weight * values.as_ref()[entry]);
                *total = if term == 0 && sum == Sum::Replace { product } else { *total + product };
            }
        }
        *cast_mut(&mut out[index]) = total;
        within_lanes();
    }
}

/// `out += weight·(to − from)`, which is exactly 0 wherever the two agree.
#[inline(always)]
pub(crate) fn add_gap<T: Real>(out: &mut [Lane], weight: f64, to: &[Lane], from: &[Lane]) {
    assert!(to.len() == out.len() && from.len() == out.len(), "vectors differ in length");
    let (weight, minus) = (T::nearest(weight), T::nearest(-1.0));
    for ((lane, to), from) in out.iter_mut().zip(to).zip(from) {
        let (mut total, to, from): (T::Line, &T::Line, &T::Line) =
            (*cast_ref(lane), cast_ref(to), cast_ref(from));
        for ((total, &to), &from) in total.as_mut().iter_mut().zip(to.as_ref()).zip(from.as_ref()) {
            *total = *total + weight * (to + minus * from);
        }
        *cast_mut(lane) = total;
        within_lanes();
    }
}

/// Replaces every entry, padding included, by its image.
#[inline(always)]
pub(super) fn map<T: Real>(lanes: &mut [Lane], image: impl Fn(T) -> T) {
    for lane in lanes {
        let mut values: T::Line = *cast_ref(lane);
        for value in values.as_mut() {
            *value = image(*value);
        }
        *cast_mut(lane) = values;
        within_lanes();
    }
}

/// `‖v‖²`, summed in `f64`.
#[inline(always)]
pub(super) fn norm_sq<T: Real>(lanes: &[Lane]) -> f64 {
    let mut sums = [0.0; 4];
    for lane in lanes {
        let values: &T::Line = cast_ref(lane);
        for eight in values.as_ref().as_chunks::<8>().0 {
            for entry in 0..4 {
                let (low, high): (f64, f64) = (eight[entry].into(), eight[entry + 4].into());
                sums[entry] += low * low + high * high;
            }
        }
        within_lanes();
    }
    (sums[0] + sums[2]) + (sums[1] + sums[3])
}
