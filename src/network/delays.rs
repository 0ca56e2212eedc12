//! The latency of each link: one for all, measured round trips, or the lengths of a backbone.

use std::path::PathBuf;

use super::backbone::{Backbone, GAUGES, Gauge};
use super::{Graph, NetworkSettings};
use crate::input::table::{SquareMatrix, Table};
use crate::input::units::DURATION;
use crate::input::{InputError, Keys, form};

/// The longest latency that a file may give, in seconds.
pub(super) const LONGEST: f64 = 1e6;

/// Where latencies come from.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Origin {
    Uniform(f64),
    RoundTrips(PathBuf),
    Backbone(Gauge),
}

/// An [`Origin`] with its file read.
pub(super) enum Survey {
    Uniform(f64),
    RoundTrips(SquareMatrix),
    Backbone(Backbone),
}

/// One-way latencies in seconds.
#[derive(Debug)]
pub(super) enum Delays {
    Uniform(f64),
    /// One for each of the graph's arcs.
    ByArc(Vec<f64>),
}

impl Origin {
    pub fn read(keys: &mut Keys<'_>) -> Self {
        let trips = keys.optional("rtt_file", "A matrix of round trips in ms", form::File);
        let gauge = keys.kind("latency_from", "Latencies from a graph's file", GAUGES, None);
        if trips.is_some() && gauge.is_some() {
            keys.refuse("latency_from", "cannot go with `rtt_file`; keep one of them");
        }
        let measured = trips.map(Self::RoundTrips).or(gauge.map(Self::Backbone));
        let unused = measured.as_ref().map(|_| "has no effect with `rtt_file` or `latency_from`");
        let latency = keys.or_unless(unused, "latency", "One-way delay of a link", DURATION, 1e-3);
        measured.unwrap_or(Self::Uniform(latency))
    }

    pub fn survey(&self, network: &NetworkSettings) -> Result<Survey, InputError> {
        Ok(match self {
            Self::Uniform(latency) => Survey::Uniform(*latency),
            Self::RoundTrips(path) => Survey::RoundTrips(Table::open(path)?.square_matrix()?),
            Self::Backbone(gauge) => Survey::Backbone(gauge.survey(network.file())?),
        })
    }
}

impl Survey {
    /// A note on what was read.
    pub fn describe(&self) -> Option<String> {
        let Self::RoundTrips(matrix) = self else { return None };
        let names = if matrix.names.is_some() { "named" } else { "unnamed" };
        Some(format!("round trips between {} {names} sites", matrix.size()))
    }

    /// The number of agents, for a network that does not give its own.
    pub fn agents(&self) -> Option<usize> {
        match self {
            Self::Uniform(_) => None,
            Self::RoundTrips(matrix) => Some(matrix.size()),
            Self::Backbone(backbone) => Some(backbone.names.len()),
        }
    }

    /// The latencies of `graph`. Agents without names take those of their sites.
    pub fn delays(self, graph: &mut Graph) -> Result<Delays, InputError> {
        let (delays, names) = match self {
            Self::Uniform(latency) => return Ok(Delays::Uniform(latency)),
            Self::Backbone(backbone) => (backbone.delays(graph)?, Some(backbone.names)),
            Self::RoundTrips(matrix) => {
                check_sites("links.rtt_file", matrix.size(), matrix.names.as_deref(), graph)?;
                (half_trips(&matrix, graph)?, matrix.names)
            }
        };
        if graph.names.is_empty() {
            graph.names = names.unwrap_or_default();
        }
        Ok(Delays::ByArc(delays))
    }
}

/// Refuses sites that cannot match the agents by position.
pub(super) fn check_sites(
    key: &str,
    sites: usize,
    names: Option<&[String]>,
    graph: &Graph,
) -> Result<(), InputError> {
    let reason = if sites != graph.agents() {
        format!("has {sites} sites, but the network has {} agents", graph.agents())
    } else if names.is_some_and(|names| graph.is_reordered(names)) {
        "names the graph's nodes in another order; put them in the graph's order".into()
    } else {
        return Ok(());
    };
    Err(InputError::key(key, reason))
}

/// Only the entries that the graph uses must be there.
fn half_trips(matrix: &SquareMatrix, graph: &Graph) -> Result<Vec<f64>, InputError> {
    let half = |((from, to), is_used)| match is_used {
        false => Ok(0.0),
        true => match matrix.number(from, to)? {
            trip if trip > 0.0 && trip / 2e3 <= LONGEST => Ok(trip / 2e3),
            trip => {
                Err(matrix.error(from, to, &format!("is {trip}, which is no round trip in ms")))
            }
        },
    };
    graph.arcs().zip(graph.carries()).map(half).collect()
}

impl Delays {
    /// Along an arc, or else within a site, where only a uniform latency applies.
    #[inline]
    pub fn along(&self, arc: Option<usize>) -> f64 {
        match self {
            Self::Uniform(latency) => *latency,
            Self::ByArc(delays) => arc.map_or(0.0, |arc| delays[arc]),
        }
    }
}
