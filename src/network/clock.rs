//! The modelled time of a run. It follows from the schedule alone, so no engine keeps it.

use serde::{Deserialize, Serialize};

use super::{Graph, Links, Schedule};

/// The modelled clock. Its reading at a round does not depend on where it was read before.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Clock {
    /// The irregular rounds so far, each worked out by itself, and their time.
    irregular: (u64, f64),
    /// The time of every later round.
    #[serde(skip)]
    regular: Option<f64>,
}

impl Clock {
    /// The time after `rounds` rounds, which must not be fewer than at the last reading.
    pub fn seconds(
        &mut self,
        rounds: u64,
        links: &Links,
        graph: &Graph,
        schedule: &Schedule,
    ) -> f64 {
        let time_of = |round| {
            links.round_seconds(graph, schedule.payloads.len(), |exchange, agent| {
                schedule.bytes(round, exchange, agent)
            })
        };
        let (done, seconds) = &mut self.irregular;
        while *done < rounds && schedule.irregular_in(*done).is_some() {
            *seconds += time_of(*done);
            *done += 1;
        }
        match rounds - *done {
            0 => *seconds,
            rest => *seconds + rest as f64 * *self.regular.get_or_insert_with(|| time_of(*done)),
        }
    }
}
