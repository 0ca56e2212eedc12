//! Each agent's block, and its place there.

use super::Layout;
use crate::network::Graph;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Seat {
    pub block: u32,
    pub place: u32,
}

/// The agents of one block, by place: the rim, then the others.
pub(super) struct Roster {
    pub numbers: Vec<u32>,
    rim: usize,
}

impl Roster {
    pub fn rim(&self) -> &[u32] {
        &self.numbers[..self.rim]
    }
}

pub(super) struct Seating {
    pub rosters: Vec<Roster>,
    /// By agent.
    pub seats: Vec<Seat>,
}

impl Seating {
    pub fn new(layout: &Layout, graph: &Graph) -> Self {
        let mut seats = vec![Seat::default(); graph.agents()];
        for (block, share) in (0..).zip(layout.shares()) {
            share.iter().for_each(|&agent| seats[agent as usize].block = block);
        }
        let mut rosters = Vec::new();
        for (block, share) in (0..).zip(layout.shares()) {
            let is_on_rim = |&agent: &u32| {
                let mut neighbors = graph.neighbors(agent as usize).iter();
                share.len() == 1 || neighbors.any(|&other| seats[other as usize].block != block)
            };
            let (mut numbers, inner): (Vec<_>, Vec<_>) = share.iter().copied().partition(is_on_rim);
            let rim = numbers.len();
            numbers.extend(inner);
            (0..).zip(&numbers).for_each(|(place, &agent)| seats[agent as usize].place = place);
            rosters.push(Roster { numbers, rim });
        }
        Self { rosters, seats }
    }

    pub fn seat(&self, agent: u32) -> Seat {
        self.seats[agent as usize]
    }
}
