//! The selection of records that one gradient covers.

use std::ops::Range;

use bytemuck::cast_slice_mut;

use super::examples::Examples;
use crate::math::{Lane, Precision, Real, Sum, Vector, combine, vectorized};
use crate::nn::{Inputs, Prefetch};
use crate::problem::Sample;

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
    pub(super) fn write_inputs(&self, draws: Range<usize>, out: &mut [f64]) {
        self.fetch(draws.clone());
        let offsets = self.perturbation.map(|(offsets, _)| offsets.lanes());
        self.for_each_row(
            draws,
            out,
            #[inline(always)]
            |row, record, span| {
                let offset = offsets.map(|offsets| (1.0, &offsets[span.clone()]));
                let Some(sparse) = &self.examples.sparse else {
                    let clean = (1.0, &self.examples.features().lanes()[span]);
                    return match offset {
                        Some(offset) => combine::<f64, 2>(row, Sum::Replace, [clean, offset]),
                        None => combine::<f64, 1>(row, Sum::Replace, [clean]),
                    };
                };
                match offset {
                    Some(offset) => combine::<f64, 1>(row, Sum::Replace, [offset]),
                    None => row.fill(Lane::ZERO),
                }
                sparse.add_row(record as u32, 1.0, cast_slice_mut(row));
            },
        );
    }

    /// Asks for the start of every drawn row at once, so that the waits for memory overlap.
    fn fetch(&self, draws: Range<usize>) {
        const ENTRIES: usize = 128;
        fn fetch<T>(values: &[T]) {
            Prefetch::new(values, 0, ENTRIES, 1).step();
        }
        let Selection::Drawn(records) = self.selection else { return };
        let stride = Precision::Double.padded(self.examples.width());
        for &record in &records[draws] {
            let row =
                |rows: &Vector| fetch(&rows.entries::<f64>()[record as usize * stride..][..stride]);
            fetch(&self.examples.classes[record as usize..][..1]);
            self.perturbation.inspect(|(offsets, _)| row(offsets));
            match self.examples.sparse.as_ref().map(|sparse| sparse.row(record)) {
                Some((columns, values)) => {
                    fetch(columns);
                    fetch(values);
                }
                None => row(self.examples.features()),
            }
        }
    }

    /// The rows of δ from `draw` on, if the draws take them in order.
    pub(super) fn offsets_from(&self, draw: usize) -> &[f64] {
        let (Selection::Run(_), Some((offsets, _))) = (&self.selection, self.perturbation) else {
            return &[];
        };
        &offsets.entries()[self.record(draw) * Precision::Double.padded(self.examples.width())..]
    }

    /// A draw's row of δ, in double precision.
    pub(super) fn offset(&self, draw: usize) -> &'a [f64] {
        let stride = Precision::Double.padded(self.examples.width());
        &self.perturbation().0.entries()[self.record(draw) * stride..][..stride]
    }

    /// The gradient of the mean penalty is this times δ.
    pub(super) fn penalty(&self) -> f64 {
        -2.0 * self.perturbation().1 / self.divisor()
    }

    fn perturbation(&self) -> (&'a Vector, f64) {
        self.perturbation.expect("a gradient in y is taken at some δ")
    }

    /// Adds the gradient of the mean penalty to the rows of `k`.
    pub(super) fn add_penalty(&self, k: &mut [f32]) {
        let (offsets, weight) = (self.perturbation().0, self.penalty());
        self.for_each_row(
            0..self.len(),
            k,
            #[inline(always)]
            |row, _, span| combine::<f32, 1>(row, Sum::Add, [(weight, &offsets.lanes()[span])]),
        );
    }

    #[inline(always)]
    fn record(&self, draw: usize) -> usize {
        match &self.selection {
            Selection::Run(records) => records.start + draw,
            Selection::Drawn(records) => records[draw] as usize,
        }
    }

    /// Visits each row of `rows`, with its record and the lanes that this takes among the examples.
    #[inline(always)]
    fn for_each_row<T: Real>(
        &self,
        draws: Range<usize>,
        rows: &mut [T],
        visit: impl Fn(&mut [Lane], usize, Range<usize>),
    ) {
        let lanes = self.examples.precision.lanes(self.examples.width());
        vectorized(
            #[inline(always)]
            || {
                for (draw, row) in
                    draws.zip(cast_slice_mut::<T, Lane>(rows).chunks_exact_mut(lanes))
                {
                    let record = self.record(draw);
                    visit(row, record, record * lanes..(record + 1) * lanes);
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
        Precision::Single.padded(self.examples.width())
    }

    fn write(&self, draw: usize, row: &mut [f32]) {
        let start = self.record(draw) * self.stride();
        row.copy_from_slice(&self.examples.features().entries()[start..][..row.len()]);
        if let Some((offsets, _)) = self.perturbation {
            let offsets = &offsets.entries::<f32>()[start..];
            row.iter_mut().zip(offsets).for_each(|(input, offset)| *input += offset);
        }
    }
}
