//! A small matrix with rows of whole cache lines.

use std::array::from_fn;

use bytemuck::{cast_slice, cast_slice_mut};

use crate::math::{Lane, Precision, vectorized};

/// The rows that are transposed at a time.
const BLOCK: usize = 8;

/// A matrix whose rows are padded to whole lanes. It keeps its room when it changes shape.
#[derive(Default)]
pub(super) struct Sheet {
    lanes: Vec<Lane>,
    rows: usize,
    stride: usize,
}

impl Sheet {
    /// Takes a shape, holding anything.
    pub(super) fn reshape(&mut self, rows: usize, width: usize) -> &mut [f64] {
        (self.rows, self.stride) = (rows, Precision::Double.padded(width));
        let lanes = rows * Precision::Double.lanes(width);
        self.lanes.resize(lanes.max(self.lanes.len()), Lane::ZERO);
        self.values_mut()
    }

    /// Takes a shape, holding zeros.
    pub(super) fn clear(&mut self, rows: usize, width: usize) -> &mut [f64] {
        let values = self.reshape(rows, width);
        values.fill(0.0);
        values
    }

    pub(super) fn copy_from(&mut self, other: &Self) {
        self.reshape(other.rows, other.stride).copy_from_slice(other.values());
    }

    /// Adds `values`, which have its shape.
    pub(super) fn add(&mut self, values: &[f64]) {
        vectorized(
            #[inline(always)]
            || self.values_mut().iter_mut().zip(values).for_each(|(sum, value)| *sum += value),
        );
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.rows
    }

    #[inline(always)]
    pub(super) fn stride(&self) -> usize {
        self.stride
    }

    #[inline(always)]
    pub(super) fn values(&self) -> &[f64] {
        &cast_slice(&self.lanes)[..self.rows * self.stride]
    }

    #[inline(always)]
    pub(super) fn values_mut(&mut self) -> &mut [f64] {
        &mut cast_slice_mut(&mut self.lanes)[..self.rows * self.stride]
    }

    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> &[f64] {
        &cast_slice(&self.lanes)[row * self.stride..][..self.stride]
    }

    #[inline(always)]
    pub(super) fn row_mut(&mut self, row: usize) -> &mut [f64] {
        &mut cast_slice_mut(&mut self.lanes)[row * self.stride..][..self.stride]
    }

    /// One entry of each row.
    pub(super) fn column(&self, column: usize) -> impl Iterator<Item = f64> {
        self.values()[column..].iter().step_by(self.stride).copied()
    }

    pub(super) fn column_mut(&mut self, column: usize) -> impl Iterator<Item = &mut f64> {
        let stride = self.stride;
        self.values_mut()[column..].iter_mut().step_by(stride)
    }

    /// Becomes the transpose of `matrix`, which lies by rows and has so many `columns`.
    #[allow(clippy::needless_range_loop, reason = "it takes a column of every row")]
    pub(super) fn read_transposed(&mut self, matrix: &[f64], columns: usize) {
        let width = matrix.len() / columns;
        self.reshape(columns, width);
        let (blocks, whole) = (matrix.chunks_exact(BLOCK * columns), width / BLOCK * BLOCK);
        for (at, block) in blocks.enumerate() {
            let from: [_; BLOCK] = from_fn(|row| &block[row * columns..][..columns]);
            for column in 0..columns {
                self.row_mut(column).as_chunks_mut().0[at] =
                    from_fn::<_, BLOCK, _>(|row| from[row][column]);
            }
        }
        for column in 0..columns {
            for (at, entry) in self.row_mut(column).iter_mut().enumerate().skip(whole) {
                *entry = matrix.get(at * columns + column).copied().unwrap_or(0.0);
            }
        }
    }

    /// The reverse of [`read_transposed`](Self::read_transposed).
    pub(super) fn write_transposed(&self, matrix: &mut [f64]) {
        let (columns, width) = (self.rows, matrix.len() / self.rows);
        for (at, mut block) in matrix.chunks_exact_mut(BLOCK * columns).enumerate() {
            let mut into: [_; BLOCK] =
                from_fn(|_| block.split_off_mut(..columns).expect("a whole block"));
            for column in 0..columns {
                let values = self.row(column).as_chunks::<BLOCK>().0[at];
                into.iter_mut().zip(values).for_each(|(into, value)| into[column] = value);
            }
        }
        for at in width / BLOCK * BLOCK..width {
            matrix[at * columns..]
                .iter_mut()
                .zip(self.column(at))
                .for_each(|(into, value)| *into = value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn transposing_pads_with_zeros_and_comes_back() {
        for (rows, columns) in [(1, 1), (8, 3), (19, 1), (27, 10)] {
            let matrix: Vec<_> = (1..=rows * columns).map(|at| at as f64).collect();
            let (mut transposed, mut back) = (Sheet::default(), vec![0.0; matrix.len()]);
            transposed.reshape(11, 40).fill(7.0);
            transposed.read_transposed(&matrix, columns);
            for column in 0..columns {
                for (row, &entry) in transposed.row(column).iter().enumerate() {
                    assert_eq!(
                        entry,
                        if row < rows { matrix[row * columns + column] } else { 0.0 }
                    );
                }
            }
            transposed.write_transposed(&mut back);
            assert_eq!(back, matrix);
        }
    }
}
