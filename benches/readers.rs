//! How fast data files are read, dealt and scaled. With `TIME_FILE` set, it prints the seconds that
//! reading this one file takes, for `benches/peers/readers.py`.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use criterion::{Criterion, Throughput};
use rand::RngExt;
use saddlestep::data::{DataSettings, Source};
use saddlestep::input::{Keys, Setting};
use saddlestep::math::random::stream;

fn settings(path: &Path, more: &str) -> DataSettings {
    let keys = format!("file = '{}'\n{more}", path.display());
    Keys::read(&Setting::parse(&keys, "bench".as_ref()).unwrap(), DataSettings::read).unwrap().0
}

fn source(path: &Path) -> Source {
    settings(path, "").source
}

/// 10,000 records, each a line of 50 cells that `cell` writes from their column and value.
fn records(cell: fn(usize, f64) -> String, line: fn(String, usize) -> String) -> String {
    let mut random = stream(0, "bench", 0);
    let mut cells = || (1..=50).map(|column| cell(column, random.random())).collect();
    (0..10_000).map(|record| line(cells(), record % 3)).collect()
}

fn main() {
    if let Some(path) = std::env::var_os("TIME_FILE") {
        let source = source(path.as_ref());
        let time = |_| {
            let began = Instant::now();
            source.load().unwrap();
            began.elapsed().as_secs_f64()
        };
        return println!("{}", (0..3).map(time).fold(f64::INFINITY, f64::min));
    }
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    let (mut group, folder) = (criterion.benchmark_group("read"), tempfile::tempdir().unwrap());
    let row = |cells, label| format!("{cells}{label}\n");
    for (name, text) in [
        ("floats.csv", records(|_, value| format!("{value},"), row)),
        ("bytes.csv", records(|_, value| format!("{:.0},", 255.0 * value), row)),
        (
            "pairs.svm",
            records(|at, value| format!(" {at}:{value:.4}"), |pairs, y| format!("{y}{pairs}\n")),
        ),
    ] {
        let path = folder.path().join(name);
        std::fs::write(&path, &text).unwrap();
        let source = source(&path);
        group.throughput(Throughput::Bytes(text.len() as u64));
        group.bench_function(name, |bencher| bencher.iter(|| source.load().unwrap()));
    }
    group.finish();
    let path = folder.path().join("floats.csv");
    let dataset = Arc::new(source(&path).load().unwrap());
    for (name, keys) in [
        ("deal/iid", ""),
        ("deal/dirichlet", "partition = { kind = 'dirichlet', alpha = 0.3 }"),
        ("deal/standardized", "scale = 'standard'"),
    ] {
        let settings = settings(&path, keys);
        criterion.bench_function(name, |it| it.iter(|| settings.deal(&dataset, 100, 0).unwrap()));
    }
}
