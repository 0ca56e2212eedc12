//! A view of a slice as a matrix.

use faer::MatRef;

/// A matrix stored by rows, or the transpose of one.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    pub values: &'a [f32],
    pub rows: usize,
    pub columns: usize,
    pub stride: usize,
    pub transposed: bool,
}

impl<'a> Matrix<'a> {
    /// Rows that start `stride` apart.
    pub fn strided(values: &'a [f32], rows: usize, columns: usize, stride: usize) -> Self {
        Self { values, rows, columns, stride, transposed: false }
    }

    /// All of `values`, as rows of `columns`.
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        Self::strided(values, values.len() / columns, columns, columns)
    }

    /// The transpose.
    pub fn t(self) -> Self {
        Self { rows: self.columns, columns: self.rows, transposed: !self.transposed, ..self }
    }

    /// Its numbers from one entry on.
    #[inline(always)]
    pub fn starting_at(self, row: usize, column: usize) -> &'a [f32] {
        let (major, minor) = if self.transposed { (column, row) } else { (row, column) };
        &self.values[major * self.stride + minor..]
    }

    /// How much of `values` it spans.
    pub fn extent(self) -> usize {
        self.stride * if self.transposed { self.columns } else { self.rows }
    }

    /// The same matrix for faer.
    pub fn view(self) -> MatRef<'a, f32> {
        if self.transposed {
            return self.t().view().transpose();
        }
        let Self { values, rows, columns, stride, .. } = self;
        MatRef::from_row_major_slice_with_stride(values, rows, columns, stride)
    }
}
