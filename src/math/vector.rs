//! The vector that methods compute with.

use bytemuck::{cast_slice, cast_slice_mut};
use serde::{Deserialize, Serialize};

use super::Lanes;
use super::lane::{self, Lane, Real, Sum};

/// The number type of a problem. Its vectors and messages all share it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Precision {
    /// `f32`.
    Single,
    /// `f64`.
    Double,
}

impl Precision {
    /// The size of one number.
    #[inline(always)]
    pub fn bytes(self) -> usize {
        match self {
            Self::Single => 4,
            Self::Double => 8,
        }
    }

    /// `len`, rounded up to whole cache lines.
    #[inline(always)]
    pub fn padded(self, len: usize) -> usize {
        len.next_multiple_of(size_of::<Lane>() / self.bytes())
    }

    /// The cache lines that `len` numbers take.
    #[inline(always)]
    pub(crate) fn lanes(self, len: usize) -> usize {
        (len * self.bytes()).div_ceil(size_of::<Lane>())
    }
}

/// Evaluates `$body` with `$T` as the number type of `$precision`.
macro_rules! with_real {
    ($precision:expr, $T:ident => $body:expr) => {
        match $precision {
            $crate::math::Precision::Double => {
                type $T = f64;
                $body
            }
            $crate::math::Precision::Single => {
                type $T = f32;
                $body
            }
        }
    };
}
pub(crate) use with_real;

/// A vector of `f32` or `f64`, aligned and padded with zeros to whole cache lines.
///
/// The precision is a run-time property, so that a method is written once for both. Vectors that
/// meet in one operation must agree in length and precision, or it panics.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "(Precision, Vec<f64>)", into = "(Precision, Vec<f64>)")]
pub struct Vector {
    lanes: Lanes,
    /// The entries of the last lane that are not part of the vector.
    padding: u8,
    precision: Precision,
}

impl From<(Precision, Vec<f64>)> for Vector {
    fn from((precision, values): (Precision, Vec<f64>)) -> Self {
        Self::from_values(&values, precision)
    }
}

impl From<Vector> for (Precision, Vec<f64>) {
    fn from(vector: Vector) -> Self {
        (vector.precision, vector.values().collect())
    }
}

impl Vector {
    /// `len` zeros.
    pub fn zeros(len: usize, precision: Precision) -> Self {
        let lanes = Lanes::zeros(precision.lanes(len));
        Self { lanes, padding: (precision.padded(len) - len) as u8, precision }
    }

    /// Zeros of this length and precision.
    pub fn zeros_like(&self) -> Self {
        Self::zeros(self.len(), self.precision)
    }

    /// A vector of this size that holds anything: the one `kept`, if it fits.
    pub(crate) fn scratch(kept: &mut Option<Self>, len: usize, precision: Precision) -> &mut Self {
        kept.take_if(|kept| kept.len() != len || kept.precision != precision);
        kept.get_or_insert_with(|| Self::zeros(len, precision))
    }

    /// The values, rounded to `precision`.
    pub fn from_values(values: &[f64], precision: Precision) -> Self {
        let mut vector = Self::zeros(values.len(), precision);
        with_real!(precision, T => {
            (vector.entries_mut::<T>().iter_mut().zip(values)).for_each(|(entry, &value)| *entry = T::nearest(value));
        });
        vector
    }

    /// The number of entries.
    #[inline(always)]
    pub fn len(&self) -> usize {
        with_real!(self.precision, T => cast_slice::<_, T>(&self.lanes).len())
            - usize::from(self.padding)
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.lanes.is_empty()
    }

    /// The number type of the entries.
    #[inline(always)]
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// The entries. Panics unless `T` is the vector's number type.
    #[inline(always)]
    pub fn entries<T: Real>(&self) -> &[T] {
        assert!(size_of::<T>() == self.precision.bytes(), "the vector has another precision");
        &cast_slice(&self.lanes)[..self.len()]
    }

    /// The entries, to change. Panics unless `T` is the vector's number type.
    #[inline(always)]
    pub fn entries_mut<T: Real>(&mut self) -> &mut [T] {
        let len = self.entries::<T>().len();
        &mut cast_slice_mut(&mut self.lanes)[..len]
    }

    /// The entries as `f64`, whatever the precision.
    pub fn values(&self) -> impl Iterator<Item = f64> {
        let (singles, doubles): (&[f32], &[f64]) = match self.precision {
            Precision::Single => (self.entries(), &[]),
            Precision::Double => (&[], self.entries()),
        };
        singles.iter().map(|&value| f64::from(value)).chain(doubles.iter().copied())
    }

    /// `self = Σ weight·vector`.
    #[inline(always)]
    pub fn set<const N: usize>(&mut self, terms: [(f64, &Self); N]) {
        self.combine(Sum::Replace, Self::lanes_of(terms));
    }

    /// `self += Σ weight·vector`.
    #[inline(always)]
    pub fn add<const N: usize>(&mut self, terms: [(f64, &Self); N]) {
        self.combine(Sum::Add, Self::lanes_of(terms));
    }

    /// `self *= factor`.
    #[inline(always)]
    pub fn scale(&mut self, factor: f64) {
        with_real!(self.precision, T => lane::map(&mut self.lanes, |value: T| value * T::nearest(factor)));
    }

    /// `self[i] = rule(self[i], others[..][i])`, for the steps that are not linear.
    pub fn update<const N: usize>(
        &mut self,
        others: [&Self; N],
        rule: impl Fn(f64, [f64; N]) -> f64,
    ) {
        with_real!(self.precision, T => self.update_as::<T, N>(others, rule));
    }

    fn update_as<T: Real, const N: usize>(
        &mut self,
        others: [&Self; N],
        rule: impl Fn(f64, [f64; N]) -> f64,
    ) {
        let others = others.map(Self::entries::<T>);
        assert!(others.iter().all(|other| other.len() == self.len()), "vectors differ in length");
        for (index, entry) in self.entries_mut::<T>().iter_mut().enumerate() {
            *entry = T::nearest(rule((*entry).into(), others.map(|other| other[index].into())));
        }
    }

    /// Copies two vectors, end to end, into this one.
    #[inline(always)]
    pub fn join(&mut self, [first, second]: [&Self; 2]) {
        with_real!(self.precision, T => {
            let (head, tail) = self.entries_mut::<T>().split_at_mut(first.len());
            head.copy_from_slice(first.entries());
            tail.copy_from_slice(second.entries());
        });
    }

    /// The reverse of [`join`](Self::join).
    #[inline(always)]
    pub fn split_into(&self, [first, second]: [&mut Self; 2]) {
        with_real!(self.precision, T => {
            let (head, tail) = self.entries::<T>().split_at(first.len());
            first.entries_mut().copy_from_slice(head);
            second.entries_mut().copy_from_slice(tail);
        });
    }

    /// `‖self‖²`.
    #[inline(always)]
    pub fn norm_sq(&self) -> f64 {
        with_real!(self.precision, T => lane::norm_sq::<T>(&self.lanes))
    }

    /// `‖v‖²` of each stretch of `len` entries, which must be whole cache lines.
    pub(crate) fn norms_sq(&self, len: usize) -> impl Iterator<Item = f64> {
        (self.lanes.chunks(self.precision.lanes(len).max(1)))
            .map(|row| with_real!(self.precision, T => lane::norm_sq::<T>(row)))
    }

    /// Whether it is one lane of `f64`, for which loops and their checks would cost more than the
    /// arithmetic.
    #[inline(always)]
    pub(crate) fn is_one_lane(&self) -> bool {
        self.lanes.len() == 1 && self.precision == Precision::Double
    }

    #[inline(always)]
    pub(crate) fn lanes(&self) -> &[Lane] {
        &self.lanes
    }

    /// The caller must leave the padding zero.
    #[inline(always)]
    pub(crate) fn lanes_mut(&mut self) -> &mut [Lane] {
        &mut self.lanes
    }

    #[inline(always)]
    pub(crate) fn combine<const N: usize>(&mut self, sum: Sum, terms: [(f64, &[Lane]); N]) {
        if self.is_one_lane() {
            return lane::combine::<f64, N>(&mut self.lanes, sum, terms);
        }
        with_real!(self.precision, T => lane::combine::<T, N>(&mut self.lanes, sum, terms));
    }

    #[inline(always)]
    pub(crate) fn lanes_of<const N: usize>(terms: [(f64, &Self); N]) -> [(f64, &[Lane]); N] {
        let mut lanes = [(0.0, &[][..]); N];
        for index in 0..N {
            lanes[index] = (terms[index].0, terms[index].1.lanes());
        }
        lanes
    }
}
