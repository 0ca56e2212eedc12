//! What an agent sees of the network: an outbox to fill and an inbox to read.

use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};

use super::schedule::LENGTH_BYTES;
use crate::math::{Lane, Precision, Sum, Vector, add_gap, combine, with_real};

/// The messages that a group of agents sent in one exchange, a row for each. Receivers read it in
/// place, so a message is written once however many neighbors get it.
pub(crate) type Board = Arc<[Lane]>;

/// Where one sender's message lies, and the weight that its receiver gives it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Source {
    pub weight: f64,
    pub board: u32,
    /// The first lane of its row.
    pub start: u32,
}

/// Takes an agent's one message of an exchange, which goes to all its neighbors. An agent that the
/// schedule leaves silent does not touch it.
#[derive(Debug)]
pub struct Outbox<'a> {
    row: &'a mut [Lane],
    /// The size of the payload, once there is one.
    pub(crate) sent: Option<usize>,
}

impl<'a> Outbox<'a> {
    #[inline(always)]
    pub(crate) fn new(row: &'a mut [Lane]) -> Self {
        Self { row, sent: None }
    }

    /// Sends `Σ weight·vector`.
    #[inline(always)]
    pub fn send<const N: usize>(&mut self, terms: [(f64, &Vector); N]) {
        let first = terms[0].1;
        with_real!(first.precision(), T => {
            self.count(first.len() * size_of::<T>());
            let row = &mut self.row[..first.lanes().len()];
            combine::<T, N>(row, Sum::Replace, Vector::lanes_of(terms));
        });
    }

    /// Sends `len` bytes, and returns them as zeros to be filled.
    pub fn send_bytes(&mut self, len: usize) -> &mut [u8] {
        self.count(len);
        let (length, bytes) = cast_slice_mut(self.row).split_at_mut(LENGTH_BYTES);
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
    pub(crate) sources: &'a [Source],
    pub(crate) boards: &'a [Board],
    /// Whether it holds only a finished mix, and no sender's own message.
    pub(crate) is_mixed: bool,
}

impl<'a> Inbox<'a> {
    /// An inbox whose mix is the one row of `board`.
    pub(crate) fn mixed(board: &'a [Board; 1]) -> Self {
        Self {
            sources: &[Source { weight: 1.0, board: 0, start: 0 }],
            boards: board,
            is_mixed: true,
        }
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
        if out.precision() == Precision::Double
            && let [lane] = out.lanes_mut()
        {
            return *lane = self.mix_one_lane();
        }
        let lanes = out.lanes().len();
        // Several messages to a pass over `out`; the order of the additions stays the same.
        let rest = match self.sources {
            [a, b, c, rest @ ..] => {
                out.combine(
                    Sum::Replace,
                    [self.term(a, lanes), self.term(b, lanes), self.term(c, lanes)],
                );
                rest
            }
            [a, rest @ ..] => {
                out.combine(Sum::Replace, [self.term(a, lanes)]);
                rest
            }
            [] => unreachable!("an agent always hears itself"),
        };
        let (pairs, last) = rest.as_chunks();
        for [a, b] in pairs {
            out.combine(Sum::Add, [self.term(a, lanes), self.term(b, lanes)]);
        }
        if let [a] = last {
            out.combine(Sum::Add, [self.term(a, lanes)]);
        }
    }

    /// A mix that fits in registers is summed there.
    #[inline(always)]
    fn mix_one_lane(&self) -> Lane {
        let lane = |source: &Source| &self.boards[source.board as usize][source.start as usize];
        let [first, rest @ ..] = self.sources else { unreachable!("an agent always hears itself") };
        let mut total = Lane::ZERO;
        total.take_in::<f64>(Sum::Replace, first.weight, lane(first));
        for source in rest {
            total.take_in::<f64>(Sum::Add, source.weight, lane(source));
        }
        total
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
        let Source { board, start, .. } = self.singles()[sender];
        let row: &[u8] = cast_slice(&self.boards[board as usize][start as usize..]);
        let (length, bytes) =
            row.split_first_chunk::<LENGTH_BYTES>().expect("a row is at least a lane");
        &bytes[..u32::from_le_bytes(*length) as usize]
    }

    #[inline(always)]
    fn term(&self, source: &Source, lanes: usize) -> (f64, &[Lane]) {
        let start = source.start as usize;
        (source.weight, &self.boards[source.board as usize][start..start + lanes])
    }
}
