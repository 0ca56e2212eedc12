//! Refuses work that cannot fit in memory, before any of it is allocated.

use std::path::Path;
use std::sync::LazyLock;

use indicatif::BinaryBytes;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use super::{Fault, InputError, Place};

/// The address space that glibc reserves for a thread's heap, up to eight heaps for each core.
const HEAP_BYTES: u64 = 64 << 20;
/// An engine thread's stack, with its guard pages and its stack for signals.
const STACK_BYTES: u64 = 1100 << 10;

/// The bytes that this process can have: the least of the machine's memory, its cgroup's and the
/// address space allowed.
pub fn limit() -> u64 {
    static LIMIT: LazyLock<u64> = LazyLock::new(|| physical().unwrap_or(u64::MAX));
    address_space().min(*LIMIT)
}

fn physical() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let mut own_cgroup = || {
        let (pid, nothing) = (sysinfo::get_current_pid().ok()?, ProcessRefreshKind::nothing());
        let only = ProcessesToUpdate::Some(&[pid]);
        system.refresh_processes_specifics(only, false, nothing.without_tasks());
        system.process(pid)?.cgroup_limits()
    };
    let cgroup = own_cgroup().or_else(|| system.cgroup_limits()).map(|it| it.total_memory);
    cgroup.into_iter().chain([system.total_memory()]).filter(|&bytes| bytes > 0).min()
}

/// What `ulimit -v` allows.
fn address_space() -> u64 {
    #[cfg(unix)]
    if let Ok(bytes) = rlimit::Resource::AS.get_soft() {
        return bytes;
    }
    u64::MAX
}

/// The cores of this process, whatever its memory allows.
pub(crate) fn all_cores() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// The cores that this process may use. A core has two threads, and each reserves a heap and a
/// buffer for matrix products, so under `ulimit -v` it takes fewer and leaves half for the work.
pub fn cores() -> usize {
    (address_space() / (8 * HEAP_BYTES)).clamp(1, all_cores() as u64) as usize
}

/// Refuses `what` if it needs more than this process can have.
pub fn check(what: &str, bytes: u64) -> Result<(), InputError> {
    if bytes <= limit() {
        return Ok(());
    }
    Err(InputError::new(
        Place::Unknown,
        Fault::OutOfMemory { what: what.into(), needed: bytes, limit: limit() },
    ))
}

/// Refuses an engine whose `threads` do not fit in the address space beside `bytes` of work. A
/// thread that starts in the last of it aborts the process.
pub fn check_threads(threads: usize, bytes: u64) -> Result<(), InputError> {
    // One more for the program, and one for the thread that waits for Ctrl-C.
    let heaps = (threads + cores()).min(8 * all_cores()) + 2;
    let needed = bytes.saturating_add(threads as u64 * STACK_BYTES + heaps as u64 * HEAP_BYTES);
    if threads == 1 || needed <= address_space() {
        return Ok(());
    }
    let (needed, limit) = (BinaryBytes(needed), BinaryBytes(address_space()));
    let reason = format!(
        "needs about {needed} of address space to start {threads} threads, and `ulimit -v` allows \
         {limit}; use `--engine pool`, with few `workers`"
    );
    Err(InputError::key("engine", reason))
}

/// Refuses the file `path` if reading it needs more than this process can have.
pub(crate) fn check_file(path: &Path, bytes: usize) -> Result<(), InputError> {
    check("reading it", bytes as u64).map_err(|fault| fault.at(&Place::File(path.into(), None)))
}

/// Makes room for `more` items read from `path`, if they fit.
#[inline]
pub(crate) fn reserve<T>(path: &Path, items: &mut Vec<T>, more: usize) -> Result<(), InputError> {
    if items.capacity() - items.len() < more {
        let count = items.len().saturating_add(more).max(2 * items.capacity());
        check_file(path, count.saturating_mul(size_of::<T>()))?;
        items.reserve_exact(count - items.len());
    }
    Ok(())
}
