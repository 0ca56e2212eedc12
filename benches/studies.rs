//! What sweeps and checkpoints cost beyond the runs themselves, as ratios from one process.

use std::time::Instant;

use saddlestep::report::Folder;
use saddlestep::run::{FileCache, Plan, Unwatched, cores, execute};
use saddlestep::scenario::{Draft, Registry};
use saddlestep::study::Study;

fn draft(overrides: &[&str]) -> Draft {
    let mut draft = Draft::open("quadratic".as_ref()).unwrap();
    ["engine=pool", "measure={}"]
        .iter()
        .chain(overrides)
        .for_each(|assignment| draft.set(assignment).unwrap());
    draft
}

/// The seconds that a run takes on `cores`, from its keys to its files, and those of them in rounds.
fn time_run(draft: &Draft, cores: usize) -> (f64, f64) {
    let (out, began) = (tempfile::tempdir().unwrap(), Instant::now());
    let scenario = draft.resolve(&Registry::default()).unwrap();
    let mut plan = Plan::sharing(scenario, &FileCache::default(), cores).unwrap();
    let summary =
        execute(&mut plan, &Folder::claim(out.path(), None).unwrap(), &Unwatched).unwrap();
    (began.elapsed().as_secs_f64(), summary.last.get("wall_seconds").unwrap())
}

fn sweep() {
    let draft = draft(&["rounds=2000", &format!("sweep.seed={:?}", (0..200).collect::<Vec<_>>())]);
    let alone: f64 = draft.expand().unwrap().iter().map(|(_, draft)| time_run(draft, 1).0).sum();
    let (out, began) = (tempfile::tempdir().unwrap(), Instant::now());
    let study = Study::new(&draft, &Registry::default()).unwrap();
    study.execute(&study.claim(Some(out.path()), false).unwrap(), |_| Unwatched).unwrap();
    let (took, ideal) = (began.elapsed().as_secs_f64(), alone / cores() as f64);
    println!(
        "sweep of 200 runs: {took:.2} s, {:.2} times their {alone:.2} s alone over {} cores",
        took / ideal,
        cores()
    );
}

/// Counts all the time outside rounds that a long run takes beyond a run of none, and adds the
/// whole of the last checkpoint, which both take.
fn checkpoints(agents: usize, rounds: u64) {
    let outside_rounds = |overrides: &[&str]| {
        let (whole, in_rounds) = time_run(&draft(overrides), cores());
        (whole - in_rounds, whole)
    };
    let (agents_key, size) =
        (format!("network.agents={agents}"), "problem={ kind = 'quadratic', dim = 8 }");
    let common = [&*agents_key, size, "measure.every=0", "algorithm.eta_x=1e-5"];
    let run = |more: &[&str]| outside_rounds(&[&common, more].concat());
    let (long, whole) = run(&[&format!("rounds={rounds}")]);
    let (once, each_stop) =
        (run(&["rounds=128"]).0, run(&["rounds=128", "output.checkpoint_every=0s"]).0);
    // 128 rounds have at least four stops before the last.
    let cost = (long - once).max(0.0) + (each_stop - once).max(0.0) / 4.0;
    println!(
        "checkpoints of {agents} agents: at most {cost:.3} s of {whole:.1} s, {:.2}%",
        100.0 * cost / whole
    );
}

fn main() {
    // `cargo test --all-targets` runs benchmarks too, without this flag.
    if std::env::args().any(|argument| argument == "--bench") {
        sweep();
        checkpoints(24, 8_000_000);
        checkpoints(100_000, 2_500);
    }
}
