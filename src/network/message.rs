//! What an agent sees of the network: an outbox to fill and an inbox to read.

use std::hint::cold_path;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};

use super::schedule::LENGTH_BYTES;
use crate::math::{Lane, Real, Sum, Vector, add_gap, combine, with_real};

/// The messages that a group of agents sent in one exchange, a row for each. Receivers read it in
/// place, so a message is written once however many neighbors get it.
pub(crate) type Board = Arc<[Lane]>;

/// Where one sender's message lies, and the weight that its receiver gives it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Source {
    pub weight: f64,
    /// The board's number above the first lane of the row. On board 0, where most messages are,
    /// it is simply the lane, so one check of bounds also finds the board.
    at: u64,
}

impl Source {
    pub const fn new(weight: f64, board: u32, start: u32) -> Self {
        Self { weight, at: (board as u64) << 32 | start as u64 }
    }

    pub fn weighted(self, weight: f64) -> Self {
        Self { weight, ..self }
    }
}

/// Takes an agent's one message of an exchange, which goes to all its neighbors. An agent that the
/// schedule leaves silent does not touch it.
#[derive(Debug)]
pub struct Outbox<'a> {
    board: &'a mut [Lane],
    /// Its lanes of the board.
    row: Range<usize>,
    /// The size of the payload, once there is one.
    pub(crate) sent: Option<usize>,
}

impl<'a> Outbox<'a> {
    #[inline(always)]
    pub(crate) fn new(board: &'a mut [Lane], row: Range<usize>) -> Self {
        Self { board, row, sent: None }
    }

    /// Sends `Σ weight·vector`.
    #[inline(always)]
    pub fn send<const N: usize>(&mut self, terms: [(f64, &Vector); N]) {
        let first = terms[0].1;
        if first.is_one_lane() {
            self.count(first.len() * size_of::<f64>());
            let row = std::slice::from_mut(&mut self.board[self.row.start]);
            return combine::<f64, N>(row, Sum::Replace, Vector::lanes_of(terms));
        }
        with_real!(first.precision(), T => {
            self.count(first.len() * size_of::<T>());
            let row = &mut self.board[self.row.clone()][..first.lanes().len()];
            combine::<T, N>(row, Sum::Replace, Vector::lanes_of(terms));
        });
    }

    /// Sends `len` bytes, and returns them as zeros to be filled.
    pub fn send_bytes(&mut self, len: usize) -> &mut [u8] {
        self.count(len);
        let (length, bytes) =
            cast_slice_mut(&mut self.board[self.row.clone()]).split_at_mut(LENGTH_BYTES);
        length.copy_from_slice(&(len as u32).to_le_bytes());
        bytes[..len].fill(0);
        &mut bytes[..len]
    }

    #[inline(always)]
    fn count(&mut self, bytes: usize) {
        assert!(self.sent.replace(bytes).is_none(), "a second message in one exchange");
    }
}

/// The messages of one exchange: each neighbor's and the agent's own, in ascending agent order.
/// A neighbor whose link is down is left out. What it holds for a sender that the schedule left silent means nothing.
#[derive(Debug)]
pub struct Inbox<'a> {
    sources: &'a [Source],
    /// Board 0, and all of them.
    near: &'a [Lane],
    boards: &'a [Board],
    /// Whether it holds only a finished mix, and no sender's own message.
    is_mixed: bool,
}

impl<'a> Inbox<'a> {
    /// `near` is the first of `boards`.
    #[inline(always)]
    pub(crate) fn new(sources: &'a [Source], near: &'a [Lane], boards: &'a [Board]) -> Self {
        Self { sources, near, boards, is_mixed: false }
    }

    /// An inbox whose mix is `row`.
    pub(crate) fn mixed(row: &'a [Lane]) -> Self {
        const WHOLE: &[Source] = &[Source::new(1.0, 0, 0)];
        Self { sources: WHOLE, near: row, boards: &[], is_mixed: true }
    }

    fn singles(&self) -> &[Source] {
        assert!(
            !self.is_mixed,
            "it reads single messages, which compression and `gossip_steps` replace; its method \
             should declare `Needs::Messages`"
        );
        self.sources
    }

    /// `out = Σ_j w_ij · message_j`: this agent's row of `W v`.
    #[inline(always)]
    pub fn mix_into(&self, out: &mut Vector) {
        if out.is_one_lane() {
            // A sum of its own stays in registers.
            let mut total = [Lane::ZERO];
            self.mix::<f64>(&mut total);
            return out.lanes_mut().copy_from_slice(&total);
        }
        with_real!(out.precision(), T => self.mix::<T>(out.lanes_mut()));
    }

    /// Several messages to a pass over `out`; the order of the additions stays the same.
    #[inline(always)]
    fn mix<T: Real>(&self, out: &mut [Lane]) {
        let lanes = out.len();
        let rest = match self.sources {
            [a, b, c, rest @ ..] => {
                let terms = [self.term(a, lanes), self.term(b, lanes), self.term(c, lanes)];
                combine::<T, 3>(out, Sum::Replace, terms);
                rest
            }
            [a, rest @ ..] => {
                combine::<T, 1>(out, Sum::Replace, [self.term(a, lanes)]);
                rest
            }
            [] => unreachable!("an agent always hears itself"),
        };
        if rest.is_empty() {
            return;
        }
        let (pairs, last) = rest.as_chunks();
        for [a, b] in pairs {
            combine::<T, 2>(out, Sum::Add, [self.term(a, lanes), self.term(b, lanes)]);
        }
        if let [a] = last {
            combine::<T, 1>(out, Sum::Add, [self.term(a, lanes)]);
        }
    }

    /// `out = W v − v`, where `own` is the vector that this agent sent. Use it wherever such
    /// differences add up over the rounds: rounded weights do not sum to exactly 1, so mixing and
    /// then subtracting leaves a bias, which in `f32` moves the answer.
    #[inline(always)]
    pub fn pull_into(&self, own: &Vector, out: &mut Vector) {
        let out = out.lanes_mut();
        out.fill(Lane::ZERO);
        for source in self.sources {
            let (weight, message) = self.term(source, out.len());
            with_real!(own.precision(), T => add_gap::<T>(out, weight, message, own.lanes()));
        }
    }

    /// The number of senders, the agent itself included.
    pub fn senders(&self) -> usize {
        self.singles().len()
    }

    /// `w_ij` for the `sender`-th of the senders.
    pub fn weight(&self, sender: usize) -> f64 {
        self.singles()[sender].weight
    }

    /// Copies the vector of the `sender`-th of the senders into `out`.
    pub fn read_into(&self, sender: usize, out: &mut Vector) {
        let lanes = out.lanes_mut();
        lanes.copy_from_slice(self.term(&self.singles()[sender], lanes.len()).1);
    }

    /// The bytes of the `sender`-th of the senders.
    pub fn bytes(&self, sender: usize) -> &[u8] {
        let row: &[u8] = cast_slice(self.onwards_from(&self.singles()[sender]));
        let (length, bytes) =
            row.split_first_chunk::<LENGTH_BYTES>().expect("a row is at least a lane");
        &bytes[..u32::from_le_bytes(*length) as usize]
    }

    #[inline(always)]
    fn term(&self, source: &Source, lanes: usize) -> (f64, &[Lane]) {
        let row = if source.at < self.near.len() as u64 {
            &self.near[source.at as usize..][..lanes]
        } else {
            cold_path();
            &self.onwards_from(source)[..lanes]
        };
        (source.weight, row)
    }

    /// A message, and the rest of its board.
    #[inline(always)]
    fn onwards_from(&self, source: &Source) -> &[Lane] {
        &self.boards[(source.at >> 32) as usize][source.at as u32 as usize..]
    }
}
