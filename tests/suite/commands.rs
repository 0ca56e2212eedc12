//! The commands, and the files of one run.

use hdrhistogram::serialization::interval_log::{IntervalLogIterator, LogEntry};
use saddlestep::input::npz::{Npz, NpzWriter};

use crate::support::*;

#[test]
fn the_quick_start_learns_the_digits_from_any_folder() {
    let sandbox = Sandbox::new();
    let printed = sandbox.ok("run quickstart", &[]);
    assert!(
        ["test_accuracy", "messages", "bytes", "modelled time", "p99"]
            .iter()
            .all(|word| printed.out.contains(word))
    );
    assert!(printed.err.contains("round 0") && !printed.err.contains("warning"), "{}", printed.err);
    let summary = sandbox.json("runs/quickstart-1/summary.json");
    assert!(summary["final"]["test_accuracy"].as_f64().unwrap() >= 0.94);
    assert_eq!([&summary["engine"], &summary["status"]], ["threads", "converged"]);
    assert_near(summary["spectral_gap"].as_f64().unwrap(), 0.0227161, 1e-7);
}

#[test]
fn the_files_of_a_run_agree_with_each_other() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.ok("run base.toml --out out --quiet", &[]).err, "");
    let (summary, rows) =
        (sandbox.json("out/summary.json"), read_csv(sandbox.path("out/metrics.csv")));
    assert_eq!(
        [
            &summary["format"],
            &summary["rounds"],
            &summary["agents"],
            &summary["edges"],
            &summary["messages"]
        ],
        [1, 40, 5, 5, 800]
    );
    for column in rows[40].keys() {
        assert_eq!(summary["final"][column].as_f64(), Some(number(&rows[40], column)), "{column}");
    }

    let npz = Npz::open(&sandbox.path("out/final.npz")).unwrap();
    let (x, mean) = (npz.array("x").unwrap(), npz.array("x_mean").unwrap());
    assert_eq!((npz.names().len(), &x.shape[..]), (2, &[5, 6][..]));
    let scatter = x
        .values
        .iter()
        .zip(mean.values.iter().cycle())
        .map(|(x, mean)| (x - mean).powi(2))
        .sum::<f64>();
    assert_near(number(&rows[40], "consensus_error"), scatter / 5.0, 1e-18);

    let log = sandbox.read("out/latency.hlog");
    let intervals = IntervalLogIterator::new(&log).filter_map(|entry| match entry.unwrap() {
        LogEntry::Interval(interval) => Some(interval),
        _ => None,
    });
    let mut tags = Vec::new();
    for interval in intervals {
        let tag = interval.tag().unwrap().as_str();
        // The cookie of the compressed V2 encoding, in Base64.
        assert!(interval.encoded_histogram().starts_with("HISTF"));
        assert_near(interval.max() / 1e9, summary["latency"][tag]["max"].as_f64().unwrap(), 1e-12);
        tags.push(tag);
    }
    assert_eq!(tags, ["round", "compute", "message", "barrier"]);
}

#[test]
fn the_resolved_scenario_repeats_the_run() {
    for case in CASES {
        let sandbox = Sandbox::new();
        sandbox.ok(
            "run base.toml --out first",
            &[case, &["seed=9", "measure.target.objective=-1e9"][..]].concat(),
        );
        sandbox.ok("run first/scenario.toml --out second", &[]);
        sandbox.assert_same_run("first", "second");
    }
}

#[cfg(unix)]
#[test]
fn the_resolved_scenario_keeps_the_name_of_a_link_to_its_data() {
    let sandbox = Sandbox::new();
    let mut npz = NpzWriter::new(std::fs::File::create(sandbox.path("blob")).unwrap());
    npz.add("x", &[6, 1], (0..6).map(f64::from)).unwrap();
    npz.add("y", &[6], (0..6).map(|record| f64::from(record % 2))).unwrap();
    npz.finish().unwrap();
    std::os::unix::fs::symlink("blob", sandbox.path("d.npz")).unwrap();
    let case = ["problem={ kind = 'robust', model = 'logistic', gamma = 9 }", "data.file=d.npz"];
    sandbox.ok("run base.toml --out first", &case);
    sandbox.ok("run first/scenario.toml --out second", &[]);
    sandbox.assert_same_run("first", "second");
}

#[cfg(not(feature = "mpi"))]
#[test]
fn a_build_without_mpi_says_how_to_get_it() {
    for command in ["run", "check"] {
        let line = format!("{command} base.toml --engine mpi");
        Sandbox::new().run(&line, &[]).expect(2, &["--features mpi"]);
    }
}

#[test]
fn bad_input_makes_no_folder_and_a_full_folder_is_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.run("run base.toml", &["algorithm.etax=1"]).expect(2, &["command line", "eta_x"]);
    sandbox.run("run base.toml", &["rounds"]).expect(2, &["KEY=VALUE"]);
    sandbox.run("run quikstart", &[]).expect(2, &["did you mean quickstart"]);
    assert!(!sandbox.path("runs").exists());
    sandbox.write("mine/notes.txt", "keep");
    sandbox.run("run base.toml --out mine", &[]).expect(2, &["not empty"]);
    sandbox.run("run base.toml --out mine --resume", &[]).expect(2, &["nothing to resume"]);
    assert_eq!(std::fs::read_dir(sandbox.path("mine")).unwrap().count(), 1);
}

#[test]
fn compare_ranks_by_modelled_time_and_shows_a_miss() {
    let sandbox = Sandbox::new();
    sandbox.write("star.txt", (1..12).map(|leaf| format!("0 {leaf}\n")).collect::<String>());
    let overrides = [
        "network.agents=12",
        "rounds=400",
        "measure.target.consensus_error=1e-20",
        "measure.every=5",
        "measure.target.grad_phi_sq=1e-8",
    ];
    let printed =
        sandbox.ok("compare base.toml --topologies path,star.txt,complete --out out", &overrides);
    let line = |name: &str| {
        printed.out.lines().position(|line| line.trim_start().starts_with(name)).unwrap()
    };
    assert!(
        line("complete") < line("path")
            && printed.out.lines().nth(line("path")).unwrap().contains("missed"),
        "{}",
        printed.out
    );

    let runs = read_csv(sandbox.path("out/runs.csv"));
    let column = |name: &str| runs.iter().map(|run| run[name].as_str()).collect::<Vec<_>>();
    assert_eq!(
        (column("network.topology"), column("edges")),
        (vec!["path", "star.txt", "complete"], vec!["11", "11", "66"])
    );
    let starts: Vec<_> = column("folder")
        .iter()
        .map(|folder| sandbox.rows(&format!("out/{folder}")).remove(0))
        .collect();
    assert!(
        starts.iter().all(|start| *start == starts[0]),
        "the problem and the start are the same"
    );

    sandbox
        .run("compare base.toml --topologies ring,star.txt", &[])
        .expect(2, &["5 agents", "has 12"]);
    sandbox
        .run("compare base.toml --topologies ring,tours", &[])
        .expect(2, &["did you mean \"torus\""]);
}

#[test]
fn topology_describes_a_graph() {
    let sandbox = Sandbox::new();
    let facts: serde_json::Value =
        serde_json::from_str(&sandbox.ok("topology ring --agents 24 --json", &[]).out).unwrap();
    assert_eq!(
        [&facts["agents"], &facts["edges"], &facts["diameter"], &facts["degrees"]["max"]],
        [24, 24, 12, 2]
    );
    assert!(sandbox.ok("topology ring --agents 24", &[]).out.contains("0.0227161"));
    sandbox.run("topology ring", &[]).expect(2, &["agents"]);
    sandbox.run("topology absent.gml", &[]).expect(2, &["absent.gml"]);
}

#[test]
fn check_prints_a_scenario_with_a_memory_estimate() {
    let sandbox = Sandbox::new();
    let checked = sandbox.ok("check quickstart", &[]).out;
    assert!(checked.contains("weights = \"metropolis\"") && checked.contains("# memory: about"));
    sandbox.write("again.toml", &checked);
    assert_eq!(sandbox.ok("check again.toml", &[]).out, checked);
}

#[test]
fn completions_and_the_schema_are_printed_even_into_a_closed_pipe() {
    let sandbox = Sandbox::new();
    assert!(sandbox.ok("completions bash", &[]).out.contains("--topologies"));
    assert!(sandbox.ok("schema", &[]).out.contains("draft-07"));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let printed = Printed::from(sandbox.command("schema", &[]).stdout(writer).output().unwrap());
    assert_eq!((printed.code, &*printed.err), (0, ""));
}
