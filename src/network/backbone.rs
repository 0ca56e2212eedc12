//! Latencies from a graph's file. Agents that it does not join talk along its quickest path.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::PathBuf;

use super::delays::{LONGEST, check_sites};
use super::file::{GraphFile, Wanted};
use super::{Graph, QuickMap};
use crate::input::form::{self, Count, Either, Or, Text};
use crate::input::text::excerpt;
use crate::input::units::DURATION;
use crate::input::{InputError, Keys, Kind};

const KEY: &str = "links.latency_from";
const EARTH_RADIUS_KM: f64 = 6371.0;
/// The most steps that the searches for paths may take in all.
const ROUTING_BUDGET: usize = 200_000_000;

/// How to take latencies from a file.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Gauge {
    wanted: Wanted,
    /// The seconds for each unit of length.
    unit: f64,
    fallback: Option<f64>,
    file: Option<PathBuf>,
}

pub(super) const GAUGES: &[Kind<Gauge>] = &[
    Kind {
        name: "coordinates",
        about: "The great-circle distance between the nodes' latitudes and longitudes",
        read: |keys| {
            let unit = keys.or("per_km", "The delay of a kilometre", DURATION, 5e-6);
            Gauge::read(keys, Wanted::Coordinates, unit)
        },
    },
    Kind {
        name: "edges",
        about: "A number on each edge",
        read: |keys| {
            let about = "Its name, or its column (from 1) in an edge list";
            let wanted = match keys.required("attribute", about, Or(Text, Count(1, 1000))) {
                Either::First(name) => Wanted::Attribute(name),
                Either::Second(column) => Wanted::Column(column - 1),
            };
            let unit = keys.required("unit", "The one-way delay that 1 stands for", DURATION);
            Gauge::read(keys, wanted, unit)
        },
    },
];

/// A file's graph with the latency of each arc.
pub(super) struct Backbone {
    pub names: Vec<String>,
    graph: Graph,
    /// `None` where the file gives no length.
    delays: Vec<Option<f64>>,
    /// Whether the agents' graph is from the same file, perhaps as one component of it.
    is_own: bool,
}

impl Gauge {
    fn read(keys: &mut Keys<'_>, wanted: Wanted, unit: f64) -> Self {
        let fallback =
            keys.optional("fallback", "The delay of an edge of unknown length", DURATION);
        let file = keys.optional("file", "The backbone; by default the network's file", form::File);
        Self { wanted, unit, fallback, file }
    }

    pub fn survey(&self, own: Option<&GraphFile>) -> Result<Backbone, InputError> {
        let is_named = |own: &&GraphFile| {
            self.file
                .as_ref()
                .is_none_or(|path| path.canonicalize().ok() == own.path.canonicalize().ok())
        };
        let own = own.filter(is_named);
        let file = own.cloned().or(self.file.clone().map(GraphFile::at)).ok_or_else(|| {
            InputError::key(KEY, "needs a `file` of its own, since the network is not from a file")
        })?;
        let listing = file.list(&self.wanted)?;
        let edges = listing.edges.iter().chain(&listing.arcs).copied();
        let graph = Graph::new(listing.names.len(), edges);
        // Of parallel edges, the shortest counts.
        let mut lengths = QuickMap::default();
        for &((from, to), length) in &listing.lengths {
            let known = lengths.entry((from as usize, to as usize)).or_insert(length);
            *known = length.min(*known);
        }
        let place = |node: usize| match *listing.places.get(node)? {
            [Some(latitude), Some(longitude)] => Some([latitude, longitude]),
            _ => None,
        };
        if let Some(node) = (0..graph.agents()).find(|&node| place(node).is_some_and(is_off_earth))
        {
            let name = excerpt(&listing.names[node]);
            let message = format!("the coordinates of {name:?} are not degrees on the Earth");
            return Err(InputError::in_file(&file.path, message));
        }
        let length = |(a, b)| match self.wanted {
            Wanted::Coordinates => Some(kilometres(place(a)?, place(b)?)),
            _ => lengths.get(&(a, b)).or(lengths.get(&(b, a))).copied(),
        };
        let lengths: Vec<_> = graph.arcs().map(length).collect();
        if graph.edges() > 0 && lengths.iter().all(Option::is_none) {
            let message = format!("no edge here has {}, which `{KEY}` asks for", self.wanted);
            return Err(InputError::in_file(&file.path, message));
        }
        let delay = |length: Option<f64>| length.map(|it| it * self.unit).or(self.fallback);
        let delays = lengths.into_iter().map(delay).collect();
        Ok(Backbone { names: listing.names, graph, delays, is_own: own.is_some() })
    }
}

fn is_off_earth([latitude, longitude]: [f64; 2]) -> bool {
    !(latitude.abs() <= 90.0 && longitude.abs() <= 360.0)
}

/// The haversine formula.
fn kilometres(a: [f64; 2], b: [f64; 2]) -> f64 {
    let [a, b] = [a, b].map(|place| place.map(f64::to_radians));
    let haversine = |axis: usize| ((a[axis] - b[axis]) / 2.0).sin().powi(2);
    let sum = haversine(0) + a[0].cos() * b[0].cos() * haversine(1);
    2.0 * EARTH_RADIUS_KM * sum.sqrt().min(1.0).asin()
}

impl Backbone {
    /// The latency of each of the arcs of `overlay`.
    pub fn delays(&self, overlay: &Graph) -> Result<Vec<f64>, InputError> {
        if !self.is_own {
            check_sites(KEY, self.names.len(), Some(&self.names), overlay)?;
        }
        let site = |agent| if self.is_own { overlay.number_in_file(agent) } else { agent };
        let (mut delays, mut work) = (Vec::new(), 0);
        for agent in 0..overlay.agents() {
            let (from, mut routes) = (site(agent), Vec::new());
            for to in overlay.neighbors(agent).iter().map(|&peer| site(peer as usize)) {
                if let Some(arc) = self.graph.entry(from, to) {
                    delays.push(self.delay(from, to, arc)?);
                    continue;
                }
                if routes.is_empty() {
                    work += self.names.len() + self.delays.len();
                    if work > ROUTING_BUDGET {
                        return Err(InputError::key(KEY, "is too large to find every route in"));
                    }
                    routes = self.quickest(from)?;
                }
                let route = Some(routes[to]).filter(|route| route.is_finite());
                delays.push(route.ok_or_else(|| self.fault("has no path", from, to, ""))?);
            }
        }
        Ok(delays)
    }

    fn delay(&self, from: usize, to: usize, arc: usize) -> Result<f64, InputError> {
        match self.delays[arc] {
            Some(delay) if (0.0..=LONGEST).contains(&delay) => Ok(delay),
            Some(delay) => Err(self.fault(&format!("gives a delay of {delay} s"), from, to, "")),
            None => Err(self.fault("finds no length", from, to, "; its `fallback` sets a delay")),
        }
    }

    fn fault(&self, what: &str, from: usize, to: usize, advice: &str) -> InputError {
        let [from, to] = [from, to].map(|node| excerpt(&self.names[node]));
        InputError::key(KEY, format!("{what} between {from:?} and {to:?}{advice}"))
    }

    /// Dijkstra's search. Numbers that are not negative are ordered as their bits are.
    fn quickest(&self, source: usize) -> Result<Vec<f64>, InputError> {
        let mut best = vec![f64::INFINITY; self.names.len()];
        let mut frontier = BinaryHeap::from([Reverse((0, source))]);
        while let Some(Reverse((bits, node))) = frontier.pop() {
            if best[node].is_finite() {
                continue;
            }
            best[node] = f64::from_bits(bits);
            for (arc, &next) in self.graph.entries(node).zip(self.graph.neighbors(node)) {
                let further = best[node] + self.delay(node, next as usize, arc)?;
                frontier.push(Reverse((further.to_bits(), next as usize)));
            }
        }
        Ok(best)
    }
}
