//! Random streams: one for each seed, purpose and agent, so that no draw depends on scheduling.

use rand::{Rng, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

/// The generator behind every stream. It is named so that results outlive upgrades of `rand`.
pub type Stream = Xoshiro256PlusPlus;

/// The stream of `seed` for one `purpose` and `index`, which is usually an agent's number.
pub fn stream(seed: u64, purpose: &str, index: usize) -> Stream {
    let words = [seed, index as u64].into_iter().chain(purpose.bytes().map(u64::from));
    Stream::seed_from_u64(words.fold(0, absorb))
}

/// Draws that are found by their place, such as a round and an edge, so that whoever knows the
/// place gets the same number without any state.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Draws(u64);

impl Draws {
    pub fn new(seed: u64, purpose: &str) -> Self {
        Self(stream(seed, purpose, 0).next_u64())
    }

    /// Narrows the place by one more number.
    pub fn at(self, index: u64) -> Self {
        Self(absorb(self.0, index))
    }

    /// This place's number in (0, 1].
    pub fn uniform(self) -> f64 {
        ((self.0 >> 11) + 1) as f64 / (1_u64 << 53) as f64
    }

    /// This place's stream.
    pub fn stream(self) -> Stream {
        Stream::seed_from_u64(self.0)
    }
}

fn absorb(state: u64, word: u64) -> u64 {
    SplitMix64::seed_from_u64(state ^ word).next_u64()
}
