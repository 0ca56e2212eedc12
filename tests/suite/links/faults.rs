use super::*;

#[test]
fn a_failed_edge_is_down_both_ways_keeps_its_weight_and_sends_nothing() {
    let (row, w) = simulate(&averaging(40, &["network.topology=complete", "links.failure=0.2"]), 1);
    let is_live = |i: usize, j: usize| i != j && w[i][j] != 0.0;
    let degree = |i| (0..40).filter(|&j| is_live(i, j)).count();
    let entry = |i, j| if i == j { 40.0 - degree(i) as f64 } else { f64::from(is_live(j, i)) };
    assert_same(&w, &matrix(40, |i, j| entry(i, j) / 40.0), 1e-14);
    let live: usize = (0..40).map(degree).sum();
    assert_eq!([row.count("messages"), row.count("bytes")], [live as u64, live as u64 * 320]);
    assert_near(live as f64 / (40.0 * 39.0), 0.8, 0.05);
}

#[test]
fn an_outage_takes_down_its_own_edges_in_its_own_rounds() {
    for (members, down) in [("agents = [0, 1]", 3), ("cut = [0, 1]", 2)] {
        let plan = averaging(6, &[&format!("links.outages={{ {members}, from = 2, until = 5 }}")]);
        let lost =
            [2, 3, 5, 9].map(|rounds| 12 * rounds - simulate(&plan, rounds).0.count("messages"));
        assert_eq!(lost, [0, 2 * down, 6 * down, 6 * down]);
    }
    assert_refused(&["links.outages={ agents = 5, from = 0, until = 1 }"], "agents are 0 to 4");
    assert_refused(&["links.outages={ agents = 1, from = 4, until = 4 }"], "`from` below `until`");
}

#[test]
fn tracking_is_exact_under_failures_and_once_a_cut_heals() {
    assert!(error_after(1500, &["links.failure=0.2"]) < 1e-14);
    let cut = "links.outages={ cut = [0, 1], from = 5, until = 500 }";
    assert!(error_after(499, &[cut]) > 1e-4 && error_after(2000, &[cut]) < 1e-14);
}

#[test]
fn lost_messages_cost_bytes_and_change_no_iterate() {
    let (lossy, clean) = (simulate(&plan(&["links.loss=0.2"]), 500), simulate(&plan(&[]), 500));
    assert!(lossy.1 == clean.1 && lossy.0.count("bytes") == 48 * lossy.0.count("messages"));
    assert_near(lossy.0.count("messages") as f64 / clean.0.count("messages") as f64, 1.25, 0.02);
}

#[test]
fn the_traffic_of_the_edges_adds_up_to_what_the_engine_sent() {
    for case in [
        &["links={ failure = 0.3, loss = 0.2 }"][..],
        &["network.topology=one-peer-exponential"],
        &["network.topology=directed-ring", "algorithm.kind=push-pull"],
        &["algorithm.kind=nids", "network.gossip_steps=3"],
        &[LASSO, "algorithm={ kind = 'frank-wolfe', steps = 20 }"],
    ] {
        let sandbox = Sandbox::new();
        sandbox.ok("run base.toml --out out", case);
        let edges = read_csv(sandbox.path("out/edges.csv"));
        for total in ["messages", "bytes"] {
            let sum: f64 = edges.iter().map(|edge| number(edge, total)).sum();
            assert_eq!(Some(sum), sandbox.json("out/summary.json")[total].as_f64(), "{case:?}");
        }
    }
}

#[test]
fn one_peer_averages_exactly_in_as_many_exchanges_as_it_has_hops() {
    let (row, w) = simulate(&averaging(16, &["network.topology=one-peer-exponential"]), 4);
    assert_same(&w, &matrix(16, |_, _| 1.0 / 16.0), 0.0);
    assert_eq!(row.count("messages"), 64);
    // With two exchanges and four hops, the tracker must still meet every hop.
    assert!(
        error_after(1500, &["network={ topology = 'one-peer-exponential', agents = 16 }"]) < 1e-14
    );
}

#[test]
fn a_matching_pairs_all_but_one_of_an_odd_number() {
    let plan = averaging(9, &["network.topology=random-matching"]);
    let (row, w) = simulate(&plan, 1);
    assert_same(&w, &matrix(9, |i, j| w[j][i]), 0.0);
    assert_eq!(w.concat().iter().filter(|&&weight| weight == 0.5).count(), 16);
    assert_eq!((row.count("messages"), plan.network.graph().edges_in_use()), (8, 4));
    assert_eq!(plan.network.spectral_gap(), None);
    assert_same(&simulate(&plan, 200).1, &matrix(9, |_, _| 1.0 / 9.0), 1e-12);
}
