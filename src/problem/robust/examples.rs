//! Records as rows of numbers.

use std::sync::OnceLock;

use crate::data::Records;
use crate::math::{Precision, Real, Vector, with_real};
use crate::problem::convex::Sparse;

/// Labelled records.
pub(super) struct Examples {
    /// A row of whole lanes for each. Beside `sparse`, it is made only when asked for.
    dense: OnceLock<Vector>,
    /// In double precision, records that are mostly zeros: memory bounds a linear model's speed.
    pub sparse: Option<Sparse>,
    pub classes: Vec<u32>,
    width: usize,
    pub precision: Precision,
}

impl Examples {
    /// The `chosen` of `records`.
    pub(super) fn new(
        records: &Records,
        chosen: impl ExactSizeIterator<Item = usize>,
        width: usize,
        precision: Precision,
    ) -> Self {
        let chosen: Vec<_> = chosen.collect();
        let classes = chosen.iter().map(|&record| records.class(record) as u32).collect();
        let sparse =
            (precision == Precision::Double).then(|| Sparse::if_thin(records, &chosen, width));
        let examples =
            Self { dense: OnceLock::new(), sparse: sparse.flatten(), classes, width, precision };
        if examples.sparse.is_none() {
            examples.dense_from(|row, values| records.write_features(chosen[row], values));
        }
        examples
    }

    /// The dense rows, which `write` fills if they are still to be made.
    fn dense_from(&self, write: impl Fn(usize, &mut [f64])) -> &Vector {
        self.dense.get_or_init(|| {
            let stride = self.precision.padded(self.width);
            let mut features = Vector::zeros(self.len() * stride, self.precision);
            let mut values = vec![0.0; self.width];
            with_real!(self.precision, T => {
                for (number, row) in features.entries_mut::<T>().chunks_exact_mut(stride).enumerate() {
                    write(number, &mut values);
                    row.iter_mut().zip(&values).for_each(|(entry, &value)| *entry = T::nearest(value));
                }
            });
            features
        })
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

    /// A row of whole lanes for each record.
    pub(super) fn features(&self) -> &Vector {
        self.dense_from(|row, values| {
            values.fill(0.0);
            self.sparse.iter().for_each(|sparse| sparse.add_row(row as u32, 1.0, values));
        })
    }
}
