//! What a run leaves at its end: `final.npz` and `latency.hlog`.

use std::io;
use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use hdrhistogram::Histogram;
use hdrhistogram::serialization::interval_log::{
    IntervalLogIterator, IntervalLogWriterBuilder, LogEntry, Tag,
};
use hdrhistogram::serialization::{Deserializer, V2DeflateSerializer};

use super::{OutputError, replace_file};
use crate::algorithm::Local;
use crate::engine::{Latencies, Latency};
use crate::input::InputError;
use crate::input::npz::NpzWriter;
use crate::input::text::read_bytes;
use crate::measure::{View, mean_x};

/// The name of the agents' last state in a run's folder.
pub const FINAL_STATE: &str = "final.npz";
/// The name of the histograms in a run's folder.
pub const LATENCY_LOG: &str = "latency.hlog";

/// Writes `x`, `x_mean` and, if `with_y`, each `y_i`.
pub fn write_final_state(
    folder: &Path,
    agents: &[View<'_>],
    with_y: bool,
) -> Result<(), OutputError> {
    replace_file(&folder.join(FINAL_STATE), |file| {
        let mut npz = NpzWriter::new(file);
        let mean = mean_x(agents);
        npz.add(
            "x",
            &[agents.len(), mean.len()],
            agents.iter().flat_map(|agent| agent.x.values()),
        )?;
        npz.add("x_mean", &[mean.len()], mean.values())?;
        for (number, agent) in agents.iter().enumerate().filter(|_| with_y) {
            let (shape, values) = stated_y(agent.local);
            npz.add(&format!("y_{number}"), &shape, values)?;
        }
        npz.finish()
    })
}

/// y as the problem states it: from its origin, and without padding.
fn stated_y(local: &Local) -> (Vec<usize>, Vec<f64>) {
    let mut y = local.y.clone();
    if let Some(origin) = local.objective.origin() {
        y.add([(1.0, origin)]);
    }
    let (width, stride) = (local.dual.width, y.precision().padded(local.dual.width));
    let values =
        y.values().enumerate().filter(|(index, _)| index % stride < width).map(|(_, value)| value);
    (local.dual.rows.into_iter().chain([width]).collect(), values.collect())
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
        let histogram: Histogram<u64> = Deserializer::new().deserialize(&mut &encoded[..]).ok()?;
        latencies[latency].add(histogram).ok()
    };
    let added = IntervalLogIterator::new(&log).try_for_each(|entry| add(entry.ok()?));
    added.ok_or_else(|| InputError::in_file(&path, "this file is damaged"))
}
