use proptest::prelude::*;
use saddlestep::network::Links;

use super::{assert_close, assert_refused, named, read};

const LINKS: &str = "latency = '2ms'\nbandwidth = '1 MB/s'\ncompute = '5ms'\nbarrier = '300us'";

#[test]
fn a_round_on_a_regular_graph_takes_its_closed_form() {
    let links = read(LINKS, Links::read).unwrap();
    for (topology, degree) in [("ring", 2.0), ("torus", 4.0), ("complete", 15.0)] {
        let expected = 5e-3 + 2.0 * 2e-3 + degree * (800.0 + 64.0) / 1e6 + 3e-4;
        assert_close(
            links.round_seconds(named(topology, 16, "").graph(), 2, |exchange, _| {
                Some([800, 64][exchange])
            }),
            expected,
            1e-14,
        );
    }
    assert_close(
        links.round_seconds(named("ring", 1, "").graph(), 1, |_, _| Some(800)),
        5.3e-3,
        1e-14,
    );
}

#[test]
fn links_default_to_a_millisecond_and_a_gigabit() {
    let links = read("", Links::read).unwrap();
    assert_close(
        links.round_seconds(named("ring", 24, "").graph(), 1, |_, _| Some(1000)),
        1.016e-3,
        1e-14,
    );
    assert_refused(read("latency = 5", Links::read), "with its unit");
    assert_refused(read("failure = 0.1", Links::read), "must be 0");
}

proptest! {
    #[test]
    fn a_round_on_an_irregular_graph_matches_a_naive_calculation(
        agents in 2..30_usize, seed in 0..1000, sizes in prop::collection::vec(0..5000_u64, 0..5),
    ) {
        let network = named("scale-free", agents, &format!("seed = {seed}"));
        let graph = network.graph();
        let mut clocks = vec![5e-3; agents];
        for &bytes in &sizes {
            let sent = |from: usize, count: usize| clocks[from] + count as f64 * bytes as f64 / 1e6;
            let done = |i: usize| {
                let arrival = |j| Some(sent(j, 1 + graph.neighbors(j).iter().position(|&k| k as usize == i)?) + 2e-3);
                (0..agents).filter_map(arrival).fold(sent(i, graph.degree(i)), f64::max)
            };
            clocks = (0..agents).map(done).collect();
        }
        let found = read(LINKS, Links::read).unwrap().round_seconds(graph, sizes.len(), |exchange, _| Some(sizes[exchange] as usize));
        assert_close(found, clocks.into_iter().fold(0.0, f64::max) + 3e-4, 1e-13);
    }
}
