use saddlestep::math::{Precision, Vector};
use saddlestep::problem::Losses;

use super::*;

const GENERATED: [&str; 3] = [
    "problem={ kind = 'linear', dim = 70, records = 4e4, gamma = 0.3 }",
    "problem={ kind = 'lasso', dim = 70, records = 4e4, sparsity = 2 }",
    "problem={ kind = 'median', dim = 70, records = 4e4, gamma = 0.3, norm = 1.5 }",
];
const DESCENT: &str = "algorithm.kind=mirror-descent";
const SPARSE: &str = "1 1:0.5 70:-2\n-1 2:3 3:1\n1 1:-1 3:0.25\n-1 5:1e-3\n";

fn point(phase: f64) -> Vec<f64> {
    (0..70).map(|at| 0.05 * (phase + 1.7 * f64::from(at)).sin()).collect()
}

fn gradient(losses: &dyn Losses, x: &[f64], record: u32) -> Vec<f64> {
    let slope = |at: usize| {
        let [up, down] = [1e-7, -1e-7].map(|step| {
            let mut x = x.to_vec();
            x[at] += step;
            losses.value(&x, &[record])
        });
        (up - down) / 2e-7
    };
    (0..x.len()).map(slope).collect()
}

#[test]
fn bounded_sums_are_those_of_each_records_finite_differences() {
    let sandbox = Sandbox::new();
    let file = data(&sandbox, "a.svm", SPARSE, "scale = 'max-abs'");
    let erm = ["logistic", "squared", "hinge", "absolute"].map(|loss| {
        alone(&[DESCENT, &format!("problem={{ kind = 'erm', loss = '{loss}' }}"), &file])
    });
    let generated = GENERATED.map(|problem| alone(&[DESCENT, problem]));
    let (x, earlier) = (point(0.0), point(2.0));
    for plan in generated.iter().chain(&erm) {
        let objective = plan.problem.objective(0);
        let (losses, count) = (objective.as_losses().unwrap(), objective.records().min(67) as u32);
        let records: Vec<u32> = (0..count).rev().collect();
        let (mut clipped, mut clamped) = (vec![0.0; 70], vec![0.0; 70]);
        losses.add_clipped(&x, &records, 0.6, &mut clipped);
        losses.add_clamped(&x, Some((0.9, &earlier)), &records, 0.08, &mut clamped);
        for &record in &records {
            let (g, old) = (gradient(losses, &x, record), gradient(losses, &earlier, record));
            for at in 0..70 {
                clipped[at] -= g[at] * (0.6 / norm(&g, 2.0)).min(1.0);
                clamped[at] -= (g[at] - 0.9 * old[at]).clamp(-0.08, 0.08);
            }
        }
        assert!(norm(&clipped, 2.0) + norm(&clamped, 2.0) < 1e-5, "{}", plan.scenario.resolved);
    }
}

#[test]
fn the_closed_form_excess_risk_is_that_of_many_records() {
    let mut bests = [vec![0.0; 70], vec![0.0; 70], vec![70f64.powf(-1.0 / 1.5); 70]];
    (bests[0][0], bests[1][0], bests[1][1]) = (1.0, 0.5, 0.5);
    for (problem, best) in GENERATED.into_iter().zip(bests) {
        let plan = alone(&[DESCENT, problem]);
        let [x, best, y] =
            [point(1.0), best, vec![]].map(|v| Vector::from_values(&v, Precision::Double));
        let objective = plan.problem.objective(0);
        let found = objective.value(&x, &y) - objective.value(&best, &y);
        // Three or more standard errors of 40,000 records.
        assert_near(plan.problem.measure(&x)[0], found, 0.016);
        assert!(found > 0.25 && plan.problem.measure(&best)[0].abs() < 1e-15);
    }
}

#[test]
fn gradient_tracking_solves_a_regression_with_real_labels() {
    let sandbox = Sandbox::new();
    let file =
        data(&sandbox, "a.csv", "a,b,y\n1,0,1.5\n0,1,-2.25\n1,1,-0.75\n2,1,0.75\n", "seed = 1");
    let (_, xs) = finish(&[
        "problem={ kind = 'erm', loss = 'squared' }",
        "algorithm={ kind = 'dgta', eta_x = 0.2 }",
        "network.agents=2",
        "rounds=500",
        &file,
    ]);
    assert_near(xs[0][0], 1.5, 1e-9);
    assert_near(xs[1][1], -2.25, 1e-9);
}

#[test]
fn sparse_and_generated_records_take_little_memory() {
    let sandbox = Sandbox::new();
    let lines: String =
        (1..=4000).map(|at| format!("{} {}:1 {}:0.5\n", at % 2, at, 250 * at)).collect();
    let wide = [
        "problem={ kind = 'erm', loss = 'logistic' }",
        "algorithm.estimator=tree",
        &data(&sandbox, "wide.svm", &lines, "features = 1e6"),
    ];
    assert!(alone(&wide).memory < 200 << 20);
    assert_near(norm(&finish(&wide).1[0], 1.0), 0.5, 0.5 + 1e-12);
    let long = ["algorithm.estimator=tree", "problem.records=1048576", "problem.dim=4096"];
    assert!(alone(&long).memory < 64 << 20);
}
