//! `[links]` and the modelled clock.

use super::Graph;
use crate::input::Keys;
use crate::input::form::Number;
use crate::input::units::{BANDWIDTH, DURATION};

/// What the modelled deployment's links and machines cost. Times are in seconds.
#[derive(Debug, Clone, PartialEq)]
pub struct Links {
    latency: f64,
    /// Bits a second.
    bandwidth: f64,
    compute: f64,
    barrier: f64,
}

impl Links {
    /// Reads `[links]`.
    pub fn read(keys: &mut Keys<'_>) -> Self {
        let links = Self {
            latency: keys.or("latency", "One-way delay of a link", DURATION, 1e-3),
            bandwidth: keys.or("bandwidth", "Rate of each agent's uplink", BANDWIDTH, 1e9),
            compute: keys.or("compute", "An agent's time to compute a round", DURATION, 0.0),
            barrier: keys.or("barrier", "Cost of the barrier that ends a round", DURATION, 0.0),
        };
        if keys.or("failure", "Chance that a link is down", Number::Between(0.0, 1.0), 0.0) != 0.0 {
            keys.refuse("failure", "must be 0: failing links are not supported");
        }
        links
    }

    /// The modelled time of one round of `exchanges` under the barrier. `bytes(exchange, agent)` is
    /// the size of what the agent sends, if it sends anything.
    pub fn round_seconds(
        &self,
        graph: &Graph,
        exchanges: usize,
        bytes: impl Fn(usize, usize) -> Option<usize>,
    ) -> f64 {
        let start = vec![self.compute; graph.agents()];
        let end = (0..exchanges).fold(start, |clocks, exchange| {
            self.exchange(graph, &clocks, |agent| bytes(exchange, agent))
        });
        end.into_iter().fold(0.0, f64::max) + self.barrier
    }

    /// The clocks after an exchange. An agent's k-th message leaves at `clock + k·bytes/bandwidth`,
    /// and the agent goes on once its last message has left and the last one for it has arrived.
    fn exchange(
        &self,
        graph: &Graph,
        clocks: &[f64],
        bytes: impl Fn(usize) -> Option<usize>,
    ) -> Vec<f64> {
        let mut after = clocks.to_vec();
        for (sender, clock) in clocks.iter().enumerate() {
            let Some(bytes) = bytes(sender) else { continue };
            let transmission = 8.0 * bytes as f64 / self.bandwidth;
            for (k, &receiver) in (1_u32..).zip(graph.neighbors(sender)) {
                let departure = clock + f64::from(k) * transmission;
                after[sender] = after[sender].max(departure);
                after[receiver as usize] = after[receiver as usize].max(departure + self.latency);
            }
        }
        after
    }
}
