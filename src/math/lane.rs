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

/// Visits `0..count`, the lanes of a vector of `T`.
///
/// One lane of `f64` is a small problem, where the loop would cost as much as the arithmetic. In
/// the loop, `black_box` stops the compiler from vectorizing *across* lanes, with shuffles and
/// gathers, so that it vectorizes within each. It emits no instruction.
#[inline(always)]
fn each_lane<T: Real>(count: usize, mut visit: impl FnMut(usize)) {
    if size_of::<T>() == size_of::<f64>() && count == 1 {
        return visit(0);
    }
    for index in 0..count {
        visit(index);
        black_box(());
    }
}

impl Lane {
    /// `self = weight·term` or `self += weight·term`.
    #[inline(always)]
    pub(crate) fn take_in<T: Real>(&mut self, sum: Sum, weight: f64, term: &Self) {
        let (totals, values): (&mut T::Line, &T::Line) = (cast_mut(self), cast_ref(term));
        for entry in 0..size_of::<Self>() / size_of::<T>() {
            let product = T::nearest(weight) * values.as_ref()[entry];
            let total = &mut totals.as_mut()[entry];
            *total = if sum == Sum::Replace { product } else { *total + product };
        }
    }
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
    each_lane::<T>(
        out.len(),
        #[inline(always)]
        |index| {
            let mut total = out[index];
            for term in 0..N {
                let sum = if term == 0 { sum } else { Sum::Add };
                total.take_in::<T>(sum, terms[term].0, &terms[term].1[index]);
            }
            out[index] = total;
        },
    );
}

/// `out += weight·(to − from)`, which is exactly 0 wherever the two agree.
#[inline(always)]
pub(crate) fn add_gap<T: Real>(out: &mut [Lane], weight: f64, to: &[Lane], from: &[Lane]) {
    assert!(to.len() == out.len() && from.len() == out.len(), "vectors differ in length");
    each_lane::<T>(
        out.len(),
        #[inline(always)]
        |index| {
            let (mut total, mut gap) = (out[index], to[index]);
            gap.take_in::<T>(Sum::Add, -1.0, &from[index]);
            total.take_in::<T>(Sum::Add, weight, &gap);
            out[index] = total;
        },
    );
}

/// Replaces every entry, padding included, by its image.
#[inline(always)]
pub(super) fn map<T: Real>(lanes: &mut [Lane], image: impl Fn(T) -> T) {
    each_lane::<T>(
        lanes.len(),
        #[inline(always)]
        |index| {
            let mut values: T::Line = *cast_ref(&lanes[index]);
            for value in values.as_mut() {
                *value = image(*value);
            }
            *cast_mut(&mut lanes[index]) = values;
        },
    );
}

/// `‖v‖²`, summed in `f64`.
#[inline(always)]
pub(super) fn norm_sq<T: Real>(lanes: &[Lane]) -> f64 {
    // Adding to −0 changes nothing, so the compiler can leave it out.
    let mut sums = [-0.0; 4];
    each_lane::<T>(
        lanes.len(),
        #[inline(always)]
        |index| {
            let values: &T::Line = cast_ref(&lanes[index]);
            for eight in values.as_ref().as_chunks::<8>().0 {
                for entry in 0..4 {
                    let (low, high): (f64, f64) = (eight[entry].into(), eight[entry + 4].into());
                    sums[entry] += low * low + high * high;
                }
            }
        },
    );
    if lanes.is_empty() { 0.0 } else { (sums[0] + sums[2]) + (sums[1] + sums[3]) }
}
