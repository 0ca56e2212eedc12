//! Hints that fetch memory into the cache a little at a time, while arithmetic goes on.

use crate::math::Lane;

/// A stretch of memory that will soon be needed. It is never read, so it borrows nothing.
pub struct Prefetch {
    next: *const Lane,
    lines: usize,
    per_step: usize,
}

impl Prefetch {
    /// Up to `len` of `values` from `start`, to be fetched in so many `steps`.
    #[inline(always)]
    pub fn new<T>(values: &[T], start: usize, len: usize, steps: usize) -> Self {
        let ahead = values.get(start..).unwrap_or_default();
        let lines = (ahead.len().min(len) * size_of::<T>()).div_ceil(size_of::<Lane>());
        Self { next: ahead.as_ptr().cast(), lines, per_step: lines.div_ceil(steps) }
    }

    /// Asks for the next share of it.
    #[inline(always)]
    pub fn step(&mut self) {
        let lines = self.per_step.min(self.lines);
        #[cfg(target_arch = "x86_64")]
        if let Some(sse) = pulp::core_arch::x86::Sse::try_new() {
            for line in 0..lines {
                let address = self.next.wrapping_add(line).cast();
                sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address);
            }
        }
        self.next = self.next.wrapping_add(lines);
        self.lines -= lines;
    }
}
