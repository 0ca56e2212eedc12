//! `checkpoint.bin`: all that a run needs to go on from one round.
//!
//! The file is [`MAGIC`], the format version (`u32`), then *parts*, each a `u64` length and that
//! many bytes, then a CRC-32 of all before it. Numbers are little-endian. The parts are a JSON
//! [`Header`], the histograms in HdrHistogram's V2 encoding, and then each agent's [`parts`](super::parts).

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use flate2::{CrcReader, CrcWriter};
use serde::{Deserialize, Serialize};

use super::manifest::Identity;
use super::parts::{ensure, read_array, read_part, write_part};
use super::simulation::Progress;
use super::{Plan, RunError, Simulation};
use crate::engine::{Latencies, Latency};
use crate::input::InputError;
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
    let header = Header { settings, progress: simulation.so_far.clone(), written: written.clone() };
    let latencies = simulation.latencies();
    let is_secret = simulation.plan.scenario.is_private();
    Ok(replace_file_as(&folder.join(NAME), is_secret, |file| {
        // Small parts are gathered, since a checksum is quick only on long stretches.
        let mut out = io::BufWriter::with_capacity(1 << 16, CrcWriter::new(&mut *file));
        out.write_all(MAGIC)?;
        out.write_all(&FORMAT.to_le_bytes())?;
        write_part(&mut out, &serde_json::to_vec(&header)?)?;
        latencies.encode().iter().try_for_each(|bytes| write_part(&mut out, bytes))?;
        simulation.agents.save(&mut out)?;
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
        let mut file = BufReader::with_capacity(
            1 << 16,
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
        let mut read = || {
            for latency in Latency::ALL {
                latencies.add_encoded(latency, &read_part(&mut self.rest)?)?;
            }
            simulation.agents.restore(self.header.progress.round, &mut self.rest)?;
            let checksum = io::copy(&mut self.rest, &mut io::sink())?;
            ensure(checksum == size_of::<u32>() as u64, "it has more agents than the run")
        };
        read().map_err(|cause| damaged(&self.path, &cause))?;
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
    let header: Header = serde_json::from_slice(&read_part(file)?)?;
    ensure(header.progress.is_possible(), "a count is out of range")?;
    Ok(header)
}
