//! What a private run may be resumed with. Fresh noise on a repeated step is a second release, and
//! the same noise on another gradient cancels; so only the same bits may be replayed.

use std::path::Path;

use super::manifest::Identity;
use super::{FileCache, Plan};
use crate::input::InputError;
use crate::scenario::Scenario;

/// The keys of an identity that are not settings.
pub(super) const PLATFORM_KEYS: [&str; 2] = ["build", "cpu"];

/// Adds all else that a private run's bits depend on.
pub(super) fn pin(
    scenario: &Scenario,
    cache: &FileCache,
    identity: &mut Identity,
) -> Result<(), InputError> {
    if scenario.is_private() {
        identity.insert("rounds".into(), scenario.rounds.to_string());
    }
    if scenario.is_guarantee() {
        let program = std::env::current_exe()
            .map_err(|cause| InputError::unreadable("this program".as_ref(), cause))?;
        let mut system = sysinfo::System::new().ok();
        system
            .iter_mut()
            .for_each(|system| system.refresh_cpu_list(sysinfo::CpuRefreshKind::nothing()));
        let model = system.as_ref().and_then(|system| system.cpus().first()).map(|cpu| cpu.brand());
        let cpu = format!("{} {:?}", model.unwrap_or_default(), pulp::Arch::new());
        identity.extend(
            PLATFORM_KEYS.map(String::from).into_iter().zip([cache.checksum(&program)?, cpu]),
        );
    }
    Ok(())
}

/// Refuses to go on with a guaranteed run that has begun in `folder`, unless it can be replayed.
pub(super) fn check_replay(plan: &Plan, folder: &Path, has_keys: bool) -> Result<(), InputError> {
    let reason = if !has_keys {
        "its checkpoint, which alone holds the keys, is gone"
    } else if plan.identity.values().any(|value| value == "sha256:") {
        "an input is not a regular file, so it cannot be known to be the same"
    } else {
        return Ok(());
    };
    Err(InputError::in_file(
        folder,
        format!("this private run cannot be resumed: {reason}. A new run spends the budget again"),
    ))
}
