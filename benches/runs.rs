//! What a run costs beside its rounds: start-up, set-up, measures, checkpoints, resuming and sweeps.

mod support;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use saddlestep::report::Folder;
use saddlestep::run::{FileCache, Manifest, Plan, Simulation, Unwatched, Watcher, cores, execute};
use saddlestep::scenario::{Draft, Registry};
use saddlestep::study::Study;
use support::{draft, sized};

/// Adds up the time in checkpoints.
#[derive(Default)]
struct Saving(Mutex<Duration>);

impl Watcher for Saving {
    fn saved(&self, took: Duration) {
        *self.0.lock() += took;
    }
}

fn timed<R>(work: impl FnOnce() -> R) -> (f64, R) {
    let (began, result) = (Instant::now(), work());
    (began.elapsed().as_secs_f64(), result)
}

fn plan(draft: &Draft, cores: usize) -> Plan {
    Plan::sharing(draft.resolve(&Registry::default()).unwrap(), &FileCache::default(), cores)
        .unwrap()
}

/// The seconds that a run takes on `cores`, from its keys to its files in `out`.
fn time_run(draft: &Draft, cores: usize, out: &Path, watcher: &dyn Watcher) -> f64 {
    let folder = || Folder::claim(out, Some(Manifest::NAME)).unwrap();
    timed(|| execute(&mut plan(draft, cores), &folder(), watcher).unwrap()).0
}

fn time_fresh_run(draft: &Draft, cores: usize) -> f64 {
    time_run(draft, cores, tempfile::tempdir().unwrap().path(), &Unwatched)
}

fn commands() {
    let folder = tempfile::tempdir().unwrap();
    for line in
        ["--version", "check quickstart", "run quickstart", "run tracking", "run topologies"]
    {
        let mut command = Command::new(env!("CARGO_BIN_EXE_saddlestep"));
        command.current_dir(&folder).args(line.split(' ')).stderr(Stdio::null());
        let (took, output) = timed(|| command.output().unwrap());
        assert!(output.status.success());
        println!("saddlestep {line}: {took:.3} s");
    }
}

fn set_up(topology: &str, agents: usize, dim: usize, rounds: u64) {
    let [network, problem] = sized(topology, agents, dim);
    let (planning, plan) = timed(|| plan(&draft(&[&network, &problem]), cores()));
    let (making, mut simulation) = timed(|| Simulation::start(&plan).unwrap());
    let round = simulation.advance(rounds).unwrap().as_secs_f64() / rounds as f64;
    let (took, each) = (planning + making, 1e9 * round / agents as f64);
    let as_rounds = took / round;
    println!(
        "{topology} {agents}x{dim}: set-up {took:.3} s, or {as_rounds:.0} rounds of {each:.1} ns an agent"
    );
}

/// Default rows against the first and last alone; then checkpoints, and resuming the ended run.
fn overheads(agents: usize, dim: usize, rounds: u64) {
    let ([network, problem], rounds) = (sized("ring", agents, dim), format!("rounds={rounds}"));
    let bare = draft(&[&network, &problem, &rounds, "measure.every=0"]);
    let (out, saving) = (tempfile::tempdir().unwrap(), Saving::default());
    let whole = time_run(&bare, cores(), out.path(), &saving);
    let measured = time_fresh_run(&draft(&[&network, &problem, &rounds]), cores());
    let resumed = time_run(&bare, cores(), out.path(), &Unwatched);
    println!(
        "ring {agents}x{dim}, {rounds}: {measured:.2} s, of which rows {:.0}% and checkpoints {:.2}%; resuming {resumed:.3} s",
        100.0 * (1.0 - whole / measured),
        100.0 * saving.0.lock().as_secs_f64() / whole,
    );
}

fn sweep() {
    let draft = draft(&["rounds=2000", &format!("sweep.seed={:?}", (0..200).collect::<Vec<_>>())]);
    let alone: f64 =
        draft.expand().unwrap().iter().map(|(_, draft)| time_fresh_run(draft, 1)).sum();
    let out = tempfile::tempdir().unwrap();
    let (took, _) = timed(|| {
        let study = Study::new(&draft, &Registry::default()).unwrap();
        study.execute(&study.claim(Some(out.path()), false).unwrap(), |_| Unwatched).unwrap()
    });
    let (cores, ratio) = (cores(), took * cores() as f64 / alone);
    println!(
        "sweep of 200 runs: {took:.2} s, {ratio:.2} times their {alone:.2} s alone over {cores} cores"
    );
}

fn main() {
    // `cargo test --all-targets` runs benchmarks too, without this flag.
    if std::env::args().any(|argument| argument == "--bench") {
        commands();
        set_up("ring", 24, 300, 2000);
        set_up("torus", 100_000, 8, 320);
        set_up("torus", 1_000_000, 8, 96);
        overheads(24, 8, 2_000_000);
        overheads(30, 120, 20_000);
        overheads(3000, 10, 4000);
        overheads(100_000, 8, 3000);
        sweep();
    }
}
