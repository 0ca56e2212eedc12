use saddlestep::engine::Latency;
use saddlestep::run::Simulation;

use super::*;

#[test]
fn time_on_irregular_graphs_matches_a_naive_calculation() {
    let sandbox = Sandbox::new();
    for (seed, agents) in (0..24).zip(3_usize..) {
        let trip = |i: usize, j: usize| ((7 * i + 13 * j + seed) % 23) as f64;
        let line = |i| {
            (0..agents).map(|j| format!("{:.1}", trip(i, j) + 0.5)).collect::<Vec<_>>().join(",")
        };
        let file =
            saved(&sandbox, "rtt.csv", &(0..agents).map(line).collect::<Vec<_>>().join("\n"));
        let has_barrier = seed % 2 == 0;
        let plan = plan(&[
            &format!("network={{ topology = 'scale-free', seed = {seed} }}"),
            &format!(
                "links={{ rtt_file = {file}, bandwidth = '48kB/s', compute = '5ms', per_sample = '1ms', barrier = '3ms', \
                 slow_agents = [2], slowdown = 3, outages = {{ cut = [0, 1], from = 2, until = 4 }} }}"
            ),
            if has_barrier { "sync=barrier" } else { "sync=neighbors" },
            "engine=pool",
        ]);
        let graph = plan.network.graph();
        // In ms: a message takes 1 to send, and a round has two gradients of one sample.
        let mut clocks = vec![0.0; agents];
        for round in 0..7 {
            let peers = |i: usize| -> Vec<usize> {
                let all = graph.neighbors(i).iter().map(|&j| j as usize);
                all.filter(|&j| !(2..4).contains(&round) || (i < 2) == (j < 2)).collect()
            };
            (0..agents).for_each(|i| clocks[i] += if i == 2 { 21.0 } else { 7.0 });
            for _ in 0..2 {
                let done = |i: usize| {
                    let arrival = |j: usize| {
                        let k = 1 + peers(j).iter().position(|&to| to == i)?;
                        Some(clocks[j] + k as f64 + (trip(j, i) + 0.5) / 2.0)
                    };
                    (0..agents)
                        .filter_map(arrival)
                        .fold(clocks[i] + peers(i).len() as f64, f64::max)
                };
                clocks = (0..agents).map(done).collect();
            }
            if has_barrier {
                clocks = vec![clocks.iter().copied().fold(0.0, f64::max) + 3.0; agents];
            }
        }
        let found = simulate(&plan, 7).0.get("model_seconds").unwrap();
        assert_near(found, clocks.into_iter().fold(0.0, f64::max) / 1e3, 1e-13);
    }
}

#[test]
fn links_default_to_a_millisecond_and_a_gigabit() {
    assert_near(seconds_after(1, &["problem.dim=125"]), 2.0 * 1.016e-3, 1e-15);
    assert_refused(&["links.latency=5"], "with its unit");
    assert_refused(&["links.slow_agents=1"], "set `compute`");
    assert_refused(&["links={ compute = '1ms', slow_agents = 5 }"], "agents are 0 to 4");
}

#[test]
fn random_delays_have_their_means() {
    let per_round = |links: &str| {
        let links = format!("links={{ latency = 0, bandwidth = '1000Tbps', {links} }}");
        seconds_after(20_000, &["network.agents=2", "algorithm.kind=dgda", &links]) / 20_000.0
    };
    // Each is the mean of the larger of two: exponentials, coins and geometric counts.
    assert_near(per_round("jitter = '1s'"), 1.5, 0.03);
    assert_near(per_round("compute = '1s', slow_rounds = 0.1, slowdown = 3"), 1.38, 0.02);
    assert_near(per_round("loss = 0.5, timeout = '1s'"), 2.0 - 1.0 / 3.0, 0.05);
}

#[test]
fn the_account_splits_the_time_and_names_a_straggler() {
    let links = "links={ latency = '2ms', bandwidth = '48kB/s', compute = '5ms', slow_agents = 1, slowdown = 3 }";
    let plan = plan(&["network.agents=2", "algorithm.kind=dgda", links]);
    let mut simulation = Simulation::start(&plan).unwrap();
    simulation.advance(10).unwrap();
    // In ms: agent 0 sends at 5 to 6, and gets at 18 what agent 1 sends at 15 to 16.
    let it = simulation.account();
    let parts = vec![vec![it.compute, it.transmission, it.latency, it.waiting]];
    assert_same(&parts, &vec![vec![0.1, 0.01, 0.01, 0.06]], 1e-14);
    std::assert_matches!(&it.slowest_agents[..], [slow] if slow.agents == [1]);
}

#[test]
fn neighbor_sync_has_the_same_iterates_no_barrier_and_less_time() {
    let run = |sync| {
        let links = "links={ compute = '5ms', slow_rounds = 0.05 }";
        let plan = plan(&["network.agents=30", "engine=threads", links, sync]);
        let mut simulation = Simulation::start(&plan).unwrap();
        simulation.advance(100).unwrap();
        let seconds = simulation.measure().unwrap().row.get("model_seconds").unwrap();
        (xs(&mut simulation), simulation.latencies()[Latency::Barrier].len(), seconds)
    };
    let (barrier, neighbors) = (run("sync=barrier"), run("sync=neighbors"));
    assert!(barrier.0 == neighbors.0 && neighbors.2 < 0.8 * barrier.2);
    assert_eq!((barrier.1, neighbors.1), (3000, 0));
}

#[test]
fn compare_shows_both_syncs_and_the_report_where_time_went() {
    let sandbox = Sandbox::new();
    let line = "compare base.toml --topologies ring,star --both-syncs --out out";
    sandbox.ok(line, &["output.report=true"]);
    let runs = read_csv(sandbox.path("out/runs.csv"));
    assert_eq!((runs.len(), runs.iter().filter(|run| run["sync"] == "neighbors").count()), (4, 2));
    assert!(String::from_utf8(sandbox.read("out/report.html")).unwrap().contains("slowest links"));
}
