//! The methods' excess risk on lasso, against an independent NumPy implementation's.

use super::*;

const METHODS: [&str; 7] = [
    "algorithm.estimator=full",
    "algorithm.estimator=tree",
    "algorithm.estimator=spider",
    "algorithm.estimator=fresh",
    "algorithm.estimator=recursive",
    "algorithm.kind=mirror-descent",
    "algorithm.kind=localization",
];

fn mean_risk(keys: &[&str], seeds: u32) -> f64 {
    let risk =
        |seed| finish(&[keys, &[&format!("seed={seed}")]].concat()).0.get("excess_risk").unwrap();
    (1..=seeds).map(risk).sum::<f64>() / f64::from(seeds)
}

/// Checks the worst risk over the sparsity, for as many methods as are `expected`.
fn check(log_records: u32, dim: u32, privacy: &str, expected: &[f64]) {
    let mut missed = Vec::new();
    for (at, (method, expected)) in METHODS.into_iter().zip(expected).enumerate() {
        let (sparsities, seeds, factor) = match at {
            0 => (
                (0..=dim.ilog2()).map(|power| 1 << power).collect(),
                if log_records > 12 { 1 } else { 3 },
                1.5,
            ),
            1..4 => ((0..=dim.ilog2()).map(|power| 1 << power).collect(), 8, 1.5),
            _ => (vec![1, 4, 16], 1, 2.0),
        };
        let risk = |sparsity: u32| {
            let records = 1 << log_records;
            let problem = format!(
                "problem={{ kind = 'lasso', dim = {dim}, records = {records}, sparsity = {sparsity} }}"
            );
            mean_risk(&[method, &problem, &format!("privacy={{ {privacy} }}")], seeds)
        };
        let worst = sparsities.into_iter().map(risk).fold(0.0, f64::max);
        println!("2^{log_records} x {dim}, {privacy}, {method}: {worst:.4} for {expected}");
        missed.extend(
            (!(1.0 / factor..=factor).contains(&(worst / expected))).then_some((method, worst)),
        );
    }
    assert_eq!(missed, []);
}

const USUAL: &str = "epsilon = 1, delta = 1e-6";

#[test]
fn every_method_has_the_reference_risk() {
    check(12, 256, USUAL, &[0.038, 0.073, 0.073, 0.070, 0.50, 0.23, 0.37]);
}

#[test]
#[ignore = "takes minutes"]
fn slow_risks_fall_with_the_records() {
    check(14, 256, USUAL, &[0.013, 0.035, 0.033, 0.033, 0.49, 0.046, 0.064]);
    check(16, 256, USUAL, &[0.0044, 0.014, 0.015, 0.015, 0.47, 0.0077, 0.010]);
    check(18, 256, USUAL, &[0.0018, 0.0073, 0.0068, 0.0070]);
}

#[test]
#[ignore = "takes minutes"]
fn slow_risks_follow_the_dimension_and_the_budget() {
    check(14, 4096, USUAL, &[0.019, 0.042, 0.042, 0.032]);
    check(16, 256, "epsilon = 0.1, delta = 1e-6", &[0.024, 0.053, 0.068, 0.064, 0.50, 0.12, 0.14]);
    check(16, 256, "epsilon = 1, delta = 0", &[0.011, 0.017, 0.017, 0.015]);
    check(16, 256, "epsilon = inf", &[0.0007, 0.0028, 0.0065, 0.0071]);
}

#[test]
fn more_agents_average_the_noise_of_mirror_descent() {
    for (network, expected) in [("'complete', agents = 1", 0.17), ("'ring', agents = 8", 0.10)] {
        let keys = [
            &format!("network={{ topology = {network} }}"),
            "problem={ kind = 'median', dim = 64, records = 4096, gamma = 0.25 }",
            "algorithm.kind=mirror-descent",
            "privacy={ epsilon = 0.1, delta = 1e-6 }",
        ];
        assert_near(mean_risk(&keys, 2) / expected, 1.0, 0.25);
    }
}

#[test]
fn the_tree_beats_the_first_attempt() {
    let risk = |estimator| {
        mean_risk(
            &[estimator, "problem.records=1048576", "problem.sparsity=4", "privacy.epsilon=0.1"],
            2,
        )
    };
    let (tree, first) = (risk("algorithm.estimator=tree"), risk("algorithm.estimator=attempt-1"));
    assert!(2.0 * tree < first, "{tree} {first}");
}

#[test]
fn the_report_fits_the_worst_risk_of_each_variants_own_sweep() {
    let sandbox = Sandbox::new();
    let variants = r#"privacy.epsilon = 1
        [[variant]]
        name = "n"
        sweep = { "problem.records" = [100, 10000], "problem.sparsity" = [1, 8] }
        [[variant]]
        name = "e"
        sweep = { "privacy.epsilon" = [1, 2, inf] }"#;
    sandbox.write("s.toml", ALONE.replace("false", "true") + variants);
    sandbox.ok("run s.toml --out out", &[]);
    let runs = read_csv(sandbox.path("out/runs.csv"));
    assert_eq!(runs.len(), 7);
    let worst = |records: &str| {
        let of_size = runs.iter().filter(|run| run["problem.records"] == records);
        of_size.map(|run| number(run, "excess_risk")).fold(0.0, f64::max)
    };
    let slope = (worst("10000") / worst("100")).log(100.0);
    let page = String::from_utf8(sandbox.read("out/report.html")).unwrap();
    for words in [&format!("n: slope {slope:+.2}"), "its published rate, -0.67", "no noise"] {
        assert!(page.contains(words), "{words}");
    }
}
