//! An agent's key, and the ChaCha20 streams behind its noise and its sampling.

use bytemuck::{Pod, Zeroable};
use chacha20::ChaCha20Rng;
use rand::{Rng, SeedableRng};

use crate::math::random::stream;

/// Where keys come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keying {
    /// The operating system: new for each agent and run.
    System,
    /// A seed. Runs repeat, and whoever knows it can take the noise away.
    Seed(u64),
}

/// What a stream is for.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Sampling,
    Noise,
}

/// An agent's key and its count of releases, which is its place in its streams: every release and
/// purpose has its own nonce. Restoring these bytes replays the same bits.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Secret {
    key: [u8; 32],
    released: u64,
    planned: u64,
}

impl Secret {
    /// Agent `agent`'s key, good for `planned` releases. Panics if the system has no randomness.
    pub fn new(keying: Keying, agent: usize, planned: u64) -> Self {
        let mut key = [0; 32];
        match keying {
            Keying::System => getrandom::fill(&mut key).expect("the system gave no random key"),
            Keying::Seed(seed) => stream(seed, "privacy key", agent).fill_bytes(&mut key),
        }
        Self { key, released: 0, planned }
    }

    /// Counts a new release. Panics past the plan, rather than overspend.
    pub(super) fn spend(&mut self) {
        assert!(self.released < self.planned, "its planned releases are spent");
        self.released += 1;
    }

    /// A stream of the latest release, from its start.
    pub(super) fn stream(&self, purpose: Purpose) -> ChaCha20Rng {
        let mut stream = ChaCha20Rng::from_seed(self.key);
        stream.set_stream(2 * self.released + purpose as u64);
        stream
    }
}
