//! Who hears whom in one exchange, and with what weights. It follows from the seed, the round and
//! the exchange, so both ends of an edge and the modelled clock all find the same.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use rand::seq::SliceRandom;

use super::faults::Outage;
use super::{Faults, Graph, Network, Shape};
use crate::math::random::Draws;

/// A network with its faults.
#[derive(Debug)]
pub struct Wiring {
    pub(crate) network: Arc<Network>,
    faults: Faults,
    failures: Draws,
    losses: Draws,
    /// The latest matchings, each after its round and exchange. Every block asks for the same ones.
    matchings: Mutex<Vec<((u64, usize), Partners)>>,
}

/// Each agent's partner in a matching. The one left over is its own.
type Partners = Arc<[u32]>;

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Out,
    In,
}

impl Wiring {
    pub(super) fn new(network: Arc<Network>, faults: Faults, seed: u64) -> Self {
        let (failures, losses) = (Draws::new(seed, "failure"), Draws::new(seed, "loss"));
        Self { network, faults, failures, losses, matchings: Mutex::default() }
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
        let (graph, faults) = (&self.network.graph, &self.faults);
        let outages: Vec<_> =
            faults.outages.iter().filter(|it| it.rounds.contains(&round)).collect();
        // Each exchange of a round goes through every hop as the rounds pass. Counting exchanges
        // instead could leave a tracker with only even hops, and so in two halves.
        let hop = || {
            let hops = u64::from(graph.agents().next_power_of_two().ilog2().max(1));
            1 << ((round + exchange as u64 * (hops - 1)) % hops)
        };
        Moment {
            wiring: self,
            graph,
            exchange,
            hop: if graph.shape == Shape::OnePeer { hop() } else { 0 },
            partners: (graph.shape == Shape::Matching).then(|| self.matching(round, exchange)),
            is_whole: graph.shape == Shape::Fixed && faults.failure == 0.0 && outages.is_empty(),
            outages,
            failures: place(self.failures),
            losses: place(self.losses),
        }
    }

    fn matching(&self, round: u64, exchange: usize) -> Partners {
        const KEPT: usize = 8;
        let mut known = self.matchings.lock();
        if let Some((_, partners)) = known.iter().find(|(at, _)| *at == (round, exchange)) {
            return partners.clone();
        }
        let mut order: Vec<_> = (0..self.network.graph.agents() as u32).collect();
        let mut partners = order.clone();
        order.shuffle(&mut self.network.matchings.at(round).at(exchange as u64).stream());
        for &[a, b] in order.as_chunks().0 {
            (partners[a as usize], partners[b as usize]) = (b, a);
        }
        known.truncate(KEPT - 1);
        known.insert(0, ((round, exchange), partners.into()));
        known[0].1.clone()
    }
}

/// The wiring of one exchange.
pub(crate) struct Moment<'a> {
    wiring: &'a Wiring,
    graph: &'a Graph,
    exchange: usize,
    /// How far on each agent sends, if it has one peer.
    hop: usize,
    partners: Option<Partners>,
    /// Whether every edge is up, both ways.
    is_whole: bool,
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
    #[inline]
    pub fn sends(&self, sender: usize, mut visit: impl FnMut(usize, u64)) {
        self.sends_along(sender, |receiver, _, sendings| visit(receiver, sendings));
    }

    /// The same, with the arc between the two, unless they share a site.
    #[inline(always)]
    pub(super) fn sends_along(
        &self,
        sender: usize,
        mut visit: impl FnMut(usize, Option<usize>, u64),
    ) {
        let Self { wiring, graph, .. } = *self;
        if self.is_whole && wiring.faults.loss == 0.0 {
            for (arc, &receiver) in graph.entries(sender).zip(graph.neighbors(sender)) {
                visit(receiver as usize, Some(arc), 1);
            }
        } else if let Some(server) = wiring.server() {
            let receivers = match (self.is_pull(), sender == server) {
                (true, false) => server..server + 1,
                (false, true) => 0..server,
                _ => 0..0,
            };
            for receiver in receivers {
                let arc = graph.entry(wiring.site(sender), wiring.site(receiver));
                visit(receiver, arc, self.sendings(sender, receiver));
            }
        } else {
            let first = graph.entries(sender).start;
            self.peers(
                sender,
                Way::Out,
                #[inline(always)]
                |receiver, edge| {
                    visit(receiver, Some(first + edge), self.sendings(sender, receiver))
                },
            );
        }
    }

    /// The number of losses is geometric: at least k with chance lossᵏ.
    #[inline(always)]
    fn sendings(&self, sender: usize, receiver: usize) -> u64 {
        let loss = self.wiring.faults.loss;
        let draw = if loss > 0.0 { self.losses.at(pair(sender, receiver)).uniform() } else { 1.0 };
        1 + if draw > loss { 0 } else { (libm::log(draw) / libm::log(loss)) as u64 }
    }

    /// The weights that `agent` gives, in ascending order of sender and its own included. Each
    /// comes with the sender's place in the agent's whole [row](Network::row).
    pub fn row(&self, agent: usize, row: &mut Vec<(usize, f64)>) {
        let Network { graph, weights, .. } = &*self.wiring.network;
        // A pull shares out the receiver's 1, and a push the sender's.
        let share =
            |of: usize| 1.0 / (1 + graph.one_way_degrees(of)[self.is_pull() as usize]) as f64;
        let (fixed, mut given) = (weights.of_edges(graph, agent), 0.0);
        let own = graph.neighbors_below(agent, agent);
        // Where the agent's own entry is, once it has been made.
        let mut own_entry = None;
        row.clear();
        self.peers(
            agent,
            Way::In,
            #[inline(always)]
            |sender, edge| {
                if sender > agent && own_entry.is_none() {
                    own_entry = Some(row.len());
                    row.push((own, 0.0));
                }
                let weight = match graph.shape {
                    Shape::Fixed => fixed[edge],
                    Shape::Directed => share(if self.is_pull() { agent } else { sender }),
                    Shape::OnePeer | Shape::Matching => 0.5,
                    Shape::Server => {
                        1.0 / (1 + if agent == 0 { graph.degree(0) } else { 0 }) as f64
                    }
                };
                given += weight;
                row.push((edge + usize::from(sender > agent), weight));
            },
        );
        if graph.shape == Shape::Directed && !self.is_pull() {
            given = 0.0;
            self.peers(agent, Way::Out, |_, _| given += share(agent));
        }
        match own_entry {
            Some(entry) => row[entry].1 = 1.0 - given,
            None => row.push((own, 1.0 - given)),
        }
    }

    /// Even exchanges pull values in: by rows on a directed graph, or up to a server.
    fn is_pull(&self) -> bool {
        self.exchange.is_multiple_of(2)
    }

    /// Visits the agent's live peers one way, ascending, each with its place among the neighbors.
    #[inline(always)]
    fn peers(&self, agent: usize, way: Way, mut visit: impl FnMut(usize, usize)) {
        let graph = self.graph;
        let (neighbors, agents) = (graph.neighbors(agent), graph.agents());
        // A changing graph holds every edge that it ever uses.
        let mut only = |peer: usize| {
            if peer != agent && self.is_up(agent, peer) {
                visit(peer, graph.neighbors_below(agent, peer));
            }
        };
        let edges = match graph.shape {
            Shape::Server if self.is_pull() != (agent == 0) => 0..0,
            Shape::Fixed | Shape::Directed | Shape::Server => 0..neighbors.len(),
            Shape::Matching => {
                return only(self.partners.as_ref().map_or(agent, |of| of[agent] as usize));
            }
            Shape::OnePeer => {
                let peer =
                    if way == Way::Out { agent + self.hop } else { agent + agents - self.hop };
                return only(if peer < agents { peer } else { peer - agents });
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

    #[inline(always)]
    fn is_up(&self, a: usize, b: usize) -> bool {
        let failure = self.wiring.faults.failure;
        (failure == 0.0 || self.failures.at(pair(a.min(b), a.max(b))).uniform() > failure)
            && (self.outages.is_empty() || !self.outages.iter().any(|it| it.severs(a, b)))
    }
}
