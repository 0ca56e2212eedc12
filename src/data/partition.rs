//! Which agent gets which training record.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::input::Kind;
use crate::input::form::Number;
use crate::math::random::Stream;

/// A way to deal records to agents.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Partition {
    Iid,
    Contiguous,
    ByLabel,
    Dirichlet { alpha: f64 },
}

pub(super) const PARTITIONS: [Kind<Partition>; 4] = [
    Kind { name: "iid", about: "Even shares of a shuffle", read: |_| Partition::Iid },
    Kind {
        name: "contiguous",
        about: "Even shares in file order",
        read: |_| Partition::Contiguous,
    },
    Kind { name: "by-label", about: "Even shares in label order", read: |_| Partition::ByLabel },
    Kind {
        name: "dirichlet",
        about: "Each class is spread over the agents in Dirichlet proportions",
        read: |keys| Partition::Dirichlet {
            alpha: keys.required("alpha", "The smaller, the more agents differ", Number::Positive),
        },
    },
];

impl Partition {
    /// Each agent's records. There must be at least as many `records` as `agents`.
    pub fn deal(
        self,
        mut records: Vec<usize>,
        classes: &[u32],
        agents: usize,
        random: &mut Stream,
    ) -> Vec<Vec<usize>> {
        if matches!(self, Self::Iid | Self::Dirichlet { .. }) {
            records.shuffle(random);
        }
        if matches!(self, Self::ByLabel | Self::Dirichlet { .. }) {
            records.sort_by_key(|&record| classes[record]);
        }
        let Self::Dirichlet { alpha } = self else {
            let (share, extra) = (records.len() / agents, records.len() % agents);
            let start = |agent: usize| agent * share + agent.min(extra);
            return (0..agents)
                .map(|agent| records[start(agent)..start(agent + 1)].into())
                .collect();
        };
        let mut shares = vec![Vec::new(); agents];
        for class in records.chunk_by(|&a, &b| classes[a] == classes[b]) {
            let owners = draw_owners(class.len(), agents, alpha, random);
            class.iter().zip(owners).for_each(|(&record, owner)| shares[owner].push(record));
        }
        fill_empty(&mut shares);
        shares
    }
}

/// Independent draws from p ~ Dirichlet(α, ..., α), by Pólya's urn: draw j is uniform with
/// probability nα / (nα + j), and else repeats an earlier one. No α is too small for this.
fn draw_owners(draws: usize, agents: usize, alpha: f64, random: &mut Stream) -> Vec<usize> {
    let mut owners = Vec::with_capacity(draws);
    for drawn in 0..draws {
        let fresh = 1.0 / (1.0 + drawn as f64 / (agents as f64 * alpha));
        owners.push(match random.random::<f64>() < fresh {
            true => random.random_range(0..agents),
            false => owners[random.random_range(0..drawn)],
        });
    }
    owners
}

/// Gives each empty agent one record of the agent that then has most.
fn fill_empty(shares: &mut [Vec<usize>]) {
    let mut sizes: BinaryHeap<_> = shares.iter().map(Vec::len).zip((0..).map(Reverse)).collect();
    for agent in 0..shares.len() {
        if let Some(mut largest) = sizes.peek_mut().filter(|_| shares[agent].is_empty()) {
            let (size, Reverse::<usize>(donor)) = &mut *largest;
            *size -= 1;
            shares[agent] = shares[*donor].split_off(*size);
        }
    }
}
