//! Seeded topologies. Each takes time linear in its agents and edges.

use std::f64::consts::PI;

use rand::RngExt;
use rand::seq::SliceRandom;

use super::{Topology, check_edges, pair_count, pairs};
use crate::input::form::{Count, Number};
use crate::input::{InputError, Keys};
use crate::math::random::Stream;
use crate::network::graph::Edge;
use crate::network::{Graph, MAX_AGENTS, QuickSet};

const PROBABILITY: Number = Number::Between(0.0, 1.0);

/// Twice the density of edges at which a random graph becomes connected.
fn connected_density(agents: usize) -> f64 {
    2.0 * (agents as f64).ln() / agents as f64
}

fn ordered(a: u32, b: u32) -> Edge {
    (a.min(b), a.max(b))
}

/// A count of other agents: the one given, or the default cut down to fit a small network.
fn others(
    key: &str,
    given: Option<usize>,
    default: usize,
    agents: usize,
) -> Result<usize, InputError> {
    match given {
        Some(count) if count >= agents => Err(InputError::key(
            format!("network.topology.{key}"),
            format!("is {count}, but it must be less than the number of agents, {agents}"),
        )),
        _ => Ok(given.unwrap_or(default.min(agents - 1))),
    }
}

pub(super) fn erdos_renyi(keys: &mut Keys<'_>) -> Topology {
    let given =
        keys.optional("probability", "Chance of each edge; by default 2 ln(n)/n", PROBABILITY);
    Topology::random("erdos-renyi", move |n, random| {
        let probability = given.unwrap_or(connected_density(n));
        check_edges(n, (probability * pair_count(n) as f64) as usize)?;
        // The number of pairs skipped between two edges is geometric.
        let log_miss = (-probability).ln_1p();
        let (mut edges, mut i, mut j) = (Vec::new(), 0_usize, 1);
        while j < n && probability > 0.0 {
            i = i.saturating_add(((-random.random::<f64>()).ln_1p() / log_miss) as usize);
            while i >= j && j < n {
                (i, j) = (i - j, j + 1);
            }
            if j < n {
                edges.push((i as u32, j as u32));
                i += 1;
            }
        }
        Ok(Graph::new(n, edges.iter().copied()))
    })
    .with("probability", given)
}

pub(super) fn regular(keys: &mut Keys<'_>) -> Topology {
    let given =
        keys.optional("degree", "Neighbors of each agent; by default 4", Count(1, MAX_AGENTS));
    Topology::random("random-regular", move |n, random| {
        let degree = others("degree", given, 4, n)?;
        if n * degree % 2 == 1 {
            let reason =
                format!("is {degree}, but with an odd number of agents ({n}) it must be even");
            return Err(InputError::key("network.topology.degree", reason));
        }
        check_edges(n, n * degree / 2)?;
        // Pairing gets stuck on dense graphs, so those are complements of sparse ones.
        let sparse_degree = degree.min(n - 1 - degree);
        let edges = loop {
            if let Some(edges) = pair_stubs(n, sparse_degree, random) {
                break edges;
            }
        };
        Ok(if sparse_degree == degree {
            Graph::new(n, edges.iter().copied())
        } else {
            Graph::new(n, pairs(n).filter(|pair| !edges.contains(pair)))
        })
    })
    .with("degree", given)
}

/// Pairs edge ends at random, and again those that gave a loop or a repeat. `None` if it is stuck.
fn pair_stubs(agents: usize, degree: usize, random: &mut Stream) -> Option<QuickSet<Edge>> {
    let mut stubs: Vec<u32> = (0..agents * degree).map(|stub| (stub / degree) as u32).collect();
    let mut edges = QuickSet::with_capacity_and_hasher(stubs.len() / 2, Default::default());
    for _ in 0..200 {
        stubs.shuffle(random);
        stubs = (stubs.as_chunks::<2>().0.iter())
            .filter(|ends| ends[0] == ends[1] || !edges.insert(ordered(ends[0], ends[1])))
            .flatten()
            .copied()
            .collect();
    }
    stubs.is_empty().then_some(edges)
}

pub(super) fn geometric(keys: &mut Keys<'_>) -> Topology {
    let about = "Reach in the unit square; by default √(2 ln(n)/(πn))";
    let given = keys.optional("radius", about, Number::Positive);
    Topology::random("geometric", move |n, random| {
        let radius = given.unwrap_or((connected_density(n) / PI).sqrt());
        check_edges(n, ((PI * radius * radius).min(1.0) * pair_count(n) as f64) as usize)?;
        // Cells are at least a radius wide, so an agent's neighbors are in the nine around it.
        let side = (radius.recip() as usize).clamp(1, n.isqrt());
        let cell = |coordinate: f64| ((coordinate * side as f64) as usize).min(side - 1);
        let around =
            |coordinate| cell(coordinate).saturating_sub(1)..side.min(cell(coordinate) + 2);
        let mut cells = vec![Vec::<(u32, f64, f64)>::new(); side * side];
        let mut edges = Vec::new();
        for agent in 0..n as u32 {
            let (x, y): (f64, f64) = (random.random(), random.random());
            let near = around(x).flat_map(|row| cells[row * side..][around(y)].iter().flatten());
            let within =
                near.filter(|(_, u, v)| (x - u).powi(2) + (y - v).powi(2) <= radius * radius);
            edges.extend(within.map(|&(other, ..)| (other, agent)));
            cells[cell(x) * side + cell(y)].push((agent, x, y));
        }
        Ok(Graph::new(n, edges.iter().copied()))
    })
    .with("radius", given)
}

pub(super) fn small_world(keys: &mut Keys<'_>) -> Topology {
    let given = keys.optional(
        "degree",
        "Neighbors before rewiring, even; by default 4",
        Count(2, MAX_AGENTS),
    );
    if given.is_some_and(|degree| degree % 2 == 1) {
        keys.refuse("degree", "must be even: half of an agent's neighbors are on each side");
    }
    let rewire = keys.or("rewire", "Chance that an edge gets a new far end", PROBABILITY, 0.1);
    Topology::random("small-world", move |n, random| {
        let reach = others("degree", given, 4, n)?.div_ceil(2);
        check_edges(n, n * reach)?;
        let ring =
            (1..=reach).flat_map(|step| (0..n).map(move |i| (i as u32, ((i + step) % n) as u32)));
        let mut edges: QuickSet<Edge> = ring.clone().map(|(a, b)| ordered(a, b)).collect();
        for (near, far) in ring {
            if random.random_bool(rewire) {
                // An agent that is joined to nearly all the others keeps its edge.
                let mut draws = (0..64).map(|_| random.random_range(0..n as u32));
                if draws.any(|other| other != near && edges.insert(ordered(near, other))) {
                    edges.remove(&ordered(near, far));
                }
            }
        }
        Ok(Graph::new(n, edges.iter().copied()))
    })
    .with("degree", given)
    .with("rewire", Some(rewire))
}

pub(super) fn scale_free(keys: &mut Keys<'_>) -> Topology {
    let given =
        keys.optional("attach", "Edges of each new agent; by default 2", Count(1, MAX_AGENTS));
    Topology::random("scale-free", move |n, random| {
        let attach = others("attach", given, 2, n)?;
        check_edges(n, attach * (n - attach))?;
        // From a star. A random end of a random edge is an agent drawn in proportion to its degree.
        let mut edges: Vec<Edge> = (1..=attach as u32).map(|leaf| (0, leaf)).collect();
        let mut last_chosen_by = vec![0; n];
        for agent in attach as u32 + 1..n as u32 {
            let older = edges.len();
            while edges.len() < older + attach {
                let (a, b) = edges[random.random_range(0..older)];
                let target = if random.random() { a } else { b };
                if std::mem::replace(&mut last_chosen_by[target as usize], agent) != agent {
                    edges.push((target, agent));
                }
            }
        }
        Ok(Graph::new(n, edges.iter().copied()))
    })
    .with("attach", given)
}
