use super::*;

#[test]
fn push_pull_is_exact_on_a_directed_file_with_unequal_degrees() {
    let sandbox = Sandbox::new();
    let file = saved(&sandbox, "g.txt", "0 1\n1 2\n2 3\n3 4\n4 0\n0 2\n0 3\n3 2\n");
    let network = format!("network={{ file = {file}, directed = true }}");
    let pushing = [&*network, "algorithm.kind=push-pull"];
    assert!(error_after(2000, &pushing) < 1e-16);
    let plan = plan(&pushing);
    assert_eq!(simulate(&plan, 3).0.count("messages"), 3 * 2 * 8);
    let graph = plan.network.graph();
    assert_eq!((graph.edges_in_use(), graph.diameter()), (8, Some(4)));
    assert_eq!(plan.network.spectral_gap(), None);
    assert_refused(&[&network], "\"push-pull\" does not");

    sandbox.write("g.txt", "0 1\n1 0\n1 2\n");
    assert_refused(&pushing, "no path leads from \"2\" to \"0\"");
}

#[test]
fn a_directed_ring_sends_only_forwards() {
    let sandbox = Sandbox::new();
    sandbox.ok(
        "run base.toml --out out",
        &["network.topology=directed-ring", "algorithm.kind=push-pull"],
    );
    let edges = read_csv(sandbox.path("out/edges.csv"));
    let ends: Vec<_> =
        edges.iter().map(|edge| ["from", "to", "messages"].map(|it| number(edge, it))).collect();
    assert_eq!(ends, [0.0, 1.0, 2.0, 3.0, 4.0].map(|from| [from, (from + 1.0) % 5.0, 80.0]));
    let summary = sandbox.json("out/summary.json");
    assert!(
        summary["graph"] == "directed"
            && summary["edges"] == 5
            && summary["spectral_gap"].is_null()
    );
}

#[test]
fn gda_is_dgta_on_a_complete_graph_at_the_cost_of_a_server() {
    let links = "links={ latency = '2ms', bandwidth = '48kB/s', compute = '5ms' }";
    let (row, central) = simulate(&plan(&["algorithm.kind=gda", links]), 50);
    assert_same(&central, &simulate(&plan(&["network.topology=complete"]), 50).1, 1e-13);
    assert_eq!([row.count("messages"), row.count("bytes")], [50 * 10, 50 * 10 * 48]);
    // In ms: compute, one message up, and five down from one uplink.
    assert_near(row.get("model_seconds").unwrap(), 50e-3 * (5.0 + 3.0 + 7.0), 1e-13);
    for graph in ["network.topology=directed-ring", "network.topology=random-matching"] {
        assert_eq!(simulate(&plan(&["algorithm.kind=gda", graph]), 50).1, central);
    }
}
