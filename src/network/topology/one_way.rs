//! Topologies whose edges run one way, or take turns.

use super::{Built, Topology, check_edges, pair_count, pairs};
use crate::input::Keys;
use crate::network::{Graph, Shape};

pub(super) fn directed_ring(_: &mut Keys<'_>) -> Topology {
    Topology::fixed("directed-ring", |n| {
        circulant(n, if n > 1 { &[1] } else { &[] }, Shape::Directed)
    })
}

pub(super) fn directed_exponential(_: &mut Keys<'_>) -> Topology {
    Topology::fixed("directed-exponential", |n| circulant(n, &powers_below(n), Shape::Directed))
}

pub(super) fn one_peer_exponential(_: &mut Keys<'_>) -> Topology {
    Topology::fixed("one-peer-exponential", |n| circulant(n, &powers_below(n), Shape::OnePeer))
}

pub(super) fn random_matching(_: &mut Keys<'_>) -> Topology {
    Topology::fixed("random-matching", |n| {
        check_edges(n, pair_count(n))?;
        let mut graph = Graph::new(n, pairs(n));
        graph.shape = Shape::Matching;
        Ok(graph)
    })
}

pub(super) fn powers_below(n: usize) -> Vec<usize> {
    (0..usize::BITS).map(|k| 1 << k).take_while(|&power| power < n).collect()
}

/// Agent i sends to `i + hop` for each of `hops`.
fn circulant(n: usize, hops: &[usize], shape: Shape) -> Built {
    check_edges(n, n * hops.len())?;
    let mut graph = Graph::one_way_circulant(n, hops, shape);
    graph.outermost = Some(0);
    Ok(graph)
}
