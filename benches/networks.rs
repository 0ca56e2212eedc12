//! What a network costs besides the rounds: building, reading, the gap, the diameter and the clock.

use std::time::Duration;

use criterion::{BatchSize, Criterion, SamplingMode, Throughput};
use saddlestep::input::{Keys, Setting};
use saddlestep::math::Precision;
use saddlestep::network::{
    Clock, Deployment, Links, Network, NetworkSettings, Payload, Schedule, Synchrony, TOPOLOGIES,
};

fn read<T>(toml: &str, read: fn(&mut Keys<'_>) -> T) -> T {
    Keys::read(&Setting::parse(toml, "bench".as_ref()).unwrap(), read).unwrap().0
}

fn named(topology: &str, agents: usize) -> NetworkSettings {
    read(&format!("topology = '{topology}'\nagents = {agents}"), NetworkSettings::read)
}

fn building(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("build");
    group.sampling_mode(SamplingMode::Flat);
    for name in TOPOLOGIES.iter().map(|kind| kind.name) {
        let agents =
            if ["complete", "random-matching"].contains(&name) { 1 << 10 } else { 1 << 15 };
        let settings = named(name, agents);
        group.bench_function(format!("{name}/{agents}"), |it| {
            it.iter(|| settings.build(0).unwrap())
        });
    }
    for rule in ["metropolis", "lazy-metropolis", "max-degree", "best-constant"] {
        let keys = format!("topology = 'grid'\nagents = 32768\nweights = '{rule}'");
        let settings = read(&keys, NetworkSettings::read);
        group.bench_function(format!("grid/{rule}"), |it| it.iter(|| settings.build(0).unwrap()));
    }
}

fn reading(criterion: &mut Criterion) {
    const AGENTS: usize = 20_000;
    let network = named("scale-free", AGENTS).build(0).unwrap();
    let graph = network.graph();
    let nodes = |line: fn(usize) -> String| (0..AGENTS).map(line).collect::<String>();
    let edges = |line: fn(usize, u32) -> String| -> String {
        let upward = |i| {
            graph.neighbors(i).iter().filter(move |&&j| i < j as usize).map(move |&j| line(i, j))
        };
        (0..AGENTS).flat_map(upward).collect()
    };
    let gml = nodes(|i| format!("node [ id {i} ]\n"))
        + &edges(|i, j| format!("edge [ source {i} target {j} ]\n"));
    let graphml = nodes(|i| format!("<node id='{i}'/>\n"))
        + &edges(|i, j| format!("<edge source='{i}' target='{j}'/>\n"));
    let (mut group, folder) = (criterion.benchmark_group("read"), tempfile::tempdir().unwrap());
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(graph.edges() as u64));
    for (name, text) in [
        ("numbers.txt", edges(|i, j| format!("{i} {j}\n"))),
        ("names.csv", edges(|i, j| format!("site {i},site {j},0.5\n"))),
        ("graph.gml", format!("graph [\n{gml}]")),
        ("graph.graphml", format!("<graphml><graph>\n{graphml}</graph></graphml>")),
    ] {
        let path = folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        let settings = read(&format!("file = '{}'", path.display()), NetworkSettings::read);
        group.bench_function(name, |it| it.iter(|| settings.build(0).unwrap()));
    }
}

fn gaps_and_diameters(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("network");
    group.sampling_mode(SamplingMode::Flat);
    for (name, agents) in [
        ("exponential", 30_000),
        ("geometric", 300),
        ("tree", 30_000),
        ("grid", 10_000),
        ("random-regular", 10_000),
    ] {
        let settings = named(name, agents);
        let build = || settings.build(0).unwrap();
        let gap = |network: &mut Network| network.spectral_gap().unwrap();
        group.bench_function(format!("gap/{name}/{agents}"), |it| {
            it.iter_batched_ref(build, gap, BatchSize::PerIteration)
        });
        let network = build();
        group.bench_function(format!("diameter/{name}/{agents}"), |it| {
            it.iter(|| network.graph().diameter().unwrap())
        });
    }
}

/// Rounds of two exchanges, each of which the clock has to work out by itself.
fn clocks(criterion: &mut Criterion) {
    const AGENTS: usize = 10_000;
    const ROUNDS: usize = 8;
    let schedule = Schedule::new(vec![Payload::Vector(8, Precision::Double); 2]);
    let samples: Vec<_> = (0..(AGENTS * ROUNDS) as u64).map(|at| at % 7).collect();
    let mut group = criterion.benchmark_group("clock");
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(samples.len() as u64));
    for (name, topology, links) in [
        ("neighbors", "torus", ""),
        ("jitter", "torus", "jitter = '1ms'"),
        ("stragglers", "torus", "compute = '1ms'\nslow_rounds = 0.05"),
        ("per-sample", "torus", "per_sample = '1us'"),
        ("failure", "torus", "failure = 0.1"),
        ("loss", "torus", "loss = 0.05"),
        ("one-peer", "one-peer-exponential", ""),
    ] {
        let (network, links) = (named(topology, AGENTS), read(links, Links::read));
        let on = Deployment::new(&network, &links, Synchrony::Neighbors, false, 0).unwrap();
        let mut clock = Clock::default();
        group.bench_function(name, |it| {
            it.iter(|| clock.advance(ROUNDS as u64, &samples, &on, &schedule))
        });
    }
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .nresamples(2000)
        .warm_up_time(Duration::from_millis(50))
        .measurement_time(Duration::from_millis(200))
        .configure_from_args();
    for group in [building, reading, gaps_and_diameters, clocks] {
        group(&mut criterion);
    }
}
