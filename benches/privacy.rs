//! Whole runs of the private methods, calibration, and what privacy adds to DSGTA on the CNN.
//! `benches/peers/private.py` times NumPy and dp-accounting beside them.
#![allow(missing_docs, reason = "criterion's macros define the public items")]

use std::time::Duration;

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use saddlestep::input::npz::NpzWriter;
use saddlestep::privacy::Releases;
use saddlestep::run::{Plan, Simulation};
use saddlestep::scenario::{Draft, Registry};

fn plan(tables: &str) -> Plan {
    let text =
        format!("engine = 'pool'\nnetwork = {{ topology = 'complete', agents = 1 }}\n{tables}");
    let draft = Draft::parse(&text, "bench.toml".as_ref()).unwrap();
    Plan::new(draft.resolve(&Registry::default()).unwrap()).unwrap()
}

fn methods(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("lasso");
    group.sampling_mode(SamplingMode::Flat);
    for (records, dim) in [(1 << 16, 256), (1 << 14, 4096)] {
        for (name, keys) in [
            ("full", "kind = 'frank-wolfe'"),
            ("tree", "kind = 'frank-wolfe', estimator = 'tree'"),
            ("mirror-descent", "kind = 'mirror-descent'"),
        ] {
            let plan = plan(&format!(
                "problem = {{ kind = 'lasso', dim = {dim}, records = {records}, sparsity = 4 }}
                 algorithm = {{ {keys} }}
                 privacy.epsilon = 1"
            ));
            group.bench_function(format!("{name}/{records}x{dim}"), |bencher| {
                bencher.iter(|| {
                    Simulation::start(&plan).unwrap().advance(plan.scenario.rounds).unwrap()
                });
            });
        }
    }
}

fn calibration(criterion: &mut Criterion) {
    let releases = Releases { rate: 0.01, steps: 10_000, delta: 1e-6 };
    criterion.bench_function("calibrate", |bencher| bencher.iter(|| releases.noise(1.0).unwrap()));
}

fn cnn(criterion: &mut Criterion) {
    const RECORDS: usize = 2000;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("images.npz");
    let mut npz = NpzWriter::new(std::fs::File::create(&path).unwrap());
    let pixels = (0..RECORDS * 784).map(|at| (at * at % 251) as f64 / 251.0);
    npz.add("x", &[RECORDS, 28, 28], pixels).unwrap();
    npz.add("y", &[RECORDS], (0..RECORDS).map(|record| (record % 10) as f64)).unwrap();
    npz.finish().unwrap();
    let private = "privacy = { epsilon = 1, clip = 1, reproducible = true }";
    for (name, privacy) in [("cnn/plain", ""), ("cnn/private", private)] {
        let plan = plan(&format!(
            "rounds = 100000
             problem = {{ kind = 'robust', model = 'cnn', gamma = 10 }}
             data.file = {path:?}
             algorithm = {{ kind = 'dsgta', batch = 32, eta_x = 1e-6 }}
             {privacy}"
        ));
        let mut simulation = Simulation::start(&plan).unwrap();
        criterion.bench_function(name, |bencher| {
            bencher.iter_custom(|rounds| simulation.advance(rounds).unwrap());
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    targets = methods, calibration, cnn
}
criterion_main!(benches);
