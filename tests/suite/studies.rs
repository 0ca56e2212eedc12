//! Sweeps and variants.

use std::sync::atomic::{AtomicUsize, Ordering};

use saddlestep::measure::Row;
use saddlestep::run::Watcher;
use saddlestep::scenario::Registry;
use saddlestep::study::Study;

use crate::support::*;

const VARIANTS: &str = r#"
[[variant]]
name = "Tracking"
algorithm = { kind = "dsgta", eta_x = 0.05, batch = 2 }

[[variant]]
name = "=Plain, \"too\" bold"
algorithm = { kind = "dgda", eta_x = 50 }
"#;

fn column(sandbox: &Sandbox, file: &str, name: &str) -> Vec<String> {
    read_csv(sandbox.path(file)).iter().map(|row| row[name].clone()).collect()
}

#[test]
fn variants_cross_the_sweep_and_each_run_is_the_one_it_would_be_alone() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "s.toml",
        format!("{BASE}[sweep]\nseed = [1, 2]\nnetwork.topology = ['ring', 'star']\n{VARIANTS}"),
    );
    sandbox.ok("run s.toml --out out --engine pool", &[]);
    assert_eq!(
        column(&sandbox, "out/runs.csv", "status"),
        [["finished"; 4], ["diverged"; 4]].concat()
    );
    assert_eq!(column(&sandbox, "out/runs.csv", "variant")[7], "'=Plain, \"too\" bold");
    let run = &read_csv(sandbox.path("out/runs.csv"))[3];
    assert_eq!([&run["seed"], &run["network.topology"]], ["2", "star"]);
    sandbox.ok(
        "run base.toml --out alone",
        &["seed=2", "network.topology=star", "algorithm.kind=dsgta", "algorithm.batch=2"],
    );
    sandbox.assert_same_run("alone", &format!("out/{}", run["folder"]));

    let curves = read_csv(sandbox.path("out/curves.csv"));
    for folder in column(&sandbox, "out/runs.csv", "folder") {
        let (rows, curve): (_, Vec<_>) = (
            sandbox.rows(&format!("out/{folder}")),
            curves.iter().filter(|row| row["folder"] == folder).collect(),
        );
        assert_eq!(rows.len(), curve.len());
        assert!(
            rows.iter()
                .zip(curve)
                .all(|(row, point)| row.iter().all(|(column, cell)| point[column] == *cell))
        );
    }
}

#[test]
fn whole_tables_are_swept_before_the_keys_in_them_and_the_command_line_wins() {
    let sweep = "sweep={ 'algorithm.eta_x' = [0.1, 0.2], seed = [1, 2], algorithm = [{ kind = 'dgda' }, { kind = 'dgta' }] }";
    let study = Study::new(&draft(&[sweep, "seed=7"]), &Registry::default()).unwrap();
    let settings = study.cases().iter().map(|case| {
        let algorithm = &case.scenario.algorithm;
        (case.scenario.seed, algorithm.method.name(), algorithm.eta_x.fixed().unwrap())
    });
    assert_eq!(
        settings.collect::<Vec<_>>(),
        [(7, "dgda", 0.1), (7, "dgda", 0.2), (7, "dgta", 0.1), (7, "dgta", 0.2)]
    );
}

#[test]
fn every_combination_is_checked_before_any_runs() {
    let sandbox = Sandbox::new();
    let refused = |more: &str, words: &[&str]| {
        sandbox.write("s.toml", format!("{BASE}{more}"));
        sandbox.run("run s.toml", &[]).expect(2, words);
    };
    refused(
        "[sweep]\n'algorithm.kind' = [\n'dgta',\n'dsgta']",
        &["batch", "in the run with dsgta"],
    );
    refused("[sweep]\n'algorithm.eta_x' = [0.1,\n-1]", &["s.toml:21:", "eta_x"]);
    refused("[sweep]\nseed = 3", &["s.toml:20:", "list"]);
    refused("[sweep]\nseed = [3, 3]", &["twice"]);
    refused("[sweep]\nsede = [3]", &["did you mean `seed`"]);
    refused("[[variant]]\nseed = 3", &["s.toml:19:", "variant.name"]);
    let hundred = format!("{:?}", (1..=100).collect::<Vec<_>>());
    refused(
        &format!("[sweep]\nseed = {hundred}\nrounds = {hundred}\nworkers = {hundred}"),
        &["1000000", "limit"],
    );
    assert!(!sandbox.path("runs").exists());
}

#[test]
fn resuming_a_sweep_runs_only_what_is_new() {
    let sandbox = Sandbox::new();
    let run = |overrides: &[&str]| sandbox.run("run base.toml --out out --resume", overrides);
    let etas = "sweep.algorithm.eta_x=[0.01, 0.02]";
    run(&[etas]).expect(0, &[]);
    let before = sandbox.read("out/002-0.02/metrics.csv");
    run(&[etas, "sweep.seed=[5, 0]"]).expect(0, &[]);
    run(&[etas, "sweep.seed=[5, 6, 0]"]).expect(0, &[]);
    assert_eq!(sandbox.read("out/002-0.02/metrics.csv"), before, "even its measured times");
    let folders = ["003-0.01-5", "005-0.01-6", "001-0.01", "004-0.02-5", "006-0.02-6", "002-0.02"];
    assert_eq!(column(&sandbox, "out/runs.csv", "folder"), folders);

    run(&[etas, "sweep.seed=[5, 6]"]).expect(2, &["no longer in the scenario"]);
    run(&[etas, "sweep.seed=[5, 6, 0]", "problem.dim=7"]).expect(2, &["problem.dim", "was 6"]);
    run(&[etas, "sweep.seed=[5, 6, 0]", "rounds=50"]).expect(0, &[]);
    assert_eq!(column(&sandbox, "out/runs.csv", "rounds"), ["50"; 6]);
}

/// Counts the runs under way, and the most there were at once.
struct Overlap<'a>(&'a [AtomicUsize; 2]);

impl Watcher for Overlap<'_> {
    fn progress(&self, round: u64, _: &Row) {
        if round == 0 {
            self.0[1].fetch_max(self.0[0].fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
            std::thread::sleep(std::time::Duration::from_millis(30));
        }
    }

    fn ended(&self) {
        self.0[0].fetch_sub(1, Ordering::SeqCst);
    }
}

#[test]
fn runs_whose_latencies_count_have_the_machine_to_themselves() {
    let most_at_once = |study: Study| {
        let (sandbox, counts) = (Sandbox::new(), [0, 0].map(AtomicUsize::new));
        study
            .execute(&study.claim(Some(&sandbox.path("out")), false).unwrap(), |_| Overlap(&counts))
            .unwrap();
        counts[1].load(Ordering::SeqCst)
    };
    let (registry, graphs) = (Registry::default(), ["ring", "star", "path"].map(String::from));
    let sweep =
        |engine| Study::new(&draft(&["sweep.seed=[1, 2, 3, 4, 5, 6]", engine]), &registry).unwrap();
    assert_eq!(most_at_once(sweep("engine=threads")), 1);
    assert_eq!(
        most_at_once(Study::compare(&draft(&["engine=pool"]), &graphs, &registry).unwrap()),
        1
    );
    assert!(most_at_once(sweep("engine=pool")) >= saddlestep::run::cores().min(2));
}

#[test]
fn a_ranking_says_when_its_costs_could_mislead() {
    let notes = |overrides: &[&str]| {
        let sweep = ["sweep.network.topology=['ring', 'complete']", "rounds=2000", "engine=pool"];
        Sandbox::new().ok("run base.toml", &[&sweep, overrides].concat()).out.replace('\n', " ")
    };
    let (target, budget) = ("measure.target.grad_phi_sq=1e-9", "measure.budget.bytes=2e5");
    let cases: [(&[&str], &str); 6] = [
        (&[target, "measure.every=500"], "Rows are far apart"),
        (&[budget, "measure.every=500"], "past its budget"),
        (&[budget, "rounds=10"], "before its budget"),
        (&["measure.target.consensus_error=1e-9"], "held at the start"),
        (&["sweep.seed=[1, 2]", "problem.seed=1"], "the same run"),
        (
            &["algorithm={ kind = 'dgta', eta_x = 'tune', eta_y = 50 }", "problem.dual_set=none"],
            "Every trial",
        ),
    ];
    let plain = notes(&[target, "sweep.seed=[1, 2]"]) + &notes(&[budget]);
    assert!(
        plain.contains("consensus_error") && plain.contains("on a budget of 2.000e5 bytes"),
        "{plain}"
    );
    for (overrides, note) in cases {
        assert!(notes(overrides).contains(note) && !plain.contains(note), "{note}");
    }

    let sandbox = Sandbox::new();
    let tuned = |rounds| {
        sandbox.ok("run base.toml --out out --resume", &["algorithm.eta_x=tune", rounds]).out
    };
    assert!(
        !tuned("rounds=20").contains("tuned for another")
            && tuned("rounds=60").contains("tuned for another")
    );
    sandbox.write("path.txt", "0 1\n1 2\n");
    sandbox
        .run("compare base.toml --topologies path.txt", &["sweep.network.agents=[3, 4]"])
        .expect(2, &["is swept"]);
}

#[test]
fn compare_keeps_the_agents_at_the_sites_of_their_backbone() {
    let sandbox = Sandbox::new();
    let edges = "edge [ source 0 target 1 d 50 ] edge [ source 1 target 0 d 2 ] edge [ source 1 target 2 d 3 ]";
    sandbox.write("b.gml", format!("graph [ node [ id 0 ] node [ id 1 ] node [ id 2 ] {edges} ]"));
    let links = "links={ bandwidth = '1000000Gbps', latency_from = { kind = 'edges', attribute = 'd', unit = '1ms' } }";
    let overrides = ["network={ file = 'b.gml' }", links, "algorithm.kind=dgda"];
    sandbox.ok("compare base.toml --topologies b.gml,ring --out out", &overrides);
    // The shorter of the parallel edges counts both ways, and the ring's third edge goes by both others.
    for (run, slowest) in read_csv(sandbox.path("out/runs.csv")).iter().zip([3e-3, 5e-3]) {
        assert_near(number(run, "model_seconds"), 40.0 * slowest, 1e-9);
    }
}
