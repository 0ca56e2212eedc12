use super::*;

/// Oslo is joined to Lima, and Lima to Pune. They lie at 0°, 90° and 180° on the equator.
const GML: &str = "graph [ node [ id 0 label \"Oslo\" Latitude 0 Longitude 0 ]
  node [ id 1 label \"Lima\" lat 0 lon 90 ] node [ id 2 label \"Pune\" lat 0 lon 180 ]
  edge [ source 0 target 1 delay 3 ] edge [ source 2 target 1 delay 4.5 ] ]";
const GRAPHML: &str = "<graphml><key id='a' for='node' attr.name='Latitude'/>
  <key id='o' for='node' attr.name='Longitude'/><key id='d' for='edge' attr.name='delay'/><graph>
  <node id='Oslo'><data key='a'>0</data><data key='o'>0</data></node>
  <node id='Lima'><data key='a'>0</data><data key='o'>90</data></node>
  <node id='Pune'><data key='a'>0</data><data key='o'>180</data></node>
  <edge source='Oslo' target='Lima'><data key='d'>3</data></edge>
  <edge source='Pune' target='Lima'><data key='d'>4.5</data></edge></graph></graphml>";
const CSV: &str = "from,to,delay\nOslo,Lima,3\nPune,Lima,4.5\n";
const EDGES: &str = "kind = 'edges', attribute = 'delay', unit = '1ms'";

/// The latency of the slowest link.
fn slowest(network: &str, links: &str) -> f64 {
    let network = format!("network={{ {network} }}");
    let links = format!("links={{ bandwidth = '1000Tbps', {links} }}");
    seconds_after(1, &["algorithm.kind=dgda", &network, &links])
}

#[test]
fn a_backbone_gives_its_own_edges_and_routes_for_other_graphs() {
    let sandbox = Sandbox::new();
    let quarter = std::f64::consts::FRAC_PI_2 * 6371.0 * 5e-6;
    for (name, text, gauge, edge, route) in [
        ("g.gml", GML, EDGES, 4.5e-3, 7.5e-3),
        ("g.graphml", GRAPHML, EDGES, 4.5e-3, 7.5e-3),
        ("g.csv", CSV, EDGES, 4.5e-3, 7.5e-3),
        ("g.txt", "9 10 3\n2 10 4.5\n", "kind = 'edges', attribute = 3, unit = '1s'", 4.5, 7.5),
        ("g.gml", GML, "kind = 'coordinates'", quarter, 2.0 * quarter),
        ("g.graphml", GRAPHML, "kind = 'coordinates'", quarter, 2.0 * quarter),
    ] {
        let file = format!("file = {}", saved(&sandbox, name, text));
        assert_near(slowest(&file, &format!("latency_from = {{ {gauge} }}")), edge, 1e-10);
        let links = format!("latency_from = {{ {gauge}, {file} }}");
        assert_near(slowest("topology = 'complete'", &links), route, 1e-10);
    }
}

#[test]
fn a_kept_component_keeps_its_own_lengths() {
    let sandbox = Sandbox::new();
    let file = saved(&sandbox, "g.csv", &CSV.replace("delay\n", "delay\nKyiv,Bern,90\n"));
    let network = format!("file = {file}, largest_component = true");
    assert_near(slowest(&network, &format!("latency_from = {{ {EDGES} }}")), 4.5e-3, 1e-10);
}

#[test]
fn unknown_or_impossible_latencies_are_refused() {
    let sandbox = Sandbox::new();
    let coordinates = "kind = 'coordinates'";
    for (from, to, gauge, cause) in [
        ("lat 0 lon 180", "", coordinates, "no length between \"Lima\" and \"Pune\""),
        ("lat 0 lon 180", "lat 95 lon 0", coordinates, "not degrees"),
        ("delay 3", "delay -3", EDGES, "a delay of -0.003 s"),
        ("delay 3", "delay \"soon\"", EDGES, "not a number"),
        ("delay", "length", EDGES, "no edge here has a number named \"delay\""),
    ] {
        let network =
            format!("network={{ file = {} }}", saved(&sandbox, "g.gml", &GML.replace(from, to)));
        assert_refused(&[&network, &format!("links.latency_from={{ {gauge} }}")], cause);
    }
    let file = format!("file = {}", saved(&sandbox, "g.gml", &GML.replace("lat 0 lon 180", "")));
    assert_near(
        slowest(&file, "latency_from = { kind = 'coordinates', fallback = '1s' }"),
        1.0,
        1e-10,
    );
    assert_refused(&["links.latency_from=coordinates"], "needs a `file`");

    let trips = format!("links.rtt_file={}", saved(&sandbox, "t.csv", "0,-4\n4,0"));
    assert_refused(&[&trips], "has 2 sites, but the network has 5");
    assert_refused(&[&trips, "network.agents=2"], "t.csv:1: column 2 is -4");
    assert_refused(&[&trips, "links.latency=1ms"], "no effect");
    let path = saved(&sandbox, "g.csv", "from,to\na,b\nb,c");
    for (matrix, cause) in [
        ("0,4,0\n4,0,0\n0,4,0", "t.csv:2: column 3 is 0"),
        ("0,4,0\n,0,4\n0,4,0", "t.csv:2: column 1 is missing"),
        ("b,a,see\n0,4,4\n4,0,4\n4,4,0", "another order"),
    ] {
        let trips = format!("links.rtt_file={}", saved(&sandbox, "t.csv", matrix));
        assert_refused(&[&trips, &format!("network={{ file = {path} }}")], cause);
    }
}

#[test]
fn round_trips_give_the_agents_and_name_the_slowest_link() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "from,a,b,c\na,0,10,80\nb,10,0,20\nc,60,20,0\n");
    sandbox
        .ok("run base.toml --out out", &["network={ topology = 'ring' }", "links.rtt_file=t.csv"]);
    let summary = sandbox.json("out/summary.json");
    let link = &summary["time"]["slowest_links"][0];
    assert_eq!((summary["agents"].as_u64(), link["name"].as_str()), (Some(3), Some("a → c")));
    assert_eq!(link["seconds"], 0.04);
}
