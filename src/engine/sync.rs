//! The primitives under the barrier. Its tests put loom's in their place.

pub(super) use std::sync::atomic::{AtomicUsize, Ordering};
pub(super) use std::thread::yield_now;

pub(super) use parking_lot::{Condvar, Mutex, MutexGuard};

/// Sleeps until notified, or for no reason.
pub(super) fn sleep<'a>(wakeup: &Condvar, mut guard: MutexGuard<'a, ()>) -> MutexGuard<'a, ()> {
    wakeup.wait(&mut guard);
    guard
}
