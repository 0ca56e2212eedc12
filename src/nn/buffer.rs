//! Working memory that starts on a cache line and only ever grows.

/// Numbers in a 64-byte cache line.
pub const LINE: usize = 16;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line([f32; LINE]);

/// Reusable memory. It holds whatever was last written, so write before reading.
#[derive(Default)]
pub struct Buffer(Vec<Line>);

impl Buffer {
    /// The first `len` numbers, growing to hold them.
    pub fn first(&mut self, len: usize) -> &mut [f32] {
        let lines = len.div_ceil(LINE);
        if self.0.len() < lines {
            self.0.reserve_exact(lines - self.0.len());
            // NaN, so that reading before writing cannot go unnoticed.
            self.0.resize(lines, Line([f32::NAN; LINE]));
        }
        &mut bytemuck::cast_slice_mut(&mut self.0)[..len]
    }
}

/// A stride for rows of `len` numbers: an odd count of lines, which spreads them over the cache.
pub fn staggered(len: usize) -> usize {
    (len.div_ceil(LINE) | 1) * LINE
}
