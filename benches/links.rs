//! Rounds a second with each feature of the network, the modelled clock's own work included.
#![allow(missing_docs, reason = "criterion's macros define the public items")]

use std::time::{Duration, Instant};

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use saddlestep::run::{Plan, Simulation};
use saddlestep::scenario::{Draft, Registry};

const BASE: [&str; 4] = [
    "engine=pool",
    "network.agents=24",
    "problem={ kind = 'quadratic', dim = 100, dual_dim = 10, dual_set = 'none' }",
    "algorithm.eta_x=1e-4",
];

const FEATURES: &[(&str, &[&str])] = &[
    ("plain", &[]),
    ("threads-barrier", &["engine=threads"]),
    ("threads-neighbors", &["engine=threads", "sync=neighbors"]),
    ("neighbors", &["sync=neighbors"]),
    ("jitter", &["links.jitter=1ms"]),
    ("stragglers", &["links={ compute = '1ms', slow_agents = 0, slow_rounds = 0.05 }"]),
    ("per-sample", &["links.per_sample=1us"]),
    ("failure", &["links.failure=0.2"]),
    ("loss", &["links.loss=0.01"]),
    ("outage", &["links.outages={ agents = 0, from = 0, until = 1e12 }"]),
    ("one-peer-exponential", &["network.topology=one-peer-exponential"]),
    ("random-matching", &["network.topology=random-matching"]),
    ("push-pull", &["network.topology=directed-ring", "algorithm.kind=push-pull"]),
    ("gda", &["algorithm.kind=gda"]),
    ("chebyshev", &["network.gossip_steps=10"]),
    ("f32", &["network.compression=f32"]),
    ("quantize", &["network.compression={ kind = 'quantize', bits = 4 }"]),
    ("top-k", &["network.compression={ kind = 'top-k', fraction = 0.1 }"]),
];

fn plan(overrides: &[&str]) -> Plan {
    let mut draft = Draft::open("quadratic".as_ref()).unwrap();
    BASE.iter().chain(overrides).for_each(|key| draft.set(key).unwrap());
    Plan::new(draft.resolve(&Registry::default()).unwrap()).unwrap()
}

fn features(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("links");
    group.throughput(Throughput::Elements(1));
    for (name, overrides) in FEATURES {
        let plan = plan(overrides);
        let mut simulation = Simulation::start(&plan).unwrap();
        group.bench_function(*name, |bencher| {
            bencher.iter_custom(|rounds| {
                let began = Instant::now();
                simulation.advance(rounds).unwrap();
                began.elapsed()
            });
        });
    }
}

/// Latencies from a file cost nothing in a round, so this times the set-up.
fn routes(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ring.txt");
    let edges = (0..200).map(|node| format!("{node} {} {}\n", (node + 1) % 200, 1 + node % 7));
    std::fs::write(&path, edges.collect::<String>()).unwrap();
    let gauge = format!("kind = 'edges', attribute = 3, unit = '1ms', file = '{}'", path.display());
    let links = format!("links={{ latency_from = {{ {gauge} }} }}");
    let overrides = ["network={ topology = 'complete' }", "problem.dim=2", &links];
    criterion.bench_function("links/routes", |bencher| bencher.iter(|| plan(&overrides)));
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1));
    targets = features, routes
}
criterion_main!(benches);
