//! Storage for lanes, laid out in the order it is asked for.
//!
//! The system allocator scatters the small vectors of a block of agents, and every one then costs
//! a cache miss and a TLB miss. Side by side they stream. See "Layout" in `docs/performance.md`
//! for the gain that pays for the `unsafe` here.
#![allow(unsafe_code, reason = "owned, disjoint slices of one shared buffer")]

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::Arc;

use memmap2::{MmapOptions, MmapRaw};

use super::Lane;

/// Chunks double from the first size to the second, which is two huge pages.
const CHUNK_BYTES: (usize, usize) = (64 << 10, 4 << 20);
/// Larger slices stream well wherever they are.
const LARGEST_BYTES: usize = 256 << 10;

/// The part of a chunk, from `used` lanes on, that nobody has been given. It is all zeros.
#[derive(Default)]
struct Arena {
    chunk: Option<Arc<MmapRaw>>,
    used: usize,
}

thread_local! {
    static ARENA: RefCell<Option<Arena>> = const { RefCell::new(None) };
}

/// Runs `build`, placing the small vectors that it makes side by side. Their memory comes back
/// only when all are gone, so `build` should make few that it does not keep.
pub(crate) fn side_by_side<R>(build: impl FnOnce() -> R) -> R {
    struct Restore(Option<Arena>);
    impl Drop for Restore {
        fn drop(&mut self) {
            ARENA.set(self.0.take());
        }
    }
    let _outer = Restore(ARENA.replace(Some(Arena::default())));
    build()
}

impl Arena {
    fn take(&mut self, len: usize) -> Option<Lanes> {
        let bytes = self.chunk.as_ref().map_or(0, |chunk| chunk.len());
        if (self.used + len) * size_of::<Lane>() > bytes {
            let bytes =
                (2 * bytes).clamp(CHUNK_BYTES.0, CHUNK_BYTES.1).max(len * size_of::<Lane>());
            let chunk = MmapRaw::from(MmapOptions::new().len(bytes).map_anon().ok()?);
            // Only advice: small pages do as well, a little more slowly.
            #[cfg(target_os = "linux")]
            let _ = chunk.advise(memmap2::Advice::HugePage);
            *self = Self { chunk: Some(Arc::new(chunk)), used: 0 };
        }
        let chunk = self.chunk.clone()?;
        let first = NonNull::new(chunk.as_mut_ptr().cast::<Lane>().wrapping_add(self.used))?;
        self.used += len;
        Some(Lanes { slice: NonNull::slice_from_raw_parts(first, len), chunk: Some(chunk) })
    }
}

/// An owned slice of lanes, like `Box<[Lane]>`.
pub(crate) struct Lanes {
    /// Aligned, initialized, and reachable through no other value: either a part of `chunk`, which
    /// is page-aligned and which the arena gives out once, or else a leaked box.
    slice: NonNull<[Lane]>,
    chunk: Option<Arc<MmapRaw>>,
}

// SAFETY: it owns its slice of plain numbers, as a box does.
unsafe impl Send for Lanes {}
// SAFETY: a shared reference to it only reads.
unsafe impl Sync for Lanes {}

impl Lanes {
    pub(crate) fn zeros(len: usize) -> Self {
        let is_small = (1..=LARGEST_BYTES / size_of::<Lane>()).contains(&len);
        let placed = ARENA.with_borrow_mut(|arena| arena.as_mut().filter(|_| is_small)?.take(len));
        placed.unwrap_or_else(|| Self {
            slice: Box::leak(vec![Lane::ZERO; len].into_boxed_slice()).into(),
            chunk: None,
        })
    }
}

impl Deref for Lanes {
    type Target = [Lane];

    #[inline(always)]
    fn deref(&self) -> &[Lane] {
        // SAFETY: the invariant of `slice`; `chunk` keeps the memory mapped.
        unsafe { self.slice.as_ref() }
    }
}

impl DerefMut for Lanes {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Lane] {
        // SAFETY: as in `deref`, and `&mut self` makes this the only reference.
        unsafe { self.slice.as_mut() }
    }
}

impl Drop for Lanes {
    fn drop(&mut self) {
        if self.chunk.is_none() {
            // SAFETY: without a chunk, the slice is a leaked box.
            drop(unsafe { Box::from_raw(self.slice.as_ptr()) });
        }
    }
}

impl Clone for Lanes {
    fn clone(&self) -> Self {
        let mut copy = Self::zeros(self.len());
        copy.copy_from_slice(self);
        copy
    }
}

impl PartialEq for Lanes {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl std::fmt::Debug for Lanes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (**self).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use bytemuck::{cast_slice, cast_slice_mut};

    use super::*;

    #[test]
    fn slices_start_at_zero_never_overlap_and_outlive_their_arena() {
        let sizes = (0..3000).map(|index| if index % 500 == 7 { 4000 + index } else { index % 40 });
        let mut slices: Vec<_> = side_by_side(|| sizes.map(Lanes::zeros).collect());
        assert_eq!(slices[1].as_ptr_range().end, slices[2].as_ptr());
        for (index, slice) in slices.iter_mut().enumerate() {
            assert!(slice.iter().all(|lane| *lane == Lane::ZERO));
            cast_slice_mut(slice).fill(index as u64);
        }
        for (index, slice) in slices.into_iter().enumerate() {
            assert!(
                cast_slice::<_, u64>(&slice.clone()).iter().all(|&value| value == index as u64)
            );
        }
    }
}
