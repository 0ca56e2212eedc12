//! What sweeps and checkpoints cost beyond the runs themselves, as ratios from one process.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use saddlestep::report::Folder;
use saddlestep::run::{FileCache, Plan, Unwatched, Watcher, cores, execute};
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

/// Adds up the time in checkpoints.
#[derive(Default)]
struct Saving(Mutex<Duration>);

impl Watcher for Saving {
    fn saved(&self, took: Duration) {
        *self.0.lock() += took;
    }
}

/// The seconds that a run takes on `cores`, from its keys to its files.
fn time_run(draft: &Draft, cores: usize, watcher: &dyn Watcher) -> f64 {
    let (out, began) = (tempfile::tempdir().unwrap(), Instant::now());
    let scenario = draft.resolve(&Registry::default()).unwrap();
    let mut plan = Plan::sharing(scenario, &FileCache::default(), cores).unwrap();
    execute(&mut plan, &Folder::claim(out.path(), None).unwrap(), watcher).unwrap();
    began.elapsed().as_secs_f64()
}

fn sweep() {
    let draft = draft(&["rounds=2000", &format!("sweep.seed={:?}", (0..200).collect::<Vec<_>>())]);
    let alone: f64 =
        draft.expand().unwrap().iter().map(|(_, draft)| time_run(draft, 1, &Unwatched)).sum();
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

fn checkpoints(agents: usize, rounds: u64) {
    let sizes = [format!("network.agents={agents}"), format!("rounds={rounds}")];
    let rest =
        ["problem={ kind = 'quadratic', dim = 8 }", "measure.every=0", "algorithm.eta_x=1e-5"];
    let saving = Saving::default();
    let whole = time_run(&draft(&[&[&*sizes[0], &sizes[1]], &rest[..]].concat()), cores(), &saving);
    let cost = saving.0.lock().as_secs_f64();
    println!(
        "checkpoints of {agents} agents: {cost:.3} s of {whole:.1} s, {:.2}%",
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
