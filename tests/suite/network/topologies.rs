use proptest::prelude::*;
use saddlestep::input::Keys;
use saddlestep::network::{GRAPH_KEYS, NetworkSettings, Shape, TOPOLOGIES};

use super::{assert_close, assert_refused, build, edges, named, read, with_file};

pub const RANDOM: [&str; 5] =
    ["erdos-renyi", "random-regular", "geometric", "small-world", "scale-free"];

fn with(parameters: &str, agents: usize) -> String {
    format!("topology = {{ kind = {parameters} }}\nagents = {agents}")
}

#[test]
fn one_and_two_agents_work_on_every_topology() {
    let is_fixed = |name| named(name, 2, "").graph().shape() == Shape::Fixed;
    for kind in TOPOLOGIES.iter().filter(|kind| is_fixed(kind.name)) {
        let (one, two) = (named(kind.name, 1, ""), named(kind.name, 2, ""));
        assert_eq!(one.row(0).collect::<Vec<_>>(), [(0, 1.0)]);
        assert_eq!((one.spectral_gap(), one.graph().diameter()), (Some(1.0), Some(0)));
        assert_eq!(two.row(1).collect::<Vec<_>>(), [(0, 0.5), (1, 0.5)]);
        assert_close(two.spectral_gap().unwrap(), 1.0, 1e-14);
    }
}

#[test]
fn lattices_are_numbered_row_by_row() {
    assert_eq!(named("grid", 12, "").graph().neighbors(5), [1, 4, 6, 9]);
    assert_eq!(build(&with("'torus', rows = 4", 12)).unwrap().graph().neighbors(0), [1, 2, 3, 9]);
    let sized = build("topology = { kind = 'grid', rows = 2, columns = 5 }").unwrap();
    assert_eq!(sized.describe(), "grid, rows = 2, columns = 5: 10 nodes, 13 edges");
}

#[test]
fn default_random_graphs_are_connected_at_every_size() {
    for topology in RANDOM {
        for (agents, seed) in
            (1..40).chain([100, 1000]).flat_map(|n| (0..10).map(move |seed| (n, seed)))
        {
            let network = named(topology, agents, &format!("seed = {seed}"));
            let (mut reached, mut stack) = (vec![false; agents], vec![0]);
            while let Some(agent) = stack.pop() {
                if !std::mem::replace(&mut reached[agent], true) {
                    stack.extend(network.row(agent).map(|(other, _)| other));
                }
            }
            assert!(!reached.contains(&false), "{}", network.describe());
        }
    }
}

#[test]
fn random_graphs_have_the_edges_that_their_parameters_imply() {
    let count = |parameters, agents| build(&with(parameters, agents)).unwrap().graph().edges();
    assert_eq!(count("'erdos-renyi', probability = 1", 30), 435);
    assert_close(count("'erdos-renyi', probability = 0.1", 1000) as f64, 49_950.0, 0.02);
    // Two points of the unit square are within r with probability πr² − 8r³/3 + r⁴/2.
    assert_close(count("'geometric', radius = 0.1", 3000) as f64, 4_498_500.0 * 0.028_799, 0.03);
    assert_eq!(count("'geometric', radius = 1.5", 30), 435);
    assert_eq!(count("'small-world', degree = 6, rewire = 0.5", 100), 300);
    assert_eq!(count("'scale-free', attach = 3", 100), 3 * 97);
    for degree in 2..20 {
        let network = build(&with(&format!("'random-regular', degree = {degree}"), 20)).unwrap();
        assert!((0..20).all(|agent| network.graph().degree(agent) == degree));
    }
}

#[test]
fn the_seed_settles_a_random_graph_and_a_pinned_one_wins() {
    for topology in RANDOM {
        let drawn = |pin: &str, seed| {
            let toml = format!("topology = '{topology}'\nagents = 60\n{pin}");
            edges(read(&toml, NetworkSettings::read).unwrap().build(seed).unwrap().graph())
        };
        assert_eq!(drawn("", 1), drawn("seed = 1", 2));
        assert_ne!(drawn("", 1), drawn("", 2));
    }
}

#[test]
fn impossible_networks_are_refused_with_the_cause() {
    for (toml, cause) in [
        (with("'hypercube'", 24), "16 or 32"),
        (with("'torus', rows = 5", 24), "5 by 5 has 25"),
        (with("'random-regular', degree = 3", 7), "must be even"),
        (with("'small-world', degree = 8", 8), "less than the number of agents"),
        (with("'erdos-renyi', probability = 0", 5), "no connected graph"),
        (with("'complete'", 1_000_000), "499999500000, past the limit"),
        (with("'ring'", 10_000_001), "from 1 to 10000000"),
        ("topology = { kind = 'grid', rows = 1e7, columns = 1e7 }".into(), "past the limit"),
        ("topology = 'ring'".into(), "`agents` is missing"),
        ("agents = 3".into(), "`topology` is missing"),
        (with("'ring'", 3) + "\nfile = 'named.gml'", "cannot go with"),
        (with("'ring'", 3) + "\nheader = true", "no effect without `file`"),
        ("file = 'named.gml'\nagents = 8".into(), "gives 7"),
    ] {
        assert_refused(build(&toml), cause);
    }
}

#[test]
fn every_key_is_a_graph_key_or_known_not_to_be() {
    let schema = Keys::schema(NetworkSettings::read);
    let keys = schema["properties"].as_object().unwrap().keys();
    let others: Vec<_> = keys.filter(|key| !GRAPH_KEYS.contains(&key.as_str())).collect();
    assert_eq!(others, ["agents", "weights", "seed", "gossip_steps", "compression"]);
}

#[test]
fn circulant_graphs_have_the_edges_and_directions_of_their_definition() {
    for n in 1..=33_usize {
        let sends = |i: usize, j: usize| ((j + n - i) % n).is_power_of_two();
        let (both, one) = (named("exponential", n, ""), named("directed-exponential", n, ""));
        for i in 0..n {
            let expected: Vec<_> = (0..n).filter(|&j| sends(i, j) || sends(j, i)).collect();
            for graph in [both.graph(), one.graph()] {
                assert!(graph.neighbors(i).iter().map(|&j| j as usize).eq(expected.clone()));
            }
            for (edge, &j) in expected.iter().enumerate() {
                assert_eq!(one.graph().ways(i, edge), [sends(i, j), sends(j, i)]);
            }
        }
    }
}

#[test]
fn diameters_found_in_batches_match_one_search_from_each_agent() {
    for (topology, seed) in RANDOM.into_iter().flat_map(|name| [(name, 1), (name, 2)]) {
        let network = named(topology, 700, &format!("seed = {seed}"));
        let most = (0..700).map(|agent| network.graph().rings(agent).len() - 1).max();
        assert_eq!(network.graph().diameter(), most, "{topology}");
    }
    // A one-way ring, each of whose agents also sends to agent 0. The longest way is from 0 to 599.
    let arcs: String = (0..600).map(|i| format!("{i} {}\n{i} 0\n", (i + 1) % 600)).collect();
    let network = with_file("file = FILE\ndirected = true", "g.txt", &arcs).unwrap();
    assert_eq!(network.graph().diameter(), Some(599));
    // De Bruijn's graph on nine bits, where i sends to 2i and 2i + 1.
    let arcs: String = (0..1024).map(|j| format!("{} {}\n", j / 2, j % 512)).collect();
    let network = with_file("file = FILE\ndirected = true", "g.txt", &arcs).unwrap();
    assert_eq!(network.graph().diameter(), Some(9));
}

proptest! {
    #[test]
    fn the_diameter_matches_floyd_warshall(kind in 0..5_usize, n in 1..40_usize, seed in 0..1000) {
        let network = named(RANDOM[kind], n, &format!("seed = {seed}"));
        let mut hops: Vec<_> = (0..n * n).map(|at| if at / n == at % n { 0 } else { n }).collect();
        for (i, j) in edges(network.graph()) {
            (hops[i * n + j], hops[j * n + i]) = (1, 1);
        }
        for (k, at) in (0..n).flat_map(|k| (0..n * n).map(move |at| (k, at))) {
            hops[at] = hops[at].min(hops[at / n * n + k] + hops[k * n + at % n]);
        }
        prop_assert_eq!(network.graph().diameter(), hops.into_iter().max());
    }
}
