//! Who hears whom in one exchange, and with what weights. It follows from the seed, the round and
//! the exchange, so both ends of an edge and the modelled clock all find the same.

use std::ops::Range;
use std::sync::Arc;

use rand::seq::SliceRandom;

use super::faults::Outage;
use super::{Faults, Network, Shape};
use crate::math::random::Draws;

/// A network with its faults.
#[derive(Debug)]
pub struct Wiring {
    pub(crate) network: Arc<Network>,
    faults: Faults,
    failures: Draws,
    losses: Draws,
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Out,
    In,
}

impl Wiring {
    pub(super) fn new(network: Arc<Network>, faults: Faults, seed: u64) -> Self {
        let (failures, losses) = (Draws::new(seed, "failure"), Draws::new(seed, "loss"));
        Self { network, faults, failures, losses }
    }

    /// Whether every exchange sends once each way over every edge, and mixes by W.
    pub(crate) fn is_plain(&self) -> bool {
        self.network.graph.shape == Shape::Fixed && self.is_steady()
    }

    /// Whether every round is wired as the first.
    pub(super) fn is_steady(&self) -> bool {
        !self.network.graph.shape.changes()
            && self.faults.severing_key().is_none()
            && self.faults.loss == 0.0
    }

    /// The server's number, if there is one. It follows the agents'.
    pub(crate) fn server(&self) -> Option<usize> {
        let graph = &self.network.graph;
        (graph.shape == Shape::Server).then(|| graph.agents())
    }

    /// These agents, and the server if agent 0, which does its sums, is among them.
    pub(crate) fn machines(&self, agents: Range<usize>) -> impl Iterator<Item = usize> + use<> {
        let server = self.server().filter(|_| agents.start == 0);
        agents.chain(server)
    }

    /// The agent at whose site a machine stands.
    pub(crate) fn site(&self, machine: usize) -> usize {
        if machine == self.network.graph.agents() { 0 } else { machine }
    }

    /// One exchange of one round, both from 0.
    pub(crate) fn at(&self, round: u64, exchange: usize) -> Moment<'_> {
        let place = |draws: Draws| draws.at(round).at(exchange as u64);
        let (agents, mut partners) = (self.network.graph.agents(), Vec::new());
        if self.network.graph.shape == Shape::Matching {
            let mut order: Vec<_> = (0..agents).collect();
            order.shuffle(&mut place(self.network.matchings).stream());
            partners.extend(0..agents);
            for &[a, b] in order.as_chunks().0 {
                (partners[a], partners[b]) = (b, a);
            }
        }
        let outages = self.faults.outages.iter().filter(|outage| outage.rounds.contains(&round));
        Moment {
            wiring: self,
            round,
            exchange,
            partners,
            outages: outages.collect(),
            failures: place(self.failures),
            losses: place(self.losses),
        }
    }
}

/// The wiring of one exchange.
pub(crate) struct Moment<'a> {
    wiring: &'a Wiring,
    round: u64,
    exchange: usize,
    /// In a matching. The one left over is its own.
    partners: Vec<usize>,
    outages: Vec<&'a Outage>,
    failures: Draws,
    losses: Draws,
}

/// The place of an ordered pair among draws.
pub(super) fn pair(from: usize, to: usize) -> u64 {
    (from as u64) << 32 | to as u64
}

impl Moment<'_> {
    /// Visits the machines that `sender` sends to, ascending, and how often it sends to each.
    pub fn sends(&self, sender: usize, mut visit: impl FnMut(usize, u64)) {
        let loss = self.wiring.faults.loss;
        let mut send = |receiver| {
            // The number of losses is geometric: at least k with chance lossᵏ.
            let draw =
                if loss > 0.0 { self.losses.at(pair(sender, receiver)).uniform() } else { 1.0 };
            let lost = if draw > loss { 0 } else { (libm::log(draw) / libm::log(loss)) as u64 };
            visit(receiver, 1 + lost);
        };
        match self.wiring.server() {
            None => self.peers(sender, Way::Out, |receiver, _| send(receiver)),
            Some(server) if self.is_pull() && sender != server => send(server),
            Some(server) if !self.is_pull() && sender == server => (0..server).for_each(send),
            Some(_) => {}
        }
    }

    /// The weights that `agent` gives, in ascending order of sender and its own included. Each
    /// comes with the sender's place in the agent's whole [row](Network::row).
    pub fn row(&self, agent: usize, row: &mut Vec<(usize, f64)>) {
        let Network { graph, weights, .. } = &*self.wiring.network;
        // A pull shares out the receiver's 1, and a push the sender's.
        let share =
            |of: usize| 1.0 / (1 + graph.one_way_degrees(of)[self.is_pull() as usize]) as f64;
        let mut given = 0.0;
        row.clear();
        self.peers(agent, Way::In, |sender, edge| {
            let weight = match graph.shape {
                Shape::Fixed => weights.of_edges(graph, agent)[edge],
                Shape::Directed => share(if self.is_pull() { agent } else { sender }),
                Shape::OnePeer | Shape::Matching => 0.5,
                Shape::Server => 1.0 / (1 + if agent == 0 { graph.degree(0) } else { 0 }) as f64,
            };
            given += weight;
            row.push((edge + usize::from(sender > agent), weight));
        });
        if graph.shape == Shape::Directed && !self.is_pull() {
            given = 0.0;
            self.peers(agent, Way::Out, |_, _| given += share(agent));
        }
        let own = graph.neighbors(agent).partition_point(|&other| (other as usize) < agent);
        row.insert(row.partition_point(|&(place, _)| place < own), (own, 1.0 - given));
    }

    /// Even exchanges pull values in: by rows on a directed graph, or up to a server.
    fn is_pull(&self) -> bool {
        self.exchange.is_multiple_of(2)
    }

    /// Visits the agent's live peers one way, ascending, each with its place among the neighbors.
    fn peers(&self, agent: usize, way: Way, mut visit: impl FnMut(usize, usize)) {
        let graph = &self.wiring.network.graph;
        let (neighbors, agents) = (graph.neighbors(agent), graph.agents());
        let only = |peer: usize| neighbors.binary_search(&(peer as u32)).map_or(0..0, |k| k..k + 1);
        let edges = match graph.shape {
            Shape::Server if self.is_pull() != (agent == 0) => 0..0,
            Shape::Fixed | Shape::Directed | Shape::Server => 0..neighbors.len(),
            Shape::Matching => only(self.partners[agent]),
            Shape::OnePeer => {
                // Each exchange of a round goes through every hop as the rounds pass. Counting
                // exchanges instead could leave a tracker with only even hops, and so in two halves.
                let hops = u64::from(agents.next_power_of_two().ilog2().max(1));
                let hop = 1 << ((self.round + self.exchange as u64 * (hops - 1)) % hops);
                only((if way == Way::Out { agent + hop } else { agent + agents - hop }) % agents)
            }
        };
        for edge in edges {
            let peer = neighbors[edge] as usize;
            let runs = graph.shape != Shape::Directed || graph.ways(agent, edge)[way as usize];
            if runs && self.is_up(agent, peer) {
                visit(peer, edge);
            }
        }
    }

    fn is_up(&self, a: usize, b: usize) -> bool {
        let failure = self.wiring.faults.failure;
        (failure == 0.0 || self.failures.at(pair(a.min(b), a.max(b))).uniform() > failure)
            && !self.outages.iter().any(|outage| outage.severs(a, b))
    }
}
