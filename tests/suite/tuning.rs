//! Tuning against exhaustive grids.

use saddlestep::algorithm::Steps;
use saddlestep::run::{Plan, Simulation, Unwatched};
use saddlestep::study::tune;

use crate::support::*;

const TARGET: &str = "measure.target={ grad_phi_sq = 1e-12, consensus_error = 1e-12 }";

/// The rounds to the target, to within 2%, if they are at most `cap`.
fn rounds_to_target(plan: &Plan, eta_x: f64, eta_y: Option<f64>, cap: u64) -> Option<u64> {
    let mut simulation = Simulation::trial(plan, Steps { eta_x, eta_y, batch: None }, 0).unwrap();
    while simulation.round() <= cap {
        let reading = simulation.measure().unwrap();
        if reading.divergence.is_some() || plan.scenario.measure.is_reached(&reading.row) {
            return reading.divergence.is_none().then(|| simulation.round());
        }
        simulation.advance(1 + simulation.round() / 50).unwrap();
    }
    None
}

#[test]
fn tuning_needs_at_most_one_and_a_half_times_the_rounds_of_an_exhaustive_grid() {
    let cases: &[&[&str]] = &[
        &["network.agents=16"],
        &["network={ topology = 'complete', agents = 8 }", "seed=1"],
        &["network={ topology = 'star', agents = 9 }", "problem.heterogeneity=3", "seed=2"],
        &[
            "network={ topology = 'torus', agents = 16 }",
            "problem.kappa=12",
            "problem.dual_set=none",
        ],
        &["network={ topology = 'path', agents = 10 }", "problem.heterogeneity=0.1", "seed=3"],
        &["problem.kappa=10", "algorithm.eta_y=tune", "seed=4"],
    ];
    for case in cases {
        let plan = plan(
            &[case, &["rounds=50000", "engine=pool", "algorithm.eta_x=tune", TARGET][..]].concat(),
        );
        let tuning = tune(&plan, &Unwatched).unwrap().unwrap();
        let tuned = rounds_to_target(&plan, tuning.eta_x.unwrap(), tuning.eta_y, 50_000).unwrap();
        let grid = |points: i32, per_doubling: f64| {
            (0..points).map(move |index| 16.0 * (-f64::from(index) / per_doubling).exp2())
        };
        let eta_ys: Vec<_> =
            if tuning.eta_y.is_some() { grid(14, 2.0).map(Some).collect() } else { vec![None] };
        for (eta_x, &eta_y) in
            grid(40, 3.0).flat_map(|eta_x| eta_ys.iter().map(move |eta_y| (eta_x, eta_y)))
        {
            let rival = rounds_to_target(&plan, eta_x, eta_y, tuned * 2 / 3);
            assert_eq!(
                rival, None,
                "{case:?}: {tuning:?} needs {tuned}, against {eta_x} and {eta_y:?}"
            );
        }
    }
}

#[test]
fn the_grid_widens_to_a_step_far_outside_it() {
    let sandbox = Sandbox::new();
    for scale in [1e-4, 1e4] {
        let rows = (0..40).map(|index| {
            format!(
                "{},{}\n",
                scale * (f64::from(index) - 19.5) / 20.0,
                u8::from(index % 5 < index / 8)
            )
        });
        sandbox.write("scaled.csv", rows.collect::<String>());
        let problem = "problem={ kind = 'robust', model = 'logistic', gamma = 1e12 }";
        let data = format!("data.file={:?}", sandbox.path("scaled.csv"));
        let tuning = tune(
            &plan(&[problem, &data, "rounds=200", "engine=pool", "algorithm.eta_x=tune"]),
            &Unwatched,
        );
        // The curvature at the optimum is about scale²/20.
        let relative = tuning.unwrap().unwrap().eta_x.unwrap() * scale * scale / 20.0;
        assert!((0.02..2.0).contains(&relative), "{relative}");
    }
}

#[test]
fn tuning_is_blind_to_test_data_and_to_the_reported_mini_batches() {
    let sandbox = Sandbox::new();
    sandbox.write("train.csv", "1,0,a\n0,1,b\n2,1,a\n1,3,b\n1,1,a\n2,2,b\n");
    let tuned = |out: &str, test: &str| {
        sandbox.write("test.csv", test);
        let overrides = [
            "problem={ kind = 'robust', model = 'softmax', gamma = 50 }",
            "data={ file = 'train.csv', test_file = 'test.csv', header = false }",
            "algorithm={ kind = 'dsgta', batch = 1, eta_x = 'tune' }",
            "measure.target.test_accuracy=1",
        ];
        sandbox.ok(&format!("run base.toml --out {out}"), &overrides);
        let mut tuning = sandbox.json(&format!("{out}/summary.json"))["tuning"].take();
        assert!(
            tuning["seconds"].take().as_f64().unwrap() > 0.0
                && tuning["seed"].as_u64().unwrap() > i64::MAX as u64
        );
        tuning
    };
    assert_eq!(tuned("easy", "5,0,a\n0,5,b\n"), tuned("wrong", "5,0,b\n0,5,a\n"));
}

#[test]
fn compare_tunes_each_topology_and_the_resolved_scenario_repeats_the_choice() {
    let sandbox = Sandbox::new();
    sandbox.ok(
        "compare base.toml --topologies ring,complete --out out",
        &["network.agents=12", "rounds=5000", "algorithm.eta_x=tune", TARGET],
    );
    let runs = read_csv(sandbox.path("out/runs.csv"));
    assert!(number(&runs[1], "tuned_eta_x") > 3.0 * number(&runs[0], "tuned_eta_x"));
    sandbox.ok("run out/001-ring/scenario.toml --out again", &[]);
    sandbox.assert_same_run("again", "out/001-ring");
}

#[test]
fn the_cost_to_a_target_grows_with_kappa() {
    let rounds = |kappa| {
        let plan = plan(&[
            "network.topology=complete",
            "rounds=1e5",
            "engine=pool",
            "algorithm.eta_x=tune",
            TARGET,
            kappa,
        ]);
        let tuning = tune(&plan, &Unwatched).unwrap().unwrap();
        rounds_to_target(&plan, tuning.eta_x.unwrap(), None, 100_000).unwrap()
    };
    assert!(rounds("problem.kappa=30") > 10 * rounds("problem.kappa=3"));
}
