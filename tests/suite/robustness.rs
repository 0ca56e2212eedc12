//! Whatever the scenario, the limits and the timing: no panic, no hang and no thread left behind.

use std::process::Command;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use rand::RngExt;
use rand::seq::IndexedRandom;
use saddlestep::math::random::stream;
use saddlestep::run::{Plan, RunError, Simulation};
use saddlestep::scenario::Registry;

use crate::failures::Faulty;
use crate::support::*;

/// Runs `work`, and fails with `case` if it panics or has not ended after a minute.
fn watched<T: Send + 'static>(case: &[String], work: fn(&[&str]) -> T) -> T {
    let ((sender, receiver), owned) = (channel(), case.to_vec());
    let thread = std::thread::spawn(move || {
        drop(sender.send(work(&owned.iter().map(String::as_str).collect::<Vec<_>>())));
    });
    match receiver.recv_timeout(Duration::from_secs(60)) {
        Ok(result) => thread.join().map(|()| result).unwrap(),
        Err(RecvTimeoutError::Timeout) => panic!("{case:?} hangs"),
        Err(RecvTimeoutError::Disconnected) => panic!("{case:?} panics"),
    }
}

/// Runs up to `rounds` rounds of the base scenario with `overrides`, and measures.
fn attempt(overrides: &[&str], rounds: u64) -> Result<(), RunError> {
    let plan = Plan::new(draft(overrides).resolve(&Registry::default().problem::<Faulty>())?)?;
    let mut simulation = Simulation::start(&plan)?;
    simulation.advance(plan.scenario.rounds.min(rounds))?;
    Ok(simulation.measure().map(drop)?)
}

/// The dotted key of every value in `table`.
fn keys_of(table: &toml::Table) -> Vec<String> {
    let keys = |(key, value): (&String, &toml::Value)| match value.as_table() {
        Some(inner) => keys_of(inner).iter().map(|rest| format!("{key}.{rest}")).collect(),
        None => vec![key.clone()],
    };
    table.iter().flat_map(keys).collect()
}

#[test]
fn any_values_give_a_run_or_a_refusal() {
    let values =
        "0 1 1 2 2 3 7 -1 0.5 1e-300 1e300 1e18 nan inf true '' 1ns 1e300s [] [0] [1,2] {}";
    let others = "network.topology=star network.topology=hypercube network.topology=erdos-renyi \
                  network.agents=1 network.agents=2 network.weights=best-constant engine=pool \
                  algorithm.batch=1 algorithm.kind=dgda algorithm.eta_x=theory workers=3";
    let [values, others] = [values, others].map(|all| all.split(' ').collect::<Vec<_>>());
    let each = std::env::var("SADDLESTEP_CASES").map_or(16, |count| count.parse().unwrap());
    let mut ran = 0;
    for (base, index) in CASES.iter().zip(0..) {
        let (keys, mut random) = (keys_of(&plan(base).scenario.resolved), stream(0, "keys", index));
        for _ in 0..each {
            let mut case: Vec<_> = base.iter().map(|it| it.to_string()).collect();
            case.extend(
                others.choose(&mut random).filter(|_| random.random()).map(|&it| it.into()),
            );
            for _ in 0..random.random_range(1..=2) {
                let key = keys.choose(&mut random).unwrap();
                case.push(format!("{key}={}", values.choose(&mut random).unwrap()));
            }
            match watched(&case, |case| attempt(case, 3)) {
                Ok(()) => ran += 1,
                Err(fault) => std::assert_matches!(fault, RunError::Input(_), "{case:?}"),
            }
        }
    }
    assert!(ran >= CASES.len(), "only {ran} scenarios were valid");
}

#[test]
#[cfg(target_os = "linux")]
fn a_thousand_short_runs_neither_hang_nor_leak_threads() {
    // Other tests start threads too, so this one runs again in a process of its own.
    if std::env::var_os("SADDLESTEP_SOAK").is_none() {
        let name = std::thread::current().name().unwrap().to_string();
        let mut alone = Command::new(std::env::current_exe().unwrap());
        alone.args(["--exact", &name]).envs([("SADDLESTEP_SOAK", "1"), ("RUST_BACKTRACE", "0")]);
        let printed = Printed::from(alone.output().unwrap()).expect(0, &[]);
        return assert!(printed.out.contains("1 passed"), "{printed:#?}");
    }
    let threads = || std::fs::read_dir("/proc/self/task").unwrap().count();
    // The pool for sums lasts as long as the process.
    saddlestep::math::spread(true, || ());
    let (before, mut random) = (threads(), stream(0, "soak", 0));
    for _ in 0..1000 {
        let (agents, at) = (random.random_range(1..=24), random.random_range(0..24));
        let mut one_of = |words: &[&'static str]| *words.choose(&mut random).unwrap();
        let case = [
            format!("problem={{ kind = 'faulty', at = {at} }}"),
            format!("network.agents={agents}"),
            format!("network.topology={}", one_of(&["ring", "star", "complete", "tree"])),
            format!("sync={}", one_of(&["barrier", "neighbors"])),
            format!("engine={}", one_of(&["threads", "pool"])),
            format!("workers={}", random.random_range(1..=6)),
        ];
        let failure = watched(&case, |case| attempt(case, 8)).err().map(|it| it.to_string());
        // Agent 3 takes a gradient at the start, and one in each round.
        let expected = (agents > 3 && at <= 8).then_some("agent 3 panicked: the fuse blew");
        assert_eq!(failure.as_deref(), expected, "{case:?}");
    }
    // A thread stays listed for a moment after it is joined.
    let is_settled = |_| {
        std::thread::sleep(Duration::from_millis(10));
        threads() <= before
    };
    assert!((0..500).any(is_settled), "{before} threads have become {}", threads());
}

#[test]
fn input_past_a_limit_is_refused_with_the_figure() {
    let sandbox = Sandbox::new();
    let hundred = format!("{:?}", (0..100).collect::<Vec<_>>());
    let sweep = format!("sweep={{ seed = {hundred}, rounds = {hundred}, workers = {hundred} }}");
    sandbox.write("deep.toml", format!("a = {}", "[".repeat(100_000)));
    sandbox.write("deep.gml", "a [ ".repeat(100_000));
    sandbox.write("deep.graphml", format!("<graphml>{}", "<a>".repeat(100_000)));
    for (line, overrides, words) in [
        ("check base.toml", &["network.agents=1e9"][..], "10000000"),
        ("check base.toml", &["network.agents=1e6", "network.topology=complete"], "50000000"),
        ("check base.toml", &["network.agents=1e7", "problem.dim=1e4"], "PiB of memory"),
        ("check base.toml", &["problem.dim=1e9"], "10000"),
        ("check base.toml", &["network.agents=2e4", "engine=threads"], "`--engine pool`"),
        ("check base.toml", &[&sweep], "1000000, past the limit"),
        ("check deep.toml", &[], "recursion"),
        ("topology deep.gml", &[], "brackets"),
        ("topology deep.graphml", &[], "tags"),
    ] {
        sandbox.run(line, overrides).expect(2, &[words]);
    }
}

/// The binary under `ulimit -v`.
#[cfg(target_os = "linux")]
fn confined(sandbox: &Sandbox, mebibytes: u64, line: &str) -> Printed {
    let script = format!("ulimit -v {} && exec \"$0\" {line}", mebibytes << 10);
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_saddlestep")]).current_dir(sandbox.path(""));
    shell.output().unwrap().into()
}

#[test]
#[cfg(target_os = "linux")]
fn a_small_address_space_gives_a_run_or_an_error_that_points_to_the_pool() {
    let sandbox = Sandbox::new();
    confined(&sandbox, 300, "run base.toml --set network.agents=900")
        .expect(2, &["900 threads", "300.00 MiB", "`--engine pool`"]);
    confined(&sandbox, 300, "run base.toml --set network.agents=900 --engine pool").expect(0, &[]);
    for mebibytes in [50, 100, 600, 1500, 2500] {
        let line = "run quickstart --set rounds=2 --set output.report=false";
        let printed = confined(&sandbox, mebibytes, line);
        if printed.code != 0 {
            printed.expect(2, &["`--engine pool`"]);
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_gzip_file_that_would_fill_the_memory_is_refused() {
    use std::io::Read;
    let (sandbox, mut member) = (Sandbox::new(), Vec::new());
    let lines = std::io::repeat(b'\n').take(1 << 20);
    flate2::read::GzEncoder::new(lines, Default::default()).read_to_end(&mut member).unwrap();
    sandbox.write("g.txt.gz", member.repeat(2000));
    sandbox.run("topology g.txt.gz", &[]).expect(2, &["500 times its size"]);
    confined(&sandbox, 100, "topology g.txt.gz").expect(2, &["memory"]);
}

#[test]
fn every_command_ends_quietly_in_a_closed_pipe() {
    let sandbox = Sandbox::new();
    for line in [
        "run base.toml --out out --quiet",
        "compare base.toml --topologies ring,star --quiet",
        "report out",
        "check base.toml",
        "topology ring --agents 5",
        "privacy --help",
        "completions bash",
        "--version",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let printed = Printed::from(sandbox.command(line, &[]).stdout(writer).output().unwrap());
        assert!(printed.code == 0 && !printed.err.contains("pipe"), "{line}: {printed:?}");
    }
}
