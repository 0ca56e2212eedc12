//! Ends the process with a message where Rust would abort for want of memory.
//!
//! Estimates refuse most work that cannot fit, but not all: faer, for one, reserves twice the L3
//! cache in each thread that multiplies matrices. Stable Rust has no other hook for a failure.
#![allow(unsafe_code, reason = "an allocator, which passes every call on to the system's")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;

/// The system's allocator, except that a refusal ends the process with status 2 and the figure.
#[derive(Debug, Clone, Copy)]
pub struct Allocator;

#[inline(always)]
fn granted(block: *mut u8, bytes: usize) -> *mut u8 {
    if block.is_null() { give_up(bytes) } else { block }
}

/// Allocates nothing. It keeps the lock, so that other threads that fail wait for the end.
#[cold]
fn give_up(bytes: usize) -> ! {
    let mut errors = std::io::stderr().lock();
    let _ = writeln!(
        errors,
        "error: out of memory: the system refused {bytes} more bytes; raise `ulimit -v` if it is \
         set, or use `--engine pool`, which needs less"
    );
    std::process::exit(2)
}

// SAFETY: each method hands its caller's promises to `System` and returns its block. None unwinds.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { System.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        granted(unsafe { System.realloc(block, layout, bytes) }, bytes)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
