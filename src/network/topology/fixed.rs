//! Topologies that the number of agents settles.

use super::one_way::powers_below;
use super::{Built, Topology, check_edges, pair_count, pairs};
use crate::input::form::Count;
use crate::input::{InputError, Keys};
use crate::network::shape::both_ways;
use crate::network::spectrum::ClosedForm;
use crate::network::{Graph, MAX_AGENTS};

/// Adds what theory knows: the spectrum, and that the last agent is at one end of a diameter.
fn known(mut graph: Graph, spectrum: ClosedForm) -> Built {
    graph.closed_form = Some(spectrum);
    graph.outermost = Some(graph.agents() - 1);
    Ok(graph)
}

pub(super) fn ring(_: &mut Keys<'_>) -> Topology {
    Topology::fixed("ring", |n| lattice(1, n, true))
}

pub(super) fn path(_: &mut Keys<'_>) -> Topology {
    Topology::fixed("path", |n| lattice(1, n, false))
}

pub(super) fn star(_: &mut Keys<'_>) -> Topology {
    Topology::fixed("star", |n| {
        check_edges(n, n - 1)?;
        let spectrum = ClosedForm::Ends(if n == 2 { 2.0 } else { 1.0 }, n as f64);
        known(Graph::new(n, (1..n as u32).map(|leaf| (0, leaf))), spectrum)
    })
}

pub(super) fn complete(_: &mut Keys<'_>) -> Topology {
    Topology::fixed("complete", |n| {
        check_edges(n, pair_count(n))?;
        known(Graph::new(n, pairs(n)), ClosedForm::Ends(n as f64, n as f64))
    })
}

pub(super) fn tree(_: &mut Keys<'_>) -> Topology {
    Topology::fixed("tree", |n| {
        check_edges(n, n - 1)?;
        let mut graph = Graph::new(n, (1..n as u32).map(|child| ((child - 1) / 2, child)));
        graph.outermost = Some(n - 1);
        Ok(graph)
    })
}

pub(super) fn hypercube(_: &mut Keys<'_>) -> Topology {
    Topology::fixed("hypercube", |n| {
        let bits = n.ilog2();
        if !n.is_power_of_two() {
            let (below, above) = (1 << bits, 2 << bits);
            let reason =
                format!("is {n}, but a hypercube takes a power of two, such as {below} or {above}");
            return Err(InputError::key("network.agents", reason));
        }
        check_edges(n, n * bits as usize / 2)?;
        let edges = (0..n as u32).flat_map(|i| (0..bits).map(move |bit| (i, i | 1 << bit)));
        known(Graph::new(n, edges), ClosedForm::Ends(2.0, 2.0 * f64::from(bits)))
    })
}

pub(super) fn exponential(_: &mut Keys<'_>) -> Topology {
    Topology::fixed("exponential", |n| {
        let offsets = both_ways(n, &powers_below(n));
        check_edges(n, n * offsets.len() / 2)?;
        known(Graph::circulant(n, &offsets), ClosedForm::Circulant(n, offsets))
    })
}

pub(super) fn grid(keys: &mut Keys<'_>) -> Topology {
    rows_and_columns(keys, "grid", false)
}

pub(super) fn torus(keys: &mut Keys<'_>) -> Topology {
    rows_and_columns(keys, "torus", true)
}

fn rows_and_columns(keys: &mut Keys<'_>, name: &'static str, wraps: bool) -> Topology {
    let rows =
        keys.optional("rows", "Rows; by default the most nearly square", Count(1, MAX_AGENTS));
    let columns =
        keys.optional("columns", "Columns; by default agents / rows", Count(1, MAX_AGENTS));
    let topology = Topology::fixed(name, move |n| {
        let squarest = || (1..=n.isqrt()).rfind(|&rows| n.is_multiple_of(rows)).unwrap_or(1);
        let rows = rows.or(columns.map(|columns| n.div_ceil(columns))).unwrap_or_else(squarest);
        let columns = columns.unwrap_or(n.div_ceil(rows));
        if rows * columns != n {
            let reason =
                format!("is {n}, but a {name} of {rows} by {columns} has {}", rows * columns);
            return Err(InputError::key("network.agents", reason));
        }
        lattice(rows, columns, wraps)
    });
    let agents = rows.zip(columns).map(|(rows, columns)| rows * columns);
    Topology { agents, ..topology }.with("rows", rows).with("columns", columns)
}

/// The product of two paths, or of two rings, numbered row by row.
fn lattice(rows: usize, columns: usize, wraps: bool) -> Built {
    let n = rows * columns;
    check_edges(n, if rows == 1 { n } else { 2 * n })?;
    // At a border that does not wrap, the next agent is the agent itself, and the loop drops.
    let next = |k: usize, length: usize| match k + 1 < length {
        true => k + 1,
        false => {
            if wraps {
                0
            } else {
                k
            }
        }
    };
    let at = |row: usize, column: usize| (row * columns + column) as u32;
    let edges = (0..rows).flat_map(|r| {
        (0..columns).flat_map(move |c| {
            [(at(r, c), at(r, next(c, columns))), (at(r, c), at(next(r, rows), c))]
        })
    });
    let factor = if wraps { ClosedForm::Ring } else { ClosedForm::Path };
    known(Graph::new(n, edges), ClosedForm::Product(vec![factor(rows), factor(columns)]))
}
