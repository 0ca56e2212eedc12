//! Records as dense rows, and the selection of them that one gradient covers.

use std::ops::Range;

use bytemuck::cast_slice_mut;

use crate::data::Records;
use crate::math::{Lane, Precision, Real, Sum, Vector, combine, vectorized, with_real};
use crate::nn::Inputs;
use crate::problem::Sample;

/// Labelled records, each a row of whole lanes.
pub(super) struct Examples {
    features: Vector,
    classes: Vec<u32>,
    width: usize,
}

impl Examples {
    /// The `chosen` of `records`.
    pub(super) fn new(
        records: &Records,
        chosen: impl ExactSizeIterator<Item = usize>,
        width: usize,
        precision: Precision,
    ) -> Self {
        let mut classes = Vec::with_capacity(chosen.len());
        let stride = precision.padded(width);
        let mut features = Vector::zeros(chosen.len() * stride, precision);
        let mut values = vec![0.0; width];
        with_real!(precision, T => {
            for (record, row) in chosen.zip(features.entries_mut::<T>().chunks_exact_mut(stride)) {
                classes.push(records.class(record) as u32);
                records.write_features(record, &mut values);
                row.iter_mut().zip(&values).for_each(|(entry, &value)| *entry = T::nearest(value));
            }
        });
        Self { features, classes, width }
    }

    pub(super) fn row_bytes(width: usize, precision: Precision) -> u64 {
        (precision.padded(width) * precision.bytes()) as u64
    }

    pub(super) fn len(&self) -> usize {
        self.classes.len()
    }

    pub(super) fn width(&self) -> usize {
        self.width
    }

    pub(super) fn features(&self) -> &Vector {
        &self.features
    }
}

/// Some of the examples, clean or perturbed. Its *draws* are numbered from 0.
pub(super) struct Batch<'a> {
    examples: &'a Examples,
    /// δ, a row for each example, and γ.
    perturbation: Option<(&'a Vector, f64)>,
    selection: Selection<'a>,
    /// Whether only the direction of each record's gradient matters, however small its length.
    pub is_attacked: bool,
    /// The largest norm of one record's gradient in x.
    pub clip: Option<f64>,
    /// What sums of gradients are divided by, if not by the number of draws.
    divisor: Option<f64>,
}

enum Selection<'a> {
    Run(Range<usize>),
    Drawn(&'a [u32]),
}

impl<'a> Batch<'a> {
    pub(super) fn clean(examples: &'a Examples, records: Range<usize>) -> Self {
        Self {
            examples,
            perturbation: None,
            selection: Selection::Run(records),
            clip: None,
            is_attacked: false,
            divisor: None,
        }
    }

    pub(super) fn perturbed(
        examples: &'a Examples,
        offsets: &'a Vector,
        gamma: f64,
        drawn: Option<&'a [u32]>,
    ) -> Self {
        let selection = drawn.map_or(Selection::Run(0..examples.len()), Selection::Drawn);
        Self {
            examples,
            perturbation: Some((offsets, gamma)),
            selection,
            ..Self::clean(examples, 0..0)
        }
    }

    /// The same draws, summed as `sample` asks.
    pub(super) fn bounded(self, sample: Sample<'_>) -> Self {
        let clip = Some(sample.clip).filter(|clip| clip.is_finite());
        Self { clip, divisor: Some(sample.divisor), ..self }
    }

    pub(super) fn divisor(&self) -> f64 {
        self.divisor.unwrap_or(self.len() as f64)
    }

    pub(super) fn len(&self) -> usize {
        match &self.selection {
            Selection::Run(records) => records.len(),
            Selection::Drawn(records) => records.len(),
        }
    }

    /// The draws, `size` at a time.
    pub(super) fn chunks(&self, size: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let len = self.len();
        (0..len).step_by(size).map(move |start| start..(start + size).min(len))
    }

    #[inline(always)]
    pub(super) fn class(&self, draw: usize) -> usize {
        self.examples.classes[self.record(draw)] as usize
    }

    /// Writes `ξ + δ` for each of `draws` into the rows of `out`.
    pub(super) fn write_inputs<T: Real>(&self, draws: Range<usize>, out: &mut [T]) {
        self.for_each_row(
            draws,
            out,
            #[inline(always)]
            |row, span| {
                let clean = (1.0, &self.examples.features.lanes()[span.clone()]);
                match self.perturbation {
                    Some((offsets, _)) => {
                        combine::<T, 2>(row, Sum::Replace, [clean, (1.0, &offsets.lanes()[span])])
                    }
                    None => combine::<T, 1>(row, Sum::Replace, [clean]),
                }
            },
        );
    }

    /// Adds the gradient of the mean penalty, `−2γδ/len`, for each of `draws` to the rows of `k`.
    pub(super) fn add_penalty<T: Real>(&self, draws: Range<usize>, k: &mut [T]) {
        let Some((offsets, gamma)) = self.perturbation else { return };
        let weight = -2.0 * gamma / self.divisor();
        self.for_each_row(
            draws,
            k,
            #[inline(always)]
            |row, span| combine::<T, 1>(row, Sum::Add, [(weight, &offsets.lanes()[span])]),
        );
    }

    #[inline(always)]
    fn record(&self, draw: usize) -> usize {
        match &self.selection {
            Selection::Run(records) => records.start + draw,
            Selection::Drawn(records) => records[draw] as usize,
        }
    }

    /// Visits each row of `rows`, with the lanes that its record takes among the examples.
    #[inline(always)]
    fn for_each_row<T: Real>(
        &self,
        draws: Range<usize>,
        rows: &mut [T],
        visit: impl Fn(&mut [Lane], Range<usize>),
    ) {
        let lanes = self.examples.features.precision().lanes(self.examples.width);
        vectorized(
            #[inline(always)]
            || {
                for (draw, row) in
                    draws.zip(cast_slice_mut::<T, Lane>(rows).chunks_exact_mut(lanes))
                {
                    let start = self.record(draw) * lanes;
                    visit(row, start..start + lanes);
                }
            },
        );
    }
}

impl Inputs for &Batch<'_> {
    fn count(&self) -> usize {
        self.len()
    }

    fn stride(&self) -> usize {
        Precision::Single.padded(self.examples.width)
    }

    fn write(&self, draw: usize, row: &mut [f32]) {
        let start = self.record(draw) * self.stride();
        row.copy_from_slice(&self.examples.features.entries()[start..][..row.len()]);
        if let Some((offsets, _)) = self.perturbation {
            let offsets = &offsets.entries::<f32>()[start..];
            row.iter_mut().zip(offsets).for_each(|(input, offset)| *input += offset);
        }
    }
}
