//! Measured times, in HDR histograms.

use std::io;
use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::time::Duration;

use hdrhistogram::Histogram;
use hdrhistogram::serialization::{Deserializer, Serializer, V2Serializer};
use parking_lot::Mutex;

/// Longer times count as this: a day, in nanoseconds.
const LONGEST: u64 = 86_400_000_000_000;
/// The length of the header in HdrHistogram's V2 encoding.
const HEADER_BYTES: usize = 40;
/// The samples that a thread gathers before it takes the shared lock.
const BUFFER: usize = 128;

/// What was timed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Latency {
    /// A whole round.
    Round,
    /// An agent's own work in a round.
    Compute,
    /// A message, from its sending to its receipt.
    Message,
    /// The wait at the barrier.
    Barrier,
}

impl Latency {
    /// All of them.
    pub const ALL: [Self; 4] = [Self::Round, Self::Compute, Self::Message, Self::Barrier];

    /// Its name in result files.
    pub fn name(self) -> &'static str {
        ["round", "compute", "message", "barrier"][self as usize]
    }
}

/// A histogram of nanoseconds for each [`Latency`], to two significant figures.
#[derive(Debug, Clone)]
pub struct Latencies([Histogram<u64>; 4]);

impl Default for Latencies {
    fn default() -> Self {
        Self(Latency::ALL.map(|_| Self::histogram()))
    }
}

impl Latencies {
    /// Each histogram in HdrHistogram's V2 encoding.
    pub(crate) fn encode(&self) -> [Vec<u8>; 4] {
        self.0.each_ref().map(Self::encode_one)
    }

    fn histogram() -> Histogram<u64> {
        Histogram::new_with_bounds(1, LONGEST, 2).expect("valid bounds")
    }

    fn encode_one(histogram: &Histogram<u64>) -> Vec<u8> {
        let mut bytes = Vec::new();
        V2Serializer::new().serialize(histogram, &mut bytes).expect("counts fit in 63 bits");
        bytes
    }

    /// Adds the samples of `other`.
    pub(crate) fn add(&mut self, other: &Self) {
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            own.add(other).expect("all histograms have one range");
        }
    }

    /// Adds the samples of a histogram that [`encode`](Self::encode) could have written.
    pub(crate) fn add_encoded(&mut self, latency: Latency, mut bytes: &[u8]) -> io::Result<()> {
        // The library allocates whatever the header asks for: a cookie, the length of the counts,
        // and the range.
        let mut expected = Self::encode_one(&Self::histogram());
        expected.truncate(HEADER_BYTES);
        let counts = bytes.len().saturating_sub(HEADER_BYTES) as u32;
        expected[4..8].copy_from_slice(&counts.to_be_bytes());
        let other =
            bytes.starts_with(&expected).then(|| Deserializer::new().deserialize(&mut bytes));
        let fits =
            |other: &Histogram<u64>| other.len().saturating_add(self[latency].len()) < 1 << 62;
        let other = other.and_then(Result::ok).filter(fits);
        let added = other.and_then(|other| self[latency].add(other).ok());
        added.ok_or_else(|| io::Error::other("a histogram is out of range"))
    }
}

impl Index<Latency> for Latencies {
    type Output = Histogram<u64>;

    fn index(&self, latency: Latency) -> &Histogram<u64> {
        &self.0[latency as usize]
    }
}

impl IndexMut<Latency> for Latencies {
    fn index_mut(&mut self, latency: Latency) -> &mut Histogram<u64> {
        &mut self.0[latency as usize]
    }
}

/// One thread's way into the shared histograms. Histograms of its own would take 150 KiB a thread.
pub(super) struct Recorder {
    samples: Vec<(Latency, u64)>,
    shared: Arc<Mutex<Latencies>>,
}

impl Recorder {
    pub(super) fn new(shared: &Arc<Mutex<Latencies>>) -> Self {
        Self { samples: Vec::with_capacity(BUFFER), shared: shared.clone() }
    }

    pub(super) fn record(&mut self, latency: Latency, time: Duration) {
        self.samples.push((latency, time.as_nanos() as u64));
        if self.samples.len() == BUFFER {
            self.flush();
        }
    }

    pub(super) fn flush(&mut self) {
        let mut shared = self.shared.lock();
        self.samples.drain(..).for_each(|(latency, time)| shared[latency].saturating_record(time));
    }
}
