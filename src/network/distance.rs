//! Breadth-first searches: components and the diameter.

use super::{Graph, Shape};

/// The most agents and neighbor entries that the search for a diameter may visit.
const DIAMETER_BUDGET: usize = 500_000_000;
const UNREACHED: u32 = u32::MAX;
/// The searches that go at once, each as one bit.
const BATCH: usize = 512;

/// Fills in the hops from `source` to each agent not yet reached. Returns those, nearest first.
fn search(graph: &Graph, source: usize, hops: &mut [u32]) -> Vec<u32> {
    search_along(graph, source, hops, |_, _| true)
}

/// The same, over only those of each agent's edges that `is_open` accepts.
fn search_along(
    graph: &Graph,
    source: usize,
    hops: &mut [u32],
    is_open: impl Fn(usize, usize) -> bool,
) -> Vec<u32> {
    let mut reached = vec![source as u32];
    hops[source] = 0;
    let mut next = 0;
    while let Some(&agent) = reached.get(next).filter(|_| reached.len() < hops.len()) {
        for (edge, &neighbor) in graph.neighbors(agent as usize).iter().enumerate() {
            if hops[neighbor as usize] == UNREACHED && is_open(agent as usize, edge) {
                hops[neighbor as usize] = hops[agent as usize] + 1;
                reached.push(neighbor);
            }
        }
        next += 1;
    }
    reached
}

/// An agent that agent 0 cannot reach (`way` 0), or that cannot reach agent 0 (`way` 1).
pub(super) fn unreached(graph: &Graph, way: usize) -> Option<usize> {
    let mut hops = vec![UNREACHED; graph.agents()];
    search_along(graph, 0, &mut hops, |agent, edge| graph.ways(agent, edge)[way]);
    hops.iter().position(|&hops| hops == UNREACHED)
}

pub(super) fn rings(graph: &Graph, source: usize) -> Vec<Vec<u32>> {
    let mut hops = vec![UNREACHED; graph.agents()];
    let mut reached = search(graph, source, &mut hops);
    reached.sort_unstable_by_key(|&agent| (hops[agent as usize], agent));
    reached.chunk_by(|&a, &b| hops[a as usize] == hops[b as usize]).map(Vec::from).collect()
}

/// The agents of each component. The largest comes first; of equals, the one with the lowest agent.
pub(super) fn components(graph: &Graph) -> Vec<Vec<u32>> {
    let mut hops = vec![UNREACHED; graph.agents()];
    let mut components = Vec::new();
    for agent in 0..graph.agents() {
        if hops[agent] == UNREACHED {
            components.push(search(graph, agent, &mut hops));
        }
    }
    components.sort_by_key(|members| std::cmp::Reverse(members.len()));
    components
}

/// The most hops from `source` to any agent.
pub(super) fn eccentricity(graph: &Graph, source: usize) -> usize {
    reach(graph, source, &mut vec![UNREACHED; graph.agents()]) as usize
}

/// The same, leaving each agent's in `hops`.
fn reach(graph: &Graph, source: usize, hops: &mut [u32]) -> u32 {
    hops.fill(UNREACHED);
    let reached = search_along(graph, source, hops, |agent, edge| graph.ways(agent, edge)[0]);
    reached.last().map_or(0, |&last| hops[last as usize])
}

/// The greatest eccentricity of up to [`BATCH`] sources, in one pass over the graph for each hop.
fn batch_reach(graph: &Graph, sources: &[usize]) -> u32 {
    let mut heard = vec![[0_u64; BATCH / 64]; graph.agents()];
    for (bit, &source) in sources.iter().enumerate() {
        heard[source][bit / 64] |= 1 << (bit % 64);
    }
    let (mut next, mut hops) = (heard.clone(), 0);
    while heard.iter().any(|bits| *bits != heard[0]) {
        for (agent, next) in next.iter_mut().enumerate() {
            let mut bits = heard[agent];
            for (edge, &other) in graph.neighbors(agent).iter().enumerate() {
                if graph.shape != Shape::Directed || graph.ways(agent, edge)[1] {
                    bits.iter_mut().zip(&heard[other as usize]).for_each(|(own, new)| *own |= new);
                }
            }
            *next = bits;
        }
        std::mem::swap(&mut heard, &mut next);
        hops += 1;
    }
    hops
}

/// The diameter of a connected graph.
///
/// A search from v bounds every eccentricity: `max(d, e(v) − d) ≤ e(w) ≤ e(v) + d` with
/// `d = d(v, w)`. We search from outer and central agents in turn, until none can beat the best.
/// On expanders the bounds settle few agents, but paths are short, so the rest go in batches.
pub(super) fn diameter(graph: &Graph) -> Option<usize> {
    if graph.shape.changes() {
        return None;
    } else if let Some(source) = graph.outermost {
        return Some(eccentricity(graph, source));
    }
    let agents = graph.agents();
    let searches = DIAMETER_BUDGET / (4 * agents + 2 * graph.edges());
    let (mut hops, mut lower, mut upper) =
        (vec![0; agents], vec![0; agents], vec![UNREACHED; agents]);
    let mut unsearched: Vec<usize> = (0..agents).collect();
    let (mut best, mut source) = (0, 0);
    for turn in 0..searches {
        let reach = reach(graph, source, &mut hops);
        best = best.max(reach);
        unsearched.retain(|&agent| agent != source);
        // The bounds need distances that are the same both ways.
        if graph.shape != Shape::Directed {
            for &agent in &unsearched {
                lower[agent] = lower[agent].max(hops[agent]).max(reach - hops[agent]);
                upper[agent] = upper[agent].min(reach + hops[agent]);
            }
        }
        let rest = unsearched.iter().copied();
        let open = rest.clone().filter(|&agent| upper[agent] > best);
        // A pass costs less than a search. Batches take over once searches have cost a share of them.
        let passes = open.clone().count().div_ceil(BATCH) * best as usize;
        if passes <= (4 * turn).min(2 * searches) && (turn >= 4 || passes == 0) {
            let open: Vec<_> = open.collect();
            return Some(
                open.chunks(BATCH).map(|it| batch_reach(graph, it)).fold(best, u32::max) as usize
            );
        }
        if graph.shape == Shape::Directed && agents > searches && passes > 2 * searches {
            break;
        }
        source = match turn % 2 {
            0 => open.max_by_key(|&agent| upper[agent])?,
            _ => rest.min_by_key(|&agent| lower[agent])?,
        };
    }
    None
}
