//! Orders of the agents in which neighbors lie close together. No result depends on them.

use crate::network::Graph;

/// The parts by whose borders two orders are compared.
const PARTS: usize = 16;

/// All agents in a line: as numbered, or breadth first from a far end if that keeps more neighbors
/// together. Rings and grids are numbered well; geometric graphs, trees and files are not.
pub(super) fn line(graph: &Graph) -> Vec<u32> {
    let numbered: Vec<_> = (0..graph.agents() as u32).collect();
    let neighbors = |agent: u32| graph.neighbors(agent as usize);
    let search =
        |seeds: &[u32]| patches(&neighbors, seeds, usize::MAX, &mut vec![false; seeds.len()]);
    let mut from_far_end = search(&numbered);
    from_far_end.reverse();
    let searched = search(&from_far_end);
    if cut_edges(graph, &searched) < cut_edges(graph, &numbered) { searched } else { numbered }
}

fn cut_edges(graph: &Graph, line: &[u32]) -> usize {
    let mut parts = vec![0u8; line.len()];
    for (part, agents) in (0..).zip(line.chunks(line.len().div_ceil(PARTS))) {
        agents.iter().for_each(|&agent| parts[agent as usize] = part);
    }
    let cut_at = |agent: usize| {
        graph
            .neighbors(agent)
            .iter()
            .filter(|&&other| parts[other as usize] != parts[agent])
            .count()
    };
    (0..line.len()).map(cut_at).sum()
}

/// `agents` again, so that each run of `size` is a compact patch: it grows breadth first from the
/// first agent that is left. `is_free` is scratch space for all agents, false before and after.
pub(super) fn patches<'a>(
    neighbors: &impl Fn(u32) -> &'a [u32],
    agents: &[u32],
    size: usize,
    is_free: &mut [bool],
) -> Vec<u32> {
    agents.iter().for_each(|&agent| is_free[agent as usize] = true);
    let mut order = Vec::with_capacity(agents.len());
    for &seed in agents {
        if !std::mem::take(&mut is_free[seed as usize]) {
            continue;
        }
        let (mut next, full) = (order.len(), (order.len() + 1).next_multiple_of(size));
        order.push(seed);
        while next < order.len() && order.len() < full {
            for &neighbor in neighbors(order[next]) {
                if order.len() < full && std::mem::take(&mut is_free[neighbor as usize]) {
                    order.push(neighbor);
                }
            }
            next += 1;
        }
    }
    order
}
