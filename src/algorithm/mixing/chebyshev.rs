//! Chebyshev gossip: `T_K(W/λ) v / T_K(1/λ)` in K exchanges, where λ is 1 less the spectral gap.
//!
//! ```text
//! z₀ = v        z_k = ω_k W z_(k−1) + (1 − ω_k) z_(k−2)
//! ω₁ = 1        ω₂ = 2/(2 − λ²)        ω_k = 4/(4 − λ² ω_(k−1))
//! ```
//!
//! This is the three-term recurrence divided through by `T_k(1/λ)`, which could overflow.

use std::sync::Arc;

use super::Inner;
use crate::algorithm::{Agent, State};
use crate::math::Vector;
use crate::network::{Inbox, Outbox};

/// `ω₁, ..., ω_K`.
pub(super) fn weights(lambda: f64, steps: usize) -> Arc<[f64]> {
    let next = |omega: &f64| Some(4.0 / (4.0 - lambda * lambda * omega));
    let later = std::iter::successors(Some(2.0), next).skip(1);
    [1.0].into_iter().chain(later).take(steps).collect()
}

pub(super) struct Gossiper {
    inner: Inner,
    weights: Arc<[f64]>,
    /// For each of the method's exchanges: the latest z, the one before it, and room for its change.
    terms: Vec<[Vector; 3]>,
}

impl Gossiper {
    pub fn new(inner: Inner, weights: Arc<[f64]>) -> Self {
        let zeros = |&(len, precision)| std::array::from_fn(|_| Vector::zeros(len, precision));
        Self { terms: inner.vectors.iter().map(zeros).collect(), inner, weights }
    }

    /// The method's exchange, and the step within it from 0.
    fn place(&self, exchange: usize) -> (usize, usize) {
        (exchange / self.weights.len(), exchange % self.weights.len())
    }
}

impl Agent for Gossiper {
    fn send(&mut self, exchange: usize, outbox: &mut Outbox<'_>) {
        let (exchange, step) = self.place(exchange);
        let [latest, ..] = &mut self.terms[exchange];
        if step == 0 {
            self.inner.send(exchange);
            latest.lanes_mut().copy_from_slice(self.inner.row(exchange));
        }
        if !self.inner.is_silent {
            outbox.send([(1.0, latest)]);
        }
    }

    fn receive(&mut self, exchange: usize, inbox: &Inbox<'_>) {
        let (exchange, step) = self.place(exchange);
        let ([latest, earlier, change], omega) = (&mut self.terms[exchange], self.weights[step]);
        if !self.inner.is_silent {
            // As a change of z, so that a vector on which all agree comes through exactly.
            inbox.pull_into(latest, change);
            if step > 0 {
                earlier.add([(-1.0, latest)]);
                change.scale(omega);
                change.add([(1.0 - omega, earlier)]);
            }
            earlier.set([(1.0, latest)]);
            latest.add([(1.0, change)]);
        }
        if step + 1 == self.weights.len() {
            self.inner.row(exchange).copy_from_slice(latest.lanes());
            self.inner.receive(exchange);
        }
    }

    fn state(&mut self) -> State<'_> {
        self.inner.agent.state()
    }
}
