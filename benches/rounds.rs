//! Rounds a second of each engine, method, problem and feature of the network, with the modelled
//! clock's own work, and the cost of a row of measures. `benches/peers.py` has the comparisons.
#![allow(missing_docs, reason = "criterion's macros define the public items")]

mod support;

use std::cell::LazyCell;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use saddlestep::run::{Plan, Simulation};
use saddlestep::scenario::Registry;
use support::{draft, sized};

const METHODS: &[(&str, &[&str])] = &[
    ("dgta", &[]),
    ("dsgta", &["algorithm.kind=dsgta", "algorithm.batch=4"]),
    ("scheduled", &["algorithm.schedule=inverse-sqrt"]),
    ("dgda", &["algorithm.kind=dgda"]),
    ("gt-da", &["algorithm.kind=gt-da"]),
    ("gt-eg", &["algorithm.kind=gt-eg"]),
    ("gt-ogda", &["algorithm.kind=gt-ogda"]),
    ("extra", &["algorithm.kind=extra"]),
    ("nids", &["algorithm.kind=nids"]),
    ("dm-hsgd", &["algorithm.kind=dm-hsgd", "problem.shared_y=true"]),
    ("gda", &["algorithm.kind=gda"]),
    ("push-pull", &["algorithm.kind=push-pull", "network.topology=directed-ring"]),
];

const LINKS: &[(&str, &[&str])] = &[
    ("neighbors", &["sync=neighbors"]),
    ("jitter", &["links.jitter=1ms"]),
    ("stragglers", &["links={ compute = '1ms', slow_agents = 0, slow_rounds = 0.05 }"]),
    ("per-sample", &["links.per_sample=1us"]),
    ("failure", &["links.failure=0.2"]),
    ("loss", &["links.loss=0.01"]),
    ("outage", &["links.outages={ agents = 0, from = 0, until = 1e12 }"]),
    ("one-peer-exponential", &["network.topology=one-peer-exponential"]),
    ("random-matching", &["network.topology=random-matching"]),
    ("chebyshev", &["network.gossip_steps=10"]),
    ("f32", &["network.compression=f32"]),
    ("quantize", &["network.compression={ kind = 'quantize', bits = 4 }"]),
    ("top-k", &["network.compression={ kind = 'top-k', fraction = 0.1 }"]),
];

const DIGITS: &str = "data={ dataset = 'digits', test_fraction = 0.2 }";
const BATCHES: &str = "algorithm={ kind = 'dsgta', eta_x = 1e-4, batch = 16 }";
const SOFTMAX: &str = "problem={ kind = 'robust', model = 'softmax', gamma = 20 }";
const TWO_LABELS: &str =
    concat!("data.file='", env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/two-labels.csv'");
const PROBLEMS: &[(&str, &[&str])] = &[
    ("quadratic", &["network.agents=3000"]),
    ("softmax", &[SOFTMAX, DIGITS]),
    ("softmax-batch", &[SOFTMAX, DIGITS, BATCHES]),
    ("logistic", &["problem={ kind = 'robust', model = 'logistic', gamma = 20 }", TWO_LABELS]),
    ("mlp", &["problem={ kind = 'robust', model = 'mlp', gamma = 20 }", DIGITS, BATCHES]),
    ("gan", &["problem=gan", BATCHES]),
    ("auc", &["problem=auc", TWO_LABELS, "algorithm.kind=dm-hsgd"]),
    ("erm", &["problem={ kind = 'erm', loss = 'squared' }", DIGITS]),
];

/// Times `work`, which is given a simulation and how often to do its part.
fn time(
    criterion: &mut Criterion,
    (group, name): (&str, &str),
    overrides: &[&str],
    work: impl Fn(&mut Simulation<'_>, u64),
) {
    let mut group = criterion.benchmark_group(group);
    group.throughput(Throughput::Elements(1)).sampling_mode(SamplingMode::Flat);
    let plan = LazyCell::new(|| {
        Plan::new(draft(overrides).resolve(&Registry::default()).unwrap()).unwrap()
    });
    let mut simulation = None;
    group.bench_function(name, |bencher| {
        let simulation = simulation.get_or_insert_with(|| Simulation::start(&plan).unwrap());
        bencher.iter_custom(|count| {
            let began = Instant::now();
            work(simulation, count);
            began.elapsed()
        });
    });
}

fn advance(simulation: &mut Simulation<'_>, rounds: u64) {
    simulation.advance(rounds).unwrap();
}

fn engines(criterion: &mut Criterion) {
    let on_threads =
        [(24, 8), (24, 100), (256, 8), (1024, 8)].map(|size| ("threads", "ring", size));
    let on_pool = [(24, 8), (24, 100), (1024, 8), (100_000, 8), (2000, 3), (1024, 9), (5000, 17)];
    let on_others = ["torus", "geometric", "exponential", "random-regular", "scale-free", "star"];
    let cases = (on_threads.into_iter())
        .chain(on_pool.map(|size| ("pool", "ring", size)))
        .chain(on_others.map(|topology| ("pool", topology, (40_000, 8))));
    for (engine, topology, (agents, dim)) in cases {
        let (name, [network, problem]) =
            (format!("{topology}/{agents}x{dim}"), sized(topology, agents, dim));
        time(
            criterion,
            (engine, &name),
            &[&format!("engine={engine}"), &network, &problem],
            advance,
        );
    }
}

fn options(criterion: &mut Criterion) {
    for (group, table) in [("method", METHODS), ("links", LINKS)] {
        for ((name, overrides), (agents, dim)) in
            table.iter().flat_map(|row| [(row, (30, 50)), (row, (3000, 6))])
        {
            let (name, [network, problem]) =
                (format!("{name}/{agents}x{dim}"), sized("ring", agents, dim));
            time(
                criterion,
                (group, &name),
                &[&[&*network, &problem], *overrides].concat(),
                advance,
            );
        }
    }
}

fn problems(criterion: &mut Criterion) {
    for (name, overrides) in PROBLEMS {
        time(criterion, ("round", name), overrides, advance);
        time(criterion, ("row", name), overrides, |simulation, rows| {
            (0..rows).for_each(|_| drop(simulation.measure().unwrap()));
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .nresamples(2000)
        .warm_up_time(Duration::from_millis(150))
        .measurement_time(Duration::from_millis(600));
    targets = engines, options, problems
}
criterion_main!(benches);
