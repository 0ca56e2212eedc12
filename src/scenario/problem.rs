//! `[problem]`: the key that all problems share, around each one's own.

use std::sync::Arc;

use crate::input::Keys;
use crate::input::form::SEED;
use crate::problem::ProblemKind;

/// The settings of `[problem]`.
#[derive(Clone)]
pub struct ProblemSettings {
    /// The kind, with its own keys.
    pub kind: Arc<dyn ProblemKind>,
    /// The seed of the instance, if it is pinned.
    pub seed: Option<u64>,
}

impl ProblemSettings {
    pub(super) fn read<P: ProblemKind>(keys: &mut Keys<'_>) -> Self {
        let kind = Arc::new(P::read(keys));
        let seed =
            keys.optional("seed", "The seed of the instance; by default the scenario's", SEED);
        Self { kind, seed: seed.map(|seed| seed as u64) }
    }
}
