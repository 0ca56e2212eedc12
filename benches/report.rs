//! The time to read a million rows and write their report: from one run, and from a study of 25.
#![allow(missing_docs, reason = "criterion's macros define the public items")]

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use saddlestep::report::{MetricsFile, Report, Results, replace_file};
use saddlestep::run::Unwatched;
use saddlestep::scenario::{Draft, Registry};
use saddlestep::study::Study;

const ROWS: usize = 1_000_000;
const SCENARIO: &str = r#"
rounds = 10
engine = "pool"
network = { topology = "ring", agents = 8 }
problem = { kind = "quadratic", dim = 4 }
algorithm = { kind = "dgta", eta_x = 0.01 }
"#;
const SWEEP: &str = r#"sweep = { seed = [1, 2, 3, 4, 5], "network.agents" = [4, 8, 16, 32, 64] }"#;

/// Runs a short scenario, and then gives its runs long, noisy curves with every digit.
fn make(scenario: &str, out: &Path) {
    let draft = Draft::parse(scenario, "bench.toml".as_ref()).unwrap();
    let study = Study::new(&draft, &Registry::default()).unwrap();
    let runs = study.execute(&study.claim(Some(out), false).unwrap(), |_| Unwatched).unwrap();
    for run in &runs {
        let columns: Vec<_> = run.summary.last.0.keys().map(|column| &**column).collect();
        replace_file(&out.join(&run.entry.folder).join(MetricsFile::NAME), |file| {
            writeln!(file, "{}", columns.join(","))?;
            (0..ROWS / runs.len()).try_for_each(|round| {
                let time = round as f64;
                let (error, total) = ((time.sin() - time / 2e4).exp(), time / 3.0);
                let measures = format!(",{error:?}").repeat(run.summary.last.0.len() - 7);
                writeln!(file, "{round}{measures}{}", format!(",{total:?}").repeat(6))
            })
        })
        .unwrap();
    }
}

fn million_rows(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("report of a million rows");
    group.sampling_mode(SamplingMode::Flat).sample_size(10);
    group.warm_up_time(Duration::from_millis(100)).measurement_time(Duration::from_secs(2));
    for (name, sweep) in [("one run", ""), ("25 runs", SWEEP)] {
        let folder = std::cell::LazyCell::new(|| {
            let folder = tempfile::tempdir().unwrap();
            make(&format!("{SCENARIO}{sweep}"), folder.path());
            folder
        });
        group.bench_function(name, |bencher| {
            let folder = folder.path();
            bencher.iter(|| {
                Report::of(&Results::read(&[folder]).unwrap()).unwrap().write(folder).unwrap()
            });
        });
    }
}

criterion_group!(benches, million_rows);
criterion_main!(benches);
