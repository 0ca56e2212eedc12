//! Where a pass gets its records.

/// A batch: record `r` is the network's inputs from `values[r * stride]` on.
#[derive(Debug, Clone, Copy)]
pub struct Rows<'a> {
    /// The records, and whatever lies between them.
    pub values: &'a [f32],
    /// How many records; none is allowed.
    pub count: usize,
    /// From the start of one record to the next.
    pub stride: usize,
}

/// A batch whose records are made as they are needed.
pub trait Inputs {
    /// How many records; none is allowed.
    fn count(&self) -> usize;
    /// From one record's gradient in its inputs to the next.
    fn stride(&self) -> usize;
    /// Writes a record's inputs.
    fn write(&self, record: usize, row: &mut [f32]);
}

impl Inputs for Rows<'_> {
    fn count(&self) -> usize {
        self.count
    }

    fn stride(&self) -> usize {
        self.stride
    }

    fn write(&self, record: usize, row: &mut [f32]) {
        row.copy_from_slice(&self.values[record * self.stride..][..row.len()]);
    }
}
