//! One agent's state as the *parts* of a checkpoint: each a `u64` length and that many bytes.
//!
//! They are its count of gradients, x, its other vectors, y, k, any key, its plain numbers and, if
//! it samples, its last draw and its stream.

use std::io::{self, ErrorKind, Read, Write};

use bytemuck::{bytes_of_mut, cast_slice_mut};

use crate::algorithm::State;
use crate::math::{Vector, with_real};

/// No run counts this far, and a count up to it has room to go on.
pub(super) const MAX_COUNT: u64 = 1 << 62;

pub(super) fn write_agent(mut state: State<'_>, out: &mut impl Write) -> io::Result<()> {
    visit_numbers(&mut state, |bytes| write_part(out, bytes))?;
    (state.local.draw.iter())
        .try_for_each(|draw| write_part(out, &serde_json::to_vec(&draw.stream)?))
}

/// Reads one of so many `agents`.
pub(super) fn read_agent(
    mut state: State<'_>,
    agents: usize,
    file: &mut impl Read,
) -> io::Result<()> {
    visit_numbers(&mut state, |bytes| {
        let len = u64::from_le_bytes(read_array(file)?);
        ensure(len == bytes.len() as u64, "its agents have other sizes")?;
        file.read_exact(bytes)
    })?;
    let (records, most) = (state.local.objective.records(), MAX_COUNT / agents as u64);
    let (gradients, samples) = (state.local.gradients, state.local.samples());
    ensure(gradients.max(samples) <= most, "a count is out of range")?;
    let Some(draw) = &mut state.local.draw else { return Ok(()) };
    draw.stream = serde_json::from_slice(&read_part(file)?)?;
    ensure(draw.records.iter().all(|&record| (record as usize) < records), "a draw is out of range")
}

/// How many parts an agent has.
pub(super) fn count(mut state: State<'_>) -> u64 {
    let mut count = u64::from(state.local.draw.is_some());
    let visited = visit_numbers(&mut state, |_| {
        count += 1;
        Ok(())
    });
    visited.map_or(0, |()| count)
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

pub(super) fn write_part(out: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    out.write_all(&(bytes.len() as u64).to_le_bytes())?;
    out.write_all(bytes)
}

pub(super) fn read_part(file: &mut impl Read) -> io::Result<Vec<u8>> {
    let (len, mut bytes) = (u64::from_le_bytes(read_array(file)?), Vec::new());
    file.take(len).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn read_array<const N: usize>(file: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn ensure(holds: bool, otherwise: &str) -> io::Result<()> {
    holds.ok_or_else(|| io::Error::new(ErrorKind::InvalidData, otherwise))
}
