//! The shipped scenarios and the commands in the manual, run as a user would, but shortened.

use std::fs::{File, read_dir, read_to_string};
use std::path::{Path, PathBuf};

use saddlestep::input::npz::NpzWriter;
use saddlestep::scenario::{Registry, SHIPPED, Scenario};

use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<PathBuf> {
    let docs = read_dir(Path::new(ROOT).join("docs")).unwrap().map(|page| page.unwrap().path());
    let pages = docs.filter(|page| page.extension().is_some_and(|kind| kind == "md"));
    pages.chain([Path::new(ROOT).join("README.md")]).collect()
}

/// The overrides that make a scenario quick, and keep it from fetching MNIST.
fn shortened(scenario: &str) -> &'static [&'static str] {
    match scenario {
        "paper-figure-1a" | "paper-figure-1b" => {
            &["rounds=1", "seed=1", "network.agents=3", "data={ file = 'images.npz' }"]
        }
        "private-rates" => {
            &["seed=1", "problem.records=512", "problem.dim=16", "privacy.epsilon=1"]
        }
        _ => &["rounds=6", "seed=1"],
    }
}

/// With stand-ins for the files that the manual has its reader fetch.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let mut npz = NpzWriter::new(File::create(sandbox.path("images.npz")).unwrap());
    npz.add("x", &[6, 28, 28], (0..6 * 784).map(|at| f64::from(at * at % 251) / 251.0)).unwrap();
    npz.add("y", &[6], (0..6).map(|record| f64::from(record % 2))).unwrap();
    npz.finish().unwrap();
    let site = |at| {
        let place =
            format!("<data key='a'>{}</data><data key='o'>{}</data>", 30 + at, 9 * at - 120);
        format!("<node id='{at}'>{place}</node><edge source='{at}' target='{}'/>", (at + 1) % 5)
    };
    let keys = "<key id='a' for='node' attr.name='Latitude'/><key id='o' for='node' attr.name='Longitude'/>";
    let sites: String = (0..5).map(site).collect();
    let graph = format!("<graphml>{keys}<graph edgedefault='undirected'>{sites}</graph></graphml>");
    sandbox.write("Abilene.graphml", graph);
    sandbox.write("aws_rtt_ms.csv", "0,9,30,41\n9,0,22,35\n31,22,0,14\n40,35,14,0\n");
    sandbox
}

#[test]
fn every_shipped_scenario_runs_to_a_report() {
    assert_eq!(read_dir(Path::new(ROOT).join("scenarios")).unwrap().count(), SHIPPED.len());
    let sandbox = sandbox();
    for name in SHIPPED.iter().map(|shipped| shipped.name) {
        let printed = sandbox.ok(&format!("run {name} --out {name}"), shortened(name));
        assert!(!printed.err.contains("diverged"), "{name}: {}", printed.err);
        assert!(sandbox.path(name).join("report.html").exists(), "{name}");
    }
}

/// The words of a command, as a shell would see those of the manual.
fn words(line: &str) -> Vec<&str> {
    let line = line.split(" #").next().unwrap();
    let stretches = line.split('"').enumerate();
    let split = |(at, stretch)| {
        if at % 2 == 1 { vec![stretch] } else { str::split_whitespace(stretch).collect() }
    };
    stretches.flat_map(split).collect()
}

#[test]
fn every_command_in_the_manual_succeeds() {
    let (sandbox, mut count) = (sandbox(), 0);
    for name in ["quadratic", "topologies", "tracking"] {
        sandbox.ok(&format!("run {name}"), shortened(name));
    }
    for page in pages() {
        let text = read_to_string(&page).unwrap().replace("\\\n", "");
        let blocks = || text.split("```").skip(1).step_by(2);
        if page.ends_with("choosing-a-topology.md") {
            sandbox
                .write("backbone.toml", blocks().find_map(|it| it.strip_prefix("toml")).unwrap());
        }
        let lines = blocks().flat_map(str::lines).map(|line| line.trim_start_matches("$ "));
        for line in lines.filter_map(|line| line.strip_prefix("saddlestep ")) {
            let words = words(line);
            let is_long = ["run", "compare"].contains(&words[0]) && !words.contains(&"--out");
            let mut command = sandbox.command("", &[]);
            let overrides = shortened(words.get(1).unwrap_or(&"")).iter().filter(|_| is_long);
            command.args(&words).args(overrides.flat_map(|assignment| ["--set", assignment]));
            let printed = Printed::from(command.output().unwrap());
            assert!(printed.code == 0 && !printed.out.is_empty(), "{line}: {printed:#?}");
            count += 1;
        }
    }
    assert!(count >= 12, "only {count} commands were found");
}

#[test]
fn the_docs_name_every_key_of_the_schema() {
    fn keys(schema: &serde_json::Value, found: &mut Vec<String>) {
        found.extend(
            schema["properties"]
                .as_object()
                .into_iter()
                .flat_map(|properties| properties.keys().cloned()),
        );
        let inner =
            schema["properties"].as_object().into_iter().flat_map(|properties| properties.values());
        inner
            .chain(schema["anyOf"].as_array().into_iter().flatten())
            .for_each(|inner| keys(inner, found));
    }
    let docs: String = pages().iter().map(|page| read_to_string(page).unwrap()).collect();
    let mut found = Vec::new();
    keys(&Scenario::schema(&Registry::default()), &mut found);
    assert!(
        ["heterogeneity", "alpha", "batch", "latency"]
            .iter()
            .all(|key| found.contains(&key.to_string()))
    );
    found.retain(|key| {
        ![format!("`{key}`"), format!("`{key} ="), format!(" {key} ="), format!("[{key}]")]
            .iter()
            .any(|form| docs.contains(form))
    });
    assert_eq!(found, [""; 0]);
}
