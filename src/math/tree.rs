//! Sums over the agents whose rounding depends on their number alone, never on the cores used.

use std::ops::Range;
use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::input::memory::cores;

/// `None` if its threads cannot start. The sums are then the same, and made on one core.
static POOL: LazyLock<Option<ThreadPool>> =
    LazyLock::new(|| ThreadPoolBuilder::new().num_threads(cores()).build().ok());

/// Runs `work`, letting its [`tree_sum`]s use every core if `parallel`.
pub fn spread<R: Send>(parallel: bool, work: impl FnOnce() -> R + Send) -> R {
    match (parallel && cores() > 1).then(|| POOL.as_ref()).flatten() {
        Some(pool) => pool.install(work),
        None => work(),
    }
}

/// Joins `leaf` over about 32 groups of `0..count`, in a tree that `count` fixes.
pub fn tree_sum<T: Send>(
    count: usize,
    leaf: &(dyn Fn(Range<usize>) -> T + Sync),
    join: &(dyn Fn(T, T) -> T + Sync),
) -> T {
    branch(0..count, count.div_ceil(32).max(1), leaf, join)
}

fn branch<T: Send>(
    range: Range<usize>,
    leaf_size: usize,
    leaf: &(dyn Fn(Range<usize>) -> T + Sync),
    join: &(dyn Fn(T, T) -> T + Sync),
) -> T {
    if range.len() <= leaf_size {
        return leaf(range);
    }
    let middle = range.start + range.len() / 2;
    let left = || branch(range.start..middle, leaf_size, leaf, join);
    let right = || branch(middle..range.end, leaf_size, leaf, join);
    let is_spread = rayon::current_thread_index().is_some();
    let (left, right) = if is_spread { rayon::join(left, right) } else { (left(), right()) };
    join(left, right)
}
