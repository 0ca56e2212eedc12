//! Where a run's modelled time and its traffic went.

use serde::{Deserialize, Serialize};

use super::Deployment;
use super::clock::Ledger;
use super::delays::Delays;

/// How many of the slowest agents and links are named.
const NAMED: usize = 5;

/// Where a run's modelled time and its traffic went. The four times are means over the agents, in
/// seconds, and add up to the modelled time.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Account {
    /// Computing.
    pub compute: f64,
    /// Putting messages on the uplink.
    pub transmission: f64,
    /// Waiting for an exchange's last message while it was under way.
    pub latency: f64,
    /// Waiting for messages not yet sent, and at the barrier.
    pub waiting: f64,
    /// By their time computing and transmitting; only those slower than the quickest.
    pub slowest_agents: Vec<Slow>,
    /// By their one-way latency; only those slower than the quickest.
    pub slowest_links: Vec<Slow>,
    /// The messages and bytes from each agent to each neighbor in turn, if the graph is small.
    #[serde(skip)]
    pub traffic: Vec<[u64; 2]>,
}

/// A slow agent or link.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Slow {
    /// The agent, or the link's sender and receiver.
    pub agents: Vec<usize>,
    /// The same by name, where a file gives names.
    pub name: String,
    /// Its time.
    pub seconds: f64,
}

impl Account {
    pub(super) fn new(ledger: Ledger, on: &Deployment) -> Self {
        let graph = on.network().graph();
        let spent = &ledger.spent[..graph.agents()];
        let [compute, transmission, latency] =
            [0, 1, 2].map(|part| spent.iter().map(|it| it[part]).sum::<f64>() / spent.len() as f64);
        let name =
            |&agent: &usize| graph.name(agent).map_or_else(|| agent.to_string(), String::from);
        let slow = |agents: &[usize], seconds| Slow {
            agents: agents.into(),
            name: agents.iter().map(name).collect::<Vec<_>>().join(" → "),
            seconds,
        };
        let busy = spent.iter().map(|[compute, transmission, _]| compute + transmission);
        let delays = match &on.delays {
            Delays::Uniform(_) => &[][..],
            Delays::ByArc(delays) => delays,
        };
        let links = graph.arcs().zip(delays.iter().copied()).zip(graph.carries());
        Self {
            compute,
            transmission,
            latency,
            waiting: (ledger.seconds - compute - transmission - latency).max(0.0),
            slowest_agents: (slowest(busy.enumerate()))
                .map(|(agent, seconds)| slow(&[agent], seconds))
                .collect(),
            slowest_links: slowest(links.filter_map(|(link, is_used)| is_used.then_some(link)))
                .map(|((from, to), seconds)| slow(&[from, to], seconds))
                .collect(),
            traffic: ledger.traffic,
        }
    }
}

/// The few with the longest times, without any that equal the shortest up to rounding.
fn slowest<T>(timed: impl Iterator<Item = (T, f64)>) -> impl Iterator<Item = (T, f64)> {
    let (mut top, mut least) = (Vec::<(T, f64)>::new(), f64::INFINITY);
    for (item, seconds) in timed {
        least = least.min(seconds);
        if top.get(NAMED - 1).is_none_or(|last| seconds > last.1) {
            top.insert(top.partition_point(|other| other.1 >= seconds), (item, seconds));
            top.truncate(NAMED);
        }
    }
    top.into_iter().filter(move |(_, seconds)| *seconds > least * (1.0 + 1e-9))
}
