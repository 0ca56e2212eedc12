//! What an agent sees of the network: an outbox to fill and an inbox to read.

use std::sync::Arc;

use crate::math::{Lane, Sum, Vector, combine, with_real};

/// The messages that a group of agents sent in one exchange, a row for each. Receivers read it in
/// place, so a message is written once however many neighbors get it.
pub(crate) type Board = Arc<[Lane]>;

/// Where one sender's message lies, and the weight that its receiver gives it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Source {
    pub weight: f64,
    pub board: u32,
    pub row: u32,
}

/// Takes an agent's one message of an exchange, which goes to all its neighbors.
#[derive(Debug)]
pub struct Outbox<'a> {
    pub(crate) row: &'a mut [Lane],
    pub(crate) is_filled: bool,
}

impl Outbox<'_> {
    /// Sends `Σ weight·vector`. The vectors have the length of x.
    #[inline(always)]
    pub fn send<const N: usize>(&mut self, terms: [(f64, &Vector); N]) {
        assert!(!self.is_filled, "a second message in one exchange");
        self.is_filled = true;
        with_real!(terms[0].1.precision(), T => combine::<T, N>(self.row, Sum::Replace, Vector::lanes_of(terms)));
    }
}

/// The messages of one exchange: each neighbor's and the agent's own, in ascending agent order.
#[derive(Debug)]
pub struct Inbox<'a> {
    pub(crate) sources: &'a [Source],
    pub(crate) boards: &'a [Board],
    /// The lanes of one message.
    pub(crate) lanes: usize,
}

impl Inbox<'_> {
    /// `out = Σ_j w_ij · message_j`: this agent's row of `W v`.
    #[inline(always)]
    pub fn mix_into(&self, out: &mut Vector) {
        // Several messages to a pass over `out`; the order of the additions stays the same.
        let rest = match self.sources {
            [a, b, c, rest @ ..] => {
                out.combine(Sum::Replace, [self.term(a), self.term(b), self.term(c)]);
                rest
            }
            [a, rest @ ..] => {
                out.combine(Sum::Replace, [self.term(a)]);
                rest
            }
            [] => unreachable!("an agent always hears itself"),
        };
        let (pairs, last) = rest.as_chunks();
        for [a, b] in pairs {
            out.combine(Sum::Add, [self.term(a), self.term(b)]);
        }
        if let [a] = last {
            out.combine(Sum::Add, [self.term(a)]);
        }
    }

    /// The number of messages, the agent's own included.
    pub fn senders(&self) -> usize {
        self.sources.len()
    }

    /// Copies one sender's message into `out`, and returns its weight `w_ij`.
    pub fn read_into(&self, sender: usize, out: &mut Vector) -> f64 {
        let (weight, message) = self.term(&self.sources[sender]);
        out.lanes_mut().copy_from_slice(message);
        weight
    }

    #[inline(always)]
    fn term(&self, source: &Source) -> (f64, &[Lane]) {
        let start = source.row as usize * self.lanes;
        (source.weight, &self.boards[source.board as usize][start..start + self.lanes])
    }
}
