//! Rounds a second of each engine, on the round loop alone. `benches/peers` has the comparisons.
#![allow(missing_docs, reason = "criterion's macros define the public items")]

use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use saddlestep::run::{Plan, Simulation};
use saddlestep::scenario::{Draft, Registry};

fn time_rounds(
    criterion: &mut Criterion,
    engine: &str,
    name: &str,
    scenario: &str,
    overrides: &[String],
) {
    let mut group = criterion.benchmark_group(engine);
    group.throughput(Throughput::Elements(1)).sampling_mode(SamplingMode::Flat);
    let plan = std::cell::LazyCell::new(|| {
        let mut draft = Draft::open(scenario.as_ref()).unwrap();
        overrides
            .iter()
            .chain([&format!("engine={engine}")])
            .for_each(|key| draft.set(key).unwrap());
        Plan::new(draft.resolve(&Registry::default()).unwrap()).unwrap()
    });
    let mut simulation = None;
    group.bench_function(name, |bencher| {
        let simulation = simulation.get_or_insert_with(|| Simulation::start(&plan).unwrap());
        bencher.iter_custom(|rounds| simulation.advance(rounds).unwrap());
    });
}

fn quadratic(criterion: &mut Criterion) {
    let on_threads =
        [(24, 8), (24, 100), (256, 8), (1024, 8)].map(|size| ("threads", "ring", size));
    let on_pool = [(24, 8), (24, 100), (1024, 8), (100_000, 8), (2000, 3), (1024, 9), (5000, 17)];
    let on_others =
        ["torus", "exponential", "random-regular"].map(|topology| ("pool", topology, (10_000, 8)));
    let cases =
        on_threads.into_iter().chain(on_pool.map(|size| ("pool", "ring", size))).chain(on_others);
    for (engine, topology, (agents, dim)) in cases {
        let overrides = [
            format!("network={{ topology = '{topology}', agents = {agents} }}"),
            format!("problem={{ kind = 'quadratic', dim = {dim} }}"),
            "algorithm.eta_x=1e-4".into(),
        ];
        time_rounds(
            criterion,
            engine,
            &format!("quadratic/{topology}/{agents}x{dim}"),
            "quadratic",
            &overrides,
        );
    }
}

fn robust(criterion: &mut Criterion) {
    for engine in ["threads", "pool"] {
        time_rounds(criterion, engine, "digits/dgta", "quickstart", &[]);
        time_rounds(criterion, engine, "digits/dsgta", "minibatch", &[]);
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2));
    targets = quadratic, robust
}
criterion_main!(benches);
