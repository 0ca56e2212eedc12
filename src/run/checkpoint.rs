//! `checkpoint.bin`: all that a run needs to go on from one round.
//!
//! The file is [`MAGIC`], the format version (`u32`), then *parts*, each a `u64` length and that
//! many bytes, then a CRC-32 of all before it. Numbers are little-endian. The parts are a JSON
//! [`Header`], the histograms in HdrHistogram's V2 encoding, and then for each agent: its count of
//! gradients, x, its other vectors, y, k, any key, its plain numbers and, if it samples, its last draw and its stream.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bytemuck::{bytes_of_mut, cast_slice_mut};
use flate2::{CrcReader, CrcWriter};
use hdrhistogram::serialization::{Deserializer, Serializer, V2Serializer};
use serde::{Deserialize, Serialize};

use super::manifest::Identity;
use super::simulation::Progress;
use super::{Plan, RunError, Simulation};
use crate::algorithm::State;
use crate::engine::{Latencies, Latency};
use crate::input::InputError;
use crate::math::{Vector, with_real};
use crate::report::{Mark, OutputError, replace_file_as};

const NAME: &str = "checkpoint.bin";
const MAGIC: &[u8; 22] = b"saddlestep checkpoint\n";
const FORMAT: u32 = 1;

/// What a run has written and said before the row, if any, of the checkpoint's own round. That row
/// is measured again, so a run ends the same way whether it was resumed or not.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Written {
    pub rows: Mark,
    /// The warning that an inner maximization did not converge.
    pub unsolved: Option<String>,
    /// The warning of the problem's caveat.
    pub caveat: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    settings: Identity,
    progress: Progress,
    written: Written,
}

/// About how long saving `plan`'s agents takes, before it has been timed.
pub(super) fn expected_cost(plan: &Plan) -> Duration {
    Duration::from_secs_f64(plan.memory as f64 / 1e9)
}

/// Replaces the checkpoint in `folder`. `durably` also makes it outlast a loss of power.
pub(super) fn save(
    folder: &Path,
    simulation: &mut Simulation<'_>,
    written: &Written,
    durably: bool,
) -> Result<(), RunError> {
    let settings = simulation.plan.identity.clone();
    let header = Header { settings, progress: simulation.progress(), written: written.clone() };
    let latencies = simulation.latencies();
    let is_secret = simulation.plan.scenario.is_private();
    let states = simulation.engine.states()?;
    Ok(replace_file_as(&folder.join(NAME), is_secret, |file| {
        // Small parts are gathered, since a checksum is quick only on long stretches.
        let mut out = io::BufWriter::with_capacity(1 << 16, CrcWriter::new(&mut *file));
        out.write_all(MAGIC)?;
        out.write_all(&FORMAT.to_le_bytes())?;
        write_part(&mut out, &serde_json::to_vec(&header)?)?;
        for latency in Latency::ALL {
            let mut bytes = Vec::new();
            V2Serializer::new()
                .serialize(&latencies[latency], &mut bytes)
                .map_err(io::Error::other)?;
            write_part(&mut out, &bytes)?;
        }
        for mut state in states {
            visit_numbers(&mut state, |bytes| write_part(&mut out, bytes))?;
            if let Some(draw) = &state.local.draw {
                write_part(&mut out, &serde_json::to_vec(&draw.stream)?)?;
            }
        }
        let crc = out.into_inner().map_err(io::IntoInnerError::into_error)?.crc().sum();
        file.write_all(&crc.to_le_bytes())?;
        file.flush()?;
        if durably { file.get_ref().sync_data() } else { Ok(()) }
    })?)
}

/// Removes the checkpoint, and with it a private run's keys and each y.
pub(super) fn erase(folder: &Path) -> Result<(), OutputError> {
    let path = folder.join(NAME);
    if path.exists() { std::fs::remove_file(&path).map_err(OutputError::on(&path)) } else { Ok(()) }
}

/// A checkpoint that is whole and belongs to the run.
pub(super) struct Checkpoint {
    path: PathBuf,
    header: Header,
    /// The file, from the end of the header.
    rest: BufReader<File>,
}

impl Checkpoint {
    /// Opens and checks the one in `folder`, if there is one. It changes no file.
    pub(super) fn open(folder: &Path, plan: &Plan) -> Result<Option<Self>, InputError> {
        let path = folder.join(NAME);
        if !path.exists() {
            return Ok(None);
        }
        let refuse = |message: String| Err(InputError::in_file(&path, message));
        let mut file = BufReader::new(
            File::open(&path).map_err(|cause| InputError::unreadable(&path, cause))?,
        );
        match read_version(&mut file).map_err(|cause| damaged(&path, &cause))? {
            FORMAT => {}
            other => {
                return refuse(format!(
                    "checkpoint format version {other} is unknown; this build reads {FORMAT}"
                ));
            }
        }
        let header = read_header(&mut file).map_err(|cause| damaged(&path, &cause))?;
        if header.settings != plan.identity {
            return refuse("this checkpoint belongs to another run".into());
        }
        if header.progress.round > plan.scenario.rounds {
            let (rounds, folder, done) =
                (plan.scenario.rounds, folder.display(), header.progress.round);
            let reason = format!("is {rounds}, but the run in {folder} is already at round {done}");
            return Err(plan.scenario.draft.locate(InputError::key("rounds", reason)));
        }
        header.written.rows.verify(folder)?;
        Ok(Some(Self { path, header, rest: file }))
    }

    /// Puts a new simulation into the saved state.
    pub(super) fn restore(mut self, simulation: &mut Simulation<'_>) -> Result<Written, RunError> {
        let mut latencies = Latencies::default();
        let mut states = simulation.engine.states()?;
        let mut read = || {
            for latency in Latency::ALL {
                let saved =
                    Deserializer::new().deserialize::<u64, _>(&mut &read_part(&mut self.rest)?[..]);
                latencies[latency]
                    .add(saved.map_err(io::Error::other)?)
                    .map_err(io::Error::other)?;
            }
            states.try_for_each(|mut state| {
                visit_numbers(&mut state, |bytes| read_part_into(&mut self.rest, bytes))?;
                let records = state.local.objective.records();
                if let Some(draw) = &mut state.local.draw {
                    draw.stream = serde_json::from_slice(&read_part(&mut self.rest)?)?;
                    ensure(
                        draw.records.iter().all(|&record| (record as usize) < records),
                        "a draw is out of range",
                    )?;
                }
                Ok(())
            })
        };
        read().map_err(|cause| damaged(&self.path, &cause))?;
        drop(states);
        simulation.resume(self.header.progress, latencies);
        Ok(self.header.written)
    }
}

fn damaged(path: &Path, cause: &io::Error) -> InputError {
    InputError::in_file(
        path,
        format!(
            "this checkpoint is damaged ({cause}); without it, `--resume` starts over, unless the run has a privacy guarantee"
        ),
    )
}

fn ensure(holds: bool, otherwise: &str) -> io::Result<()> {
    if holds { Ok(()) } else { Err(io::Error::new(ErrorKind::InvalidData, otherwise)) }
}

/// Visits the bytes of each of an agent's counts and vectors, in the file's order.
fn visit_numbers(
    state: &mut State<'_>,
    mut visit: impl FnMut(&mut [u8]) -> io::Result<()>,
) -> io::Result<()> {
    const { assert!(cfg!(target_endian = "little"), "checkpoints are little-endian") };
    let State { local, x, others, plain } = state;
    visit(bytes_of_mut(&mut local.gradients))?;
    let vectors = [&mut **x].into_iter().chain(others.iter_mut().map(|other| &mut **other));
    for vector in vectors.chain([&mut local.y, &mut local.k]) {
        visit(
            with_real!(Vector::precision(vector), T => cast_slice_mut(vector.entries_mut::<T>())),
        )?;
    }
    local.guard.iter_mut().try_for_each(|guard| visit(bytes_of_mut(&mut guard.ledger)))?;
    plain.iter_mut().try_for_each(|bytes| visit(bytes))?;
    local.draw.iter_mut().try_for_each(|draw| visit(cast_slice_mut(&mut draw.records)))
}

fn write_part(out: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    out.write_all(&(bytes.len() as u64).to_le_bytes())?;
    out.write_all(bytes)
}

fn read_array<const N: usize>(file: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn read_part(file: &mut impl Read) -> io::Result<Vec<u8>> {
    let (len, mut bytes) = (u64::from_le_bytes(read_array(file)?), Vec::new());
    file.take(len).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn read_part_into(file: &mut impl Read, bytes: &mut [u8]) -> io::Result<()> {
    ensure(
        u64::from_le_bytes(read_array(file)?) == bytes.len() as u64,
        "its agents have other sizes",
    )?;
    file.read_exact(bytes)
}

fn read_version(file: &mut impl Read) -> io::Result<u32> {
    ensure(read_array(file)? == *MAGIC, "it does not begin as a checkpoint does")?;
    Ok(u32::from_le_bytes(read_array(file)?))
}

/// Checks the whole file before anything in it is believed.
fn read_header(file: &mut BufReader<File>) -> io::Result<Header> {
    let checked = file.get_ref().metadata()?.len().saturating_sub(4);
    file.rewind()?;
    let mut body = CrcReader::new(file.by_ref().take(checked));
    io::copy(&mut body, &mut io::sink())?;
    let crc = body.crc().sum();
    ensure(u32::from_le_bytes(read_array(file)?) == crc, "its checksum does not match")?;
    file.rewind()?;
    read_version(file)?;
    Ok(serde_json::from_slice(&read_part(file)?)?)
}
