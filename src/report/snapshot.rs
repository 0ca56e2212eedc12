//! What a run leaves at its end: `final.npz` and `latency.hlog`.

use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use flate2::read::ZlibDecoder;
use hdrhistogram::serialization::V2DeflateSerializer;
use hdrhistogram::serialization::interval_log::{
    IntervalLogIterator, IntervalLogWriterBuilder, LogEntry, Tag,
};

use super::{OutputError, replace_file};
use crate::engine::{Latencies, Latency};
use crate::input::InputError;
use crate::input::npz::NpzWriter;
use crate::input::text::read_bytes;

/// The name of the agents' last state in a run's folder.
pub const FINAL_STATE: &str = "final.npz";
/// The name of the histograms in a run's folder.
pub const LATENCY_LOG: &str = "latency.hlog";

/// Far more than the counts of one of our histograms can take.
const MAX_HISTOGRAM_BYTES: u64 = 1 << 20;

/// An array's shape, and its entries row by row.
pub type Array = (Vec<usize>, Vec<f64>);

/// Writes `x` from the `xs` of so many `agents`, `x_mean`, and a `y_i` for each of `ys`.
pub fn write_final_state(
    folder: &Path,
    (agents, xs): (usize, &mut dyn Iterator<Item = Array>),
    x_mean: &[f64],
    ys: &mut dyn Iterator<Item = Array>,
) -> Result<(), OutputError> {
    replace_file(&folder.join(FINAL_STATE), |file| {
        let mut npz = NpzWriter::new(file);
        npz.add("x", &[agents, x_mean.len()], xs.flat_map(|(_, values)| values))?;
        npz.add("x_mean", &[x_mean.len()], x_mean.iter().copied())?;
        for (number, (shape, values)) in ys.enumerate() {
            npz.add(&format!("y_{number}"), &shape, values)?;
        }
        npz.finish()
    })
}

/// Writes one interval of `duration` for each histogram, tagged with its name.
pub fn write_latency_log(
    folder: &Path,
    latencies: &Latencies,
    duration: Duration,
) -> Result<(), OutputError> {
    replace_file(&folder.join(LATENCY_LOG), |file| {
        let mut serializer = V2DeflateSerializer::new();
        let mut log = IntervalLogWriterBuilder::new()
            .add_comment("[Histogram log format version 1.3]")
            .add_comment("[Values are in nanoseconds]")
            .begin_log_with(file, &mut serializer)?;
        Latency::ALL.into_iter().try_for_each(|latency| {
            log.write_histogram(
                &latencies[latency],
                Duration::ZERO,
                duration,
                Tag::new(latency.name()),
            )
            .map_err(io::Error::other)
        })
    })
}

/// Adds the histograms in `folder` to `latencies`.
pub(super) fn add_latency_log(folder: &Path, latencies: &mut Latencies) -> Result<(), InputError> {
    let path = folder.join(LATENCY_LOG);
    let log = read_bytes(&path)?;
    let mut add = |entry| {
        let LogEntry::Interval(interval) = entry else { return Some(()) };
        let tag = interval.tag()?;
        let latency = Latency::ALL.into_iter().find(|latency| latency.name() == tag.as_str())?;
        let encoded = BASE64_STANDARD.decode(interval.encoded_histogram()).ok()?;
        // A cookie and a length, then the plain encoding in zlib's format.
        let mut plain = Vec::new();
        ZlibDecoder::new(encoded.get(8..)?)
            .take(MAX_HISTOGRAM_BYTES)
            .read_to_end(&mut plain)
            .ok()?;
        latencies.add_encoded(latency, &plain).ok()
    };
    let added = IntervalLogIterator::new(&log).try_for_each(|entry| add(entry.ok()?));
    added.ok_or_else(|| InputError::in_file(&path, "this file is damaged"))
}
