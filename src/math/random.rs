//! Random streams: one for each seed, purpose and agent, so that no draw depends on scheduling.

use rand::{Rng, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

/// The generator behind every stream. It is named so that results outlive upgrades of `rand`.
pub type Stream = Xoshiro256PlusPlus;

/// The stream of `seed` for one `purpose` and `index`, which is usually an agent's number.
pub fn stream(seed: u64, purpose: &str, index: usize) -> Stream {
    let absorb = |state: u64, word: u64| SplitMix64::seed_from_u64(state ^ word).next_u64();
    let words = [seed, index as u64].into_iter().chain(purpose.bytes().map(u64::from));
    Stream::seed_from_u64(words.fold(0, absorb))
}
