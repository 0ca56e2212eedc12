//! The distributed GAN.

use saddlestep::math::{Precision, Vector};
use saddlestep::run::{Plan, Simulation};
use saddlestep::scenario::Draft;

use crate::neural::check_gradients;
use crate::support::*;

#[test]
fn gradients_match_finite_differences() {
    for phi in ["problem.phi=log", "problem.phi=identity"] {
        let problem = "problem={ kind = 'gan', dim = 5, visible = [3, 5, 1], generator = [7, 3], \
                       discriminator = [6, 0, 17], depth = 2, records = 21, ridge = 0.3 }";
        let plan = plan(&[problem, phi]);
        (0..4).for_each(|agent| check_gradients(&plan, &*plan.problem.objective(agent)));
    }
}

/// Linear networks on three agents, which see the features {1, 2}, {2} and {3, 1}.
fn linear(sandbox: &Sandbox, phi: &str) -> Plan {
    sandbox.write("real.csv", "1,2,9,0\n3,0,9,1\n9,4,9,0\n9,2,9,1\n0,9,-1,0\n2,9,-3,1\n");
    plan(&[
        "problem={ kind = 'gan', source = 'data', latent = 1, generator = 0, discriminator = 0, visible = [2, 1, 2], ridge = 0.5 }",
        &format!("data={{ file = {:?}, partition = 'contiguous' }}", sandbox.path("real.csv")),
        "network.agents=3",
        "algorithm.eta_x=0.1",
        phi,
    ])
}

#[test]
fn the_linear_case_matches_the_closed_form() {
    let plan = linear(&Sandbox::new(), "problem.phi=identity");
    // The noise has mean 0, so E G(z) is the generator's bias: the last three entries of x.
    let means = [(0, 2.0), (1, 1.0), (1, 3.0), (0, 1.0), (2, -2.0)];
    for rounds in [0, 3, 300] {
        let (row, xs) = simulate(&plan, rounds);
        let bias = |feature: usize| xs.iter().map(|x| x[3 + feature]).sum::<f64>() / 3.0;
        let gaps: f64 = means.iter().map(|&(feature, mean)| (mean - bias(feature)).powi(2)).sum();
        assert_near(row.get("phi").unwrap(), 1.0 + gaps / 3.0, 1e-5);
        if rounds == 300 {
            (0..3).for_each(|feature| assert_near(bias(feature), [1.5, 2.0, -2.0][feature], 1e-4));
        }
    }
}

#[test]
fn the_classical_loss_matches_a_sum_by_hand() {
    let plan = linear(&Sandbox::new(), "problem.phi=log");
    // G gives (0, 5, 0) whatever z is, and agent 1 has D(u) = σ(u₂ − 3) and the real values 4 and 2.
    let x = Vector::from_values(&[0.0, 0.0, 0.0, 0.0, 5.0, 0.0], Precision::Single);
    let y = Vector::from_values(&[1.0, -3.0], Precision::Single);
    let d = |u: f64| 1.0 / (1.0 + (3.0 - u).exp());
    let expected = (d(4.0).ln() + d(2.0).ln()) / 2.0 + (1.0 - d(5.0)).ln() - 0.5 * 10.0 / 2.0;
    assert_near(plan.problem.objective(1).value(&x, &y), expected, 1e-6);
    let row = simulate(&plan, 5).0;
    assert!(row.get("phi").unwrap() > row.get("objective").unwrap());
}

#[test]
fn a_feature_that_nobody_sees_is_pointed_out() {
    let plan = plan(&["problem={ kind = 'gan', dim = 10, visible = 1 }"]);
    let caveat = Simulation::start(&plan).unwrap().measure().unwrap().caveat.unwrap();
    assert!(caveat.contains("feature 2"), "{caveat}");
}

#[test]
fn the_shipped_scenario_cuts_the_distance_fivefold() {
    let plan = try_plan(&Draft::open("gan".as_ref()).unwrap()).unwrap();
    let [first, last] = [0, plan.scenario.rounds]
        .map(|rounds| simulate(&plan, rounds).0.get("energy_distance").unwrap());
    assert!(first > 5.0 * last, "{first} {last}");
}
