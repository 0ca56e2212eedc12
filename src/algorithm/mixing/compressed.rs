//! Compressed mixing with public copies, after Koloskova, Stich and Jaggi's CHOCO-Gossip.
//!
//! ```text
//! q = Q(v − v̂) is sent        v̂ += q        the result is v + γ(W v̂ − v̂)
//! ```
//!
//! `W v̂ − v̂` is a running sum of `W q − q`, whose mean over the agents is 0. It and v̂ are in `f64`
//! whatever the precision of v, since any rounding in that sum would move the mean in every round.

use bytemuck::{cast_slice, cast_slice_mut};

use super::Inner;
use crate::algorithm::{Agent, State};
use crate::math::{Real, with_real};
use crate::network::{Compression, Inbox, Outbox};

pub(super) struct Compressor {
    inner: Inner,
    compression: Compression,
    /// v̂ and `W v̂ − v̂` for each of the method's exchanges.
    kept: Vec<[Vec<f64>; 2]>,
    /// `v − v̂`, and then q.
    change: Vec<f64>,
}

impl Compressor {
    pub fn new(inner: Inner, compression: Compression) -> Self {
        let kept = inner.vectors.iter().map(|&(len, _)| [vec![0.0; len], vec![0.0; len]]).collect();
        Self { inner, compression, kept, change: Vec::new() }
    }
}

impl Agent for Compressor {
    fn send(&mut self, exchange: usize, outbox: &mut Outbox<'_>) {
        let Self { inner, compression: Compression { codec, .. }, kept, change } = self;
        inner.send(exchange);
        if inner.is_silent {
            return;
        }
        let ((len, precision), [copy, pull]) = (inner.vectors[exchange], &mut kept[exchange]);
        change.clear();
        with_real!(precision, T => {
            let entries = cast_slice::<_, T>(inner.row(exchange)).iter().zip(&*copy);
            change.extend(entries.map(|(&v, copy)| Into::<f64>::into(v) - copy));
        });
        let bytes = outbox.send_bytes(codec.bytes(len, precision));
        codec.encode(change, precision, bytes);
        change.fill(0.0);
        codec.add_decoded(bytes, precision, 1.0, change);
        for ((copy, pull), q) in copy.iter_mut().zip(pull).zip(&*change) {
            *copy += q;
            *pull -= q;
        }
    }

    fn receive(&mut self, exchange: usize, inbox: &Inbox<'_>) {
        let Self { inner, compression: Compression { codec, gamma }, kept, .. } = self;
        if !inner.is_silent {
            let ((_, precision), [_, pull]) = (inner.vectors[exchange], &mut kept[exchange]);
            for sender in 0..inbox.senders() {
                codec.add_decoded(inbox.bytes(sender), precision, inbox.weight(sender), pull);
            }
            with_real!(precision, T => {
                for (v, pull) in cast_slice_mut::<_, T>(inner.row(exchange)).iter_mut().zip(pull) {
                    *v = T::nearest(Into::<f64>::into(*v) + *gamma * *pull);
                }
            });
        }
        inner.receive(exchange);
    }

    fn state(&mut self) -> State<'_> {
        self.kept
            .iter_mut()
            .flatten()
            .fold(self.inner.agent.state(), |state, kept| state.with(kept))
    }
}
