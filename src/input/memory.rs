//! Refuses work that cannot fit in memory, before any of it is allocated.

use std::sync::LazyLock;

use super::{Fault, InputError, Place};

/// The bytes that this process can have: the least of the machine's memory, its cgroup's and the
/// address space allowed.
pub fn limit() -> u64 {
    static LIMIT: LazyLock<u64> = LazyLock::new(|| {
        let mut system = sysinfo::System::new().ok();
        system.iter_mut().for_each(sysinfo::System::refresh_memory);
        let machine = system.as_ref().map(sysinfo::System::total_memory);
        let cgroup =
            system.and_then(|system| system.cgroup_limits()).map(|limits| limits.total_memory);
        #[cfg(unix)]
        let address_space = rlimit::Resource::AS.get_soft().ok();
        #[cfg(not(unix))]
        let address_space = None;
        [machine, cgroup, address_space]
            .into_iter()
            .flatten()
            .filter(|&bytes| bytes > 0)
            .min()
            .unwrap_or(u64::MAX)
    });
    *LIMIT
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
